"""libstencil inside a program that uses CUDA itself.

A stream is PyTorch's, CuPy's, anything else with `__cuda_stream__`, or its handle as an integer.
"""

from __future__ import annotations

import ctypes
from typing import Any

from . import _arguments as arguments
from ._device import Context
from ._errors import ArgumentError
from ._native import call

__all__ = ["adopt", "stream_of"]

# Fields outlive the Context object, and C cannot retain a stream.
_adopted: dict[int, object] = {}


def _handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if isinstance(handle, bool) or not isinstance(handle, int) or not 0 <= handle < 2**64:
        raise ArgumentError(f"stream must be a CUDA stream, or its handle as an integer, not {stream!r:.80}")
    return handle


def adopt(stream: object, *, device: int | None = None) -> Context:
    """A context that works on the caller's stream, of the device with that number in CUDA. 0 is the default stream.

    Left out, the device is the one that the stream's object names, or else 0. The process keeps that object.
    """
    if device is None:
        device = max(getattr(stream, "device_index", getattr(stream, "device_id", 0)), 0)
    handle, context = _handle(stream), Context.__new__(Context)
    context._create("context", "context_adopt_stream", arguments.integer(device, "device"), handle)
    if not isinstance(stream, int):
        _adopted.setdefault(handle, stream)
    return context


def stream_of(context: Context) -> int:
    """The handle of the stream that a context works on, with all of its work so far."""
    stream = ctypes.c_void_p()
    call("context_get_stream", arguments.handle(context, Context, "context"), stream)
    return stream.value or 0
