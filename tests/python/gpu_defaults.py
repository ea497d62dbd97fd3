"""What a device does when nothing is chosen, against plain loops. tests/gpu/run takes these first."""

from pathlib import Path

import numpy as np
import pytest

import random_flows
from problems import Family, Problem

FAMILIES = [
    Family(3, "float32", varying=False, equal_spacing=True),
    Family(3, "float32", 8, equal_spacing=True),
    Family(3, "float32", 8, equal_spacing=True, layered=(0, 1, 2)),
    Family(2, "float32"),
    Family(2, "float32", 8, equal_spacing=True, layered=(0, 1)),
    Family(2, "float32", 8, equal_spacing=True, layered=(0, 1), time_order=4),
]


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_heat_and_waves_equal_a_plain_loop_and_have_the_bits_of_pointwise(family: Family) -> None:
    for seed in range(3):
        problem = Problem(family, seed, longest={2: [60, 300], 3: [20, 24, 70]}[family.ndim])
        expected = problem.solve_plainly()
        rounding = 400 * np.finfo("float32").eps * max(np.abs(expected[0]).max(), 1)
        for ours, pointwise, plain in zip(problem.solve(), problem.solve(schedule="pointwise"), expected, strict=True):
            np.testing.assert_allclose(ours, plain, rtol=0, atol=rounding, err_msg=f"seed {seed}")
            assert ours.tobytes() == pointwise.tobytes(), f"seed {seed}"


def test_a_flow_equals_a_plain_loop(tmp_path: Path) -> None:
    flow = random_flows.Flow(random_flows.Family(("pp", "sw", "io"), "float32", forced=True), 0, longest=[4, 4, 5])
    flow.inputs["solid"] = flow.draw_solid(0.15)
    units = np.reshape([flow.speed] * 3 + [flow.pressure], (-1, 1, 1, 1))
    np.testing.assert_allclose(
        flow.solve(tmp_path / "run")[0] / units, flow.solve_plainly()[0] / units, rtol=0, atol=3e-7
    )
