"""A job on libstencil, through its public interface and by default with its own choices."""

import time

import numpy as np

import libstencil as st
from jobs import LAYER


class Ours:
    def __init__(self, job, *, dtype=None, storage=None, schedule=None, comm=None, context=None, tiling=None):
        self.job = job
        shot = job.receivers is not None
        boundary = st.Absorbing(LAYER) if shot else None
        grid = st.Grid(job.shape, spacing=job.spacing, comm=comm, context=context)
        self.u = st.Field(grid, dtype=dtype or job.dtype, storage=storage, boundary=boundary)
        self.solver = self.make_solver(job, dt=job.dt, schedule=schedule, tiling=tiling)
        self.line = None
        if shot:
            self.solver.add_sources(job.sources, job.wavelet)
            self.line = self.solver.add_receivers(job.receivers)
        self.solver.step(1)

    def make_solver(self, job, **options):
        if job.velocity is not None:
            return st.Wave(self.u, velocity=job.velocity, order=job.order, **options)
        if job.conductivity is not None:
            return st.Heat(self.u, conductivity=job.conductivity, capacity=job.capacity, **options)
        return st.Heat(self.u, diffusivity=1.0, **options)

    def restart(self):
        start = 0 if self.job.start is None else self.job.start
        self.solver.reset()
        self.u.write(start)
        if self.job.velocity is not None:
            self.solver.set(previous=start)

    def run(self):
        """The part that is timed."""
        self.solver.step(self.job.steps)
        return self.line and self.line.traces

    def longest_wait(self):
        """The most seconds between two chances to cancel, which is how long Ctrl-C can take."""
        moments = [time.perf_counter()]
        self.solver.step(self.job.steps, progress=lambda done, total: moments.append(time.perf_counter()))
        return np.diff(moments).max()

    def field(self):
        return self.u.read()


class OurReaction:
    def __init__(self, job, boundary):
        self.job = job
        grid = st.Grid(job.u.shape)
        self.u, self.v = st.Field(grid, boundary=boundary), st.Field(grid, boundary=boundary)
        params = {"feed": job.feed, "kill": job.kill}
        self.solver = st.Stencil(job.CODE, fields={"u": self.u, "v": self.v}, params=params, radius=1, dt=1.0)
        self.solver.step(job.steps)

    def restart(self):
        self.solver.reset()
        self.u.write(self.job.u)
        self.v.write(self.job.v)

    def run(self):
        self.solver.step(self.job.steps)

    def field(self):
        return np.array([self.u.read(), self.v.read()])
