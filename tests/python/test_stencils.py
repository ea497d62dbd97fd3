"""What the user's own stencils mean."""

import math

import numpy as np
import pytest

import libstencil as st

slow = pytest.mark.slow


def noise(shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape)


def compilations():
    return st.Context().devices[0].compilations


def on_a_line(code, start=(1, 2, 4, 8), *, names="u", steps=1, boundary=None, **options):
    """Runs the code on fields that all start alike, and returns the solver."""
    grid = st.Grid(len(start), spacing=0.5, origin=10)
    fields = {name: st.Field(grid, start, boundary=boundary) for name in names.split()}
    rule = st.Stencil(code, fields=fields, schedule="pointwise", **options)
    rule.step(steps)
    return rule


def values(rule, name="u"):
    return rule.fields[name].read().tolist()


@slow
@pytest.mark.parametrize(
    ("shape", "spacing", "dtype"),
    [((40, 70), 0.1, "float32"), pytest.param((9, 12, 33), (0.1, 0.2, 0.15), "float64", marks=slow)],
)
def test_heat_as_a_stencil_equals_the_built_in_one(shape, spacing, dtype):
    grid = st.Grid(shape, spacing=spacing)
    sides = (st.Dirichlet(1), st.Robin(2, 1, 0.5))
    ours, theirs = (st.Field(grid, noise(shape), dtype=dtype, boundary=sides) for _ in range(2))
    heat = st.Heat(theirs, diffusivity=0.7)
    rule = st.Stencil("u_next += dt * k * laplace(u);", fields={"u": ours}, params={"k": 0.7}, dt=heat.dt)
    heat.step(60), rule.step(60)
    np.testing.assert_allclose(ours.read(), theirs.read(), rtol=0, atol=20 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    ("shape", "spacing", "order", "dtype"),
    [
        ((40, 70), 10, 8, "float32"),
        pytest.param((12, 14, 33), (10, 12, 9), 4, "float64", marks=slow),
        pytest.param((90,), 10, 16, "float64", marks=slow),
    ],
)
def test_the_wave_as_a_stencil_equals_the_built_in_one_with_its_points(shape, spacing, order, dtype):
    grid, velocity, past = st.Grid(shape, spacing=spacing), 2000 + 500 * noise(shape, 1), noise(shape, 2)
    ours, theirs = (st.Field(grid, noise(shape), dtype=dtype, boundary=st.Neumann(0)) for _ in range(2))
    wave = st.Wave(theirs, velocity=velocity, order=order, previous=past, time_order=2)
    rule = st.Stencil(
        "u_next = 2 * u - u_prev + dt * dt * c * c * laplace(u);",
        fields={"u": ours, "c": st.Field(grid, velocity, dtype=dtype)},
        previous={"u": past},
        order=order,
        dt=wave.dt,
    )
    cell, wavelet = (5,) * len(shape), 100 * noise(40, 3)
    # A stencil's source is added as it is, and the wave's is a term of its equation.
    rule.add_sources(np.multiply(cell, spacing), wavelet * (velocity[cell] * wave.dt) ** 2, field="u")
    wave.add_sources(np.multiply(cell, spacing), wavelet)
    lines = [solver.add_receivers([[33.3] * len(shape)], field="u") for solver in (rule, wave)]
    wave.step(50), rule.step(50)
    rounding = 200 * np.finfo(dtype).eps * np.abs(theirs.read()).max()
    np.testing.assert_allclose(ours.read(), theirs.read(), rtol=0, atol=rounding)
    np.testing.assert_allclose(lines[0].traces, lines[1].traces, rtol=0, atol=rounding)


@pytest.mark.parametrize("order", [2, 6, pytest.param(16, marks=slow)])
def test_differences_are_exact_for_polynomials_of_their_order(order):
    grid, edge = st.Grid((24, 25), spacing=(0.1, 0.05), origin=-0.7), np.s_[order // 2 : -(order // 2)]
    x, y = grid.coordinates()
    fields = {name: st.Field(grid, x**order * y + y**order, dtype="float64") for name in "uabc"}
    code = "a_next = diff(u, 0); b_next = 1 / (9 + diff(u, 1)); c_next = 1 / (9 + 0.5 / 4 * laplace(u));"
    st.Stencil(code, fields=fields, order=order, schedule="pointwise").step()
    expected = {
        "a": order * x ** (order - 1) * y,
        "b": 1 / (9 + x**order + order * y ** (order - 1)),
        "c": 1 / (9 + order * (order - 1) * (x ** (order - 2) * y + y ** (order - 2)) / 8),
    }
    for name, exact in expected.items():
        np.testing.assert_allclose(fields[name].read()[edge, edge], exact[edge, edge], rtol=0, atol=1e-11)


@pytest.mark.parametrize("order", [2, 8])
def test_a_uniform_field_has_no_laplacian_at_all(order):
    grid = st.Grid((9, 9, 9), spacing=0.3)
    fields = {"u": st.Field(grid, 0.1, boundary=st.Periodic()), "a": st.Field(grid, 1)}
    st.Stencil("a_next = laplace(u);", fields=fields, order=order, schedule="pointwise").step()
    assert not fields["a"].read().any()


def test_a_stage_reads_what_the_one_before_left_and_never_its_own_writes():
    rule = on_a_line(["u_next = u(1); v_next = u(0) + 100;", "if (u(0) > 2) v_next = u(-1) + v(0);"], names="u v w")
    assert (values(rule), values(rule, "v"), values(rule, "w")) == ([2, 4, 8, 0], [101, 104, 108, 108], [1, 2, 4, 8])


def test_places_and_times_are_in_the_users_units():
    rule = on_a_line("u_next = coord(0) + 100 * t + 1000 * spacing(0) * dt;", dt=0.25, steps=3)
    assert values(rule) == [10 + 0.5 * cell + 50 + 125 for cell in range(4)]


def test_the_past_starts_as_the_present_unless_it_is_given_and_a_reset_forgets_it():
    rule = on_a_line("u_next = u(0) + u_prev;", steps=3)
    assert values(rule) == [5, 10, 20, 40]
    rule.reset()
    rule.step()
    assert values(rule) == [10, 20, 40, 80]
    rule.set(u_prev=[1, 2, 3, 4])
    rule.fields["u"].write(7)
    rule.step()
    assert values(rule) == [8, 9, 10, 11]
    assert values(on_a_line("u_next = u(0) + u_prev;", previous={"u": -1})) == [0, 1, 3, 7]


def test_parameters_change_without_a_compilation_and_all_or_none():
    rule = on_a_line("u_next = a * u(0) + b;", params={"a": 2, "b": 1})
    before = compilations()
    rule.set(a=-1)
    with pytest.raises(ValueError, match="b is nan"):
        rule.set(a=5, b=np.nan)
    with pytest.raises(ValueError, match="one number"):
        rule.set(a=np.ones(4))
    rule.step()
    assert values(rule) == [-2, -4, -8, -16]
    assert values(on_a_line("u_next = a * u(0) + b;", params={"a": 0, "b": 3})) == [3] * 4
    assert compilations() == before


def test_a_field_that_is_only_read_is_seen_anew_through_its_own_boundary():
    grid = st.Grid(4)
    u, k = st.Field(grid), st.Field(grid, [1, 2, 3, 4], boundary=st.Periodic())
    rule = st.Stencil("u_next = k(1);", fields={"u": u, "k": k})
    rule.step()
    k.write([5, 6, 7, 8])
    assert values(rule) == [2, 3, 4, 1]
    rule.step()
    assert values(rule) == [6, 7, 8, 5]


def test_the_users_names_hide_the_provided_ones_and_the_drivers():
    rule = on_a_line(
        "real local = 2, dot = 3; t_next = dt * local + laplace(step(1)) + dot + exp + sin(half(0));",
        names="t step half",
        params={"dt": 10, "exp": 0.5},
        preamble="real laplace(real x) { return -x; }\nreal sin(real x) { return 100 * x; }",
    )
    assert values(rule, "t") == [121.5, 219.5, 415.5, 823.5]


def test_a_preamble_holds_macros_tables_types_and_functions():
    preamble = """
        #define AHEAD(f) \\
            f(REACH)
        #define REACH 2
        static const real weights[] = {0.5, 0.25};
        typedef struct { real low, high; } span;
        enum { FIRST, SECOND };
        real weigh(span s);
        static inline real width(span s) { return s.high - s.low; }
        real weigh(span s) { return weights[SECOND] * width(s); }
    """
    code = "span s = {u(0), AHEAD(u)}; u_next = weigh(s) + max(u(0), 2) + (1 << 2 < 5);"
    assert values(on_a_line(code, preamble=preamble, radius=2)) == [3.75, 4.5, 4, 7]


def test_code_as_windows_saves_it_means_the_same():
    code = "\ufeff// Ünïcode ??/\r\n#define NEXT \\\r\n\tu(1)\r\nu_next = NEXT; /* 100% \\ */ // no end of line \\"
    assert values(on_a_line(code, radius=1)) == [2, 4, 8, 0]


def test_whole_fractions_that_c_gets_right_are_accepted():
    assert (
        values(on_a_line("u_next = u(0) * 1 / 2 + (real)1 / 2 + (real)-1 / 4 + 6 / 3 + u(0) * -1 / 2;")) == [2.25] * 4
    )


@slow
@pytest.mark.parametrize(
    ("code", "preamble"),
    [
        ("real d[2] = {u, -u}; u_next = d[u > 0];", ""),
        ("real d[2][2] = {{0, u}, {0, -u}}; u_next = d[u > 0][1];", ""),
        ("real d[2] = {u, -u}; u_next = *(d + (u > 0));", ""),
        ("real d[2] = {u, -u}; u_next = (d + (u > 0))[0];", ""),
        ("real d[2] = {u, -u}; u_next = first(d + (u > 0));", "real first(real d[]) { return d[0]; }"),
        ("pair d[2] = {{u}, {-u}}; u_next = (d + (u > 0))->x;", "typedef struct { real x; } pair;"),
        ("real d[2] = {u, -u}; u_next = d[0] * w[u > 0][0] + d[1] * w[u > 0][1];", "real w[2][2] = {{1, 0}, {0, 1}};"),
    ],
)
def test_each_cell_has_its_own_local_arrays(code, preamble):
    start = noise(1000).astype("float32")
    rule = st.Stencil(code, fields={"u": st.Field(st.Grid(1000), start)}, preamble=preamble, schedule="wavefront")
    rule.step()
    np.testing.assert_array_equal(values(rule), -np.abs(start))


def test_integers_have_the_widths_of_c():
    code = "unsigned long long z = u; uint8_t low = 255 + z; u_next = (z * 0x9E3779B97F4A7C15ULL >> 60) + 100 * low;"
    expected = [(z * 0x9E3779B97F4A7C15 % 2**64 >> 60) + 100 * (z - 1) for z in (1, 2, 4, 8)]
    assert values(on_a_line(code)) == expected


def test_max_nests_deeply():
    code = "u"
    for depth in range(40):
        code = f"max(abs({code}), u({depth % 3 - 1}))"
    assert values(on_a_line(f"u_next = {code};")) == [2, 4, 8, 8]


def test_a_helpers_arguments_may_have_the_fields_names():
    preamble = "real leap(real u, real u_prev) { const static real two = 2; return two * u - u_prev; } // \\\nno code"
    assert values(on_a_line("u_next = leap(u, u_prev);", preamble=preamble, previous={"u": 1})) == [1, 3, 7, 15]


def test_points_name_their_field_and_a_source_comes_after_the_last_stage():
    rule = on_a_line(["v_next = 0;", "u_next = v(0);"], names="u v", steps=0)
    with pytest.raises(ValueError, match="name the field for the sources: give field= one of 'u', 'v'"):
        rule.add_sources([10.5], [3])
    rule.add_sources([10.5], [3, 5], field="v")
    line = rule.add_receivers([10.5], field=rule.fields["v"])
    rule.step(2)
    assert (values(rule), values(rule, "v"), line.traces.tolist()) == ([0] * 4, [0, 10, 0, 0], [[2, 6]])


def shifter(shape=(40, 50), dtype=None, **options):
    """Moves u and v one cell a step, each along its own axis."""
    grid, starts = st.Grid(shape), (noise(shape).astype("float16"), noise(shape, 1).astype("float16"))
    u, v = (st.Field(grid, start, dtype=dtype, boundary=st.Periodic()) for start in starts)
    return st.Stencil("u_next = u(-1, 0); v_next = v(0, -1);", fields={"u": u, "v": v}, **options), *starts


@slow
def test_snapshots_take_the_field_that_is_named():
    rule, _, v = shifter()
    pictures = [snapshot.values for snapshot in rule.snapshots(6, every=3, field="v")]
    np.testing.assert_array_equal(pictures, [np.roll(v, 3, 1), np.roll(v, 6, 1)])


@slow
def test_tuning_leaves_every_field_as_it_was():
    rule, u, v = shifter()
    rule.step(3)
    tuning = rule.tune(seconds=6, cache=False)
    rule.step(4)
    assert (tuning.timed > 0, tuning.rejected) == (True, 0)
    np.testing.assert_array_equal(
        [field.read() for field in rule.fields.values()], [np.roll(u, 7, 0), np.roll(v, 7, 1)]
    )


@slow
def test_float16_fields_have_a_scale_each():
    rule, u, v = shifter(dtype="float16")
    u, v = u.astype(float) * 2.0**40, v.astype(float) * 2.0**-40
    rule.fields["u"].write(u), rule.fields["v"].write(v)
    rule.step(300)
    for field, expected in zip(rule.fields.values(), [np.roll(u, 300, 0), np.roll(v, 300, 1)], strict=True):
        np.testing.assert_allclose(field.read(), expected, rtol=0, atol=1e-7 * np.abs(expected).max())


@slow
def test_code_that_compiles_prints_nothing(python):
    program = """
        u = st.Field(st.Grid((9, 40)), 1)
        code = "int unused; real d[2] = {u, 2}; if (u < 0); for (int n = 0; n < u; n++) u_next = d[n % 2] + erf(u);"
        st.Stencil(code, fields={"u": u}).step(1)
        print(u.max())
    """
    assert float(python(program)) == pytest.approx(1 + math.erf(1))


def test_the_check_names_the_field_and_the_steps():
    # 8e10, 8e20, 8e30 and then too much for float32.
    rule = on_a_line("u_next = 0; v_next = 1e10 * v(0);", names="u v", steps=0, check_every=3)
    with pytest.raises(st.NotFiniteError, match="the field v became NaN or infinite between steps 3 and 6"):
        rule.step(100)
    assert rule.steps == 6
    rule.check_every = 0
    rule.step(4)
    assert rule.steps == 10


@slow
@pytest.mark.parametrize("schedule", ["pointwise", "wavefront", pytest.param("march", marks=slow)])
def test_a_build_shows_the_program_that_runs(schedule):
    rule, *_ = shifter(schedule=schedule)
    before, build = compilations(), rule.build()
    first = build.kernels[0]
    assert compilations() == before
    assert "u_next = u(-1, 0);" in build.source
    assert build.source == rule.source("opencl")
    assert first.name == ("stencil_wavefront" if schedule == "wavefront" else "stencil_stage_0")
    assert 1 <= np.prod(first.group) <= first.largest_group
    assert first.local_memory > 0 or schedule != "march"
    assert ("-ftz=true" if st.Context().devices[0].backend == "cuda" else "-cl-denorms-are-zero") in build.options
    assert "error" not in build.log
    assert first.name.encode() in build.binary


@pytest.mark.parametrize(
    ("code", "options", "linear"),
    [
        ("u_next = u + 0 * laplace(u);", {}, True),
        ("u_next = u + 0 * laplace(u);", {"interpolation": "sinc"}, False),
        ("u_next = u + 0 * laplace(u);", {"order": 4}, False),
        ("u_next = u + 0 * u(2);", {}, True),
        ("u_next = u + 0 * laplace(u);", {"order": 4, "interpolation": "multilinear"}, True),
    ],
)
def test_points_are_multilinear_by_default_only_at_order_2(code, options, linear):
    u = st.Field(st.Grid(20))
    rule = st.Stencil(code, fields={"u": u}, **options)
    rule.add_sources([[9.25]], [[1000]])
    rule.step(1)
    if linear:
        np.testing.assert_array_equal(u.read(), np.bincount([9, 10], [750, 250], 20))
    else:
        assert np.count_nonzero(u.read()) == 8
