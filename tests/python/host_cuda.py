"""Builds tests/host_cuda, the stand-in for CUDA's driver, and compiles exports for it."""

import hashlib
import re
import runpy
import subprocess
from pathlib import Path
from types import SimpleNamespace

TESTS = Path(__file__).resolve().parents[1]
COMPILE = ["g++", "-std=c++17", "-shared", "-fPIC", "-ffp-contract=off", "-w"]

cuda = SimpleNamespace(**runpy.run_path(str(TESTS / "gpu/cuda_driver.py")))


def has_float16():
    return b"__FLT16_MAX__" in subprocess.check_output(["g++", "-x", "c++", "-dM", "-E", "/dev/null"])


class Host:
    def __init__(self, folder):
        self.folder = folder
        subprocess.run([*COMPILE, TESTS / "host_cuda/libcuda.cpp", "-ldl", "-o", folder / "libcuda.so.1"], check=True)
        self.driver = cuda.Driver(str(folder / "libcuda.so.1"))

    def compile(self, source):
        """Returns the image of a module that has the kernels which the top comment launches."""
        path = self.folder / f"{hashlib.sha256(source.encode()).hexdigest()}.so"
        entries = "".join(f"HOST_ENTRY({name})\n" for name in set(re.findall(r"(\w+)<<<", source)))
        command = [*COMPILE, "-Wno-narrowing", "-include", TESTS / "host_cuda/builtins.h", "-x", "c++", "-", "-o", path]
        if not path.exists():
            subprocess.run(command, input=source + entries, text=True, check=True)
        return bytes(path)

    def load(self, source):
        return cuda.Module(self.driver, self.compile(source))
