"""The kernels that a GPU gets, through GPUs' compilers. Those make much more of undefined code than a CPU's does."""

import os
import re
import shutil
import sys

import numpy as np
import pytest

import gpu_problems
import march_bits
from outside import run
from stand_in import stand_in

PROBLEMS = ["heat_on_a_rod", "plate", "plate_in_float16", "large_block", "block_on_two_devices", "domains"]
PROBLEMS += ["wave_on_a_string", "shot", "shot_on_pointwise", "shot_by_leapfrog", "shot_in_3d", "channel", "duct"]
PROBLEMS += ["stencil_of_two_stages", "yee_grid", "yee_grid_on_pointwise", "integers_with_checks", "formulas"]
PROBLEMS += ["picture", "gradient", "gradient_on_pointwise", "tape", "rays", "body", "melting_rod"]
PROBLEMS += ["warm_channel", "mesh"]
DEAR_ON_MESA = "block", "large_block", "shot_in_3d", "body", "tape", "warm_channel"
TARGETS = {
    "nvptx": (["--target=nvptx64-nvidia-nvcl", "-march=sm_90"], r"\bst\.global"),
    "amdgcn": (["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a"], r"\b(global|flat)_store"),
}
UNSET_IS_AN_ERROR = ["-Werror=uninitialized", "-Werror=conditional-uninitialized", "-Werror=return-type"]


@pytest.fixture
def launcher():
    found = os.environ.get("STENCIL_TEST_RUSTICL")
    return found or pytest.skip("neither STENCIL_TEST_RUSTICL nor ../shared/rusticl runs a program on Mesa's OpenCL")


@pytest.mark.parametrize("name", ["shots", "heat"])
def test_a_march_has_the_bits_of_pointwise_on_mesa(launcher, name):
    run(launcher, sys.executable, "-W", "ignore", march_bits.__file__, name)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.full] * (name in DEAR_ON_MESA)) for name in (*PROBLEMS, "block")]
)
def test_mesa_posing_as_a_gpu_gives_the_results_of_the_cpu(launcher, tmp_path, name):
    run(launcher, sys.executable, gpu_problems.__file__, tmp_path / "found.npz", name)
    with np.load(tmp_path / "found.npz") as stored:
        for found, expected in zip(stored.values(), getattr(gpu_problems, name)(), strict=True):
            # Mesa fuses no products, so the last bits differ.
            largest = np.abs(expected).max()
            assert largest > 0
            np.testing.assert_allclose(found, expected, rtol=0, atol=largest * (2e-3 if "16" in name else 1e-4))


def kernels(assembly):
    names = re.findall(r"(?:\.entry|\.amdhsa_kernel) (\w+)", assembly)
    return {
        name: re.search(rf"(?:\.entry {name}\(|^{name}:).*?(^}}|End function)", assembly, re.S | re.M)[0]
        for name in names
    }


def check_program(source, options):
    # The dialect silences the compiler, which would print on the host's stderr.
    text = source.read_text()
    assert '#pragma clang diagnostic ignored "-Weverything"' in text
    source.write_text(text.replace('#pragma clang diagnostic ignored "-Weverything"', ""))
    options = ["-cl-std=CL1.2", *(option for option in options if option != "-w")]
    for target, (flags, store) in TARGETS.items():
        command = ["clang-19", *flags, "-nogpulib", *options, *UNSET_IS_AN_ERROR, "-O2", "-S", source, "-o", "-"]
        found = kernels(run(*command))
        assert found
        for name, code in found.items():
            # The first has nothing to do in a model without points, and the second stores through a call.
            if name not in ("stencil_runs_visit", "stencil_refresh"):
                stores = re.search(f"{store}|vstore_half|write_image", code) is not None
                assert stores, f"{name} of {source} stores nothing for {target}"


@pytest.mark.parametrize("name", [*PROBLEMS, "block", "block_in_float64", "block_in_an_image"])
def test_clang_finds_nothing_unset_and_keeps_the_stores_for_nvidia_and_amd(tmp_path, name):
    if not shutil.which("clang-19"):
        pytest.skip("clang-19 is not installed")
    # Only the text of the steps is wanted, and PoCL takes long to launch it.
    posing = stand_in("d", folder=tmp_path, idle="stencil_stage") | {"STENCIL_AVOID": "read_write_images"}
    run(sys.executable, gpu_problems.__file__, tmp_path / "unused.npz", name, **posing)
    sources = sorted(tmp_path.glob("*.cl"))
    assert sources
    for source in sources:
        check_program(source, source.with_suffix(".options").read_text().split())
