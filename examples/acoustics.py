"""Sound on a staggered grid echoes from a change of density alone, and dies in a sponge. It writes acoustics.png.

Units are SI. vx lies half a cell from the pressure p along x, and vz half a cell along z, which points down.
"""

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

SPEED, LIGHT, DENSE, FLOOR, SPONGE = 1500.0, 1000.0, 3000.0, 501.0, 150.0
VELOCITY = """
vx_next = keep(0, 0) * vx(0, 0) - dt * (p(1, 0) - p(0, 0)) / spacing(0) * 2 / (rho(1, 0) + rho(0, 0));
vz_next = keep(0, 0) * vz(0, 0) - dt * (p(0, 1) - p(0, 0)) / spacing(1) * 2 / (rho(0, 1) + rho(0, 0));
"""
PRESSURE = """
real divergence = (vx(0, 0) - vx(-1, 0)) / spacing(0) + (vz(0, 0) - vz(0, -1)) / spacing(1);
p_next = keep(0, 0) * p(0, 0) - dt * rho(0, 0) * c * c * divergence;
"""


def build() -> st.Stencil:
    grid, dt = st.Grid((601, 451), spacing=2.0), 8e-4
    x, z = grid.coordinates()
    # The sponge: near the sides, each step keeps only a share of every field. The loss grows with the square of the
    # depth, so that the sponge itself reflects little, and leaves 1e-3 of a wave that goes straight in and out again.
    depth_squared = sum(np.maximum(SPONGE - np.minimum(s, s.max() - s), 0) ** 2 for s in (x, z)) / SPONGE**2
    keep = np.exp(-1.5 * np.log(1e3) * SPEED / SPONGE * depth_squared * dt)
    rho = np.broadcast_to(np.where(z < FLOOR, LIGHT, DENSE), grid.shape)
    fields = {name: st.Field(grid) for name in ("p", "vx", "vz")}
    fields |= {"rho": st.Field(grid, rho, boundary=st.Neumann(0)), "keep": st.Field(grid, keep)}
    rule = st.Stencil([VELOCITY, PRESSURE], fields=fields, params={"c": SPEED}, dt=dt, interpolation="sinc")
    rule.add_sources([400, 351], st.ricker(20.0, dt, 200), field="p")
    return rule


if __name__ == "__main__":
    rule = build()
    p = rule.fields["p"]
    line = rule.add_receivers([(x, 251) for x in range(150, 1051, 5)], field="p")
    # The echo reaches the first of these after 400 m, and the direct wave reaches the second after as many.
    pair = rule.add_receivers([(400, 251), (800, 351)], field="p")
    rule.step(350)
    snapshot, moment, loud = p.read(), rule.time, p.norm()
    rule.step(1000)
    echo, direct = pair.traces[:, 350:490].max(axis=1)
    print(f"the echo is {echo / direct:.3f} of the direct wave; theory gives {(DENSE - LIGHT) / (DENSE + LIGHT):.3f}")
    print(f"after {rule.time:.2f} s the sponge has left {p.norm() / loud:.4f} of the pressure")

    figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4.6), layout="constrained")
    top = abs(snapshot).max()
    left.imshow(snapshot.T, cmap="RdBu_r", vmin=-top, vmax=top, extent=(0, 1200, 900, 0))
    left.plot(*line.positions[::6].T, "kv", [0, 1200], [FLOOR, FLOOR], "k--", markersize=3, linewidth=1)
    left.set(title=f"Pressure at {moment:.2f} s; it is denser below the dashes", xlabel="x (m)", ylabel="z (m)")
    right.imshow(line.traces.T, cmap="RdBu_r", vmin=-top, vmax=top, extent=(150, 1050, rule.time, 0), aspect="auto")
    right.set(title="The receivers hear the source, one echo, and no sides", xlabel="x (m)", ylabel="time (s)")
    figure.savefig("acoustics.png")
    print("wrote acoustics.png")
