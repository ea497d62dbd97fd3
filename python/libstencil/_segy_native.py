"""The optional C library libstencil-segy: its structs, its functions and its handles."""

import ctypes
import functools
import os
import threading
import weakref
from ctypes import POINTER, c_char_p, c_double, c_int, c_int32, c_int64, c_uint64, c_void_p
from typing import Any, NoReturn

from . import _native
from ._arguments import path as path_bytes
from ._errors import ArgumentError, Error
from ._structs import Array, Counts, Lengths, Sized

_AXES = (("ndim", c_int32), ("feet", c_int32))
ALL = -1
LABEL = 19


class Move(ctypes.Structure):
    _fields_ = (("word", c_int64), ("byte", c_int64), ("format", c_int64))


class TracesOptions(Sized):
    _fields_ = (("moves", POINTER(Move)),)


class TracesInfo(Sized):
    _fields_ = (("traces", c_int64), ("samples", c_int64))


class ModelOptions(Sized):
    _fields_ = (*_AXES, ("moves", POINTER(Move)), ("fill", POINTER(c_double)))


class ModelInfo(Sized):
    _fields_ = (("ndim", c_int64), ("shape", Counts), ("traces", c_int64))


class Frame(Sized):
    _fields_ = (
        ("ndim", c_int64),
        ("shape", Counts),
        ("spacing", Lengths),
        ("origin", Lengths),
        ("corner", c_double * 2),
        ("directions", c_double * 2 * 2),
        ("rounding", c_double),
    )


class GathersOptions(Sized):
    _fields_ = (
        *_AXES,
        ("by_source", c_int64),
        ("sample_interval", c_double),
        ("start_time", POINTER(c_double)),
        ("moves", POINTER(Move)),
        ("component", c_int64),
        ("statics", c_int64),
    )


class PlaceOptions(Sized):
    _fields_ = (("drop_outside", c_int64), ("max_aside", c_double))


class GathersInfo(Sized):
    _fields_ = (
        ("ndim", c_int64),
        ("shots", c_int64),
        ("traces", c_int64),
        ("skipped", c_int64),
        ("samples", c_int64),
        ("sample_interval", c_double),
        ("start_time", c_double),
        ("dropped", c_int64),
        ("offsets_only", c_int64),
    )


class ShotInfo(Sized):
    _fields_ = (("record", c_int64), ("receivers", c_int64), ("first", c_int64))


class ImageOptions(Sized):
    _fields_ = (
        *_AXES,
        ("shape", Counts),
        ("spacing", Lengths),
        ("origin", Lengths),
        ("traces", c_int64),
        ("labels", c_void_p),
    )


class WriterOptions(Sized):
    _fields_ = (*_AXES, ("samples", c_int64), ("sample_interval", c_double), ("start_time", c_double))


class Shot(Sized):
    _fields_ = (
        ("count", c_int64),
        ("source", POINTER(Array)),
        ("receivers", POINTER(Array)),
        ("traces", POINTER(Array)),
        ("record", POINTER(c_int64)),
    )


# The arguments of each function that returns a status.
_ARGUMENTS: dict[str, tuple[Any, ...]] = {
    "traces_open": (c_char_p, POINTER(TracesOptions), POINTER(c_void_p)),
    "traces_get_info": (c_void_p, POINTER(TracesInfo)),
    "traces_read": (c_void_p, c_int64, c_int64, c_int, c_void_p, c_uint64),
    "traces_read_header": (c_void_p, c_int64, c_int64, c_void_p, c_uint64),
    "model_open": (c_char_p, POINTER(ModelOptions), POINTER(c_void_p)),
    "model_get_info": (c_void_p, POINTER(ModelInfo)),
    "model_get_spacing": (c_void_p, POINTER(c_double)),
    "model_get_origin": (c_void_p, POINTER(c_double)),
    "model_get_frame": (c_void_p, POINTER(Frame)),
    "model_read_labels": (c_void_p, c_void_p, c_uint64),
    "model_read": (c_void_p, c_int, c_void_p, c_uint64),
    "gathers_open": (c_char_p, POINTER(GathersOptions), POINTER(c_void_p)),
    "gathers_get_info": (c_void_p, POINTER(GathersInfo)),
    "gathers_get_shot": (c_void_p, c_int64, POINTER(ShotInfo)),
    "gathers_get_sources": (c_void_p, c_void_p, c_uint64),
    "gathers_get_receivers": (c_void_p, c_void_p, c_uint64),
    "gathers_set_positions": (c_void_p, POINTER(Array), POINTER(Array)),
    "gathers_place": (c_void_p, POINTER(Frame), POINTER(PlaceOptions)),
    "gathers_get_indices": (c_void_p, c_int64, c_void_p, c_uint64),
    "gathers_read_header": (c_void_p, c_int64, c_int64, c_int64, c_void_p, c_uint64),
    "gathers_read_statics": (c_void_p, c_int64, c_void_p, c_uint64),
    "gathers_read": (c_void_p, c_int64, c_int, c_void_p, c_uint64),
    "image_write": (c_char_p, POINTER(ImageOptions), POINTER(Array)),
    "writer_create": (c_char_p, POINTER(WriterOptions), POINTER(c_void_p)),
    "writer_add": (c_void_p, POINTER(Shot)),
    "writer_finish": (c_void_p,),
}


@functools.cache
def _library() -> ctypes.CDLL:
    library = _native.load_add_on("segy", "SEG-Y", "libsegyio-dev")
    for name, arguments in _ARGUMENTS.items():
        getattr(library, f"stencil_segy_{name}").argtypes = arguments
    return library


def call(name: str, *arguments: Any) -> None:
    """Calls stencil_segy_<name>, and raises what it reports."""
    _native.check(getattr(_library(), f"stencil_segy_{name}")(*arguments))


class File:
    """One C handle, which threads use in turn. It is released when closed or collected, and at exit."""

    def __init__(self, kind: str, verb: str, path: object, options: Sized) -> None:
        self._kind, self._handle, self._lock = kind, c_void_p(), threading.RLock()
        release = getattr(_library(), f"stencil_segy_{kind}_release")
        release.restype = None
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
