"""Curved walls, sides that slip, obstacles that are replaced, and the loads on bodies."""

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import flows
import libstencil as st
import splits
from random_flows import MOST, QUICK, Flow

pytestmark = pytest.mark.slow
FAMILIES = [QUICK[3], pytest.param(MOST[0], marks=pytest.mark.full)]


def disc(grid, centre, radius):
    return np.sqrt(sum((along - at) ** 2 for along, at in zip(grid.coordinates(), centre, strict=True))) - radius


def state(flow):
    return np.array([field.read() for field in flow.fields.values()])


def stirred_box(cells=32, **options):
    """A lid of 1 m/s on a box of 1 m. All of these share a kernel."""
    grid = st.Grid.from_bounds([(0, 1)] * 2, cells)
    options = {"distance": disc(grid, (0.43, 0.58), 0.2), "viscosity": 0.01, "dtype": "float64"} | options
    return st.Fluid(grid, boundary=[st.Wall(), (st.Wall(), st.Wall((1, 0)))], **options)


def slanted_channel_error(width, viscosity):
    """Poiseuille flow, at a slope of 2 in 5 through a periodic grid: the largest error, over the peak."""
    repeats = round(width / 1.5)
    grid, normal = st.Grid((5 * repeats, 2 * repeats)), np.array([-2, 5]) / 29**0.5
    x, y = grid.coordinates()
    period, along = 2 * repeats * normal[1], np.array([normal[1], -normal[0]])
    across = (x * normal[0] + y * normal[1] + 0.237 + period / 2) % period - period / 2
    exact = np.multiply.outer(along, 1e-4 * np.maximum(1 - (2 * across / width) ** 2, 0))
    flow = st.Fluid(
        grid,
        viscosity=viscosity,
        dt=1,
        boundary=st.Periodic(),
        distance=width / 2 - np.abs(across),
        velocity=exact,
        body_force=along * 8e-4 * viscosity / width**2,
    )
    flow.step(round(width**2 / viscosity) + 500)
    return np.linalg.norm(flow.velocity.read() - exact, axis=0).max() / 1e-4


# Its multiples put both walls alike among the cells.
WIDTH = 65 / 29**0.5


def test_a_slanted_wall_converges_at_second_order_in_every_cell():
    errors = [slanted_channel_error(times * WIDTH, 0.4) for times in (1, 2, 4)]
    assert errors[0] < 0.01
    assert np.all(np.log2(np.divide(errors[:-1], errors[1:])) > 1.9)


def test_a_curved_walls_place_does_not_depend_on_the_viscosity():
    assert slanted_channel_error(WIDTH, 2) == pytest.approx(slanted_channel_error(WIDTH, 0.04), rel=0.02)


def test_a_cylinder_has_its_published_drag_with_the_default_dt():
    coarse, fine = (flows.cylinder(across, curved=True)[0] / flows.CYLINDER[0] - 1 for across in (10, 20))
    assert abs(fine) < 0.005
    assert abs(coarse) > 3.5 * abs(fine)


def test_a_closed_box_keeps_its_mass_in_each_compartment():
    flow = stirred_box()
    x, y = flow.grid.coordinates()
    divider = np.abs(x - 0.3 - 0.1 * np.sin(5 * y)) - 0.06
    flow.set(distance=np.minimum(divider, disc(flow.grid, (0.72, 0.7), 0.13)), velocity=0)
    for steps in 1, 10, 3000:
        flow.step(steps)
        pressure = flow.pressure.read()
        for compartment in x < 0.3 + 0.1 * np.sin(5 * y), x > 0.3 + 0.1 * np.sin(5 * y):
            assert abs(pressure[compartment].sum()) < 1e-11 * np.abs(pressure).sum()


def test_walls_half_way_between_cells_are_a_masks():
    solid = np.zeros((32, 32), bool)
    solid[8:14, 20:25] = True
    masked, curved = stirred_box(solid=solid, distance=np.inf), stirred_box(distance=np.where(solid, -0.01, 0.01))
    masked.step(200)
    curved.step(200)
    np.testing.assert_allclose(state(curved), state(masked), rtol=0, atol=1e-12)
    np.testing.assert_allclose(curved.force, masked.force, rtol=1e-10)


def tunnel(shape, sides, distance, viscosity=0.02, steps=300):
    """In cells and steps."""
    boundary = [(st.Inflow((0.05, 0)), st.Outflow()), sides]
    flow = st.Fluid(st.Grid(shape), viscosity=viscosity, dt=1, boundary=boundary, velocity=(0.05, 0), distance=distance)
    flow.step(steps)
    return flow


@pytest.mark.parametrize("shift", [0, 1e-6, 0.5, 1 - 1e-6])
def test_a_thin_fluid_is_stable_wherever_a_wall_lies(shift):
    """The square's sides lie that far from the cells, and the disc's anywhere. U h / nu is 25."""
    grid = st.Grid((96, 48))
    x, y = grid.coordinates()
    square = np.maximum(np.abs(x - 20), np.abs(y - 14)) - (4 - shift)
    flow = tunnel(grid.shape, st.Slip(), np.minimum(square, disc(grid, (30, 34), 5)), viscosity=0.002, steps=10000)
    assert np.abs(flow.velocity.read()).max() < 0.15


def test_a_side_that_slips_is_a_plane_of_symmetry():
    distance = disc(st.Grid((60, 32)), (17.3, 15.5), 5.2)
    whole, half = tunnel((60, 32), st.Slip(), distance), tunnel((60, 16), st.Slip(), distance[:, 16:])
    np.testing.assert_allclose(state(half), state(whole)[..., 16:], rtol=0, atol=2e-7)
    np.testing.assert_allclose(half.force, whole.force_in(np.s_[:, 16:]), rtol=1e-4)
    assert half.force[0] == pytest.approx(whole.force[0] / 2, rel=1e-4)


def test_a_stream_slips_along_an_empty_tunnel():
    flow = tunnel((60, 16), st.Slip(), np.inf)
    np.testing.assert_allclose(state(flow), np.broadcast_to([[[0.05]], [[0]], [[0]]], (3, 60, 16)), rtol=0, atol=1e-7)


def test_a_field_cannot_slip():
    with pytest.raises(st.ArgumentError, match="Slip, which is for fluids"):
        st.Field(st.Grid((4, 4)), boundary=st.Slip())


def test_obstacles_that_are_replaced_lead_to_the_same_steady_flow():
    moved, made = (
        stirred_box(viscosity=0.05, distance=None, solid=np.eye(32)[::-1] * (np.arange(32) < 9)),
        stirred_box(viscosity=0.05),
    )
    moved.step(500)
    moved.set(solid=False, distance=disc(made.grid, (0.6, 0.3), 0.2))
    moved.step(500)
    before = state(moved)
    moved.set(distance=disc(made.grid, (0.43, 0.58), 0.2))
    # The flow goes on away from the walls, and starts at rest where they were.
    far = np.minimum(disc(made.grid, (0.6, 0.3), 0.25), disc(made.grid, (0.43, 0.58), 0.25)) > 0
    freed = (disc(made.grid, (0.6, 0.3), 0.14) < 0) & (disc(made.grid, (0.43, 0.58), 0.2) > 0)
    np.testing.assert_array_equal(state(moved)[:, far], before[:, far])
    assert np.abs(moved.velocity.read()[:, freed]).max() < 0.01
    moved.step(30000)
    made.step(30000)
    np.testing.assert_allclose(moved.velocity.read(), made.velocity.read(), rtol=0, atol=1e-4)
    np.testing.assert_allclose(moved.forces, made.forces, rtol=1e-3)


def test_new_labels_change_no_flow_and_alone_are_obstacles():
    flow, other = stirred_box(), stirred_box()
    halves = 1 + (flow.grid.coordinates()[0] > 0.43)
    for fluid in flow, other:
        fluid.step(50)
    flow.set(bodies=halves)
    for fluid in flow, other:
        fluid.step(50)
    np.testing.assert_array_equal(state(flow), state(other))
    np.testing.assert_allclose(flow.forces.sum(0), other.force, rtol=1e-12)
    assert flow.forces.shape == (2, 2)
    solid = disc(flow.grid, (0.43, 0.58), 0.2) < 0
    labelled, masked = stirred_box(distance=None, bodies=halves * solid), stirred_box(distance=None, solid=solid)
    for fluid in labelled, masked:
        fluid.step(50)
    np.testing.assert_array_equal(state(labelled), state(masked))


def test_obstacles_that_are_set_before_a_start_or_followed_are_as_if_given_first():
    made, changed = stirred_box(), stirred_box(distance=np.inf)
    followed = stirred_box(distance=(field := st.Field(made.grid, 1, dtype="float64")))
    changed.step(7)
    changed.set(distance=disc(made.grid, (0.43, 0.58), 0.2), velocity=0)
    field.write(disc(made.grid, (0.43, 0.58), 0.2))
    for flow in made, changed, followed:
        flow.step(50)
    np.testing.assert_array_equal(state(changed), state(made))
    np.testing.assert_array_equal(state(followed), state(made))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"distance": np.where(np.eye(32), np.nan, 1)}, r"distance is NaN at \(0, 0\)"),
        ({"distance": np.ones((3, 3))}, "distance has shape"),
        ({"bodies": -np.eye(32)}, "bodies"),
        ({"bodies": np.eye(32) / 2}, "bodies"),
        ({"bodies": np.eye(32) * 2**21}, "the limit is 1048576"),
        ({"solid": np.eye(32)}, r"\(0, 0\) becomes solid.*give bodies too"),
        ({"solid": np.eye(32), "bodies": 1, "viscosity": 1e6}, "relaxation time"),
        ({"diffusivity": 1}, "diffusivity needs a fluid that was made with a temperature"),
    ],
)
def test_bad_obstacles_are_refused_and_change_nothing(inputs, message):
    grid = st.Grid.from_bounds([(0, 1)] * 2, 32)
    flow, other = (stirred_box(bodies=disc(grid, (0.43, 0.58), 0.2) < 0) for _ in range(2))
    with pytest.raises(st.ArgumentError, match=message):
        flow.set(**inputs)
    flow.step(20)
    other.step(20)
    np.testing.assert_array_equal(state(flow), state(other))
    np.testing.assert_array_equal(flow.forces, other.forces)


def test_a_cylinder_in_a_shear_bears_its_torque():
    """Held still in Stokes's flow, it bears 2 pi mu a^2 times the rate of shear. The sides have that flow."""
    grid, radius, shear = st.Grid.from_bounds([(-0.024, 0.024)] * 2, 48), 0.008, 0.01

    def velocity(x, y):
        r = np.hypot(x, y)
        turning, straining = (1 - (radius / r) ** 2) * shear / 2, (1 - (radius / r) ** 4) * shear / 2
        radial = 2 * shear * x * y / r**2 * ((radius / r) ** 4 - (radius / r) ** 2)
        return (straining + turning) * y + radial * x, (straining - turning) * x + radial * y

    along = grid.coordinates()[0].ravel()
    sides = [tuple(st.Inflow(velocity(*(end, along)[::way])) for end in (-0.024, 0.024)) for way in (1, -1)]
    flow = st.Fluid(grid, viscosity=1e-3, density=900, boundary=sides, distance=disc(grid, (0, 0), radius))
    flow.step(5000)
    assert flow.torques.shape == (1, 1)
    assert flow.torques[0, 0] == pytest.approx(-2 * np.pi * 0.9 * radius**2 * shear, rel=0.01)


def test_a_body_across_a_periodic_side_has_the_loads_of_one_in_the_middle():
    grid = st.Grid((30, 20))
    distance = np.minimum(disc(grid, (14.2, 9.1), 3.3), disc(grid, (17.5, 11.4), 2.1))
    results = []
    for shift in (0, 0), (15, 9):
        rolled = np.roll(distance, shift, (0, 1))
        flow = st.Fluid(grid, viscosity=0.5, dt=1, boundary=st.Periodic(), body_force=(1e-5, 3e-6), distance=rolled)
        flow.step(3000)
        results.append(np.concatenate([flow.forces, flow.torques, (flow.centres - shift) % grid.shape], axis=None))
    np.testing.assert_allclose(results[1], results[0], rtol=1e-5)
    np.testing.assert_allclose(results[0][:2], np.multiply((1e-5, 3e-6), (distance >= 0).sum()), rtol=1e-3)
    np.testing.assert_allclose(results[0][3:], np.argwhere(distance < 0).mean(0))


def labelled(family, seed, longest):
    """Neighbouring cells differ in their labels, and none has the label 3."""
    flow = Flow(family, seed, longest)
    flow.inputs["bodies"] = flow.rng.choice([0, 1, 2, 4], flow.shape)
    flow.inputs["bodies"].flat[0] = 4
    return flow


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_each_bodys_loads_equal_a_plain_sum(family):
    ndim = len(family.sides)
    for seed in range(3):
        flow = labelled(family, seed, {2: [9, 9], 3: [5, 5, 5]}[ndim])
        # Nothing then crosses a periodic side.
        flow.inputs["bodies"][..., [0, -1]] *= family.sides[-1] != "pp"
        flow.inputs["bodies"].flat[0], flow.inputs["solid"].flat[0], flow.inputs["distance"].flat[0] = 4, False, 1
        fluid, plain = flow.create(), flow.create_plain()
        fluid.step(3)
        plain.step(3)
        forces, torques, labels = np.zeros((5, ndim)), np.zeros((5, 3)), flow.inputs["bodies"] * plain.solid
        for hit, force in plain.find_impacts():
            arm = (hit - np.argwhere(labels == labels[tuple(hit)]).mean(0)) * flow.spacing
            forces[labels[tuple(hit)]] += force
            torques[labels[tuple(hit)]] += np.cross(np.pad(arm, (0, 3 - ndim)), np.pad(force, (0, 3 - ndim)))
        rounding = {2: 1e-12, 3: 3e-6}[ndim] * flow.pressure * flow.spacing ** (ndim - 1)
        np.testing.assert_allclose(fluid.forces, forces[1:], rtol=0, atol=rounding)
        np.testing.assert_allclose(fluid.torques, torques[1:, 6 - 2 * ndim :], rtol=0, atol=rounding * flow.spacing)
        assert np.isnan(fluid.centres[2]).all()


def record(flow, folder, **options):
    """Probes of every field, and gauges, through a change of obstacles and a checkpoint. Returns them with what a loop
    of single steps reads."""
    cells = np.random.default_rng(0).uniform(0, np.subtract(flow.shape, 1), (9, flow.ndim))
    labels, read = np.ones(flow.shape, int) + (np.indices(flow.shape).sum(0) % 2), []

    def create():
        fluid = flow.create(**options, bodies=labels)
        probes = [fluid.add_receivers(cells * flow.spacing, field=name) for name in fluid.fields]
        return fluid, probes, fluid.add_gauges()

    single = flow.create(bodies=labels)
    for step in range(12):
        if step == 5:
            flow.change(single)
        solid = (inputs := flow.inputs | (flow.later if step >= 5 else {}))["solid"] | (inputs["distance"] < 0)
        values = [map_coordinates(field.read().astype(float), cells.T, order=1) for field in single.fields.values()]
        values[flow.ndim] /= np.maximum(map_coordinates(1.0 - solid, cells.T, order=1), 1e-300)
        read.append(np.concatenate([*values, single.forces, single.torques], axis=None))
        single.step()
    fluid, *kept = create()
    fluid.step(5)
    flow.change(fluid)
    fluid.step(3)
    fluid.save(folder / "run")
    del kept
    fluid, probes, gauges = create()
    flow.change(fluid)
    fluid.load(folder / "run")
    fluid.step(4)
    np.testing.assert_allclose(gauges.times, fluid.dt * np.arange(12))
    return np.vstack([*(probe.traces for probe in probes), *gauges.forces, *gauges.torques]), np.transpose(read)


@pytest.mark.parametrize(
    ("family", "way"),
    [
        (QUICK[3], "tiles"),
        (QUICK[3], "split"),
        *(pytest.param(QUICK[3], way, marks=pytest.mark.full) for way in ("pointwise", "march")),
        pytest.param(MOST[0], "split", marks=pytest.mark.full),
    ],
    ids=str,
)
def test_probes_and_gauges_record_what_single_steps_show(family, way, tmp_path):
    team = splits.Devices([st.Context().devices[0]] * 2)
    for flow, grid, _ in splits.split_problems(team, lambda seed: Flow(family, seed), 3, 1):
        options = {"tiles": {"tiling": flow.draw_tiling()}, "split": {"grid": grid}}.get(way, {"schedule": way})
        recorded, read = record(flow, tmp_path, **options)
        rounding = 200 * np.finfo(family.dtype).eps * np.abs(read).max(1, keepdims=True)
        assert np.all(np.abs(recorded - read) <= rounding + 1e3 * np.finfo(family.dtype).eps * np.median(np.abs(read)))


def test_gauges_drain_and_probes_need_one_field():
    flow = stirred_box(pressure=101325)
    gauges, probe = flow.add_gauges(), flow.add_receivers((0.5 / 32, 0.5 / 32), field=flow.pressure)
    flow.step(3)
    last = flow.forces, flow.torques, flow.pressure.read()[0, 0]
    flow.step()
    forces, torques = gauges.drain()
    assert (forces.shape, torques.shape, gauges.forces.shape) == ((1, 2, 4), (1, 1, 4), (1, 2, 0))
    np.testing.assert_allclose(forces[..., -1], last[0], rtol=1e-9, atol=1e-18)
    assert probe.traces[0, -1] == pytest.approx(last[2], abs=1e-9)
    with pytest.raises(st.ArgumentError, match="'velocity0', 'velocity1', 'pressure'"):
        flow.add_receivers((0.5, 0.5))
    with pytest.raises(st.ArgumentError, match="velocities, its pressure or its temperature"):
        flow.add_receivers((0.5, 0.5), field="vorticity")


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_the_vorticity_and_q_are_differences_of_the_velocity_on_any_split(family):
    team = splits.Devices([st.Context().devices[0]] * 2)
    for flow, grid, note in splits.split_problems(team, lambda seed: Flow(family, seed), 3, 3):
        whole, split = flow.create(), flow.create(grid=grid)
        results = [(fluid.vorticity, fluid.q_criterion) for fluid in (whole, split)]
        for fluid in whole, split:
            fluid.step(4)
        u, fluid = whole.velocity.read().astype(float), ~flow.inputs["solid"] & (flow.inputs["distance"] >= 0)
        slopes = np.zeros((3, 3, *flow.shape))
        for axis, sides in enumerate(family.sides):
            edge = np.indices(flow.shape)[axis]
            low, high = (
                np.roll(fluid, by, axis) & ((sides == "pp") | (edge != (by < 0) * edge.max())) for by in (1, -1)
            )
            rise = np.where(high, np.roll(u, -1, axis + 1), u) - np.where(low, np.roll(u, 1, axis + 1), u)
            slopes[: flow.ndim, axis] = rise * fluid / (1 + (low & high)) / flow.spacing
        turning, straining = slopes - slopes.swapaxes(0, 1), slopes + slopes.swapaxes(0, 1)
        curl = np.array([turning[2, 1], turning[0, 2], turning[1, 0]])
        expected = curl if flow.ndim == 3 else curl[2], (turning**2 - straining**2).sum((0, 1)) / 8
        for one, other, plain in zip(*results, expected, strict=True):
            np.testing.assert_allclose(one.read(), plain, rtol=0, atol=1e-5 * np.abs(plain).max())
            np.testing.assert_array_equal(other.read(), one.read(), note)


def test_halos_of_one_cell_serve_all_but_the_vorticity():
    boxes = []
    for devices in 1, 2:
        grid = st.Grid.from_bounds([(0, 1)] * 2, 32, context=st.Context(devices=[st.Context().devices[0]] * devices))
        options = {"distance": disc(grid, (0.43, 0.58), 0.2), "viscosity": 0.01, "tiling": st.Tiling(steps=1)}
        boxes.append(st.Fluid(grid, boundary=[st.Wall(), (st.Wall(), st.Wall((1, 0)))], dtype="float64", **options))
        boxes[-1].step(50)
    whole, split = boxes
    np.testing.assert_array_equal(state(split), state(whole))
    np.testing.assert_allclose(split.torques, whole.torques, rtol=1e-12)
    with pytest.raises(st.UnsupportedError, match="give no tiling of just 1 step"):
        split.vorticity.read()
    split.step(1)
    assert np.abs(state(split)).max() > 0
