"""A chip on a circuit board, under a copper spreader and a finned heat sink. It writes heat_sink.png.

It finds the steady state at full power, and then ten minutes under a pulsed load, for which explicit steps would number
about a million. The air is void, and cools every face that it touches. Units are SI, with temperatures in kelvin.
"""

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

AIR, WATTS = 298.15, 8.0
# From and to along each axis in mm, the conductivities along and through the board, and the capacity.
PARTS = {
    "board": ((0, 32), (0, 32), (0, 1.5), 20, 0.35, 1.9e6),
    "chip": ((12, 20), (12, 20), (1.5, 2.5), 130, 130, 1.63e6),
    "paste": ((12, 20), (12, 20), (2.5, 3), 4, 4, 2e6),
    "spreader": ((8, 24), (8, 24), (3, 4), 400, 400, 3.45e6),
    "base": ((3, 29), (3, 29), (4, 5.5), 200, 200, 2.43e6),
} | {f"fin {n}": ((3 + 4 * n, 5 + 4 * n), (3, 29), (5.5, 11.5), 200, 200, 2.43e6) for n in range(7)}
PROBES = {"chip": (16e-3, 16e-3, 2e-3), "tip of a fin": (16e-3, 16e-3, 11.5e-3), "corner of the board": (1e-3, 1e-3, 0)}


def build(dtype: str = "float32") -> st.Heat:
    grid = st.Grid.from_bounds([(0, 0.032), (0, 0.032), (0, 0.012)], (32, 32, 24))
    along, through, capacity, source = (np.zeros(grid.shape) for _ in range(4))
    for name, (*spans, k_along, k_through, c) in PARTS.items():
        inside = np.ones(grid.shape, bool)
        for places, (low, high) in zip(grid.coordinates(), spans, strict=True):
            inside &= (low < 1000 * places) & (1000 * places < high)
        along[inside], through[inside], capacity[inside] = k_along, k_through, c
        source[inside] = WATTS / (inside.sum() * np.prod(grid.spacing)) if name == "chip" else 0
    still_air = st.Convection(8, AIR) + st.Radiation(0.9, AIR)
    return st.Heat(
        st.Field(grid, AIR, dtype=dtype, boundary=[st.Neumann(0), st.Neumann(0), (still_air, st.Neumann(0))]),
        axis_conductivity=(along, along, through),
        capacity=capacity,
        source=source,
        void=capacity == 0,
        surface=st.Convection(40, AIR),
    )


if __name__ == "__main__":
    heat = build()
    result = heat.steady()
    steady = np.where(heat.field.read() == np.float32(AIR), np.nan, heat.field.read() - 273.15)
    print(f"steady after {result.steps} iterations: the chip is at {heat.probe(PROBES['chip'])[0] - 273.15:.2f} C")
    print(
        f"of {WATTS:g} W, {heat.flow():.3f} go to the moving air, and {heat.flow(2, 'low'):.3f} leave under the board"
    )

    heat.field.write(AIR)
    probes = heat.add_receivers(list(PROBES.values()))
    heat.set(power=np.where(np.arange(0, 600, heat.dt) % 200 < 100, 1.5, 0.25))  # A sample for each dt.
    heat.advance(600.0, tolerance=0.05)
    print(f"{heat.time:g} s took {heat.steps} steps, in place of {heat.time / heat.dt:.0f}")

    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")
    picture = left.imshow(steady[:, steady.shape[1] // 2].T, cmap="inferno", origin="lower", extent=(0, 32, 0, 12))
    figure.colorbar(picture, label="°C", location="bottom")
    left.set(title=f"Steady at {WATTS:g} W", xlabel="mm", ylabel="mm")
    for name, trace in zip(PROBES, probes.traces, strict=True):
        right.plot(probes.times, trace - 273.15, ".-", markersize=3, label=name)
    right.set(title="A pulsed load, with a dot for each step", xlabel="s", ylabel="°C")
    right.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3, frameon=False)
    figure.savefig("heat_sink.png")
    print("wrote heat_sink.png")
