"""Fast grid simulations of heat and waves, on any OpenCL device."""

from . import _native, opencl
from .boundaries import Absorbing, Boundary, Dirichlet, Fixed, FreeSurface, Neumann, Periodic, Robin
from .device import Context, Device, devices
from .errors import ArgumentError, Error, OutOfMemoryError, RangeError, UnsupportedError
from .field import Field
from .grid import Grid
from .models import Heat, Wave
from .points import Receivers, ricker
from .snapshots import Snapshot, Snapshots
from .solver import Solver, Tiling, Tuning

__all__ = [
    "Absorbing",
    "ArgumentError",
    "Boundary",
    "Context",
    "Device",
    "Dirichlet",
    "Error",
    "Field",
    "Fixed",
    "FreeSurface",
    "Grid",
    "Heat",
    "Neumann",
    "OutOfMemoryError",
    "Periodic",
    "RangeError",
    "Receivers",
    "Robin",
    "Snapshot",
    "Snapshots",
    "Solver",
    "Tiling",
    "Tuning",
    "UnsupportedError",
    "Wave",
    "devices",
    "opencl",
    "ricker",
]


def __getattr__(name: str) -> str:
    """The version is the C library's, which importing the package does not load."""
    if name == "__version__":
        return _native.version()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
