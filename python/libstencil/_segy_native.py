"""The optional C library libstencil-segy: its structs, its functions and its handles."""

from __future__ import annotations

import ctypes
import functools
import os
import threading
import weakref
from ctypes import c_void_p
from typing import Any, NoReturn

from . import _native
from ._arguments import path as path_bytes
from ._errors import ArgumentError, Error
from ._segy_header import *  # noqa: F403
from ._segy_header import FUNCTIONS
from ._sized import Sized


@functools.cache
def _library() -> ctypes.CDLL:
    library = _native.load_add_on("segy", "SEG-Y", "libsegyio-dev")
    _native.declare(library, FUNCTIONS)
    return library


def call(name: str, *arguments: Any) -> None:
    """Calls stencil_segy_<name>, and raises what it reports."""
    _native.check(getattr(_library(), f"stencil_segy_{name}")(*arguments))


class File:
    """One C handle, which threads use in turn. It is released when closed or collected, and at exit."""

    def __init__(self, kind: str, verb: str, path: object, options: Sized) -> None:
        self._kind, self._handle, self._lock = kind, c_void_p(), threading.RLock()
        release = getattr(_library(), f"stencil_segy_{kind}_release")
        handle, lock, process = self._handle, self._lock, os.getpid()

        def close() -> None:
            # In a forked child, it would remove the file that the parent is writing.
            if os.getpid() == process:
                with lock:
                    release(handle)
                    handle.value = None

        self._process = process
        self.close = weakref.finalize(self, close)
        call(f"{kind}_{verb}", path_bytes(path), options, ctypes.byref(handle))

    def call(self, name: str, *arguments: Any) -> None:
        if os.getpid() != self._process:
            raise Error("a forked process shares its parent's place in a SEG-Y file: open the file again there")
        with self._lock:
            if not self._handle:
                raise ArgumentError("the SEG-Y file is closed")
            call(f"{self._kind}_{name}", self._handle, *arguments)

    def __reduce__(self) -> NoReturn:
        raise Error("an open SEG-Y file cannot be pickled or copied: pass its path instead")
