"""Shots that compute only a window about their own points."""

import numpy as np
import pytest

import libstencil as st
from surveys import Line, dot_product_error, rms_error

OPTIONS = {"dtype": "float64", "order": 4, "boundary": [st.Absorbing(5), (st.FreeSurface(), st.Absorbing(6))]}


@pytest.mark.parametrize("window", [60, (60, 45)], ids=["sideways", "depth too"])
def test_a_windowed_shot_is_a_survey_on_the_cropped_grid(window):
    line = Line()
    survey = line.survey(window=window, **OPTIONS)
    observed = line.noise(survey)
    light, lit = np.empty(line.shape), np.empty(line.shape)
    data = survey.model(line.velocity, illumination=lit)
    born = survey.born(line.velocity, line.perturbation)
    misfit, gradient = survey.gradient(line.velocity, observed, illumination=light)
    sums = np.zeros((2, *line.shape))
    for shot in range(len(survey)):
        cells = survey.window(shot)
        alone, own_light = line.cropped(shot, cells, **OPTIONS), np.empty(line.velocity[cells].shape)
        assert rms_error(data[shot], alone.model(line.velocity[cells])) < 1e-11
        assert rms_error(born[shot], alone.born(line.velocity[cells], line.perturbation[cells])) < 1e-11
        own = alone.gradient(line.velocity[cells], [observed[shot]], illumination=own_light)
        misfit -= own[0]
        sums[(slice(None), *cells)] += own[1], own_light
    assert abs(misfit) < 1e-9
    assert rms_error(gradient, sums[0]) < 1e-11
    assert rms_error(light, sums[1]) < 1e-11
    assert rms_error(lit, sums[1]) < 1e-11


def test_windows_have_one_shape_and_hold_their_points_with_the_margin():
    line = Line()
    survey = line.survey(window=(60, 45), **OPTIONS)
    assert len({line.velocity[survey.window(shot)].shape for shot in range(len(survey))}) == 1
    for shot in range(len(survey)):
        cells, points = survey.window(shot), np.vstack([line.sources[shot], line.receivers[shot]]) / line.spacing
        assert cells[0].start <= max(points[:, 0].min() - 6, 0)
        assert min(points[:, 0].max() + 6, line.shape[0] - 1) < cells[0].stop <= cells[0].start + 30
        assert cells[1].start == 0
        assert points[:, 1].max() + 5 < cells[1].stop < line.shape[1]
    assert line.survey(**OPTIONS).window(1) == tuple(slice(0, length) for length in line.shape)


def test_migration_in_windows_is_the_adjoint_of_born():
    line = Line()
    survey = line.survey(window=60, sample_interval=2.3e-3, **OPTIONS)
    assert dot_product_error(survey.born, survey.migrate, line, survey) < 1e-10
    part = survey.migrate(line.velocity, line.noise(survey), shots=[1])
    assert part[survey.window(1)].any()
    part[survey.window(1)] = 0
    assert not part.any()


def test_a_windowed_shot_takes_the_same_memory_and_reads_no_more_of_a_longer_line():
    found = []
    for length in (100, 10_000_000):
        grid = st.Grid((length, 20), spacing=10)
        survey = st.Survey(grid, [(300, 20)], [(400, 20)], st.ricker(35, 1e-3, 100), 1e-3, window=80, **OPTIONS)
        data = survey.model(2000)
        found.append((data, survey.window(0)))
    assert np.array_equal(found[0][0], found[1][0])
    assert found[0][1] == found[1][1]
    replays = []
    for length in (100, 1600):
        velocity = np.full((length, 20), np.nan)
        grid = st.Grid(velocity.shape, spacing=10)
        survey = st.Survey(grid, [(300, 20)], [(400, 20)], st.ricker(35, 1e-3, 100), 1e-3, window=80, **OPTIONS)
        velocity[survey.window(0)] = 2100
        assert survey.gradient(velocity, data)[1].any()
        replays.append(survey.replay)
    assert replays[0] == replays[1]


def test_a_bad_cell_is_named_by_its_place_in_the_whole_grid():
    line = Line()
    line.velocity[50, 3] = -1
    with pytest.raises(st.ArgumentError, match=r"velocity.*\(50, 3\)"):
        line.survey(window=60, **OPTIONS).model(line.velocity, shots=[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": -5}, "window is -5 along axis 0"),
        ({"window": 0}, "window is 0"),
        ({"window": np.nan}, "window is nan"),
        ({"window": (1, 2, 3)}, "window has 3 values"),
        ({"window": 50, "boundary": [st.Periodic(), st.Absorbing()]}, "cannot cut axis 0"),
    ],
)
def test_a_window_that_cannot_be_is_refused(options, message):
    with pytest.raises(st.ArgumentError, match=message):
        Line().survey(**options)


def test_the_window_of_a_shot_that_is_not_there_is_refused():
    with pytest.raises(st.ArgumentError, match="no shot 3"):
        Line().survey(window=50).window(3)
