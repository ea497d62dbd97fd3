"""Absorbing layers that come from stretching an equation's derivatives."""

import numpy as np
import pytest

import libstencil as st
from exact_waves import misfit

slow = pytest.mark.slow
VELOCITIES = "vx_next = vx - dt / rho * diff_up(p, 0); vz_next = vz - dt / rho * diff_up(p, 1);"
PRESSURE = "p_next = p - dt * k * (diff_down(vx, 0) + diff_down(vz, 1));"


def acoustics(grid, stages=(VELOCITIES, PRESSURE), boundary=None, dtype=None, **options):
    places = {"p": (0, 0), "vx": (0.5, 0), "vz": (0, 0.5)}
    sides = boundary or st.Absorbing()
    fields = {name: st.Field(grid, stagger=at, boundary=sides, dtype=dtype) for name, at in places.items()}
    fields["k"] = st.Field(grid, np.where(grid.coordinates()[1] > 600, 9e9, 4e9), dtype=dtype)
    settings = {"params": {"rho": 1000}, "order": 8, "dt": 1.5e-3, "speed": 3000} | options
    return st.Stencil(list(stages), fields=fields, **settings), "p", "p"


def leapfrog(grid):
    u = st.Field(grid, boundary=st.Absorbing())
    code = "u_next = 2 * u - u_prev + dt * dt * c * c * laplace(u);"
    return st.Stencil(code, fields={"u": u}, params={"c": 3000}, order=8, dt=1.5e-3, speed=3000), "u", "u"


def dense(grid):
    deep = grid.coordinates()[1] > 600
    medium = {"density": np.where(deep, 2500, 1000), "quality": 80, "reference_frequency": 10}
    return st.Wave(st.Field(grid, boundary=st.Absorbing()), velocity=np.where(deep, 3000, 2000), **medium), "u", "u"


def solid(grid):
    return st.Elastic(grid, vp=3000, vs=1700, density=2200), "v0", "v1"


def strata(grid):
    deep = grid.coordinates()[1] > 600
    medium = {"vp": np.where(deep, 3000, 1500), "vs": 1700 * deep, "density": np.where(deep, 2200, 1000)}
    return st.Elastic(grid, **medium), "pressure", "pressure"


def light(driven):
    def make(grid):
        return st.Maxwell(grid, permittivity=1e10 * np.where(grid.coordinates()[1] > 600, 2, 1)), driven, driven

    return make


@pytest.mark.parametrize(
    "make",
    [
        acoustics,
        solid,
        *(pytest.param(make, marks=slow) for make in (leapfrog, dense, strata, light("e2"), light("h2"))),
    ],
)
def test_the_echo_is_under_a_tenth_of_a_percent(make):
    """The larger grid's sides are too far away to be heard."""
    traces = []
    for margin in 0, 150:
        solver, driven, heard = make(st.Grid((100 + 2 * margin, 90 + 2 * margin), spacing=10, origin=-10 * margin))
        steps = round(0.9 / solver.dt)
        solver.add_sources((303, 208), st.ricker(8, solver.dt, steps), field=driven)
        line = solver.add_receivers([(20, 400), (970, 870), (500, 20), (960, 30), (20, 20)], field=heard)
        solver.step(steps)
        traces.append(line.traces)
    assert max(map(misfit, *traces)) < 1e-3


def ring(*stages, **options):
    grid = st.Grid((24, 28), spacing=10, origin=(0, 450))
    solver = acoustics(grid, stages, [st.Absorbing(6), (st.Dirichlet(), st.Absorbing(5))], "float64", **options)[0]
    solver.fields["p"].write(np.random.default_rng(0).normal(size=grid.shape))
    solver.step(60)
    return solver.fields["p"].read(), solver.memory


@slow
@pytest.mark.parametrize(
    ("pressure", "preamble", "linear"),
    [
        ("real d = 0; d += diff_down(vx, 0); d -= -diff_down(vz, 1); d *= k; p_next -= dt * d;", None, True),
        (
            "real d[] = {diff_down(vx, 0), diff_down(vz, 1)}; for (int a = 0; a < 2; a++) p_next -= dt * k * d[a];",
            None,
            True,
        ),
        (
            "if (k > 0) p_next -= dt * k * diff_down(vx, 0); p_next -= k < 0 ? 0 : diff_down(vz, 1) / (1 / dt / k);",
            None,
            True,
        ),
        (
            "p_next = p - dt * k * sum(diff_down(vx, 0), diff_down(vz, 1));",
            "real sum(real a, real b) { return a + b; }",
            False,
        ),
        ("real d = diff_down(vx, 0) + diff_down(vz, 1); p_next = p - dt * k * copysign(sqrt(d * d), d);", None, False),
    ],
)
def test_any_way_to_write_a_rule_has_the_same_layers(pressure, preamble, linear):
    expected, memory = ring(VELOCITIES, PRESSURE)
    found = ring(VELOCITIES, pressure, preamble=preamble)
    assert misfit(found[0], expected) < 1e-12
    assert (found[1] == memory) == linear


def test_the_layers_memory_grows_with_the_sides_alone():
    def extra(cells):
        bare = acoustics(st.Grid((cells + 40, cells + 40), spacing=10), boundary=st.Fixed(), schedule="pointwise")[0]
        layered = acoustics(st.Grid((cells, cells), spacing=10), boundary=st.Absorbing(20), schedule="pointwise")[0]
        return (layered.memory - layered.fields["k"].read().nbytes) / bare.memory - 1

    assert extra(2000) < 0.05


def test_a_field_that_is_only_read_is_followed():
    def run(early):
        solver = acoustics(st.Grid((24, 28), spacing=10))[0]
        if not early:
            solver.step(2)
        solver.fields["k"].write(np.linspace(2e9, 8e9, 28))
        solver.fields["p"].write(np.hanning(28))
        solver.step(40)
        return solver.fields["p"].read()

    np.testing.assert_array_equal(run(True), run(False))


@pytest.mark.parametrize(
    ("code", "sides", "speed", "cause"),
    [
        ("u_next = diff(v, 0); v_next = 0;", st.Absorbing(3), None, "speed of the fastest wave"),
        ("u_next = diff(v, 0); v_next = 0;", st.Absorbing(3), -1, "speed is -1"),
        ("u_next = v(1) - v(-1); v_next = 0;", st.Absorbing(3), 1, "no derivative that a layer could stretch"),
        ("u_next = diff(v, 0); v_next = 0;", st.Absorbing(4), 1, "the same Absorbing"),
        ("u_next = diff(v, 0); v_next = 0;", st.Fixed(), 1, "the same Absorbing"),
        ("v_next = diff(u, 0);", st.Fixed(), 1, "only read is Absorbing"),
    ],
)
def test_layers_that_cannot_work_are_refused(code, sides, speed, cause):
    grid = st.Grid(20)
    fields = {"u": st.Field(grid, boundary=st.Absorbing(3)), "v": st.Field(grid, boundary=sides)}
    with pytest.raises(ValueError, match=cause):
        st.Stencil(code, fields=fields, speed=speed)


def test_fields_that_layers_would_mistreat_are_named():
    grid = st.Grid(20)
    fields = {name: st.Field(grid, boundary=st.Absorbing(3)) for name in "uv"}
    with pytest.warns(st.InputWarning, match="stage 0 takes diff_up .* true stagger"):
        st.Stencil(["v_next -= diff_up(u, 0);", "u_next -= diff_down(v, 0);"], fields=fields, speed=1)
    for code, k, cause in [
        ("u_next = k(1) * diff(u, 0);", st.Field(grid, boundary=st.Fixed(7)), "k is only read"),
        ("u_next = diff(u, 0); k_next = 1;", st.Field(grid, dtype="int32"), "k is of whole numbers"),
    ]:
        with pytest.raises(ValueError, match=cause):
            st.Stencil(code, fields={"u": fields["u"], "k": k}, speed=1)


@slow
@pytest.mark.parametrize("later", [False, True])
def test_a_dense_rod_in_a_metal_pipe_does_not_grow_in_the_layers(later):
    grid = st.Grid((4, 12, 12))
    _, y, z = grid.coordinates()
    rod = np.where(np.hypot(y - 5.5, z - 5.5) < 3.6, 40, 1)
    pipe = st.Maxwell(grid, permittivity=1 if later else rod, boundary=[st.Absorbing(), st.Conductor(), st.Conductor()])
    pipe.set(permittivity=rod if later else None)
    noise = np.random.default_rng(0).normal(size=grid.shape)
    pipe.fields["e1"].write(noise)
    pipe.step(20_000)
    assert pipe.fields["e1"].norm() < np.linalg.norm(noise)
