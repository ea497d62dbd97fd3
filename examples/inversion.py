"""Full-waveform inversion with SciPy's L-BFGS-B, on every second cell of a model. It writes inversion.png.

The data is modelled first. Without a file, the model is one of faulted layers.
"""

import argparse
from pathlib import Path
from typing import Any

import earth
import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize

import libstencil as st


def run(fine: earth.Model, spacing: float, options: argparse.Namespace) -> None:
    smooth = earth.read_model(options.start, options)[0] if options.start else 1 / gaussian_filter(1 / fine, 12)
    true, h = fine[::2, ::2], 2 * spacing
    # The sea is known, and stays as it is.
    sea = earth.find_sea(true)
    start = np.where(sea, true, smooth[::2, ::2])
    width = len(true)
    slowest, fastest = 0.9 * float(true.min()), 1.05 * float(true.max())
    dt, frequency = 0.54 * h / fastest, float(true[0, 0]) / (14 * h)
    wavelet = st.ricker(frequency, dt, int((3 * h * float((1 / start).sum(1).mean()) + 2 / frequency) / dt))
    sources = [(h * x, h) for x in np.linspace(0, width - 1, 2 * options.shots + 1)[1::2]]
    receivers = [(h * x, h) for x in range(width)]
    grid = st.Grid(true.shape, spacing=h)
    survey = st.Survey(
        grid, sources, receivers, wavelet, dt, boundary=st.Absorbing(9), max_velocity=fastest, store_every=4
    )
    light = np.empty(grid.shape)
    data = survey.model(true)
    first, _ = survey.gradient(start, data, illumination=light)

    # The unknowns are scaled so that each moves the data about as much, however deep and dark its cell is.
    free = ~sea
    scale = (start**1.5 / np.sqrt(gaussian_filter(light, 3)))[free]
    scale *= 1000 / scale.mean()

    def model(x: NDArray[Any]) -> NDArray[Any]:
        velocity = start.astype(float)
        velocity[free] += scale * x
        return velocity

    def objective(x: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        misfit, gradient = survey.gradient(model(x), data)
        print(f"misfit {misfit / first:.4f}", flush=True)
        return misfit / first, scale * gradient[free] / first

    bounds = np.column_stack([(limit - start[free]) / scale for limit in (slowest, fastest)])
    settings = {"maxiter": options.iterations, "gtol": 0}
    result = minimize(objective, np.zeros(free.sum()), jac=True, method="L-BFGS-B", bounds=bounds, options=settings)
    found = model(result.x)
    errors = [np.sqrt(np.mean((velocity - true) ** 2)) for velocity in (start, found)]
    print(f"the misfit fell {1 / result.fun:.1f} times, and the error went from {errors[0]:.0f} to {errors[1]:.0f} m/s")

    figure, axes = plt.subplots(3, sharex=True, figsize=(11, 8), layout="constrained")
    titles = "The start", f"After {result.nit} iterations", "The true velocity"
    for panel, velocity, title in zip(axes, (start, found, true), titles, strict=True):
        shown = earth.draw(panel, velocity, h, title, cmap="turbo", vmin=true.min(), vmax=true.max())
    axes[2].set(xlabel="distance (km)")
    figure.colorbar(shown, ax=axes, label="velocity (m/s)", pad=0.01, aspect=50)
    figure.savefig("inversion.png")
    print("wrote inversion.png")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--start", type=Path, help="the first model, in the same form (default: the true one, smoothed)")
parser.add_argument("--shots", type=int, default=16, help="default: 16")
parser.add_argument("--iterations", type=int, default=30, help="default: 30")
earth.main(parser, run, coarsen=3)
