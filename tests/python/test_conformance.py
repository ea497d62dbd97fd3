"""Every model, storage, schedule, type and number of axes, against the pointwise schedule on buffers."""

import itertools

import numpy as np
import pytest

import libstencil as st
from pairs import cover_pairs
from problems import Family, Problem, every_order

DTYPES = ("float32", "float16", "float64")
STORAGES = ("buffer", "image", "image_array")
SCHEDULES = ("pointwise", "wavefront", "march")
LONGEST = {1: [120], 2: [30, 60], 3: [14, 14, 36]}


def families():
    """Each model in each type and number of axes. A wave's order and layers take turns."""
    for turn, (dtype, ndim) in enumerate(itertools.product(DTYPES, (1, 2, 3))):
        yield Family(ndim, dtype)
        order = [8, 2, 4, 4, 8, 2, 2, 4, 8][turn]
        yield Family(ndim, dtype, order, equal_spacing=turn % 2 == 0, layered=(turn // 2 % ndim,))
    yield Family(2, "float32", 4, layered=(1,), time_order=4)
    yield Family(2, "float16", 2, layered=(0,), time_order=4)


def refusal(family, storage, schedule):
    """Words of the message, for the only combinations that a device with images may refuse."""
    if storage != "buffer" and family.dtype == "float64":
        return "no images of float64: use buffer storage"
    if storage != "buffer" and schedule == "wavefront":
        return "use buffer storage, or the pointwise or march schedule"
    return "a march needs two or three axes" if schedule == "march" and family.ndim == 1 else None


def skip_what_the_device_lacks(family, storage):
    capabilities = st.Context().devices[0].capabilities
    if (family.dtype == "float64" and "float64" not in capabilities) or (
        storage != "buffer" and "images" not in capabilities
    ):
        pytest.skip("the device lacks the type or the storage")


def check(family, storage, schedule, seeds, steps=None, longest=LONGEST):
    """A march takes `steps` in small groups, or without them its own choices."""
    skip_what_the_device_lacks(family, storage)
    for seed in range(family.afford(seeds)):
        problem = Problem(family, seed, longest=longest[family.ndim])
        expected = problem.solve(storage="buffer", schedule="pointwise")
        assert np.isfinite(expected[0]).all()
        tiling = problem.draw_tiling() if schedule == "wavefront" else None
        if schedule == "march" and steps:
            tiling = problem.draw_march(steps)
        results = problem.solve(storage=storage, schedule=schedule, tiling=tiling, merged=True)
        for ours, plain in zip(results, expected, strict=True):
            np.testing.assert_array_equal(ours, plain, err_msg=f"seed {seed} with {tiling}")
            assert ours.tobytes() == plain.tobytes(), f"seed {seed} with {tiling}"


def features(family, storage, schedule):
    return family.order is None, family.ndim, family.dtype, storage == "buffer", schedule


def combinations():
    """A refusal compiles nothing, and pointwise on buffers is what the others are held to. Each of heat's problems can
    need kernels of its own, so a quick case has only the first."""
    cases = list(itertools.product(families(), STORAGES, SCHEDULES))
    allowed = [case for case in cases if not refusal(*case)]
    quick = cover_pairs([case for case in allowed if case[1:] != ("buffer", "pointwise")], features)
    quick += [case for case in cases if refusal(*case)]
    return [(*case, 1) for case in quick] + [pytest.param(*case, 12, marks=pytest.mark.slow) for case in allowed]


@pytest.mark.parametrize(("family", "storage", "schedule", "seeds"), combinations(), ids=str)
def test_each_combination_gives_the_same_bits_or_is_refused_with_an_alternative(family, storage, schedule, seeds):
    if words := refusal(family, storage, schedule):
        skip_what_the_device_lacks(family, storage)
        with pytest.raises(ValueError, match=words):
            Problem(family, 0).create(storage=storage, schedule=schedule)
    else:
        check(family, storage, schedule, seeds, steps=1 + (STORAGES.index(storage) + family.ndim) % 3)


@pytest.mark.slow
@pytest.mark.parametrize("avoided", ["read_write_images", "single_channel_images"])
@pytest.mark.parametrize(
    ("family", "schedule"),
    [(Family(2, "float32", 2, layered=(1,)), "march"), (Family(3, "float32"), "pointwise")],
    ids=str,
)
def test_the_other_forms_of_an_image_array_give_the_same_bits(monkeypatch, avoided, family, schedule):
    skip_what_the_device_lacks(family, "image_array")
    monkeypatch.setenv("STENCIL_AVOID", avoided)
    words = {"read_write_images": "the levels apart", "single_channel_images": "four cells in a texel"}[avoided]
    tiling = Problem(family, 0).draw_march(2) if schedule == "march" else None
    assert words in Problem(family, 0).create(storage="image_array", schedule=schedule, tiling=tiling).describe()
    check(family, "image_array", schedule, 12, steps=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "family",
    [Family(ndim, "float32", order, varying=bool(order), equal_spacing=True) for ndim in (2, 3) for order in (None, 8)]
    + [pytest.param(family, marks=pytest.mark.full) for family in every_order() if family.ndim > 1],
    ids=str,
)
def test_a_march_with_its_own_choices_gives_the_same_bits(family):
    check(family, "buffer", "march", 20, longest={2: [150, 600], 3: [60, 40, 70]})


@pytest.mark.slow
def test_a_march_on_a_large_grid_gives_the_same_bits():
    """From 2^20 cells, addresses are compiled in."""
    values = np.random.default_rng(0).uniform(1, 2, (1030, 1040))
    fields = [st.Field(st.Grid(values.shape), values, boundary=st.Absorbing(4)) for _ in range(2)]
    for u, schedule in zip(fields, ("pointwise", "march"), strict=True):
        st.Wave(u, velocity=values, order=4, schedule=schedule).step(7)
    assert fields[0].read().tobytes() == fields[1].read().tobytes()


@pytest.mark.full
@pytest.mark.parametrize("order", [2, 4])
def test_the_largest_march_that_can_be_asked_for_is_made_to_fit(order):
    problem = Problem(Family(3, "float64", order, layered=(0, 1, 2)), 1, longest=[5, 5, 5])
    ours = problem.solve(schedule="march", tiling=st.Tiling(steps=99, block=999))
    assert ours[0].tobytes() == problem.solve(schedule="pointwise")[0].tobytes()


@pytest.mark.full
@pytest.mark.parametrize("steps", [1, 2, 4])
@pytest.mark.parametrize(("ndim", "order"), list(itertools.product((2, 3), (None, 2, 4))))
@pytest.mark.parametrize(("dtype", "storage"), [("float32", "buffer"), ("float16", "image")])
def test_a_march_of_several_steps_gives_the_same_bits_over_many_problems(dtype, storage, ndim, order, steps):
    layered = (ndim - 1,) if order == 2 else ()
    check(Family(ndim, dtype, order, layered=layered), storage, "march", 80, steps)
