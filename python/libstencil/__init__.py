"""Fast grid simulations of heat and waves, on any OpenCL device."""

from importlib import metadata as _metadata

from .boundaries import Absorbing, Boundary, Dirichlet, Fixed, FreeSurface, Neumann, Periodic, Robin
from .device import Context, Device, devices
from .errors import ArgumentError, Error, OutOfMemoryError
from .field import Field
from .grid import Grid
from .models import Heat, Wave
from .points import Receivers, ricker
from .solver import Solver, Tiling

__version__ = _metadata.version("libstencil")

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
    "Receivers",
    "Robin",
    "Solver",
    "Tiling",
    "Wave",
    "devices",
    "ricker",
]
