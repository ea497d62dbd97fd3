"""What every solver can do."""

from __future__ import annotations

import ctypes
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _labels as labels
from . import _names as names
from . import _pictures as pictures
from . import _structs as c
from ._apertures import Bowl, Disc, pack_aperture
from ._boxes import Box
from ._errors import ArgumentError
from ._field import Field, NamedFields, VectorField, locked
from ._grid import Grid
from ._kernels import Compiled, Export
from ._native import call
from ._placement import check_model
from ._points import Receivers, Sources, as_moments, as_positions, as_wavelets
from ._progress import Progress, reporter, watch
from ._ranks import collective, reporting_together
from ._recorders import Recorder
from ._snapshots import Snapshots
from ._tape import Shape, Tape
from ._tiling import Tiling, Tuning, cache_path, pack_tiling
from .segy import Model

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from xarray import Dataset

Coefficient: TypeAlias = ArrayLike | Field

_SECONDS_BETWEEN_REPORTS = 0.05


@dataclass(frozen=True)
class Convergence:
    """What `Solver.run_until` did. It is true if the run converged."""

    converged: bool
    """Whether the value fell below the tolerance."""
    steps: int
    """That the call took."""
    value: float
    """The last distance from the steady state or reduction, or NaN. A distance that nothing bounds is infinite."""

    def __bool__(self) -> bool:
        return self.converged


def _interval(steps: object) -> int:
    if steps is not None and arguments.integer(steps, "check_every") < 0:
        raise ArgumentError(f"check_every is {steps}: it must be positive, or 0 for no check")
    return c.CHECK_AUTOMATICALLY if steps is None else arguments.integer(steps, "check_every")


class Solver(Compiled):
    """Steps fields through time."""

    _kind = "solver"
    _fields: dict[str, Field]
    _grid: Grid

    def _open(
        self,
        function: str,
        handles: tuple[ctypes.c_void_p, ...],
        options: c.Sized,
        inputs: list[object],
        dt: object,
        schedule: object,
        tiling: object,
        check_every: object,
    ) -> None:
        if self._fields:
            self._grid = next(iter(self._fields.values())).grid
        options.dt = arguments.optional(dt, "dt")
        options.schedule = arguments.choice("auto" if schedule is None else schedule, c.SCHEDULES, "schedule")
        options.tiling = pack_tiling(tiling, self.grid.ndim)
        interval = _interval(check_every)
        with self._locked(*inputs):
            self._create("solver", function, *handles, options)
            self._call("solver_set_check_every", interval)
        self._shapes: dict[str, Shape] = {}

    def _note_shapes(self, inputs: Mapping[str, object]) -> None:
        self._shapes |= {name: arguments.shape(value) for name, value in inputs.items() if value is not None}

    def _input_shapes(self, name: str, given: Shape | None) -> tuple[Shape, Shape]:
        """The shape in which C has the derivative by an input, and that of the input."""
        whole = self.grid.shape
        if name in self.fields or self._is_past(name):
            return whole, whole if given is None else given
        return (whole, given) if given else ((), ())

    def _is_past(self, name: str) -> bool:
        return False

    @property
    def _real(self) -> str:
        return "float64" if any(field.dtype == "float64" for field in self._fields.values()) else "float32"

    def _check_places(self, inputs: Mapping[str, object]) -> None:
        for name, value in inputs.items():
            if isinstance(value, Model):
                check_model(self.grid, value, name.removesuffix("_array"))

    def _locked(self, *others: object) -> AbstractContextManager[None]:
        return locked(self, *self._fields.values(), *others)

    def _find(self, field: object, what: str) -> Field:
        """One of its fields, from its name or itself. None will do if there is no other."""
        for name, own in self._fields.items():
            if field is own or (isinstance(field, str) and field == name) or (field is None and len(self._fields) == 1):
                return own
        raise self._refuse_field(field, what, self._fields)

    def _refuse_field(self, field: object, what: str, known: Iterable[str]) -> ArgumentError:
        problem = f"name the field for {what}" if field is None else f"the solver has no field {field!r:.80}"
        return ArgumentError(f"{problem}: give field= one of {', '.join(map(repr, known))}")

    def _aim(self, field: object, what: str, *, tensors: bool = False) -> dict[str, Any]:
        """The options that say what points act on. `tensors` is whether they have moments."""
        return {"field": self._find(field, what)._handle}

    def _find_recorded(self, field: object) -> Field | VectorField:
        return self._find(field, "the snapshots")

    def _info(self) -> c.SolverInfo:
        info = c.SolverInfo()
        self._call("solver_get_info", info)
        return info

    @property
    def field(self) -> Field:
        """Its only field."""
        if len(self._fields) > 1:
            raise ArgumentError(
                f"this solver has several fields: take one from fields, as in fields[{min(self._fields)!r}]"
            )
        return self._find(None, "")

    @property
    def fields(self) -> Mapping[str, Field]:
        """By name. That of heat and waves is "u"."""
        return dict(self._fields)

    @property
    def grid(self) -> Grid:
        return self._grid

    @property
    def check_every(self) -> int | None:
        """When the fields that it writes are checked. NaN or infinity raises NotFiniteError, with the steps.

        With None, the default, that is after each call and during long ones, but only as often as takes about 2% of
        the time. Assign a count for a check whenever `steps` reaches a multiple of it, or 0 for none.
        """
        steps = int(self._info().check_every)
        return None if steps == c.CHECK_AUTOMATICALLY else steps

    @check_every.setter
    @collective
    def check_every(self, steps: int | None) -> None:
        self._call("solver_set_check_every", _interval(steps))

    @property
    def dt(self) -> float:
        """The length of a step, as given or as it was chosen."""
        return float(self._info().dt)

    @property
    def steps(self) -> int:
        """How many have been taken."""
        return int(self._info().steps)

    @property
    def time(self) -> float:
        """The sum of the steps taken."""
        return float(self._info().time)

    @property
    def schedule(self) -> str:
        """The one that it took."""
        return list(c.SCHEDULES)[int(self._info().schedule)]

    @property
    def tiling(self) -> Tiling | None:
        """The tiling as taken, or None on the pointwise schedule."""
        info, ndim = self._info(), self.grid.ndim
        taken = Tiling(steps=info.tile_steps, tiles=tuple(info.tiles[:ndim]), block=tuple(info.block[:ndim]))
        return taken if info.tile_steps else None

    @property
    def layers(self) -> list[tuple[int, int]]:
        """For each axis, the cells of the absorbing layers on its low and high sides, or 0."""
        return [(low, high) for low, high in self._info().layers[: self.grid.ndim]]

    @property
    def memory(self) -> int:
        """Bytes of device memory in its arrays, the field included."""
        return int(self._info().memory)

    def describe(self) -> str:
        """Which device, storage, schedule, tile and memory it took, and why."""
        text = ctypes.c_char_p()
        with self._locked():
            self._call("solver_describe", text)
            return (text.value or b"").decode(errors="replace")

    def export(self, language: str) -> Export:
        """Its kernels as "cuda" or "hip", with their launches and what their arrays must hold."""
        return Export(self, language, self.grid.ndim)

    @collective
    def step(self, steps: int = 1, *, progress: bool | Progress | None = None) -> None:
        """Takes `steps`, and returns when they are done.

        `progress` is True to show them, through tqdm if that is installed, or a bar of tqdm's to advance. It may also
        be a function of `(done, total)`, which is called about ten times a second and cancels the rest by returning
        False. That, an exception or Ctrl-C leaves the solver at a whole step.
        """
        total = arguments.integer(steps, "steps")
        goes_on = reporting_together(self._grid, reporter(progress))
        remaining = ctypes.c_int64(total)
        reported = time.monotonic()
        # Python handles signals between the batches.
        while True:
            self._call("solver_advance", remaining)
            # Ranks report together, since `progress` may make collective calls.
            if remaining.value == 0 or self._grid._has_ranks or time.monotonic() - reported >= _SECONDS_BETWEEN_REPORTS:
                if not goes_on(total - remaining.value, total):
                    return
                reported = time.monotonic()
            if remaining.value == 0:
                return

    @collective
    def record(self, steps: int, memory: float | None = None, *, progress: bool | Progress | None = None) -> Tape:
        """Takes `steps` as `step` does, and returns a tape for their derivatives. It serves until the solver changes.

        `memory` is the most bytes of the device that the tape and its gradient take, by default half of what is free.
        Less costs more steps, and changes no bit. Cancelling by `progress` raises CancelledError.
        """
        return Tape(self, steps, memory, progress)

    @collective
    def run_until(
        self,
        expression: str | None = None,
        *,
        tolerance: float,
        max_steps: int,
        every: int | None = None,
        combine: str | None = None,
        identity: float | None = None,
        fields: NamedFields | None = None,
        params: Mapping[str, float] | None = None,
        preamble: str | None = None,
        progress: bool | Progress | None = None,
    ) -> Convergence:
        """Steps until the fields are estimated to be within `tolerance` of their steady state, or for `max_steps`.

        That is over every cell of the written fields, or of a fluid's velocity. It stops at a multiple of `every` (100)
        steps. `progress` is as in `step`.

        With an `expression` it waits instead for that reduction to be below `tolerance`. This is as in `Reduction`, but
        takes the largest value unless `combine` is given. It also sees `dt`, `t`, the solver's fields and parameters by
        name, and `u_prev` for a field's value a step ago.
        """
        result, goes_on = c.Convergence(), reporting_together(self._grid, reporter(progress))
        options = c.UntilOptions(
            tolerance=arguments.real(tolerance, "tolerance"),
            max_steps=arguments.integer(max_steps, "max_steps"),
            every=0 if every is None else arguments.count(every, "every"),
            reduction=ctypes.pointer(names.formula(expression, fields, params, preamble, combine, identity)),
        )
        with self._locked(*(fields or {}).values()):
            watch(lambda report: self._call_reporting("solver_run_until", options, report, result), goes_on)
        return Convergence(bool(result.converged), result.steps, result.value)

    def _call_reporting(self, function: str, options: c.Sized, report: Any, *results: c.Sized) -> None:
        """For another thread, while this one holds the locks."""
        options.progress = report
        call(function, self._handle, options, *results)

    @collective
    def snapshots(
        self,
        steps: int,
        *,
        every: int | None = None,
        box: Box | None = None,
        field: str | Field | VectorField | None = None,
    ) -> Snapshots:
        """Takes `steps` as it is iterated, and yields the field, or a box of it, after each `every` of them.

        While the caller works on one snapshot the device goes on towards the next, and never past it. So a slow caller
        costs no memory, and a loop that is left early may leave the solver ahead of its last snapshot. Until the
        iterator ends or is closed, changes to the solver or its fields are refused. With several fields, name one.
        """
        interval = 1 if every is None else arguments.count(every, "every")
        return Snapshots(
            self,
            [self, *self._fields.values()],
            self._find_recorded(field),
            arguments.integer(steps, "steps"),
            interval,
            box,
        )

    def animate(
        self,
        steps: int,
        *,
        every: int | None = None,
        field: str | Field | VectorField | None = None,
        box: Box | None = None,
        orientation: str | None = None,
        fps: float | None = None,
        progress: bool | Progress | None = None,
        **style: Any,
    ) -> FuncAnimation:
        """Takes `steps`, and returns matplotlib's animation of them. Notebooks play it, and `save("a.gif")` keeps it.

        It has a frame now and after each `every` steps, which by default makes about 50, at `fps` (20) a second. Frames
        keep up to 1024 cells a side, and share one scale. The rest is as for `snapshots`, `step` and `Field.plot`.
        """
        from ._animation import animate

        recorded = self._find_recorded(field)
        film: FuncAnimation = animate(self, steps, every, recorded, box, orientation, fps, progress, style)
        return film

    def _named_results(self) -> dict[str, Field | VectorField]:
        return dict(self._fields)

    def to_xarray(self, *, dims: Sequence[str] | None = None, box: Box | None = None) -> Dataset:
        """Its fields as in `Field.to_xarray`, with the time as a coordinate."""
        with self._locked():
            return labels.label_fields(self._named_results(), self.time, dims, box)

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
        budget = arguments.optional(seconds, "seconds")
        result = c.Tuning()
        options = c.TuneOptions(seconds=budget, cache=cache_path(cache), again=bool(again))
        with self._locked():
            watch(lambda report: self._call_reporting("solver_tune", options, report, result), reporter(None))
        return Tuning(result.timed, result.rejected, result.speedup)

    @collective
    def set(self, /, **inputs: Coefficient | None) -> None:
        """Replaces coefficients, parameters or a stencil's `u_prev`, all or none, and checks stability again.

        `Heat` and `Stencil` also take `dt`, and `time` stays the sum of the steps taken.
        A coefficient that is a `Field` is followed, here as in a constructor: a write to it counts from the next step.
        """
        given = {name: value for name, value in inputs.items() if value is not None}
        self._check_places(given)
        keys = (ctypes.c_char_p * len(given))(*(names.text(name, "a name") for name in given))
        values = (ctypes.POINTER(c.Array) * len(given))(*(arguments.array(given[name], name) for name in given))
        with self._locked(*given.values()):
            self._call("solver_set_many", len(given), keys, values)
            self._note_shapes(given)

    @collective
    def prepare(self) -> None:
        """Compiles now all that later steps, points, snapshots and reductions would. It changes no result.

        Call it again after an input becomes an array or a number, or a stencil's field gets its first points.
        """
        self._call("solver_prepare")

    @collective
    def reset(self) -> None:
        """Returns to step 0, with empty traces and layers. The field keeps its values, and a wave starts from rest."""
        self._call("solver_reset")

    @collective
    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a checkpoint of the run. It takes the place of an old file only when it is whole."""
        self._call("solver_save", arguments.path(path))

    @collective
    def load(self, path: str | os.PathLike[str]) -> None:
        """Restores a checkpoint from a solver that was set up alike, on any schedule, storage and split.

        Set the coefficients and boundary values, and add the same sources and receivers in the same order, first.
        What was left to a default, such as `dt`, follows the file. A damaged file or another set-up is refused, and the
        solver stays as it was.
        """
        self._call("solver_load", arguments.path(path))

    @collective
    def add_sources(
        self,
        positions: ArrayLike,
        wavelets: ArrayLike,
        *,
        field: str | Field | None = None,
        delays: ArrayLike | None = None,
        hold: bool | None = None,
        aperture: Disc | Bowl | None = None,
        signal: str | None = None,
        moment: ArrayLike | None = None,
    ) -> Sources:
        """Adds point sources at `positions`, of shape (n, ndim), with `wavelets` of shape (n, samples).

        One wavelet alone serves them all. The next step uses sample 0, and a wavelet is zero past its end. With several
        fields, name one. `delays` are times by which each comes later. With `hold`, each position is a cell, which
        takes its wavelet's values until that ends.

        On a `Wave`, an `aperture` makes each a face, whose `signal` is its "pressure" (the default) or its "velocity".
        On an `Elastic`, `moment` is a symmetric tensor, or one for each, and the wavelets are its rate.
        """
        points = as_positions(positions, self.grid.ndim)
        series = as_wavelets(wavelets, len(points))
        options = c.SourceOptions(
            count=len(points),
            positions=arguments.array(points, "positions"),
            samples=series.shape[1],
            wavelets=arguments.array(series, "wavelets"),
            delays=arguments.array(delays, "delays"),
            hold=bool(hold),
            aperture=pack_aperture(aperture, *points.shape),
            signal=0 if signal is None else arguments.choice(signal, c.SIGNALS, "signal"),
            moments=arguments.array(as_moments(moment, *points.shape), "moment"),
            **self._aim(field, "the sources", tensors=moment is not None),
        )
        with self._locked():
            self._call("solver_add_sources", options)
            return Sources(self, len(points), arguments.shape(wavelets))

    @collective
    def clear_sources(self) -> None:
        """Removes all its sources."""
        self._call("solver_clear_sources")

    @collective
    def add_receivers(
        self, positions: ArrayLike, *, field: str | Field | None = None, aperture: Disc | Bowl | None = None
    ) -> Receivers:
        """Adds receivers at `positions`, of shape (n, ndim). Their sample 0 is the field before the next step.

        On a `Wave`, an `aperture` makes each record the mean over a face.
        """
        with self._locked():
            return Receivers(self, field, positions, aperture)

    @collective
    def add_recorder(
        self,
        kind: str,
        *,
        field: str | Field | None = None,
        box: Box | None = None,
        start: int | None = None,
        frequencies: ArrayLike | None = None,
    ) -> Recorder:
        """Gathers a field's value u_n before each step n from `start` on, in every cell or in those of a box.

        `kind` is "peak" for the largest magnitude, "rms", or "fourier" for the sum of `u_n exp(-2 pi i f n dt) dt` at
        each of the `frequencies`. It lasts as long as the solver does, and a reset empties it.
        """
        with self._locked():
            return Recorder(self, self._find(field, "the recorder"), kind, box, start, frequencies)

    def _repr_html_(self) -> str:
        return pictures.html(f"{self!r}\ntime:     {self.time:g}\n{self.describe()}", self._fields)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at step {self.steps} on {self.grid}>"
