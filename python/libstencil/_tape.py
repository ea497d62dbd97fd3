"""Derivatives of a solver's steps."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as arguments
from . import _names as names
from . import _structs as c
from ._errors import ArgumentError
from ._field import Field
from ._native import Handle, call
from ._points import Receivers, Sources, as_wavelets
from ._progress import Progress, relay, relayed_progress, reporter
from ._ranks import collective
from ._recorders import Recorder

if TYPE_CHECKING:
    from ._grid import Grid
    from ._solver import Solver

Input: TypeAlias = str | Field | Sources
Output: TypeAlias = str | Field | Receivers | Recorder
Shape: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Replay:
    """How a migration or a gradient kept the forward field."""

    memory: int
    """Bytes of the device that count against the budget."""
    stored_steps: int
    """That were held at once."""
    checkpoints: int
    """From which the others were computed again."""
    forward_steps: int
    """With those. A survey counts one shot's."""


def as_keys(keys: object, what: str) -> list[Any]:
    """One may come alone."""
    if isinstance(keys, str | Field | Sources | Receivers | Recorder):
        return [keys]
    if not isinstance(keys, Iterable):
        raise ArgumentError(f"{what} must be a list of names, fields or points, not a {type(keys).__name__}")
    return list(keys)


def as_mapping(given: object, what: str) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping):
        raise ArgumentError(f"{what} must be a dict from names, fields or points to arrays, not {given!r:.80}")
    return given


def _name(solver: Solver, key: object) -> str:
    if isinstance(key, str):
        return key
    if not isinstance(key, Field):
        raise ArgumentError(f"{key!r:.80} is neither a name, a field, sources, receivers nor a recorder")
    for name, field in solver._fields.items():
        if field is key:
            return name
    raise ArgumentError(f"the field {key!r:.80} is not among this solver's fields: a coefficient goes by its name")


def output_form(solver: Solver, key: object, steps: int) -> tuple[Shape, np.dtype[Any]]:
    """An output's shape and type."""
    if isinstance(key, Recorder) and key._frequencies is not None:
        return (len(key._frequencies), *key._shape), np.result_type(solver._real, np.complex64)
    return (len(key), steps) if isinstance(key, Receivers) else solver.grid.shape, np.dtype(solver._real)


def listed(quantities: Sequence[c.Quantity]) -> Any:
    return (ctypes.POINTER(c.Quantity) * len(quantities))(*map(ctypes.pointer, quantities))


def fit_gradient(grid: Grid, values: NDArray[Any], shape: Shape) -> NDArray[Any]:
    """The transpose of broadcasting an input's `shape` to that of the values."""
    padded = (1,) * (values.ndim - len(shape)) + shape
    if any(own not in (1, whole) for own, whole in zip(padded, values.shape, strict=True)):
        values = values[grid.local_box]
    spread = tuple(axis for axis, length in enumerate(padded) if length != values.shape[axis])
    return np.asarray(values.sum(spread, np.float64) if spread else values, values.dtype).reshape(shape)


class Tape(Handle):
    """A run of steps, with what their derivatives need. `Solver.record` makes it, and docs/gradients.md has the rest.

    Its inputs are coefficients and parameters by name, fields at its start, and the wavelets of `Sources`. Its outputs
    are the traces that `Receivers` took on it, fields at its end, and a `Recorder`'s Fourier sums.
    """

    def __init__(
        self, solver: Solver, steps: object, memory: object, progress: object, inputs: Mapping[Any, Any] | None = None
    ) -> None:
        """With `inputs`, the steps are those of a copy of the solver that takes them."""
        self._solver, self._grid, self._steps = solver, solver.grid, arguments.integer(steps, "steps")
        self._shapes: dict[Any, Shape] = dict(solver._shapes)
        given = [self._given(key, values) for key, values in (inputs or {}).items()]
        for key, values in (inputs or {}).items():
            self._shapes[key if isinstance(key, Sources) else _name(solver, key)] = arguments.shape(values)
        options = c.TapeOptions(
            steps=self._steps,
            memory=arguments.memory(memory),
            detached=inputs is not None,
            input_count=len(given),
            inputs=listed(given),
        )
        self._run(lambda: self._create("tape", "tape_record", solver._handle, options), options, progress)

    def _run(self, work: Any, options: c.Sized, progress: object) -> None:
        goes_on = reporter(progress)

        def reported(ask: Any) -> None:
            options.progress = relayed_progress(ask, goes_on)
            work()

        with self._solver._locked():
            relay(reported, self._grid)

    def _quantity(self, key: object) -> c.Quantity:
        if isinstance(key, Sources):
            if key._solver is not self._solver:
                raise ArgumentError("these sources are another solver's")
            return c.Quantity(sources=key._number)
        if isinstance(key, Receivers):
            return c.Quantity(receivers=key._handle)
        if isinstance(key, Recorder):
            return c.Quantity(recorder=key._handle)
        return c.Quantity(name=names.text(_name(self._solver, key), "a name"))

    def _given(self, key: object, values: Any) -> c.Quantity:
        quantity = self._quantity(key)
        if isinstance(key, Sources):
            values = as_wavelets(values, len(key))
        elif isinstance(key, Recorder) and key._frequencies is not None:
            shape, values = output_form(self._solver, key, 0)[0], np.asarray(values)
            if values.shape != shape or values.dtype.kind not in "iufc":
                raise ArgumentError(
                    f"the derivative by the Fourier sums has shape {values.shape} and type {values.dtype}, "
                    f"but complex numbers of shape {shape} are expected"
                )
            values = np.ascontiguousarray(values, np.complex128).reshape(-1).view(np.float64)
        quantity.values = arguments.array(values, f"the array for {key!r:.80}")
        return quantity

    def _wanted(self, key: object, shape: Shape, dtype: Any) -> tuple[c.Quantity, NDArray[Any]]:
        quantity, values = self._quantity(key), arguments.empty(shape, dtype, "the results")
        quantity.dtype, quantity.data, quantity.bytes = c.DTYPES[self._solver._real], values.ctypes.data, values.nbytes
        return quantity, values

    def _input_shapes(self, key: object) -> tuple[Shape, Shape]:
        """As C has it, and as the caller gave it."""
        if isinstance(key, Sources):
            return (len(key), key._shape[-1]), self._shapes.get(key, key._shape)
        if isinstance(key, Receivers | Recorder):
            return (), ()
        name = _name(self._solver, key)
        return self._solver._input_shapes(name, self._shapes.get(name))

    def _derive(self, name: str, given: object, keys: list[Any], forms: list[Any], progress: object) -> list[Any]:
        seeds = [self._given(*item) for item in as_mapping(given, "the first argument").items()]
        wanted = [self._wanted(key, *form) for key, form in zip(keys, forms, strict=True)]
        options = c.DerivativeOptions(
            given_count=len(seeds),
            given=listed(seeds),
            wanted_count=len(wanted),
            wanted=listed([quantity for quantity, _ in wanted]),
        )
        self._run(lambda: call(name, self._handle, options), options, progress)
        return [values for _, values in wanted]

    def _read(self, key: object) -> NDArray[Any]:
        quantity, values = self._wanted(key, *output_form(self._solver, key, self._steps))
        with self._solver._locked():
            call("tape_read", self._handle, quantity)
        return values

    @collective
    def gradient(
        self, seeds: Mapping[Any, ArrayLike], wrt: Input | Iterable[Input], *, progress: bool | Progress | None = None
    ) -> dict[Any, NDArray[Any]]:
        """A scalar's derivatives by the inputs `wrt`, each in its input's shape, from those by some outputs.

        The seed for a Fourier sum is the derivative by its real part, plus i times that by its imaginary part.
        `progress` is as in `Solver.step`, but cancelling raises CancelledError.
        """
        keys, real = as_keys(wrt, "wrt"), self._solver._real
        shapes = [self._input_shapes(key) for key in keys]
        results = self._derive("tape_gradient", seeds, keys, [(full, real) for full, _ in shapes], progress)
        return {
            key: fit_gradient(self._grid, values, own)
            for key, values, (_, own) in zip(keys, results, shapes, strict=True)
        }

    @collective
    def tangent(
        self,
        changes: Mapping[Any, ArrayLike],
        of: Output | Iterable[Output],
        *,
        progress: bool | Progress | None = None,
    ) -> dict[Any, NDArray[Any]]:
        """The first-order changes of the outputs `of`, from those of some inputs. It is the transpose of `gradient`."""
        keys = as_keys(of, "of")
        forms = [output_form(self._solver, key, self._steps) for key in keys]
        return dict(zip(keys, self._derive("tape_tangent", changes, keys, forms, progress), strict=True))

    @property
    def steps(self) -> int:
        """How many it recorded."""
        return self._steps

    @property
    def replay(self) -> Replay | None:
        """How the latest gradient kept the forward steps."""
        info = c.TapeInfo()
        call("tape_get_info", self._handle, info)
        return Replay(info.memory, info.stored_steps, info.checkpoints, info.forward_steps) if info.memory else None

    def __repr__(self) -> str:
        return f"<Tape of {self._steps} steps on {self._grid}>"


class Run:
    """Steps as a function from some inputs to some outputs, for the libraries that differentiate programs."""

    def __init__(self, solver: object, steps: object, inputs: object, outputs: object, memory: object) -> None:
        from ._solver import Solver

        if not isinstance(solver, Solver):
            raise ArgumentError(f"solver must be a Solver, not a {type(solver).__name__}")
        self.solver, self.steps, self.memory = solver, arguments.integer(steps, "steps"), memory
        self.inputs, self.outputs = list(as_mapping(inputs, "inputs")), as_keys(outputs, "outputs")
        self.forms = [output_form(solver, key, max(self.steps, 0)) for key in self.outputs]
        for key in (*self.inputs, *self.outputs):
            # Some of Maxwell's fields have no memory until they are named.
            if isinstance(key, str):
                solver.fields.get(key)

    def record(self, values: Iterable[Any]) -> tuple[Tape, list[NDArray[Any]]]:
        tape = Tape(self.solver, self.steps, self.memory, None, dict(zip(self.inputs, values, strict=True)))
        return tape, [tape._read(key) for key in self.outputs]

    def push(self, tape: Tape, changes: Sequence[Any]) -> list[NDArray[Any]]:
        """An input that does not change has None."""
        given = {key: change for key, change in zip(self.inputs, changes, strict=True) if change is not None}
        return list(tape.tangent(given, self.outputs).values())

    def pull(self, tape: Tape, seeds: Sequence[Any], needed: Sequence[bool]) -> list[NDArray[Any] | None]:
        """An output that does not count has None, and so has each result that is not needed."""
        given = {key: seed for key, seed in zip(self.outputs, seeds, strict=True) if seed is not None}
        found = tape.gradient(given, [key for key, wanted in zip(self.inputs, needed, strict=True) if wanted])
        return [found.get(key) for key in self.inputs]
