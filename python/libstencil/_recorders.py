"""What a field's cells gather over the steps."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as arguments
from . import _structs as c
from ._boxes import Box, locate
from ._field import Field
from ._native import Handle, call
from ._ranks import collective

if TYPE_CHECKING:
    from ._solver import Solver


class Recorder(Handle):
    """The peak, the RMS or Fourier sums in each cell of a box. `Solver.add_recorder` makes it."""

    def __init__(
        self, solver: Solver, field: Field, kind: str, box: Box | None, start: object, frequencies: ArrayLike | None
    ) -> None:
        part, self._shape = locate(box, field.shape)
        tones = None if frequencies is None else np.atleast_1d(arguments.numbers(frequencies, "frequencies"))
        options = c.RecorderOptions(
            kind=arguments.choice(kind, c.RECORDINGS, "kind"),
            field=field._handle,
            box=part and ctypes.pointer(part),
            start=0 if start is None else arguments.integer(start, "start"),
            frequencies=arguments.array(tones, "frequencies"),
        )
        self._create("recorder", "solver_add_recorder", solver._handle, options)
        self._solver, self._grid, self._kind = solver, solver.grid, kind
        self._dtype = "float64" if field.dtype == np.float64 else "float32"
        self._frequencies = None if tones is None else tones.astype(np.float64)

    @property
    @collective
    def values(self) -> NDArray[Any]:
        """A copy of the results so far. Fourier sums are complex, with a box for each frequency."""
        shape = self._shape if self._frequencies is None else (len(self._frequencies), *self._shape, 2)
        values = arguments.empty(shape, self._dtype, "the recorder's values")
        with self._solver._locked():
            call("recorder_read", self._handle, *arguments.output(values))
        return values if self._frequencies is None else values.view(np.result_type(values, np.complex64))[..., 0]

    @property
    def frequencies(self) -> NDArray[np.float64] | None:
        """Those of its Fourier sums, or None for another kind."""
        return None if self._frequencies is None else self._frequencies.copy()

    def __repr__(self) -> str:
        return f"<Recorder of {self._kind!r} on {self._shape} cells>"
