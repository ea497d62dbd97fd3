"""Fast grid simulations of heat, waves, fluids and your own stencils, on any OpenCL or CUDA device."""

from __future__ import annotations

import importlib
from typing import Any

from . import _native, bandwidth, cuda, opencl, segy
from ._apertures import Bowl, Disc
from ._boundaries import (
    Absorbing,
    Boundary,
    Conductor,
    Convection,
    Dirichlet,
    Fixed,
    Flux,
    FreeSurface,
    Inflow,
    Neumann,
    Outflow,
    Periodic,
    Radiation,
    Robin,
    Slip,
    Surface,
    Symmetric,
    Wall,
)
from ._device import Context, Device, devices
from ._errors import (
    ArgumentError,
    CancelledError,
    Error,
    FileError,
    InputWarning,
    NoDeviceError,
    NotFiniteError,
    OutOfMemoryError,
    RangeError,
    UnsupportedError,
)
from ._field import Field, VectorField
from ._fluid import Fluid
from ._formulas import Formula, Map, Reduction, Where, map, reduce, where  # noqa: A004
from ._gauges import Gauges
from ._grid import Grid
from ._heat import Curve, Heat, Heater
from ._imaging import laplacian_filter, traveltime
from ._kernels import Build, Export, ExportedArray, Kernel, Launch
from ._plots import plot_traces
from ._points import Receivers, Sources, ricker
from ._processing import Mute
from ._recorders import Recorder
from ._shapes import distance
from ._snapshots import Snapshot, Snapshots
from ._solver import Convergence, Solver
from ._stencil import Stencil
from ._survey import Survey
from ._table import read_table
from ._tape import Replay, Tape
from ._tiling import Tiling, Tuning
from ._view import View
from ._vtk import VtkSeries
from ._wave import Wave
from ._waves import Elastic, Maxwell

__all__ = [
    "Absorbing",
    "ArgumentError",
    "Boundary",
    "Bowl",
    "Build",
    "CancelledError",
    "Conductor",
    "Context",
    "Convection",
    "Convergence",
    "Curve",
    "Device",
    "Dirichlet",
    "Disc",
    "Elastic",
    "Error",
    "Export",
    "ExportedArray",
    "Field",
    "FileError",
    "Fixed",
    "Fluid",
    "Flux",
    "Formula",
    "FreeSurface",
    "Gauges",
    "Grid",
    "Heat",
    "Heater",
    "Inflow",
    "InputWarning",
    "Kernel",
    "Launch",
    "Map",
    "Maxwell",
    "Mute",
    "Neumann",
    "NoDeviceError",
    "NotFiniteError",
    "OutOfMemoryError",
    "Outflow",
    "Periodic",
    "Radiation",
    "RangeError",
    "Receivers",
    "Recorder",
    "Reduction",
    "Replay",
    "Robin",
    "Slip",
    "Snapshot",
    "Snapshots",
    "Solver",
    "Sources",
    "Stencil",
    "Surface",
    "Survey",
    "Symmetric",
    "Tape",
    "Tiling",
    "Tuning",
    "UnsupportedError",
    "VectorField",
    "View",
    "VtkSeries",
    "Wall",
    "Wave",
    "Where",
    "bandwidth",
    "cuda",
    "devices",
    "distance",
    "laplacian_filter",
    "map",
    "opencl",
    "plot_traces",
    "read_table",
    "reduce",
    "ricker",
    "segy",
    "traveltime",
    "where",
]

# Tracebacks and pickles then hold no name of a private module. Handles keep theirs, so that tools find their source.
for _exported in (globals()[name] for name in __all__):
    if isinstance(_exported, type) and not issubclass(_exported, _native.Handle):
        _exported.__module__ = __name__


def __getattr__(name: str) -> Any:
    """Importing the package loads neither the C library, which has the version, nor PyTorch or JAX."""
    if name in ("torch", "jax"):
        return importlib.import_module(f"{__name__}.{name}")
    if name == "__version__":
        return _native.version()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
