"""Kirchhoff's method, and where it and reverse time migration put things."""

import numpy as np
import pytest

import libstencil as st
from surveys import Problem, dot_product_error, flat, rms_error

slow = pytest.mark.slow
METHODS = ["migrate", "kirchhoff"]


@slow
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 1e-4)])
@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_migration_is_the_adjoint_of_demigration(seed, ndim, dtype, tolerance):
    problem = Problem(seed, ndim, steps=250)
    survey = problem.survey(dtype=dtype)
    options = {"aperture": [None, 90, 150, None][seed], "antialias": [False, True, 25.0, None][seed]}
    assert dot_product_error(survey.demigrate, survey.kirchhoff, problem, survey, **options) < tolerance


@slow
@pytest.mark.parametrize("ndim", [2, pytest.param(3, marks=slow)])
def test_the_kernels_for_a_gpu_and_a_small_memory_give_the_same_results(ndim):
    problem = Problem(1, ndim, shots=5, steps=250)
    usual = problem.survey()
    data, cells = problem.noise(usual), problem.velocity.size
    image, traces = usual.kirchhoff(problem.velocity, data), usual.demigrate(problem.velocity, problem.perturbation)
    for options in ({"schedule": "march"}, {"memory": 4 * (7 * cells + 25 * 250)}):
        survey = problem.survey(**options)
        assert rms_error(survey.kirchhoff(problem.velocity, data), image) < 1e-4
        assert rms_error(survey.demigrate(problem.velocity, problem.perturbation), traces) < 1e-4


@slow
def test_a_new_velocity_gets_new_travel_times():
    problem = Problem(0, 2)
    used, fresh = problem.survey(), problem.survey()
    data = problem.noise(used)
    used.kirchhoff(problem.velocity, data)
    assert np.array_equal(*(survey.kirchhoff(problem.velocity + 1, data) for survey in (used, fresh)))


def line_survey(shape, shots, gap=1, steps=700, dt=1e-3, **options):
    """Shots and receivers near the top of a grid of 10 m, with a wavelet of 20 Hz."""
    grid = st.Grid(shape, spacing=10.0)

    def spread(along):
        return np.stack(np.meshgrid(*along, [20.0], indexing="ij"), -1).reshape(-1, len(shape))

    sources = spread([np.linspace(0, 10 * (n - 1), shots + 2)[1:-1] for n in shape[:-1]])
    receivers = spread([10.0 * np.arange(0, n, gap) for n in shape[:-1]])
    return st.Survey(grid, sources, receivers, st.ricker(20, dt, steps), dt, **options)


def scatterer(shape, cell):
    perturbation = np.zeros(shape)
    perturbation[cell] = 1e-8
    return perturbation


def peak(image):
    return np.array(np.unravel_index(image.argmax(), image.shape))


@slow
@pytest.mark.parametrize(
    ("shape", "cell", "gap"), [((101, 61), (43, 40), 1), pytest.param((41, 37, 35), (22, 16, 24), 4, marks=slow)]
)
def test_rays_give_borns_traces_in_size_and_sign(shape, cell, gap):
    """At twice this dt, the leapfrog's own dispersion would put Born's traces 0.1 radians ahead."""
    survey, perturbation = line_survey(shape, 1, gap, steps=1300, dt=5e-4), scatterer(shape, cell)
    assert rms_error(survey.demigrate(2000, perturbation, antialias=False), survey.born(2000, perturbation)) < 0.06


@slow
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("shape", "cell", "gap"), [((101, 61), (43, 40), 1), pytest.param((41, 37, 35), (22, 16, 24), 2, marks=slow)]
)
def test_a_point_scatterer_is_imaged_in_its_cell(shape, cell, gap, method):
    """The data is the whole wave's, less that without the scatterer."""
    survey = line_survey(shape, 2, gap, boundary=st.Absorbing(10))
    smooth = np.broadcast_to(1800 + 10.0 * np.arange(shape[-1]), shape)
    data = survey.model((smooth**-2 + scatterer(shape, cell)) ** -0.5) - survey.model(smooth)
    assert abs(peak(getattr(survey, method)(smooth, data)) - cell).max() <= 1


@slow
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dip", [0, 25])
def test_a_dipping_reflector_is_imaged_at_its_depth(dip, method):
    survey = line_survey((161, 81), 7, steps=1000)
    x, z = survey.grid.coordinates()
    depth = 400 + np.tan(np.radians(dip)) * (x - 800)
    smooth = 1800 + z + 0 * x
    data = survey.model(smooth * (1 - 0.05 * np.exp(-(((z - depth) / 8) ** 2)))) - survey.model(smooth)
    image = getattr(survey, method)(smooth, data)
    image[:, :5] = 0  # The waves are singular at the sources and receivers.
    assert abs(10 * image.argmax(1) - depth[:, 0])[40:100].max() <= 10


@slow
def test_time_zero_is_at_the_wavelets_peak():
    grid, images = st.Grid((60, 50), spacing=10.0), []
    for delay in (0.08, 0.2):
        wavelet = st.ricker(20, 1e-3, 800, delay=delay)
        survey = st.Survey(grid, [300, 0], [[250, 0], [350, 0]], wavelet, 1e-3)
        images.append(survey.kirchhoff(2000, np.tile(st.ricker(20, 1e-3, 800, delay=delay + 0.3), (1, 2, 1))))
    assert rms_error(*images) < 1e-4
    energy = np.square(images[0][30])
    assert energy @ np.arange(50) / energy.sum() == pytest.approx(np.sqrt(30**2 - 2.5**2), abs=0.5)


@slow
def test_a_trace_reaches_only_as_far_as_the_aperture():
    survey = st.Survey(st.Grid((101, 40), spacing=10.0), [400, 0], [600, 0], st.ricker(20, 1e-3, 900), 1e-3)
    data = np.random.default_rng(0).normal(size=(1, 1, 900))
    whole, limited = survey.kirchhoff(2000, data), survey.kirchhoff(2000, data, aperture=200)
    assert np.flatnonzero(limited.any(1)).tolist() == list(range(31, 70))
    assert limited[34:67] == pytest.approx(whole[34:67], rel=1e-5)


@pytest.mark.parametrize(("depth", "steps"), [(0, 300), (2555, 150), (2555, 900), (5300, 40), (5300, 1700)])
def test_a_short_record_is_the_start_of_a_long_one(depth, steps):
    """The long one hears every cell. The short one hears an ellipse, which cuts the rows and their batches anywhere."""
    grid, rng = st.Grid((23, 531), spacing=10.0), np.random.default_rng(0)
    short, long = (
        st.Survey(grid, [60, depth], [[80, depth], [100, depth]], st.ricker(40, 1e-3, 60), 1e-3, samples=samples)
        for samples in (steps, 5400)
    )
    perturbation, data, kept = 1e-8 * rng.normal(size=grid.shape), np.zeros((1, 2, 5400)), steps - 4
    traces = [survey.demigrate(2000, perturbation, antialias=False)[..., :kept] for survey in (short, long)]
    assert rms_error(*traces) < 1e-5
    data[..., :kept] = rng.normal(size=(2, kept))
    image = short.kirchhoff(2000, data[..., :steps], antialias=False)
    assert rms_error(image, long.kirchhoff(2000, data, antialias=False)) < 1e-5


@slow
def test_antialiasing_quiets_the_noise_above_a_flat_reflector_and_keeps_the_reflector():
    survey = line_survey((161, 81), 1, gap=8, steps=1200)
    data = survey.born(2000, scatterer((161, 81), np.s_[:, 60]))
    raw, protected = (survey.kirchhoff(2000, data, antialias=on) for on in (False, True))
    noise = [np.linalg.norm(flat(image[:, 5:50])) for image in (raw, protected)]
    assert noise[1] < 0.4 * noise[0]
    assert protected[70:91, 60].mean() > 0.8 * raw[70:91, 60].mean()


@slow
@pytest.mark.parametrize("receivers", [1, 5])
@pytest.mark.parametrize("dt", [2e-3, 2.5e-4, 1.25e-4])
def test_antialiasing_smooths_over_the_same_time_whatever_dt_is(dt, receivers):
    """Along the surface, the time changes by 50 ms in 100 m. The nearest level's variance is 512 ms^2 at each dt."""
    grid, wavelet = st.Grid((41, 5), spacing=20.0), st.ricker(10, dt, round(0.3 / dt))
    survey = st.Survey(grid, [0, 0], [[0, 0]] * receivers, wavelet, dt, sample_interval=4e-3, samples=300)
    raw, smooth = (survey.demigrate(2000, scatterer((41, 5), (38, 0)), antialias=gap)[0] for gap in (False, 100.0))
    bell = np.exp(-((4.0 * np.arange(-30, 31)) ** 2) / (2 * 512))
    assert rms_error(smooth, [np.convolve(trace, bell / bell.sum(), "same") for trace in raw]) < 0.15


def test_the_laplacian_filter_is_minus_the_laplacian():
    grid = st.Grid((20, 30), spacing=(2, 3))
    x, z = grid.coordinates()
    filtered = st.laplacian_filter(grid, 5 + x**2 - 3 * z**2)
    assert filtered.dtype == np.float64
    assert filtered[1:-1, 1:-1] == pytest.approx(4)
    assert not st.laplacian_filter(grid, np.ones(grid.shape, np.float32)).any()
