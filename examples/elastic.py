"""An explosion in the sea, heard by geophones on its floor. It writes elastic.png.

Without a file, the model is one of dipping, faulted layers.
"""

import argparse

import earth
import matplotlib.pyplot as plt
import numpy as np

import libstencil as st


def run(medium: dict[str, earth.Model], h: float, _: argparse.Namespace) -> None:
    width = len(medium["vp"])
    sides: list[st.Boundary | tuple[st.Boundary, st.Boundary]] = [st.Absorbing(), (st.FreeSurface(), st.Absorbing())]
    grid = st.Grid(medium["vp"].shape, spacing=h)
    solid = st.Elastic(grid, vp=medium["vp"], vs=medium["vs"], density=medium["density"], boundary=sides)
    # Eight cells to the slowest wave's length at the peak frequency.
    speeds = np.where(medium["vs"] > 0, medium["vs"], medium["vp"])
    steps = round(6 / solid.dt)
    solid.add_sources(
        [h * width / 2, 2 * h], st.ricker(min(speeds.min() / (8 * h), 8), solid.dt, steps), field="pressure"
    )
    floor = [(h * x, h * (np.argmax(medium["vs"][x] > 0) + 1)) for x in range(0, width, 2)]
    lines = {name: solid.add_receivers(floor, field=name) for name in ("v0", "v1")}
    solid.step(steps * 2 // 5)
    snapshot, moment = solid.fields["v1"].read(), solid.time
    solid.step(steps - solid.steps)
    print(f"elastic shot on {width} x {grid.shape[1]} for {steps} steps")

    figure, panels = plt.subplot_mosaic(
        [["model", "model"], ["v0", "v1"]], figsize=(11, 7), height_ratios=(1, 2), layout="constrained"
    )
    figure.colorbar(earth.draw(panels["model"], medium["vs"], h, "", cmap="YlGnBu"), label="vs (m/s)", pad=0.01)
    strength = np.minimum(np.abs(snapshot.T) / (12 * np.abs(snapshot).mean()), 1)
    earth.draw(
        panels["model"], np.sign(snapshot), h, f"The vertical velocity at {moment:.2f} s", cmap="gray", alpha=strength
    )
    for (name, line), title in zip(lines.items(), ("Horizontal", "Vertical"), strict=True):
        gather = (line.traces * line.times).T  # Later arrivals are weaker, so they get a gain.
        clip, extent = 8 * np.abs(gather).mean(), (0, h * width / 1000, solid.time, 0)
        panels[name].imshow(gather, cmap="gray", vmin=-clip, vmax=clip, extent=extent, aspect="auto")
        panels[name].set(title=f"{title} geophones on the sea floor", xlabel="distance (km)", ylabel="time (s)")
    figure.savefig("elastic.png")
    print("wrote elastic.png")


earth.elastic_main(argparse.ArgumentParser(description=__doc__), run)
