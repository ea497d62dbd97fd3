"""Problems small enough for a simulated device. tests/run --full runs them under Oclgrind, which reports any race."""

import numpy as np
import pytest

from problems import QUICK, Problem


@pytest.mark.parametrize("family", QUICK, ids=str)
def test_both_schedules_equal_a_plain_loop(family):
    for seed in range(3):
        problem = Problem(family, seed, longest={1: [90], 2: [20, 40], 3: [8, 8, 12]}[family.ndim])
        expected = problem.solve_plainly()
        rounding = 400 * np.finfo(family.dtype).eps * max(np.abs(expected[0]).max(), 1)
        pointwise = problem.solve(schedule="pointwise")
        wavefront = problem.solve(schedule="wavefront", tiling=problem.draw_tiling(), merged=True)
        for plain, first, second in zip(expected, pointwise, wavefront, strict=True):
            np.testing.assert_allclose(first, plain, rtol=0, atol=rounding, err_msg=f"seed {seed}")
            assert first.tobytes() == second.tobytes(), f"seed {seed}"
