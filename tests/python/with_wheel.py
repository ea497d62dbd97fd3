"""The wheel that packaging/wheel has left in dist/, in an environment of its own."""

import re
import sys
import zipfile

import pytest

from outside import ROOT, run

(WHEEL,) = (ROOT / "dist").glob("*.whl")
PLATE = ROOT / "examples/embedding/plate.py"
REPORT = """
import libstencil as st
print(st.devices()[0].platform)
print(*{line.split()[-1] for line in open("/proc/self/maps") if ".so" in line})
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel") / "d\u00e9j\u00e0"
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", f"{WHEEL}[cpu]", "pyopencl", PYTHONPATH="")
    return folder


@pytest.fixture
def installed(folder):
    return lambda *arguments, **names: run(folder / "bin/python", *arguments, cwd=folder, PYTHONPATH="", **names)


def test_it_is_for_every_python_and_credits_what_it_holds():
    assert WHEEL.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    assert int(re.search(r'platform tag:\s+"manylinux_2_(\d+)_', run("auditwheel", "show", WHEEL))[1]) <= 28
    names = " ".join(zipfile.ZipFile(WHEEL).namelist())
    assert all(name in names for name in ("py.typed", "/libOpenCL-", "/libsegyio-", "licenses/segyio", "licenses/ocl"))


def test_the_systems_driver_is_taken_through_the_wheels_loader(installed):
    report = installed("-c", REPORT)
    assert report.startswith("Portable Computing Language")
    assert "libOpenCL-" in report
    assert "libintelocl" not in report


@pytest.mark.parametrize("entry", [None, "libgone.so"])
def test_without_a_driver_or_a_linker_the_extra_gives_the_same_answer(installed, tmp_path, entry):
    if entry:
        (tmp_path / "gone.icd").write_text(entry + "\n")
    bare = {"OCL_ICD_VENDORS": str(tmp_path), "PATH": ""}
    assert installed("-c", REPORT, **bare).startswith("Intel")
    own, expected = (float(text.split()[-1]) for text in (installed(PLATE, **bare), run(sys.executable, PLATE)))
    assert own == pytest.approx(expected, abs=1e-10)


def test_a_path_that_the_extra_cannot_work_from_is_named(folder, tmp_path):
    moved = folder.rename(folder.with_name("a new place"))
    try:
        with pytest.raises(AssertionError, match="from a path with a space"):
            run(moved / "bin/python", PLATE, PYTHONPATH="", OCL_ICD_VENDORS=str(tmp_path))
    finally:
        moved.rename(folder)


def test_segy_needs_nothing_of_the_systems(installed):
    program = """
import numpy as np, libstencil as st
values = np.arange(6.0).reshape(2, 3)
st.segy.write_image("values.sgy", values, spacing=1)
assert (np.fromfile("values.sgy", ">f4")[-3:] == values[1]).all()
"""
    assert re.findall(r"/(libsegyio.)", installed("-c", program + REPORT)) == ["libsegyio-"]


@pytest.mark.parametrize("first", ["st.devices()", "cl.get_platforms()"])
def test_it_works_on_a_queue_from_pyopencls_own_loader(installed, first):
    program = f"""
import pyopencl as cl, libstencil as st
{first}
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
print(st.Field(st.Grid(9, context=st.opencl.adopt(queue)), 2.0).sum())
"""
    assert installed("-c", program) == "18.0\n"


def test_it_shares_memory_with_pytorch_under_another_python(tmp_path):
    python = ROOT / "build/frameworks/bin/python"
    run(python, "-m", "pip", "install", "--no-deps", "--target", tmp_path, WHEEL)
    program = """
import torch, libstencil as st
field = st.Field(st.Grid(9), torch.arange(9.0))
print(field.sum(), torch.from_dlpack(field).sum().item(), st.__file__)
"""
    assert run(python, "-c", program, PYTHONPATH=str(tmp_path)).startswith(f"36.0 36.0 {tmp_path}")
