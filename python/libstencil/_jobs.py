"""One call on a survey: the shots that it takes, and how their traces come and go."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError
from ._field import locked
from ._native import call
from ._progress import Ask, relay, relayed_progress, reporter

_Visit = Callable[[c.Shot, NDArray[np.float64]], None]
_END = object()


def shot_numbers(shots: Any, count: int) -> list[int]:
    if shots is None or isinstance(shots, slice):
        return list(range(count)[shots or slice(None)])
    items = arguments.listed(shots)
    items = [shots] if items is None else items
    if any(isinstance(item, bool | np.bool_) for item in items):
        raise ArgumentError("shots takes numbers: for a mask, give numpy.flatnonzero(mask)")
    numbers = [arguments.integer(item, "each of shots") for item in items]
    for number in numbers:
        if not 0 <= number < count:
            raise ArgumentError(f"there is no shot {number}: they are numbered from 0 to {count - 1}")
    return numbers


def _function(value: object, name: str) -> Callable[..., Any]:
    if not callable(value):
        raise ArgumentError(f"{name} must be a function of (shot, traces), not {value!r:.80}")
    return value


class Job:
    """`counts` has the receivers of each of the survey's shots."""

    def __init__(self, counts: Sequence[int], samples: int, dtype: str, shots: object) -> None:
        self._counts, self._samples, self._dtype = counts, samples, dtype
        self._shots = shot_numbers(shots, len(counts))
        self._visits: dict[str, _Visit] = {}
        self._inputs: list[object] = []
        self.struct = c.Job(shot_count=len(self._shots), shots=(ctypes.c_int64 * len(self._shots))(*self._shots))

    @property
    def shots(self) -> list[int]:
        return self._shots

    def hold(self, value: object, name: str) -> Any:
        """An input over the grid, as C takes it."""
        self._inputs.append(value)
        return arguments.array(value, name)

    def gather(self, offsets: object, lags: object, axis: object) -> tuple[int, ...]:
        """Asks for gathers, and returns the axes that they put before an image's own."""
        shape = []
        if offsets is not None:
            edges = arguments.numbers(offsets, "offsets")
            if edges.ndim != 1 or len(edges) < 2:
                raise ArgumentError(f"offsets has shape {edges.shape}: give a list of at least two edges of bins")
            self.struct.offsets = arguments.array(edges, "offsets")
            shape.append(len(edges) - 1)
        if lags is not None:
            self.struct.lags = arguments.count(lags, "lags")
            self.struct.lag_axis = 0 if axis is None else arguments.integer(axis, "lag_axis")
            shape.append(2 * max(self.struct.lags, 0) + 1)
        elif axis is not None:
            raise ArgumentError("lag_axis needs lags")
        return tuple(shape)

    def _checked(self, value: object, shot: int, noun: str) -> NDArray[Any]:
        traces = arguments.numbers(value, f"the {noun} of shot {shot}")
        if traces.shape != (self._counts[shot], self._samples):
            raise ArgumentError(
                f"the {noun} of shot {shot} has shape {traces.shape}, but the survey has "
                f"{(self._counts[shot], self._samples)}: (receivers, samples)"
            )
        return traces

    def _places(self, length: int) -> Sequence[int]:
        """Where the shots lie in data that has those taken, or else all of the survey's."""
        taken, whole = len(self._shots), len(self._counts)
        if length == taken == whole and self._shots != list(range(whole)):
            raise ArgumentError(
                "data could be in the survey's order or in that of shots: give a function of the shot's number"
            )
        if length not in (taken, whole):
            subset = "" if taken == whole else f", of which {taken} are taken"
            raise ArgumentError(f"data has {length} shots, but the survey has {whole}{subset}")
        return range(taken) if length == taken else self._shots

    def shots_by_place(self, length: int) -> dict[int, int]:
        """The shots that are taken, by where they lie in data of that length."""
        return dict(zip(self._places(length), self._shots, strict=True))

    def _exactly(self, data: Iterable[object]) -> Iterator[object]:
        items = iter(data)
        for place in range(len(self._shots)):
            if (item := next(items, _END)) is _END:
                raise ArgumentError(f"data ended after {place} shots, but {len(self._shots)} are taken")
            if place == len(self._shots) - 1 and next(items, _END) is not _END:
                raise ArgumentError(f"data has more than the {len(self._shots)} shots that are taken")
            yield item

    def _stream(self, data: Any) -> Callable[[int], object]:
        """The traces at each place, which must rise. A rank passes over those of the others."""
        if callable(data):
            return lambda place: data(self._shots[place])
        if isinstance(data, str | bytes | Mapping) or getattr(data, "ndim", None) == 0:
            raise ArgumentError(f"data must give an array for each shot, but is {data!r:.80}")
        if hasattr(data, "__len__") and hasattr(data, "__getitem__"):
            places = self._places(len(data))
            if isinstance(data, list | tuple | np.ndarray):
                for place, shot in zip(places, self._shots, strict=True):
                    self._checked(data[place], shot, "data")
            return lambda place: data[places[place]]
        if not isinstance(data, Iterable):
            raise ArgumentError(f"data must give an array for each shot, but is {data!r:.80}")
        items = enumerate(self._exactly(data))
        return lambda place: next(item for its_place, item in items if its_place == place)

    def _by_shot(self, data: Any) -> Any:
        if isinstance(data, np.ndarray) and data.dtype != object:
            data = data[np.newaxis] if data.ndim == 2 and len(self._shots) == 1 else data
            if data.ndim != 3:
                raise ArgumentError(f"data has shape {data.shape}: it must be (shots, receivers, samples)")
        return data

    def each(self, data: Any) -> Iterator[tuple[int, NDArray[Any]]]:
        """Each shot's number and traces."""
        stream = self._stream(self._by_shot(data))
        return ((shot, self._checked(stream(place), shot, "data")) for place, shot in enumerate(self._shots))

    def read(self, data: Any) -> None:
        data = self._by_shot(data)
        stream = self._stream(data)
        # C checks a whole array before the first shot.
        if (
            isinstance(data, np.ndarray)
            and data.ndim == 3
            and len(data) == len(self._shots)
            and data.flags.c_contiguous
        ):
            self.struct.data = arguments.array(data.reshape(-1, self._samples), "data")
            return

        def fill(shot: c.Shot, traces: NDArray[np.float64]) -> None:
            traces[...] = self._checked(stream(shot.place), shot.number, "data")

        self._visits["read"] = fill

    def fit(self, misfit: object) -> None:
        function = _function(misfit, "misfit")

        def replace(shot: c.Shot, traces: NDArray[np.float64]) -> None:
            answer = function(shot.number, traces.astype(self._dtype))
            if not isinstance(answer, tuple | list) or len(answer) != 2:
                raise ArgumentError(f"misfit must return (value, adjoint source), not {answer!r:.80}")
            shot.misfit = arguments.real(answer[0], f"the misfit of shot {shot.number}")
            traces[...] = self._checked(answer[1], shot.number, "adjoint source")

        self._visits["misfit"] = replace

    def write(self, write: object) -> None:
        function = _function(write, "write")
        self._visits["write"] = lambda shot, traces: function(shot.number, traces.astype(self._dtype))

    def new_data(self) -> tuple[NDArray[Any], Any]:
        """Room for the traces, and the same by shot."""
        counts = [self._counts[shot] for shot in self._shots]
        traces = arguments.empty((sum(counts), self._samples), self._dtype, "the data")
        if len(set(self._counts)) == 1:
            return traces, traces.reshape(len(counts), self._counts[0], self._samples)
        return traces, [traces[end - count : end] for count, end in zip(counts, np.cumsum(counts), strict=True)]

    def run(
        self, function: str, survey: ctypes.c_void_p, grid: Any, progress: object, unit: str, *outputs: object
    ) -> None:
        goes_on = reporter(progress, unit)

        def work(ask: Ask) -> None:
            self.struct.progress = relayed_progress(ask, goes_on)
            for member, visit in self._visits.items():
                setattr(self.struct, member, _relayed_visit(ask, visit))
            call(function, survey, self.struct, *outputs)

        with locked(*self._inputs):
            relay(work, grid)


def _relayed_visit(ask: Ask, visit: _Visit) -> Any:
    def answer(shot: c.Shot) -> bool:
        visit(shot, np.ctypeslib.as_array(shot.traces, (shot.receivers, shot.samples)))
        return True

    return c.ShotCallback(lambda _, shot: ask(lambda: answer(shot.contents)))
