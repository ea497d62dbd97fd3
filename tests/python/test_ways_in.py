"""Each way to take the library runs the problem of examples/embedding, outside the checkout, to one answer."""

import re
import shutil
import sys

import numpy as np
import pytest

from outside import ROOT, blocks, copy_source, pkg_config, run


@pytest.fixture(scope="module")
def answer():
    u = np.full((200, 300), 20.0)
    u[40:60, 90:110] = 500
    for _ in range(1000):
        around = np.pad(u, 1, mode="edge")
        u += 0.1 * (around[2:, 1:-1] + around[:-2, 1:-1] + around[1:-1, 2:] + around[1:-1, :-2] - 4 * u)
    printed = run(sys.executable, ROOT / "examples/embedding/plate.py")
    assert float(printed.split()[-1]) == pytest.approx(u[49, 99], abs=1e-10)
    return printed


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(ROOT / "examples/embedding", tmp_path / "project")


@pytest.mark.slow
@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        "cc -std=c11 -Wextra -Wpedantic plate.c",
        "c++ -std=c++17 -O2 -Wextra plate.cpp",
        "clang++ -std=c++17 -O2 -Wextra plate.cpp",
        "gfortran -std=f2018 -Wextra MODULE plate.f90",
    ],
)
def test_pkg_config(libdir, project, answer, command, static):
    module = run("pkg-config", "--variable=fortran_module", libdir / "pkgconfig/libstencil.pc").strip()
    flags = pkg_config(libdir, *["--static"] * static)
    flags = [flag.replace("-lstencil", "-l:libstencil.a") if static else flag for flag in flags]
    run(*command.replace("MODULE", module).split(), "-Wall", "-Werror", "-o", "plate", *flags, cwd=project)
    assert ("libstencil" in run("objdump", "-p", project / "plate")) != static
    assert run(project / "plate", LD_LIBRARY_PATH="" if static else str(libdir)) == answer


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["g++ -std=c++17", "clang++ -std=c++20"])
def test_the_readmes_c_gives_the_same_as_optimised_cpp(libdir, tmp_path, compiler):
    (tmp_path / "plate").write_text(blocks("README.md", "c")[0])
    printed = set()
    for command in "cc -xc", f"{compiler} -O2 -xc++":
        run(*command.split(), "plate", "-o", "program", *pkg_config(libdir), "-lpng", cwd=tmp_path)
        printed.add(run("./program", cwd=tmp_path, LD_LIBRARY_PATH=str(libdir)))
    assert len(printed) == 1


KEPT_OPTIONS = """
#include <assert.h>
#include <string.h>
#include <thread>
#include <stencil/stencil.h>

static const stencil_array *const seven = STENCIL_NUMBER(7);

static void descend(int depth) {
    const stencil_field_options *kept = STENCIL_FIELD(.values = STENCIL_NUMBER(depth));
    if (depth)
        descend(depth - 1);
    assert(kept->size == sizeof *kept && kept->values->value == depth);
}

struct at_exit {
    ~at_exit() { descend(1); }
} last;

int main() {
    const stencil_boundary *hot = STENCIL_BOUNDARY(.value = 100), *cold = STENCIL_BOUNDARY(.value = 3);
    const stencil_rule_options *rule =
        STENCIL_RULE(.stages = STENCIL_STAGES("u_next = a;"), .parameters = STENCIL_PARAMETERS({"a", 1.5}, {"b", 2.5}));
    const stencil_array *first = nullptr;
    for (int n = 0; n < 1000000; n++) {
        const stencil_array *number = STENCIL_NUMBER(n);
        first = first ? first : number;
        assert(number == first && number->value == n);
    }
    std::thread other(descend, 40);
    descend(50);
    other.join();
    assert(!strcmp(rule->stages[0], "u_next = a;") && !rule->stages[1]);
    assert(hot->value == 100 && cold->value == 3 && seven->value == 7);
    assert(!strcmp(rule->parameters[1].name, "b") && rule->parameters[1].value == 2.5 && !rule->parameters[2].name);
}
"""


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["g++ -std=c++17 -fsanitize=address", "g++ -std=c++20", "clang++ -std=c++17"])
def test_in_cpp_options_outlast_their_statement_in_loops_recursions_and_threads(tmp_path, compiler):
    (tmp_path / "kept.cpp").write_text(KEPT_OPTIONS)
    run(*compiler.split(), "-O2", "-Wall", "-Werror", "-pthread", f"-I{ROOT / 'include'}", "kept.cpp", cwd=tmp_path)
    run("./a.out", cwd=tmp_path)


STRICT = "-O2 -Wall -Wextra -Wconversion -Wshadow -Werror -fsanitize=address"
SANITIZED = {
    "LSAN_OPTIONS": f"suppressions={ROOT}/.ci/driver-leaks:print_suppressions=0",
    "ASAN_OPTIONS": "use_sigaltstack=0",
}


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["g++ -std=c++17", "clang++ -std=c++20"])
def test_cpp_owns_its_handles_throws_and_takes_containers(libdir, tmp_path, compiler):
    run(*compiler.split(), ROOT / "tests/cpp/owning.cpp", *STRICT.split(), *pkg_config(libdir), cwd=tmp_path)
    run("./a.out", cwd=tmp_path, LD_LIBRARY_PATH=str(libdir), **SANITIZED)


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_through_cmake_is_clean_under_the_sanitizer(prefix, project, answer, compiler):
    run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project, CXX=compiler, CXXFLAGS=STRICT)
    run("cmake", "--build", "build", "--target", "plate_cpp", cwd=project)
    assert run(project / "build/plate_cpp", **SANITIZED) == answer


@pytest.mark.slow
def test_cmake_finds_an_installation_that_has_been_moved(prefix, project, answer):
    moved = shutil.copytree(prefix, project / "a new place", symlinks=True)
    run("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={moved}", cwd=project)
    run("cmake", "--build", "build", cwd=project)
    assert str(prefix) not in (project / "build/build.ninja").read_text()
    assert {run(project / f"build/plate_{name}") for name in ("c", "static", "cpp", "fortran")} == {answer}


@pytest.mark.slow
@pytest.mark.parametrize("wish", ["1.999", "2", "1.0 COMPONENTS teleport"])
def test_cmake_refuses_what_the_installation_lacks(prefix, tmp_path, wish):
    (tmp_path / "CMakeLists.txt").write_text(f"project(p C)\nfind_package(libstencil {wish} REQUIRED)\n")
    with pytest.raises(AssertionError, match=r"version: 1\.|built without teleport"):
        run("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)


@pytest.mark.slow
def test_a_meson_subproject(project, answer):
    copy_source(project / "subprojects/libstencil")
    run("meson", "setup", "build", cwd=project)
    run("meson", "compile", "-C", "build", cwd=project)
    assert {run(project / f"build/plate_{name}") for name in ("c", "fortran")} == {answer}


@pytest.mark.full
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this copy is not a git checkout")
def test_a_git_url(project, answer):
    run(sys.executable, "-m", "venv", project / "venv")
    run(project / "venv/bin/pip", "install", f"git+{ROOT.as_uri()}", PYTHONPATH="")
    assert run(project / "venv/bin/python", "plate.py", cwd=project, PYTHONPATH="") == answer


@pytest.mark.slow
def test_the_fortran_module_has_each_struct_at_its_size_in_c(prefix, libdir, tmp_path):
    module = prefix / "include/stencil/stencil.f90"
    sized = re.findall(r":: (stencil_\w+)\n.*:: size = (\d+)", module.read_text())
    assert len(sized) > 40
    checks = "".join(f'_Static_assert(sizeof({name}) == {size}, "{name}");\n' for name, size in sized)
    (tmp_path / "sizes.c").write_text(f"#include <stencil/opencl.h>\n#include <stencil/segy.h>\n{checks}")
    run("cc", "-fsyntax-only", f"-I{ROOT / 'include'}", tmp_path / "sizes.c")
    lines = [f"if (c_sizeof({name}()) /= {size}) error stop '{name}'" for name, size in sized]
    refusal = "if (stencil_table_open('none' // c_null_char, table) /= 0) print *, stencil_string(stencil_last_error())"
    (tmp_path / "sizes.f90").write_text("\n".join(["use stencil", "type(c_ptr) :: table", *lines, refusal, "end"]))
    run("gfortran", module, "sizes.f90", "-o", "sizes", *pkg_config(libdir), cwd=tmp_path)
    assert "none cannot be opened" in run(tmp_path / "sizes", LD_LIBRARY_PATH=str(libdir))


SHEET = """
use, intrinsic :: iso_c_binding
use stencil
implicit none
real(c_double), target :: wavelet(400), peaks(300)
type(stencil_array), target :: glass, place, pulse
type(c_ptr) :: grid, light, e, recorder
glass = stencil_array(value=4)
place = stencil_array(value=100)
call check(stencil_wavelet_ricker(2d6, 5d-9, 400_c_int64_t, 7.5d-7, wavelet))
pulse = stencil_array_of(wavelet)
call check(stencil_grid_create(c_null_ptr, stencil_grid_options(ndim=1, shape=[300, 0, 0]), grid))
call check(stencil_maxwell_create(grid, stencil_maxwell_options(permittivity=c_loc(glass), dt=5d-9), light))
call check(stencil_solver_get_field(light, "e2" // c_null_char, e))
call check(stencil_solver_add_sources(light, &
    stencil_source_options(count=1, positions=c_loc(place), samples=400, wavelets=c_loc(pulse), field=e)))
call check(stencil_solver_add_recorder(light, stencil_recorder_options(kind=STENCIL_PEAK, field=e), recorder))
call check(stencil_solver_step(light, 400_c_int64_t))
call check(stencil_recorder_read(recorder, STENCIL_F64, peaks, c_sizeof(peaks)))
print *, peaks(150)
contains
subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= STENCIL_OK) error stop stencil_string(stencil_last_error())
end subroutine
end
"""


@pytest.mark.slow
def test_fortran_records_the_field_of_a_sheet_of_current(prefix, libdir, tmp_path):
    (tmp_path / "sheet.f90").write_text(SHEET)
    run("gfortran", prefix / "include/stencil/stencil.f90", "sheet.f90", *pkg_config(libdir), cwd=tmp_path)
    assert float(run("./a.out", cwd=tmp_path, LD_LIBRARY_PATH=str(libdir))) == pytest.approx(376.73 / 4, rel=0.005)
