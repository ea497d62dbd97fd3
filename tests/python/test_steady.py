"""Runs with no expression, against exact steady states: "converged" must be true, and must not come very late."""

import numpy as np
import pytest

import libstencil as st

slow = pytest.mark.slow
# Copper, steel, glass and plastic: conductivity and capacity, in SI units.
MATERIALS = np.array([(400, 3.45e6), (45, 3.8e6), (1, 2e6), (0.3, 2e6)])


class Body:
    """A random body of two materials, with its discrete equation as a matrix: capacity du/dt = heat - matrix u."""

    def __init__(self, seed, dtype, by_stencil=False):
        rng = np.random.default_rng(seed)
        shape = [(rng.integers(10, 60),), tuple(rng.integers(6, 20, 2)), tuple(rng.integers(4, 8, 3))][seed % 3]
        h = 10 ** rng.uniform(-3.5, -2)
        inside = np.zeros(shape, int)
        inside[
            tuple(slice(*np.sort(rng.integers(0, n + 1, 2))) if rng.random() < 0.7 else slice(None) for n in shape)
        ] = 1
        k, c = np.moveaxis(MATERIALS[rng.integers(0, 4, 2)][inside], -1, 0)
        cells = np.arange(k.size).reshape(shape)
        self.matrix, self.heat, self.capacity = np.zeros((k.size,) * 2), np.zeros(k.size), c.ravel()
        sides = []
        for axis in range(len(shape)):
            low, high = (np.delete(cells, end, axis).ravel() for end in (-1, 0))
            link = 2 / (1 / k.flat[low] + 1 / k.flat[high]) / h**2
            for rows, columns, sign in (low, low, 1), (high, high, 1), (low, high, -1), (high, low, -1):
                self.matrix[rows, columns] += sign * link
            sides.append(tuple(self.side(rng, cells.take(end, axis), k.take(end, axis), h) for end in (0, -1)))
        self.insulated = not self.heat.any()
        source = (rng.random(shape) < 0.2) * rng.choice([0, 1]) * float(not self.insulated)
        if source.any():
            source *= 30 / np.linalg.solve(self.matrix, source.ravel()).max()
        self.heat += source.ravel()
        start = rng.uniform(280, 370) + rng.choice([0, 1, 20]) * rng.random(shape) + rng.choice([0, 20]) * inside
        self.u = st.Field(st.Grid(shape, spacing=h), start, dtype=dtype, boundary=sides)
        self.solver = st.Heat(self.u, conductivity=k, capacity=c, source=source)
        if by_stencil:
            self.solver = self.as_stencil(k, c, source, dtype)
        self.tolerance = 10 ** rng.uniform(*{"float64": (-7, 0), "float32": (-4, 0), "float16": (-1, 1)}[dtype])

        root = np.sqrt(self.capacity)
        rates, modes = np.linalg.eigh(self.matrix / root / root[:, None])
        moving = rates > 1e-13 * rates[-1]
        amounts = modes.T @ (root * self.u.read().ravel())
        final = np.where(moving, modes.T @ (self.heat / root) / np.where(moving, rates, 1), amounts)
        self.steady = (modes @ final / root).reshape(shape)
        counts = np.geomspace(1, 1e10, 500).round()
        left = modes @ ((amounts - final)[:, None] * (1 - self.solver.dt * (rates * moving)[:, None]) ** counts)
        self.needed = counts[(np.abs(left / root[:, None]).max(axis=0) > self.tolerance).sum()]

    def as_stencil(self, k, c, source, dtype):
        grid, real = self.u.grid, "float64" if dtype == "float64" else "float32"
        offsets = [",".join(map(str, row)) for sign in (1, -1) for row in sign * np.eye(grid.ndim, dtype=int)]
        flows = " + ".join(f"(u({at}) - u) * 2 / (r({at}) + r)" for at in offsets)
        given = {"r": 1 / k, "c": c, "q": source}
        fields = {name: st.Field(grid, values, dtype=real, boundary=st.Neumann(0)) for name, values in given.items()}
        code = f"u_next = u + dt / c * (({flows}) / (spacing(0) * spacing(0)) + q);"
        return st.Stencil(code, fields={"u": self.u} | fields, dt=self.solver.dt)

    def side(self, rng, cells, k, h):
        kind, ambient, transfer = rng.integers(4), rng.uniform(280, 370), 10 ** rng.uniform(1, 4)
        if kind < 2:
            return st.Neumann(0)
        link = np.ravel(1 / (h / 2 / k + (kind == 3) / transfer) / h)
        self.matrix[np.ravel(cells), np.ravel(cells)] += link
        self.heat[np.ravel(cells)] += link * ambient
        return st.Robin(transfer, k, transfer * ambient) if kind == 3 else st.Dirichlet(ambient)


def check_bodies(seeds, dtype, by_stencil=False):
    """Returns the steps of each run that converged, over those that it needed."""
    lateness = []
    for seed in seeds:
        body = Body(seed, dtype, by_stencil)
        result = body.solver.run_until(tolerance=body.tolerance, max_steps=int(min(5 * body.needed + 2000, 100_000)))
        error = body.u.read() - body.steady
        if body.insulated:
            # Rounding changes the heat that it keeps, and so its steady state.
            error -= np.average(error.ravel(), weights=body.capacity)
        if result:
            assert np.abs(error).max() < body.tolerance, seed
            lateness.append(result.steps / (body.needed + 100))
    return lateness


@slow
@pytest.mark.parametrize("by_stencil", [False, True])
@pytest.mark.parametrize(
    ("dtype", "seeds", "least"),
    [
        ("float64", range(0, 36, 3), 8),
        pytest.param("float32", range(0, 36, 3), 3, marks=slow),
        pytest.param("float64", range(40, 58), 11, marks=slow),
        pytest.param("float32", range(40, 58), 4, marks=slow),
    ],
)
def test_random_bodies_stop_within_the_tolerance_and_not_long_after(dtype, seeds, least, by_stencil):
    lateness = check_bodies(seeds, dtype, by_stencil)
    assert len(lateness) >= least
    assert np.median(lateness) < 1.7


def bar(start=300, walls=None, dtype="float64", cells=40, devices=1):
    context = st.Context(devices=st.Context().devices * devices)
    grid = st.Grid(cells, spacing=5e-4, context=context)
    return st.Field(grid, start, dtype=dtype, boundary=[walls or (st.Dirichlet(350), st.Neumann(0))])


def copper(u, **options):
    return st.Heat(u, conductivity=400, capacity=3.45e6, **options)


def diffusion(u, share=0.4):
    return st.Stencil("u_next = u + share * (u(1) + u(-1) - 2 * u);", fields={"u": u}, params={"share": share})


def test_plastic_behind_copper_is_not_settled_when_the_copper_is():
    u = bar()
    metal = np.arange(40) < 4
    heat = st.Heat(u, conductivity=np.where(metal, 400, 0.3), capacity=np.where(metal, 3.45e6, 2e6))
    result = heat.run_until(tolerance=1e-2, max_steps=50_000)
    assert not result
    assert result.value > 350 - u.min() > 49


@slow
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("solver", [copper, diffusion])
def test_slow_cooling_is_not_hidden_by_quick_evening_out(solver, dtype):
    u = bar(np.linspace(300, 320, 40), st.Robin(5, 400, 5 * 309), dtype)
    assert not solver(u).run_until(tolerance=0.1, max_steps=30_000)
    assert np.ptp(u.read()) < 0.01
    assert u.min() > 309.5


@slow
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_an_insulated_body_settles_only_if_its_sources_cancel(dtype):
    faint = copper(bar(walls=st.Neumann(0), dtype=dtype), source=1e-6)
    assert faint.run_until(tolerance=1, max_steps=20_000) == st.Convergence(False, 20_000, np.inf)
    u, source = bar(walls=st.Neumann(0), dtype=dtype), np.zeros(40)
    source[[0, -1]] = 1e8, -1e8
    assert copper(u, source=source).run_until(tolerance=0.02, max_steps=20_000)
    np.testing.assert_allclose(u.read(), 300 - 1e8 * 5e-4**2 / 400 * (np.arange(40) - 19.5), rtol=0, atol=0.02)


def test_a_source_field_counts_as_it_was_last_written():
    u = bar(walls=st.Neumann(0))
    source = st.Field(u.grid, 1e6, dtype="float64")
    heat = copper(u, source=source)
    source.write(0)
    assert heat.run_until(tolerance=1e-3, max_steps=1000)
    source.write(1e-6)
    assert not heat.run_until(tolerance=1e-3, max_steps=1000)


@slow
def test_heat_finds_its_way_between_voids_and_to_held_cells():
    conductivity, held, start = np.ones((15, 15)), np.zeros((15, 15)), np.full((15, 15), 300.0)
    conductivity[1::4, 1:] = conductivity[3::4, :-1] = 0
    held[0, -1], start[0, -1] = 1, 350
    u = st.Field(st.Grid((15, 15), spacing=1e-3), start, dtype="float64", boundary=st.Neumann(0))
    assert st.Heat(u, conductivity=conductivity, capacity=2e6, held=held).run_until(tolerance=0.1, max_steps=10**6)
    assert 349.9 < u.read()[conductivity > 0].min() < 349.999


@pytest.mark.parametrize("late", ["power", "point"])
def test_a_run_waits_for_inputs_that_have_yet_to_begin_or_end(late):
    u = bar(walls=st.Dirichlet(300))
    heat, series = copper(u), np.repeat([0, 1, 0], [5000, 20_000, 100_000])
    heat.step(7)
    if late == "power":
        heat.set(source=1e8, power=series)
    else:
        heat.add_sources([[0.01]], [1e6 * series])
    assert not heat.run_until(tolerance=1e-3, max_steps=24_000)
    assert u.max() > 305
    assert heat.run_until(tolerance=1e-3, max_steps=10_000)
    assert u.max() < 300.001


@slow
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("solver", [copper, diffusion])
def test_a_field_that_starts_at_its_steady_state_is_soon_found_there(solver, dtype):
    u = bar(np.linspace(300.5, 339.5, 40), (st.Dirichlet(300), st.Dirichlet(340)), dtype)
    assert solver(u).run_until(tolerance=0.01, max_steps=1000)


@pytest.mark.parametrize("every", [1, 7, 5000, 10**9])
def test_the_interval_only_rounds_the_steps_up(every):
    u = bar()
    result = copper(u).run_until(tolerance=1e-3, max_steps=30_000, every=every)
    assert result
    assert result.steps % every == 0 or result.steps == 30_000
    assert 350 - u.min() <= result.value < 1e-3


@slow
@pytest.mark.parametrize(("solver", "dtype"), [(copper, "float64"), (diffusion, "float32")])
def test_a_split_grid_stops_where_a_whole_one_does(solver, dtype):
    results = [solver(bar(dtype=dtype, cells=20, devices=n)).run_until(tolerance=1, max_steps=10**4) for n in (1, 2)]
    assert results[0]
    assert results[1].steps == results[0].steps
    assert results[1].value == pytest.approx(results[0].value)


@slow
@pytest.mark.parametrize(
    ("dtype", "share", "tolerance"), [("float32", 0.1, 0.01), pytest.param("float16", 0.4, 1, marks=slow)]
)
def test_a_stencil_that_stalls_has_not_converged_however_often_it_is_asked(dtype, share, tolerance):
    u = bar(dtype=dtype, cells=30)
    rule = diffusion(u, share)
    for _ in range(2):
        result = rule.run_until(tolerance=tolerance, max_steps=60_000)
        assert not result
        assert result.value >= 350 - u.min() > tolerance
    assert rule.run_until(tolerance=2 * (350 - u.min()), max_steps=60_000)


@slow
def test_float16_heat_reaches_a_loose_tolerance_and_claims_no_tight_one():
    u = st.Field(st.Grid((32, 32), spacing=1e-3), dtype="float16", boundary=st.Dirichlet(100))
    heat = copper(u)
    assert heat.run_until(tolerance=1, max_steps=4000)
    assert u.min() > 99
    assert not heat.run_until(tolerance=0.01, max_steps=4000)


@slow
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    ("second", "steady"),
    [
        ("v + 0.01 * (u - v)", 2),
        ("v + 1e-9 * (u - v)", None),
        ("v + 1e-9", None),
        ("3 - v", None),
        ("v(1)", None),
        ("t < 5000 ? v : v + 0.01 * (7 - v)", 7),
    ],
)
def test_every_field_that_a_stencil_writes_must_settle(second, steady, dtype):
    grid = st.Grid(16)
    u, v = st.Field(grid, dtype=dtype), st.Field(grid, 1 + np.arange(16) / 16, dtype=dtype, boundary=st.Periodic())
    rule = st.Stencil(f"u_next = u + 0.2 * (2 - u); v_next = {second};", fields={"u": u, "v": v})
    assert rule.run_until(tolerance=1e-3, max_steps=12_000, every=16).converged == (steady is not None)
    assert steady is None or np.abs(v.read() - steady).max() < 1e-3


@slow
@pytest.mark.parametrize("phase", [0, -0.1, 1.5])
def test_a_slow_swing_is_not_settled_at_its_turning_point(phase):
    u, turn = st.Field(st.Grid(4), np.cos(phase), dtype="float64"), 1e-3
    code = "u_next = u + 0.9998 * (u - u_prev) - 1e-6 * u;"
    rule = st.Stencil(code, fields={"u": u}, previous={"u": np.cos(phase - turn)})
    assert rule.run_until(tolerance=0.1, max_steps=300_000)
    assert max(np.abs(shot.values).max() for shot in rule.snapshots(7000, every=100)) < 0.1


@slow
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("float64", 1e-7)])
def test_water_between_plates_stops_at_its_straight_profile(dtype, tolerance):
    sides = [st.Periodic(), (st.Wall(), st.Wall(velocity=(0.01, 0)))]
    flow = st.Fluid(st.Grid((4, 16), spacing=1e-4), viscosity=1e-6, density=1000, boundary=sides, dtype=dtype)
    assert flow.run_until(tolerance=tolerance, max_steps=100_000)
    assert np.abs(flow.velocity[0].read() - 0.01 * (np.arange(16) + 0.5) / 16).max() < tolerance
    assert flow.time < 2 * 1.6e-3**2 / (1e-6 * np.pi**2) * np.log(0.01 / tolerance)


@slow
def test_sound_has_died_away_when_a_fluid_has_converged():
    grid = st.Grid((64, 4), spacing=1 / 64)
    pressure = np.broadcast_to(0.1 * np.cos(2 * np.pi * grid.coordinates()[0]), grid.shape)
    flow = st.Fluid(grid, viscosity=0.02, dt=1e-3, pressure=pressure, boundary=st.Periodic())
    assert flow.run_until(tolerance=1e-4, max_steps=20_000, every=1)
    assert max(np.abs(shot.values).max() for shot in flow.snapshots(120, every=4)) < 1e-4


@slow
def test_a_wave_settles_once_it_has_left_and_never_between_walls():
    grid = st.Grid((40, 40), spacing=10)
    for boundary, leaves in (st.Absorbing(), True), (st.Dirichlet(0), False):
        p = st.Field(grid, boundary=boundary)
        wave = st.Wave(p, velocity=1500)
        wave.add_sources([[200, 200]], [st.ricker(10, wave.dt, 400, delay=1)])
        assert wave.run_until(tolerance=1e-3, max_steps=2000).converged == leaves
        assert wave.time > 1
        assert (np.abs(p.read()).max() < 1e-3) == leaves
