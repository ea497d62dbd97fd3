"""The solvers of the checkpoints in tests/data, with every default left out.

Run as a program, it saves each after STEPS steps, under the name of the format's version that is given.
"""

import sys
from pathlib import Path

import numpy as np

import libstencil as st

FOLDER = Path(__file__).parents[1] / "data"
STEPS = 21


def wave(layer=None, grid=st.Grid, **options):
    """The default layer was of 20 cells in version 1, and is of 25 here."""
    sides = [st.Periodic(), (st.FreeSurface(), st.Absorbing(layer))]
    u = st.Field(grid((30, 8), spacing=(200, 10)), boundary=sides)
    solver = st.Wave(u, velocity=1500 + 40.0 * np.indices((30, 8))[1], **options)
    solver.add_sources([3000, 40], np.hanning(15))
    return solver, solver.add_receivers([(3000, 20), (3200, 70)])


def heat(grid=st.Grid, **options):
    """In version 1 the default dt took no account of the walls."""
    u = st.Field(grid((6, 7), spacing=1e-3), 300, boundary=st.Dirichlet(350))
    capacity = np.linspace(3.4e6, 3.5e6, 42).reshape(6, 7)
    solver = st.Heat(u, conductivity=400, capacity=capacity, source=1e9, power=np.arange(30) % 3, **options)
    return solver, solver.add_receivers([(2e-3, 3e-3)])


def stencil(grid=st.Grid, **options):
    """In version 1 the default interpolation was the sinc."""
    u = st.Field(grid(12), np.arange(12) ** 2)
    solver = st.Stencil("u_next = u + 0.1 * laplace(u) + 0.01 * t;", fields={"u": u}, **options)
    return solver, solver.add_receivers([5.5])


if __name__ == "__main__":
    for make in wave, heat, stencil:
        solver, _ = make()
        solver.step(STEPS)
        solver.save(FOLDER / f"version{sys.argv[1]}-{make.__name__}.checkpoint")
