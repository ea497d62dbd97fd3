"""SEG-Y files: velocity models, shot gathers and images.

Times are seconds. Positions are (x, depth) or (x, y, depth), with depth positive down. Lengths are never converted:
a file that is marked as feet gives them only with `feet=True`, which also marks a file that is written.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from ctypes import c_double, c_int64, pointer
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments as arguments
from . import _segy_arguments as convert
from . import _segy_native as native
from . import _structs as c
from ._device import Context
from ._errors import ArgumentError
from ._field import Field
from ._grid import Grid

__all__ = ["Gathers", "Model", "read_model", "write_gathers", "write_image"]

__all__ = ["Gathers", "Model", "read_model", "write_gathers", "write_image"]

_Path = str | os.PathLike[str]
_Lengths = tuple[float, ...]


class Model:
    """What `read_model` returns. If the file does not settle `spacing` or `origin`, asking for it raises the reason."""

    values: NDArray[np.floating[Any]]
    """Of shape (nx, nz) or (nx, ny, nz)."""

    def __init__(self, values: NDArray[np.floating[Any]], spacing: _Lengths | str, origin: _Lengths | str) -> None:
        self.values, self._spacing, self._origin = values, spacing, origin

    @property
    def spacing(self) -> _Lengths:
        return _known(self._spacing)

    @property
    def origin(self) -> _Lengths:
        return _known(self._origin)

    def grid(self, *, context: Context | None = None) -> Grid:
        """A new grid with the model's shape, spacing and origin."""
        return Grid(self.values.shape, spacing=self.spacing, origin=self.origin, context=context)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def __repr__(self) -> str:
        return f"<Model of shape {self.values.shape}>"


def _known(lengths: _Lengths | str) -> _Lengths:
    if isinstance(lengths, str):
        raise ArgumentError(lengths)
    return lengths


def _lengths(file: native.File, name: str, supplied: ArrayLike | None, ndim: int) -> _Lengths | str:
    """The caller's spacing or origin, or else the file's, or else why there is none."""
    if supplied is not None:
        return convert.lengths(supplied, ndim, name)
    found = c.Lengths()
    try:
        file.call(f"get_{name}", found)
    except ArgumentError as error:
        return str(error)
    return tuple(found[:ndim])


def read_model(
    path: _Path,
    *,
    ndim: int | None = None,
    spacing: ArrayLike | None = None,
    origin: ArrayLike | None = None,
    feet: bool = False,
    dtype: DTypeLike = "float32",
) -> Model:
    """Reads a model or an image. `spacing` and `origin` replace the file's.

    It has three axes if its inline and crossline numbers both vary. Where the traces lie on a grid along x and y, the
    axes are x, y and depth, each rising. Otherwise they are inline, crossline and depth, or in 2D the file's order.
    """
    options = native.ModelOptions(ndim=convert.ndim(ndim), feet=bool(feet))
    with closing(native.File("model", "open", path, options)) as file:
        info = native.ModelInfo()
        file.call("get_info", info)
        place = _lengths(file, "spacing", spacing, info.ndim), _lengths(file, "origin", origin, info.ndim)
        values = arguments.empty(tuple(info.shape[: info.ndim]), arguments.dtype(dtype), "the model")
        file.call("read", c.DTYPES[values.dtype.name], values.ctypes.data, values.nbytes)
    return Model(values, *place)


class _NoShotError(ArgumentError, IndexError):
    """A shot's index is out of range."""


class Gathers:
    """A file of shots. `gathers[shot]` reads one, as (receivers, samples). Only the headers stay in memory.

    A shot is the traces of one field record, or with `by_source` of one source position. `ndim` is 3 if the file has
    y coordinates. `sources`, `receivers` (one set, or one for each shot), `sample_interval` and `start_time` replace
    the file's.
    """

    ndim: int
    samples: int
    sample_interval: float
    start_time: float
    """The time of the first sample: the recording delay."""
    records: tuple[int, ...]
    """Each shot's field record number."""
    counts: tuple[int, ...]
    """Each shot's number of receivers."""
    skipped: int
    """How many dead, dummy and auxiliary traces were left out."""

    def __init__(
        self,
        path: _Path,
        *,
        ndim: int | None = None,
        sources: ArrayLike | None = None,
        receivers: Any = None,
        sample_interval: float | None = None,
        start_time: float | None = None,
        by_source: bool = False,
        feet: bool = False,
        dtype: DTypeLike = "float32",
    ) -> None:
        self._dtype = arguments.dtype(dtype)
        points = None if sources is None else convert.points(sources, "sources")
        sets = None if receivers is None else convert.ReceiverSets(receivers)
        if ndim is None:
            ndim = points.shape[1] if points is not None else sets.ndim if sets is not None else None
        options = native.GathersOptions(ndim=convert.ndim(ndim), feet=bool(feet), by_source=bool(by_source))
        if sample_interval is not None:
            interval = arguments.real(sample_interval, "sample_interval")
            options.sample_interval = arguments.nonzero(interval, "sample_interval")
        if start_time is not None:
            options.start_time = pointer(c_double(arguments.real(start_time, "start_time")))
        self._file = native.File("gathers", "open", path, options)
        self._describe()
        joined = None if sets is None else sets.joined(self.counts)
        self._file.call("set_positions", arguments.array(points, "sources"), arguments.array(joined, "receivers"))

    def _describe(self) -> None:
        info = native.GathersInfo()
        self._file.call("get_info", info)
        shots = [native.ShotInfo() for _ in range(info.shots)]
        for index, shot in enumerate(shots):
            self._file.call("get_shot", index, shot)
        self.ndim, self.samples, self.skipped = info.ndim, info.samples, info.skipped
        self.sample_interval, self.start_time = info.sample_interval, info.start_time
        self.records = tuple(shot.record for shot in shots)
        self.counts = tuple(shot.receivers for shot in shots)

    def _positions(self, name: str, rows: int) -> NDArray[np.float64]:
        positions = arguments.empty((rows, self.ndim), np.float64, name)
        self._file.call(f"get_{name}", positions.ctypes.data, positions.nbytes)
        return positions

    @cached_property
    def sources(self) -> NDArray[np.float64]:
        """Of shape (shots, ndim). If the file has no usable coordinates, this raises the reason."""
        return self._positions("sources", len(self))

    @cached_property
    def receivers(self) -> list[NDArray[np.float64]]:
        """One (n, ndim) array for each shot. If the file has no usable coordinates, this raises the reason."""
        return np.split(self._positions("receivers", sum(self.counts)), np.cumsum(self.counts[:-1], dtype=np.int64))

    @property
    def sampling(self) -> dict[str, Any]:
        """The options that give a `Survey` the file's times."""
        return {"sample_interval": self.sample_interval, "samples": self.samples, "start_time": self.start_time}

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, shot: int) -> NDArray[np.floating[Any]]:
        index = arguments.integer(shot, "a shot's index")
        if not -len(self) <= index < len(self):
            raise _NoShotError(f"there is no shot {index}: the file has shots 0 to {len(self) - 1}")
        traces = arguments.empty((self.counts[index], self.samples), self._dtype, "a shot")
        self._file.call("read", index % len(self), c.DTYPES[traces.dtype.name], traces.ctypes.data, traces.nbytes)
        return traces

    def __iter__(self) -> Iterator[NDArray[np.floating[Any]]]:
        return (self[shot] for shot in range(len(self)))

    def close(self) -> None:
        """Closes the file now, rather than when the object is collected."""
        self._file.close()

    def __enter__(self) -> "Gathers":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Gathers of {len(self)} shots, with {self.samples} samples at {self.sample_interval:g} s>"


def write_gathers(
    path: _Path,
    data: Any,
    sources: ArrayLike,
    receivers: Any,
    *,
    sample_interval: float,
    start_time: float | None = None,
    records: ArrayLike | None = None,
    feet: bool = False,
) -> None:
    """Writes shots as float32, one at a time. The file appears only when it is complete.

    `data` gives a (receivers, samples) array for each shot: it has `len()` and `[shot]`, or is an iterable such as a
    generator. `sources` is (shots, ndim), and `receivers` is one (n, ndim) set or one for each shot. `records` are
    the field record numbers, by default from 1.
    """
    points = convert.points(sources, "sources")
    sets = convert.ReceiverSets(receivers).each(len(points))
    numbers = convert.records(records, len(points))
    options = native.WriterOptions(
        ndim=points.shape[1],
        feet=bool(feet),
        sample_interval=arguments.real(sample_interval, "sample_interval"),
        start_time=0 if start_time is None else arguments.real(start_time, "start_time"),
    )
    with ExitStack() as stack:
        for index, traces in enumerate(convert.shots(data, len(points))):
            if index == 0:
                options.samples = traces.shape[1]
                file = stack.enter_context(closing(native.File("writer", "create", path, options)))
            shot = native.Shot(
                count=len(sets[index]),
                source=arguments.array(points[index], "sources"),
                receivers=arguments.array(sets[index], "receivers"),
                traces=arguments.array(traces, "data"),
                record=pointer(c_int64(numbers[index])),
            )
            file.call("add", shot)
        file.call("finish")


def write_image(
    path: _Path,
    values: ArrayLike | Field,
    *,
    grid: Grid | None = None,
    spacing: ArrayLike | None = None,
    origin: ArrayLike | None = None,
    feet: bool = False,
) -> None:
    """Writes an image or a model as float32, which `read_model` reads back. The file appears only when it is complete.

    Give `grid`, or `spacing` and perhaps `origin` (default 0). A `Field` brings its own grid.
    """
    if grid is None and spacing is None and origin is None and isinstance(values, Field):
        grid = values.grid
    if (grid is None) == (spacing is None) or (grid is not None and origin is not None):
        raise ArgumentError("an image needs either grid, or spacing and perhaps origin")
    image = arguments.numbers(values, "the image")
    if image.ndim not in (2, 3):
        raise ArgumentError(f"the image has shape {image.shape}: it must be (nx, nz) or (nx, ny, nz)")
    if grid is not None:
        arguments.handle(grid, Grid, "grid")
        if grid.shape != image.shape:
            raise ArgumentError(f"the image has shape {image.shape}, but the grid has {grid.shape}")
        spacing, origin = grid.spacing, grid.origin
    options = native.ImageOptions(
        ndim=image.ndim,
        feet=bool(feet),
        shape=image.shape,
        spacing=convert.lengths(spacing, image.ndim, "spacing"),
        origin=convert.lengths(0 if origin is None else origin, image.ndim, "origin"),
    )
    native.call("image_write", arguments.path(path), options, arguments.array(image, "the image"))
