"""Surveys of materials by name: waves with density and losses, solids and light."""

import time
import warnings

import numpy as np
import pytest

import libstencil as st
import splits
from surveys import MEDIA, SEA, Line, Medium, flat, rms_error

slow, full = pytest.mark.slow, pytest.mark.full
EVERY_CASE = ["elastic", *(pytest.param(name, marks=full) for name in list(MEDIA)[1:])]


def trace_error(found, expected):
    """The worst of any trace, since fields differ in size by many orders."""
    return (np.linalg.norm(found - expected, axis=-1) / np.linalg.norm(expected, axis=-1)).max()


@pytest.mark.parametrize("case", EVERY_CASE)
def test_the_model_equals_a_solver_driven_by_hand(case):
    medium = Medium(case)
    data = medium.survey(max_velocity=None).model(medium.materials)
    assert trace_error(data, np.array([medium.by_hand(shot) for shot in range(3)])) < 1e-11


@pytest.mark.parametrize("case", EVERY_CASE)
@slow
def test_born_is_the_derivative_and_migration_its_adjoint(case):
    medium = Medium(case)
    survey = medium.survey(window=60, sample_interval=2.3 * medium.dt, start_time=7.5 * medium.dt)
    options = {
        "band": np.array([5, 15, 40, 60]) * 1e-3 / medium.dt,
        "mute": st.Mute(20 * medium.dt, taper=9 * medium.dt),
    }
    born = survey.born(medium.materials, medium.changes, **options)
    ends = [
        survey.model({name: own + step * medium.changes[name] for name, own in medium.materials.items()}, **options)
        for step in (1e-6, -1e-6)
    ]
    assert trace_error(born, (ends[0] - ends[1]) / 2e-6) < 1e-6
    data = (born + born.std(-1, keepdims=True) * medium.noise(survey)) / born.var(-1, keepdims=True)
    images = survey.migrate(medium.materials, data, **options)
    assert list(images) == list(medium.materials)
    assert sum(np.vdot(images[name], medium.changes[name]) for name in images) == pytest.approx(
        np.vdot(born, data), rel=1e-10
    )


@pytest.mark.parametrize("case", EVERY_CASE)
@slow
def test_the_gradient_by_each_material_equals_central_differences(case):
    medium = Medium(case)
    survey = medium.survey(window=60)
    data = survey.model({name: 1.02 * own for name, own in medium.materials.items()})
    misfit, gradients = survey.gradient(medium.materials, data)
    assert misfit == pytest.approx(np.square(survey.model(medium.materials) - data).sum() / 2, rel=1e-12, abs=0)
    for name, gradient in gradients.items():
        high, low = (survey.model(medium.moved(name, share)) for share in (1e-6, -1e-6))
        slope = np.vdot(high - low, (high + low) / 2 - data) / 2e-6
        assert np.vdot(gradient, medium.changes[name]) == pytest.approx(slope, rel=1e-5, abs=0), name


@slow
def test_a_windowed_solid_is_one_on_the_cropped_grid():
    medium = Medium("elastic")
    survey = medium.survey(window=60)
    cells, data = survey.window(1), medium.noise(survey)[1]
    cropped = {name: own[cells] for name, own in medium.materials.items()}
    alone = medium.cropped(1, cells, **medium.options)
    assert trace_error(survey.model(medium.materials)[1], alone.model(cropped)[0]) < 1e-10
    images = survey.migrate(medium.materials, data, shots=[1])
    for name, image in alone.migrate(cropped, data).items():
        assert rms_error(images[name][cells], image) < 1e-10


@slow
def test_a_solid_takes_callbacks_bins_budgets_and_flat_vectors():
    medium = Medium("elastic")
    survey = medium.survey(window=60)
    data = survey.model(medium.moved("vs", 0.01))
    misfit, gradients = survey.gradient(medium.materials, data)

    def fit(shot, traces):
        return np.square(traces - data[shot]).sum() / 2, traces - data[shot]

    small = medium.survey(window=60, memory=survey.replay.memory / 4)
    value, again = small.gradient({name: own.ravel() for name, own in medium.materials.items()}, misfit=fit)
    assert value == pytest.approx(misfit, rel=1e-12, abs=0)
    assert small.replay.memory <= survey.replay.memory / 4
    assert all(np.array_equal(again[name], own.ravel()) for name, own in gradients.items())
    residual = survey.model(medium.materials) - data
    gathers = survey.migrate(medium.materials, lambda shot: residual[shot], offsets=[0, 70, 200])
    near = np.tile(np.array(medium.receivers)[..., :1] - medium.sources[..., :1] < 70, (1, 2, 1))
    for name, image in survey.migrate(medium.materials, residual * near).items():
        assert rms_error(gathers[name][0], image) < 1e-12
        assert rms_error(gathers[name].sum(0), gradients[name]) < 1e-10


@slow
def test_a_cancelled_solid_still_works_and_finds_its_wavelet():
    medium = Medium("elastic")
    survey = medium.survey(window=60, samples=500)
    data = survey.model(medium.materials)

    def slowly(shot):
        time.sleep(0.1)  # Progress is reported only so often.
        return data[shot]

    def stop(shot, traces):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        survey.gradient(medium.materials, misfit=stop)
    with pytest.raises(st.CancelledError):
        survey.gradient(medium.materials, slowly, progress=lambda done, total: False)
    assert np.array_equal(survey.model(medium.materials), data)
    survey.set_wavelet(-3 * st.ricker(26, 1e-3, 140))
    assert rms_error(survey.estimate_wavelet(medium.materials, data), medium.wavelet) < 0.02


@full
def test_chosen_materials_come_in_their_order_and_make_an_operator():
    medium = Medium("elastic")
    survey = medium.survey(window=60)
    data = np.array(medium.noise(survey))
    every, some = (survey.migrate(medium.materials, data, wrt=wrt) for wrt in (None, ["density", "vp"]))
    assert list(some) == ["density", "vp"]
    assert all(rms_error(some[name], every[name]) < 1e-12 for name in some)
    operator = survey.born_operator(medium.materials, wrt=["density", "vp"])
    assert np.array_equal(operator.rmatvec(data.ravel()), flat(list(some.values())))
    changes = {name: medium.changes[name] for name in some}
    assert np.array_equal(operator.matvec(flat(list(changes.values()))), survey.born(medium.materials, changes).ravel())


@full
@pytest.mark.parametrize("time_order", [2, 4])
def test_a_velocity_by_name_gives_what_the_hand_written_adjoint_does(time_order):
    line = Line()
    survey = line.survey(dtype="float64", order=4, boundary=SEA, max_velocity=2500, time_order=time_order)
    data = survey.model(1.02 * line.velocity)
    own, named = survey.gradient(line.velocity, data), survey.gradient({"velocity": line.velocity}, data)
    assert named[0] == pytest.approx(own[0], rel=1e-10)
    assert rms_error(named[1]["velocity"], own[1]) < 1e-9


@full
@pytest.mark.parametrize("case", ["elastic", "wave", "light"])
def test_float32_follows_float64_in_si_units(case):
    medium = Medium(case)
    data = medium.survey().model({name: 1.05 * own for name, own in medium.materials.items()})
    single, double = (
        medium.survey(dtype=dtype).gradient(medium.materials, data)[1] for dtype in ("float32", "float64")
    )
    assert all(rms_error(single[name], double[name]) < 1e-3 for name in double)


def test_fourth_order_in_time_rids_a_solid_of_dispersion():
    medium = Medium("elastic")
    # A thin layer's echo depends on dt.
    medium.options["boundary"] = [st.Absorbing(20), (st.FreeSurface(), st.Absorbing(20))]

    def model(dt, time_order):
        medium.dt, medium.wavelet = dt, st.ricker(22, dt, round(0.2 / dt))
        return medium.survey(sample_interval=3e-3, samples=60, time_order=time_order).model(medium.materials, shots=1)

    exact = model(1e-4, 2)
    assert trace_error(model(1.5e-3, 4), exact) < trace_error(model(1.5e-3, 2), exact) / 50


@slow
def test_devices_share_the_shots_of_a_solid():
    splits.check_surveys_of_solids(splits.Devices([st.Context().devices[0]] * 2))


def test_a_coarse_grid_is_reported_once_for_each_wavelet():
    medium = Medium("elastic")
    survey = medium.survey(window=60)
    for _ in range(2):
        with pytest.warns(st.InputWarning, match="cells to its wavelength") as caught:
            survey.model(medium.materials)
        assert len(caught) == 1
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            survey.model(medium.moved("vs", 1e-4))
        survey.set_wavelet(2 * medium.wavelet)


SOLID = {"vp": 3000, "vs": 1700, "density": 2000}


@pytest.mark.parametrize(
    ("options", "call", "message"),
    [
        ({"equation": "sound"}, None, "equation is 'sound'"),
        ({"receiver_field": "v2"}, None, 'receivers\' field is "v2", but .* pressure, v0, v1, s00'),
        ({"source_field": 3}, None, "source_field"),
        ({"equation": "maxwell", "receiver_field": "e0"}, None, "never reach"),
        ({}, lambda s: s.model(2000), "takes its materials by name: it has vp, vs, density, quality"),
        ({}, lambda s: s.model({}), "is empty"),
        ({}, lambda s: s.model({"vp": 3000, "vs": 1700}), "have no density"),
        ({}, lambda s: s.model(SOLID | {"rho": 1}), 'no material "rho"'),
        ({}, lambda s: s.model(SOLID | {"vs": np.ones((3, 3))}), r"vs has shape \(3, 3\)"),
        ({}, lambda s: s.model(SOLID | {"quality": 30}), "reference frequency"),
        ({}, lambda s: s.model(SOLID | {"vp": 9000}), "unstable"),
        ({"window": 60}, lambda s: s.model(SOLID | {"vs": 2900}, shots=1), r"count from \(\d\d, 0\): vs is 2900"),
        ({"store_every": 2}, lambda s: s.model(SOLID), "leave out store_every"),
        ({}, lambda s: s.model(SOLID, illumination=np.empty((100, 20))), "by name takes no illumination"),
        ({}, lambda s: s.born(SOLID, 1e-9), "as mappings by name, or neither"),
        ({}, lambda s: s.born(SOLID, {}), "at least one material"),
        ({}, lambda s: s.born(SOLID, {"quality": 1}), "perturbation has 'quality'"),
        ({}, lambda s: s.gradient(SOLID, np.ones((3, 4, 120)), wrt="rho"), "wrt has 'rho'"),
        ({}, lambda s: s.migrate(SOLID, np.ones((3, 4, 120)), lags=2), "by name takes no lags"),
        ({}, lambda s: s.kirchhoff(2000, np.ones((3, 4, 120))), "needs a survey of the wave equation"),
        ({}, lambda s: s.kirchhoff(SOLID, np.ones((3, 4, 120))), "takes no materials"),
    ],
)
def test_what_cannot_be_is_refused(options, call, message):
    with pytest.raises(st.ArgumentError, match=message):
        call(Line().survey(**{"equation": "elastic"} | options))
