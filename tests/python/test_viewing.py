"""Plots, animations, progress bars, notebooks, xarray and ParaView's series."""

import base64
import io
import pydoc
import re
import resource
import sys
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backend_bases import MouseEvent
from PIL import Image
from tqdm import tqdm
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

import libstencil as st


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def ramp(shape=(12, 8)):
    """Its value is x + 100 y + 10000 z."""
    grid = st.Grid(shape, spacing=(2, 3, 4)[: len(shape)], origin=(10, -6, 0)[: len(shape)])
    return st.Field(grid, sum(100**axis * along for axis, along in enumerate(grid.coordinates())))


def under_pointer(ax, across, up):
    ax.figure.draw_without_rendering()
    return ax.images[0].get_cursor_data(MouseEvent("", ax.figure.canvas, *ax.transData.transform((across, up))))


@pytest.mark.parametrize("orientation", ["xy", "depth", "matrix"])
def test_a_plot_shows_each_cell_at_its_position(orientation):
    ax = ramp().plot(orientation=orientation)
    assert under_pointer(ax, *(14, 9)[:: -1 if orientation == "matrix" else 1]) == 914
    assert sorted([ax.get_xlim(), tuple(sorted(ax.get_ylim()))]) == [(-7.5, 16.5), (9, 33)]
    assert ax.yaxis_inverted() == (orientation != "xy")


def test_a_slice_says_where_it_lies_and_one_axis_is_a_curve():
    ax = ramp((12, 8, 5)).plot(box=np.s_[3:4, 2:, :], cmap="gray")
    assert (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) == ("x = 16", "y", "z")
    assert under_pointer(ax, 3, 12) == 120316
    np.testing.assert_array_equal(*ramp((12,)).plot().lines[0].get_data())


@pytest.mark.slow
def test_traces_have_their_true_times_and_positions_after_a_drain():
    heat = st.Heat(ramp(), diffusivity=1, dt=0.5)
    heat.step(4)
    line, pair = heat.add_receivers([(x, 0) for x in range(12, 32, 2)]), heat.add_receivers([(12, 0), (14, 3)])
    heat.step(2)
    line.drain()
    heat.step(3)
    assert line.times.tolist() == [3, 3.5, 4]
    assert under_pointer(line.plot(), 16, 3.5) == line.traces[2, 1]
    np.testing.assert_array_equal(pair.plot().lines[1].get_data(), [[2, 2.5, 3, 3.5, 4], pair.traces[1]])
    labelled = line.to_xarray().swap_dims(receiver="x")
    assert labelled.sel(x=16, time=3.5) == line.traces[2, 1]


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(12,), (12, 8), (1500, 3)])
def test_an_animation_takes_its_steps_and_has_a_frame_for_each_interval(tmp_path, shape):
    heat = st.Heat(ramp(shape), diffusivity=1)
    with pytest.raises(AttributeError, match="colour"):
        heat.animate(25, colour="red")
    animation = heat.animate(25, every=10)
    animation.save(tmp_path / "heat.gif", writer="pillow")
    assert (heat.steps, Image.open(tmp_path / "heat.gif").n_frames) == (25, 4)
    assert plt.gca().get_title() == f"t = {heat.time:.4g}"
    assert animation._repr_html_().count("data:image/png") == 4
    if shape == (12, 8):
        np.testing.assert_array_equal(plt.gca().images[0].get_array(), heat.field.read().T)


@pytest.mark.slow
def test_progress_goes_to_tqdm(capsys):
    heat = st.Heat(ramp(), diffusivity=1)
    heat.step(12, progress=True)
    assert "12/12" in capsys.readouterr().err
    with tqdm(total=30) as bar:
        heat.step(10, progress=bar)
        heat.step(15, progress=bar)
        assert bar.n == 25


@pytest.mark.slow
def test_a_notebook_gets_a_picture_and_text_stays_text():
    u = ramp()
    html = st.Heat(u, diffusivity=1)._repr_html_()
    picture = Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,(.*?)"', html)[1])))
    np.testing.assert_array_equal(picture, u.render(width=320, colormap="diverging"))
    assert "&lt;Heat at step 0" in html
    assert "u, from -590 to 1532" in html


@pytest.mark.slow
def test_xarray_finds_values_by_position():
    u = ramp((12, 8, 5))
    assert u.to_xarray().sel(x=14, y=9, z=8) == 80914
    assert u.to_xarray(dims=("a", "b", "c"), box=np.s_[2:, 3:, 1:]).sel(a=14, b=9, c=8) == 80914
    heat = st.Heat(u, diffusivity=1, dt=0.5)
    heat.step(3)
    assert heat.to_xarray().u.time == 1.5
    with pytest.raises(st.ArgumentError, match="different name"):
        u.to_xarray(dims=("a", "a", "c"))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(st.UnsupportedError, match="pip install xarray"):
        ramp().to_xarray()


def series(path):
    """Each time, with its image as VTK reads it."""
    for entry in ElementTree.parse(path).iter("DataSet"):
        reader = vtkXMLImageDataReader(file_name=str(path.parent / entry.get("file")))
        reader.Update()
        yield float(entry.get("timestep")), reader.GetOutput()


@pytest.mark.parametrize("shape", [(12,), (12, 8), (12, 8, 5)])
def test_vtk_finds_each_value_at_its_position_under_any_name(tmp_path, shape):
    path, name = tmp_path / "new" / "a <&> é.pvd", 'T "<&>" °C'
    st.VtkSeries(path).add({name: ramp(shape)}, time=0.1)
    ((time, image),) = series(path)
    points = np.array([image.GetPoint(n) for n in range(image.GetNumberOfPoints())])
    assert (time, len(points)) == (0.1, np.prod(shape))
    np.testing.assert_array_equal(vtk_to_numpy(image.GetPointData().GetArray(name)), points @ [1, 100, 10000])


def test_a_fluid_gives_vectors(tmp_path):
    flow = st.Fluid(st.Grid((6, 5)), viscosity=1, velocity=(0.3, 0.4), boundary=st.Periodic())
    st.VtkSeries(tmp_path / "flow.pvd").add(flow)
    ((_, image),) = series(tmp_path / "flow.pvd")
    np.testing.assert_allclose(vtk_to_numpy(image.GetPointData().GetArray("velocity")), [[0.3, 0.4, 0]] * 30, 1e-5)
    np.testing.assert_allclose(flow.velocity.plot().images[0].get_array(), 0.5, 1e-5)
    np.testing.assert_allclose(flow.to_xarray().velocity.sel(component="y"), 0.4, 1e-5)


def test_a_resumed_series_keeps_its_earlier_times(tmp_path):
    path, u = tmp_path / "run.pvd", ramp()
    runs = [(None, [0, 1, 2], []), (True, [2, 3], [0, 1]), (None, [4], [0, 1, 2, 3]), (None, [0], []), (False, [5], [])]
    for append, times, kept in runs:
        output = st.VtkSeries(path, append=append)
        for time in times:
            u.write(time)
            output.add({"u": u}, time=time)
        assert [(time, image.GetScalarRange()[0]) for time, image in series(path)] == [(t, t) for t in kept + times]
    with pytest.raises(st.ArgumentError, match="later than the last"):
        output.add({"u": u}, time=5)
    with pytest.raises(st.FileError, match="could not be written"):
        st.VtkSeries(path / "inside.pvd").add({"u": u}, time=0)


def test_a_resumed_series_writes_over_no_image_and_mends_a_cut_index(tmp_path):
    path, u = tmp_path / "run.pvd", ramp()
    first = st.VtkSeries(path)
    for time in range(4):
        first.add({"u": u}, time=time)
    images = {image: image.read_bytes() for image in (tmp_path / "run").iterdir()}
    path.write_bytes(path.read_bytes()[:-35])
    u.write(7)
    st.VtkSeries(path).add({"u": u}, time=2.5)
    assert [time for time, _ in series(path)] == [0, 1, 2, 2.5]
    assert {image: image.read_bytes() for image in images} == images


@pytest.mark.parametrize(
    ("index", "append", "time"), [("missing", True, 5), ("missing", None, 5), ("empty", None, 5), ("whole", True, 0)]
)
def test_a_resumed_series_writes_over_no_image_whatever_its_index_says(tmp_path, index, append, time):
    path, u = tmp_path / "run.pvd", ramp()
    first = st.VtkSeries(path)
    for earlier in range(3):
        first.add({"u": u}, time=earlier)
    images = {image: image.read_bytes() for image in (tmp_path / "run").iterdir()}
    if index == "missing":
        path.unlink()
    elif index == "empty":
        path.write_bytes(b"")
    u.write(7)
    st.VtkSeries(path, append=append).add({"u": u}, time=time)
    assert [(time, image.GetScalarRange()[0]) for time, image in series(path)] == [(time, 7)]
    assert {image: image.read_bytes() for image in images} == images


@pytest.mark.parametrize("failing", ["index", "image", "replacement"])
def test_a_series_whose_write_fails_part_way_still_opens_and_goes_on(tmp_path, failing):
    path, u = tmp_path / "run.pvd", ramp((2,))
    output = st.VtkSeries(path)
    for time in range(20):
        output.add({"u": u}, time=time)
    room = path.stat().st_size + 10 if failing == "index" else 300
    output = st.VtkSeries(path, append=False) if failing == "replacement" else output
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(st.FileError, match="could not be written"):
            output.add({"u": u}, time=20)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [(time, image.GetNumberOfPoints()) for time, image in series(path)] == [(time, 2) for time in range(20)]
    for time in (20, 21):
        output.add({"u": u}, time=time)
    assert [time for time, _ in series(path)] == list(range(20 if failing == "replacement" else 0, 22))
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("style", [{"limits": (0, 7), "colormap": "thermal"}, {"clim": (0, 7), "cmap": "inferno"}])
def test_a_plot_takes_its_colours_in_our_words_or_matplotlibs(style):
    image = ramp().plot(**style).images[0]
    assert (image.get_clim(), image.get_cmap().name) == ((0, 7), "inferno")


def test_a_curve_takes_limits_too():
    assert ramp((9,)).plot(limits=(0, 7)).get_ylim() == (0, 7)


@pytest.mark.slow
@pytest.mark.parametrize("norm", ["linear", plt.Normalize()])
def test_a_norm_spans_every_frame_of_an_animation(norm):
    rule = st.Stencil("u_next = u + 1;", fields={"u": st.Field(st.Grid((4, 3)))})
    rule.animate(5, norm=norm).to_jshtml()
    assert plt.gcf().axes[0].images[0].get_clim() == (0, 5)


@pytest.mark.parametrize("index", [2, -1])
def test_an_index_picks_a_slice(index):
    u = ramp((5, 4, 3))
    np.testing.assert_array_equal(u.plot(box=np.s_[:, :, index]).images[0].get_array(), u.read()[:, :, 2].T)


def test_a_plot_says_that_cells_are_not_finite():
    u = ramp()
    st.map(u, "u / zero", fields={"u": u}, params={"zero": 0})
    assert u.plot().get_title() == "NaN or infinite in 96 of 96 cells"


def test_traces_on_one_axis_take_bare_positions():
    assert st.plot_traces(np.eye(10), sample_interval=1, positions=2 * np.arange(10)).get_xlim() == (-1, 19)


def test_a_series_asks_for_a_time_that_it_cannot_know(tmp_path):
    with pytest.raises(st.ArgumentError, match="give time="):
        st.VtkSeries(tmp_path / "run.pvd").add({"u": ramp()})


def test_help_names_the_types_of_arrays():
    pages = {name: pydoc.render_doc(getattr(st, name), renderer=pydoc.plaintext) for name in st.__all__}
    assert "ArrayLike" in pages["Survey"]
    assert not [name for name, page in pages.items() if "numpy._typing" in page]
