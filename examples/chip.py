"""A chip's power map runs to its steady temperature. It writes chip.png.

The die is thin, so it has one temperature through its depth. Its edges are insulated, and a cooler takes heat from its
face. Units are SI, with temperatures in Celsius.
"""

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

CELLS, WIDTH, HOT = 120, 0.012, 80.0
# Silicon, 0.5 mm thick. k is its conductivity and C its capacity, each times that thickness; h is in W / (m^2 K).
DIE = {"k": 130 * 5e-4, "C": 1.63e6 * 5e-4, "h": 2e4, "coolant": 35.0}
# Top, bottom, left and right in cells, and watts: four cores, of which one is busy, a cache and a graphics unit.
BLOCKS = [(10, 35, 8 + 27 * core, 31 + 27 * core, watts) for core, watts in enumerate((5, 16, 7, 3))]
BLOCKS += [(42, 68, 8, 112, 6), (78, 110, 62, 112, 25)]
CODE = "T_next = T(0, 0) + dt / C * (k * laplace(T) + power(0, 0) - h * (T(0, 0) - coolant));"


def build() -> st.Stencil:
    grid = st.Grid.from_bounds((0, WIDTH), (CELLS, CELLS))
    area = (WIDTH / CELLS) ** 2
    power = np.zeros(grid.shape)
    for top, bottom, left, right, watts in BLOCKS:
        power[top:bottom, left:right] = watts / ((bottom - top) * (right - left) * area)
    fields = {
        "T": st.Field(grid, DIE["coolant"], dtype="float64", boundary=st.Neumann(0)),
        "power": st.Field(grid, power, dtype="float64"),
    }
    return st.Stencil(CODE, fields=fields, params=DIE, dt=0.9 * DIE["C"] / (4 * DIE["k"] / area + DIE["h"]))


if __name__ == "__main__":
    rule = build()
    temperature, power = rule.fields["T"], rule.fields["power"]
    if not rule.run_until("fabs(T - T_prev) / dt", tolerance=0.01, max_steps=100_000):  # In kelvin a second.
        raise SystemExit(f"the temperature is still changing after {rule.steps} steps")
    print(f"steady after {rule.time:.2f} s: mean {temperature.mean():.2f} C, peak {temperature.max():.2f} C")

    made = st.reduce("power * spacing(0) * spacing(1)", fields=rule.fields)
    removed = st.reduce("h * (T - coolant) * spacing(0) * spacing(1)", fields=rule.fields, params=DIE)
    print(f"the blocks make {made:.3f} W, and the cooler removes {removed:.3f} W")
    spots = (st.where("T > hot", fields=rule.fields, params={"hot": HOT}) + 0.5) * 1000 * WIDTH / CELLS
    print(f"{len(spots)} cells are above {HOT:g} C")

    figure, panels = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
    extent = (0, 1000 * WIDTH, 1000 * WIDTH, 0)
    figure.colorbar(panels[0].imshow(power.read() / 1e6, cmap="viridis", extent=extent), label="W / mm²")
    figure.colorbar(panels[1].imshow(temperature.read(), cmap="inferno", extent=extent), label="°C")
    panels[1].plot(spots[:, 1], spots[:, 0], ".", color="teal", markersize=1)
    panels[0].set(title="Power", xlabel="mm", ylabel="mm")
    panels[1].set(title=f"Steady temperature, dotted above {HOT:g} °C", xlabel="mm")
    figure.savefig("chip.png")
    print("wrote chip.png")
