"""Air rises at a warm wall and sinks at a cool one, at Rayleigh number 10^5. Leaves cavity.png."""

import matplotlib.pyplot as plt

import libstencil as st

SIZE, WARM, COOL = 0.046, 305, 295  # In metres, seconds and kelvins.
VISCOSITY, DIFFUSIVITY, BUOYANCY = 1.5e-5, 2.12e-5, 9.81 / 300

grid = st.Grid.from_bounds([(0, SIZE), (0, SIZE)], 64)
temperature = st.Field(grid, 300, boundary=[(st.Dirichlet(WARM), st.Dirichlet(COOL)), st.Neumann()])
flow = st.Fluid(grid, viscosity=VISCOSITY, temperature=temperature, diffusivity=DIFFUSIVITY, buoyancy=(0, BUOYANCY))
flow.step(round(30 / flow.dt))

values = temperature.read()
slope = (WARM - values[0].mean(dtype=float)) / (grid.spacing[0] / 2)
rayleigh = BUOYANCY * (WARM - COOL) * SIZE**3 / (VISCOSITY * DIFFUSIVITY)
print(f"Rayleigh number {rayleigh:.0f}, Nusselt number {slope * SIZE / (WARM - COOL):.3f}")

x, y = (1e3 * along.ravel() for along in grid.coordinates())
figure, axes = plt.subplots(figsize=(6.4, 5.2), layout="constrained")
image = axes.contourf(x, y, values.T, levels=range(COOL, WARM + 1), cmap="RdBu_r")
u, v = flow.velocity.read()
axes.streamplot(x, y, u.T, v.T, color="0.15", linewidth=0.6, density=0.9)
axes.set(xlabel="x (mm)", ylabel="y (mm)", aspect="equal", xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
figure.colorbar(image, label="temperature (K)")
figure.savefig("cavity.png", dpi=100)
