"""Seeded random stencils against NumPy, and every schedule and storage against the pointwise schedule."""

import numpy as np
import pytest

from random_stencils import Case, Program
from test_conformance import skip_what_the_device_lacks


def programs(quick, slow, full, dtype=None):
    marks = [()] * quick + [pytest.mark.slow] * slow + [pytest.mark.full] * full
    return [pytest.param(Program(seed, dtype), marks=mark) for seed, mark in enumerate(marks)]


def assert_same_bits(case, expected, **options):
    for ours, pointwise in zip(case.solve(merged=True, **options), expected, strict=True):
        np.testing.assert_array_equal(ours, pointwise, err_msg=f"{case.program.stages} with {options}")
        assert ours.tobytes() == pointwise.tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("program", programs(4, 6, 30), ids=str)
def test_a_random_stencil_equals_numpy_and_has_the_same_bits_on_every_schedule(program):
    skip_what_the_device_lacks(program, "buffer")
    for seed in range(12):
        case = Case(program, seed)
        expected, pointwise = case.solve_plainly(), case.solve(schedule="pointwise")
        rounding = 100 * np.finfo(program.dtype).eps * max(np.abs(expected[0]).max(), 1)
        for ours, plain in zip(pointwise, expected, strict=True):
            np.testing.assert_allclose(ours, plain, rtol=0, atol=rounding, err_msg=f"seed {seed}: {program.stages}")
        assert_same_bits(case, pointwise, schedule="wavefront")
        assert_same_bits(case, pointwise, schedule="wavefront", tiling=case.draw_tiling())
        if program.ndim > 1:
            assert_same_bits(case, pointwise, schedule="march", tiling=case.draw_march(3))


@pytest.mark.parametrize("program", programs(0, 3, 9, "float32"), ids=str)
def test_a_random_stencil_has_the_same_bits_in_images(program):
    storage = ["image", "image_array"][program.seed % 2]
    skip_what_the_device_lacks(program, storage)
    for seed in range(4):
        case = Case(program, seed)
        pointwise = case.solve(schedule="pointwise")
        assert_same_bits(case, pointwise, storage=storage, schedule="pointwise")
        if program.ndim > 1:
            assert_same_bits(case, pointwise, storage=storage, schedule="march", tiling=case.draw_march(2))


@pytest.mark.slow
@pytest.mark.parametrize("program", programs(1, 2, 9, "float16"), ids=str)
def test_a_random_stencil_in_float16_is_close_to_numpy_and_has_the_same_bits_on_every_schedule(program):
    for seed in range(6):
        case = Case(program, seed)
        expected, pointwise = case.solve_plainly(), case.solve(schedule="pointwise")
        rounding = 8 * np.finfo("float16").eps * max(np.abs(expected[0]).max(), 1)
        for ours, plain in zip(pointwise, expected, strict=True):
            np.testing.assert_allclose(ours, plain, rtol=0, atol=rounding, err_msg=f"seed {seed}: {program.stages}")
        assert_same_bits(case, pointwise, schedule="wavefront", tiling=case.draw_tiling())
        if program.ndim > 1:
            assert_same_bits(case, pointwise, schedule="march", tiling=case.draw_march(3))
