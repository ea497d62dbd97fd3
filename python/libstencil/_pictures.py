"""Pixels from the device, as an array, as a PNG, and as a notebook shows them. None of this needs matplotlib."""

from __future__ import annotations

import base64
import ctypes
import struct
import zlib
from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _structs as c
from ._boxes import Box, locate
from ._errors import ArgumentError
from ._native import call
from ._slices import Slice, take_slice

if TYPE_CHECKING:
    from ._field import Field

_THUMBNAIL, _THINNEST = 320, 24


def _proportion(shown: Slice) -> float:
    """Its height over its width, in the grid's units."""
    lengths = [shown.cells(axis) * shown.grid.spacing[axis] for axis in shown.axes]
    return lengths[1] / lengths[0] if len(lengths) == 2 else 1 / shown.cells(0)


def _size(shown: Slice, width: object, height: object) -> tuple[int, int]:
    if width is None and height is None:
        size = [*map(shown.cells, shown.axes), 1]
    elif width is not None:
        size = [arguments.count(width, "width")]
        size.append(
            max(round(size[0] * _proportion(shown)), 1) if height is None else arguments.count(height, "height")
        )
    else:
        size = [arguments.count(height, "height")]
        size.insert(0, max(round(size[0] / _proportion(shown)), 1))
    if not all(1 <= side <= c.MOST_PIXELS for side in size):
        raise ArgumentError(
            f"the picture would be {size[0]} pixels wide and {size[1]} high: give a width and a height from 1 to "
            f"{c.MOST_PIXELS}"
        )
    return size[0], size[1]


def read_limits(limits: object) -> tuple[float, float]:
    ends = arguments.numbers(limits, "limits")
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise ArgumentError(f"limits is {limits!r:.80}: give (low, high), with low below high")
    return float(ends[0]), float(ends[1])


def read_colors(colormap: object) -> NDArray[np.uint8]:
    fractions = np.asarray(arguments.numbers(colormap, "colormap"), np.float64)
    given = fractions * 255 if np.asarray(colormap).dtype.kind == "f" else fractions
    if given.ndim != 2 or given.shape[1] not in (3, 4) or not ((given >= 0) & (given <= 255)).all():
        raise ArgumentError("colormap must be rows of RGB or RGBA, as integers up to 255 or fractions up to 1.0")
    colors = np.full((len(given), 4), 255, np.uint8)
    colors[:, : given.shape[1]] = given.round()
    return colors


def _paint(field: Field, shown: Slice, size: tuple[int, int], options: c.RenderOptions) -> tuple[Any, c.Rendering]:
    pixels, taken = arguments.empty((size[1], size[0], 4), np.uint8, "the picture"), c.Rendering()
    part = locate(shown.box, field.shape)[0]
    options.width, options.height = size
    options.box, options.orientation = part and ctypes.pointer(part), c.ORIENTATIONS[shown.orientation]
    with field._lock:
        call("field_render", field._handle, options, pixels.ctypes.data, pixels.nbytes, taken)
    return pixels, taken


def render(
    field: Field, width: object, height: object, box: Box | None, orientation: str | None, limits: Any, colormap: Any
) -> NDArray[np.uint8]:
    shown, options = take_slice(field, box, orientation), c.RenderOptions()
    if limits is not None:
        options.low, options.high = read_limits(limits)
    if colormap is None or isinstance(colormap, str):
        options.colormap = arguments.choice("thermal" if colormap is None else colormap, c.COLORMAPS, "colormap")
    else:
        colors = read_colors(colormap)
        options.color_count, options.colors = len(colors), colors.ctypes.data
    return np.asarray(_paint(field, shown, _size(shown, width, height), options)[0])


def png(pixels: NDArray[np.uint8]) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">4sII5B", b"IHDR", pixels.shape[1], pixels.shape[0], 8, 6, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + rows) + chunk(b"IEND")


def is_signed(low: float, high: float) -> bool:
    """Whether values lie far enough on both sides of zero to want diverging colours."""
    return min(-low, high) > 0.05 * max(-low, high)


def _figure(name: str, field: Field) -> str:
    shown = take_slice(field, None, None)
    sides = (1 / max(_proportion(shown), 1), min(_proportion(shown), 1))
    width, height = (max(round(_THUMBNAIL * side), _THINNEST) for side in sides)
    pixels, taken = _paint(field, shown, (width, height), c.RenderOptions())
    if is_signed(taken.low, taken.high):
        pixels, taken = _paint(field, shown, (width, height), c.RenderOptions(colormap=c.COLORMAPS["diverging"]))
    caption = escape(", ".join(filter(None, (name, shown.place(), f"from {field.min():.4g} to {field.max():.4g}"))))
    return (
        f'<figure style="display: inline-block; margin: 0 1em 0 0"><img alt="{caption}" src="data:image/png;base64,'
        f'{base64.b64encode(png(pixels)).decode()}"><figcaption>{caption}</figcaption></figure>'
    )


def html(text: str, fields: Mapping[str, Field]) -> str:
    """One rank may be showing it alone, so a field on ranks gets no picture."""
    figures = (_figure(name, field) for name, field in fields.items() if not field.grid._has_ranks)
    return f"<pre>{escape(text)}</pre>{''.join(figures)}"
