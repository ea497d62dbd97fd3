"""The equations."""

from typing import Any

from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError
from ._field import Field
from ._ranks import collective
from ._solver import Coefficient, Solver
from ._tape import Shape
from ._tiling import Tiling


class _Model(Solver):
    def _open_model(self, function: str, field: Field, options: c.Sized, inputs: dict[str, Any], *shared: Any) -> None:
        """`inputs` maps members of `options` to numbers, arrays or fields."""
        handle = arguments.handle(field, Field, "field")
        for member, value in inputs.items():
            setattr(options, member, arguments.array(value, member.removesuffix("_array")))
        self._fields, self._grid = {"u": field}, field.grid
        self._check_places(inputs)
        self._open(function, (handle,), options, list(inputs.values()), *shared)
        self._note_shapes({member.removesuffix("_array"): value for member, value in inputs.items()})


class Heat(_Model):
    """`C du/dt = div(k grad u) + s(t) q`, by forward Euler at second order in space.

    Give `conductivity` (k) and `capacity` (C, for each unit of volume), or `diffusivity` (k, with C = 1). `source` is
    q. `power` is s: a number, or one value for each step from the next one and then zero. `held` is a mask of cells
    that keep their value. `dt` defaults to 0.9 of the longest with which no cell overshoots its neighbours.
    """

    @collective
    def __init__(
        self,
        field: Field,
        *,
        diffusivity: Coefficient | None = None,
        conductivity: Coefficient | None = None,
        capacity: Coefficient | None = None,
        source: Coefficient | None = None,
        power: ArrayLike | None = None,
        held: Coefficient | None = None,
        dt: float | None = None,
        check_every: int | None = None,
        schedule: str | None = None,
        tiling: Tiling | None = None,
    ) -> None:
        inputs = {
            "diffusivity_array": diffusivity,
            "conductivity_array": conductivity,
            "capacity_array": capacity,
            "source": source,
            "power": power,
            "held": held,
        }
        self._open_model("heat_create", field, c.HeatOptions(), inputs, dt, schedule, tiling, check_every)

    def _input_shapes(self, name: str, given: Shape | None) -> tuple[Shape, Shape]:
        return (given, given) if name == "power" and given else super()._input_shapes(name, given)


class Wave(_Model):
    """`d2u/dt2 = c^2 (rho div(grad u / rho) + f)`. A uniform `density` changes nothing. A velocity of 0 is a vacuum.

    For losses, give a constant `quality` (Q), or an `attenuation` in nepers for each unit of length, which goes as the
    frequency to the `attenuation_power` (1). Both hold over a decade about the `reference_frequency`, at which
    `velocity` is the phase velocity.

    `order` is that in space: even, from 2 to 16, and by default 8. `previous` is the field at `t = -dt`: without it,
    the field is at rest when the first step begins. `dt` defaults to 0.9 of the stability limit, and the steps are then
    of fourth order in time. With `dt` given they are leapfrog. `time_order=2` or `4` chooses in either case.
    """

    @collective
    def __init__(
        self,
        field: Field,
        *,
        velocity: Coefficient | None = None,
        density: Coefficient | None = None,
        quality: Coefficient | None = None,
        attenuation: Coefficient | None = None,
        attenuation_power: float | None = None,
        reference_frequency: float | None = None,
        order: int | None = None,
        time_order: int | None = None,
        previous: Coefficient | None = None,
        dt: float | None = None,
        check_every: int | None = None,
        schedule: str | None = None,
        tiling: Tiling | None = None,
    ) -> None:
        if velocity is None:
            raise ArgumentError("a wave needs a velocity")
        options = c.WaveOptions(
            order=0 if order is None else arguments.count(order, "order"),
            time_order=0 if time_order is None else arguments.count(time_order, "time_order"),
            attenuation_power=arguments.optional(attenuation_power, "attenuation_power"),
            reference_frequency=arguments.optional(reference_frequency, "reference_frequency"),
        )
        inputs = {
            "velocity_array": velocity,
            "previous": previous,
            "density": density,
            "quality": quality,
            "attenuation": attenuation,
        }
        self._open_model("wave_create", field, options, inputs, dt, schedule, tiling, check_every)

    def _is_past(self, name: str) -> bool:
        return name == "previous"

    @property
    def time_order(self) -> int:
        return int(self._info().time_order)
