"""Mistakes in the user's code are refused with their cause, in the user's own words."""

import re

import numpy as np
import pytest

import libstencil as st


@pytest.fixture
def fields():
    grid = st.Grid((6, 7))
    return {"u": st.Field(grid, 1), "v": st.Field(grid, 2)}


def refusal(make, *arguments, **options):
    with pytest.raises(st.Error) as caught:
        make(*arguments, **options)
    assert isinstance(caught.value, ValueError), caught.value
    assert not re.search(r"(?i)stencil_|_cl_|\.cl\b|__private", str(caught.value)), caught.value
    return str(caught.value)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("u_next = u(2, 0);", "u(2, 0) reads 2 cells away, beyond the stated radius of 1"),
        ("u_next = u(0, -2);", "beyond the stated radius of 1"),
        ("u_next = u(1 + 1, 0);", "beyond the stated radius of 1"),
        ("u_next = u(1);", "has 1 offset, but the grid has 2 axes"),
        ("u_next = u(0, 0, 0);", "has 3 offsets"),
        ("u_next = u(0.5, 0);", "whole numbers"),
        ("for (int i = 0; i < 3; i++) u_next += u(i, 0);", "u(i, 0) reads 2 cells away"),
        ("for (int i = 0; i < gain; i++) u_next += u(i, 0);", "must be constants"),
        ("u(0, 0) = 1;", "assign the cell's new value to u_next"),
        ("u_next(0, 0) = 1;", "takes no offsets"),
        ("real u_next = 1;", "without declaring it"),
        ("u_next = u[0];", "round brackets"),
        ("u_next = diff(u, 2);", "numbered from 0 to 1"),
        ("u_next = coord(1 + 1);", "numbered from 0 to 1"),
        ("u_next = laplace(u + v);", "takes the name of a field"),
        ("u_next = u(0, 0) ** 2;", "pow(x, y)"),
        ("u_next = u(0, 0) ^ 2;", "reals have pow"),
        ("u_next = 0 < u(0, 0) + 1 <= 2;", "do not chain"),
        ("u_next = 1 + 4 / 3 * u(0, 0);", "4 / 3 is 1 in C: write 4.0 / 3"),
        ("u_next = 2 * pi;", "M_PI"),
        ("u_next = gian;", "undeclared identifier 'gian'"),
        ("u_next = missing(1);", "missing"),
        ("u_prev = 2;", "are only read"),
        ("real r; u_next = r;", "'r' is uninitialized"),
        ("real gain = 2 * gain; u_next = gain;", "its own initialization"),
        ("real w[2] = {1, 2}; u_next = w[2];", "past the end of the array"),
        ("u_next = 1e50 * u(0, 0);", "too large"),
        ("gain = 2;", "Parameters are only read"),
        ("u_next = (1 + 2;", "never closed"),
        ("u_next = 1; }", "closes nothing"),
        ("u_next = 1; /* note", "never ends"),
        ("u_next = 1; # note", "use //"),
        ("u_next = \N{MINUS SIGN}1;", "not printable ASCII"),
        ("#include <math.h>", "needs no #include"),
        ("u_next = get_global_id(0);", "coord(axis)"),
        ("static real total;", "keep it in a field"),
    ],
)
def test_a_fault_is_reported_with_its_own_line(fields, line, cause):
    code = f"/* Two\n lines. */ v_next = 0;\n\n    {line}\nv_next += 1;"
    message = refusal(st.Stencil, code, fields=fields, params={"gain": 1}, radius=1)
    assert message.startswith("line 4 of the code: ")
    assert cause in message
    assert message.splitlines()[1] == f"    {line}"
    assert fields["v"].mean() == 2


@pytest.mark.parametrize(
    ("code", "options", "cause"),
    [
        ("u_next = 1\n", {}, "line 1 of the code: expected ';'"),
        (["real r = 1; u_next = r;", "\nv_next = r;"], {}, "line 2 of stage 1: .*ends with its stage"),
        ("u_next = f(1);", {"preamble": "\nreal f(real x) { return x * y; }"}, "line 2 of the preamble: .*'y'"),
        ("u_next = f(1);", {"preamble": "real f(real x) { return u(0, 0); }"}, "pass its value as an argument"),
        ("u_next = f(1);", {"preamble": "real g(real x);\nreal f(real x) { return g(x); }"}, r"\bg\b"),
        (
            "u_next = f(1);",
            {"preamble": "real f(real x);\nreal g(real x) { return f(x); }\nreal f(real x) { return g(x); }"},
            "calling itself",
        ),
        ("u_next = f(1);", {"preamble": "real f(real x) { 2 * x; }"}, "line 1 of the preamble: .*does not return"),
        ("u_next = f(w);", {"preamble": "real w[] = {1};\nreal f(const real *p) { return *p; }"}, "__constant real"),
        ("u_next = FAR(u);", {"preamble": "#define FAR(f) f(0, 3)", "radius": 2}, "line 1 of the code: .*radius of 2"),
        ("u_next = laplace(u);", {"order": 4, "radius": 1}, "reads 2 cells away, beyond the stated radius of 1"),
        ("u_next = u(0, 1);", {"radius": 0}, "beyond the stated radius of 0"),
        ("u_next = u(0, 9);", {}, "largest radius of 8"),
        ("real r = u(0, 0);", {}, "changes no field"),
        ("// nothing", {}, "is empty"),
        ([], {}, "at least one stage"),
        (["u_next = 1;"] * 65, {}, "more than 64 stages"),
        ("u_next = 1;", {"order": 3}, "order"),
        ("u_next = 1;", {"params": {"u": 1}}, "u names both a field and a parameter"),
        ("u_next = 1;", {"params": {"u_next": 1}}, "u_next names both"),
        ("u_next = 1;", {"params": {"k": np.ones((7, 6))}}, "k has shape"),
        ("u_next = 1;", {"params": {"k": 1e60}}, "range of float32"),
        ("u_next = 1;", {"params": {f"k{n}": 1 for n in range(65)}}, "more than 64 parameters"),
        ("u_next = u_prev;", {"previous": {"w": 0}}, "not one of the fields"),
        ("u_next = u_prev;", {"previous": {"u": np.ones((7, 6))}}, "shape"),
    ],
)
def test_a_bad_stencil_is_refused_with_its_cause(fields, code, options, cause):
    assert re.search(cause, refusal(st.Stencil, code, fields=fields, **options))


@pytest.mark.parametrize("name", ["", "2u", "a b", "é", "a;}", "a\n#define u v", "%s", "for", "real", "a" * 64])
def test_a_name_that_is_no_identifier_is_refused(fields, name):
    assert "the field name" in refusal(st.Stencil, "u_next = 1;", fields={"u": fields["u"], name: fields["v"]})
    assert "the parameter name" in refusal(st.reduce, "u", fields=fields, params={name: 1})


def test_fields_that_do_not_go_together_are_refused(fields):
    u = fields["u"]
    for other, cause in [
        (st.Field(st.Grid((7, 6))), "differ in their shape"),
        (st.Field(st.Grid((6, 7), spacing=2)), "differ in their spacing"),
        (st.Field(st.Grid((6, 7))), "different grids, which are alike but do not share a context"),
        (st.Field(u.grid, dtype="float64"), "one type"),
        (st.Field(u.grid, boundary=st.Absorbing(3)), "the layers need the speed of the fastest wave"),
        (np.ones((6, 7)), "put an array in Field(grid, array)"),
        (u, "the same field"),
    ]:
        assert cause in refusal(st.Stencil, "u_next = v(0, 0); v_next = 0;", fields={"u": u, "v": other})


@pytest.mark.parametrize(
    ("expression", "options", "cause"),
    [
        ("u(9, 0)", {}, "largest radius of 8"),
        ("k", {"params": {"k": np.ones((6, 7))}}, "must be among the fields"),
        ("u", {"combine": "x + laplace(u)"}, "line 1 of combine: "),
        ("u +", {}, "line 1 of the expression: expected expression\n    u +"),
        ("u; v", {}, "one expression"),
        ("sin", {}, "line 1 of the expression: "),
        ("u", {"combine": "max", "identity": 0}, "line 1 of combine: "),
        ("u", {"combine": "x + z", "identity": 0}, "line 1 of combine: use of undeclared identifier 'z'"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(fields, expression, options, cause):
    assert cause in refusal(st.reduce, expression, fields=fields, **options)


def test_a_spacing_that_float32_cannot_square_is_refused():
    fields = {"u": st.Field(st.Grid(5, spacing=3e19))}
    assert "leaves the range of float32" in refusal(st.Stencil, "u_next = laplace(u);", fields=fields)


def test_text_past_the_limits_is_refused(fields):
    assert "longer than 1048576 bytes" in refusal(st.Stencil, "u_next = 1;" * 100_000, fields=fields)
    assert "nested over 100 deep" in refusal(st.reduce, "(" * 10_000 + "u" + ")" * 10_000, fields=fields)
