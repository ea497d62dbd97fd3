"""Surveys: modelling, migration and gradients."""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments as arguments
from . import _geometry as geometry
from . import _operators as operators
from . import _processing as processing
from . import _structs as c
from ._boundaries import Absorbing, Boundaries, pack, pairs
from ._errors import ArgumentError
from ._grid import Grid
from ._jobs import Job, shot_numbers
from ._native import Handle, call
from ._placement import check_gathers
from ._processing import Band, Mutes
from ._progress import Progress
from ._ranks import collective
from ._solver import Coefficient
from ._tape import Replay
from ._tiling import Tiling, pack_tiling
from ._unknowns import Unknowns
from .segy import Gathers

Shots: TypeAlias = int | slice | Sequence[int] | NDArray[Any]
Model: TypeAlias = Coefficient | Mapping[str, Coefficient]
Names: TypeAlias = str | Sequence[str]
Write: TypeAlias = Callable[[int, NDArray[Any]], object]
Misfit: TypeAlias = Callable[[int, NDArray[Any]], tuple[Any, ArrayLike]]


def _count(value: object, name: str) -> int:
    return 0 if value is None else arguments.count(value, name)


def _aim_rays(job: Job, aperture: object, antialias: object) -> None:
    job.struct.aperture = arguments.optional(aperture, "aperture")
    if isinstance(antialias, bool | np.bool_ | None):
        job.struct.trace_spacing = 0 if antialias is None or antialias else c.NO_ANTIALIASING
    elif 0 < arguments.real(antialias, "antialias") < math.inf:
        job.struct.trace_spacing = arguments.real(antialias, "antialias")
    else:
        raise ArgumentError(f"antialias is {antialias}: give True, False, or a positive distance between traces")


class Survey(Handle):
    """Shots on a grid, for one of the wave equations. docs/imaging.md has the details.

    `sources` is (shots, ndim), or (shots, n, ndim) for several that fire together. `receivers` is one (n, ndim) set,
    or one for each shot. `wavelet` is sampled at `dt`, and may differ by shot or by source.

    The data's sample m is at `start_time + m * sample_interval`, and the wavelet's first sample is at `wavelet_start`.
    For zero-phase data, that is minus the wavelet's delay. `time_order=4` takes leapfrog's dispersion out of the
    traces. `max_velocity` fixes the layers' damping. `memory` is the most bytes of the device that a migration's grids
    take. With `store_every`, only every nth step enters an image or a gradient.

    With `window`, a shot's waves are computed only that far beyond its own points, along every axis but depth. It may
    also be a distance or None for each axis.

    `equation` is "wave", "elastic" or "maxwell". A call takes a mapping of that solver's materials in place of the
    velocity, and images then come as mappings too. Sources act on `source_field`. Receivers record `receiver_field`, or
    each of a list in turn. Both default to "pressure", or to "e2" for light. A quality needs `reference_frequency`.

    Each call takes `shots`, the numbers of a subset, and `progress`, as in `Solver.step`. Modelled traces pass through
    `mute`, a `Mute` or a list of them, and then `band`, the four corners of a filter with no phase.

    Data comes as an array of (shots, receivers, samples), or as a list of arrays if the shots' receivers differ in
    number. With `write`, a function of (shot, traces), it is passed on shot by shot instead. Data that is given may
    also be any sequence or iterable of arrays, such as `segy.Gathers`, or a function of the shot's number, and is read
    shot by shot.
    """

    @collective
    def __init__(
        self,
        grid: Grid,
        sources: ArrayLike,
        receivers: ArrayLike | Sequence[ArrayLike],
        wavelet: ArrayLike,
        dt: float,
        *,
        equation: str | None = None,
        source_field: str | None = None,
        receiver_field: Names | None = None,
        reference_frequency: float | None = None,
        window: float | Sequence[float | None] | None = None,
        order: int | None = None,
        boundary: Boundaries | None = None,
        dtype: DTypeLike | None = None,
        sample_interval: float | None = None,
        samples: int | None = None,
        start_time: float | None = None,
        wavelet_start: float | None = None,
        time_order: int | None = None,
        max_velocity: float | None = None,
        memory: float | None = None,
        store_every: int | None = None,
        schedule: str | None = None,
        tiling: Tiling | None = None,
    ) -> None:
        handle = arguments.handle(grid, Grid, "grid")
        self._grid, self._dtype, self._dt = grid, arguments.dtype(dtype), arguments.real(dt, "dt")
        options, points, sets, self._wavelet = geometry.pack(sources, receivers, wavelet, grid.ndim)
        options.equation = arguments.choice("wave" if equation is None else equation, c.EQUATIONS, "equation")
        options.reference_frequency = arguments.optional(reference_frequency, "reference_frequency")
        options.window = geometry.margins(window, grid.ndim)
        fields = geometry.aim(options, source_field, receiver_field)
        sides = pairs(Absorbing() if boundary is None else boundary, grid.ndim)
        options.sides = pack([side for pair in sides for side in pair])
        options.dt, options.dtype, options.order = self._dt, c.DTYPES[self._dtype], _count(order, "order")
        options.sample_interval = arguments.optional(sample_interval, "sample_interval")
        options.samples = _count(samples, "samples")
        options.start_time = 0 if start_time is None else arguments.real(start_time, "start_time")
        options.wavelet_start = 0 if wavelet_start is None else arguments.real(wavelet_start, "wavelet_start")
        options.time_order = _count(time_order, "time_order")
        options.max_velocity = arguments.optional(max_velocity, "max_velocity")
        options.memory, options.store_every = arguments.memory(memory), _count(store_every, "store_every")
        options.schedule = arguments.choice("auto" if schedule is None else schedule, c.SCHEDULES, "schedule")
        options.tiling = pack_tiling(tiling, grid.ndim)
        self._create("survey", "survey_create", handle, options)
        self._sources = points.astype(float)
        self._receivers = [np.tile(own.astype(float), (fields, 1)) for own in sets] * (options.shots // len(sets))
        self._counts = tuple(map(len, self._receivers))

    def _info(self) -> c.SurveyInfo:
        info = c.SurveyInfo()
        call("survey_get_info", self._handle, info)
        return info

    @property
    def grid(self) -> Grid:
        return self._grid

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._dtype)

    @property
    def dt(self) -> float:
        return self._dt

    @property
    def counts(self) -> tuple[int, ...]:
        """Each shot's number of traces: one for each receiver and field."""
        return self._counts

    @property
    def wavelet(self) -> NDArray[np.float64]:
        """A copy that cannot be written. `set_wavelet` changes it."""
        return self._wavelet

    @collective
    def set_wavelet(self, wavelet: ArrayLike) -> None:
        """For later calls. It may have any shape that the constructor takes. The data keeps its `times`."""
        given = geometry.wavelets(wavelet, *self._sources.shape[:2])
        rows = given.reshape(-1, given.shape[-1])
        call("survey_set_wavelets", self._handle, *rows.shape, arguments.array(rows, "the wavelet"))
        self._wavelet = given

    def window(self, shot: int) -> tuple[slice, ...]:
        """The cells on which a shot's waves are computed."""
        box = c.Box()
        call("survey_get_window", self._handle, arguments.integer(shot, "shot"), box)
        return tuple(slice(box.start[axis], box.start[axis] + box.shape[axis]) for axis in range(self._grid.ndim))

    @property
    def times(self) -> NDArray[np.float64]:
        """Of the data's samples."""
        info = self._info()
        return float(info.start_time) + float(info.sample_interval) * np.arange(info.samples, dtype=np.float64)

    @property
    def steps(self) -> int:
        """That one pass over a shot takes."""
        return int(self._info().steps)

    @property
    def replay(self) -> Replay | None:
        """How the latest migration or gradient kept the forward field, while the survey still holds that memory."""
        info = self._info()
        return Replay(info.memory, info.stored_steps, info.checkpoints, info.forward_steps) if info.memory else None

    def __len__(self) -> int:
        return len(self._counts)

    def __repr__(self) -> str:
        shots = "1 shot" if len(self) == 1 else f"{len(self)} shots"
        return f"<Survey of {shots}, with {self._info().samples} samples, on {self._grid}>"

    def _job(self, shots: object, band: object, mute: object) -> Job:
        job = Job(self._counts, self._info().samples, self._dtype, shots)
        processing.pack(job.struct, band, mute)
        return job

    def _check(self, job: Job, data: object) -> None:
        """A file knows its own sampling and positions, and others would put every reflector in the wrong place."""
        info = self._info()
        for name, span in (("sample_interval", info.samples), ("start_time", 1)):
            own, given = getattr(info, name), getattr(data, name, None)
            if isinstance(given, float) and abs(given - own) * span > 0.01 * info.sample_interval:
                raise ArgumentError(f"the data's {name} is {given:g}, but the survey's is {own:g}: give it to Survey")
        if isinstance(data, Gathers):
            check_gathers(self._grid, data, job.shots_by_place(len(data)), self._sources, self._receivers)

    def _read(self, job: Job, data: object) -> None:
        self._check(job, data)
        job.read(data)

    def _run(self, name: str, job: Job, progress: object, light: object, *outputs: object) -> None:
        shape = self._grid.shape
        if light is not None:
            if not (
                isinstance(light, np.ndarray)
                and (light.shape, light.dtype.kind) == (shape, "f")
                and light.flags.writeable
            ):
                raise ArgumentError(f"illumination must be a writable array of floats with the grid's shape, {shape}")
            sums = arguments.empty(shape, np.float64 if outputs[0] == c.DTYPES["float64"] else np.float32, "the light")
            job.struct.illumination, job.struct.illumination_bytes = sums.ctypes.data, sums.nbytes
        job.run(
            f"survey_{name}",
            self._handle,
            self._grid,
            progress,
            "trace" if name in ("kirchhoff", "demigrate") else "step",
            *outputs,
        )
        if isinstance(light, np.ndarray):
            light[...] = sums

    def _record(self, name: str, job: Job, write: object, progress: object, light: object = None) -> Any:
        if write is not None:
            job.write(write)
            return self._run(name, job, progress, light, c.DTYPES[self._dtype], None, 0)
        traces, data = job.new_data()
        self._run(name, job, progress, light, *arguments.output(traces))
        return data

    @collective
    def model(
        self,
        velocity: Model,
        *,
        band: Band | None = None,
        mute: Mutes | None = None,
        shots: Shots | None = None,
        write: Write | None = None,
        illumination: NDArray[Any] | None = None,
        progress: bool | Progress | None = None,
    ) -> Any:
        """The data in `velocity`. The array `illumination` gets the field's square, summed over steps and shots."""
        job = self._job(shots, band, mute)
        Unknowns(self._grid, velocity).give(job)
        return self._record("model", job, write, progress, illumination)

    @collective
    def born(
        self,
        velocity: Model,
        perturbation: Model,
        *,
        band: Band | None = None,
        mute: Mutes | None = None,
        shots: Shots | None = None,
        write: Write | None = None,
        progress: bool | Progress | None = None,
    ) -> Any:
        """The data's first-order change with a `perturbation` of 1 / c^2, or with a mapping of materials' changes."""
        job = self._job(shots, band, mute)
        Unknowns(self._grid, velocity).give(job, perturbation)
        return self._record("born", job, write, progress)

    @collective
    def migrate(
        self,
        velocity: Model,
        data: Any,
        *,
        wrt: Names | None = None,
        offsets: ArrayLike | None = None,
        lags: int | None = None,
        lag_axis: int | None = None,
        band: Band | None = None,
        mute: Mutes | None = None,
        shots: Shots | None = None,
        illumination: NDArray[Any] | None = None,
        progress: bool | Progress | None = None,
    ) -> Any:
        """Reverse time migration: the adjoint of `born`. `wrt` names the materials to image, which default to all.

        Each kind of gather puts an axis before the grid's. `offsets` has the edges of bins of the receivers' level
        distance from the source. With `lags`, the two fields also meet at cells that lie up to so many either side of
        each along `lag_axis`, which defaults to 0. `illumination` is as in `model`.
        """
        job, unknowns = self._job(shots, band, mute), Unknowns(self._grid, velocity, wrt)
        unknowns.give(job)
        self._read(job, data)
        images = unknowns.room(job.gather(offsets, lags, lag_axis), self._dtype, "the image")
        self._run("migrate", job, progress, illumination, *arguments.output(images))
        return unknowns.results(images)

    @collective
    def gradient(
        self,
        velocity: Model,
        data: Any = None,
        *,
        misfit: Misfit | None = None,
        wrt: Names | None = None,
        band: Band | None = None,
        mute: Mutes | None = None,
        shots: Shots | None = None,
        illumination: NDArray[Any] | None = None,
        progress: bool | Progress | None = None,
    ) -> tuple[float, Any]:
        """Half the summed square of the modelled data less `data`, and its gradient by velocity or by materials.

        The difference is muted and filtered first. In place of `data`, `misfit` is a function of (shot, modelled
        traces) that returns that shot's misfit and its derivative by the traces. A velocity that is one flat vector
        gives a flat gradient in float64, as `scipy.optimize.minimize` with `jac=True` wants it. So do materials, if all
        of `wrt` are flat.
        """
        job, unknowns, value = self._job(shots, band, mute), Unknowns(self._grid, velocity, wrt), ctypes.c_double()
        unknowns.give(job)
        if (data is None) == (misfit is None):
            raise ArgumentError("a gradient needs either data, or misfit in its place")
        if misfit is None:
            self._read(job, data)
        else:
            job.fit(misfit)
        gradients = unknowns.room((), np.float64 if unknowns.flat else self._dtype, "the gradient")
        self._run("gradient", job, progress, illumination, *arguments.output(gradients), value)
        return value.value, unknowns.results(gradients.reshape(len(gradients), -1) if unknowns.flat else gradients)

    @collective
    def estimate_wavelet(
        self,
        velocity: Model,
        data: Any,
        *,
        each: bool = False,
        damping: float | None = None,
        band: Band | None = None,
        mute: Mutes | None = None,
        shots: Shots | None = None,
        progress: bool | Progress | None = None,
    ) -> NDArray[np.float64]:
        """The survey's `wavelet`, through the filter that best turns its modelled traces into `data`.

        With `each`, every shot that is taken has a filter and a wavelet of its own. `damping` is added to the modelled
        power at each frequency, as a share of its peak, and defaults to 1e-6. Give the result to `set_wavelet`.
        """
        job, shape = self._job(shots, band, mute), self._wavelet.shape
        Unknowns(self._grid, velocity).give(job)
        self._read(job, data)
        options = c.EstimateOptions(each=bool(each), damping=arguments.optional(damping, "damping"))
        found = np.empty((len(job.shots), *shape[1:-1], shape[-1]) if each else shape)
        job.run(
            "survey_estimate_wavelets", self._handle, self._grid, progress, "step", options, *arguments.output(found)
        )
        return found

    def filter(
        self,
        data: Any,
        *,
        adjoint: bool = False,
        band: Band | None = None,
        mute: Mutes | None = None,
        shots: Shots | None = None,
    ) -> Any:
        """`data`, muted and then filtered as the other calls do it. The `adjoint` filters first."""
        job = self._job(shots, band, mute)
        self._check(job, data)
        _, filtered = job.new_data()
        for (shot, traces), room in zip(job.each(data), filtered, strict=True):
            job.struct.shot_count, job.struct.shots[0], job.struct.data = 1, shot, arguments.array(traces, "data")
            if room.size:
                call("survey_filter", self._handle, job.struct, bool(adjoint), *arguments.output(room))
        return filtered

    @collective
    def kirchhoff(
        self,
        velocity: Coefficient,
        data: Any,
        *,
        aperture: float | None = None,
        antialias: bool | float | None = None,
        offsets: ArrayLike | None = None,
        band: Band | None = None,
        mute: Mutes | None = None,
        shots: Shots | None = None,
        progress: bool | Progress | None = None,
    ) -> Any:
        """Kirchhoff migration, with the last axis as depth: the adjoint of `demigrate`.

        A trace reaches `aperture` sideways from its midpoint. `antialias` is False, or the distance between traces to
        protect, which defaults to that from each receiver to the nearest. `offsets` is as in `migrate`.
        """
        job, unknowns = self._job(shots, band, mute), Unknowns(self._grid, velocity)
        unknowns.give(job)
        _aim_rays(job, aperture, antialias)
        self._read(job, data)
        images = unknowns.room(job.gather(offsets, None, None), self._dtype, "the image")
        self._run("kirchhoff", job, progress, None, *arguments.output(images))
        return unknowns.results(images)

    @collective
    def demigrate(
        self,
        velocity: Coefficient,
        perturbation: Coefficient,
        *,
        aperture: float | None = None,
        antialias: bool | float | None = None,
        band: Band | None = None,
        mute: Mutes | None = None,
        shots: Shots | None = None,
        write: Write | None = None,
        progress: bool | Progress | None = None,
    ) -> Any:
        """What `born` gives, by ray theory along first arrivals. The options are those of `kirchhoff`."""
        job = self._job(shots, band, mute)
        Unknowns(self._grid, velocity).give(job, perturbation)
        _aim_rays(job, aperture, antialias)
        return self._record("demigrate", job, write, progress)

    def born_operator(
        self,
        velocity: Model,
        *,
        wrt: Names | None = None,
        band: Band | None = None,
        mute: Mutes | None = None,
        shots: Shots | None = None,
    ) -> Any:
        """`born` and `migrate` as a SciPy `LinearOperator`, from flat perturbations to flat data.

        With materials, the perturbations of those in `wrt` follow each other.
        """
        names = Unknowns(self._grid, velocity, wrt).names
        adjoint = functools.partial(self.migrate, wrt=names)
        return self._operator((self.born, adjoint), velocity, names, shots, band=band, mute=mute)

    def kirchhoff_operator(
        self,
        velocity: Coefficient,
        *,
        aperture: float | None = None,
        antialias: bool | float | None = None,
        band: Band | None = None,
        mute: Mutes | None = None,
        shots: Shots | None = None,
    ) -> Any:
        """`demigrate` and `kirchhoff` as a SciPy `LinearOperator`, from flat perturbations to flat data."""
        options = {"aperture": aperture, "antialias": antialias, "band": band, "mute": mute}
        return self._operator((self.demigrate, self.kirchhoff), velocity, None, shots, **options)

    def _operator(
        self, pair: Sequence[Callable[..., Any]], model: object, names: list[str] | None, shots: object, **options: Any
    ) -> Any:
        held, numbers = operators.snapshot(self._grid, model), shot_numbers(shots, len(self))
        forward, adjoint = (functools.partial(each, held, shots=numbers, **options) for each in pair)
        counts = [self._counts[shot] for shot in numbers]
        return operators.make((forward, adjoint), self._grid, names, counts, self._info().samples, self.dtype)
