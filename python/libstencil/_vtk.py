"""Time series that ParaView opens: a .pvd file that lists a VTK image (.vti) for each time and each stagger."""

from __future__ import annotations

import contextlib
import math
import os
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from ._errors import ArgumentError, FileError
from ._field import Field, NamedFields, VectorField
from ._grid import Grid
from ._native import call
from ._ranks import collective
from ._solver import Solver

# For each origin, arrays by name.
_Images: TypeAlias = dict[tuple[float, ...], dict[str, NDArray[Any]]]
_TYPES = {"float32": "Float32", "float64": "Float64", "int32": "Int32", "uint8": "UInt8"}
_HEAD = b'<?xml version="1.0"?>\n<VTKFile type="Collection" version="1.0">\n<Collection>\n'
_TAIL = b"</Collection>\n</VTKFile>\n"


def _in_vtk_order(values: NDArray[Any], grid: Grid) -> NDArray[Any]:
    """VTK's first axis varies fastest, and its vectors have three components."""
    if values.ndim > grid.ndim:
        values = np.concatenate([values, np.zeros((3 - len(values), *grid.shape), values.dtype)])
    return np.ascontiguousarray(values.T, values.dtype.newbyteorder("<"))


def _write_image(file: BinaryIO, grid: Grid, origin: tuple[float, ...], arrays: Mapping[str, NDArray[Any]]) -> None:
    def three(values: tuple[Any, ...], absent: object) -> str:
        return " ".join(map(str, (*values, absent, absent)[:3]))

    extent = three(tuple(f"0 {cells - 1}" for cells in grid.shape), "0 0")
    lines = [
        '<?xml version="1.0"?>',
        '<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">',
        f'<ImageData WholeExtent="{extent}" Origin="{three(origin, 0)}" Spacing="{three(grid.spacing, 1)}">',
        f'<Piece Extent="{extent}">\n<PointData Scalars={quoteattr(next(iter(arrays)))}>',
    ]
    offset = 0
    for name, values in arrays.items():
        lines.append(
            f'<DataArray type="{_TYPES[values.dtype.name]}" Name={quoteattr(name)} format="appended" offset="{offset}" '
            f'NumberOfComponents="{values.size // math.prod(grid.shape)}"/>'
        )
        offset += 8 + values.nbytes
    file.write("\n".join([*lines, '</PointData>\n</Piece>\n</ImageData>\n<AppendedData encoding="raw">\n_']).encode())
    for values in arrays.values():
        file.write(struct.pack("<Q", values.nbytes))
        file.write(values.data)
    file.write(b"\n</AppendedData>\n</VTKFile>\n")


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _entry(time: float, file: str, part: str | None) -> bytes:
    numbered = "" if part is None else f" part={quoteattr(part)}"
    return f'<DataSet timestep="{time!r}"{numbered} file={quoteattr(file)}/>\n'.encode()


def _read_index(path: Path, *, strict: bool) -> list[tuple[float, str, str | None]]:
    """Each image's time, file and part, as far as the index is whole."""
    entries = []
    try:
        with path.open("rb") as file:
            for _, entry in ElementTree.iterparse(file):
                if entry.tag == "DataSet":
                    entries.append((float(entry.attrib["timestep"]), entry.attrib["file"], entry.get("part")))
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        if strict and not entries:
            raise ArgumentError(f"{path} is not a series that can be continued: {error}") from error
    return entries


def _extend_index(path: Path, end: int, entry: bytes) -> None:
    """Writes over the tail, so that a frame costs the same however many came before. A failure puts the tail back."""
    try:
        with path.open("r+b") as index:
            index.seek(end)
            index.write(entry + _TAIL)
    except BaseException:
        with contextlib.suppress(OSError), path.open("r+b") as index:
            index.truncate(end + len(_TAIL))
            index.seek(end)
            index.write(_TAIL)
        raise


def _check_fields(fields: object) -> Grid:
    if not isinstance(fields, Mapping) or not fields:
        raise ArgumentError(f'a series takes a solver, or fields by name as in {{"u": u}}, not {fields!r:.80}')
    for name, field in fields.items():
        if not (isinstance(name, str) and name and name.isprintable() and isinstance(field, Field | VectorField)):
            raise ArgumentError(f"a series takes fields under printable names, not {name!r:.80}: {field!r:.80}")
    grids: list[Grid] = [field.grid for field in fields.values()]
    if any(grid is not grids[0] for grid in grids):
        raise ArgumentError("the fields of one time must be on one grid")
    return grids[0]


class VtkSeries:
    """A time series for ParaView: the file `path`, which ends in .pvd, and a folder of that name with an image a time.

    Fields that are staggered apart go to images of their own, which ParaView shows as the blocks of one data set.

    The first `add` keeps an old series' times before its own, as a resumed run needs, and `append=False` keeps none.
    The files are whole after each `add`, even one that fails. Ranks all call that, and rank 0 writes.
    """

    def __init__(self, path: str | os.PathLike[str], *, append: bool | None = None) -> None:
        self._path = Path(os.fsdecode(arguments.path(path))).absolute()
        if self._path.suffix != ".pvd" or not self._path.name.isprintable():
            raise ArgumentError(f"the path is {os.fspath(path)!r}: ParaView needs a printable name that ends in .pvd")
        self._append, self._time = append, -math.inf
        self._entries: list[bytes] | None = None
        self._number = 0
        self._end = 0  # Where the index's tail starts, or 0 while the index has to be written whole.

    def _take_over(self, time: float) -> list[bytes]:
        keeps = self._append is None or self._append
        old = _read_index(self._path, strict=bool(self._append)) if keeps else []
        earlier = [_entry(*entry) for entry in old if entry[0] < time]
        # A run that may be resumed writes over no image, not even one of a time that it runs again. Without `append`,
        # only an index that has no earlier time shows that it starts afresh.
        resumed = keeps and (self._append or earlier or not old)
        stems = [image.stem for image in self._path.with_suffix("").glob("*.vti")] if resumed else []
        self._number = max((int(stem) + 1 for stem in stems if stem.isdecimal()), default=0)
        return earlier

    def _write(self, time: float, grid: Grid, images: _Images) -> None:
        entries = self._take_over(time) if self._entries is None else self._entries
        files = [f"{self._path.stem}/{self._number + n:06}.vti" for n in range(len(images))]
        entry = b"".join(_entry(time, name, str(n) if len(files) > 1 else None) for n, name in enumerate(files))
        end, self._end = self._end, 0
        self._path.with_suffix("").mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            # A new index takes the old one's place only after its image is whole.
            if not end:
                index = stack.enter_context(_replacing(self._path))
                index.write(b"".join([_HEAD, *entries, entry, _TAIL]))
                index.flush()
            for name, (origin, arrays) in zip(files, images.items(), strict=True):
                with _replacing(self._path.parent / name) as file:
                    _write_image(file, grid, origin, arrays)
            if end:
                _extend_index(self._path, end, entry)
        self._end = (end or len(_HEAD) + sum(map(len, entries))) + len(entry)
        entries.append(entry)
        self._entries, self._number = entries, self._number + len(files)

    @collective
    def add(self, fields: Solver | NamedFields, *, time: float | None = None) -> None:
        """Writes a solver's fields at its time, or fields by name at `time`, which must rise from call to call."""
        if isinstance(fields, Solver):
            time = fields.time if time is None else time
            fields = fields._named_results()
        grid = _check_fields(fields)
        if time is None:
            raise ArgumentError("fields have no time of their own: give time=, or a solver in their place")
        moment = arguments.real(time, "time")
        if not self._time < moment < math.inf:
            raise ArgumentError(f"time is {moment}: it must be finite, and later than the last one in the series")
        images: _Images = {}
        for name, field in fields.items():
            images.setdefault(field.origin, {})[name] = _in_vtk_order(field.read(), grid)
        try:
            if grid._split.rank == 0:
                self._write(moment, grid, images)
        except OSError as error:
            raise FileError(f"{self._path} could not be written: {error}") from error
        if grid._has_ranks:
            call("grid_agree", grid._handle, 0)
        self._time = moment
