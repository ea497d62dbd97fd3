"""Outflows: what leaves by them, what enters, sound, and a pressure that is added everywhere."""

import numpy as np
import pytest

import libstencil as st

slow = pytest.mark.slow
SOUND = 3**-0.5


def fastest(flow, steps, every=200):
    return max(np.linalg.norm(shot.values, axis=0).max() for shot in flow.snapshots(steps, every=every))


def slanted(degrees, speed=10):
    return speed * np.cos(np.radians(degrees)), speed * np.sin(np.radians(degrees))


def rod(reynolds, stream, sides):
    grid = st.Grid((120, 64), spacing=0.01)
    x, y = grid.coordinates()
    solid = np.hypot(x - 0.5, y - 0.303) < 0.06
    return st.Fluid(
        grid, viscosity=10 * 0.12 / reynolds, smagorinsky=0.15, velocity=stream, solid=solid, boundary=sides
    )


@slow
@pytest.mark.parametrize(("reynolds", "degrees"), [(1e3, 0), (1e4, 0), (1e4, 30)])
def test_a_wake_leaves(reynolds, degrees):
    """The stream doubles its speed around the rod, and no eddy is much faster."""
    stream = slanted(degrees)
    flow = rod(reynolds, stream, [(st.Inflow(stream), st.Outflow()), st.Outflow()])
    assert 15 < fastest(flow, 8000) < 25


@slow
@pytest.mark.parametrize("reynolds", [1e3, 1e4])
def test_a_wake_leaves_by_outflows_that_hold_their_pressure(reynolds):
    flow = rod(reynolds, (10, 0), [(st.Inflow((10, 0)), st.Outflow()), (st.Wall(), st.Outflow())])
    assert 15 < fastest(flow, 20_000) < 26


@slow
@pytest.mark.parametrize(
    ("entry", "across", "reynolds"), [(st.Outflow(), st.Wall(), 100), (st.Inflow((10, 0)), st.Periodic(), 1e3)]
)
def test_a_wake_leaves_by_an_inflow_that_draws_the_fluid_out(entry, across, reynolds):
    flow = rod(reynolds, (10, 0), [(entry, st.Inflow((10, 0))), across])
    assert 15 < fastest(flow, 8000) < 25
    assert flow.velocity[0].read()[100].mean() == pytest.approx(10, rel=0.02)


@slow
def test_a_wake_leaves_by_the_edges_and_corners_of_a_box():
    grid, stream = st.Grid((48, 28, 28), spacing=0.01), (9, 3, -2)
    x, y, z = grid.coordinates()
    flow = st.Fluid(
        grid,
        viscosity=1e-4,
        smagorinsky=0.15,
        velocity=stream,
        solid=(x - 0.2) ** 2 + (y - 0.12) ** 2 + (z - 0.15) ** 2 < 0.05**2,
        boundary=[(st.Inflow(stream), st.Outflow()), st.Outflow(), st.Outflow()],
    )
    assert 10 < fastest(flow, 3000) < 20


@slow
@pytest.mark.parametrize("degrees", [0, 35, 200])
def test_a_stream_carries_a_vortex_out_of_an_open_box_and_is_left_as_it_was(degrees):
    grid, stream = st.Grid.from_bounds([(-0.4, 0.4)] * 2, 80), slanted(degrees)
    x, y = grid.coordinates()
    swirl = 5 * np.exp(0.5 - (x**2 + y**2) / (2 * 0.06**2))
    start = (stream[0] - swirl * y / 0.06, stream[1] + swirl * x / 0.06)
    flow = st.Fluid(
        grid, viscosity=1e-4, smagorinsky=0.15, velocity=start, pressure=-(swirl**2) / 2, boundary=st.Outflow()
    )
    flow.step(round(0.3 / flow.dt))
    assert np.abs(flow.velocity.read().T - stream).max() < 0.05 * 5


@slow
def test_an_eddy_leaves_as_if_the_grid_went_on():
    def run(length):
        grid = st.Grid((length, 64))
        x, y = grid.coordinates()
        swirl = 0.01 * np.exp(0.5 - ((x - 50) ** 2 + (y - 32) ** 2) / 128)
        flow = st.Fluid(
            grid,
            viscosity=0.002,
            dt=1,
            velocity=(0.05 - swirl * (y - 32) / 8, swirl * (x - 50) / 8),
            pressure=-(swirl**2) / 2,
            boundary=[(st.Inflow((0.05, 0)), st.Outflow()), st.Periodic()],
        )
        return np.array([shot.values[:, :100].copy() for shot in flow.snapshots(2400, every=200)])

    apart = np.abs(run(100) - run(220)) / 0.01
    assert max(apart[:, :, :80].max(), apart[-1].max()) < 0.02


@slow
@pytest.mark.parametrize(("viscosity", "tolerance"), [(1 / 6, 0.005), (0.02, 0.025), (0.004, 0.01)])
def test_poiseuille_flow_enters_and_leaves_without_spreading(viscosity, tolerance):
    """The Reynolds numbers are 5, 40 and 200."""
    y = (np.arange(16) + 0.5) / 16
    sides = [(st.Outflow(8 * viscosity * 0.05 * 48 / 16**2), st.Outflow()), st.Wall()]
    flow = st.Fluid(st.Grid((48, 16)), viscosity=viscosity, dt=1, boundary=sides)
    flow.step(round(max(16**2 / viscosity, 6000)))
    along, across = flow.velocity.read() / 0.05
    assert np.abs(along - 4 * y * (1 - y)).max() < tolerance
    assert np.abs(across).max() < 0.005


@slow
def test_a_jet_through_an_orifice_keeps_near_bernoullis_speed():
    """Air, with 60 Pa across a plate, which gives 10 m/s. Its eddies leave by one outflow, and come back in by it."""
    grid = st.Grid((80, 40), spacing=0.01)
    x, y = grid.coordinates()
    flow = st.Fluid(
        grid,
        viscosity=1.5e-5,
        density=1.2,
        smagorinsky=0.15,
        solid=(abs(x - 0.3) < 0.015) & (abs(y - 0.18) > 0.065),
        boundary=[(st.Outflow(101385), st.Outflow(101325)), st.Wall()],
    )
    assert 9 < fastest(flow, 3000) < 20


@slow
def test_a_difference_in_pressure_accelerates_the_fluid_as_newton_says():
    flow = st.Fluid(st.Grid((200, 4)), viscosity=0.1, dt=1, boundary=[(st.Outflow(1e-3), st.Outflow()), st.Periodic()])
    flow.step(3000)
    assert flow.velocity[0].mean() == pytest.approx(1e-3 / 200 * 3000, rel=0.03)


@slow
@pytest.mark.parametrize(
    ("shape", "axis", "way", "speed", "dtype"),
    [
        ((200, 4), 0, 1, 0.05, "float32"),
        ((200, 4), 0, 1, -0.05, "float32"),
        ((4, 200), 1, -1, 0, "float16"),
        pytest.param((3, 200, 3), 1, 1, 0.05, "float32", marks=slow),
    ],
)
@pytest.mark.parametrize("width", [5, 20])
def test_sound_leaves(shape, axis, way, speed, dtype, width):
    grid = st.Grid(shape)
    pulse = 1e-3 * np.exp(-(((grid.coordinates()[axis] - 100) / width) ** 2)) + np.zeros(shape)
    velocity = [way * (speed + pulse / SOUND) if other == axis else 0 for other in range(len(shape))]
    sides = [st.Outflow() if other == axis else st.Periodic() for other in range(len(shape))]
    flow = st.Fluid(grid, viscosity=0.005, dt=1, pressure=pulse, velocity=velocity, boundary=sides, dtype=dtype)
    flow.step(round(170 / (SOUND + speed)))
    assert np.abs(flow.pressure.read()).max() < 0.15e-3


@slow
def test_a_ring_of_sound_leaves_a_box():
    grid = st.Grid((100, 100), origin=-50)
    pulse = 1e-3 * np.exp(-(np.hypot(*grid.coordinates()) ** 2) / 36)
    flow = st.Fluid(grid, viscosity=0.005, dt=1, pressure=pulse, boundary=st.Outflow())
    flow.step(60)
    before = flow.pressure.norm()
    flow.step(140)
    assert flow.pressure.norm() < 0.15 * before


def slit(ambient, dtype="float32", **options):
    """Water between plates 1 mm apart, with a step on one of them."""
    grid = st.Grid.from_bounds([(0, 3e-3), (0, 1e-3)], (48, 16))
    x, y = grid.coordinates()
    sides = [(st.Outflow(ambient + 0.0625), st.Outflow(ambient)), st.Wall()]
    step = (abs(x - 1.5e-3) < 2e-4) & (y < 3e-4)
    return st.Fluid(
        grid, **{"viscosity": 1e-6, "density": 1000, "solid": step, "boundary": sides} | options, dtype=dtype
    )


def assert_alike_but_for(ambient, flow, twin):
    assert flow.dt == twin.dt
    np.testing.assert_array_equal(flow.velocity, twin.velocity)
    np.testing.assert_array_equal(flow.force, twin.force)
    fluid = twin.velocity[0].read() != 0
    np.testing.assert_allclose(flow.pressure.read()[fluid], twin.pressure.read()[fluid] + ambient, rtol=1e-7)


@slow
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("start", [None, 0.03125])
def test_a_pressure_that_is_added_everywhere_changes_nothing_else(dtype, start):
    flow, twin = slit(101325, dtype, pressure=start and start + 101325), slit(0, dtype, pressure=start)
    flow.step(300)
    twin.step(300)
    assert_alike_but_for(101325, flow, twin)


@slow
def test_the_pressure_moves_with_the_outflows_at_once():
    flow, twin = slit(0), slit(0)
    flow.step(100)
    twin.step(100)
    assert flow.pressure.max() < 0.1
    flow.boundary = [(st.Outflow(-2e5 + 0.0625), st.Outflow(-2e5)), st.Wall()]
    assert_alike_but_for(-2e5, flow, twin)
    flow.step(100)
    twin.step(100)
    assert_alike_but_for(-2e5, flow, twin)


@slow
def test_a_flow_starts_anew_from_its_own_pressure_though_that_is_zero_in_obstacles():
    flow = slit(101325)
    flow.step(1000)
    before = flow.velocity.read()
    flow.set(velocity=flow.velocity, pressure=flow.pressure)
    flow.step(1000)
    np.testing.assert_allclose(flow.velocity, before, atol=0.01 * before.max())


def test_a_closed_box_keeps_a_large_pressure_apart_too(tmp_path):
    lid = [st.Wall(), (st.Wall(), st.Wall((1e-3, 0)))]
    flow, twin, resumed = slit(0, boundary=lid, pressure=101325), slit(0, boundary=lid), slit(0, boundary=lid)
    flow.step(100)
    flow.save(tmp_path / "run")
    resumed.load(tmp_path / "run")
    resumed.step(100)
    twin.step(200)
    assert_alike_but_for(101325, resumed, twin)


DUCT = (0, 0.4), (0, 0.1)


@slow
@pytest.mark.parametrize("pumped", [True, False], ids=["after its pump stops", "from its start"])
def test_a_flow_between_equal_outflows_slows_as_its_lowest_mode_does(pumped, tmp_path):
    grid, rest = st.Grid.from_bounds(DUCT, (64, 16)), [st.Outflow(), st.Wall()]
    mode = 0.05 * 32 / np.pi**3 * np.sin(np.pi * grid.coordinates()[1] / 0.1) + np.zeros(grid.shape)

    def make(**options):
        return st.Fluid(grid, **{"viscosity": 1e-3, "density": 1000, "dt": 2e-3, "boundary": rest} | options)

    flow = make(boundary=[(st.Outflow(16), st.Outflow()), st.Wall()]) if pumped else make(velocity=(mode, 0))
    flow.step(4000 * pumped)
    flow.boundary = rest
    flow.save(tmp_path / "run")
    resumed = make()
    resumed.load(tmp_path / "run")
    for each in flow, resumed:
        each.step(1000)
    np.testing.assert_array_equal(flow.velocity, resumed.velocity)
    assert flow.velocity[0].read()[32, 8] == pytest.approx(mode[32, 8] * np.exp(-1e-3 * np.pi**2 / 0.01 * 2), rel=0.1)


@slow
def test_a_pulsating_inflow_needs_only_the_pressure_that_accelerates_the_fluid():
    sides = [(st.Inflow((0, 0)), st.Outflow()), st.Periodic()]
    flow = st.Fluid(st.Grid.from_bounds(DUCT, (64, 16)), viscosity=1e-3, density=1000, dt=2e-3, boundary=sides)
    turn, ends = 2 * np.pi / 32, []
    for _ in range(1600):
        flow.set_boundary(st.Inflow((0.05 * (1 - np.cos(turn * (flow.time + 0.02))), 0)), axis=0, side="low")
        flow.step(10)
        ends.append(flow.pressure.read()[[0, -1], 8])
        flow.step(10)
    inlet, outlet = abs(np.fft.rfft(ends[800:], axis=0)[1]) / 400
    assert inlet == pytest.approx(1000 * 0.4 * 0.05 * turn, rel=0.06)
    assert outlet < 2.5 / 64 * inlet


@slow
def test_sound_leaves_a_duct_at_rest_by_both_ends():
    grid = st.Grid((200, 16))
    pulse = 1e-3 * np.exp(-(((grid.coordinates()[0] - 100) / 8) ** 2)) + np.zeros(grid.shape)
    flow = st.Fluid(grid, viscosity=0.005, dt=1, pressure=pulse, boundary=[st.Outflow(), st.Wall()])
    flow.step(round(160 / SOUND))
    assert np.abs(flow.pressure.read()).max() < 0.15 * 0.5e-3
