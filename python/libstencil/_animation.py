"""Runs as matplotlib's animations."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from ._boxes import Box
from ._errors import ArgumentError
from ._extras import need
from ._plots import colour_scale, draw_slice, mark_lost, read_slice
from ._progress import reporter
from ._ranks import reporting_together
from ._slices import Slice, take_slice

if TYPE_CHECKING:
    from ._field import Field, VectorField
    from ._solver import Solver

_USUAL_FRAMES, _MOST_CELLS, _USUAL_FPS = 50, 1024, 20


def _frame(field: Field | VectorField, shown: Slice) -> NDArray[Any]:
    """A long side keeps evenly spread cells. Each is NaN if any of those that it stands for is not finite."""
    values = read_slice(field, shown)
    kept = [min(cells, _MOST_CELLS) if values.ndim > 1 else cells for cells in values.shape]
    picks = ((2 * np.arange(few) + 1) * cells // (2 * few) for few, cells in zip(kept, values.shape, strict=True))
    frame, lost = np.asarray(values[np.ix_(*picks)]), np.nonzero(~np.isfinite(values))
    frame[tuple(at * few // cells for at, few, cells in zip(lost, kept, values.shape, strict=True))] = np.nan
    return frame


def _play(shown: Slice, frames: list[NDArray[Any]], times: list[float], fps: float, style: dict[str, Any]) -> Any:
    pyplot = need("matplotlib.pyplot")
    figure, ax = pyplot.subplots(layout="constrained")
    # A notebook would show the figure beside its animation.
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)
    # Each frame has its say, without a copy of them all.
    extremes = [[np.fmin.reduce(frame, None), np.fmax.reduce(frame, None)] for frame in frames]
    sample = np.concatenate([np.ravel(extremes), *(frame.ravel()[:: frame.size // 9973 + 1] for frame in frames)])
    # A norm of the caller's takes its range from the first values that it is shown.
    artist = draw_slice(ax, shown, frames[0] if frames[0].ndim == 1 else sample[None], colour_scale(sample), style)
    if len(shown.axes) == 1:
        ax.update_datalim([(shown.walls(0)[0], value) for value in np.ravel(extremes)])
        ax.autoscale_view()

    def show(index: int) -> None:
        if len(shown.axes) == 1:
            artist.set_ydata(frames[index])
            for marks in list(ax.collections):
                marks.remove()
            mark_lost(ax, artist.get_xdata(), frames[index])
        else:
            artist.set_data(frames[index])
        ax.set_title(", ".join(filter(None, (shown.place(), f"t = {times[index]:.4g}"))))

    show(0)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    animation = need("matplotlib.animation").FuncAnimation(figure, show, len(frames), interval=1000 / fps)
    animation._repr_html_ = animation.to_jshtml
    return animation


def animate(
    solver: Solver,
    steps: object,
    every: object,
    field: Field | VectorField,
    box: Box | None,
    orientation: str | None,
    fps: object,
    progress: object,
    style: dict[str, Any],
) -> Any:
    total = arguments.integer(steps, "steps")
    interval = max(-(-total // _USUAL_FRAMES), 1) if every is None else arguments.integer(every, "every")
    rate = _USUAL_FPS if fps is None else arguments.real(fps, "fps")
    if total < 0 or interval < 1 or not rate > 0:
        raise ArgumentError(f"steps is {total}, every {interval} and fps {rate}: they must be positive")
    shown, goes_on = take_slice(field, box, orientation), reporting_together(field.grid, reporter(progress))
    frames, times = [_frame(field, shown)], [solver.time]
    # A mistake in the style must show before the steps are spent.
    trial = style | ({"norm": copy.deepcopy(style["norm"])} if "norm" in style else {})
    draw_slice(need("matplotlib.figure").Figure().subplots(), shown, frames[0], {}, trial)
    for done in range(0, total, interval):
        solver.step(min(interval, total - done))
        frames.append(_frame(field, shown))
        times.append(solver.time)
        if not goes_on(min(done + interval, total), total):
            break
    return _play(shown, frames, times, rate, style)
