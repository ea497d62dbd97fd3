"""How data reaches a survey and leaves it, and what it refuses."""

import re
import threading

import numpy as np
import pytest

import libstencil as st
from surveys import Problem, rms_error

GRID = st.Grid((34, 27), spacing=10.0)
USUAL = {
    "sources": [[100, 50], [200, 50], [150, 90]],
    "receivers": [[30, 20], [90, 20], [155, 23], [300, 20]],
    "wavelet": st.ricker(35, 1e-3, 150),
    "dt": 1e-3,
    "order": 4,
    "boundary": st.Absorbing(5),
}


@pytest.fixture(scope="module")
def survey():
    return st.Survey(GRID, **USUAL)


@pytest.fixture(scope="module")
def records(survey):
    return survey.model(2100)


def test_data_in_any_form_gives_the_same_image(survey, records, tmp_path):
    np.save(tmp_path / "records.npy", records)
    forms = [
        np.asfortranarray(records),
        records.astype(">f4"),
        records.astype(float),
        records[:, ::-1].copy()[:, ::-1],
        np.load(tmp_path / "records.npy", mmap_mode="r"),
        records.tolist(),
        tuple(records),
        (traces for traces in records),
        lambda shot: records[shot],
    ]
    image = survey.migrate(2000, records)
    for form in forms:
        assert np.array_equal(survey.migrate(2000, form), image)
    assert np.array_equal(survey.migrate(st.Field(GRID, 2000), records), image)
    assert np.array_equal(survey.migrate(np.full(GRID.shape, 2000, np.int16), records), image)
    assert np.array_equal(survey.migrate(2000, records[1], shots=1), survey.migrate(2000, records, shots=[1]))


@pytest.mark.slow
def test_shots_stream_one_at_a_time_on_the_callers_thread(survey, records):
    events = []

    def note(shot, traces=None):
        events.append((shot, threading.current_thread()))
        assert traces is None or np.array_equal(traces, records[shot])
        return records[shot]

    assert survey.model(2100, shots=[2, 0], write=note) is None
    survey.kirchhoff(2000, note, shots=[1, 2, 0])
    assert events == [(shot, threading.current_thread()) for shot in (2, 0, 1, 2, 0)]


@pytest.mark.slow
def test_a_survey_goes_through_segy_and_back(tmp_path):
    problem = Problem(1, 2)
    receivers = [np.round(points, 2) for points in problem.receivers]
    shot = problem.wavelet, problem.dt
    survey = st.Survey(problem.grid, USUAL["sources"][:2], receivers, *shot, sample_interval=2e-3, start_time=0.01)
    data = survey.model(problem.velocity)
    path = tmp_path / "shots.sgy"
    st.segy.write_gathers(path, data, USUAL["sources"][:2], receivers, sample_interval=2e-3, start_time=0.01)
    with st.segy.Gathers(path) as file:
        again = st.Survey(problem.grid, file.sources, file.receivers, *shot, **file.sampling)
        assert rms_error(again.migrate(2000, file), survey.migrate(2000, data)) < 1e-6
        with pytest.raises(ValueError, match=r"the data's start_time is 0\.01, but the survey's is 0: give it"):
            st.Survey(problem.grid, file.sources, file.receivers, *shot, sample_interval=2e-3).migrate(2000, file)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["migrate", "kirchhoff", "gradient"])
def test_a_shot_may_have_no_receivers(survey, records, method):
    gappy = st.Survey(GRID, **USUAL | {"receivers": [USUAL["receivers"], np.empty((0, 2)), USUAL["receivers"]]})
    assert [traces.shape for traces in gappy.model(2100)] == [(4, 150), (0, 150), (4, 150)]
    found = getattr(gappy, method)(2000, [records[0], records[1, :0], records[2]])
    np.testing.assert_equal(found, getattr(survey, method)(2000, records, shots=[0, 2]))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["migrate", "kirchhoff"])
def test_a_long_call_reports_and_can_be_cancelled(survey, records, method):
    call, reports = getattr(survey, method), []
    image = call(2000, records)

    def stop_at_the_second(done, total):
        reports.append((done, total))
        return len(reports) < 2

    with pytest.raises(st.CancelledError, match="cancelled at shot"):
        call(2000, records, shots=[0, 1, 2] * 100_000, progress=stop_at_the_second)
    assert 0 <= reports[0][0] < reports[1][0] < reports[1][1]
    assert np.array_equal(call(2000, records), image)


def test_progress_prints_when_asked(survey, records, capsys):
    survey.kirchhoff(2000, records, progress=True)
    assert re.search(r"12/12 .*trace", capsys.readouterr().err)


@pytest.mark.parametrize("error", [KeyboardInterrupt, KeyError])
def test_an_exception_in_a_callback_reaches_the_caller_and_leaves_the_survey_usable(survey, records, error):
    def fail(*_):
        raise error

    expected = survey.gradient(2000, records)
    with pytest.raises(error):
        survey.gradient(2000, misfit=fail)
    with pytest.raises(error):
        survey.model(2000, write=fail)
    with pytest.raises(ValueError, match="the survey is in another call"):
        survey.migrate(2000, lambda shot: survey.model(2000, shots=shot)[0])
    np.testing.assert_equal(survey.gradient(2000, records), expected)


def test_programs_and_memory_are_reused(survey, records):
    def state():
        survey.gradient(2000 + np.random.default_rng().uniform(0, 500, GRID.shape), records)
        device = GRID.context.devices[0]
        return device.compilations, device.memory_in_use

    assert state() == state()


def spoiled(records):
    records = records.copy()
    records[2, 1, 17] = np.nan
    return records


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s, d: s.migrate(2000, spoiled(d)), r"the data of shot 2.*\(1, 17\)"),
        (lambda s, d: s.kirchhoff(2000, list(spoiled(d))), r"the data of shot 2.*\(1, 17\)"),
        (lambda s, d: s.gradient(2000, d.transpose(0, 2, 1)), r"shape \(150, 4\), but the survey has \(4, 150\)"),
        (lambda s, d: s.migrate(2000, d[:2]), "data has 2 shots, but the survey has 3"),
        (lambda s, d: s.migrate(2000, d[0]), r"data has shape \(4, 150\): it must be \(shots, receivers, samples\)"),
        (lambda s, d: s.migrate(2000, iter(d[:2])), "data ended after 2 shots"),
        (lambda s, d: s.migrate(2000, iter(d), shots=[0, 1]), "data has more than the 2 shots"),
        (lambda s, d: s.migrate(2000, d, shots=[2, 1, 0]), "could be in the survey's order or in that of shots"),
        (lambda s, d: s.migrate(2000, "shots.sgy"), "data must give an array for each shot"),
        (lambda s, d: s.migrate(2000, None), "data must give an array for each shot"),
        (lambda s, d: s.migrate(2000, d + 0j), "must hold real numbers"),
        (lambda s, d: s.migrate(2000, d, illumination=True), "illumination must be a writable array"),
        (lambda s, d: s.model(9000), "dt 0.001 is unstable: the limit is"),
        (lambda s, d: s.model(np.ones((27, 34))), r"velocity.*\(27, 34\)"),
        (lambda s, d: s.model(-1), "velocity.*-1"),
        (lambda s, d: s.model(None), "model needs a velocity"),
        (lambda s, d: s.model(2000, shots=[3]), "there is no shot 3"),
        (lambda s, d: s.model(2000, shots=[True, False, True]), "for a mask"),
        (lambda s, d: s.model(2000, write=[]), "write must be a function"),
        (lambda s, d: s.born(2000, np.inf), "perturbation.*inf"),
        (lambda s, d: s.gradient(2000), "either data, or misfit"),
        (lambda s, d: s.gradient(2000, misfit=lambda _, t: 1.0), r"must return \(value, adjoint source\)"),
        (lambda s, d: s.gradient(2000, misfit=lambda _, t: (np.nan, t)), "the misfit of shot 0 is nan"),
        (lambda s, d: s.gradient(2000, misfit=lambda _, t: (1, t + np.nan)), "the adjoint source of shot 0"),
        (lambda s, d: s.gradient(2000, misfit=lambda _, t: (1, t.T)), "the adjoint source of shot 0 has shape"),
        (lambda s, d: s.kirchhoff(2000, d, aperture=-1), "the aperture is -1"),
        (lambda s, d: s.kirchhoff(2000, d, antialias=-1), "antialias is -1"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(survey, records, call, message):
    with pytest.raises(st.ArgumentError, match=message):
        call(survey, records)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sources": [[100, 50], [100, 500]]}, "shot 1's source 0 at .100, 500. lies outside the grid"),
        ({"sources": np.zeros((2, 3))}, r"sources has shape \(2, 3\)"),
        ({"sources": []}, "sources has shape"),
        ({"receivers": [[[0, 0]], [[0, 0]]]}, "receivers has 2 sets, but there are 3 shots"),
        ({"receivers": [[[0, 0]], [[0, 0]], [[0, 0], [-1, 0]]]}, "shot 2's receiver 1 at"),
        ({"receivers": []}, "the count of receivers is 0"),
        ({"wavelet": np.zeros((150, 3))}, r"the wavelet has shape \(150, 3\)"),
        ({"wavelet": [0, np.nan]}, "the wavelet.*nan"),
        ({"dt": 0}, "dt is 0"),
        ({"order": 3}, "order"),
        ({"dtype": "float16"}, "dtype is 'float16'"),
        ({"boundary": st.Fixed(1)}, "boundary values must be zero"),
        ({"sample_interval": -1}, "sample_interval is -1"),
        ({"start_time": 100}, "the wavelet ends at 0.149"),
        ({"sample_interval": 4}, "sample_interval is 4000 times dt.* in one unit"),
        ({"sample_interval": 1, "samples": 1000}, "sample_interval is 1000 times dt.* in one unit"),
        ({"start_time": 4e6, "samples": 1000}, "the data ends at step.* in one unit"),
        ({"wavelet_start": np.inf}, "wavelet_start is inf"),
        ({"wavelet_start": -150}, "the wavelet ends at -149.851"),
        ({"wavelet_start": 150, "samples": 100}, "the data ends at step.* wavelet_start.* in one unit"),
        ({"time_order": 3}, "time_order is 3: it must be 2 or 4"),
        ({"memory": -5}, "memory is -5"),
        ({"store_every": 0}, "store_every is 0"),
    ],
)
def test_a_bad_survey_is_refused_with_its_cause(options, message):
    with pytest.raises(st.ArgumentError, match=message):
        st.Survey(GRID, **USUAL | options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("points", "message"),
    [
        ({"sources": [[100, 50], [200, 0], [150, 90]]}, "every source of shot 1"),
        ({"receivers": [[30, 0], [90, 0], [155, 0], [330, 20]]}, "every receiver of shot 0"),
    ],
)
def test_a_shot_that_a_free_surface_silences_is_refused(records, points, message):
    sides = [(st.Absorbing(5), st.FreeSurface()), (st.FreeSurface(), st.Absorbing(5))]
    silent = st.Survey(GRID, **USUAL | points | {"boundary": sides})
    for method, inputs in (("model", []), ("born", [1e-8]), ("migrate", [records]), ("gradient", [records])):
        with pytest.raises(st.ArgumentError, match=f"{message} lies on a free surface"):
            getattr(silent, method)(2000, *inputs)
    assert silent.kirchhoff(2000, records).any()


def test_kirchhoffs_method_needs_two_axes():
    survey = st.Survey(st.Grid(50), [10], [20], [1, 2, 3], 0.1)
    with pytest.raises(ValueError, match="needs two or three axes"):
        survey.demigrate(1, 1)


def small_survey(**options):
    return st.Survey(st.Grid((30, 20), spacing=10), [150, 50], [(100, 50)], st.ricker(40, 1e-3, 150), 1e-3, **options)


@pytest.mark.parametrize(("interval", "samples"), [(1e-3, 150), (1e-3 * 149, 2)])
def test_an_interval_in_float32_loses_no_sample(interval, samples):
    assert len(small_survey(sample_interval=np.float32(interval)).times) == samples


@pytest.mark.slow
@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda data: small_survey().migrate(2000, data * 1e38), "too large for float32"),
        (lambda data: small_survey().gradient(2000, data * 1e200), "the misfit is inf"),
        (lambda data: small_survey().kirchhoff(1e30, data), "the result is"),
        (lambda _: small_survey().born(2000, 1e36), "the result for shot 0"),
        (lambda _: small_survey(max_velocity=2.5).model(2000), "over twice max_velocity"),
        (lambda _: small_survey(store_every=200), "only 150 steps"),
    ],
)
def test_what_would_give_no_usable_result_is_refused(act, words):
    with pytest.raises(ValueError, match=words):
        act(np.random.default_rng(0).normal(size=(1, 1, 150)))


# The whole forward field would take 600 MB, of a device of 1074 MB. No step is taken.
SHARING = """
    def fail(shot):
        raise KeyError

    grid = st.Grid((300, 300), spacing=10.0, %s)
    survey = st.Survey(grid, [[900, 50]] * 4, [900, 90], st.ricker(8, 1e-3, 1200), 1e-3, memory=%s)
    try:
        survey.migrate(2000, fail)
    except (KeyError, st.ArgumentError):
        print(survey.replay.memory / 2**30)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("parts", "memory", "share"), [(1, None, 0.5), (2, None, 0.25), (4, 1e9, 0.24)])
def test_parts_on_one_device_share_its_memory(python, parts, memory, share):
    program = SHARING % (f"context=st.Context(devices=[0] * {parts})", memory)
    assert share / 2 < float(python(program, POCL_MEMORY_LIMIT="1")) <= 1.03 * share
