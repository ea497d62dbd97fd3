"""DLPack's structs, and the capsules that carry them."""

from __future__ import annotations

import ctypes as ct
import sys
import threading
from typing import Any

CPU, CUDA, CUDA_MANAGED = 1, 2, 13
_NAMES = {False: b"dltensor", True: b"dltensor_versioned"}
_READ_ONLY, _IS_COPIED = 1, 2
_Deleter = ct.CFUNCTYPE(None, ct.c_void_p)


class Tensor(ct.Structure):
    _fields_ = (
        ("data", ct.c_void_p),
        ("device_type", ct.c_int32),
        ("device_id", ct.c_int32),
        ("ndim", ct.c_int32),
        ("code", ct.c_uint8),
        ("bits", ct.c_uint8),
        ("lanes", ct.c_uint16),
        ("shape", ct.POINTER(ct.c_int64)),
        ("strides", ct.POINTER(ct.c_int64)),
        ("byte_offset", ct.c_uint64),
    )


class _Managed(ct.Structure):
    _fields_ = (("tensor", Tensor), ("owner", ct.c_void_p), ("deleter", _Deleter))


class _Versioned(ct.Structure):
    _fields_ = (
        ("version", ct.c_uint32 * 2),
        ("owner", ct.c_void_p),
        ("deleter", _Deleter),
        ("flags", ct.c_uint64),
        ("tensor", Tensor),
    )


def _api(name: str, *signature: Any) -> Any:
    """A prototype of our own, since others set the types of those in `ctypes.pythonapi`."""
    return ct.PYFUNCTYPE(*signature)((f"PyCapsule_{name}", ct.pythonapi))


_new = _api("New", ct.py_object, ct.c_void_p, ct.c_char_p, ct.c_void_p)
_is_valid = _api("IsValid", ct.c_int, ct.py_object, ct.c_char_p)
_pointer = _api("GetPointer", ct.c_void_p, ct.py_object, ct.c_char_p)


def unwrap(capsule: object) -> Any:
    """The managed tensor, which stays the capsule's, or None if a consumer has taken it."""
    for versioned, name in _NAMES.items():
        if _is_valid(capsule, name):
            return (_Versioned if versioned else _Managed).from_address(_pointer(capsule, name))
    return None


# A destructor written in Python would clear the exception of a consumer that refuses a capsule. So ours have none, and
# stay here until they are seen to be taken or dropped.
_given: list[object] = []
_lock = threading.RLock()


def sweep() -> None:
    """Frees the tensors of the capsules that were dropped without being consumed."""
    with _lock:
        unheld = [object()]
        for place in reversed(range(len(_given))):
            dropped = sys.getrefcount(_given[place]) <= sys.getrefcount(unheld[0])
            managed = unwrap(_given[place])
            if managed is None or dropped:
                del _given[place]
            if managed is not None and dropped:
                managed.deleter(ct.addressof(managed))


def wrap(managed: ct.c_void_p, versioned: bool, copied: bool) -> object:
    sweep()
    capsule: object = _new(managed, _NAMES[versioned], None)
    if versioned and copied:
        unwrap(capsule).flags |= _IS_COPIED
    with _lock:
        _given.append(capsule)
    return capsule


def of_copy(values: Any, max_version: tuple[int, int] | None, read_only: bool) -> object:
    """NumPy's capsule, for an array that nothing else holds. Before version 2.1 it has only the older kind."""
    try:
        capsule: object = values.__dlpack__(max_version=max_version)
    except TypeError:
        capsule = values.__dlpack__()
    if isinstance(managed := unwrap(capsule), _Versioned):
        managed.flags |= _IS_COPIED | _READ_ONLY * read_only
    return capsule
