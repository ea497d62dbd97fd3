"""Which cells a picture shows, and which way their axes run in it. It agrees with stencil/render.h."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _structs as c
from ._boxes import Box, locate
from ._errors import ArgumentError
from ._grid import Grid

if TYPE_CHECKING:
    from ._field import Field, VectorField

AXIS_NAMES = ("x", "y", "z")


@dataclass(frozen=True)
class Slice:
    grid: Grid
    origin: tuple[float, ...]
    box: tuple[slice, ...]
    axes: tuple[int, ...]
    """That which runs across and, unless the grid has only one, that which runs up or down."""
    orientation: str

    def cells(self, axis: int) -> int:
        return int(self.box[axis].stop - self.box[axis].start)

    def walls(self, axis: int) -> tuple[float, float]:
        origin, spacing, part = self.origin[axis], self.grid.spacing[axis], self.box[axis]
        return origin + (part.start - 0.5) * spacing, origin + (part.stop - 0.5) * spacing

    def places(self, axis: int) -> NDArray[Any]:
        return self.origin[axis] + self.grid.spacing[axis] * np.arange(self.box[axis].start, self.box[axis].stop)

    def arrange(self, values: NDArray[Any]) -> NDArray[Any]:
        """The box's values with a row for each line of the picture, from its axis's low end."""
        plane = values.reshape([self.cells(axis) for axis in sorted(self.axes)])
        return plane if self.orientation == "matrix" else plane.T

    def place(self) -> str:
        """Such as "z = 0.5", or nothing for a grid of fewer axes."""
        crossed = set(range(self.grid.ndim)) - set(self.axes)
        return "".join(f"{AXIS_NAMES[axis]} = {sum(self.walls(axis)) / 2:g}" for axis in crossed)


def _as_span(entry: Any) -> Any:
    """An index is a span of one cell."""
    return slice(entry, entry + 1 or None) if isinstance(entry, int | np.integer) else entry


def take_slice(field: Field | VectorField, box: Box | None, orientation: str | None) -> Slice:
    grid = field.grid
    orientation = "xy" if orientation is None else orientation
    crossed = 2 - arguments.choice(orientation, c.ORIENTATIONS, "orientation")
    part, shape = locate(tuple(map(_as_span, box)) if grid.ndim == 3 and isinstance(box, tuple) else box, grid.shape)
    starts = part.start if part else (0, 0, 0)
    spans = [slice(start, start + count) for start, count in zip(starts, shape, strict=False)]
    if grid.ndim == 3 and box is None:
        spans[crossed] = slice(shape[crossed] // 2, shape[crossed] // 2 + 1)
    elif grid.ndim == 3 and shape[crossed] > 1:
        if 1 not in shape:
            raise ArgumentError(f"the box has shape {shape}: a slice is one cell thick along some axis")
        crossed = shape.index(1)
    axes = [axis for axis in range(grid.ndim) if grid.ndim < 3 or axis != crossed]
    return Slice(grid, field.origin, tuple(spans), tuple(axes[::-1] if orientation == "matrix" else axes), orientation)
