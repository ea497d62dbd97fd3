"""A bowl focuses ultrasound through a plate of bone, and what is absorbed heats the tissue. It writes ultrasound.png.

Units are SI. The beam runs along the last axis.
"""

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

FREQUENCY, H, SECONDS = 5e5, 5e-4, 5.0
# Of water, bone and brain. Attenuation is in nepers a metre at the frequency.
TISSUES = {
    "velocity": (1500, 2800, 1560),
    "density": (1000, 1850, 1040),
    "attenuation": (0, 46, 3.5),
    "conductivity": (0.6, 0.32, 0.51),
    "capacity": (4.18e6, 2.43e6, 3.78e6),
}

grid = st.Grid((69, 69, 100), spacing=H, origin=(-0.017, -0.017, -0.002))
x, _, z = grid.coordinates()
tissue = {name: np.take(values, np.digitize(z, [0.0122, 0.0152])) for name, values in TISSUES.items()}

wave = st.Wave(
    st.Field(grid, boundary=st.Absorbing(10)),
    velocity=tissue["velocity"],
    density=tissue["density"],
    attenuation=tissue["attenuation"],
    attenuation_power=1.2,
    reference_frequency=FREQUENCY,
)
steps, period = round(6e-5 / wave.dt), 1 / FREQUENCY / wave.dt
cycles = np.arange(steps) / period
bowl = st.Bowl(diameter=0.03, curvature_radius=0.03, direction=(0, 0, 1))
wave.add_sources([0, 0, 0], 2e5 * np.sin(2 * np.pi * cycles) * np.tanh(cycles / 2) ** 2, aperture=bowl)
rms = wave.add_recorder("rms", start=steps - round(5 * period))
wave.step(steps)
pressure = rms.values
focus = np.argmax(pressure[34, 34] * (z.ravel() > 0.02))
print(
    f"the focus is {1e3 * z.ravel()[focus]:.1f} mm from the bowl, with {2**0.5 * pressure[34, 34, focus] / 1e6:.2f} MPa"
)

# A wave gives up twice its attenuation times its intensity.
power = 2 * tissue["attenuation"] * pressure**2 / (tissue["density"] * tissue["velocity"])
rise = st.Field(grid, boundary=st.Neumann(0))
heat = st.Heat(rise, conductivity=tissue["conductivity"], capacity=tissue["capacity"], source=power, dt=0.05)
heat.step(round(SECONDS / heat.dt))
warming = rise.read()
print(
    f"{power.sum() * H**3 * SECONDS:.3f} J are absorbed, and {(warming * tissue['capacity']).sum() * H**3:.3f} J stored"
)
print(f"in {SECONDS:g} s the bone warms by {warming.max():.1f} K, and the focus by {warming[34, 34, focus]:.1f} K")

figure, panels = plt.subplots(1, 2, sharey=True, figsize=(12, 4), layout="constrained")
extent = 1e3 * np.array([z.min(), z.max(), x.min(), x.max()])
pictures = {"RMS pressure (MPa)": pressure / 1e6, f"Warming after {SECONDS:g} s (K)": warming}
for panel, (title, values) in zip(panels, pictures.items(), strict=True):
    figure.colorbar(panel.imshow(values[:, 34], cmap="inferno", extent=extent, interpolation="bicubic"))
    panel.vlines([12.25, 15.25], *extent[2:], colors="white", linewidths=0.7)
    panel.set(title=title, xlabel="distance from the bowl (mm); the bone is between the lines")
panels[0].set_ylabel("mm")
figure.savefig("ultrasound.png")
print("wrote ultrasound.png")
