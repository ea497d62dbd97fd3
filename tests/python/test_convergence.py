"""Orders of convergence, against exact solutions."""

import numpy as np
import pytest
from scipy.optimize import brentq

import libstencil as st


def orders(errors):
    """The order between each resolution and the next, which is twice as fine."""
    return np.log2(np.divide(errors[:-1], errors[1:]))


def run(solver, time):
    solver.step(round(time / solver.dt))
    return solver.field.read()


# On (0, 1) with u = 0 at the low wall, sin(k x) meets 2 u + du/dn = 0 at the high one for this k.
ROBIN_K = brentq(lambda k: 2 * np.sin(k) + k * np.cos(k), 2, 3)
MODES = {
    "dirichlet": (st.Dirichlet(0), np.sin, np.pi),
    "neumann": (st.Neumann(0), np.cos, np.pi),
    "periodic": (st.Periodic(), np.sin, 2 * np.pi),
    "robin": ((st.Dirichlet(0), st.Robin(2, 1, 0)), np.sin, ROBIN_K),
}


@pytest.mark.parametrize("ndim", [1, 2, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", MODES)
def test_heat_is_of_second_order_in_space(kind, ndim):
    boundary, mode, k = MODES[kind]
    errors = []
    for cells in 32, 64, 128:
        grid = st.Grid.from_bounds((0, 1), (cells,) * ndim)
        start = np.prod(np.broadcast_arrays(*(mode(k * x) for x in grid.coordinates())), axis=0)
        u = st.Field(grid, start, dtype="float64", boundary=boundary)
        result = run(st.Heat(u, diffusivity=1, dt=1 / 64 / cells**2), time=1 / 256)
        errors.append(np.abs(result - start * np.exp(-ndim * k**2 / 256)).max())
    assert orders(errors) == pytest.approx(2, abs=0.15)


def test_heat_is_of_second_order_through_a_varying_material():
    """u = exp(-t) cos(pi x), with k = 2 + cos(pi x), C = 1 + x and the heating that this needs."""
    errors = []
    for cells in 16, 32, 64:
        grid = st.Grid.from_bounds((0, 1), cells)
        (x,) = grid.coordinates()
        cos, sin, dt = np.cos(np.pi * x), np.sin(np.pi * x), 1 / 16 / cells**2
        heating = -(1 + x) * cos - np.pi**2 * (sin**2 - (2 + cos) * cos)
        u = st.Field(grid, cos, dtype="float64", boundary=st.Neumann(0))
        power = np.exp(-dt * np.arange(4 * cells**2))
        heat = st.Heat(u, conductivity=2 + cos, capacity=1 + x, source=heating, power=power, dt=dt)
        errors.append(np.abs(run(heat, time=0.25) - np.exp(-0.25) * cos).max())
    assert orders(errors) == pytest.approx(2, abs=0.1)


def test_heat_is_of_first_order_in_time():
    """The exact solution is that of the equation with space already discrete."""
    start = np.sin(2 * np.pi * np.arange(16) / 16)
    rate = 2 - 2 * np.cos(2 * np.pi / 16)
    errors = []
    for dt in 0.4, 0.2, 0.1:
        u = st.Field(st.Grid(16), start, dtype="float64", boundary=st.Periodic())
        errors.append(np.abs(run(st.Heat(u, diffusivity=1, dt=dt), time=8) - start * np.exp(-8 * rate)).max())
    assert orders(errors) == pytest.approx(1, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("order", range(2, 17, 2))
def test_waves_have_their_order_in_space(order):
    """Leapfrog's own frequency for the exact wavenumber leaves only the error in space."""
    k, dt, steps = 2 * np.pi * 3, 0.005, 2050 if order > 2 else 50
    omega = 2 * np.arcsin(k * dt / 2) / dt
    errors = []
    for cells in 24, 48:
        grid = st.Grid.from_bounds((0, 1), cells)
        (x,) = grid.coordinates()
        u = st.Field(grid, np.sin(k * x), dtype="float64", boundary=st.Periodic())
        st.Wave(u, velocity=1, order=order, dt=dt, previous=np.sin(k * x + omega * dt)).step(steps)
        errors.append(np.abs(u.read() - np.sin(k * x - omega * steps * dt)).max())
    assert orders(errors) == pytest.approx(order, rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("ndim", [1, 2, 3])
def test_waves_from_rest_are_of_second_order_in_time(ndim):
    grid = st.Grid.from_bounds((0, 1), (24,) * ndim)
    start = np.prod(np.broadcast_arrays(*(np.sin(np.pi * x) for x in grid.coordinates())), axis=0)
    errors = []
    for dt in 0.016, 0.008, 0.004:
        u = st.Field(grid, start, dtype="float64", boundary=st.Dirichlet(0))
        result = run(st.Wave(u, velocity=1, dt=dt), time=0.8)
        errors.append(np.abs(result - start * np.cos(np.pi * np.sqrt(ndim) * 0.8)).max())
    assert orders(errors) == pytest.approx(2, abs=0.05)


@pytest.mark.slow
def test_a_point_source_in_three_dimensions_gives_the_delayed_wavelet_over_distance():
    grid = st.Grid((61, 71, 81), spacing=(12, 10, 9))
    wave = st.Wave(st.Field(grid, dtype="float64"), velocity=2000, dt=5e-4)
    source, receiver = np.array([351.0, 343.0, 362.0]), np.array([433.3, 421.7, 301.9])
    wave.add_sources(source, st.ricker(15, wave.dt, 500, delay=0.1))
    line = wave.add_receivers(receiver)
    wave.step(500)
    distance = np.linalg.norm(receiver - source)
    exact = st.ricker(15, wave.dt, 500, delay=0.1 + distance / 2000) / (4 * np.pi * distance)
    assert np.abs(line.traces[0] - exact).max() < 0.003 * exact.max()
