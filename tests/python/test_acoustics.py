"""Waves with a density, losses or a vacuum, and the faces of transducers."""

import numpy as np
import pytest

import libstencil as st
from exact_waves import filtered, green, misfit, slowness

slow = pytest.mark.slow


def shoot(grid, source, receivers, frequency, time, boundary=None, dtype=None, **medium):
    wave = st.Wave(st.Field(grid, boundary=boundary or st.Absorbing(), dtype=dtype), **medium)
    wavelet = st.ricker(frequency, wave.dt, round(time / wave.dt))
    wave.add_sources(source, wavelet)
    line = wave.add_receivers(receivers)
    wave.step(len(wavelet))
    return line.traces, wavelet, wave.dt


def arrival(wavelet, dt, offset, velocity, **loss):
    def response(omega):
        return green(omega * slowness(omega, velocity, **loss), np.array(offset, float))

    return filtered(wavelet, dt, response)


def test_a_step_in_density_reflects_a_third_at_every_angle():
    grid, source = st.Grid((240, 160), spacing=2.5), np.array([100.0, 200.0])
    depth = grid.coordinates()[1]
    receivers = np.array([(110.0, 120.0), (300.0, 150.0), (550.0, 250.0)])
    density = np.where(depth > 301, 2000, 1000)
    traces, *signal = shoot(grid, source, receivers, 15, 0.55, velocity=1500, density=density)
    for trace, at in zip(traces, receivers, strict=True):
        mirrored = arrival(*signal, at - (100, 2 * 301.25 - 200), 1500)
        assert misfit(trace, arrival(*signal, at - source, 1500) + mirrored / 3) < 0.01


def test_a_uniform_density_changes_nothing():
    shot = (st.Grid((240, 160), spacing=2.5), (100, 200), [(150, 230)], 30, 0.15)
    plain = shoot(*shot, velocity=1500)[0]
    assert misfit(shoot(*shot, velocity=1500, density=np.full((1, 160), 2700))[0], plain) < 1e-4
    np.testing.assert_array_equal(shoot(*shot, velocity=1500, density=2700)[0], plain)


def transfer(traces, dt, frequencies):
    """From the first trace to the second. Their tails have ended."""
    near, far = traces @ np.exp(-2j * np.pi * np.outer(dt * np.arange(traces.shape[1]), frequencies))
    return far / near


@pytest.mark.parametrize("dt", [None, 2e-4])
def test_a_q_of_50_keeps_kjartanssons_share_over_a_kilometre(dt):
    medium = {"velocity": 2000, "quality": 50, "reference_frequency": 20, "dt": dt}
    traces, wavelet, dt = shoot(st.Grid(400, spacing=4), 100, [300, 1300], 20, 1.2, **medium)
    kept = transfer(traces, dt, [20])[0]
    assert abs(kept) == pytest.approx(0.533522, rel=0.01)
    assert abs(np.angle(kept)) < 0.005 * 20 * np.pi
    assert misfit(traces[1], arrival(wavelet, dt, [1200], 2000, quality=50, frequency=20)) < 0.03


@pytest.mark.parametrize("power", [0.5, 1.1, 1.5, 2])
def test_attenuation_follows_its_power_of_the_frequency(power):
    medium = {"velocity": 1540, "attenuation": 6.0, "attenuation_power": power, "reference_frequency": 1e6}
    traces, _, dt = shoot(st.Grid(1200, spacing=5e-5), 0.003, [0.005, 0.055], 1.2e6, 5e-5, **medium)
    frequencies = np.array([0.4, 0.7, 1, 1.5, 2.5])
    nepers = -np.log(np.abs(transfer(traces, dt, 1e6 * frequencies))) / 0.05
    np.testing.assert_allclose(nepers, 6 * frequencies**power, rtol=0.03)


def test_a_vacuums_surface_is_free_and_stays_at_zero():
    """At second order its first cell is the surface, to rounding."""
    velocity = np.where(np.arange(60) < 10, 0, 1500.0)
    shot = ((100, 100), [(150, 60), (40, 200)], 10, 0.4)
    options = {"order": 2, "dt": 1e-3}
    found = shoot(st.Grid((50, 60), spacing=5), *shot, st.Absorbing(20), velocity=velocity, **options)[0]
    sides = [st.Absorbing(20), (st.FreeSurface(), st.Absorbing(20))]
    expected = shoot(st.Grid((50, 51), spacing=5, origin=(0, 45)), *shot, sides, velocity=1500, **options)[0]
    assert misfit(found, expected) < 1e-4
    p = st.Field(st.Grid((50, 60), spacing=5), 1, boundary=st.Absorbing(20))
    st.Wave(p, velocity=velocity, **options).step(3)
    assert not p.read()[:, :10].any()


def rough_medium(shape, seed):
    rng = np.random.default_rng(seed)
    velocity = np.where(rng.random(shape) < 0.05, 0, rng.choice([340, 1500, 5000], shape))
    return {"velocity": velocity, "density": rng.choice([1.2, 1000, 8000], shape)}


@slow
@pytest.mark.parametrize("loss", [{}, {"quality": 3, "reference_frequency": 200}], ids=["lossless", "lossy"])
@pytest.mark.parametrize("order", [2, 8, 16])
def test_the_default_step_is_stable_between_air_water_and_steel(order, loss):
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(size=(30, 32))
        p = st.Field(st.Grid(noise.shape), noise, boundary=st.Periodic())
        st.Wave(p, order=order, **rough_medium(noise.shape, seed), **loss).step(20_000)
        assert p.norm() < 100 * np.linalg.norm(noise)


@slow
def test_a_lossy_dense_medium_is_reciprocal():
    rng = np.random.default_rng(0)
    grid, cells = st.Grid((40, 44), spacing=10), [(8, 9), (31, 30)]
    medium = {name: rng.uniform(low, 2 * low, grid.shape) for name, low in [("velocity", 1500), ("density", 1000)]}
    medium |= {"quality": rng.uniform(20, 200, grid.shape), "reference_frequency": 10, "dt": 1e-3}
    there, back = (
        shoot(grid, np.multiply(a, 10), [np.multiply(b, 10)], 10, 0.6, st.Neumann(), "float64", **medium)[0]
        * medium["density"][a]
        for a, b in (cells, cells[::-1])
    )
    assert misfit(there, back) < 1e-10


@slow
def test_a_smooth_density_converges_at_second_order():
    """Where rho c is 1, the wave is a plain one along the integral of rho."""
    errors = []
    for cells in 32, 64, 128:
        grid = st.Grid.from_bounds((0, 2 * np.pi), cells)
        (x,) = grid.coordinates()
        mode, density = np.sin(2 * x - np.cos(x)), 2 + np.sin(x)
        p = st.Field(grid, mode, dtype="float64", boundary=st.Periodic())
        wave = st.Wave(p, velocity=1 / density, density=density)
        wave.step(cells // 2)
        errors.append(misfit(p.read(), mode * np.cos(wave.time)))
    assert np.all(np.log2(np.divide(errors[:-1], errors[1:])) > 1.8)


@pytest.mark.parametrize(
    ("medium", "cause"),
    [
        ({"density": [1, 1, 0, 0]}, r"density is 0 at \(2\)"),
        ({"density": [1, -1, 1, 1]}, r"density is -1 at \(1\)"),
        ({"quality": [9, 9, 9, 2], "reference_frequency": 1}, r"quality is 2 at \(3\)"),
        ({"quality": [9, np.nan, 9, 9], "reference_frequency": 1}, r"quality is nan at \(1\)"),
        ({"attenuation": [0, 9, 0, 0], "reference_frequency": 1}, r"attenuation is 9 at \(1\).*nepers"),
        ({"quality": 50}, "reference frequency"),
        ({"reference_frequency": 5}, "give its quality too"),
        ({"quality": 50, "attenuation": 1, "reference_frequency": 5}, "either a quality"),
        ({"attenuation": 0.1, "attenuation_power": 3, "reference_frequency": 5}, "at most 2"),
        ({"velocity": np.zeros(4)}, "0 in every cell"),
    ],
)
def test_an_impossible_medium_is_refused(medium, cause):
    with pytest.raises(ValueError, match=cause):
        st.Wave(st.Field(st.Grid(4)), **{"velocity": 1, "order": 2} | medium)


def test_setting_a_material_is_as_making_the_wave_with_it():
    first, second = np.random.default_rng(0).uniform(10, 20, (2, 3, 50))

    def run(made, **later):
        p = st.Field(st.Grid(50), np.hanning(50))
        wave = st.Wave(p, velocity=made[0], density=made[1], quality=made[2], reference_frequency=1, dt=0.01)
        with pytest.raises(ValueError, match="quality is 1"):
            wave.set(density=second[0], quality=1)
        wave.set(**later)
        wave.step(50)
        return p.read()

    np.testing.assert_array_equal(run(first, density=second[1]), run([first[0], second[1], first[2]]))
    np.testing.assert_array_equal(
        run(first, velocity=second[0], quality=second[2]), run([second[0], first[1], second[2]])
    )


# ---- Transducers ----


def tone(wave, frequency, time):
    t = wave.dt * np.arange(round(time / wave.dt))
    return np.sin(2 * np.pi * frequency * t) * np.sin(np.pi / 2 * np.minimum(t * frequency / 3, 1)) ** 2


@slow
def test_a_bowl_focuses_as_oneil_found():
    """ITRUSST's first benchmark (Aubry and others, 2022), at four cells to a wavelength."""
    grid = st.Grid((97, 97, 110), spacing=7.5e-4, origin=(-0.036, -0.036, -0.003))
    wave = st.Wave(st.Field(grid, boundary=st.Absorbing(10)), velocity=1500, density=1000, order=16)
    bowl = st.Bowl(diameter=0.064, curvature_radius=0.064, direction=(0, 0, 1))
    wave.add_sources([0, 0, 0], 0.04 * tone(wave, 5e5, 7e-5), aperture=bowl, signal="velocity")
    depths = np.arange(0.058, 0.066, 5e-5)
    axis = wave.add_receivers([(0, 0, z) for z in depths])
    wave.step(round(6.8e-5 / wave.dt))
    late = axis.times > 6.2e-5
    phases = 2 * np.pi * 5e5 * axis.times[late]
    sizes = np.hypot(*np.linalg.lstsq(np.stack([np.sin(phases), np.cos(phases)], 1), axis.traces[:, late].T)[0])
    assert sizes.max() == pytest.approx(1.09441e6, rel=0.01)
    assert depths[sizes.argmax()] == pytest.approx(0.06193, rel=0.005)


@pytest.mark.parametrize(("signal", "gain"), [(None, 1), ("velocity", 1500 * 1000)])
def test_a_wide_face_sends_its_signal_after_its_delay(signal, gain):
    wave = st.Wave(st.Field(st.Grid(400, spacing=4), boundary=st.Absorbing()), velocity=1500, density=1000)
    face = st.Disc(diameter=1, direction=1)
    wave.add_sources(301, st.ricker(20, wave.dt, 200), aperture=face, signal=signal, delays=0.0123)
    line = wave.add_receivers(901)
    wave.step(500)
    assert misfit(line.traces[0], gain * st.ricker(20, wave.dt, 500, delay=0.075 + 0.0123 + 0.4)) < 0.01


@pytest.mark.parametrize("signal", ["pressure", "velocity"])
def test_a_face_follows_new_materials_and_a_checkpoints_step(signal, tmp_path):
    def make(velocity, density):
        wave = st.Wave(st.Field(st.Grid(400, spacing=4), boundary=st.Absorbing()), velocity=velocity, density=density)
        wave.add_sources(301, np.hanning(90), aperture=st.Disc(diameter=1, direction=1), signal=signal, delays=0.1)
        return wave

    saved, loaded = make(2000, 3000), make(1500, 1000)
    saved.set(velocity=1500, density=1000)
    saved.step(10)
    saved.save(tmp_path / "run")
    loaded.load(tmp_path / "run")
    for wave in saved, loaded:
        wave.step(200)
    assert saved.field.max() == pytest.approx(1 if signal == "pressure" else 1.5e6, rel=0.01)
    assert misfit(loaded.field.read(), saved.field.read()) < 1e-5


def test_a_source_in_a_vacuum_gets_a_warning():
    wave = st.Wave(st.Field(st.Grid(30)), velocity=np.arange(30) > 9, order=2, dt=0.5)
    with pytest.warns(st.InputWarning, match="source 1 lies in a vacuum"):
        wave.add_sources([15, 9.2], np.hanning(90))


def test_an_array_of_faces_is_the_sum_of_their_points_as_sources_and_as_receivers():
    grid, frequency = st.Grid((240, 160), spacing=2.5), 30
    wave = st.Wave(st.Field(grid, boundary=st.Absorbing()), velocity=1500)
    wavelet, middles, delays = st.ricker(frequency, wave.dt, 400), np.array([(100, 100), (200, 90)]), [0, 0.0077]
    wave.add_sources(middles, wavelet, aperture=st.Disc(diameter=60, direction=[(0, 2), (3, 4)]), delays=delays)
    ear = wave.add_receivers([(190, 260)], aperture=st.Disc(diameter=30, direction=(1, 0)))
    wave.step(400)
    shares = (np.arange(16) + 0.5) / 16 - 0.5

    def response(omega):
        return sum(
            2j * omega / 1500 * 60 * np.exp(-1j * omega * delay) * green(omega / 1500, offset) / len(shares) ** 2
            for middle, along, delay in zip(middles, np.array([(1, 0), (0.8, -0.6)]), delays, strict=True)
            for offset in ((190, 260 + 30 * b) - (middle + 60 * a * along) for a in shares for b in shares)
        )

    assert misfit(ear.traces[0], filtered(wavelet, wave.dt, response)) < 0.01


@pytest.mark.parametrize("dt", [None, 1e-3])
def test_held_cells_reverse_a_wave_in_time(dt):
    grid = st.Grid(400, spacing=4)
    (x,) = grid.coordinates()
    start, cells = np.exp(-(((x - 700) / 30) ** 2)), np.r_[x[20:29], x[-29:-20]]
    forward = st.Wave(st.Field(grid, start, boundary=st.Absorbing()), velocity=1500, dt=dt)
    ring = forward.add_receivers(cells)
    forward.step(round(0.7 / forward.dt))
    back = st.Wave(st.Field(grid, boundary=st.Absorbing()), velocity=1500, dt=dt)
    back.add_sources(cells, ring.traces[:, ::-1], hold=True)
    held = back.add_receivers(cells)
    back.step(forward.steps - 1)
    np.testing.assert_array_equal(held.traces[:, 1:], ring.traces[:, -2:0:-1])
    assert misfit(back.field.read()[29:-29], start[29:-29]) < 1e-3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"aperture": st.Disc(diameter=30, direction=(1, 0))}, "face 0 reaches"),
        ({"aperture": st.Disc(diameter=2, direction=(0, 0))}, "direction of face 0 is zero"),
        ({"aperture": st.Disc(diameter=2, direction=(0, 0, 1))}, "direction has shape"),
        ({"aperture": st.Disc(diameter=-2, direction=(0, 1))}, "diameter is -2"),
        ({"aperture": st.Bowl(diameter=4, curvature_radius=1, direction=(0, 1))}, "at least half the diameter"),
        ({"aperture": st.Disc(diameter=2, direction=(0, 1)), "signal": "velocity"}, "only through the density"),
        ({"aperture": 3}, "a Disc or a Bowl"),
        ({"signal": "velocity"}, "only sources with an aperture"),
        ({"delays": -1}, "delays is -1"),
        ({"delays": 1e30}, "delayed wavelets"),
        ({"hold": True}, "between the cells"),
        ({"moment": np.eye(2)}, "only one of a field, moments"),
    ],
)
def test_a_source_that_cannot_be_is_refused(options, cause):
    wave = st.Wave(st.Field(st.Grid((30, 30))), velocity=1, order=2, dt=0.5)
    with pytest.raises(st.Error, match=cause):
        wave.add_sources([5.5, 5], np.ones(3), **options)
