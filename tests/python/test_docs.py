"""The code in the docs runs, their links lead somewhere, and the references have every name."""

import math
import re
import shlex
import shutil
import sys
import textwrap
from collections import Counter
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest
from PIL import Image

import libstencil as st
from outside import ROOT, blocks, build_for_debugging, copy_source, edit, run
from test_ranks import MPIEXEC

PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted((ROOT / "docs").glob("*.md")))]

SEGY = """
def write_files():
    import numpy as np
    import libstencil as st

    st.segy.write_image("velocity.sgy", np.full((30, 20), 2000.0), spacing=20)
    sources, receivers = [(100.0, 20.0), (400.0, 20.0)], [(200.0, 20.0), (300.0, 20.0)]
    data = st.Survey(st.Grid((30, 20), spacing=20), sources, receivers, st.ricker(10, 1e-3, 300), 1e-3).model(2050.0)
    st.segy.write_gathers("shots.sgy", data, sources, receivers, sample_interval=1e-3)
    return data

written = write_files()
"""
# The files and functions that a page takes for granted, and what must hold after them.
AROUND = {
    "README.md": ("", "assert abs(line.traces[0].argmax() * wave.dt - (1.5 / 10 + 2000 / 1500 + 0.01)) < 0.005"),
    "docs/checkpoints.md": ("", "assert line.traces.shape == (1, 100_000)"),
    "docs/embedding.md": ("", "assert abs(u.max() - 100) < 1e-3"),
    "docs/export.md": (
        "end, launches, upload = 8, [], lambda values: values.copy()\nlaunch = lambda *given: launches.append(given)",
        "assert sum(given[-1] for given in launches) == end * len(export.launches)",
    ),
    "docs/fluids.md": (
        "",
        "assert probe.traces.shape == (2, 1000) and abs(drag / 5.5795 - 1) < 0.005 and warm.max() > 300",
    ),
    "docs/gpu.md": ("", "assert tuning.timed > 0"),
    "docs/gradients.md": (
        "",
        """
        assert np.isclose((product * bump).sum(), (scattered[line] ** 2.0).sum(), rtol=1e-3, atol=0)
        assert np.isclose(by_wavelet @ st.ricker(15.0, wave.dt, 250), (line.traces**2.0).sum(), rtol=1e-3, atol=0)
        """,
    ),
    "docs/heat.md": (
        "",
        "assert heat.time == 600 and 0 < probes.traces.max() - 300 < 100 and gradients['source'].any()",
    ),
    "docs/imaging.md": (
        SEGY,
        """
        assert result.fun < objective(start)[0] / 2
        assert abs(reflector[30].argmin() * 20 - 400) <= 40  # Below that depth, 1 / c^2 is less.
        """,
    ),
    "docs/python.md": ("", "assert 20 < probe.traces[1, -1] < probe.traces[0, -1] < 100"),
    "docs/results.md": ("", "assert pixels.shape == (400, 800, 4)"),
    "docs/segy.md": (SEGY, "assert (st.segy.Gathers('doubled.sgy')[1] == 2 * written[1]).all()"),
    "docs/shapes.md": ("", "assert abs((distance < 0).sum() * 0.002**3 / (8 / 3 * 0.04**3) - 1) < 0.1"),
    "docs/stencils.md": ("", "assert len(cells) > 0 and result.steps > 0"),
    "docs/waves.md": ("", "assert array.traces.max() > 1e3 and geophones.traces.any() and antenna.traces.any()"),
}


def test_every_program_is_run():
    assert {page for page in PAGES if blocks(page, "python")} == {*AROUND, "docs/clusters.md"}
    found = Counter(
        (page, language)
        for page in PAGES
        for language in re.findall(r"^ *```+(\S+)", (ROOT / page).read_text(), re.MULTILINE)
        # The reference's blocks are the headers' own declarations.
        if language not in ("python", "sh", "text") and page != "docs/reference.md"
    )
    assert found == {
        ("README.md", "c"): 1,
        ("docs/c.md", "c"): 1,
        ("docs/clusters.md", "c"): 1,  # By test_install.py.
        ("docs/contributing.md", "c"): 5,
        ("docs/gradients.md", "py"): 1,  # By with_autodiff.py, which has the frameworks.
    }


@pytest.mark.slow
@pytest.mark.parametrize("page", [pytest.param(p, marks=[pytest.mark.slow] * (p != "README.md")) for p in AROUND])
def test_the_python_on_each_page_runs(tmp_path, page):
    before, after = map(textwrap.dedent, AROUND[page])
    (tmp_path / "page.py").write_text("\n".join([before, *blocks(page, "python"), after]))
    run(sys.executable, "page.py", cwd=tmp_path, **{"XDG_CACHE_HOME": str(tmp_path)} if "gpu" in page else {})


@pytest.mark.slow
def test_the_python_for_devices_and_clusters_runs(tmp_path):
    devices, ranks = blocks("docs/clusters.md", "python")
    program = f"{devices}print(grid.parts)"
    assert run(sys.executable, "-c", program, POCL_DEVICES="pthread pthread") == "(2, 1, 1)\n"
    (tmp_path / "run").mkdir()
    (tmp_path / "run/shot.py").write_text(ranks)
    # Slurm's script runs it, with two ranks on this machine in place of a cluster's.
    srun = f'srun() {{ {shlex.join([*MPIEXEC, "-n", "2", sys.executable])} "${{@:2}}"; }}\n'
    arrival = run("bash", "-ec", srun + blocks("docs/clusters.md", "sh")[0], SCRATCH=str(tmp_path))
    assert float(arrival) == pytest.approx(1.5 / 10 + 500 / 1510 + 0.01, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["mesh.py", "elastic_inversion.py --shots 1 --iterations 1"])
def test_the_gallerys_longest_programs_run(tmp_path, command):
    """test_examples.py checks the answers of these two only under --full."""
    name, *arguments = command.split()
    run(sys.executable, ROOT / "examples" / name, *arguments, cwd=tmp_path)
    assert len(list(tmp_path.glob("*.png"))) == 1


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


def public_names():
    modules = {"": st, **{f"{name}.": getattr(st, name) for name in ("segy", "opencl", "cuda", "bandwidth")}}
    names = {prefix + name for prefix, module in modules.items() for name in module.__all__}
    return {name for name in names if f"{name}." not in modules} | {"torch.run", "jax.run"}


def test_the_python_reference_lists_every_public_name_once():
    lists = re.findall(r"^Names: .*?\.$", (ROOT / "docs/python_reference.md").read_text(), re.DOTALL | re.MULTILINE)
    assert sorted(re.findall(r"`(.*?)`", "".join(lists))) == sorted(public_names())


@pytest.mark.parametrize("contents", ["README.md", "docs/index.md"])
def test_the_contents_have_every_page(contents):
    linked = set(re.findall(r"(\w+\.md)\)", (ROOT / contents).read_text()))
    assert {page.name for page in (ROOT / "docs").glob("*.md")} - {"index.md"} <= linked


class Page(HTMLParser):
    """A page of the site: its anchors, and the addresses that it links to or loads."""

    def __init__(self, path):
        super().__init__()
        self.anchors, self.addresses = set(), set()
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.anchors |= {value for name, value in attrs if name == "id"}
        self.addresses |= {(tag, value) for name, value in attrs if name in ("href", "src")}


@pytest.mark.slow
def test_the_site_has_no_broken_link_and_loads_nothing_from_the_network():
    run(ROOT / "docs/build")
    site = (ROOT / "build/site").resolve()
    # A server shows 404.html at any address, so its links start from the server's root.
    pages = {path: Page(path) for path in site.rglob("*.html") if path.name != "404.html"}
    for path, page in pages.items():
        for tag, address in page.addresses:
            parts = urlsplit(address)
            if parts.scheme or parts.netloc:
                assert tag == "a", f"{path} loads {address}"
                continue
            target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
            assert target.is_file(), f"{path} links to {address}"
            assert target.is_relative_to(site), f"{path} links to {address}"
            assert not parts.fragment or unquote(parts.fragment) in pages[target].anchors, f"{path} links to {address}"
    for sheet in site.rglob("*.css"):
        assert not re.search(r"""(url\(|@import )['"]?(https?:)?//""", sheet.read_text()), sheet
    assert {f"libstencil.{name}" for name in public_names()} <= pages[site / "python_reference.html"].anchors
    assert site / "source/examples/shot.py.html" in pages
