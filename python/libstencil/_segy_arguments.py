"""Turns the arguments of `segy` into what its C library takes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _segy_native as native
from ._errors import ArgumentError

Word = str | int | tuple[int, str]
Words = Mapping[str | int, Word | None]

# The first byte of each word that has a name.
_BYTES = {
    "record": 9, "channel": 13, "source_point": 17, "ensemble": 21, "kind": 29, "offset": 37,
    "receiver_elevation": 41, "source_elevation": 45, "source_depth": 49, "elevation_scalar": 69,
    "coordinate_scalar": 71, "source_x": 73, "source_y": 77, "receiver_x": 81, "receiver_y": 85,
    "coordinate_units": 89, "source_static": 99, "receiver_static": 101, "total_static": 103, "delay": 109,
    "samples": 115, "interval": 117, "weighting": 169, "x": 181, "y": 185, "inline": 189, "crossline": 193,
    "shot_point": 197, "time_scalar": 215,
}  # fmt: skip
_FLOATS = {"ibm": 1, "float32": 5, "float64": 6}
_FORMATS = _FLOATS | {
    "int8": 8, "int16": 3, "int32": 2, "int64": 9, "uint8": 16, "uint16": 11, "uint32": 10, "uint64": 12,
}  # fmt: skip
_COMPONENTS = {
    "all": native.ALL, "seismic": 1, "pressure": 11, "vertical": 12, "crossline": 13, "inline": 14,
    "rotated_vertical": 15, "transverse": 16, "radial": 17,
}  # fmt: skip


def _byte(value: object) -> int:
    if isinstance(value, str):
        return arguments.choice(value, _BYTES, "a word")
    byte = arguments.integer(value, "a word's byte")
    if byte < 1:
        raise ArgumentError(f"a word's byte is {byte}: bytes count from 1")
    return byte


def word(value: object) -> tuple[int, int]:
    """Its byte, and the code of its format or else 0."""
    if isinstance(value, tuple | list) and len(value) == 2:
        return _byte(value[0]), arguments.choice(value[1], _FORMATS, "a word's type")
    return _byte(value), 0


def typed(words: NDArray[np.float64], code: int) -> NDArray[Any]:
    """C gives every word as a double, which holds an integer exactly only up to 2 ** 53."""
    return words if code in _FLOATS.values() or np.abs(words).max() >= 2**53 else words.astype(np.int64)


def places(words: object) -> dict[int, tuple[int, int]]:
    """Where the file keeps each word that the caller names. Byte 0 stands for nowhere."""
    if words is not None and not isinstance(words, Mapping):
        raise ArgumentError(f'words must say where each word lies, as in {{"inline": 9}}, but is {words!r:.80}')
    return {_byte(name): (0, 0) if place is None else word(place) for name, place in (words or {}).items()}


def moves(words: object) -> Any:
    entries = [native.Move(byte, *place) for byte, place in places(words).items()]
    return (native.Move * (len(entries) + 1))(*entries)


def component(value: object) -> int:
    if isinstance(value, str):
        return arguments.choice(value, _COMPONENTS, "component")
    return 0 if value is None else arguments.count(value, "component")


def ndim(value: object) -> int:
    if value is not None and arguments.integer(value, "ndim") not in (2, 3):
        raise ArgumentError(f"ndim is {value}: SEG-Y holds 2 axes (x, depth) or 3 (x, y, depth)")
    return 0 if value is None else arguments.integer(value, "ndim")


def lengths(value: object, axes: int, name: str) -> tuple[float, ...]:
    """A spacing or an origin."""
    found = arguments.per_axis(value, axes, name, arguments.real)
    if not all(map(math.isfinite, found)) or (name == "spacing" and min(found) <= 0):
        raise ArgumentError(f"{name} is {found}: it must be finite{' and positive' if name == 'spacing' else ''}")
    return found


def points(value: object, name: str) -> NDArray[Any]:
    array = arguments.numbers(value, name)
    if array.ndim != 2 or array.shape[1] not in (2, 3) or not len(array):
        raise ArgumentError(f"{name} has shape {array.shape}: it must be (n, 2) or (n, 3), with n at least 1")
    return array


def records(value: object, count: int) -> Sequence[int]:
    if value is None:
        return range(1, count + 1)
    items = arguments.listed(value)
    if items is None or len(items) != count:
        raise ArgumentError(f"records must list one number for each of the {count} shots")
    return [arguments.integer(item, "each of records") for item in items]


def shots(data: Any, count: int) -> Iterator[NDArray[Any]]:
    """Exactly `count` arrays of two axes, fetched one at a time."""
    if hasattr(data, "__len__") and hasattr(data, "__getitem__") and getattr(data, "ndim", None) != 0:
        if len(data) != count:
            raise ArgumentError(f"data has {len(data)} shots, but sources has {count}")
        items = (data[shot] for shot in range(count))
    elif isinstance(data, Iterable) and not isinstance(data, np.ndarray):
        items = (item for item in data)
    else:
        raise ArgumentError(f"data must give an array for each shot, but is {data!r:.80}")
    given = 0
    for item in items:
        if given == count:
            raise ArgumentError(f"data has more shots than the {count} of sources")
        traces = arguments.numbers(item, f"the data of shot {given}")
        if traces.ndim != 2:
            raise ArgumentError(f"the data of shot {given} has shape {traces.shape}: it must be (receivers, samples)")
        given += 1
        yield traces
    if given < count:
        raise ArgumentError(f"data has {given} shots, but sources has {count}")


class ReceiverSets:
    """One (n, ndim) set for all the shots, or one for each."""

    def __init__(self, value: object) -> None:
        items = arguments.listed(value)
        self._shared = not items or arguments.numbers(items[0], "receivers").ndim < 2
        if items and not self._shared:
            self._sets = [points(item, f"the receiver array of shot {shot}") for shot, item in enumerate(items)]
        else:
            self._sets = [points(value, "receivers")]
        self.ndim: int = self._sets[0].shape[1]

    def each(self, count: int) -> list[NDArray[Any]]:
        if not self._shared and len(self._sets) != count:
            raise ArgumentError(f"receivers has {len(self._sets)} sets, but there are {count} shots")
        return self._sets * count if self._shared else self._sets

    def joined(self, counts: Sequence[int]) -> NDArray[Any]:
        """The rows of all the shots, which must have `counts` receivers."""
        sets = self.each(len(counts))
        for shot, (positions, count) in enumerate(zip(sets, counts, strict=True)):
            if positions.shape != (count, self.ndim):
                raise ArgumentError(
                    f"the receiver array of shot {shot} has shape {positions.shape}, but its traces need "
                    f"{(count, self.ndim)}"
                )
        return np.concatenate(sets)
