"""Heat: conservation, materials and the stability limit."""

import numpy as np
import pytest

import libstencil as st
import reference


def plate(values=0, **options):
    return st.Field(st.Grid((50, 50)), values, **options)


def test_an_unstable_step_is_refused_with_the_limit():
    with pytest.raises(ValueError, match=r"dt 10 is unstable: the limit is 0\.25 for diffusivity 1 and spacing 1"):
        st.Heat(plate(), diffusivity=1, dt=10)
    assert st.Heat(plate(), diffusivity=1, dt=0.25).dt == 0.25
    assert st.Heat(plate(), diffusivity=1).dt == 0.9 * 0.25


@pytest.mark.parametrize("shape", [(700,), (9, 600), (5, 6, 7)])
@pytest.mark.parametrize("side", [st.Fixed(0), st.Periodic()], ids=["fixed", "periodic"])
def test_the_limit_is_the_least_over_the_cells(shape, side):
    rng = np.random.default_rng(5)
    spacing, k, capacity = rng.uniform(0.5, 2, len(shape)), rng.uniform(0, 1, shape) ** 9, rng.uniform(1, 9, shape)
    limit = reference.Heat(k, spacing, [(side, side)] * len(shape), 1, k, capacity).limit()
    u = st.Field(st.Grid(shape, spacing=spacing), dtype="float64", boundary=side)
    assert st.Heat(u, conductivity=k, capacity=capacity, schedule="pointwise").dt == pytest.approx(
        0.9 * limit, rel=1e-12
    )


def test_an_insulated_plate_keeps_its_heat_and_gains_what_heaters_give():
    rng = np.random.default_rng(6)
    k, capacity, start, heating = rng.uniform(0.1, 3, (4, 30, 40))
    u = st.Field(st.Grid((30, 40), spacing=(0.5, 0.2)), start, dtype="float64", boundary=st.Neumann(0))
    heat = st.Heat(u, conductivity=k, capacity=capacity, source=heating, power=np.full(100, 2))
    heat.add_sources([3.3, 4.1], np.full(50, 7))
    heat.step(300)
    given = heat.dt * (100 * 2 * heating.sum() * 0.1 + 50 * 7)
    assert np.sum(capacity * (u.read() - start)) * 0.1 == pytest.approx(given, rel=1e-10)


def test_steel_against_air_settles_like_two_resistances_in_series():
    steel, air = 50, 0.026
    u = st.Field(st.Grid(20, spacing=0.001), dtype="float64", boundary=(st.Dirichlet(100), st.Dirichlet(0)))
    st.Heat(u, conductivity=np.repeat([steel, air], 10), capacity=np.repeat([3.9e6, 1.2e3], 10)).step(20_000)
    values = u.read()
    # The profile is straight in each material, so each side's last two cells give the interface.
    for cell, beyond in (9, 8), (10, 11):
        assert 1.5 * values[cell] - 0.5 * values[beyond] == pytest.approx(100 * steel / (steel + air), rel=1e-9)


def test_convection_settles_to_the_straight_line_of_its_resistances():
    h, k, ambient = 30, 2, 20
    grid = st.Grid.from_bounds((0, 0.1), 16)
    u = st.Field(grid, dtype="float64", boundary=(st.Dirichlet(100), st.Robin(h, k, h * ambient)))
    st.Heat(u, conductivity=k, capacity=1).step(20_000)
    flux = (100 - ambient) / (0.1 / k + 1 / h)
    np.testing.assert_allclose(u.read(), 100 - flux * grid.coordinates()[0] / k, rtol=1e-10)


def test_held_cells_keep_their_value_even_under_a_heater():
    held = np.isin(np.arange(11), [0, 10])
    u = st.Field(st.Grid(11), np.where(np.arange(11) == 10, 50, 0), dtype="float64")
    heat = st.Heat(u, diffusivity=1, held=held)
    heat.add_sources([0], np.ones(5000))
    heat.step(5000)
    np.testing.assert_allclose(u.read(), 5 * np.arange(11), rtol=1e-12)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({}, "needs a diffusivity, or both"),
        ({"conductivity": 1}, "needs a diffusivity, or both"),
        ({"diffusivity": 1, "capacity": 1}, "either a diffusivity"),
        ({"diffusivity": -1}, "diffusivity is -1"),
        ({"diffusivity": 0}, "dt has no default"),
        ({"conductivity": 1, "capacity": np.eye(50)}, r"capacity is 0 at \(0, 1\)"),
        ({"diffusivity": 1, "source": np.nan}, "source is nan"),
        ({"diffusivity": 1, "held": np.ones(49)}, r"held has shape \(49\), but \(50, 50\)"),
        ({"diffusivity": 1, "power": np.ones((2, 2))}, "power must be a number, or a list"),
        ({"diffusivity": 1, "dt": 0}, "dt is 0"),
        ({"diffusivity": 1, "dt": -1}, "dt is -1"),
        ({"diffusivity": 1, "dt": np.nan}, "dt is nan"),
        ({"diffusivity": 1, "schedule": "fast"}, "must be one of 'auto'"),
    ],
)
def test_bad_inputs_are_refused(inputs, cause):
    with pytest.raises(ValueError, match=cause):
        st.Heat(plate(), **inputs)


def test_absorbing_sides_are_for_waves_only():
    with pytest.raises(ValueError, match="for waves only"):
        st.Heat(plate(boundary=st.Absorbing()), diffusivity=1)
