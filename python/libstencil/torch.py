"""A solver's steps inside PyTorch's automatic differentiation."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ._extras import need
from ._solver import Solver
from ._tape import Output, Run, Tape

if TYPE_CHECKING:
    import torch
else:
    torch = need("torch")

__all__ = ["run"]

_tapes: dict[int, Tape] = {}


def _ticket(tape: Tape) -> torch.Tensor:
    """A tensor that keeps the tape. PyTorch drops saved tensors after `backward`, even if the loss lives on."""
    number = np.array([id(tape)], np.int64)
    _tapes[id(tape)] = tape
    weakref.finalize(number, _tapes.pop, id(tape))
    return torch.from_numpy(number)


def _plain(tensor: torch.Tensor | None) -> Any:
    if tensor is None:
        return None
    tensor = tensor.detach().resolve_conj().resolve_neg()
    return tensor.cpu() if tensor.is_complex() else tensor.float() if tensor.dtype == torch.bfloat16 else tensor


def _tensors(arrays: Iterable[Any], device: Any) -> tuple[torch.Tensor, ...]:
    return tuple(torch.from_dlpack(array).to(device) for array in arrays)


class _Steps(torch.autograd.Function):  # type: ignore[misc,unused-ignore]
    @staticmethod
    def forward(ctx: Any, steps: Run, *inputs: torch.Tensor) -> Any:
        tape, outputs = steps.record(map(_plain, inputs))
        ctx.steps, ctx.kinds = steps, [(tensor.device, tensor.dtype) for tensor in inputs]
        ctx.device = next((device for device, _ in ctx.kinds if device.type != "cpu"), "cpu")
        ticket = _ticket(tape)
        ctx.save_for_backward(ticket)
        ctx.save_for_forward(ticket)
        ctx.set_materialize_grads(False)
        return _tensors(outputs, ctx.device)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator,unused-ignore]
    def backward(ctx: Any, *seeds: torch.Tensor | None) -> Any:
        found = ctx.steps.pull(_tapes[int(ctx.saved_tensors[0])], list(map(_plain, seeds)), ctx.needs_input_grad[1:])
        pairs = zip(found, ctx.kinds, strict=True)
        return None, *(None if array is None else torch.from_dlpack(array).to(*kind) for array, kind in pairs)

    @staticmethod
    def jvp(ctx: Any, _: None, *changes: torch.Tensor | None) -> Any:
        return _tensors(ctx.steps.push(_tapes[int(ctx.saved_tensors[0])], list(map(_plain, changes))), ctx.device)


def run(
    solver: Solver,
    steps: int,
    *,
    inputs: Mapping[Any, Any] | None = None,
    outputs: Output | Iterable[Output],
    memory: float | None = None,
) -> tuple[torch.Tensor, ...]:
    """Takes `steps` from step 0 and the fields' values as they stand, and returns a tensor for each of the `outputs`.

    `inputs` replace the solver's own for this run, and the solver is left as it was. Keys are as for `Tape.gradient`,
    and `memory` is as for `Solver.record`.
    """
    given = {} if inputs is None else inputs
    own = Run(solver, steps, given, outputs, memory)
    tensors = (value if torch.is_tensor(value) else torch.tensor(np.array(value)) for value in given.values())
    results: tuple[torch.Tensor, ...] = _Steps.apply(own, *tensors)  # type: ignore[no-untyped-call,unused-ignore]
    return results
