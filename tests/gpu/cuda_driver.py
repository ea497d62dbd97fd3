"""As much of CUDA's driver API as running an export takes, through ctypes."""

import contextlib
import ctypes
from ctypes import POINTER, c_char_p, c_int, c_longlong, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

import numpy as np

# As in cuda.h, which gives some names a suffix.
SIGNATURES = {
    "cuGetErrorName": [c_int, POINTER(c_char_p)],
    "cuInit": [c_uint],
    "cuDeviceGet": [POINTER(c_int), c_int],
    "cuDeviceGetName": [c_char_p, c_int, c_int],
    "cuDevicePrimaryCtxRetain": [POINTER(c_void_p), c_int],
    "cuCtxSetCurrent": [c_void_p],
    "cuCtxSynchronize": [],
    "cuModuleLoadData": [POINTER(c_void_p), c_char_p],
    "cuModuleUnload": [c_void_p],
    "cuModuleGetFunction": [POINTER(c_void_p), c_void_p, c_char_p],
    "cuMemAlloc_v2": [POINTER(c_uint64), c_size_t],
    "cuMemFree_v2": [c_uint64],
    "cuMemcpyHtoD_v2": [c_uint64, c_void_p, c_size_t],
    "cuMemcpyDtoH_v2": [c_void_p, c_uint64, c_size_t],
    "cuLaunchKernel": [c_void_p, *[c_uint] * 7, c_void_p, POINTER(c_void_p), POINTER(c_void_p)],
}
STUB_LIBRARY, NO_DEVICE, UNSUPPORTED_PTX_VERSION = 34, 100, 222


class NoDriverError(Exception):
    pass


class CudaError(Exception):
    def __init__(self, message, code):
        super().__init__(message)
        self.code = code


def open_library(name):
    """Some containers have the driver in a folder that the loader does not search."""
    for path in name, *Path("/usr/local/nvidia").glob(f"lib*/{Path(name).name}"):
        with contextlib.suppress(OSError):
            return ctypes.CDLL(str(path))
    raise NoDriverError(f"{name} cannot be loaded")


class Driver:
    """A CUDA device."""

    def __init__(self, library="libcuda.so.1", ordinal=0):
        self.library = open_library(library)
        for function, parameters in SIGNATURES.items():
            getattr(self.library, function).argtypes = parameters
        if self.library.cuInit(0) in (STUB_LIBRARY, NO_DEVICE):
            raise NoDriverError(f"{library} finds no device")
        device, name, self.context = c_int(), ctypes.create_string_buffer(256), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", device, ordinal)
        self.call("cuDeviceGetName", name, len(name), device)
        self.call("cuDevicePrimaryCtxRetain", self.context, device)
        self.device, self.name = device, name.value.decode()

    def call(self, function, *arguments):
        code, name = getattr(self.library, function)(*arguments), c_char_p()
        if code:
            self.library.cuGetErrorName(code, name)
            raise CudaError(f"{function} failed with {(name.value or b'error').decode()} ({code})", code)

    def enter(self):
        """OpenCL may have made a context of its own current."""
        self.call("cuCtxSetCurrent", self.context)


class Module(contextlib.ExitStack):
    """Compiled kernels, and memory for them. Closing it frees both."""

    def __init__(self, driver, image):
        super().__init__()
        self.driver, self.handle, self.kernels = driver, c_void_p(), {}
        driver.enter()
        driver.call("cuModuleLoadData", self.handle, image)
        self.callback(self.release, "cuModuleUnload", self.handle)

    def release(self, function, handle):
        self.driver.enter()
        self.driver.call(function, handle)

    def upload(self, values):
        address = c_uint64()
        self.driver.enter()
        self.driver.call("cuMemAlloc_v2", address, max(values.nbytes, 1))
        self.callback(self.release, "cuMemFree_v2", address)
        self.write(address, values)
        return address

    def write(self, address, values):
        values = np.ascontiguousarray(values)
        self.driver.enter()
        self.driver.call("cuMemcpyHtoD_v2", address, values.ctypes.data, values.nbytes)

    def read(self, address, shape, dtype):
        values = np.empty(shape, dtype)
        self.driver.enter()
        self.driver.call("cuMemcpyDtoH_v2", values.ctypes.data, address, values.nbytes)
        return values

    def launch(self, kernel, grid, block, arguments):
        """`arguments` are ctypes values. It does not wait."""
        if kernel not in self.kernels:
            found = c_void_p()
            self.driver.call("cuModuleGetFunction", found, self.handle, kernel.encode())
            self.kernels[kernel] = found
        pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        self.driver.call("cuLaunchKernel", self.kernels[kernel], *grid, *block, 0, None, pointers, None)


class ExportedSolver:
    """Goes on under CUDA from where `solver` is."""

    def __init__(self, module, solver, export):
        self.module, self.export, self.steps, self.shape = module, export, solver.steps, solver.grid.shape
        self.memory = [module.upload(export.read(index)) for index in range(len(export.arrays))]

    def step(self, steps):
        """Returns when they are done."""
        end = self.steps + steps
        self.module.driver.enter()
        while self.steps < end:
            count = min(end - self.steps, self.export.most_steps)
            for launch in self.export.launches:
                arguments = [*self.memory, c_longlong(self.steps), c_longlong(count)]
                self.module.launch(launch.kernel, launch.grid, launch.block, arguments)
                self.memory = [self.memory[n] for n in launch.order]
            self.steps += count
        self.module.driver.call("cuCtxSynchronize")

    def field(self, name):
        index = [array.name for array in self.export.arrays].index(name)
        array = self.export.arrays[index]
        values = self.module.read(self.memory[index], array.count, array.dtype)
        strides = [pitch * values.itemsize for pitch in array.pitch]
        return np.ndarray(self.shape, array.dtype, values, array.offset * values.itemsize, strides)
