"""Waves: shapes, units, long runs and refusals."""

import re

import numpy as np
import pytest

import libstencil as st
import reference


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(17, 31), (127, 129), (3, 1000), (1000, 3), (1, 1)])
@pytest.mark.parametrize("side", [st.Fixed(1), st.Periodic(), st.Absorbing(5), st.Neumann(0)], ids=repr)
def test_awkward_shapes_give_the_reference_result_or_a_clear_refusal(shape, side):
    start = np.random.default_rng(7).normal(size=shape)
    u = st.Field(st.Grid(shape), start, dtype="float64", boundary=side)
    if isinstance(side, st.Neumann) and min(shape) < 4:
        with pytest.raises(ValueError, match=f"mirrors 4 cells at radius 4, but the axis has only {min(shape)}"):
            st.Wave(u, velocity=1)
        return
    wave = st.Wave(u, velocity=1)
    plain = reference.Wave(start, (1, 1), [(side, side)] * 2, wave.dt, 1, 8, time_order=4)
    wave.step(25)
    plain.step(25)
    np.testing.assert_allclose(u.read(), plain.read(), rtol=0, atol=1e-12)


@pytest.mark.parametrize("bad", [-1500, np.nan, np.inf])
def test_a_bad_velocity_is_refused_with_its_first_cell(bad):
    velocity = np.full((5, 7), 1500.0)
    velocity[3, 2] = velocity[4, 0] = bad
    with pytest.raises(ValueError, match=rf"velocity is {bad:g} at \(3, 2\)"):
        st.Wave(st.Field(st.Grid((5, 7))), velocity=velocity)


@pytest.mark.parametrize("shape", [(7, 5), (35,), (5, 7, 1), (1, 5, 7), (5,), (2, 7)])
def test_a_velocity_of_the_wrong_shape_is_refused_with_both_shapes(shape):
    listed = ", ".join(map(str, shape))
    with pytest.raises(ValueError, match=rf"velocity has shape \({listed}\), but \(5, 7\) is expected"):
        st.Wave(st.Field(st.Grid((5, 7))), velocity=np.ones(shape))


@pytest.mark.parametrize("order", [0, 3, 18, -2, 2.5])
def test_a_bad_order_is_refused(order):
    with pytest.raises(ValueError, match="order"):
        st.Wave(st.Field(st.Grid(50)), velocity=1, order=order)


def test_robin_needs_radius_one():
    with pytest.raises(ValueError, match="needs radius 1"):
        st.Wave(st.Field(st.Grid(50), boundary=st.Robin(1, 1, 0)), velocity=1)


def test_the_limit_that_a_refusal_quotes_is_accepted():
    u = st.Field(st.Grid((40, 40), spacing=20))
    with pytest.raises(ValueError, match=r"limit is 0\.00236\d+ for velocity 4700, spacing 20 and order 8") as refusal:
        st.Wave(u, velocity=4700, dt=0.004)
    quoted = float(re.search(r"limit is (\S+)", str(refusal.value))[1])
    assert st.Wave(u, velocity=4700, dt=quoted).dt == quoted


def test_ultrasound_matches_the_same_problem_in_scaled_units():
    velocity = np.random.default_rng(8).uniform(1450, 1600, (90, 70))

    def trace(metre, second):
        grid = st.Grid((90, 70), spacing=2.5e-4 * metre)
        wave = st.Wave(
            st.Field(grid, boundary=st.Absorbing(20)), velocity=velocity * metre / second, dt=2.5e-8 * second
        )
        wave.add_sources(np.array([0.0051, 0.0063]) * metre, st.ricker(1e6 / second, wave.dt, 800))
        line = wave.add_receivers(np.array([0.0171, 0.0112]) * metre)
        wave.step(800)
        return line.traces

    scaled = trace(metre=4000, second=4e7)
    assert np.abs(scaled).max() > 0.01
    np.testing.assert_allclose(trace(metre=1, second=1), scaled, rtol=0, atol=1e-5 * np.abs(scaled).max())


@pytest.mark.slow
@pytest.mark.parametrize("order", range(2, 17, 2))
@pytest.mark.parametrize("shape", [(12, 12), pytest.param((6, 6, 6), marks=pytest.mark.full)], ids=["2d", "3d"])
def test_a_uniform_float32_field_keeps_its_value_for_100_000_steps(shape, order):
    u = st.Field(st.Grid(shape), 0.7, boundary=st.Periodic())
    st.Wave(u, velocity=1, order=order).step(100_000)
    assert u.min() == u.max() == np.float32(0.7)


@pytest.mark.slow
@pytest.mark.parametrize("spacing", [1, (1, 2, 3)])
def test_the_laplacian_of_any_uniform_value_is_exactly_zero(spacing):
    u = st.Field(st.Grid((4, 4, 4), spacing=spacing), boundary=st.Periodic())
    wave = st.Wave(u, velocity=1)
    for value in np.random.default_rng(9).uniform(1, 2, 200).astype(np.float32):
        u.write(value)
        wave.reset()
        wave.step(50)
        assert u.min() == u.max() == value
