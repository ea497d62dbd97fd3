"""A job on libstencil, through its public interface and with its default settings."""

import libstencil as st
from jobs import LAYER, ORDER


class Ours:
    def __init__(self, job):
        self.job = job
        shot = job.receivers is not None
        self.u = st.Field(st.Grid(job.shape, spacing=job.spacing), boundary=st.Absorbing(LAYER) if shot else None)
        if job.velocity is None:
            self.solver = st.Heat(self.u, diffusivity=1.0, dt=job.dt)
        else:
            self.solver = st.Wave(self.u, velocity=job.velocity, order=ORDER, dt=job.dt)
        self.line = None
        if shot:
            self.solver.add_sources(job.sources, job.wavelet)
            self.line = self.solver.add_receivers(job.receivers)
        self.solver.step(1)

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

    def field(self):
        return self.u.read()
