"""Other libraries' arrays in a CUDA device's memory, as DLPack or `__cuda_array_interface__` describes them."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _dlpack as dlpack
from ._errors import ArgumentError, Error, OutOfMemoryError
from ._native import Handle, call

_REFUSALS = (BufferError, LookupError, RuntimeError, TypeError, ValueError)
_KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}
_LEGACY_STREAM = 1


@dataclass(frozen=True)
class DeviceArray:
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In bytes."""
    owner: object

    def fetch(self, name: str) -> NDArray[Any]:
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        before = -sum(reach for reach in reaches if reach < 0)
        try:
            span = np.empty(sum(map(abs, reaches)) + self.dtype.itemsize, np.uint8)
        except (MemoryError, ValueError) as error:
            raise OutOfMemoryError(f"the host has no room for {name}: {error}") from error
        try:
            call("cuda_fetch", self.address - before, span.ctypes.data, span.nbytes)
        except Error as error:
            raise type(error)(f"{name} could not be taken from its device: {error}") from None
        return np.ndarray(self.shape, self.dtype, span.data, before, self.strides)


def _dense(shape: tuple[int, ...], element: int) -> tuple[int, ...]:
    return tuple(element * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _from_dlpack(value: Any, name: str) -> DeviceArray:
    """The capsule is only looked into, and frees its tensor when it is dropped."""
    try:
        capsule = value.__dlpack__(stream=_LEGACY_STREAM, max_version=(1, 0))
    except TypeError:
        capsule = value.__dlpack__(stream=_LEGACY_STREAM)
    managed = dlpack.unwrap(capsule)
    if managed is None or getattr(managed, "version", [1])[0] != 1:
        raise ArgumentError(f"{name} gave no DLPack capsule of version 1 or before")
    tensor = managed.tensor
    if tensor.code not in _KINDS or tensor.lanes != 1 or tensor.bits not in (8, 16, 32, 64):
        raise ArgumentError(
            f"{name} must hold real numbers, not DLPack's type {tensor.code} of {tensor.bits} bits: convert it"
        )
    dtype = np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
    shape = tuple(tensor.shape[axis] for axis in range(tensor.ndim))
    strides = tuple(tensor.strides[axis] * dtype.itemsize for axis in range(tensor.ndim) if tensor.strides)
    address = (tensor.data or 0) + tensor.byte_offset
    return DeviceArray(address, dtype, shape, strides or _dense(shape, dtype.itemsize), (value, capsule))


def _from_interface(value: object, interface: Any, name: str) -> DeviceArray:
    """Its stream needs no look, since the library waits for the whole device."""
    dtype, shape = np.dtype(interface["typestr"]), tuple(map(int, interface["shape"]))
    strides = tuple(map(int, interface.get("strides") or _dense(shape, dtype.itemsize)))
    if interface.get("mask") is not None:
        raise ArgumentError(f"{name} has masked elements: give them values")
    if dtype.kind not in "biuf":
        raise ArgumentError(f"{name} must hold real numbers, not {dtype}")
    if len(strides) != len(shape) or min(shape, default=0) < 0:
        raise ArgumentError(f"{name} has the shape {shape} and the strides {strides}, which do not go together")
    return DeviceArray(int(interface["data"][0]), dtype, shape, strides, value)


def _by_protocol(value: Any, name: str) -> DeviceArray | None:
    if hasattr(value, "__dlpack_device__"):
        if value.__dlpack_device__()[0] not in (dlpack.CUDA, dlpack.CUDA_MANAGED):
            return None
        try:
            return _from_dlpack(value, name)
        except BufferError:
            # PyTorch refuses DLPack for a tensor that is not on its current GPU.
            if not hasattr(value, "__cuda_array_interface__"):
                raise
    interface = getattr(value, "__cuda_array_interface__", None)
    return None if interface is None else _from_interface(value, interface, name)


def on_device(value: Any, name: str) -> DeviceArray | None:
    """None for what is not in CUDA's memory, and for a field, which the library takes as it is."""
    if isinstance(value, np.ndarray) or (isinstance(value, Handle) and hasattr(value, "grid")):
        return None
    try:
        return _by_protocol(value, name)
    except ArgumentError:
        raise
    except _REFUSALS as error:
        # An array that is spread over several GPUs may still bring itself to the host.
        with contextlib.suppress(AttributeError, *_REFUSALS):
            value.__array__()
            return None
        raise ArgumentError(f"{name} could not be taken from its device: {error!r}") from error


def on_host(value: Any, name: str) -> Any:
    """What NumPy can convert: a copy of a device's array, a view of one that has only DLPack, or else `value`."""
    if found := on_device(value, name):
        return found.fetch(name)
    return np.from_dlpack(value) if hasattr(value, "__dlpack__") and not hasattr(value, "__array__") else value
