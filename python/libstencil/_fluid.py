"""Fluids."""

from __future__ import annotations

import ctypes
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
from ._field import Field, VectorField, unfolded
from ._gauges import Gauges, count_turns
from ._grid import Grid
from ._ranks import collective
from ._solver import Coefficient, Solver
from ._tiling import Tiling

Vector: TypeAlias = ArrayLike | Sequence[Coefficient]
_SCALARS = ("viscosity", "smagorinsky", "pressure", "solid", "distance", "bodies")
_SCALARS_OF_HEAT = ("diffusivity", "capacity", "reference_temperature")
_VECTORS = ("velocity", "body_force", "buoyancy")


class Fluid(Solver, Bounded):
    """Incompressible flow on two or three axes of equal spacing, by lattice Boltzmann, in the caller's own units.

    `viscosity` is kinematic, and `density` defaults to 1. `velocity` and `pressure` are those at the start: by default
    at rest, at the outflows' lowest pressure or else at 0. Only differences in pressure matter. `body_force` is for
    each unit of volume. A vector has a number, an array or a Field for each axis. `boundary` is made of Wall, which is
    the default, Slip, Inflow, Outflow and Periodic. `smagorinsky` is the constant of the turbulence model, usually 0.1
    to 0.2. `dtype` is as for a Field.

    Obstacles rest. `distance` is the signed distance to them, negative inside, and gives curved walls. `solid` is a
    mask, and gives staircases. `bodies` labels them from 1, for `forces` and `torques`.

    `temperature` is a Field that the flow carries, through the field's own boundary. It is conducted through fluid and
    obstacles by `diffusivity`, times a `capacity` for each unit of volume if that differs in obstacles. The fluid gains
    an acceleration of `buoyancy * (temperature - reference_temperature)`. The reference defaults to the fluid's mean
    temperature at the start, and `dtype` to the field's.

    `dt` defaults to what gives the largest speed in these inputs Mach 0.1, up to a relaxation time of 1, and must
    be given if only a body force drives the flow. A run that diverges, or speeds up past Mach 0.4, raises
    NotFiniteError. `set` takes the coefficients and the obstacles, and also `velocity` and `pressure`, which start the
    flow anew, with the default for the one that is left out.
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
        distance: Coefficient | None = None,
        bodies: Coefficient | None = None,
        velocity: Vector | None = None,
        pressure: Coefficient | None = None,
        body_force: Vector | None = None,
        density: float | None = None,
        smagorinsky: float | None = None,
        temperature: Field | None = None,
        diffusivity: Coefficient | None = None,
        capacity: Coefficient | None = None,
        buoyancy: Vector | None = None,
        reference_temperature: float | None = None,
        dtype: DTypeLike | None = None,
        check_every: int | None = None,
        schedule: str | None = None,
        tiling: Tiling | None = None,
    ) -> None:
        handle = arguments.handle(grid, Grid, "grid")
        if isinstance(smagorinsky, bool) and smagorinsky:
            raise ArgumentError("smagorinsky is the model's constant, such as 0.15, not a switch")
        carried = None if temperature is None else arguments.handle(temperature, Field, "temperature")
        self._grid, self._fields = grid, {} if temperature is None else {"temperature": temperature}
        # The velocity is worked out when it is read, from the temperature too.
        self._lock = threading.RLock() if temperature is None else temperature._lock
        if dtype is None and temperature is not None and temperature.dtype == "float64":
            dtype = "float64"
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
            distance=arguments.array(distance, "distance"),
            bodies=arguments.array(bodies, "bodies"),
            temperature=carried,
            diffusivity=arguments.array(diffusivity, "diffusivity"),
            capacity=arguments.array(capacity, "capacity"),
            buoyancy=arguments.vector(buoyancy, grid.ndim, "buoyancy"),
            reference_temperature=arguments.array(reference_temperature, "reference_temperature"),
        )
        inputs: list[object] = [viscosity, solid, distance, bodies, velocity, pressure, body_force]
        inputs += [diffusivity, capacity, buoyancy]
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
    def vorticity(self) -> Field | VectorField:
        """The curl of the velocity, which on two axes is one field. As for `velocity`, it follows the steps."""
        if self.grid.ndim == 2:
            return self._derive("vorticity")
        return VectorField(self._derive(f"vorticity{axis}") for axis in range(3))

    @property
    def q_criterion(self) -> Field:
        """Half the square of the rate of rotation less that of strain, which is positive in a vortex."""
        return self._derive("q_criterion")

    @property
    def temperature(self) -> Field | None:
        """The field that it was given."""
        return self._fields.get("temperature")

    @property
    def _real(self) -> str:
        return "float64" if self._dtype == "float64" else "float32"

    @property
    def field(self) -> Field:
        raise ArgumentError("a fluid has several fields: take its velocity or its pressure")

    @property
    def fields(self) -> dict[str, Field]:
        """ "velocity0" and so on, "pressure", and any "temperature"."""
        named: dict[str, Field] = unfolded(self._named_results())
        return named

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
    def _measure_bodies(self) -> list[NDArray[np.float64]]:
        count, ndim = ctypes.c_int64(), self.grid.ndim
        with self._locked():
            self._call("fluid_count_bodies", count)
            results = [np.empty((count.value, columns)) for columns in (ndim, count_turns(ndim), ndim)]
            pointers = (result.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) for result in results)
            self._call("fluid_get_loads", count, *pointers)
        return results

    @property
    def forces(self) -> NDArray[np.float64]:
        """As `force`, with a row for each body. Without labels, all the obstacles are one."""
        return self._measure_bodies()[0]

    @property
    def torques(self) -> NDArray[np.float64]:
        """About each body's centre. A row has three numbers, or on two axes one, which turns axis 0 towards axis 1."""
        return self._measure_bodies()[1]

    @property
    def centres(self) -> NDArray[np.float64]:
        """The mean position of each body's cells, or NaN if it has none."""
        return self._measure_bodies()[2]

    @collective
    def add_gauges(self) -> Gauges:
        """Records `forces` and `torques` before each step, for the bodies that there are now."""
        with self._locked():
            return Gauges(self)

    @collective
    def set(self, /, **inputs: Vector | Coefficient | None) -> None:
        """Replaces inputs, all or none, and checks the Mach number and the relaxation time again."""
        scalars: dict[str, Any] = {}
        for name, value in inputs.items():
            if name not in (known := _SCALARS + _VECTORS + _SCALARS_OF_HEAT):
                raise ArgumentError(f"a fluid cannot set {name!r}: it takes {', '.join(known)}")
            if name in _VECTORS and value is not None:
                parts = arguments.components(value, self.grid.ndim, name)
                scalars |= {f"{name}{axis}": part for axis, part in enumerate(parts)}
            else:
                scalars[name] = value
        super().set(**scalars)

    def _named_results(self) -> dict[str, Field | VectorField]:
        warm = {} if self.temperature is None else {"temperature": self.temperature}
        return {"velocity": self.velocity, "pressure": self.pressure, **warm}

    def _find(self, field: object, what: str) -> Field:
        if what != "the receivers":
            raise UnsupportedError(f"a fluid has no field for {what}")
        found = self._find_recorded(field)
        if isinstance(found, VectorField):
            names = [f"velocity{axis}" for axis in range(self.grid.ndim)] + ["pressure"]
            raise self._refuse_field(None, what, names + ["temperature"] * (self.temperature is not None))
        return found

    def _find_recorded(self, field: object) -> Field | VectorField:
        """The default is the velocity."""
        if field is None or (isinstance(field, str) and field == "velocity"):
            return self.velocity
        if isinstance(field, str):
            return self.vorticity if field == "vorticity" else self._derive(field)
        if not isinstance(field, Field | VectorField):
            raise ArgumentError(
                f"field must be the fluid's velocity or pressure, or the name of one, not {field!r:.80}"
            )
        return field
