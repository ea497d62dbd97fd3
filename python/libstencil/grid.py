"""Grids."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as arguments
from . import _structs as c
from ._native import Handle, call
from .device import Context
from .errors import ArgumentError


def _shape(shape: object, ndim: int) -> tuple[int, ...]:
    """A single count stands for `ndim` axes."""
    counts = arguments.listed(shape)
    counts = [shape] * ndim if counts is None else counts
    if not 1 <= len(counts) <= c.MAX_AXES:
        raise ArgumentError(f"a grid has 1, 2 or 3 axes, not {len(counts)}")
    return tuple(arguments.integer(count, "each count in the shape") for count in counts)


class Grid(Handle):
    """Cells on 1 to 3 axes. Cell `i` sits at `origin + i * spacing`, and a single value stands for every axis."""

    def __init__(
        self,
        shape: int | Sequence[int],
        *,
        spacing: ArrayLike | None = None,
        origin: ArrayLike | None = None,
        context: Context | None = None,
    ) -> None:
        counts = _shape(shape, 1)
        ndim = len(counts)
        spacings = arguments.per_axis(1 if spacing is None else spacing, ndim, "spacing", arguments.real)
        origins = arguments.per_axis(0 if origin is None else origin, ndim, "origin", arguments.real)
        arguments.nonzero(max(map(abs, spacings)), "spacing")
        self._open(c.GridOptions(ndim=ndim, shape=counts, spacing=spacings, origin=origins), context)

    @classmethod
    def from_bounds(cls, bounds: ArrayLike, shape: int | Sequence[int], *, context: Context | None = None) -> "Grid":
        """A grid whose walls lie on `bounds`: one `(low, high)` for every axis, or one for each."""
        walls = arguments.numbers(bounds, "bounds")
        counts = _shape(shape, len(walls) if walls.ndim == 2 else 1)
        if walls.shape not in ((2,), (len(counts), 2)):
            raise ArgumentError(f"bounds has shape {walls.shape}: give (low, high) for each of the {len(counts)} axes")
        if not walls.any():
            raise ArgumentError("the bounds are all 0: each axis needs a low bound below its high one")
        pairs = tuple(map(tuple, np.broadcast_to(walls, (len(counts), 2)).tolist()))
        grid = cls.__new__(cls)
        grid._open(c.GridOptions(ndim=len(counts), shape=counts, bounds=pairs), context)
        return grid

    def _open(self, options: c.GridOptions, context: Context | None) -> None:
        self._context = Context() if context is None else context
        self._create("grid", "grid_create", arguments.handle(self._context, Context, "context"), options)
        self._info = c.GridOptions()
        call("grid_get_info", self._handle, self._info)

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

    def coordinates(self) -> tuple[NDArray[np.float64], ...]:
        """The cells' positions along each axis, shaped so that they broadcast to the grid's shape."""
        axes = zip(self.origin, self.spacing, self.shape, strict=True)
        return np.ix_(*(origin + spacing * np.arange(count) for origin, spacing, count in axes))

    def __repr__(self) -> str:
        return f"Grid({self.shape}, spacing={self.spacing}, origin={self.origin})"
