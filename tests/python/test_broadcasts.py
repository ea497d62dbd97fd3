"""Arrays that broadcast to the grid act as NumPy's expansion of them does, and take less memory."""

import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

import libstencil as st

Shape = tuple[int, ...]
Draw = Callable[..., NDArray[Any]]


def make_grid(shape: Shape, parts: Shape | None = None) -> st.Grid:
    return (
        st.Grid(shape, context=st.Context(devices=[0] * int(np.prod(parts))), parts=parts) if parts else st.Grid(shape)
    )


def assert_acts_as_expanded(shape: Shape, run: Callable[[Draw], Any]) -> None:
    """`run` draws arrays of any shape, with values from 1 to 2. The second time they are expanded."""
    first, second = np.random.default_rng(1), np.random.default_rng(1)
    found = run(lambda *lengths: first.uniform(1, 2, lengths))
    expected = run(lambda *lengths: np.broadcast_to(second.uniform(1, 2, lengths), shape).copy())
    np.testing.assert_allclose(found, expected, rtol=0, atol=2e-6 * np.abs(expected).max())


@pytest.mark.parametrize("parts", [None, (2, 1, 2)], ids=["whole", "split"])
@pytest.mark.parametrize("given", [(4, 1, 1), (1, 5, 1), (6,), (5, 1), (5, 6), (4, 1, 6), (1,), (1, 1, 1)], ids=str)
def test_a_field_takes_values_by_numpys_rule(given: Shape, parts: Shape | None) -> None:
    values = np.flip(np.arange(np.prod(given)).reshape(given) + 1)
    field = st.Field(make_grid((4, 5, 6), parts), values, dtype="int32")
    expected = np.broadcast_to(values, field.shape).copy()
    np.testing.assert_array_equal(field.read(), expected)
    field.write([[-1], [-2]], box=np.s_[1:4, 2:4, 1:5])
    expected[1:4, 2:4, 1:5] = [[-1], [-2]]
    np.testing.assert_array_equal(field.read(), expected)


@pytest.mark.parametrize("given", [(4,), (4, 1), (2, 5, 6), (1, 4, 5, 6), (0,)], ids=str)
def test_a_shape_that_does_not_broadcast_is_refused(given: Shape) -> None:
    with pytest.raises(ValueError, match=r"but \(4, 5, 6\) is expected, or a shape that broadcasts to it"):
        st.Field(st.Grid((4, 5, 6)), np.ones(given))


def test_a_bad_value_is_named_by_the_first_cell_that_takes_it() -> None:
    with pytest.raises(ValueError, match=r"velocity is -1 at \(0, 2\)"):
        st.Wave(st.Field(st.Grid((5, 4))), velocity=[1, 1, -1, 1])


def test_a_side_takes_values_that_broadcast_to_it() -> None:
    wall = np.arange(5.0)[:, np.newaxis]
    u = st.Field(st.Grid((4, 5, 6)), boundary=[st.Fixed(wall), st.Fixed(0), st.Fixed(0)])
    st.Stencil("u_next = u(-1, 0, 0);", fields={"u": u}, schedule="pointwise").step(1)
    np.testing.assert_array_equal(u.read()[0], np.broadcast_to(wall, (5, 6)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("schedule", "parts"),
    [("pointwise", (2, 1, 2)), *(pytest.param(name, None, marks=pytest.mark.slow) for name in ("wavefront", "march"))],
)
def test_heat_takes_them_at_the_start_and_later(schedule: str, parts: Shape | None) -> None:
    def run(draw: Draw) -> NDArray[Any]:
        u = st.Field(make_grid((8, 9, 40), parts), draw(40), boundary=[st.Periodic(), st.Neumann(0), st.Dirichlet(1)])
        inputs = {"conductivity": draw(8, 1, 1), "capacity": draw(8, 1, 40), "source": draw(9, 1)}
        heat = st.Heat(u, **inputs, held=draw(9, 40) > 1.9, dt=0.05, schedule=schedule)
        heat.step(9)
        heat.set(conductivity=draw(40), capacity=draw(1, 1))
        heat.step(9)
        return u.read()

    assert_acts_as_expanded((8, 9, 40), run)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("schedule", "dtype", "given"),
    [
        ("pointwise", "float32", (40,)),
        pytest.param("wavefront", "float16", (30, 1), marks=pytest.mark.slow),
        pytest.param("march", "float32", (30, 1), marks=pytest.mark.slow),
    ],
)
def test_a_wave_takes_them_with_sources_and_layers(schedule: str, dtype: str, given: Shape, tmp_path: Path) -> None:
    def run(draw: Draw) -> NDArray[Any]:
        u = st.Field(st.Grid((30, 40)), dtype=dtype, boundary=st.Absorbing(6))
        wave = st.Wave(u, velocity=draw(*given), previous=0.01 * draw(30, 1), order=4, dt=0.2, schedule=schedule)
        wave.add_sources([(10.5, 20.5)], np.exp(-(((np.arange(60) - 30) / 12) ** 2)))
        wave.save(tmp_path / "start")
        wave.load(tmp_path / "start")
        wave.step(60)
        return u.read()

    assert_acts_as_expanded((30, 40), run)


@pytest.mark.slow
def test_a_fluid_takes_them() -> None:
    def run(draw: Draw) -> NDArray[Any]:
        flow = st.Fluid(
            st.Grid((12, 20)),
            viscosity=0.05 * draw(20),
            velocity=(0.01 * draw(12, 1), 0),
            body_force=(1e-4 * draw(20), 1e-4),
            solid=draw(20) > 1.9,
            boundary=st.Periodic(),
            dt=1,
        )
        flow.step(10)
        return flow.velocity.read()

    assert_acts_as_expanded((12, 20), run)


@pytest.mark.slow
def test_imaging_takes_them() -> None:
    grid = st.Grid((12, 20))
    assert_acts_as_expanded(grid.shape, lambda draw: st.traveltime(grid, draw(20), (3, 4)))
    assert_acts_as_expanded(grid.shape, lambda draw: st.laplacian_filter(grid, draw(12, 1)))


@pytest.mark.slow
@pytest.mark.parametrize("parts", [None, (2, 1, 1)], ids=["whole", "split"])
def test_a_layered_medium_takes_no_more_of_the_device_than_a_column(parts: Shape | None) -> None:
    def taken(velocity: Any) -> int:
        before = st.devices()[0].memory_in_use
        _wave = st.Wave(st.Field(make_grid((64, 64, 64), parts)), velocity=velocity, order=2, dt=0.1)
        return st.devices()[0].memory_in_use - before

    assert taken(np.linspace(1, 2, 64)) - taken(1) < 64**3 // 10
    assert taken(np.ones((64, 64, 64))) - taken(1) >= 4 * 64**3


def test_converting_the_type_of_a_broadcast_array_does_not_expand_it() -> None:
    field = st.Field(st.Grid((1000, 1000)))
    tracemalloc.start()
    try:
        field.write(np.broadcast_to(np.arange(1000, dtype=np.int64), field.shape))
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(field.read()[-1], np.arange(1000))
