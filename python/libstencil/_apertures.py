"""The faces of transducers, which make each of a wave's points a surface."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError


@dataclass(frozen=True, kw_only=True)
class Disc:
    """A flat face about each position, or on two axes a line. It faces `direction`: one vector, or one for each."""

    diameter: float
    direction: ArrayLike


@dataclass(frozen=True, kw_only=True)
class Bowl:
    """A cap of a sphere, or on two axes an arc. Its apex is the position, and its focus lies towards `direction`."""

    diameter: float
    curvature_radius: float
    direction: ArrayLike


def pack_aperture(aperture: object, count: int, ndim: int) -> Any:
    if aperture is None:
        return None
    if not isinstance(aperture, Disc | Bowl):
        raise ArgumentError(f"aperture must be a Disc or a Bowl, not {aperture!r:.80}")
    directions = np.atleast_1d(arguments.numbers(aperture.direction, "direction"))
    if directions.shape not in ((ndim,), (count, ndim)):
        raise ArgumentError(f"direction has shape {directions.shape}, but ({ndim},) or ({count}, {ndim}) is expected")
    radius = aperture.curvature_radius if isinstance(aperture, Bowl) else None
    struct = c.Aperture(
        directions=arguments.array(np.broadcast_to(directions, (count, ndim)), "direction"),
        diameter=arguments.real(aperture.diameter, "diameter"),
        curvature_radius=arguments.optional(radius, "curvature_radius"),
    )
    return ctypes.pointer(struct)
