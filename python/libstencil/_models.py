"""The equations."""

from typing import Any

from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError
from ._field import Field
from ._ranks import collective
from ._solver import Coefficient, Solver, Tiling


class _Model(Solver):
    def _open_model(self, function: str, field: Field, options: c.Sized, inputs: dict[str, Any], *shared: Any) -> None:
        """`inputs` maps members of `options` to numbers, arrays or fields."""
        handle = arguments.handle(field, Field, "field")
        for member, value in inputs.items():
            setattr(options, member, arguments.array(value, member.removesuffix("_array")))
        self._fields, self._grid = {"u": field}, field.grid
        self._check_places(inputs)
        self._open(function, (handle,), options, list(inputs.values()), *shared)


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


class Wave(_Model):
    """`d2u/dt2 = c^2 (laplace u + f)`.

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
        )
        inputs = {"velocity_array": velocity, "previous": previous}
        self._open_model("wave_create", field, options, inputs, dt, schedule, tiling, check_every)

    @property
    def time_order(self) -> int:
        return int(self._info().time_order)

    @property
    def layers(self) -> list[tuple[int, int]]:
        """For each axis, the cells of the absorbing layers on its low and high sides, or 0."""
        return [(low, high) for low, high in self._info().layers[: self.grid.ndim]]
