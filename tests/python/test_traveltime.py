"""First arrivals, against formulas."""

import numpy as np
import pytest

import libstencil as st


def distances(grid, position):
    return np.sqrt(sum((x - at) ** 2 for x, at in zip(grid.coordinates(), position, strict=True)))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("shape", "spacing", "position", "slope"),
    [
        ((301,), (10,), (333,), (0.8,)),
        ((301, 151), (10, 10), (1500, 0), (0, 0.8)),
        ((151, 201), (20, 10), (1003.3, 47.1), (0.1, 1)),
        ((101, 61), (25, 25), (0, 0), (0, 1.2)),
        ((61, 51, 41), (20, 25, 15), (610, 413, 22), (0.1, -0.1, 1)),
    ],
)
def test_times_in_a_linear_gradient_follow_the_formula(shape, spacing, position, slope, dtype):
    grid = st.Grid(shape, spacing=spacing)
    velocity = 1500 + sum(g * x for g, x in zip(slope, grid.coordinates(), strict=True))
    at_source, g, r = 1500 + np.dot(slope, position), np.linalg.norm(slope), distances(grid, position)
    exact = np.arccosh(1 + (g * r) ** 2 / (2 * at_source * velocity)) / g
    times = st.traveltime(grid, velocity, position, dtype=dtype)
    counted = r > 5 * min(spacing)
    assert times.dtype == dtype
    assert abs(times[counted] / exact[counted] - 1).max() < 0.01


def test_times_in_one_material_are_distances_over_the_velocity():
    grid, position = st.Grid((40, 30, 20), spacing=(1, 2, 3), origin=-10), (3.3, 7.7, -10)
    assert st.traveltime(grid, 4, position) == pytest.approx(distances(grid, position) / 4, rel=1e-5)


def test_a_head_wave_comes_first_far_from_the_source():
    grid = st.Grid((600, 80), spacing=5)
    x, z = grid.coordinates()
    times = st.traveltime(grid, np.where(z + 0 * x < 200, 1500, 3000), (0, 0))[:, 0]
    head = x[:, 0] / 3000 + 2 * 197.5 * np.sqrt(1500**-2.0 - 3000**-2.0)
    assert times == pytest.approx(np.minimum(x[:, 0] / 1500, head), rel=0.01)


def test_times_through_a_maze_converge_to_the_shortest_path():
    """Each bend takes more sweeps. The walls are a cell thick, and their ends diffract, which converges slowly."""
    errors = []
    for n in (10, 40):
        velocity = np.ones((10 * n + 1, 10 * n + 1))
        velocity[n : -1 : 2 * n, : 9 * n] = velocity[2 * n : -1 : 2 * n, n + 1 :] = 1e-4
        time = st.traveltime(st.Grid(velocity.shape, spacing=1 / n), velocity, (0, 0))[-1, 0]
        errors.append(time / (2 * np.hypot(1, 9) + 8 * np.hypot(1, 8)) - 1)
    assert 0 < errors[1] < errors[0] / 3 < 0.02


@pytest.mark.parametrize(
    ("velocity", "position", "message"),
    [
        (0, (1, 1), "velocity.* 0"),
        (np.full((8, 9), np.nan), (1, 1), "velocity.*nan"),
        (np.ones((9, 8)), (1, 1), r"velocity.*\(9, 8\)"),
        (1, (1, 9), "outside the grid: axis 1"),
        (1, (1, 1, 1), r"position has shape \(3,\)"),
        (1, [(1, 1), (2, 2)], "position holds 2 points"),
    ],
)
def test_bad_input_is_refused_with_its_cause(velocity, position, message):
    with pytest.raises(ValueError, match=message):
        st.traveltime(st.Grid((8, 9)), velocity, position)
