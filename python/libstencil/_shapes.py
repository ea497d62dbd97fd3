"""Shapes from triangle meshes."""

from __future__ import annotations

from typing import Any, Protocol

from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments as arguments
from . import _structs as c
from ._boxes import Box, locate
from ._errors import ArgumentError
from ._grid import Grid
from ._native import call


class Mesh(Protocol):
    """Such as a `trimesh.Trimesh`."""

    @property
    def vertices(self) -> ArrayLike: ...

    @property
    def faces(self) -> ArrayLike: ...


def _unpack(mesh: Any) -> tuple[object, object]:
    if hasattr(mesh, "to_mesh") and not hasattr(mesh, "faces"):
        mesh = mesh.to_mesh()  # A scene of trimesh's, with each part in its place.
    if not (hasattr(mesh, "vertices") and hasattr(mesh, "faces")):
        raise ArgumentError(
            f"give vertices and faces, or an object that has both, not a {type(mesh).__name__} alone: "
            "trimesh.load reads a file"
        )
    return mesh.vertices, mesh.faces


def _triples(values: object, name: str, advice: str = "") -> NDArray[Any]:
    triples = arguments.numbers(values, name)
    if triples.ndim != 2 or triples.shape[1] != 3:
        raise ArgumentError(f"{name} has shape {triples.shape}, but (n, 3) is expected{advice}")
    return triples


def distance(
    grid: Grid,
    vertices: ArrayLike | Mesh,
    faces: ArrayLike | None = None,
    *,
    box: Box | None = None,
    dtype: DTypeLike | None = None,
) -> NDArray[Any]:
    """The signed distance from each cell, or from those of a `box`, to a closed mesh. It is negative inside.

    `vertices` has a row of three coordinates for each, and `faces` a row of three vertices' numbers for each triangle.
    A mesh of trimesh's may stand for both. Vertices may be repeated, and triangles wound either way. A mesh with a hole
    is refused. Bodies that overlap count as one, and a surface that lies wholly within another bounds a cavity.
    """
    handle = arguments.handle(grid, Grid, "grid")
    given = _unpack(vertices) if faces is None else (vertices, faces)
    points, triangles = _triples(given[0], "vertices"), _triples(given[1], "faces", ": the faces must be triangles")
    mesh = c.Triangles(
        vertex_count=len(points),
        vertices=arguments.array(points, "vertices"),
        face_count=len(triangles),
        faces=arguments.array(triangles, "faces"),
    )
    part, shape = locate(box, grid.shape)
    distances = arguments.empty(shape, arguments.dtype(dtype), "the distances")
    call("grid_distance", handle, mesh, part, *arguments.output(distances))
    return distances
