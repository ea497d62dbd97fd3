"""Fluids."""

import threading
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments as arguments
from . import _structs as c
from ._boundaries import Boundaries, Bounded, Neumann, Periodic, Wall, pack
from ._boxes import Box, locate
from ._errors import ArgumentError, UnsupportedError
from ._field import Field, VectorField
from ._grid import Grid
from ._ranks import collective
from ._solver import Coefficient, Solver
from ._tiling import Tiling

Vector: TypeAlias = ArrayLike | Sequence[Coefficient]
_SCALARS = ("viscosity", "smagorinsky", "pressure")
_VECTORS = ("velocity", "body_force")


class Fluid(Solver, Bounded):
    """Incompressible flow on two or three axes of equal spacing, by lattice Boltzmann, in the caller's own units.

    `viscosity` is kinematic, and `density` defaults to 1. `velocity` and `pressure` are those at the start: by default
    at rest, at the outflows' lowest pressure or else at 0. Only differences in pressure matter. `body_force` is for
    each unit of volume. A vector has a number, an array or a Field for each axis. `solid` is a mask of resting
    obstacles. `boundary` is made of Wall, which is the default, Inflow, Outflow and Periodic.
    `smagorinsky` is the constant of the turbulence model, usually 0.1 to 0.2. `dtype` is as for a Field.

    `dt` defaults to what gives the largest speed in these inputs Mach 0.1, up to a relaxation time of 1, and must
    be given if only a body force drives the flow. A run that diverges, or speeds up past Mach 0.4, raises
    NotFiniteError. `set` takes `viscosity`, `smagorinsky` and `body_force`, and also `velocity` and `pressure`, which
    start the flow anew, with the default for the one that is left out.
    """

    _boundary_setter = "fluid_set_boundaries"

    @collective
    def __init__(
        self,
        grid: Grid,
        *,
        viscosity: Coefficient | None = None,
        dt: float | None = None,
        boundary: Boundaries | None = None,
        solid: Coefficient | None = None,
        velocity: Vector | None = None,
        pressure: Coefficient | None = None,
        body_force: Vector | None = None,
        density: float | None = None,
        smagorinsky: float | None = None,
        dtype: DTypeLike | None = None,
        check_every: int | None = None,
        schedule: str | None = None,
        tiling: Tiling | None = None,
    ) -> None:
        handle = arguments.handle(grid, Grid, "grid")
        if isinstance(smagorinsky, bool) and smagorinsky:
            raise ArgumentError("smagorinsky is the model's constant, such as 0.15, not a switch")
        self._grid, self._fields = grid, {}
        self._lock = threading.RLock()
        self._dtype = arguments.dtype(dtype, "float16")
        self._take_sides(Wall() if boundary is None else boundary)
        options = c.FluidOptions(
            viscosity_array=arguments.array(viscosity, "viscosity"),
            sides=pack(self._sides),
            solid=arguments.array(solid, "solid"),
            velocity=arguments.vector(velocity, grid.ndim, "velocity"),
            pressure=arguments.array(pressure, "pressure"),
            body_force=arguments.vector(body_force, grid.ndim, "body_force"),
            density=arguments.optional(density, "density"),
            smagorinsky=0 if smagorinsky is None else arguments.real(smagorinsky, "smagorinsky"),
            dtype=c.DTYPES[self._dtype],
        )
        inputs: list[object] = [viscosity, solid, velocity, pressure, body_force]
        self._open("fluid_create", (handle,), options, inputs, dt, schedule, tiling, check_every)

    @collective
    def _derive(self, name: str) -> Field:
        with self._lock:
            if name not in self._fields:
                sides = [side if isinstance(side, Periodic) else Neumann() for side in self._sides]
                self._fields[name] = Field._derived(self, name, self._dtype, list(sides))
            return self._fields[name]

    @property
    def velocity(self) -> VectorField:
        """It takes memory once it is asked for, and then follows the steps. It cannot be written."""
        return VectorField(self._derive(f"velocity{axis}") for axis in range(self.grid.ndim))

    @property
    def pressure(self) -> Field:
        """As for `velocity`, it follows the steps and cannot be written."""
        return self._derive("pressure")

    @property
    def field(self) -> Field:
        raise ArgumentError("a fluid has several fields: take its velocity or its pressure")

    @property
    def fields(self) -> dict[str, Field]:
        """ "velocity0" and so on, and "pressure"."""
        return {**{f"velocity{axis}": part for axis, part in enumerate(self.velocity)}, "pressure": self.pressure}

    @property
    def force(self) -> NDArray[Any]:
        """On all the obstacles, along each axis, during the last step. On two axes it is for each unit of depth."""
        return self.force_in(None)

    @collective
    def force_in(self, box: Box | None) -> NDArray[Any]:
        """The same for the solid cells in a box, such as `np.s_[10:50, :]`."""
        force = c.Lengths()
        self._call("fluid_get_force", locate(box, self.grid.shape)[0], force)
        return np.array(force[: self.grid.ndim])

    @collective
    def set(self, /, **inputs: Vector | Coefficient | None) -> None:
        """Replaces inputs, all or none, and checks the Mach number and the relaxation time again."""
        scalars: dict[str, Any] = {}
        for name, value in inputs.items():
            if name not in _VECTORS + _SCALARS:
                raise ArgumentError(f"a fluid cannot set {name!r}: it takes {', '.join(_SCALARS + _VECTORS)}")
            if name in _VECTORS and value is not None:
                parts = arguments.components(value, self.grid.ndim, name)
                scalars |= {f"{name}{axis}": part for axis, part in enumerate(parts)}
            else:
                scalars[name] = value
        super().set(**scalars)

    def _named_results(self) -> dict[str, Field | VectorField]:
        return {"velocity": self.velocity, "pressure": self.pressure}

    def _find(self, field: object, what: str) -> Field:
        raise UnsupportedError(f"a fluid has no field for {what}: take snapshots of a box instead")

    def _find_recorded(self, field: object) -> Field | VectorField:
        """The default is the velocity."""
        if field is None or (isinstance(field, str) and field == "velocity"):
            return self.velocity
        if isinstance(field, str):
            return self._derive(field)
        if not isinstance(field, Field | VectorField):
            raise ArgumentError(
                f"field must be the fluid's velocity or pressure, or the name of one, not {field!r:.80}"
            )
        return field
