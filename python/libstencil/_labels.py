"""Fields and traces as xarray's labelled arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from . import _arguments as arguments
from ._boxes import Box
from ._errors import ArgumentError
from ._extras import need
from ._slices import AXIS_NAMES

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

    from ._field import Field, VectorField


def label_field(field: Field | VectorField, dims: Sequence[str] | None, box: Box | None) -> DataArray:
    xarray, grid = need("xarray"), field.grid
    names = list(AXIS_NAMES[: grid.ndim]) if dims is None else arguments.listed(dims) or [dims]
    if len(names) != grid.ndim or not all(isinstance(name, str) for name in names) or len(set(names)) < grid.ndim:
        raise ArgumentError(f"dims is {dims!r:.80}: give a different name for each of the {grid.ndim} axes")
    values = field.read(box=box)
    axes = zip(names, grid.coordinates(box=box), field.origin, grid.origin, strict=True)
    coords = [(name, along.ravel() + (own - origin)) for name, along, own, origin in axes]
    labelled: DataArray = xarray.DataArray(values, [("component", names)] * (values.ndim - grid.ndim) + coords)
    return labelled


def label_fields(
    fields: Mapping[str, Field | VectorField], time: float, dims: Sequence[str] | None, box: Box | None
) -> Dataset:
    """Where a field is staggered, its dimension's name ends in "_half"."""
    arrays = {}
    for name, field in fields.items():
        array = label_field(field, dims, box)
        axes = zip(array.dims[-field.grid.ndim :], field.origin, field.grid.origin, strict=True)
        arrays[name] = array.rename({dim: f"{dim}_half" for dim, own, origin in axes if own != origin})
    if twice := arrays.keys() & {"time", *(dim for array in arrays.values() for dim in map(str, array.dims))}:
        raise ArgumentError(f"{min(twice)} names both a field and a coordinate: give other dims, or take each field's")
    labelled: Dataset = need("xarray").Dataset(arrays, {"time": time})
    return labelled


def label_traces(traces: NDArray[Any], times: NDArray[Any], positions: NDArray[Any]) -> DataArray:
    coords = {name: ("receiver", along) for name, along in zip(AXIS_NAMES, positions.T, strict=False)}
    labelled: DataArray = need("xarray").DataArray(traces, coords | {"time": ("time", times)}, ("receiver", "time"))
    return labelled
