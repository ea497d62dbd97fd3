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


@pytest.mark.parametrize("ndim", [1, 2, 3])
def test_reductions_equal_numpy_and_repeat_exactly(ndim):
    for shape in SHAPES[ndim]:
        fields = pair(shape)
        a, b = (field.read() for field in fields.values())
        total = st.reduce("a * b", fields=fields)
        assert total == pytest.approx((a.astype(float) * b).sum(), rel=2e-7)
        assert {st.reduce("a * b", fields=fields) for _ in range(3)} == {total}
        assert st.reduce("-a - b", combine="fmax(x, y)", identity=-math.inf, fields=fields) == (-a - b).max()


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
    rule = decay()
    assert rule.run_until(tolerance=1e-3, max_steps=6, every=4) == st.Convergence(False, 6, 2.0**-6)
    assert rule.run_until(tolerance=1e-3, max_steps=100, every=3) == st.Convergence(True, 6, 2.0**-12)
    assert rule.steps == 12


def test_a_runs_reduction_sees_the_solver_and_its_own_names():
    rule = decay()
    options = {"combine": "x + y", "identity": 0, "params": {"end": 2}, "every": 1}
    result = rule.run_until("end - t + u / u_prev - rate", tolerance=1, max_steps=100, **options)
    assert result == st.Convergence(True, 8, 0)


@pytest.mark.parametrize("options", [{}, {"combine": "fmax(x, y)", "identity": 0}])
@pytest.mark.parametrize("code", ["u_next = u(0) + 10 * laplace(u);", "u_next = 10 * u(0);"])
def test_a_run_that_diverges_never_counts_as_converged(code, options):
    rule = st.Stencil(code, fields={"u": st.Field(st.Grid(50), noise(50))}, schedule="pointwise")
    with pytest.raises(st.NotFiniteError, match=r"NaN .*steps 0 and 100"):
        rule.run_until(tolerance=1e-3, max_steps=1000, **options)


def test_distances_may_stay_infinite():
    u = st.Field(st.Grid(5), [np.inf, 0, np.inf, np.inf, np.inf], boundary=st.Neumann(0))
    rule = st.Stencil("u_next = min(u, u(-1) + 1);", fields={"u": u}, schedule="pointwise")
    assert rule.run_until(tolerance=0.5, max_steps=100, every=1, combine="fmax(x, y)", identity=0).steps == 4
    assert u.read().tolist() == [np.inf, 0, 1, 2, 3]


def test_a_run_can_be_cancelled():
    rule = decay(1)
    result = rule.run_until(tolerance=0, max_steps=10**12, progress=lambda done, total: False)
    assert not result
    assert result.steps == rule.steps > 0
