"""Times a new process from just after `import libstencil` to a small problem's first step. It needs only NumPy.

Each pair is a process whose compiler cache is empty, and then one with the cache that the first left. PoCL's cache and
NVIDIA's are redirected; other drivers' stay as they are.
"""

import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import libstencil as st
from jobs import Reaction, pattern
from timing import describe_device, notes, parse, spread, timed

SHAPE = (64, 64)
WARM_TARGET = 0.2


def start(**options):
    return st.Field(st.Grid(SHAPE), pattern(SHAPE, 0.1, 0.7), **options)


def heat():
    return st.Heat(start(), diffusivity=1)


def wave():
    return st.Wave(start(), velocity=1, dt=0.5)


def shot():
    solver = st.Wave(start(boundary=st.Absorbing()), velocity=1)
    solver.add_sources([30.5, 30.5], st.ricker(0.05, solver.dt, 100))
    return solver


def fluid():
    sides = [st.Wall(), (st.Wall(), st.Wall(velocity=(0.05, 0)))]
    return st.Fluid(st.Grid(SHAPE), viscosity=0.1, boundary=sides)


def gray_scott():
    grid = st.Grid(SHAPE)
    fields = {name: st.Field(grid, pattern(SHAPE, 0.1, 0.7), boundary=st.Periodic()) for name in "uv"}
    return st.Stencil(Reaction.CODE, fields=fields, params={"feed": Reaction.feed, "kill": Reaction.kill})


def elastic():
    vp = pattern((32, 32, 32), 2, 3)
    solver = st.Elastic(st.Grid(vp.shape), vp=vp, vs=vp / 2, density=vp)
    solver.add_sources([9.5] * 3, st.ricker(0.05, solver.dt, 400), field="pressure")
    return solver


def maxwell():
    solver = st.Maxwell(st.Grid((32, 32, 32)), permittivity=pattern((32, 32, 32), 1, 3))
    solver.add_sources([9.5] * 3, st.ricker(3e6, solver.dt, 400), field="e0")
    return solver


# What makes the solver, and the most seconds that are aimed at with an empty cache.
JOBS = {
    "heat": (heat, 1.5),
    "wave": (wave, 1.5),
    "shot": (shot, 3),
    "fluid": (fluid, 3),
    "gray-scott": (gray_scott, 2),
    "elastic-3d": (elastic, 8),
    "maxwell-3d": (maxwell, 8),
}


def first_step(make):
    return timed(lambda: make().step(1))[0]


def in_new_process(make):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(first_step, make).result()


def cold_and_warm(make):
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(POCL_CACHE_DIR=cache, CUDA_CACHE_PATH=cache)
        return in_new_process(make), in_new_process(make)


def main():
    names, pairs = parse(__doc__, JOBS)
    print(describe_device())
    print(f"Seconds, as the median and range of {pairs} runs")
    print(f"{'job':10}   cold {'range':>14} target   warm {'range':>14}")
    for name in names:
        make, target = JOBS[name]
        cold, warm = np.transpose([cold_and_warm(make) for _ in range(pairs)])
        met = np.median(cold) <= target and np.median(warm) <= WARM_TARGET
        print(f"{name:10} {spread(cold)} {target:6.1f} {spread(warm)}{notes(met, True)}", flush=True)


if __name__ == "__main__":
    main()
