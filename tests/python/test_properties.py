"""Every fast path against the plain one, over seeded random problems."""

import numpy as np
import pytest

from problems import QUICK, Problem, every_order

FAMILIES = [pytest.param(family, 25, id=str(family)) for family in QUICK] + [
    pytest.param(family, 60, id=f"sweep-{family}", marks=pytest.mark.full) for family in every_order()
]


@pytest.mark.slow
@pytest.mark.parametrize(("family", "count"), FAMILIES)
def test_pointwise_equals_a_plain_loop_to_rounding(family, count):
    for seed in range(family.afford(count)):
        problem = Problem(family, seed)
        expected = problem.solve_plainly()
        rounding = 400 * np.finfo(family.dtype).eps * max(np.abs(expected[0]).max(), 1)
        for ours, plain in zip(problem.solve(schedule="pointwise"), expected, strict=True):
            np.testing.assert_allclose(ours, plain, rtol=0, atol=rounding, err_msg=f"seed {seed}")


@pytest.mark.slow
@pytest.mark.parametrize(("family", "count"), FAMILIES)
def test_wavefront_equals_pointwise_bit_for_bit_however_it_is_tiled(family, count):
    for seed in range(family.afford(2 * count)):
        problem = Problem(family, seed)
        expected = problem.solve(schedule="pointwise")
        for tiling in None, problem.draw_tiling(), problem.draw_tiling():
            results = problem.solve(schedule="wavefront", tiling=tiling, merged=True)
            for ours, pointwise in zip(results, expected, strict=True):
                assert ours.tobytes() == pointwise.tobytes(), f"seed {seed} with {tiling}"
