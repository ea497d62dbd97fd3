"""Saving and loading: the same run afterwards, the documented format, and files or disks that fail."""

import os
import re
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import libstencil as st
import reference
import resumes
import splits
from problems import Problem
from random_stencils import Case, Program
from test_conformance import skip_what_the_device_lacks

VERSION_1 = Path(__file__).parents[1] / "data/version1.checkpoint"


def assert_resumes(problem, path, saving, loading):
    expected = resumes.save(problem, path, **saving)
    for found, unbroken in zip(resumes.resume(problem, path, **loading), expected, strict=True):
        np.testing.assert_array_equal(found, unbroken)
        assert found.tobytes() == unbroken.tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("family", splits.FAMILIES, ids=str)
def test_a_run_goes_on_with_the_same_bits_on_another_schedule_and_saves_the_same_file(family, tmp_path):
    for seed in range(family.afford(12)):
        problem = Problem(family, seed)
        if seed == 0:
            problem.steps[:2] = 0, 0
        assert_resumes(problem, tmp_path / "a", {"schedule": "pointwise"}, {})
        resumes.save(problem, tmp_path / "b")
        assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("program", [Program(0), Program(3), Program(0, "float16")], ids=str)
def test_a_stencil_goes_on_with_the_same_bits(program, tmp_path):
    for seed in range(8):
        case = Case(program, seed)
        if seed < 2:
            case.steps[:2] = 0, 0
        assert_resumes(case, tmp_path / "a", {}, {})


@pytest.mark.slow
@pytest.mark.parametrize("storage", ["image", "image_array"])
def test_images_and_buffers_share_their_checkpoints(storage, tmp_path):
    skip_what_the_device_lacks(splits.FAMILIES[0], storage)
    for problem in Problem(splits.FAMILIES[4], 1), Problem(splits.FAMILIES[1], 2), Case(Program(0), 1):
        assert_resumes(problem, tmp_path / "a", {"storage": storage}, {})
        assert_resumes(problem, tmp_path / "a", {}, {"storage": storage})


@pytest.mark.slow
def test_a_run_moves_between_one_device_and_several(tmp_path):
    splits.check_checkpoints(splits.Devices([st.Context().devices[0]] * 3), tmp_path)


def make_wave(shape=(9, 12), spacing=1, dtype="float16", side=2, source=3.5, receivers=1, strength=1, **options):
    u = st.Field(
        st.Grid(shape, spacing=spacing), dtype=dtype, boundary=[st.Periodic(), (st.FreeSurface(), st.Absorbing(side))]
    )
    wave = st.Wave(u, **{"velocity": 1, "order": 4, "dt": 0.5} | options)
    wave.add_sources([source, 6], np.array([1, 4, 6, 4, 1]) * 2.0**-30 * strength)
    return wave, [wave.add_receivers([(1, 2), (4, 9.5)]) for _ in range(receivers)]


def test_a_file_of_version_1_goes_on_as_the_unbroken_run_does():
    """It was saved from make_wave after 21 steps. Devices differ in their rounding."""
    # That source's weights were not scaled to sum to 1.
    strength = sum(reference.Wave.interpolant(distance) for distance in np.arange(-3.5, 4))
    (wave, lines), (unbroken, expected) = make_wave(), make_wave(strength=strength)
    wave.load(VERSION_1)
    wave.step(19)
    unbroken.step(40)
    for found, plain in (wave.field.read(), unbroken.field.read()), (lines[0].traces, expected[0].traces):
        np.testing.assert_allclose(found, plain, rtol=0, atol=3e-3 * abs(plain).max())


def checksum(data, start, end, width):
    words = np.frombuffer(data[start:end], f"<u{width}").astype(np.uint64)
    words += np.arange(start + 1, end + 1, width, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        words = (words ^ words >> np.uint64(shift)) * np.uint64(factor)
    return int(words.sum())


def test_the_file_is_as_its_page_describes_it(tmp_path):
    wave, lines = make_wave(dtype="float32")
    wave.step(21)
    wave.save(tmp_path / "a")
    data = (tmp_path / "a").read_bytes()
    magic, version, size, text_bytes, count, first = struct.unpack_from("<8s5Q", data)
    assert (magic, version, size, first) == (b"\x89stencil", 2, len(data), checksum(data, 0, 40, 8))
    text, words = data[48 : 48 + text_bytes].decode(), struct.unpack_from(f"<{count + 1}Q", data, 48 + text_bytes)
    at = body = 48 + text_bytes + 8 * len(words)
    assert words == (21, 0, 1, 0, 0, 0, 21, checksum(data, 48, body - 8, 8))
    arrays = {}
    for rows, columns, name in re.findall(r"array of float32 \((\d+), (\d+)\) at .*: (.*)", text):
        arrays[name] = np.frombuffer(data, "<f4", int(rows) * int(columns), at).reshape(int(rows), -1)
        at += arrays[name].nbytes
    assert [values.shape for values in arrays.values()] == [(9, 17), (9, 17), (9, 2), (9, 2)]
    np.testing.assert_array_equal(arrays["u"][:, :12], wave.field)
    np.testing.assert_array_equal(np.frombuffer(data, "<f4", 42, at).reshape(21, 2).T, lines[0].traces)
    assert struct.unpack("<Q", data[at + 168 :]) == (checksum(data, body, at + 168, 4),)


STENCIL_SET_UP = b"""model stencil
order 2
code f4a6196e2d154184
interpolation sinc
shape (3)
spacing 0.10000000000000001
origin -1
dt 1
sides of u: Fixed Fixed
sides of k: Neumann Neumann
array of float32 (3) at (0): u
array of float32 (3) at (0): a past level
array of float32 (3) at (0): u_prev
"""


@pytest.mark.slow
def test_a_stencils_set_up_keeps_the_text_of_version_1_whatever_its_spaces_and_comments(tmp_path):
    for stages in ["u_next = u_prev + k;", "u_next *= 2;"], ["u_next=u_prev+k; // Again.", "u_next *=\n 2;"]:
        grid = st.Grid(3, spacing=0.1, origin=-1)
        fields = {"k": st.Field(grid, boundary=st.Neumann(0)), "u": st.Field(grid)}
        rule = st.Stencil(stages, fields=fields, interpolation="sinc")
        rule.save(tmp_path / "a")
        assert (tmp_path / "a").read_bytes()[48:].startswith(STENCIL_SET_UP)
    with pytest.raises(ValueError, match='it has "code '):
        st.Stencil(["u_next = u_prev - k;", "u_next *= 2;"], fields=rule.fields).load(tmp_path / "a")


def assert_refused(path, error, words, **changes):
    (wave, lines), (untouched, expected) = make_wave(**changes), make_wave(**changes)
    wave.step(7)
    with pytest.raises(error, match=words):
        wave.load(path)
    wave.step(5)
    untouched.step(12)
    assert wave.field.read().tobytes() == untouched.field.read().tobytes()
    assert [line.traces.tobytes() for line in lines] == [line.traces.tobytes() for line in expected]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"shape": (9, 13)}, r'"shape \(9, 12\)" where this one has "shape \(9, 13\)"'),
        ({"spacing": 2}, '"spacing 1 1" where this one has "spacing 2 2"'),
        ({"dt": 0.25}, '"dt 0.5" where'),
        ({"order": 2}, '"order 4" where'),
        ({"side": 3}, r"Absorbing\(2\).* where .*Absorbing\(3\)"),
        ({"dtype": "float32"}, "array of float16 .* where .*array of float32"),
        ({"source": 3}, "sources on u: 1 at"),
        ({"receivers": 0}, "where this one has no more sources or receivers"),
        ({"receivers": 2}, "it has no more sources or receivers where"),
    ],
)
def test_another_set_up_is_refused_with_the_difference(changes, words):
    assert_refused(VERSION_1, ValueError, words, **changes)


def newer(data):
    data = data[:8] + struct.pack("<Q", 3) + data[16:]
    return data[:40] + struct.pack("<Q", checksum(data, 0, 40, 8)) + data[48:]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:20], "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: data.replace(b"\n", b"\r\n"), "too long"),
        (lambda data: b"# A table\n1 2 3\n" * 9, "not a checkpoint"),
        (lambda data: data[:8] + b"\2" + data[9:], "damaged in its first bytes"),
        (lambda data: data.replace(b"order 4", b"order 2"), "damaged in its header"),
        (lambda data: data[:-600] + bytes(100) + data[-500:], "damaged in its arrays"),
        (newer, "has format version 3, and libstencil .* reads up to 2"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_with_the_cause(tmp_path, spoil, words):
    (tmp_path / "a").write_bytes(spoil(VERSION_1.read_bytes()))
    assert_refused(tmp_path / "a", st.Error, words)


def test_paths_that_are_no_files_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, words in (
        (tmp_path / "no/such", "No such file"),
        (tmp_path, "not a regular"),
        (tmp_path / "pipe", "not a regular"),
    ):
        assert_refused(path, OSError, words)
        with pytest.raises(OSError, match=words):
            make_wave()[0].save(path)
    assert_refused(3, ValueError, "path must be a str")


def test_a_save_goes_through_a_link_and_keeps_the_permissions(tmp_path):
    (tmp_path / "é 1").touch(0o600)
    (tmp_path / "link").symlink_to("é 1")
    make_wave()[0].save(tmp_path / "link")
    make_wave()[0].load(str(tmp_path / "é 1"))
    assert ((tmp_path / "é 1").stat().st_mode & 0o777, len(list(tmp_path.iterdir()))) == (0o600, 2)


COUNTER = 'st.Stencil("u_next = u + 1;", fields={"u": st.Field(st.Grid((700, 1000)))})'


def assert_whole(path, least):
    counter = eval(COUNTER)
    counter.load(path)
    assert counter.field.min() == counter.field.max() == counter.steps >= least


@pytest.mark.slow
def test_a_kill_at_any_moment_leaves_a_whole_checkpoint(tmp_path):
    program = f"import libstencil as st\nc = {COUNTER}\nwhile True: c.step(); c.save('a'); print(flush=True)"
    for seconds in np.random.default_rng(0).uniform(0, 0.1, 40):
        with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, stdout=subprocess.PIPE) as saver:
            assert saver.stdout.readline()
            time.sleep(seconds)
            saver.send_signal(signal.SIGKILL)
        assert_whole(tmp_path / "a", 1)
        if len(list(tmp_path.glob("a.*.partial"))) == 4:
            return
    pytest.fail("too few kills came during a save")


@pytest.mark.slow
def test_a_full_disk_leaves_the_earlier_checkpoint(tmp_path):
    own_mounts = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=4m none small"
    (tmp_path / "small").mkdir()
    if reason := subprocess.run([*own_mounts, mount], cwd=tmp_path, capture_output=True, text=True).stderr:
        pytest.skip(f"a small disk cannot be mounted: {reason}")
    program = f"import libstencil as st\nc = {COUNTER}\nfor _ in 1, 2: c.step(); c.save('small/a')"
    script = f'{mount} && "$0" -c "$1"; cp small/* .'
    result = subprocess.run(
        [*own_mounts, script, sys.executable, program], cwd=tmp_path, capture_output=True, text=True
    )
    assert re.search("FileError: .*small/a cannot be written: No space left", result.stderr)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "small"]
    assert_whole(tmp_path / "a", 1)
