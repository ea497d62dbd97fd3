"""Fluids against mathematics and published results, and what their users meet."""

import contextlib
import functools
import re
from pathlib import Path

import numpy as np
import pytest

import flows
import libstencil as st
from flows import coordinates
from splits import Devices

slow = pytest.mark.slow
LID = [st.Wall(), (st.Wall(), st.Wall(velocity=(1, 0)))]


def cavity(cells=16, grid=st.Grid, **options):
    return st.Fluid(grid((cells, cells), spacing=1 / cells), **{"viscosity": 0.01, "boundary": LID} | options)


@slow
@pytest.mark.parametrize(("ndim", "dtype"), [(2, "float32"), (2, "float16"), pytest.param(3, "float16", marks=slow)])
def test_the_cavity_has_the_published_velocities(ndim, dtype):
    assert flows.cavity_error(64, ndim, dtype=dtype) < 0.01


@slow
def test_the_cylinder_has_the_published_drag_and_drop_in_pressure():
    drag, _, drop = flows.cylinder(20)
    assert (drag, drop) == pytest.approx(flows.CYLINDER[::2], rel=0.02)


def vortex_error(cells):
    grid = st.Grid.from_bounds([(0, 2 * np.pi)] * 2, cells)
    x, y = coordinates(grid)
    start = np.array([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)])
    pressure = (np.cos(2 * x) + np.cos(2 * y)) / 4
    flow = st.Fluid(
        grid, viscosity=0.2, dt=8 / cells**2, velocity=start, pressure=pressure, boundary=st.Periodic(), dtype="float64"
    )
    flow.step(cells**2 // 4)
    return np.abs(flow.velocity.read() - start * np.exp(-0.4 * flow.time)).max()


@slow
def test_a_decaying_vortex_converges_at_second_order():
    errors = np.array([vortex_error(cells) for cells in (16, 32, 64)])
    assert np.log2(errors[:-1] / errors[1:]) == pytest.approx([2, 2], abs=0.1)


def channel(cells, relaxation_time):
    """The error of a flow that a body force drives between two rows of solid cells, and the force on those."""
    grid = st.Grid((2, cells + 2), spacing=1 / cells, origin=-0.5 / cells)
    y = np.broadcast_to(coordinates(grid)[1], grid.shape)
    dt = (relaxation_time - 0.5) / (3 * 2 * cells**2)
    flow = st.Fluid(
        grid,
        viscosity=2,
        density=3,
        dt=dt,
        body_force=(6, 0),
        solid=abs(y - 0.5) > 0.5,
        boundary=st.Periodic(),
        dtype="float64",
    )
    flow.step(round(2 / dt))
    return np.abs(flow.velocity[0].read() - np.maximum(y * (1 - y) / 2, 0)).max(), flow.force


@slow
@pytest.mark.parametrize("relaxation_time", [0.6, 1, 3])
def test_poiseuille_flow_is_exact_and_its_walls_bear_the_force(relaxation_time):
    error, force = channel(16, relaxation_time)
    assert error < 1e-12
    assert force == pytest.approx([6 * 2 / 16, 0], abs=1e-9)


@slow
def test_poiseuille_flow_of_a_thin_fluid_converges_at_second_order():
    assert channel(8, 0.53)[0] / channel(16, 0.53)[0] == pytest.approx(4, rel=0.01)


@slow
def test_a_uniform_stream_passes_unchanged_through_every_kind_of_corner():
    stream = (0.3, 0, 0)
    sides = [(st.Inflow(stream), st.Outflow(2)), (st.Wall(stream), st.Inflow(stream)), (st.Outflow(2), st.Wall(stream))]
    flow = st.Fluid(
        st.Grid((6, 5, 7)), viscosity=0.1, density=5, velocity=stream, pressure=2, boundary=sides, dtype="float64"
    )
    flow.step(50)
    np.testing.assert_allclose(flow.velocity.read().reshape(3, -1).T - stream, 0, atol=1e-13)
    np.testing.assert_allclose(flow.pressure, 2, rtol=1e-12)


@slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_closed_box_keeps_its_mass(dtype):
    """The density is 1 plus three times the pressure, in these units."""
    rng = np.random.default_rng(0)
    lid = st.Wall(velocity=(rng.uniform(0, 0.1, 40), 0))
    solid = rng.random((40, 30)) < 0.1
    flow = st.Fluid(
        st.Grid(solid.shape), viscosity=0.05, dt=1, solid=solid, boundary=[st.Wall(), (st.Wall(), lid)], dtype=dtype
    )
    flow.step(5000)
    assert flow.pressure.max() > 1e-3
    assert abs(3 * flow.pressure.mean()) < np.finfo(dtype).eps


@slow
def test_the_turbulence_model_adds_the_viscosity_of_its_formula():
    """In a shear, the stress on a wall is (viscosity + (C h)^2 rate) times the rate, up to the rate squared."""
    solid = np.broadcast_to(np.arange(9) == 0, (2, 9))
    sides = [st.Periodic(), (st.Wall(), st.Wall((0.008, 0)))]
    flow = st.Fluid(st.Grid((2, 9)), viscosity=0.01, dt=1, solid=solid, smagorinsky=2, boundary=sides, dtype="float64")
    flow.step(20000)
    assert flow.force[0] / 2 == pytest.approx((0.01 + 2**2 * 0.001) * 0.001, rel=1e-5)


def test_a_box_picks_one_obstacle():
    solid = np.zeros((16, 16), bool)
    solid[3:5, 10:12] = solid[10:13, 4:6] = True
    flow = cavity(solid=solid)
    flow.step(200)
    first, second = flow.force_in(np.s_[2:6, 9:13]), flow.force_in(np.s_[8:, :])
    assert min(abs(first[0]), abs(second[0])) > 0
    assert first + second == pytest.approx(flow.force, rel=1e-6)


@pytest.mark.parametrize("devices", [1, 2])
def test_a_box_that_just_holds_a_body_has_all_of_its_force_and_none_of_another(devices):
    """One body lies on a periodic side, and only a cell from the other."""
    solid = np.zeros((16, 12), bool)
    solid[:3, 4:7] = solid[4:9, 3:6] = True
    sides = [st.Periodic(), (st.Wall(), st.Wall((1, 0)))]
    flow = st.Fluid(on_devices(devices)((16, 12)), viscosity=1, solid=solid, boundary=sides)
    flow.step(200)
    first, second = flow.force_in(np.s_[:3, 4:7]), flow.force_in(np.s_[4:9, 3:6])
    assert first + second == pytest.approx(flow.force, rel=1e-6)
    assert second == pytest.approx(flow.force_in(np.s_[3:11, :]), rel=1e-6)
    assert min(abs(first[0]), abs(second[0])) > 0
    assert not flow.force_in(np.s_[9:, :]).any()


@slow
@pytest.mark.parametrize(
    ("shape", "slope"),
    [((30, 10), (1, -1)), ((30, 10), (1, 1)), pytest.param((30, 5, 5), (1, 1, -1), marks=slow)],
)
def test_a_diagonal_wall_one_cell_thick_holds_and_bears_the_pressure(shape, slope):
    """The duct is of solid cells too, so that no side takes any of the force."""
    wall = np.tensordot(slope, np.indices(shape), 1) == 14
    wall = np.pad(wall, [(0, 0), *[(1, 1)] * (len(shape) - 1)], constant_values=True)
    sides = [(st.Outflow(1e-3), st.Outflow()), *[st.Wall()] * (len(shape) - 1)]
    flow = st.Fluid(st.Grid(wall.shape), viscosity=1 / 6, dt=1, solid=wall, boundary=sides)
    flow.step(6000)
    assert not flow.pressure.read()[24:].any()
    assert np.abs(flow.velocity.read()).max() < 1e-7
    assert flow.force[0] == pytest.approx(1e-3 * np.prod(shape[1:]), rel=1e-4)


@slow
@pytest.mark.parametrize("viscosity", [0.5, 0.01])
def test_a_steady_flow_along_a_thin_diagonal_wall_is_that_along_a_thick_one(viscosity):
    def run(period):
        lane = np.subtract(*np.indices((period, period))) % period
        flow = st.Fluid(
            st.Grid(lane.shape),
            viscosity=viscosity,
            dt=1,
            solid=lane >= 9,
            body_force=(1e-5, 1e-5),
            boundary=st.Periodic(),
        )
        flow.step(10000)
        return flow.velocity.read()[:, :9, 0]

    np.testing.assert_allclose(run(10), run(12), rtol=2e-3)


@slow
def test_a_flow_that_speeds_up_past_the_limit_is_stopped_with_a_dt_that_works():
    """The force alone takes a fluid to 3 m/s in the 3 s."""

    def run(dt):
        flow = st.Fluid(st.Grid((8, 8), spacing=0.01), viscosity=1e-3, dt=dt, body_force=(1, 0), boundary=st.Periodic())
        flow.step(round(3 / dt))
        return flow.velocity.max() / flow.time

    with pytest.raises(st.NotFiniteError, match=r"sped up to .* the limit is 0\.4") as caught:
        run(1e-3)
    assert run(float(re.search(r"use a dt of (\S+)\. ", str(caught.value))[1])) == pytest.approx(1, rel=0.01)


@slow
def test_float16_does_not_stall_on_a_weak_force():
    """A step adds under a three-thousandth of the final speed, which is less than float16 resolves."""
    y = (np.arange(32) + 0.5) / 32
    sides = [st.Periodic(), st.Wall()]
    flow = st.Fluid(st.Grid((4, 32)), viscosity=0.035, dt=1, body_force=(1e-5, 0), boundary=sides, dtype="float16")
    flow.step(30000)
    exact = 1e-5 * 32**2 / (2 * 0.035) * y * (1 - y)
    assert np.abs(flow.velocity[0].read() - exact).max() < 0.02 * exact.max()


@slow
def test_float16_does_not_stall_a_slow_decay():
    wave = 0.05 * np.sin(2 * np.pi * np.arange(128) / 128) + np.zeros((4, 1))
    flow = st.Fluid(
        st.Grid((4, 128)), viscosity=0.02, dt=1, velocity=(wave, 0), boundary=st.Periodic(), dtype="float16"
    )
    flow.step(20000)
    exact = wave * np.exp(-0.02 * (2 * np.pi / 128) ** 2 * 20000)
    assert np.abs(flow.velocity[0].read() - exact).max() < 0.02 * exact.max()


def test_fields_take_memory_once_asked_for_and_then_follow_every_change(tmp_path):
    flow, twin = cavity(), cavity()
    before = flow.memory
    velocity = flow.velocity
    assert flow.memory - before == 2 * 16 * 16 * 4
    flow.step(7)
    twin.step(7)
    flow.save(tmp_path / "run")
    assert np.asarray(velocity).shape == velocity.shape == (2, 16, 16)
    np.testing.assert_array_equal(velocity, twin.velocity)
    flow.set(velocity=(0.25, 0))
    np.testing.assert_allclose(velocity[0], 0.25, rtol=1e-6)
    flow.load(tmp_path / "run")
    np.testing.assert_array_equal(velocity, twin.velocity)
    flow.reset()
    flow.step(2)
    twin.step(2)
    np.testing.assert_array_equal(velocity, twin.velocity)


@slow
@pytest.mark.parametrize("devices", [1, 2])
def test_maps_reductions_stencils_and_snapshots_accept_the_fields(devices):
    flow, twin = cavity(grid=on_devices(devices)), cavity()
    curl, speed = st.Field(flow.grid), st.Field(flow.grid)
    rule = st.Stencil("w_next = diff(u1, 0) - diff(u0, 1);", fields={"u": flow.velocity, "w": curl})
    for snapshot in flow.snapshots(12, every=4, box=np.s_[2:, :]):
        twin.step(4)
        np.testing.assert_array_equal(snapshot.values, twin.velocity.read()[:, 2:])
    (last,) = flow.snapshots(5, every=5, field=flow.pressure)
    twin.step(5)
    np.testing.assert_array_equal(last.values, twin.pressure)
    u = twin.velocity.read()
    rule.step()
    expected = 16 * (np.gradient(u[1], axis=0) - np.gradient(u[0], axis=1))
    np.testing.assert_allclose(curl.read()[1:-1, 1:-1], expected[1:-1, 1:-1], atol=1e-5)
    st.map(speed, "hypot(u0, u1)", fields={"u": flow.velocity})
    np.testing.assert_allclose(speed, np.hypot(*u), atol=1e-6)
    assert st.reduce("p * p", fields={"p": flow.pressure}) == pytest.approx((last.values**2).sum(), rel=1e-5)
    assert flow.velocity.max() == u.max()


def on_devices(count):
    return functools.partial(st.Grid, context=st.Context(devices=[st.Context().devices[0]] * count))


@pytest.mark.parametrize("devices", [1, 2])
def test_snapshots_that_are_left_early_leave_the_fields_at_the_solvers_step(devices):
    flow, twin = cavity(grid=on_devices(devices)), cavity()
    with contextlib.closing(flow.snapshots(40, every=4)) as run:
        np.testing.assert_array_equal(next(run).values, flow.velocity)
        with pytest.raises(ValueError, match="force would be that of a later step"):
            flow.force_in(None)
        with pytest.raises(ValueError, match="ask for its pressure before they begin"):
            flow.pressure.max()
    twin.step(flow.steps)
    np.testing.assert_array_equal(flow.velocity, twin.velocity)


@pytest.mark.parametrize("other", [{"density": 1000}, {"boundary": [st.Outflow(), LID[1]]}], ids=["density", "sides"])
def test_a_checkpoint_of_another_set_up_is_refused(other, tmp_path):
    cavity().save(tmp_path / "run")
    with pytest.raises(ValueError, match=r'set up differently: it has "(density 1|sides: Wall)'):
        cavity(**other).load(tmp_path / "run")


@slow
def test_a_stored_checkpoint_still_opens():
    """It was saved at step 0, with these velocities, and these pressures after them."""
    saved = np.sin(np.arange(4 * 24)).reshape(4, 2, 3, 4)
    solid = np.arange(24).reshape(2, 3, 4) == 5
    sides = [st.Periodic(), st.Wall(), (st.Inflow((0, 0, 1)), st.Outflow())]
    flow = st.Fluid(st.Grid((2, 3, 4)), viscosity=1, dt=0.0625, density=2, solid=solid, boundary=sides)
    flow.load(Path(__file__).parents[1] / "data/version1-fluid.checkpoint")
    np.testing.assert_allclose([*flow.velocity.read(), flow.pressure.read()], saved * ~solid, rtol=0, atol=1e-5)


def test_a_vector_is_not_repeated_as_a_tuple_would_be():
    with pytest.raises(TypeError, match="no arithmetic"):
        2 * cavity().velocity


@slow
@pytest.mark.parametrize("devices", [1, 2])
def test_a_run_can_stop_at_a_time_or_when_it_is_steady(devices):
    flow = cavity(grid=on_devices(devices))
    assert flow.run_until("1 - t", tolerance=0, max_steps=1000, every=1).steps == np.ceil(1 / flow.dt)
    assert flow.run_until(tolerance=1e-4, max_steps=100000)
    before = flow.velocity.read()
    flow.step(20000)
    assert np.abs(flow.velocity.read() - before).max() < 1e-4


@slow
def test_tuning_keeps_the_flow():
    flow, twin = cavity(32, dtype="float16"), cavity(32, dtype="float16")
    flow.step(5)
    assert flow.tune(seconds=3, cache=False).rejected == 0
    flow.step(5)
    twin.step(10)
    np.testing.assert_array_equal(flow.velocity, twin.velocity)


@slow
@pytest.mark.parametrize(("dtype", "limit"), [("float32", 190), ("float16", 105)])
def test_d3q19_keeps_to_its_memory(dtype, limit):
    flow = st.Fluid(st.Grid((100, 100, 100)), viscosity=0.1, boundary=st.Periodic(), dtype=dtype)
    flow.step(1)
    assert flow.velocity.max() == flow.pressure.max() == 0
    assert flow.memory < limit * 100**3


def test_the_default_dt_gives_mach_a_tenth_or_a_relaxation_time_of_one():
    assert cavity().dt * 16 * np.sqrt(3) == pytest.approx(0.1)
    assert cavity(viscosity=10).dt * 3 * 10 * 16**2 == pytest.approx(0.5)


@slow
def test_the_default_dt_leaves_room_for_the_speed_that_a_drop_in_pressure_gives():
    flow = cavity(density=2, boundary=[(st.Outflow(109), st.Outflow(100)), st.Wall()])
    assert 3 * flow.dt * 16 * np.sqrt(3) == pytest.approx(0.15)


def test_mach_a_fifth_and_a_relaxation_time_of_053_work():
    dt = 0.2 / np.sqrt(3) / 64
    flow = cavity(64, dt=dt, viscosity=0.01 / 64**2 / dt)
    flow.step(20000)
    assert 0.5 < flow.velocity.max() < 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dt": 0.1}, "Mach number of 2.771"),
        ({"dt": 1e-6}, "relaxation time of 0.5000077"),
        ({"dt": 0.01, "viscosity": 100}, "at most 10"),
    ],
)
def test_a_dt_that_cannot_work_is_refused_with_those_that_can(options, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        cavity(**options)
    for dt in re.search(r"use a dt from (\S+) to (\S+)", str(caught.value)).groups():
        assert cavity(**options | {"dt": float(dt)}).dt == float(dt)


def test_a_spacing_that_cannot_work_is_refused_with_one_that_can():
    with pytest.raises(ValueError, match="or the Smagorinsky model") as caught:
        cavity(viscosity=1e-6)
    spacing = float(re.search(r"spacing of at most (\S+),", str(caught.value))[1])
    assert st.Fluid(st.Grid((16, 16), spacing=spacing), viscosity=1e-6, boundary=LID).dt > 0


def test_a_run_that_diverges_says_so_and_the_turbulence_model_saves_it():
    start = np.random.default_rng(0).uniform(-1, 1, (2, 16, 16))
    flow = cavity(viscosity=3e-4, dt=0.009, velocity=start)
    with pytest.raises(st.NotFiniteError, match="the fluid has diverged by step"):
        flow.step(100000)
    flow.set(velocity=start, smagorinsky=0.2)
    flow.step(5000)
    assert flow.velocity.max() < 1.5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"viscosity": None}, "needs a positive viscosity"),
        ({"viscosity": -1}, "viscosity.*positive"),
        ({"velocity": (1, 0, 0)}, "each of the 2 axes"),
        ({"velocity": np.zeros((16, 16, 2))}, "but it has 16"),
        ({"velocity": 1}, "each of the 2 axes"),
        ({"velocity": (np.nan, 0)}, "velocity0"),
        ({"solid": np.zeros((3, 3))}, "solid has shape"),
        ({"pressure": 101325, "dt": 0.005, "boundary": st.Outflow()}, "the same ambient pressure"),
        ({"body_force": (1, 0), "boundary": st.Wall()}, "dt has no default"),
        ({"density": -1}, "density"),
        ({"smagorinsky": True}, "not a switch"),
        ({"boundary": st.Dirichlet(0)}, "a fluid takes Wall"),
        ({"boundary": st.Wall((1, 0))}, "use Inflow"),
        ({"boundary": (st.Periodic(), st.Wall())}, "one side only"),
        ({"boundary": st.Inflow((np.ones(5), 0))}, "velocity along axis 0 on the low side of axis 0 has shape"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, cause):
    with pytest.raises(st.ArgumentError, match=cause):
        cavity(**options)


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda _: st.Fluid(st.Grid(8), viscosity=1), "two or three axes"),
        (lambda _: st.Fluid(st.Grid((8, 8), spacing=(1, 2)), viscosity=1), "same spacing"),
        (lambda flow: st.Field(flow.grid, boundary=st.Wall()), "is for fluids"),
        (lambda flow: flow.set(viscosity=1e-9, velocity=0), "relaxation time"),
        (lambda flow: flow.set(velocity=(50, 0)), "Mach"),
        (lambda flow: flow.set(viscosity=1e-4), "no dt works at this spacing.*needs a new fluid"),
        (lambda flow: flow.set(density=2), "cannot set 'density': it takes .* velocity, body_force"),
        (lambda flow: flow.set_boundary(st.Wall((50, 0)), axis=1), "Mach"),
        (lambda flow: flow.set_boundary(st.Outflow(), axis=0), "only its values can change"),
        (lambda flow: flow.pressure.write(0), "cannot be written"),
        (lambda flow: st.map(flow.pressure, "0"), "cannot be written"),
        (lambda flow: st.Heat(flow.pressure, diffusivity=1), "cannot be written"),
        (lambda flow: flow.add_sources([[0.5, 0.5]], [1]), "no field for the sources"),
        (lambda flow: flow.snapshots(1, field=st.Field(flow.grid)), "one that this solver has given"),
        (lambda flow: flow.snapshots(1, field="density"), "it has velocity0, velocity1, pressure"),
    ],
)
def test_a_refused_call_leaves_the_flow_as_it_was(act, cause):
    flow, twin = cavity(), cavity()
    flow.step(3)
    with pytest.raises(st.Error, match=cause):
        act(flow)
    flow.step(3)
    twin.step(6)
    np.testing.assert_array_equal(flow.velocity, twin.velocity)


@slow
@pytest.mark.parametrize("parts", [1, 2])
@pytest.mark.parametrize("other", [2e-5, np.linspace(0, 4e-5, 96).reshape(12, 8)], ids=["number", "array"])
def test_fields_that_give_the_viscosity_or_a_part_of_the_force_are_followed(parts, other):
    grid = Devices([st.Context().devices[0]] * 2).grid((12, 8)) if parts == 2 else st.Grid((12, 8))
    thickness, lift = st.Field(grid, 0.1), st.Field(grid, 0)
    flow = st.Fluid(grid, viscosity=thickness, body_force=(other, lift), dt=1)
    twin = st.Fluid(grid, viscosity=thickness.read(), body_force=(other, lift.read()), dt=1)

    def assert_alike():
        flow.step(5)
        twin.step(5)
        assert twin.velocity.read().any()
        np.testing.assert_array_equal(flow.velocity, twin.velocity)

    assert_alike()
    st.map(lift, "1e-5 * coord(0)")
    twin.set(body_force=(other, lift.read()))
    assert_alike()
    thickness.write(0.25)
    twin.set(viscosity=thickness.read())
    assert_alike()
    for each in flow, twin:
        each.set(body_force=(other, 0))
    lift.write(1e-3)
    assert_alike()


def test_whatever_uses_the_velocity_finds_that_of_the_last_step():
    def start():
        return st.Fluid(st.Grid((12, 20)), viscosity=0.05, dt=1, boundary=[st.Periodic(), st.Wall((0.05, 0))])

    flow, copy = start(), st.Field(st.Grid((12, 20)))
    speed, other = flow.velocity[0], st.Field(flow.grid)
    rule = st.Stencil("u_next = v;", fields={"u": other, "v": speed})

    def stepped():
        rule.step(1)
        return other.read()

    def written():
        copy.write(speed)
        return copy.read()

    uses = [speed.read, stepped, written, lambda: np.from_dlpack(speed, device="cpu"), speed.max, lambda: None]
    for turn, use in enumerate(uses):
        flow.step(2)
        flow.step(1)
        plain = start()
        plain.step(3 * turn + 3)
        expected, found = plain.velocity[0].read(), use()
        assert found is None or np.array_equal(found, expected if np.ndim(found) else expected.max())
    del flow
    np.testing.assert_array_equal(speed.read(), expected)
