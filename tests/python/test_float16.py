"""Float16 storage: its accuracy, its scale and its memory."""

import math

import numpy as np
import pytest

import libstencil as st
from problems import Family, Problem


def rms(values):
    return np.sqrt(np.mean(np.square(values, dtype=float)))


def shot(dtype, amplitude=1.0, parts=(400,), shape=(70, 60), **options):
    u = st.Field(st.Grid(shape, spacing=10.0), dtype=dtype, boundary=st.Absorbing(10))
    wave = st.Wave(u, velocity=2000.0, order=4, dt=2e-3, **options)
    wave.add_sources([203.0] * len(shape), amplitude * st.ricker(8.0, wave.dt, 400))
    line = wave.add_receivers([[400.0] * len(shape), [77.0] * len(shape)])
    for steps in parts:
        wave.step(steps)
    return line.traces


@pytest.mark.slow
def test_a_marmousi_shot_is_within_1_percent_of_float32(data):
    velocity = np.fromfile(data / "marmousi2/marmousi_vp_20m_176x851.bin", "<f4").reshape(851, 176)
    traces = []
    for dtype in "float32", "float16":
        u = st.Field(st.Grid(velocity.shape, spacing=20.0), dtype=dtype, boundary=st.Absorbing(20))
        wave = st.Wave(u, velocity=velocity, dt=2e-3)
        wave.add_sources([8500.0, 40.0], st.ricker(8.0, wave.dt, 2000, delay=0.2))
        line = wave.add_receivers([(x, 40.0) for x in range(0, 17001, 20)])
        wave.step(2000)
        traces.append(line.traces)
    assert 0 < rms(traces[1] - traces[0]) < 0.01 * rms(traces[0])


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(300,), (70, 60)], ids=str)
@pytest.mark.parametrize("amplitude", [1e-20, 1e-9, 1, 1e9, 1e20])
def test_a_wavelet_of_any_size_works_alike(amplitude, shape):
    expected = shot("float32", shape=shape)
    assert rms(shot("float16", amplitude, shape=shape) / amplitude - expected) < 0.01 * rms(expected)


@pytest.mark.slow
def test_the_scale_follows_neither_the_schedule_nor_the_calls():
    expected = shot("float16", schedule="pointwise").tobytes()
    assert shot("float16", parts=(1, 126, 1, 1, 200, 0, 71)).tobytes() == expected
    assert shot("float16", parts=(129, 271), schedule="march").tobytes() == expected


@pytest.mark.slow
@pytest.mark.parametrize("family", [Family(2, "float16"), Family(2, "float16", 8, layered=(1,))], ids=str)
def test_random_problems_equal_a_plain_loop_to_float16s_rounding(family):
    for seed in range(family.afford(25)):
        problem = Problem(family, seed)
        expected = problem.solve_plainly()
        rounding = 20 * np.finfo("float16").eps * max(np.abs(expected[0]).max(), 1)
        for ours, plain in zip(problem.solve(), expected, strict=True):
            np.testing.assert_allclose(ours, plain, rtol=0, atol=float(rounding), err_msg=f"seed {seed}")


@pytest.mark.slow
def test_a_decaying_mode_keeps_its_precision_far_below_float16s_range():
    small = st.Field(
        st.Grid((12,)), np.sin(np.pi * (np.arange(12) + 0.5) / 12), dtype="float16", boundary=st.Dirichlet(0)
    )
    start = small.max()
    st.Heat(small, diffusivity=1, dt=0.4).step(1500)
    assert small.max() == pytest.approx(start * (1 - 1.6 * math.sin(math.pi / 24) ** 2) ** 1500, rel=0.05, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize("size", [1e-12, 1e12])
def test_walls_and_heaters_set_the_scale_of_a_field_that_starts_at_zero(size):
    for boundary, source in (st.Dirichlet(size), None), (None, size):
        fields = [st.Field(st.Grid((9, 8)), dtype=dtype, boundary=boundary) for dtype in ("float32", "float16")]
        for u in fields:
            st.Heat(u, diffusivity=1, source=source).step(30)
        np.testing.assert_allclose(fields[1].read(), fields[0].read(), rtol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("storage", ["buffer", "image", "image_array"])
def test_writes_of_any_size_read_back_to_eleven_bits(storage):
    values = np.random.default_rng(1).uniform(1, 2, (9, 21))
    u = st.Field(st.Grid(values.shape), 1e-15 * values, dtype="float16", storage=storage)
    assert (u.dtype, u.read().dtype) == (np.float16, np.float32)
    np.testing.assert_allclose(u.read(), 1e-15 * values, rtol=2**-11)
    u.write(1e15 * values)
    u.write(1e18, box=np.s_[:2, 3:6])
    values[:2, 3:6] = 1e3
    np.testing.assert_allclose(u.read(), 1e15 * values, rtol=2**-11)
    assert u.sum() == pytest.approx(u.read().sum(dtype=float), rel=1e-6)
    with pytest.raises(ValueError, match="inf"):
        u.write(np.inf)
    assert u.max() == pytest.approx(1e18, rel=2**-11)


@pytest.mark.slow
def test_overflow_is_an_error_and_a_reset_recovers():
    u = st.Field(st.Grid((40,)), dtype="float16", boundary=st.Neumann(0))
    heat = st.Heat(u, diffusivity=1, source=1e37, dt=0.4)
    with pytest.raises(st.RangeError, match=r"overflowed by step \d+.*use float32"):
        heat.step(200)
    u.write(0)
    heat.reset()
    heat.step(10)
    assert u.mean() == pytest.approx(4e37, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("schedule", ["pointwise", "wavefront", "march"])
def test_a_wave_holds_10_bytes_a_cell_and_heat_4(schedule):
    """Ghost cells and padding come on top, as they do in float32."""
    grid = st.Grid((2000, 2000))
    memory = {}
    for dtype in "float32", "float16":
        memory["wave", dtype] = st.Wave(
            st.Field(grid, dtype=dtype), velocity=np.ones(grid.shape), time_order=2, schedule=schedule
        ).memory
        memory["heat", dtype] = st.Heat(st.Field(grid, dtype=dtype), diffusivity=1, schedule=schedule).memory
    for model, half, single in ("wave", 10, 12), ("heat", 4, 8):
        assert half <= memory[model, "float16"] / 2000**2 < 1.04 * half
        assert single <= memory[model, "float32"] / 2000**2 < 1.04 * single


@pytest.mark.slow
@pytest.mark.parametrize("earlier", [0.6, 3, 1e9])
def test_a_shot_after_a_reset_does_not_depend_on_the_one_before(earlier):
    u = st.Field(st.Grid((70, 60), spacing=10.0), dtype="float16", boundary=st.Absorbing(10))
    wave = st.Wave(u, velocity=2000.0, order=4, dt=2e-3)
    line = wave.add_receivers([[400.0, 400.0], [77.0, 77.0]])
    for amplitude, steps in (earlier, 100), (1, 400):
        wave.clear_sources()
        u.write(0)
        wave.reset()
        wave.add_sources([203.0, 203.0], amplitude * st.ricker(8.0, wave.dt, 400))
        for part in 50, steps - 50:
            wave.step(part)
            st.opencl.lend(u, read_only=True)  # Looking changes nothing either.
    assert line.traces.tobytes() == shot("float16").tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("point", [True, False])
def test_a_cell_of_tiny_capacity_far_from_the_heater_costs_no_precision(point):
    material, heater = np.ones((24, 24)), np.zeros((24, 24))
    material[0, 0], heater[12, 12] = 1e-9, 1
    fields = [st.Field(st.Grid(heater.shape), dtype=dtype) for dtype in ("float32", "float16")]
    for u in fields:
        heat = st.Heat(u, conductivity=material, capacity=material, source=heater * (not point), dt=0.1)
        heat.add_sources([12, 12], np.full(100, point))
        heat.step(100)
    assert rms(fields[1].read() - fields[0].read()) < 0.01 * rms(fields[0].read())


def test_a_march_keeps_a_waves_10_bytes_at_low_orders():
    u = st.Field(st.Grid((1000, 1000)), dtype="float16")
    assert st.Wave(u, velocity=np.ones(u.shape), order=4, dt=0.5, schedule="march").memory < 1.04 * 10 * 1000**2
