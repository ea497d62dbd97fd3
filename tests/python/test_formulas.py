"""Maps, reductions and searches against NumPy, and runs that end on a reduction."""

import math

import numpy as np
import pytest

import libstencil as st

slow = pytest.mark.slow
# Rows shorter than a vector, with a part of one left over, and longer than a work-group's segment.
SHAPES = {1: [(1,), (5000,)], 2: [(3, 1), (37, 70), (5, 4133)], 3: [(1, 1, 1), (5, 6, 7), (3, 17, 129)]}


def noise(shape, seed=0):
    return np.random.default_rng(seed).uniform(0.5, 2, shape).astype("float32")


def pair(shape, **options):
    grid = st.Grid(shape, spacing=0.5, origin=-1)
    return {name: st.Field(grid, noise(shape, seed), **options) for seed, name in enumerate("ab")}


@pytest.mark.parametrize(("ndim", "dtype"), [(1, "float64"), (2, "float32"), (3, "float32")])
def test_a_map_has_numpys_bits_and_may_write_what_it_reads(ndim, dtype):
    for shape in SHAPES[ndim]:
        fields = pair(shape, dtype=dtype)
        a, b = (field.read() for field in fields.values())
        places = sum((axis + 1) * x for axis, x in enumerate(fields["a"].grid.coordinates())).astype(dtype)
        code = " + ".join(f"{axis + 1} * coord({axis})" for axis in range(ndim))
        st.map(fields["a"], f"k * a * a - b + ({code})", fields=fields, params={"k": 3})
        np.testing.assert_array_equal(fields["a"].read(), 3 * a * a - b + places)
        np.testing.assert_array_equal(fields["b"].read(), b)


@slow
@pytest.mark.parametrize("ndim", [1, 2, 3])
def test_reductions_equal_numpy_and_repeat_exactly(ndim):
    for shape in SHAPES[ndim]:
        fields = pair(shape)
        a, b = (field.read() for field in fields.values())
        total = st.reduce("a * b", fields=fields)
        assert total == pytest.approx((a.astype(float) * b).sum(), rel=2e-7)
        assert {st.reduce("a * b", fields=fields) for _ in range(3)} == {total}
        assert st.reduce("-a - b", combine="fmax(x, y)", identity=-math.inf, fields=fields) == (-a - b).max()


@pytest.mark.parametrize(("ndim", "devices"), [(1, 1), (2, 1), (3, 1), (2, 3)])
def test_a_reduction_needs_no_identity_and_hides_no_nan(ndim, devices):
    context = st.Context(devices=st.Context().devices * devices)
    for shape in SHAPES[ndim]:
        values = 5 + noise(shape)
        a = st.Field(st.Grid(shape, context=context), values)
        least = st.Reduction("a", combine="fmin(x, y)", fields={"a": a})
        largest = st.Reduction("-a", combine="x > y ? x : y", identity=0, fields={"a": a})
        assert least.run() == -largest.run() == values.min()
        for cell in 0, values.size // 2, values.size - 1:
            a.write(np.where(np.arange(values.size).reshape(shape) == cell, np.nan, values))
            assert np.isnan([least.run(), largest.run(), a.min(), a.max(), a.sum(), a.norm()]).all()


def test_a_number_too_small_for_float32_is_refused_wherever_it_enters():
    fields = {"u": st.Field(st.Grid(5), 1e30)}
    fine = {"u": st.Field(st.Grid(5, spacing=1e-40))}
    rule = st.Stencil("u_next = k * u;", fields=fields, params={"k": 1})
    formula = st.Reduction("k * u", fields=fields, params={"k": 1})
    for attempt in (
        lambda: st.Stencil("u_next = k * u;", fields=fields, params={"k": 1e-40}),
        lambda: st.Stencil("u_next = 1e-40 * u;", fields=fields),
        lambda: st.Stencil("u_next = dt * u;", fields=fields, dt=1e-40),
        lambda: st.Stencil("u_next = t;", fields=fields, dt=1e40),
        lambda: st.Stencil("u_next = diff(u, 0);", fields=fine),
        lambda: st.reduce("spacing(0)", fields=fine),
        lambda: st.where("u * k > 0", fields=fields, params={"k": -1e-60}),
        lambda: st.map(fields["u"], "K * u", fields=fields, preamble="#define K 2.6e-46"),
        lambda: rule.set(k=1e-40),
        lambda: formula.set(k=1e-40),
        lambda: rule.run_until("u * e", params={"e": 1e-40}, tolerance=1, max_steps=1),
    ):
        with pytest.raises(st.ArgumentError, match=r"float32.*float64"):
            attempt()
    rule.set(k=2.0**-126)
    rule.step(1)
    assert fields["u"].max() == np.float32(1e30) * 2.0**-126
    wide = {"u": st.Field(st.Grid(5), 1, dtype="float64")}
    assert st.reduce("k * u + 1e-40", fields=wide, params={"k": 1e-40}) == pytest.approx(1e-39, rel=1e-14, abs=0)


def test_coordinates_that_float32_would_blur_are_refused_and_others_are_right():
    grid = st.Grid((200, 3), spacing=0.1, origin=(6.5e6, 0))
    u, wide = st.Field(grid), st.Field(grid, dtype="float64")
    for attempt in (
        lambda: st.map(u, "coord(0) - 6.5e6"),
        lambda: st.where("coord(AXIS) > 0", fields={"u": u}, preamble="#define AXIS 0"),
        lambda: st.Stencil("u_next = coord(0) - 6.5e6;", fields={"u": u}),
    ):
        with pytest.raises(st.ArgumentError, match=r"coord\(0\) is too coarse.*float64"):
            attempt()
    st.map(u, "coord(1)")
    np.testing.assert_allclose(u.read()[0], [0, 0.1, 0.2], rtol=1e-7)
    st.map(wide, "coord(0) - 6.5e6")
    np.testing.assert_allclose(wide.read()[:, 0], 0.1 * np.arange(200), rtol=0, atol=1e-9)
    whole = st.Field(st.Grid(200, spacing=12.5, origin=6.5e6))
    st.map(whole, "coord(0) - 6.5e6")
    np.testing.assert_array_equal(whole.read(), 12.5 * np.arange(200))


def test_steps_whose_times_float32_cannot_tell_apart_are_refused():
    u = st.Field(st.Grid(1))
    rule = st.Stencil("u_next = t;", fields={"u": u}, dt=1e-3)
    rule.step(3)
    with pytest.raises(st.ArgumentError, match=r"reads t.*float64"):
        rule.step(2**23 - 2)
    assert (rule.steps, u.max()) == (3, np.float32(2e-3))


def test_each_cell_has_its_own_local_array():
    fields = pair((9, 250))
    a = fields["a"].read()
    options = {"fields": fields, "preamble": "real f(real x) { real d[2] = {x, -x}; return d[x > 1]; }"}
    expected = np.where(a > 1, -a, a)
    assert st.reduce("f(a)", **options) == pytest.approx(expected.sum(dtype=float), rel=1e-6)
    np.testing.assert_array_equal(st.where("f(a) > 0.75", **options), np.argwhere(expected > 0.75))
    st.map(fields["b"], "f(a)", **options)
    np.testing.assert_array_equal(fields["b"].read(), expected)


def test_a_long_float32_sum_loses_no_digits():
    a = st.Field(st.Grid((4099, 4100)), 0.1)
    assert st.reduce("a", fields={"a": a}) == pytest.approx(4099 * 4100 * float(np.float32(0.1)), rel=1e-6)
    assert st.reduce("a > 0", fields={"a": a}) == 4099 * 4100


def test_combine_may_use_helpers_and_parameters():
    fields = pair((37, 70), dtype="float64")
    preamble = "real join(real a, real b, real p) { return pow(pow(a, p) + pow(b, p), 1 / p); }"
    norm = st.reduce("a", combine="join(x, y, p)", identity=0, fields=fields, params={"p": 3}, preamble=preamble)
    assert norm == pytest.approx(np.linalg.norm(fields["a"].read().ravel(), 3), rel=1e-12)


@pytest.mark.parametrize("ndim", [1, 2, 3])
def test_where_equals_argwhere_for_no_cells_all_cells_and_a_random_half(ndim):
    for shape in SHAPES[ndim]:
        fields = pair(shape)
        for least in (3, 0, 1.25):
            found = st.where("a > least", fields=fields, params={"least": least})
            np.testing.assert_array_equal(found, np.argwhere(fields["a"].read() > least), strict=True)


def test_where_lists_more_cells_than_the_device_holds_at_a_time():
    fields = pair((3001, 3003))
    found = st.where("a > least", fields=fields, params={"least": 0.55})
    np.testing.assert_array_equal(found, np.argwhere(fields["a"].read() > np.float32(0.55)))


def test_a_formula_runs_again_on_new_values_and_parameters_without_a_compilation():
    fields = pair((37, 70))
    scale = st.Map(fields["b"], "k * a", fields=fields, params={"k": 2})
    before = st.Context().devices[0].compilations
    scale.set(k=4)
    with pytest.raises(ValueError, match="j is not one of the formula's parameters"):
        scale.set(k=8, j=1)
    fields["a"].write(0.25)
    scale.run()
    assert (fields["b"].read() == 1).all()
    assert st.Context().devices[0].compilations == before
    assert [kernel.name for kernel in scale.build().kernels] == ["stencil_map"]
    assert "// k * a" in scale.source()


@slow
def test_mixed_types_compute_in_the_widest_and_float16_takes_the_scale_of_its_values():
    grid, a = st.Grid((9, 50)), noise((9, 50))
    fields = {"a": st.Field(grid, a), "b": st.Field(grid, 1e9, dtype="float64")}
    out = st.Field(grid, dtype="float16")
    st.map(out, "((a + b) - b) * 1e12", fields=fields)
    np.testing.assert_allclose(out.read(), a * 1e12, rtol=2.0**-11)
    kept = out.read()
    with pytest.raises(ValueError, match="float16 field must be finite"):
        st.map(out, "a / (b - b)", fields=fields)
    assert st.reduce("c", combine="fmax(x, y)", identity=0, fields={"c": out}) == kept.max()


@pytest.mark.parametrize("storage", ["buffer", pytest.param("image", marks=slow)])
def test_formulas_and_a_solver_see_each_others_work_and_no_layer(storage):
    shape = (20, 30)
    grid = st.Grid(shape)
    p, q = (st.Field(grid, noise(shape), boundary=st.Absorbing(5), storage=storage) for _ in range(2))
    total = st.Reduction("a", fields={"a": p})
    waves = [st.Wave(field, velocity=1, order=2, schedule="pointwise") for field in (p, q)]
    for wave in waves:
        wave.step(5)
    st.map(p, "2 * a", fields={"a": p})
    q.write(2 * q.read())
    for wave in waves:
        wave.step(5)
    np.testing.assert_array_equal(p.read(), q.read())
    assert total.run() == pytest.approx(p.read().sum(dtype=float), rel=1e-6)


def decay(rate=0.5):
    """u is rate^n after n steps."""
    u = st.Field(st.Grid(5), 1, dtype="float64")
    return st.Stencil("u_next = rate * u(0);", fields={"u": u}, params={"rate": rate}, dt=0.25, schedule="pointwise")


def test_a_run_ends_at_the_first_check_below_the_tolerance_or_at_its_limit():
    rule, change = decay(), "fabs(u - u_prev)"
    assert rule.run_until(change, tolerance=1e-3, max_steps=6, every=4) == st.Convergence(False, 6, 2.0**-6)
    assert rule.run_until(change, tolerance=1e-3, max_steps=100, every=3) == st.Convergence(True, 6, 2.0**-12)
    assert rule.steps == 12


def test_a_runs_reduction_sees_the_solver_and_its_own_names():
    rule = decay()
    options = {"combine": "x + y", "identity": 0, "params": {"end": 2}, "every": 1}
    result = rule.run_until("end - t + u / u_prev - rate", tolerance=1, max_steps=100, **options)
    assert result == st.Convergence(True, 8, 0)


@pytest.mark.parametrize("options", [{}, {"expression": "fabs(u - u_prev)", "combine": "fmax(x, y)"}])
@pytest.mark.parametrize("code", ["u_next = u(0) + 10 * laplace(u);", "u_next = 10 * u(0);"])
def test_a_run_that_diverges_never_counts_as_converged(code, options):
    rule = st.Stencil(code, fields={"u": st.Field(st.Grid(50), noise(50))}, schedule="pointwise")
    with pytest.raises(st.NotFiniteError, match=r"NaN .*steps \d+ and \d+"):
        rule.run_until(tolerance=1e-3, max_steps=1000, **options)


@slow
def test_distances_may_stay_infinite():
    u = st.Field(st.Grid(5), [np.inf, 0, np.inf, np.inf, np.inf], boundary=st.Neumann(0))
    rule = st.Stencil("u_next = min(u, u(-1) + 1);", fields={"u": u}, schedule="pointwise")
    assert rule.run_until(tolerance=0.5, max_steps=100, every=1, combine="fmax(x, y)", identity=0)
    assert u.read().tolist() == [np.inf, 0, 1, 2, 3]


def test_a_run_can_be_cancelled():
    rule = decay(1)
    result = rule.run_until(tolerance=0, max_steps=10**12, progress=lambda done, total: False)
    assert not result
    assert result.steps == rule.steps > 0
