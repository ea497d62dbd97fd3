"""Times what curved walls and a temperature cost a flow past a sphere, and the distance from a fine mesh."""

import sys
from pathlib import Path

import numpy as np

import libstencil as st
from timing import alternate, describe_device, parse, spread, timed

sys.path.append(str(Path(__file__).parents[1] / "python"))
import meshes

SHAPE, ACROSS, STEPS = (128, 128, 256), 32, 32
WIND = (0, 0, 0.05)
SIDES = {
    "tunnel": [st.Slip(), st.Slip(), (st.Inflow(WIND), st.Outflow())],
    "periodic": [st.Periodic()] * 3,
}
# The most that each may add to the time of a staircase with no heat.
TARGETS = {"curved": 0.15, "carried": 0.6, "buoyant": 0.6}
MESH_SECONDS = 10


class Flow:
    def __init__(self, job, kind):
        grid = st.Grid(SHAPE)
        x, y, z = grid.coordinates()
        distance = np.sqrt((x - 63.7) ** 2 + (y - 63.4) ** 2 + (z - 80.2) ** 2) - ACROSS / 2
        options = {"distance": distance} if kind == "curved" else {"solid": distance < 0}
        if kind in ("carried", "buoyant"):
            tunnel = [st.Neumann(), st.Neumann(), (st.Dirichlet(0), st.Neumann())]
            temperature = st.Field(grid, distance < 0, boundary=tunnel if job == "tunnel" else st.Periodic())
            options |= {"temperature": temperature, "diffusivity": 0.02}
        if kind == "buoyant":
            options["buoyancy"] = (1e-5, 0, 0)
        self.flow = st.Fluid(grid, viscosity=0.016, dt=1, boundary=SIDES[job], velocity=WIND, **options)
        self.flow.step(STEPS)

    def restart(self):
        pass

    def run(self):
        self.flow.step(STEPS)


def report_flows(job, pairs):
    seconds, _ = alternate([Flow(job, kind) for kind in ("plain", *TARGETS)], pairs)
    rate = STEPS * np.prod(SHAPE) / np.median(seconds[0]) / 1e6
    for (kind, target), own in zip(TARGETS.items(), seconds[1:], strict=True):
        note = "" if np.median(own / seconds[0]) <= 1 + target else "  short of the target"
        print(f"{job:9} {rate:5.0f} {kind:8} {spread(own / seconds[0])}{note}", flush=True)


def report_mesh(pairs):
    grid = st.Grid.from_bounds([(-1, 1)] * 3, 256)
    vertices, faces = meshes.sphere(500, 0.8)
    st.distance(st.Grid((4, 4, 4)), *meshes.sphere(4, 1))
    runs = [timed(lambda: st.distance(grid, vertices, faces)) for _ in range(pairs)]
    seconds = [own for own, _ in runs]
    error = np.abs(runs[-1][1] - (np.sqrt(sum(along**2 for along in grid.coordinates())) - 0.8)).max()
    note = "" if np.median(seconds) <= MESH_SECONDS else "  short of the target"
    print(f"{len(faces)} triangles on 256^3: {spread(seconds)} s, within {error * 128:.2f} cells{note}")


def main():
    jobs, pairs = parse(__doc__, [*SIDES, "mesh"])
    print(f"{describe_device()}: a staircase's million updates a second, and each other's time over that one's")
    for job in jobs:
        report_mesh(pairs) if job == "mesh" else report_flows(job, pairs)


if __name__ == "__main__":
    sys.exit(main())
