"""A schedule's tiles, as the caller or the tuner chooses them."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError


@dataclass(frozen=True, kw_only=True)
class Tiling:
    """Overrides the wavefront's or the march's own choices. What cannot fit the grid or the device is changed.

    In a march, a block is the planes that a work-group walks and then the group's cells. The tiles follow from the
    block, or give its planes when it is left out.
    """

    steps: int | None = None
    """Steps in one pass over memory."""
    tiles: int | Sequence[int] | None = None
    """How many tiles each axis is cut into. Tiles run in parallel."""
    block: int | Sequence[int] | None = None
    """The cells of a tile that take those steps together."""


@dataclass(frozen=True)
class Tuning:
    """What `Solver.tune` did."""

    timed: int
    """How many candidates it timed: 0 if the cache had the answer."""
    rejected: int
    """How many of them did not give the bits of the pointwise schedule."""
    speedup: float
    """Over the automatic choice, as it was measured."""


def cache_path(cache: object) -> bytes | None:
    if isinstance(cache, bool | None):
        return b"" if cache is False else None
    if not isinstance(cache, str | os.PathLike) or b"\0" in os.fsencode(cache):
        raise ArgumentError(f"cache must be a file's path, or False for none, not {cache!r:.80}")
    return os.fsencode(os.path.expanduser(cache))


def pack_tiling(tiling: object, ndim: int) -> Any:
    if tiling is None:
        return None
    if not isinstance(tiling, Tiling):
        raise ArgumentError(f"tiling must be a Tiling, not a {type(tiling).__name__}")
    struct = c.Tiling(
        steps=0 if tiling.steps is None else arguments.count(tiling.steps, "the tiling's steps"),
        tiles=()
        if tiling.tiles is None
        else arguments.per_axis(tiling.tiles, ndim, "the tiling's tiles", arguments.count),
        block=()
        if tiling.block is None
        else arguments.per_axis(tiling.block, ndim, "the tiling's block", arguments.count),
    )
    return ctypes.pointer(struct)
