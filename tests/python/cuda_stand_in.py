"""Builds tests/host_cuda/driver, on which the CUDA back end runs without a GPU.

As a command, it runs its arguments there: python tests/python/cuda_stand_in.py pytest tests/python/test_heat.py
"""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "tests/host_cuda/driver"
BUILT = ROOT / "build/host_cuda"
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
COMPILE = ["g++", "-std=c++17", "-fPIC", "-O1", "-frounding-math", "-ffp-contract=off", f"-I{TOOLKIT / 'include'}"]


def find_nvrtc() -> Path | None:
    return next(TOOLKIT.glob("lib*/libnvrtc.so.[0-9][0-9]"), None)


def lack() -> str | None:
    """Why it cannot be built."""
    if not shutil.which("g++"):
        return "the stand-in for CUDA's driver needs g++"
    if not (find_nvrtc() and all((TOOLKIT / "include" / name).exists() for name in ("cuda.h", "nvrtc.h"))):
        return f"the stand-in for CUDA's driver needs NVRTC, cuda.h and nvrtc.h in {TOOLKIT}, or in CUDA_HOME"
    return None


def _make(target: Path, inputs: list[Path], *options: str) -> Path:
    if not target.exists() or any(each.stat().st_mtime > target.stat().st_mtime for each in inputs):
        sources = [each for each in inputs if each.suffix != ".h"]
        subprocess.run([*COMPILE, *sources, *options, "-o", target], check=True)
    return target


def build() -> dict[str, str]:
    """Returns the variables that put a process on the stand-in."""
    BUILT.mkdir(parents=True, exist_ok=True)
    headers, nvrtc = list(SOURCES.glob("*.h")), find_nvrtc()
    assert nvrtc
    with (BUILT / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        sources = [each for each in SOURCES.glob("*.cpp") if each.stem != "nvrtc"]
        objects = [_make(BUILT / f"{each.stem}.o", [each, *headers], "-c") for each in sources]
        _make(BUILT / "libcuda.so.1", objects, "-shared", "-Wl,-Bsymbolic,-soname,libcuda.so.1")
        linked = ["-shared", str(nvrtc), f"-Wl,-rpath,{nvrtc.parent}", "-ldl"]
        compiler = _make(BUILT / "nvrtc_with_ptx.so", [SOURCES / "nvrtc.cpp", *headers], *linked)
    return {
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, [str(BUILT), os.environ.get("LD_LIBRARY_PATH")])),
        "STENCIL_BACKEND": "cuda",
        "STENCIL_DEVICE": "",
        "STENCIL_NVRTC": str(compiler),
        "STENCIL_CUDA_CACHE": str(BUILT / "cache"),
    }


if __name__ == "__main__":
    if reason := lack():
        sys.exit(reason)
    os.execvpe(sys.argv[1], sys.argv[1:], os.environ | build())
