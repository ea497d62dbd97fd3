"""The code in the docs runs, their links lead somewhere, and the reference is that of the headers."""

import math
import re
import shutil
import sys
import textwrap

import pytest
from PIL import Image

from outside import ROOT, blocks, build_for_debugging, copy_source, edit, run
from test_ranks import MPIEXEC

PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted((ROOT / "docs").glob("*.md")))]

WAVE = "wave = st.Wave(st.Field(st.Grid((60, 50))), velocity=1.0)\n"
SEGY = """
st.segy.write_image("velocity.sgy", np.full((30, 20), 2000.0), spacing=20)
sources, receivers = [(100.0, 20.0), (400.0, 20.0)], [(200.0, 20.0), (300.0, 20.0)]
wavelet, start = st.ricker(10, 1e-3, 300), np.full((30, 20), 2000.0)
data = st.Survey(st.Grid((30, 20), spacing=20), sources, receivers, wavelet, 1e-3).model(2050.0)
st.segy.write_gathers("shots.sgy", data, sources, receivers, sample_interval=1e-3)
"""
# What a page's fragments take for granted, and what must hold after them.
AROUND = {
    "README.md": ("", "assert abs(line.traces[0].argmax() * wave.dt - (1.5 / 10 + 2000 / 1500 + 0.01)) < 0.005"),
    "docs/checkpoints.md": (
        "import os; p, velocity, positions, wavelets, places = st.Field(st.Grid(9)), 1, 4, [1], 5",
        "assert line.traces.shape == (1, 100_000)",
    ),
    "docs/embedding.md": (
        """
        import pyopencl as cl
        queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
        text = "kernel void add(global float *u, long at, long pitch)"
        text += "{ u[at + get_global_id(0) * pitch + get_global_id(1)]++; }"
        kernel = cl.Program(queue.context, text).build().add
        """,
        "assert abs(u.max() - 100) < 1e-3",
    ),
    "docs/export.md": (
        WAVE + "solver, end, launches, upload = wave, 8, [], np.copy\nlaunch = lambda *given: launches.append(given)",
        "assert sum(given[-1] for given in launches) == end * len(export.launches)",
    ),
    "docs/fluids.md": (
        "",
        "assert probe.traces.shape == (2, 1000) and abs(drag / 5.5795 - 1) < 0.005 and warm.max() > 300",
    ),
    "docs/gpu.md": (WAVE, "assert tuning.timed > 0"),
    "docs/gradients.md": (
        "pass",
        """
        assert np.isclose((product * bump).sum(), (scattered[line] ** 2.0).sum(), rtol=1e-3, atol=0)
        assert np.isclose(by_wavelet @ st.ricker(15.0, wave.dt, 250), (line.traces**2.0).sum(), rtol=1e-3, atol=0)
        """,
    ),
    "docs/heat.md": (
        "",
        "assert heat.time == 600 and 0 < probes.traces.max() - 300 < 100 and gradients['source'].any()",
    ),
    "docs/imaging.md": ("import scipy.optimize" + SEGY, "assert result.fun < objective(start)[0] / 2"),
    "docs/python.md": ("", "assert 20 < probe.traces[1, -1] < probe.traces[0, -1] < 100"),
    "docs/results.md": ("", "assert pixels.shape == (400, 800, 4)"),
    "docs/segy.md": (SEGY, "assert (st.segy.Gathers('doubled.sgy')[1] == 2 * data[1]).all()"),
    "docs/shapes.md": ("", "assert abs((distance < 0).sum() * 0.002**3 / (8 / 3 * 0.04**3) - 1) < 0.1"),
    "docs/stencils.md": ("", "assert len(cells) > 0 and result.steps > 0"),
    "docs/waves.md": ("", "assert array.traces.max() > 1e3 and geophones.traces.any() and antenna.traces.any()"),
}


def test_every_page_with_python_is_run():
    assert {page for page in PAGES if blocks(page, "python")} == {*AROUND, "docs/clusters.md"}
    with_c = {"README.md", "docs/c.md", "docs/clusters.md", "docs/contributing.md", "docs/reference.md"}
    assert {page for page in PAGES if blocks(page, "c")} == with_c


@pytest.mark.slow
@pytest.mark.parametrize("page", [pytest.param(p, marks=[pytest.mark.slow] * (p != "README.md")) for p in AROUND])
def test_the_python_on_each_page_runs(tmp_path, page):
    before, after = map(textwrap.dedent, AROUND[page])
    imports = "import numpy as np\nimport libstencil as st" if before else ""
    (tmp_path / "page.py").write_text("\n".join([imports, before, *blocks(page, "python"), after]))
    run(sys.executable, "page.py", cwd=tmp_path, **{"XDG_CACHE_HOME": str(tmp_path)} if "gpu" in page else {})


@pytest.mark.slow
def test_the_python_for_devices_and_clusters_runs(tmp_path):
    devices, ranks = blocks("docs/clusters.md", "python")
    program = f"import libstencil as st\n{devices}print(grid.parts)"
    assert run(sys.executable, "-c", program, POCL_DEVICES="pthread pthread") == "(2, 1, 1)\n"
    (tmp_path / "shot.py").write_text(ranks)
    arrival = run(*MPIEXEC, "-n", "2", sys.executable, "-m", "mpi4py", "shot.py", cwd=tmp_path)
    assert float(arrival) == pytest.approx(1.5 / 10 + 500 / 1510 + 0.01, abs=0.005)


def compile_as_told(page, libdir, folder):
    """Runs the page's command, and returns the last number that the program printed."""
    command = next(line for block in blocks(page, "sh") for line in block.splitlines() if "$(pkg-config" in line)
    printed = run("sh", "-c", command, cwd=folder, PKG_CONFIG_PATH=f"{libdir}/pkgconfig", LD_LIBRARY_PATH=str(libdir))
    return float(printed.split()[-1])


def test_the_readmes_c_program_warms_its_plate(libdir, tmp_path):
    (tmp_path / "plate.c").write_text(blocks("README.md", "c")[0])
    # Each side of a unit square is a slab, whose cold share is a Fourier series. Walls count double in the default dt.
    time = 20_000 * 0.9 / 6 / 300**2
    slab = sum(8 / (n * math.pi) ** 2 * math.exp(-((n * math.pi) ** 2) * time) for n in range(1, 99, 2))
    assert compile_as_told("README.md", libdir, tmp_path) == pytest.approx(100 * (1 - slab**2), abs=0.02)
    assert Image.open(tmp_path / "plate.png").size == (300, 300)


def test_the_c_tutorial_hears_its_pulse(libdir, tmp_path):
    (tmp_path / "echo.c").write_text(blocks("docs/c.md", "c")[0])
    # The wavelet's delay and 300 m of water. In two dimensions the peak comes a tenth of a period late.
    assert compile_as_told("docs/c.md", libdir, tmp_path) == pytest.approx(0.06 + 300 / 1500 + 0.004, abs=0.002)
    assert Image.open(tmp_path / "echo.png").size == (600, 300)


def test_the_command_for_fortran_works(libdir, tmp_path):
    shutil.copy(ROOT / "examples/embedding/plate.f90", tmp_path)
    # A square of side 20 has spread for a time of 100.
    centre = 20 + 480 * math.erf(10 / math.sqrt(4 * 100)) ** 2
    assert compile_as_told("docs/embedding.md", libdir, tmp_path) == pytest.approx(centre, rel=0.005)


PLATE = """
#include <stdio.h>
#include <stencil/stencil.h>
int main(void) {
    stencil_grid *grid; stencil_field *u; stencil_solver *heat; const char *text; double total;
    return stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {21, 30}), &grid) ||
        stencil_field_create(grid, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN)), &u) ||
        stencil_field_write(u, STENCIL_BOX(.shape = {2, 3}), STENCIL_NUMBER(1)) ||
        stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1), &heat) ||
        stencil_solver_step(heat, 5000) || stencil_field_reduce(u, STENCIL_MAX, &total) ||
        stencil_solver_describe(heat, &text) || printf("%s\\n%g", text, total * 21 * 30) < 0;
}
"""


@pytest.mark.slow
def test_the_contributors_equation_and_schedule_work(tmp_path):
    source = copy_source(tmp_path / "source")
    update, interface, constructor, program, schedule = blocks("docs/contributing.md", "c")
    (source / "kernels/update/fisher.cl").write_text(update)
    for path, text in {"physics/fisher/fisher.c": constructor, "schedule/squares/squares.c": schedule}.items():
        (source / "lib" / path).parent.mkdir()
        (source / "lib" / path).write_text(text)
        edit(source / "lib/meson.build", "'physics/heat/heat.c',", f"'physics/heat/heat.c', '{path}',")
    edit(source / "lib/schedule/schedulers.h", "X(stencil_march)", "X(stencil_march) X(stencil_squares)")
    (source / "front.c").write_text(program)
    edit(source / "kernels/meson.build", "'update/heat.cl',", "'update/heat.cl', 'update/fisher.cl',")
    edit(source / "include/stencil/solver.h", "/* ---- Checkpoints", interface + "/* ---- Checkpoints")
    build = build_for_debugging(source)
    run("cc", "front.c", "-Iinclude", "-Lbuild/lib", "-lstencil", "-o", "front", cwd=source)
    speed = run(source / "front", LD_LIBRARY_PATH=str(build / "lib")).split()[-1]
    assert float(speed) == pytest.approx(2 * math.sqrt(0.25), abs=0.03)
    (source / "plate.c").write_text(PLATE)
    run("cc", "plate.c", "-Iinclude", "-Lbuild/lib", "-lstencil", "-o", "plate", cwd=source)
    *description, total = run(source / "plate", LD_LIBRARY_PATH=str(build / "lib")).splitlines()
    assert "squares" in "".join(description)
    assert float(total) == pytest.approx(6, rel=1e-3)
    assert "function stencil_fisher_create" in (build / "packaging/stencil.f90").read_text()


def test_the_reference_is_that_of_the_headers_and_has_every_function():
    page = run(sys.executable, "-B", "-c", "import reference; print(reference.page(), end='')", cwd=ROOT / "tools")
    assert page == (ROOT / "docs/reference.md").read_text(), "run tools/reference.py"
    declared = "".join(header.read_text() for header in (ROOT / "include/stencil").iterdir())
    assert set(re.findall(r"STENCIL_API [^(\n]*?(stencil_\w+\()", declared)) <= set(re.findall(r"stencil_\w+\(", page))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_its_heading(page):
    text = re.sub(r"```.*?```", "", (ROOT / page).read_text(), flags=re.DOTALL)
    for link in re.findall(r'(?:\]\(|src=")([^)"]+)', text):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], link
