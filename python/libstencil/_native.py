"""The C library: its functions, its statuses and its handles. ctypes releases the GIL during each call."""

import ctypes
import functools
import weakref
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from . import _reports as reports
from . import _structs as c
from ._errors import (
    ArgumentError,
    CancelledError,
    Error,
    FileError,
    NoDeviceError,
    NotFiniteError,
    OutOfMemoryError,
    RangeError,
    UnsupportedError,
)

_Exception = TypeVar("_Exception", bound=BaseException)

_HANDLE = POINTER(c_void_p)
_COUNT = POINTER(c_int64)
_OUTPUT = (c_int, c_void_p, c_uint64)

# The arguments of each function that returns a status.
_ARGUMENTS: dict[str, tuple[Any, ...]] = {
    "device_count": (_COUNT,),
    "device_get_info": (c_int64, POINTER(c.DeviceInfo)),
    "context_create": (POINTER(c.ContextOptions), _HANDLE),
    "context_get_device": (c_void_p, POINTER(c.DeviceInfo)),
    "context_adopt": (c_void_p, _HANDLE),
    "context_get_queue": (c_void_p, _HANDLE),
    "context_measure": (c_void_p, POINTER(c.BandwidthOptions), POINTER(c_double)),
    "grid_create_split": (c_void_p, POINTER(c.GridOptions), POINTER(c.Split), c_void_p, _HANDLE),
    "grid_get_split": (c_void_p, POINTER(c.SplitInfo)),
    "grid_get_context": (c_void_p, _HANDLE),
    "grid_agree": (c_void_p, c_int),
    "grid_get_info": (c_void_p, POINTER(c.GridOptions)),
    "field_create": (c_void_p, POINTER(c.FieldOptions), _HANDLE),
    "field_set_boundaries": (c_void_p, c.Sides, c_int64),
    "field_write": (c_void_p, POINTER(c.Box), POINTER(c.Array)),
    "field_read": (c_void_p, POINTER(c.Box), c_int, c_void_p, c_uint64),
    "field_reduce": (c_void_p, c_int, POINTER(c_double)),
    "field_get_info": (c_void_p, POINTER(c.FieldInfo)),
    "field_render": (c_void_p, POINTER(c.RenderOptions), c_void_p, c_uint64, POINTER(c.Rendering)),
    "table_open": (c_char_p, _HANDLE),
    "table_get_info": (c_void_p, POINTER(c.TableInfo)),
    "field_lend": (c_void_p, c_int, POINTER(c.Loan)),
    "field_take_back": (c_void_p, c_int64, _HANDLE),
    "heat_create": (c_void_p, POINTER(c.HeatOptions), _HANDLE),
    "wave_create": (c_void_p, POINTER(c.WaveOptions), _HANDLE),
    "fluid_create": (c_void_p, POINTER(c.FluidOptions), _HANDLE),
    "fluid_set_boundaries": (c_void_p, c.Sides, c_int64),
    "fluid_get_force": (c_void_p, POINTER(c.Box), c.Lengths),
    "solver_get_field": (c_void_p, c_char_p, _HANDLE),
    "rule_create": (POINTER(c.RuleOptions), _HANDLE),
    "map_create": (c_void_p, POINTER(c.FormulaOptions), _HANDLE),
    "reduction_create": (POINTER(c.FormulaOptions), _HANDLE),
    "where_create": (POINTER(c.FormulaOptions), _HANDLE),
    "where_read": (c_void_p, c_void_p, c_uint64),
    "formula_run": (c_void_p, POINTER(c_double)),
    "formula_set": (c_void_p, POINTER(c.Parameter)),
    "solver_run_until": (c_void_p, POINTER(c.UntilOptions), POINTER(c.Convergence)),
    "solver_set_check_every": (c_void_p, c_int64),
    "solver_get_build": (c_void_p, _HANDLE),
    "formula_get_build": (c_void_p, _HANDLE),
    "build_get_info": (c_void_p, POINTER(c.BuildInfo)),
    "build_get_kernel": (c_void_p, c_int64, POINTER(c.KernelInfo)),
    "build_get_binary": (c_void_p, _HANDLE, POINTER(c_uint64)),
    "solver_export": (c_void_p, c_int, _HANDLE),
    "formula_export": (c_void_p, c_int, _HANDLE),
    "export_get_info": (c_void_p, POINTER(c.ExportInfo)),
    "export_get_array": (c_void_p, c_int64, POINTER(c.ExportArray)),
    "export_get_launch": (c_void_p, c_int64, POINTER(c.ExportLaunch)),
    "export_read": (c_void_p, c_int64, c_void_p, c_uint64),
    "solver_advance": (c_void_p, _COUNT),
    "solver_set_many": (c_void_p, c_int64, POINTER(c_char_p), POINTER(POINTER(c.Array))),
    "solver_reset": (c_void_p,),
    "solver_save": (c_void_p, c_char_p),
    "solver_load": (c_void_p, c_char_p),
    "solver_get_info": (c_void_p, POINTER(c.SolverInfo)),
    "solver_describe": (c_void_p, POINTER(c_char_p)),
    "solver_enqueue": (c_void_p, c_int64, c_int64, _HANDLE, _HANDLE),
    "solver_tune": (c_void_p, POINTER(c.TuneOptions), POINTER(c.Tuning)),
    "snapshots_create": (c_void_p, POINTER(c.SnapshotOptions), _HANDLE),
    "snapshots_advance": (c_void_p, POINTER(c.Snapshot)),
    "solver_add_sources": (c_void_p, POINTER(c.SourceOptions)),
    "solver_clear_sources": (c_void_p,),
    "solver_add_receivers": (c_void_p, POINTER(c.ReceiverOptions), _HANDLE),
    "receivers_get_shape": (c_void_p, _COUNT, _COUNT),
    "receivers_read": (c_void_p, c_int, c_void_p, c_uint64),
    "receivers_drain": (c_void_p, c_int, c_void_p, c_uint64),
    "survey_create": (c_void_p, POINTER(c.SurveyOptions), _HANDLE),
    "survey_get_info": (c_void_p, POINTER(c.SurveyInfo)),
    "survey_model": (c_void_p, POINTER(c.Job), *_OUTPUT),
    "survey_born": (c_void_p, POINTER(c.Job), *_OUTPUT),
    "survey_migrate": (c_void_p, POINTER(c.Job), *_OUTPUT),
    "survey_gradient": (c_void_p, POINTER(c.Job), *_OUTPUT, POINTER(c_double)),
    "survey_demigrate": (c_void_p, POINTER(c.Job), *_OUTPUT),
    "survey_kirchhoff": (c_void_p, POINTER(c.Job), *_OUTPUT),
    "grid_traveltime": (c_void_p, POINTER(c.Array), POINTER(c.Array), *_OUTPUT),
    "grid_laplacian_filter": (c_void_p, POINTER(c.Array), *_OUTPUT),
    "wavelet_ricker": (c_double, c_double, c_int64, c_double, c_void_p),
}


_ERRORS = {
    1: ArgumentError,
    2: OutOfMemoryError,
    3: NoDeviceError,
    4: UnsupportedError,
    7: CancelledError,
    8: RangeError,
    9: NotFiniteError,
    10: FileError,
}


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(Path(__file__).with_name("libstencil.so")))
    except OSError as error:
        raise NoDeviceError(
            f"libstencil could not be loaded ({error}): it needs the OpenCL loader and a driver, such as PoCL "
            "(apt install pocl-opencl-icd)"
        ) from error
    library.stencil_last_error.restype = library.stencil_version.restype = c_char_p
    for name, arguments in _ARGUMENTS.items():
        getattr(library, f"stencil_{name}").argtypes = arguments
    library.stencil_set_diagnostics(reports.CALLBACK, None)
    return library


def version() -> str:
    return str(_library().stencil_version().decode())


def load_add_on(name: str, title: str, package: str) -> ctypes.CDLL:
    """libstencil-<name>, which is built only where Debian's `package`, or the like of it, is installed."""
    path = Path(__file__).with_name(f"libstencil-{name}.so")
    if not path.exists():
        raise UnsupportedError(
            f"libstencil was built without {title}: install its C library (apt install {package}), and then "
            "build libstencil again (pip install --force-reinstall --no-cache-dir)"
        )
    _library()  # The loader then finds the core by its name.
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise UnsupportedError(
            f"libstencil-{name} could not be loaded ({error}): it needs a C library (apt install {package})"
        ) from error


def share(error: _Exception) -> _Exception:
    """Marks an error that the other ranks have been told of, as those of collective calls in C have."""
    vars(error)["_shared"] = True
    return error


def is_shared(error: BaseException) -> bool:
    return "_shared" in vars(error)


def status_of(error: BaseException) -> int:
    return next((status for status, kind in _ERRORS.items() if isinstance(error, kind)), 1)


def set_last_error(message: str) -> None:
    _library().stencil_set_last_error(message.encode(errors="replace"))


def check(status: int) -> None:
    if status:
        reports.forget_doubts()
        raise share(_ERRORS.get(status, Error)(_library().stencil_last_error().decode(errors="replace")))
    reports.warn_of_doubts()


def call(name: str, *arguments: Any) -> None:
    """Calls stencil_<name>, and raises what it reports."""
    check(getattr(_library(), f"stencil_{name}")(*arguments))


class Handle:
    """An object that owns one C handle, and releases it when collected."""

    _handle: c_void_p

    def _create(self, kind: str, name: str, *arguments: Any) -> None:
        self._handle = c_void_p()
        self._release_with(f"stencil_{kind}_release")
        call(name, *arguments, ctypes.byref(self._handle))

    def _release_with(self, function: str) -> None:
        release = getattr(_library(), function)
        release.restype = None
        self._release = weakref.finalize(self, release, self._handle)
        # At exit another thread may still be using the handle, and the system frees everything anyway.
        self._release.atexit = False

    def __reduce__(self) -> NoReturn:
        raise Error(f"a {type(self).__name__} lives on a device and cannot be pickled or copied: pass arrays instead")
