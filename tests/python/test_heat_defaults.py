"""Heat with its defaults left out: it neither stalls nor overshoots, and follows its inputs."""

import numpy as np
import pytest

import libstencil as st
from splits import Devices

COPPER, PLASTIC = (400, 3.45e6), (0.2, 1.8e6)


def both_types(run):
    return (run(dtype).astype(float) for dtype in ("float32", "float64"))


@pytest.mark.slow
def test_plastic_beside_copper_warms_as_in_float64():
    def run(dtype):
        copper = np.indices((24, 4))[0] < 4
        sides = [(st.Dirichlet(303), st.Neumann(0)), st.Neumann(0)]
        u = st.Field(st.Grid((24, 4), spacing=1e-3), 293, dtype=dtype, boundary=sides)
        k, capacity = (np.where(copper, *pair) for pair in zip(COPPER, PLASTIC, strict=True))
        st.Heat(u, conductivity=k, capacity=capacity).step(1_000_000)
        return u.read()

    narrow, wide = both_types(run)
    assert wide.min() > 297
    np.testing.assert_allclose(narrow, wide, rtol=0, atol=0.01)


@pytest.mark.parametrize("start", [255.99, 293, -0.5002])
@pytest.mark.parametrize("point", [False, True], ids=["everywhere", "at a point"])
def test_heating_far_below_the_rounding_of_a_step_adds_up(start, point):
    """Each step adds a fiftieth of the gap between two floats, across a power of two or not."""
    gap, steps = float(abs(np.spacing(np.float32(start)))), 200_000
    u = st.Field(st.Grid(1), start, boundary=st.Neumann(0))
    heat = st.Heat(u, diffusivity=1, dt=0.25, source=None if point else gap / 50 / 0.25)
    if point:
        heat.add_sources([0], np.full(steps, gap / 50 / 0.25))
    heat.step(steps)
    assert (u.max() - float(np.float32(start))) / gap == pytest.approx(steps / 50, rel=0.015)


def test_a_long_bar_of_one_material_reaches_the_temperature_of_its_end():
    u = st.Field(st.Grid(300, spacing=1e-3), 349, boundary=(st.Dirichlet(350), st.Neumann(0)))
    st.Heat(u, conductivity=COPPER[0], capacity=COPPER[1]).step(1_500_000)
    assert 350 - 1e-3 < u.min() <= u.max() <= 350


@pytest.mark.slow
@pytest.mark.parametrize(
    ("insulated", "side"),
    [(st.Robin(0, 400), st.Robin(10, 400, 10 * 300)), (st.Neumann(0), st.Neumann(-0.005))],
    ids=["convection", "flux"],
)
def test_copper_loses_a_little_heat_through_its_sides_as_in_float64(insulated, side):
    def run(dtype):
        u = st.Field(st.Grid((4, 3), spacing=1e-3), 301, dtype=dtype, boundary=insulated)
        heat = st.Heat(u, conductivity=COPPER[0], capacity=COPPER[1])
        heat.step(1)
        u.boundary = side
        heat.step(300_000)
        return u.read()

    narrow, wide = both_types(run)
    assert wide.max() < 300.9
    np.testing.assert_allclose(narrow, wide, rtol=0, atol=0.003)


@pytest.mark.slow
def test_a_cold_float16_square_reaches_its_walls():
    u = st.Field(st.Grid((128, 128)), dtype="float16", boundary=st.Dirichlet(100))
    st.Heat(u, diffusivity=1).step(40_000)
    assert 99 < u.min() <= u.max() <= 100


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_cell_that_gains_nothing_keeps_its_bits(dtype):
    u = st.Field(st.Grid(8), [0, 1, -1, 256, -0.125, 293, 3, 0.7], dtype=dtype)
    before = u.read()
    st.Heat(u, diffusivity=np.zeros(8), dt=1).step(1000)
    np.testing.assert_array_equal(u, before)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_no_new_extremes_appear_without_a_source(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 7, seed % 3 + 1))
    copper = rng.random(shape) < 0.4 if seed % 2 else True
    kinds = [st.Dirichlet(350), st.Dirichlet(300), st.Robin(1e7, 400, 350e7), st.Fixed(300), st.Neumann(0)]
    sides = [(kinds[rng.integers(3)], kinds[rng.integers(5)]) for _ in shape]
    u = st.Field(st.Grid(shape, spacing=1e-3), rng.choice([300, 350], shape), dtype="float64", boundary=sides)
    k, capacity = (np.where(copper, *pair) for pair in zip(COPPER, PLASTIC, strict=True))
    heat = st.Heat(u, conductivity=k, capacity=capacity)
    for _ in range(4):
        heat.step(1)
        assert 300 - 1e-9 <= u.min() <= u.max() <= 350 + 1e-9


def test_a_material_that_would_overshoot_is_refused_unless_dt_was_given():
    u = st.Field(st.Grid((9, 9)), boundary=st.Dirichlet(1))
    heat = st.Heat(u, diffusivity=1)
    assert heat.dt == pytest.approx(0.9 / 6)
    with pytest.raises(st.ArgumentError, match=r"limit is 0\.119"):
        heat.set(diffusivity=1.4)
    st.Heat(u, diffusivity=1, dt=heat.dt).set(diffusivity=1.4)


def insulated(grid=st.Grid, values=0):
    return st.Field(grid((8, 8)), values, dtype="float64", boundary=st.Neumann(0))


@pytest.mark.slow
def test_a_power_starts_at_the_next_step_and_again_after_a_reset():
    heat = st.Heat(insulated(), diffusivity=1, source=1, power=np.ones(3), dt=0.125)
    heat.step(10)
    heat.set(power=[1, 2, 4])
    heat.step(2)
    assert heat.field.mean() == 0.125 * (3 + 3)
    heat.reset()
    heat.step(9)
    assert heat.field.mean() == 0.125 * (3 + 3 + 7)


@pytest.mark.slow
@pytest.mark.parametrize("parts", [1, 2])
def test_a_source_that_is_a_field_is_followed_until_another_is_set(parts):
    u = insulated(Devices([st.Context().devices[0]] * 2).grid if parts == 2 else st.Grid)
    source = st.Field(u.grid, 1)
    heat = st.Heat(u, diffusivity=1, source=source, dt=0.125)
    doubling = st.Stencil("q_next = 2 * q;", fields={"q": source})
    changes = [
        (lambda: None, 1),
        (lambda: source.write(65, box=np.s_[7:, 7:]), 2),
        (lambda: st.map(source, "3"), 3),
        (lambda: doubling.step(1), 6),
        (lambda: heat.set(source=5), 5),
        (lambda: source.write(9), 5),
        (lambda: heat.set(source=source), 9),
    ]
    for change, mean in changes:
        change()
        before = u.mean()
        heat.step(8)
        assert u.mean() - before == pytest.approx(mean, rel=1e-12)


def test_a_diffusivity_ends_the_following_of_a_conductivity():
    u = insulated(values=np.eye(8))
    conductivity = st.Field(u.grid, 1)
    heat = st.Heat(u, conductivity=conductivity, capacity=1)
    heat.set(diffusivity=0)
    conductivity.write(0.5)
    heat.step(5)
    np.testing.assert_array_equal(u, np.eye(8))
