"""Refuses a model or a file's shots if they know their place, and it is not the one that they are given for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._field import Field
from ._grid import Grid
from .segy import Gathers, Model

# In cells, as for a field in C. A file's positions are rounded.
_LARGEST_SHIFT = 0.1


def _known(get: Callable[[], Any]) -> Any:
    try:
        return get()
    except ArgumentError:
        return None


def _tuple(lengths: Iterable[float]) -> str:
    return "(" + ", ".join(f"{length:.10g}" for length in lengths) + ")"


def check_model(grid: Grid, model: object, name: str) -> None:
    """Another shape is left for C to refuse."""
    if isinstance(model, Field):
        shape, own = model.grid.shape, {"spacing": model.grid.spacing, "origin": model.grid.origin}
    elif isinstance(model, Model):
        shape = model.values.shape
        own = {"spacing": _known(lambda: model.spacing), "origin": _known(lambda: model.origin)}
    else:
        return
    if shape != grid.shape:
        return
    first = np.subtract(own["origin"] or grid.origin, grid.origin)
    last = first + np.subtract(own["spacing"] or grid.spacing, grid.spacing) * np.subtract(grid.shape, 1)
    if (np.maximum(abs(first), abs(last)) > _LARGEST_SHIFT * np.array(grid.spacing)).any():
        found = " and ".join(f"{noun} {_tuple(lengths)}" for noun, lengths in own.items() if lengths)
        raise ArgumentError(
            f"{name} has {found}, but the grid has spacing {_tuple(grid.spacing)} and origin {_tuple(grid.origin)}: "
            "resample it, or use its own grid"
        )


def _check_points(grid: Grid, found: NDArray[Any], own: NDArray[Any], noun: str, shot: int) -> None:
    if len(found) != len(own):
        return
    reach = _LARGEST_SHIFT * np.array(grid.spacing)
    apart = (abs(found - own) > reach).any(1) if found.shape == own.shape else np.ones(len(own), bool)
    for point in np.flatnonzero(apart)[:1]:
        raise ArgumentError(
            f"the data has shot {shot}'s {noun} {point} at {_tuple(found[point])}, but the survey has it at "
            f"{_tuple(own[point])}: give the file's {noun}s to Survey, or if they are wrong, the survey's to Gathers"
        )


def check_gathers(
    grid: Grid, data: Gathers, places: dict[int, int], sources: NDArray[Any], receivers: Sequence[NDArray[Any]]
) -> None:
    """`places` has the shot for each place in the file. That gives a shot one source, so several are not compared."""
    found_sources, found_receivers = _known(lambda: data.sources), _known(lambda: data.receivers)
    for place, shot in places.items():
        if found_sources is not None:
            _check_points(grid, found_sources[place : place + 1], sources[shot], "source", shot)
        if found_receivers is not None:
            _check_points(grid, found_receivers[place], receivers[shot], "receiver", shot)
