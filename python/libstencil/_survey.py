"""Surveys: modelling, migration and gradients."""

import ctypes
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments as arguments
from . import _geometry as geometry
from . import _structs as c
from ._boundaries import Absorbing, Boundaries, pack, pairs
from ._errors import ArgumentError
from ._field import Field
from ._grid import Grid
from ._jobs import Job, shot_numbers
from ._native import Handle, call
from ._placement import check_gathers, check_model
from ._progress import Progress
from ._ranks import collective
from ._solver import Coefficient
from ._tape import Replay
from ._tiling import Tiling, pack_tiling
from .segy import Gathers

Shots: TypeAlias = int | slice | Sequence[int] | NDArray[Any]
Write: TypeAlias = Callable[[int, NDArray[Any]], object]
Misfit: TypeAlias = Callable[[int, NDArray[Any]], tuple[Any, ArrayLike]]


def _positive(value: object, name: str) -> float:
    return 0 if value is None else arguments.nonzero(arguments.real(value, name), name)


def _count(value: object, name: str) -> int:
    return 0 if value is None else arguments.count(value, name)


class Survey(Handle):
    """Shots on a grid, for the equation of `Wave`. docs/imaging.md has the details.

    `sources` is (shots, ndim), or (shots, n, ndim) for several that fire together. `receivers` is one (n, ndim) set,
    or one for each shot. `wavelet` is sampled at `dt`, and may differ by shot or by source.

    The data's sample m is at `start_time + m * sample_interval`, and the wavelet's first sample is at `wavelet_start`.
    For zero-phase data, that is minus the wavelet's delay. `time_order=4` takes leapfrog's dispersion out of the
    traces. `max_velocity` fixes the layers' damping. `memory` is the most bytes of the device that a migration's grids
    take. With `store_every`, only every nth step enters an image or a gradient.

    Each call takes `shots`, the numbers of a subset, and `progress`, as in `Solver.step`. Data comes as an array of
    (shots, receivers, samples), or as a list of arrays if the shots' receivers differ in number. With `write`, a
    function of (shot, traces), it is passed on shot by shot instead. Data that is given may also be any sequence or
    iterable of arrays, such as `segy.Gathers`, or a function of the shot's number, and is read shot by shot.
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
        options, points, sets = geometry.pack(sources, receivers, wavelet, grid.ndim)
        sides = pairs(Absorbing() if boundary is None else boundary, grid.ndim)
        options.sides = pack([side for pair in sides for side in pair])
        options.dt, options.dtype, options.order = self._dt, c.DTYPES[self._dtype], _count(order, "order")
        options.sample_interval = _positive(sample_interval, "sample_interval")
        options.samples = _count(samples, "samples")
        options.start_time = 0 if start_time is None else arguments.real(start_time, "start_time")
        options.wavelet_start = 0 if wavelet_start is None else arguments.real(wavelet_start, "wavelet_start")
        options.time_order = _count(time_order, "time_order")
        options.max_velocity = _positive(max_velocity, "max_velocity")
        options.memory, options.store_every = arguments.memory(memory), _count(store_every, "store_every")
        options.schedule = arguments.choice("auto" if schedule is None else schedule, c.SCHEDULES, "schedule")
        options.tiling = pack_tiling(tiling, grid.ndim)
        self._create("survey", "survey_create", handle, options)
        self._sources = points.astype(float)
        self._receivers = [own.astype(float) for own in sets] * (options.shots // len(sets))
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
        """Each shot's number of receivers."""
        return self._counts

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
        return f"<Survey of {len(self)} shots, with {self._info().samples} samples, on {self._grid}>"

    def _is_flat(self, values: object) -> bool:
        """SciPy's solvers pass a model as one vector."""
        shape = self._grid.shape
        return isinstance(values, np.ndarray) and len(shape) > 1 and values.shape == (math.prod(shape),)

    def _job(self, shots: object, **models: Any) -> Job:
        job = Job(self._counts, self._info().samples, self._dtype, shots)
        for member, values in models.items():
            check_model(self._grid, values, member)
            job.take(member, values.reshape(self._grid.shape) if self._is_flat(values) else values)
        return job

    def _read(self, job: Job, data: object) -> None:
        """A file knows its own sampling and positions, and others would put every reflector in the wrong place."""
        info = self._info()
        for name, span in (("sample_interval", info.samples), ("start_time", 1)):
            own, given = getattr(info, name), getattr(data, name, None)
            if isinstance(given, float) and abs(given - own) * span > 0.01 * info.sample_interval:
                raise ArgumentError(f"the data's {name} is {given:g}, but the survey's is {own:g}: give it to Survey")
        if isinstance(data, Gathers):
            check_gathers(self._grid, data, job.shots_by_place(len(data)), self._sources, self._receivers)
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

    def _image(self, name: str, job: Job, data: object, progress: object, light: object = None) -> NDArray[Any]:
        self._read(job, data)
        image = arguments.empty(self._grid.shape, self._dtype, "the image")
        self._run(name, job, progress, light, *arguments.output(image))
        return image

    @collective
    def model(
        self,
        velocity: Coefficient,
        *,
        shots: Shots | None = None,
        write: Write | None = None,
        illumination: NDArray[Any] | None = None,
        progress: bool | Progress | None = None,
    ) -> Any:
        """The data in `velocity`. The array `illumination` gets the field's square, summed over steps and shots."""
        return self._record("model", self._job(shots, velocity=velocity), write, progress, illumination)

    @collective
    def born(
        self,
        velocity: Coefficient,
        perturbation: Coefficient,
        *,
        shots: Shots | None = None,
        write: Write | None = None,
        progress: bool | Progress | None = None,
    ) -> Any:
        """The data's first-order change with a `perturbation` of 1 / c^2."""
        return self._record("born", self._job(shots, velocity=velocity, perturbation=perturbation), write, progress)

    @collective
    def migrate(
        self,
        velocity: Coefficient,
        data: Any,
        *,
        shots: Shots | None = None,
        illumination: NDArray[Any] | None = None,
        progress: bool | Progress | None = None,
    ) -> NDArray[Any]:
        """Reverse time migration: the adjoint of `born`. `illumination` is as in `model`."""
        return self._image("migrate", self._job(shots, velocity=velocity), data, progress, illumination)

    @collective
    def gradient(
        self,
        velocity: Coefficient,
        data: Any = None,
        *,
        misfit: Misfit | None = None,
        shots: Shots | None = None,
        illumination: NDArray[Any] | None = None,
        progress: bool | Progress | None = None,
    ) -> tuple[float, NDArray[Any]]:
        """Half the summed square of the modelled data less `data`, and its gradient by velocity.

        In place of `data`, `misfit` is a function of (shot, modelled traces) that returns that shot's misfit and its
        derivative by the traces. A velocity that is one flat vector gives a flat gradient in float64, as
        `scipy.optimize.minimize` with `jac=True` wants it.
        """
        job, value, flat = self._job(shots, velocity=velocity), ctypes.c_double(), self._is_flat(velocity)
        if (data is None) == (misfit is None):
            raise ArgumentError("a gradient needs either data, or misfit in its place")
        if misfit is None:
            self._read(job, data)
        else:
            job.fit(misfit)
        gradient = arguments.empty(self._grid.shape, np.float64 if flat else self._dtype, "the gradient")
        self._run("gradient", job, progress, illumination, *arguments.output(gradient), value)
        return value.value, gradient.ravel() if flat else gradient

    def _rays(self, shots: object, aperture: object, antialias: object, **models: Any) -> Job:
        job = self._job(shots, **models)
        job.struct.aperture = _positive(aperture, "aperture")
        if isinstance(antialias, bool | np.bool_ | None):
            job.struct.trace_spacing = 0 if antialias is None or antialias else c.NO_ANTIALIASING
        elif 0 < arguments.real(antialias, "antialias") < math.inf:
            job.struct.trace_spacing = arguments.real(antialias, "antialias")
        else:
            raise ArgumentError(f"antialias is {antialias}: give True, False, or a positive distance between traces")
        return job

    @collective
    def kirchhoff(
        self,
        velocity: Coefficient,
        data: Any,
        *,
        aperture: float | None = None,
        antialias: bool | float | None = None,
        shots: Shots | None = None,
        progress: bool | Progress | None = None,
    ) -> NDArray[Any]:
        """Kirchhoff migration, with the last axis as depth: the adjoint of `demigrate`.

        A trace reaches `aperture` sideways from its midpoint. `antialias` is False, or the distance between traces to
        protect, which defaults to that from each receiver to the nearest.
        """
        return self._image("kirchhoff", self._rays(shots, aperture, antialias, velocity=velocity), data, progress)

    @collective
    def demigrate(
        self,
        velocity: Coefficient,
        perturbation: Coefficient,
        *,
        aperture: float | None = None,
        antialias: bool | float | None = None,
        shots: Shots | None = None,
        write: Write | None = None,
        progress: bool | Progress | None = None,
    ) -> Any:
        """What `born` gives, by ray theory along first arrivals. The options are those of `kirchhoff`."""
        job = self._rays(shots, aperture, antialias, velocity=velocity, perturbation=perturbation)
        return self._record("demigrate", job, write, progress)

    def born_operator(self, velocity: Coefficient, *, shots: Shots | None = None) -> Any:
        """`born` and `migrate` as a SciPy `LinearOperator`, from flat perturbations to flat data."""
        return self._operator(self.born, self.migrate, velocity, shots)

    def kirchhoff_operator(
        self,
        velocity: Coefficient,
        *,
        aperture: float | None = None,
        antialias: bool | float | None = None,
        shots: Shots | None = None,
    ) -> Any:
        """`demigrate` and `kirchhoff` as a SciPy `LinearOperator`, from flat perturbations to flat data."""
        both = (functools.partial(f, aperture=aperture, antialias=antialias) for f in (self.demigrate, self.kirchhoff))
        return self._operator(next(both), next(both), velocity, shots)

    def _operator(
        self, forward: Callable[..., Any], adjoint: Callable[..., Any], velocity: object, shots: object
    ) -> Any:
        from scipy.sparse.linalg import LinearOperator

        check_model(self._grid, velocity, "velocity")
        held = velocity.read() if isinstance(velocity, Field) else arguments.numbers(velocity, "velocity").copy()
        numbers, samples = shot_numbers(shots, len(self)), self._info().samples
        ends = np.cumsum([0, *(self._counts[shot] for shot in numbers)])

        def to_data(perturbation: NDArray[Any]) -> NDArray[Any]:
            return np.concatenate(forward(held, perturbation.reshape(self._grid.shape), shots=numbers), axis=None)

        def to_image(data: NDArray[Any]) -> Any:
            return adjoint(held, iter(np.split(data.reshape(-1, samples), ends[1:-1])), shots=numbers).ravel()

        shape = int(ends[-1]) * samples, math.prod(self._grid.shape)
        return LinearOperator(shape, to_data, to_image, dtype=self.dtype)
