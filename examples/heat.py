"""Heat spreads through a plate for 500 steps. It writes heat.png.

Without a file, this is CSC's test problem: a cold disc in a warm plate, between walls of four temperatures.
"""

import argparse
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

STEPS = 500


def run(path: Path | None) -> None:
    if path:
        start = st.read_table(path)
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

    u.plot(orientation="matrix").set_title(f"The temperature at t = {heat.time:g}")
    plt.savefig("heat.png")
    print("wrote heat.png")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("grid", nargs="?", type=Path, help="an insulated plate: a line of temperatures for each row")
grid = parser.parse_args().grid
try:
    run(grid)
except (OSError, st.Error) as error:
    parser.exit(1, f"{error}\n")
