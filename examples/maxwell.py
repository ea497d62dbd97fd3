"""Maxwell's equations on a Yee grid: a Luneburg lens focuses a plane wave on its far rim. It writes maxwell.png.

Lengths are in wavelengths and times in periods. hx lies half a cell from ez along y, and hy half a cell along x.
"""

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

RADIUS = 5.0
MAGNETIC = """
hx_next = keep(0, 0) * hx(0, 0) - dt * (ez(0, 1) - ez(0, 0)) / spacing(1);
hy_next = keep(0, 0) * hy(0, 0) + dt * (ez(1, 0) - ez(0, 0)) / spacing(0);
"""
ELECTRIC = """
real curl = (hy(0, 0) - hy(-1, 0)) / spacing(0) - (hx(0, 0) - hx(0, -1)) / spacing(1);
real current = antenna(0, 0) * tanh(t / 3) * sin(2 * M_PI * t);
ez_next = keep(0, 0) * ez(0, 0) + dt * (curl - current) / eps(0, 0);
intensity_next += dt / 3 * (2 * ez_next * ez_next - intensity(0, 0)); // A mean over about three periods.
"""


def build() -> st.Stencil:
    h, dt = 0.05, 0.03
    grid = st.Grid((501, 361), spacing=h, origin=(-11, -9))
    x, y = grid.coordinates()
    depth = np.maximum(np.maximum(abs(x - 1.5) - 10.5, abs(y) - 7), 0) / 2  # Into the lossy margin, from 0 to 1.
    media = {
        "eps": np.maximum(2 - (x**2 + y**2) / RADIUS**2, 1),
        "keep": np.exp(-6 * depth**2 * dt),
        "antenna": (abs(x + 8) < h / 2) * np.exp(-((y / 6) ** 8)) * 2 / h,  # It sends an amplitude of 1 each way.
    }
    fields = {name: st.Field(grid) for name in ("ez", "hx", "hy", "intensity")}
    fields |= {name: st.Field(grid, values) for name, values in media.items()}
    return st.Stencil([MAGNETIC, ELECTRIC], fields=fields, dt=dt)


if __name__ == "__main__":
    rule = build()
    rule.step(1200)
    ez, intensity = rule.fields["ez"].read(), rule.fields["intensity"].read()
    x, y = (axis.ravel() for axis in rule.grid.coordinates())
    i, j = np.unravel_index(intensity.argmax(), intensity.shape)
    print(f"a lens of radius {RADIUS:g} focuses at ({x[i]:.2f}, {y[j]:.2f}), with a gain of {intensity[i, j]:.1f}")

    figure, panels = plt.subplots(1, 2, sharey=True, figsize=(12, 4.6), layout="constrained")
    extent = (x[0], x[-1], y[0], y[-1])
    figure.colorbar(panels[0].imshow(ez.T, cmap="RdBu_r", vmin=-2, vmax=2, extent=extent, origin="lower"))
    figure.colorbar(panels[1].imshow(intensity.T**0.5, cmap="inferno", extent=extent, origin="lower"))
    for panel, title in zip(panels, ("Ez", "Amplitude, over that of the incoming wave"), strict=True):
        panel.contour(x, y, np.hypot(x, y[:, None]), [RADIUS], colors="gray", linewidths=1)
        panel.set(title=title, xlabel="x (wavelengths)")
    figure.savefig("maxwell.png")
    print("wrote maxwell.png")
