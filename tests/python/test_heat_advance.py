"""Implicit steps, and the clock that they share with explicit ones."""

import numpy as np
import pytest
import scipy.integrate
import scipy.optimize
import scipy.special

import libstencil as st
from plain_heat import random_problem
from test_heat_steady import SIGMA, outflow, rod

slow = pytest.mark.slow


@pytest.mark.parametrize(("seed", "tolerance"), list(enumerate([None, 0.1, 1e-3, 0.01] * 2)))
def test_random_problems_follow_their_exact_solution_to_the_tolerance(seed, tolerance):
    problem = random_problem(seed, shape=[(150,), (14, 17), (7, 6, 8)][seed % 3])
    heat = problem.solver()
    for duration in 0.003, 2.0, 600.0:
        heat.advance(duration, tolerance=tolerance)
        np.testing.assert_allclose(heat.field.read(), problem.after(heat.time), rtol=0, atol=tolerance or 0.005)
    assert heat.time == 0.003 + 2 + 600


def t3_bar(dtype="float32"):
    heat = rod(100, st.Dirichlet(0), 0, dtype=dtype, conductivity=35, capacity=7200 * 440.5)
    times = (np.arange(int(32 / heat.dt) + 2) + 0.5) * heat.dt
    heat.field.set_boundary(st.Dirichlet(100, series=np.sin(np.pi * times / 40)), axis=0, side="high")
    return heat


def test_nafems_t3():
    heat = t3_bar()
    heat.advance(32)
    assert heat.probe(0.08)[0] == pytest.approx(36.603, rel=1e-3)
    assert heat.steps < 32 / heat.dt / 10


def melting_slab(dtype, liquidus=273.15):
    """Returns the solver, and where Neumann's solution has the front after an hour."""
    k, c, latent = 0.6, 4e6, 3e8
    heat = rod(
        400,
        (st.Dirichlet(303.15), st.Neumann(0)),
        263.15,
        dtype=dtype,
        conductivity=k,
        capacity=c,
        latent=(latent, 273.15, liquidus),
    )

    def balance(x):
        return (30 / scipy.special.erf(x) - 10 / scipy.special.erfc(x)) * np.exp(-x * x) * c / latent - x * np.sqrt(
            np.pi
        )

    return heat, 2 * scipy.optimize.brentq(balance, 0.01, 1) * np.sqrt(k / c * 3600)


def front_of(heat):
    """From the heat that is latent."""
    return (heat.energy() - 4e6 * heat.field.read().astype(float).mean() * 0.1) / 3e8


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_slab_melts_as_in_neumanns_solution(dtype):
    heat, front = melting_slab(dtype)
    heat.advance(3600, tolerance=0.1)
    assert front_of(heat) == pytest.approx(front, rel=0.003)


def test_a_plate_with_a_capacity_curve_cools_by_radiation_as_its_equation_says():
    capacity = st.Curve([300, 700, 750, 1200], [3e6, 4e6, 9e6, 5e6])
    heat = rod(3, st.Radiation(0.7, 300), 1300, 0.002, conductivity=1e6, capacity=capacity)
    probe = heat.add_receivers(0)
    heat.advance(200, tolerance=0.01)

    def slope(_, u):
        return -2 * 0.7 * SIGMA * (u**4 - 300**4) / 0.002 / np.interp(u, capacity.temperatures, capacity.values)

    exact = scipy.integrate.solve_ivp(slope, (0, 200), [1300], t_eval=probe.times, rtol=1e-10, max_step=0.5).y
    np.testing.assert_allclose(probe.traces, exact, rtol=0, atol=0.02)
    assert (probe.times[0], len(probe.times)) == (0, heat.steps)


@pytest.mark.parametrize("kind", ["power", "heater", "point", "side", "surface"])
def test_no_pulse_is_missed_however_brief(kind):
    """The rod loses nothing, so it ends with all the heat that the samples bring."""
    samples = np.zeros(200_000)
    samples[[70_001, 150_000]], samples[90_000:95_000:2], samples[100_000:120_000] = 900, 3, np.linspace(0, 1, 20_000)
    heated, void = np.arange(20) == 3, np.arange(20) == 19
    options = {"source": 200.0 * heated, "power": samples} if kind == "power" else {}
    options |= {"surface": st.Flux(1, series=samples)} if kind == "surface" else {}
    heat = rod(
        20,
        (st.Flux(1, series=samples) if kind == "side" else st.Neumann(0), st.Neumann(0)),
        conductivity=50,
        void=void,
        dt=0.01,
        **options,
    )
    if kind == "heater":
        heat.add_heater(200.0 * heated, power=samples)
    if kind == "point":
        heat.add_sources(0.05, samples)
    before = heat.energy()
    for duration in 333.333, 366.682, 1400:
        heat.advance(duration, tolerance=2e-5)
    assert heat.energy() - before == pytest.approx(0.01 * samples.sum(), abs=0.1)
    assert heat.steps < 300


def test_a_pulse_is_felt_when_it_ends():
    power = np.arange(100_000) % 30_000 < 10_000
    heat = rod(1, st.Convection(1e3, 300), conductivity=50, capacity=5, source=5e5, power=power, dt=1e-8)
    u = 0
    for on, samples in [(1, 10_000), (0, 20_000)] * 2 + [(1, 5_000)]:
        u += (50 * on - u) * -np.expm1(-samples * 1e-8 * 1e4 / 5)
    heat.advance(65_000e-8, tolerance=1e-3)
    assert heat.field.read()[0] == pytest.approx(300 + u, abs=1e-3)


def test_heat_in_equals_heat_out_plus_heat_stored():
    heat = rod(
        50,
        (st.Flux(3e4), st.Convection(200, 300) + st.Radiation(1, 300)),
        conductivity=st.Curve([300, 900], [30, 12]),
        latent=(1e8, 350, 370),
    )
    before, flows = heat.energy(), [outflow(heat)]
    for _ in range(100):
        heat.advance(10, tolerance=1e-3)
        flows.append(outflow(heat))
    assert heat.field.max() > 370
    assert heat.energy() - before == pytest.approx(-scipy.integrate.simpson(flows, dx=10), rel=1e-5)


def test_advances_too_small_for_float32_add_up():
    heat = rod(2, st.Neumann(0), dtype="float32", conductivity=1, source=2e6 * 1e-5)
    for _ in range(200):
        heat.advance(1)
    np.testing.assert_allclose(heat.field.read(), 300.002, rtol=0, atol=6e-4)


def test_a_run_that_is_cancelled_stands_at_a_whole_step():
    problem, seen = random_problem(1, shape=(14, 17)), []
    heat = problem.solver("float64")
    heat.advance(1e3, tolerance=1e-9, progress=lambda done, total: seen.append(heat.field.read()) or False)
    assert 0 < heat.time < 1e3
    np.testing.assert_array_equal(heat.field.read(), seen[0])
    np.testing.assert_allclose(seen[0], problem.after(heat.time), rtol=0, atol=1e-5)


@slow
def test_implicit_and_explicit_steps_mix_and_go_through_a_checkpoint(tmp_path):
    def begin():
        heat = t3_bar("float64")
        heat.add_heater(1e5 * (np.arange(100) < 10), power=np.linspace(0, 5, 900))
        return heat, heat.add_receivers([0.08, 0.1])

    def go_on(heat):
        heat.step(30)
        heat.advance(7.77, tolerance=1e-3)
        return heat.field.read()

    (heat, probes), (plain, truth), (resumed, others) = begin(), begin(), begin()
    heat.step(100)
    heat.advance(10.01, tolerance=1e-3)
    heat.save(tmp_path / "run")
    resumed.load(tmp_path / "run")
    assert go_on(heat).tobytes() == go_on(resumed).tobytes()
    assert (probes.times.tobytes(), probes.traces.tobytes()) == (others.times.tobytes(), others.traces.tobytes())
    assert heat.time == resumed.time == pytest.approx(130 * heat.dt + 17.78, rel=1e-14)
    plain.step(int(20 / plain.dt) + 100)
    expected = [np.interp(probes.times, truth.times, trace) for trace in truth.traces]
    np.testing.assert_allclose(probes.traces, expected, rtol=0, atol=0.13)
    probes.plot()
    heat.reset()
    heat.step(2)
    assert list(probes.times) == [0, heat.dt]


@slow
def test_a_stencils_time_is_the_sum_of_its_steps(tmp_path):
    def begin():
        u = st.Field(st.Grid(4), dtype="float64")
        rule = st.Stencil("u_next = u + dt * (2 * t + dt);", fields={"u": u}, dt=0.5)
        return rule, rule.add_receivers(1)

    (rule, probe), (resumed, _) = begin(), begin()
    for dt in 0.125, 3.0, -0.25:
        rule.step(3)
        rule.set(dt=dt)
    rule.save(tmp_path / "run")
    resumed.load(tmp_path / "run")
    for solver in rule, resumed:
        solver.step(2)
        assert (solver.dt, solver.time) == (-0.25, 10.375)
        assert solver.field.read()[0] == 10.375**2
    np.testing.assert_array_equal(probe.traces[0], probe.times**2)
    assert [snapshot.time for snapshot in rule.snapshots(2)] == [10.125, 9.875]


@slow
def test_heat_takes_another_dt_with_or_without_another_material():
    capacity = np.linspace(1e6, 3e6, 20)
    heat = rod(20, st.Neumann(0), conductivity=0, capacity=capacity, source=capacity, dt=1)
    heat.step(3)
    heat.set(dt=0.25)
    heat.step(4)
    with pytest.raises(ValueError, match=r"dt 0\.25 is unstable"):
        heat.set(conductivity=400)
    with pytest.raises(ValueError, match="dt 2 is unstable"):
        heat.set(conductivity=400, dt=2)
    heat.set(conductivity=400, dt=0.01)
    heat.step(100)
    assert heat.time == pytest.approx(5)
    np.testing.assert_allclose(heat.field.read(), 305, rtol=1e-12)


def test_what_counts_on_even_steps_refuses_others():
    heat = rod(20, st.Neumann(0), conductivity=1)
    for duration in -1, np.nan, np.inf:
        with pytest.raises(ValueError, match="cannot advance by"):
            heat.advance(duration)
    heat.add_recorder("rms")
    with pytest.raises(ValueError, match="recorders takes only explicit steps"):
        heat.advance(1)
    with pytest.raises(ValueError, match="a recorder's sums need even steps"):
        heat.set(dt=heat.dt / 2)
    with pytest.raises(ValueError, match='cannot set "dt"'):
        st.Wave(st.Field(st.Grid(9)), velocity=1).set(dt=0.1)
