"""The structs and constants of the public headers, which the build generates, and Python's words for the constants."""

from __future__ import annotations

from ctypes import POINTER, c_double, c_int64

from . import _headers as h
from ._headers import *  # noqa: F403
from ._sized import Sized as Sized

DTYPES = {"float32": h.F32, "float64": h.F64, "uint8": h.U8, "int32": h.I32, "float16": h.F16}
SCHEDULES = {"auto": h.AUTO, "pointwise": h.POINTWISE, "wavefront": h.WAVEFRONT, "march": h.MARCH}
STORAGES = {"auto": h.ANY_STORAGE, "buffer": h.BUFFER, "image": h.IMAGE, "image_array": h.IMAGE_ARRAY}
TRAFFIC = {
    "copy": h.TRAFFIC_COPY,
    "read": h.TRAFFIC_READ,
    "write": h.TRAFFIC_WRITE,
    "upload": h.TRAFFIC_UPLOAD,
    "download": h.TRAFFIC_DOWNLOAD,
}
REDUCTIONS = {"sum": h.SUM, "mean": h.MEAN, "min": h.MIN, "max": h.MAX, "norm": h.NORM}
INTERPOLATIONS = {"sinc": h.SINC, "multilinear": h.MULTILINEAR}
RECORDINGS = {"peak": h.PEAK, "rms": h.RMS, "fourier": h.FOURIER}
SIGNALS = {"pressure": h.FACE_PRESSURE, "velocity": h.FACE_VELOCITY}
EQUATIONS = {"wave": h.WAVE_EQUATION, "elastic": h.ELASTIC_EQUATION, "maxwell": h.MAXWELL_EQUATION}
LANGUAGES = {"cuda": h.CUDA, "hip": h.HIP}
ORIENTATIONS = {"xy": h.ORIENT_XY, "depth": h.ORIENT_DEPTH, "matrix": h.ORIENT_MATRIX}
COLORMAPS = {"thermal": h.THERMAL, "diverging": h.DIVERGING, "gray": h.GRAY}
DEVICE_KINDS = {h.CPU: "cpu", h.GPU: "gpu", h.ACCELERATOR: "accelerator"}
MOST_PIXELS = 16384

Counts = c_int64 * h.MAX_AXES
Lengths = c_double * h.MAX_AXES
Vector = POINTER(h.Array) * h.MAX_AXES
Sides = POINTER(h.Boundary) * (2 * h.MAX_AXES)
