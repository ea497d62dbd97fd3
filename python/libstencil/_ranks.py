"""Grids on MPI ranks: libstencil-mpi, and errors that one rank raises before it has come to C."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from ctypes import POINTER, c_int64, c_void_p
from typing import Any, NoReturn, ParamSpec, TypeVar

from . import _native
from . import _structs as c
from ._errors import ArgumentError, CancelledError, Error

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


@functools.cache
def _library() -> ctypes.CDLL:
    library = _native.load_add_on("mpi", "MPI", "libopenmpi-dev")
    handle = POINTER(c_void_p)
    library.stencil_mpi_grid_create_fortran.argtypes = (
        c_int64,
        c_void_p,
        POINTER(c.GridOptions),
        POINTER(c.Split),
        handle,
    )
    return library


def needs_one_thread() -> bool:
    """Whether grids have been made on an MPI that takes calls only from the thread that started it."""
    if not _library.cache_info().currsize:
        return False
    mpi = sys.modules.get("mpi4py.MPI")
    return bool(mpi and mpi.Is_initialized() and not mpi.Is_finalized() and mpi.Query_thread() < mpi.THREAD_SERIALIZED)


def create_grid(comm: Any, *arguments: Any) -> None:
    _native.check(_library().stencil_mpi_grid_create_fortran(comm.py2f(), *arguments))


@contextlib.contextmanager
def checked_together(comm: Any) -> Iterator[None]:
    """Raises on every rank of `comm` if the block raises on one. It is for the time before there is a grid."""
    if comm is None:
        yield
        return
    if not hasattr(comm, "py2f") or not hasattr(comm, "allgather") or not comm:
        raise ArgumentError(f"comm must be a communicator of mpi4py, and not the null one, but is {comm!r:.80}")
    failure = None
    try:
        _library()
        yield
    except Error as error:
        failure = error
    failures = comm.allgather(failure)
    for rank, first in enumerate(failures):
        if first:
            raise first if all(failures) else type(first)(f"on rank {rank}: {first}")


def tell(grid: Any, error: Exception) -> NoReturn:
    """Raises `error` in place of a collective call, which then fails on the other ranks."""
    _native.set_last_error(str(error) if isinstance(error, Error) else repr(error))
    try:
        _native.call("grid_agree", grid._handle, _native.status_of(error))
    except Error as shared:
        if isinstance(error, Error):
            raise shared from error
    raise _native.share(error)


def reporting_together(grid: Any, goes_on: Callable[[int, int], bool]) -> Callable[[int, int], bool]:
    """Makes a report's answer, or its failure, that of every rank."""

    def together(done: int, total: int) -> bool:
        try:
            status = 0 if goes_on(done, total) else _native.status_of(CancelledError())
        except Exception as error:
            # The report's own calls to C may have been local, or on another grid.
            if vars(error).get("_known_on") != id(grid):
                tell(grid, error)
            raise
        try:
            _native.call("grid_agree", grid._handle, status)
        except CancelledError:
            return False
        return True

    return together if grid._has_ranks else goes_on


def _find_grid(values: Iterable[Any]) -> Any:
    """The first grid on ranks that the values are, or are on."""
    for value in values:
        if isinstance(value, Mapping):
            grid = _find_grid(value.values())
        else:
            grid = getattr(value, "_grid", value) if isinstance(value, _native.Handle) else None
        if getattr(grid, "_has_ranks", False):
            return grid
    return None


@contextlib.contextmanager
def _known_on(grid: Any) -> Iterator[None]:
    """Marks an error that ends a collective call on every rank of `grid`."""
    try:
        yield
    except Exception as error:
        vars(error)["_known_on"] = id(grid)
        raise


def collective(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """For a call that every rank makes. One that fails in Python tells the others, which may be waiting in C."""

    @functools.wraps(function)
    def together(*positional: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        try:
            return function(*positional, **named)
        except Exception as error:
            grid = _find_grid([*positional, *named.values()])
            if grid is None:
                raise
            with _known_on(grid):
                if not _native.is_shared(error):
                    tell(grid, error)
                raise

    return together
