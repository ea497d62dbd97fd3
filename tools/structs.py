#!/usr/bin/env python3
"""Writes the headers' constants, structs and signatures for ctypes, as two modules in the folder that it is given."""

import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import headers
from headers import Piece, Variable

_NUMBERS = {
    "double": "c_double",
    "int64_t": "c_int64",
    "uint64_t": "c_uint64",
    "int32_t": "c_int32",
    "int": "c_int",
    "uint8_t": "c_uint8",
}
# A NumPy array is passed as its address. Of the pointers to numbers, those before `bytes` take one, and so do these.
_ADDRESSES = {"wavelet", "colors", "labels"}

_CORE = [piece for name in (*headers.ORDER, "opencl", "cuda") for piece in headers.pieces(name)]
_SEGY = list(headers.pieces("segy"))
_TYPES = {piece.code.split()[2]: piece for piece in _CORE + _SEGY if piece.kind == "type" and piece.code[0] == "t"}
_STRUCTS = {name for name, piece in _TYPES.items() if piece.code.startswith("typedef struct")}
_CALLBACKS = {headers.signature(piece)[0].name for piece in _CORE + _SEGY if piece.kind == "callback"}
_NUMBERS |= dict.fromkeys(_TYPES.keys() - _STRUCTS, "c_int")


def _spell(name: str, prefix: str) -> str:
    """The class of a C type, in the module whose names lose `prefix`."""
    module, prefix = ("", prefix) if name.startswith(prefix) else ("core.", "stencil_")
    return module + name.removeprefix(prefix).title().replace("_", "")


def _element(variable: Variable, prefix: str, is_address: bool) -> str:
    base, stars = variable.base, variable.stars
    if base in _STRUCTS | _CALLBACKS:
        kind = _spell(base, prefix)
    elif base in _NUMBERS and not (stars and is_address):
        kind = f"ct.{_NUMBERS[base]}"
    elif base.startswith("cl_"):
        kind = "ct.c_void_p"
    elif stars:
        kind, stars = "ct.c_char_p" if base == "char" else "ct.c_void_p", stars - 1
    elif base == "void":
        kind = "None"
    else:
        raise ValueError(f"{variable.name} has the type {base}: add it to _NUMBERS")
    return "ct.POINTER(" * stars + kind + ")" * stars


def _type(variable: Variable, prefix: str, before: str = "") -> str:
    """An array of pointers is flat, so that one list of sides serves structs and calls."""
    element = _element(variable, prefix, before == "bytes" or variable.name in _ADDRESSES)
    extents = (math.prod(variable.extents),) if variable.stars and variable.extents else variable.extents
    return " * ".join((element, *map(str, extents[::-1])))


def _struct(piece: Piece, prefix: str) -> Iterator[str]:
    members = headers.members(piece)
    is_sized = members[0].name == "size"
    yield f"class {_spell(piece.code.split()[2], prefix)}({'Sized' if is_sized else 'ct.Structure'}):"
    yield "    _fields_ = ("
    yield from (f'        ("{member.name}", {_type(member, prefix)}),' for member in members[is_sized:])
    yield "    )"


def _signature(piece: Piece, prefix: str) -> tuple[str, str]:
    """Its name, and the types of its result and its parameters."""
    result, parameters = headers.signature(piece)
    following = [*(parameter.name for parameter in parameters), ""][1:]
    types = (_type(parameter, prefix, name) for parameter, name in zip(parameters, following, strict=True))
    return result.name, f"{_type(result, prefix)}, {', '.join(types)}"


def _declarations(pieces: Sequence[Piece], prefix: str) -> Iterator[str]:
    for piece in pieces:
        yield from (f"{key.removeprefix(prefix.upper())} = {value}" for key, value in headers.constants(piece).items())
        if piece.kind == "type" and piece.code.startswith("typedef struct"):
            yield from ("", "", *_struct(piece, prefix), "", "")
        elif piece.kind == "callback":
            name, types = _signature(piece, prefix)
            yield f"{_spell(name, prefix)} = ct.CFUNCTYPE({types})"
    yield "# The result of each function, and then its parameters."
    yield "FUNCTIONS: dict[str, tuple[Any, ...]] = {"
    yield from ('    "{}": ({}),'.format(*_signature(piece, prefix)) for piece in pieces if piece.kind == "function")
    yield "}"


def _module(pieces: Sequence[Piece], prefix: str, *imports: str) -> str:
    opening = ('"""tools/structs.py writes this module from the headers."""', "", "import ctypes as ct")
    lines = (*opening, "from typing import Any", "", *imports, "from ._sized import Sized", "")
    return "\n".join((*lines, *_declarations(pieces, prefix), ""))


def main(folder: str) -> None:
    Path(folder, "_headers.py").write_text(_module(_CORE, "stencil_"))
    Path(folder, "_segy_header.py").write_text(_module(_SEGY, "stencil_segy_", "from . import _headers as core"))


if __name__ == "__main__":
    main(*sys.argv[1:])
