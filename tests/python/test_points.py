"""Sources and receivers."""

import numpy as np
import pytest

import libstencil as st


def sample(grid, values, positions):
    wave = st.Wave(st.Field(grid, values, dtype="float64"), velocity=1)
    line = wave.add_receivers(positions)
    wave.step(1)
    return line.traces[:, 0]


def plane(dtype="float32", **options):
    return st.Wave(st.Field(st.Grid((40, 40)), dtype=dtype), velocity=1, **options)


@pytest.mark.parametrize("origin", [0, 5e6, -7.7])
def test_a_point_on_a_cell_takes_that_cell_alone(origin):
    values = np.random.default_rng(0).normal(size=14)
    grid = st.Grid(14, spacing=0.1, origin=origin)
    np.testing.assert_array_equal(sample(grid, values, origin + np.array([0.3, 1.3, 0])), values[[3, 13, 0]])
    np.testing.assert_array_equal(sample(grid, values, grid.coordinates()[0]), values)


def test_float32_positions_find_their_cell():
    values = np.arange(14.0) ** 3
    np.testing.assert_array_equal(sample(st.Grid(14, spacing=0.1), values, np.float32([0.3, 1.3])), values[[3, 13]])


@pytest.mark.slow
@pytest.mark.parametrize("bad", [-1, 40, 39.01, np.nan, np.inf])
def test_a_point_outside_is_refused_by_name_and_adds_nothing(bad):
    wave = plane()
    with pytest.raises(ValueError, match=r"receiver 1 at \(5, .*axis 1 spans 0 to 39"):
        wave.add_receivers([[5, 5], [5, bad]])
    with pytest.raises(ValueError, match=r"source 1 at .*axis 0 spans 0 to 39"):
        wave.add_sources([[5, 5], [bad, 5]], np.ones(4))
    wave.step(4)
    assert wave.field.norm() == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("positions", "wavelets", "cause"),
    [
        ([[1, 2, 3]], [[1]], r"shape \(1, 3\), but \(n, 2\)"),
        ([[1, 2]], [[1], [2]], r"shape \(2, 1\), but \(1, samples\)"),
        ([[1, 2]], [[0, np.nan]], r"nan at \(0, 1\)"),
        ([[1, 2]], [[1e300]], "too large for float32"),
        ([[1, 2], [3, 4]], [[1, 2], [3]], "not a number or a regular array"),
    ],
)
def test_bad_sources_are_refused(positions, wavelets, cause):
    with pytest.raises(ValueError, match=cause):
        plane().add_sources(positions, wavelets)


@pytest.mark.slow
@pytest.mark.parametrize("schedule", ["pointwise", "wavefront"])
@pytest.mark.parametrize("position", [(20, 20), (19.5, 20.3)])
def test_64_sources_in_one_cell_are_64_times_one(position, schedule):
    def solve(count):
        wave = plane(schedule=schedule)
        wave.add_sources([position] * count, st.ricker(0.1, wave.dt, 60))
        wave.step(60)
        return wave.field.read()

    many, one = solve(64), solve(1)
    np.testing.assert_allclose(many, 64 * one, rtol=0, atol=1e-5 * np.abs(many).max())
    np.testing.assert_array_equal(solve(64), many)


@pytest.mark.slow
def test_receivers_half_a_cell_apart_are_the_adjoint_of_sources_there():
    rng = np.random.default_rng(4)
    positions = np.column_stack([np.arange(0, 39.1, 0.5), np.full(79, 1.25)])
    amounts, values = rng.normal(size=(79, 1)), rng.normal(size=(40, 40))

    def inject():
        wave = st.Wave(st.Field(st.Grid((40, 40)), dtype="float64"), velocity=1, time_order=2)
        wave.add_sources(positions, amounts)
        wave.step(1)
        return wave.field.read() / wave.dt**2

    assert np.sum(inject() * values) == pytest.approx(amounts[:, 0] @ sample(st.Grid((40, 40)), values, positions))
    np.testing.assert_array_equal(inject(), inject())


@pytest.mark.slow
@pytest.mark.parametrize("schedule", ["pointwise", "wavefront"])
def test_no_sources_no_receivers_and_no_steps_all_work(schedule):
    wave = plane(schedule=schedule)
    wave.add_sources([], [])
    wave.add_sources(np.empty((0, 2)), np.empty((0, 9)))
    wave.add_sources([[3, 3]], [[]])
    nobody, line = wave.add_receivers([]), wave.add_receivers([[3, 3]])
    wave.step(0)
    assert (wave.time, nobody.traces.shape, line.traces.shape) == (0, (0, 0), (1, 0))
    wave.step(5)
    assert (nobody.traces.shape, line.traces.shape, wave.field.norm()) == ((0, 5), (1, 5), 0)


@pytest.mark.slow
def test_drained_traces_join_up_to_the_whole():
    wave = plane()
    wave.add_sources([20.5, 20], st.ricker(0.1, wave.dt, 60))
    kept, drained = (wave.add_receivers([[22, 23.4], [10, 12]]) for _ in range(2))
    parts = []
    for steps in 30, 0, 700:
        wave.step(steps)
        parts.append(drained.drain())
    assert [part.shape[1] for part in parts] == [30, 0, 700]
    assert np.abs(kept.traces).max() > 0.01
    np.testing.assert_array_equal(np.hstack(parts), kept.traces)


def test_cleared_sources_fall_silent_and_traces_outlive_their_solver():
    heat = st.Heat(st.Field(st.Grid(9), dtype="float64"), diffusivity=0, dt=0.5)
    heat.add_sources([4], np.ones(100))
    line = heat.add_receivers([4])
    heat.step(2)
    heat.clear_sources()
    heat.step(2)
    del heat
    assert line.traces.tolist() == [[0, 0.5, 1, 1]]


def test_a_source_under_a_free_surface_has_its_mirror_image():
    """The grid is too coarse for a cell at 6 m, so the image has to come from the folded weights."""
    velocity, dt, steps = 1500, 1e-3, 800
    boundary = [st.Fixed(0), st.Fixed(0), (st.FreeSurface(), st.Fixed(0))]
    wave = st.Wave(
        st.Field(st.Grid((81, 81, 50), spacing=20), dtype="float64", boundary=boundary), velocity=velocity, dt=dt
    )
    wave.add_sources([800, 800, 6], st.ricker(8, dt, steps, delay=0.2))
    receiver = np.array([900, 840, 300])
    line = wave.add_receivers(receiver)
    wave.step(steps)
    exact = 0
    for sign in 1, -1:
        distance = np.linalg.norm(receiver - [800, 800, 6 * sign])
        exact = exact + sign * st.ricker(8, dt, steps, delay=0.2 + distance / velocity) / (4 * np.pi * distance)
    assert np.abs(line.traces[0] - exact).max() < 0.02 * np.abs(exact).max()


def test_ricker_follows_its_formula():
    x = np.pi * 8 * (np.arange(100) * 0.004 - 0.2)
    np.testing.assert_allclose(st.ricker(8, 0.004, 100, delay=0.2), (1 - 2 * x**2) * np.exp(-(x**2)), atol=1e-15)
    for bad in (0, 0.004, 9), (8, -1, 9), (8, 0.004, -1), (np.nan, 0.004, 9):
        with pytest.raises(ValueError, match="positive"):
            st.ricker(*bad)
