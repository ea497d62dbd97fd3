"""The maths functions that users' code calls, against NumPy in a wider type."""

import functools
import math
from fractions import Fraction

import numpy as np
import pytest

import libstencil as st

# Each call, what it should give, and the error in ulp that the OpenCL specification allows it.
APPROXIMATE = {
    "exp(a)": (np.exp, 3),
    "exp2(a)": (np.exp2, 3),
    "exp10(a)": (lambda a: 10**a, 3),
    "expm1(a)": (np.expm1, 3),
    "log(a)": (np.log, 3),
    "log2(a)": (np.log2, 3),
    "log10(a)": (np.log10, 3),
    "log1p(a)": (np.log1p, 2),
    "sin(a)": (np.sin, 4),
    "cos(a)": (np.cos, 4),
    "tan(a)": (np.tan, 5),
    "atan(a)": (np.arctan, 5),
    "sinh(a)": (np.sinh, 4),
    "cosh(a)": (np.cosh, 4),
    "tanh(a)": (np.tanh, 5),
    "sqrt(a)": (np.sqrt, 3),
    "rsqrt(a)": (lambda a: 1 / np.sqrt(a), 2),
    "pow(a, b)": (np.power, 16),
    "atan2(a, b)": (np.arctan2, 6),
    "hypot(a, b)": (np.hypot, 4),
}
EXACT = {
    "fabs(a)": (np.fabs, 0),
    "floor(a)": (np.floor, 0),
    "ceil(a)": (np.ceil, 0),
    "rint(a)": (np.rint, 0),
    "trunc(a)": (np.trunc, 0),
    "round(a)": (lambda a: np.copysign(np.floor(abs(a) + 0.5), a), 0),
    "sign(a)": (lambda a: np.where(a == 0, a, np.nan_to_num(np.sign(a))), 0),
    "isnan(a)": (np.isnan, 0),
    "isinf(a)": (np.isinf, 0),
    "isfinite(a)": (np.isfinite, 0),
    "copysign(a, b)": (np.copysign, 0),
    "fmin(a, b)": (np.fmin, 0),
    "fmax(a, b)": (np.fmax, 0),
}
CALLS = APPROXIMATE | EXACT
EXPONENTS = [-2, -1, 0.5, 1, 2, 3, 4]
WIDER = {"float32": np.float64, "float64": np.longdouble}
COUNT = 2**15


@pytest.fixture(params=WIDER)
def dtype(request):
    with np.errstate(all="ignore"):
        yield request.param


@pytest.fixture
def cpu():
    if st.Context().devices[0].kind != "cpu":
        pytest.skip("only on a CPU is pow the library's own")


def evaluate(code, dtype, **arrays):
    grid = st.Grid(arrays["a"].shape)
    out = st.Field(grid, 0, dtype=dtype)
    st.map(out, code, fields={name: st.Field(grid, values, dtype=dtype) for name, values in arrays.items()})
    return out.read()


def switch(calls):
    return "".join(f"which == {n} ? {call} : " for n, call in enumerate(calls)) + "0"


def choose(calls, which, a, b):
    """Evaluates calls[which]. Sharing one program and one size of grid among the calls saves compiling each."""
    padded = {"a": np.resize(a, COUNT), "b": np.resize(b, COUNT), "which": np.resize(which, COUNT)}
    return evaluate(switch(calls), a.dtype.name, **padded)[: a.size]


def compute(call, a, b):
    return choose(CALLS, list(CALLS).index(call), a, b)


def assert_within_bound(call, result, a, b):
    info, wider = np.finfo(a.dtype), WIDER[a.dtype.name]
    if np.finfo(wider).nmant <= info.nmant:
        pytest.skip("long double is no wider than float64")
    function, bound = CALLS[call]
    # The product quietens signalling NaNs.
    expected = function(*(values.astype(wider) * 1 for values in (a, b)[: 1 + call.count(",")])).astype(wider)
    # Infinity counts as the number after the largest.
    top = wider(2) ** info.maxexp
    near, exact = np.clip(result.astype(wider), -top, top), np.clip(expected, -top, top)
    exponent = np.clip(np.frexp(exact)[1] - 1, info.minexp, info.maxexp - 1)
    right = abs(near - exact) <= bound * np.ldexp(wider(1), exponent - info.nmant)
    right &= (result == expected) | (np.isfinite(expected) & (expected != 0))
    # C leaves open which of two zeros fmin and fmax return.
    right &= (np.signbit(result) == np.signbit(expected)) | call.startswith(("fmin", "fmax"))
    wrong = ~np.where(np.isnan(expected), np.isnan(result), right)
    assert not wrong.any(), f"{call} of {a[wrong]} and {b[wrong]} gave {result[wrong]}, not {expected[wrong]}"


def special_pairs(dtype):
    info = np.finfo(dtype)
    ends = [0, info.smallest_subnormal, info.tiny, info.max, np.inf, np.nan]
    beside = [1 + info.eps, 1 - info.epsneg, 0.5 - info.epsneg / 2, 1 / info.eps - 0.5, 1 / info.eps + 1, 2 / info.eps]
    overflows = np.log(info.max) + np.array([-0.001, 0.001, 0.69, 0.7])
    values = np.array([*ends, *beside, *overflows, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 10], dtype)
    values = np.concatenate([values, -values])
    return np.repeat(values, values.size), np.tile(values, values.size)


def random_pairs(dtype, count):
    """Any bits at all, and the ranges in which exponentials and powers are neither zero nor infinite."""
    rng, n = np.random.default_rng(7), count // 8
    reach = 1.2 * np.log(np.finfo(dtype).max)
    bits = np.frombuffer(rng.bytes(4 * n * np.dtype(dtype).itemsize), dtype).reshape(2, -1)
    spread = rng.normal(size=n) * 2.0 ** rng.integers(-30, 60, n)
    near_one = 1 + rng.normal(size=n) * 2.0 ** -rng.integers(4, np.finfo(dtype).nmant, n)
    bases = np.concatenate([abs(spread), near_one, rng.uniform(0.5, 2, n)]).astype(dtype)
    a = [bits[0], bases, rng.uniform(-reach, reach, n), spread, rng.uniform(-4, 4, n)]
    b = [bits[1], rng.uniform(-reach, reach, 3 * n) / np.log(bases), rng.normal(size=2 * n), rng.integers(-20, 20, n)]
    return np.concatenate(a, dtype=dtype), np.concatenate(b, dtype=dtype)


@functools.cache
def half_pi():
    """To 1300 bits, from pi / 4 = atan(1/2) + atan(1/3)."""
    terms = ((-1) ** k * (2**1320 // (n ** (2 * k + 1) * (2 * k + 1))) for n in (2, 3) for k in range(660))
    return Fraction(2 * sum(terms), 2**1320)


@pytest.mark.parametrize("call", CALLS)
def test_zeros_infinities_and_nans_give_what_c99_says(call, dtype):
    a, b = special_pairs(dtype)
    assert_within_bound(call, compute(call, a, b), a, b)


@pytest.mark.parametrize("call", CALLS)
def test_error_is_within_the_bound_of_opencl_over_the_whole_range(call, dtype):
    a, b = random_pairs(dtype, COUNT)
    assert_within_bound(call, compute(call, a, b), a, b)


@pytest.mark.slow
@pytest.mark.parametrize("call", APPROXIMATE)
def test_error_is_within_the_bound_of_opencl_in_a_wide_sweep(call, dtype):
    a, b = random_pairs(dtype, 2**20)
    assert_within_bound(call, evaluate(call, dtype, a=a, b=b), a, b)


@pytest.mark.parametrize("call", ["sin(a)", "cos(a)", "tan(a)"])
def test_angles_of_every_size_keep_their_precision_next_to_a_multiple_of_half_pi(call, dtype):
    info, angles = np.finfo(dtype), []
    for exponent in range(-info.nmant, info.maxexp - info.nmant):
        # The denominator of the best fraction is the significand that comes closest to a multiple.
        best = (Fraction(2) ** exponent / half_pi()).limit_denominator(2 ** (info.nmant + 1) - 1)
        angles.append(math.ldexp(best.denominator, exponent))
    a = np.array(angles, dtype)
    assert_within_bound(call, compute(call, a, a), a, a)


@pytest.mark.slow
def test_a_result_has_the_same_bits_wherever_its_cell_lies(dtype):
    # A prime period takes each case through every lane, and the rest of a row through the code for row ends.
    rng, period = np.random.default_rng(3), 1021
    a, b = np.concatenate([special_pairs(dtype), random_pairs(dtype, 4096)], axis=1)
    picked, which = rng.choice(a.size, period), rng.integers(len(APPROXIMATE), size=period)
    arrays = {"a": a[picked], "b": b[picked], "which": which}
    rows = {name: np.resize(values, (period, 23)) for name, values in arrays.items()}
    result = evaluate(switch(CALLS), dtype, **rows)
    bits = result.view(f"u{result.itemsize}").reshape(23, period)
    np.testing.assert_array_equal(bits, np.broadcast_to(bits[0], bits.shape))


@pytest.mark.slow
@pytest.mark.usefixtures("cpu")
def test_a_literal_exponent_gives_the_same_power_as_one_from_a_field(dtype):
    a = np.concatenate([np.unique(special_pairs(dtype)[0]), random_pairs(dtype, 2048)[0]]).repeat(len(EXPONENTS))
    which = np.arange(a.size) % len(EXPONENTS)
    b = np.array(EXPONENTS, dtype)[which]
    literal = choose([f"pow(a, {exponent})" for exponent in EXPONENTS], which, a, b)
    assert_within_bound("pow(a, b)", literal, a, b)
    np.testing.assert_array_equal(literal, compute("pow(a, b)", a, b))


@pytest.mark.usefixtures("cpu")
def test_whole_powers_that_fit_are_exact(dtype):
    limit = 2 ** np.finfo(dtype).nmant
    cases = [(base, n, base**n) for base in range(-40, 41) for n in range(53) if abs(base**n) < limit]
    a, b, expected = np.array(cases, dtype).T
    np.testing.assert_array_equal(compute("pow(a, b)", a, b), expected)
