"""Water flows past a closed mesh, at Reynolds number 200. Leaves mesh.png.

The mesh is a tilted ring, or a file that trimesh reads, such as `python mesh.py part.stl`. It is scaled to 10 mm.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

SIZE, SPEED, VISCOSITY, DENSITY = 0.01, 0.02, 1e-6, 1000  # In metres, seconds and kilograms.


def make_ring(count: int = 48, tilt: float = 0.7) -> tuple[np.ndarray, np.ndarray]:
    i, j = np.indices((count, count)).reshape(2, -1)
    around, across = 2 * np.pi * i / count, 2 * np.pi * j / count
    radius, depth = 3 + np.cos(across), np.sin(across)
    x, y = radius * np.cos(around), radius * np.sin(around)
    vertices = np.c_[x * np.cos(tilt) - depth * np.sin(tilt), y, x * np.sin(tilt) + depth * np.cos(tilt)]
    a, b, c, d = ((i + di) % count * count + (j + dj) % count for di, dj in [(0, 0), (1, 0), (1, 1), (0, 1)])
    return vertices, np.c_[a, b, c, a, c, d].reshape(-1, 3)


if len(sys.argv) > 1:
    import trimesh

    mesh = trimesh.load_mesh(sys.argv[1])
    vertices, faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
else:
    vertices, faces = make_ring()
vertices = (vertices - (vertices.min(0) + vertices.max(0)) / 2) * SIZE / np.ptp(vertices, axis=0).max()

grid = st.Grid.from_bounds([(-0.011, 0.011), (-0.011, 0.011), (-0.012, 0.032)], (64, 64, 128))
distance = st.distance(grid, vertices, faces)
flow = st.Fluid(
    grid,
    viscosity=VISCOSITY,
    density=DENSITY,
    distance=distance,
    velocity=(0, 0, SPEED),
    boundary=[st.Slip(), st.Slip(), (st.Inflow((0, 0, SPEED)), st.Outflow())],
)
gauges = flow.add_gauges()
flow.step(round(2 / flow.dt))
gauges.drain()  # The start is left out.
flow.step(round(1 / flow.dt))
lift, side, drag = 1e6 * gauges.forces[0].mean(axis=-1)
pitch = 1e9 * gauges.torques[0, 1].mean()
print(f"drag {drag:.2f}, lift {lift:.2f} and side force {side:.2f} micronewtons, pitch {pitch:.2f} nanonewton metres")

x, _, z = (1e3 * along.ravel() for along in grid.coordinates())
figure, (top, bottom) = plt.subplots(2, figsize=(7, 6), sharex=True, layout="constrained")
speed = np.ma.array(np.linalg.norm(flow.velocity.read(), axis=0), mask=distance < 0)[:, len(x) // 2]
image = top.pcolormesh(z, x, 1e3 * speed, cmap=plt.get_cmap("viridis").with_extremes(bad="0.8"))
figure.colorbar(image, label="speed in the middle plane (mm/s)")
image = bottom.pcolormesh(z, x, flow.q_criterion.read().max(axis=1), cmap="magma_r", vmin=0, vmax=15)
figure.colorbar(image, label="largest Q across (1/s²)", extend="max")
bottom.tripcolor(1e3 * vertices[:, 2], 1e3 * vertices[:, 0], faces, np.ones(len(faces)), cmap="gray", vmin=0, vmax=1.25)
top.set(ylabel="x (mm)", aspect="equal")
bottom.set(xlabel="z (mm)", ylabel="x (mm)", aspect="equal")
figure.savefig("mesh.png", dpi=100)
