"""The scalar wave."""

from __future__ import annotations

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError
from ._field import Field
from ._ranks import collective
from ._solver import Coefficient, Solver
from ._tiling import Tiling


class Wave(Solver):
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
        handle = arguments.handle(field, Field, "field")
        for member, value in inputs.items():
            setattr(options, member, arguments.array(value, member.removesuffix("_array")))
        self._fields, self._grid = {"u": field}, field.grid
        self._check_places(inputs)
        self._open("wave_create", (handle,), options, list(inputs.values()), dt, schedule, tiling, check_every)
        self._note_shapes({member.removesuffix("_array"): value for member, value in inputs.items()})

    def _is_past(self, name: str) -> bool:
        return name == "previous"

    @property
    def time_order(self) -> int:
        """2 or 4, as given or as it was chosen."""
        return int(self._info().time_order)
