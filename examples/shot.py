"""One seismic shot, recorded along the surface. It writes shot.png.

Without a file, the model is one of dipping, faulted layers.
"""

import argparse
import time

import earth
import matplotlib.pyplot as plt
import numpy as np

import libstencil as st


def run(velocity: earth.Model, h: float, _: argparse.Namespace) -> None:
    slowest, fastest = float(velocity.min()), float(velocity.max())
    width, depth = velocity.shape
    p = st.Field(st.Grid(velocity.shape, spacing=h), boundary=st.Absorbing())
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


earth.main(argparse.ArgumentParser(description=__doc__), run, coarsen=1)
