"""The user's own stencils."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence

from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _names as names
from . import _structs as c
from ._errors import ArgumentError
from ._field import NamedFields, unfolded
from ._ranks import collective
from ._solver import Coefficient, Solver
from ._tiling import Tiling

_ALWAYS_SINC = 2


def _radius(radius: object) -> int:
    whole = arguments.integer(radius, "radius")
    if whole < 0:
        raise ArgumentError(f"the radius is {whole}: it cannot be negative")
    return whole or c.CENTER_ONLY


def _interpolation(name: object) -> int:
    return 0 if name is None else arguments.choice(name, c.INTERPOLATIONS, "interpolation") or _ALWAYS_SINC


class Stencil(Solver):
    """Steps `fields` by `code`: C statements that run once for each cell, or a list of such stages.

    `u(0, 1)` reads the field named u at offsets, through its own boundary. They are constants, or come from loops with
    constant bounds. `u_next` is its new value, and `u_prev` its value a step ago, which starts equal to u unless
    `previous={"u": values}` is given. The code also has the type `real`, C's maths, `laplace(u)`, `diff(u, axis)`,
    `coord(axis)`, `index(axis)`, `spacing(axis)`, `dt`, `t`, the `params`, and the helper functions in `preamble`.
    A parameter is a number, or an array that broadcasts to the grid and takes only its own memory.

    `radius`, if given, is checked against every offset. `order` is that of `laplace` and `diff`, and defaults to 2.
    `dt` defaults to 1. Its stability cannot be known beforehand, but a field that becomes NaN or infinite raises
    `NotFiniteError`, unless `check_every=0`.

    For staggered fields, `diff_up(u, axis)` and `mean_up` are half a cell above u's own place, and `diff_down` and
    `mean_down` half a cell below. If the fields are `Absorbing`, every derivative is stretched in their layers, which
    need the `speed` of the fastest wave.

    Sources and receivers between cells take the `interpolation` "multilinear" or "sinc", and either way their weights
    sum to 1. The default is "multilinear" at order 2, and otherwise "sinc".
    """

    @collective
    def __init__(
        self,
        code: str | Sequence[str],
        *,
        fields: NamedFields | None = None,
        params: Mapping[str, ArrayLike] | None = None,
        preamble: str | None = None,
        previous: Mapping[str, Coefficient] | None = None,
        radius: int | None = None,
        order: int | None = None,
        dt: float | None = None,
        speed: float | None = None,
        interpolation: str | None = None,
        check_every: int | None = None,
        schedule: str | None = None,
        tiling: Tiling | None = None,
    ) -> None:
        stages = [names.text(stage, "the code") for stage in (code if isinstance(code, list | tuple) else [code])]
        parameters, arrays = names.numbers_and_arrays(params)
        options = c.RuleOptions(
            stages=(ctypes.c_char_p * (len(stages) + 1))(*stages),
            preamble=None if preamble is None else names.text(preamble, "preamble"),
            fields=names.fields(fields),
            parameters=parameters,
            arrays=arrays,
            previous=names.arrays(previous, "previous"),
            radius=0 if radius is None else _radius(radius),
            order=0 if order is None else arguments.count(order, "order"),
            interpolation=_interpolation(interpolation),
            speed=arguments.optional(speed, "speed"),
        )
        if not fields:
            raise ArgumentError('a stencil needs its fields, by name: give them as fields={"u": u}')
        self._fields = unfolded(fields)
        self._open("rule_create", (), options, list((previous or {}).values()), dt, schedule, tiling, check_every)
        self._note_shapes({**(params or {}), **{f"{name}_prev": value for name, value in (previous or {}).items()}})

    def _is_past(self, name: str) -> bool:
        return name.endswith("_prev") and name.removesuffix("_prev") in self._fields
