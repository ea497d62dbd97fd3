"""Problems small enough for a simulated device. tests/run runs them under Oclgrind, which reports any race."""

import numpy as np
import pytest

import gpu_problems
import libstencil as st
import random_flows
import real_media
from problems import QUICK, Family, Problem
from random_stencils import Case, Program

LONGEST = {1: [90], 2: [20, 40], 3: [8, 8, 12]}
TINY = {1: [40], 2: [9, 20], 3: [5, 6, 9]}


@pytest.mark.full
@pytest.mark.parametrize("family", QUICK, ids=str)
def test_pointwise_and_wavefront_equal_a_plain_loop(family):
    for seed in range(3):
        problem = Problem(family, seed, longest=LONGEST[family.ndim])
        expected = problem.solve_plainly()
        rounding = 400 * np.finfo(family.dtype).eps * max(np.abs(expected[0]).max(), 1)
        pointwise = problem.solve(schedule="pointwise")
        wavefront = problem.solve(schedule="wavefront", tiling=problem.draw_tiling(), merged=True)
        for plain, first, second in zip(expected, pointwise, wavefront, strict=True):
            np.testing.assert_allclose(first, plain, rtol=0, atol=rounding, err_msg=f"seed {seed}")
            assert first.tobytes() == second.tobytes(), f"seed {seed}"


@pytest.mark.parametrize(
    ("family", "storage", "schedule", "steps", "avoided"),
    [
        (Family(1, "float16", 4, layered=(0,)), "image", "pointwise", None, ""),
        (Family(2, "float16", 4, layered=(1,)), "buffer", "wavefront", None, ""),
        (Family(3, "float32", 4), "buffer", "wavefront", None, ""),
        (Family(2, "float32"), "buffer", "march", 3, ""),
        (Family(2, "float64", 8, layered=(0,)), "buffer", "march", 1, ""),
        (Family(2, "float16", 2, layered=(1,)), "image", "march", 2, "single_channel_images"),
        (Family(2, "float32", 4), "image_array", "pointwise", None, ""),
        (Family(3, "float32", 2), "image_array", "march", 2, ""),
        (Family(3, "float16"), "image", "march", 1, ""),
        (Family(3, "float32", 4), "buffer", "march", 1, ""),
    ],
    ids=str,
)
def test_each_storage_and_schedule_equals_pointwise(monkeypatch, family, storage, schedule, steps, avoided):
    monkeypatch.setenv("STENCIL_AVOID", avoided)
    for seed in range(2):
        problem = Problem(family, seed, longest=TINY[family.ndim])
        problem.steps = [min(count, 4) for count in problem.steps]
        tiling = problem.draw_march(steps) if steps else problem.draw_tiling() if schedule == "wavefront" else None
        results = problem.solve(storage=storage, schedule=schedule, tiling=tiling, merged=True)
        for ours, plain in zip(results, problem.solve(schedule="pointwise"), strict=True):
            assert ours.tobytes() == plain.tobytes(), f"seed {seed}"


@pytest.mark.parametrize("seed", [0, 3, *(pytest.param(seed, marks=pytest.mark.full) for seed in (1, 2, 6, 8))])
def test_a_random_stencil_has_the_same_bits_on_every_schedule(seed):
    program = Program(seed)
    case = Case(program, 0, longest=TINY[program.ndim])
    case.steps = [min(count, 2) for count in case.steps]
    pointwise = case.solve(schedule="pointwise")
    for schedule, tiling in [("wavefront", case.draw_tiling()), ("march", case.draw_march(2))][: program.ndim]:
        for ours, plain in zip(case.solve(schedule=schedule, tiling=tiling), pointwise, strict=True):
            assert ours.tobytes() == plain.tobytes()


@pytest.mark.parametrize("schedule", ["wavefront", "march"])
def test_a_yee_grid_is_updated_in_place_without_a_race(schedule):
    tiling = st.Tiling(steps=2, tiles=(2, 2)) if schedule == "wavefront" else None
    ours = gpu_problems.yee_grid(schedule=schedule, tiling=tiling)
    np.testing.assert_array_equal(ours, gpu_problems.yee_grid_on_pointwise())


@pytest.mark.parametrize("kind", [real_media.KINDS[n] for n in (0, 3, 6)], ids=str)
def test_waves_in_real_media_have_no_race(kind):
    problem = real_media.Problem(kind, 1, longest=(12, 16))
    problem.steps = [2, 2]
    pointwise = problem.solve(schedule="pointwise")[0]
    for options in {"schedule": "wavefront", "tiling": st.Tiling(tiles=2, block=5)}, {"schedule": "march"}:
        assert problem.solve(**options)[0].tobytes() == pointwise.tobytes()


@pytest.mark.parametrize("periodic", [False, True])
def test_strips_of_several_steps_stay_within_their_arrays(periodic):
    def run(**options):
        side = st.Periodic() if periodic else st.Dirichlet(1)
        u = st.Field(st.Grid((7, 7, 23)), gpu_problems.noise(7, 7, 23), boundary=side)
        st.Heat(u, diffusivity=gpu_problems.noise(7, 7, 23), **options).step(3)
        return u.read()

    marched = run(schedule="march", tiling=st.Tiling(steps=2, block=(3, 4, 12)))
    np.testing.assert_array_equal(marched, run(schedule="pointwise"))


def test_multigrid_has_no_race():
    """A grid of fewer cells would be solved on the host."""
    u = st.Field(st.Grid((6, 701)), boundary=[(st.Dirichlet(0), st.Convection(1e9, 6)), st.Periodic()])
    assert st.Heat(u, diffusivity=1).steady(tolerance=1e-3)
    np.testing.assert_allclose(u.read(), np.arange(0.5, 6)[:, None] + np.zeros(701), atol=1e-2)


def test_formulas_equal_numpy():
    a = np.random.default_rng(0).integers(0, 9, (2, 3, 150)).astype("float32")
    fields = {"a": st.Field(st.Grid(a.shape), a)}
    st.map(fields["a"], "a * a + coord(2)", fields=fields)
    expected = a * a + np.arange(150)
    assert st.reduce("a", fields=fields) == expected.sum()
    np.testing.assert_array_equal(st.where("a > 90", fields=fields), np.argwhere(expected > 90))


@pytest.mark.parametrize("shape", [(7, 9), pytest.param((5, 4, 6), marks=pytest.mark.full)], ids=str)
def test_a_survey_gives_the_same_images_on_every_schedule(shape):
    random, ndim = np.random.default_rng(0), len(shape)
    velocity, data = random.uniform(1, 1.2, shape), random.normal(size=(1, 2, 8))
    shot = st.Grid(shape), np.full(ndim, 1.5), random.uniform(0, 3, (2, ndim)), random.normal(size=8), 0.4
    boundary = [st.Fixed()] * (ndim - 1) + [(st.FreeSurface(), st.Absorbing(2))]
    results = []
    for schedule in ("pointwise", "wavefront", "march"):
        survey = st.Survey(*shot, order=2, boundary=boundary, schedule=schedule)
        results.append([survey.migrate(velocity, data), survey.born(velocity, velocity)])
        if schedule != "wavefront":
            results[-1] += [survey.kirchhoff(velocity, data), survey.demigrate(velocity, velocity)]
        for found, plain in zip(results[-1], results[0], strict=False):
            np.testing.assert_allclose(found, plain, rtol=0, atol=1e-5 * abs(plain).max())


def test_an_adjoint_has_no_race_on_any_schedule():
    def find(schedule):
        u = st.Field(st.Grid((7, 9)), 1, boundary=[st.Periodic(), (st.FreeSurface(), st.Absorbing(2))])
        wave = st.Wave(u, velocity=np.ones(u.shape), order=2, dt=0.4, schedule=schedule)
        wave.add_sources((1.5, 2), [1, 2])
        line = wave.add_receivers((3, 2.5))
        return wave.record(4).gradient({line: np.ones((1, 4)), u: np.ones(u.shape)}, "velocity")["velocity"]

    plain = find("pointwise")
    for schedule in "wavefront", "march":
        np.testing.assert_allclose(find(schedule), plain, rtol=0, atol=1e-5 * abs(plain).max())


@pytest.mark.parametrize(
    "family",
    [random_flows.QUICK[0], *(pytest.param(random_flows.QUICK[n], marks=pytest.mark.full) for n in (1, 3))],
    ids=str,
)
def test_a_fluid_streams_in_place_without_a_race(family, tmp_path):
    flow = random_flows.Flow(family, 1, longest=TINY[len(family.sides)])
    flow.steps = [2, 1, 2]
    pointwise = flow.solve(tmp_path / "run", schedule="pointwise")
    tiled = flow.solve(tmp_path / "run", tiling=st.Tiling(steps=2, tiles=2, block=3), schedule="wavefront")
    assert tiled[0].tobytes() == pointwise[0].tobytes()
