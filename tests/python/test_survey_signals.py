"""Wavelets that change or are estimated, and filters and mutes."""

import numpy as np
import pytest

import libstencil as st
from surveys import Problem, dot_product_error, flat, rms_error

TREATED = {"band": (5, 15, 40, 60), "mute": [st.Mute(0.01, 3000, taper=0.02), st.Mute(0.14, taper=0.01, late=True)]}


def ramp(share):
    return np.sin(np.pi / 2 * np.clip(share, 0, 1)) ** 2


@pytest.mark.parametrize("options", [{}, {"store_every": 2, "time_order": 4}])
def test_a_survey_with_a_new_wavelet_is_one_that_was_made_with_it(options):
    problem = Problem(0, 2)
    survey = problem.survey(dtype="float64", **options)
    data = problem.noise(survey)
    survey.gradient(problem.velocity, data)
    problem.wavelet = np.stack([st.ricker(frequency, problem.dt, 200) for frequency in (15, 20)])
    survey.set_wavelet(problem.wavelet)
    fresh = problem.survey(dtype="float64", samples=150, **options)
    assert np.array_equal(survey.wavelet, problem.wavelet)
    assert np.array_equal(survey.gradient(problem.velocity, data)[1], fresh.gradient(problem.velocity, data)[1])


def test_a_wavelet_that_is_refused_changes_nothing():
    problem = Problem(0, 2)
    survey = problem.survey(dtype="float64", store_every=4)
    before = survey.model(problem.velocity)
    wrong = {"would alias": st.ricker(90, 1e-3, 50), "nan": [0, np.nan], r"shape \(3, 9\)": np.ones((3, 9))}
    for message, wavelet in wrong.items():
        with pytest.raises(st.ArgumentError, match=message):
            survey.set_wavelet(wavelet)
    assert np.array_equal(survey.wavelet, problem.wavelet)
    assert np.array_equal(survey.model(problem.velocity), before)


@pytest.mark.parametrize("interval", [1e-3, 2.5e-3])
def test_the_wavelet_that_made_the_data_is_found_again(interval):
    problem = Problem(0, 2, steps=200)
    survey = problem.survey(dtype="float64", sample_interval=interval, samples=int(0.7 / interval))
    times = np.arange(200) * problem.dt
    true = np.stack([np.exp(-(((times - at) / 0.02) ** 2)) * np.sin(250 * (times - at)) for at in (0.07, 0.09)])
    true[1] *= -3
    for wavelets, each in ((true[0], False), (true, True)):
        survey.set_wavelet(wavelets)
        data = survey.model(problem.velocity)
        survey.set_wavelet(problem.wavelet)
        found = survey.estimate_wavelet(problem.velocity, data, each=each)
        assert found.shape == wavelets.shape
        assert rms_error(found, wavelets) < 0.01
    assert rms_error(survey.estimate_wavelet(problem.velocity, data, each=True, shots=[1]), true[1]) < 0.01
    # With a damping of the peak's own size, the peak's frequency is halved and the others fall further.
    assert 0.5 < rms_error(survey.estimate_wavelet(problem.velocity, data, each=True, damping=1), true) < 0.7
    with pytest.raises(st.ArgumentError, match="modelled traces of the shots are all zero"):
        survey.estimate_wavelet(problem.velocity, data, mute=st.Mute(10))
    with pytest.raises(st.ArgumentError, match="damping is -1"):
        survey.estimate_wavelet(problem.velocity, data, damping=-1)


@pytest.mark.parametrize("band", [(10, 30, 60, 100), (0, 0, 20, 70), (20, 70, np.inf, np.inf)])
def test_a_band_has_its_gain_and_no_phase(band):
    survey = st.Survey(st.Grid(9), [4], np.arange(9), [1], 1e-3, dtype="float64", samples=3000, sample_interval=2e-3)
    frequencies = np.array([3, 15, 24, 45, 55, 65, 80, 110, 200])[:, np.newaxis]
    tones = np.cos(2 * np.pi * frequencies * survey.times + 1)
    rising = ramp((frequencies - band[0]) / (band[1] - band[0])) if band[1] else 1
    falling = ramp((band[3] - frequencies) / (band[3] - band[2])) if band[3] < np.inf else 1
    found = survey.filter(tones, band=band)[0]
    assert abs(found - rising * falling * tones)[:, 1000:2000].max() < 1e-5


def test_mutes_follow_their_lines_and_come_before_the_band():
    problem = Problem(3, 2)
    survey = problem.survey(dtype="float64")
    data = problem.noise(survey)
    muted = survey.filter(data, mute=TREATED["mute"])
    for shot, traces in enumerate(data):
        distance = np.linalg.norm(problem.receivers[shot] - problem.sources[shot].mean(0), axis=1, keepdims=True)
        weights = ramp((survey.times - 0.01 - distance / 3000) / 0.02) * ramp((0.14 - survey.times) / 0.01)
        assert abs(muted[shot] - weights * traces).max() < 1e-12
    both, other = survey.filter(data, **TREATED), problem.noise(survey)
    assert rms_error(both, survey.filter(muted, band=TREATED["band"])) < 1e-14
    assert flat(both) @ flat(other) == pytest.approx(
        flat(data) @ flat(survey.filter(other, adjoint=True, **TREATED)), rel=1e-12
    )


@pytest.mark.parametrize("pair", [("born", "migrate"), ("demigrate", "kirchhoff")])
def test_filtered_migration_is_the_adjoint_of_filtered_modelling(pair):
    problem = Problem(2, 2)
    survey = problem.survey(dtype="float64")
    forward, adjoint = (getattr(survey, name) for name in pair)
    plain = forward(problem.velocity, problem.perturbation)
    assert (
        rms_error(forward(problem.velocity, problem.perturbation, **TREATED), survey.filter(plain, **TREATED)) < 1e-14
    )
    assert dot_product_error(forward, adjoint, problem, survey, **TREATED) < 1e-10


def test_a_filtered_misfit_has_its_gradient():
    problem = Problem(2, 2)
    survey = problem.survey(dtype="float64")
    data = survey.model(problem.velocity * 1.03)

    def misfit(velocity):
        return np.square(survey.filter(survey.model(velocity) - data, **TREATED)).sum() / 2

    def own(shot, traces):
        residual = traces - survey.filter(data, **TREATED)[shot]
        return np.square(residual).sum() / 2, residual

    value, gradient = survey.gradient(problem.velocity, data, **TREATED)
    change = 0.01 * problem.random.normal(size=problem.shape)
    assert value == pytest.approx(misfit(problem.velocity), rel=1e-12)
    slope = (misfit(problem.velocity + change) - misfit(problem.velocity - change)) / 2
    assert np.vdot(gradient, change) == pytest.approx(slope, rel=1e-6)
    assert rms_error(survey.gradient(problem.velocity, misfit=own, **TREATED)[1], gradient) < 1e-11


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"band": (5, 10)}, "give four frequencies"),
        ({"band": (0, 0, 0, 0)}, "give four frequencies"),
        ({"band": (5, 10, 8, 20)}, r"band is \(5, 10, 8, 20\)"),
        ({"band": (5, 10, 20, np.inf)}, "only the last two together"),
        ({"band": (600, 700, 800, 900)}, "no frequency above 500"),
        ({"mute": 0.1}, "must be a Mute"),
        ({"mute": st.Mute(0.1, -1500)}, "velocity -1500"),
        ({"mute": st.Mute(np.nan)}, "time nan"),
    ],
)
def test_a_band_or_a_mute_that_cannot_be_is_refused(options, message):
    problem = Problem(0, 2)
    with pytest.raises(st.ArgumentError, match=message):
        problem.survey().model(problem.velocity, **options)
