"""Leaving out the cells that hold zeros changes no bit. The pointwise schedule computes them all."""

import math
import sys
from unittest.mock import ANY

import numpy as np
import pytest

import libstencil as st
from outside import run
from stand_in import stand_in

slow = pytest.mark.slow
SCHEDULES = [None, pytest.param("march", marks=slow)]


def large(*shape):
    """The first axis grows with the device, since a grid with few cells for each core is always computed whole."""
    cells = st.Context().devices[0].compute_units << 17
    return (max(shape[0], -(-cells // math.prod(shape[1:]))), *shape[1:])


def assert_alike(play, schedule, skips):
    """`play` takes a solver's options, and yields the solver after each run of steps. `skips` is for each of those."""
    skipped = []
    for ours, plain in zip(play(schedule=schedule), play(schedule="pointwise"), strict=True):
        skipped.append("quiet:" in ours.describe())
        assert "quiet:" not in plain.describe()
        for name, field in ours.fields.items():
            assert field.read().tobytes() == plain.fields[name].read().tobytes(), (name, len(skipped))
        if hasattr(ours, "line"):
            assert ours.line.traces.tobytes() == plain.line.traces.tobytes(), len(skipped)
    assert skipped == skips


def shot(shape, boundary, dtype=None, **options):
    velocity = np.random.default_rng(0).uniform(1500, 2500, shape[-1]) * np.ones(shape)
    wave = st.Wave(
        st.Field(st.Grid(shape, spacing=5.0), boundary=boundary, dtype=dtype), velocity=velocity, dt=9e-4, **options
    )
    wave.add_sources([52.0] * len(shape), st.ricker(25.0, wave.dt, 90))
    wave.line = wave.add_receivers(np.linspace(0, 5.0 * (np.array(shape) - 1), 40))
    return wave


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_shot_keeps_its_bits_through_all_that_a_caller_can_change(schedule, tmp_path):
    shape = large(600, 500)
    far = tuple(np.array(shape) - 9)

    def play(**options):
        wave = shot(shape, [st.Absorbing(10), (st.FreeSurface(), st.Absorbing(10))], **options)
        wave.step(5)
        yield wave
        for steps in 45, 1, 1, 13:
            wave.step(steps)
            yield wave
        wave.save(tmp_path / "near")
        wave.field.write(1, box=np.s_[200:201, 300:301])
        wave.step(40)
        yield wave
        wave.save(tmp_path / "wider")
        for name in "near", "wider":
            wave.load(tmp_path / name)
            wave.step(33)
            yield wave
        wave.reset()
        wave.field.write(0)
        for _ in wave.snapshots(70, every=10):
            pass
        yield wave
        wave.add_sources(5.0 * np.array(far), st.ricker(25.0, wave.dt, 90))
        wave.step(40)
        yield wave

    assert_alike(play, schedule, [False, *[True] * 8, False])


@slow
@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize(
    ("shape", "boundary", "options"),
    [
        ((170, 41, 45), st.Absorbing(6), {}),
        ((400, 700), [st.Neumann(0), st.Periodic()], {"time_order": 4}),
        ((300, 900), [st.Periodic(), st.Absorbing(8)], {"dtype": "float16"}),
        ((150, 20, 100), [st.Dirichlet(0), st.Periodic(), st.Fixed(0)], {"dtype": "float64", "order": 2}),
    ],
    ids=["layers", "fourth_order", "float16", "float64"],
)
@pytest.mark.filterwarnings("ignore::libstencil.InputWarning")
def test_every_kind_of_wave_keeps_its_bits(schedule, shape, boundary, options):
    def play(**more):
        wave = shot(large(*shape), boundary, **options, **more)
        # Each new scale of float16 begins the count anew, and those end with the wavelet.
        for steps in (160 if "16" in options.get("dtype", "") else 33), 40:
            wave.step(steps)
            yield wave
        # What the first run has left in arrays and halos must not reach the second.
        wave.field.write(1e-3)
        wave.step(20)
        wave.reset()
        wave.field.write(0)
        wave.step(70)
        yield wave

    assert_alike(play, schedule, [True, True, ANY])


RULES = {
    "a_front": ("u_next = u + laplace(u) / 8 + u * (1 - u) / 4 + k; v_next = v / 2 + u;", [True, False]),
    "a_blinker": ("u_next = 1 - u; v_next = u(1, 0) * k;", [False, False]),
    "minus_zero": ("u_next = -u(0, 1); v_next = k;", [False, False]),
    "a_far_cell": ("u_next = u(0, -2) + (index(0) == 300 && index(1) == 70); v_next = k;", [True, False]),
    "a_late_start": ("u_next = u(1, 0) + (t > 20); v_next = k;", [False, False]),
    "a_mirror": (["u_next = v(-3, 0) + u / 2;", "v_next = u(3, 0) + k;"], [True, False]),
    "undone": (["v_next = 1;", "u_next = u + v(1, 0) - v(-1, 0) + k; v_next = 0;"], [False, False]),
}


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("rule", [rule if rule == "a_front" else pytest.param(rule, marks=slow) for rule in RULES])
def test_a_users_stencil_is_left_out_only_where_zero_stays_zero(schedule, rule):
    code, skips = RULES[rule]

    def play(**options):
        grid = st.Grid(large(600, 500))
        fields = {name: st.Field(grid, boundary=st.Neumann(0)) for name in "uv"}
        fields["u"].write(0.5, box=np.s_[1:4, 20:30])
        solver = st.Stencil(code, fields=fields, params={"k": 0}, dt=1, **options)
        solver.step(41)
        yield solver
        solver.set(k=0.001)
        solver.step(40)
        yield solver

    assert_alike(play, schedule, skips)


@slow
def test_a_side_that_begins_to_give_values_and_a_receiver_on_an_input_are_seen():
    def play(**options):
        grid = st.Grid(large(600, 500))
        u, k = st.Field(grid), st.Field(grid, 2)
        solver = st.Stencil("u_next = u + laplace(u) / 4 / k;", fields={"u": u, "k": k}, **options)
        for side in 0, 1:
            u.boundary = [(st.Fixed(side), st.Fixed(0)), st.Fixed(0)]
            solver.step(40)
            yield solver
        solver.line = solver.add_receivers([(500, 400)], field="k")
        solver.step(40)
        yield solver

    assert_alike(play, None, [True, True, False])


@slow
def test_a_survey_keeps_its_bits():
    shape = large(640, 440)
    velocity = np.random.default_rng(0).uniform(1900, 2100, shape)

    def results(**options):
        places = [(100.0, 20.0), (400.0, 20.0)], [(x, 30.0) for x in range(0, 3000, 70)]
        wavelet = st.ricker(25, 1e-3, 150)
        survey = st.Survey(st.Grid(shape, spacing=5.0), *places, wavelet, 1e-3, boundary=st.Absorbing(8), **options)
        data = survey.model(velocity)
        return data, survey.born(velocity, velocity - 2000), survey.gradient(2000, data)[1], survey.model(2000)

    for ours, plain in zip(results(), results(schedule="pointwise"), strict=True):
        assert np.any(plain)
        assert np.asarray(ours).tobytes() == np.asarray(plain).tobytes()


@slow
def test_a_gpu_finds_the_box_with_its_own_kernel():
    command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", __file__, "-k", "a_shot_keeps and None"]
    assert "1 passed" in run(*command, **stand_in("d"))
