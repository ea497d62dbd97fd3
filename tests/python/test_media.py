"""Waves with real materials give the same bits on every schedule, and through a checkpoint."""

import numpy as np
import pytest

import libstencil as st
from real_media import KINDS, Problem


@pytest.mark.parametrize(
    "kind", [KINDS[0], *(pytest.param(kind, marks=pytest.mark.slow) for kind in KINDS[1:])], ids=str
)
def test_the_wavefront_and_a_checkpoint_keep_the_plain_schedules_bits(kind, tmp_path):
    for seed in range(6):
        problem = Problem(kind, seed)
        expected = problem.solve(schedule="pointwise", save=tmp_path / "run")
        assert np.abs(expected[1]).max() > 0 or seed % 2 == 0
        tiling = st.Tiling(steps=int(problem.rng.integers(1, 6)), tiles=2, block=int(problem.rng.integers(3, 20)))
        for options in {}, {"tiling": tiling}, {"load": tmp_path / "run"}:
            for found, plain in zip(problem.solve(schedule="wavefront", **options), expected, strict=True):
                np.testing.assert_array_equal(found, plain, err_msg=f"seed {seed}, {options}")


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS[:7], ids=str)
def test_the_march_keeps_the_plain_schedules_bits(kind):
    for seed in range(2):
        problem = Problem(kind, seed)
        for found, plain in zip(problem.solve(schedule="march"), problem.solve(schedule="pointwise"), strict=True):
            np.testing.assert_array_equal(found, plain, err_msg=f"seed {seed}")


@pytest.mark.parametrize(
    "kind", [KINDS[0], *(pytest.param(k, marks=pytest.mark.slow) for k in KINDS[1:4] + KINDS[6:7])], ids=str
)
def test_layers_that_were_left_to_their_default_follow_a_checkpoint(kind, tmp_path):
    for seed in range(2):
        problem = Problem(kind, seed)
        expected = problem.solve(save=tmp_path / "run")
        problem.forget_widths()
        for found, saved in zip(problem.solve(load=tmp_path / "run"), expected, strict=True):
            np.testing.assert_array_equal(found, saved, err_msg=f"seed {seed}")


@pytest.mark.slow
def test_maxwell_takes_its_fields_and_its_step_from_a_checkpoint(tmp_path):
    def go_on(light):
        light.fields["e2"].write(np.hanning(30))
        light.step(40)
        return [field.read() for field in light.fields.values()]

    grid = st.Grid((20, 30))
    saved, loaded = st.Maxwell(grid, boundary=st.Absorbing(5), dt=1e-9), st.Maxwell(grid)
    saved.fields["h2"].write(np.hanning(30))
    saved.step(9)
    saved.save(tmp_path / "run")
    loaded.load(tmp_path / "run")
    assert (loaded.dt, loaded.layers, list(loaded.to_xarray())) == (1e-9, [(5, 5)] * 2, ["e0", "e1", "h2"])
    expected = go_on(saved)
    np.testing.assert_array_equal(go_on(loaded), expected)
    # It now has a set that the file lacks.
    loaded.load(tmp_path / "run")
    np.testing.assert_array_equal(go_on(loaded), expected)


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda grid, a: st.Elastic(grid, vp=2 * a, vs=a, density=a, boundary=st.Symmetric(), dt=0.01), 72),
        (lambda grid, a: st.Maxwell(grid, permittivity=a, permeability=a, conductivity=a, boundary=st.Conductor()), 48),
    ],
    ids=["elastic", "maxwell"],
)
@pytest.mark.slow
def test_a_cell_takes_few_bytes(make, limit):
    grid = st.Grid((200, 200, 200))
    assert make(grid, np.random.default_rng(0).uniform(1, 2, grid.shape).astype("float32")).memory < limit * 200**3
