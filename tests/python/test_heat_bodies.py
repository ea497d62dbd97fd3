"""Explicit steps in real materials and beside real surfaces."""

import numpy as np
import pytest

import libstencil as st
from plain_heat import random_problem
from test_heat_advance import front_of, melting_slab
from test_heat_steady import rod

slow, full = pytest.mark.slow, pytest.mark.full


@slow
@pytest.mark.parametrize("seed", [1, 7, *(pytest.param(seed, marks=full) for seed in (3, 5, 9, 11))])
def test_steps_are_those_of_a_plain_matrix(seed):
    problem = random_problem(seed, contrast=30)
    heat = problem.solver("float64" if seed % 4 == 3 else "float32")
    heat.step(40)
    (matrix, b), u = problem.reduced(), problem.start[~problem.fixed]
    for _ in range(40):
        u = u + heat.dt * (b - matrix @ u) / problem.options["capacity"][~problem.fixed]
    np.testing.assert_allclose(heat.field.read(), problem.whole(u), rtol=0, atol=1e-10 if seed % 4 == 3 else 3e-4)


def furnace(grid=None, **options):
    """Everything at once, with probes on a side, on a void and in the body."""
    grid = grid or st.Grid((18, 21), spacing=(1e-3, 2e-3))
    void = np.zeros(grid.shape, bool)
    void[6:11, 8:14] = True
    swing = 1 + 0.1 * np.sin(np.arange(600) / 60)
    sides = [
        (st.Radiation(0.9, 1500, series=swing) + st.Convection(50, 600), st.Robin(300, 20, 300 * 500)),
        st.Periodic(),
    ]
    k = np.random.default_rng(0).uniform(0.5, 1, grid.shape)
    heat = st.Heat(
        st.Field(grid, 595, boundary=sides),
        axis_conductivity=[st.Curve([500, 620, 900], [30, 20, 25], scale=scale) for scale in (k, 0.5)],
        capacity=st.Curve([550, 700], [2e6, 3e6]),
        latent=(3e7 * (np.arange(18) < 9)[:, None], 600, 605),
        exchange=2e4,
        ambient=620,
        void=void,
        surface=st.Convection(np.linspace(100, 900, 21), 700, series=swing[::-1]) + st.Radiation(0.5, 300),
        **options,
    )
    heat.add_heater(4e7 * (np.arange(21) < 3))
    return heat, heat.add_receivers([(-0.5e-3, 0.0101), (5.5e-3, 0.021), (7e-3, 13.7e-3), (0.015, 0.03), (17.5e-3, 0)])


@slow
def test_explicit_and_implicit_steps_agree_with_everything_at_once():
    (explicit, probes), (implicit, others) = furnace(), furnace()
    before = explicit.energy()
    explicit.step(500)
    implicit.advance(explicit.time, tolerance=0.02)
    assert explicit.field.max() > 700
    np.testing.assert_allclose(implicit.field.read(), explicit.field.read(), rtol=0, atol=0.5)
    assert implicit.energy() - before == pytest.approx(explicit.energy() - before, rel=1 / 1000)
    expected = explicit.probe(probes.positions)
    explicit.step(1)
    np.testing.assert_allclose(probes.traces[:, -1], expected, rtol=1e-6)
    later = others.times > 1
    for trace, sampled in zip(probes.traces, others.traces, strict=True):
        np.testing.assert_allclose(sampled[later], np.interp(others.times[later], probes.times, trace), rtol=0, atol=1)


@slow
@pytest.mark.parametrize("schedule", ["pointwise", pytest.param("march", marks=full)])
def test_every_schedule_gives_the_same_bits(schedule):
    results = []
    for heat, probes in furnace(), furnace(schedule=schedule):
        heat.step(90)
        results.append((heat.field.read().tobytes(), probes.traces.tobytes()))
    assert results[0] == results[1]


@slow
def test_a_slab_melts_as_in_neumanns_solution():
    heat, front = melting_slab("float32")
    heat.set(dt=3600 / np.ceil(3600 / heat.dt))
    heat.step(round(3600 / heat.dt))
    assert front_of(heat) == pytest.approx(front, rel=0.003)


@slow
def test_running_until_steady_ends_at_the_steady_state():
    stepped, solved = (
        rod(10, (st.Flux(100), st.Convection(5, 300)), conductivity=50, dtype="float32") for _ in range(2)
    )
    assert stepped.run_until(tolerance=0.05, max_steps=10**7)
    solved.steady()
    np.testing.assert_allclose(stepped.field.read(), solved.field.read(), rtol=0, atol=0.05)


@slow
def test_a_tape_has_the_derivatives_of_a_body():
    rng, void = np.random.default_rng(0), np.arange(12) == 7
    inputs = {"conductivity": rng.uniform(5, 9, 12) * ~void, "exchange": rng.uniform(1e4, 1e5, 12), "ambient": 400.0}
    weights = rng.normal(size=12)

    def make(power=2.0, **changed):
        options = (
            {"void": void, "surface": st.Convection(900, 300), "capacity": 2e6 * ~void, "dt": 2} | inputs | changed
        )
        heat = rod(12, (st.Radiation(1, 900), st.Dirichlet(350)), **options)
        return heat, heat.add_heater(1e6 * np.arange(12), power=power)

    def misfit(**changed):
        heat = make(**changed)[0]
        heat.step(20)
        return weights @ heat.field.read()

    heat, heater = make()
    on_wall, tape = heat.add_receivers(0), heat.record(20)
    with pytest.raises(st.UnsupportedError, match="surface and its last cell"):
        tape.gradient({on_wall: np.ones((1, 20))}, "u")
    gradients = tape.gradient({"u": weights}, [*inputs, heater])
    for name, values in (inputs | {"power": 2.0}).items():
        change = 1e-5 * values * rng.normal(size=np.shape(values))
        expected = (misfit(**{name: values + change}) - misfit(**{name: values - change})) / 2
        assert (gradients[heater if name == "power" else name] * change).sum() == pytest.approx(expected, rel=1e-6), (
            name
        )


@full
def test_a_tape_has_the_derivatives_of_curves_and_melting():
    def run(scale):
        curve = st.Curve([300, 350, 400], [1, 2, 1.5], scale=scale)
        heat = rod(12, (st.Dirichlet(400), st.Neumann(0)), conductivity=curve, latent=(1e7, 320, 330), dt=5)
        return heat.record(30), heat.field.read().sum()

    slope = run(1.5)[0].gradient({"u": np.ones(12)}, "conductivity")["conductivity"]
    assert slope == pytest.approx((run(1.5 + 1e-6)[1] - run(1.5 - 1e-6)[1]) / 2e-6, rel=1e-6)


def test_a_tape_refuses_a_long_curve():
    with pytest.raises(st.UnsupportedError, match="at most 15 temperatures"):
        rod(8, st.Neumann(0), conductivity=st.Curve(np.arange(16), np.ones(16))).record(1)


def test_held_and_void_cells_do_not_limit_dt():
    metal = abs(np.arange(20) - 10) < 3
    plain = rod(20, st.Neumann(0), conductivity=1).dt
    inputs = {"conductivity": np.where(metal, 400, 1), "capacity": np.where(metal, 1e3, 2e6)}
    assert rod(20, st.Neumann(0), void=metal, **inputs).dt == plain
    held = rod(20, st.Neumann(0), held=metal, **inputs)
    assert held.dt == pytest.approx(plain * 2 / (1 + 800 / 401))
    with pytest.raises(ValueError, match="is unstable"):
        held.set(held=0)
    assert rod(20, st.Neumann(0), conductivity=1, held=1).dt == plain


@pytest.mark.parametrize(
    ("sides", "options", "cause"),
    [
        (st.Convection(-1, 300), {}, "h on the low side of axis 0.*-1"),
        (st.Radiation(1.2, 300), {}, "emissivity on the low side of axis 0 reaches 1.2"),
        (st.Radiation(1, -20), {}, "ambient temperature in kelvin"),
        (st.Flux(1, series=[1]) + st.Flux(2, series=[2]), {}, "two series"),
        (st.Flux([1, 2]), {}, "shape"),
        (st.Flux(1), {"dtype": "float16"}, "float32 or float64"),
        (st.Neumann(0), {"dtype": "float16", "exchange": 1}, "float16 heat takes"),
        (st.Neumann(0), {"conductivity": st.Curve([1, 1], [1, 2])}, "must rise"),
        (st.Neumann(0), {"conductivity": st.Curve([1, 2], [1, 0])}, "values of the conductivity's curve"),
        (st.Neumann(0), {"capacity": st.Curve([1, 2], [1, 2, 3])}, "values of the capacity's curve"),
        (st.Neumann(0), {"capacity": st.Curve(np.arange(511), np.ones(511))}, "1 to 510"),
        (st.Neumann(0), {"latent": (1, 5, 4)}, "solidus is 5 and the liquidus 4"),
        (st.Neumann(0), {"latent": 3}, r"\(heat, solidus, liquidus\)"),
        (st.Neumann(0), {"axis_conductivity": [1]}, "either one conductivity, or one for each axis"),
        (st.Neumann(0), {"ambient": 300}, "needs an exchange"),
        (st.Neumann(0), {"exchange": -1}, "exchange"),
        (st.Neumann(0), {"surface": st.Flux(1)}, "faces of voids"),
        (st.Neumann(0), {"void": 0, "surface": st.Dirichlet(1)}, "must be Convection, Flux, Radiation"),
        (st.Neumann(0), {"void": np.arange(8) < 2, "capacity": np.arange(8) > 2}, r"capacity is 0 at \(2\)"),
    ],
)
def test_bad_input_is_refused_with_its_cause(sides, options, cause):
    with pytest.raises(ValueError, match=cause):
        rod(8, sides, **{"conductivity": 1} | options)


def test_only_heat_reads_beyond_a_surface():
    u = st.Field(st.Grid(9), boundary=st.Convection(1, 2))
    for use in (
        lambda: st.Wave(u, velocity=1, order=2),
        lambda: st.Stencil("u_next = u(1);", fields={"u": u}),
        lambda: st.reduce("u(1)", fields={"u": u}),
    ):
        with pytest.raises(ValueError, match="only Heat can read beyond"):
            use()
    with pytest.raises(ValueError, match="only its values can change"):
        u.boundary = st.Neumann(0)


def test_a_body_takes_new_materials_and_surfaces():
    options = {"void": np.arange(10) == 9, "source": 1e4, "dt": 1e-3}
    heat = rod(10, st.Neumann(0), conductivity=st.Curve([0, 1], [2, 2]), surface=st.Flux(1), **options)
    heat.set(conductivity=st.Curve([0, 1], [2, 2], scale=5), exchange=30, ambient=280)
    heat.set(surface=st.Convection(20, 290))
    other = rod(10, st.Neumann(0), conductivity=10, surface=st.Convection(20, 290), exchange=30, ambient=280, **options)
    assert heat.steady()
    assert other.steady()
    np.testing.assert_allclose(heat.field.read(), other.field.read(), rtol=1e-9)
    with pytest.raises(ValueError, match="a Curve with the same points"):
        heat.set(conductivity=3)
    with pytest.raises(ValueError, match="only set latent if it was made with that"):
        heat.set(latent=3)
