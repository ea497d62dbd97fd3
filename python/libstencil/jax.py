"""A solver's steps inside JAX's transformations."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import ArgumentError
from ._extras import need
from ._solver import Solver
from ._tape import Output, Run, Tape

if TYPE_CHECKING:
    import jax
else:
    jax = need("jax")
_ad, _batching, _mlir = (need(f"jax.interpreters.{name}") for name in ("ad", "batching", "mlir"))

__all__ = ["run"]


class _Site:
    """One call in a program. It keeps the tape of its latest run, and records any other again when that is needed."""

    def __init__(self, steps: Run, inputs: Sequence[Any]) -> None:
        self.steps = steps
        self.inputs = [jax.ShapeDtypeStruct(value.shape, value.dtype) for value in inputs]
        self.outputs = [jax.ShapeDtypeStruct(shape, jax.dtypes.canonicalize_dtype(own)) for shape, own in steps.forms]
        self._latest: tuple[Tape, list[Any]] | None = None

    def _record(self, inputs: Sequence[Any]) -> tuple[Tape, list[Any]]:
        self._latest = None
        tape, outputs = self.steps.record(inputs)
        self._latest = latest = tape, [*map(np.array, inputs), *_cast(outputs, self.outputs)]
        return latest

    def forward(self, *inputs: Any) -> list[Any]:
        return [output.copy() for output in self._record(inputs)[1][len(inputs) :]]

    def find_tape(self, point: Sequence[Any]) -> Tape:
        """That of a run's inputs and outputs."""
        latest = self._latest
        if latest is None or not all(map(np.array_equal, latest[1], point)):
            latest = self._record(point[: len(self.inputs)])
        if not all(map(np.array_equal, latest[1], point)):
            raise ArgumentError("the solver has changed between a run and its derivative: run the steps again")
        return latest[0]


def _cast(arrays: Iterable[Any], forms: Iterable[Any]) -> list[Any]:
    return [np.asarray(array, form.dtype) for array, form in zip(arrays, forms, strict=True)]


def _on_host(function: Callable[..., list[Any]], forms: list[Any], *arrays: Any) -> Any:
    """Outside a trace it is called at once, so that its errors and Ctrl-C arrive as they are."""
    if any(isinstance(array, jax.core.Tracer) for array in arrays):
        return jax.pure_callback(function, forms, *arrays, vmap_method="sequential")
    return [jax.numpy.asarray(array) for array in function(*arrays)]


def _picked(items: Iterable[Any], mask: Iterable[bool]) -> list[Any]:
    return [item for item, picked in zip(items, mask, strict=True) if picked]


def _spread(items: Iterable[Any], mask: Iterable[bool]) -> list[Any]:
    rest = iter(items)
    return [next(rest) if picked else None for picked in mask]


# ---- The derivative at a point, as a linear primitive between the inputs and the outputs that two masks pick ----


def _forms(*_: Any, site: _Site, masks: tuple[Any, Any], backwards: bool) -> list[Any]:
    forms = _picked(site.inputs, masks[0]) if backwards else _picked(site.outputs, masks[1])
    return [jax.core.ShapedArray(form.shape, form.dtype) for form in forms]


def _apply(*operands: Any, site: _Site, masks: tuple[Any, Any], backwards: bool) -> Any:
    count, forms = len(site.inputs) + len(site.outputs), _forms(site=site, masks=masks, backwards=backwards)

    def derive(*arrays: Any) -> list[Any]:
        tape = site.find_tape(arrays[:count])
        if not backwards:
            return _cast(_picked(site.steps.push(tape, _spread(arrays[count:], masks[0])), masks[1]), forms)
        # JAX's cotangents are the conjugates of a tape's seeds.
        seeds = _spread((np.conj(np.asarray(seed)) for seed in arrays[count:]), masks[1])
        return _cast(_picked(site.steps.pull(tape, seeds, masks[0]), masks[0]), forms)

    return _on_host(derive, [jax.ShapeDtypeStruct(form.shape, form.dtype) for form in forms], *operands)


def _transpose(seeds: Sequence[Any], *operands: Any, site: _Site, masks: tuple[Any, Any], backwards: bool) -> list[Any]:
    count = len(site.inputs) + len(site.outputs)
    counts = [not isinstance(seed, _ad.Zero) for seed in seeds]
    narrowed = tuple(map(bool, _spread(counts, masks[not backwards])))
    masks = (narrowed, masks[1]) if backwards else (masks[0], narrowed)
    found = _linear.bind(*operands[:count], *_picked(seeds, counts), site=site, masks=masks, backwards=not backwards)
    pairs = zip([None] * count + list(found), operands, strict=True)
    return [value if _ad.is_undefined_primal(operand) else None for value, operand in pairs]


def _batch(operands: Sequence[Any], axes: Sequence[int | None], **params: Any) -> tuple[Any, list[int]]:
    mask = [axis is not None for axis in axes]

    def one(rows: list[Any]) -> Any:
        pairs = zip(operands, _spread(rows, mask), strict=True)
        return _linear.bind(*(whole if row is None else row for whole, row in pairs), **params)

    results = jax.lax.map(
        one, [jax.numpy.moveaxis(*pair, 0) for pair in _picked(zip(operands, axes, strict=True), mask)]
    )
    return results, [0] * len(results)


_linear = need("jax.extend.core").Primitive("libstencil_derivative")
_linear.multiple_results = True
_linear.def_impl(_apply)
_linear.def_abstract_eval(_forms)
_mlir.register_lowering(_linear, _mlir.lower_fun(_apply, multiple_results=True))
_ad.primitive_transposes[_linear] = _transpose
_batching.primitive_batchers[_linear] = _batch


def _forward(site: _Site, *inputs: Any) -> Any:
    return _on_host(site.forward, site.outputs, *inputs)


_steps = jax.custom_jvp(_forward, nondiff_argnums=(0,))


@functools.partial(_steps.defjvp, symbolic_zeros=True)
def _change(site: _Site, inputs: Sequence[Any], changes: Sequence[Any]) -> tuple[Any, Any]:
    outputs = _steps(site, *inputs)
    varies = tuple(not isinstance(change, jax.custom_derivatives.SymbolicZero) for change in changes)
    masks = varies, (True,) * len(outputs)
    return outputs, _linear.bind(*inputs, *outputs, *_picked(changes, varies), site=site, masks=masks, backwards=False)


def run(
    solver: Solver,
    steps: int,
    *,
    inputs: Mapping[Any, Any] | None = None,
    outputs: Output | Iterable[Output],
    memory: float | None = None,
) -> tuple[jax.Array, ...]:
    """As `libstencil.torch.run`, with JAX's arrays. It works under `jit`, `vmap`, `grad`, `vjp` and `jvp`."""
    given = {} if inputs is None else inputs
    own = Run(solver, steps, given, outputs, memory)
    arrays = [jax.numpy.asarray(value) for value in given.values()]
    return tuple(_steps(_Site(own, arrays), *arrays))
