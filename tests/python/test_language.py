"""Loops over offsets, indices, integer fields, array parameters and neighbours in formulas, against NumPy."""

import numpy as np
import pytest

import libstencil as st
from test_broadcasts import make_grid

slow = pytest.mark.slow
WAYS = [
    pytest.param("wavefront", None, id="wavefront"),
    pytest.param("pointwise", (2, 2), id="pointwise-split", marks=slow),
    pytest.param("march", None, id="march", marks=slow),
    pytest.param("wavefront", (1, 2), id="wavefront-split", marks=slow),
    pytest.param("march", (2, 1), id="march-split", marks=slow),
]
SHAPE = (22, 45)


def whole(low, high, shape=SHAPE, seed=0):
    return np.random.default_rng(seed).integers(low, high, shape)


def shifted(values, *offsets, mode="wrap", **options):
    padded = np.pad(values, 8, mode, **options)
    return padded[tuple(slice(8 + offset, 8 + offset + n) for offset, n in zip(offsets, values.shape, strict=True))]


LIFE = """
    int around = -alive;
    for (int i = -1; i <= 1; i++)
        for (int j = -1; j <= 1; j++)
            around += alive(i, j);
    alive_next = around == 3 || (alive && around == 2);
    age_next = alive_next ? age + index(0) + 100 * index(1) : age(0, 1);
    glow_next = glow / 2 + (alive != alive_prev);
"""


def start_life(grid, **options):
    fields = {
        "alive": st.Field(grid, whole(0, 2), dtype="uint8", boundary=st.Periodic()),
        "age": st.Field(grid, 2**30 + whole(0, 9), dtype="int32", boundary=st.Periodic()),
        "glow": st.Field(grid, boundary=st.Periodic()),
    }
    return st.Stencil(LIFE, fields=fields, **options)


def assert_has_lived(rule, steps):
    alive = before = whole(0, 2)
    age, glow, (rows, columns) = 2**30 + whole(0, 9), 0, np.indices(SHAPE)
    for _ in range(steps):
        around = sum(shifted(alive, i, j) for i in (-1, 0, 1) for j in (-1, 0, 1)) - alive
        glow = glow / 2 + (alive != before)
        before, alive = alive, ((around == 3) | (alive == 1) & (around == 2)).astype(int)
        age = np.where(alive, age + rows + 100 * columns, shifted(age, 0, 1))
    for name, expected in {"alive": alive, "age": age, "glow": glow}.items():
        np.testing.assert_array_equal(rule.fields[name].read(), expected, err_msg=name)


@pytest.mark.parametrize(("schedule", "parts"), WAYS)
def test_life_in_integer_fields_goes_on_from_a_checkpoint(schedule, parts, tmp_path):
    first, second = (start_life(make_grid(SHAPE, parts), schedule=schedule) for _ in range(2))
    first.step(7)
    assert_has_lived(first, 7)
    first.save(tmp_path / "life")
    second.load(tmp_path / "life")
    second.step(6)
    assert_has_lived(second, 13)


def test_snapshots_of_an_integer_field_keep_every_digit():
    rule, other = start_life(st.Grid(SHAPE)), start_life(st.Grid(SHAPE))
    for frame in rule.snapshots(6, every=3, field="age"):
        other.step(frame.step - other.steps)
        assert frame.values.dtype == np.int32
        np.testing.assert_array_equal(frame.values, other.fields["age"].read())
    assert other.steps == 6


@pytest.mark.parametrize(("schedule", "parts"), WAYS[1:])
def test_integers_are_read_through_their_walls(schedule, parts):
    start = 2**30 + whole(0, 99)
    n = st.Field(make_grid(SHAPE, parts), start, dtype="int32", boundary=[st.Fixed(2**29 + 1), st.Neumann(0)])
    st.Stencil("n_next = n(-1, 0) - n(0, 2) + n;", fields={"n": n}, schedule=schedule).step(3)
    for _ in range(3):
        above = shifted(start, -1, 0, mode="constant", constant_values=2**29 + 1)
        start = above - shifted(start, 0, 2, mode="symmetric") + start
    np.testing.assert_array_equal(n.read(), start)


@slow
@pytest.mark.parametrize(("schedule", "parts"), WAYS)
def test_parameters_that_are_arrays_continue_their_edge_or_wrap(schedule, parts):
    values, rows, columns = whole(0, 9), whole(0, 5, (22, 1), 1), whole(0, 5, 45, 2)
    u = st.Field(make_grid(SHAPE, parts), values, boundary=[st.Fixed(0), st.Periodic()])
    code = "u_next = u(0, -1) + gain * rows(1, 0) - columns(0, 2) * rows;"
    rule = st.Stencil(code, fields={"u": u}, params={"rows": rows, "gain": 2, "columns": columns}, schedule=schedule)
    for change in {}, {"rows": whole(0, 5, seed=3), "columns": 4}:
        rule.set(**change)
        rows, columns = (np.broadcast_to(change.get(*pair), SHAPE) for pair in (("rows", rows), ("columns", columns)))
        rule.step(5)
        for _ in range(5):
            values = shifted(values, 0, -1) + 2 * shifted(rows, 1, 0, mode="edge") - shifted(columns, 0, 2) * rows
        np.testing.assert_array_equal(u.read(), values)


def test_a_bad_array_is_refused_and_changes_no_parameter():
    u = st.Field(st.Grid((3, 4)))
    rule = st.Stencil("u_next = a + k;", fields={"u": u}, params={"a": [1, 2, 3, 4], "k": 10}, schedule="pointwise")
    for change, cause in [
        ({"a": [1, 2, 3], "k": 0}, "broadcasts"),
        ({"a": [1, 2, np.nan, 4], "k": 0}, r"a is nan at \(0, 2\)"),
        ({"a": 0, "k": [1, 2, 3, 4]}, "make the stencil with an array"),
        ({"a": st.Field(u.grid)}, "among the fields"),
    ]:
        with pytest.raises(ValueError, match=cause):
            rule.set(**change)
    rule.step(1)
    assert u.read()[2].tolist() == [11, 12, 13, 14]
    with pytest.raises(ValueError, match="parameter a is an array"):
        rule.run_until("u - a", tolerance=1, max_steps=1)


@slow
@pytest.mark.parametrize("parts", [None, (2, 2)], ids=["whole", "split"])
def test_a_stencil_with_an_array_settles_on_it(parts):
    u, goal = st.Field(make_grid(SHAPE, parts)), whole(1, 9, (22, 1))
    rule = st.Stencil("u_next += (goal(1, 0) - u) / 8;", fields={"u": u}, params={"goal": goal})
    assert rule.run_until(tolerance=1e-3, max_steps=5000).converged
    np.testing.assert_allclose(u.read(), shifted(np.broadcast_to(goal, SHAPE), 1, 0, mode="edge"), atol=1e-3)


def memory_of(make):
    before = st.devices()[0].memory_in_use
    _kept = make()
    return st.devices()[0].memory_in_use - before


def test_a_profile_takes_only_its_own_memory():
    def make(damping):
        u = st.Field(st.Grid((64, 64, 64)))
        return st.Stencil("u_next *= damping;", fields={"u": u}, params={"damping": damping}, schedule="pointwise")

    assert memory_of(lambda: make(np.ones((64, 1)))) - memory_of(lambda: make(1)) < 64**3 // 10


YEE = [
    "hz_next -= 0.5 * (ey(1, 0) - ey - ex(0, 1) + ex);",
    "ex_next += 0.5 * (hz - hz(0, -1)); ey_next -= 0.5 * (hz - hz(-1, 0));",
]


@slow
@pytest.mark.parametrize(("schedule", "parts"), WAYS)
def test_a_yee_grid_with_a_source_equals_numpy(schedule, parts):
    ex, ey, hz = (whole(-9, 9, seed=seed).astype(float) for seed in range(3))
    grid, starts = make_grid(SHAPE, parts), {"ex": ex, "ey": ey, "hz": hz}
    fields = {name: st.Field(grid, start, boundary=[st.Periodic(), st.Fixed(0)]) for name, start in starts.items()}
    rule = st.Stencil(YEE, fields=fields, schedule=schedule)
    rule.add_sources([(11, 22)], np.arange(6.0), field="hz")
    rule.step(6)
    for step in range(6):
        hz -= 0.5 * (shifted(ey, 1, 0) - ey - shifted(ex, 0, 1, mode="constant") + ex)
        ex += 0.5 * (hz - shifted(hz, 0, -1, mode="constant"))
        ey -= 0.5 * (hz - shifted(hz, -1, 0))
        hz[11, 22] += step
    for name, expected in starts.items():
        np.testing.assert_array_equal(fields[name].read(), expected, err_msg=name)


@slow
@pytest.mark.parametrize("side", [0, 1])
def test_reads_to_one_side_meet_a_free_surface_in_a_thin_part(side):
    def run(grid):
        p, v = st.Field(grid, whole(1, 9, 16), boundary=st.FreeSurface()), st.Field(grid, whole(1, 9, 16, 1))
        stages = [f"p_next += 0.9 * (v({1 - 2 * side}) - v);", f"v_next += 0.9 * (p - p({2 * side - 1}));"]
        st.Stencil(stages, fields={"p": p, "v": v}, schedule="pointwise").step(17)
        return p.read(), v.read()

    np.testing.assert_array_equal(run(make_grid((16,), (2,))), run(st.Grid(16)))


@slow
def test_an_array_wraps_across_a_cut_though_no_field_is_read_at_neighbours():
    u, k = st.Field(make_grid((8,), (2,)), boundary=st.Periodic()), np.arange(8)
    st.Stencil("u_next = k(1) + 100 * k(-1);", fields={"u": u}, params={"k": k}).step(1)
    np.testing.assert_array_equal(u.read(), shifted(k, 1) + 100 * shifted(k, -1))


@slow
@pytest.mark.parametrize(("dtype", "storage"), [("float16", "image"), ("float16", None), ("float64", None)])
def test_an_integer_field_may_come_first(dtype, storage):
    grid = st.Grid(SHAPE)
    n, u = st.Field(grid, 1, dtype="uint8"), st.Field(grid, 1, dtype=dtype, storage=storage, boundary=st.Neumann(0))
    st.Stencil("n_next = n + 1; u_next = u(1, 0) + n;", fields={"n": n, "u": u}).step(3)
    assert (n.min(), n.max(), u.min(), u.max()) == (4, 4, 7, 7)


@slow
def test_stages_that_read_no_neighbours_add_nothing_to_a_periodic_halo():
    u = st.Field(st.Grid((16, 16, 16)), 1, boundary=st.Periodic())
    stages = ["u_next += laplace(u);", *["u_next += 1;"] * 11]
    rules = []
    assert memory_of(lambda: rules.append(st.Stencil(stages, fields={"u": u}, order=8))) < 500_000
    rules[0].step(3)
    assert (u.min(), u.max()) == (34, 34)


@slow
def test_a_yee_grid_has_one_copy_of_each_field():
    grid = st.Grid((500, 1000))
    taken = memory_of(lambda: st.Stencil(YEE, fields={name: st.Field(grid) for name in ("ex", "ey", "hz")}))
    assert 1 <= taken / (3 * 4 * 500 * 1000) < 1.15


@slow
@pytest.mark.parametrize("schedule", ["pointwise", "wavefront"])
def test_a_stencil_takes_128_fields_and_64_stages(schedule):
    grid = st.Grid(40)
    fields = {f"f{n}": st.Field(grid, n, boundary=st.Periodic()) for n in range(128)}
    stages = [f"f{n + 1}_next = f{n}(1) + f{n + 64};" for n in range(63)] + ["f0_next = f63(-1) + f127;"]
    st.Stencil(stages, fields=fields, schedule=schedule).step(2)
    assert fields["f0"].read().tolist() == [2 * sum(range(64, 128))] * 40


@slow
@pytest.mark.parametrize("parts", [None, pytest.param((2, 2), marks=slow)], ids=["whole", "split"])
def test_formulas_read_neighbours_through_the_boundary(parts):
    values = whole(0, 50)
    u = st.Field(make_grid(SHAPE, parts), values, boundary=[st.Periodic(), st.Fixed(7)])
    right = shifted(values, 0, 2, mode="constant", constant_values=7)
    assert st.reduce("u(-1, 0) * u(0, 2) + index(0)", fields={"u": u}) == np.sum(
        shifted(values, -1, 0) * right + np.indices(SHAPE)[0]
    )
    np.testing.assert_array_equal(st.where("u > u(0, 2)", fields={"u": u}), np.argwhere(values > right))
    st.map(u, "u(1, 0) - u(0, 2)", fields={"u": u})
    np.testing.assert_array_equal(u.read(), shifted(values, 1, 0) - right)


def test_a_formula_has_differences():
    grid = st.Grid((12, 14), spacing=(0.5, 0.25))
    x, y = grid.coordinates()
    out, u = st.Field(grid), st.Field(grid, x**2 + 3 * y**2)
    st.map(out, "laplace(u) + diff(u, 0)", fields={"u": u})
    np.testing.assert_allclose(out.read()[1:-1, 1:-1], np.broadcast_to(8 + 2 * x, grid.shape)[1:-1, 1:-1], rtol=1e-5)


@slow
def test_a_formula_keeps_every_digit_of_an_int32():
    values = 2**30 + whole(0, 99)
    n = st.Field(st.Grid(SHAPE), values, dtype="int32")
    assert st.reduce("n", fields={"n": n}) == values.sum()
    st.map(n, "n ^ 5", fields={"n": n})
    np.testing.assert_array_equal(n.read(), values ^ 5)


def test_the_source_has_the_users_own_lines_and_names():
    text = start_life(st.Grid(SHAPE)).source()
    assert "alive_next = around == 3 || (alive_at(0, 0) && around == 2);" in text
    assert all(line in text for line in LIFE.splitlines())
