"""libstencil inside a program that uses OpenCL itself.

Queues and events are PyOpenCL's objects, anything else with an `int_ptr`, or their handles as integers. What comes back
has an `int_ptr` for PyOpenCL's `from_int_ptr`.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _arguments as arguments
from . import _structs as c
from ._device import Context
from ._errors import ArgumentError
from ._field import Field
from ._native import Handle, call
from ._solver import Solver

__all__ = ["Event", "Loan", "adopt", "enqueue", "lend", "queue_of", "take_back"]


@dataclass(frozen=True)
class Loan:
    """Where a field's current values are. They hold the value times `scale`, which is 1 except in float16.

    In a buffer, a cell is element `offset + dot(cell, pitch)`. In an image, add `corner` to the cell. The last axis is
    then x, with `channels` cells in each texel, and the axis before it is y. The first of three axes is z. In an image
    array, add `first_layer` to z, which otherwise is 0.
    """

    int_ptr: int
    """The cl_mem."""
    storage: str
    dtype: np.dtype[Any]
    scale: float
    offset: int
    pitch: tuple[int, ...]
    corner: tuple[int, ...]
    channels: int
    first_layer: int


class Event(Handle):
    """A cl_event, which is released with this object. `enqueue` makes it."""

    def __init__(self, handle: ctypes.c_void_p) -> None:
        self._handle = handle
        self._release_with("clReleaseEvent")

    @property
    def int_ptr(self) -> int:
        """The `cl_event`, as an integer."""
        return self._handle.value or 0


def _address(value: object, name: str) -> int:
    address = getattr(value, "int_ptr", value)
    if isinstance(address, bool) or not isinstance(address, int):
        raise ArgumentError(f"{name} must have an int_ptr, as PyOpenCL's do, or be a handle, not {value!r:.80}")
    return address


class _Events:
    """The arguments for a list of events. It keeps them alive."""

    def __init__(self, wait_for: Iterable[object] | None) -> None:
        self.events = list(wait_for) if isinstance(wait_for, Iterable) else [] if wait_for is None else [wait_for]
        self.handles = (ctypes.c_void_p * len(self.events))(*(_address(event, "an event") for event in self.events))


def adopt(queue: object) -> Context:
    """A context that works on the caller's queue, which must be in order. Keep it: each compiles anew."""
    context = Context.__new__(Context)
    context._create("context", "context_adopt", _address(queue, "queue"))
    return context


def queue_of(context: Context) -> int:
    """The cl_command_queue that a context works on."""
    queue = ctypes.c_void_p()
    call("context_get_queue", arguments.handle(context, Context, "context"), queue)
    return queue.value or 0


def lend(field: Field, *, read_only: bool | None = None) -> Loan:
    """Lends a field's memory without waiting, for the grid's cells and no others.

    Use it on the context's queue, or after an event from `enqueue`. The loan ends when the field is taken back,
    stepped, written, tuned or given to a new solver.
    """
    handle, loan = arguments.handle(field, Field, "field"), c.Loan()
    with field._lock:
        call("field_lend", handle, not read_only, loan)
    ndim = field.grid.ndim
    return Loan(
        int_ptr=loan.memory,
        storage=list(c.STORAGES)[loan.storage],
        dtype=field.dtype,
        scale=loan.scale,
        offset=loan.offset,
        pitch=tuple(loan.pitch[:ndim]),
        corner=tuple(loan.corner[:ndim]),
        channels=loan.channels,
        first_layer=loan.first_layer,
    )


def take_back(field: Field, *, wait_for: Iterable[object] | None = None) -> None:
    """Ends a loan without waiting. Later work on the field follows the events, and refreshes its ghost cells."""
    handle, events = arguments.handle(field, Field, "field"), _Events(wait_for)
    with field._lock:
        call("field_take_back", handle, len(events.handles), events.handles)


def enqueue(solver: Solver, steps: int = 1, *, wait_for: Iterable[object] | None = None) -> Event:
    """Enqueues steps behind the events, and returns without waiting for either. Float16 is refused.

    The solver counts the steps at once. Calls that read or change values wait for them. Every launch stays queued until
    it has run, so keep `steps` in the thousands.
    """
    arguments.handle(solver, Solver, "solver")
    events, done = _Events(wait_for), ctypes.c_void_p()
    solver._call("solver_enqueue", arguments.integer(steps, "steps"), len(events.handles), events.handles, done)
    return Event(done)
