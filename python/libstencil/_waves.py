"""Elastic and electromagnetic waves, on staggered fields of their own."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from numpy.typing import DTypeLike

from . import _arguments as arguments
from . import _structs as c
from ._boundaries import Absorbing, Boundaries, pack, pairs
from ._errors import ArgumentError
from ._field import Field, VectorField
from ._grid import Grid
from ._ranks import collective
from ._solver import Coefficient, Solver
from ._tiling import Tiling


class _Components(Mapping[str, Field]):
    """A solver's fields by name. Each is fetched when it is looked up."""

    def __init__(self, solver: _Staggered) -> None:
        self._solver = solver

    def __getitem__(self, name: str) -> Field:
        if name not in self:
            raise KeyError(f"{name!r:.80} is none of {', '.join(self)}")
        return self._solver._fetch(name)

    def __contains__(self, name: object) -> bool:
        return name in self._solver._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._solver._names)

    def __len__(self) -> int:
        return len(self._solver._names)

    def __repr__(self) -> str:
        return f"<the fields {', '.join(self)}>"


class _Staggered(Solver):
    _names: tuple[str, ...]

    def _open_medium(
        self, function: str, grid: Grid, options: c.Sized, materials: dict[str, Any], own: tuple[Any, ...], *shared: Any
    ) -> None:
        """`materials` maps members of `options` to numbers, arrays or fields."""
        boundary, order, dtype = own
        handle = arguments.handle(grid, Grid, "grid")
        self._grid, self._fields, self._lock = grid, {}, threading.RLock()
        self._dtype = arguments.dtype(dtype)
        self._sides = [
            side for pair in pairs(Absorbing() if boundary is None else boundary, grid.ndim) for side in pair
        ]
        options.sides, options.dtype = pack(self._sides), c.DTYPES[self._dtype]
        options.order = 0 if order is None else arguments.count(order, "order")
        for name, value in materials.items():
            setattr(options, name, arguments.array(value, name))
        self._check_places(materials)
        self._open(function, (handle,), options, list(materials.values()), *shared)
        self._note_shapes(materials)

    @property
    def _real(self) -> str:
        return self._dtype

    def _fetch(self, name: str) -> Field:
        with self._lock:
            if name not in self._fields:
                self._fields[name] = Field._derived(self, name, self._dtype, list(self._sides))
            return self._fields[name]

    @property
    def fields(self) -> Mapping[str, Field]:
        """By name. Each has its own `stagger`."""
        return _Components(self)

    @property
    def field(self) -> Field:
        raise ArgumentError(f"this solver has several fields: take one from fields, as in fields[{self._names[0]!r}]")

    def _find(self, field: object, what: str) -> Field:
        if isinstance(field, str) and field in self._names:
            return self._fetch(field)
        if isinstance(field, Field) and field in self._fields.values():
            return field
        raise self._refuse_field(field, what, self._names)


class Elastic(_Staggered):
    """An isotropic solid on three axes, or in plane strain on two.

    Its `fields` are the particle velocities "v0" to "v2" and the stresses "s00", "s01" and so on. A source on a
    velocity is a force. With `field="pressure"` it is an explosion and a receiver is a hydrophone, and `moment=` gives
    a tensor. `vs` is 0 in a fluid. `quality` and `reference_frequency` are as for `Wave`.

    `boundary` is made of Absorbing, which is the default, FreeSurface, Symmetric and Periodic. `order` is that in
    space: even, from 2 to 16, and by default 8. `dtype` is "float32" or "float64". Left out, `dt` is stable and as
    accurate as the grid. `set` takes the materials.
    """

    @collective
    def __init__(
        self,
        grid: Grid,
        *,
        vp: Coefficient | None = None,
        vs: Coefficient | None = None,
        density: Coefficient | None = None,
        quality: Coefficient | None = None,
        reference_frequency: float | None = None,
        boundary: Boundaries | None = None,
        order: int | None = None,
        dt: float | None = None,
        dtype: DTypeLike | None = None,
        check_every: int | None = None,
        schedule: str | None = None,
        tiling: Tiling | None = None,
    ) -> None:
        options = c.ElasticOptions(reference_frequency=arguments.optional(reference_frequency, "reference_frequency"))
        materials = {"vp": vp, "vs": vs, "density": density, "quality": quality}
        self._open_medium(
            "elastic_create", grid, options, materials, (boundary, order, dtype), dt, schedule, tiling, check_every
        )
        axes = range(grid.ndim)
        self._names = (*(f"v{a}" for a in axes), *(f"s{a}{b}" for a in axes for b in axes if a <= b))
        for name in self._names:
            self._fetch(name)

    def _aim(self, field: object, what: str, *, tensors: bool = False) -> dict[str, Any]:
        if isinstance(field, str) and field == "pressure":
            return {"pressure": 1}
        return {} if tensors and field is None else super()._aim(field, what)


class Maxwell(_Staggered):
    """Maxwell's equations in SI units, with a relative `permittivity` and `permeability`, which default to 1.

    Its `fields` are "e0" to "e2" and "h0" to "h2". On fewer than three axes, e2, h0 and h1 never meet the others, and
    each set takes memory only once one of its fields is named. A source on E is a current density. `conductivity` is
    in S/m, and may be infinite.

    `boundary` is made of Absorbing, which is the default, Conductor, Symmetric and Periodic. `order` defaults to 2.
    The rest is as for `Elastic`.
    """

    _names = ("e0", "e1", "e2", "h0", "h1", "h2")

    @collective
    def __init__(
        self,
        grid: Grid,
        *,
        permittivity: Coefficient | None = None,
        permeability: Coefficient | None = None,
        conductivity: Coefficient | None = None,
        boundary: Boundaries | None = None,
        order: int | None = None,
        dt: float | None = None,
        dtype: DTypeLike | None = None,
        check_every: int | None = None,
        schedule: str | None = None,
        tiling: Tiling | None = None,
    ) -> None:
        materials = {"permittivity": permittivity, "permeability": permeability, "conductivity": conductivity}
        own = (boundary, order, dtype)
        self._open_medium("maxwell_create", grid, c.MaxwellOptions(), materials, own, dt, schedule, tiling, check_every)

    def _named_results(self) -> dict[str, Field | VectorField]:
        """A set that has no memory holds only zeros, and is left out."""
        stored = [ctypes.c_char_p() for _ in self._names]
        for index, name in enumerate(stored):
            self._call("solver_get_field_name", index, name)
        return {name: self._fetch(name) for name in sorted(name.value.decode() for name in stored if name.value)}
