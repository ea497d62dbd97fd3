"""Elastic waves."""

import numpy as np
import pytest
from scipy.signal import hilbert

import libstencil as st
from exact_waves import filtered, from_moment, green, misfit, stokes

slow, full = pytest.mark.slow, pytest.mark.full
ROCK = {"vp": 3000.0, "vs": 1700.0, "density": 2200.0}
OPEN_ABOVE = [st.Absorbing(), (st.FreeSurface(), st.Absorbing())]


def shoot(solid, source, receivers, frequency, time, heard=None, **kind):
    """Traces of each velocity, or of the fields that are `heard`."""
    wavelet = st.ricker(frequency, solid.dt, round(time / solid.dt))
    solid.add_sources(source, wavelet, **kind)
    lines = [solid.add_receivers(receivers, field=f) for f in heard or [f"v{a}" for a in range(solid.grid.ndim)]]
    solid.step(len(wavelet))
    return np.array([line.traces for line in lines]), wavelet, solid.dt


def assert_matches(shot, offsets, response, allowed=0.01):
    traces, wavelet, dt = shot
    for n, offset in enumerate(np.array(offsets, float)):
        expected = [filtered(wavelet, dt, lambda w, a=a, at=offset: response(w, at)[:, a]) for a in range(len(traces))]
        assert misfit(traces[:, n], expected) < allowed, offset


PLANE = {"shape": (120, 110), "spacing": 10, "origin": (-403, -398)}
OFFSETS = [(600, 0), (412, 533), (-80, 120)]


@pytest.mark.parametrize("axis", [0, 1])
def test_a_force_in_plane_strain_gives_stokess_waves(axis):
    shot = shoot(st.Elastic(st.Grid(**PLANE), **ROCK), (0, 0), OFFSETS, 12, 0.7, field=f"v{axis}")
    assert_matches(shot, OFFSETS, lambda omega, at: stokes(omega, at, **ROCK)[..., axis])


@slow
@pytest.mark.parametrize("loss", [{}, {"quality": 30}], ids=["lossless", "lossy"])
def test_a_force_in_three_dimensions_gives_stokess_waves(loss):
    grid, offsets = st.Grid((44, 40, 48), spacing=10, origin=(-63, -58, -71)), [(300, 0, 0), (150, 220, 310)]
    solid = st.Elastic(grid, **ROCK, **loss, reference_frequency=12 if loss else None, boundary=st.Absorbing(13))
    shot = shoot(solid, (0, 0, 0), offsets, 12, 0.5, field="v2")
    assert_matches(shot, offsets, lambda omega, at: stokes(omega, at, **ROCK, **loss, frequency=12)[..., 2])


@slow
@pytest.mark.parametrize("quality", [10, 50])
def test_losses_follow_kjartanssons_constant_q(quality):
    solid = st.Elastic(st.Grid(**PLANE), **ROCK, quality=quality, reference_frequency=10)
    shot = shoot(solid, (0, 0), OFFSETS, 12, 0.7, field="v1")
    assert_matches(shot, OFFSETS, lambda w, at: stokes(w, at, **ROCK, quality=quality, frequency=10)[..., 1], 0.03)


@pytest.mark.parametrize("kind", [{"field": "pressure"}, {"moment": [[1, 2], [2, -0.5]]}], ids=["explosion", "tensor"])
def test_a_moment_is_a_sum_of_couples(kind):
    shot = shoot(st.Elastic(st.Grid(**PLANE), **ROCK), (0, 0), OFFSETS, 12, 0.7, **kind)
    tensor = kind.get("moment", np.eye(2))
    assert_matches(shot, OFFSETS, lambda omega, at: from_moment(omega, at, tensor, *ROCK.values()))


@slow
def test_a_hydrophone_in_water_hears_an_explosion_as_a_wave_does():
    water = st.Elastic(st.Grid(**PLANE), vp=1500, vs=0, density=1000)
    shot = shoot(water, (0, 0), OFFSETS, 10, 0.8, ["pressure"], field="pressure")
    assert_matches(shot, OFFSETS, lambda omega, at: (1j * omega / 1500**2 * green(omega / 1500, at))[:, None])


@slow
@pytest.mark.parametrize("depth", [3, 5, 17])
def test_points_just_under_the_surface_of_water_have_their_mirror_images(depth):
    water = st.Elastic(st.Grid((80, 60), spacing=10), vp=1500, vs=0, density=1000, boundary=OPEN_ABOVE)
    offsets, image = [(100, 5 - depth), (300, 400 - depth)], np.array([0, 2 * depth])
    shot = shoot(water, (300, depth), [(400, 5), (600, 400)], 10, 0.7, ["pressure"], field="pressure")

    def response(omega, at):
        return (1j * omega / 1500**2 * (green(omega / 1500, at) - green(omega / 1500, at + image)))[:, None]

    assert_matches(shot, offsets, response)
    assert np.abs(water.fields["v0"].read()[:, 0]).max() < 1e-4 * shot[0].max() / (1000 * 1500)


@slow
def test_an_explosion_on_a_free_surface_is_a_weaker_couple_along_it():
    """The surface bears no stress, so its strain across follows from that along it. The materials come later."""

    def hear(**kind):
        solid = st.Elastic(st.Grid((80, 60), spacing=10), vp=3000, vs=0, density=2200, boundary=OPEN_ABOVE, dt=1e-3)
        solid.add_sources((303, 0), st.ricker(10, 1e-3, 300), **kind)
        solid.set(vs=1700)
        line = solid.add_receivers([(600, 0), (500, 300)], field="v1")
        solid.step(500)
        return line.traces

    assert misfit(hear(field="pressure"), hear(moment=np.diag([2 * (1700 / 3000) ** 2, 0]))) < 1e-5


@slow
def test_the_sea_floor_reflects_by_its_impedance():
    grid = st.Grid((1, 500), spacing=2.5)
    rock = grid.coordinates()[1] > 801
    medium = {name: np.where(rock, ROCK[name], water) for name, water in zip(ROCK, (1500, 0, 1000), strict=True)}
    sea = st.Elastic(grid, **medium, boundary=[st.Periodic(), st.Absorbing()])
    trace = shoot(sea, (0, 100), [(0, 300)], 15, 1.0, ["pressure"], field="pressure")[0][0, 0]
    direct, echo = np.array_split(trace, 2)
    assert echo.max() / direct.max() == pytest.approx((6.6 - 1.5) / (6.6 + 1.5), rel=0.01)


@slow
def test_lambs_rayleigh_wave_travels_at_its_speed():
    solid = st.Elastic(st.Grid((900, 120), spacing=2.5), vp=1500, vs=1000, density=2000, boundary=OPEN_ABOVE)
    traces, _, dt = shoot(solid, (100, 0), [(1100, 0), (2100, 0)], 10, 2.7, ["v1"], field="v1")
    near, far = np.abs(hilbert(traces[0]))
    assert 1000 / ((far.argmax() - near.argmax()) * dt) == pytest.approx(893.106, rel=0.005)
    assert far.max() == pytest.approx(near.max(), rel=0.01)


def rough_rock(shape, seed):
    rng = np.random.default_rng(seed)
    vp = rng.uniform(2000, 4000, shape)
    return {"vp": vp, "vs": vp * rng.choice([0, 0.3, 0.6], shape), "density": rng.uniform(1000, 3000, shape)}


@slow
@pytest.mark.parametrize(("a", "b"), [("v0", "v1"), ("v1", "v1")])
def test_a_rough_solid_under_a_free_surface_is_reciprocal(a, b):
    grid, sides = st.Grid((40, 44), spacing=10), [st.Symmetric(), (st.FreeSurface(), st.Symmetric())]

    def hear(source, pushed, receiver, heard):
        solid = st.Elastic(grid, **rough_rock(grid.shape, 0), boundary=sides, dtype="float64")
        return shoot(solid, source, [receiver], 5, 0.8, [heard], field=pushed)[0]

    assert misfit(hear((83, 0), a, (311, 287), b), hear((311, 287), b, (83, 0), a)) < 1e-9


@slow
def test_a_plane_of_symmetry_stands_for_the_mirror_image():
    half = rough_rock((30, 40), 1)
    whole = {name: np.concatenate([values[::-1], values]) for name, values in half.items()}
    shot, options = ([(20, 300), (150, 10)], 5, 0.6), {"dt": 5e-4, "dtype": "float64"}
    sides = [(st.Symmetric(), st.Absorbing(8)), st.Absorbing(8)]
    found = shoot(
        st.Elastic(st.Grid((30, 40), spacing=10), **half, boundary=sides, **options), (7, 200), *shot, field="v1"
    )
    solid = st.Elastic(st.Grid((60, 40), spacing=10, origin=(-300, 0)), **whole, boundary=st.Absorbing(8), **options)
    assert misfit(found[0], shoot(solid, [(7, 200), (-17, 200)], *shot, field="v1")[0]) < 1e-4


def standing_error(cells, order, dt, time):
    """Of a pressure wave and a shear wave across the diagonal of a periodic square."""
    grid = st.Grid.from_bounds((0, 2 * np.pi), (cells, cells))
    solid = st.Elastic(grid, vp=2, vs=1, density=3, boundary=st.Periodic(), order=order, dt=dt, dtype="float64")
    phases = [sum(solid.fields[name].coordinates()) for name in ("v0", "v1")]
    for name, phase, size in zip(("v0", "v1"), phases, (2, 0), strict=True):
        solid.fields[name].write(size * np.sin(phase))
    solid.step(round(time / solid.dt))
    turned = np.sqrt(2) * solid.time
    return misfit(solid.fields["v0"].read(), (np.cos(2 * turned) + np.cos(turned)) * np.sin(phases[0]))


@slow
@pytest.mark.parametrize("order", [2, 4, 8])
def test_it_converges_at_its_order_in_space(order):
    coarse, fine = (standing_error(cells, order, 1e-5, 0.3) for cells in (12, 24))
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.25)


@slow
def test_it_converges_at_second_order_in_time():
    assert np.log2(standing_error(24, 8, 0.02, 0.4) / standing_error(24, 8, 0.01, 0.4)) == pytest.approx(2, abs=0.05)


@slow
@pytest.mark.parametrize("order", [2, 8])
def test_the_default_step_is_stable_between_air_water_and_steel(order):
    kinds = np.array([(340, 0, 1.2), (1500, 0, 1000), (5900, 3200, 7800), (1000, 860, 20)])
    for seed in range(4):
        rng = np.random.default_rng(seed)
        vp, vs, density = kinds[rng.integers(2 + seed % 3, size=(24, 24)) + (seed == 3) * 2].transpose(2, 0, 1)
        solid = st.Elastic(st.Grid(vp.shape), vp=vp, vs=vs, density=density, boundary=st.Periodic(), order=order)
        solid.fields["v0"].write(rng.normal(size=vp.shape))
        solid.step(20_000)
        assert solid.fields["v0"].norm() < 100 * 24


def largest_norms(solid, steps):
    """That of each tenth of a run."""
    norms = []
    for _ in range(100):
        solid.step(steps // 100)
        norms.append(np.hypot(solid.fields["v0"].norm(), solid.fields["v1"].norm()))
    return np.reshape(norms, (10, -1)).max(axis=1)


@slow
def test_a_soft_solid_under_a_free_surface_decays_for_100_000_steps():
    solid = st.Elastic(st.Grid((80, 50), spacing=5), vp=2500, vs=500, density=1800, boundary=OPEN_ABOVE)
    solid.add_sources((101, 3), st.ricker(6, solid.dt, 1000), field="v1")
    norms = largest_norms(solid, 100_000)
    assert norms[1:].max() < 1e-3 * norms[0]
    assert norms[-1] < 1.05 * norms[1]


@pytest.mark.parametrize("cells", [pytest.param(20, marks=slow), pytest.param(None, marks=full)])
def test_marmousi_decays_for_100_000_steps(data, cells):
    """Its two ends, at their full resolution, are what meets the layers."""
    model = np.load(data / "marmousi2/elastic_12.5m.npz")
    medium = {name: model[name][np.r_[:20, -20:0]] for name in ROCK}
    sides = [st.Absorbing(cells), (st.FreeSurface(), st.Absorbing(cells))]
    solid = st.Elastic(st.Grid((40, 281), spacing=12.5), **medium, boundary=sides)
    solid.add_sources((251, 25), st.ricker(5, solid.dt, 1000), field="pressure")
    norms = largest_norms(solid, 100_000)
    assert np.all(np.diff(norms) < 0)
    assert norms[-1] < 0.1 * norms[0]


STEEL, WATER, CLAY = (5900, 3200, 7800), (1500, 0, 1000), (1200, 200, 1700)


@slow
@pytest.mark.parametrize(
    ("strata", "below"),
    [
        ([(STEEL, 5)], st.FreeSurface()),
        ([(STEEL, 20)], st.Symmetric()),
        ([(WATER, 10), (STEEL, 3), (WATER, 17)], st.Absorbing()),
        ([(STEEL, 3), (CLAY, 27)], st.Absorbing()),
        ([(CLAY, 12), ((5000, 2900, 2700), 18)], st.Absorbing()),
    ],
    ids=["plate", "half a plate", "wet plate", "pavement", "basin"],
)
def test_waves_that_strata_guide_into_the_layers_do_not_grow(strata, below):
    medium = dict(zip(ROCK, np.repeat(*zip(*strata, strict=True), axis=0).T, strict=True))
    grid = st.Grid((24, len(medium["vp"])))
    solid = st.Elastic(grid, **medium, boundary=[st.Absorbing(20), (st.FreeSurface(), below)])
    solid.fields["v0"].write(np.random.default_rng(0).normal(size=grid.shape))
    norms = largest_norms(solid, 40_000)
    assert norms[-1] < 1.1 * norms[4] < 2 * norms[0]


def assert_rings_down(solid, density, steps):
    """It starts with noise in v0 alone, whose energy no later time may pass. Energy also moves slowly between fields
    and layers, so a rise gets a run ten times as long, in which growth would go on."""
    noise = np.random.default_rng(0).normal(size=solid.grid.shape) / np.sqrt(density)
    solid.fields["v0"].write(noise)

    def rises(steps):
        energies = []
        for _ in range(100):
            solid.step(steps // 100)
            energies.append(np.mean(density * solid.fields["v0"].read() ** 2))
        assert max(energies) < np.mean(density * noise**2)
        return np.mean(energies[50:]) > 1.05 * np.mean(energies[:50])

    assert not (rises(steps) and rises(10 * steps))


@pytest.mark.parametrize(
    "seeds", [pytest.param(range(8), marks=slow), pytest.param(range(8, 300), marks=full)], ids=str
)
def test_no_stack_of_strata_grows_in_layers_of_any_width(seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        count = rng.integers(2, 6)
        vp, density = np.exp(rng.uniform(np.log([300, 1]), np.log([6000, 8000]), (count, 2))).T
        vs = vp * rng.uniform(0.05, 0.86, count) * (rng.random(count) > 0.2)
        medium = dict(zip(ROCK, np.repeat([vp, vs, density], rng.integers(3, 8, count), axis=1), strict=True))
        layer = st.Absorbing(int(rng.integers(1, 21)))
        ends = tuple([st.FreeSurface(), st.Symmetric(), layer][n] for n in rng.integers(3, size=2))
        solid = st.Elastic(st.Grid((8, len(medium["vp"]))), **medium, boundary=[layer, ends])
        assert_rings_down(solid, medium["density"], 20_000)


@slow
@pytest.mark.parametrize("spacing", [(1, 3), pytest.param((1, 1), marks=full)])
@pytest.mark.parametrize("cells", [1, 2, 4, 9, None])
def test_the_layers_are_stable_at_the_very_limit_of_dt(spacing, cells):
    dt = 1 / (1225 / 1024 + 245 / 3072 + 49 / 5120 + 5 / 7168) / np.hypot(*np.reciprocal(spacing, dtype=float)) / 3000
    solid = st.Elastic(st.Grid((12, 12), spacing=spacing), **ROCK, boundary=st.Absorbing(cells), dt=dt)
    assert_rings_down(solid, 1, 2000)


def in_strata(strata, below, margin=0, cells=None):
    """A solid of 40 columns under a free surface, and `margin` more at each end."""
    medium = dict(zip(ROCK, np.repeat(*zip(*strata, strict=True), axis=0).T, strict=True))
    grid = st.Grid((40 + 2 * margin, len(medium["vp"])), origin=(-margin, 0))
    return st.Elastic(grid, **medium, boundary=[st.Absorbing(cells), (st.FreeSurface(), below)])


def echo_in_strata(strata, below, wavelength, path, pushed="v1", cells=None):
    """The pulse peaks at that `wavelength` of the fastest wave, and is heard while that travels `path` cells. Only the
    two ends echo, since both grids have the same bottom."""
    speed, depth = max(stratum[0] for stratum, _ in strata), sum(rows for _, rows in strata)
    heard = [(2, 1), (37, 1), (20, depth - 2), (2, depth - 2), (37, depth / 2)]
    near, far = (
        shoot(in_strata(strata, below, *sizes), (14, 2), heard, speed / wavelength, path / speed, field=pushed)[0]
        for sizes in [(0, cells), (path // 2, 1)]
    )
    return (np.abs(near - far).max(axis=(0, 2)) / np.abs(far).max(axis=(0, 2))).max()


SOIL, GRANITE = (1800, 600, 1900), (4000, 2300, 2500)


@slow
@pytest.mark.parametrize(
    ("strata", "below", "wavelength", "path", "pushed"),
    [
        ([(STEEL, 10)], st.FreeSurface(), 100, 800, "v1"),
        ([(STEEL, 10)], st.FreeSurface(), 400, 1400, "v1"),
        ([(STEEL, 10)], st.FreeSurface(), 30, 1200, "v1"),
        ([(STEEL, 6), (WATER, 10)], st.Absorbing(12), 60, 1000, "v1"),
        ([(SOIL, 12), (GRANITE, 8)], st.Absorbing(12), 80, 1500, "v1"),
        pytest.param([(SOIL, 12), (GRANITE, 8)], st.Absorbing(12), 400, 1400, "v0", marks=full),
    ],
    ids=["bent plate", "long pulse in a plate", "ringing plate", "hull", "basin", "long pulse in a basin"],
)
def test_guided_waves_echo_under_a_tenth_of_a_percent(strata, below, wavelength, path, pushed):
    assert echo_in_strata(strata, below, wavelength, path, pushed) < 1e-3


def test_default_widths_follow_what_the_sides_guide():
    assert in_strata([(STEEL, 10)], st.FreeSurface()).layers == [(128, 128), (0, 0)]
    assert in_strata([(STEEL, 10)], st.FreeSurface(), cells=7).layers == [(7, 7), (0, 0)]
    assert in_strata([(SOIL, 5), (GRANITE, 5)], st.Absorbing()).layers == [(96, 96), (0, 32)]
    assert in_strata([(tuple(ROCK.values()), 5), (GRANITE, 5)], st.Absorbing()).layers == [(32, 32), (0, 32)]
    block = st.Elastic(st.Grid((4, 4, 2)), **dict(zip(ROCK, zip(SOIL, GRANITE, strict=True), strict=True)))
    assert block.layers == [(64, 64), (64, 64), (32, 32)]


@slow
def test_strata_that_are_set_before_the_first_step_get_their_own_layers():
    medium = dict(zip(ROCK, np.repeat([SOIL, GRANITE], 5, axis=0).T, strict=True))

    def run(first):
        solid = st.Elastic(st.Grid((12, 10)), **first, boundary=OPEN_ABOVE, dt=1e-4)
        solid.fields["v0"].write(np.hanning(10))
        solid.add_sources((5, 3), np.hanning(30), field="v1")
        lines = [solid.add_receivers((1, 7), field=name) for name in ("v0", "v1")]
        solid.set(**medium)
        solid.step(200)
        solid.set(**{name: np.full(10, value) for name, value in ROCK.items()})
        solid.step(20)
        assert solid.layers == [(96, 96), (0, 32)]
        return [line.traces for line in lines]

    np.testing.assert_array_equal(run(ROCK), run(medium))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"vs": [[1, 1], [1.8, 1.9]]}, r"vs is 1.8 at \(1, 0\), where vp is 2"),
        ({"vs": [[1, -1], [1, 1]]}, r"vs is -1 at \(0, 1\)"),
        ({"vp": [[2, 2], [2, np.nan]]}, r"vp is nan at \(1, 1\)"),
        ({"density": [[1, 0], [0, 1]]}, r"density is 0 at \(0, 1\)"),
        ({"quality": [[9, 9], [1, 9]], "reference_frequency": 1}, r"quality is 1 at \(1, 0\)"),
        ({"quality": 20}, "reference frequency"),
        ({"vs": None}, "needs vp, vs and a density"),
        ({"boundary": st.Dirichlet()}, "is Dirichlet, but this equation takes"),
        ({"dt": 0.4}, "dt 0.4 is unstable"),
        ({"dtype": "float16"}, "dtype is 'float16'"),
        ({"order": 3}, "order"),
    ],
)
def test_an_impossible_solid_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        st.Elastic(st.Grid((2, 2)), **{"vp": 2, "vs": 1, "density": 1, "order": 2} | change)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ({}, "name the field for the sources"),
        ({"field": "v2"}, "no field 'v2'"),
        ({"moment": [[1, 2], [3, 4]]}, "not symmetric"),
        ({"moment": np.eye(3)}, "moment has shape"),
        ({"moment": np.eye(2), "field": "v0"}, "only one of"),
    ],
)
def test_a_source_that_cannot_be_is_refused(kind, cause):
    with pytest.raises(ValueError, match=cause):
        st.Elastic(st.Grid((9, 9)), **ROCK).add_sources((4, 4), [1], **kind)
