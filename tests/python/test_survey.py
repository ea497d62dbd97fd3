"""Modelling, Born's approximation, migration and gradients, against plain loops and mathematics."""

import itertools
import re

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse.linalg import lsqr

import libstencil as st
import reference
from surveys import Problem, dot_product_error, flat, rms_error, smooth_noise

slow = pytest.mark.slow


def plain_shot(problem, shot, velocity):
    """The traces, and the field at each step."""
    wave = reference.Wave(np.zeros(problem.shape), problem.spacing, problem.sides, problem.dt, velocity, 4)
    wave.add_sources(problem.sources[shot], [problem.wavelet] * len(problem.sources[shot]))
    traces, fields = wave.add_receivers(problem.receivers[shot]), []
    for _ in problem.wavelet:
        fields.append(wave.read().copy())
        wave.step(1)
    return np.transpose(traces), np.array(fields)


@pytest.mark.parametrize(("seed", "ndim"), [(0, 1), (0, 2), (1, 2), pytest.param(1, 3, marks=slow)])
def test_the_model_and_its_illumination_equal_a_plain_loop(seed, ndim):
    problem = Problem(seed, ndim, steps=90)
    light = np.empty(problem.shape)
    data = problem.survey(dtype="float64", max_velocity=None).model(problem.velocity, illumination=light)
    traces, fields = zip(*(plain_shot(problem, shot, problem.velocity) for shot in range(2)), strict=True)
    assert isinstance(data, list if seed else np.ndarray)
    assert rms_error(data, traces) < 1e-11
    assert rms_error(light, np.square(fields).sum((0, 1))) < 1e-11


@slow
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 1e-4)])
@pytest.mark.parametrize("ndim", [pytest.param(1, marks=slow), 2, pytest.param(3, marks=slow)])
@pytest.mark.parametrize("seed", range(4))
def test_migration_is_the_adjoint_of_born(seed, ndim, dtype, tolerance):
    problem = Problem(seed, ndim)
    survey = problem.survey(dtype=dtype)
    assert dot_product_error(survey.born, survey.migrate, problem, survey) < tolerance


def check_ends(survey, velocity, data):
    """The gradient against central differences, on all cells and on each face, edge and corner."""
    gradient = survey.gradient(velocity, data)[1]
    for where in itertools.product([slice(None), 0, -1], repeat=velocity.ndim):
        change = np.zeros(velocity.shape)
        change[where] = 0.01
        high, low = (flat(survey.model(velocity + sign * change)) for sign in (1, -1))
        residual = (high + low) / 2 - flat(data)
        rounding = 1e-15 * np.linalg.norm(high) * np.linalg.norm(residual)
        assert np.vdot(gradient, change) == pytest.approx((high - low) @ residual / 2, rel=1e-5, abs=rounding), where


@pytest.mark.parametrize(("seed", "ndim"), [(0, 1), (2, 2), pytest.param(0, 3, marks=slow)])
def test_the_gradient_is_exact_on_edge_cells_and_corners(seed, ndim):
    problem = Problem(seed, ndim, steps=700 // ndim)
    survey = problem.survey(dtype="float64")
    check_ends(survey, problem.velocity, survey.model(problem.velocity + 50))


@slow
def test_the_gradient_is_exact_under_every_default_at_a_round_courant_number():
    """c dt / h is 1/4, and the layers' damping must not step there."""
    shot = st.Grid((40, 30), spacing=10.0), [53, 12], [(30, 12), (370, 280)], st.ricker(20, 1e-3, 400), 1e-3
    survey, velocity = st.Survey(*shot, dtype="float64"), np.full((40, 30), 2500.0)
    data = survey.model(2400)
    check_ends(survey, velocity, data)
    assert rms_error(*(each.gradient(velocity, data)[1] for each in (st.Survey(*shot), survey))) < 1e-4


@slow
@pytest.mark.parametrize(
    "side", [st.Fixed(), st.Dirichlet(), st.Neumann(), st.Periodic(), st.FreeSurface(), st.Robin(1, 20)], ids=repr
)
def test_derivatives_are_exact_beside_every_kind_of_side(side):
    problem = Problem(2, 2, steps=400)
    survey = problem.survey(dtype="float64", boundary=[side, st.Absorbing(5)], order=2 if "Robin" in repr(side) else 8)
    assert dot_product_error(survey.born, survey.migrate, problem, survey) < 1e-10
    check_ends(survey, problem.velocity, survey.model(problem.velocity + 50))


def orders(errors):
    return np.log2(np.divide(errors[:-1], errors[1:]))


@slow
@pytest.mark.parametrize(("seed", "ndim"), [(0, 2), (3, 2), pytest.param(3, 3, marks=slow)])
def test_born_and_the_gradient_leave_errors_of_second_order(seed, ndim):
    problem = Problem(seed, ndim)
    survey, velocity = problem.survey(dtype="float64"), problem.velocity
    direction = smooth_noise(problem.random, problem.shape)
    sizes = 0.5 ** np.arange(5)
    data, change = flat(survey.model(velocity)), 1e-9 * direction
    scattered = flat(survey.born(velocity, change))
    changed = [flat(survey.model((velocity**-2 + size * change) ** -0.5)) for size in sizes]
    errors = [np.linalg.norm(new - data - size * scattered) for new, size in zip(changed, sizes, strict=True)]
    assert orders(errors) == pytest.approx(2, abs=0.02)

    observed = survey.model(velocity + 50 * smooth_noise(problem.random, problem.shape))
    misfit, gradient = survey.gradient(velocity, observed)
    assert misfit == pytest.approx(np.square(data - flat(observed)).sum() / 2, rel=1e-12)
    slope = np.vdot(gradient, direction)
    errors = [survey.gradient(velocity + size * direction, observed)[0] - misfit - size * slope for size in sizes]
    assert orders(errors) == pytest.approx(2, abs=0.02)


def test_a_misfit_of_the_users_own_has_its_gradient():
    problem = Problem(3, 2)
    survey, seen = problem.survey(dtype="float64"), []

    def fourth_power(shot, traces):
        seen.append(shot)
        return (shot + 1) * np.sum(traces**4), (shot + 1) * 4 * traces**3

    direction = 0.01 * smooth_noise(problem.random, problem.shape)
    value, gradient = survey.gradient(problem.velocity, misfit=fourth_power)
    first, second = survey.model(problem.velocity)
    assert (value, seen) == (pytest.approx(np.sum(first**4) + 2 * np.sum(second**4)), [0, 1])
    high, low = (survey.gradient(problem.velocity + s * direction, misfit=fourth_power)[0] for s in (1, -1))
    assert np.vdot(gradient, direction) == pytest.approx((high - low) / 2, rel=1e-6)


@pytest.mark.parametrize(("interval", "start"), [(4e-3, 0), (2.5e-3, 0.0123), (0.4e-3, -0.002), (1e-3, 0.01)])
def test_resampling_gives_the_wave_at_the_datas_own_times(interval, start):
    """The oracle is the Fourier series of the trace, which is quiet at both ends."""
    grid, wavelet = st.Grid(200, spacing=5.0), st.ricker(20, 1e-3, 600, delay=0.09)
    shot = grid, [300.0], [600.0], wavelet, 1e-3
    trace = st.Survey(*shot, dtype="float64").model(2000)[0, 0]
    survey = st.Survey(*shot, dtype="float64", sample_interval=interval, start_time=start, samples=int(0.5 / interval))
    assert survey.times[[0, 1]] == pytest.approx([start, start + interval])
    waves = np.exp(2j * np.pi * np.outer(survey.times, np.fft.fftfreq(600, 1e-3)))
    assert rms_error(survey.model(2000), [(waves @ np.fft.fft(trace)).real / 600]) < 2e-4


def test_resampling_does_not_alias():
    time = 1e-3 * np.arange(900)
    burst = np.sin(2 * np.pi * 90 * time) * np.exp(-(((time - 0.3) / 0.06) ** 2))
    shot = st.Grid(200, spacing=5.0), [300.0], [600.0], burst, 1e-3
    fine, coarse = (st.Survey(*shot, dtype="float64", sample_interval=step).model(2000) for step in (1e-3, 8e-3))
    assert abs(coarse).max() < 2e-4 * abs(fine).max()


def least_memory(problem, **options):
    survey = problem.survey(memory=1, **options)
    with pytest.raises(ValueError, match=r"a memory of 1 byte.* is too small: this needs at least") as refusal:
        survey.migrate(problem.velocity, problem.noise(survey))
    return int(re.search(r"at least (\d+) bytes", str(refusal.value))[1])


@slow
@pytest.mark.parametrize(("ndim", "every"), [(2, None), (2, 3), pytest.param(3, None, marks=slow)])
def test_every_budget_gives_the_same_bits(ndim, every):
    problem = Problem(3, ndim, steps=300)
    whole, light = problem.survey(store_every=every), np.empty((2, *problem.shape), np.float32)
    data = problem.noise(whole)
    misfit, gradient = whole.gradient(problem.velocity, data, illumination=light[0])
    assert (whole.replay.checkpoints, whole.replay.forward_steps) == (0, whole.steps)
    least, work = least_memory(problem, store_every=every), []
    for memory in np.geomspace(least, whole.replay.memory - 1, 6).round():
        survey, steps = problem.survey(memory=memory, store_every=every), []
        found = survey.gradient(problem.velocity, data, illumination=light[1], progress=lambda *a, s=steps: s.append(a))
        assert found[0] == misfit
        assert np.array_equal(found[1], gradient)
        assert np.array_equal(*light)
        assert survey.replay.memory <= memory
        assert steps[-1] == (2 * (survey.replay.forward_steps + survey.steps),) * 2
        work.append(survey.replay.forward_steps)
    assert work == sorted(work, reverse=True)
    assert work[0] > 3 * whole.steps
    with pytest.raises(ValueError, match="too small"):
        problem.survey(memory=least - 1, store_every=every).migrate(problem.velocity, data)


@slow
@pytest.mark.parametrize("ndim", [2, pytest.param(3, marks=slow)])
@pytest.mark.parametrize(
    "options",
    [
        {"schedule": "wavefront"},
        pytest.param({"schedule": "wavefront", "tiling": st.Tiling(steps=3, tiles=2, block=7)}, marks=slow),
        pytest.param({"schedule": "march"}, marks=slow),
    ],
    ids=["wavefront", "tiled", "march"],
)
def test_every_schedule_gives_the_same_bits(ndim, options):
    problem = Problem(1, ndim)
    plain, fast = problem.survey(schedule="pointwise"), problem.survey(**options)
    data = problem.noise(plain)
    assert np.array_equal(fast.migrate(problem.velocity, data), plain.migrate(problem.velocity, data))
    assert rms_error(*(survey.born(problem.velocity, problem.perturbation) for survey in (fast, plain))) < 1e-6


@slow
def test_storing_fewer_steps_is_harmless_while_they_sample_the_product_of_the_fields():
    """The product holds up to twice the wavelet's highest frequency, which is about 3 * 35 Hz."""
    problem = Problem(0, 2, steps=400)
    data = problem.survey().born(problem.velocity, problem.perturbation)
    assert rms_error(*(problem.survey(store_every=every).migrate(problem.velocity, data) for every in (4, 1))) < 1e-3
    with pytest.raises(st.ArgumentError, match=r"store_every is 16, .* the largest that would do is 4$"):
        problem.survey(store_every=16)


@slow
@pytest.mark.parametrize(("length", "time", "loudness"), [(1e-5, 1e-5, 1e-15), (1e-3, 1, 1e15)])
def test_float32_holds_in_any_units(length, time, loudness):
    """As for ultrasound in metres, and for kilometres."""
    problem = Problem(0, 2)
    grid = st.Grid(problem.shape, spacing=np.multiply(problem.spacing, length))
    shot = grid, problem.sources * length, np.multiply(problem.receivers, length), problem.wavelet * loudness
    single, double = (
        st.Survey(*shot, problem.dt * time, boundary=problem.sides, order=4, dtype=dtype)
        for dtype in ("float32", "float64")
    )
    velocity = problem.velocity * length / time
    data = double.model(1.02 * velocity)
    found, expected = (survey.gradient(velocity.ravel(), data) for survey in (single, double))
    assert found[0] == pytest.approx(expected[0], rel=1e-4)
    assert rms_error([found[1]], [expected[1]]) < 1e-4


@slow
def test_shots_add_up_and_do_not_depend_on_the_calls_before():
    problem = Problem(1, 2, shots=3)
    survey, velocity = problem.survey(dtype="float64"), problem.velocity
    data = survey.model(velocity)
    image = survey.migrate(velocity, data)
    for call in (survey.kirchhoff, survey.gradient):
        call(1.1 * velocity, data)
    survey.born(velocity, problem.perturbation)
    for found, expected in zip(survey.model(velocity, shots=[2, 0]), data[::-2], strict=True):
        assert np.array_equal(found, expected)
    assert np.array_equal(survey.migrate(velocity, data), image)
    parts = survey.migrate(velocity, data[:1], shots=0) + survey.migrate(velocity, data, shots=slice(1, None))
    assert rms_error(parts, image) < 1e-14
    assert not survey.migrate(velocity, [], shots=[]).any()


@slow
def test_each_source_may_have_its_own_wavelet():
    problem = Problem(1, 2)
    wavelets = problem.wavelet * np.array([[1, 2], [3, 4]])[..., None]
    options = {"dtype": "float64", **problem.options}
    together = st.Survey(problem.grid, problem.sources, problem.receivers[0], wavelets, problem.dt, **options)
    alone = st.Survey(
        problem.grid,
        problem.sources.reshape(4, 2),
        problem.receivers[0],
        wavelets.reshape(4, -1),
        problem.dt,
        **options,
    )
    plain = st.Survey(problem.grid, problem.sources[1, 1], problem.receivers[0], problem.wavelet, problem.dt, **options)
    for method, arguments in itertools.product(("born", "demigrate"), [(problem.velocity, problem.perturbation)]):
        data = getattr(alone, method)(*arguments)
        assert rms_error(getattr(together, method)(*arguments), data[::2] + data[1::2]) < 1e-12
        assert rms_error(data[3], 4 * getattr(plain, method)(*arguments)) < 1e-12


@slow
@pytest.mark.parametrize("method", ["born", "kirchhoff"])
def test_scipy_solves_for_a_perturbation(method):
    problem = Problem(1, 2)
    survey = problem.survey(dtype="float64")
    operator = getattr(survey, f"{method}_operator")(problem.velocity, shots=[1, 0])
    forward = survey.born if method == "born" else survey.demigrate
    data = flat(forward(problem.velocity, problem.perturbation, shots=[1, 0]))
    assert np.array_equal(operator @ problem.perturbation.ravel(), data)
    assert (operator.H @ data) @ problem.perturbation.ravel() == pytest.approx(data @ data, rel=1e-10)
    assert rms_error([operator @ lsqr(operator, data, iter_lim=30)[0]], [data]) < 0.2


@slow
def test_scipy_minimizes_the_misfit():
    problem = Problem(0, 2)
    problem.wavelet *= 1e5
    survey, start = problem.survey(), problem.velocity.ravel()
    data = survey.model(problem.velocity + 60 * smooth_noise(problem.random, problem.shape))
    result = minimize(survey.gradient, start, args=(data,), jac=True, method="L-BFGS-B", options={"maxiter": 15})
    assert result.fun < 0.1 * survey.gradient(start, data)[0]
