"""Imaging on a grid alone."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments as arguments
from ._errors import ArgumentError
from ._field import locked
from ._grid import Grid
from ._native import call
from ._placement import check_model
from ._points import as_positions
from ._solver import Coefficient


def traveltime(
    grid: Grid, velocity: Coefficient, position: ArrayLike, *, dtype: DTypeLike | None = None
) -> NDArray[Any]:
    """The time at which the first wave from `position` reaches each cell."""
    handle = arguments.handle(grid, Grid, "grid")
    check_model(grid, velocity, "velocity")
    points = as_positions(position, grid.ndim, "position")
    if len(points) != 1:
        raise ArgumentError(f"position holds {len(points)} points: give one")
    times = arguments.empty(grid.shape, arguments.dtype(dtype), "the times")
    inputs = arguments.array(velocity, "velocity"), arguments.array(points[0], "position")
    with locked(velocity):
        call("grid_traveltime", handle, *inputs, *arguments.output(times))
    return times


def laplacian_filter(grid: Grid, image: Coefficient, *, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """Minus the Laplacian, which takes out the smooth veil that strong contrasts leave in a migration.

    `dtype` defaults to float64 for an image in float64, and otherwise to float32.
    """
    handle = arguments.handle(grid, Grid, "grid")
    check_model(grid, image, "the image")
    if dtype is None and getattr(image, "dtype", None) == "float64":
        dtype = "float64"
    filtered = arguments.empty(grid.shape, arguments.dtype(dtype), "the image")
    with locked(image):
        call("grid_laplacian_filter", handle, arguments.array(image, "the image"), *arguments.output(filtered))
    return filtered
