"""Writing SEG-Y, checked with segyio's Python package and by reading it back."""

import shutil
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import libstencil as st

segyio = pytest.importorskip("segyio")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "written.sgy"


def scaled(file, word, scalar):
    scalars = file.attributes(scalar)[:]
    return file.attributes(word)[:] * np.where(scalars < 0, -1 / scalars, scalars)


@pytest.mark.parametrize("ndim", [2, 3])
def test_gathers_open_in_segyio_and_read_back(path, ndim):
    random, counts = np.random.default_rng(ndim), (3, 1, 5)
    corner = [620000, 6074000, 0][-ndim:]
    sources = corner + random.uniform(-500, 500, (3, ndim)).round(2)
    receivers = [corner + random.uniform(-500, 500, (n, ndim)).round(2) for n in counts]
    shots = [random.normal(size=(7, n)).astype("f4").T for n in counts]
    times = {"sample_interval": 0.00025, "start_time": -0.0125}
    st.segy.write_gathers(path, iter(shots), sources, receivers, records=[7, 3, 11], **times)

    with segyio.open(path, ignore_geometry=True) as file:
        np.testing.assert_array_equal(file.trace.raw[:], np.concatenate(shots))
        assert file.attributes(9)[:].tolist() == np.repeat([7, 3, 11], counts).tolist()
        assert (segyio.tools.dt(file), scaled(file, 109, 215)[0]) == (250, -12.5)
        assert file.text[0][-80:].startswith(b"C40 END TEXTUAL HEADER")
        for axis, source, group, scalar in [(0, 73, 81, 71), (-1, 49, 41, 69), (1, 77, 85, 71)][:ndim]:
            np.testing.assert_allclose(scaled(file, source, scalar), np.repeat(sources[:, axis], counts), rtol=1e-12)
            upwards = -1 if axis == -1 else 1
            np.testing.assert_allclose(scaled(file, group, scalar) * upwards, np.vstack(receivers)[:, axis], rtol=1e-12)

    gathers = st.segy.Gathers(str(path))
    np.testing.assert_equal(list(gathers), shots)
    assert (gathers.records, gathers.sample_interval, gathers.start_time) == ((7, 3, 11), *times.values())
    np.testing.assert_allclose(gathers.sources, sources, rtol=1e-12)
    np.testing.assert_allclose(np.vstack(gathers.receivers), np.vstack(receivers), rtol=1e-12)


@pytest.mark.parametrize(("interval", "samples"), [(0.05, 9), (1.0, 9), (600.0, 9), (1.25e-4, 40000), (0.01, 70000)])
def test_slow_and_long_traces_are_written_as_revision_2(path, interval, samples):
    data = np.random.default_rng(0).normal(size=(1, 2, samples)).astype("f4")
    st.segy.write_gathers(path, data, [(0, 0)], [(1, 0), (2, 0)], sample_interval=interval)
    head = path.read_bytes()[:3600]
    assert (head[3500], *struct.unpack_from(">id", head, 3268)) == (2, samples, round(interval * 1e6))
    with segyio.open(path, ignore_geometry=True) as file:
        np.testing.assert_array_equal(file.trace.raw[:], data[0])
    gathers = st.segy.Gathers(path)
    np.testing.assert_equal([gathers.sample_interval, gathers[0]], [interval, data[0]])


@pytest.mark.parametrize("kind", ["gathers", "line", "cube"])
def test_our_file_is_refused_when_cut_between_traces_but_not_when_some_are_chosen(path, kind):
    if kind == "gathers":
        st.segy.write_gathers(path, np.ones((3, 2, 4)), np.ones((3, 2)), np.ones((2, 2)), sample_interval=0.004)
    else:
        st.segy.write_image(path, np.ones((6, 4) if kind == "line" else (3, 2, 4)), spacing=10)
    whole, each = path.read_bytes(), 240 + 16
    for traces in range(1, 6):
        path.write_bytes(whole[: 3600 + traces * each])
        for read in (st.segy.Gathers, st.segy.read_traces, lambda path: st.segy.read_model(path, fill=0)):
            with pytest.raises(st.ArgumentError, match=f"cut after {traces} of its 6 traces"):
                read(path)
    path.write_bytes(whole[:3600] + whole[3600 + 2 * each :])
    assert st.segy.read_traces(path).shape == (4, 4)


def test_positions_that_are_zero_still_read_back(path):
    st.segy.write_gathers(path, np.ones((2, 1, 4)), np.zeros((2, 3)), [[0, 0, 5]], sample_interval=0.004)
    gathers = st.segy.Gathers(path)
    np.testing.assert_equal([gathers.sources, gathers.receivers], [np.zeros((2, 3)), [[[0, 0, 5]]] * 2])


@pytest.mark.parametrize(
    ("shape", "spacing", "origin"),
    [
        ((7, 5), (12.5, 2.5), (-100, 12.25)),
        ((7, 5), (0.5, 0.25), (0, 0)),
        ((7, 5), (50, 50), (0, -100)),
        ((7, 5), (50, 37.5), (0, 0)),
        ((2, 70000), (50, 87.5), (0, 0)),
        ((4, 3, 5), (25, 12.5, 10), (620000.5, 6074000, 40000)),
    ],
)
def test_images_open_in_segyio_and_read_back(path, shape, spacing, origin):
    image = np.random.default_rng(0).normal(size=shape).astype("f4")[..., ::-1]
    st.segy.write_image(path, image, spacing=spacing, origin=origin)
    with segyio.open(path) as file:
        np.testing.assert_array_equal(segyio.tools.cube(file).reshape(shape), image)
        assert scaled(file, 181, 71)[-1] == pytest.approx(origin[0] + (shape[0] - 1) * spacing[0], rel=1e-12)
    model = st.segy.read_model(path)
    np.testing.assert_array_equal(model.values, image)
    assert (model.spacing, model.origin) == (spacing, origin)


def test_a_field_brings_its_grid_and_feet_stay_marked(path):
    st.segy.write_image(path, st.Field(st.Grid((3, 4), spacing=(30, 15), origin=60), 2), feet=True)
    model = st.segy.read_model(path, feet=True)
    assert (model.values.tolist(), model.spacing, model.origin) == ([[2] * 4] * 3, (30, 15), (60, 60))
    with pytest.raises(st.ArgumentError, match="feet"):
        st.segy.read_model(path).grid()


def test_gathers_stream_from_a_file_onto_itself(path):
    shot, sources, line = np.ones((100, 1000), "f4"), np.ones((40, 2)), np.ones((100, 2))
    tracemalloc.start()
    st.segy.write_gathers(path, (shot * n for n in range(40)), sources, line, sample_interval=0.001)
    st.segy.write_gathers(path, st.segy.Gathers(path), sources, line, sample_interval=0.002)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * shot.nbytes
    assert [traces.mean() for traces in st.segy.Gathers(path)] == list(range(40))


GOOD = np.zeros((3, 4))


def failing():
    yield GOOD
    raise st.Error("the solver failed")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": [GOOD, GOOD + np.array([0, 0, np.nan, 0])]}, r"data of shot 1 is nan at \(0, 2\)"),
        ({"data": [GOOD, GOOD + 1e39]}, "too large for the file's float32"),
        ({"data": [GOOD, GOOD.T]}, r"data of shot 1 has shape \(4, 3\), but \(3, 4\) is expected"),
        ({"data": [GOOD, GOOD[0]]}, r"must be \(receivers, samples\)"),
        ({"data": [GOOD]}, "data has 1 shots, but sources has 2"),
        ({"data": iter([GOOD])}, "data has 1 shots, but sources has 2"),
        ({"data": iter([GOOD] * 3)}, "more shots"),
        ({"data": failing()}, "the solver failed"),
        ({"data": np.zeros((2, 3, 0))}, "0 samples"),
        ({"receivers": np.ones((3, 3))}, r"has shape \(3, 3\), but \(3, 2\) is expected"),
        ({"receivers": [np.ones((3, 2))] * 3}, "3 sets, but there are 2 shots"),
        ({"sources": [[0, 0], [np.inf, 0]]}, "source of shot 1 is inf"),
        ({"sources": [[0, 0], [1e10, 0]]}, "too far"),
        ({"sources": np.zeros((2, 2)), "receivers": np.full((3, 2), 3e-5)}, "too small"),
        ({"records": [4, 4]}, "record 4 is in use"),
        ({"sample_interval": 0.0012345}, "whole microseconds"),
        ({"sample_interval": 3000}, "whole microseconds"),
        ({"start_time": 1 / 3}, "start_time"),
    ],
)
def test_refused_gathers_leave_the_old_file_alone(path, change, message):
    path.write_text("old")
    good = {"data": [GOOD] * 2, "sources": np.ones((2, 2)), "receivers": np.ones((3, 2)), "sample_interval": 0.004}
    with pytest.raises(st.Error, match=message):
        st.segy.write_gathers(path, **good | change)
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (GOOD * np.nan, {"spacing": 1}, r"image is nan at \(0, 0\)"),
        (GOOD[0], {"spacing": 1}, r"must be \(nx, nz\)"),
        (GOOD[:0], {"spacing": 1}, r"shape \(0, 4\)"),
        (GOOD, {}, "needs either grid"),
        (GOOD, {"spacing": (1, 1, 1)}, "3 values"),
        (GOOD, {"spacing": (1, 1 / 3)}, "spacing in depth"),
        (GOOD, {"spacing": (1e-5, 1)}, "too fine"),
        (GOOD, {"spacing": 1, "origin": 1 / 3}, "origin in depth"),
    ],
)
def test_a_refused_image_leaves_no_file(path, values, options, message):
    with pytest.raises(st.ArgumentError, match=message):
        st.segy.write_image(path, values, **options)
    assert not list(path.parent.iterdir())


def test_a_link_is_written_through_and_a_missing_folder_is_named(path):
    path.touch(0o600)
    link = path.with_name("link.sgy")
    link.symlink_to(path)
    st.segy.write_image(link, GOOD, spacing=1)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)
    assert st.segy.read_model(path).values.shape == GOOD.shape
    with pytest.raises(st.Error, match=r"absent/image\.sgy cannot be written"):
        st.segy.write_image(path.parent / "absent/image.sgy", GOOD, spacing=1)


def test_without_the_library_a_call_says_what_to_install(python, tmp_path):
    shutil.copytree(Path(st.__file__).parent, tmp_path / "libstencil", ignore=shutil.ignore_patterns("*-segy.so"))
    program = """
        try:
            st.segy.read_model("model.sgy")
        except st.Error as error:
            print(error)
    """
    assert "apt install libsegyio-dev" in python(program, PYTHONPATH=str(tmp_path))
