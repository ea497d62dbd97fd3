"""Heat spreads through a plate for 500 steps. It writes heat.png.

Without a file, this is CSC's test problem: a cold disc in a warm plate, between walls of four temperatures.
"""

import argparse
import re
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import libstencil as st

STEPS = 500


def read_grid(path: Path) -> NDArray[np.float64]:
    lines = path.read_text(encoding="utf-8-sig").strip().splitlines()
    values = np.loadtxt(lines, ndmin=2)
    stated = lines and re.fullmatch(r"#\s*(\d+)\s+(\d+)\s*", lines[0])
    if stated and tuple(map(int, stated.groups())) != values.shape:
        raise ValueError(f"it says {stated[1]} x {stated[2]} values, but holds {values.shape[0]} x {values.shape[1]}")
    if not np.isfinite(values).all():
        raise ValueError(f"row {np.argwhere(~np.isfinite(values))[0, 0] + 1} holds NaN or an infinity")
    return values


def run(path: Path | None) -> None:
    if path:
        start = read_grid(path)
        u = st.Field(st.Grid(start.shape, spacing=0.01), start, dtype="float64", boundary=st.Neumann(0))
    else:
        i, j = np.ogrid[:2000, :2000]
        start = np.where(np.hypot(i - 998, j - 998) < 2000 / 6, 5.0, 65.0)
        walls = [(st.Fixed(85), st.Fixed(5)), (st.Fixed(20), st.Fixed(70))]
        u = st.Field(st.Grid(start.shape, spacing=0.01), start, dtype="float64", boundary=walls)
    heat = st.Heat(u, diffusivity=0.5, dt=5e-5)

    heat.step(1)  # The driver finishes compiling in the first step.
    began = time.perf_counter()
    heat.step(STEPS - 1)
    speed = start.size * (STEPS - 1) / (time.perf_counter() - began) / 1e9
    print(f"heat on {u.shape[0]} x {u.shape[1]} in float64: {speed:.2f} billion cell updates a second")
    print(f"after {STEPS} steps: mean {u.mean():.6f}, from {u.min():.6f} to {u.max():.6f}")

    figure, panels = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
    (top, bottom), (left, right) = u.grid.bounds
    low, high = min(start.min(), u.min()), max(start.max(), u.max())
    for panel, values, moment in zip(panels, (start, u.read()), (0, heat.time), strict=True):
        image = panel.imshow(values, cmap="inferno", vmin=low, vmax=high, extent=(left, right, bottom, top))
        panel.set_title(f"t = {moment:g}")
    figure.colorbar(image, ax=panels, label="temperature")
    figure.savefig("heat.png")
    print("wrote heat.png")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("grid", nargs="?", type=Path, help="an insulated plate: a line of temperatures for each row")
grid = parser.parse_args().grid
try:
    run(grid)
except (OSError, ValueError, st.Error) as error:
    parser.exit(1, f"{grid or 'heat'}: {error}\n")
