"""Copies of a field, taken while its solver steps on."""

from __future__ import annotations

import ctypes
import weakref
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _structs as c
from ._boxes import Box, locate
from ._field import Field, VectorField, locked
from ._native import Handle, call


@dataclass(frozen=True, eq=False)
class Snapshot:
    step: int
    """The solver's count of steps when it was taken."""
    time: float
    values: NDArray[Any]


class _Lease:
    """The base of a snapshot's values. When no array uses it any more, its memory goes to `spare` for a later snapshot.

    Filling memory that the system has just handed out takes several times as long as the copy itself.
    """

    def __init__(self, memory: NDArray[Any], spare: deque[NDArray[Any]]) -> None:
        self.__array_interface__ = memory.__array_interface__
        weakref.finalize(self, spare.append, memory).atexit = False


class Snapshots(Handle):
    """An iterator that steps a solver. `Solver.snapshots` makes it."""

    def __init__(
        self, solver: Handle, held: list[object], field: Field | VectorField, steps: int, every: int, box: Box | None
    ) -> None:
        """`held` is what to lock while the solver is used."""
        fields = field if isinstance(field, VectorField) else (field,)
        part, shape = locate(box, field.grid.shape)
        self._shape = (len(field), *shape) if isinstance(field, VectorField) else shape
        self._held = held
        self._spare: deque[NDArray[Any]] = deque(maxlen=1)
        handles = (ctypes.c_void_p * len(fields))(*(each._handle for each in fields))
        options = c.SnapshotOptions(
            steps=steps, every=every, box=part and ctypes.pointer(part), field_count=len(fields), fields=handles
        )
        with locked(*held):
            self._create("snapshots", "snapshots_create", solver._handle, options)

    def __iter__(self) -> Snapshots:
        return self

    def _advance(self) -> Snapshot | None:
        taken, snapshot = c.Snapshot(), None
        call("snapshots_advance", self._handle, taken)
        if taken.values:
            dtype = list(c.DTYPES)[taken.dtype - 1]
            values = self._spare.pop() if self._spare else arguments.empty(self._shape, dtype, "a snapshot")
            ctypes.memmove(values.ctypes.data, taken.values, values.nbytes)
            snapshot = Snapshot(taken.step, taken.time, np.asarray(_Lease(values, self._spare)))
        if taken.remaining == 0:
            self.close()
        return snapshot

    def __next__(self) -> Snapshot:
        try:
            # Python handles signals between the calls.
            while True:
                with locked(*self._held):
                    if not self._release.alive:
                        raise StopIteration
                    if snapshot := self._advance():
                        return snapshot
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Ends the run early, and frees its memory."""
        with locked(*self._held):
            self._release()
            self._spare = deque()
