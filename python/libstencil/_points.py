"""Wavelets, positions, sources and receivers."""

from __future__ import annotations

import ctypes
import threading
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as arguments
from . import _labels as labels
from . import _structs as c
from ._apertures import pack_aperture
from ._errors import ArgumentError
from ._native import Handle, call
from ._plots import plot_traces

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from xarray import DataArray

    from ._solver import Solver


def ricker(frequency: float, dt: float, samples: int, *, delay: float | None = None) -> NDArray[np.float64]:
    """A Ricker wavelet that peaks at `delay`. The default, 1.5 / frequency, lets it start smoothly from zero."""
    frequency = arguments.nonzero(arguments.real(frequency, "frequency"), "frequency")
    delay = 1.5 / frequency if delay is None else arguments.real(delay, "delay")
    samples = arguments.integer(samples, "samples")
    wavelet = arguments.empty((max(samples, 0),), np.float64, "the wavelet")
    call("wavelet_ricker", frequency, arguments.real(dt, "dt"), samples, delay, wavelet.ctypes.data)
    return wavelet


def as_positions(positions: ArrayLike, ndim: int, name: str = "positions") -> NDArray[Any]:
    """An array of shape (n, ndim). One point may come alone, and on one axis so may each coordinate."""
    points = arguments.numbers(positions, name)
    if points.ndim <= 1 and (ndim == 1 or points.size in (0, ndim)):
        return points.reshape(-1, ndim)
    if points.ndim != 2 or points.shape[1] != ndim:
        raise ArgumentError(f"{name} has shape {points.shape}, but (n, {ndim}) is expected")
    return points


def as_wavelets(wavelets: ArrayLike, count: int) -> NDArray[Any]:
    """An array of shape (count, samples). One may serve them all."""
    series = arguments.numbers(wavelets, "wavelets")
    if series.ndim == 1:
        series = np.broadcast_to(series, (count, len(series)))
    if series.ndim != 2 or len(series) != count:
        raise ArgumentError(f"wavelets has shape {series.shape}, but ({count}, samples) is expected")
    return series


def as_moments(moment: ArrayLike | None, count: int, ndim: int) -> NDArray[Any] | None:
    """A row for each point."""
    if moment is None:
        return None
    tensors = arguments.numbers(moment, "moment")
    if tensors.shape not in ((ndim, ndim), (count, ndim, ndim)):
        raise ArgumentError(
            f"moment has shape {tensors.shape}, but {(ndim, ndim)} or {(count, ndim, ndim)} is expected"
        )
    return np.broadcast_to(tensors, (count, ndim, ndim)).reshape(count, ndim * ndim)


class Sources:
    """A group of sources, which stands for its wavelets on a `Tape`. `Solver.add_sources` makes it."""

    def __init__(self, solver: Solver, count: int, shape: tuple[int, ...]) -> None:
        self._solver, self._count, self._shape = solver, count, shape
        self._number = int(solver._info().sources)

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<{len(self)} Sources>"


class Recording(Handle):
    """Lines that get a sample before each step, while this object lives."""

    _solver: Solver
    _dtype: str
    _lock: threading.RLock

    def _shape(self) -> tuple[int, int]:
        count, samples = ctypes.c_int64(), ctypes.c_int64()
        call("receivers_get_shape", self._handle, count, samples)
        return count.value, samples.value

    def _read(self, function: str) -> NDArray[Any]:
        with self._lock:
            traces = arguments.empty(self._shape(), self._dtype, "the traces")
            call(function, self._handle, c.DTYPES[self._dtype], traces.ctypes.data, traces.nbytes)
        return traces

    @property
    def times(self) -> NDArray[np.float64]:
        """The solver's time at each sample."""
        with self._solver._locked():
            times = arguments.empty((self._shape()[1],), np.float64, "the times")
            pointer = times.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
            call("solver_get_times", self._solver._handle, len(times), pointer)
        return times


class Receivers(Recording):
    """Points that record a field before each step, while this object lives. `Solver.add_receivers` makes it."""

    def __init__(self, solver: Solver, field: object, positions: ArrayLike, aperture: object) -> None:
        aim = solver._aim(field, "the receivers")
        # A solid's fields share their type and their lock.
        found = solver._find(field if "field" in aim else "v0", "the receivers")
        points = as_positions(positions, solver.grid.ndim)
        self._dtype = "float64" if found.dtype == np.float64 else "float32"
        self._lock = found._lock
        self._solver = solver
        options = c.ReceiverOptions(
            count=len(points),
            positions=arguments.array(points, "positions"),
            aperture=pack_aperture(aperture, *points.shape),
            **aim,
        )
        self._create("receivers", "solver_add_receivers", solver._handle, options)
        self._positions = points.astype(np.float64)

    @property
    def traces(self) -> NDArray[Any]:
        """A copy of what has been recorded, of shape (receivers, steps)."""
        return self._read("receivers_read")

    def drain(self) -> NDArray[Any]:
        """Returns the traces and forgets them, so that a long run needs little memory."""
        return self._read("receivers_drain")

    @property
    def positions(self) -> NDArray[np.float64]:
        return self._positions.copy()

    def plot(self, *, ax: Axes | None = None, **style: Any) -> Axes:
        """Draws the traces, as `plot_traces` does. Uneven steps are joined by straight lines."""
        with self._solver._locked():
            traces, times, dt = self.traces, self.times, self._solver.dt
            start = float(times[0]) if len(times) else self._solver.time
        if not np.allclose(np.diff(times), dt, rtol=1e-6, atol=0):
            even, step = np.linspace(start, times[-1], max(len(times), 2000), retstep=True)
            traces, dt = np.array([np.interp(even, times, trace) for trace in traces]), float(step)
        return plot_traces(traces, sample_interval=dt, start_time=start, positions=self._positions, ax=ax, **style)

    def to_xarray(self) -> DataArray:
        """A copy of the traces over "receiver" and "time", with the positions as coordinates x, y and z."""
        with self._solver._locked():
            return labels.label_traces(self.traces, self.times, self.positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __repr__(self) -> str:
        return f"<{len(self)} Receivers>"
