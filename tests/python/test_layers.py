"""Absorbing layers."""

import numpy as np
import pytest

import libstencil as st


def shoot(grid, boundary, source, receivers, wavelength, time, share_of_limit):
    dt = share_of_limit / np.sqrt(grid.ndim) * 0.7843
    steps = round(time / dt)
    wave = st.Wave(st.Field(grid, boundary=boundary), velocity=1, dt=dt)
    wave.add_sources(source, st.ricker(1 / wavelength, dt, steps))
    line = wave.add_receivers(receivers)
    wave.step(steps)
    return line.traces


def echo(shape, source, receivers, wavelength, share_of_limit=0.9):
    """The most that 20 absorbing cells change a trace, over its peak, against a grid too large to reflect.

    The wavelet lasts for three periods, and the run then waits for an echo from the far end of the layer.
    """
    offsets = np.subtract(receivers, source)
    distances = np.linalg.norm(offsets, axis=1, keepdims=True)
    time = distances.max() + 3 * wavelength + 60
    # The large grid holds the ellipse of all paths that fit in the run. Leapfrog's short waves travel a little fast.
    middle, reach = source + offsets / 2, np.sqrt((1.1 * time) ** 2 - distances**2 + offsets**2) / 2
    low, high = np.floor((middle - reach).min(axis=0)) - 8, np.ceil((middle + reach).max(axis=0)) + 8
    shot = (source, receivers, wavelength, time, share_of_limit)
    unbounded = shoot(st.Grid((high - low).astype(int), origin=low), None, *shot)
    bounded = shoot(st.Grid(shape), st.Absorbing(20), *shot)
    return (np.abs(bounded - unbounded).max(axis=1) / np.abs(unbounded).max(axis=1)).max()


@pytest.mark.parametrize("share_of_limit", [1, 0.3])
@pytest.mark.parametrize("wavelength", [10, 20, 40, 80])
class TestEchoIsUnderATenthOfAPercent:
    def test_at_normal_incidence(self, wavelength, share_of_limit):
        receivers = [(2, 40), (78, 40), (40, 2), (40, 78), (40, 60), (78, 78)]
        assert echo((81, 81), (40, 40), receivers, wavelength, share_of_limit) < 1e-3

    @pytest.mark.parametrize("axis", [0, 1])
    @pytest.mark.parametrize("length", [200, 425])
    def test_two_cells_from_the_side(self, wavelength, share_of_limit, length, axis):
        turn = slice(None, None, 1 - 2 * axis)
        receivers = [(10 + offset, 2)[turn] for offset in range(25, length + 1, 25)]
        assert echo((length + 21, 60)[turn], (10, 2)[turn], receivers, wavelength, share_of_limit) < 1e-3


@pytest.mark.slow
def test_echo_in_three_dimensions_at_normal_incidence():
    assert echo((41, 41, 41), (20, 20, 20), [(2, 20, 20), (20, 38, 20), (20, 20, 2), (38, 38, 38)], 10) < 1e-3


@pytest.mark.parametrize("across", [(15, 2), (2, 2)], ids=["side", "edge"])
@pytest.mark.slow
def test_echo_in_three_dimensions_two_cells_from_the_side(across):
    receivers = [(5 + offset, *across) for offset in range(25, 101, 25)]
    assert echo((111, 31, 31), (5, *across), receivers, 10) < 1e-3


def norms_while_it_rings(shape, cells, order, dtype, steps):
    """Noise excites every mode, and the step is at its limit."""
    noise = np.random.default_rng(1).normal(size=shape)
    u = st.Field(st.Grid(shape), noise, dtype=dtype, boundary=st.Absorbing(cells))
    wave = st.Wave(u, velocity=1, order=order, dt=st.Wave(u, velocity=1, order=order).dt / 0.9)
    norms = []
    for _ in range(steps // 500):
        wave.step(500)
        norms.append(u.norm())
    # Energy moves between u and its rate of change, so each tenth of the run is judged by its largest norm.
    return np.linalg.norm(noise), np.reshape(norms, (10, -1)).max(axis=1)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_energy_never_grows_back_in_100_000_steps(dtype):
    start, norms = norms_while_it_rings((48, 48), 20, 8, dtype, 100_000)
    assert np.all(np.diff(norms) < 0)
    assert norms[-1] < 0.01 * start


@pytest.mark.slow
@pytest.mark.parametrize("cells", [1, 2, 3, 5, 6, 8, 10, 14, 20])
def test_thin_layers_are_stable_at_the_highest_order(cells):
    start, norms = norms_while_it_rings((48,), cells, 16, "float32", 100_000)
    assert norms[-1] < norms[0] < start


@pytest.mark.slow
def test_a_central_source_stays_symmetric_after_the_wave_has_left():
    p = st.Field(st.Grid((101, 101)), dtype="float64", boundary=st.Absorbing(20))
    wave = st.Wave(p, velocity=1)
    wave.add_sources([50, 50], st.ricker(0.05, wave.dt, 200))
    wave.step(150)
    peak = np.abs(p.read()).max()
    wave.step(450)
    left = p.read()
    assert 0 < np.abs(left).max() < 1e-3 * peak
    np.testing.assert_array_equal(left, left[::-1])
    np.testing.assert_array_equal(left, left[:, ::-1])
    np.testing.assert_allclose(left, left.T, rtol=0, atol=1e-13 * peak)


@pytest.mark.slow
def test_the_transposed_problem_gives_the_transposed_answer():
    velocity = np.random.default_rng(2).uniform(1, 2, (31, 47))

    def solve(turn):
        grid = st.Grid((31, 47)[::turn], spacing=(2, 1)[::turn])
        p = st.Field(grid, dtype="float64", boundary=[st.Absorbing(6), st.Absorbing(10)][::turn])
        wave = st.Wave(p, velocity=velocity if turn == 1 else velocity.T)
        wave.add_sources([21.3, 30.6][::turn], st.ricker(0.08, wave.dt, 200))
        line = wave.add_receivers([[0.7, 45.5][::turn], [60, 3][::turn]])
        wave.step(300)
        return p.read(), line.traces

    (field, traces), (turned_field, turned_traces) = solve(1), solve(-1)
    assert np.abs(traces).max() > 0.01
    np.testing.assert_allclose(turned_field.T, field, rtol=0, atol=1e-13)
    np.testing.assert_allclose(turned_traces, traces, rtol=0, atol=1e-13)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("time_order", "side", "tolerance"),
    [(2, st.Absorbing(8), 1e-11), (4, st.Neumann(0), 1e-11), (4, st.Absorbing(8), 1e-4)],
)
def test_a_source_and_a_receiver_can_change_places(time_order, side, tolerance):
    """The fourth order's own term is not stretched in a layer, so there it holds only to well within the echo."""
    velocity = np.random.default_rng(3).uniform(1, 2, (40, 50))

    def trace(source, receiver):
        p = st.Field(st.Grid((40, 50), spacing=(2, 1)), dtype="float64", boundary=side)
        wave = st.Wave(p, velocity=velocity, time_order=time_order)
        wave.add_sources(source, st.ricker(0.08, wave.dt, 200))
        line = wave.add_receivers(receiver)
        wave.step(600)
        return line.traces

    forward = trace([0.6, 3.3], [61.1, 48.7])
    np.testing.assert_allclose(trace([61.1, 48.7], [0.6, 3.3]), forward, rtol=0, atol=tolerance * np.abs(forward).max())
