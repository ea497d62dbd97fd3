"""CUDA exports, run on the host by a stand-in for the driver, against the same work under OpenCL."""

import ctypes
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import libstencil as st
import random_flows
from host_cuda import TESTS, Host, cuda, has_float16
from problems import QUICK, Family, Problem
from random_stencils import Case, Program

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    if not shutil.which("g++"):
        pytest.skip("the stand-in for CUDA's driver needs g++")
    return Host(tmp_path_factory.mktemp("host_cuda"))


@pytest.fixture(autouse=True)
def round_as_a_gpu_does(monkeypatch):
    monkeypatch.setenv("STENCIL_AVOID", "fused_products")


def need(dtype):
    if dtype == "float16" and not has_float16():
        pytest.skip("this g++ has no _Float16")


def assert_same_fields(exported, solver):
    """Exports fuse, so a device that does not can only come close. They also lack float16's scale."""
    for name, field in solver.fields.items():
        ours, theirs = exported.field(name), field.read()
        if field.dtype != "float16" and "#define STENCIL_HAS_FMA 1" in solver.source():
            np.testing.assert_array_equal(ours, theirs, err_msg=name)
            assert ours.tobytes() == theirs.tobytes()
        else:
            rounding = np.finfo(field.dtype).eps * (2 if field.dtype == "float16" else 100) * np.abs(theirs).max()
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=rounding, equal_nan=False, err_msg=name)


def assert_goes_on_alike(host, solver, before):
    """Seven steps end in a launch that takes fewer than it could."""
    solver.step(before)
    export = solver.export("cuda")
    with host.load(export.source) as module:
        exported = cuda.ExportedSolver(module, solver, export)
        for steps in 7, 2:
            exported.step(steps)
            solver.step(steps)
            assert_same_fields(exported, solver)


HALVES = [Family(2, "float16"), Family(2, "float16", 4, layered=(0, 1)), Family(1, "float16", 8)]
FAMILIES = [pytest.param(family, marks=() if n in (1, 9) else slow) for n, family in enumerate(QUICK + HALVES)]


@slow
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_an_exported_model_goes_on_as_opencl_does(host, family):
    need(family.dtype)
    for seed in range(2):
        problem = Problem(family, seed, longest={1: [400], 2: [45, 300], 3: [8, 14, 40]}[family.ndim])
        if "power" in problem.inputs:
            problem.inputs["power"] = 0.75
        assert_goes_on_alike(host, problem.create(), before=3 * seed)


PROGRAMS = [Program(seed) for seed in range(10)] + [Program(seed, "float16") for seed in (0, 3)]


@slow
@pytest.mark.parametrize("program", [pytest.param(p, marks=slow if n else ()) for n, p in enumerate(PROGRAMS)], ids=str)
def test_an_exported_random_stencil_goes_on_as_opencl_does(host, program):
    need(program.dtype)
    for seed in range(2):
        assert_goes_on_alike(host, Case(program, seed).create(), before=3 * seed)


@slow
@pytest.mark.parametrize("storage", ["buffer", "image"])
def test_an_export_takes_the_tiling_of_a_march_and_reads_any_storage(host, storage):
    rng, tiling = np.random.default_rng(1), st.Tiling(steps=3, block=(5, 14))
    walls = [(st.Dirichlet(1), st.Fixed(2)), (st.Neumann(0), st.Dirichlet(np.arange(24.0)))]
    u = st.Field(st.Grid((24, 46)), rng.random((24, 46)), boundary=walls, storage=storage)
    solver = st.Heat(u, diffusivity=rng.uniform(1, 2, (24, 46)), schedule="march", tiling=tiling)
    export = solver.export("cuda")
    assert (export.most_steps, export.launches[0].block) == (3, (7, 1, 1))
    assert [launch.kernel for launch in export.launches] == ["stencil_stage_0", "stencil_edges_0"]
    assert_goes_on_alike(host, solver, before=2)


@slow
def test_an_export_keeps_a_coefficient_that_varies_along_one_axis(host):
    u = st.Field(st.Grid((9, 20)), np.random.default_rng(1).random((9, 20)))
    heat = st.Heat(u, conductivity=np.linspace(1, 2, 20), capacity=np.linspace(1, 2, 9)[:, np.newaxis])
    assert_goes_on_alike(host, heat, 0)


@slow
@pytest.mark.parametrize(("side", "past", "steps"), [(st.Periodic(), "u_prev", 1), (st.Neumann(0.5), "u", 4)], ids=str)
def test_time_position_and_the_past_hold_through_a_launch(host, side, past, steps):
    grid, rng = st.Grid((20, 33), spacing=(0.5, 0.25), origin=(1, -2)), np.random.default_rng(0)
    fields = {name: st.Field(grid, rng.random(grid.shape), boundary=side) for name in "uk"}
    code = f"u_next = 0.5 * {past} + 0.01 * k(0, 1) * laplace(u) + gain * t * coord(0) - coord(1);"
    solver = st.Stencil(code, fields=fields, params={"gain": 0.3}, dt=0.1)
    assert solver.export("cuda").most_steps == steps
    assert_goes_on_alike(host, solver, before=1)


@slow
def test_an_exported_shot_has_strips_and_two_walks_under_a_free_surface(host):
    rng, sides = np.random.default_rng(0), [st.Absorbing(3), st.Periodic(), (st.FreeSurface(), st.Absorbing(4))]
    u = st.Field(st.Grid((15, 17, 41)), rng.random((15, 17, 41)), boundary=sides)
    options = {"order": 4, "dt": 0.1, "schedule": "march", "tiling": st.Tiling(block=(5, 4, 16))}
    wave = st.Wave(u, velocity=rng.uniform(1, 2, (15, 17, 41)), **options)
    assert [launch.block for launch in wave.export("cuda").launches[:2]] == [(4, 4, 1)] * 2
    assert_goes_on_alike(host, wave, before=1)


@slow
def test_the_numbers_that_the_comment_names_can_change_between_launches(host):
    power = [1.0, 0.25, 3.0]
    heat = st.Heat(st.Field(st.Grid((9, 20))), diffusivity=1.0, source=2.0, power=power)
    rule = st.Stencil("u_next = u(0) * a + b;", fields={"u": st.Field(st.Grid((40,)), 1.0)}, params={"a": 2, "b": 0})
    for solver, name in (heat, "the power"), (rule, "b"):
        export = solver.export("cuda")
        index = int(re.search(rf"numbers\[(\d+)\] is {name}\b", export.source)[1])
        with host.load(export.source) as module:
            exported, numbers = cuda.ExportedSolver(module, solver, export), export.read(len(export.arrays) - 1)
            for numbers[index] in power:
                module.write(exported.memory[-1], numbers)
                exported.step(1)
                if solver is rule:
                    rule.set(b=numbers[index])
                solver.step(1)
            assert_same_fields(exported, solver)


class Commented:
    """A formula's export, used by its top comment alone."""

    def __init__(self, module, source, values):
        self.module, self.comment = module, source[: source.index("*/")]
        self.named = {}
        for dtype, pointer, name in re.findall(r"^ \*   (float\d+)( \*)?: (.*)$", self.comment, re.MULTILINE):
            value = np.asarray(values[name], dtype)
            self.named[name] = module.upload(value) if pointer else np.ctypeslib.as_ctypes(value.copy())
        self.shared = list(self.named.values())
        self.launches = re.findall(r"(\w+)<<<(\d+), (\d+)>>>\((.*)\);", self.comment)

    def allocate(self, name, words, dtype, fill):
        count = int(re.search(rf"`{name}` is (\d+) {words}", self.comment)[1])
        self.named[name] = self.module.upload(np.full(count, fill, dtype))
        return count

    def launch_next(self):
        kernel, blocks, threads, words = self.launches.pop(0)
        arguments = []
        for word in words.split(", "):
            literal = ctypes.c_longlong(int(word[:-2])) if word.endswith("LL") else None
            arguments += self.shared if word == "..." else [self.named.get(word, literal)]
        self.module.launch(kernel, (int(blocks), 1, 1), (int(threads), 1, 1), arguments)


def draw(shape, dtype):
    """Values that every type holds exactly, and fields of them."""
    need(dtype)
    grid, rng = st.Grid(shape, spacing=0.5, origin=-1.0), np.random.default_rng(1)
    values = {name: rng.integers(-64, 64, shape) / 16 for name in ("u", "unread", "v")}
    return values | {"a": 0.75}, {name: st.Field(grid, cells, dtype=dtype) for name, cells in values.items()}


def cases(quick):
    shapes = [((37, 71), "float32"), ((3, 5, 1100), "float64"), ((5000,), "float16")]
    return pytest.mark.parametrize(
        ("shape", "dtype"), [pytest.param(*case, marks=() if n < quick else slow) for n, case in enumerate(shapes)]
    )


@cases(quick=1)
def test_an_exported_map_writes_what_opencl_does(host, shape, dtype):
    values, fields = draw(shape, dtype)
    out = st.Field(fields["u"].grid, dtype=dtype)
    formula = st.map(out, f"fmax(a * u, v) + coord({len(shape) - 1}) * spacing(0)", fields=fields, params={"a": 0.75})
    with host.load(formula.source("cuda")) as module:
        export = Commented(module, formula.source("cuda"), values | {"the output": np.full(shape, np.nan)})
        export.launch_next()
        np.testing.assert_array_equal(module.read(export.named["the output"], shape, dtype), out.read())


@cases(quick=0)
def test_an_exported_reduction_gives_what_opencl_does(host, shape, dtype):
    """The sum is exact, so its order does not matter."""
    values, fields = draw(shape, dtype)
    options = {"combine": "fmax(x, y)", "identity": -np.inf} if dtype == "float64" else {}
    formula = st.Reduction("a * u - v - 20", fields=fields, params={"a": 0.75}, **options)
    with host.load(formula.source("cuda")) as module:
        export = Commented(module, formula.source("cuda"), values)
        export.allocate("partials", "doubles", np.float64, np.nan)
        export.launch_next()
        export.launch_next()
        assert module.read(export.named["partials"], (), np.float64) == formula.run()


@cases(quick=0)
def test_an_exported_where_lists_what_opencl_does(host, shape, dtype):
    values, fields = draw(shape, dtype)
    formula = st.Where("u > a * v + coord(0) / 1024", fields=fields, params={"a": 0.75})
    with host.load(formula.source("cuda")) as module:
        export = Commented(module, formula.source("cuda"), values)
        shares = export.allocate("counts", "long longs that start as zeros", np.int64, 0)
        export.allocate("marks", "unsigned ints", np.uint32, 12345)
        export.launch_next()
        sums = module.read(export.named["counts"], shares, np.int64).cumsum()
        module.write(export.named["counts"], sums)
        listed = np.full((sums[-1], int(re.search(r"`list` gets n x (\d)", export.comment)[1])), -1, np.int64)
        export.named |= {"n": ctypes.c_longlong(sums[-1]), "list": module.upload(listed)}
        export.launch_next()
        assert len(listed) > 0
        np.testing.assert_array_equal(module.read(export.named["list"], listed.shape, np.int64), formula.run())


@slow
def test_the_gpu_command_compares_stored_kernels_with_opencl_and_fails_on_a_wrong_one(host, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(TESTS / "gpu")
    import cuda_export

    def run():
        command = [sys.executable, cuda_export.__file__, tmp_path, "--small", "--pairs", "1", "--steps", "5"]
        folders = os.pathsep.join(filter(None, [str(host.folder), os.environ.get("LD_LIBRARY_PATH")]))
        return subprocess.run(command, env=os.environ | {"LD_LIBRARY_PATH": folders}, capture_output=True, text=True)

    for make, _, shape in cuda_export.JOBS.values():
        source = make(shape).source("cuda")
        cuda_export.stored_path(tmp_path, source).write_bytes(host.compile(source))
    result = run()
    assert result.returncode == 0, result.stdout + result.stderr
    assert [row.split()[0] for row in result.stdout.splitlines()[3:]] == list(cuda_export.JOBS)

    cuda_export.stored_path(tmp_path, source).write_bytes(host.compile(source.replace("0.16", "0.26")))
    result = run()
    assert (result.returncode, result.stdout.count("ANSWERS DIFFER")) == (1, 1)


@slow
@pytest.mark.parametrize(
    "family", [*random_flows.QUICK[:2], pytest.param(random_flows.QUICK[3], marks=pytest.mark.full)], ids=str
)
def test_an_exported_fluid_goes_on_as_opencl_does(host, family):
    solver = random_flows.Flow(family, 0).create()
    solver.step(3)
    export = solver.export("cuda")
    with host.load(export.source) as module:
        exported = cuda.ExportedSolver(module, solver, export)
        exported.step(5)
        solver.step(5)
        expected = export.read(0)
        found = module.read(exported.memory[0], expected.size, expected.dtype)
        assert expected.size == solver.pressure.read().size * {2: 9, 3: 19}[solver.grid.ndim]
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-7)
