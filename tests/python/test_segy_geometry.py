"""Models and gathers on the map: cubes, lines at any azimuth, offsets, and images that go back."""

import pickle

import numpy as np
import pytest

import libstencil as st
from segy_files import RAMP, packer

pytest.importorskip("segyio")
UTM = np.array([512345.0, 6712345.0])


@pytest.fixture
def pack(tmp_path):
    return packer(tmp_path)


def on_map(along, azimuth, aside=0, unit=100):
    """The words of x and y, at `unit` to the metre."""
    east, north = np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))
    along = np.asarray(along)
    points = UTM[0] + along * east - aside * north, UTM[1] + along * north + aside * east
    return [np.rint(coordinate * unit).astype(int) for coordinate in points]


def cube(shape=(9, 14)):
    return np.random.default_rng(0).random((*shape, 3)).astype("f4"), *np.indices(shape)


@pytest.mark.parametrize("azimuth", [90, 37, 200])
@pytest.mark.parametrize("steps", [(25, 25), (100, 12.5), (12.5, 37.5)])
@pytest.mark.parametrize("unit", [1, 100])
def test_a_cube_without_line_numbers_is_found_from_its_coordinates(pack, azimuth, steps, unit):
    values, i, j = cube((20, 45))
    x, y = on_map(steps[0] * i.ravel(), azimuth, steps[1] * j.ravel(), unit)
    model = st.segy.read_model(pack(values.reshape(-1, 3), x=x, y=y, scalco=-unit))
    np.testing.assert_array_equal(model.values, values)
    assert model.spacing[:2] == pytest.approx(steps, abs=0.1)


def test_coordinates_sort_a_shuffled_cube_whatever_lies_in_the_usual_words(pack):
    values, i, j = cube()
    random = np.random.default_rng(1)
    order, junk = random.permutation(i.size), random.integers(-(2**31), 2**31, (4, i.size))
    words = {"sx": 25 * i.ravel()[order], "sy": 10 * j.ravel()[order]}
    words |= zip(("x", "y", "inline", "crossline"), junk, strict=True)
    model = st.segy.read_model(pack(values.reshape(-1, 3)[order], **words))
    np.testing.assert_equal([model.values, model.spacing], [values, (25, 10, 4)])


def test_line_numbers_can_be_named(pack):
    values, i, j = cube()
    path = pack(values.reshape(-1, 3), record=100 + i.ravel(), cdp=7 + 2 * j.ravel())
    np.testing.assert_array_equal(st.segy.read_model(path, words={"inline": 9, "crossline": "ensemble"}), values)


@pytest.mark.parametrize("numbered", [True, False])
def test_a_ragged_cube_is_filled_or_a_true_gap_is_named(pack, numbered):
    values, i, j = cube()
    live = (i + j > 1) & (i - j < 6) & ((i != 4) | (j != 7))
    lines = {"inline": 100 + i[live], "crossline": 200 + 2 * j[live]} if numbered else {}
    path = pack(values[live], x=1000 - 25 * i[live], y=50 * j[live], **lines)
    gap = "inline 100, crossline 200" if numbered else "x 1000, y 0"
    with pytest.raises(st.ArgumentError, match=f"no trace at {gap}.* give fill"):
        st.segy.read_model(path)
    model = st.segy.read_model(path, fill=np.nan)
    np.testing.assert_array_equal(model.values, np.where(live[..., np.newaxis], values, np.nan)[::-1])
    assert (model.spacing, model.origin) == ((25, 50, 4), (800, 0, 0))

    st.segy.write_image(path, np.nan_to_num(model.values), like=model)
    np.testing.assert_equal([st.segy.read_traces(path), st.segy.read_header(path, "y")], [values[live], 50 * j[live]])


@pytest.mark.parametrize("seed", range(20))
def test_a_cube_with_scattered_gaps_is_found_from_its_coordinates(pack, seed):
    values, i, j = cube()
    live = np.random.default_rng(seed).random(i.shape) > 0.2
    model = st.segy.read_model(pack(values[live], x=1000 + 25 * i[live], y=100 * j[live]), fill=0)
    np.testing.assert_array_equal(model.values, values * live[..., np.newaxis])


def test_a_stray_line_number_does_not_make_a_vast_cube(pack):
    with pytest.raises(st.ArgumentError, match="nearly all of it empty"):
        st.segy.read_model(pack(inline=[1, 1, 1, 2, 2, 2**30], crossline=[1, 2, 3, 1, 2, 3]), fill=0)


@pytest.mark.parametrize(
    "words",
    [
        {"x": [0, 10, 20, 20, 20, 20], "y": [0, 0, 0, 10, 20, 30]},
        {"x": [0, 10, 20, 29, 37, 44], "y": [0, 0, 1, 4, 10, 17]},
        {"inline": range(6), "crossline": range(10, 22, 2)},
        {"inline": [1, 1, 2, 2, 3, 3], "crossline": range(6), "x": range(0, 60, 10), "y": range(0, 30, 5)},
    ],
)
def test_a_line_that_bends_or_crosses_line_numbers_is_no_cube(pack, words):
    np.testing.assert_array_equal(st.segy.read_model(pack(**words)), RAMP)


VELOCITY = np.broadcast_to(2000 + 10 * np.arange(20.0) + np.arange(81.0)[:, np.newaxis], (81, 20))
SOURCES, SPREAD = np.array([100, 500, 950.0]), np.arange(-200, 201, 50.0)


def line_files(pack, azimuth, unit=100, aside=0, data=None):
    """A model of 1000 m, and three shots whose spreads pass its ends by 2 and 3 receivers."""
    x, y = on_map(12.5 * np.arange(81), azimuth, unit=unit)
    numbers = {"cdp": range(300, 381), "inline": 7, "crossline": range(1300, 1381)}
    model = pack(VELOCITY, name="model.sgy", interval=12500, x=x, y=y, scalco=-unit, **numbers)
    sx, sy = on_map(np.repeat(SOURCES, 9), azimuth, unit=unit)
    gx, gy = on_map(np.add.outer(SOURCES, SPREAD).ravel(), azimuth, aside, unit)
    words = {"record": np.repeat([3, 1, 2], 9), "sdepth": 25, "gelev": -50, "scalco": -unit}
    traces = np.arange(27.0)[:, np.newaxis] if data is None else data
    return st.segy.read_model(model), pack(traces, name="shots.sgy", sx=sx, sy=sy, gx=gx, gy=gy, **words)


@pytest.mark.parametrize("azimuth", [0, 37, 90, 123.4, 180, 222.25, 270, 359.9])
@pytest.mark.parametrize("unit", [1, 100])
def test_gathers_take_the_frame_of_a_model_at_any_azimuth(pack, azimuth, unit):
    model, path = line_files(pack, azimuth, unit, aside=3)
    with pytest.raises(st.ArgumentError, match=r"5 of the 27 traces .* receiver of trace 0 .* drop_outside"):
        st.segy.Gathers(path, model=model)
    gathers = st.segy.Gathers(path, model=pickle.loads(pickle.dumps(model)), drop_outside=True)
    rows = [range(2, 9), range(9, 18), range(18, 24)]
    assert (gathers.dropped, gathers.records, gathers.ndim) == (5, (3, 1, 2), 2)
    np.testing.assert_equal([gathers.indices, [shot[:, 0] for shot in gathers]], [rows, rows])

    # The model's velocity says how far along the line each of its cells lies.
    cells = model.origin[0] + model.spacing[0] * np.arange(81)
    along = np.add.outer(SOURCES, SPREAD).ravel()[np.concatenate(rows)]
    for positions, truth, depth in ((gathers.sources, SOURCES, 25), (np.vstack(gathers.receivers), along, 50)):
        found = 12.5 * (np.interp(positions[:, 0], cells, model.values[:, 0], left=np.nan, right=np.nan) - 2000)
        np.testing.assert_allclose(found, truth, atol=1.5 / unit)
        assert (positions[:, 1] == depth).all()


@pytest.mark.parametrize("azimuth", [0, 37, 123.4, 180, 300])
def test_a_straight_line_has_the_models_frame_without_the_model(pack, azimuth):
    model, path = line_files(pack, azimuth)
    gathers = st.segy.Gathers(path)
    np.testing.assert_allclose(gathers.sources - model.origin, [(x, 25) for x in SOURCES], atol=0.03)
    np.testing.assert_allclose(gathers.receivers[1][:, 0] - gathers.sources[1, 0], SPREAD, atol=0.03)
    assert st.segy.Gathers(path, ndim=3).sources[0, :2] == pytest.approx(np.divide(on_map(100, azimuth), 100))


def test_gathers_that_were_written_in_a_models_frame_go_back_on_it(pack):
    model, path = line_files(pack, 37)
    shots = st.segy.Gathers(path, model=model, drop_outside=True)
    st.segy.write_gathers(path, shots, shots.sources, shots.receivers, sample_interval=0.004)
    np.testing.assert_allclose(st.segy.Gathers(path, model=model).sources, shots.sources, rtol=0, atol=0.01)


def test_receivers_far_beside_the_line_are_off_the_model(pack):
    model, path = line_files(pack, 37, aside=300)
    with pytest.raises(st.ArgumentError, match=r"every trace .* off the model"):
        st.segy.Gathers(path, model=model, drop_outside=True)
    assert st.segy.Gathers(path, model=model, drop_outside=True, max_aside=400).dropped == 5


def test_a_shot_whose_source_is_off_a_plain_grid_is_dropped_whole(pack):
    path = pack(record=[5, 5, 1, 1, 3, 3], sx=[10, 10, 99, 99, 30, 30], gx=[0, 70, 20, 20, 40, 50])
    gathers = st.segy.Gathers(path, model=st.Grid((6, 4), spacing=10), drop_outside=True)
    assert (gathers.records, gathers.dropped, gathers.sources.tolist()) == ((5, 3), 3, [[10, 0], [30, 0]])
    np.testing.assert_equal([list(gathers), gathers.receivers[1]], [[RAMP[:1], RAMP[4:]], [[40, 0], [50, 0]]])


def test_gathers_take_the_frame_of_a_rotated_cube(pack):
    values, i, j = cube()
    x, y = on_map(25 * i.ravel(), 37, 10 * j.ravel())
    model = st.segy.read_model(pack(values.reshape(-1, 3), x=x, y=y, scalco=-100), origin=0)
    (sx, sy), (gx, gy) = on_map(50, 37, 20), on_map(30 * np.arange(6), 37, 130)
    gathers = st.segy.Gathers(pack(sx=sx, sy=sy, gx=gx, gy=gy, scalco=-100), model=model)
    np.testing.assert_allclose(gathers.sources, [[50, 20, 0]], atol=0.02)
    np.testing.assert_allclose(gathers.receivers[0], [[30 * n, 130, 0] for n in range(6)], atol=0.02)


@pytest.mark.slow
def test_a_line_in_utm_is_migrated_and_its_image_goes_back_on_the_map(pack, tmp_path):
    wavelet, plain = st.ricker(25, 1e-3, 200), st.Grid((81, 20), spacing=12.5)
    spreads = [[(x, 50) for x in source + SPREAD if 0 <= x <= 1000] for source in SOURCES]
    times = {"sample_interval": 0.004, "samples": 50}
    local = st.Survey(plain, [(x, 25) for x in SOURCES], spreads, wavelet, 1e-3, **times)
    data = local.model(VELOCITY)
    model, path = line_files(pack, 217, data=np.vstack([np.ones((2, 50)), *data, np.ones((3, 50))]))

    shots, grid = st.segy.Gathers(path, model=model, drop_outside=True), model.grid()
    image = st.Survey(grid, shots.sources, shots.receivers, wavelet, 1e-3, **shots.sampling).migrate(model, shots)
    st.segy.write_image(tmp_path / "image.sgy", image, grid=grid)

    back, expected = st.segy.read_model(tmp_path / "image.sgy"), local.migrate(VELOCITY, data)
    np.testing.assert_allclose(back.values, expected, atol=2e-3 * np.abs(expected).max())
    assert (back.spacing, back.origin) == (model.spacing, model.origin)
    for word in ("x", "y", "coordinate_scalar", "ensemble", "inline", "crossline"):
        np.testing.assert_equal(*(st.segy.read_header(tmp_path / name, word) for name in ("image.sgy", "model.sgy")))


@pytest.mark.parametrize("words", [{}, {"x": range(0, 60, 10)}])
def test_an_image_takes_the_callers_spacing_where_that_replaced_the_models(pack, tmp_path, words):
    model = st.segy.read_model(pack(**words), spacing=(7, 2), origin=0)
    st.segy.write_image(tmp_path / "image.sgy", model, grid=model.grid())
    assert st.segy.read_model(tmp_path / "image.sgy").spacing == (7, 2)
    with pytest.raises(st.ArgumentError, match=r"the model has \(6,\) traces"):
        st.segy.write_image(tmp_path / "image.sgy", RAMP[:5], like=model)


OFFSETS, TWO = np.array([-50, 50, 150] * 2), {"record": [1, 1, 1, 2, 2, 2]}
SHOTS = np.repeat([1000, 1200], 3)


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ({"sx": SHOTS}, {}),
        ({"sx": SHOTS, "gelev": range(6)}, {}),
        ({"gx": SHOTS + OFFSETS}, {}),
        ({"x": SHOTS + OFFSETS // 2}, {}),
        ({}, {"sources": [(1000, 0), (1200, 0)]}),
        ({"sx": SHOTS}, {"model": "grid"}),
    ],
)
def test_offsets_stand_in_for_missing_coordinates(pack, words, options):
    options = {"model": st.Grid((20, 2), spacing=100)} if "model" in options else options
    gathers = st.segy.Gathers(pack(offset=OFFSETS, **TWO, **words), **options)
    np.testing.assert_equal([gathers.sources[:, 0], np.vstack(gathers.receivers)[:, 0]], [SHOTS[::3], SHOTS + OFFSETS])


def test_offsets_follow_a_line_at_any_azimuth(pack):
    sx, sy = on_map(SHOTS, 250)
    gathers = st.segy.Gathers(pack(offset=OFFSETS, sx=sx, sy=sy, scalco=-100, **TWO))
    np.testing.assert_allclose(
        np.vstack(gathers.receivers)[:, 0] - gathers.sources[0, 0], SHOTS + OFFSETS - 1000, atol=0.02
    )


def test_offsets_alone_count_from_a_source_at_zero(pack):
    assert st.segy.Gathers(pack(offset=OFFSETS)).receivers[0][:, 0].tolist() == OFFSETS.tolist()
    path = pack(offset=OFFSETS, **TWO)
    with pytest.warns(st.InputWarning, match="every source is at 0"):
        assert not st.segy.Gathers(path).sources.any()
    with pytest.raises(st.ArgumentError, match="only offsets"):
        st.segy.Gathers(path, model=st.Grid((20, 2), spacing=100))


def test_metres_that_are_labelled_as_degrees_are_taken_when_the_caller_says_so(pack):
    path, lengths = pack(units=3, x=range(0, 60, 10), sx=5, gx=range(6)), {"coordinate_units": None}
    with pytest.raises(st.ArgumentError, match=r"degrees.*coordinate_units"):
        _ = st.segy.Gathers(path).sources
    assert st.segy.Gathers(path, words=lengths).sources.tolist() == [[5, 0]]
    assert st.segy.read_model(path, words=lengths).spacing == (10, 4)


DEPTHS = 100 + 25 * np.arange(6)


@pytest.mark.parametrize("offset", [np.hypot(300, DEPTHS - 20), DEPTHS, DEPTHS - 20, DEPTHS + 12, -DEPTHS, 300])
def test_a_well_at_zero_stays_there_whatever_its_offsets_measure(pack, offset):
    gathers = st.segy.Gathers(pack(sx=300, sdepth=20, gelev=-DEPTHS, offset=np.rint(offset).astype(int)))
    assert gathers.receivers[0].tolist() == [[0, depth] for depth in DEPTHS]


@pytest.mark.parametrize("azimuth", [0, 37, 90, 200])
@pytest.mark.parametrize("spread", [[-100, -150, -200], [-150, 50, 200]])
@pytest.mark.parametrize("sources", [[500] * 6, [500] * 3 + [700] * 3])
def test_midpoints_give_unsigned_offsets_their_side(pack, azimuth, spread, sources):
    model, offsets = line_files(pack, azimuth)[0], np.tile(spread, 2)
    (sx, sy), (x, y) = on_map(sources, azimuth), on_map(sources + offsets / 2, azimuth)
    path = pack(record=sources, offset=abs(offsets), sx=sx, sy=sy, x=x, y=y, scalco=-100)
    along = np.vstack(st.segy.Gathers(path, model=model).receivers)[:, 0] - model.origin[0]
    np.testing.assert_allclose(along, sources + offsets, atol=0.03)
    alone = st.segy.Gathers(path)
    apart = np.vstack(alone.receivers)[:, 0] - np.repeat(alone.sources[:, 0], alone.counts)
    np.testing.assert_allclose(apart * np.sign(apart[0] * offsets[0]), offsets, atol=0.03)


def test_unsigned_offsets_that_leave_the_side_open_are_refused(pack):
    for words in ({"sx": 500}, {}):
        with pytest.raises(st.ArgumentError, match=r"record 0 fall and then rise.*supply receivers"):
            _ = st.segy.Gathers(pack(offset=[125, 75, 25, 25, 75, 125], **words)).receivers
    with pytest.raises(st.ArgumentError, match="no coordinates for its sources"):
        _ = st.segy.Gathers(pack(offset=[125, 75, 25, 25, 75, 125], gx=range(375, 626, 50))).sources
    path = pack(offset=[50, 100, 150] * 2, sx=SHOTS, x=7, **TWO)
    with pytest.raises(st.ArgumentError, match=r"midpoints disagree.*ignore the words x and y"):
        _ = st.segy.Gathers(path).receivers
    assert st.segy.Gathers(path, words={"x": None}).receivers[0][:, 0].tolist() == [1050, 1100, 1150]


ALONG = 12.5 * np.arange(81)


@pytest.mark.parametrize("azimuth", [0, 37, 90, 200])
@pytest.mark.parametrize("flaw", ["metres", "float32", 0.1, 3])
def test_a_model_a_little_off_its_line_is_evenly_spaced(pack, azimuth, flaw):
    words = np.array(on_map(ALONG, azimuth, 0 if isinstance(flaw, str) else flaw * np.sin(ALONG / 100))) / 100
    x, y = np.rint(100 * {"metres": words.round(), "float32": words.astype("f4").astype(float)}.get(flaw, words))
    model = st.segy.read_model(pack(VELOCITY, x=x.astype(int), y=y.astype(int), scalco=-100))
    assert model.spacing[0] == pytest.approx(12.5, abs=0.01)
    model = st.segy.read_model(pack(VELOCITY, x=x.astype(int), y=y.astype(int), scalco=-100), spacing=12.5, origin=0)
    gathers = st.segy.Gathers(line_files(pack, azimuth)[1], model=model, drop_outside=True)
    np.testing.assert_allclose(gathers.sources[:, 0], SOURCES, atol=0.5)


@pytest.mark.parametrize("count", [*range(4, 12), 40])
def test_one_missing_trace_shows_wherever_it_is(pack, count):
    for gap in range(1, count - 1):
        model = st.segy.read_model(pack(np.ones((count - 1, 2)), x=np.delete(100 * np.arange(count), gap)))
        with pytest.raises(st.ArgumentError, match="not evenly spaced"):
            _ = model.spacing


def test_a_crooked_model_keeps_its_frame_when_its_spacing_is_supplied(pack):
    x, y = on_map(ALONG, 37, 20 * np.sin(np.pi * ALONG / 1000))
    path = pack(VELOCITY, x=x, y=y, scalco=-100)
    with pytest.raises(st.ArgumentError, match="not evenly spaced"):
        _ = st.segy.read_model(path).spacing
    model = st.segy.read_model(path, spacing=12.5, origin=0)
    gathers = st.segy.Gathers(line_files(pack, 37)[1], model=model, drop_outside=True)
    np.testing.assert_allclose(gathers.sources[:, 0], SOURCES, atol=0.03)


@pytest.mark.parametrize("azimuth", [89.8, 90.2, 269.7, 269.8, 269.9, 269.99, 270, 270.01, 270.2, 270.3])
@pytest.mark.parametrize("unit", [1, 100])
def test_a_model_and_its_gathers_agree_on_a_line_that_is_nearly_along_x(pack, azimuth, unit):
    model, path = line_files(pack, azimuth, unit)
    cells = model.origin[0] + model.spacing[0] * np.arange(81)
    for gathers in (st.segy.Gathers(path), st.segy.Gathers(path, model=model, drop_outside=True)):
        found = 12.5 * (np.interp(gathers.sources[:, 0], cells, model.values[:, 0]) - 2000)
        np.testing.assert_allclose(found, SOURCES, atol=1.5)
