#!/usr/bin/env python3
"""Writes the Fortran module: packaging/stencil.f90.in, with the headers' declarations in place of its mark."""

import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import headers
from headers import Piece, Variable

_NUMBERS = {
    "double": ("real(c_double)", 8),
    "int64_t": ("integer(c_int64_t)", 8),
    "uint64_t": ("integer(c_int64_t)", 8),
    "int32_t": ("integer(c_int32_t)", 4),
    "int": ("integer(c_int)", 4),
    "uint8_t": ("integer(c_int8_t)", 1),
}
# C does not say whether a pointer is to one value or to several. Among numbers and handles, these are to several.
_LISTS = {"strides", "wavelet", "indices", "pixels", "spacing", "origin", "positions", "events"}
_LISTS |= {"labels", "statics", "words"}

_PIECES = [piece for name in headers.ORDER + headers.SEPARATE for piece in headers.pieces(name)]
_TYPES = {piece.code.split()[2]: piece for piece in _PIECES if piece.kind == "type" and piece.code[0] == "t"}
_STRUCTS = {name: piece for name, piece in _TYPES.items() if piece.code.startswith("typedef struct")}
_CALLBACKS = {"function", *(headers.signature(piece)[0].name for piece in _PIECES if piece.kind == "callback")}
_NUMBERS |= dict.fromkeys(_TYPES.keys() - _STRUCTS.keys(), _NUMBERS["int"])


def _by_value(variable: Variable) -> tuple[str, int, str]:
    """Its type, its bytes and its zero."""
    if variable.base in _CALLBACKS:
        return "type(c_funptr)", 8, "c_null_funptr"
    if variable.stars or variable.base not in _NUMBERS:
        return "type(c_ptr)", 8, "c_null_ptr"
    return *_NUMBERS[variable.base], "0"


def _struct(name: str, piece: Piece) -> Iterator[str]:
    members = headers.members(piece)
    size = sum(_by_value(member)[1] * math.prod(member.extents) for member in members)
    yield f"type, bind(c) :: {name}"
    for member in members:
        kind, _, zero = _by_value(member)
        extents = f"({', '.join(map(str, member.extents[::-1]))})" * bool(member.extents)
        yield f"    {kind} :: {member.name}{extents} = {size if member.name == 'size' else zero}"
    yield "end type"


def _parameter(p: Variable) -> str:
    intent = "intent(in)" if p.const else "intent(inout)"
    if p.stars == 1 and p.base in _STRUCTS:
        is_list = headers.members(_STRUCTS[p.base])[0].name != "size"
        return f"type({p.base}), {intent}, optional :: {p.name}{'(*)' * is_list}"
    if p.stars == 1 and p.base == "char":
        return f"character(kind=c_char), intent(in) :: {p.name}(*)"
    if p.stars == 1 and p.base == "void" and p.name not in ("user", "stream", "address"):
        return f"type(*), {intent}, optional :: {p.name}(*)"
    if p.extents or (p.stars == 1 and p.base in _NUMBERS):
        is_list = bool(p.extents) or p.name in _LISTS
        return f"{_NUMBERS[p.base][0]}, {intent}, optional :: {p.name}{'(*)' * is_list}"
    if p.stars == 2 or (p.stars == 1 and p.base.startswith("cl_")):
        is_list = p.name in ("sides", "names", "values", "events")
        return f"type(c_ptr), {'intent(in)' if is_list else 'intent(inout)'}, optional :: {p.name}{'(*)' * is_list}"
    return f"{_by_value(p)[0]}, value :: {p.name}"


def _procedure(piece: Piece) -> Iterator[str]:
    result, parameters = headers.signature(piece)
    kind = "subroutine" if result.base == "void" else "function"
    yield f"{kind} {result.name}({', '.join(p.name for p in parameters)}) bind(c)"
    yield "    import"
    if kind == "function":
        yield f"    {_by_value(result)[0]} :: {result.name}"
    yield from (f"    {_parameter(p)}" for p in parameters)
    yield f"end {kind}"


def declarations() -> Iterator[str]:
    for piece in _PIECES:
        yield from (
            f"integer(c_int), parameter :: {name} = {value}" for name, value in headers.constants(piece).items()
        )
    for name, piece in _STRUCTS.items():
        yield from ("", *_struct(name, piece))
    for kind, opening in (("callback", "abstract interface"), ("function", "interface")):
        yield from ("", opening)
        for piece in _PIECES:
            if piece.kind == kind and "MPI_Comm" not in piece.code:
                yield from (f"    {line}" for line in _procedure(piece))
        yield "end interface"


def main(template: str, output: str) -> None:
    lines = (re.sub(r"^(.{90,}?,) (?=.{15})", "\\1 &\n            ", f"    {line}".rstrip()) for line in declarations())
    Path(output).write_text(Path(template).read_text().replace("@DECLARATIONS@", "\n".join(lines)))


if __name__ == "__main__":
    main(*sys.argv[1:])
