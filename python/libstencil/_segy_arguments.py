"""Turns the arguments of `segy` into what its C library takes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from ._errors import ArgumentError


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
