"""The tuner and its cache. What it gains is the benchmark's matter."""

import os

import numpy as np
import pytest

import libstencil as st
from problems import Family, Problem

NAMED = {"tiling": st.Tiling(steps=2)}
"""It leaves one candidate, which keeps the tests of the cache short."""


def plate(shape=(60, 70), **options):
    return st.Heat(st.Field(st.Grid(shape), 1.0), diffusivity=1, **options)


@pytest.mark.slow
@pytest.mark.parametrize("family", [Family(2, "float32"), Family(2, "float16", 4, layered=(0,))], ids=str)
def test_tuning_in_the_middle_of_a_run_changes_no_bit(family):
    problem = Problem(family, 3)
    results = []
    for tuned in False, True:
        solver = problem.create()
        lines = problem.play(solver, solver.field.write)
        before = solver.field.read()
        if tuned:
            tuning = solver.tune(seconds=300, cache=False)
            assert (tuning.timed > 2, tuning.rejected, tuning.speedup >= 1) == (True, 0, True)
        assert solver.field.read().tobytes() == before.tobytes()
        solver.step(9)
        results.append([solver.field.read().tobytes(), *(line.traces.tobytes() for line in lines)])
    assert results[0] == results[1]


def test_what_the_caller_named_is_kept():
    heat = plate(schedule="pointwise")
    heat.tune(cache=False)
    assert heat.schedule == "pointwise"
    heat = plate(**NAMED)
    tiling = heat.tiling
    heat.tune(cache=False)
    assert heat.tiling == tiling


@pytest.mark.slow
def test_a_second_process_takes_the_same_plan_without_timing(python, tmp_path):
    program = """
        heat = st.Heat(st.Field(st.Grid((60, 70)), 1.0), diffusivity=1)
        tuning = heat.tune(seconds=300)
        print(tuning.timed, tuning.speedup, heat.schedule, heat.field.storage, heat.tiling)
    """
    first, second = (python(program, XDG_CACHE_HOME=str(tmp_path / "new")).split(maxsplit=1) for _ in range(2))
    assert (int(first[0]) > 2, int(second[0])) == (True, 0)
    assert first[1] == second[1]
    assert os.listdir(tmp_path / "new/libstencil") == ["tuning"]


def test_each_problem_has_its_own_answer_and_again_times_anew(tmp_path):
    cache = tmp_path / "tuning %s é"
    shapes = (60, 70), (70, 60)
    assert all(plate(shape, **NAMED).tune(cache=cache).timed for shape in shapes)
    assert not any(plate(shape, **NAMED).tune(cache=cache).timed for shape in shapes)
    assert plate(**NAMED).tune(cache=cache, again=True).timed
    assert len(cache.read_text().splitlines()) == 3


def test_a_spent_budget_starts_no_candidate_and_a_larger_one_searches_again(tmp_path):
    heat = plate(**NAMED)
    assert heat.tune(seconds=1e-6, cache=tmp_path / "tuning") == st.Tuning(timed=0, rejected=0, speedup=1)
    assert heat.tune(cache=tmp_path / "tuning").timed
    kept = (tmp_path / "tuning").read_bytes()
    heat.tune(seconds=1e-6, cache=tmp_path / "tuning", again=True)
    assert (tmp_path / "tuning").read_bytes() == kept


def test_ctrl_c_stops_the_search_and_keeps_nothing(python, tmp_path):
    program = f"""
        import signal
        heat = st.Heat(st.Field(st.Grid((60, 70)), 1.0), diffusivity=1)
        tiling = heat.tiling
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        try:
            heat.tune(seconds=300, cache={str(tmp_path / "tuning")!r})
        except KeyboardInterrupt:
            print(heat.tiling == tiling)
    """
    assert python(program) == "True"
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: b"",
        lambda text: text[:-9],
        lambda text: text.replace(b" 2 ", b" 3 "),
        lambda text: b"\xff\0" * 9000,
        lambda text: text.replace(b"tuning 1", b"tuning 2"),
    ],
)
def test_a_damaged_cache_is_timed_again_and_mended(monkeypatch, tmp_path, damage):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cache = tmp_path / "libstencil/tuning"
    plate(**NAMED).tune()
    cache.write_bytes(damage(cache.read_bytes()))
    assert plate(**NAMED).tune().timed
    assert not plate(**NAMED).tune().timed


def test_a_cache_that_cannot_be_written_or_is_another_file_stays_as_it_is(tmp_path):
    plate((9, 9), **NAMED).tune(cache=tmp_path / "locked")
    (tmp_path / "locked").chmod(0o444)
    (tmp_path / "notes").write_text("not a cache")
    os.mkfifo(tmp_path / "pipe")
    before = [(tmp_path / name).read_bytes() for name in ("locked", "notes")]
    for name in "locked", "notes", "notes/below", "pipe", ".":
        assert plate(**NAMED).tune(cache=tmp_path / name).timed
    assert [(tmp_path / name).read_bytes() for name in ("locked", "notes")] == before
    assert sorted(os.listdir(tmp_path)) == ["locked", "notes", "pipe"]


@pytest.mark.parametrize("options", [{"seconds": 0}, {"seconds": -1}, {"seconds": np.nan}, {"cache": 5}], ids=str)
def test_bad_arguments_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        plate().tune(**options)
