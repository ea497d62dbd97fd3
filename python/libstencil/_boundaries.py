"""What lies beyond the edges of a field or a fluid.

A wall lies half a spacing outside the edge cell. Values are a number, or an array over the face: the grid's shape
without the face's axis. With a `series`, a field's value is multiplied by sample n in the nth step from then on, and
after that by the last.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, TypeAlias

from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError
from ._grid import Grid
from ._native import Handle, call
from ._ranks import collective


class Boundary:
    """The base of every kind of boundary."""

    _kind: ClassVar[int]

    def _members(self, ndim: int) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class _Valued(Boundary):
    value: ArrayLike = 0
    _: KW_ONLY
    series: ArrayLike | None = field(default=None, repr=False)

    def _members(self, ndim: int) -> dict[str, Any]:
        return {
            "value_array": arguments.array(self.value, f"the value of {type(self).__name__}"),
            "series": arguments.array(self.series, f"the series of {type(self).__name__}"),
        }


class Fixed(_Valued):
    """Every cell outside holds `value`."""

    _kind = 0


class Dirichlet(_Valued):
    """`u = value` on the wall."""

    _kind = 1


class Neumann(_Valued):
    """The outward derivative on the wall is `value`."""

    _kind = 2


@dataclass(frozen=True)
class Robin(Boundary):
    """`a u + b du/dn = g` on the wall, so convection is `Robin(h, k, h * ambient)`. For radius 1 only."""

    _kind = 3
    a: ArrayLike
    b: ArrayLike
    g: ArrayLike = 0
    _: KW_ONLY
    series: ArrayLike | None = field(default=None, repr=False)

    def _members(self, ndim: int) -> dict[str, Any]:
        return {
            "a_array": arguments.array(self.a, "Robin's a"),
            "b_array": arguments.array(self.b, "Robin's b"),
            "value_array": arguments.array(self.g, "Robin's g"),
            "series": arguments.array(self.series, "the series of Robin"),
        }


@dataclass(frozen=True)
class Periodic(Boundary):
    """The period is `shape * spacing`. Both sides of the axis must say so."""

    _kind = 4


@dataclass(frozen=True)
class FreeSurface(Boundary):
    """`u = 0` on the edge cell itself, with odd reflection about it. A solid bears no traction there."""

    _kind = 5


@dataclass(frozen=True)
class Absorbing(Boundary):
    """For waves and stencils: an absorbing layer of `cells` outside the grid, with the edge's medium continued.

    By default it is wide enough for a wave that grazes the whole side. It is perfectly matched, unless waves could grow
    in that, as a solid's can. It is then passive, and needs more cells.
    """

    _kind = 6
    cells: int | None = None

    def _members(self, ndim: int) -> dict[str, Any]:
        name = "a layer's count of cells"
        return {"cells": 0 if self.cells is None else arguments.nonzero(arguments.integer(self.cells, name), name)}


@dataclass(frozen=True)
class Conductor(Boundary):
    """For `Maxwell`: the wall is a perfect electric conductor."""

    _kind = 10


@dataclass(frozen=True)
class Symmetric(Boundary):
    """For `Elastic` and `Maxwell`: beyond the wall lies the mirror image of the medium, its sources and its waves."""

    _kind = 11


@dataclass(frozen=True)
class Wall(Boundary):
    """A fluid sticks to it. It rests, or slides along itself at `velocity`, which has a value for each axis."""

    _kind = 7
    velocity: ArrayLike | Sequence[ArrayLike] | None = None

    def _members(self, ndim: int) -> dict[str, Any]:
        return {"velocity_arrays": arguments.vector(self.velocity, ndim, "the velocity of Wall")}


@dataclass(frozen=True)
class Slip(Boundary):
    """A fluid slides along it with no shear, as on a plane of symmetry or the side of an open tunnel."""

    _kind = 12


@dataclass(frozen=True)
class Inflow(Boundary):
    """A fluid crosses the wall at `velocity`, which has a value for each axis, such as `(profile, 0)`."""

    _kind = 8
    velocity: ArrayLike | Sequence[ArrayLike]

    def _members(self, ndim: int) -> dict[str, Any]:
        return {"velocity_arrays": arguments.vector(self.velocity, ndim, "the velocity of Inflow")}


@dataclass(frozen=True)
class Outflow(Boundary):
    """A fluid has this `pressure` on the wall, and crosses it freely in either direction.

    Where that does not change the flow, the pressure gives way for a moment to let sound out.
    """

    _kind = 9
    pressure: ArrayLike = 0

    def _members(self, ndim: int) -> dict[str, Any]:
        return {"value_array": arguments.array(self.pressure, "the pressure of Outflow")}


class Surface(Boundary):
    """For `Heat`: a side, or the faces of voids, whose loss follows from its temperature. They add up with `+`."""

    def _terms(self) -> tuple[Surface, ...]:
        return (self,)

    def __add__(self, other: Surface) -> Surface:
        return _Sum(self._terms() + other._terms()) if isinstance(other, Surface) else NotImplemented

    def _pack(self, transfer: tuple[object, str], value: tuple[object, str], series: object) -> dict[str, Any]:
        name = type(self).__name__
        return {
            "transfer_array": arguments.array(transfer[0], f"{name}'s {transfer[1]}"),
            "value_array": arguments.array(value[0], f"{name}'s {value[1]}"),
            "series": arguments.array(series, f"the series of {name}"),
        }


@dataclass(frozen=True)
class Convection(Surface):
    """Each unit of area loses `h (u - ambient)`. A `series` multiplies the ambient temperature."""

    _kind = c.CONVECTION
    h: ArrayLike
    ambient: ArrayLike
    _: KW_ONLY
    series: ArrayLike | None = field(default=None, repr=False)

    def _members(self, ndim: int) -> dict[str, Any]:
        return self._pack((self.h, "h"), (self.ambient, "ambient"), self.series)


@dataclass(frozen=True)
class Flux(Surface):
    """Each unit of area gains `q`."""

    _kind = c.FLUX
    q: ArrayLike
    _: KW_ONLY
    series: ArrayLike | None = field(default=None, repr=False)

    def _members(self, ndim: int) -> dict[str, Any]:
        return self._pack((None, ""), (self.q, "q"), self.series)


@dataclass(frozen=True)
class Radiation(Surface):
    """Each square metre loses `emissivity sigma (u^4 - ambient^4)` watts. Temperatures must be in kelvin."""

    _kind = c.RADIATION
    emissivity: ArrayLike
    ambient: ArrayLike
    _: KW_ONLY
    series: ArrayLike | None = field(default=None, repr=False)

    def _members(self, ndim: int) -> dict[str, Any]:
        return self._pack((self.emissivity, "emissivity"), (self.ambient, "ambient"), self.series)


@dataclass(frozen=True)
class _Sum(Surface):
    """C takes it as a chain, after a flux of nothing."""

    _kind = c.FLUX
    terms: tuple[Surface, ...]

    def _terms(self) -> tuple[Surface, ...]:
        return self.terms

    def _members(self, ndim: int) -> dict[str, Any]:
        chain = None
        for term in reversed(self.terms):
            link = c.Boundary(kind=term._kind, plus=chain, **term._members(ndim))
            chain = ctypes.cast(ctypes.pointer(link), ctypes.c_void_p)
        return {"plus": chain}

    def __repr__(self) -> str:
        return " + ".join(map(repr, self.terms))


Pair: TypeAlias = tuple[Boundary, Boundary]
Boundaries: TypeAlias = Boundary | Pair | Sequence[Boundary | Pair]


def _pair(boundary: object) -> Pair:
    sides = boundary if isinstance(boundary, tuple) else (boundary, boundary)
    if len(sides) == 2 and all(isinstance(side, Boundary) and hasattr(side, "_kind") for side in sides):
        return sides[0], sides[1]
    if isinstance(boundary, type) and issubclass(boundary, Boundary):
        raise ArgumentError(f"{boundary.__name__} is no boundary until it is called, as in {boundary.__name__}()")
    raise ArgumentError(
        f"{boundary!r:.120} is no boundary: give one such as Fixed(0), a tuple (low, high) of them, "
        "or a list with one of those for each axis"
    )


def pairs(boundaries: object, ndim: int) -> list[Pair]:
    """The low and the high side of each axis."""
    if not isinstance(boundaries, list):
        return [_pair(boundaries)] * ndim
    if len(boundaries) != ndim:
        raise ArgumentError(f"the list of boundaries has {len(boundaries)} entries, but the grid has {ndim} axes")
    return [_pair(boundary) for boundary in boundaries]


def pack(sides: Sequence[Boundary | None]) -> Any:
    """The sides as C takes them, with NULL for None."""
    packed = c.Sides()
    for index, side in enumerate(sides):
        if side is not None:
            packed[index] = ctypes.pointer(c.Boundary(kind=side._kind, **side._members(len(sides) // 2)))
    return packed


class Bounded(Handle):
    """A field or a fluid, whose sides' values can change between steps."""

    _boundary_setter: ClassVar[str]
    _grid: Grid
    _lock: threading.RLock
    _sides: list[Boundary]

    def _take_sides(self, boundary: object) -> None:
        self._sides = [side for pair in pairs(boundary, self._grid.ndim) for side in pair]

    @property
    def boundary(self) -> list[Pair]:
        """Each axis's `(low, high)`. Assign to it to change the values between steps: the kinds cannot change."""
        return list(zip(self._sides[::2], self._sides[1::2], strict=True))

    @boundary.setter
    def boundary(self, boundary: Boundaries) -> None:
        self.set_boundary(boundary)

    @collective
    def set_boundary(self, boundary: Boundaries, *, axis: int | None = None, side: str | None = None) -> None:
        """Changes boundary values between steps: all, or those of one `axis`, or of one `side` ("low" or "high")."""
        ndim = self._grid.ndim
        if axis is not None and not 0 <= arguments.integer(axis, "axis") < ndim:
            raise ArgumentError(f"there is no axis {axis}: the grid has {ndim}")
        end = None if side is None else arguments.choice(side, {"low": 0, "high": 1}, "side")
        changed: list[Boundary | None] = [
            new if axis in (None, its_axis) and end in (None, its_end) else None
            for its_axis, pair in enumerate(pairs(boundary, ndim))
            for its_end, new in enumerate(pair)
        ]
        with self._lock:
            call(self._boundary_setter, self._handle, pack(changed), len(changed))
            self._sides = [new or old for new, old in zip(changed, self._sides, strict=True)]
