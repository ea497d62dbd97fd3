"""Packs code, and the fields and parameters that it knows by name, for the C library."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Mapping
from typing import Any

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError
from ._field import Field, unfolded


def text(value: object, name: str) -> bytes:
    if not isinstance(value, str):
        raise ArgumentError(f"{name} must be a str, not a {type(value).__name__}")
    if "\0" in value:
        raise ArgumentError(f"{name} holds a NUL character")
    return value.encode(errors="replace")


def _listed(named: object, what: str, entry: type[ctypes.Structure], convert: Callable[[Any, str], Any]) -> Any:
    """A list that ends with a zeroed entry, or NULL for None."""
    if named is None:
        return None
    if not isinstance(named, Mapping):
        raise ArgumentError(f"{what} must be a dict with names as its keys, not a {type(named).__name__}")
    entries = (entry(text(name, f"a name in {what}"), convert(value, name)) for name, value in named.items())
    return (entry * (len(named) + 1))(*entries)


def _varies(value: object, name: str) -> bool:
    return isinstance(value, Field) or arguments.numbers(value, name).ndim > 0


def _parameter(value: object, name: str) -> float:
    if _varies(value, name):
        raise ArgumentError(f"the parameter {name} is one number: what varies by cell must be among the fields")
    return arguments.real(value, name)


def _field(value: object, name: str) -> ctypes.c_void_p:
    if not isinstance(value, Field):
        raise ArgumentError(
            f"{name} must be a Field, not a {type(value).__name__}: put an array in Field(grid, array), and a number "
            "in params"
        )
    return value._handle


def fields(named: object) -> Any:
    return _listed(unfolded(named), "fields", c.NamedField, _field)


def parameters(named: object) -> Any:
    return _listed(named, "params", c.Parameter, _parameter)


def arrays(named: object, what: str) -> Any:
    return _listed(named, what, c.NamedArray, arguments.array)


def numbers_and_arrays(named: object) -> tuple[Any, Any]:
    """A stencil's parameters as its two lists."""
    if not isinstance(named, Mapping):
        return parameters(named), None
    varying = {name: value for name, value in named.items() if _varies(value, name)}
    return parameters({name: named[name] for name in named if name not in varying}), arrays(varying, "params")


def formula(
    expression: object, named: object, params: object, preamble: object, combine: object = None, identity: object = None
) -> c.FormulaOptions:
    return c.FormulaOptions(
        expression=None if expression is None else text(expression, "the expression"),
        preamble=None if preamble is None else text(preamble, "preamble"),
        fields=fields(named),
        parameters=parameters(params),
        combine=None if combine is None else text(combine, "combine"),
        identity=0 if identity is None else arguments.real(identity, "identity"),
    )
