"""Reads the public headers' declarations, with the comments that document them. It knows only their own manner."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "include/stencil"
ORDER = (
    "base",
    "diagnostics",
    "field",
    "solver",
    "code",
    "waves",
    "fluid",
    "shapes",
    "gradients",
    "heat",
    "imaging",
    "render",
    "table",
    "kernels",
    "split",
    "tensor",
)
SEPARATE = ("opencl", "cuda", "mpi", "segy")

_COMMENT = r"/\*.*?\*/"
_PIECE = re.compile(
    rf"""^(?: (?P<comment>{_COMMENT})
    | (?P<macro>\#define\ STENCIL_(?:\\\n|[^\n])*)
    | (?P<type>(?:typedef\ (?:struct|enum)\ \w+|enum)\ \{{.*?\}}[\w ]*;)
    | (?P<handle>typedef\ struct\ \w+\ \w+;)
    | (?P<callback>typedef\ \w+\ \(\*.*?;)
    | (?P<function>STENCIL_API\ .*?;) )""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True)
class Piece:
    kind: str
    """"comment", "macro", "type", "handle", "callback" or "function"."""
    text: str
    apart: bool
    """Whether a blank line comes before it."""

    @property
    def code(self) -> str:
        """On one line, without comments."""
        return " ".join(re.sub(_COMMENT, "", self.text, flags=re.DOTALL).split())


@dataclass(frozen=True)
class Variable:
    """A member or a parameter."""

    name: str
    base: str
    """Its type, without const and stars. That of a pointer to a function is "function"."""
    stars: int
    const: bool
    extents: tuple[int, ...]


def pieces(name: str, folder: Path = FOLDER) -> Iterator[Piece]:
    text = (folder / f"{name}.h").read_text()
    # The C++ side of a macro says nothing that the C side does not.
    text = re.sub(
        r"^#if(?:def __cplusplus| defined)(?:(?!^#endif).)*?^#else\n", "", text, flags=re.DOTALL | re.MULTILINE
    )
    for found in _PIECE.finditer(text):
        if not re.fullmatch(r"#define STENCIL_(\w+_H|API)", found[0]):
            yield Piece(str(found.lastgroup), found[0], text[: found.start()].endswith("\n\n"))


def _variables(declaration: str) -> Iterator[Variable]:
    if pointer := re.search(r"\(\*(\w+)\)", declaration):
        yield Variable(pointer[1], "function", 1, False, ())
        return
    # Only a struct that points to its own kind is named with its tag. To other languages that is an address.
    plain = re.sub(r"\bconst\b", "", re.sub(r"\bstruct \w+", "void", declaration)).replace("STENCIL_MAX_AXES", "3")
    base, names = plain.split(maxsplit=1)
    for name in names.split(","):
        extents = tuple(map(int, re.findall(r"\[(\d+)\]", name)))
        yield Variable(re.findall(r"\w+", name)[0], base, name.count("*"), "const" in declaration, extents)


def _body(piece: Piece) -> str:
    return piece.code[piece.code.index("{") + 1 : piece.code.rindex("}")]


def members(struct: Piece) -> list[Variable]:
    return [member for declaration in _body(struct).split(";")[:-1] for member in _variables(declaration)]


def constants(piece: Piece) -> dict[str, int]:
    """Those of an enum, or of a macro that is a number."""
    is_enum = re.match(r"(typedef )?enum\b", piece.code)
    pattern = r"(STENCIL_\w+) = (-?\d+)" if is_enum else r"^#define (STENCIL_\w+) (\d+)$"
    return {name: int(value) for name, value in re.findall(pattern, piece.code)}


def signature(function: Piece) -> tuple[Variable, list[Variable]]:
    """The result, which has the function's name, and the parameters. A callback's typedef will do too."""
    code = re.sub(r"^STENCIL_API |^typedef (\w+) \(\*(\w+)\)", r"\1 \2", function.code)
    head, parameters = code.removesuffix(");").split("(")
    listed = [] if parameters == "void" else parameters.split(",")
    return next(_variables(head)), [next(_variables(parameter)) for parameter in listed]
