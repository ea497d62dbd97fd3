"""Grids, fields, their boundaries and their reductions."""

import math
import pickle

import numpy as np
import pytest

import libstencil as st

PLAIN = np.arange(1.0, 36).reshape(5, 7)


def read_only(array):
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "fortran": np.asfortranarray,
    "transposed": lambda a: a.T.copy().T,
    "strided": lambda a: np.repeat(np.repeat(a, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "list": np.ndarray.tolist,
    "unmasked": np.ma.array,
    "field": lambda a: st.Field(st.Grid(a.shape), a, boundary=st.Absorbing(2)),
    **{name: lambda a, name=name: a.astype(name) for name in (">f8", ">f4", ">i4", "f2", "f4", "g", "i8", "i4", "u1")},
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_an_array_is_the_same_as_the_plain_one_and_is_left_unchanged(form):
    def solve(array):
        u = st.Field(st.Grid((5, 7), spacing=100), array)
        wave = st.Wave(u, velocity=array, previous=array, dt=1)
        wave.add_sources([[100 * n, 250] for n in range(5)], array)
        wave.step(9)
        return u.read()

    given = FORMS[form](PLAIN.copy())
    np.testing.assert_array_equal(solve(given), solve(PLAIN))
    np.testing.assert_array_equal(np.asarray(given), PLAIN)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (PLAIN.T, r"shape \(7, 5\), but \(5, 7\)"),
        (PLAIN * 1j, "must hold real numbers"),
        ("warm", "must hold real numbers"),
        (np.ma.masked_greater(PLAIN, 3), "masked elements"),
        (PLAIN * 1e300, "too large for float32"),
        (np.empty((0, 7)), r"shape \(0, 7\)"),
    ],
)
def test_a_refused_write_changes_nothing(values, cause):
    u = st.Field(st.Grid((5, 7)), PLAIN)
    with pytest.raises(ValueError, match=cause):
        u.write(values)
    np.testing.assert_array_equal(u, PLAIN)


@pytest.mark.parametrize("shape", [(70,), (9, 70), (5, 6, 70)])
def test_boxes_read_and_write_like_slices(shape):
    rng = np.random.default_rng(10)
    expected = rng.normal(size=shape).astype(np.float32)
    u = st.Field(st.Grid(shape), expected, boundary=st.Absorbing(3))
    for _ in range(30):
        written, read = (tuple(slice(*sorted(rng.choice(n + 1, 2, replace=False))) for n in shape) for _ in range(2))
        expected[written] = rng.normal(size=expected[written].shape)
        u.write(expected[written], box=written)
        np.testing.assert_array_equal(u.read(box=read), expected[read])
    np.testing.assert_array_equal(u.read(), expected)


@pytest.mark.parametrize("box", [np.s_[0:6, :], np.s_[2:2, :], np.s_[::2, :], np.s_[1, :], np.s_[:]])
def test_a_bad_box_is_refused(box):
    with pytest.raises(ValueError, match="box"):
        st.Field(st.Grid((5, 7))).read(box=box)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(1,), (5000,), (33, 2100), (7, 9, 11)])
def test_reductions_cover_the_grid_and_nothing_else(shape, dtype):
    values = np.random.default_rng(11).uniform(1, 2, shape).astype(dtype)
    for sign in 1, -1:
        u = st.Field(st.Grid(shape), sign * values, dtype=dtype, boundary=st.Absorbing(2))
        total = math.fsum(values.ravel().tolist())
        assert (u.sum(), u.mean()) == pytest.approx((sign * total, sign * total / values.size), rel=1e-15)
        assert (u.min(), u.max()) == ((sign * values).min(), (sign * values).max())
        assert u.norm() == pytest.approx(math.hypot(*values.ravel().tolist()), rel=1e-14)


@pytest.mark.parametrize(
    ("dtype", "value"), [("float32", 1e30), ("float32", 1e-42), ("float64", 1e300), ("float64", 1e-300)]
)
def test_the_norm_neither_overflows_nor_vanishes(dtype, value):
    norm = st.Field(st.Grid(100), value, dtype=dtype).norm()
    assert norm == pytest.approx(10 * float(np.array(value, dtype)), rel=1e-14, abs=0)


def test_one_nan_makes_every_reduction_nan():
    for cell in 0, 2500, 4999:
        u = st.Field(st.Grid(5000), np.where(np.arange(5000) == cell, np.nan, 1))
        assert np.isnan([u.sum(), u.mean(), u.min(), u.max(), u.norm()]).all()


@pytest.mark.slow
def test_reductions_are_accurate_on_a_billion_float32_cells():
    slab = np.random.default_rng(12).uniform(0, 1, (1000, 1000)).astype(np.float32)
    try:
        u = st.Field(st.Grid((1000, 1000, 1000)), np.broadcast_to(slab, (1000, 1000, 1000)))
    except MemoryError as refusal:
        pytest.skip(str(refusal))
    u.write(-3, box=np.s_[-1:, -1:, -1:])
    total = 1000 * math.fsum(slab.ravel().tolist()) - 3 - float(slab[-1, -1])
    squares = 1000 * math.fsum((slab.astype(float) ** 2).ravel().tolist()) + 9 - float(slab[-1, -1]) ** 2
    assert (u.sum(), u.mean(), u.norm()) == pytest.approx((total, total / 1e9, math.sqrt(squares)), rel=1e-13)
    assert (u.min(), u.max()) == (-3, slab.max())


def test_from_bounds_puts_the_walls_on_the_bounds():
    grid = st.Grid.from_bounds([(0, 1), (-2, 2)], (10, 8))
    assert (grid.spacing, grid.origin, grid.bounds) == ((0.1, 0.5), (0.05, -1.75), ((0, 1), (-2, 2)))


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ((), {}, "1, 2 or 3 axes"),
        ((2, 2, 2, 2), {}, "1, 2 or 3 axes"),
        ((5, 0), {}, "every axis needs"),
        ((-5,), {}, "every axis needs"),
        ((5.5, 5), {}, "must be an integer"),
        ((5, 5), {"spacing": 0}, "spacing is 0"),
        ((5, 5), {"spacing": (1, 0)}, "spacing of axis 1 is 0"),
        ((5, 5), {"spacing": (1, 1, 1)}, "3 values, but the grid has 2 axes"),
        ((5, 5), {"origin": np.nan}, "origin of axis 0 is nan"),
        ((5, 5), {"context": 0}, "must be a Context"),
    ],
)
def test_a_bad_grid_is_refused(shape, options, cause):
    with pytest.raises(ValueError, match=cause):
        st.Grid(shape, **options)


@pytest.mark.parametrize(
    ("boundary", "cause"),
    [
        ((st.Periodic(), st.Fixed(0)), "Periodic on one side only"),
        ([st.Fixed(0)], "1 entries, but the grid has 2 axes"),
        (st.Fixed, "is no boundary"),
        (st.Fixed(np.ones(5)), r"low side of axis 0 has shape \(5\), but \(7\)"),
        (st.Dirichlet(np.nan), "must be finite"),
        (st.Robin(1, -1, 0), "must not differ in sign"),
        (st.Robin(0, 0, 1), "or both be zero"),
        (st.Absorbing(0), "must be positive"),
        (st.Absorbing(-3), "has -3 cells"),
    ],
)
def test_a_bad_boundary_is_refused(boundary, cause):
    with pytest.raises(ValueError, match=cause):
        st.Field(st.Grid((5, 7)), boundary=boundary)


def test_a_field_refuses_to_be_pickled():
    with pytest.raises(st.Error, match="pass arrays instead"):
        pickle.dumps(st.Field(st.Grid(3)))
