"""Fields."""

import contextlib
import ctypes
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments as arguments
from . import _structs as c
from ._boxes import Box, locate
from ._native import Handle, call
from ._ranks import collective
from .boundaries import Boundaries, Boundary, Fixed, Pair, pack, pairs
from .errors import ArgumentError
from .grid import Grid


class Field(Handle):
    """A value for each cell of a grid, kept on its device.

    `values` is a number, an array or another field, and is copied. `boundary` is one for all sides, a tuple
    `(low, high)` for every axis, or a list with one of those for each axis. The default is `Fixed(0)`.

    `dtype` is "float32", "float64" or "float16". The last is only how cells are stored: they are scaled to fit, and are
    computed and read as float32. `storage` is "auto", "buffer", "image" or "image_array".
    """

    @collective
    def __init__(
        self,
        grid: Grid,
        values: "ArrayLike | Field | None" = None,
        *,
        dtype: DTypeLike | None = None,
        storage: str | None = None,
        boundary: Boundaries | None = None,
    ) -> None:
        grid_handle = arguments.handle(grid, Grid, "grid")
        self._grid = grid
        self._dtype = arguments.dtype(dtype, "float16")
        self._real = "float64" if self._dtype == "float64" else "float32"
        self._sides = [side for pair in pairs(Fixed() if boundary is None else boundary, grid.ndim) for side in pair]
        # C takes one thread at a time on a field, its solvers and their receivers.
        self._lock = threading.RLock()
        options = c.FieldOptions(
            dtype=c.DTYPES[self._dtype],
            values=arguments.array(values, "values"),
            sides=pack(self._sides),
            storage=arguments.choice("auto" if storage is None else storage, c.STORAGES, "storage"),
        )
        with locked(values):
            self._create("field", "field_create", grid_handle, options)

    @property
    def grid(self) -> Grid:
        return self._grid

    @property
    def shape(self) -> tuple[int, ...]:
        return self._grid.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._dtype)

    @property
    def storage(self) -> str:
        """The one that it is in now."""
        info = c.FieldInfo()
        with self._lock:
            call("field_get_info", self._handle, info)
        return list(c.STORAGES)[int(info.storage)]

    @property
    def boundary(self) -> list[Pair]:
        """Each axis's `(low, high)`. Assign to it to change the values between steps: the kinds cannot change."""
        return list(zip(self._sides[::2], self._sides[1::2], strict=True))

    @boundary.setter
    def boundary(self, boundary: Boundaries) -> None:
        self.set_boundary(boundary)

    @collective
    def set_boundary(self, boundary: Boundaries, *, axis: int | None = None, side: str | None = None) -> None:
        """Changes boundary values between steps: all, or those of one `axis`, or of one `side` ("low" or "high")."""
        ndim = self._grid.ndim
        if axis is not None and not 0 <= arguments.integer(axis, "axis") < ndim:
            raise ArgumentError(f"there is no axis {axis}: the grid has {ndim}")
        end = None if side is None else arguments.choice(side, {"low": 0, "high": 1}, "side")
        changed: list[Boundary | None] = [
            new if axis in (None, its_axis) and end in (None, its_end) else None
            for its_axis, pair in enumerate(pairs(boundary, ndim))
            for its_end, new in enumerate(pair)
        ]
        with self._lock:
            call("field_set_boundaries", self._handle, pack(changed), len(changed))
            self._sides = [new or old for new, old in zip(changed, self._sides, strict=True)]

    def read(self, *, box: Box | None = None) -> NDArray[Any]:
        """A copy of the field, or of a box of it such as `np.s_[10:20, :]`.

        On ranks, all of them read the whole field together. A box must lie in `grid.local_box`, and is read alone.
        """
        return (collective(Field._read) if box is None else Field._read)(self, box)

    def _read(self, box: Box | None) -> NDArray[Any]:
        part, shape = locate(box, self.shape)
        values = arguments.empty(shape, self._real, "a copy of the field")
        with self._lock:
            call("field_read", self._handle, part, c.DTYPES[self._real], values.ctypes.data, values.nbytes)
        return values

    def write(self, values: "ArrayLike | Field", *, box: Box | None = None) -> None:
        """Replaces the current time level of the field, or of a box of it. On ranks it is as `read`."""
        (collective(Field._write) if box is None else Field._write)(self, values, box)

    def _write(self, values: "ArrayLike | Field", box: Box | None) -> None:
        with locked(self, values):
            call("field_write", self._handle, locate(box, self.shape)[0], arguments.array(values, "values"))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("a field lives on its device, so an array of it is always a copy")
        return np.asarray(self.read(), dtype)

    @collective
    def _reduce(self, name: str) -> float:
        result = ctypes.c_double()
        with self._lock:
            call("field_reduce", self._handle, c.REDUCTIONS[name], result)
        return result.value

    def sum(self) -> float:
        return self._reduce("sum")

    def mean(self) -> float:
        return self._reduce("mean")

    def min(self) -> float:
        return self._reduce("min")

    def max(self) -> float:
        return self._reduce("max")

    def norm(self) -> float:
        """The square root of the sum of squares."""
        return self._reduce("norm")

    def __repr__(self) -> str:
        return f"<Field of {self._dtype} on {self._grid}>"


@contextlib.contextmanager
def locked(*values: object) -> Iterator[None]:
    """Holds every Field among `values`. They are taken in one order, so two threads cannot wait for each other."""
    with contextlib.ExitStack() as stack:
        for field in sorted((value for value in values if isinstance(value, Field)), key=id):
            stack.enter_context(field._lock)
        yield
