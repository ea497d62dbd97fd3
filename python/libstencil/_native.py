"""The C library: its functions, its statuses and its handles. ctypes releases the GIL during each call."""

from __future__ import annotations

import ctypes
import functools
import glob
import importlib.metadata
import os
import sys
import weakref
from collections.abc import Mapping
from ctypes import c_void_p
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from . import _reports as reports
from . import _structs as c
from ._errors import (
    ArgumentError,
    CancelledError,
    Error,
    FileError,
    NoDeviceError,
    NotFiniteError,
    OutOfMemoryError,
    RangeError,
    UnsupportedError,
)

_Exception = TypeVar("_Exception", bound=BaseException)

_ERRORS = {
    c.INVALID: ArgumentError,
    c.NO_MEMORY: OutOfMemoryError,
    c.NO_DEVICE: NoDeviceError,
    c.UNSUPPORTED: UnsupportedError,
    c.CANCELLED: CancelledError,
    c.OVERFLOW: RangeError,
    c.NOT_FINITE: NotFiniteError,
    c.FILE_FAILED: FileError,
}


def declare(library: ctypes.CDLL, functions: Mapping[str, tuple[Any, ...]]) -> None:
    for name, (result, *parameters) in functions.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters


def _wheel_folders() -> list[Path]:
    """Where NVIDIA's wheels have put NVRTC: nvidia/cuda_nvrtc/lib for CUDA 12, and nvidia/cu13/lib for 13."""
    patterns = (os.path.join(glob.escape(str(entry)), "nvidia/cu*/lib/libnvrtc.so.*") for entry in sys.path)
    return list(dict.fromkeys(Path(path).absolute().parent for pattern in patterns for path in glob.glob(pattern)))


def _reserve_driver() -> Path | None:
    """The driver for the CPU that the extra `cpu` installs."""
    try:
        files = importlib.metadata.files("intel-opencl-rt") or []
    except importlib.metadata.PackageNotFoundError:
        return None
    return next((Path(file.locate()).resolve() for file in files if file.name == "libintelocl.so"), None)


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(Path(__file__).with_name("libstencil.so")))
    except OSError as error:
        raise NoDeviceError(
            f"libstencil could not be loaded ({error}): a build from source needs the system's OpenCL loader "
            "(apt install ocl-icd-libopencl1)"
        ) from error
    declare(library, c.FUNCTIONS)
    library.stencil_set_diagnostics(reports.CALLBACK, None)
    for folder in _wheel_folders():
        library.stencil_cuda_add_folder(os.fsencode(folder))
    if driver := _reserve_driver():
        library.stencil_opencl_set_reserve(os.fsencode(driver))
    return library


def version() -> str:
    return str(_library().stencil_version().decode())


def load_add_on(name: str, title: str, package: str) -> ctypes.CDLL:
    """libstencil-<name>, which is built only where Debian's `package`, or the like of it, is installed."""
    path = Path(__file__).with_name(f"libstencil-{name}.so")
    if not path.exists():
        raise UnsupportedError(
            f"libstencil was built without {title}: install its C library (apt install {package}), and then "
            "build libstencil in the folder of its source (pip install --force-reinstall --no-cache-dir .)"
        )
    _library()  # The loader then finds the core by its name.
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise UnsupportedError(
            f"libstencil-{name} could not be loaded ({error}): it needs a C library (apt install {package})"
        ) from error


def share(error: _Exception) -> _Exception:
    """Marks an error that the other ranks have been told of, as those of collective calls in C have."""
    vars(error)["_shared"] = True
    return error


def is_shared(error: BaseException) -> bool:
    return "_shared" in vars(error)


def status_of(error: BaseException) -> int:
    return next((status for status, kind in _ERRORS.items() if isinstance(error, kind)), c.INVALID)


def set_last_error(message: str) -> None:
    _library().stencil_set_last_error(message.encode(errors="replace"))


def check(status: int) -> None:
    if status:
        reports.forget_doubts()
        raise share(_ERRORS.get(status, Error)(_library().stencil_last_error().decode(errors="replace")))
    reports.warn_of_doubts()


def call(name: str, *arguments: Any) -> None:
    """Calls stencil_<name>, and raises what it reports."""
    check(getattr(_library(), f"stencil_{name}")(*arguments))


class Handle:
    """An object that owns one C handle, and releases it when collected."""

    _handle: c_void_p

    def _create(self, kind: str, name: str, *arguments: Any) -> None:
        self._handle = c_void_p()
        self._release_with(f"stencil_{kind}_release")
        call(name, *arguments, ctypes.byref(self._handle))

    def _release_with(self, function: str) -> None:
        release = getattr(_library(), function)
        release.restype = None
        self._release = weakref.finalize(self, release, self._handle)
        # At exit another thread may still be using the handle, and the system frees everything anyway.
        self._release.atexit = False

    def __reduce__(self) -> NoReturn:
        raise Error(f"a {type(self).__name__} lives on a device and cannot be pickled or copied: pass arrays instead")
