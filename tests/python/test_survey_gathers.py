"""Image gathers, by surface and by subsurface offset."""

import itertools

import numpy as np
import pytest

import libstencil as st
import reference
from surveys import Line, Problem, rms_error

EDGES = [20, 70, 110, 5000, 6000]


def in_bins(problem, data):
    """The data of each bin alone."""
    for low, high in itertools.pairwise(EDGES):
        offsets = [
            abs(own[:, :1] - at[:, 0].mean()) for own, at in zip(problem.receivers, problem.sources, strict=True)
        ]
        yield [traces * ((low <= own) & (own < high)) for traces, own in zip(data, offsets, strict=True)]


@pytest.mark.parametrize("method", ["migrate", "kirchhoff"])
def test_each_gather_by_offset_is_the_image_of_its_own_traces(method):
    problem = Problem(0, 2, shots=3)
    survey = problem.survey(dtype="float64")
    data, migrate = problem.noise(survey), getattr(survey, method)
    gathers = migrate(problem.velocity, data, offsets=EDGES)
    assert gathers.shape == (4, *problem.shape)
    assert gathers.any((1, 2)).tolist() == [True, True, True, False]
    assert rms_error(gathers, [migrate(problem.velocity, own) for own in in_bins(problem, data)]) < 1e-12


def test_gathers_take_one_forward_run_and_the_same_bits_with_less_memory():
    problem = Problem(0, 2)
    survey, totals = problem.survey(dtype="float64"), []
    data, light, lit = problem.noise(survey), np.empty(problem.shape), np.empty(problem.shape)
    options = {"offsets": EDGES, "lags": 2, "illumination": light}
    gathers = survey.migrate(problem.velocity, data, progress=lambda _, total: totals.append(total), **options)
    filled = sum(own.any() for shots in in_bins(problem, data) for own in shots)
    assert totals[-1] == (len(survey) + filled) * survey.steps
    survey.model(problem.velocity, illumination=lit)
    assert np.array_equal(light, lit)
    assert rms_error(gathers, [survey.migrate(problem.velocity, own, lags=2) for own in in_bins(problem, data)]) < 1e-12
    small = problem.survey(dtype="float64", memory=survey.replay.memory / 3)
    assert np.array_equal(small.migrate(problem.velocity, data, **options), gathers)
    assert small.replay.forward_steps > survey.steps
    assert np.array_equal(light, lit)


def plain_changes(problem, points, wavelets):
    """The field's change in each step."""
    wave = reference.Wave(np.zeros(problem.shape), problem.spacing, problem.sides, problem.dt, problem.velocity, 4)
    wave.add_sources(points, wavelets)
    fields = [np.zeros(problem.shape)] * 2
    for _ in wavelets[0]:
        wave.step(1)
        fields.append(wave.read().copy())
    return np.diff(fields, axis=0)


@pytest.mark.parametrize(
    ("ndim", "schedule"),
    [(2, None), *(pytest.param(*own, marks=pytest.mark.full) for own in [(2, "march"), (3, None)])],
)
def test_gathers_by_lag_equal_a_plain_loop(ndim, schedule):
    problem = Problem(0, ndim, shots=1, steps=90)
    survey = problem.survey(dtype="float64", max_velocity=None, schedule=schedule)
    data = problem.noise(survey)
    forward = plain_changes(problem, problem.sources[0], [problem.wavelet])
    adjoint = plain_changes(problem, problem.receivers[0], data[0][:, ::-1])[::-1]
    for axis in range(ndim):
        gathers = survey.migrate(problem.velocity, data, lags=3, lag_axis=axis)
        for h in range(-3, 4):
            image = (np.roll(forward, h, 1 + axis) * np.roll(adjoint, -h, 1 + axis)).sum(0)
            np.moveaxis(image, axis, 0)[np.arange(-abs(h), abs(h))] = 0
            assert rms_error(gathers[h + 3], -np.prod(problem.spacing) / problem.dt**2 * image) < 1e-10


@pytest.mark.parametrize("every", [1, 3])
def test_the_middle_lag_is_the_image_within_a_window(every):
    line = Line()
    survey = line.survey(dtype="float64", order=4, boundary=st.Absorbing(5), window=60, store_every=every)
    data, cells = line.noise(survey), survey.window(1)
    gathers, image = (survey.migrate(line.velocity, data, shots=[1], lags=lags) for lags in (4, None))
    assert rms_error(gathers[4][cells][1:-1, 1:-1], image[cells][1:-1, 1:-1]) < 1e-12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"offsets": [100]}, "at least two edges"),
        ({"offsets": [0, 200, 100]}, "200 and then 100"),
        ({"offsets": [-100, 100]}, "they are distances"),
        ({"lags": 17}, "can be up to 16"),
        ({"lags": -1}, "lags is -1"),
        ({"lags": 2, "lag_axis": 2}, "lag_axis is 2"),
        ({"lag_axis": 1}, "needs lags"),
    ],
)
def test_gathers_that_cannot_be_are_refused(options, message):
    problem = Problem(0, 2)
    survey = problem.survey()
    with pytest.raises(st.ArgumentError, match=message):
        survey.migrate(problem.velocity, problem.noise(survey), **options)
