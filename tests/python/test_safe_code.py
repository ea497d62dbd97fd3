"""Faults that only running can show end in an error with their line. Code that cannot have them has no checks."""

import numpy as np
import pytest

import libstencil as st
from test_broadcasts import make_grid

slow = pytest.mark.slow
TABLE = "const real k[] = {1, 2, 4};\nint share(int whole, int parts) { return whole / parts; }"


@pytest.mark.parametrize(
    ("schedule", "parts"),
    [("wavefront", None), pytest.param("pointwise", (2, 1), marks=slow), pytest.param("march", None, marks=slow)],
)
def test_one_bad_cell_is_reported_with_its_line(schedule, parts):
    grid = make_grid((20, 50), parts)
    u, n = st.Field(grid, 2), st.Field(grid, 3, dtype="int32")
    code = "u_next = k[(int)u] / 2;\nu_next += share(2, n);"
    rule = st.Stencil(code, fields={"u": u, "n": n}, preamble=TABLE, schedule=schedule)
    for field, bad, message in [
        (n, 0, "line 2 of the preamble: a whole number was divided by zero\n    int share"),
        (u, 3, "line 1 of the code: a subscript was outside its array, which goes from 0 to 2\n    u_next = k"),
        (u, -1e9, "line 1 of the code: a subscript"),
    ]:
        field.write(bad, box=np.s_[17:18, 41:42])
        with pytest.raises(st.Error, match=message):
            rule.step(1)
        u.write(2), n.write(3)
        rule.step(3)
        assert (u.min(), u.max()) == (2, 2)


@slow
@pytest.mark.parametrize("schedule", ["pointwise", "wavefront", "march"])
@pytest.mark.parametrize("side", [st.Fixed(0), st.Periodic()], ids=["walls", "periodic"])
def test_cells_beyond_the_grid_raise_no_fault(schedule, side):
    grid = make_grid((21, 37), (2, 2))
    n = st.Field(grid, 3, dtype="int32", boundary=side)
    st.Stencil("n_next = 9 / n + 0 * n(1, 0) * n(0, -1);", fields={"n": n}, schedule=schedule).step(40)
    assert (n.min(), n.max()) == (3, 3)


def test_a_map_that_meets_a_fault_writes_nothing():
    u = st.Field(st.Grid(5), [0, 1, 2, 3, 0])
    with pytest.raises(st.Error, match="line 1 of the expression: a subscript was outside"):
        st.map(u, "k[(int)u]", fields={"u": u}, preamble=TABLE)
    assert u.read().tolist() == [0, 1, 2, 3, 0]


@slow
def test_the_one_quotient_that_overflows_does_not_end_the_process():
    grid = st.Grid(3)
    n, d = st.Field(grid, -(2**31), dtype="int32"), st.Field(grid, -1, dtype="int32")
    st.Stencil("n_next = n / d + n % d;", fields={"n": n, "d": d}).step(1)
    assert n.read().tolist() == [-(2**31)] * 3


def test_what_is_provably_safe_has_no_check():
    code = """
        int m = (int)u;
        for (int i = 0; i < 3; i++) u_next += k[i] * u(i - 1);
        if (m >= 0 && m < 3) u_next += k[m];
        if (m > 0) u_next += 7 / m;
        u_next += k[clamp(m, 0, 2)] + k[m & 1] + k[index(0) % 3] + share(m, 2);
    """
    rule = st.Stencil(code, fields={"u": st.Field(st.Grid(9))}, preamble=TABLE, schedule="pointwise")
    assert "#define STENCIL_CHECKS 0\n" in rule.source()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("real w[4000000]; u_next = 1;", "over 4 MiB"),
        ("real w[20000]; w[0] = u; u_next = w[0];", "over 64 KiB"),
        ("u_next == u + 1;", "this value is not used"),
        ("real a; if (u > 3) a = 1; u_next = a;", "uninitialized on some way"),
        ("u_next = (int)u / 0;", "by zero"),
        ("while (1) u_next += 1;", "never ends"),
        ("u_next = u((int)u);", "nothing bounds the offsets"),
    ],
)
def test_unsafe_code_is_refused_with_its_line_and_nothing_is_printed(code, cause, capfd):
    with pytest.raises(ValueError, match=f"line 2 of the code: .*{cause}.*\n    .*\n +\\^$"):
        st.Stencil("u_next = 0;\n" + code, fields={"u": st.Field(st.Grid(4))})
    assert capfd.readouterr() == ("", "")


def test_the_caret_stands_under_the_fault():
    with pytest.raises(ValueError, match="gian") as caught:
        st.Stencil("  u_next = 2 * gian;", fields={"u": st.Field(st.Grid(4))})
    assert str(caught.value).splitlines()[1:] == ["    u_next = 2 * gian;", "                 ^"]
