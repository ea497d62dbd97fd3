"""Signed distances from meshes, against closed forms and a plain loop."""

import io
import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import libstencil as st
import meshes


@pytest.fixture(scope="module")
def grid():
    return st.Grid((13, 10, 17), spacing=(0.02, 0.03, 0.015), origin=(-0.121, -0.137, -0.119))


@pytest.fixture(scope="module")
def cube():
    return st.Grid((12, 12, 12), spacing=0.1)


def turned(mesh, seed, shift=0):
    return Rotation.random(random_state=seed).apply(mesh[0]) + shift, mesh[1]


def cells(grid):
    return np.stack(np.broadcast_arrays(*grid.coordinates()), -1).reshape(-1, 3)


SHAPES = {
    "a torus": turned(meshes.torus(7, 0.08, 0.035), 0),
    "a rod of slivers that leaves the grid": turned(meshes.rod(40, 0.05, 2), 1),
    "a sphere around the grid": meshes.sphere(5, 0.5),
    "a box far outside it": turned(meshes.box([0] * 3, [0.1] * 3), 2, 1.5),
    "a box between its cells": meshes.box([0.001] * 3, [0.002] * 3),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_distance_equals_a_plain_loop(grid, name):
    found = st.distance(grid, *SHAPES[name])
    assert (found.dtype, found.shape) == (np.float32, grid.shape)
    np.testing.assert_allclose(found.ravel(), meshes.plain_distance(cells(grid), *SHAPES[name]), rtol=1e-6, atol=2e-7)


@pytest.mark.slow
def test_float64_is_exact_to_its_rounding_far_from_the_origin(grid):
    far = st.Grid(grid.shape, spacing=grid.spacing, origin=np.add(grid.origin, 1000))
    vertices, faces = SHAPES["a torus"]
    found = st.distance(far, vertices + 1000, faces, dtype="float64")
    np.testing.assert_allclose(found.ravel(), meshes.plain_distance(cells(grid), vertices, faces), rtol=0, atol=1e-12)


def test_a_fine_mesh_is_exact_nearby_and_within_its_bound_afar():
    grid = st.Grid.from_bounds([(-1, 1)] * 3, 40)
    found = st.distance(grid, *meshes.sphere(150, 0.5, [0.013, 0, 0]))
    exact = np.linalg.norm(cells(grid) - [0.013, 0, 0], axis=1).reshape(grid.shape) - 0.5
    facets = 0.5 * (np.pi / 150) ** 2 / 4 + 2e-6
    assert np.abs(found - exact)[np.abs(exact) < 0.15 - facets].max() < facets
    assert np.all(np.abs(found - exact) < facets + 0.005 * np.abs(exact))


def spoil(name, vertices, faces):
    rng = np.random.default_rng(0)
    if name == "repeated vertices":
        return vertices[faces].reshape(-1, 3), np.arange(faces.size).reshape(-1, 3)
    if name == "inside out":
        return vertices, faces[:, ::-1]
    if name == "mixed winding":
        return vertices, np.where(rng.random((len(faces), 1)) < 0.5, faces, faces[:, ::-1])
    if name == "degenerate triangles":
        extra = [[0.1, 0.1, 0.1], vertices[:2].mean(0)]
        return np.vstack([vertices, extra]), np.vstack(
            [faces, [[0, 0, len(vertices)], [3] * 3, [0, 1, len(vertices) + 1]]]
        )
    if name == "every face twice":
        return vertices, np.vstack([faces, faces])
    return np.asfortranarray(vertices, "float32"), faces.astype(name)


@pytest.mark.parametrize(
    "name",
    ["repeated vertices", "inside out", "mixed winding", "degenerate triangles", "every face twice", "int32", "uint16"],
)
def test_a_mesh_as_files_have_it_gives_what_a_clean_one_does(grid, name):
    clean = SHAPES["a torus"]
    np.testing.assert_allclose(st.distance(grid, *spoil(name, *clean)), st.distance(grid, *clean), rtol=0, atol=1e-7)


def test_a_flat_triangle_may_close_a_crack(cube):
    vertices, faces = meshes.box([0.25] * 3, [0.85] * 3)
    a, b, c = faces[0]
    cracked = (
        np.vstack([vertices, (vertices[a] + vertices[b]) / 2]),
        np.vstack([faces[1:], [[a, 8, c], [8, b, c], [a, b, 8]]]),
    )
    np.testing.assert_allclose(
        st.distance(cube, *cracked), meshes.box_distance(cube, [0.25] * 3, [0.85] * 3), atol=1e-6
    )


def test_cells_on_faces_edges_and_vertices_are_not_inside(cube):
    exact = meshes.box_distance(cube, [0.2, 0.3, 0.1], [0.7, 0.9, 0.8])
    found = st.distance(cube, *meshes.box([0.2, 0.3, 0.1], [0.7, 0.9, 0.8]))
    np.testing.assert_allclose(found, exact, atol=1e-6)
    np.testing.assert_array_equal(found < 0, exact < -1e-9)
    # An octahedron, with rows through its vertices and along its edges.
    steps = np.abs(np.indices(cube.shape) - 5).sum(0)
    np.testing.assert_array_equal(st.distance(cube, *meshes.sphere(2, 0.4, 0.5)) < 0, steps < 4)


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(
    ("low", "high"),
    [
        pytest.param([0.75, 0.15, 0.15], [1.05, 0.55, 0.55], id="apart"),
        pytest.param([0.35, 0.35, 0.35], [0.95, 0.95, 0.95], id="overlapping"),
        pytest.param([0.6, 0.15, 0.15], [1.05, 0.65, 0.65], id="sharing a face"),
        pytest.param([0.25, 0.25, 0.25], [0.55, 0.55, 5], id="sticking out beyond the grid"),
    ],
)
def test_several_bodies_count_as_their_union(cube, low, high, flipped):
    first = [0.15] * 3, [0.6, 0.65, 0.65]
    vertices, faces = meshes.box(low, high)
    found = st.distance(cube, *meshes.join(meshes.box(*first), (vertices, faces[:, ::-1] if flipped else faces)))
    exact = np.minimum(meshes.box_distance(cube, *first), meshes.box_distance(cube, low, high))
    np.testing.assert_allclose(found[exact > 0], exact[exact > 0], atol=1e-6)
    assert np.all(found[exact < -1e-9] < 0)
    assert found[6, 4, 4] < 0 or low[0] != 0.6


@pytest.mark.parametrize("flipped", [False, True])
def test_a_surface_within_another_bounds_a_cavity(cube, flipped):
    nested = [([low] * 3, [1.1 - low] * 3) for low in (0.05, 0.25, 0.45)]
    outer, (vertices, faces), inner = (meshes.box(*ends) for ends in nested)
    found = st.distance(cube, *meshes.join(outer, (vertices, faces[:, ::-1] if flipped else faces), inner))
    a, b, c = (meshes.box_distance(cube, *ends) for ends in nested)
    np.testing.assert_allclose(found, np.minimum(np.maximum(a, -b), c), atol=1e-6)


def test_a_box_of_cells_and_a_split_grid_have_the_same_bits(grid):
    whole = st.distance(grid, *SHAPES["a torus"])
    np.testing.assert_array_equal(st.distance(grid, *SHAPES["a torus"], box=np.s_[3:9, 5:6, 1:]), whole[3:9, 5:6, 1:])
    two = st.Context(devices=[st.Context().devices[0]] * 2)
    split = st.Grid(grid.shape, spacing=grid.spacing, origin=grid.origin, context=two)
    np.testing.assert_array_equal(st.distance(split, *SHAPES["a torus"]), whole)


@pytest.mark.parametrize("kind", ["stl", "obj", "glb"])
def test_trimesh_reads_files(cube, kind):
    trimesh = pytest.importorskip("trimesh")
    data = trimesh.Trimesh(*meshes.box([0.25] * 3, [0.85] * 3)).export(file_type=kind)
    mesh = trimesh.load(io.BytesIO(data.encode() if isinstance(data, str) else data), file_type=kind, process=False)
    np.testing.assert_allclose(st.distance(cube, mesh), meshes.box_distance(cube, [0.25] * 3, [0.85] * 3), atol=1e-6)


def test_a_hole_is_refused_with_its_place(grid):
    vertices, faces = SHAPES["a torus"]
    with pytest.raises(st.ArgumentError, match="the mesh has a hole") as refusal:
        st.distance(grid, vertices, np.delete(faces, 50, 0))
    ends = re.findall(r"vertex (\d+) at \((.*?)\)", str(refusal.value))
    assert len(ends) == 2
    for number, place in ends:
        assert int(number) in faces[50]
        np.testing.assert_allclose(np.array(place.split(","), float), vertices[int(number)], rtol=1e-6)


VERTICES, FACES = meshes.box([0] * 3, [1] * 3)


@pytest.mark.parametrize(
    ("mesh", "message"),
    [
        ((VERTICES, np.vstack([FACES, FACES[:1]])), "3 triangles have the edge from vertex 0 at \\(0, 0, 0\\)"),
        ((VERTICES, FACES + 1), "has the vertex 8, but the vertices are numbered from 0 to 7"),
        ((VERTICES, FACES - 1), "has the vertex -1"),
        ((VERTICES, FACES + 0.5), "has the vertex 0.5"),
        ((VERTICES, FACES[:0]), "8 vertices and 0 faces"),
        ((VERTICES, FACES * 0), "three vertices that lie apart"),
        ((VERTICES, FACES.reshape(-1, 4)), "must be triangles"),
        ((VERTICES[:, :2], FACES), "vertices has shape \\(8, 2\\)"),
        ((np.where(VERTICES, np.nan, 0), FACES), "vertices.*(nan|NaN)"),
        ((VERTICES * 1e12, FACES), "give the mesh in the grid's units"),
        (("part.stl",), "trimesh.load reads a file"),
    ],
)
def test_a_bad_mesh_is_refused(cube, mesh, message):
    with pytest.raises(st.ArgumentError, match=message):
        st.distance(cube, *mesh)


def test_a_mesh_needs_three_axes():
    with pytest.raises(st.ArgumentError, match="three axes"):
        st.distance(st.Grid((4, 4)), VERTICES, FACES)
