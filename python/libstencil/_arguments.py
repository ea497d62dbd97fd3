"""Turns Python's values into what the C library takes, and refuses those that have no such form."""

from __future__ import annotations

import ctypes
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _foreign as foreign
from . import _structs as c
from ._errors import ArgumentError, OutOfMemoryError
from ._native import Handle

T = TypeVar("T")


def numbers(value: object, name: str) -> NDArray[Any]:
    """An array of a type that C reads. It shares the caller's memory where it can."""
    if np.ma.is_masked(value):
        raise ArgumentError(f"{name} has masked elements: give them values, as with filled()")
    value = foreign.on_host(value, name)
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{name} is not a number or a regular array of numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        found = f"an array of {array.dtype}" if isinstance(value, np.ndarray) else f"{value!r:.80}"
        raise ArgumentError(f"{name} must hold real numbers, not {found}")
    if array.dtype.kind == "b":
        return array.view(np.uint8)
    if array.dtype.isnative and array.dtype.name in c.DTYPES:
        return array
    wider = np.float32 if array.dtype.kind == "f" and array.dtype.itemsize <= 4 else np.float64
    distinct = array[(..., *(slice(None if stride else 1) for stride in array.strides))]
    converted = empty(distinct.shape, wider, name)
    converted[...] = distinct
    return converted if distinct.shape == array.shape else np.broadcast_to(converted, array.shape)


def empty(shape: tuple[int, ...], dtype: DTypeLike, name: str) -> NDArray[Any]:
    try:
        return np.empty(shape, dtype)
    except (MemoryError, ValueError) as error:
        raise OutOfMemoryError(f"the host has no room for {name}: {error}") from error


def array(value: object, name: str) -> Any:
    """A pointer to a stencil_array for a number, an array or a Field, or NULL for None."""
    from ._field import Field

    if value is None:
        return None
    if isinstance(value, Field):
        struct = c.Array(field=value._handle)
        struct.owner = value
        return ctypes.pointer(struct)
    values = numbers(value, name)
    if values.ndim == 0:
        return ctypes.pointer(c.Array(value=float(values)))
    return strided(values.ctypes.data, values)


def strided(address: int, values: NDArray[Any] | foreign.DeviceArray) -> Any:
    """A pointer to a stencil_array, for values of a type that C reads."""
    counts = ctypes.c_int64 * len(values.shape)
    struct = c.Array(
        data=address,
        dtype=c.DTYPES[values.dtype.name],
        ndim=len(values.shape),
        shape=counts(*values.shape),
        strides=counts(*values.strides),
    )
    struct.owner = values
    return ctypes.pointer(struct)


def real(value: object, name: str) -> float:
    values = numbers(value, name)
    if values.ndim:
        raise ArgumentError(f"{name} must be one number, not an array of shape {values.shape}")
    return float(values)


def integer(value: Any, name: str) -> int:
    try:
        whole = operator.index(value)
    except TypeError:
        raise ArgumentError(f"{name} must be an integer, not {value!r:.80}") from None
    if abs(whole) >= 2**63:
        raise ArgumentError(f"{name} is {whole}, which does not fit in 64 bits")
    return whole


def nonzero(number: T, name: str) -> T:
    """C takes zero to mean the default, which Python spells None."""
    if number == 0:
        raise ArgumentError(f"{name} is 0: it must be positive")
    return number


def optional(value: object, name: str) -> float:
    """A number that C takes as 0 when it is left out."""
    return 0 if value is None else nonzero(real(value, name), name)


def count(value: object, name: str) -> int:
    return nonzero(integer(value, name), name)


def memory(value: object) -> int:
    """A budget in bytes, or 0 for None."""
    if value is not None and not real(value, "memory") >= 1:
        raise ArgumentError(f"memory is {value}: it must be a positive count of bytes")
    return int(min(optional(value, "memory"), 2**62))


def shape(value: Any) -> tuple[int, ...]:
    """Of what `array` has taken."""
    return tuple(value.shape if hasattr(value, "shape") else numbers(value, "an input").shape)


def listed(value: Any) -> list[Any] | None:
    """The items of a list, tuple, range or array, or None for anything else."""
    is_list = isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return list(value) if is_list else None


def per_axis(value: object, ndim: int, name: str, convert: Callable[[Any, str], T]) -> tuple[T, ...]:
    """One value for each axis. A single value stands for all."""
    items = listed(value)
    if items is not None and len(items) != ndim:
        raise ArgumentError(f"{name} has {len(items)} values, but the grid has {ndim} axes")
    return tuple(convert(item, name) for item in items or [value] * ndim)


def components(value: object, ndim: int, name: str) -> list[Any]:
    """A vector's number, array or Field for each axis. Zero stands for all."""
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        items = list(value)
    else:
        values = numbers(value, name)
        items = list(values) if values.ndim else [0] * ndim if values == 0 else [values]
    if len(items) != ndim:
        raise ArgumentError(
            f"{name} needs a number or an array for each of the {ndim} axes, as in {(1.0, 0.0, 0.0)[:ndim]} or "
            f"an array of shape ({ndim}, ...), but it has {len(items)}"
        )
    return items


def vector(value: object, ndim: int, name: str) -> Any:
    """The components as C takes them, which are all NULL for None."""
    return c.Vector(*(() if value is None else (array(item, name) for item in components(value, ndim, name))))


def choice(value: object, choices: Mapping[str, T], name: str) -> T:
    if not isinstance(value, str) or value not in choices:
        raise ArgumentError(f"{name} is {value!r:.80}: it must be one of {', '.join(map(repr, choices))}")
    return choices[value]


def handle(value: object, kind: type[Handle], name: str) -> ctypes.c_void_p:
    if not isinstance(value, kind):
        raise ArgumentError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}")
    return value._handle


def dtype(value: DTypeLike | None, *others: str) -> str:
    """The name of float32, which is the default, of float64, or of one of `others`."""
    try:
        name = np.dtype("float32" if value is None else value).name
    except (TypeError, ValueError):
        name = str(value)
    return choice(name, {name: name for name in ("float32", "float64", *others)}, "dtype")


def output(values: NDArray[Any]) -> tuple[int, int, int]:
    """A dense array as C's type, pointer and size."""
    return c.DTYPES[values.dtype.name], values.ctypes.data, values.nbytes


def path(value: Any) -> bytes:
    try:
        encoded = os.fsencode(value)
    except (TypeError, UnicodeError):
        raise ArgumentError(f"path must be a str or an os.PathLike, not {value!r:.80}") from None
    if b"\0" in encoded:
        raise ArgumentError(f"path {value!r:.80} holds a null character")
    return encoded
