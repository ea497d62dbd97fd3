"""The installed libraries: their headers, their symbols, and the add-ons."""

import re
import subprocess

import pytest

import libstencil as st
from outside import ROOT, blocks, pkg_config, run
from test_ranks import MPIEXEC

SEGY_HEADER, MPI_HEADER = ROOT / "include/stencil/segy.h", ROOT / "include/stencil/mpi.h"


@pytest.mark.slow
def test_the_lists_of_names_and_stages_work_in_cpp(libdir, tmp_path):
    (tmp_path / "lists.cpp").write_text(r"""
        #include <cstdio>
        #include <stencil/stencil.h>
        int main() {
            stencil_grid *grid; stencil_field *u; stencil_solver *rule; double sum;
            return stencil_grid_create(nullptr, STENCIL_GRID(.ndim = 1, .shape = {5}), &grid) ||
                stencil_field_create(grid, nullptr, &u) ||
                stencil_rule_create(STENCIL_RULE(.stages = STENCIL_STAGES("u_next = u_prev + k;", "u_next *= k;"),
                                                 .fields = STENCIL_FIELDS({"u", u}),
                                                 .parameters = STENCIL_PARAMETERS({"k", 3}),
                                                 .previous = STENCIL_ARRAYS({"u", STENCIL_ARRAY(.value = 1)})),
                                    &rule) ||
                stencil_solver_step(rule, 1) ||
                stencil_formula_reduce(STENCIL_FORMULA(.expression = "a", .fields = STENCIL_FIELDS({"a", u})), &sum) ||
                std::printf("%g", sum) < 0;
        }""")
    run("c++", "-std=c++20", "-Wall", "-Werror", "lists.cpp", "-o", "lists", *pkg_config(libdir), cwd=tmp_path)
    assert run("./lists", cwd=tmp_path, LD_LIBRARY_PATH=str(libdir)) == "60"


@pytest.mark.slow
@pytest.mark.parametrize(
    "compiler", ["cc -xc -std=c11", "clang -xc -std=c11", "c++ -xc++ -std=c++17", "clang++ -xc++ -std=c++17"]
)
def test_each_header_compiles_alone_without_warnings_or_padding(prefix, tmp_path, compiler):
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wpadded", "-Wconversion", "-Wundef", "-Werror"]
    for header in (prefix / "include/stencil").glob("*.h"):
        mpi = run("pkg-config", "--cflags", "mpi-c").replace("-I", "-isystem").split() if header.stem == "mpi" else []
        (tmp_path / "alone").write_text(f"#include <stencil/{header.name}>\n")
        run(*compiler.split(), *warnings, *mpi, "-fsyntax-only", f"-I{prefix / 'include'}", tmp_path / "alone")


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["cc -x c", "clang -x c", "c++ -std=c++20 -x c++"])
@pytest.mark.parametrize(("macro", "own"), [("STENCIL_FLOATS", "float"), ("STENCIL_DOUBLES", "double")])
def test_an_array_of_another_type_does_not_compile(compiler, macro, own):
    declarations = [f"{const}{kind} *values" for kind in ("float", "double", "int", "void") for const in ("", "const ")]
    rows = [] if "++" in compiler else ["float values[2][3]", "const double values[2][3]"]
    for values in declarations + rows:
        source = f"#include <stencil/base.h>\nint dtype({values}) {{ return {macro}(values, 6)->dtype; }}\n"
        command = [*compiler.split(), "-fsyntax-only", "-isystem", ROOT / "include", "-"]
        result = subprocess.run(command, input=source, capture_output=True, text=True)
        assert (result.returncode == 0) == (own in values or "void" in values), result.stderr


def test_the_headers_and_the_library_have_one_version():
    header = (ROOT / "include/stencil/base.h").read_text()
    assert re.findall(r"STENCIL_VERSION_M\w+ (\d+)", header) == st.__version__.split(".")[:2]
    assert f'version: "{st.__version__}"' in (ROOT / "packaging/conda/recipe.yaml").read_text()


def check_shared_library(library, headers, links):
    text = "".join(header.read_text() for header in headers)
    declared = set(re.findall(r"STENCIL_API [^(\n]*?(stencil_\w+)\(", text))
    symbols = run("nm", "--dynamic", "--defined-only", library)
    assert set(re.findall(r" [^A] (\w+)", symbols)) == declared
    dynamic = run("objdump", "--private-headers", library)
    assert re.findall(r"SONAME +(\S+)", dynamic) == [f"{library.name}.1"]
    assert set(re.findall(r"NEEDED +(lib\w+)", dynamic)) - {"libm", "libpthread"} == links


def test_the_shared_library_exports_its_headers_and_links_only_libc_and_opencl(libdir):
    headers = set((ROOT / "include/stencil").iterdir()) - {SEGY_HEADER, MPI_HEADER}
    check_shared_library(libdir / "libstencil.so", headers, {"libc", "libOpenCL"})


@pytest.fixture
def segy_library(libdir):
    if not (libdir / "libstencil-segy.so").exists():
        pytest.skip("the library was built without segyio")
    return libdir / "libstencil-segy.so"


def test_the_segy_library_exports_its_header_and_links_segyio(segy_library):
    check_shared_library(segy_library, [SEGY_HEADER], {"libc", "libstencil", "libsegyio"})


@pytest.mark.slow
@pytest.mark.parametrize(("compiler", "static"), [("cc -std=c11", False), ("cc", True), ("c++ -std=c++20", False)])
def test_the_segy_library_links_through_pkg_config_and_shares_the_message(segy_library, tmp_path, compiler, static):
    (tmp_path / "absent.c").write_text("""
        #include <stdio.h>
        #include <stencil/segy.h>
        int main(void) {
            stencil_segy_model *model;
            int64_t devices;
            stencil_device_count(&devices);
            stencil_segy_model_open("absent.sgy", STENCIL_SEGY_MODEL(.ndim = 2), &model);
            puts(stencil_last_error());
        }""")
    libdir = segy_library.parent
    flags = pkg_config(libdir, *["--static"] * static, name="libstencil-segy")
    if static:
        flags = [re.sub(r"^-l(stencil.*)", r"-l:lib\1.a", flag) for flag in flags]
    run(*compiler.split(), "-Wall", "-Werror", "absent.c", "-o", "absent", *flags, cwd=tmp_path)
    assert "absent.sgy cannot be opened" in run("./absent", cwd=tmp_path, LD_LIBRARY_PATH="" if static else str(libdir))


@pytest.fixture
def mpi_library(libdir):
    if not (libdir / "libstencil-mpi.so").exists():
        pytest.skip("the library was built without MPI")
    return libdir / "libstencil-mpi.so"


def test_the_mpi_library_exports_its_header_and_links_mpi(mpi_library):
    check_shared_library(mpi_library, [MPI_HEADER], {"libc", "libstencil", "libmpi"})


FORTRAN = """
program parts
    use, intrinsic :: iso_c_binding
    use mpi
    use stencil
    implicit none
    type(stencil_split_info) :: info
    type(c_ptr) :: grid
    integer :: error
    if (create(MPI_COMM_WORLD) /= 1) error stop
    call MPI_Init(error)
    if (create(MPI_COMM_NULL) /= 1 .or. create(12345) /= 1) error stop
    if (create(MPI_COMM_WORLD) /= 0) error stop
    if (stencil_grid_get_split(grid, info) /= 0) error stop
    print "(i0, a, i0)", info%start(1), "+", info%shape(1)
    call MPI_Finalize(error)
contains
    integer function create(comm)
        integer :: comm
        create = stencil_mpi_grid_create_fortran(int(comm, c_int64_t), c_null_ptr, &
            stencil_grid_options(ndim=1, shape=[30, 0, 0]), grid=grid)
    end function
end program
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ranks.c", "ranks.cpp", "ranks.f90"])
def test_c_cpp_and_fortran_make_grids_on_ranks(prefix, mpi_library, tmp_path, name):
    compiler = {"ranks.c": "mpicc -Wall -Werror", "ranks.cpp": "mpicxx -std=c++20", "ranks.f90": "mpifort"}[name]
    (tmp_path / name).write_text(FORTRAN if "f90" in name else blocks("docs/clusters.md", "c")[0])
    module = [prefix / "include/stencil/stencil.f90"] * ("f90" in name)
    run(
        *compiler.split(),
        *module,
        name,
        "-o",
        "ranks",
        *pkg_config(mpi_library.parent, name="libstencil-mpi"),
        cwd=tmp_path,
    )
    output = run(*MPIEXEC, "-n", "2", "./ranks", cwd=tmp_path, LD_LIBRARY_PATH=str(mpi_library.parent))
    assert sorted(output.splitlines()) == (["0+15", "15+15"] if "f90" in name else ["1200 in all"] * 2)
