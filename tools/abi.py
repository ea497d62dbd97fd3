#!/usr/bin/env python3
"""Holds a build to the released ABIs in tests/abi, or records a new release there."""

import argparse
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import headers

RELEASES = Path(__file__).parents[1] / "tests/abi"
LIBRARIES = {"libstencil": "lib", "libstencil-segy": "lib/segy", "libstencil-mpi": "lib/mpi"}

# How abidiff reports a struct that has only grown. Its own suppression for that also hides members that have moved.
_GROWN = re.compile(
    r"'struct (?P<name>\w+)(?: at \S+)?' changed:\n"
    r"  type size changed from (?P<before>\d+) to \d+ \(in bits\)\n"
    r"  \d+ data member insertions?:\n(?:    '.*', at offset \d+ \(in bits\).*\n?)+"
)


def _pieces(folder: Path) -> Iterator[headers.Piece]:
    for header in sorted(folder.glob("*.h")):
        yield from headers.pieces(header.stem, folder)


def _describe(library: Path, output: Path) -> None:
    options = ["--headers-dir", headers.FOLDER, "--drop-private-types", "--drop-undefined-syms", "--no-show-locs"]
    options += [
        "--no-corpus-path",
        "--no-comp-dir-path",
        "--no-elf-needed",
        "--no-architecture",
        "--no-parameter-names",
    ]
    subprocess.run(["abidw", *map(str, options), "--out-file", output, library], check=True)
    if "<function-decl" not in output.read_text():
        sys.exit(f"{library} does not describe its types, so a change could go unseen: build it with -Ddebug=true")


def _is_growth(report: str, sized: set[str]) -> bool:
    """Only a struct that starts with its size can grow, and only at its end."""
    grown = _GROWN.fullmatch(report)
    offsets = map(int, re.findall(r"at offset (\d+)", report))
    return grown is not None and grown["name"] in sized and min(offsets) >= int(grown["before"])


def _is_private(report: str, defined: set[str]) -> bool:
    """abidw tells public headers by their names alone, so it keeps the types in lib/field/field.h and its like."""
    changed = re.match(r"'(?:struct|enum|typedef) (stencil_\w+)(?: at \S+)?' changed:", report)
    return changed is not None and changed[1] not in defined


def _library_breaks(released: Path, built: Path) -> Iterator[str]:
    types = [piece.code for piece in _pieces(released.parent / "stencil") if piece.kind in ("type", "callback")]
    defined = {name for code in types for name in re.findall(r"(?:} |\(\*)(stencil_\w+)", code)}
    sized = {code.split()[2] for code in types if "{ uint64_t size;" in code}
    command = ["abidiff", "--leaf-changes-only", "--no-added-syms", "--no-default-suppression", released, built]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if result.returncode & 3:
        sys.exit(f"abidiff failed: {result.stderr}")
    body = re.sub(r"^.* summary: .*\n", "", result.stdout, flags=re.MULTILINE)
    for report in re.split(r"\n\n+", body.strip()):
        if report and not _is_growth(report, sized) and not _is_private(report, defined):
            yield report


def _header_breaks(released: Path) -> Iterator[str]:
    """The library has no trace of macros, nor of enums that only integer members hold."""
    now = list(_pieces(headers.FOLDER))
    values = {name: value for piece in now for name, value in headers.constants(piece).items()}
    macros = {piece.code.split()[1].partition("(")[0] for piece in now if piece.kind == "macro"}
    for piece in _pieces(released):
        for name, value in headers.constants(piece).items():
            if values.get(name) != value and name != "STENCIL_VERSION_MINOR":
                yield f"{name} was {value}, and is {values.get(name)}"
        if piece.kind == "macro" and (name := piece.code.split()[1].partition("(")[0]) not in macros:
            yield f"the macro {name} is gone"


def breaks(build: Path, release: Path) -> Iterator[str]:
    yield from _header_breaks(release / "stencil")
    for name, folder in LIBRARIES.items():
        _describe(build / folder / f"{name}.so", build / f"{name}.abi")
        yield from _library_breaks(release / f"{name}.abi", build / f"{name}.abi")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a Meson build with -Ddebug=true, SEG-Y and MPI")
    parser.add_argument("--record", metavar="VERSION", help="store this build as a release, such as 1.1")
    options = parser.parse_args()
    if options.record:
        shutil.copytree(headers.FOLDER, RELEASES / options.record / "stencil")
        for name, folder in LIBRARIES.items():
            _describe(options.build / folder / f"{name}.so", RELEASES / options.record / f"{name}.abi")
    releases = sorted(RELEASES.glob("[0-9]*"))
    if found := [
        f"Since {release.name}: {report}" for release in releases for report in breaks(options.build, release)
    ]:
        sys.exit("\n".join(found))
    print(f"It serves programs built against {', '.join(release.name for release in releases)}")


if __name__ == "__main__":
    main()
