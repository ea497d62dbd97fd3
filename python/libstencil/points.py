"""Wavelets, positions and receivers."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as arguments
from . import _structs as c
from ._native import Handle, call
from .errors import ArgumentError
from .field import Field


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


class Receivers(Handle):
    """Points that record a field before each step, while this object lives. `Solver.add_receivers` makes it."""

    def __init__(self, solver: Handle, field: Field, positions: ArrayLike) -> None:
        points = as_positions(positions, field.grid.ndim)
        self._positions = points.astype(np.float64)
        self._dtype = field._real
        self._lock = field._lock
        options = c.ReceiverOptions(
            count=len(points), positions=arguments.array(points, "positions"), field=field._handle
        )
        self._create("receivers", "solver_add_receivers", solver._handle, options)

    def _read(self, function: str) -> NDArray[Any]:
        count, samples = ctypes.c_int64(), ctypes.c_int64()
        with self._lock:
            call("receivers_get_shape", self._handle, count, samples)
            traces = arguments.empty((count.value, samples.value), self._dtype, "the traces")
            call(function, self._handle, c.DTYPES[self._dtype], traces.ctypes.data, traces.nbytes)
        return traces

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

    def __len__(self) -> int:
        return len(self._positions)

    def __repr__(self) -> str:
        return f"<{len(self)} Receivers>"
