"""Exports compile without warnings, as CUDA and as HIP, and what cannot be exported is refused."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import libstencil as st
from problems import Family, Problem

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(path for path in (ROOT / "examples").glob("*.py") if "\ndef build(" in path.read_text())
NVCC = ["-arch=sm_90", "-cubin", "-fmad=false", "-ftz=true"]
CLANG = ["-x", "hip", "--cuda-device-only", "-nogpulib", "-nogpuinc", "-nostdinc", "--offload-arch=gfx90a", "-O2", "-S"]
CLANG += ["-fgpu-flush-denormals-to-zero"]
COMPILERS = {"cuda": ("nvcc", NVCC), "hip": ("clang", CLANG)}
MATHS = "exp(u) + log(v) + pow(u, v) + sin(u) * tanh(v) + atan2(u, v) + erf(u) + sqrt(v) + floor(u) + fmin(u, a)"

slow = pytest.mark.slow


def find_compiler(name):
    return shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")


@pytest.fixture(params=COMPILERS)
def assert_compiles(request, tmp_path):
    name, flags = COMPILERS[request.param]
    compiler = find_compiler(name)
    if not compiler:
        pytest.skip(f"{name} is not installed")

    def check(compiled, kernels):
        source = compiled.source(request.param)
        (tmp_path / "export.cu").write_text(source)
        command = [compiler, *flags, "export.cu", "-o", "compiled"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (result.returncode, result.stdout + result.stderr) == (0, "")
        for kernel in kernels:
            assert kernel.encode() in (tmp_path / "compiled").read_bytes()

    return check


def stages(solver):
    return [launch.kernel for launch in solver.export("cuda").launches]


def plate(dtype="float32", shape=(12, 20), **options):
    return st.Field(st.Grid(shape), 1.0, dtype=dtype, **options)


@pytest.mark.parametrize(
    "family",
    [
        Family(1, "float64", varying=False),
        pytest.param(Family(3, "float32", varying=False, equal_spacing=True), marks=slow),
        pytest.param(Family(2, "float16"), marks=slow),
        pytest.param(Family(1, "float32", 16, layered=(0,)), marks=slow),
        pytest.param(Family(2, "float64", 2, varying=False), marks=slow),
        pytest.param(Family(2, "float16", 4, layered=(0, 1)), marks=slow),
        pytest.param(Family(3, "float32", 8, layered=(0, 1, 2)), marks=slow),
    ],
    ids=str,
)
def test_a_built_in_model_compiles(assert_compiles, family):
    solver = Problem(family, 0).create()
    assert_compiles(solver, stages(solver))


@slow
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_compiles(assert_compiles, path):
    pytest.importorskip("matplotlib")
    solver = runpy.run_path(str(path))["build"]()
    assert_compiles(solver, stages(solver))


@slow
def test_a_map_a_reduction_and_a_where_compile(assert_compiles):
    def over(dtype, shape):
        grid = st.Grid(shape)
        return {"fields": {name: st.Field(grid, dtype=dtype) for name in "uv"}, "params": {"a": 2.0}}

    given = over("float32", (12, 20))
    helper = "real twice(real x) { return 2 * x; }"
    assert_compiles(st.Map(given["fields"]["u"], f"twice({MATHS})", preamble=helper, **given), ["stencil_map"])
    largest = st.Reduction(MATHS, combine="fmax(x, y)", identity=-np.inf, **over("float64", (4, 5, 6)))
    assert_compiles(largest, ["stencil_fold"])
    assert_compiles(st.Where("u > a * coord(0)", **over("float16", (50,))), ["stencil_mark", "stencil_gather"])


@slow
def test_the_names_that_opencl_has_without_a_header_and_those_that_cpp_has_taken_compile(assert_compiles):
    code = """
        uint new = u(0) > FLT_EPSILON; uchar class = u(1) < FLT_MAX; size_t this = u(-1) > INT_MIN;
        u_next = weights[new] + norm(class + this) * M_PI + FLT_MIN;
    """
    preamble = "const real weights[] = {1, 2.5}; real norm(real x) { return x * x; }"
    rule = st.Stencil(code, fields={"u": plate(shape=(40,), boundary=st.Periodic())}, preamble=preamble)
    assert_compiles(rule, stages(rule))


@slow
def test_the_gpu_command_stores_ptx_that_neither_fuses_nor_keeps_subnormals(tmp_path):
    if not find_compiler("nvcc"):
        pytest.skip("nvcc is not installed")
    subprocess.run([sys.executable, ROOT / "tests/gpu/cuda_export.py", "--store", "--small", tmp_path], check=True)
    stored = [path.read_text() for path in tmp_path.glob("*.ptx")]
    assert len(stored) == 3
    for ptx in stored:
        assert ".entry stencil_stage_0" in ptx
        # Without the explicit rounding, the driver would be free to fuse it.
        assert set(re.findall(r"\bmul[.\w]*\.f32", ptx)) == {"mul.rn.ftz.f32"}


@slow
def test_an_export_does_not_depend_on_the_schedule_or_the_values():
    def wave(velocity, **options):
        return st.Wave(plate(boundary=st.Absorbing(4)), velocity=np.full((12, 20), velocity), dt=0.1, **options)

    stepped = wave(1.0, schedule="wavefront")
    stepped.step(3)
    assert stepped.source("cuda") == wave(2.0, schedule="pointwise").source("cuda")


def test_an_unknown_language_is_refused():
    heat = st.Heat(plate(), diffusivity=1.0)
    for call, language in (heat.source, "metal"), (heat.export, "opencl"), (heat.export, 1):
        with pytest.raises(st.ArgumentError, match="language"):
            call(language)


def test_an_array_that_is_not_there_is_refused():
    export = st.Heat(plate(), diffusivity=1.0).export("hip")
    for index in -1, len(export.arrays):
        with pytest.raises(st.ArgumentError, match=f"there is no array {index}"):
            export.read(index)


@slow
def test_an_export_is_not_read_after_a_number_has_become_an_array():
    heat = st.Heat(plate(), diffusivity=1.0)
    export = heat.export("cuda")
    heat.set(diffusivity=np.full((12, 20), 0.5))
    with pytest.raises(st.ArgumentError, match="export it again"):
        export.read(0)
    assert (heat.export("cuda").read(0) == 1).all()


@slow
def test_a_field_of_another_type_that_is_read_at_neighbours_is_refused():
    u = plate()
    rule = st.Stencil("u_next = k(0, 1);", fields={"u": u, "k": st.Field(u.grid, dtype="float16")})
    with pytest.raises(st.UnsupportedError, match="k is read at neighbours, so to be exported it must be float32"):
        rule.export("cuda")


def test_more_blocks_than_cuda_allows_are_refused():
    heat = st.Heat(plate(shape=(70_000, 2)), diffusivity=1.0, schedule="march", tiling=st.Tiling(block=(1, 16)))
    with pytest.raises(st.UnsupportedError, match="over 65535 blocks"):
        heat.export("cuda")


@slow
def test_float16_values_that_need_their_scale_are_refused():
    heat = st.Heat(st.Field(st.Grid((12, 20)), 1e6, dtype="float16"), diffusivity=1.0)
    with pytest.raises(st.UnsupportedError, match="65504"):
        heat.export("cuda").read(0)
