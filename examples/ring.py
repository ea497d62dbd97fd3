"""A silicon ring rings at its resonances, and Fourier sums show their modes. It writes ring.png. Units are SI."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Circle
from scipy.signal import find_peaks

import libstencil as st

MICRON, CELLS = 1e-6, 200
UNIT = 299792458 / MICRON  # Of frequency.


def strike(frequencies: list[float]) -> tuple[st.Receivers, st.Recorder, float]:
    """Gives a trace in the ring, the sums after the pulse has passed, and the step."""
    grid = st.Grid.from_bounds((-4 * MICRON, 4 * MICRON), (CELLS, CELLS))
    # Each cell takes the mean over its area, which places a curved surface more finely than the grid.
    radius = np.hypot(*st.Grid.from_bounds((-4, 4), (5 * CELLS, 5 * CELLS)).coordinates())
    fine = np.where((radius > 1) & (radius < 2), 3.4**2, 1)
    light = st.Maxwell(grid, permittivity=fine.reshape(CELLS, 5, CELLS, 5).mean(axis=(1, 3)))
    steps = round(600 / UNIT / light.dt)
    light.add_sources([1.3 * MICRON, 0], st.ricker(0.12 * UNIT, light.dt, steps), field="e2")
    probe = light.add_receivers([-1.4 * MICRON, 0], field="e2")
    modes = light.add_recorder("fourier", field="e2", frequencies=frequencies, start=steps // 10)
    light.step(steps)
    return probe, modes, light.dt


probe, _, dt = strike([0])
trace = probe.traces[0]
spectrum = np.abs(np.fft.rfft(trace * np.hanning(len(trace)), 64 * len(trace)))
axis = np.fft.rfftfreq(64 * len(trace), dt) / UNIT
band = (axis > 0.1) & (axis < 0.19)
peaks = axis[band][find_peaks(spectrum[band], distance=int(0.02 / axis[1]))[0]]
print("resonances at", ", ".join(f"{peak:.5f}" for peak in peaks), "times c over a micron")

figure, panels = plt.subplots(1, 1 + len(peaks), figsize=(13, 3.4), layout="constrained")
panels[0].semilogy(axis[band] * UNIT / 1e12, spectrum[band] / spectrum[band].max())
panels[0].set(title="The spectrum in the ring", xlabel="frequency (THz)")
for panel, peak, mode in zip(panels[1:], peaks, strike(list(peaks * UNIT))[1].values, strict=True):
    values = (mode / mode.flat[np.abs(mode).argmax()]).real
    panel.imshow(values.T, cmap="RdBu_r", vmin=-1, vmax=1, extent=(-4, 4, -4, 4))
    for radius in 1, 2:
        panel.add_patch(Circle((0, 0), radius, fill=False, linewidth=0.7))
    panel.set(title=f"E at {peak * UNIT / 1e12:.1f} THz", xlabel="microns")
figure.savefig("ring.png")
print("wrote ring.png")
