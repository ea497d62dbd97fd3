"""Sound on a staggered grid echoes from a change of density alone, and leaves through layers. It writes acoustics.png.

Units are SI, and z points down. `Wave` takes a density too: this shows how to write such an equation of your own.
"""

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

SPEED, LIGHT, DENSE, FLOOR = 1500.0, 1000.0, 3000.0, 501.0
VELOCITY = """
vx_next = vx - dt / mean_up(rho, 0) * diff_up(p, 0);
vz_next = vz - dt / mean_up(rho, 1) * diff_up(p, 1);
"""
PRESSURE = "p_next = p - dt * rho * c * c * (diff_down(vx, 0) + diff_down(vz, 1));"


def build() -> st.Stencil:
    grid, dt = st.Grid((601, 451), spacing=2.0), 8e-4
    places = {"p": (0, 0), "vx": (0.5, 0), "vz": (0, 0.5)}
    fields = {name: st.Field(grid, stagger=place, boundary=st.Absorbing()) for name, place in places.items()}
    params = {"c": np.array(SPEED), "rho": np.where(grid.coordinates()[1] < FLOOR, LIGHT, DENSE)}
    rule = st.Stencil([VELOCITY, PRESSURE], fields=fields, params=params, order=4, dt=dt, speed=SPEED)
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
    print(f"after {rule.time:.2f} s the layers have left {p.norm() / loud:.4f} of the pressure")

    figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4.6), layout="constrained")
    top = abs(snapshot).max()
    left.imshow(snapshot.T, cmap="RdBu_r", vmin=-top, vmax=top, extent=(0, 1200, 900, 0))
    left.plot(*line.positions[::6].T, "kv", [0, 1200], [FLOOR, FLOOR], "k--", markersize=3, linewidth=1)
    left.set(title=f"Pressure at {moment:.2f} s; it is denser below the dashes", xlabel="x (m)", ylabel="z (m)")
    right.imshow(line.traces.T, cmap="RdBu_r", vmin=-top, vmax=top, extent=(150, 1050, rule.time, 0), aspect="auto")
    right.set(title="The receivers hear the source, one echo, and no sides", xlabel="x (m)", ylabel="time (s)")
    figure.savefig("acoustics.png")
    print("wrote acoustics.png")
