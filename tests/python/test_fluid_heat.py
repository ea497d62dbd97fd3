"""A temperature that a fluid carries."""

import numpy as np
import pytest

import flows
import libstencil as st
from test_fluid_walls import disc, state

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("rayleigh", "cells"), [(1e3, 32), (1e4, 32), (1e5, 48)])
def test_a_heated_cavity_of_air_has_its_published_nusselt_number(rayleigh, cells):
    assert flows.nusselt(rayleigh, cells) == pytest.approx(flows.NUSSELT[rayleigh], rel=0.015)


def test_a_run_to_the_steady_state_waits_for_the_temperature():
    grid = st.Grid.from_bounds([(0, 0.01)] * 2, 16)
    temperature = st.Field(grid, 300, boundary=[(st.Dirichlet(310), st.Dirichlet(290)), st.Neumann()])
    flow = st.Fluid(grid, viscosity=1e-5, temperature=temperature, diffusivity=1e-6, buoyancy=(0, 0))
    assert flow.run_until(tolerance=0.01, max_steps=100_000)
    np.testing.assert_allclose(temperature.read(), 310 - 2000 * grid.coordinates()[0] + np.zeros(16), rtol=0, atol=0.01)


def test_rolls_start_at_the_published_rayleigh_number():
    assert flows.onset_of_rolls(20) == pytest.approx(flows.ONSET, rel=0.02)


def stirred_box(values, diffusivity, **options):
    """Insulated, with a lid of 1 m/s over a disc. All of these share a kernel."""
    grid = st.Grid.from_bounds([(0, 1)] * 2, 32)
    temperature = st.Field(grid, values(*grid.coordinates()), dtype="float64", boundary=st.Neumann())
    return st.Fluid(
        grid,
        viscosity=0.005,
        boundary=[st.Wall(), (st.Wall(), st.Wall((1, 0)))],
        distance=disc(grid, (0.43, 0.58), 0.2),
        temperature=temperature,
        diffusivity=np.broadcast_to(diffusivity, grid.shape).copy(),
        **{"capacity": np.ones(grid.shape), "buoyancy": (0, 0.01)} | options,
    )


def test_an_insulated_box_keeps_its_heat_and_evens_it_out():
    grid = st.Grid.from_bounds([(0, 1)] * 2, 32)
    solid = disc(grid, (0.43, 0.58), 0.2) < 0
    capacity = np.where(solid, 2.4e6, 4.2e6)
    flow = stirred_box(lambda x, y: 293 + 40 * (x < 0.4) + 0 * y, np.where(solid, 0.03, 0.002), capacity=capacity)
    mean = np.average(flow.temperature.read(), weights=capacity)
    for steps in 1, 100, 1000, 60000:
        flow.step(steps)
        assert np.average(flow.temperature.read(), weights=capacity) == pytest.approx(mean, abs=1e-10)
    np.testing.assert_allclose(flow.temperature.read(), mean, rtol=0, atol=0.01)


def test_a_uniform_temperature_stays_so_whenever_it_is_written():
    flow = stirred_box(lambda x, y: 293 + 0 * x, 1e-5)
    flow.step(300)
    assert np.all(flow.temperature.read() == 293)
    flow.temperature.write(300)
    flow.step(300)
    assert np.all(flow.temperature.read() == 300)


def test_a_front_with_no_conduction_stays_within_its_bounds_and_out_of_obstacles():
    flow = stirred_box(lambda x, y: 1.0 * (x < 0.4) + 0 * y, 0)
    start, solid = flow.temperature.read(), disc(flow.grid, (0.43, 0.58), 0.2) < 0
    for _ in range(10):
        flow.step(300)
        # The fluid is compressed by about this much.
        assert -0.01 < flow.temperature.min() < flow.temperature.max() < 1.01
    np.testing.assert_array_equal(flow.temperature.read()[solid], start[solid])
    assert np.abs(flow.temperature.read() - start).mean() > 0.1


@pytest.mark.parametrize(("peclet", "allowed"), [(0.5, 0.01), (1000, 0.08)])
def test_a_blob_drifts_and_spreads_as_it_should(peclet, allowed):
    """`peclet` is that of a cell."""
    grid, stream = st.Grid.from_bounds([(0, 0.128)] * 2, 128), np.array([0.01, -0.004])
    diffusivity = 0.01 * 0.001 / peclet

    def blob(time):
        variance = 0.006**2 + 2 * diffusivity * time
        return 300 + 0.006**2 / variance * np.exp(-(disc(grid, 0.064 + stream * (time - 2), 0) ** 2) / (2 * variance))

    temperature = st.Field(grid, blob(0), boundary=st.Periodic())
    flow = st.Fluid(
        grid, viscosity=1e-6, boundary=st.Periodic(), velocity=stream, temperature=temperature, diffusivity=diffusivity
    )
    flow.step(round(4 / flow.dt))
    assert np.abs(temperature.read() - blob(flow.time)).max() < allowed * (blob(flow.time).max() - 300)


def channel(inlet, **options):
    """Water at 1 cm/s past a rod."""
    grid = st.Grid.from_bounds([(0, 0.02), (0, 0.008)], (80, 32))
    rod = disc(grid, (0.005, 0.0041), 0.001)
    temperature = st.Field(grid, np.where(rod < 0, 350, 293), boundary=[(inlet, st.Neumann()), st.Neumann()])
    boundary = [(st.Inflow((0.01, 0)), st.Outflow()), st.Slip()]
    return st.Fluid(
        grid,
        viscosity=1e-6,
        boundary=boundary,
        velocity=(0.01, 0),
        distance=rod,
        temperature=temperature,
        diffusivity=1.4e-7,
        capacity=np.where(rod < 0, 1e12, 1),
        **options,
    ), rod < 0


def test_a_stream_carries_off_what_a_hot_rod_gives_it():
    flow, rod = channel(st.Dirichlet(293))
    flow.step(round(20 / flow.dt))
    values = flow.temperature.read().astype(float)
    assert values.min() > 293 - 1e-3
    np.testing.assert_allclose(values[rod], 350, rtol=0, atol=1e-3)
    # The rod holds its temperature on the faces of its cells.
    drops = (np.roll(rod, way, axis) * ~rod * (350 - values) for axis in (0, 1) for way in (-1, 1))
    given = 2 * 1.4e-7 * sum(drops).sum()
    carried = (flow.velocity[0].read() * (values - 293))[-10].sum() * flow.grid.spacing[0]
    assert carried == pytest.approx(given, rel=0.005)


def test_what_flows_in_has_the_sides_temperature_as_its_series_has_it():
    flow, _ = channel(st.Dirichlet(1, series=[293] * 20 + [303] * 30 + [293]))
    flow.set(distance=np.inf, capacity=np.ones(flow.grid.shape), diffusivity=0, velocity=(0.01, 0))
    flow.temperature.write(293)
    flow.step(600)
    heat = (flow.temperature.read().astype(float) - 293).sum(0) * flow.grid.spacing[0]
    np.testing.assert_allclose(heat, 10 * 0.01 * 30 * flow.dt, rtol=2e-3)


def test_heat_crosses_a_solid_layer_by_its_conductivity():
    grid = st.Grid.from_bounds([(0, 0.002), (0, 0.02)], (2, 20))
    metal = np.broadcast_to(grid.coordinates()[1] > 0.012, grid.shape)
    temperature = st.Field(grid, 293, boundary=[st.Neumann(), (st.Dirichlet(293), st.Robin(500, 15, 500 * 303))])
    conductivity, capacity = np.where(metal, 15, 0.6), np.where(metal, 3.8e6, 4.2e6)
    flow = st.Fluid(
        grid,
        viscosity=1e-6,
        solid=metal,
        temperature=temperature,
        diffusivity=conductivity / capacity,
        capacity=capacity,
    )
    flow.step(round(12000 / flow.dt))
    resistance = np.cumsum(0.001 / conductivity[0])
    expected = 293 + 10 * (resistance - 0.0005 / conductivity[0]) / (resistance[-1] + 1 / 500)
    np.testing.assert_allclose(temperature.read()[0], expected, rtol=0, atol=3e-3)


def test_a_default_dt_and_reference_follow_a_checkpoint(tmp_path):
    first = stirred_box(lambda x, y: 293 + 4000 * x * y, 0.002)
    first.step(30)
    first.save(tmp_path / "run")
    first.step(30)
    second = stirred_box(lambda x, y: 0 * x, 0.002)
    assert second.dt > first.dt
    second.load(tmp_path / "run")
    second.step(30)
    np.testing.assert_array_equal(state(second), state(first))


def test_the_buoyancy_counts_from_the_reference():
    flow = stirred_box(lambda x, y: 293 + 0 * x, 0.002, reference_temperature=290)
    flow.set_boundary(st.Wall())
    flow.set(distance=np.inf, viscosity=0.05)
    for reference in 290, 295:
        flow.set(reference_temperature=reference)
        flow.step(10000)
        rise = np.diff(flow.pressure.read()[16]).mean() / flow.grid.spacing[1]
        assert rise == pytest.approx(0.01 * (293 - reference), rel=1e-3)


def test_the_temperature_is_among_the_results():
    flow = stirred_box(lambda x, y: x + y, 0.002)
    assert list(flow.fields) == ["velocity0", "velocity1", "pressure", "temperature"]
    shots = [shot.values.copy() for shot in flow.snapshots(4, every=2, field="temperature")]
    np.testing.assert_array_equal(shots[-1], flow.temperature.read())
    shots = [shot.values.copy() for shot in flow.snapshots(4, every=2, field="vorticity")]
    np.testing.assert_array_equal(shots[-1], flow.vorticity.read())
    assert flow.run_until("fabs(temperature - temperature_prev)", tolerance=1, max_steps=200).converged


GRID = {"shape": (8, 8), "spacing": 0.01}


@pytest.mark.parametrize(
    ("field", "options", "message"),
    [
        ({}, {"diffusivity": None}, "needs a diffusivity"),
        ({}, {"diffusivity": -1}, "diffusivity"),
        ({}, {"capacity": 0}, "capacity"),
        ({}, {"diffusivity": 1e-2, "dt": 0.01}, "a diffusivity of 0.01 is unstable: use a dt from .* to 0.00235"),
        ({}, {"diffusivity": 1}, "no dt suits that diffusivity and viscosity"),
        ({}, {"dtype": "float64"}, "the temperature is float32 and the fluid float64"),
        ({}, {"dtype": "float16"}, "make both float32 or both float64"),
        ({}, {"boundary": st.Periodic()}, "Periodic for the fluid, and Fixed for its temperature"),
        ({}, {"reference_temperature": np.ones((8, 8))}, "must be one number"),
        ({}, {"temperature": np.zeros((8, 8))}, "temperature must be a Field"),
        ({}, {"temperature": None}, "diffusivity needs a fluid that was made with a temperature"),
        ({"boundary": st.Absorbing()}, {}, "Absorbing for its temperature"),
        ({"stagger": 0.5}, {}, "staggered"),
        ({"dtype": "int32"}, {}, "int32"),
        ({"values": np.where(np.eye(8), np.nan, 0)}, {}, "temperature"),
    ],
)
def test_a_temperature_that_cannot_be_carried_is_refused(field, options, message):
    grid = st.Grid(**GRID)
    temperature = st.Field(grid, **field)
    with pytest.raises(st.ArgumentError, match=message):
        st.Fluid(grid, **{"viscosity": 1e-4, "temperature": temperature, "diffusivity": 1e-4} | options)


def test_the_temperature_must_be_on_the_fluids_grid():
    with pytest.raises(st.ArgumentError, match="another grid"):
        st.Fluid(st.Grid(**GRID), viscosity=1e-4, temperature=st.Field(st.Grid((8, 9))), diffusivity=1e-4)


@pytest.mark.full
def test_tuning_and_preparing_change_no_result():
    results = []
    for disturbed in False, True:
        flow = stirred_box(lambda x, y: 293 + 40 * x * y, 0.002)
        kept = flow.add_gauges(), flow.add_receivers((0.8, 0.8), field="temperature"), flow.vorticity
        flow.step(200)
        if disturbed:
            assert flow.tune(seconds=15, cache=False).rejected == 0
            flow.prepare()
        flow.step(200)
        results.append(np.concatenate([state(flow), kept[0].forces, kept[1].traces, kept[2].read()], axis=None))
    np.testing.assert_array_equal(*results)
