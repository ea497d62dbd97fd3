"""Elastic full-waveform inversion for vp and vs, on every fourth cell of a model. It writes elastic_inversion.png.

Explosions in the sea are heard by geophones on its floor. The sea and the density are known. The data is modelled
first, and the softest sediments are stiffened to what the coarse grid can carry. Without a file, the model is one of
faulted layers.
"""

import argparse
from typing import Any

import earth
import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize

import libstencil as st

SPEEDS = "vp", "vs"
SLOWEST = 900.0


class Line:
    """One solver, which takes the shots in turn."""

    def __init__(self, medium: dict[str, earth.Model], h: float, shots: int) -> None:
        vp, vs, density = (medium[name] for name in (*SPEEDS, "density"))
        sides = st.Absorbing(10)
        dt, frequency = 0.4 * h / float(vp.max()), SLOWEST / (10 * h)
        self.solid = st.Elastic(st.Grid(vp.shape, spacing=h), vp=vp, vs=vs, density=density, boundary=sides, dt=dt)
        floor = [(h * x, h * float(np.argmax(column > 0) + 1)) for x, column in enumerate(vs)]
        self.sources = [(h * round(x), h) for x in np.linspace(0, len(vp) - 1, 2 * shots + 1)[1::2]]
        self.wavelet = st.ricker(frequency, dt, round((2 * h * float((1 / vp).sum(1).mean()) + 4 / frequency) / dt))
        self.geophones = [self.solid.add_receivers(floor[::2], field=name) for name in ("v0", "v1")]

    def load(self, source: tuple[float, float]) -> st.Elastic:
        self.solid.clear_sources()
        self.solid.reset()
        for field in self.solid.fields.values():
            field.write(0)
        self.solid.add_sources(source, self.wavelet, field="pressure")
        return self.solid

    def model(self, source: tuple[float, float]) -> NDArray[Any]:
        self.load(source).step(len(self.wavelet))
        return np.array([line.traces for line in self.geophones], float)

    def fit(self, source: tuple[float, float], data: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        """Each trace counts alike, however far it is from the source."""
        tape = self.load(source).record(len(self.wavelet))
        energies = (data**2).sum((0, 2), keepdims=True)
        weights = 1 / (energies + 1e-3 * energies.max())
        residuals = np.array([line.traces for line in self.geophones]) - data
        found = tape.gradient(dict(zip(self.geophones, weights * residuals, strict=True)), wrt=SPEEDS)
        return float((weights * residuals**2).sum() / 2), np.array([found[name] for name in SPEEDS])


def run(fine: dict[str, earth.Model], spacing: float, options: argparse.Namespace) -> None:
    medium, h = {name: values[::4, ::4] for name, values in fine.items()}, 4 * spacing
    rock = medium["vs"] > 0
    medium["vs"] = np.where(rock, np.maximum(medium["vs"], np.minimum(SLOWEST, medium["vp"] / 1.2)), 0)
    true = np.array([medium[name] for name in SPEEDS], float)
    smooth = gaussian_filter(1.0 * rock, 6) / gaussian_filter(rock / true.clip(1), (0, 6, 6)).clip(1e-30)
    start = np.where(rock, smooth, true)
    line = Line(medium, h, options.shots)
    data = [line.model(source) for source in line.sources]
    # The unknowns are the speeds' logarithms, scaled so that deep cells move as readily as shallow ones.
    scale = np.broadcast_to(np.sqrt(np.cumsum(rock, 1) / rock.shape[1]) * rock, true.shape)

    def model(x: NDArray[Any]) -> NDArray[Any]:
        speeds: NDArray[Any] = start * np.exp(0.25 * np.tanh(4 * scale * x.reshape(true.shape)))
        return speeds

    def objective(x: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        speeds = model(x)
        line.solid.set(vp=speeds[0], vs=speeds[1])
        misfits, gradients = zip(*map(line.fit, line.sources, data), strict=True)
        history.append(sum(misfits))
        print(f"misfit {history[-1] / history[0]:.4f}", flush=True)
        slopes = speeds * scale / np.cosh(4 * scale * x.reshape(true.shape)) ** 2
        return history[-1] / history[0], (slopes * sum(gradients)).ravel() / history[0]

    history: list[float] = []
    settings = {"maxiter": options.iterations, "gtol": 0}
    result = minimize(objective, np.zeros(true.size), jac=True, method="L-BFGS-B", options=settings)
    found = model(result.x)
    figure, panels = plt.subplots(3, 2, sharex=True, sharey=True, figsize=(12, 6), layout="constrained")
    for n, name in enumerate(SPEEDS):
        before, after = (np.sqrt(np.mean((speeds[n] - true[n])[rock] ** 2)) for speeds in (start, found))
        print(f"the error in {name} went from {before:.0f} to {after:.0f} m/s")
        titles = f"{name} at the start", f"After {result.nit} iterations", f"The true {name}"
        for panel, speeds, title in zip(panels[:, n], (start, found, true), titles, strict=True):
            shown = earth.draw(panel, speeds[n], h, title, cmap="turbo", vmin=true[n][rock].min(), vmax=true[n].max())
        panels[2, n].set(xlabel="distance (km)")
        figure.colorbar(shown, ax=panels[:, n], label="m/s", pad=0.01, aspect=40)
    figure.savefig("elastic_inversion.png")
    print("wrote elastic_inversion.png")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--shots", type=int, default=10, help="default: 10")
parser.add_argument("--iterations", type=int, default=20, help="default: 20")
earth.elastic_main(parser, run)
