"""Fields of int32 and uint8, outside stencils and formulas."""

import numpy as np
import pytest

import libstencil as st

SHAPE = (9, 37)
integers = pytest.mark.parametrize("dtype", ["int32", "uint8"])
splits = pytest.mark.parametrize("parts", [None, (2, 2)], ids=["whole", "split"])


def make_grid(parts=None):
    return st.Grid(SHAPE, context=st.Context(devices=[0] * 4), parts=parts) if parts else st.Grid(SHAPE)


def whole_range(dtype):
    limits = np.iinfo(dtype)
    values = np.random.default_rng(1).integers(limits.min, limits.max, SHAPE, dtype, endpoint=True)
    values[2, 3], values[8, 36] = limits.min, limits.max
    return values


def assert_same(found, expected):
    assert found.dtype == expected.dtype
    np.testing.assert_array_equal(found, expected)


@integers
@splits
def test_every_value_of_the_type_comes_back_exactly(dtype, parts):
    values = whole_range(dtype)
    field = st.Field(make_grid(parts), values, dtype=dtype)
    assert (field.dtype, field.storage) == (dtype, "buffer")
    assert_same(field.read(), values)
    assert_same(np.asarray(field), values)
    assert_same(np.asarray(field, np.float64), values.astype(np.float64))
    assert_same(field.read(box=np.s_[1:8, 17:20]), values[1:8, 17:20])
    values[3:7, 10:30] = values[:4, :20][::-1].copy()
    field.write(values[3:7, 10:30].astype(np.int64), box=np.s_[3:7, 10:30])
    assert_same(st.Field(field.grid, field, dtype=dtype).read(), values)


@pytest.mark.parametrize("given", [bool, np.int8, np.uint64, np.float16, np.float32, np.float64])
def test_whole_values_of_any_type_are_taken(given):
    values = (whole_range("uint8") % 100).astype(given)
    assert_same(st.Field(make_grid(), values, dtype="uint8").read(), values.astype(np.uint8))


def test_fields_convert_through_each_other():
    values = whole_range("int32")
    wide = st.Field(grid := make_grid(), st.Field(grid, values, dtype="int32"), dtype="float64")
    assert_same(st.Field(grid, wide, dtype="int32").read(), values)
    with pytest.raises(ValueError, match=rf"is {values[0, 0]} at \(0, 0\), but uint8 holds only"):
        st.Field(grid, wide, dtype="uint8")


def test_an_array_of_integers_makes_float32_unless_told():
    assert st.Field(make_grid(), whole_range("int32")).dtype == np.float32


@splits
@pytest.mark.parametrize(
    ("dtype", "bad"),
    [("int32", bad) for bad in (16777216.5, 1 + 2**-40, np.nan, -np.inf, 2**31, -(2**31) - 1)]
    + [("uint8", bad) for bad in (0.5, -1, 256)],
)
def test_a_value_that_does_not_fit_is_named_and_changes_nothing(dtype, bad, parts):
    values = whole_range(dtype)
    field = st.Field(make_grid(parts), values, dtype=dtype)
    wrong = np.ones(SHAPE)
    wrong[6, 30] = wrong[8, 31] = bad
    with pytest.raises(ValueError, match=rf"is {bad:.17g} at \(6, 30\), but {dtype} holds only whole numbers"):
        field.write(wrong)
    with pytest.raises(ValueError, match=f"is {bad:.17g}, but {dtype}"):
        field.write(bad)
    assert_same(field.read(), values)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "parts"),
    [("int32", None), ("int32", (2, 2)), pytest.param("uint8", None, marks=pytest.mark.slow)],
)
def test_extremes_and_sums_are_exact(dtype, parts):
    values = np.maximum(whole_range(dtype), np.iinfo(dtype).min + 1)
    field = st.Field(make_grid(parts), values, dtype=dtype)
    assert (field.min(), field.max(), field.sum()) == (values.min(), values.max(), values.sum(dtype=np.int64))
    assert isinstance(field.max(), int)
    assert field.mean() == values.mean()
    assert field.norm() == pytest.approx(np.linalg.norm(values.astype(np.float64)), rel=1e-6)


@integers
@pytest.mark.parametrize(
    "side",
    [
        st.Fixed(0.5),
        st.Fixed(2**31),
        st.Neumann(1),
        st.Dirichlet(0),
        st.Robin(0, 1, 0),
        st.FreeSurface(),
        st.Absorbing(),
    ],
    ids=repr,
)
def test_a_side_that_computes_its_ghost_cells_is_refused(dtype, side):
    with pytest.raises(ValueError, match=rf"{dtype} takes only Periodic, Neumann\(0\), and Fixed with whole numbers"):
        st.Field(make_grid(), dtype=dtype, boundary=side)


def test_new_values_of_a_side_must_fit_too():
    sides = [(st.Fixed(np.arange(37)), st.Neumann(0)), st.Periodic()]
    field = st.Field(make_grid(), dtype="uint8", boundary=sides)
    field.set_boundary([(st.Fixed(255), st.Neumann(0)), st.Periodic()])
    with pytest.raises(ValueError, match="the low side of axis 0 is Fixed with the value 256"):
        field.set_boundary([(st.Fixed(np.arange(37) + 220), st.Neumann(0)), st.Periodic()])
    with pytest.raises(ValueError, match="the high side of axis 0 is Neumann with the value 2"):
        field.set_boundary([(st.Fixed(1), st.Neumann(2)), st.Periodic()])


@pytest.mark.parametrize("storage", ["image", "image_array"])
def test_images_are_refused(storage):
    with pytest.raises(ValueError, match="a field of int32 cannot be in an image"):
        st.Field(make_grid(), dtype="int32", storage=storage)


@integers
def test_the_equations_refuse_to_step_integers(dtype):
    field = st.Field(make_grid(), dtype=dtype)
    with pytest.raises(ValueError, match=f"heat cannot step a field of {dtype}"):
        st.Heat(field, diffusivity=1)
    with pytest.raises(ValueError, match=f"a wave cannot step a field of {dtype}"):
        st.Wave(field, velocity=1)
    with pytest.raises(ValueError, match=f"dtype is '{dtype}'"):
        st.Fluid(field.grid, viscosity=0.1, dt=1, dtype=dtype)


@splits
def test_heat_takes_and_follows_integer_inputs(parts):
    grid, start = make_grid(parts), whole_range("uint8")
    held, conductivity = start % 3 == 0, start % 5 + 1
    mask = st.Field(grid, dtype="uint8")
    fields = [st.Field(grid, start) for _ in range(2)]
    heat = st.Heat(fields[0], diffusivity=st.Field(grid, conductivity, dtype="int32"), held=mask, schedule="pointwise")
    mask.write(held)
    heat.step(3)
    st.Heat(fields[1], diffusivity=conductivity, held=held, schedule="pointwise").step(3)
    assert_same(fields[0].read(), fields[1].read())
    np.testing.assert_array_equal(fields[0].read()[held], start[held])


@pytest.mark.parametrize(("dtype", "base"), [("int32", 2**30), pytest.param("uint8", 0, marks=pytest.mark.slow)])
def test_a_picture_tells_neighbouring_values_apart(dtype, base):
    levels = whole_range("uint8")
    field = st.Field(make_grid(), levels.astype(np.int64) + base, dtype=dtype)
    if base and "float64" not in field.grid.context.devices[0].capabilities:
        pytest.skip("the device has no float64")
    pixels = field.render(orientation="matrix", colormap="gray", limits=(base - 0.5, base + 255.5))
    np.testing.assert_array_equal(pixels[..., 0], levels)


@integers
def test_a_plot_shows_the_values(dtype):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    values = whole_range(dtype)
    image = st.Field(make_grid(), values, dtype=dtype).plot(ax=figure.subplots(), orientation="matrix").images[0]
    np.testing.assert_array_equal(image.get_array(), values)
    assert image.get_clim()[0] < image.get_clim()[1]


@pytest.mark.parametrize(("dtype", "name"), [("int32", b"Int32"), ("uint8", b"UInt8")])
def test_vtk_keeps_the_type(dtype, name, tmp_path):
    values = whole_range(dtype)
    st.VtkSeries(tmp_path / "run.pvd").add({"labels": st.Field(make_grid(), values, dtype=dtype)}, time=0)
    (path,) = tmp_path.rglob("*.vti")
    head, data = path.read_bytes().split(b'encoding="raw">\n_', 1)
    assert b'type="' + name + b'" Name="labels"' in head
    assert_same(np.frombuffer(data, dtype, values.size, 8).reshape(SHAPE[::-1]).T, values)
