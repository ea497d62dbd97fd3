"""Staggered fields: their differences, sides, points, pictures and files."""

from xml.etree import ElementTree

import numpy as np
import pytest

import libstencil as st


def test_coordinates_follow_the_stagger():
    grid = st.Grid((5, 6), spacing=(2, 3), origin=(10, 20))
    u, v = st.Field(grid, stagger=(0.5, 0)), st.Field(grid, stagger=(0, 0.5))
    assert (u.stagger, u.origin, st.Field(grid).stagger) == ((0.5, 0), (11, 20), (0, 0))
    x, y = grid.coordinates()
    st.Stencil(
        "u_next = coord(0) + 100 * coord(1); v_next = coord(0) + 100 * coord(1);", fields={"u": u, "v": v}
    ).step()
    np.testing.assert_array_equal(u, x + 1 + 100 * y)
    np.testing.assert_array_equal(v, x + 100 * (y + 1.5))
    st.map(u, "coord(0) - coord(v, 1)", fields={"v": v})
    np.testing.assert_array_equal(u, u.coordinates()[0] - v.coordinates()[1])


@pytest.mark.parametrize("order", [2, 4, 8, 16])
def test_differences_are_exact_for_polynomials_of_their_order(order):
    grid = st.Grid(40, spacing=0.05, origin=-1)
    (x,) = grid.coordinates()
    fields = {"f": st.Field(grid, x**order, dtype="float64")}
    fields |= {name: st.Field(grid, dtype="float64", stagger=0.5) for name in ("up", "down", "above", "below")}
    code = "up_next = diff_up(f, 0); down_next = diff_down(f, 0);"
    code += "above_next = mean_up(f, 0); below_next = mean_down(f, 0);"
    st.Stencil(code, fields=fields, order=order).step()
    for slope, mean, by in ("up", "above", 0.05), ("down", "below", -0.05):
        np.testing.assert_allclose(fields[slope].read()[8:-8], (order * (x + by / 2) ** (order - 1))[8:-8], atol=1e-12)
        np.testing.assert_allclose(fields[mean].read()[8:-8], ((x**order + (x + by) ** order) / 2)[8:-8], atol=1e-12)


@pytest.mark.parametrize("schedule", ["pointwise", "wavefront"])
def test_a_closed_pipe_rings_as_its_sides_mirror_each_field_about_the_walls(schedule):
    grid = st.Grid.from_bounds((0, np.pi), 32)
    p = st.Field(grid, np.cos(2 * grid.coordinates()[0]), dtype="float64", boundary=st.Neumann())
    v = st.Field(grid, dtype="float64", boundary=st.Dirichlet(), stagger=0.5)
    stages = ["v_next = v - dt * diff_up(p, 0);", "p_next = p - dt * diff_down(v, 0);"]
    st.Stencil(stages, fields={"p": p, "v": v}, order=8, dt=1e-3, schedule=schedule).step(500)
    # The velocity was zero half a step before the start.
    np.testing.assert_allclose(p, np.cos(2 * p.coordinates()[0]) * np.cos(2 * 0.5005), atol=2e-6)
    np.testing.assert_allclose(v, np.sin(2 * v.coordinates()[0]) * np.sin(2 * 0.5), atol=2e-6)


def test_points_lie_among_the_fields_own_places():
    grid = st.Grid((20, 22), spacing=2)
    u = st.Field(grid, stagger=(0.5, 0))
    x, y = u.coordinates()
    u.write(3 * x + y)
    rule = st.Stencil("u_next = 0;", fields={"u": u}, dt=1)
    line = rule.add_receivers([(11, 12), (14.3, 9.1)])
    rule.add_sources((21, 10), [4])
    rule.step()
    np.testing.assert_allclose(line.traces[:, 0], [45, 52], rtol=1e-6)
    assert np.argwhere(u.read()).tolist() == [[10, 5]]


def test_labels_plots_and_paraview_put_each_field_in_its_place(tmp_path):
    vtk = pytest.importorskip("vtkmodules.vtkIOXML")
    solid = st.Elastic(st.Grid((8, 9), spacing=2, origin=(10, 0)), vp=2, vs=1, density=1, order=2)
    labelled = solid.to_xarray()
    assert (labelled.v0.dims, labelled.s01.dims, labelled.s11.dims) == (
        ("x_half", "y"),
        ("x_half", "y_half"),
        ("x", "y"),
    )
    assert (labelled.x[0], labelled.x_half[0], solid.fields["v1"].to_xarray().y[0]) == (10, 11, 1)
    assert tuple(solid.fields["v0"].plot().images[0].get_extent()) == (10, 26, -1, 17)
    for time in 0, 1:
        st.VtkSeries(tmp_path / "solid.pvd").add(solid, time=time)
    entries = [entry.attrib for entry in ElementTree.parse(tmp_path / "solid.pvd").iter("DataSet")]
    assert [(entry["timestep"], entry["part"]) for entry in entries] == [(t, p) for t in ("0.0", "1.0") for p in "0123"]
    for entry in entries:
        reader = vtk.vtkXMLImageDataReader()
        reader.SetFileName(str(tmp_path / entry["file"]))
        reader.Update()
        image = reader.GetOutput()
        assert image.GetOrigin()[:2] == solid.fields[image.GetPointData().GetArrayName(0)].origin


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda grid: st.Field(grid, stagger=0.3), "0 or 0.5"),
        (lambda grid: st.Field(grid, stagger=(0.5,)), "1 values, but the grid has 2 axes"),
        (lambda grid: st.Field(grid, stagger=0.5, boundary=st.Robin(1, 1)), "Robin"),
        (lambda grid: st.Heat(st.Field(grid, stagger=0.5), diffusivity=1), "stagger"),
        (lambda grid: st.Wave(st.Field(grid, stagger=0.5), velocity=1), "stagger"),
        (lambda grid: st.Field(grid, boundary=st.Conductor()), "Conductor"),
        (lambda grid: st.VectorField(st.Field(grid, stagger=s) for s in (0, 0.5)).plot(), "staggered apart"),
    ],
)
def test_what_has_no_meaning_is_refused(act, cause):
    with pytest.raises(st.Error, match=cause):
        act(st.Grid((9, 9)))
