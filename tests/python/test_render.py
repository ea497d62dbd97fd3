"""The device's pixels, against a plain loop."""

import numpy as np
import pytest

import libstencil as st


def covered(pixel, pixels, cells):
    if cells >= pixels:
        return slice(pixel * cells // pixels, (pixel + 1) * cells // pixels)
    return slice(int((pixel + 0.5) * cells / pixels), int((pixel + 0.5) * cells / pixels) + 1)


def grays(plane, orientation, width, height, limits=None):
    rows = plane if orientation == "matrix" else plane.T
    spans = [
        [covered(p, pixels, cells) for p in range(pixels)]
        for pixels, cells in zip((height, width), rows.shape, strict=True)
    ]
    means = np.array([[rows[down, across].mean(dtype=float) for across in spans[1]] for down in spans[0]])
    low, high = limits or (means.min(), means.max())
    return np.clip((means - low) / (high - low) * 256 - 0.5, 0, 255)[:: -1 if orientation == "xy" else 1]


def assert_shows(pixels, expected):
    assert pixels.shape == (*expected.shape, 4)
    assert (pixels[..., 3] == 255).all()
    np.testing.assert_allclose(pixels[..., :3], np.dstack([expected] * 3), atol=0.501)


@pytest.mark.parametrize("orientation", ["xy", "depth", "matrix"])
@pytest.mark.parametrize(("width", "height"), [(37, 23), (5, 7), (80, 9), (2, 100)])
def test_a_pixel_is_the_mean_of_its_cells(orientation, width, height):
    values = np.random.default_rng(1).random((37, 23), np.float32)
    u = st.Field(st.Grid(values.shape), values, boundary=st.Absorbing(3))
    pixels = u.render(width=width, height=height, orientation=orientation, colormap="gray")
    assert_shows(pixels, grays(values, orientation, width, height))


@pytest.mark.parametrize(
    ("settings", "parts"),
    [({}, 1), ({"dtype": "float64"}, 1), ({"dtype": "float16"}, 3), ({"storage": "image"}, 1), ({}, 2)],
)
def test_every_slice_of_every_type_storage_and_split(settings, parts):
    context = st.Context(devices=st.Context().devices * parts)
    u = st.Field(st.Grid((13, 9, 11), context=context), 1e-6 * np.random.default_rng(2).random((13, 9, 11)), **settings)
    values, options = u.read(), {"width": 4, "height": 5, "colormap": "gray", "limits": (2e-7, 7e-7)}
    for orientation, middle in (("xy", values[:, :, 5]), ("depth", values[:, 4]), ("matrix", values[6])):
        assert_shows(u.render(orientation=orientation, **options), grays(middle, orientation, 4, 5, options["limits"]))
        for box in (np.s_[11:12, 1:, :9], np.s_[2:, 8:, 1:], np.s_[:3, :, :1]):
            expected = grays(values[box].squeeze(), orientation, 4, 5, options["limits"])
            assert_shows(u.render(box=box, orientation=orientation, **options), expected)


def test_one_side_keeps_the_grids_proportions_and_one_axis_gives_a_strip():
    u = st.Field(st.Grid((40, 10), spacing=(1, 2)))
    sizes = [u.render(**wish).shape[:2] for wish in ({}, {"width": 100}, {"height": 100}, {"orientation": "matrix"})]
    assert sizes == [(10, 40), (50, 100), (100, 200), (40, 10)]
    strip = st.Field(st.Grid(6), np.arange(6)).render(height=2, width=6, colormap="gray")
    np.testing.assert_array_equal(strip[..., 0], [51 * np.arange(6)] * 2)


def test_what_is_not_finite_has_a_colour_of_its_own_and_leaves_the_range_alone():
    u, green = st.Field(st.Grid(5), [np.nan, -3e38, np.inf, 3e38, -np.inf]), [0, 255, 0, 255]
    pixels = u.render(colormap=[(1.0, 0, 0), (0, 0, 1)])
    assert pixels[0].tolist() == [green, [255, 0, 0, 255], green, [0, 0, 255, 255], green]
    for colormap in "thermal", "diverging", "gray":
        assert u.render(colormap=colormap, width=1, height=1).tolist() == [[green]]
    assert u.render(colormap=[(0, 255, 0), (0, 128, 0)])[0, 0].tolist() == [255, 0, 255, 255]


def test_plots_show_what_is_not_finite_in_that_colour():
    figures = pytest.importorskip("matplotlib.figure")
    backend = pytest.importorskip("matplotlib.backends.backend_agg")

    def green_pixels(values):
        figure = figures.Figure()
        st.Field(st.Grid(values.shape), values).plot(ax=figure.subplots())
        return backend.FigureCanvasAgg(figure).print_to_buffer()[0].count(b"\0\xff\0\xff")

    for values in np.arange(36.0).reshape(6, 6), np.arange(6.0):
        assert green_pixels(values) == 0
        values.flat[2] = np.nan
        assert green_pixels(values) > 100


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("value", [0, 0.1, -7e20])
def test_a_uniform_field_has_one_colour(dtype, value):
    grid = st.Grid((97, 61), context=st.Context(devices=st.Context().devices * 2))
    pixels = st.Field(grid, value, dtype=dtype).render(width=13, height=9, colormap="gray")
    assert len(np.unique(pixels.reshape(-1, 4), axis=0)) == 1


def test_the_thermal_colours_get_steadily_lighter():
    lightness = st.Field(st.Grid(32), np.arange(32)).render()[0, :, :3] @ [0.2126, 0.7152, 0.0722]
    assert (np.diff(lightness) > 0).all()


@pytest.mark.parametrize(
    ("wish", "cause"),
    [
        ({"width": 10**9}, "from 1 to 16384"),
        ({"height": 0}, "height is 0"),
        ({"limits": (0, 0)}, "low below high"),
        ({"colormap": "jet"}, "one of 'thermal'"),
        ({"colormap": [(0, 0, 300), (0, 0, 0)]}, "up to 255"),
        ({"colormap": [(0, 0, 0)]}, "from 2 to 256"),
        ({"orientation": "up"}, "one of 'xy'"),
        ({"box": np.s_[:, :, :]}, "one cell thick"),
    ],
)
def test_a_bad_wish_is_refused_with_its_cause(wish, cause):
    with pytest.raises(st.ArgumentError, match=cause):
        st.Field(st.Grid((3, 3, 3))).render(**wish)
