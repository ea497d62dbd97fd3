"""One seismic shot, recorded along the surface. It writes shot.png.

Without a file, the model is one of dipping, faulted layers.
"""

import argparse
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import libstencil as st


def make_layers() -> NDArray[np.float32]:
    x, z = np.ogrid[:1200, :350]
    layer = (z + x / 30 + 12 * np.sin(x / 90) - 25 * (x > 640 + z)) // 55
    return np.where(z < 40, 1500, 1800 + 350 * layer).astype(np.float32)


def read_model(path: Path, width: int, depth: int) -> NDArray[np.float32]:
    raw = path.read_bytes()
    if len(raw) != 4 * width * depth:
        raise ValueError(f"{path} must hold {4 * width * depth} bytes for {width} x {depth} float32 values")
    return np.frombuffer(raw, "<f4").reshape(width, depth)


def run(velocity: NDArray[np.float32], h: float) -> None:
    slowest, fastest = float(velocity.min()), float(velocity.max())
    if not 0 < fastest < 100 * slowest:
        raise ValueError(f"the velocities span {slowest:g} to {fastest:g}: are they positive, and little-endian?")
    width, depth = velocity.shape
    p = st.Field(st.Grid(velocity.shape, spacing=h), boundary=st.Absorbing(20))
    wave = st.Wave(p, velocity=velocity)

    # Ten cells to a wavelength at the source, and time for echoes from the bottom.
    steps = int(6 * h * depth / (slowest + fastest) / wave.dt)
    wave.add_sources([h * (width - 1) / 2, 2 * h], st.ricker(velocity[width // 2, 0] / (10 * h), wave.dt, steps))
    line = wave.add_receivers([(h * x, 2 * h) for x in range(width)])

    wave.step(1)  # The driver finishes compiling in the first step.
    began = time.perf_counter()
    wave.step(steps * 2 // 5)
    snapshot, moment = p.read(), wave.time
    wave.step(steps - wave.steps)
    speed = velocity.size * (steps - 1) / (time.perf_counter() - began) / 1e9
    print(f"shot on {width} x {depth} for {steps} steps: {speed:.2f} billion cell updates a second")

    figure, (above, below) = plt.subplots(2, sharex=True, figsize=(11, 7), height_ratios=(1, 2), layout="constrained")
    extent = (0, h * width / 1000, h * depth / 1000, 0)
    model = above.imshow(velocity.T, cmap="YlGnBu", extent=extent, aspect="auto")
    strength = np.minimum(np.abs(snapshot.T) / (12 * np.abs(snapshot).mean()), 1)
    above.imshow(np.sign(snapshot.T), cmap="gray", alpha=strength, extent=extent, aspect="auto")
    above.set(title=f"The wave at {moment:.2f} s", ylabel="depth (km)")
    figure.colorbar(model, label="velocity (m/s)", pad=0.01)
    gather = (line.traces * np.arange(steps)).T  # Later arrivals are weaker, so they get a gain.
    clip = 4 * np.abs(gather).mean()
    below.imshow(gather, cmap="gray", vmin=-clip, vmax=clip, extent=(*extent[:2], wave.time, 0), aspect="auto")
    below.set(title="What the receivers heard", xlabel="distance (km)", ylabel="time (s)")
    figure.savefig("shot.png")
    print("wrote shot.png")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", nargs="?", type=Path, help="velocities in m/s: raw float32, with depth varying fastest")
parser.add_argument("width", nargs="?", type=int, help="in cells")
parser.add_argument("depth", nargs="?", type=int, help="in cells")
parser.add_argument("spacing", nargs="?", type=float, help="in metres")
options = parser.parse_args()
if options.model and options.spacing is None:
    parser.error("a model needs its width, depth and spacing")
try:
    if options.model:
        run(read_model(options.model, options.width, options.depth), options.spacing)
    else:
        run(make_layers(), 10)
except (OSError, ValueError, st.Error) as error:
    parser.exit(1, f"{error}\n")
