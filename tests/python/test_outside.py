"""Users' own stencils against answers from outside: another solver, a cavity's spectrum and a Fourier series.

With `pytest -s`, each prints the error that it measured.
"""

import itertools

import numpy as np
import pytest
from scipy import optimize, signal

import libstencil as st


@pytest.mark.slow
def test_nonlinear_diffusion_with_growth_agrees_with_py_pde():
    pde = pytest.importorskip("pde")
    bounds, shape, dt, steps = [(0, 3), (-1, 1)], (48, 40), 2e-4, 1000
    grid = st.Grid.from_bounds(bounds, shape)
    x, y = grid.coordinates()
    start = 0.2 + 4 * np.exp(-8 * ((x - 0.4) ** 2 + (y - 0.3) ** 2))

    u = st.Field(grid, start, dtype="float64", boundary=[st.Periodic(), (st.Dirichlet(0.5), st.Neumann(-0.3))])
    w = st.Field(grid, dtype="float64", boundary=u.boundary)
    stages = [
        "w_next = atan(u(0, 0));",
        "real growth = u(0, 0) * (1 - u(0, 0)) * cos(coord(1) + 5 * t);"
        "u_next = u(0, 0) + dt * (laplace(w) - u(0, 0) * diff(u, 0) + growth);",
    ]
    st.Stencil(stages, fields={"u": u, "w": w}, dt=dt).step(steps)

    # py-pde applies the conditions to the operand of each derivative, which is why w has those of u.
    equation = pde.PDE(
        {"u": "laplace(atan(u)) - u * d_dx(u) + u * (1 - u) * cos(y + 5 * t)"},
        bc={"x": "periodic", "y-": {"value": 0.5}, "y+": {"derivative": -0.3}},
    )
    state = pde.ScalarField(pde.CartesianGrid(bounds, shape, periodic=[True, False]), start)
    theirs = equation.solve(state, t_range=steps * dt, dt=dt, solver="euler", adaptive=False, tracker=None).data

    error = np.abs(u.read() - theirs).max() / np.abs(theirs).max()
    print(f"py-pde {pde.__version__}: {error:.1e} of the largest value")
    assert np.abs(theirs - start).max() > 1
    assert error < 1e-12


# Each component of E lies half a cell along its own axis, and each of H half a cell along the other two.
YEE = {
    2: [
        """hx_next -= dt * (ez(0, 1) - ez(0, 0)) / spacing(1);
           hy_next += dt * (ez(1, 0) - ez(0, 0)) / spacing(0);""",
        "ez_next += dt * ((hy(0, 0) - hy(-1, 0)) / spacing(0) - (hx(0, 0) - hx(0, -1)) / spacing(1));",
    ],
    3: [
        """hx_next -= dt * ((ez(0, 1, 0) - ez(0, 0, 0)) / spacing(1) - (ey(0, 0, 1) - ey(0, 0, 0)) / spacing(2));
           hy_next -= dt * ((ex(0, 0, 1) - ex(0, 0, 0)) / spacing(2) - (ez(1, 0, 0) - ez(0, 0, 0)) / spacing(0));
           hz_next -= dt * ((ey(1, 0, 0) - ey(0, 0, 0)) / spacing(0) - (ex(0, 1, 0) - ex(0, 0, 0)) / spacing(1));""",
        """ex_next += dt * ((hz(0, 0, 0) - hz(0, -1, 0)) / spacing(1) - (hy(0, 0, 0) - hy(0, 0, -1)) / spacing(2));
           ey_next += dt * ((hx(0, 0, 0) - hx(0, 0, -1)) / spacing(2) - (hz(0, 0, 0) - hz(-1, 0, 0)) / spacing(0));
           ez_next += dt * ((hy(0, 0, 0) - hy(-1, 0, 0)) / spacing(0) - (hx(0, 0, 0) - hx(0, -1, 0)) / spacing(1));""",
    ],
}


def ring(sides, cells, dt, steps):
    """Strikes a conducting box near one corner, and returns what E's components sum to near another."""
    spacing = np.divide(sides, cells)
    grid = st.Grid(np.add(cells, 1), spacing=spacing)
    electric, magnetic = (["ez"], ["hx", "hy"]) if grid.ndim == 2 else (["ex", "ey", "ez"], ["hx", "hy", "hz"])
    fields = {name: st.Field(grid, dtype="float64") for name in magnetic}
    for name in electric:
        # The walls pass through the edge cells, and the components that lie along a wall vanish on it.
        walls = [st.Fixed(0) if name[1] == axis else st.FreeSurface() for axis in "xyz"[: grid.ndim]]
        fields[name] = st.Field(grid, dtype="float64", boundary=walls)
    rule = st.Stencil(YEE[grid.ndim], fields=fields, dt=dt)
    probes = []
    for strength, name in enumerate(electric, 1):
        rule.add_sources(2 * spacing, [strength, -strength], field=name)  # It leaves no charge behind.
        probes.append(rule.add_receivers(sides - spacing * [3, 2, 2][: grid.ndim], field=name))
    rule.step(steps)
    return sum(probe.traces[0] for probe in probes)


def spectral_lines(trace, dt, highest):
    """The angular frequency of every peak below `highest`. The window's side lobes are far under the threshold."""
    windowed, times = trace * np.kaiser(len(trace), 24), dt * np.arange(len(trace))
    omega = 2 * np.pi * np.fft.rfftfreq(4 * len(trace), dt)
    spectrum = np.abs(np.fft.rfft(windowed, 4 * len(trace)))[omega < highest]

    def slope(frequency):
        terms = windowed * np.exp(-1j * frequency * times)
        return (terms.sum().conjugate() * (terms @ times)).imag

    peaks, _ = signal.find_peaks(spectrum, height=1e-6 * spectrum.max())
    return np.array([optimize.brentq(slope, omega[peak - 1], omega[peak + 1]) for peak in peaks])


# These sides keep the lowest lines further apart than the window's main lobe is wide.
@pytest.mark.parametrize(
    ("sides", "cells", "dt"),
    [((1.0, 0.88), (40, 32), 0.015), pytest.param((1.0, 0.8, 0.65), (20, 18, 14), 0.025, marks=pytest.mark.slow)],
    ids=["2d", "3d"],
)
def test_a_yee_cavity_rings_at_its_exact_frequencies(sides, cells, dt):
    lines, h = 8, np.divide(sides, cells)
    # A mode needs half waves along two axes at least.
    modes = [mode for mode in itertools.product(range(6), repeat=len(sides)) if np.count_nonzero(mode) >= 2]
    k = np.pi * np.array(modes) / sides
    k = k[np.argsort(np.linalg.norm(k, axis=1))][: lines + 1]
    continuous = np.linalg.norm(k, axis=1)
    discrete = 2 / dt * np.arcsin(dt * np.linalg.norm(np.sin(k * h / 2) / h, axis=1))

    heard = spectral_lines(ring(sides, cells, dt, 20000), dt, discrete[-2:].mean())
    assert len(heard) == lines
    exact, physical = (np.abs(heard / expected[:lines] - 1).max() for expected in (discrete, continuous))
    print(f"{len(sides)}D cavity: {exact:.1e} from the scheme's frequencies, {physical:.1e} from the continuous ones")
    assert exact < 1e-8
    assert physical < (k * h).max() ** 2 / 24


def one_warm_side(depth, along):
    """The steady unit square with 1 on the side at depth 0, and 0 on the others."""
    k = np.pi * np.arange(1, 2000, 2)[:, None, None]
    decay = np.exp(-k * depth) * np.expm1(-2 * k * (1 - depth)) / np.expm1(-2 * k)
    return (4 / k * np.sin(k * along) * decay).sum(axis=0)


def as_stencil(u, dt):
    return st.Stencil("u_next = u(0, 0) + dt * laplace(u);", fields={"u": u}, dt=dt)


def as_heat(u, dt):
    return st.Heat(u, diffusivity=1.0, dt=dt)


@pytest.mark.slow
@pytest.mark.parametrize("solver", [as_stencil, as_heat])
def test_a_plate_between_four_temperatures_settles_to_its_fourier_series(solver):
    grid = st.Grid.from_bounds((0, 1), (100, 100))
    walls = [(st.Dirichlet(85), st.Dirichlet(5)), (st.Dirichlet(20), st.Dirichlet(70))]
    u = st.Field(grid, 65, dtype="float64", boundary=walls)
    settled = solver(u, 0.24 * grid.spacing[0] ** 2).run_until(tolerance=1e-5, max_steps=100_000)
    assert settled

    x, y = grid.coordinates()
    series = sum(warmth * one_warm_side(*at) for warmth, at in [(85, (x, y)), (5, (1 - x, y))])
    series += sum(warmth * one_warm_side(*at) for warmth, at in [(20, (y, x)), (70, (1 - y, x))])
    # The temperature jumps at each corner, so the error there does not shrink with the spacing.
    away = np.hypot(np.minimum(x, 1 - x), np.minimum(y, 1 - y)) > 0.15
    error = np.abs(u.read() / series - 1)[away].max()
    print(f"the plate {solver.__name__}: {error:.1e} from its series, after {settled.steps} steps")
    assert error < 1e-3
    assert u.mean() == pytest.approx((85 + 5 + 20 + 70) / 4, abs=1e-4)
