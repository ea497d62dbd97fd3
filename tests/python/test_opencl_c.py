"""The corners of C and of OpenCL C, with the values that their specifications give."""

import pytest

import libstencil as st

PREAMBLE = """
#if defined(__OPENCL_VERSION__) && INT_MAX > 40000 && -1 > 0u && !defined(__CUDACC__)
#define CONDITIONS 1
#endif
const real first[] = {1, 2, 3}, second[] = {10, 20, 30};
const real square[2][2] = {{1, 2}, {3, 4}};
const int2 steps[] = {{1, 2}, {3}};
real total(__constant real *from, constant real *end) { real sum = 0; while (from < end) sum += *from++; return sum; }
real corner(__constant real rows[][2]) { return rows[1][1]; }
real root(real x) {
    real y, guess = x, error = INFINITY;
    while (error > 1e-5) { y = (guess + x / guess) / 2; error = fabs(y - guess); guess = y; }
    return y;
}
real last_quarter(void) { real last; for (real x = 0; x < 1; x += 0.25) last = x; return last; }
int past_the_end(int n) { int a[(int)3.5] = {0}; return &a[3] - &a[n]; }
real halves(real x) { float2 a = {x, 2}; float4 c = {a, a}; return c.z + c.w; }
real moved(void) { float a[4] = {1, 2, 3, 4}; vstore2(vload2(0, a).yx, 1, a); return 10 * a[2] + a[3]; }
"""
# `one` is a field, so that no compiler knows it.
VALUES = {
    "CONDITIONS": 1,
    "add_sat((uchar)200, (uchar)(100 * one))": 255,
    "rotate((uchar)129, (uchar)one)": 3,
    "mul_hi((short)(1024 * one), (short)1024)": 16,
    "clz((uchar)1)": 7,
    "(abs_diff(3, (int)one) - 3) / (int)(65536 * one)": 65535,
    "abs((int2)(-3, 4)).x": 3,
    "upsample((uchar)one, (uchar)2)": 258,
    "isnan(nan(0u))": 1,
    "shuffle((int4)(5, 6, 7, 8), (uint2)(3, 0)).x": 8,
    "select(2, 0.5, (int)one)": 0.5,
    "total(second, &second[3]) + *(first + 1) + (one > 0 ? first : second)[2]": 65,
    "corner(square) + total(square[1], square[1] + 1)": 7,
    "steps[(int)one].x + steps[(int)one].y": 3,
    "root(9 * one)": 3,
    "last_quarter()": 0.75,
    "past_the_end(3 * one)": 0,
    "halves(one)": 3,
    "moved()": 21,
    "FLT_RADIX": 2,
}


def test_each_gives_its_value():
    grid = st.Grid(len(VALUES))
    u = st.Field(grid)
    code = "\n".join(f"if (index(0) == {n}) u_next = {text};" for n, text in enumerate(VALUES))
    st.Stencil(code, fields={"u": u, "one": st.Field(grid, 1)}, preamble=PREAMBLE, schedule="pointwise").step(1)
    assert dict(zip(VALUES, u.read().tolist(), strict=True)) == VALUES


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("const real *p = first; u_next = *p;", "declared as __constant real"),
        ("real a = 1; u_next = total(&a, &a + 1);", "points to nothing else"),
        ("__constant real *p = first; p[1] = u;", "cannot change"),
        ("real a[3] = {0}; u_next = *&a[4];", "past the end"),
        ("struct __attribute__((packed)) s { char c; int n; }; u_next = sizeof(struct s);", "packed is not supported"),
        ("real y, error = 0; while (error > 1) y = error = u; u_next = y;", "uninitialized"),
        ("real y, error = u; while (error > 1) y = error = u / 2; u_next = y;", "uninitialized on some way"),
        ("real x = 256; u_next = u((uchar)x);", "clamp"),
    ],
)
def test_what_would_go_wrong_is_refused(code, cause):
    with pytest.raises(ValueError, match=cause):
        st.Stencil(code, fields={"u": st.Field(st.Grid(4))}, preamble=PREAMBLE)
