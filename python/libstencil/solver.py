"""What every solver can do."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _structs as c
from ._native import Handle, call
from .errors import ArgumentError
from .field import Box, Field, locked
from .points import Receivers, as_positions
from .snapshots import Snapshots

Coefficient: TypeAlias = ArrayLike | Field
Progress: TypeAlias = Callable[[int, int], object]

_SECONDS_BETWEEN_REPORTS = 0.05


@dataclass(frozen=True, kw_only=True)
class Tiling:
    """Overrides the wavefront's or the march's own choices. What cannot fit the grid or the device is changed.

    In a march, a block is the planes that a work-group walks and then the group's shape. The tiles follow from the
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


def _cache_path(cache: object) -> bytes | None:
    if isinstance(cache, bool | None):
        return b"" if cache is False else None
    if not isinstance(cache, str | os.PathLike) or b"\0" in os.fsencode(cache):
        raise ArgumentError(f"cache must be a file's path, or False for none, not {cache!r:.80}")
    return os.fsencode(os.path.expanduser(cache))


def _count(value: object, name: str) -> int:
    return arguments.nonzero(arguments.integer(value, name), name)


def _pack_tiling(tiling: object, ndim: int) -> Any:
    if tiling is None:
        return None
    if not isinstance(tiling, Tiling):
        raise ArgumentError(f"tiling must be a Tiling, not a {type(tiling).__name__}")
    struct = c.Tiling(
        steps=0 if tiling.steps is None else _count(tiling.steps, "the tiling's steps"),
        tiles=() if tiling.tiles is None else arguments.per_axis(tiling.tiles, ndim, "the tiling's tiles", _count),
        block=() if tiling.block is None else arguments.per_axis(tiling.block, ndim, "the tiling's block", _count),
    )
    return ctypes.pointer(struct)


def _print_progress(done: int, total: int) -> None:
    print(f"\rstep {done} of {total}", end="\n" if done == total else "", file=sys.stderr, flush=True)


class Solver(Handle):
    """Steps a field through time."""

    def _open(
        self,
        function: str,
        field: Field,
        options: c.Sized,
        inputs: dict[str, Any],
        dt: object,
        schedule: object,
        tiling: object,
    ) -> None:
        """`inputs` maps members of `options` to numbers, arrays or fields."""
        field_handle = arguments.handle(field, Field, "field")
        for member, value in inputs.items():
            setattr(options, member, arguments.array(value, member.removesuffix("_array")))
        options.dt = 0 if dt is None else arguments.nonzero(arguments.real(dt, "dt"), "dt")
        options.schedule = arguments.choice("auto" if schedule is None else schedule, c.SCHEDULES, "schedule")
        options.tiling = _pack_tiling(tiling, field.grid.ndim)
        self._field = field
        with locked(field, *inputs.values()):
            self._create("solver", function, field_handle, options)

    def _call(self, function: str, *values: Any) -> None:
        with self._field._lock:
            call(function, self._handle, *values)

    def _info(self) -> c.SolverInfo:
        info = c.SolverInfo()
        self._call("solver_get_info", info)
        return info

    @property
    def field(self) -> Field:
        return self._field

    @property
    def dt(self) -> float:
        return float(self._info().dt)

    @property
    def steps(self) -> int:
        """How many have been taken."""
        return int(self._info().steps)

    @property
    def time(self) -> float:
        return float(self._info().time)

    @property
    def schedule(self) -> str:
        """The one that it took."""
        return list(c.SCHEDULES)[int(self._info().schedule)]

    @property
    def tiling(self) -> Tiling | None:
        """The tiling as taken, or None on the pointwise schedule."""
        info, ndim = self._info(), self._field.grid.ndim
        taken = Tiling(steps=info.tile_steps, tiles=tuple(info.tiles[:ndim]), block=tuple(info.block[:ndim]))
        return taken if info.tile_steps else None

    @property
    def memory(self) -> int:
        """Bytes of device memory in its arrays, the field included."""
        return int(self._info().memory)

    def describe(self) -> str:
        """Which device, storage, schedule, tile and memory it took, and why."""
        text = ctypes.c_char_p()
        with self._field._lock:
            self._call("solver_describe", text)
            return (text.value or b"").decode(errors="replace")

    def step(self, steps: int = 1, *, progress: bool | Progress | None = None) -> None:
        """Takes `steps`, and returns when they are done.

        `progress` is True to show them on stderr, or a function of `(done, total)` that is called about ten times a
        second and cancels the rest by returning False. That, an exception or Ctrl-C leaves the solver at a whole step.
        """
        total = arguments.integer(steps, "steps")
        report = _print_progress if progress is True else progress or None
        if report is not None and not callable(report):
            raise ArgumentError(f"progress must be True or a function of (done, total), not {progress!r:.80}")
        remaining = ctypes.c_int64(total)
        reported = time.monotonic()
        # Python handles signals between the batches.
        while True:
            self._call("solver_advance", remaining)
            if report and (remaining.value == 0 or time.monotonic() - reported >= _SECONDS_BETWEEN_REPORTS):
                answer = report(total - remaining.value, total)
                if isinstance(answer, bool | np.bool_) and not answer:
                    return
                reported = time.monotonic()
            if remaining.value == 0:
                return

    def snapshots(self, steps: int, *, every: int | None = None, box: Box | None = None) -> Snapshots:
        """Takes `steps` as it is iterated, and yields the field, or a box of it, after each `every` of them.

        While the caller works on one snapshot the device goes on towards the next, and never past it. So a slow caller
        costs no memory, and a loop that is left early may leave the solver ahead of its last snapshot. Until the
        iterator ends or is closed, changes to the solver or its field are refused.
        """
        interval = 1 if every is None else _count(every, "every")
        return Snapshots(self, self._field, arguments.integer(steps, "steps"), interval, box)

    def tune(
        self,
        *,
        seconds: float | None = None,
        cache: str | os.PathLike[str] | bool | None = None,
        again: bool | None = None,
    ) -> Tuning:
        """Times schedules, storages and tilings on scratch copies, and takes the fastest. Results stay the same.

        No candidate starts that is expected to end after `seconds`, which defaults to 20. What the caller named is
        kept. The answer goes to the file `cache`, by default libstencil/tuning in $XDG_CACHE_HOME or ~/.cache, or with
        False to none. A later call takes it from there, unless `again` is true. Ctrl-C stops it after a candidate.
        """
        budget = 0 if seconds is None else arguments.nonzero(arguments.real(seconds, "seconds"), "seconds")
        result, ended = c.Tuning(), threading.Event()
        progress = c.Progress(lambda *_: not ended.is_set())
        options = c.TuneOptions(seconds=budget, cache=_cache_path(cache), again=bool(again), progress=progress)
        # This thread only waits, so that it sees Ctrl-C.
        with self._field._lock, ThreadPoolExecutor(1) as worker:
            try:
                worker.submit(call, "solver_tune", self._handle, options, result).result()
            finally:
                ended.set()
        return Tuning(result.timed, result.rejected, result.speedup)

    def set(self, **inputs: Coefficient | None) -> None:
        """Replaces coefficients between steps, all or none, and checks stability again."""
        given = {name: value for name, value in inputs.items() if value is not None}
        names = (ctypes.c_char_p * len(given))(*(name.encode(errors="replace") for name in given))
        values = (ctypes.POINTER(c.Array) * len(given))(*(arguments.array(given[name], name) for name in given))
        with locked(self._field, *given.values()):
            self._call("solver_set_many", len(given), names, values)

    def reset(self) -> None:
        """Returns to step 0, with empty traces and layers. The field keeps its values, and a wave starts from rest."""
        self._call("solver_reset")

    def add_sources(self, positions: ArrayLike, wavelets: ArrayLike) -> None:
        """Adds point sources at `positions`, of shape (n, ndim), with `wavelets` of shape (n, samples).

        One wavelet alone serves them all. The next step uses sample 0, and a wavelet is zero past its end.
        """
        points = as_positions(positions, self._field.grid.ndim)
        series = arguments.numbers(wavelets, "wavelets")
        if series.ndim == 1:
            series = np.broadcast_to(series, (len(points), len(series)))
        if series.ndim != 2 or len(series) != len(points):
            raise ArgumentError(f"wavelets has shape {series.shape}, but ({len(points)}, samples) is expected")
        options = c.SourceOptions(
            count=len(points),
            positions=arguments.array(points, "positions"),
            samples=series.shape[1],
            wavelets=arguments.array(series, "wavelets"),
        )
        self._call("solver_add_sources", options)

    def clear_sources(self) -> None:
        self._call("solver_clear_sources")

    def add_receivers(self, positions: ArrayLike) -> Receivers:
        """Adds receivers at `positions`, of shape (n, ndim). Their sample 0 is the field before the next step."""
        return Receivers(self, self._field, positions)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at step {self.steps} on {self._field.grid}>"
