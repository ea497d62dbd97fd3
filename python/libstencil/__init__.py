"""Fast grid simulations of heat, waves, fluids and your own stencils, on any OpenCL device."""

from . import _native, opencl, segy
from .boundaries import (
    Absorbing,
    Boundary,
    Dirichlet,
    Fixed,
    FreeSurface,
    Inflow,
    Neumann,
    Outflow,
    Periodic,
    Robin,
    Wall,
)
from .device import Context, Device, devices
from .errors import (
    ArgumentError,
    CancelledError,
    Error,
    FileError,
    NotFiniteError,
    OutOfMemoryError,
    RangeError,
    UnsupportedError,
)
from .field import Field, VectorField
from .fluid import Fluid
from .formulas import Formula, Map, Reduction, Where, map, reduce, where  # noqa: A004
from .grid import Grid
from .imaging import laplacian_filter, traveltime
from .kernels import Build, Export, ExportedArray, Kernel, Launch
from .models import Heat, Wave
from .points import Receivers, ricker
from .snapshots import Snapshot, Snapshots
from .solver import Convergence, Solver, Tiling, Tuning
from .stencil import Stencil
from .survey import Replay, Survey

__all__ = [
    "Absorbing",
    "ArgumentError",
    "Boundary",
    "Build",
    "CancelledError",
    "Context",
    "Convergence",
    "Device",
    "Dirichlet",
    "Error",
    "Export",
    "ExportedArray",
    "Field",
    "FileError",
    "Fixed",
    "Fluid",
    "Formula",
    "FreeSurface",
    "Grid",
    "Heat",
    "Inflow",
    "Kernel",
    "Launch",
    "Map",
    "Neumann",
    "NotFiniteError",
    "OutOfMemoryError",
    "Outflow",
    "Periodic",
    "RangeError",
    "Receivers",
    "Reduction",
    "Replay",
    "Robin",
    "Snapshot",
    "Snapshots",
    "Solver",
    "Stencil",
    "Survey",
    "Tiling",
    "Tuning",
    "UnsupportedError",
    "VectorField",
    "Wall",
    "Wave",
    "Where",
    "devices",
    "laplacian_filter",
    "map",
    "opencl",
    "reduce",
    "ricker",
    "segy",
    "traveltime",
    "where",
]


def __getattr__(name: str) -> str:
    """The version is the C library's, which importing the package does not load."""
    if name == "__version__":
        return _native.version()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
