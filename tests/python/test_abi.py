"""Programs written against a release keep working, and the check for that sees what would break them."""

import inspect
import os
import re
import shutil
import subprocess
import sys

import pytest

import libstencil as st
from libstencil import bandwidth
from outside import ROOT, build_for_debugging, copy_source, edit, run

RELEASE = ROOT / "tests/abi/1.0"


def run_client(libdir, folder, headers=RELEASE):
    sources = ["-D_GNU_SOURCE", f"-I{headers}", ROOT / "tests/abi/client.c"]
    run("cc", "-Wall", "-Werror", *sources, "-o", folder / "client", f"-L{libdir}", "-lstencil", "-lm")
    return subprocess.run(folder / "client", env=dict(os.environ, LD_LIBRARY_PATH=libdir)).returncode


@pytest.mark.slow
@pytest.mark.parametrize("headers", [RELEASE, ROOT / "include"], ids=["frozen", "current"])
def test_the_client_of_1_0_runs_with_either_headers(libdir, tmp_path, headers):
    assert run_client(libdir, tmp_path, headers) == 0


@pytest.fixture(scope="module")
def unchanged(tmp_path_factory):
    if not (shutil.which("abidiff") and shutil.which("mpicc")):
        pytest.skip("it needs abidiff, segyio and MPI")
    source = copy_source(tmp_path_factory.mktemp("abi") / "source")
    build_for_debugging(source, "-Dsegy=enabled", "-Dmpi=enabled")
    return source


def check(source):
    command = [sys.executable, source / "tools/abi.py", build_for_debugging(source)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.slow
def test_the_libraries_keep_the_released_abi(unchanged):
    result = check(unchanged)
    assert (result.stderr, result.returncode) == ("", 0)


TABLE = "include/stencil/table.h"
ROWS, COLUMNS, END = "    int64_t rows;\n", "    int64_t columns;\n", "} stencil_table_info;"
APPENDED = (TABLE, END, "    double more;\n" + END)
MOVED = (TABLE, ROWS + COLUMNS, COLUMNS + ROWS)
CHANGES = {
    "a member is moved": ([MOVED], "offset changed"),
    "a member is moved and another appended": ([MOVED, APPENDED], "offset changed"),
    "a member is inserted": ([(TABLE, COLUMNS, "    double more;\n" + COLUMNS)], "offset changed"),
    "a member changes its type": ([(TABLE, ROWS, "    double rows;\n")], "stencil_table_info"),
    "a list's entry grows": (
        [("include/stencil/code.h", "} stencil_parameter;", "int64_t more; } stencil_parameter;")],
        "stencil_parameter",
    ),
    "a constant changes": ([("include/stencil/render.h", "GRAY = 2", "GRAY = 3")], "STENCIL_GRAY was 2"),
    "a function is removed": (
        [(TABLE, "STENCIL_API void stencil_table_release", "void stencil_table_release")],
        "Removed function",
    ),
    "members and a function are appended, and a handle changes inside": (
        [
            APPENDED,
            ("include/stencil/solver.h", "} stencil_heat_options;", "double more; } stencil_heat_options;"),
            ("include/stencil/base.h", "} stencil_array;", "double more; } stencil_array;"),
            ("lib/field/field.h", "    stencil_grid *grid;\n", "    int64_t more;\n    stencil_grid *grid;\n"),
            (
                "lib/table/table.c",
                "struct stencil_table {",
                "STENCIL_API int stencil_more(void) { return 1; }\nstruct stencil_table { int more;",
            ),
        ],
        None,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "change", [pytest.param(name, marks=[] if "another appended" in name else pytest.mark.full) for name in CHANGES]
)
def test_the_check_passes_growth_alone(unchanged, tmp_path, change):
    edits, complaint = CHANGES[change]
    originals = {unchanged / path: (unchanged / path).read_text() for path, *_ in edits}
    try:
        for path, old, new in edits:
            edit(unchanged / path, old, new)
        result = check(unchanged)
    finally:
        for path, text in originals.items():
            path.write_text(text)
    assert result.returncode == bool(complaint), result.stderr
    assert complaint in result.stderr if complaint else run_client(unchanged / "build/lib", tmp_path) == 0


def usages(name, thing):
    """Each way in which a program can name it, call it or catch it."""
    yield name
    if inspect.isclass(thing):
        yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:] if is_public(base))
        members = {*dir(thing), *getattr(thing, "__dataclass_fields__", ())} - {*dir(Exception), *dir(OSError)}
        for member in members:
            if not member.startswith("_"):
                yield from usages(f"{name}.{member}", getattr(thing, member, None))
    if inspect.isfunction(thing) or (inspect.isclass(thing) and is_made_by_users(thing)):
        for place, parameter in enumerate(inspect.signature(thing).parameters.values()):
            positional = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
            if parameter.name != "self":
                optional = "=" * (parameter.default is not parameter.empty)
                yield f"{name}({f'{place}: ' * positional}{parameter.name}{optional})"


def is_public(kind):
    return kind is not object and (kind.__module__ == "builtins" or kind.__name__ in st.__all__)


def is_made_by_users(kind):
    made_for_them = "Build|Export|Event|Heater|Model|Receivers|Recorder|Snapshots|Sources|Tape"
    return inspect.isfunction(kind.__init__) and not re.fullmatch(made_for_them, kind.__name__)


def python_interface():
    modules = {"": st, "segy.": st.segy, "opencl.": st.opencl, "cuda.": st.cuda, "bandwidth.": bandwidth}
    named = {prefix + name: getattr(module, name) for prefix, module in modules.items() for name in module.__all__}
    return {usage for name, thing in named.items() for usage in usages(name, thing)}


@pytest.mark.parametrize("release", sorted(RELEASE.parent.glob("[0-9]*")), ids=lambda release: release.name)
def test_python_keeps_every_released_name_and_argument(release):
    released = set((release / "python.txt").read_text().splitlines())
    assert len(released) > 400
    assert released <= python_interface() | {usage.replace("=)", ")") for usage in python_interface()}


if __name__ == "__main__":
    print(*sorted(python_interface()), sep="\n")
