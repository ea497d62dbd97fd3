"""Models and data that know where they lie must lie where the survey does."""

import numpy as np
import pytest

import libstencil as st

GRID = st.Grid((34, 27), spacing=10.0, origin=(6.5e6, 0))
SOURCES = np.add([[100, 50], [200, 50], [150, 90]], GRID.origin)
RECEIVERS = np.add([[30, 20], [90, 20], [155, 23], [300, 20]], GRID.origin)
DATA = np.ones((3, 4, 150))


@pytest.fixture(scope="module")
def survey():
    return st.Survey(GRID, SOURCES, RECEIVERS, st.ricker(10, 1e-3, 150), 1e-3, order=4, boundary=st.Absorbing(5))


def from_file(path, **place):
    st.segy.write_image(path / "v.sgy", np.full(GRID.shape, 2000.0), **place)
    return st.segy.read_model(path / "v.sgy")


def as_field(_, **place):
    return st.Field(st.Grid(GRID.shape, **place), 2000)


@pytest.mark.parametrize("make", [from_file, as_field])
@pytest.mark.parametrize(
    ("place", "words"),
    [
        ({"spacing": 25.0, "origin": (6.5e6, 0)}, r"\(25, 25\) and origin \(6500000, 0\)"),
        ({"spacing": (10, 10.1), "origin": (6.5e6, 0)}, r"\(10, 10.1\) and origin \(6500000, 0\)"),
        ({"spacing": 10.0, "origin": (6.5e6 + 5, 0)}, r"\(10, 10\) and origin \(6500005, 0\)"),
        ({"spacing": 10.0, "origin": (6.5e6, 20)}, r"\(10, 10\) and origin \(6500000, 20\)"),
    ],
)
def test_every_call_refuses_a_model_that_lies_elsewhere(survey, tmp_path, make, place, words):
    model = make(tmp_path, **place)
    calls = [
        lambda: survey.model(model),
        lambda: survey.born(2000, model),
        lambda: survey.migrate(model, DATA),
        lambda: survey.gradient(model, DATA),
        lambda: survey.kirchhoff(model, DATA),
        lambda: survey.demigrate(2000, model),
        lambda: survey.born_operator(model),
        lambda: survey.kirchhoff_operator(model),
        lambda: st.traveltime(GRID, model, SOURCES[0]),
        lambda: st.laplacian_filter(GRID, model),
    ]
    for call in calls:
        with pytest.raises(st.ArgumentError, match=words + r", but the grid has spacing \(10, 10\) and origin \(65"):
            call()


@pytest.mark.slow
@pytest.mark.parametrize("make", [from_file, as_field])
def test_a_model_whose_place_was_only_rounded_is_taken(survey, tmp_path, make):
    model = make(tmp_path, spacing=(10.01, 9.999), origin=(6.5e6 + 0.1, 0))
    assert np.array_equal(survey.kirchhoff(model, DATA), survey.kirchhoff(2000, DATA))


def gathers(path, sources=SOURCES, receivers=RECEIVERS):
    st.segy.write_gathers(path / "shots.sgy", DATA[: len(sources)], sources, receivers, sample_interval=1e-3)
    return st.segy.Gathers(path / "shots.sgy")


@pytest.mark.parametrize("method", ["migrate", "gradient", "kirchhoff"])
@pytest.mark.parametrize(
    ("points", "words"),
    [
        ({"sources": SOURCES[[0, 2, 1]]}, r"shot 1's source 0 at \(6500150, 90\), but .* at \(6500200, 50\)"),
        ({"receivers": RECEIVERS[::-1]}, r"shot 0's receiver 0 at \(6500300, 20\), but .* at \(6500030, 20\)"),
        ({"receivers": [RECEIVERS, RECEIVERS, np.add(RECEIVERS, (0, 5))]}, "shot 2's receiver 0"),
        ({"sources": np.insert(SOURCES, 1, 7, 1), "receivers": np.insert(RECEIVERS, 1, range(4), 1)}, "source 0"),
    ],
)
def test_shots_that_were_recorded_elsewhere_are_refused(survey, tmp_path, method, points, words):
    with gathers(tmp_path, **points) as data, pytest.raises(st.ArgumentError, match=words):
        getattr(survey, method)(2000, data)


def test_a_file_may_hold_some_shots_or_be_given_the_surveys_positions(survey, tmp_path):
    expected = survey.kirchhoff(2000, DATA, shots=[2, 0])
    for sources in (SOURCES, SOURCES[[2, 0]], SOURCES + 0.5):
        with gathers(tmp_path, sources) as data:
            assert np.array_equal(survey.kirchhoff(2000, data, shots=[2, 0]), expected)
    with gathers(tmp_path, SOURCES + 50) as data, pytest.raises(st.ArgumentError, match="the survey's to Gathers"):
        survey.kirchhoff(2000, data, shots=[2, 0])
    with st.segy.Gathers(tmp_path / "shots.sgy", sources=SOURCES) as data:
        assert np.array_equal(survey.kirchhoff(2000, data, shots=[2, 0]), expected)
