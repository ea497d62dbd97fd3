"""Times a yardstick, march.cl: a bare wave and heat on padded arrays, which is OpenCL C and CUDA at once.

Each kernel takes its arrays, for heat a rate, the first cell's place and the count of planes. ROW and PLANE are the
pitches. Places and pitches count 16 bytes, and a group is 16 x 16.
"""

import ctypes as ct
import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from cuda_driver import Driver, Module

import libstencil as st

PAD = 8
QUEUE_CONTEXT, READ_WRITE_COPY, COMPUTE_CAPABILITY = 0x1090, 1 | 32, (75, 76)
# For each kernel: its arrays, the rows and columns that a group keeps, and the steps of a launch.
KERNELS = {"wave": (3, 16, 64, 1), "heat": (2, 24, 56, 4)}


def checked(code: int, what: str) -> None:
    if code:
        raise RuntimeError(f"{what} failed with {code}")


class ThroughCuda:
    def __init__(self, context: st.Context, source: str) -> None:
        # The library has loaded the NVRTC that suits this driver.
        paths = (line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines())
        nvrtc = ct.CDLL(os.environ.get("STENCIL_NVRTC") or next(path for path in paths if "libnvrtc.so" in path))
        program = ct.c_void_p()
        driver, numbers, size = Driver(ordinal=context.devices[0].index), [ct.c_int(), ct.c_int()], ct.c_size_t()
        for number, attribute in zip(numbers, COMPUTE_CAPABILITY, strict=True):
            checked(driver.library.cuDeviceGetAttribute(ct.byref(number), attribute, driver.device), "the architecture")
        options = [f"-arch=sm_{numbers[0].value}{numbers[1].value}".encode(), b"-fmad=false", b"-ftz=true"]
        checked(nvrtc.nvrtcCreateProgram(ct.byref(program), source.encode(), b"probe", 0, None, None), "NVRTC")
        checked(nvrtc.nvrtcCompileProgram(program, 3, (ct.c_char_p * 3)(*options)), "NVRTC")
        nvrtc.nvrtcGetCUBINSize(program, ct.byref(size))
        nvrtc.nvrtcGetCUBIN(program, cubin := ct.create_string_buffer(size.value))
        self.module = Module(driver, cubin.raw)
        self.upload = self.module.upload

    def launch(self, name: str, groups: tuple[int, int], arguments: list[Any]) -> None:
        self.module.launch(name, (*groups, 1), (16, 16, 1), arguments)

    def finish(self) -> None:
        self.module.driver.call("cuCtxSynchronize")


class ThroughOpenCL:
    def __init__(self, context: st.Context, source: str) -> None:
        self.cl, self.owner, self.context = ct.CDLL("libOpenCL.so.1"), context, ct.c_void_p()
        self.queue = ct.c_void_p(st.opencl.queue_of(context))
        code = self.cl.clGetCommandQueueInfo(self.queue, QUEUE_CONTEXT, ct.c_size_t(8), ct.byref(self.context), None)
        checked(code, "clGetCommandQueueInfo")
        program = self.create("ProgramWithSource", self.context, 1, ct.byref(ct.c_char_p(source.encode())), None)
        checked(self.cl.clBuildProgram(program, 0, None, b"-w -cl-denorms-are-zero", None, None), "clBuildProgram")
        self.kernels = {name: self.create("Kernel", program, name.encode()) for name in KERNELS}

    def create(self, kind: str, *arguments: Any) -> ct.c_void_p:
        function, code = getattr(self.cl, f"clCreate{kind}"), ct.c_int()
        function.restype = ct.c_void_p
        made = function(*arguments, ct.byref(code))
        checked(code.value, f"clCreate{kind}")
        return ct.c_void_p(made)

    def upload(self, values: Any) -> ct.c_void_p:
        copied = ct.c_uint64(READ_WRITE_COPY)
        return self.create("Buffer", self.context, copied, ct.c_size_t(values.nbytes), ct.c_void_p(values.ctypes.data))

    def launch(self, name: str, groups: tuple[int, int], arguments: list[Any]) -> None:
        kernel, sizes = self.kernels[name], ct.c_size_t * 2
        for index, value in enumerate(arguments):
            checked(self.cl.clSetKernelArg(kernel, index, ct.c_size_t(ct.sizeof(value)), ct.byref(value)), name)
        items = sizes(16 * groups[0], 16 * groups[1])
        checked(self.cl.clEnqueueNDRangeKernel(self.queue, kernel, 2, None, items, sizes(16, 16), 0, None, None), name)

    def finish(self) -> None:
        checked(self.cl.clFinish(self.queue), "clFinish")


def prepare(path: Path, shape: tuple[int, int, int], launches: int) -> Callable[[str], float]:
    """Returns what times a kernel, in updates a second. `shape` is a multiple of (18, 48, 448)."""
    padded, context = [length + 2 * PAD for length in shape], st.Context()
    row, plane = padded[2] // 4, padded[1] * padded[2] // 4
    through = ThroughCuda if context.devices[0].backend == "cuda" else ThroughOpenCL
    device = through(context, f"#define ROW {row}\n#define PLANE {plane}\n{path.read_text()}")
    values = np.full(padded, 0.1, "float32")
    arrays = [device.upload(values) for _ in range(3)]

    def rate(name: str) -> float:
        count, rows, columns, steps = KERNELS[name]
        numbers = [ct.c_float(0.1)] * (name == "heat") + [ct.c_int(PAD * (plane + row) + PAD // 4), ct.c_int(shape[0])]
        for timed in 1, launches:
            began = time.perf_counter()
            for _ in range(timed):
                device.launch(name, (shape[2] // columns, shape[1] // rows), arrays[:count] + numbers)
            device.finish()
        return launches * steps * math.prod(shape) / (time.perf_counter() - began)

    return rate
