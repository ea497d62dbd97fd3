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
        self._fields = {"u": field}
        self._open(function, (handle,), options, list(inputs.values()), *shared)


class Heat(_Model):
    """`C du/dt = div(k grad u) + s(t) q`, by forward Euler at second order in space.

    Give `conductivity` (k) and `capacity` (C, for each unit of volume), or `diffusivity` (k, with C = 1). `source` is
    q. `power` is s: a number, or one value for each step from step 0 and then zero. `held` is a mask of cells that
    keep their value. `dt` defaults to 0.9 of the stability limit.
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
    """`d2u/dt2 = c^2 (laplace u + f)`, by leapfrog.

    `order` is even, from 2 to 16, and defaults to 8. `previous` is the field at `t = -dt`: without it, the field is at
    rest when the first step begins. `dt` defaults to 0.9 of the stability limit.
    """

    @collective
    def __init__(
        self,
        field: Field,
        *,
        velocity: Coefficient | None = None,
        order: int | None = None,
        previous: Coefficient | None = None,
        dt: float | None = None,
        check_every: int | None = None,
        schedule: str | None = None,
        tiling: Tiling | None = None,
    ) -> None:
        if velocity is None:
            raise ArgumentError("a wave needs a velocity")
        whole = 0 if order is None else arguments.count(order, "order")
        inputs = {"velocity_array": velocity, "previous": previous}
        self._open_model("wave_create", field, c.WaveOptions(order=whole), inputs, dt, schedule, tiling, check_every)
