"""Times D3Q19 alone, as a share of the copy bound, in float32 and with 16-bit storage. It needs only NumPy."""

from dataclasses import dataclass

import numpy as np

import libstencil as st
from libstencil import bandwidth
from timing import alternate, describe_device, parse

JOBS = {"periodic": (256, 256, 256), "cavity": (256, 256, 256), "cavity-odd": (263, 251, 249)}
LINKS = 19


@dataclass
class Job:
    """Vortices in lattice units, in a periodic box or under a sliding lid."""

    shape: tuple
    periodic: bool
    steps: int = 32
    lid: tuple = (0.05, 0.0, 0.0)
    viscosity: float = 0.04

    def __post_init__(self):
        x, y, z = np.ix_(*(np.linspace(0, 2 * np.pi, n, endpoint=False, dtype="float32") for n in self.shape))
        across = [np.sin(x) * np.cos(y) * np.cos(z), -np.cos(x) * np.sin(y) * np.cos(z)]
        self.velocity = 0.05 * np.array([*across, 0 * across[0]])
        lag = 3 * self.viscosity
        self.rates = [1 / (lag + 0.5), 1 / (3 / 16 / lag + 0.5)]
        self.updates = self.steps * np.prod(self.shape)


class OurFlow:
    def __init__(self, job, dtype="float32"):
        self.job = job
        walls = [st.Wall(), (st.Wall(), st.Wall(job.lid)), st.Wall()]
        boundary = st.Periodic() if job.periodic else walls
        self.flow = st.Fluid(st.Grid(job.shape), viscosity=job.viscosity, dt=1, boundary=boundary, dtype=dtype)
        self.flow.step(1)
        self.cell_bytes = self.flow.memory / np.prod(job.shape)

    def restart(self):
        self.flow.set(velocity=self.job.velocity)

    def run(self):
        self.flow.step(self.job.steps)

    def field(self):
        return self.flow.velocity.read()


def main():
    names, pairs = parse(__doc__, JOBS)
    bound = bandwidth.copy_bound()
    print(f"{describe_device()}: the copy bound is {bound / 1e9:.1f} GB/s")
    print(f"{'job':11} {'type':8} million updates a second  of the bound  bytes a cell  schedule")
    for name in names:
        job = Job(JOBS[name], name == "periodic")
        sides = {dtype: OurFlow(job, dtype) for dtype in ("float32", "float16")}
        seconds, _ = alternate(list(sides.values()), pairs)
        for (dtype, side), rate in zip(sides.items(), job.updates / np.median(seconds, axis=1), strict=True):
            share = rate * 2 * LINKS * np.dtype(dtype).itemsize / bound
            print(
                f"{name:11} {dtype:8} {rate / 1e6:24.0f} {share:13.0%} {side.cell_bytes:13.0f}  {side.flow.schedule}",
                flush=True,
            )


if __name__ == "__main__":
    main()
