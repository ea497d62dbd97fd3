"""Snapshots, against blocking reads."""

import time

import numpy as np
import pytest

import libstencil as st


def shot(dtype="float32", storage=None):
    u = st.Field(st.Grid((40, 50)), dtype=dtype, storage=storage, boundary=st.Absorbing(5))
    wave = st.Wave(u, velocity=1.0, order=4)
    wave.add_sources([20.5, 11], st.ricker(0.05, wave.dt, 300))
    return wave, wave.add_receivers([[3, 4.5], [30, 30]])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "storage"), [("float32", None), ("float64", None), ("float16", None), ("float32", "image")]
)
@pytest.mark.parametrize(
    ("steps", "every", "box"),
    [(5, None, None), (300, 50, np.s_[7:30, 49:]), (290, 140, None), (3, 4, None), (0, 1, None)],
)
def test_snapshots_equal_blocking_reads(dtype, storage, steps, every, box):
    (ours, our_line), (plain, plain_line) = shot(dtype, storage), shot(dtype, storage)
    taken = list(ours.snapshots(steps, every=every, box=box))
    assert len(taken) == steps // (every or 1)
    for snapshot in taken:
        plain.step(every or 1)
        assert (snapshot.step, snapshot.time) == (plain.steps, plain.time)
        np.testing.assert_array_equal(snapshot.values, plain.field.read(box=box), strict=True)
    plain.step(steps - plain.steps)
    assert ours.steps == steps
    np.testing.assert_array_equal(ours.field.read(), plain.field.read())
    np.testing.assert_array_equal(our_line.traces, plain_line.traces)


def test_a_slow_consumer_holds_the_solver_back_and_takes_no_memory():
    wave, _ = shot()
    held = set()
    for snapshot in wave.snapshots(200, every=10):
        time.sleep(0.005)
        assert snapshot.step <= wave.steps <= snapshot.step + 10
        held.add(st.Context().devices[0].memory_in_use)
    assert len(held) <= 2  # The run's memory is freed with its last snapshot.


def test_the_device_is_given_the_next_steps_before_a_snapshot_is_handed_over():
    wave, _ = shot()
    assert next(wave.snapshots(100, every=10)).step < wave.steps


def test_a_run_that_is_left_early_leaves_a_whole_step_with_its_traces():
    (ours, our_line), (plain, plain_line) = shot(), shot()
    run = ours.snapshots(1000, every=30)
    next(run)
    run.close()
    assert list(run) == []
    plain.step(ours.steps)
    np.testing.assert_array_equal(ours.field.read(), plain.field.read())
    np.testing.assert_array_equal(our_line.traces, plain_line.traces)


@pytest.mark.parametrize(
    ("steps", "options", "words"),
    [
        (-1, {}, "-1 steps"),
        (5, {"every": 0}, "every is 0"),
        (5, {"every": -2}, "every -2"),
        (5, {"box": np.s_[:41, :]}, "leaves the grid"),
    ],
)
def test_bad_arguments_are_refused_before_any_step(steps, options, words):
    wave, _ = shot()
    with pytest.raises(ValueError, match=words):
        wave.snapshots(steps, **options)
    assert wave.steps == 0


def test_changes_are_refused_while_the_solver_runs_ahead_and_traces_can_be_drained():
    (wave, line), (plain, plain_line) = shot(), shot()
    u, other = wave.field, st.Wave(wave.field, velocity=1.0, order=4)
    changes = [
        wave.step,
        other.step,
        wave.reset,
        wave.tune,
        wave.clear_sources,
        lambda: wave.set(velocity=0.5),
        lambda: u.write(0),
        lambda: wave.add_sources([1, 1], [1]),
        lambda: u.set_boundary(st.Absorbing(5)),
        lambda: wave.snapshots(1),
        lambda: st.opencl.lend(u),
        lambda: st.opencl.enqueue(wave),
    ]
    drained = []
    for snapshot in wave.snapshots(10**12, every=20):
        drained.append(line.drain())
        for change in changes:
            with pytest.raises(ValueError, match="running ahead of its snapshots"):
                change()
        if snapshot.step == 60:
            break
    wave.step(100 - wave.steps)
    plain.step(100)
    np.testing.assert_array_equal(np.hstack([*drained, line.drain()]), plain_line.traces)


def test_a_view_that_is_kept_is_never_overwritten_by_a_later_snapshot():
    (ours, _), (plain, _) = shot(), shot()
    rows = [snapshot.values[20] for snapshot in ours.snapshots(60, every=5) if snapshot.step % 20 == 0]
    for row in rows:
        plain.step(20)
        np.testing.assert_array_equal(row, plain.field.read()[20])
