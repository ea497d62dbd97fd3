#!/usr/bin/env python3
"""Writes docs/reference.md from the public headers."""

import re
from collections.abc import Iterator
from itertools import groupby

import headers
from headers import Piece

PAGE = headers.FOLDER.parents[1] / "docs/reference.md"


def _prose(comment: Piece) -> str:
    text = re.sub(r"^(/\*| \*) ?| ?\*/$", "", comment.text, flags=re.MULTILINE).removesuffix("/").strip()
    text = text.replace(" Include stencil.h, which has the conventions.", "")
    text = re.sub(r"^---- (.*) ----\n?", r"### \1\n\n", text)
    text = re.sub(r"^([A-Z][a-z]+)  +", r"- **\1.** ", text, flags=re.MULTILINE)
    text = re.sub(r"^ +", "  ", text, flags=re.MULTILINE)
    text = re.sub(r"(?<![`\w/])((?:stencil|STENCIL)_\w*(?:\(\))?)", r"`\1`", text)
    return re.sub(r"\bdocs/(\w+\.md)", r"[\1](\1)", text).strip()


def _code(piece: Piece) -> str:
    if piece.kind != "function":
        return re.sub(r" /\* NOLINT.*?\*/", "", piece.text)
    return piece.text.removeprefix("STENCIL_API ").replace("\n" + " " * len("STENCIL_API "), "\n")


def _blocks(name: str) -> Iterator[str]:
    for is_comment, run in groupby(headers.pieces(name), lambda piece: piece.kind == "comment"):
        if is_comment:
            yield from map(_prose, run)
        else:
            yield "```c\n" + "".join("\n" * piece.apart + _code(piece) + "\n" for piece in run).lstrip() + "```"


def page() -> str:
    names = headers.ORDER + headers.SEPARATE
    blocks = ["# The C reference", "`tools/reference.py` writes this page from the headers.", *_blocks("stencil")]
    links = [", ".join(f"[{name}.h](#{name}h)" for name in part) for part in (headers.ORDER, headers.SEPARATE)]
    blocks.append(f"`<stencil/stencil.h>` includes {links[0]}.\nThese are included by themselves: {links[1]}.")
    for name in names:
        blocks += [f"## {name}.h", *_blocks(name)]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
