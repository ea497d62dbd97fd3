"""python -m libstencil: the devices, a demonstration, and the bandwidth tool."""

from __future__ import annotations

import argparse
import re
import sys
import time
from pathlib import Path

import numpy as np

import libstencil as st

from . import bandwidth
from ._diagnosis import diagnose, unlisted_drivers
from ._pictures import png


def _fault_of(device: st.Device) -> str:
    try:
        st.Context(devices=device)
    except st.Error as error:
        return f", where it cannot be opened: {error}"
    return ""


def _list_devices() -> None:
    devices = st.devices()
    print(f"libstencil {st.__version__}")
    for device in devices:
        print(f"{device.index}: {device.name}")
        print(f"   {device.kind}, {device.compute_units} compute units, {device.memory / 2**30:.1f} GiB", end="")
        print(f", of which {device.max_allocation / 2**30:.1f} in one array")
        print(f"   {device.platform}, driver {device.driver}; has {', '.join(sorted(device.capabilities))}")
        if device.backend == "cuda":
            print(f"   through CUDA{_fault_of(device)}")
    print(
        f"The default is device {st.Context().devices[0].index}. STENCIL_DEVICE chooses another, by index or by name."
    )
    if all(device.kind != "gpu" for device in devices):
        sys.stdout.writelines(f"{hint}\n" for hint in unlisted_drivers())


def _demonstrate(output: Path) -> None:
    grid = st.Grid.from_bounds([(0, 3), (-1, 1)], (1500, 1000))
    x, y = grid.coordinates()
    # Luneburg's lens brings a plane wave to a point on its rim.
    velocity = 1 / np.sqrt(2 - np.minimum(((x - 1.5) ** 2 + y**2) / 0.6**2, 1))
    u = st.Field(grid, boundary=st.Absorbing())
    wave = st.Wave(u, velocity=velocity)
    times = np.arange(round(4 / wave.dt)) * wave.dt
    across = y[0, 100:-100]
    taper = np.minimum((0.8 - np.abs(across)) / 0.3, 1)
    wavelets = np.outer(taper, np.minimum(4 * times, 1) * np.sin(2 * np.pi * 12 * times))
    wave.add_sources([(x[0, 0], place) for place in across], wavelets)
    print(f"A wave crosses a lens on {grid.shape[0]} x {grid.shape[1]} cells, on {grid.context.devices[0].name}")
    wave.step(1)
    began = time.perf_counter()
    wave.step(len(times) - 1, progress=sys.stderr.isatty())
    rate = velocity.size * (len(times) - 1) / (time.perf_counter() - began) / 1e9
    print(f"{len(times)} steps, at {rate:.2f} billion cell updates a second")
    output.write_bytes(png(u.render(width=900, colormap="diverging", limits=(-u.max() / 2, u.max() / 2))))
    print(f"wrote {output}")


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m libstencil", description="Without a command, it lists the devices."
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    commands.add_parser("devices", help="list the devices, or explain why there are none")
    demo = commands.add_parser("demo", help="send a wave through a lens, time it, and write its picture")
    demo.add_argument("--output", type=Path, default=Path("demo.png"), metavar="FILE", help="default: demo.png")
    commands.add_parser("bandwidth", add_help=False, help="measure how fast a device moves memory")
    options, others = parser.parse_known_args()
    if options.command == "bandwidth":
        return bandwidth.main(others)
    parser.parse_args()
    if options.command == "demo" and not options.output.parent.is_dir():
        parser.error(f"cannot write {options.output}: there is no folder {options.output.parent}")
    try:
        return _demonstrate(options.output) if options.command == "demo" else _list_devices()
    except st.NoDeviceError as error:
        # The message is enough when the cause is the loader or PoCL's cache, or lies with CUDA.
        known = re.search("OpenCL loader|POCL_CACHE_DIR|CUDA|NVRTC", str(error))
        sys.exit("\n".join([str(error), *([] if known else diagnose())]))
    except (st.Error, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
