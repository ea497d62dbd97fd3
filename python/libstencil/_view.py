"""A field's memory, for other libraries to use in place."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from . import _dlpack as dlpack
from . import _structs as c
from ._native import Handle, call

DeviceId = tuple[int, int]


def check_stream(stream: object, device: DeviceId) -> None:
    """Any stream will do on CUDA, since the values are ready when they are given."""
    if stream is not None and (device[0] != dlpack.CUDA or not isinstance(stream, int) or stream < -1):
        raise BufferError(f"stream is {stream!r:.80}: give None, or on a CUDA device a stream's handle or -1")


class View(Handle):
    """A field's current values where they are, for `from_dlpack` or `__cuda_array_interface__`. `Field.view` makes it.

    It shows the field until that is stepped, tuned, loaded or given to a new solver. After that its values mean nothing
    and must not be written, but its memory lasts as long as it does, or an array that was made from it.
    """

    def __init__(self, field: ctypes.c_void_p, *, copy: bool, read_only: bool) -> None:
        self._create("tensor", "field_share", field, c.TensorOptions(writes=not read_only, copies=copy))
        self._info = c.TensorInfo()
        self._read_only = read_only
        call("tensor_get_info", self._handle, self._info)

    @property
    def address(self) -> int:
        """Of the first cell: in the host's memory on a CPU, and in the device's on CUDA."""
        return int(self._info.data)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._info.shape[: self._info.ndim])

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(next(name for name, code in c.DTYPES.items() if code == self._info.dtype))

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
        return tuple(pitch * self.dtype.itemsize for pitch in self._info.pitch[: self._info.ndim])

    def __dlpack_device__(self) -> DeviceId:
        return (dlpack.CPU, 0) if self._info.ordinal < 0 else (dlpack.CUDA, self._info.ordinal)

    def _capsule(self, max_version: tuple[int, int] | None, copied: bool) -> object:
        managed, versioned = ctypes.c_void_p(), max_version is not None and max_version[0] >= 1
        call("tensor_to_dlpack", self._handle, versioned, managed)
        return dlpack.wrap(managed, versioned, copied)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: DeviceId | None = None,
        copy: bool | None = None,
    ) -> object:
        own = self.__dlpack_device__()
        check_stream(stream, own)
        if copy or (dl_device is not None and tuple(dl_device) != own):
            raise BufferError("a view is neither copied nor moved: give the field itself")
        return self._capsule(max_version, False)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._info.ordinal < 0:
            raise AttributeError("only a view on a CUDA device has __cuda_array_interface__")
        return {
            "version": 3,
            "shape": self.shape,
            "strides": self.strides,
            "typestr": self.dtype.str,
            "data": (self.address, self._read_only),
            "stream": None,
        }

    def __repr__(self) -> str:
        return f"<View of {self.dtype} with shape {self.shape} at {self.address:#x}>"
