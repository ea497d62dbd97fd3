"""A survey's clocks and frequencies: the wavelet's start, dispersion in time, and sampling."""

import re
import warnings

import numpy as np
import pytest
from scipy.signal import chirp, windows
from scipy.special import hankel2

import libstencil as st
from surveys import Problem, dot_product_error, flat, rms_error, smooth_noise

slow = pytest.mark.slow


@pytest.mark.parametrize("start_time", [None, -0.1, 0.2])
@pytest.mark.parametrize("wavelet_start", [-0.15, -0.1234, 0.05])
def test_a_trace_follows_the_wavelets_start(wavelet_start, start_time):
    """On one axis a trace is c / 2 times the wavelet's integral, which for Ricker's is t exp(-(pi f t)^2)."""
    shot = st.Grid(200, spacing=5.0), [300.0], [800.0], st.ricker(10, 5e-4, 1600), 5e-4
    survey = st.Survey(*shot, dtype="float64", wavelet_start=wavelet_start, start_time=start_time)
    assert survey.times[[0, -1]] == pytest.approx([start_time or 0, wavelet_start + 0.7995], abs=5e-4)
    late = survey.times - (wavelet_start + 0.15 + 0.25)
    assert rms_error(survey.model(2000), [[1000 * late * np.exp(-((10 * np.pi * late) ** 2))]]) < 0.005


@slow
@pytest.mark.parametrize(("method", "time_order"), [("migrate", None), ("migrate", 4), ("kirchhoff", 4)])
def test_zero_phase_data_images_a_reflector_at_its_depth(method, time_order):
    grid, x = st.Grid((81, 50), spacing=20.0), 20.0 * np.arange(81)
    shot = grid, [800, 20], np.stack([x, 20 + 0 * x], 1), st.ricker(10, 2e-3, 150), 2e-3
    survey = st.Survey(*shot, samples=250, sample_interval=4e-3, wavelet_start=-0.15, time_order=time_order)
    late = survey.times - np.hypot(x - 800, 2 * 580)[:, None] / 2000
    data = (1 - 2 * (10 * np.pi * late) ** 2) * np.exp(-((10 * np.pi * late) ** 2)) * windows.hann(81)[:, None]
    energy = np.square(getattr(survey, method)(2000, [data])[40, 10:])
    assert 20 * np.average(np.arange(10, 50), weights=energy) == pytest.approx(600, abs=6)


def exact_trace(wavelet, dt, distance, velocity):
    """On two axes."""
    omega = 2 * np.pi * np.fft.rfftfreq(8 * len(wavelet), dt)[1:]
    green = np.r_[0, -0.25j * hankel2(0, omega * distance / velocity)]
    return np.fft.irfft(green * np.fft.rfft(wavelet, 8 * len(wavelet)))[: len(wavelet)]


@slow
def test_the_fourth_order_gives_the_exact_trace_after_thirty_wavelengths():
    wavelet = st.ricker(10, 2.5e-3, 1400)
    shot = st.Grid((640, 120), spacing=10.0), [200, 600], [6200, 600], wavelet, 2.5e-3
    exact = exact_trace(wavelet, 2.5e-3, 6000, 2000)
    errors = [rms_error(st.Survey(*shot, time_order=order).model(2000), [exact]) for order in (None, 2, 4)]
    assert errors[0] == errors[1] > 0.3
    assert errors[2] < 0.005


@pytest.mark.parametrize("samples", [700, 451, 30])
def test_the_transforms_leave_the_same_trace_whatever_dt_is_and_wherever_it_ends(samples):
    """The pulse is passing at sample 451, and has hardly begun at sample 30."""
    grid, traces = st.Grid(400, spacing=5.0), []
    for dt, length in ((1.8e-3, samples), (0.6e-3, 700)):
        options = {"sample_interval": 1.8e-3, "samples": length, "dtype": "float64", "time_order": 4}
        wavelet = st.ricker(25, dt, round(0.2 / dt))
        traces.append(st.Survey(grid, [200.0], [210.0, 1700.0], wavelet, dt, **options).model(2000)[0])
    assert abs(traces[0] - traces[1][:, :samples]).max() < 2e-4 * abs(traces[1]).max()


def test_the_transforms_keep_a_wavelet_that_starts_at_once():
    """An impulse on one axis leaves a step of c / 2, which the layers then let go slowly."""
    shot = st.Grid(400, spacing=5.0), [1000.0], [1100.0], [1e3], 1e-3
    with pytest.warns(st.InputWarning):
        trace = st.Survey(*shot, dtype="float64", time_order=4, samples=40, sample_interval=0.01).model(2000)
    assert trace[0, 0, 20:] == pytest.approx(1000, rel=2e-3)


@slow
@pytest.mark.parametrize(("seed", "ndim"), [(0, 1), (1, 2), (2, 2), pytest.param(3, 3, marks=slow)])
def test_derivatives_stay_exact_with_the_transforms(seed, ndim):
    problem = Problem(seed, ndim)
    survey, velocity = problem.survey(dtype="float64", time_order=4, wavelet_start=-0.02), problem.velocity
    assert dot_product_error(survey.born, survey.migrate, problem, survey) < 1e-10
    data, change = survey.model(velocity + 50), 0.01 * smooth_noise(problem.random, problem.shape)
    high, low = (flat(survey.model(velocity + sign * change)) for sign in (1, -1))
    assert rms_error(survey.born(velocity, -4 * change / velocity**3), [high - low]) < 1e-6
    slope = (high - low) @ ((high + low) / 2 - flat(data)) / 2
    assert np.vdot(survey.gradient(velocity, data)[1], change) == pytest.approx(slope, rel=1e-6, abs=0)


@slow
def test_rays_have_no_dispersion_to_take_out():
    problem = Problem(2, 2)
    traces = (problem.survey(time_order=n).demigrate(problem.velocity, problem.perturbation) for n in (2, 4))
    assert np.array_equal(*traces)


TIMES = 1e-3 * np.arange(500)
WAVELETS = {
    "ricker": st.ricker(12, 1e-3, 500),
    "sweep": chirp(TIMES, 5, 0.5, 30) * windows.tukey(500, 0.5),
    "one for each shot": [st.ricker(8, 1e-3, 500), 1e-3 * st.ricker(20, 1e-3, 500)],
}


@slow
@pytest.mark.parametrize(("name", "most"), [("ricker", 14), ("sweep", 12), ("one for each shot", 8)])
def test_the_refusal_of_store_every_names_one_that_keeps_the_gradient(name, most):
    """The bound is half the period of the highest frequency: about three times Ricker's peak, or past a sweep's end."""
    problem = Problem(0, 2)
    problem.wavelet = WAVELETS[name]
    with pytest.raises(st.ArgumentError, match="store_every is 40") as refusal:
        problem.survey(store_every=40)
    largest = int(re.search(r"the largest that would do is (\d+)", str(refusal.value))[1])
    assert abs(largest - most) <= 1
    with pytest.raises(st.ArgumentError, match="would alias"):
        problem.survey(store_every=largest + 1)
    surveys = [problem.survey(store_every=every, samples=900) for every in (largest, 1)]
    clean = surveys[1].model(problem.velocity + 50)
    for data in clean, clean + 0.1 * clean.std() * np.array(problem.noise(surveys[1])):
        assert rms_error(*(survey.gradient(problem.velocity, data)[1] for survey in surveys)) < 0.005


def test_steps_too_small_for_float32_are_refused_and_the_named_dt_will_do():
    def survey(dt, dtype=None):
        wavelet = st.ricker(8, dt, round(0.6 / dt))
        return st.Survey(st.Grid(80, spacing=10.0), [203.0], [613.0], wavelet, dt, dtype=dtype, sample_interval=4e-3)

    with pytest.raises(st.ArgumentError, match=r"float32 would lose this wave .* use float64") as refusal:
        survey(2e-5).model(2000)
    dt = float(re.search(r"a dt of at least (.*)", str(refusal.value))[1])
    assert rms_error(survey(dt).model(2000), survey(2e-5, "float64").model(2000)) < 0.01


def test_too_few_cells_to_a_wavelength_are_reported_once_for_a_velocity():
    survey = st.Survey(st.Grid(60, spacing=20.0), [200.0], [800.0], st.ricker(15, 1e-3, 300), 1e-3)
    velocity = np.full(60, 3000.0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        survey.model(velocity)
        velocity[40] = 1500
        with pytest.warns(
            st.InputWarning, match=r"velocity 1500 and spacing 20 has 2\.2\d cells.* spacing of at most"
        ) as heard:
            survey.model(velocity)
        assert [warning.filename for warning in heard] == [__file__]
        survey.model(velocity - 1)
