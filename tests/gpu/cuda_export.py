"""Runs the CUDA exports of a few jobs in alternation with the library, and compares their results and speed."""

import argparse
import hashlib
import math
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import libstencil as st

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))

from cuda_driver import UNSUPPORTED_PTX_VERSION, CudaError, Driver, ExportedSolver, Module, NoDriverError

import jobs
from timing import alternate, describe_device, difference, spread, timed

TOLERANCE = 1e-4  # Of the largest value. OpenCL need not round a division as CUDA does.


def heat(shape):
    job = jobs.heat(shape)
    return st.Heat(st.Field(st.Grid(shape, spacing=job.spacing), job.start), diffusivity=1.0, dt=job.dt)


def wave(shape):
    job = jobs.wave(shape)
    u = st.Field(st.Grid(shape, spacing=job.spacing), job.start, boundary=st.Absorbing(jobs.LAYER))
    return st.Wave(u, velocity=job.velocity, order=jobs.ORDER, dt=job.dt)


def gray_scott(shape):
    job, grid = jobs.gray_scott(shape), st.Grid(shape)
    fields = {name: st.Field(grid, start, boundary=st.Periodic()) for name, start in (("u", job.u), ("v", job.v))}
    return st.Stencil(job.CODE, fields=fields, params={"feed": job.feed, "kill": job.kill}, dt=1.0)


# Name: what makes it, its shape, and its shape with --small.
JOBS = {
    "heat-3d": (heat, (384, 384, 384), (6, 9, 30)),
    "wave-layers": (wave, (4096, 4096), (10, 30)),
    "gray-scott": (gray_scott, (4096, 4096), (20, 30)),
}


def find_nvcc():
    return shutil.which("nvcc", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/local/cuda/bin"]))


def compile_ptx(source):
    """For nvcc's default architecture, which is its oldest. The driver compiles that for any later one."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "export.cu").write_text(source)
        subprocess.run([find_nvcc(), "-ptx", "-fmad=false", "-ftz=true", "export.cu"], cwd=folder, check=True)
        return Path(folder, "export.ptx").read_bytes()


def stored_path(folder, source):
    return folder / f"{hashlib.sha256(source.encode()).hexdigest()[:16]}.ptx"


def load(driver, source, folder):
    stored, lack = stored_path(folder, source), f"{folder} has no PTX for this source"
    try:
        if stored.exists():
            return Module(driver, stored.read_bytes())
    except CudaError as error:
        if error.code != UNSUPPORTED_PTX_VERSION:
            raise
        lack = f"the PTX in {folder} is too new for this driver"
    if not find_nvcc():
        sys.exit(f"{lack}, and there is no nvcc: run tests/gpu/bundle with an nvcc that is no newer than the driver")
    return Module(driver, compile_ptx(source))


def store(solvers, folder):
    if not find_nvcc():
        print("There is no nvcc here, so the GPU's machine will need one to run the CUDA exports.")
        return
    folder.mkdir(parents=True, exist_ok=True)
    for _, solver in solvers:
        source = solver.source("cuda")
        stored_path(folder, source).write_bytes(compile_ptx(source))


def compare(driver, name, solver, options):
    """Prints a row, and returns whether the answers agree."""
    solver.step(3)
    export = solver.export("cuda")
    with load(driver, export.source, options.ptx) as module:
        exported = ExportedSolver(module, solver, export)
        # The first pair only warms up.
        seconds, _ = alternate([solver, exported], 1 + options.pairs, lambda s: timed(lambda: s.step(options.steps)))
        apart = np.max([difference(exported.field(key), field.read()) for key, field in solver.fields.items()])
    own, cuda = seconds[:, 1:]
    rates = [options.steps * math.prod(solver.grid.shape) / np.median(side) / 1e9 for side in (own, cuda)]
    print(
        f"{name:12} {'x'.join(map(str, solver.grid.shape)):12} {rates[0]:8.2f} {rates[1]:8.2f} {spread(own / cuda)} "
        f"{apart:10.1e}{'' if apart <= TOLERANCE else '  ANSWERS DIFFER'}"
    )
    return apart <= TOLERANCE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptx", type=Path, help="the folder of stored PTX; what it lacks is compiled with nvcc")
    parser.add_argument("--store", action="store_true", help="fill that folder, and run nothing")
    parser.add_argument("--pairs", type=int, default=3, help="alternated runs of each side (default: 3)")
    parser.add_argument("--steps", type=int, default=128, help="in each run (default: 128)")
    parser.add_argument("--small", action="store_true", help="take tiny grids, on which speed means nothing")
    options = parser.parse_args()
    if options.pairs < 1 or options.steps < 1:
        parser.error("give at least one pair and one step")
    solvers = ((name, make(small if options.small else shape)) for name, (make, shape, small) in JOBS.items())
    if options.store:
        store(solvers, options.ptx)
        return 0
    try:
        driver = Driver()
    except NoDriverError as error:
        print(f"There is no CUDA driver, so no export was run: {error}")
        return 0
    print(f"The library through {st.Context().devices[0].backend} on {describe_device()}; exports on {driver.name}")
    print(f"Billions of cell updates a second, and the median and range of {options.pairs} ratios of export to library")
    print(f"{'job':12} {'shape':12} {'library':>8} {'export':>8}  ratio {'range':>14} difference")
    agreed = [compare(driver, name, solver, options) for name, solver in solvers]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
