"""The ways in which SEG-Y and Seismic Unix files lay out their traces and words."""

import numpy as np
import pytest

import libstencil as st
from segy_files import RAMP, REVISION_1, REVISION_2, packer

pytest.importorskip("segyio")
both_orders = pytest.mark.parametrize("order", "<>")


@pytest.fixture
def pack(tmp_path):
    return packer(tmp_path)


@both_orders
@pytest.mark.parametrize(
    ("code", "values"),
    [
        (6, [-1e300, 0.1, 1e-300]),
        (7, [-(2**23), -1, 2**23 - 1]),
        (9, [-(2**62), -1, 2**40 + 1]),
        (10, [0, 2**31, 2**32 - 1]),
        (11, [0, 2**15, 2**16 - 1]),
        (12, [0, 2**40 + 1, 2**63]),
        (15, [0, 2**23, 2**24 - 1]),
        (16, [0, 128, 255]),
    ],
)
def test_revision_2s_formats_read_over_their_whole_range(pack, order, code, values):
    path = pack([values, values[::-1]], order=order, code=code)
    assert st.segy.read_model(path, dtype="float64").values.tolist() == [values, values[::-1]]


@pytest.mark.parametrize("counts", [[0, 1975, 6187, 4, 4, 4], [4, 4, 4, 3, 5, 4], 462, 68])
def test_stray_counts_of_samples_are_ignored(pack, counts):
    np.testing.assert_array_equal(st.segy.read_model(pack(ns=counts)), RAMP)


def test_headers_that_were_never_written_give_samples_but_no_positions(pack):
    noise = [np.random.default_rng(n).bytes(240) for n in range(5)]
    path = pack(other=[(1, "240s", [bytes(75) + b"\1" + bytes(7) + b"\2", *noise])])
    np.testing.assert_equal([st.segy.read_model(path).values, st.segy.Gathers(path)[0]], [RAMP, RAMP])
    with pytest.raises(st.ArgumentError, match=r"trace 1 .* is damaged"):
        _ = st.segy.Gathers(path).receivers


@pytest.mark.parametrize("stray", [0, 5, 36])
def test_a_stray_count_in_the_binary_header_gives_way_to_the_traces(pack, stray):
    np.testing.assert_array_equal(st.segy.read_model(pack(ns=4, binary=[(3221, "H", stray)])), RAMP)


@pytest.mark.parametrize("stray", [7, 1, 3, 3000, -1, -300])
@pytest.mark.parametrize("level", [0, 2])
def test_revision_0_ignores_a_stray_count_of_textual_headers(pack, stray, level):
    traces = np.full((100, 20), level)
    np.testing.assert_array_equal(st.segy.read_model(pack(traces, binary=[(3505, "h", stray)])), traces)


@pytest.mark.parametrize("block", [b"C 1 TEXT".ljust(3200), "C 1".ljust(3200).encode("cp037"), bytes(3200)])
def test_textual_headers_that_are_there_are_skipped_with_the_revision_unset(pack, block):
    traces = np.ones((3, 20))
    path = pack(traces, binary=[(3505, "h", 2)], text=2 * block, ns=20)
    np.testing.assert_array_equal(st.segy.read_model(path), traces)


@pytest.mark.parametrize("filler", [0x20, 0x40, 0xFF, 0x37])
def test_revision_0_ignores_all_of_its_binary_headers_free_bytes(pack, filler):
    gathers = st.segy.Gathers(pack(binary=[(3261, "340s", bytes([filler] * 340))], delay=100, scalt=37))
    np.testing.assert_equal([gathers[0], gathers.sample_interval, gathers.start_time], [RAMP, 0.004, 0.1])


@pytest.mark.parametrize("stray", [37, 10, -100])
def test_revision_0_has_a_scalar_of_times_only_if_it_is_named(pack, stray):
    path = pack(delay=100, scalt=stray)
    assert st.segy.Gathers(path).start_time == 0.1
    named = st.segy.Gathers(path, words={"time_scalar": 215})
    assert named.start_time == pytest.approx(0.1 * (stray if stray > 0 else -1 / stray))


@pytest.mark.parametrize("encoding", ["ascii", "cp037"])
def test_uncounted_textual_headers_end_at_their_stanza(pack, encoding):
    text = "".join(line.ljust(3200) for line in ("((SEG: Location))", "", "((SEG: EndText))")).encode(encoding)
    np.testing.assert_array_equal(st.segy.read_model(pack(binary=[REVISION_1, (3505, "h", -1)], text=text)), RAMP)


@both_orders
@pytest.mark.parametrize("count", [[(3507, "i", 2)], [(3502, "B", 1), (3507, "h", 2), (3509, "h", 9)]])
@pytest.mark.parametrize("trailers", [[(3529, "i", 2)], [(3529, "i", -1), (3513, "Q", 6)]])
def test_extra_headers_and_trailers_are_read(pack, order, count, trailers):
    exact = 500000 + np.arange(6) / 3
    extension = [(473, "8s", b"SEG00001"), (353, "d", exact), (281, "d", 7.25), (385, "d", 62.5), (481, "i", range(6))]
    binary = [REVISION_2, *count, *trailers]
    words = {"scalco": 10, "sx": 3, "gx": 1, "interval": 62}
    path = pack(order=order, binary=binary, extra=2, other=extension, tail=b" " * 6400, **words)
    gathers = st.segy.Gathers(path)
    np.testing.assert_equal([gathers[0], gathers.sources, gathers.sample_interval], [RAMP, [[30, 0]], 62.5e-6])
    np.testing.assert_equal(gathers.receivers[0].T, [exact, [7.25] * 6])
    np.testing.assert_equal([gathers.header(481), gathers.header((353, "float64"))], [range(6), exact])


@both_orders
@pytest.mark.parametrize(("count", "samples"), [(1, 4), (6, 4), (5, 257), (1, 1028), (64, 1024), (3, 40000)])
def test_seismic_unix_is_known_by_its_content(pack, order, count, samples):
    traces = np.random.default_rng(0).normal(size=(count, samples)).astype("f4")
    gathers = st.segy.Gathers(pack(traces, order=order, skip=3600, ns=samples, dt=2000, sx=5, gx=9, weight=3))
    np.testing.assert_equal([gathers[0], gathers.sample_interval, gathers.sources], [traces, 0.002, [[5, 0]]])


@both_orders
def test_a_model_of_seismic_unix_has_its_own_axes_and_a_cut_one_is_refused(pack, order):
    axes = [(181, "f", 7.5), (185, "f", 30), (189, "f", 12.5), (193, "f", -100)]
    path = pack(order=order, skip=3600, ns=4, dt=4000, other=axes)
    model = st.segy.read_model(path)
    np.testing.assert_equal([model.values, model.spacing, model.origin], [RAMP, (12.5, 7.5), (-100, 30)])
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(st.ArgumentError, match="truncated"):
        st.segy.read_model(path)


@pytest.mark.parametrize("code", [3, 5])
def test_the_weighting_factor_is_applied_unless_it_is_ignored(pack, code):
    powers = np.array([0, 1, 2, 10, 30, 127])
    path = pack(code=code, weight=powers)
    for values in (st.segy.Gathers(path)[0], st.segy.read_model(path), st.segy.read_traces(path)):
        np.testing.assert_array_equal(values, RAMP / 2.0 ** powers[:, np.newaxis])
    np.testing.assert_array_equal(st.segy.Gathers(path, words={"weighting": None})[0], RAMP)
    np.testing.assert_array_equal(st.segy.read_traces(pack(code=code, weight=[5000, 128, -1, -2, -127, -5000])), RAMP)


def test_statics_are_read_and_shift_the_traces_on_request(pack):
    def pulse(delay):
        return np.exp(-(((np.arange(700) * 0.004 - 2.04 - np.reshape(delay, (-1, 1))) / 0.02) ** 2))

    words = {"sstat": [80, 15, -93, 40, 0], "gstat": [0, 12, 0, 60, 0], "tstat": [0, 0, 0, 100, 70], "scalt": -10}
    path, left = pack(pulse([0] * 5), binary=[REVISION_1], **words), np.array([8, 2.7, -9.3, 0, 0]) / 1e3
    np.testing.assert_allclose(st.segy.Gathers(path).statics, [left])
    for statics in (False, True, -1):
        np.testing.assert_allclose(st.segy.Gathers(path, statics=statics)[0], pulse(statics * left), atol=2e-4)


def test_the_caller_picks_a_component(pack):
    traces = np.arange(36).reshape(9, 4)
    path = pack(traces, kind=[11, 12, 13, 14] * 2 + [6], sx=5, gx=[10] * 4 + [20] * 5)
    with pytest.raises(st.ArgumentError, match=r"mixes the components 11 \(pressure\), 12 \(vertical\), 13"):
        st.segy.Gathers(path)
    for component, rows in (("pressure", [0, 4]), (14, [3, 7]), ("all", list(range(8)))):
        gathers = st.segy.Gathers(path, component=component)
        np.testing.assert_equal([gathers[0], gathers.indices, gathers.skipped], [traces[rows], [rows], 9 - len(rows)])
    with pytest.raises(st.ArgumentError, match="no component 17"):
        st.segy.Gathers(path, component="radial")
    assert st.segy.Gathers(pack(kind=12)).counts == (6,)


# The first bytes of the standard's words of four bytes. The rest have two.
WIDE = [*range(1, 29, 4), *range(37, 69, 4), *range(73, 89, 4), *range(181, 201, 4), 205, 219, 225, 233, 237]


@both_orders
def test_every_word_of_the_standard_reads_at_its_width(pack, order):
    narrow = [byte for byte in range(1, 240, 2) if byte not in WIDE and byte - 2 not in WIDE]
    words = [(byte, "i", [-70000 - byte, byte]) for byte in WIDE]
    words += [(byte, "H", [40000, byte]) if byte in (115, 117) else (byte, "h", [-byte, byte]) for byte in narrow]
    path = pack(RAMP[:2], order=order, other=words)
    assert {byte: st.segy.read_header(path, byte).tolist() for byte, _, _ in words} == {w[0]: w[2] for w in words}


def test_a_shots_words_follow_its_rows(pack):
    path = pack(record=[9, 4, 9, 4, 9, 9], kind=[1, 1, 6, 1, 1, 1], offset=range(10, 70, 10))
    gathers = st.segy.Gathers(path)
    np.testing.assert_equal(gathers.indices, [[0, 4, 5], [1, 3]])
    np.testing.assert_equal([gathers.header("offset", -1), gathers.header(37)], [[20, 40], [10, 50, 60, 20, 40]])
    assert gathers.header("offset").dtype == np.int64


@both_orders
def test_any_word_can_be_named_with_its_type(pack, order):
    path = pack(order=order, other=[(221, "i", [7] * 3 + [8] * 3), (233, "f", np.arange(6) / 4), (237, "h", 3)])
    words = {"record": 221, "receiver_x": (233, "float32"), 73: (237, "int16")}
    gathers = st.segy.Gathers(path, words=words)
    assert (gathers.records, gathers.sources.tolist()) == ((7, 8), [[3, 0], [3, 0]])
    assert gathers.receivers[1][:, 0].tolist() == gathers.header("receiver_x", 1).tolist() == [0.75, 1, 1.25]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"inlin": 9}, "must be one of"),
        ({190: 9}, "no word of the standard"),
        ({"inline": 239}, "bytes 1 to 240"),
        ({"inline": 0}, "count from 1"),
        ({"inline": (9, "text")}, "type"),
        ([9, 21], "words must say"),
    ],
)
def test_a_word_that_cannot_be_is_refused(pack, words, message):
    with pytest.raises(st.ArgumentError, match=message):
        st.segy.read_model(pack(), words=words)


@pytest.mark.parametrize(
    ("binary", "tail"), [([REVISION_2], 0), ([(3502, "B", 2)], 0), ([REVISION_2, (3529, "i", 1)], 3200)]
)
def test_whole_traces_past_the_count_are_read(pack, binary, tail):
    np.testing.assert_array_equal(st.segy.read_traces(pack(binary=[*binary, (3513, "Q", 2)], tail=b" " * tail)), RAMP)


def test_traces_that_were_appended_to_our_own_file_are_read(tmp_path):
    path = tmp_path / "slow.sgy"
    st.segy.write_gathers(path, [RAMP], [(0, 0)], [(x, 0) for x in range(6)], sample_interval=0.05)
    path.write_bytes(path.read_bytes() + path.read_bytes()[3600:])
    np.testing.assert_array_equal(st.segy.read_traces(path), np.vstack([RAMP, RAMP]))


@both_orders
def test_seismic_unix_has_a_first_sample_without_a_step(pack, order):
    layout = {"order": order, "skip": 3600, "ns": 4, "dt": 5000}
    model = st.segy.read_model(pack(**layout, sx=range(0, 60, 10), other=[(185, "f", 200)]))
    assert (model.spacing, model.origin) == ((10, 5), (0, 200))
    assert st.segy.Gathers(pack(**layout, other=[(185, "f", -0.125)])).start_time == -0.125
