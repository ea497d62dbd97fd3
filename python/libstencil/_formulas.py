"""Maps, reductions and searches: one expression over several fields, as one kernel."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from contextlib import AbstractContextManager

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _names as names
from . import _structs as c
from ._field import Field, NamedFields, locked
from ._kernels import Compiled
from ._ranks import collective


class Formula(Compiled):
    """An expression in C over the fields' values in one cell, compiled to be run many times.

    It has the type `real`, C's maths, `coord(axis)`, `spacing(axis)`, the numbers in `params`, and the helper functions
    in `preamble`. It computes in float64 if any of its fields is, and otherwise in float32.
    """

    _kind = "formula"

    def _open(self, function: str, options: c.FormulaOptions, fields: NamedFields | None, *out: Field) -> None:
        self._fields = [*(fields or {}).values(), *out]
        with self._locked():
            self._create("formula", function, *(arguments.handle(field, Field, "out") for field in out), options)
        self._grid = self._fields[0].grid

    def _locked(self, *others: object) -> AbstractContextManager[None]:
        return locked(*self._fields, *others)

    def _run(self) -> float:
        result = ctypes.c_double()
        self._call("formula_run", result)
        return result.value

    @collective
    def set(self, /, **params: float | None) -> None:
        """Changes parameters, all or none, without a new compilation."""
        given = {name: value for name, value in params.items() if value is not None}
        self._call("formula_set", names.parameters(given))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self._grid}>"


class Map(Formula):
    """Writes an expression to every cell of `out`, which may be among the fields."""

    @collective
    def __init__(
        self,
        out: Field,
        expression: str,
        *,
        fields: NamedFields | None = None,
        params: Mapping[str, float] | None = None,
        preamble: str | None = None,
    ) -> None:
        self._open("map_create", names.formula(expression, fields, params, preamble), fields, out)

    @collective
    def run(self) -> None:
        """Evaluates it on the fields' present values, into its output."""
        self._run()


class Reduction(Formula):
    """Combines an expression's values over every cell. The result repeats exactly from run to run.

    `combine` is an expression of x and y that gives the same in any order and grouping, and defaults to the sum.
    The result is NaN if any cell's value is. `identity` is not needed, and has no effect.
    """

    @collective
    def __init__(
        self,
        expression: str,
        *,
        combine: str | None = None,
        identity: float | None = None,
        fields: NamedFields | None = None,
        params: Mapping[str, float] | None = None,
        preamble: str | None = None,
    ) -> None:
        self._open("reduction_create", names.formula(expression, fields, params, preamble, combine, identity), fields)

    @collective
    def run(self) -> float:
        """Its value, over the fields as they are now."""
        return self._run()


class Where(Formula):
    """Finds the cells at which an expression is not zero."""

    @collective
    def __init__(
        self,
        expression: str,
        *,
        fields: NamedFields | None = None,
        params: Mapping[str, float] | None = None,
        preamble: str | None = None,
    ) -> None:
        self._open("where_create", names.formula(expression, fields, params, preamble), fields)

    @collective
    def run(self) -> NDArray[np.int64]:
        """Their indices, of shape (n, ndim), in C order."""
        with self._locked():
            indices = arguments.empty((int(self._run()), self._grid.ndim), np.int64, "the indices")
            self._call("where_read", indices.ctypes.data, indices.nbytes)
        return indices


def map(  # noqa: A001
    out: Field,
    expression: str,
    *,
    fields: NamedFields | None = None,
    params: Mapping[str, float] | None = None,
    preamble: str | None = None,
) -> Map:
    """Makes a `Map`, runs it, and returns it."""
    formula = Map(out, expression, fields=fields, params=params, preamble=preamble)
    formula.run()
    return formula


def reduce(
    expression: str,
    *,
    combine: str | None = None,
    identity: float | None = None,
    fields: NamedFields | None = None,
    params: Mapping[str, float] | None = None,
    preamble: str | None = None,
) -> float:
    """Runs a `Reduction` once."""
    formula = Reduction(expression, combine=combine, identity=identity, fields=fields, params=params, preamble=preamble)
    return formula.run()


def where(
    expression: str,
    *,
    fields: NamedFields | None = None,
    params: Mapping[str, float] | None = None,
    preamble: str | None = None,
) -> NDArray[np.int64]:
    """The indices of the cells at which `expression` is not zero, of shape (n, ndim), in C order."""
    return Where(expression, fields=fields, params=params, preamble=preamble).run()
