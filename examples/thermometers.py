"""Finds a flaw and a better metal in a plate, from sixteen thermometers. It writes thermometers.png.

Nine heaters fire in turn. One recording and one gradient give the misfit's slope by every cell's conductivity.
"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize

import libstencil as st

CELLS, SIDE, STEEL, PULSE = 40, 0.1, 20.0, 250
grid = st.Grid.from_bounds((0, SIDE), (CELLS, CELLS))
x, y = grid.coordinates()
flaw, insert = (np.exp(-((np.hypot(x - a, y - b) / 0.014) ** 4)) for a, b in [(0.035, 0.06), (0.068, 0.036)])
true = STEEL * 3.0 ** (insert - flaw)

u = st.Field(grid, boundary=st.Dirichlet(0))  # In kelvins above the frame's temperature.
heat = st.Heat(u, conductivity=true, capacity=3.6e6, dt=0.04)
heaters = SIDE * np.array([(a, b) for a in (0.17, 0.5, 0.83) for b in (0.17, 0.5, 0.83)])
heat.add_sources(heaters, 2000 * np.eye(len(heaters)).repeat(PULSE, axis=1))
probes = heat.add_receivers(SIDE * np.array([(a, b) for a in np.arange(1, 5) / 5 for b in np.arange(1, 5) / 5]))
STEPS = (len(heaters) + 2) * PULSE
heat.step(STEPS)
measured = probes.traces + np.random.default_rng(0).normal(0, 0.01, (len(probes), STEPS))


def conductivity(unknowns: NDArray[Any]) -> NDArray[Any]:
    """It is smooth, and within four times the steel's either way, which keeps the steps stable."""
    values: NDArray[Any] = STEEL * 4 ** np.tanh(gaussian_filter(unknowns.reshape(grid.shape), 2))
    return values


def objective(unknowns: NDArray[Any]) -> tuple[float, NDArray[Any]]:
    k = conductivity(unknowns)
    heat.reset()
    u.write(0)
    heat.set(conductivity=k)
    tape = heat.record(STEPS)
    residuals = probes.traces - measured
    by_k = tape.gradient({probes: residuals}, wrt="conductivity")["conductivity"]
    slope = k * np.log(4) * (1 - (np.log(k / STEEL) / np.log(4)) ** 2)
    return float((residuals**2).sum() / 2), gaussian_filter(by_k * slope, 2).ravel()


result = minimize(objective, np.zeros(CELLS**2), jac=True, method="L-BFGS-B", options={"maxiter": 60})
found = conductivity(result.x)
before, after = (np.sqrt(np.mean((k - true) ** 2)) for k in (STEEL, found))
print(f"the readings fit to {np.sqrt(2 * result.fun / measured.size):.4f} K, with a noise of 0.01 K")
print(f"the error went from {before:.2f} to {after:.2f} W/m/K")

figure, panels = plt.subplots(1, 2, sharey=True, figsize=(9, 4.2), layout="constrained")
for panel, k, title in zip(panels, (true, found), ("The plate", f"After {result.nit} iterations"), strict=True):
    shown = panel.imshow(k.T, "RdBu_r", "log", vmin=STEEL / 3, vmax=STEEL * 3, origin="lower", extent=(0, 100, 0, 100))
    panel.plot(*1000 * probes.positions.T, "k.", label="thermometer")
    panel.plot(*1000 * heaters.T, "kx", label="heater")
    panel.set(title=title, xlabel="mm")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
figure.colorbar(shown, ax=panels, label="conductivity (W/m/K)", ticks=(7, 10, 20, 40, 60), format="%d").minorticks_off()
figure.savefig("thermometers.png")
print("wrote thermometers.png")
