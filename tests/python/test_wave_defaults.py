"""Waves with their defaults left out: fourth order in time, layers that suit the grid, and what is refused."""

import re
import warnings

import numpy as np
import pytest
from scipy.special import hankel2

import libstencil as st


def exact_trace(wavelet, dt, distance, velocity, ndim):
    padded = 8 * len(wavelet)
    k = 2 * np.pi * np.maximum(np.fft.rfftfreq(padded, dt), 1e-9 / dt) / velocity
    travelled = np.exp(-1j * k * distance)
    green = [travelled / (2j * k), -0.25j * hankel2(0, k * distance), travelled / (4 * np.pi * distance)][ndim - 1]
    return np.fft.irfft(np.fft.rfft(wavelet, padded) * green)[: len(wavelet)]


def trace_error(shape, dtype="float32", **options):
    """A pulse of 1 MHz crosses water, with 14 cells to its peak's wavelength."""
    spacing, ndim = 1.5e-3 / 14, len(shape)
    p = st.Field(st.Grid(shape, spacing=spacing), dtype=dtype, boundary=st.Absorbing())
    wave = st.Wave(p, velocity=1500, **options)
    source = spacing * np.array([4.3, *[2.0] * (ndim - 1)])
    distance = spacing * (shape[0] - 8.6)
    wavelet = st.ricker(1e6, wave.dt, round((distance / 1500 + 4e-6) / wave.dt))
    wave.add_sources(source, wavelet)
    line = wave.add_receivers(source + distance * np.eye(ndim)[0])
    wave.step(len(wavelet))
    exact = exact_trace(wavelet, wave.dt, distance, 1500, ndim)
    return np.linalg.norm(line.traces[0] - exact) / np.linalg.norm(exact)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((200,), "float32"),
        ((430, 30), "float32"),
        ((430, 30), "float16"),
        pytest.param((100, 5, 5), "float32", marks=pytest.mark.slow),
    ],
)
def test_the_default_trace_is_within_about_a_percent_where_leapfrogs_is_far_off(shape, dtype):
    assert trace_error(shape, dtype) < 0.012
    assert trace_error(shape, dtype, time_order=2) > 0.08


@pytest.mark.slow
def test_the_order_in_time_follows_from_dt_unless_it_is_given():
    u = st.Field(st.Grid(50))
    waves = [st.Wave(u, velocity=1, dt=dt, time_order=order) for dt in (None, 0.5) for order in (None, 2, 4)]
    assert [wave.time_order for wave in waves] == [4, 2, 4, 2, 2, 4]
    assert waves[0].dt == waves[1].dt
    with pytest.raises(st.ArgumentError, match="order in time is 3: it must be 2 or 4"):
        st.Wave(u, velocity=1, time_order=3)


@pytest.mark.parametrize("driven", [False, True], ids=["from rest", "driven everywhere"])
def test_halving_the_step_divides_the_error_by_sixteen(driven):
    """One mode of a ring is an oscillator, at the frequency that differences of order 2 give it."""
    cells = np.arange(16.0)
    mode, omega, errors = np.cos(np.pi * cells / 4), 2 * np.sin(np.pi / 8), []
    for dt in 0.4, 0.2:
        u = st.Field(st.Grid(16), mode * (not driven), dtype="float64", boundary=st.Periodic())
        wave, t = st.Wave(u, velocity=1, order=2, dt=dt, time_order=4), np.arange(0, 30.01, dt)
        exact = np.exp(-((t - 20) ** 2) / 9) if driven else np.cos(omega * t)
        if driven:
            wave.add_sources(cells, np.outer(mode, exact * (omega**2 + 4 * (t - 20) ** 2 / 81 - 2 / 9)))
        line = wave.add_receivers([0])
        wave.step(len(t))
        errors.append(abs(line.traces[0] - exact).max())
    assert errors[0] / errors[1] == pytest.approx(16, rel=0.1)


def test_a_wavelet_given_a_sample_at_a_time_keeps_its_sum():
    u = st.Field(st.Grid(20), dtype="float64", boundary=st.Periodic())
    wave = st.Wave(u, velocity=1)
    wave.add_sources([7], [3.0])
    wave.step(1)
    wave.clear_sources()
    wave.step(9)
    assert u.sum() == pytest.approx(10 * 3 * wave.dt**2, rel=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_new_values_on_a_wall_reach_both_stages(dtype):
    u = st.Field(st.Grid((9, 8)), 5, dtype=dtype, boundary=st.Dirichlet(5))
    wave = st.Wave(u, velocity=1)
    wave.step(5)
    u.boundary = st.Dirichlet(np.float64(700))
    u.write(700)
    wave.reset()
    wave.step(20)
    assert u.min() == u.max() == 700


def grazing_echo(length, depth, wavelength, spacing=(1, 1)):
    """Against layers that are three times as wide, which is free space to within rounding."""
    traces, side = [], st.Absorbing()
    for _ in range(2):
        p = st.Field(st.Grid((length + 21, depth), spacing=spacing), boundary=[st.Absorbing(), side])
        wave = st.Wave(p, velocity=1, time_order=2)
        steps = round((length * spacing[0] + 3 * wavelength + 60) / wave.dt)
        wave.add_sources(np.multiply((10, 2), spacing), st.ricker(1 / wavelength, wave.dt, steps))
        line = wave.add_receivers(np.multiply([(10 + x, 2) for x in range(100, length + 1, 100)], spacing))
        wave.step(steps)
        traces.append(line.traces)
        side = st.Absorbing(3 * wave.layers[1][0])
    return (abs(traces[0] - traces[1]).max(axis=1) / abs(traces[1]).max(axis=1)).max()


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        (1000, 60, 10),
        pytest.param((1500, 5, 20), marks=pytest.mark.slow),
        pytest.param((400, 20, 40, (4, 1)), marks=pytest.mark.slow),
        *(pytest.param((n, 5, w), marks=pytest.mark.full) for n in (400, 1000, 4000) for w in (10, 40, 160)),
    ],
    ids=str,
)
def test_the_default_layer_keeps_a_grazing_echo_under_a_tenth_of_a_percent(case):
    assert grazing_echo(*case) < 1e-3


@pytest.mark.slow
def test_sources_that_all_lie_on_a_free_surface_are_refused():
    sides = [(st.Fixed(0), st.FreeSurface()), (st.FreeSurface(), st.Absorbing())]
    wave = st.Wave(st.Field(st.Grid((30, 20), spacing=10), boundary=sides), velocity=1500)
    wavelet = st.ricker(10, wave.dt, 100)
    with pytest.raises(st.ArgumentError, match="every source lies on a free surface"):
        wave.add_sources([(55, 0), (290, 70)], wavelet)
    wave.add_sources([(55, 0), (55, 5)], wavelet)
    wave.step(60)
    assert wave.field.norm() > 0


def ring(dtype, wavelength, share_of_limit, background, driven):
    """The signal after three periods."""
    x, dt = np.arange(4 * wavelength), 0.78 * share_of_limit / 1500
    start = np.exp(-(((x - 2 * wavelength) * 4 / wavelength) ** 2)) * (not driven)
    p = st.Field(st.Grid(x.shape), background + start, dtype=dtype, boundary=st.Periodic())
    wave, steps = st.Wave(p, velocity=1500, dt=dt), round(3.1 * wavelength / 1500 / dt)
    if driven:
        wave.step(1)
        wave.add_sources([wavelength], st.ricker(1500 / wavelength, dt, steps) * 12 / wavelength)
    wave.step(steps)
    return p.read().astype(float) - background


@pytest.mark.slow
@pytest.mark.parametrize("driven", [False, True], ids=["pulse", "source"])
@pytest.mark.parametrize(
    ("dtype", "case"),
    [
        ("float32", (20, 0.9, 101325)),
        ("float32", (20, 0.9, -1e4)),
        ("float32", (20, 0.1, 1000)),
        ("float32", (2000, 0.01, 0)),
        ("float32", (200, 0.01, 0)),
        ("float16", (20, 0.9, 300)),
    ],
    ids=str,
)
def test_a_wave_that_would_be_lost_to_rounding_is_refused(dtype, case, driven):
    with pytest.raises(st.ArgumentError, match=f"{dtype} would lose this wave to rounding.*use float64"):
        ring(dtype, *case, driven)


@pytest.mark.slow
@pytest.mark.parametrize("driven", [False, True], ids=["pulse", "source"])
@pytest.mark.parametrize("case", [(20, 0.9, 100), (2000, 0.9, 0), (200, 0.1, 0), (20, 0.03, 0)], ids=str)
def test_a_badly_scaled_wave_that_is_let_run_is_within_a_percent(case, driven):
    exact = ring("float64", *case, driven)
    assert abs(ring("float32", *case, driven) - exact).max() < 0.01 * abs(exact).max()


X = np.arange(400.0)
PULSE = np.exp(-(((X - 200) / 10) ** 2))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "sides", "options"),
    [
        (101325 - 12 * X + PULSE, [(st.Dirichlet(101331), st.Dirichlet(101325 - 12 * 399.5))], {"velocity": 340}),
        (np.sin(np.pi * (X + 0.5) / 400), st.Dirichlet(0), {"velocity": np.where(X < 5, 6000, 100)}),
        (101325 + 0 * X, st.Neumann(0), {"velocity": 340, "previous": 101325 + 0.05 * PULSE}),
    ],
    ids=["on a hydrostatic ramp", "in the slow part of a medium", "given as a rate"],
)
def test_a_signal_that_would_be_lost_is_found_however_it_is_given(start, sides, options):
    with pytest.raises(st.ArgumentError, match="use float64"):
        st.Wave(st.Field(st.Grid(400), start, boundary=sides), **options).step(20_000)


@pytest.mark.slow
def test_a_wave_is_judged_by_its_present_velocity():
    wave = st.Wave(st.Field(st.Grid(400), np.sin(np.pi * (X + 0.5) / 400), boundary=st.Dirichlet(0)), velocity=6000)
    wave.step(1)
    wave.set(velocity=60)
    with pytest.raises(st.ArgumentError, match="use float64"):
        wave.step(20_000)


@pytest.mark.slow
def test_float16_refuses_a_wave_that_its_layers_would_send_back():
    wave = st.Wave(st.Field(st.Grid(100), dtype="float16", boundary=st.Absorbing()), velocity=1)
    wave.add_sources([50], st.ricker(1 / 400, wave.dt, 2000))
    with pytest.raises(st.ArgumentError, match="use float64"):
        wave.step(2000)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["a ramp that sloshes", "beside a nearly rigid cell", "short steps between layers"])
def test_a_wave_that_only_looks_badly_scaled_runs_within_a_percent(case):
    def run(dtype):
        start, sides, options = {
            "a ramp that sloshes": (X, st.Neumann(0), {"velocity": 1}),
            "beside a nearly rigid cell": (PULSE, st.Neumann(0), {"velocity": np.where(X == 9, 1e-6, 1)}),
            "short steps between layers": (0, st.Absorbing(), {"velocity": 1, "dt": 0.034}),
        }[case]
        wave = st.Wave(st.Field(st.Grid(400), start, dtype=dtype, boundary=sides), **options)
        if "dt" in options:
            wave.add_sources([200], st.ricker(1 / 68, wave.dt, 7000))
        line = wave.add_receivers([[100]])
        wave.step(100_000 if "dt" in options else 5000)
        return line.traces

    exact = run("float64")
    assert abs(run("float32") - exact).max() < 0.01 * abs(exact).max()


@pytest.mark.slow
def test_a_small_pulse_is_found_anywhere_in_a_large_background():
    values = np.full((400, 30), 101325.0)
    values[37:41, 10:14] -= 1
    with pytest.raises(st.ArgumentError, match="use float64"):
        st.Wave(st.Field(st.Grid(values.shape), values, boundary=st.Neumann(0)), velocity=340).step(100)


@pytest.mark.slow
def test_a_wavelet_with_too_few_cells_is_reported_with_a_spacing_that_would_do():
    def fire(spacing):
        wave = st.Wave(st.Field(st.Grid((30, 30), spacing=spacing)), velocity=np.linspace([1500] * 30, 4000, 30))
        wave.add_sources([100, 100], st.ricker(40, wave.dt, 200))

    # A Ricker wavelet's spectrum falls to a tenth at 2.21 times its peak's frequency.
    with pytest.warns(st.InputWarning, match=r"has 1\.7\d* cells to its wavelength, and order 8 needs 3\.5") as caught:
        fire(10)
    assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fire(float(re.search(r"at most ([\d.]+)", str(caught[0].message))[1]))


def test_a_velocity_that_is_a_field_is_followed():
    grid, start = st.Grid(30), np.exp(-((np.arange(30) - 15.0) ** 2) / 9)
    velocity = st.Field(grid, 2)
    following, told = (st.Wave(st.Field(grid, start), velocity=given) for given in (velocity, np.full(30, 2)))
    for wave, change in (following, velocity.write), (told, lambda value: told.set(velocity=np.full(30, value))):
        wave.step(5)
        change(1)
        wave.step(9)
    np.testing.assert_array_equal(following.field, told.field)
    velocity.write(5)
    with pytest.raises(st.ArgumentError, match="unstable"):
        following.step(1)
    assert following.steps == 14


@pytest.mark.slow
def test_a_model_from_a_file_must_lie_on_the_grid(tmp_path):
    st.segy.write_image(tmp_path / "v.sgy", np.full((8, 5), 2000.0), spacing=25.0)
    model = st.segy.read_model(tmp_path / "v.sgy")
    assert st.Wave(st.Field(model.grid()), velocity=model).dt == pytest.approx(0.9 * 0.5546 * 25 / 2000, rel=1e-4)
    p = st.Field(st.Grid((8, 5), spacing=10.0))
    for take in lambda: st.Wave(p, velocity=model), lambda: st.Wave(p, velocity=3000).set(velocity=model):
        with pytest.raises(st.ArgumentError, match=r"velocity has spacing \(25, 25\).*spacing \(10, 10\)"):
            take()


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("cells", "width"), [(200, 20), (1000, 50), (4000, 200)])
def test_a_broad_pulse_leaves_a_line_and_stays_away(cells, width, dtype):
    start = np.exp(-(((np.arange(cells) - cells / 2) / width) ** 2))
    p = st.Field(st.Grid(cells), start, dtype=dtype, boundary=st.Absorbing())
    wave = st.Wave(p, velocity=1)
    for _ in range(3):
        wave.step(round(cells / wave.dt))
        assert abs(p.read()).max() < 1e-3 * 0.5


@pytest.mark.slow
def test_a_wave_that_is_longer_than_the_grid_leaves():
    """On a line, a point's field is half the integral of its wavelet, for a Ricker s exp(-(pi f s)^2)."""
    wave = st.Wave(st.Field(st.Grid(500), boundary=st.Absorbing()), velocity=1)
    steps = round(5000 / wave.dt)
    wave.add_sources([250], st.ricker(1e-3, wave.dt, steps))
    line = wave.add_receivers([[400]])
    wave.step(steps)
    s = np.arange(steps) * wave.dt - 1500 - 150
    exact = s * np.exp(-((np.pi * 1e-3 * s) ** 2)) / 2
    np.testing.assert_allclose(line.traces[0], exact, rtol=0, atol=1e-3 * exact.max())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("order", "dtype"), [(8, "float32"), (8, "float16"), (8, "float64"), (12, "float32"), (16, "float64")]
)
def test_nothing_grows_in_a_default_layer(order, dtype):
    p = st.Field(st.Grid(400), np.exp(-((np.arange(400) - 150) ** 2) / 100), dtype=dtype, boundary=st.Absorbing())
    wave = st.Wave(p, velocity=1, order=order)
    wave.step(300_000)
    assert abs(p.read()).max() < 2e-3
