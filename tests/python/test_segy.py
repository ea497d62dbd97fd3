"""Reading SEG-Y: public files, and files that are packed here by the standard's byte positions."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import libstencil as st
from segy_files import RAMP, REVISION_1, REVISION_2, packer

segyio = pytest.importorskip("segyio")


@pytest.fixture
def pack(tmp_path):
    return packer(tmp_path)


@pytest.mark.parametrize("name", ["small.sgy", "small-lsb.sgy"])
def test_the_small_cube_reads_in_both_byte_orders(data, name):
    model = st.segy.read_model(data / "segy" / name)
    assert model.values.shape == (5, 5, 50)
    assert model.values[0, 0, [0, 49]] == pytest.approx([1.2, 1.20049], abs=1e-6)
    np.testing.assert_array_equal(model, segyio.tools.cube(str(data / "segy/small.sgy")))
    assert st.segy.Gathers(data / "segy" / name).sample_interval == 0.004
    with pytest.raises(st.ArgumentError, match=r"has no coordinates.*supply the spacing"):
        model.grid()
    grid = st.segy.read_model(data / "segy" / name, spacing=(25, 25, 4), origin=0).grid()
    assert (grid.shape, grid.spacing) == ((5, 5, 50), (25, 25, 4))


@pytest.mark.parametrize("name", ["f3.sgy", "Format1msb.sgy", "Format5lsb.sgy"])
def test_f3_reads_alike_in_each_format(data, name):
    model = st.segy.read_model(data / "segy/f3-derived" / name)
    assert model.values.shape == (23, 18, 75)
    assert model.values[0, 0, [20, 74]].tolist() == [-3936, -394]
    np.testing.assert_array_equal(model.values, segyio.tools.cube(str(data / "segy/f3-derived/f3.sgy")))
    assert model.spacing == pytest.approx((25, 25, 4), abs=0.01)
    with pytest.raises(st.ArgumentError, match="rotated"):
        _ = model.origin


def test_unequal_shots_without_coordinates_take_the_callers(data):
    path = data / "segy/shot-gather.sgy"
    gathers = st.segy.Gathers(path)
    assert (gathers.records, gathers.sample_interval) == ((2, 3, 5, 8), 0.001)
    assert [shot.shape for shot in gathers] == [(10, 25), (12, 25), (13, 25), (26, 25)]
    with segyio.open(path, ignore_geometry=True) as file:
        np.testing.assert_array_equal(np.concatenate(list(gathers)), file.trace.raw[:])
    with pytest.raises(st.ArgumentError, match=r"has no coordinates.*supply sources and receivers"):
        _ = gathers.sources
    sources, receivers = np.arange(12).reshape(4, 3), [np.full((n, 3), n) for n in gathers.counts]
    placed = st.segy.Gathers(path, sources=sources, receivers=receivers)
    np.testing.assert_equal([placed.sources, placed.receivers], [sources, receivers])
    with pytest.raises(st.ArgumentError, match=r"shot 1 has shape \(10, 3\), but its traces need \(12, 3\)"):
        st.segy.Gathers(path, receivers=receivers[0])


def test_extended_textual_headers_are_skipped(data):
    assert st.segy.read_model(data / "segy/multi-text.sgy").values.tolist() == [[0]]


def test_the_time_scalar_applies_to_the_delay(data):
    gathers = st.segy.Gathers(data / "segy/delay-scalar.sgy")
    assert (gathers[0].shape, gathers.sample_interval, gathers.start_time) == ((1, 251), 0.004, 1.0)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", [2, 3, 5, 8])
def test_each_format_and_scalar_reads_in_each_byte_order(pack, order, code):
    place = {"scalco": [-100, 10, 0] * 2, "sx": [12000, 12, 120] * 2, "gx": 7, "gy": -3}
    depths = {"scalel": -10, "selev": 20, "sdepth": 75, "gelev": -15}
    times = {"interval": 40000, "delay": -3, "scalt": 10, "binary": [REVISION_1]}
    gathers = st.segy.Gathers(pack(order=order, code=code, **times, **place, **depths))
    np.testing.assert_array_equal(gathers[0], RAMP)
    assert (gathers.sample_interval, gathers.start_time) == (0.04, -0.03)
    assert gathers.sources.tolist() == [[120, 0, 5.5]]
    assert gathers.receivers[0][:3].tolist() == [[0.07, -0.03, 1.5], [70, -30, 1.5], [7, -3, 1.5]]


def test_ibm_floats_need_not_be_normalised(pack):
    words = [[0xC276A000, 0x42001000, 0x42000000, 0x61100000]]
    assert st.segy.Gathers(pack(words, code=1), dtype="float64")[0].tolist() == [[-118.625, 1 / 16, 0, 16.0**32]]
    with pytest.raises(st.ArgumentError, match="finite in float32"):
        st.segy.Gathers(pack(words, code=1))[0]


@pytest.mark.parametrize("order", "<>")
def test_revision_2_overrides_the_interval_and_the_length(pack, order):
    newer = [(3501, "B", 2), (3221, "H", 9), (3269, "i", 4), (3273, "d", 62.5), (3297, "i", 0x01020304)]
    gathers = st.segy.Gathers(pack(order=order, dt=62, binary=newer))
    assert (gathers.samples, gathers.sample_interval) == (4, 62.5e-6)


def test_shots_gather_scattered_traces_and_leave_out_auxiliary_ones(pack):
    gathers = st.segy.Gathers(pack(record=[9, 4, 9, 4, 9, 9], kind=[1, 1, 6, 1, 2, 0], delay=[0, 0, 5, 0, 0, 0]))
    assert (gathers.records, gathers.skipped) == ((9, 4), 2)
    np.testing.assert_equal([gathers[0], gathers[-1]], [RAMP[[0, 5]], RAMP[[1, 3]]])
    with pytest.raises(IndexError, match="no shot 2"):
        gathers[2]


def test_shots_can_go_by_source_position(pack):
    gathers = st.segy.Gathers(pack(sx=[50, 20] * 3, gx=range(6)), by_source=True)
    assert gathers.sources.tolist() == [[50, 0], [20, 0]]
    np.testing.assert_array_equal(gathers[1], RAMP[1::2])


@pytest.mark.parametrize(
    ("words", "message", "remedy"),
    [
        ({"delay": [0, 0, 8, 0, 0, 0]}, "delay .* 0 in trace 0, but 8 in trace 2", {"start_time": 0}),
        ({"dt": 2000}, "as 4000, but as 2000", {"sample_interval": 0.002}),
        ({"interval": 0}, "no sample interval", {"sample_interval": 0.002}),
        ({"binary": [(3255, "h", 2)]}, "measures in feet", {"feet": True}),
        ({"units": 3}, "degrees", {"sources": [[5, 0]]}),
        ({"sx": [5, 5, 5, 6, 6, 6]}, "share record 0 but not their source", {"by_source": True}),
        ({"sx": 0, "record": [1, 1, 1, 2, 2, 2]}, "no coordinates for its sources", {"sources": [[5, 0], [6, 0]]}),
    ],
)
def test_ambiguous_gathers_are_refused_until_the_caller_decides(pack, words, message, remedy):
    path = pack(**{"sx": 5, "gx": range(6)} | words)
    with pytest.raises(st.ArgumentError, match=message):
        _ = st.segy.Gathers(path).sources
    assert st.segy.Gathers(path, **remedy).sources[0].tolist() == [5, 0]


def test_only_a_line_along_x_has_two_axes(pack):
    assert st.segy.Gathers(pack(sx=5, sy=7, gx=range(6), gy=7), ndim=2).sources.tolist() == [[5, 0]]
    with pytest.raises(st.ArgumentError, match="not a line along x"):
        _ = st.segy.Gathers(pack(sx=5, gx=range(6), gy=range(6)), ndim=2).receivers


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("signs", [(1, 1), (-1, 1), (1, -1), (-1, -1)])
def test_a_cube_is_turned_to_x_and_y_whatever_its_numbering_and_order(pack, swap, signs):
    order = np.random.default_rng(0).permutation(6)
    i, j = np.divmod(order, 3)
    lines = [10 + 2 * signs[0] * i, 50 + signs[1] * j][:: -1 if swap else 1]
    path = pack(RAMP[order], inline=lines[0], crossline=lines[1], x=1000 + 125 * i, y=250 * j, scalco=-10, delay=30)
    model = st.segy.read_model(path)
    np.testing.assert_array_equal(model.values, RAMP.reshape(2, 3, 4))
    assert (model.spacing, model.origin) == ((12.5, 25, 4), (100, 0, 30))


def test_a_line_with_rounded_falling_coordinates_is_reversed(pack):
    model = st.segy.read_model(pack(sx=[62, 50, 38, 25, 12, 0]))
    np.testing.assert_array_equal(model.values, RAMP[::-1])
    assert model.spacing == pytest.approx((12.5, 4), abs=0.1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"x": [0, 1, 2, 4, 5, 6]}, "not evenly spaced"),
        ({"x": 5}, "not evenly spaced"),
        ({"interval": 10}, "depth step of 10 or of 0.01"),
        ({"units": 2}, "degrees"),
        ({"binary": [(3255, "h", 2)]}, "feet"),
    ],
)
def test_a_model_with_an_unclear_spacing_still_gives_its_values(pack, words, message):
    model = st.segy.read_model(pack(**{"x": range(6)} | words))
    np.testing.assert_array_equal(model.values, RAMP)
    with pytest.raises(st.ArgumentError, match=message):
        _ = model.spacing


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"traces": [[0, 1], [2, np.nan]]}, "sample 1 of trace 1 .* is nan"),
        ({"inline": [1, 1, 1, 1, 2, 2], "crossline": [1, 2, 3, 4, 1, 2]}, "no trace at inline 2, crossline 3"),
        ({"inline": [1, 1, 1, 2, 2, 2], "crossline": [1, 1, 2, 1, 1, 2]}, "several traces at inline 1, crossline 1"),
        ({"delay": range(6)}, "start at one depth"),
        ({"traces": [[1] * 4, [1] * 3, [1] * 5], "ns": [4, 3, 5]}, "pad them to one length"),
        ({"traces": [[1] * 4, [1] * 3, [1] * 3], "ns": [4, 3, 3]}, "pad them to one length"),
        ({"code": 4}, "sample format 4"),
        ({"binary": [(3225, "h", 0)]}, "not SEG-Y"),
        ({"binary": [(3221, "h", 5)]}, "truncated"),
        ({"binary": [REVISION_1, (3505, "h", 3)]}, "truncated"),
        ({"binary": [REVISION_1, (3505, "h", -1)]}, "extended textual headers"),
        ({"binary": [REVISION_2, (3513, "Q", 7)]}, "truncated: it has 6 of its 7 traces"),
        ({"binary": [REVISION_2, (3507, "i", 1)]}, "truncated.*extra trace headers"),
    ],
)
def test_a_faulty_file_is_refused(pack, words, message):
    with pytest.raises(st.Error, match=message):
        st.segy.read_model(pack(**words))


def test_shots_are_read_only_when_asked_for(pack):
    traces = np.ones((3, 5000))
    traces[1, 7] = np.inf
    path = pack(traces, record=range(3))
    with st.segy.Gathers(path) as gathers:
        os.truncate(path, path.stat().st_size - 100)
        assert gathers[0].sum() == 5000
        with pytest.raises(st.ArgumentError, match="sample 7 of trace 1"):
            gathers[1]
        with pytest.raises(st.Error, match="truncated"):
            gathers[2]
    with pytest.raises(st.ArgumentError, match="closed"):
        gathers[0]


def test_threads_can_share_gathers(pack):
    gathers = st.segy.Gathers(pack(record=range(6)))
    with ThreadPoolExecutor(4) as pool:
        shots = list(pool.map(gathers.__getitem__, list(range(6)) * 100))
    np.testing.assert_array_equal(np.concatenate(shots), np.tile(RAMP, (100, 1)))
