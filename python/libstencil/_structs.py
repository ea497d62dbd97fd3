"""The structs and constants of the public headers."""

from collections.abc import Sequence
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_uint64,
    c_void_p,
    sizeof,
)
from typing import Any, ClassVar

MAX_AXES = 3
DTYPES = {"float32": 1, "float64": 2, "uint8": 3, "int32": 4, "float16": 5}
SCHEDULES = {"auto": 0, "pointwise": 1, "wavefront": 2, "march": 3}
STORAGES = {"auto": 0, "buffer": 1, "image": 2, "image_array": 3}
TRAFFIC = {"copy": 0, "read": 1, "write": 2, "upload": 3, "download": 4}
REDUCTIONS = {"sum": 1, "mean": 2, "min": 3, "max": 4, "norm": 5}
INTERPOLATIONS = {"sinc": 0, "multilinear": 1}
LANGUAGES = {"cuda": 1, "hip": 2}
ORIENTATIONS = {"xy": 0, "depth": 1, "matrix": 2}
COLORMAPS = {"thermal": 0, "diverging": 1, "gray": 2}
MOST_PIXELS = 16384
CENTER_ONLY = -1
NO_ANTIALIASING = -1
CHECK_AUTOMATICALLY = -1
DEVICE_KINDS = {1: "cpu", 2: "gpu", 3: "accelerator"}

Counts = c_int64 * MAX_AXES
Lengths = c_double * MAX_AXES


class Sized(Structure):
    """A struct that starts with its own size."""

    _fields_: ClassVar[Sequence[tuple[str, Any]]] = (("size", c_uint64),)

    def __init__(self, **members: Any) -> None:
        super().__init__(size=sizeof(self), **members)


class Array(Sized):
    _fields_ = (
        ("data", c_void_p),
        ("bytes", c_uint64),
        ("dtype", c_int32),
        ("ndim", c_int32),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("field", c_void_p),
        ("value", c_double),
    )
    owner: object
    """What `data` or `field` points into. A pointer to the struct keeps it alive."""


Vector = POINTER(Array) * MAX_AXES


class DeviceInfo(Sized):
    _fields_ = (
        ("index", c_int64),
        ("name", c_char_p),
        ("platform", c_char_p),
        ("driver", c_char_p),
        ("kind", c_int32),
        ("float64", c_int32),
        ("compute_units", c_int64),
        ("memory", c_uint64),
        ("max_allocation", c_uint64),
        ("memory_in_use", c_uint64),
        ("compilations", c_int64),
        ("images", c_int32),
        ("read_write_images", c_int32),
    )


class ContextOptions(Sized):
    _fields_ = (("device_count", c_int64), ("devices", POINTER(c_int64)))


class GridOptions(Sized):
    _fields_ = (
        ("ndim", c_int64),
        ("shape", Counts),
        ("spacing", Lengths),
        ("origin", Lengths),
        ("bounds", c_double * 2 * MAX_AXES),
    )


class Boundary(Sized):
    _fields_ = (
        ("kind", c_int64),
        ("value", c_double),
        ("a", c_double),
        ("b", c_double),
        ("cells", c_int64),
        ("value_array", POINTER(Array)),
        ("a_array", POINTER(Array)),
        ("b_array", POINTER(Array)),
        ("velocity", Lengths),
        ("velocity_arrays", Vector),
    )


Sides = POINTER(Boundary) * (2 * MAX_AXES)


class FieldOptions(Sized):
    _fields_ = (
        ("dtype", c_int64),
        ("values", POINTER(Array)),
        ("boundary", POINTER(Boundary)),
        ("sides", Sides),
        ("storage", c_int64),
    )


class FieldInfo(Sized):
    _fields_ = (("dtype", c_int64), ("storage", c_int64))


class Box(Sized):
    _fields_ = (("start", Counts), ("shape", Counts))


class RenderOptions(Sized):
    _fields_ = (
        ("width", c_int64),
        ("height", c_int64),
        ("box", POINTER(Box)),
        ("orientation", c_int64),
        ("low", c_double),
        ("high", c_double),
        ("colormap", c_int64),
        ("color_count", c_int64),
        ("colors", c_void_p),
    )


class Rendering(Sized):
    _fields_ = (("low", c_double), ("high", c_double))


class TableInfo(Sized):
    _fields_ = (("rows", c_int64), ("columns", c_int64), ("values", c_void_p))


class Split(Sized):
    _fields_ = (("parts", Counts), ("share_count", c_int64), ("shares", POINTER(c_double)), ("box", POINTER(Box)))


class SplitInfo(Sized):
    _fields_ = (("rank", c_int64), ("ranks", c_int64), ("parts", Counts), ("start", Counts), ("shape", Counts))


class Tiling(Sized):
    _fields_ = (("steps", c_int64), ("tiles", Counts), ("block", Counts))


class HeatOptions(Sized):
    _fields_ = (
        ("diffusivity", c_double),
        ("conductivity", c_double),
        ("capacity", c_double),
        ("diffusivity_array", POINTER(Array)),
        ("conductivity_array", POINTER(Array)),
        ("capacity_array", POINTER(Array)),
        ("source", POINTER(Array)),
        ("power", POINTER(Array)),
        ("held", POINTER(Array)),
        ("dt", c_double),
        ("schedule", c_int64),
        ("tiling", POINTER(Tiling)),
    )


class WaveOptions(Sized):
    _fields_ = (
        ("velocity", c_double),
        ("velocity_array", POINTER(Array)),
        ("previous", POINTER(Array)),
        ("order", c_int64),
        ("dt", c_double),
        ("schedule", c_int64),
        ("tiling", POINTER(Tiling)),
        ("time_order", c_int64),
    )


class FluidOptions(Sized):
    _fields_ = (
        ("viscosity", c_double),
        ("viscosity_array", POINTER(Array)),
        ("dt", c_double),
        ("boundary", POINTER(Boundary)),
        ("sides", Sides),
        ("solid", POINTER(Array)),
        ("velocity", Vector),
        ("pressure", POINTER(Array)),
        ("body_force", Vector),
        ("density", c_double),
        ("smagorinsky", c_double),
        ("dtype", c_int64),
        ("schedule", c_int64),
        ("tiling", POINTER(Tiling)),
    )


class SolverInfo(Sized):
    _fields_ = (
        ("steps", c_int64),
        ("dt", c_double),
        ("time", c_double),
        ("memory", c_uint64),
        ("schedule", c_int64),
        ("tile_steps", c_int64),
        ("tiles", Counts),
        ("block", Counts),
        ("check_every", c_int64),
        ("time_order", c_int64),
        ("layers", c_int64 * 2 * MAX_AXES),
    )


class SourceOptions(Sized):
    _fields_ = (
        ("count", c_int64),
        ("positions", POINTER(Array)),
        ("samples", c_int64),
        ("wavelets", POINTER(Array)),
        ("field", c_void_p),
    )


class ReceiverOptions(Sized):
    _fields_ = (("count", c_int64), ("positions", POINTER(Array)), ("field", c_void_p))


Progress = CFUNCTYPE(c_int, c_void_p, c_int64, c_int64)


class TuneOptions(Sized):
    _fields_ = (
        ("seconds", c_double),
        ("cache", c_char_p),
        ("again", c_int64),
        ("progress", Progress),
        ("user", c_void_p),
    )


class Tuning(Sized):
    _fields_ = (("timed", c_int64), ("rejected", c_int64), ("speedup", c_double))


class SnapshotOptions(Sized):
    _fields_ = (
        ("steps", c_int64),
        ("every", c_int64),
        ("box", POINTER(Box)),
        ("field", c_void_p),
        ("field_count", c_int64),
        ("fields", POINTER(c_void_p)),
    )


class Snapshot(Sized):
    _fields_ = (
        ("values", c_void_p),
        ("dtype", c_int64),
        ("shape", Counts),
        ("step", c_int64),
        ("time", c_double),
        ("remaining", c_int64),
    )


class NamedField(Structure):
    _fields_ = (("name", c_char_p), ("field", c_void_p))


class Parameter(Structure):
    _fields_ = (("name", c_char_p), ("value", c_double))


class NamedArray(Structure):
    _fields_ = (("name", c_char_p), ("values", POINTER(Array)))


class RuleOptions(Sized):
    _fields_ = (
        ("code", c_char_p),
        ("stages", POINTER(c_char_p)),
        ("preamble", c_char_p),
        ("fields", POINTER(NamedField)),
        ("parameters", POINTER(Parameter)),
        ("previous", POINTER(NamedArray)),
        ("radius", c_int64),
        ("order", c_int64),
        ("dt", c_double),
        ("interpolation", c_int64),
        ("schedule", c_int64),
        ("tiling", POINTER(Tiling)),
    )


class FormulaOptions(Sized):
    _fields_ = (
        ("expression", c_char_p),
        ("preamble", c_char_p),
        ("fields", POINTER(NamedField)),
        ("parameters", POINTER(Parameter)),
        ("combine", c_char_p),
        ("identity", c_double),
    )


class UntilOptions(Sized):
    _fields_ = (
        ("tolerance", c_double),
        ("max_steps", c_int64),
        ("every", c_int64),
        ("reduction", POINTER(FormulaOptions)),
        ("progress", Progress),
        ("user", c_void_p),
    )


class Convergence(Sized):
    _fields_ = (("converged", c_int64), ("steps", c_int64), ("value", c_double))


class BuildInfo(Sized):
    _fields_ = (("source", c_char_p), ("options", c_char_p), ("log", c_char_p), ("kernel_count", c_int64))


class KernelInfo(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("group", Counts),
        ("largest_group", c_int64),
        ("group_multiple", c_int64),
        ("local_memory", c_uint64),
        ("private_memory", c_uint64),
    )


class ExportInfo(Sized):
    _fields_ = (("source", c_char_p), ("array_count", c_int64), ("launch_count", c_int64), ("most_steps", c_int64))


class ExportArray(Sized):
    _fields_ = (("name", c_char_p), ("dtype", c_int64), ("count", c_int64), ("offset", c_int64), ("pitch", Counts))


class ExportLaunch(Sized):
    _fields_ = (("kernel", c_char_p), ("grid", Counts), ("block", Counts), ("order", POINTER(c_int64)))


class BandwidthOptions(Sized):
    _fields_ = (
        ("traffic", c_int64),
        ("storage", c_int64),
        ("bytes", c_int64),
        ("item_bytes", c_int64),
        ("group", c_int64),
        ("pinned", c_int64),
    )


class Loan(Sized):
    _fields_ = (
        ("memory", c_void_p),
        ("storage", c_int64),
        ("dtype", c_int64),
        ("scale", c_double),
        ("offset", c_int64),
        ("pitch", Counts),
        ("corner", Counts),
        ("channels", c_int64),
        ("first_layer", c_int64),
    )


class SurveyOptions(Sized):
    _fields_ = (
        ("shots", c_int64),
        ("sources_per_shot", c_int64),
        ("sources", POINTER(Array)),
        ("receiver_count", c_int64),
        ("receiver_counts", POINTER(c_int64)),
        ("receivers", POINTER(Array)),
        ("wavelet_count", c_int64),
        ("wavelet_samples", c_int64),
        ("wavelets", POINTER(Array)),
        ("dt", c_double),
        ("order", c_int64),
        ("dtype", c_int64),
        ("boundary", POINTER(Boundary)),
        ("sides", Sides),
        ("sample_interval", c_double),
        ("samples", c_int64),
        ("start_time", c_double),
        ("max_velocity", c_double),
        ("memory", c_uint64),
        ("store_every", c_int64),
        ("schedule", c_int64),
        ("tiling", POINTER(Tiling)),
        ("wavelet_start", c_double),
        ("time_order", c_int64),
    )


class SurveyInfo(Sized):
    _fields_ = (
        ("samples", c_int64),
        ("sample_interval", c_double),
        ("start_time", c_double),
        ("steps", c_int64),
        ("memory", c_uint64),
        ("stored_steps", c_int64),
        ("checkpoints", c_int64),
        ("forward_steps", c_int64),
    )


class Shot(Sized):
    _fields_ = (
        ("number", c_int64),
        ("place", c_int64),
        ("receivers", c_int64),
        ("samples", c_int64),
        ("traces", POINTER(c_double)),
        ("misfit", c_double),
    )


ShotCallback = CFUNCTYPE(c_int, c_void_p, POINTER(Shot))


class Job(Sized):
    _fields_ = (
        ("velocity", POINTER(Array)),
        ("perturbation", POINTER(Array)),
        ("shot_count", c_int64),
        ("shots", POINTER(c_int64)),
        ("data", POINTER(Array)),
        ("read", ShotCallback),
        ("write", ShotCallback),
        ("misfit", ShotCallback),
        ("illumination", c_void_p),
        ("illumination_bytes", c_uint64),
        ("aperture", c_double),
        ("trace_spacing", c_double),
        ("progress", Progress),
        ("user", c_void_p),
    )
