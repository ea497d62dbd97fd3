"""SEG-Y files: velocity models, shot gathers and images.

Times are seconds. Positions are (x, depth) or (x, y, depth), with depth positive down. Lengths are never converted:
a file that is marked as feet gives them only with `feet=True`, which also marks a file that is written.
"""

from __future__ import annotations

import os
import warnings
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing
from ctypes import c_double, c_int64, pointer
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments as arguments
from . import _segy_arguments as convert
from . import _segy_native as native
from . import _structs as c
from ._device import Context
from ._errors import ArgumentError, InputWarning
from ._field import Field
from ._grid import Grid

__all__ = ["Gathers", "Model", "read_header", "read_model", "read_traces", "write_gathers", "write_image"]

_Path = str | os.PathLike[str]
_Lengths = tuple[float, ...]


@dataclass(frozen=True)
class _Site:
    """What a model's file says of where it lies."""

    frame: native.Frame
    labels: NDArray[np.int32]
    feet: bool
    moved: bool
    """Whether the caller replaced a lateral spacing or origin that the file settles."""


_SITES: weakref.WeakKeyDictionary[Grid, _Site] = weakref.WeakKeyDictionary()


class Model:
    """What `read_model` returns. If the file does not settle `spacing` or `origin`, asking for it raises the reason."""

    values: NDArray[np.floating[Any]]
    """Of shape (nx, nz) or (nx, ny, nz)."""
    _site: _Site | None = None

    def __init__(self, values: NDArray[np.floating[Any]], spacing: _Lengths | str, origin: _Lengths | str) -> None:
        self.values, self._spacing, self._origin = values, spacing, origin

    @property
    def spacing(self) -> _Lengths:
        return _known(self._spacing)

    @property
    def origin(self) -> _Lengths:
        return _known(self._origin)

    def grid(self, *, context: Context | None = None) -> Grid:
        """A new grid with the model's shape, spacing and origin. An image on it is written with the model's traces."""
        grid = Grid(self.values.shape, spacing=self.spacing, origin=self.origin, context=context)
        if self._site and not self._site.moved and grid.shape[:-1] == _plan(self._site):
            _SITES[grid] = self._site
        return grid

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def __repr__(self) -> str:
        return f"<Model of shape {self.values.shape}>"


def _plan(site: _Site) -> tuple[int, ...]:
    return tuple(site.frame.shape[: site.frame.ndim - 1])


def _site(model: object, name: str) -> _Site | None:
    if not isinstance(model, Model | Grid):
        raise ArgumentError(f"{name} must be a Model or a Grid, not a {type(model).__name__}")
    return model._site if isinstance(model, Model) else _SITES.get(model)


def _frame(model: Model | Grid, feet: bool) -> native.Frame:
    site = _site(model, "model")
    if site and site.feet != feet:
        raise ArgumentError(f"the model was read with feet={site.feet}, and the gathers must be too")
    frame = native.Frame.from_buffer_copy(site.frame) if site else native.Frame()
    shape = model.values.shape if isinstance(model, Model) else model.shape
    frame.ndim, frame.shape, frame.spacing, frame.origin = convert.ndim(len(shape)), shape, model.spacing, model.origin
    return frame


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


def _read_site(file: native.File, traces: int, feet: bool, place: tuple[_Lengths | str, ...]) -> _Site:
    frame, labels = native.Frame(), arguments.empty((traces, native.LABEL), np.int32, "the model's line numbers")
    file.call("get_frame", frame)
    file.call("read_labels", labels.ctypes.data, labels.nbytes)
    moved = any(
        abs(taken[axis] - own[axis]) > np.fmax(frame.spacing[axis], 0) / 100
        for taken, own in zip(place, (frame.spacing, frame.origin), strict=True)
        for axis in range(frame.ndim - 1)
        if not isinstance(taken, str)
    )
    return _Site(frame, labels, feet, moved)


def read_model(
    path: _Path,
    *,
    ndim: int | None = None,
    spacing: ArrayLike | None = None,
    origin: ArrayLike | None = None,
    fill: float | None = None,
    words: convert.Words | None = None,
    feet: bool = False,
    dtype: DTypeLike = "float32",
) -> Model:
    """Reads a model or an image. `spacing` and `origin` replace the file's.

    It has three axes if its line numbers or its coordinates cover an area. Where the traces lie on a grid along x and
    y, the axes are x, y and depth, each rising. Otherwise they are inline, crossline and depth, or in 2D the file's
    order. `fill` is the value where a cube has no trace. `words` says where the file keeps words of the trace header,
    as in `{"inline": 9, "x": (73, "float32")}`, and `None` there ignores one.
    """
    options = native.ModelOptions(ndim=convert.ndim(ndim), feet=bool(feet), moves=convert.moves(words))
    if fill is not None:
        options.fill = pointer(c_double(arguments.real(fill, "fill")))
    with closing(native.File("model", "open", path, options)) as file:
        info = native.ModelInfo()
        file.call("get_info", info)
        place = _lengths(file, "spacing", spacing, info.ndim), _lengths(file, "origin", origin, info.ndim)
        values = arguments.empty(tuple(info.shape[: info.ndim]), arguments.dtype(dtype), "the model")
        file.call("read", c.DTYPES[values.dtype.name], values.ctypes.data, values.nbytes)
        model = Model(values, *place)
        model._site = _read_site(file, info.traces, bool(feet), place)
    return model


def read_traces(
    path: _Path, *, words: convert.Words | None = None, dtype: DTypeLike = "float32"
) -> NDArray[np.floating[Any]]:
    """Every trace in the file's order, as (traces, samples), whatever the headers say of geometry and time."""
    with closing(native.File("traces", "open", path, native.TracesOptions(moves=convert.moves(words)))) as file:
        info = native.TracesInfo()
        file.call("get_info", info)
        values = arguments.empty((info.traces, info.samples), arguments.dtype(dtype), "the traces")
        file.call("read", 0, info.traces, *arguments.output(values))
    return values


def read_header(path: _Path, word: convert.Word) -> NDArray[Any]:
    """One word of every trace's header, as it is stored: no scalar is applied.

    `word` is a name such as "offset", a first byte from 1, or a byte and a type as in `(233, "float32")`.
    """
    byte, code = convert.word(word)
    with closing(native.File("traces", "open", path, native.TracesOptions())) as file:
        info = native.TracesInfo()
        file.call("get_info", info)
        words = arguments.empty((info.traces,), np.float64, "the words")
        file.call("read_header", byte, code, words.ctypes.data, words.nbytes)
    return convert.typed(words, code)


class _NoShotError(ArgumentError, IndexError):
    """A shot's index is out of range."""


class Gathers:
    """A file of shots. `gathers[shot]` reads one, as (receivers, samples). Only the headers stay in memory.

    A shot is the traces of one field record, or with `by_source` of one source position. `ndim` is 2 if the points lie
    on a straight line. `sources`, `receivers` (one set, or one for each shot), `sample_interval` and `start_time`
    replace the file's, and `words` is as for `read_model`.

    With `model`, positions are those of its grid. Traces that lie off it, or over `max_aside` beside its line, are
    refused unless `drop_outside` is set. `component` picks one kind of sensor, by its code or as "pressure" or
    "vertical". `statics=True` delays each trace by its static, and -1 advances it.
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
    """How many dead, dummy and auxiliary traces, and traces of other components, were left out."""
    dropped: int
    """How many traces were left out for lying off the model."""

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
        model: Model | Grid | None = None,
        drop_outside: bool = False,
        max_aside: float | None = None,
        component: str | int | None = None,
        statics: bool | int = False,
        words: convert.Words | None = None,
        feet: bool = False,
        dtype: DTypeLike = "float32",
    ) -> None:
        self._dtype, self._places = arguments.dtype(dtype), convert.places(words)
        frame = None if model is None else _frame(model, bool(feet))
        if frame is None and (drop_outside or max_aside is not None):
            raise ArgumentError("drop_outside and max_aside need a model")
        if frame is not None and convert.ndim(ndim) not in (0, frame.ndim):
            raise ArgumentError(f"ndim is {ndim}, but the model has {frame.ndim} axes")
        points = None if sources is None else convert.points(sources, "sources")
        sets = None if receivers is None else convert.ReceiverSets(receivers)
        if ndim is None or frame is not None:
            ndim = points.shape[1] if points is not None else sets.ndim if sets is not None else None
        options = native.GathersOptions(ndim=convert.ndim(ndim), feet=bool(feet), by_source=bool(by_source))
        options.moves, options.component = convert.moves(words), convert.component(component)
        options.statics = arguments.integer(statics, "statics")
        if sample_interval is not None:
            interval = arguments.real(sample_interval, "sample_interval")
            options.sample_interval = arguments.nonzero(interval, "sample_interval")
        if start_time is not None:
            options.start_time = pointer(c_double(arguments.real(start_time, "start_time")))
        self._file = native.File("gathers", "open", path, options)
        self._describe()
        joined = None if sets is None else sets.joined(self.counts)
        self._file.call("set_positions", arguments.array(points, "sources"), arguments.array(joined, "receivers"))
        if frame is not None:
            aside = 0 if max_aside is None else arguments.nonzero(arguments.real(max_aside, "max_aside"), "max_aside")
            self._file.call("place", frame, native.PlaceOptions(drop_outside=bool(drop_outside), max_aside=aside))
            self._describe()

    def _describe(self) -> None:
        info = native.GathersInfo()
        self._file.call("get_info", info)
        shots = [native.ShotInfo() for _ in range(info.shots)]
        for index, shot in enumerate(shots):
            self._file.call("get_shot", index, shot)
        self.ndim, self.samples, self.skipped, self.dropped = info.ndim, info.samples, info.skipped, info.dropped
        self.sample_interval, self.start_time = info.sample_interval, info.start_time
        self.records = tuple(shot.record for shot in shots)
        self.counts = tuple(shot.receivers for shot in shots)

    def _positions(self, name: str, rows: int) -> NDArray[np.float64]:
        positions = arguments.empty((rows, self.ndim), np.float64, name)
        self._file.call(f"get_{name}", positions.ctypes.data, positions.nbytes)
        info = native.GathersInfo()
        self._file.call("get_info", info)
        if info.offsets_only and info.shots > 1:
            message = "the file has only offsets, so every source is at 0: supply sources to put the shots apart"
            warnings.warn(message, InputWarning, stacklevel=4)
        return positions

    def _by_shot(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        return np.split(rows, np.cumsum(self.counts[:-1], dtype=np.int64))

    def _column(self, name: str, shot: int | None, dtype: DTypeLike, *others: int) -> NDArray[Any]:
        index = native.ALL if shot is None else self._index(shot)
        values = arguments.empty((sum(self.counts) if shot is None else self.counts[index],), dtype, "the words")
        self._file.call(name, index, *others, values.ctypes.data, values.nbytes)
        return values

    def _index(self, shot: int) -> int:
        index = arguments.integer(shot, "a shot's index")
        if not -len(self) <= index < len(self):
            raise _NoShotError(f"there is no shot {index}: the file has shots 0 to {len(self) - 1}")
        return index % len(self)

    @cached_property
    def sources(self) -> NDArray[np.float64]:
        """Of shape (shots, ndim). If the file has no usable coordinates, this raises the reason."""
        return self._positions("sources", len(self))

    @cached_property
    def receivers(self) -> list[NDArray[np.float64]]:
        """One (n, ndim) array for each shot. If the file has no usable coordinates, this raises the reason."""
        return self._by_shot(self._positions("receivers", sum(self.counts)))

    @cached_property
    def indices(self) -> list[NDArray[np.int64]]:
        """For each shot, which of the file's traces each row is, from 0."""
        return self._by_shot(self._column("get_indices", None, np.int64))

    @cached_property
    def statics(self) -> list[NDArray[np.float64]]:
        """For each shot, the seconds that are left to apply: source plus group static, less the total applied."""
        return self._by_shot(self._column("read_statics", None, np.float64))

    def header(self, word: convert.Word, shot: int | None = None) -> NDArray[Any]:
        """One word, as for `read_header`, for each row of a shot or of every shot in turn. A name follows `words`."""
        byte, code = convert.word(word)
        if isinstance(word, str) and self._places.get(byte, (0, 0))[0]:
            byte, code = self._places[byte]
        return convert.typed(self._column("read_header", shot, np.float64, byte, code), code)

    @property
    def sampling(self) -> dict[str, Any]:
        """The options that give a `Survey` the file's times."""
        return {"sample_interval": self.sample_interval, "samples": self.samples, "start_time": self.start_time}

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, shot: int) -> NDArray[np.floating[Any]]:
        index = self._index(shot)
        traces = arguments.empty((self.counts[index], self.samples), self._dtype, "a shot")
        self._file.call("read", index, *arguments.output(traces))
        return traces

    def __iter__(self) -> Iterator[NDArray[np.floating[Any]]]:
        return (self[shot] for shot in range(len(self)))

    def close(self) -> None:
        """Closes the file now, rather than when the object is collected."""
        self._file.close()

    def __enter__(self) -> Gathers:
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
    like: Model | None = None,
    feet: bool = False,
) -> None:
    """Writes an image or a model as float32, which `read_model` reads back. The file appears only when it is complete.

    Give `grid`, or `spacing` and perhaps `origin` (default 0). A `Field` brings its own grid. With `like`, or on a
    model's `grid()`, the image gets that model's traces, with their order, coordinates and line numbers.
    """
    site = None if like is None else _site(like, "like")
    if like is not None and grid is None and spacing is None:
        spacing, origin = like.spacing, like.origin if origin is None else origin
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
        spacing, origin, site = grid.spacing, grid.origin, site or _SITES.get(grid)
    if site and image.shape[:-1] != _plan(site):
        raise ArgumentError(f"the image has shape {image.shape}, but the model has {_plan(site)} traces")
    options = native.ImageOptions(
        ndim=image.ndim,
        feet=bool(feet) or bool(site and site.feet),
        shape=image.shape,
        spacing=convert.lengths(spacing, image.ndim, "spacing"),
        origin=convert.lengths(0 if origin is None else origin, image.ndim, "origin"),
    )
    if site:
        options.traces, options.labels = len(site.labels), site.labels.ctypes.data
    native.call("image_write", arguments.path(path), options, arguments.array(image, "the image"))
