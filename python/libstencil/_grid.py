"""Grids."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as arguments
from . import _structs as c
from ._boxes import Box, locate
from ._device import Context
from ._errors import ArgumentError
from ._native import Handle, call
from ._ranks import checked_together, create_grid


def _shape(shape: object, ndim: int) -> tuple[int, ...]:
    """A single count stands for `ndim` axes."""
    counts = arguments.listed(shape)
    counts = [shape] * ndim if counts is None else counts
    if not 1 <= len(counts) <= c.MAX_AXES:
        raise ArgumentError(f"a grid has 1, 2 or 3 axes, not {len(counts)}")
    return tuple(arguments.integer(count, "each count in the shape") for count in counts)


def _bounded(bounds: ArrayLike, shape: object) -> c.GridOptions:
    walls = arguments.numbers(bounds, "bounds")
    counts = _shape(shape, len(walls) if walls.ndim == 2 else 1)
    if walls.shape not in ((2,), (len(counts), 2)):
        raise ArgumentError(f"bounds has shape {walls.shape}: give (low, high) for each of the {len(counts)} axes")
    if not walls.any():
        raise ArgumentError("the bounds are all 0: each axis needs a low bound below its high one")
    pairs = tuple(map(tuple, np.broadcast_to(walls, (len(counts), 2)).tolist()))
    return c.GridOptions(ndim=len(counts), shape=counts, bounds=pairs)


def _spaced(shape: object, spacing: object, origin: object) -> c.GridOptions:
    counts = _shape(shape, 1)
    spacings = arguments.per_axis(1 if spacing is None else spacing, len(counts), "spacing", arguments.real)
    origins = arguments.per_axis(0 if origin is None else origin, len(counts), "origin", arguments.real)
    arguments.nonzero(max(map(abs, spacings)), "spacing")
    return c.GridOptions(ndim=len(counts), shape=counts, spacing=spacings, origin=origins)


def _split(options: c.GridOptions, box: Box | None, parts: object, shares: object) -> c.Split:
    split, own = c.Split(), locate(box, tuple(options.shape[: options.ndim]))[0]
    split.box = own and ctypes.pointer(own)
    if parts is not None:
        split.parts = arguments.per_axis(parts, options.ndim, "parts", arguments.count)
    if shares is not None:
        numbers = [arguments.real(share, "each share") for share in arguments.listed(shares) or [shares]]
        split.share_count, split.shares = len(numbers), (ctypes.c_double * len(numbers))(*numbers)
    return split


class Grid(Handle):
    """Cells on 1 to 3 axes. Cell `i` sits at `origin + i * spacing`, and a single value stands for every axis.

    It is split over the devices of `context`, or over the ranks of `comm`, a communicator of mpi4py. `parts` says how
    many lie along each axis, and `shares` gives slabs unequal thicknesses. A rank may give its own `box` instead.
    docs/clusters.md has the rules.
    """

    def __init__(
        self,
        shape: int | Sequence[int],
        *,
        spacing: ArrayLike | None = None,
        origin: ArrayLike | None = None,
        context: Context | None = None,
        comm: Any = None,
        box: Box | None = None,
        parts: Sequence[int] | None = None,
        shares: Sequence[float] | None = None,
    ) -> None:
        self._open(lambda: _spaced(shape, spacing, origin), context, comm, box, parts, shares)

    @classmethod
    def from_bounds(
        cls,
        bounds: ArrayLike,
        shape: int | Sequence[int],
        *,
        context: Context | None = None,
        comm: Any = None,
        box: Box | None = None,
        parts: Sequence[int] | None = None,
        shares: Sequence[float] | None = None,
    ) -> Grid:
        """A grid whose walls lie on `bounds`: one `(low, high)` for every axis, or one for each."""
        grid = cls.__new__(cls)
        grid._open(lambda: _bounded(bounds, shape), context, comm, box, parts, shares)
        return grid

    def _open(self, place: Callable[[], c.GridOptions], context: Context | None, comm: Any, *cuts: Any) -> None:
        with checked_together(comm):
            options = place()
            split = _split(options, *cuts)
            device = None if context is None else arguments.handle(context, Context, "context")
        if comm is None:
            self._create("grid", "grid_create_split", device, options, split, None)
        else:
            self._handle = ctypes.c_void_p()
            self._release_with("stencil_grid_release")
            create_grid(comm, device, options, split, self._handle)
        self._info, self._split = c.GridOptions(), c.SplitInfo()
        call("grid_get_info", self._handle, self._info)
        call("grid_get_split", self._handle, self._split)
        self._has_ranks = self._split.ranks > 1
        self._context = context or Context.__new__(Context)
        if context is None:
            self._context._create("context", "grid_get_context", self._handle)

    @property
    def context(self) -> Context:
        return self._context

    @property
    def ndim(self) -> int:
        return int(self._info.ndim)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._info.shape[: self.ndim])

    @property
    def spacing(self) -> tuple[float, ...]:
        return tuple(self._info.spacing[: self.ndim])

    @property
    def origin(self) -> tuple[float, ...]:
        return tuple(self._info.origin[: self.ndim])

    @property
    def bounds(self) -> tuple[tuple[float, float], ...]:
        """Where the walls lie: half a spacing outside the edge cells."""
        return tuple((low, high) for low, high in self._info.bounds[: self.ndim])

    @property
    def parts(self) -> tuple[int, ...]:
        """How many it is cut into along each axis."""
        return tuple(self._split.parts[: self.ndim])

    @property
    def local_box(self) -> tuple[slice, ...]:
        """This rank's part, which also indexes an array over the grid. Without ranks it is the whole grid."""
        ends = zip(self._split.start[: self.ndim], self._split.shape, strict=False)
        return tuple(slice(start, start + count) for start, count in ends)

    def coordinates(self, *, box: Box | None = None) -> tuple[NDArray[np.float64], ...]:
        """The cells' positions along each axis, shaped so that they broadcast to the shape of the grid, or of `box`."""
        part, shape = locate(box, self.shape)
        axes = zip(self.origin, self.spacing, part.start if part else (0, 0, 0), shape, strict=False)
        return np.ix_(*(origin + spacing * np.arange(start, start + count) for origin, spacing, start, count in axes))

    def __repr__(self) -> str:
        return f"Grid({self.shape}, spacing={self.spacing}, origin={self.origin})"
