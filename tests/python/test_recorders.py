"""Recorders, and sides that follow a series."""

import numpy as np
import pytest

import libstencil as st
from exact_waves import misfit

SCHEDULES = ["pointwise", "wavefront", pytest.param("march", marks=pytest.mark.slow)]


def ringing(size=1, dtype=None, **options):
    start = size * np.random.default_rng(0).normal(size=(19, 37))
    u = st.Field(st.Grid(start.shape, spacing=2), start, dtype=dtype, boundary=[st.Absorbing(4), st.Periodic()])
    return st.Wave(u, velocity=3, order=4, dt=0.25, **options)


def history(solver, steps, name="u"):
    """The values before each step."""
    values = []
    for _ in range(steps):
        values.append(solver.fields[name].read().astype(float))
        solver.step()
    return np.array(values)


def fourier(values, frequencies, times, dt):
    return np.tensordot(np.exp(-2j * np.pi * np.outer(frequencies, times)), values, 1) * dt


@pytest.mark.parametrize(
    ("schedule", "dtype", "size"),
    [
        ("wavefront", "float32", 1e-25),
        ("wavefront", "float32", 1e25),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [("pointwise", "float64", 1), ("march", "float32", 1), ("wavefront", "float16", 1e3)]
        ),
    ],
)
def test_recorders_give_what_a_loop_over_the_steps_does(schedule, dtype, size):
    wave, box = ringing(size, dtype, schedule=schedule), np.s_[3:17, 5:]
    wave.step(2)
    peak, rms = wave.add_recorder("peak", box=box), wave.add_recorder("rms", start=9)
    tones = wave.add_recorder("fourier", frequencies=[0, 0.3, 1.1], box=box, start=5)
    wave.step(38)
    values = history(ringing(size, dtype), 40)
    allowed = {"float16": 1e-2, "float32": 1e-6, "float64": 1e-14}[dtype]
    assert misfit(peak.values, np.abs(values[2:, 3:17, 5:]).max(axis=0)) < allowed
    assert misfit(rms.values, np.sqrt((values[9:] ** 2).mean(axis=0))) < allowed
    assert (
        misfit(tones.values, fourier(values[5:, 3:17, 5:], tones.frequencies, 0.25 * np.arange(5, 40), 0.25)) < allowed
    )
    wave.reset()
    assert not any(recorder.values.any() for recorder in (peak, rms, tones))


def test_a_long_run_keeps_its_rms():
    rule = st.Stencil("u_next = -u;", fields={"u": st.Field(st.Grid(16), np.linspace(0.1, 3, 16))})
    rms = rule.add_recorder("rms")
    rule.step(300_000)
    np.testing.assert_allclose(rms.values, np.linspace(0.1, 3, 16), rtol=1e-6)


def test_a_peak_keeps_a_passing_nan():
    rule = st.Stencil("u_next = 1;", fields={"u": st.Field(st.Grid(2), 3)}, check_every=0)
    peak = rule.add_recorder("peak")
    rule.field.write([np.nan, -3])
    rule.step(3)
    np.testing.assert_array_equal(peak.values, [np.nan, 3])


def test_fourier_sums_of_fields_on_both_half_steps_are_in_phase():
    light = st.Maxwell(st.Grid(600, spacing=1e-3))
    light.add_sources(0.1, st.ricker(3e9, light.dt, 600), field="e2")
    e, h = (light.add_recorder("fourier", field=name, frequencies=3e9, box=np.s_[300:302]) for name in ("e2", "h1"))
    light.step(1500)
    assert e.values.mean() / h.values[0, 1] == pytest.approx(-376.73, rel=1e-3)


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("mean", {}, "kind is 'mean'"),
        ("fourier", {}, "need frequencies"),
        ("peak", {"frequencies": [1]}, "no other recorder takes them"),
        ("fourier", {"frequencies": [2.5]}, "above 2"),
        ("fourier", {"frequencies": [np.nan]}, "nan"),
        ("fourier", {"frequencies": np.zeros(33)}, "1 to 32"),
        ("rms", {"start": -1}, "cannot be negative"),
        ("rms", {"box": np.s_[:99, :]}, "leaves the grid"),
        ("rms", {"field": "v"}, "no field 'v'"),
    ],
)
def test_a_recorder_that_cannot_be_is_refused(kind, options, cause):
    with pytest.raises(ValueError, match=cause):
        ringing().add_recorder(kind, **options)


# ---- Driven sides ----


def walls(at):
    """`at` makes a side of its kind and its values."""
    along = np.linspace(1, 2, 21)
    return [(at(st.Dirichlet, along), at(st.Fixed, 2)), (at(st.Neumann, 0.5), st.Dirichlet(1))]


def heat(u, **options):
    return st.Heat(u, diffusivity=1, **options)


def leapfrog(u, **options):
    return st.Wave(u, velocity=1, order=4, dt=0.4, **options)


def staged(u, **options):
    stages = ["v_next = 0.1 * laplace(u);", "u_next = u + v + 0.01 * u(1, 0);"]
    return st.Stencil(stages, fields={"u": u, "v": st.Field(u.grid)}, **options)


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("make", [heat, *(pytest.param(make, marks=pytest.mark.slow) for make in (leapfrog, staged))])
def test_a_series_is_as_setting_the_sides_before_each_step(make, schedule):
    series, grid = np.random.default_rng(0).normal(size=25), st.Grid((18, 21))
    driven = make(st.Field(grid, boundary=walls(lambda kind, value: kind(value, series=series))), schedule=schedule)
    plain = make(st.Field(grid, boundary=walls(lambda kind, value: kind(value))), schedule="pointwise")
    lines = [solver.add_receivers([(0.3, 0.2), (16.6, 9)], field="u") for solver in (driven, plain)]
    driven.step(7)
    driven.step(23)
    for n in range(30):
        plain.fields["u"].boundary = walls(lambda kind, value, n=n: kind(value * series[min(n, 24)]))
        plain.step()
    assert misfit(driven.fields["u"].read(), plain.fields["u"].read()) < 1e-5
    assert misfit(*(line.traces for line in lines)) < 1e-5


def test_a_series_that_is_given_between_steps_starts_at_the_next():
    u = st.Field(st.Grid(8), boundary=st.Fixed(1))
    rule = st.Stencil("u_next = u(-1);", fields={"u": u})
    rule.step(2)
    u.set_boundary(st.Fixed(10, series=[1, 2, 3]), side="low")
    rule.step(4)
    assert u.read().tolist() == [30, 30, 20, 10, 1, 1, 0, 0]
    rule.reset()
    rule.step(2)
    u.set_boundary(st.Fixed(7), side="low")
    rule.step(1)
    assert u.read()[:3].tolist() == [7, 20, 10]


@pytest.mark.slow
@pytest.mark.parametrize("dt", [None, 1e-3])
def test_a_driven_wall_sends_its_series_as_a_wave(dt):
    grid = st.Grid.from_bounds((0, 1200), 300)
    u = st.Field(grid, boundary=(st.Dirichlet(), st.Absorbing()))
    wave = st.Wave(u, velocity=1500, dt=dt)
    u.set_boundary(st.Dirichlet(2, series=st.ricker(8, wave.dt, 400)), side="low")
    line = wave.add_receivers(600)
    wave.step(round(0.8 / wave.dt))
    assert misfit(line.traces[0], 2 * st.ricker(8, wave.dt, wave.steps, delay=1.5 / 8 + 0.4)) < 0.01


@pytest.mark.parametrize(("series", "cause"), [([], "series"), ([1, np.inf], "inf"), (np.ones((2, 2)), "series")])
def test_a_bad_series_is_refused(series, cause):
    with pytest.raises(ValueError, match=cause):
        st.Field(st.Grid(8), boundary=st.Dirichlet(1, series=series))
