"""The CUDA back end, with the real NVRTC, in processes on the stand-in for the driver."""

import ctypes
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import cuda_stand_in
import gpu_problems
import libstencil as st
from outside import ROOT, run

Python = Callable[..., str]
slow = pytest.mark.slow

FAILURE = """
try:
    st.Field(st.Grid(4))
except st.Error as error:
    print(type(error).__name__, error)
"""
SUM = "print(st.Field(st.Grid(4), 2).sum(), st.Context().devices[0].backend)"
BACK_ENDS = "print(*(device.backend for device in st.devices()), st.Context().devices[0].backend)"


@pytest.fixture(scope="module")
def cuda() -> dict[str, str]:
    if reason := cuda_stand_in.lack():
        pytest.skip(reason)
    return cuda_stand_in.build()


@pytest.fixture
def listed() -> list[str]:
    """What OpenCL lists here, where that is all."""
    if any((device.backend, device.kind) != ("opencl", "cpu") for device in st.devices()):
        pytest.skip("it needs a machine with only OpenCL's CPU")
    return ["opencl"] * len(st.devices())


def run_tests(cuda: dict[str, str], *arguments: str, **settings: str) -> None:
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", *arguments]
    summary = run(*command, cwd=ROOT / "tests/python", **cuda | settings).splitlines()[-1]
    assert "passed" in summary
    assert "skipped" not in summary


def test_a_missing_driver_is_named(python: Python) -> None:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        found = python(FAILURE, STENCIL_BACKEND="cuda")
        assert found.startswith("NoDeviceError no CUDA device found: NVIDIA's driver could not be loaded (libcuda.so.1")
    else:
        pytest.skip("this machine has NVIDIA's driver")


def test_an_unknown_back_end_is_refused(python: Python) -> None:
    assert 'STENCIL_BACKEND is "metal": give opencl or cuda' in python(FAILURE, STENCIL_BACKEND="metal")


@slow
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"HOST_CUDA_DEVICES": "0"}, "could not start, with CUDA_ERROR_NO_DEVICE"),
        ({"HOST_CUDA_VERSION": "11080"}, "is for CUDA 11.8, and libstencil needs 12.0"),
        ({"HOST_CUDA_VERSION": "12040"}, "is for CUDA 12.4, which is older than NVRTC 13"),
        ({"HOST_CUDA_ARCHITECTURE": "70"}, "is sm_70, and NVRTC 13"),
        ({"STENCIL_NVRTC": "/nowhere/libnvrtc.so"}, "STENCIL_NVRTC names no library"),
        ({"STENCIL_NVRTC": "libm.so.6"}, "it lacks nvrtcVersion"),
    ],
    ids=str,
)
def test_a_driver_and_a_compiler_that_do_not_serve_are_named(
    python: Python, cuda: dict[str, str], settings: dict[str, str], cause: str
) -> None:
    if "NVRTC 13" in cause and not str(cuda_stand_in.find_nvrtc()).endswith("13"):
        pytest.skip("it needs NVRTC 13")
    found = python(FAILURE, **cuda | settings)
    assert found.startswith("NoDeviceError")
    assert cause in found


@pytest.fixture
def hidden_nvrtc(cuda: dict[str, str], tmp_path: Path) -> dict[str, str]:
    """A process that can load NVRTC only from below `tmp_path`."""
    (tmp_path / "hide.c").write_text(f"""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <string.h>
        void *dlopen(const char *name, int mode) {{
            void *(*real)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
            return name && strstr(name, "libnvrtc.so") && !strstr(name, "{tmp_path}") ? 0 : real(name, mode);
        }}""")
    run("cc", "-shared", "-fPIC", tmp_path / "hide.c", "-o", tmp_path / "hide.so", "-ldl")
    return cuda | {"LD_PRELOAD": str(tmp_path / "hide.so"), "STENCIL_NVRTC": ""}


@slow
def test_a_missing_nvrtc_is_named_and_its_wheel_is_found(
    python: Python, hidden_nvrtc: dict[str, str], cuda: dict[str, str], tmp_path: Path
) -> None:
    assert 'was not found: pip install "libstencil[cuda' in python(FAILURE, **hidden_nvrtc)
    nvrtc, folder = cuda_stand_in.find_nvrtc(), tmp_path / "nvidia/cu13/lib"
    assert nvrtc
    folder.mkdir(parents=True)
    (folder / nvrtc.name).symlink_to(cuda["STENCIL_NVRTC"])
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    assert python(SUM, **hidden_nvrtc, PYTHONPATH=path) == "8.0 cuda"


@slow
def test_a_gpu_without_nvrtc_is_not_the_default_and_the_command_says_why(
    python: Python, hidden_nvrtc: dict[str, str], listed: list[str]
) -> None:
    both = hidden_nvrtc | {"STENCIL_BACKEND": ""}
    assert python(BACK_ENDS, **both).split() == [*listed, "cuda", "opencl"]
    assert "cannot be opened: CUDA needs NVIDIA's compiler" in run(sys.executable, "-m", "libstencil", **both)


@slow
def test_cuda_serves_a_gpu_that_opencl_does_not_reach(python: Python, cuda: dict[str, str], listed: list[str]) -> None:
    both = cuda | {"STENCIL_BACKEND": ""}
    assert python(BACK_ENDS, **both).split() == [*listed, "cuda", "cuda"]
    assert python(BACK_ENDS, **cuda | {"STENCIL_BACKEND": "opencl"}).split() == [*listed, "opencl"]
    assert python(SUM, **both, OCL_ICD_VENDORS=str(cuda_stand_in.BUILT)) == "8.0 cuda"


@slow
def test_a_gpu_that_both_reach_is_opencls_unless_cuda_is_asked_for(
    python: Python, cuda: dict[str, str], listed: list[str]
) -> None:
    twin = cuda | {"HOST_CUDA_NAME": st.devices()[0].name}
    assert python(BACK_ENDS, **twin).split() == ["cuda", "cuda"]
    program = f"""
        import sys
        sys.path.append({str(Path(__file__).parent)!r})
        from on_cuda import ByInterface
        {BACK_ENDS}
        print(st.Field(st.Grid(3), ByInterface(np.arange(3.0))).read()[2])
        try:
            st.cuda.adopt(0)
        except st.UnsupportedError as error:
            print(error)
    """
    back_ends, value, refusal = python(program, **twin | {"STENCIL_BACKEND": ""}).splitlines()
    assert (back_ends.split(), value) == ([*listed, "opencl"], "2.0")
    assert "set STENCIL_BACKEND=cuda" in refusal


@slow
@pytest.mark.parametrize(("architecture", "kind"), [("75", "cubins"), ("120", "cubins"), ("990", "ptx")])
def test_a_gpu_gets_machine_code_unless_it_is_newer_than_nvrtc(
    python: Python, cuda: dict[str, str], architecture: str, kind: str
) -> None:
    program = f"{SUM}\nimport ctypes\nprint(ctypes.CDLL('libcuda.so.1').host_cuda_tally(b'{kind}'))"
    assert python(program, **cuda, HOST_CUDA_ARCHITECTURE=architecture).split() == ["8.0", "cuda", "1"]


@slow
def test_the_cache_is_used_mended_bounded_and_optional(python: Python, cuda: dict[str, str], tmp_path: Path) -> None:
    folder = tmp_path / "new/cache"

    def run_with(cache: object) -> None:
        assert python(SUM, **cuda | {"STENCIL_CUDA_CACHE": str(cache), "XDG_CACHE_HOME": str(tmp_path)}) == "8.0 cuda"

    run_with("")
    assert not list(tmp_path.iterdir())
    run_with(folder)
    (entry,) = folder.iterdir()
    whole, inode = entry.read_bytes(), entry.stat().st_ino
    run_with(folder)
    assert entry.stat().st_ino == inode
    for name in "old.stencil-kernel", "the user's":
        with (folder / name).open("wb") as file:
            file.truncate(300 << 20)
        os.utime(folder / name, (0, 0))
    for damaged in whole[:-100], whole[:-100] + bytes(100):
        entry.write_bytes(damaged)
        run_with(folder)
        assert entry.read_bytes() == whole
    assert set(folder.iterdir()) == {entry, folder / "the user's"}
    run_with(entry / "below a file")


@slow
def test_streams_graphs_failures_and_shared_memory(cuda: dict[str, str]) -> None:
    run_tests(cuda, "on_cuda.py", HOST_CUDA_DEVICES="2", HOST_CUDA_GROUPS="99")


EVERY_KIND = ["heat_on_a_rod", "plate_in_float16", "block_in_an_image", "block_on_two_devices", "body", "melting_rod"]
EVERY_KIND += ["wave_on_a_string", "shot_by_leapfrog", "domains", "stencil_of_two_stages", "integers_with_checks"]
EVERY_KIND += ["channel", "duct", "warm_channel", "mesh", "formulas", "picture", "gradient_on_pointwise", "tape"]
EVERY_KIND += ["rays", "solid", "light", "lossy_wave", "stencil_in_layers"]


@slow
@pytest.mark.parametrize("name", EVERY_KIND)
def test_each_kind_of_kernel_gives_opencls_results(cuda: dict[str, str], tmp_path: Path, name: str) -> None:
    run(sys.executable, gpu_problems.__file__, tmp_path / "found.npz", name, **cuda)
    with np.load(tmp_path / "found.npz") as stored:
        for found, expected in zip(stored.values(), getattr(gpu_problems, name)(), strict=True):
            # A CPU fuses users' products, has its own maths, and sums in another order.
            largest = np.abs(expected).max()
            assert largest > 0
            np.testing.assert_allclose(found, expected, rtol=0, atol=largest * (2e-3 if "16" in name else 1e-4))


@slow
@pytest.mark.parametrize("name", ["gpu_defaults", "test_conformance", "test_images", "test_bandwidth"])
def test_the_quick_conformance_tests_pass(cuda: dict[str, str], name: str) -> None:
    run_tests(cuda, f"{name}.py", "-m", "not slow and not full", "-k", "not own_choices and not large")


@pytest.mark.full
@pytest.mark.parametrize(
    "name", ["conformance", "properties", "snapshots", "formulas", "fluid_schedules", "random_stencils", "render"]
)
def test_the_other_conformance_tests_pass(cuda: dict[str, str], name: str) -> None:
    run_tests(cuda, f"test_{name}.py", "-m", "not full")


@slow
def test_the_gpu_commands_first_measurement_runs(cuda: dict[str, str]) -> None:
    rows = run(sys.executable, ROOT / "tests/gpu/shares.py", "--small", "--probe", "absent.cl", **cuda).splitlines()
    assert "through cuda: the copy bound is" in rows[0]
    assert [row.split()[0] for row in rows[2:6]] == ["heat", "wave", "shot", "fluid"]
    assert rows[6:] == ["There is no absent.cl, so no probe was run."]
