"""One side of ranks.py. It prints a part's bytes, and then for each line of its input the seconds and norm of a run."""

import sys
import time

import numpy as np
from mpi4py import MPI

import libstencil as st
from jobs import JOBS
from ours import Ours

comm = MPI.COMM_WORLD
FACES = {"small": ((), 2000), "large": ((1024, 1024), 100)}  # With their steps.


class Slivers:
    """Two planes of heat on each rank and one of halo, or else the three by themselves."""

    def __init__(self, face, steps, alone):
        grid = st.Grid((3, *face)) if alone else st.Grid((4, *face), comm=comm, parts=[2] + [1] * len(face))
        self.solver, self.steps = st.Heat(st.Field(grid), diffusivity=1, tiling=st.Tiling(steps=1)), steps

    def restart(self):
        self.solver.step(1)

    def run(self):
        self.solver.step(self.steps)


def make_side(kind, name):
    """With the function that gives its norm, and what its seconds are divided by."""
    if name in FACES:
        return Slivers(*FACES[name], kind == "alone"), lambda: 0, FACES[name][1]
    make, shape, _ = JOBS[name]
    if kind != "devito":
        ours = Ours(make(shape), comm=comm)
        return ours, ours.solver.field.norm, 1
    from peer_devito import Devito

    theirs = Devito(make(shape))
    return theirs, lambda: comm.allreduce(np.square(theirs.field(), dtype=float).sum()) ** 0.5, 1


def answer(*numbers):
    if comm.rank == 0:
        print(*numbers, flush=True)


def asked():
    """MPI's own waiting would keep a core busy."""
    line = sys.stdin.readline() if comm.rank == 0 else None
    waiting = comm.Ibarrier()
    while not waiting.Test():
        time.sleep(0.05)
    return comm.bcast(line)


side, norm, count = make_side(*sys.argv[1:])
answer(side.solver.memory if hasattr(side, "solver") else 0)
while asked():
    side.restart()
    comm.Barrier()
    began = time.perf_counter()
    side.run()
    comm.Barrier()
    answer((time.perf_counter() - began) / count, norm())
