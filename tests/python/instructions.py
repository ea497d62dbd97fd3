"""Counts what the kernels of a GPU's defaults compile to, for sm_90 and gfx90a. As a program, it prints the table."""

import functools
import json
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import libstencil as st
from outside import run
from stand_in import stand_in

# From 2^20 cells the kernels differ only in their constants, so these stand for any larger grids.
CUBE, PLANE = (160, 96, 200), (512, 2048)
NVCC = ["-x", "cu", "-arch=sm_90", "-cubin", "-fmad=false", "-ftz=true", "--resource-usage"]
HIP = ["-x", "hip", "--cuda-device-only", "-nogpulib", "-nogpuinc", "-nostdinc", "--offload-arch=gfx90a", "-O3", "-S"]
# What these kernels take from ROCm's device library, where each is one instruction.
ROCM = """
extern "C" STENCIL_DEVICE float __ocml_fma_f32(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
extern "C" STENCIL_DEVICE float __ocml_fabs_f32(float a) { return __builtin_fabsf(a); }
"""


def varying(shape):
    return np.random.default_rng(0).uniform(1, 2, shape).astype("float32")


def wave(shape=CUBE, boundary=None, dtype=None, **options):
    u = st.Field(st.Grid(shape), boundary=boundary, dtype=dtype)
    return st.Wave(u, velocity=varying(shape), dt=0.1, **options)


def shot(shape=CUBE, **options):
    solver = wave(shape, st.Absorbing(20), **options)
    solver.add_sources([20.5] * len(shape), st.ricker(0.05, 0.1, 600))
    solver.add_receivers([30.5] * len(shape))
    return solver


def heat(shape=CUBE, **options):
    return st.Heat(st.Field(st.Grid(shape), boundary=st.Dirichlet(1)), diffusivity=1, **options)


def users_wave(shape=CUBE):
    grid = st.Grid(shape)
    fields = {"u": st.Field(grid), "c": st.Field(grid, varying(shape))}
    return st.Stencil("u_next = fma(c, laplace(u), fma(2, u, -u_prev));", fields=fields, order=8)


def users_heat(shape=CUBE):
    u = st.Field(st.Grid(shape), boundary=st.Dirichlet(1))
    return st.Stencil("u_next = u + dt * laplace(u);", fields={"u": u}, dt=0.1)


def materials():
    u = st.Field(st.Grid(CUBE), boundary=st.Dirichlet(1))
    return st.Heat(u, conductivity=varying(CUBE), capacity=varying(CUBE), source=varying(CUBE))


def reaction():
    grid = st.Grid(CUBE)
    code = "real r = u * v * v; u_next += laplace(u) / 7 - r + (1 - u) / 30; v_next += laplace(v) / 9 + r - v / 10;"
    return st.Stencil(code, fields={name: st.Field(grid, boundary=st.Neumann(0)) for name in "uv"})


def saturation():
    u = st.Field(st.Grid(CUBE), boundary=st.Neumann(0))
    return st.Stencil("u_next = u + 0.16 * laplace(u) + u / (1 + u * u);", fields={"u": u})


def blur():
    code = "for (int n = 0; n < 125; n++) u_next += (n + 0.5) * u(n / 25 - 2, n / 5 % 5 - 2, n % 5 - 2);"
    return st.Stencil(code, fields={"u": st.Field(st.Grid(CUBE))})


def elastic(**loss):
    return st.Elastic(st.Grid(CUBE), vp=4 * varying(CUBE), vs=varying(CUBE), density=varying(CUBE), dt=0.01, **loss)


def maxwell(dtype=None):
    materials = {name: varying(CUBE) for name in ("permittivity", "permeability", "conductivity")}
    return st.Maxwell(st.Grid(CUBE), dtype=dtype, **materials)


def lossy_wave():
    return wave(CUBE, st.Absorbing(20), density=varying(CUBE), quality=20 * varying(CUBE), reference_frequency=0.1)


PROBLEMS = {
    "wave": wave,
    "shot": shot,
    "heat": heat,
    "users_wave": users_wave,
    "users_heat": users_heat,
    "elastic": elastic,
    "lossy_elastic": lambda: elastic(quality=20 * varying(CUBE), reference_frequency=0.1),
    "maxwell": maxwell,
    "wide_maxwell": functools.partial(maxwell, "float64"),
    "lossy_wave": lossy_wave,
    "materials": materials,
    "reaction": reaction,
    "saturation": saturation,
    "blur": blur,
    "wide_wave": functools.partial(wave, dtype="float64", order=16),
    "wave_2d": functools.partial(wave, PLANE),
    "shot_2d": functools.partial(shot, PLANE),
    "heat_2d": functools.partial(heat, PLANE),
    "wave_pointwise": functools.partial(wave, schedule="pointwise"),
    "shot_pointwise": functools.partial(shot, schedule="pointwise"),
    "d3q19": lambda: st.Fluid(st.Grid((104, 104, 104)), viscosity=0.05, dt=1, boundary=st.Wall()),
}


@dataclass
class Kernel:
    instructions: float
    """For each update that a walk keeps, or else for a cell. A kernel without a walk counts all that it has."""
    registers: int
    local_bytes: int
    spilled_bytes: int
    items: int
    steps: int
    code: list

    @property
    def warps(self):
        """How many fit a multiprocessor of sm_90, which has 64 Ki registers and 228 KiB of local memory."""
        warps = -(-self.items // 32)
        by_registers = 65536 // (32 * -(-self.registers // 8) * 8) // warps
        return min(64, warps * min(by_registers, 228 * 1024 // (self.local_bytes + 1024), 32))


def find_tool(name):
    found = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
    return found or next(Path(sys.prefix).glob(f"lib/*/site-packages/nvidia/*/bin/{name}"), None)


@functools.cache
def describe(name):
    """The problem's program, and its kernels' groups, on a device that poses as a GPU."""
    return json.loads(run(sys.executable, __file__, "--describe", name, **stand_in("d", idle="stencil_stage")))


def updates_of_a_turn(source):
    """The updates that a group keeps in a turn of its walk, for each work-item."""
    number = {name: int(value) for name, value in re.findall(r"#define STENCIL_(\w+) (\d+)\n", source)}
    margins = re.search(r"#define stencil_margin\(axis\) .* \? (\d+) : (\d+)\)", source).groups()
    rows, cells = ((number["STEPS"] - 1) * int(margin) for margin in margins)
    lanes, height, width = number["LANES"], number["HEIGHT"], number["WIDTH"]
    kept = (height - 2 * rows) * (width - 2 * lanes * -(-cells // lanes))
    return number["STEPS"] * number["ROWS"] * lanes * kept / (height * width)


def split_listing(listing, start, instruction):
    """For each kernel, its instructions as (text, the place that it may jump to)."""
    kernels, places, code = {}, {}, []
    for line in listing.splitlines():
        if found := re.match(start, line):
            code = kernels[found[1]] = []
        elif found := re.match(r"(\.L\w+):", line):
            places[found[1]] = len(code)
        elif (found := re.match(instruction, line)) and not found[1].startswith("NOP"):
            code.append(found[1])
    jump = r"(?:BRA|branch)\b.*?(\.L\w+)|branch_\w+ (\.L\w+)"
    return {
        name: [(text, (found := re.search(jump, text)) and places[found[1] or found[2]]) for text in code]
        for name, code in kernels.items()
    }


def count(name, code, source):
    """A walk is the span of the jumps that go back over a barrier."""
    loops = [(to, at) for at, (_, to) in enumerate(code) if to is not None and to < at]
    walks = [(to, at) for to, at in loops if any(re.search(r"\bBAR\b|s_barrier", text) for text, _ in code[to:at])]
    if not walks:
        return len(code)
    turns = 1 if "edges" in name else 2
    return (max(at for _, at in walks) + 1 - min(to for to, _ in walks)) / turns / updates_of_a_turn(source)


def shortest_way(code, stores):
    """The instructions of the shortest way through an sm_90 kernel without loops that has so many stores."""
    ways = [{} for _ in range(len(code) + 1)]
    ways[0][0], ends = [], []
    for at, (text, to) in enumerate(code):
        for made, way in ways[at].items():
            made, way = made + bool(re.search(r"\bSTG\b", text)), [*way, text]
            leaves = to is not None or "EXIT" in text
            ends += [way] * ("EXIT" in text and made >= stores)
            for place in [to] * (to is not None and to > at) + [at + 1] * (not leaves or "P" in text.split(".L")[0]):
                ways[place][made] = min(ways[place].get(made, way), way, key=len)
    return min(ends, key=len)


def compile_for_nvidia(path):
    cubin = path.with_suffix(".cubin")
    log = run("sh", "-c", '"$@" 2>&1', "sh", find_tool("nvcc"), *NVCC, path, "-o", cubin)
    code = split_listing(run(find_tool("nvdisasm"), "-c", cubin), r"\.text\.(\w+):", r"\s+/\*[0-9a-f]+\*/\s+(.*?) *;")
    usage = r"entry function '(\w+)'.*?(\d+) bytes stack frame.*?Used (\d+) registers(?:[^\n]*?(\d+) bytes smem)?"
    return {
        name: (code[name], int(registers), int(local or 0), int(stack))
        for name, stack, registers, local in re.findall(usage, log, re.S)
    }


def compile_for_amd(path):
    path.write_text(path.read_text() + ROCM)
    listing = run("clang-19", *HIP, "-fgpu-flush-denormals-to-zero", path, "-o", "-")
    code = split_listing(listing, r"(\w+):", r"\t([a-z][^;]*)")
    usage = r"\.amdhsa_kernel (\w+)\s.*?group_segment_fixed_size (\d+).*?private_segment_fixed_size (\d+)"
    return {
        name: (code[name], int(registers), int(local), int(stack))
        for name, local, stack, registers in re.findall(usage + r".*?next_free_vgpr (\d+)", listing, re.S)
    }


TARGETS = {"sm_90": (1, compile_for_nvidia), "gfx90a": (2, compile_for_amd)}


@functools.cache
def measure(name, target="sm_90", exported=False):
    """The kernels that a step launches over cells, by name."""
    problem, (dialect, compile_it) = describe(name), TARGETS[target]
    source = problem["exported" if exported else "source"]
    steps = int(found[1]) if (found := re.search(r"#define STENCIL_STEPS (\d+)", source)) else 1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernels.cu"
        path.write_text(re.sub(r"#define STENCIL_DIALECT \d", f"#define STENCIL_DIALECT {dialect}", source))
        compiled = compile_it(path)
    kernels = {}
    for kernel, items in problem["launches" if exported else "groups"].items():
        code, *resources = compiled[kernel]
        kernels[kernel] = Kernel(count(kernel, code, source), *resources, items, steps, code)
    return kernels


def print_problem(name):
    solver = PROBLEMS[name]()
    export = solver.export("cuda")
    launches = {launch.kernel: int(np.prod(launch.block)) for launch in export.launches}
    stages = {kernel for kernel in launches if kernel.startswith("stencil_stage")}
    groups = {
        kernel.name: int(np.prod(kernel.group))
        for kernel in solver.build().kernels
        if kernel.name in stages or re.match("stencil_(edges|region)", kernel.name)
    }
    print(json.dumps({"source": solver.source(), "groups": groups, "exported": export.source, "launches": launches}))


def print_table(names, targets, exported):
    print(f"{'problem':15} {'kernel':17} {'target':7} instructions registers  local spilled")
    for name in names:
        for target in targets:
            for kernel, found in measure(name, target, exported).items():
                figures = f"{found.registers:9} {found.local_bytes:6} {found.spilled_bytes:7}"
                print(f"{name:15} {kernel:17} {target:7} {found.instructions:12.1f} {figures}", flush=True)


if __name__ == "__main__":
    words = sys.argv[1:]
    if "--describe" in words:
        print_problem(words[-1])
    else:
        chosen = ([word for word in words if word in among] or among for among in (PROBLEMS, TARGETS))
        print_table(*chosen, "--exported" in words)
