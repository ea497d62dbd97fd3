"""What can be done to a solver between its steps."""

import sys
import threading

import numpy as np
import pytest

import libstencil as st
import reference

SHAPE = (20, 70)
RNG = np.random.default_rng(13)
START, OTHER = RNG.normal(size=(2, *SHAPE))
MEDIUM = RNG.uniform(0.5, 1, SHAPE)
INSULATED = [(st.Neumann(0),) * 2] * 2

on_each_schedule = pytest.mark.parametrize("schedule", ["pointwise", "wavefront"])


def field(boundary=None):
    return st.Field(st.Grid(SHAPE), START, dtype="float64", boundary=boundary)


def step_both(solver, plain, steps=7):
    solver.step(steps)
    plain.step(steps)
    np.testing.assert_allclose(solver.field.read(), plain.read(), rtol=0, atol=1e-12)


@on_each_schedule
def test_heat_takes_new_inputs_between_steps(schedule):
    heat = st.Heat(field(INSULATED), diffusivity=1, dt=0.1, schedule=schedule)
    plain = reference.Heat(START, (1, 1), INSULATED, 0.1, 1, 1)
    step_both(heat, plain)
    heat.set(conductivity=MEDIUM)
    plain.k = MEDIUM
    step_both(heat, plain)
    heat.set(capacity=2 * MEDIUM, source=OTHER, held=OTHER > 1, power=np.arange(18))
    plain.capacity, plain.source, plain.held, plain.power = 2 * MEDIUM, OTHER, OTHER > 1, np.r_[np.zeros(14), :18]
    step_both(heat, plain)


@pytest.mark.slow
@on_each_schedule
def test_a_wave_takes_a_new_velocity_between_steps(schedule):
    sides = [(st.Absorbing(4),) * 2] * 2
    wave = st.Wave(field(sides), velocity=0.3, dt=0.5, schedule=schedule)
    plain = reference.Wave(START, (1, 1), sides, 0.5, 0.3, 8)
    step_both(wave, plain)
    wave.set(velocity=MEDIUM)
    plain.velocity = plain.extend(MEDIUM)
    step_both(wave, plain)


@on_each_schedule
def test_boundary_values_change_between_steps(schedule):
    sides = [(st.Fixed(1), st.Dirichlet(2)), (st.Neumann(3), st.Robin(1, 2, 3))]
    heat = st.Heat(field(sides), diffusivity=1, dt=0.1, schedule=schedule)
    plain = reference.Heat(START, (1, 1), sides, 0.1, 1, 1)
    step_both(heat, plain)
    changed = [(st.Fixed(OTHER[0]), st.Dirichlet(-2)), (st.Neumann(OTHER[:, 0]), st.Robin(MEDIUM[:, 0], 1, 0))]
    heat.field.boundary = plain.sides = changed
    step_both(heat, plain)
    heat.field.set_boundary(st.Dirichlet(9), axis=0, side="high")
    changed[0] = (changed[0][0], st.Dirichlet(9))
    step_both(heat, plain)
    with pytest.raises(ValueError, match="only its values can change"):
        heat.field.boundary = st.Fixed(5)
    step_both(heat, plain)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"conductivity": 3, "source": 1}, r"dt 0\.1 is unstable: the limit is 0\.0833333"),
        ({"capacity": 0.1}, r"the limit is 0\.025"),
        ({"conductivity": 0.5, "source": np.inf}, "source is inf"),
        ({"velocity": 1}, 'cannot set "velocity": it takes diffusivity, conductivity'),
    ],
)
def test_a_refused_change_changes_nothing(inputs, cause):
    heat = st.Heat(field(INSULATED), diffusivity=1, dt=0.1)
    with pytest.raises(ValueError, match=cause):
        heat.set(**inputs)
    step_both(heat, reference.Heat(START, (1, 1), INSULATED, 0.1, 1, 1))


@pytest.mark.slow
def test_a_refused_velocity_keeps_the_previous_level_too():
    wave = st.Wave(field(INSULATED), velocity=1, dt=0.5, previous=OTHER)
    for inputs in {"velocity": 2, "previous": 0}, {"velocity": 0.5, "previous": np.ones(3)}:
        with pytest.raises(ValueError, match=r"unstable|shape"):
            wave.set(**inputs)
    step_both(wave, reference.Wave(START, (1, 1), INSULATED, 0.5, 1, 8, OTHER))


@pytest.mark.slow
@on_each_schedule
def test_reset_repeats_a_shot_exactly(schedule):
    wave = st.Wave(field(st.Absorbing(4)), velocity=MEDIUM, schedule=schedule)
    wave.add_sources([4.5, 9.5], OTHER[0])
    line = wave.add_receivers([[0, 0], [18.2, 60.1]])
    wave.step(33)
    first = wave.field.read(), line.traces
    wave.reset()
    assert (wave.time, line.traces.shape) == (0, (2, 0))
    wave.field.write(START)
    wave.step(33)
    assert wave.time == 33 * wave.dt
    np.testing.assert_array_equal(wave.field.read(), first[0])
    np.testing.assert_array_equal(line.traces, first[1])


@pytest.mark.slow
def test_two_solvers_can_take_turns_on_one_field():
    u = field(INSULATED)
    heat, wave = st.Heat(u, diffusivity=1, dt=0.1), st.Wave(u, velocity=1, dt=0.5)
    plain_heat = reference.Heat(START, (1, 1), INSULATED, 0.1, 1, 1)
    plain_wave = reference.Wave(START, (1, 1), INSULATED, 0.5, 1, 8)
    for _ in range(3):
        step_both(heat, plain_heat, 3)
        plain_wave.u = plain_heat.u
        step_both(wave, plain_wave, 3)
        plain_heat.u = plain_wave.u


def test_a_field_can_be_its_own_coefficient_and_is_copied():
    u = st.Field(st.Grid(SHAPE), MEDIUM, dtype="float64", boundary=INSULATED)
    wave = st.Wave(u, velocity=u, previous=u, dt=0.5)
    step_both(wave, reference.Wave(MEDIUM, (1, 1), INSULATED, 0.5, MEDIUM, 8, MEDIUM))


def test_cancelling_leaves_the_solver_at_a_whole_step():
    heat, whole = (st.Heat(field(st.Periodic()), diffusivity=1, dt=1e-4) for _ in range(2))
    reports = []
    heat.step(10**12, progress=lambda done, total: reports.append((done, total)) or len(reports) < 2)
    assert 0 < reports[0][0] < reports[1][0]
    assert reports[1:] == [(heat.steps, 10**12)]
    whole.step(heat.steps)
    np.testing.assert_array_equal(heat.field.read(), whole.field.read())


def test_progress_true_ends_with_the_total_without_tqdm(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm", None)
    st.Heat(field(), diffusivity=1).step(12, progress=True)
    assert capsys.readouterr().err.endswith("step 12 of 12\n")


@pytest.mark.parametrize("steps", [-1, 1.5, 2**63, "3"])
def test_a_bad_count_of_steps_is_refused(steps):
    with pytest.raises(ValueError, match="steps"):
        st.Heat(field(), diffusivity=1).step(steps)


def test_describe_says_what_was_taken_and_why():
    heat = st.Heat(field(), diffusivity=1)
    device = heat.field.grid.context.devices[0]
    lines = dict(line.split(":", 1) for line in heat.describe().splitlines())
    assert heat.schedule == ("wavefront" if device.kind == "cpu" else "pointwise")
    assert device.name in lines["device"]
    assert lines["schedule"].split()[0] == f"{heat.schedule},"
    assert all("because" in lines[topic] for topic in ("device", "schedule", "tiles"))
    assert f"{heat.memory} bytes" in lines["memory"]


def test_a_tiling_is_taken_as_given():
    tiling = st.Tiling(steps=3, tiles=(2, 4), block=(3, 5))
    assert st.Heat(field(), diffusivity=1, tiling=tiling).tiling == tiling


@pytest.mark.slow
def test_solvers_on_several_threads_give_the_result_of_one():
    grid = st.Grid(SHAPE)
    results = {}

    def solve(name):
        wave = st.Wave(st.Field(grid, START, dtype="float64", boundary=st.Absorbing(4)), velocity=MEDIUM)
        for _ in range(50):
            wave.step(3)
        results[name] = wave.field.norm()

    threads = [threading.Thread(target=solve, args=[name]) for name in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    solve(4)
    assert list(results.values()) == [results[4]] * 5


@pytest.mark.slow
def test_a_small_grid_keeps_its_bits_when_it_gets_a_kernel_for_its_shape():
    start = np.random.default_rng(5).random((61, 131))
    long, plain = (
        st.Wave(st.Field(st.Grid(start.shape), start, boundary=st.Neumann()), velocity=1, order=16, schedule=schedule)
        for schedule in ("wavefront", "pointwise")
    )
    assert "for any shape" in long.describe()
    long.step(250_000)
    assert "for this shape" in long.describe()
    for wave in (long, plain):
        wave.reset()
        wave.field.write(start)
        wave.step(50)
    np.testing.assert_array_equal(long.field.read(), plain.field.read())


@pytest.mark.slow
def test_a_power_that_is_set_after_steps_at_the_default_takes_effect():
    heat = st.Heat(st.Field(st.Grid((9, 9)), boundary=st.Neumann()), diffusivity=1, source=1, dt=0.125)
    for power, total in ((None, 1), (3, 4), (1, 5), (np.arange(8) >= 4, 5.5), (1, 6.5)):
        heat.set(power=power)
        heat.step(8)
        assert heat.field.mean() == total
