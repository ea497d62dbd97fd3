"""Fields."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import math
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments as arguments
from . import _dlpack as dlpack
from . import _foreign as foreign
from . import _labels as labels
from . import _pictures as pictures
from . import _plots as plots
from . import _structs as c
from ._boundaries import Boundaries, Boundary, Bounded, Fixed, pack
from ._boxes import Box, locate
from ._errors import ArgumentError, UnsupportedError
from ._grid import Grid
from ._native import Handle, call
from ._ranks import collective
from ._view import DeviceId, View, check_stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from xarray import DataArray


class Field(Bounded):
    """A value for each cell of a grid, kept on its device.

    `values` is a number, an array that broadcasts to the grid, or another field, and is copied. `boundary` is one for
    all sides, a tuple `(low, high)` for every axis, or a list with one of those for each axis. The default is
    `Fixed(0)`. An array may be on a GPU, if it has DLPack or `__cuda_array_interface__`. A field has both: see `view`.

    `dtype` is "float32" (the default, whatever `values` holds), "float64", "float16", "int32" or "uint8". Float16 is
    only how cells are stored: they are scaled to fit, and are computed and read as float32. `storage` is "auto",
    "buffer", "image" or "image_array".

    `stagger` is 0 or 0.5 for each axis: cell i's value then lies at `origin + (i + stagger) * spacing`.

    A field of integers refuses a value that it cannot hold exactly. It is always in a buffer, and its sides are `Fixed`
    with whole values, `Periodic` or `Neumann(0)`.
    """

    _boundary_setter = "field_set_boundaries"
    _viewed = False

    @collective
    def __init__(
        self,
        grid: Grid,
        values: ArrayLike | Field | None = None,
        *,
        dtype: DTypeLike | None = None,
        storage: str | None = None,
        boundary: Boundaries | None = None,
        stagger: ArrayLike | None = None,
    ) -> None:
        grid_handle = arguments.handle(grid, Grid, "grid")
        self._grid = grid
        self._dtype = arguments.dtype(dtype, "float16", "int32", "uint8")
        self._take_sides(Fixed() if boundary is None else boundary)
        # C takes one thread at a time on a field, its solvers and their receivers.
        self._lock = threading.RLock()
        dlpack.sweep()
        on_device = _device_array(grid, values)
        options = c.FieldOptions(
            dtype=c.DTYPES[self._dtype],
            values=None if on_device else arguments.array(values, "values"),
            sides=pack(self._sides),
            storage=arguments.choice("auto" if storage is None else storage, c.STORAGES, "storage"),
            stagger=arguments.per_axis(0 if stagger is None else stagger, grid.ndim, "stagger", arguments.real),
        )
        with locked(values):
            self._create("field", "field_create", grid_handle, options)
        if on_device:
            call("field_write_cuda", self._handle, None, on_device)

    @classmethod
    def _derived(cls, solver: Any, name: str, dtype: str, sides: list[Boundary]) -> Field:
        """The one that a solver has made under that name. It shares the solver's lock."""
        field = cls.__new__(cls)
        field._grid, field._lock = solver.grid, solver._lock
        field._dtype = "float64" if dtype == "float64" else "float32"
        field._sides = sides
        field._create("field", "solver_get_field", solver._handle, name.encode())
        return field

    @property
    def grid(self) -> Grid:
        return self._grid

    @property
    def shape(self) -> tuple[int, ...]:
        return self._grid.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._dtype)

    def _info(self) -> c.FieldInfo:
        info = c.FieldInfo()
        with self._lock:
            call("field_get_info", self._handle, info)
        return info

    @property
    def storage(self) -> str:
        """The one that it is in now."""
        return list(c.STORAGES)[int(self._info().storage)]

    @property
    def stagger(self) -> tuple[float, ...]:
        """For each axis, 0 or 0.5: how far its values lie beyond the grid's cells, in spacings."""
        return tuple(self._info().stagger[: self._grid.ndim])

    @property
    def origin(self) -> tuple[float, ...]:
        """Where its first value lies: the grid's origin, moved by the stagger."""
        return tuple(float(at) for at in np.add(self._grid.origin, np.multiply(self.stagger, self._grid.spacing)))

    def coordinates(self, *, box: Box | None = None) -> tuple[NDArray[np.float64], ...]:
        """Where its values lie, as in `Grid.coordinates`."""
        axes = zip(self._grid.coordinates(box=box), self.stagger, self._grid.spacing, strict=True)
        return tuple(along + stagger * spacing for along, stagger, spacing in axes)

    def read(self, *, box: Box | None = None) -> NDArray[Any]:
        """A copy of the field, or of a box of it such as `np.s_[10:20, :]`.

        On ranks, all of them read the whole field together. A box must lie in `grid.local_box`, and is read alone.
        """
        return (collective(Field._read) if box is None else Field._read)(self, box)

    def _read(self, box: Box | None) -> NDArray[Any]:
        part, shape = locate(box, self.shape)
        values = arguments.empty(shape, "float32" if self._dtype == "float16" else self._dtype, "a copy of the field")
        with self._lock:
            call("field_read", self._handle, part, *arguments.output(values))
        return values

    def write(self, values: ArrayLike | Field, *, box: Box | None = None) -> None:
        """Replaces the current time level of the field, or of a box of it. On ranks it is as `read`."""
        (collective(Field._write) if box is None else Field._write)(self, values, box)

    def _write(self, values: ArrayLike | Field, box: Box | None) -> None:
        with locked(self, values):
            part = locate(box, self.shape)[0]
            if on_device := _device_array(self._grid, values):
                return call("field_write_cuda", self._handle, part, on_device)
            if self._viewed and not isinstance(values, Field) and values is not None:
                values = arguments.numbers(values, "values").copy()  # They may be this field's own cells.
            return call("field_write", self._handle, part, arguments.array(values, "values"))

    def view(self, *, copy: bool = False, read_only: bool | None = None) -> View:
        """The current values where they are, on a CPU or a CUDA device, as `from_dlpack(field)` takes them.

        It holds until the field is stepped, tuned, loaded or given to a new solver. Write through it before the next
        call on the field, and take a new one for each change. It is read-only if the field cannot be written.

        With `copy`, it is a copy on the same device, with no gaps between its rows. Images and float16 need that.
        """
        with self._lock:
            try:
                view = View(self._handle, copy=bool(copy), read_only=bool(read_only))
            except ArgumentError:
                if read_only is not None:
                    raise
                view = View(self._handle, copy=bool(copy), read_only=True)
            self._viewed |= not copy
            return view

    def __dlpack_device__(self) -> DeviceId:
        """What cannot be shared is copied to the host."""
        info = c.DeviceInfo()
        call("context_get_device", self._grid.context._handle, info)
        whole = math.prod(self._grid.parts) == 1
        return (dlpack.CUDA, info.ordinal) if info.ordinal >= 0 and whole else (dlpack.CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: DeviceId | None = None,
        copy: bool | None = None,
    ) -> object:
        """A view where there can be one, and else a copy, which is read-only unless `copy` asked for it."""
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else (int(dl_device[0]), dl_device[1])
        if wanted not in (own, (dlpack.CPU, 0)):
            raise BufferError(f"the field is on DLPack's device {own}, and can go only to the host, not to {wanted}")
        check_stream(stream, own)
        reason = "the field is on a GPU"
        if wanted == own and not copy:
            try:
                return self.view()._capsule(max_version, False)
            except UnsupportedError as error:
                reason = str(error)
        if copy is False:
            raise BufferError(f"copy is False, but {reason}")
        if wanted[0] == dlpack.CUDA:
            return self.view(copy=True, read_only=not copy)._capsule(max_version, True)
        return dlpack.of_copy(self.read(), max_version, read_only=not copy)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """As `view`. A consumer holds only the field, so that keeps each buffer which it has shown in this way."""
        if self.__dlpack_device__()[0] != dlpack.CUDA:
            raise AttributeError("only a field on one CUDA device has __cuda_array_interface__")
        try:
            view = self.view()
        except UnsupportedError as error:
            raise AttributeError(f"the field has no __cuda_array_interface__: {error}") from error
        vars(self).setdefault("_shown", {})[view.address] = view
        return view.__cuda_array_interface__

    def __jax_array__(self) -> Any:
        """A copy. JAX would otherwise take `__cuda_array_interface__`, and keep nothing alive."""
        return importlib.import_module("jax.numpy").asarray(self.read())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("a field lives on its device, so an array of it is always a copy")
        return np.asarray(self.read(), dtype)

    @collective
    def _reduce(self, name: str) -> float:
        result = ctypes.c_double()
        with self._lock:
            call("field_reduce", self._handle, c.REDUCTIONS[name], result)
        return int(result.value) if name in ("min", "max") and self.dtype.kind != "f" else result.value

    def sum(self) -> float:
        """That of integers is exact up to 2**53."""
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

    @collective
    def render(
        self,
        *,
        width: int | None = None,
        height: int | None = None,
        box: Box | None = None,
        orientation: str | None = None,
        limits: tuple[float, float] | None = None,
        colormap: str | ArrayLike | None = None,
    ) -> NDArray[np.uint8]:
        """RGBA pixels of shape (height, width, 4), which the device colours, so that only they cross to the host.

        Given only one of `width` and `height`, it keeps the grid's proportions. Given neither, a cell is a pixel. A
        pixel shows the mean of its cells, and is pure green if that is not finite.

        `orientation` is "xy" (the default), where the first axis runs right and the second up; "depth", where the
        second runs down; or "matrix", as an array prints. On three axes these show the middle slice across axis 2, 1
        and 0, unless `box` is another that is one cell thick. `colormap` is "thermal" (the default), "diverging",
        "gray", or rows of RGB or RGBA, as bytes or as fractions. `limits` are the values at its two ends.
        """
        return pictures.render(self, width, height, box, orientation, limits, colormap)

    def plot(
        self, *, ax: Axes | None = None, box: Box | None = None, orientation: str | None = None, **style: Any
    ) -> Axes:
        """Draws it with matplotlib, in the grid's units: as a curve on one axis, and otherwise as a slice.

        `box`, `orientation`, `limits` and `colormap` are as for `render`. The rest of `style` goes to matplotlib's
        `plot` or `imshow`.
        """
        return plots.plot_field(self, ax, box, orientation, style)

    def to_xarray(self, *, dims: Sequence[str] | None = None, box: Box | None = None) -> DataArray:
        """A copy with the cells' positions as coordinates. `dims` names the axes, which default to x, y and z."""
        return labels.label_field(self, dims, box)

    def _repr_html_(self) -> str:
        return pictures.html(repr(self), {"": self})

    def __repr__(self) -> str:
        return f"<Field of {self._dtype} on {self._grid}>"


def _device_array(grid: Grid, values: object) -> Any:
    """A pointer to a stencil_array in CUDA's memory, or None for other values, and for those that go by the host."""
    # Ranks must make the same calls, wherever each one's values are.
    found = None if grid._has_ranks else foreign.on_device(values, "values")
    if (
        found
        and found.dtype.isnative
        and found.dtype.name in c.DTYPES
        and 1 <= len(found.shape) <= 3
        and all(found.shape)
    ):
        if not found.address:
            raise ArgumentError("values has a null pointer for its data")
        return arguments.strided(found.address, found)
    return None


class VectorField(tuple[Field, ...]):
    """A Field for each axis. As an array its shape is `(ndim, *shape)`.

    Under the name `u` among the fields of a formula or a stencil, it gives them `u0`, `u1` and `u2`.
    """

    __slots__ = ()

    def _refuse_arithmetic(self, other: object) -> NoReturn:
        """A tuple's own would repeat or join the components."""
        raise TypeError("a VectorField has no arithmetic: read() it into an array, or use map")

    __add__ = __radd__ = __mul__ = __rmul__ = _refuse_arithmetic

    @property
    def grid(self) -> Grid:
        return self[0].grid

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self[0].shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self[0].dtype

    @property
    def origin(self) -> tuple[float, ...]:
        """Where its first value lies."""
        if len({component.stagger for component in self}) > 1:
            raise ArgumentError("the components of this vector are staggered apart: take each one by itself")
        return self[0].origin

    def read(self, *, box: Box | None = None) -> NDArray[Any]:
        """A copy of every component, as in `Field.read`."""
        with locked(self):
            return np.stack([component.read(box=box) for component in self])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        with locked(self):
            return np.stack([component.__array__(dtype, copy) for component in self])

    def min(self) -> float:
        """Of any component."""
        return float(np.min([component.min() for component in self]))

    def max(self) -> float:
        """Of any component."""
        return float(np.max([component.max() for component in self]))

    def norm(self) -> float:
        """The square root of the sum of squares, over all components."""
        return math.hypot(*(component.norm() for component in self))

    def plot(
        self, *, ax: Axes | None = None, box: Box | None = None, orientation: str | None = None, **style: Any
    ) -> Axes:
        """Draws its length, as `Field.plot` does."""
        return plots.plot_field(self, ax, box, orientation, style)

    def to_xarray(self, *, dims: Sequence[str] | None = None, box: Box | None = None) -> DataArray:
        """As `Field.to_xarray`, with a first dimension "component"."""
        return labels.label_field(self, dims, box)

    def _repr_html_(self) -> str:
        return pictures.html(repr(self), {f"component {axis}": part for axis, part in enumerate(self)})

    def __repr__(self) -> str:
        return f"<VectorField of {self.dtype} on {self.grid}>"


NamedFields: TypeAlias = Mapping[str, Field | VectorField]


def unfolded(fields: Any) -> Any:
    """Named fields, with each VectorField's components in its place. What is no mapping is left to be refused."""
    if not isinstance(fields, Mapping):
        return fields
    named: dict[Any, Any] = {}
    for name, value in fields.items():
        parts = (
            {f"{name}{n}": part for n, part in enumerate(value)} if isinstance(value, VectorField) else {name: value}
        )
        if twice := parts.keys() & named.keys():
            raise ArgumentError(f"{min(twice)} is both a field's name and that of a vector's component")
        named.update(parts)
    return named


def _locks(values: Iterable[object]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, VectorField):
            yield from _locks(value)
        elif isinstance(value, Handle) and hasattr(value, "_lock"):
            yield value._lock


@contextlib.contextmanager
def locked(*values: object) -> Iterator[None]:
    """Holds every field or fluid among `values`. They are taken in one order, so threads cannot wait for each other."""
    with contextlib.ExitStack() as stack:
        for lock in sorted(_locks(values), key=id):
            stack.enter_context(lock)
        yield
