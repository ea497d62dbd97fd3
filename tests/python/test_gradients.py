"""Derivatives of steps: against each other, against central differences, and on every schedule."""

import numpy as np
import pytest

import derivatives
import libstencil as st
from derivatives import Trial, of_family, of_medium, of_program
from problems import Family
from random_stencils import Program
from real_media import Kind

F64 = "float64"
slow, full = pytest.mark.slow, pytest.mark.full


def cases(*rows):
    """Each row has what is drawn from, how many seeds CI takes, and how many a full run does."""
    return [
        pytest.param(kind, seed, id=f"{kind}-{seed}", marks=[full] if seed >= few else [slow] * (place > 0))
        for place, (kind, few, many) in enumerate(rows)
        for seed in range(many)
    ]


@pytest.mark.parametrize(
    ("family", "seed"),
    cases(
        (Family(1, F64), 3, 12),
        (Family(2, F64), 1, 12),
        (Family(2, F64, 4, layered=(0,)), 1, 12),
        (Family(1, F64, 6, layered=(0,), time_order=4), 1, 6),
        (Family(2, F64, 2, varying=False), 0, 6),
        (Family(3, F64), 0, 6),
        (Family(3, F64, 4, layered=(0, 2)), 0, 3),
    ),
)
def test_heat_and_waves(family, seed):
    of_family(family, seed).check()


@pytest.mark.parametrize(
    ("program", "seed"),
    cases((Program(3, F64), 2, 9), (Program(2, F64), 1, 6), *((Program(n, F64), 0, 3) for n in (0, 1, *range(4, 12)))),
)
def test_random_rules(program, seed):
    of_program(program, seed).check()


@pytest.mark.parametrize(
    ("kind", "seed"),
    cases(
        (Kind("maxwell", 1, F64, 2, (0,)), 1, 6),
        (Kind("elastic", 2, F64, 2, (1,)), 1, 6),
        (Kind("acoustic", 1, F64, 4, (0,), lossy=True), 1, 6),
        (Kind("leapfrog", 1, F64, 4, (0,)), 1, 6),
        (Kind("stencil", 2, F64, 2, (0,)), 0, 6),
        (Kind("elastic", 2, F64, 4, (0, 1), lossy=True), 0, 3),
        (Kind("acoustic", 2, F64, 4, (1,)), 0, 3),
        (Kind("maxwell", 2, F64, 4, (1,)), 0, 3),
        (Kind("elastic", 3, F64, 2, (2,)), 0, 2),
        (Kind("maxwell", 3, F64, 2, (0,)), 0, 2),
    ),
)
def test_real_media(kind, seed):
    of_medium(kind, seed).check()


def rule(code, *, fields=None, params=None, steps=3, **options):
    """On a field u of values from 0.2 to 0.8."""
    inputs = {"u": np.random.default_rng(0).uniform(0.2, 0.8, 21)} | (params or {})

    def make(**more):
        grid = st.Grid(21)
        own = {name: st.Field(grid, values, dtype=values.dtype) for name, values in (fields or {}).items()}
        u = st.Field(grid, dtype=F64, boundary=st.Neumann())
        return st.Stencil(code, fields={"u": u, **own}, params=params, **options, **more)

    return Trial(make, inputs, steps=steps)


@slow
def test_branches_loops_helpers_and_tables():
    preamble = """
        static const real weights[] = {0.2, 0.5, 0.3};
        typedef struct { real low, high; } pair;
        static pair order(real a, real b) { if (a < b) return (pair){a, b}; return (pair){.high = a, .low = b}; }
        static void halve(real *x) { *x /= 2; }
    """
    code = """
        real mean = 0, near[3];
        for (int k = -1; k <= 1; k++) mean += weights[k + 1] * (near[k + 1] = u(k));
        pair ends = order(u(-1), u(1));
        for (int turn = 0; turn < 4; turn++) { if (ends.high < 0.3) break; halve(&ends.high); }
        switch (kind) {
        case 0: mean *= gain; break;
        case 1: mean += ends.low * rate;
        default: mean -= ends.high * u_prev;
        }
        u_next = mean + near[kind] * weights[kind] * sin(t) + (u > 2 ? sqrt(u - 2) : 0);
    """
    params = {"gain": 0.9, "rate": np.linspace(0.1, 0.3, 21)}
    rule(code, fields={"kind": np.arange(21, dtype="int32") % 3}, params=params, preamble=preamble).check()


ONE = "sqrt rsqrt cbrt fabs exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh"
TWO = "pow atan2 hypot fmod fmin fmax fdim copysign"


@slow
def test_every_function():
    calls = [f"{name}(u)" for name in (*ONE.split(), "asinh", "atanh", "erf", "erfc", "floor")]
    calls += [f"{name}(u, gain * u(1))" for name in TWO.split()]
    calls += ["acosh(1 + u)", "clamp(u, 0.3, gain)", "mix(u, u(-1), gain)", "smoothstep(0.1, gain, u)", "gain / u"]
    terms = " + ".join(f"{1 + n / 7:.2f} * {call}" for n, call in enumerate(calls))
    rule(f"u_next = {terms};", params={"gain": 0.7}, steps=1).check()


@slow
def test_transducers_delays_and_held_cells():
    rng = np.random.default_rng(0)
    velocity = rng.uniform(1, 1.4, (22, 26))

    def make():
        return st.Wave(st.Field(st.Grid((22, 26)), dtype=F64), velocity=velocity, order=2, dt=0.3)

    disc = st.Disc(diameter=5, direction=(0, 1))
    sources = [
        {"positions": [(9, 8.5), (12, 9)], "wavelets": rng.normal(size=9), "delays": [0.1, 0.75], "aperture": disc},
        {"positions": [(11, 12)], "wavelets": rng.normal(size=(1, 6)), "hold": True},
    ]
    receivers = [{"positions": [(10, 13.3)], "aperture": disc}]
    Trial(make, {"velocity": velocity}, sources=sources, receivers=receivers).check()


@slow
@pytest.mark.parametrize(
    "options",
    [
        {"schedule": "pointwise"},
        {"tiling": st.Tiling(steps=3, tiles=(2, 2), block=(3, 16))},
        {"schedule": "march"},
    ],
    ids=str,
)
def test_every_schedule_gives_the_same_bits(options):
    trial = of_family(Family(2, F64, 4, layered=(0,)), 0)
    derivatives.assert_same(trial.gradient(**options), trial.gradient())


@full
@pytest.mark.parametrize("storage", ["image", "image_array"])
def test_images_give_the_same_bits(storage):
    trial = of_family(Family(2, "float32", 4, layered=(0,)), 0)
    derivatives.assert_same(trial.gradient(storage=storage), trial.gradient())


def test_a_budget_changes_no_bit():
    trial = of_family(Family(1, F64), 0, steps=400)
    plain = trial.gradient()
    whole = trial.tape.replay
    assert (whole.stored_steps, whole.forward_steps) == (400, 400)
    for share in 0.2, 0.06:
        derivatives.assert_same(trial.gradient(share * whole.memory), plain)
        assert trial.tape.replay.memory <= share * whole.memory
    assert trial.tape.replay.forward_steps > 400
    with pytest.raises(ValueError, match=r"a memory of 100 bytes .* is too small: this tape needs at least"):
        trial.gradient(100)


@slow
def test_quiet_cells_leave_nothing_stale_in_what_is_stored():
    """The segments share their memory, and go back to when the wave was small."""
    velocity = np.random.default_rng(0).uniform(1, 1.2, (300, 200))

    def make(**options):
        u = st.Field(st.Grid(velocity.shape), dtype=F64)
        return st.Wave(u, velocity=velocity, order=2, dt=0.5, **options)

    sources = [{"positions": [(40, 50)], "wavelets": st.ricker(0.1, 0.5, 60)}]
    trial = Trial(make, {"velocity": velocity}, sources=sources, receivers=[{"positions": [(90, 60)]}], steps=200)
    plain = trial.gradient(schedule="pointwise")
    derivatives.assert_same(trial.gradient(), plain)
    assert trial.tape.replay.stored_steps < 100


@slow
def test_float32_in_si_units_with_the_defaults():
    """Seeds of 1e-20 and moduli of 1e10 must neither vanish nor overflow."""
    vp = np.random.default_rng(0).uniform(2900, 3000, (40, 30))

    def find(**options):
        solid = st.Elastic(st.Grid(vp.shape, spacing=10), vp=vp, vs=vp / 2, density=2500, order=2, **options)
        solid.add_sources((150, 100), st.ricker(15, solid.dt, 150), field="v1")
        line = solid.add_receivers([(250, 120)], field="v0")
        tape = solid.record(150)
        return tape.gradient({line: line.traces}, ["vp", "vs", "density"])

    found, exact = find(), find(dtype=F64)
    assert found["density"].shape == ()
    for name, values in exact.items():
        assert found[name].dtype == np.float32
        assert abs(found[name] - values).max() < 1e-4 * abs(values).max()
