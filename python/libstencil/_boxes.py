"""Parts of a grid, in cell indices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError

Box: TypeAlias = slice | Sequence[slice | tuple[int, int]]
"""For each axis, a slice or a pair (start, stop) of cell indices."""


def _span(part: object, axis: int, cells: int) -> range:
    """Unlike NumPy, this refuses a slice that leaves the grid."""
    ends = [part.start, part.stop] if isinstance(part, slice) and part.step in (None, 1) else arguments.listed(part)
    if ends is None or len(ends) != 2:
        raise ArgumentError(f"axis {axis} of the box is {part!r:.80}: give a slice without a step, or (start, stop)")
    start, stop = (
        whole if end is None else arguments.integer(end, "an end of the box")
        for end, whole in zip(ends, (0, cells), strict=True)
    )
    if isinstance(part, slice):
        start, stop = (end + cells if end < 0 else end for end in (start, stop))
    if not 0 <= start < stop <= cells:
        raise ArgumentError(f"axis {axis} of the box is {part!r}, which is empty or leaves the grid's {cells} cells")
    return range(start, stop)


def locate(box: Box | None, whole: tuple[int, ...]) -> tuple[c.Box | None, tuple[int, ...]]:
    """The box for C, and its shape."""
    if box is None:
        return None, whole
    parts = arguments.listed(box) or [box]
    if len(parts) != len(whole):
        raise ArgumentError(f"the box has {len(parts)} axes, but the grid has {len(whole)}")
    spans = [_span(part, axis, whole[axis]) for axis, part in enumerate(parts)]
    shape = tuple(map(len, spans))
    return c.Box(start=tuple(span.start for span in spans), shape=shape), shape
