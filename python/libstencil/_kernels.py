"""What was compiled, and the same kernels as CUDA or HIP."""

from __future__ import annotations

import ctypes
import functools
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError
from ._native import Handle, call


@dataclass(frozen=True)
class Kernel:
    """The driver's figures for one kernel."""

    name: str
    group: tuple[int, ...]
    """The work-group that it is launched in."""
    largest_group: int
    """That the device could run it in."""
    group_multiple: int
    """That the device prefers."""
    local_memory: int
    """Bytes for each work-group."""
    private_memory: int
    """Bytes for each work-item."""


class Build(Handle):
    """An OpenCL program: its whole `source`, its `options`, its `log`, and its `kernels`, those that step first."""

    def __init__(self, owner: Compiled) -> None:
        info = c.BuildInfo()
        with owner._locked():
            self._create("build", f"{owner._kind}_get_build", owner._handle)
        call("build_get_info", self._handle, info)
        self._owner = owner
        self.source: str = info.source.decode()
        self.options: str = info.options.decode()
        self.log: str = info.log.decode(errors="replace")
        self.kernels = [self._kernel(index) for index in range(info.kernel_count)]

    def _kernel(self, index: int) -> Kernel:
        info = c.KernelInfo()
        call("build_get_kernel", self._handle, index, info)
        figures = info.largest_group, info.group_multiple, info.local_memory, info.private_memory
        return Kernel(info.name.decode(), tuple(info.group), *figures)

    @functools.cached_property
    def binary(self) -> bytes:
        """In the driver's own format. Asking for it may make the driver compile more."""
        data, count = ctypes.c_void_p(), ctypes.c_uint64()
        with self._owner._locked():
            call("build_get_binary", self._handle, data, count)
        return ctypes.string_at(data, count.value)

    def __repr__(self) -> str:
        return f"<Build of {', '.join(kernel.name for kernel in self.kernels)}>"


@dataclass(frozen=True)
class ExportedArray:
    name: str
    """A field's name for its present values, and otherwise a few words."""
    dtype: np.dtype[Any]
    count: int
    offset: int
    pitch: tuple[int, ...]
    """In a field, the grid's cell `index` is element `offset + dot(index, pitch)`."""


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, ...]
    """In blocks, along x, y and z."""
    block: tuple[int, ...]
    order: tuple[int, ...]
    """After the launch, argument n takes the memory that argument `order[n]` had."""


class Export(Handle):
    """A solver's kernels as CUDA or HIP `source`. `Solver.export` makes it.

    Each kernel takes the `arrays`, and then two long longs: the number of the first step, and how many to take, up to
    `most_steps`. The `launches`, in order, take those steps.
    """

    def __init__(self, owner: Compiled, language: str, ndim: int) -> None:
        info, number = c.ExportInfo(), arguments.choice(language, c.LANGUAGES, "language")
        with owner._locked():
            self._create("export", f"{owner._kind}_export", owner._handle, number)
        call("export_get_info", self._handle, info)
        self._owner = owner
        self.source: str = info.source.decode()
        self.most_steps: int = info.most_steps
        self.arrays = [self._array(index, ndim) for index in range(info.array_count)]
        self.launches = [self._launch(index) for index in range(info.launch_count)]

    def _array(self, index: int, ndim: int) -> ExportedArray:
        info = c.ExportArray()
        call("export_get_array", self._handle, index, info)
        dtype = np.dtype(list(c.DTYPES)[info.dtype - 1])
        return ExportedArray(info.name.decode(), dtype, info.count, info.offset, tuple(info.pitch[:ndim]))

    def _launch(self, index: int) -> Launch:
        info = c.ExportLaunch()
        call("export_get_launch", self._handle, index, info)
        return Launch(info.kernel.decode(), tuple(info.grid), tuple(info.block), tuple(info.order[: len(self.arrays)]))

    def read(self, index: int) -> NDArray[Any]:
        """What array number `index` must hold to go on from where the solver is now."""
        if not 0 <= arguments.integer(index, "index") < len(self.arrays):
            raise ArgumentError(f"there is no array {index}: the export has {len(self.arrays)}")
        array = self.arrays[index]
        values = arguments.empty((array.count,), array.dtype, array.name)
        with self._owner._locked():
            call("export_read", self._handle, index, values.ctypes.data, values.nbytes)
        return values


class Compiled(Handle):
    """A solver or a formula."""

    _kind: ClassVar[str]

    def _locked(self, *others: object) -> AbstractContextManager[None]:
        raise NotImplementedError

    def _call(self, function: str, *values: Any) -> None:
        with self._locked():
            call(function, self._handle, *values)

    def build(self) -> Build:
        """What the driver says of the program that this runs now."""
        return Build(self)

    def source(self, language: str = "opencl") -> str:
        """Its whole kernel text, in "opencl", "cuda" or "hip". A comment at the top of the last two explains them."""
        if arguments.choice(language, {"opencl": 0, **c.LANGUAGES}, "language"):
            return Export(self, language, 0).source
        return self.build().source
