"""Steady heat: against direct solves, closed forms and published results."""

import numpy as np
import pytest
import scipy.optimize

import libstencil as st
from plain_heat import Problem, random_problem

SIGMA = 5.670374419e-8


def rod(cells, sides, start=300.0, length=0.1, dtype="float64", **options):
    grid = st.Grid.from_bounds((0, length), cells)
    return st.Heat(st.Field(grid, start, dtype=dtype, boundary=[sides]), **{"capacity": 2e6} | options)


def outflow(heat, held=None):
    sides = sum(heat.flow(axis, side) for axis in range(heat.grid.ndim) for side in ("low", "high"))
    return sides + (0 if held is None else heat.flow(into=held))


@pytest.mark.parametrize("seed", range(20))
def test_random_materials_agree_with_a_direct_solve_in_float32_with_the_defaults(seed):
    problem = random_problem(seed)
    heat = problem.solver()
    result = heat.steady()
    assert result.converged
    assert result.steps < 70
    np.testing.assert_allclose(heat.field.read(), problem.steady(), rtol=0, atol=1e-3)
    assert (heat.steps, heat.time) == (0, 0)


@pytest.mark.parametrize("seed", range(6))
def test_the_residual_is_within_the_tolerance_and_heat_in_equals_heat_out(seed):
    problem = random_problem(seed, contrast=1e3)
    heat = problem.solver("float64")
    assert heat.steady(tolerance=1e-10).value <= 1e-10
    (matrix, b), u, options = problem.reduced(), heat.field.read(), problem.options
    assert np.linalg.norm(b - matrix @ u[~problem.fixed]) <= 1e-10 * np.linalg.norm(b)
    gains = (options["source"] + options.get("exchange", 0) * (310 - u))[~problem.fixed] * np.prod(problem.spacing)
    flows = [heat.flow(axis, side) for axis in range(u.ndim) for side in ("low", "high")] + [
        heat.flow(into=problem.fixed)
    ]
    assert abs(sum(flows) - gains.sum()) <= 1e-8 * np.abs(flows).sum()


def test_flows_through_metal_are_right_though_float32_cannot_hold_its_fall():
    k = np.where(np.arange(100) < 50, 400, 0.004)
    heat = rod(100, (st.Dirichlet(300), st.Dirichlet(310)), conductivity=k, dtype="float32")
    heat.steady()
    through = 10 / (0.05 / 400 + 0.05 / 0.004)
    assert (heat.flow(0, "low"), heat.flow(0, "high")) == pytest.approx((through, -through), rel=1e-5)
    for staggered in False, True:
        np.testing.assert_allclose(heat.flux(staggered=staggered)[0].read(), -through, rtol=1e-5)


def test_nafems_t4():
    grid = st.Grid.from_bounds([(0, 0.6), (0, 1)], (120, 200))
    cooled = st.Convection(750, 0)
    u = st.Field(grid, boundary=[(st.Neumann(0), cooled), (st.Dirichlet(100), cooled)])
    heat = st.Heat(u, conductivity=52, capacity=3.4e6)
    assert heat.steady()
    assert heat.probe((0.6, 0.2))[0] == pytest.approx(18.254, rel=1e-3)
    assert heat.probe([(0.3, 0)])[0] == pytest.approx(100)
    assert abs(outflow(heat)) < 1e-6 * heat.flow(1, "high")


@pytest.mark.parametrize(("kind", "thinness"), [("one", 1), ("foam", 1), ("one", 10)])
def test_iterations_hardly_grow_with_the_grid(kind, thinness):
    def count(n):
        k = np.where(np.random.default_rng(0).random((n, n, n)) < 0.3, 400, 0.004) if kind == "foam" else 1
        u = st.Field(
            st.Grid((n, n, n), spacing=(1, 1 / thinness, 1)), boundary=[st.Dirichlet(0), st.Neumann(0), st.Neumann(0)]
        )
        heat = st.Heat(u, conductivity=k, capacity=1, source=1)
        steps = heat.steady().steps
        assert n < 64 or heat.memory < 120 * n**3
        return steps

    assert count(64) < 1.5 * count(24)


def test_a_periodic_poisson_problem_keeps_its_mean():
    grid = st.Grid.from_bounds((0, 2 * np.pi), (33, 48))
    x, y = grid.coordinates()
    heat = st.Heat(st.Field(grid, 5, boundary=st.Periodic()), diffusivity=1, source=np.sin(x) * np.cos(3 * y))
    assert heat.steady()
    eigenvalue = sum((2 * np.sin(k * h / 2) / h) ** 2 for k, h in zip((1, 3), grid.spacing, strict=True))
    np.testing.assert_allclose(heat.field.read(), 5 + np.sin(x) * np.cos(3 * y) / eigenvalue, atol=1e-6)


def test_each_insulated_piece_keeps_its_own_heat():
    rng = np.random.default_rng(0)
    start, capacity, void = rng.uniform(280, 320, (30, 20)), rng.uniform(1e6, 4e6, (30, 20)), np.zeros((30, 20), bool)
    void[[9, 19]] = True
    u = st.Field(
        st.Grid((30, 20), spacing=1e-3),
        start,
        dtype="float64",
        boundary=[(st.Neumann(0), st.Dirichlet(350)), st.Neumann(0)],
    )
    assert st.Heat(u, conductivity=10 ** rng.uniform(-1, 2, (30, 20)), capacity=capacity, void=void).steady()
    expected = np.where(void, start, 350)
    for rows in np.s_[:9], np.s_[10:19]:
        expected[rows] = np.average(start[rows], weights=capacity[rows])
    np.testing.assert_allclose(u.read(), expected, rtol=1e-8)


def test_ice_in_warm_water_settles_where_their_energies_say():
    start = np.where(np.arange(50) < 25, 263.0, 293.0)
    heat = rod(50, st.Neumann(0), start, conductivity=1, capacity=4e6, latent=(3.3e8, 273, 274))
    before = heat.energy()
    assert heat.steady()
    np.testing.assert_allclose(heat.field.read(), 273 + (5 * 4e6 + 3.3e8 / 2) / (4e6 + 3.3e8), rtol=1e-8)
    assert heat.energy() == pytest.approx(before, rel=1e-9)


@pytest.mark.parametrize(
    ("sides", "options", "cause"),
    [
        (st.Neumann(0), {"source": 1e3}, r"no steady state: the piece of 20 cells at \(0\) gains 100 in unit time"),
        ((st.Flux(5), st.Flux(-7)), {}, "no steady state.*loses 2 in"),
        (
            (st.Dirichlet(300), st.Neumann(0)),
            {"source": 1, "void": np.arange(20) == 11},
            r"piece of 8 cells at \(12\)",
        ),
        ((st.Flux(-900), st.Radiation(1, 300)), {}, "no steady state: a body that radiates would be at -"),
    ],
)
def test_a_problem_with_no_steady_state_is_refused_and_nothing_changes(sides, options, cause):
    heat = rod(20, sides, conductivity=10, **options)
    with pytest.raises(ValueError, match=cause):
        heat.steady()
    assert (heat.field.read() == 300).all()


def test_a_tolerance_near_rounding_is_met():
    assert random_problem(2).solver().steady(tolerance=1e-14)


def test_the_longest_curve_gives_the_flow_of_its_integral():
    temperatures = np.linspace(200, 1000, 510)
    heat = rod(200, (st.Dirichlet(300), st.Dirichlet(900)), conductivity=st.Curve(temperatures, 4e4 / temperatures))
    assert heat.steady()
    assert heat.flow(0, "low") == pytest.approx(4e4 * np.log(3) / 0.1, rel=2e-5)


def test_it_says_when_it_has_not_converged():
    heat = random_problem(2).solver("float64")
    result = heat.steady(max_steps=3)
    assert (result.converged, result.steps) == (False, 3)
    with pytest.warns(st.InputWarning, match="has not converged"):
        assert not heat.steady(tolerance=1e-30)
    assert heat.steady().steps == 0


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_units_do_not_matter(scale):
    heat = rod(64, st.Dirichlet(0), 0, 1, "float32", conductivity=scale**0.5, capacity=1, source=8 * scale)
    assert heat.steady()
    assert heat.field.max() == pytest.approx(scale**0.5, rel=1e-6)


def test_a_long_rod_of_great_contrasts_converges():
    k = 400 / 1e5 ** np.random.default_rng(0).random(200_000)
    heat = rod(len(k), (st.Dirichlet(300), st.Dirichlet(400)), conductivity=k, dtype="float32")
    assert heat.steady()
    np.testing.assert_allclose(heat.field.read(), 300 + 100 * (np.cumsum(1 / k) - 0.5 / k) / (1 / k).sum(), atol=1e-3)


@pytest.mark.parametrize("start", [0, 300, 3000])
def test_a_wall_that_radiates_balances_its_flux_from_any_start(start):
    heat = rod(40, (st.Flux(2e4), st.Radiation(0.8, 300) + st.Convection(10, 290)), start, conductivity=0.5)
    assert heat.steady()
    wall = scipy.optimize.brentq(lambda w: 0.8 * SIGMA * (w**4 - 300**4) + 10 * (w - 290) - 2e4, 300, 2000)
    np.testing.assert_allclose(heat.probe([0.1, 0.05, 0]), wall + np.array([0, 2000, 4000]), rtol=1e-7)


def test_a_conductivity_that_follows_the_temperature_gives_kirchhoffs_profile_at_second_order():
    temperatures, values = [300, 500, 520, 900], [150, 60, 5, 40]
    fine = np.linspace(250, 1000, 150_001)
    k = np.interp(fine, temperatures, values)
    potential = np.append(0, np.cumsum((k[1:] + k[:-1]) / 2 * np.diff(fine)))

    def error(cells):
        heat = rod(cells, (st.Dirichlet(250), st.Dirichlet(800)), conductivity=st.Curve(temperatures, values))
        assert heat.steady()
        return abs(heat.flow(0, "low") / (np.interp(800, fine, potential) / 0.1) - 1)

    assert error(400) < min(1e-4, error(200) / 3.5)


def test_perfused_tissue_and_a_fin_among_voids_follow_their_hyperbolic_cosines():
    tissue = rod(400, (st.Dirichlet(320), st.Neumann(0)), length=0.05, conductivity=0.5, exchange=2000, ambient=310)
    tissue.steady()
    m = np.sqrt(2000 / 0.5)
    expected = 310 + 10 * np.cosh(m * (0.05 - tissue.grid.coordinates()[0])) / np.cosh(m * 0.05)
    np.testing.assert_allclose(tissue.field.read(), expected, atol=1e-3)

    grid = st.Grid((200, 12), spacing=2.5e-4)
    air = abs(np.arange(12) - 5.5) > 2
    u = st.Field(grid, 300, boundary=[(st.Dirichlet(400), st.Neumann(0)), st.Neumann(0)])
    fin = st.Heat(u, conductivity=200, capacity=2.4e6, void=air, surface=st.Convection(50, 300))
    fin.steady()
    m = np.sqrt(2 * 50 / 200 / 1e-3)
    assert fin.flow() == pytest.approx(100 * 200 * 1e-3 * m * np.tanh(m * 0.05), rel=1e-4)
    faces = fin.flux(staggered=True)[1].read()
    np.testing.assert_allclose(
        faces[:, 7], 50 * (fin.probe([(x, 7.5 * 2.5e-4) for x in grid.coordinates()[0].ravel()]) - 300), rtol=1e-5
    )
    np.testing.assert_allclose(faces[:, 3], -faces[:, 7], rtol=1e-5)
    with pytest.raises(ValueError, match="point 0 lies in a void"):
        fin.probe((0.01, 0))


def test_sources_of_every_kind_count_with_their_next_samples():
    shape = (20, 30)
    rng = np.random.default_rng(0)
    first, second = rng.uniform(0, 1e5, shape), 1e5 * (rng.random(shape) < 0.2)
    problem = Problem(
        shape,
        (1e-3, 2e-3),
        [(st.Dirichlet(300), st.Convection(40, 290))] * 2,
        300,
        conductivity=2,
        capacity=1e6,
        source=first,
    )
    heat = problem.solver(power=[0.5, 9])
    heater = heat.add_heater(second)
    heat.add_sources((5e-3, 9e-3), [3.0, 0])
    point = np.zeros(shape)
    point[5, 4:6] = 1.5 / 2e-6
    for power in 1, -2:
        heat.steady()
        np.testing.assert_allclose(
            heat.field.read(), problem.steady(source=first / 2 + power * second + point), atol=1e-4
        )
        heater.set(power=-2)


def test_a_second_solve_takes_in_what_has_changed():
    problem = random_problem(4)
    k = st.Field(st.Grid(problem.shape, spacing=problem.spacing), 100)
    heat = problem.solver(grid=k.grid, conductivity=k, dt=1e-5)
    heat.steady()
    k.write(problem.options["conductivity"])
    problem.sides[-1] = (st.Dirichlet(320), problem.sides[-1][1])
    heat.field.boundary = problem.sides
    heat.steady()
    np.testing.assert_allclose(heat.field.read(), problem.steady(), atol=1e-3)


@pytest.mark.parametrize(("dtype", "storage", "error"), [("float16", None, 1e-3), ("float32", "image", 1e-6)])
def test_every_kind_of_field_has_a_steady_state(dtype, storage, error):
    u = st.Field(
        st.Grid((21, 9)), 7, dtype=dtype, storage=storage, boundary=[(st.FreeSurface(), st.Fixed(2100)), st.Periodic()]
    )
    assert st.Heat(u, diffusivity=1).steady()
    np.testing.assert_allclose(u.read(), 100 * np.arange(21)[:, None] + np.zeros(9), rtol=error)


@pytest.mark.parametrize("curved", [False, True])
def test_the_gradient_through_a_steady_state_matches_central_differences(curved):
    problem, rng = random_problem(1, shape=(9, 12), contrast=30), np.random.default_rng(5)
    problem.options["held"][3, 4:6] = True
    weights = rng.normal(size=problem.shape)
    inputs = {name: problem.options[name] + 1.0 for name in ("source", "exchange", "ambient")} | {
        "power": 3e4,
        "u": problem.start,
    }
    inputs |= dict(zip(("conductivity_0", "conductivity_1"), problem.options["axis_conductivity"], strict=True))
    inputs["ambient"], inputs["exchange"] = np.full((9, 1), 250.0), 3e4 * inputs["exchange"]

    def make(u, conductivity_0, conductivity_1, **given):
        problem.start = u
        along = [st.Curve([280, 330], [1, 0.4], scale=k) if curved else k for k in (conductivity_0, conductivity_1)]
        surface = st.Convection(2e3, 295) + st.Radiation(curved, 900)
        return problem.solver("float64", axis_conductivity=along, surface=surface, **given)

    def misfit(**changed):
        heat = make(**inputs | changed)
        assert heat.steady(tolerance=1e-12)
        return (weights * heat.field.read()).sum()

    gradients = make(**inputs).steady_gradient(weights, list(inputs))
    for name, values in inputs.items():
        change = 1e-4 * values * rng.normal(size=np.shape(values))
        assert gradients[name].shape == np.shape(values)
        expected = (misfit(**{name: values + change}) - misfit(**{name: values - change})) / 2
        assert (gradients[name] * change).sum() == pytest.approx(expected, rel=1e-4), name
