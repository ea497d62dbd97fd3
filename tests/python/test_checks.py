"""Solvers look for NaN without being asked, and points between cells read what is there."""

import logging

import numpy as np
import pytest

import libstencil as st

SOLVERS = {
    "heat": lambda u, **options: st.Heat(u, diffusivity=1, **options),
    "wave": lambda u, **options: st.Wave(u, velocity=1, **options),
    "stencil": lambda u, **options: st.Stencil("u_next = u + 0.1 * laplace(u);", fields={"u": u}, **options),
}


@pytest.mark.slow
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("kind", SOLVERS)
def test_a_starting_field_that_is_not_finite_stops_the_first_call(kind, bad):
    values = np.zeros((40, 50))
    values[17, 31] = bad
    with pytest.raises(st.NotFiniteError, match="the field u became NaN or infinite between steps 0 and 3"):
        SOLVERS[kind](st.Field(st.Grid(values.shape), values)).step(3)
    unchecked = SOLVERS[kind](st.Field(st.Grid(values.shape), values), check_every=0)
    unchecked.step(3)
    assert unchecked.check_every == 0
    assert np.isnan(unchecked.field.read()).any()


@pytest.mark.slow
@pytest.mark.parametrize("prepared", [False, True], ids=["on the host", "by a kernel"])
def test_a_large_field_is_checked_alike_before_and_after_its_kernel_is_compiled(python, prepared):
    program = f"""
        for dtype in "float32", "float64":
            for cell, value in ((0, 0), np.nan), ((299, 200), -np.inf), ((150, 7), -1e30):
                u = st.Field(st.Grid((300, 201)), dtype=dtype)
                heat = st.Heat(u, diffusivity=1, check_every=1)
                if {prepared}:
                    heat.prepare()
                values = np.ones(u.shape)
                values[cell] = value
                u.write(values)
                try:
                    heat.step(1)
                    print("finite")
                except st.NotFiniteError:
                    print("stopped")
    """
    assert python(program).split() == 2 * ["stopped", "stopped", "finite"]


def unstable(code="u_next = u + laplace(u);"):
    return st.Stencil(code, fields={"u": st.Field(st.Grid((40, 50)), 2)})


@pytest.mark.slow
@pytest.mark.parametrize("code", ["u_next = u + laplace(u);", "u_next = u * u;"], ids=["to NaN", "to infinity"])
def test_an_unstable_stencil_is_stopped(code):
    with pytest.raises(st.NotFiniteError, match="try a smaller dt"):
        unstable(code).step(100)


@pytest.mark.slow
def test_single_steps_snapshots_and_endless_runs_are_stopped_too():
    for run in (
        lambda rule: [rule.step(1) for _ in range(500)],
        lambda rule: list(rule.snapshots(500, every=7)),
        lambda rule: rule.step(10**12),
    ):
        with pytest.raises(st.NotFiniteError):
            run(unstable())


@pytest.mark.slow
def test_a_field_of_distances_may_hold_infinity():
    u = st.Field(st.Grid(9), [0] + [np.inf] * 8, boundary=st.Neumann(0))
    st.Stencil("u_next = fmin(u, u(-1) + 1);", fields={"u": u}).step(2)
    np.testing.assert_array_equal(u.read()[:4], [0, 1, 2, np.inf])
    u.write(0)
    st.Stencil("u_next = coord(0) > 4 ? INFINITY : 0;", fields={"u": u}).step(2)
    assert u.max() == np.inf


@pytest.mark.slow
@pytest.mark.parametrize("interpolation", ["sinc", "multilinear"])
def test_a_points_weights_sum_to_one(interpolation):
    u = st.Field(st.Grid((12, 12, 12), spacing=1e-3), 298.15, dtype="float64", boundary=st.Neumann(0))
    rule = st.Stencil("u_next = u;", fields={"u": u}, interpolation=interpolation)
    places = np.random.default_rng(0).uniform(0, 0.011, (20, 3))
    line = rule.add_receivers(places)
    rule.add_sources(places, [1000e-9])
    rule.step(1)
    np.testing.assert_allclose(line.traces, 298.15, rtol=1e-14)
    assert u.sum() - 298.15 * 12**3 == pytest.approx(20 * 1000, rel=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("side", [st.Dirichlet, st.Fixed, lambda value: st.Robin(3, 2, 3 * value)])
def test_a_receiver_beside_a_wall_reads_the_walls_value_as_it_changes(side):
    u = st.Field(st.Grid((9, 3)), 100, boundary=side(100))
    wave = st.Wave(u, velocity=1, order=2)
    line = wave.add_receivers([(0.5, 1), (7.75, 0.5), (0.3, 1.9)])
    wave.step(2)
    np.testing.assert_allclose(line.traces, 100, rtol=1e-6)
    u.boundary = side(-7)
    u.write(-7)
    wave.reset()
    wave.step(2)
    np.testing.assert_allclose(line.traces, -7, rtol=1e-6)


@pytest.mark.slow
def test_a_receiver_in_a_corner_reads_a_slope_through_the_sides():
    grid = st.Grid((10, 10), spacing=0.5)
    x, y = grid.coordinates()
    sides = [(st.Neumann(-3), st.Neumann(3)), (st.Dirichlet(3 * x[:, 0] - 0.5), st.Dirichlet(3 * x[:, 0] + 9.5))]
    wave = st.Wave(st.Field(grid, 3 * x + 2 * y, dtype="float64", boundary=sides), velocity=1)
    places = np.array([(0.25, 2), (2.25, 0.25), (4.25, 2.25), (2, 4.25)])
    line = wave.add_receivers(places)
    wave.step(1)
    np.testing.assert_allclose(line.traces[:, 0], places @ (3, 2), rtol=1e-12)


def test_compilations_are_logged(caplog):
    with caplog.at_level(logging.INFO, logger="libstencil"):
        st.Stencil("u_next = u + 0.31415;", fields={"u": st.Field(st.Grid(5))})
    assert "compil" in caplog.text.lower()
