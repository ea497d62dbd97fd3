"""What the cores can do at best: a job's update with all its data in their own caches, and bare arithmetic."""

import functools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import jobs
import libstencil as st
from ours import Ours
from timing import timed

SECONDS = 1.0
CHAINS, LINKS = 12, 16


class OnEachCore:
    """A small solver for each core, which shares nothing and waits for no other."""

    def __init__(self, make, updates_a_step):
        self.solvers = [make(st.Context()) for _ in range(st.Context().devices[0].compute_units)]
        self.steps = 4096
        self.run()
        self._settle_steps()
        self.updates_a_step = updates_a_step * len(self.solvers)

    def _settle_steps(self):
        self.steps = math.ceil(self.steps * SECONDS / timed(self.run)[0])

    def specialise(self):
        """Runs until the kernels are compiled for their shape, as those of large grids are."""
        while "for any shape" in self.solvers[0].describe():
            self.run()
        self._settle_steps()
        return self

    @property
    def updates(self):
        return self.steps * self.updates_a_step

    def restart(self):
        pass

    def run(self):
        with ThreadPoolExecutor(len(self.solvers)) as pool:
            list(pool.map(lambda solver: solver.step(self.steps), self.solvers))


def in_cache(job):
    """The job's update without layers or points, on about half a MiB for each core."""
    make = jobs.wave if job.velocity is not None else jobs.heat if job.conductivity is None else jobs.materials
    return _in_cache(make, len(job.shape), job.order, job.dtype)


@functools.cache
def _in_cache(make, ndim, order, dtype):
    shape = (*((64,) if ndim == 2 else (8, 8)), (2048 if ndim == 2 else 1024) // np.dtype(dtype).itemsize)
    job = make(shape)
    job.order, job.dtype = order, dtype

    def solver(context):
        side = Ours(job, context=context, tiling=st.Tiling(tiles=1))
        side.restart()
        return side.solver

    return OnEachCore(solver, math.prod(shape)).specialise()


@functools.cache
def at_peak(dtype):
    """Independent chains of fused multiply-adds. Each of those counts as an update."""
    cells, names = 2048, [f"x{chain}" for chain in range(CHAINS)]
    code = "".join(f"real {x} = u(0) + {chain};" for chain, x in enumerate(names))
    code += "".join(f"{x} = {x} * a + a;" for x in names) * LINKS + f"u_next = a * ({' + '.join(names)});"

    def solver(context):
        u = st.Field(st.Grid((cells,), context=context), dtype=dtype)
        return st.Stencil(code, fields={"u": u}, params={"a": 0.5}, tiling=st.Tiling(tiles=1))

    return OnEachCore(solver, cells * CHAINS * (LINKS + 2))
