"""Heat: explicit steps, steady states and long times."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as arguments
from . import _names as names
from . import _structs as c
from ._boundaries import Surface
from ._errors import ArgumentError
from ._field import Field, VectorField
from ._native import call
from ._points import Sources, as_positions
from ._progress import Progress, relay, relayed_progress, reporter, watch
from ._ranks import collective, reporting_together
from ._solver import Coefficient, Convergence, Solver
from ._tape import Shape, as_keys, fit_gradient, listed
from ._tiling import Tiling


@dataclass(frozen=True, eq=False)
class Curve:
    """A conductivity or capacity that follows u: straight between these points, and level beyond them.

    `scale` multiplies it in each cell.
    """

    temperatures: ArrayLike
    values: ArrayLike
    _: KW_ONLY
    scale: Coefficient = 1

    def _pack(self) -> Any:
        lists = {name: arguments.array(getattr(self, name), f"a curve's {name}") for name in ("temperatures", "values")}
        return ctypes.pointer(c.Curve(**lists))

    def _points(self) -> list[Any]:
        return [np.asarray(self.temperatures).tolist(), np.asarray(self.values).tolist()]


def _pack_surface(surface: object, ndim: int) -> Any:
    if surface is None:
        return None
    if not isinstance(surface, Surface):
        raise ArgumentError(f"surface is {surface!r:.80}: it must be Convection, Flux, Radiation or a sum of them")
    return ctypes.pointer(c.Boundary(kind=surface._kind, **surface._members(ndim)))


def _by_axis(values: object, ndim: int) -> dict[str, Any]:
    parts = [] if values is None else arguments.components(values, ndim, "axis_conductivity")
    return {f"conductivity_{axis}": part for axis, part in enumerate(parts)}


class Heater(Sources):
    """A source with a power of its own. `Heat.add_heater` makes it."""

    def set(self, *, power: ArrayLike) -> None:
        """Gives it a new power, from the next step on."""
        with self._solver._locked():
            self._solver._call("heat_set_heater", self._number, arguments.array(power, "power"))
            self._shape = arguments.shape(power) or (1,)

    def __repr__(self) -> str:
        return "<Heater>"


class Heat(Solver):
    """`C du/dt = div(k grad u) + s(t) q + w (a - u)`, at second order in space. docs/heat.md has the rest.

    Give `conductivity` (k) and `capacity` (C, for each unit of volume), or `diffusivity` (k, with C = 1). Either of the
    first two may be a `Curve`, and `axis_conductivity` has a k for each axis. `latent=(heat, solidus, liquidus)` melts.
    `source` is q. `power` is s: a number, or one value for each step from the next one and then zero. `exchange` is w,
    and `ambient` is a. `held` is a mask of cells that keep their value. Cells in the mask `void` are no part of the
    body, and each face beside one has the `surface`, or is insulated.

    `step` is forward Euler, for which `dt` defaults to 0.9 of the longest with which no cell overshoots its neighbours.
    `advance` takes long steps, and `steady` goes straight to the end.
    """

    @collective
    def __init__(
        self,
        field: Field,
        *,
        diffusivity: Coefficient | None = None,
        conductivity: Coefficient | Curve | None = None,
        axis_conductivity: Sequence[Coefficient | Curve] | None = None,
        capacity: Coefficient | Curve | None = None,
        latent: tuple[Coefficient, float, float] | None = None,
        source: Coefficient | None = None,
        power: ArrayLike | None = None,
        exchange: Coefficient | None = None,
        ambient: Coefficient | None = None,
        held: Coefficient | None = None,
        void: Coefficient | None = None,
        surface: Surface | None = None,
        dt: float | None = None,
        check_every: int | None = None,
        schedule: str | None = None,
        tiling: Tiling | None = None,
    ) -> None:
        handle = arguments.handle(field, Field, "field")
        self._fields, self._grid, self._void = {"u": field}, field.grid, void
        options = c.HeatOptions(surface=_pack_surface(surface, field.grid.ndim))
        inputs: dict[str, Any] = {"diffusivity": diffusivity, "conductivity": conductivity, "capacity": capacity}
        inputs |= _by_axis(axis_conductivity, field.grid.ndim)
        self._curves = {name.partition("_")[0]: value for name, value in inputs.items() if isinstance(value, Curve)}
        inputs = self._take_scales(inputs)
        for name, curve in self._curves.items():
            setattr(options, f"{name}_curve", curve._pack())
        if latent is not None:
            parts = arguments.listed(latent)
            if parts is None or len(parts) != 3:
                raise ArgumentError(f"latent is {latent!r:.80}: it must be (heat, solidus, liquidus)")
            inputs["latent"] = parts[0]
            options.solidus, options.liquidus = (
                arguments.real(parts[1], "solidus"),
                arguments.real(parts[2], "liquidus"),
            )
        inputs |= {
            "source": source,
            "power": power,
            "exchange": exchange,
            "ambient": ambient,
            "held": held,
            "void": void,
        }
        members = {"void": "voids"} | {name: f"{name}_array" for name in ("diffusivity", "conductivity", "capacity")}
        for name, value in inputs.items():
            if name.startswith("conductivity_"):
                options.axis_conductivity[int(name[-1])] = arguments.array(value, "axis_conductivity")
            else:
                setattr(options, members.get(name, name), arguments.array(value, name))
        self._check_places(inputs)
        self._open("heat_create", (handle,), options, list(inputs.values()), dt, schedule, tiling, check_every)
        self._note_shapes(inputs)

    def _take_scales(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """C has one curve for each property, which multiplies what each cell has."""
        for name, value in inputs.items():
            if name == "diffusivity" and value is not None and (self._curves or isinstance(value, Curve)):
                raise ArgumentError("a diffusivity takes no Curve: give a conductivity and a capacity")
            own = self._curves.get(name.partition("_")[0])
            points = [curve._points() if isinstance(curve, Curve) else None for curve in (own, value)]
            if value is not None and points[0] != points[1]:
                raise ArgumentError(
                    f"{name} must be {'a Curve with the same points' if own else 'no Curve'}: a solver has one curve "
                    "for a property, along all axes and for as long as it lives, and only the curve's scale can differ"
                )
        return {name: value.scale if isinstance(value, Curve) else value for name, value in inputs.items()}

    def _input_shapes(self, name: str, given: Shape | None) -> tuple[Shape, Shape]:
        return (given, given) if name == "power" and given else super()._input_shapes(name, given)

    @collective
    def set(self, /, **inputs: Any) -> None:
        """Replaces any of the constructor's materials, loads and masks, or `dt`, and checks stability again.

        `latent` is then the heat alone. Give a new `surface` by itself. Options after `held` in stencil_heat_options
        need a solver that was made with one of them.
        """
        surface = _pack_surface(inputs.pop("surface", None), self.grid.ndim)
        inputs |= _by_axis(inputs.pop("axis_conductivity", None), self.grid.ndim)
        if surface is not None and any(value is not None for value in inputs.values()):
            raise ArgumentError("set a surface in a call of its own")
        with self._locked():
            if surface is not None:
                self._call("heat_set_surface", surface)
            super().set(**self._take_scales(inputs))
            self._void = self._void if inputs.get("void") is None else inputs["void"]

    @collective
    def add_heater(self, source: Coefficient, *, power: ArrayLike | None = None) -> Heater:
        """Adds a further `source` with a `power` of its own. It counts among the sources, and is cleared with them."""
        number = ctypes.c_int64()
        with self._locked(source):
            self._call("heat_add_heater", arguments.array(source, "source"), arguments.array(power, "power"), number)
            return Heater(self, 1, (1,) if power is None else arguments.shape(power) or (1,))

    @collective
    def steady(
        self, *, tolerance: float | None = None, max_steps: int | None = None, progress: bool | Progress | None = None
    ) -> Convergence:
        """Brings the field to its steady state, with each series at its next sample. The clock stands still.

        `tolerance` is the relative residual: by default 1e-8, or as near as rounding allows. `max_steps` (1000) counts
        iterations. A piece of the body that nothing cools keeps its heat, and is refused if it gains or loses any.
        """
        result = c.Convergence()
        options = c.SteadyOptions(
            tolerance=arguments.optional(tolerance, "tolerance"),
            max_steps=0 if max_steps is None else arguments.count(max_steps, "max_steps"),
        )
        goes_on = reporting_together(self._grid, reporter(progress))
        with self._locked():
            watch(lambda report: self._call_reporting("heat_steady", options, report, result), goes_on)
        return Convergence(bool(result.converged), result.steps, result.value)

    @collective
    def advance(
        self, duration: float, *, tolerance: float | None = None, progress: bool | Progress | None = None
    ) -> None:
        """Takes implicit steps for that much time, to about the error `tolerance` in u.

        That defaults to 1e-4 of the range which u covers. A sample of a series lasts for `dt`, as in `step`. Receivers
        get a sample for each step, at their `times`. `progress` is as in `step`, in millionths of the duration.
        """
        options = c.AdvanceOptions(
            duration=arguments.real(duration, "duration"), tolerance=arguments.optional(tolerance, "tolerance")
        )
        goes_on = reporting_together(self._grid, reporter(progress))
        with self._locked():
            watch(lambda report: self._call_reporting("heat_advance", options, report), goes_on)

    @collective
    def steady_gradient(
        self, by_field: Coefficient, wrt: str | Iterable[str], *, progress: bool | Progress | None = None
    ) -> dict[str, NDArray[Any]]:
        """A scalar's derivatives through the steady state, each in its input's shape, from its derivative by u there.

        `wrt` may name "conductivity", "diffusivity", "conductivity_0" and so on for the axes, "source", "power",
        "exchange", "ambient", and "u" for the held cells. It calls `steady` first, and then takes one more solve.
        """
        keys, goes_on = as_keys(wrt, "wrt"), reporter(progress)
        shapes = [Solver._input_shapes(self, key, None if key == "power" else self._shapes.get(key)) for key in keys]
        results = [arguments.empty(full, self._real, "the results") for full, _ in shapes]
        wanted = [
            c.Quantity(
                name=names.text(key, "a name"),
                **dict(zip(("dtype", "data", "bytes"), arguments.output(values), strict=True)),
            )
            for key, values in zip(keys, results, strict=True)
        ]
        given = c.Quantity(name=b"u", values=arguments.array(by_field, "the derivative by u"))
        options = c.DerivativeOptions(
            given_count=1, given=listed([given]), wanted_count=len(keys), wanted=listed(wanted)
        )
        with self._locked(by_field):
            relay(
                lambda ask: self._call_reporting("heat_steady_gradient", options, relayed_progress(ask, goes_on)),
                self._grid,
            )
        return {
            key: fit_gradient(self._grid, values, own)
            for key, values, (_, own) in zip(keys, results, shapes, strict=True)
        }

    @collective
    def flow(self, axis: int | None = None, side: str | None = None, *, into: Coefficient | None = None) -> float:
        """The heat that leaves the body in unit time, by a `side` ("low" or "high") of an `axis`.

        Or else it is that which goes `into` the held and void cells of a mask, which defaults to all the voids.
        On fewer than three axes, it is for each unit of the others.
        """
        result = ctypes.c_double()
        by_side = axis is not None and side is not None
        if (axis is None) != (side is None) or (by_side and into is not None):
            raise ArgumentError("a flow is either by an axis and a side, or into a mask")
        into = self._void if into is None else into
        with self._locked(into):
            if by_side:
                end = arguments.choice(side, {"low": 0, "high": 1}, "side")
                self._call("heat_get_side_flow", arguments.integer(axis, "axis"), end, result)
            elif into is None:
                raise ArgumentError("this body has no voids: give a flow an axis and a side, or a mask of held cells")
            else:
                self._call("heat_get_flow", arguments.array(into, "into"), result)
        return result.value

    @collective
    def energy(self) -> float:
        """The heat that the body holds, latent heat included, over what it would at u = 0."""
        result = ctypes.c_double()
        self._call("heat_get_energy", result)
        return result.value

    @collective
    def flux(self, *, staggered: bool = False) -> VectorField:
        """New fields of `-k grad u`: at the cells, or if they are `staggered`, on each cell's upper faces."""
        ndim = self.grid.ndim
        places = [tuple(0.5 * (staggered and other == axis) for other in range(ndim)) for axis in range(ndim)]
        fields = VectorField(Field(self.grid, dtype=self._real, stagger=place) for place in places)
        with self._locked():
            for axis, field in enumerate(fields):
                self._call("heat_get_flux", axis, field._handle)
        return fields

    @collective
    def probe(self, positions: ArrayLike) -> NDArray[np.float64]:
        """The temperatures now at `positions`, of shape (n, ndim), which may lie on walls and on the faces of voids."""
        points = as_positions(positions, self.grid.ndim)
        values = np.empty(len(points))
        with self._locked():
            room = values.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
            call("heat_probe", self._handle, len(points), arguments.array(points, "positions"), room)
        return values
