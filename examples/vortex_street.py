"""Water flows past a rod at Reynolds number 100, and sheds a street of vortices. Leaves vortex_street.png."""

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

DIAMETER, SPEED, VISCOSITY, DENSITY = 0.005, 0.02, 1e-6, 1000  # In metres, seconds and kilograms.

grid = st.Grid.from_bounds([(-0.03, 0.09), (-0.024, 0.024)], (480, 192))
x, y = np.meshgrid(
    *(o + h * np.arange(n) for o, h, n in zip(grid.origin, grid.spacing, grid.shape, strict=True)), indexing="ij"
)
rod = np.hypot(x, y) < DIAMETER / 2
stream = st.Wall(velocity=(SPEED, 0))
flow = st.Fluid(
    grid,
    viscosity=VISCOSITY,
    density=DENSITY,
    solid=rod,
    # A sideways gust behind the rod breaks the symmetry.
    velocity=(SPEED, SPEED / 2 * np.exp(-((x - 2 * DIAMETER) ** 2 + y**2) / DIAMETER**2)),
    boundary=[(st.Inflow((SPEED, 0)), st.Outflow()), stream],
)
flow.step(round(15 / flow.dt))

times, forces = [], []
while flow.time < 25:
    flow.step(20)
    times.append(flow.time)
    forces.append(flow.force / (DENSITY * SPEED**2 * DIAMETER / 2))
drag, lift = np.transpose(forces)
rises = np.array(times)[1:][(lift[:-1] < 0) & (lift[1:] >= 0)]
print(f"drag coefficient {drag.mean():.2f}, Strouhal number {DIAMETER / SPEED / np.diff(rises).mean():.3f}")

vorticity = st.Field(grid)
st.Stencil("w_next = diff(u1, 0) - diff(u0, 1);", fields={"u": flow.velocity, "w": vorticity}).step()

figure, (top, bottom) = plt.subplots(2, figsize=(9, 5.6), height_ratios=(3, 1.2), layout="constrained")
colours = plt.get_cmap("RdBu_r").with_extremes(bad="0.2")
image = top.pcolormesh(1e3 * x, 1e3 * y, np.ma.array(vorticity.read(), mask=rod), cmap=colours, vmin=-10, vmax=10)
top.set(xlabel="x (mm)", ylabel="y (mm)", aspect="equal")
figure.colorbar(image, label="vorticity (1/s)", shrink=0.8)
bottom.plot(times, drag, label="drag")
bottom.plot(times, lift, label="lift")
bottom.set(xlabel="time (s)", ylabel="coefficient")
bottom.legend(loc="center right")
figure.savefig("vortex_street.png", dpi=110)
