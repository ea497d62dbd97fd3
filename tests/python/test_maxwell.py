"""Maxwell's equations."""

import numpy as np
import pytest
from scipy import constants

import libstencil as st
from exact_waves import filtered, green, green_bends, misfit

slow = pytest.mark.slow
C, MU, EPSILON = constants.c, constants.mu_0, constants.epsilon_0


def shoot(light, source, driven, receivers, heard, frequency, time):
    wavelet = st.ricker(frequency, light.dt, round(time / light.dt))
    light.add_sources(source, wavelet, field=driven)
    lines = [light.add_receivers(receivers, field=name) for name in heard]
    light.step(len(wavelet))
    return np.array([line.traces for line in lines]), wavelet, light.dt


@pytest.mark.parametrize(("e", "h", "sign"), [("e2", "h1", -1), ("e1", "h2", 1)])
def test_a_sheet_of_current_sends_half_its_share_each_way(e, h, sign):
    light = st.Maxwell(st.Grid(600, spacing=1e-3), permittivity=2, permeability=4.5)
    (electric, magnetic), _, dt = shoot(light, 0.1003, e, [0.2504], [e, h], 5e8, 8e-9)
    pulse = st.ricker(5e8, dt, electric.shape[1], delay=3e-9 + 0.1501 * 3 / C)
    assert misfit(electric[0], -1.5 * MU * C / 2 * pulse) < 0.01
    assert misfit(magnetic[0], -sign / 2 * pulse) < 0.01


def test_light_into_a_higher_index_comes_back_by_fresnels_share():
    grid = st.Grid(3000, spacing=2e-9)
    light = st.Maxwell(grid, permittivity=np.where(grid.coordinates()[0] > 4e-6, 3.5, 1.4) ** 2)
    trace = shoot(light, 0.5e-6, "e2", [1e-6], ["e2"], 3e14, 4.6e-14)[0][0, 0]
    sent, back = np.array_split(trace.astype(float) ** 2, 2)
    assert back.sum() / sent.sum() == pytest.approx(0.183673, rel=0.002)


def dipole(omega, offset, permittivity, conductivity):
    """E along each axis, from a current along each."""
    k = omega * np.sqrt(MU * (EPSILON * permittivity - 1j * conductivity / omega))
    along = np.multiply.outer(green(k, offset), np.eye(len(offset))) + green_bends(k, offset) / (k**2)[:, None, None]
    return -1j * MU * omega[:, None, None] * along


@pytest.mark.parametrize(
    ("shape", "conductivity", "order"),
    [
        ((150, 140), 0.01, 4),
        pytest.param((40, 36, 44), 0, 8, marks=slow),
        pytest.param((40, 36, 44), 0.02, 8, marks=slow),
    ],
)
def test_a_dipole_in_wet_ground_gives_its_closed_form(shape, conductivity, order):
    ndim = len(shape)
    grid = st.Grid(shape, spacing=0.02, origin=(-0.113, -0.121, -0.106)[:ndim])
    ground = st.Maxwell(grid, permittivity=9, conductivity=conductivity, order=order, boundary=st.Absorbing(10))
    offset = np.array([0.41, 0.27, 0.33][:ndim])
    traces, wavelet, dt = shoot(ground, [0] * ndim, "e1", [offset], ["e0", "e1", "e2"][:ndim], 2e8, 2.2e-8)
    expected = [filtered(wavelet, dt, lambda w, a=a: dipole(w, offset, 9, conductivity)[:, a, 1]) for a in range(ndim)]
    assert misfit(traces[:, 0], expected) < 0.01


def resonances(trace, dt, rank=24):
    """Complex frequencies, by the matrix pencil (Hua and Sarkar, 1990)."""
    rows = np.linalg.svd(np.lib.stride_tricks.sliding_window_view(trace, len(trace) // 3), full_matrices=False)[2]
    basis = rows[:rank].T
    return np.log(np.linalg.eigvals(np.linalg.lstsq(basis[:-1], basis[1:])[0]).astype(complex)) / (2j * np.pi * dt)


@slow
def test_a_ring_resonates_at_its_published_frequencies():
    """Lengths are in microns. E lies along every interface, so a cell's permittivity is its mean."""
    grid = st.Grid.from_bounds((0, 4e-6), (100, 100))
    fine = np.hypot(*st.Grid.from_bounds((0, 4), (800, 800)).coordinates())
    permittivity = np.where((fine > 1) & (fine < 2), 3.4**2, 1).reshape(100, 8, 100, 8).mean(axis=(1, 3))
    found = []
    for low in st.Symmetric(), st.Conductor():
        light = st.Maxwell(
            grid, permittivity=permittivity, boundary=[(low, st.Absorbing()), (st.Symmetric(), st.Absorbing())]
        )
        traces, _, dt = shoot(light, (1.1e-6, 0.2e-6), "e2", [(1.3e-6, 0.3e-6)], ["e2"], 0.1 * C / 1e-6, 500e-6 / C)
        found += list(resonances(traces[0, 0, round(100e-6 / C / dt) :: 20].astype(float), 20 * dt * C / 1e-6))
    for frequency, quality in (0.118192, 77.3), (0.147431, 343.9), (0.175779, 1634):
        nearest = min(found, key=lambda mode, f=frequency: abs(mode - f))
        assert nearest.real == pytest.approx(frequency, rel=0.005)
        assert nearest.real / (2 * nearest.imag) == pytest.approx(quality, rel=0.1)


def cavity_error(cells, order, dt, time):
    """Of a mode of a square metal box, in units of the time that light takes over a metre."""
    grid = st.Grid.from_bounds((0, np.pi), (cells, cells))
    light = st.Maxwell(grid, boundary=st.Conductor(), order=order, dt=dt and dt / C, dtype="float64")
    e = light.fields["e2"]
    x, y = e.coordinates()
    e.write(np.sin(2 * x) * np.sin(y))
    light.step(round(time / C / light.dt))
    return misfit(e.read(), np.sin(2 * x) * np.sin(y) * np.cos(np.sqrt(5) * C * light.time))


@slow
@pytest.mark.parametrize("order", [2, 4, 8])
def test_it_converges_at_its_order_in_space(order):
    coarse, fine = (cavity_error(cells, order, 1e-5, 0.3) for cells in (12, 24))
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.25)


@slow
def test_it_converges_at_second_order_in_time():
    assert np.log2(cavity_error(24, 8, 0.02, 0.4) / cavity_error(24, 8, 0.01, 0.4)) == pytest.approx(2, abs=0.05)


def rough_medium(shape, seed):
    rng = np.random.default_rng(seed)
    return {
        "permittivity": rng.choice([1, 4, 80], shape),
        "permeability": rng.choice([1, 1, 500], shape),
        "conductivity": np.where(rng.random(shape) < 0.02, rng.choice([1e-3, 6e7, np.inf], shape), 0),
    }


@slow
def test_a_rough_medium_is_reciprocal_and_stable():
    grid, sides = st.Grid((10, 11, 12), spacing=0.1), [st.Conductor(), st.Symmetric(), st.Periodic()]

    def hear(source, driven, receiver, heard):
        light = st.Maxwell(grid, **rough_medium(grid.shape, 0), boundary=sides, dtype="float64")
        return shoot(light, source, driven, [receiver], [heard], 1e6, 4e-6)[0]

    here, there = ((0.23, 0.05, 0.31), "e0"), ((0.71, 0.88, 1.07), "e2")
    assert misfit(hear(*here, *there), hear(*there, *here)) < 1e-9


@slow
@pytest.mark.parametrize("driven", ["e2", "e1"])
def test_cells_of_a_perfect_conductor_are_a_conducting_wall(driven):
    shot = ((0.3, 0.4), driven, [(0.1, 0.2), (0.5, 0.5)], ["e0", "e1", "e2"], 3e8, 2e-8)
    grid = st.Grid((50, 40), spacing=0.02, origin=(-0.2, 0))
    cells = st.Maxwell(grid, conductivity=np.where(grid.coordinates()[0] < -0.01, np.inf, 0), boundary=st.Conductor())
    wall = st.Maxwell(st.Grid((40, 40), spacing=0.02), boundary=st.Conductor())
    assert misfit(shoot(cells, *shot)[0], shoot(wall, *shot)[0]) < 1e-4


def test_only_the_fields_that_can_be_excited_take_memory():
    def make(*names):
        light = st.Maxwell(st.Grid((300, 300)), boundary=st.Conductor())
        assert all(light.fields[name].shape == (300, 300) for name in names)
        return light

    assert make("e2", "h0").memory == make("h2").memory < 300 * 300 * 4 * 4
    assert make("e2", "e0").memory == pytest.approx(2 * make("e0").memory, rel=0.01)
    assert list(make("h2").to_xarray()) == ["e0", "e1", "h2"]
    assert list(make().fields) == ["e0", "e1", "e2", "h0", "h1", "h2"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"permittivity": [1, 0, -1]}, r"permittivity is 0 at \(1\)"),
        ({"permeability": [1, 1, np.inf]}, r"permeability is inf at \(2\)"),
        ({"conductivity": [0, -1, 0]}, r"conductivity is -1 at \(1\)"),
        ({"conductivity": [0, np.nan, 0]}, r"conductivity is nan at \(1\)"),
        ({"boundary": st.FreeSurface()}, "is FreeSurface, but this equation takes"),
        ({"dt": 1}, "dt 1 is unstable"),
    ],
)
def test_an_impossible_medium_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        st.Maxwell(st.Grid(3), **change)
