"""Absorbing layers that come from stretching an equation's derivatives."""

import numpy as np
import pytest

import libstencil as st
from derivatives import Trial
from exact_waves import misfit

slow, full = pytest.mark.slow, pytest.mark.full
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


def pipe_with(permittivity, length=4, boundary=None, **options):
    grid = st.Grid((length, 12, 12), origin=(2 - length // 2, 0, 0))
    sides = [boundary or st.Absorbing(), st.Conductor(), st.Conductor()]
    return st.Maxwell(grid, permittivity=permittivity, boundary=sides, **options)


ROD = np.where(np.hypot(*np.ogrid[-5.5:6, -5.5:6]) < 3.6, 40, 1)


@slow
@pytest.mark.parametrize("later", [False, True])
def test_a_dense_rod_in_a_metal_pipe_does_not_grow_in_the_layers(later):
    pipe = pipe_with(1 if later else ROD, boundary=st.Absorbing(20))
    pipe.set(permittivity=ROD if later else None)
    noise = np.random.default_rng(0).normal(size=pipe.grid.shape)
    pipe.fields["e1"].write(noise)
    pipe.step(20_000)
    assert pipe.fields["e1"].norm() < np.linalg.norm(noise)


@full
def test_a_dense_rod_in_a_metal_pipe_echoes_under_a_tenth_of_a_percent():
    traces = []
    for pipe in pipe_with(ROD), pipe_with(ROD, 1200, st.Absorbing(1)):
        steps = round(1200 / 3e8 / pipe.dt)
        pipe.add_sources((2, 5, 6), st.ricker(3e8 / 150, pipe.dt, steps), field="e1")
        line = pipe.add_receivers([(0, 4, 4), (3, 8, 6)], field="e1")
        pipe.step(steps)
        traces.append(line.traces)
    assert max(map(misfit, *traces)) < 1e-3


def test_only_a_side_that_varies_along_both_its_axes_needs_passive_layers():
    assert [pipe_with(values).layers[0] for values in (1, ROD[5], ROD)] == [(20, 20), (20, 20), (128, 128)]


@slow
def test_a_run_goes_on_when_new_materials_change_the_kind_of_layer(tmp_path):
    """Nothing has reached a layer when the far ends change, nor come back when they change again."""
    ends = np.where(abs(np.arange(40) - 19.5)[:, None, None] > 19, ROD, 1)

    def begin():
        pipe = pipe_with(1, 40, dt=1e-9)
        pipe.add_sources((2, 5, 6), np.hanning(8), field="e1")
        return pipe, pipe.add_recorder("rms", field="e1", box=np.s_[18:23, 2:, :9])

    (plain, expected), (pipe, found), (loaded, _) = begin(), begin(), begin()
    for permittivity, cells in (ends, 128), (1, 20):
        pipe.step(5)
        pipe.set(permittivity=permittivity)
        assert pipe.layers[0] == (cells, cells)
    pipe.save(tmp_path / "pipe")
    loaded.load(tmp_path / "pipe")
    for solver in plain, pipe, loaded:
        solver.step(15 - solver.steps)
        np.testing.assert_array_equal(solver.fields["h2"].read(), plain.fields["h2"].read())
    assert found.values.max() > 0
    np.testing.assert_array_equal(found.values, expected.values)


STRESSES = """
    sxx_next OP (c11 * diff_down(x, 0) + c12 * diff_down(z, 1));
    szz_next OP (c12 * diff_down(x, 0) + c22 * diff_down(z, 1));
    sxz_next OP c33 * (diff_up(x, 1) + diff_up(z, 0));"""
FORCES = "(diff_up(sxx, 0) + diff_down(sxz, 1)) / rho", "(diff_down(sxz, 0) + diff_up(szz, 1)) / rho"
# In these, x and z are the velocities, and then the displacements.
SOLIDS = {
    "velocities": [STRESSES.replace("OP", "+= dt *"), "x_next += dt * {}; z_next += dt * {};".format(*FORCES)],
    "displacements": [
        STRESSES.replace("OP", "="),
        "x_next = 2 * x - x_prev + dt * dt * {}; z_next = 2 * z - z_prev + dt * dt * {};".format(*FORCES),
    ],
}
# Some of this crystal's own waves run against their phase, so it grows in a matched layer even where it is uniform.
CRYSTAL = {"c11": 4, "c22": 20, "c33": 2, "c12": 7.5, "rho": 1}


def solid_fields(grid, boundary, dtype=None):
    places = {"x": (0.5, 0), "z": (0, 0.5), "sxx": (0, 0), "szz": (0, 0), "sxz": (0.5, 0.5)}
    return {name: st.Field(grid, stagger=at, boundary=boundary, dtype=dtype) for name, at in places.items()}


def own_solid(fields, stages=SOLIDS["velocities"], moduli=CRYSTAL, **options):
    return st.Stencil(stages, fields=fields, params=moduli, **{"order": 4, "dt": 0.12, "speed": 20**0.5} | options)


@pytest.mark.parametrize("form", [pytest.param("velocities", marks=slow), pytest.param("displacements", marks=full)])
def test_a_users_crystal_echoes_under_a_tenth_of_a_percent_and_falls_silent(form):
    traces = []
    for margin in 110, 0:
        solid = own_solid(solid_fields(st.Grid((30 + 2 * margin,) * 2, origin=-margin), st.Absorbing()), SOLIDS[form])
        solid.add_sources((12, 9), st.ricker(0.05, solid.dt, 420), field="z")
        line = solid.add_receivers([(2, 20), (27, 27), (15, 2)], field="z")
        solid.step(420)
        traces.append(line.traces)
    assert max(map(misfit, traces[1], traces[0])) < 1e-3
    solid.step(10_000)
    assert np.abs(line.traces[:, -2000:]).max() < 1e-2 * np.abs(traces[0]).max()


@full
def test_a_users_layered_plate_does_not_grow():
    fields = solid_fields(st.Grid((8, 14)), [st.Absorbing(20), st.Fixed()])
    solid = own_solid(fields, moduli={"c11": 20, "c22": 20, "c33": 6, "c12": 8, "rho": np.repeat([1, 6], 7)})
    fields["x"].write(noise := np.random.default_rng(0).normal(size=(8, 14)))
    solid.step(30_000)
    assert fields["x"].norm() < np.linalg.norm(noise)


@slow
def test_a_users_solid_widens_default_layers_and_keeps_the_values():
    grid, values = st.Grid((9, 11)), np.arange(99).reshape(9, 11)
    fields = solid_fields(grid, st.Absorbing())
    fields["x"].write(values)
    assert own_solid(fields).layers == [(32, 32)] * 2
    np.testing.assert_array_equal(fields["x"].read(), values)
    mixed = solid_fields(grid, st.Absorbing()) | {"szz": st.Field(grid, boundary=[st.Absorbing(20), st.Absorbing()])}
    assert own_solid(mixed).layers == [(20, 20), (32, 32)]


def on_two_devices(shape):
    return st.Grid(shape, context=st.Context(devices=[st.Context().devices[0]] * 2))


@full
@pytest.mark.parametrize("form", SOLIDS)
def test_a_users_solid_has_the_same_layers_on_a_split_grid_and_through_a_helper(form):
    def ring(grid, stages, **options):
        fields = solid_fields(grid((20, 16)), st.Absorbing(), "float64")
        fields["x"].write(np.random.default_rng(0).normal(size=(20, 16)))
        own_solid(fields, stages, order=2, radius=1, **options).step(150)
        return fields["z"].read()

    expected = ring(st.Grid, SOLIDS[form])
    np.testing.assert_array_equal(ring(on_two_devices, SOLIDS[form]), expected)
    helped = [stage.replace("(diff_up(", "same(diff_up(") for stage in SOLIDS[form]]
    assert misfit(ring(st.Grid, helped, preamble="real same(real a) { return a; }"), expected) < 1e-9


@full
@pytest.mark.parametrize("form", SOLIDS)
def test_a_users_solid_has_derivatives_through_its_layers(form):
    def make(**options):
        fields = solid_fields(st.Grid((7, 8)), [st.Absorbing(4), st.Periodic()], "float64")
        return own_solid(fields, SOLIDS[form], CRYSTAL | {"rho": np.ones((7, 8))}, order=2, **options)

    rho, x = np.random.default_rng(0).uniform(1, 2, (2, 7, 8))
    Trial(make, {"rho": rho, "x": x}, steps=30).check()


@full
def test_a_split_grid_changes_its_layers_as_a_whole_one_does():
    def run(grid):
        pipe = st.Maxwell(grid((16, 12, 12)), boundary=[st.Absorbing(), st.Conductor(), st.Conductor()], dt=1e-9)
        pipe.fields["e1"].write(np.random.default_rng(0).normal(size=(16, 12, 12)))
        peak = pipe.add_recorder("peak", field="h2", box=np.s_[3:13, 2:, :9])
        for permittivity in ROD, 1:
            pipe.step(15)
            pipe.set(permittivity=permittivity)
        pipe.step(15)
        return np.append(pipe.fields["e1"].read(), peak.values)

    np.testing.assert_array_equal(run(on_two_devices), run(st.Grid))
