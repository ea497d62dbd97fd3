"""Builds libstencil, tests and measures it on this machine's best device through each back end, and writes one report.

It needs no network, only what tests/gpu/bundle has put in build/bundle. The report grows as the work goes on, so it
keeps whatever finished.
"""

import argparse
import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUNDLE = ROOT / "build/bundle"
WORK = ROOT / "build/gpu"
SITE = WORK / "site"

PYTHON = [sys.executable, "-u"]
MESON = [*PYTHON, "-m", "mesonbuild.mesonmain"]
SOLO = [*PYTHON, "tests/bench/solo.py", "--pairs", "3"]
CONFORMANCE = [
    f"tests/python/test_{name}.py"
    for name in (
        "conformance",
        "properties",
        "float16",
        "images",
        "snapshots",
        "stencils",
        "random_stencils",
        "formulas",
        "fluid_schedules",
        "march",
        "quiet",
    )
]
BACKENDS = {"opencl": "OpenCL", "cuda": "CUDA"}
TAKEN = "import libstencil as st; device = st.Context().devices[0]; print(device.kind, device)"


def parts(backends):
    """Each part's title, share of the time, back end and commands. What one leaves unused goes to the later ones."""
    workers = str(min(len(os.sched_getaffinity(0)), 16))
    pytest = [*PYTHON, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "-m", "not full", "-n", workers]
    first = backends[0]
    foremost = [
        (f"{title} through {BACKENDS[backend]}", 14 if backend == first else 9, backend, [command])
        for backend in backends
        for title, command in [
            ("Tests of the defaults", [*pytest, "tests/python/gpu_defaults.py"]),
            ("Shares of the copy bound", [*PYTHON, "tests/gpu/shares.py"]),
        ]
    ]
    # Some of the C tests call OpenCL themselves.
    c_tests = [["ninja", "--quiet", "-C", WORK / "c"], [*MESON, "test", "-C", WORK / "c", "--print-errorlogs"]]
    frameworks = [*pytest, "-n", "0", "tests/python/with_frameworks.py"]
    others = ["image", "image_array", "float16", "pointwise", "snapshots"]
    return [
        *foremost,
        *[("Tests in C", 8, first, c_tests)] * (first == "opencl"),
        *((f"Tests of conformance through {BACKENDS[each]}", 20, each, [pytest + CONFORMANCE]) for each in backends),
        *[("Tests with PyTorch, CuPy and JAX", 6, "cuda", [frameworks])] * ("cuda" in backends),
        ("Benchmarks", 3, first, [SOLO]),
        ("Fluids", 2, first, [[*PYTHON, "tests/bench/fluid_solo.py", "--pairs", "3"]]),
        ("CUDA export", 3, first, [[*PYTHON, "tests/gpu/cuda_export.py", BUNDLE / "ptx"]]),
        ("Bandwidth", 4, first, [[*PYTHON, "-m", "libstencil", "bandwidth"]]),
        ("Tuner", 6, first, [[*SOLO, "--against", "tuned", "--seconds", "15"]]),
        ("Other settings", 6, first, [[*SOLO, "--against", *others]]),
    ]


def find_backends(report):
    """Those that reach a GPU, or else those that reach anything. STENCIL_BACKEND keeps it to one."""
    kinds = {}
    report.write("\n## Devices\n")
    for backend in [os.environ["STENCIL_BACKEND"].lower()] if os.environ.get("STENCIL_BACKEND") else BACKENDS:
        settings = os.environ | {"STENCIL_BACKEND": backend}
        try:
            found = subprocess.run([*PYTHON, "-c", TAKEN], env=settings, capture_output=True, text=True, timeout=60)
            said = (found.stderr if found.returncode else found.stdout).strip().rpartition("\n")[2]
            kinds |= {} if found.returncode else {backend: said.split()[0]}
        except subprocess.TimeoutExpired:
            said = "no answer within a minute"
        report.write(f"\n- {BACKENDS.get(backend, backend)}: {said}\n")
    return [backend for backend, kind in kinds.items() if kind == "gpu"] or list(kinds)


def put_first(variable, *folders):
    os.environ[variable] = os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(variable)]))


def unpack():
    """A NumPy for another version of Python is left out, so that the machine's own can serve."""
    shutil.rmtree(WORK, ignore_errors=True)
    for wheel in (BUNDLE / "wheels").glob("*.whl"):
        if not wheel.name.startswith("numpy") or f"-cp3{sys.version_info.minor}-" in wheel.name:
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(SITE)
    shutil.copytree(BUNDLE / "bin", WORK / "bin")
    shutil.copy(next(SITE.glob("ninja-*.data/scripts/ninja")), WORK / "bin")
    for program in (WORK / "bin").iterdir():
        program.chmod(0o755)
    shutil.copytree(ROOT / "python/libstencil", SITE / "libstencil", ignore=shutil.ignore_patterns("*.so"))
    subprocess.run([sys.executable, ROOT / "tools/structs.py", SITE / "libstencil"], check=True)
    (SITE / "libstencil/libstencil.so").symlink_to(WORK / "c/lib/libstencil.so")
    os.environ.setdefault("STENCIL_CUDA_CACHE", str(WORK / "kernels"))
    put_first("PATH", WORK / "bin")
    put_first("PYTHONPATH", SITE)
    put_first("LD_LIBRARY_PATH", BUNDLE / "lib")
    put_first("PKG_CONFIG_PATH", BUNDLE / "lib/pkgconfig")


def register_drivers():
    """Containers often have NVIDIA's driver without the file that names it to the loader."""
    if "OCL_ICD_VENDORS" in os.environ:
        return
    vendors = WORK / "vendors"
    vendors.mkdir()
    names = {path.read_text().strip() for path in Path("/etc/OpenCL/vendors").glob("*.icd")}
    if not any("nvidia" in name for name in names):
        found = [*Path("/usr/local/nvidia").glob("lib*/libnvidia-opencl.so.1"), "libnvidia-opencl.so.1"]
        names.add(str(found[0]))
    for number, name in enumerate(sorted(names)):
        (vendors / f"{number}.icd").write_text(name + "\n")
    os.environ["OCL_ICD_VENDORS"] = str(vendors)


def stop(process):
    """An interruption lets tests and tools print what they have."""
    for how in signal.SIGINT, signal.SIGKILL:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, how)
            process.wait(4)


def section(report, title, seconds, *commands):
    """Runs the commands with their output in the report, and returns "passed", "failed" or "cut short"."""
    print(f"{title}: ", end="", flush=True)
    report.write(f"\n## {title}\n\n```\n")
    began, outcome = time.monotonic(), "passed"
    for command in commands:
        process = subprocess.Popen(command, cwd=ROOT, stdout=report, stderr=report, start_new_session=True)
        try:
            outcome = "failed" if process.wait(began + seconds - time.monotonic()) else "passed"
        except subprocess.TimeoutExpired:
            outcome = "cut short"
        finally:
            stop(process)
        if outcome != "passed":
            break
    ending = f"{outcome} after {time.monotonic() - began:.0f} s"
    report.write(f"\n```\n\n{ending.capitalize()}.\n")
    print(ending, flush=True)
    return outcome


def work(report, deadline):
    report.write(f"# libstencil on one device, {time.strftime('%Y-%m-%d')}\n")
    options = ["--wrap-mode=nodownload", "-Dtests=enabled", "-Dexamples=disabled", "-Ddefault_library=shared"]
    version = re.search(r"version: '([\d.]+)'", (ROOT / "meson.build").read_text())[1]
    # The C tests are built later, so that the first results come sooner.
    build = (
        [*MESON, "setup", WORK / "c", *options],
        ["ninja", "--quiet", "-C", WORK / "c", f"lib/libstencil.so.{version}"],
    )
    if section(report, "Build", deadline - time.monotonic(), *build) != "passed":
        return False
    if not (backends := find_backends(report)):
        print("Devices: none was found")
        return False
    succeeded, left = True, parts(backends)
    while left:
        seconds = (deadline - time.monotonic()) * left[0][1] / sum(part[1] for part in left)
        title, _, os.environ["STENCIL_BACKEND"], commands = left.pop(0)
        outcome = section(report, title, seconds, *commands)
        # A measurement may be cut short, but a test that did not end has shown nothing.
        succeeded &= outcome == "passed" or (outcome == "cut short" and not title.startswith("Tests"))
    return succeeded


def main():
    parser = argparse.ArgumentParser(prog="tests/gpu/run", description=__doc__)
    parser.add_argument(
        "report", nargs="?", type=Path, default=ROOT / "build/gpu-report.md", help="default: build/gpu-report.md"
    )
    parser.add_argument("--minutes", type=float, default=8, help="the time for all of it (default: 8)")
    options = parser.parse_args()
    if not (BUNDLE / "wheels").is_dir():
        parser.error("build/bundle is missing: make it with tests/gpu/bundle, on a machine with a network")
    if not options.report.parent.is_dir():
        parser.error(f"cannot write {options.report}: there is no folder {options.report.parent}")
    # The last part may take a few seconds to stop.
    deadline = time.monotonic() + 60 * options.minutes - 10
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(f"stopped, with what had finished in {options.report}"))
    unpack()
    register_drivers()
    with options.report.open("w", buffering=1, encoding="utf-8") as report:
        succeeded = work(report, deadline)
    print(f"The report is in {options.report}")
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
