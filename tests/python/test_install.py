"""The installed library and package, used from outside the checkout by the README's own programs."""

import math
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/release"


def run(*command, cwd=None, **environment):
    result = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def readme_program(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]


@pytest.fixture(scope="module")
def libdir(tmp_path_factory):
    if not BUILD.exists():
        pytest.skip("the library is not in build/release, where tests/run builds it")
    root = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)
    return next(root.rglob("libstencil.so")).parent


def pkg_config(libdir, *options):
    prefix = next(folder for folder in libdir.parents if (folder / "include").exists())
    command = ["pkg-config", f"--define-variable=prefix={prefix}", "--cflags", "--libs", *options, "libstencil"]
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


def test_the_shared_library_exports_its_headers_and_links_only_libc_and_opencl(libdir):
    text = "".join(header.read_text() for header in (ROOT / "include/stencil").iterdir())
    declared = set(re.findall(r"STENCIL_API [^(\n]*?(stencil_\w+)\(", text))
    symbols = run("nm", "--dynamic", "--defined-only", libdir / "libstencil.so")
    assert set(re.findall(r" [^A] (\w+)", symbols)) == declared
    headers = run("objdump", "--private-headers", libdir / "libstencil.so")
    assert re.findall(r"SONAME +(\S+)", headers) == ["libstencil.so.1"]
    needed = set(re.findall(r"NEEDED +(lib\w+)", headers))
    assert needed - {"libm", "libpthread"} == {"libc", "libOpenCL"}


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
