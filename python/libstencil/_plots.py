"""Fields and traces on matplotlib's axes, in the user's units."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as arguments
from ._boxes import Box
from ._errors import ArgumentError
from ._extras import need
from ._pictures import is_signed, read_colors, read_limits
from ._slices import AXIS_NAMES, Slice, take_slice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ._field import Field, VectorField

_COLORMAPS = {"thermal": "inferno", "diverging": "RdBu_r"}
_GREEN = (0.0, 1.0, 0.0)
_MOST_CURVES = 8
_LONGEST_PROPORTION = 12


def _axes(ax: Axes | None) -> Axes:
    return ax or need("matplotlib.pyplot").subplots(layout="constrained")[1]


def read_slice(field: Field | VectorField, shown: Slice) -> NDArray[Any]:
    """A vector gives its length. A rank can read only its own boxes, so ranks read the whole."""
    cells: tuple[Any, ...] = (..., *shown.box)
    values = field.read()[cells] if field.grid._has_ranks else field.read(box=shown.box)
    return shown.arrange(np.linalg.norm(values, axis=0) if values.ndim > field.grid.ndim else values)


def colour_scale(values: NDArray[Any]) -> dict[str, Any]:
    """Waves are strongest by far at their source, so signed values saturate before their very largest."""
    finite = values[np.isfinite(values)].astype(np.result_type(values, np.float32), copy=False)
    if finite.size == 0:
        return {}
    low, high = float(finite.min()), float(finite.max())
    if not is_signed(low, high):
        return {"cmap": _COLORMAPS["thermal"], "vmin": low, "vmax": high}
    largest = max(-low, high)
    clip = float(np.quantile(np.abs(finite[np.abs(finite) > largest / 1000]), 0.99))
    return {"cmap": _COLORMAPS["diverging"], "vmin": -clip, "vmax": clip}


def _in_matplotlibs_words(style: dict[str, Any]) -> dict[str, Any]:
    """Takes the two options of `Field.render` as well."""
    style = dict(style)
    limits, colormap = style.pop("limits", None), style.pop("colormap", None)
    if limits is not None:
        style["clim"] = read_limits(limits)
    if isinstance(colormap, str):
        style["cmap"] = _COLORMAPS.get(colormap, colormap)
    elif colormap is not None:
        style["cmap"] = need("matplotlib.colors").LinearSegmentedColormap.from_list("", read_colors(colormap) / 255)
    return style


def mark_lost(ax: Axes, places: NDArray[Any], values: NDArray[Any]) -> None:
    """A curve only has gaps where it is not finite, so those get a line from the bottom of the axes to the top."""
    if (lost := places[~np.isfinite(values)]).size:
        ax.vlines(lost, 0, 1, transform=ax.get_xaxis_transform(), colors=[_GREEN], zorder=1)


def _with_alarm(colours: Any) -> Any:
    """Gives what is not finite a colour of its own, as `render` does, unless the caller's colormap has one."""
    if colours(np.nan)[3] > 0:
        return colours
    corners = np.array([_GREEN, *itertools.product((0.0, 1.0), repeat=3)])
    distances = np.linalg.norm(colours(np.linspace(0, 1, 256))[:, None, :3] - corners, axis=2).min(axis=0)
    return colours.with_extremes(bad=corners[0 if distances[0] >= 0.5 else distances.argmax()])


def _draw_curve(ax: Axes, places: NDArray[Any], values: NDArray[Any], style: dict[str, Any]) -> Any:
    style = _in_matplotlibs_words(style)
    style.pop("cmap", None)
    if "clim" in style:
        ax.set_ylim(style.pop("clim"))
    curve = ax.plot(places, values, **style)[0]
    mark_lost(ax, places, values)
    return curve


def _show(ax: Axes, values: NDArray[Any], defaults: dict[str, Any], style: dict[str, Any]) -> Any:
    style = _in_matplotlibs_words(style)
    if "norm" in style or "clim" in style:
        defaults = {key: value for key, value in defaults.items() if key not in ("vmin", "vmax")}
    image = ax.imshow(values, **defaults | style)
    image.set_cmap(_with_alarm(image.get_cmap()))
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.035, 1)))
    return image


def draw_slice(ax: Axes, shown: Slice, values: NDArray[Any], scale: dict[str, Any], style: dict[str, Any]) -> Any:
    """Returns the curve or the image. `values` may have skipped cells."""
    across = shown.walls(shown.axes[0])
    ax.set(xlabel=AXIS_NAMES[shown.axes[0]], title=shown.place())
    if len(shown.axes) == 1:
        return _draw_curve(ax, shown.places(0), values, style)
    down, upward = shown.walls(shown.axes[1]), shown.orientation == "xy"
    proportion = (down[1] - down[0]) / (across[1] - across[0])
    placed = {
        "origin": "lower" if upward else "upper",
        "extent": (*across, *(down if upward else down[::-1])),
        "aspect": "equal" if 1 / _LONGEST_PROPORTION < proportion < _LONGEST_PROPORTION else "auto",
    }
    is_depth = shown.orientation == "depth" and shown.axes[1] == shown.grid.ndim - 1
    ax.set_ylabel("depth" if is_depth else AXIS_NAMES[shown.axes[1]])
    return _show(ax, values, scale | placed, style)


def plot_field(
    field: Field | VectorField, ax: Axes | None, box: Box | None, orientation: str | None, style: dict[str, Any]
) -> Axes:
    shown = take_slice(field, box, orientation)
    values, ax = read_slice(field, shown), _axes(ax)
    draw_slice(ax, shown, values, colour_scale(values), style)
    if lost := np.count_nonzero(~np.isfinite(values)):
        ax.set_title(", ".join(filter(None, (shown.place(), f"NaN or infinite in {lost} of {values.size} cells"))))
    return ax


def _along_line(points: NDArray[Any] | None) -> tuple[str, float, float]:
    """The name of the horizontal axis, and the first trace's place and the gap on it."""
    if points is not None:
        axis = int(np.ptp(points, axis=0).argmax())
        gaps = np.diff(points[:, axis])
        if gaps.mean() != 0 and np.allclose(gaps, gaps.mean(), rtol=1e-3, atol=0):
            return AXIS_NAMES[axis], float(points[0, axis]), float(gaps.mean())
    return "receiver", 0, 1


def plot_traces(
    traces: ArrayLike,
    *,
    sample_interval: float,
    start_time: float | None = None,
    positions: ArrayLike | None = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draws traces of shape (receivers, samples) with matplotlib: up to eight as curves, and more as a gather.

    A gather has time running down. Across it run the `positions`, of shape (receivers, ndim), if they are evenly spaced
    on a line, and otherwise the receivers' numbers. `style` goes to matplotlib's `plot` or `imshow`.
    """
    values = np.atleast_2d(arguments.numbers(traces, "traces"))
    if values.ndim != 2 or values.size == 0:
        raise ArgumentError(f"traces has shape {values.shape}: it needs (receivers, samples), with some of each")
    points = None if positions is None else arguments.numbers(positions, "positions").astype(float)
    if points is not None and points.ndim < 2 and (len(values) == 1 or points.size == len(values)):
        points = points.reshape(len(values), -1)
    if points is not None and (points.ndim != 2 or len(points) != len(values) or points.shape[1] > len(AXIS_NAMES)):
        raise ArgumentError(f"positions has shape {points.shape}, but ({len(values)}, ndim) is expected")
    dt = arguments.nonzero(arguments.real(sample_interval, "sample_interval"), "sample_interval")
    times = (0 if start_time is None else arguments.real(start_time, "start_time")) + dt * np.arange(values.shape[1])
    ax = _axes(ax)
    if len(values) <= _MOST_CURVES:
        for n, trace in enumerate(values):
            label = f"receiver {n}" if points is None else f"at ({', '.join(f'{x:g}' for x in points[n])})"
            _draw_curve(ax, times, trace, {"label": label} | style)
        ax.set_xlabel("time")
        ax.legend()
        return ax
    name, first, gap = _along_line(points)
    extent = (first - gap / 2, first + (len(values) - 0.5) * gap, times[-1] + dt / 2, times[0] - dt / 2)
    _show(ax, values.T, colour_scale(values) | {"origin": "upper", "extent": extent, "aspect": "auto"}, style)
    ax.set(xlabel=name, ylabel="time")
    return ax
