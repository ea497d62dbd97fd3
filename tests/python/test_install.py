"""The installed library and package, used from outside the checkout by the README's own programs."""

import math
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from test_ranks import MPIEXEC

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/release"
SEGY_HEADER, MPI_HEADER = ROOT / "include/stencil/segy.h", ROOT / "include/stencil/mpi.h"


def run(*command, cwd=None, **environment):
    result = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def readme_program(language, page="README.md", start=""):
    return re.search(rf"```{language}\n({start}.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


@pytest.fixture(scope="module")
def libdir(tmp_path_factory):
    if not BUILD.exists():
        pytest.skip("the library is not in build/release, where tests/run builds it")
    root = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)
    return next(root.rglob("libstencil.so")).parent


def pkg_config(libdir, *options, name="libstencil"):
    prefix = next(folder for folder in libdir.parents if (folder / "include").exists())
    command = ["pkg-config", f"--define-variable=prefix={prefix}", "--cflags", "--libs", *options, name]
    return shlex.split(run(*command, PKG_CONFIG_PATH=str(libdir / "pkgconfig")))


@pytest.mark.parametrize(("compiler", "static"), [("cc -std=c11", False), ("cc", True), ("c++ -std=c++20", False)])
def test_the_readmes_c_program_links_through_pkg_config(libdir, tmp_path, compiler, static):
    (tmp_path / "plate.c").write_text(readme_program("c"))
    flags = pkg_config(libdir)
    if static:
        flags = [flag.replace("-lstencil", "-l:libstencil.a") for flag in pkg_config(libdir, "--static")]
    run(*compiler.split(), "-Wall", "-Werror", "plate.c", "-o", "plate", *flags, cwd=tmp_path)
    output = run("./plate", cwd=tmp_path, LD_LIBRARY_PATH="" if static else str(libdir))
    # Each side of a unit square is a slab, whose cold share is a Fourier series. 20,000 steps take 0.05.
    slab = sum(8 / (n * math.pi) ** 2 * math.exp(-((n * math.pi) ** 2) * 0.05) for n in range(1, 99, 2))
    assert float(output.split()[-1]) == pytest.approx(100 * (1 - slab**2), abs=0.02)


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
                stencil_fields_reduce(STENCIL_FORMULA(.expression = "a", .fields = STENCIL_FIELDS({"a", u})), &sum) ||
                std::printf("%g", sum) < 0;
        }""")
    run("c++", "-std=c++20", "-Wall", "-Werror", "lists.cpp", "-o", "lists", *pkg_config(libdir), cwd=tmp_path)
    assert run("./lists", cwd=tmp_path, LD_LIBRARY_PATH=str(libdir)) == "60"


@pytest.mark.parametrize("compiler", ["cc -x c -std=c11", "c++ -x c++ -std=c++17"])
def test_each_header_compiles_alone(compiler):
    headers = set((ROOT / "include/stencil").iterdir()) - {MPI_HEADER}
    run(*compiler.split(), "-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-I{ROOT / 'include'}", *headers)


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
    implicit none
    interface
        integer(c_int) function stencil_mpi_grid_create_fortran(comm, context, options, split, grid) bind(c)
            import
            integer(c_int64_t), value :: comm
            type(c_ptr), value :: context, split
            integer(c_int64_t) :: options(*)
            type(c_ptr) :: grid
        end function
        integer(c_int) function stencil_grid_get_split(grid, info) bind(c)
            import
            type(c_ptr), value :: grid
            integer(c_int64_t) :: info(*)
        end function
    end interface
    integer(c_int64_t) :: options(5) = [40, 1, 30, 0, 0], info(12) = 96
    type(c_ptr) :: grid
    integer :: error
    if (create(MPI_COMM_WORLD) /= 1) error stop
    call MPI_Init(error)
    if (create(MPI_COMM_NULL) /= 1 .or. create(12345) /= 1) error stop
    if (create(MPI_COMM_WORLD) /= 0) error stop
    if (stencil_grid_get_split(grid, info) /= 0) error stop
    print "(i0, a, i0)", info(7), "+", info(10)
    call MPI_Finalize(error)
contains
    integer function create(comm)
        integer :: comm
        create = stencil_mpi_grid_create_fortran(int(comm, c_int64_t), c_null_ptr, options, c_null_ptr, grid)
    end function
end program
"""


@pytest.mark.parametrize("name", ["ranks.c", "ranks.cpp", "ranks.f90"])
def test_c_cpp_and_fortran_make_grids_on_ranks(mpi_library, tmp_path, name):
    compiler = {"ranks.c": "mpicc -Wall -Werror", "ranks.cpp": "mpicxx -std=c++20", "ranks.f90": "mpifort"}[name]
    (tmp_path / name).write_text(FORTRAN if "f90" in name else readme_program("c", "docs/clusters.md"))
    run(*compiler.split(), name, "-o", "ranks", *pkg_config(mpi_library.parent, name="libstencil-mpi"), cwd=tmp_path)
    output = run(*MPIEXEC, "-n", "2", "./ranks", cwd=tmp_path, LD_LIBRARY_PATH=str(mpi_library.parent))
    assert sorted(output.splitlines()) == (["0+15", "15+15"] if "f90" in name else ["1200 in all"] * 2)


@pytest.mark.slow
def test_the_python_program_for_clusters_runs(mpi_library, tmp_path):
    (tmp_path / "shot.py").write_text(readme_program("python", "docs/clusters.md", "from mpi4py"))
    arrival = run(*MPIEXEC, "-n", "2", sys.executable, "-m", "mpi4py", "shot.py", cwd=tmp_path)
    assert float(arrival) == pytest.approx(1.5 / 10 + 500 / 1510 + 0.01, abs=0.005)


def test_pip_installs_from_a_git_url_and_the_readmes_python_program_runs(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", f"git+{ROOT.as_uri()}")
    program = readme_program("python") + "print(st.__file__, line.traces[0].argmax() * wave.dt)"
    *_, place, arrival = run(tmp_path / "venv/bin/python", "-c", program, cwd=tmp_path).split()
    assert Path(place).is_relative_to(tmp_path)
    # The wavelet's delay and 2000 m of water. In two dimensions the peak comes a tenth of a period late.
    assert float(arrival) == pytest.approx(1.5 / 10 + 2000 / 1500 + 0.01, abs=0.005)
