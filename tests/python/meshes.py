"""Closed triangle meshes, each as vertices and faces, and their distances by a plain loop."""

import itertools

import numpy as np


def wrap(points, round_twice=False):
    """Over a table of points whose rows are loops. The first and the last row must each be one point, or each other."""
    rows, columns = points.shape[:2]
    i, j = np.meshgrid(np.arange(rows - (not round_twice)), np.arange(columns), indexing="ij")
    a, b, c, d = ((i + di) % rows * columns + (j + dj) % columns for di, dj in [(0, 0), (1, 0), (1, 1), (0, 1)])
    return points.reshape(-1, 3), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)


def revolve(radii, heights, around, round_twice=False):
    turn = 2 * np.pi * np.arange(around) / around
    points = np.broadcast_arrays(np.outer(radii, np.cos(turn)), np.outer(radii, np.sin(turn)), np.c_[heights])
    return wrap(np.stack(points, -1), round_twice)


def sphere(rows, radius, centre=0):
    """It has 4 rows^2 faces, of which those at the poles have a vertex twice."""
    angle = np.linspace(0, np.pi, rows + 1)
    vertices, faces = revolve(radius * np.sin(angle), radius * np.cos(angle), 2 * rows)
    return vertices + centre, faces


def torus(rows, large, small):
    angle = 2 * np.pi * np.arange(rows) / rows
    return revolve(large + small * np.sin(angle), small * np.cos(angle), 2 * rows, round_twice=True)


def rod(around, radius, length):
    """Of slivers, as CAD programs make it."""
    return revolve([0, radius, radius, 0], np.array([1, 1, -1, -1]) * length / 2, around)


def box(low, high):
    vertices = np.array(list(itertools.product(*zip(low, high, strict=True))), float)
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return vertices, np.array([face for a, b, c, d in quads for face in [(a, b, c), (a, c, d)]])


def join(*meshes):
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
    faces = [faces + first for (_, faces), first in zip(meshes, firsts[:-1], strict=True)]
    return np.concatenate([vertices for vertices, _ in meshes]), np.concatenate(faces)


def box_distance(grid, low, high):
    ends = zip(grid.coordinates(), low, high, strict=True)
    beyond = np.array(np.broadcast_arrays(*(np.maximum(first - along, along - last) for along, first, last in ends)))
    return np.linalg.norm(np.maximum(beyond, 0), axis=0) + np.minimum(beyond.max(0), 0)


def plain_distance(points, vertices, faces):
    """To each triangle in turn. The sign is that of the solid angle, which needs one winding."""
    nearest, angle = np.full(len(points), np.inf), 0
    for corners in vertices[faces]:
        arms = corners[:, None] - points
        normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
        if np.linalg.norm(normal) < 1e-14:
            continue
        over = True
        for start, end in zip(arms, np.roll(arms, -1, 0), strict=True):
            edge = end[0] - start[0]
            share = np.clip(-start @ edge / (edge @ edge), 0, 1)
            nearest = np.minimum(nearest, np.linalg.norm(start + np.outer(share, edge), axis=1))
            over &= np.cross(start, end) @ normal >= 0
        nearest = np.where(over, np.minimum(nearest, np.abs(arms[0] @ normal) / np.linalg.norm(normal)), nearest)
        a, b, c = arms / np.linalg.norm(arms, axis=2, keepdims=True)
        angle += 2 * np.arctan2((a * np.cross(b, c)).sum(1), 1 + (a * b + b * c + c * a).sum(1))
    return np.where(np.abs(angle) > 2 * np.pi, -nearest, nearest)
