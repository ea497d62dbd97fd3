"""Grids of numbers in text files."""

from __future__ import annotations

import ctypes
import os

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _structs as c
from ._native import Handle, call


def read_table(path: str | os.PathLike[str]) -> NDArray[np.float64]:
    """A text file's numbers, of shape (rows, columns).

    Spaces, tabs, commas or semicolons part the numbers, which may have decimal commas between semicolons or tabs. Empty
    rows, comments after a # and titles above the rows are skipped. A missing value, an index, and anything that could
    be a damaged row are refused, with the line.
    """
    table, info = Handle(), c.TableInfo()
    table._create("table", "table_open", arguments.path(path))
    call("table_get_info", table._handle, info)
    values = arguments.empty((info.rows, info.columns), np.float64, "the table")
    ctypes.memmove(values.ctypes.data, info.values, values.nbytes)
    return values
