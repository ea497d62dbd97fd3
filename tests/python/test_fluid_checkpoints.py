"""Fluids through checkpoints: their own, and those of the format's first version."""

from pathlib import Path

import numpy as np
import pytest

import libstencil as st

DATA = Path(__file__).parents[1] / "data"
GRID = {"shape": (24, 8), "spacing": 1.25e-4}
BLOCK = np.pad(np.ones((2, 2), bool), ((11, 11), (3, 3)))
WATER = {"viscosity": 1e-6, "density": 1000, "solid": BLOCK}
# Version 1.0 saved each after this many steps.
STORED = {
    "default-dt": (40, {"velocity": (0.01, 0), "boundary": [(st.Inflow((0.002, 0)), st.Outflow()), st.Wall()]}),
    "pressure": (3000, {"pressure": 20, "boundary": [(st.Inflow((0.002, 0)), st.Outflow(20)), st.Wall()]}),
    "closed": (40, {"pressure": 20, "boundary": [st.Wall(), (st.Wall(), st.Wall((0.002, 0)))]}),
}


def make(grid=st.Grid, **options):
    return st.Fluid(grid(**GRID), **WATER | options)


def read(flow):
    return np.array([*flow.velocity.read(), flow.pressure.read()])


def on_two_devices(**options):
    return st.Grid(**options, context=st.Context(devices=[st.Context().devices[0]] * 2))


@pytest.mark.slow
@pytest.mark.parametrize("name", STORED)
def test_a_checkpoint_of_version_1_loads_whole_and_goes_on(name):
    """Beside each are the dt, the velocities and the pressure that its writer had."""
    steps, options = STORED[name]
    saved = np.load(DATA / "version1-fluids.npz")
    flow = make(**{key: value for key, value in options.items() if key != "velocity"})
    assert flow.dt != saved[f"{name}-dt"]
    flow.load(DATA / f"version1-fluid-{name}.checkpoint")
    assert (flow.steps, flow.dt) == (steps, saved[f"{name}-dt"])
    np.testing.assert_allclose(read(flow), saved[name], rtol=1e-6, atol=1e-8)

    fresh = make(**options, dt=flow.dt)
    flow.step(20000)
    fresh.step(20000)
    np.testing.assert_allclose(flow.velocity, fresh.velocity, rtol=0, atol=2e-6)
    np.testing.assert_allclose(flow.pressure, fresh.pressure, rtol=0, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("grid", [st.Grid, on_two_devices])
@pytest.mark.parametrize("viscosity", [1e-6, np.linspace(1e-6, 2e-6, 24 * 8).reshape(24, 8)], ids=["number", "array"])
def test_a_dt_that_was_left_out_follows_the_checkpoint(grid, viscosity, tmp_path):
    """The start's speed sets the first dt, and the run that resumes has no need of a start."""
    sides = [(st.Outflow(np.linspace(5, 5.01, 8)), st.Outflow(5)), (st.Wall(), st.Wall((0.002, 0)))]
    options = {"viscosity": viscosity, "boundary": sides, "body_force": (3, 1)}
    flow, resumed = make(velocity=(0.01, 0.002), **options), make(grid, **options)
    flow.step(20)
    flow.save(tmp_path / "run")
    assert resumed.dt > flow.dt
    resumed.load(tmp_path / "run")
    flow.step(50)
    resumed.step(50)
    assert resumed.time == flow.time
    np.testing.assert_allclose(read(resumed), read(flow), rtol=0, atol=1e-6 * np.ndim(viscosity))


def test_a_checkpoints_dt_that_does_not_suit_the_sides_is_refused(tmp_path):
    make(boundary=st.Wall()).save(tmp_path / "run")
    flow, twin = (make(boundary=[st.Wall(), (st.Wall(), st.Wall((0.1, 0)))]) for _ in range(2))
    with pytest.raises(st.ArgumentError, match=r"the checkpoint's dt does not suit this fluid.*Mach"):
        flow.load(tmp_path / "run")
    flow.step(10)
    twin.step(10)
    np.testing.assert_array_equal(read(flow), read(twin))


@pytest.mark.parametrize("solid", [None, np.roll(BLOCK, 1, 0), np.roll(BLOCK, 1, 1), BLOCK | np.eye(24, 8, 7, bool)])
def test_a_checkpoint_over_other_obstacles_is_refused(solid, tmp_path):
    make().save(tmp_path / "run")
    with pytest.raises(st.ArgumentError, match='set up differently: it has "obstacles'):
        make(solid=solid).load(tmp_path / "run")
