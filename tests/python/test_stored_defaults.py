"""Whatever was left to a default follows a checkpoint, of any version of the format."""

import math

import numpy as np
import pytest

import libstencil as st
import stored
from splits import Devices

# Order 8's weights of the odd neighbours, the largest velocity and the spacings give leapfrog's limit.
WAVE_DT = 0.9 / 1780 / math.sqrt((8 / 5 + 8 / 315) * (200**-2 + 10**-2))
THEN = {
    (1, "wave"): {"dt": WAVE_DT, "layer": 20},
    (1, "heat"): {"dt": 0.9 * 3.4e6 * 1e-6 / (4 * 400)},
    (1, "stencil"): {"interpolation": "sinc"},
    (2, "wave"): {"dt": WAVE_DT, "time_order": 4},
    (2, "heat"): {"dt": 0.9 * 3.4e6 * 1e-6 / (6 * 400)},
    (2, "stencil"): {"interpolation": "multilinear"},
}


def path(version, kind):
    return stored.FOLDER / f"version{version}-{kind}.checkpoint"


def assert_alike(found, expected, rounding=3e-6):
    for ours, plain in (found[0].field.read(), expected[0].field.read()), (found[1].traces, expected[1].traces):
        np.testing.assert_allclose(ours, plain, rtol=0, atol=rounding * abs(plain).max())


@pytest.mark.slow
@pytest.mark.parametrize("parts", [1, 2])
@pytest.mark.parametrize(("version", "kind"), THEN)
def test_a_stored_run_goes_on_with_the_defaults_that_it_had(version, kind, parts):
    make, grid = getattr(stored, kind), Devices([st.Context().devices[0]] * 2).grid if parts == 2 else st.Grid
    resumed, unbroken = make(grid=grid), make(**THEN[version, kind])
    resumed[0].step(2)
    resumed[0].load(path(version, kind))
    assert (resumed[0].steps, resumed[0].dt) == (stored.STEPS, pytest.approx(unbroken[0].dt, rel=1e-14))
    resumed[0].step(19)
    unbroken[0].step(stored.STEPS + 19)
    # The sinc of version 1 summed to 1.0004, and its traces stand as they were.
    assert_alike(resumed, unbroken, 5e-4 if (version, kind) == (1, "stencil") else 3e-6)


@pytest.mark.slow
def test_a_wave_that_has_followed_a_checkpoint_saves_and_changes_like_any_other(tmp_path):
    resumed, again, unbroken = stored.wave(), stored.wave(), stored.wave(**THEN[1, "wave"])
    resumed[0].load(path(1, "wave"))
    assert (resumed[0].time_order, resumed[0].layers) == (2, [(0, 0), (0, 20)])
    resumed[0].save(tmp_path / "a")
    again[0].load(tmp_path / "a")
    unbroken[0].step(stored.STEPS)
    for wave, _ in again, unbroken:
        wave.field.boundary = wave.field.boundary
        wave.set(velocity=1600)
        wave.step(19)
    assert_alike(again, unbroken)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "words"),
    [({"layer": 25}, r"Absorbing\(20\)"), ({"time_order": 4}, "order in time 4"), ({"dt": 1e-3}, '"dt 0.001"')],
)
def test_what_the_caller_gave_does_not_follow(given, words):
    with pytest.raises(st.ArgumentError, match=words):
        stored.wave(**given)[0].load(path(1, "wave"))


@pytest.mark.slow
def test_a_refused_file_leaves_the_defaults_and_the_values_as_they_were(tmp_path):
    data = path(1, "wave").read_bytes()
    (tmp_path / "a").write_bytes(data[:-300] + b"spoilt!!" + data[-292:])
    refusing, untouched = stored.wave(), stored.wave()
    refusing[0].step(20)
    with pytest.raises(st.ArgumentError, match="damaged"):
        refusing[0].load(tmp_path / "a")
    assert (refusing[0].time_order, refusing[0].layers) == (4, [(0, 0), (0, 25)])
    refusing[0].step(20)
    untouched[0].step(40)
    assert_alike(refusing, untouched, 0)


@pytest.mark.slow
def test_another_solver_on_the_field_is_told_that_its_layers_have_changed():
    wave, _line = stored.wave()
    other = st.Wave(wave.field, velocity=1500)
    wave.load(path(1, "wave"))
    with pytest.raises(st.ArgumentError, match="changed the layers"):
        other.step(1)


@pytest.mark.parametrize("varying", [False, True], ids=["uniform", "varying"])
@pytest.mark.parametrize(("model", "name"), [(st.Wave, "velocity"), (st.Heat, "diffusivity")])
def test_dt_follows_when_the_medium_has_changed_since_the_start(tmp_path, model, name, varying):
    grid, medium = st.Grid(40), np.linspace(1, 2, 40) if varying else 2.0
    start = np.exp(-((np.arange(40) - 20.0) ** 2) / 20)
    unbroken = model(st.Field(grid, start, dtype="float64"), **{name: medium})
    unbroken.set(**{name: medium / 3})
    unbroken.step(10)
    unbroken.save(tmp_path / "a")
    resumed = model(st.Field(grid, dtype="float64"), **{name: medium / 3})
    resumed.load(tmp_path / "a")
    assert resumed.dt == unbroken.dt
    for solver in resumed, unbroken:
        solver.step(30)
    np.testing.assert_allclose(resumed.field, unbroken.field, rtol=0, atol=1e-14 * varying)
    with pytest.raises(st.ArgumentError, match="unstable"):
        model(st.Field(grid, dtype="float64"), **{name: medium * 2}).load(tmp_path / "a")


def test_a_series_that_was_given_late_resumes_from_its_own_start(tmp_path):
    def make():
        return st.Heat(st.Field(st.Grid(4), dtype="float64", boundary=st.Neumann(0)), diffusivity=1, source=1, dt=0.25)

    first, resumed, power = make(), make(), np.arange(8.0)
    first.step(10)
    first.set(power=power)
    first.step(3)
    first.save(tmp_path / "a")
    resumed.set(power=power)
    resumed.load(tmp_path / "a")
    resumed.step(20)
    assert resumed.field.mean() == 0.25 * (10 + power.sum())
