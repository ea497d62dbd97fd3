"""What tests/validate runs: the published flows of flows.py, each with its error and the most that is allowed."""

import sys

import flows


def measure():
    for ndim, dtype in (2, "float32"), (3, "float32"), (3, "float16"):
        yield f"Cavity on 128^2, {ndim} axes, {dtype}: velocity", flows.cavity_error(128, ndim, dtype=dtype), 0.01
    found = zip(
        ("drag", "lift", "drop in pressure"), flows.cylinder(40), flows.CYLINDER, (0.02, 0.05, 0.02), strict=True
    )
    for name, value, published, allowed in found:
        yield f"Cylinder on 880 x 164: {name} {value:.5g}", value / published - 1, allowed
    for across, allowed in (10, 0.02), (20, 0.005), (40, 0.00125):
        drag = flows.cylinder(across, curved=True, dt=0.4 / across**2)[0]
        yield f"Curved cylinder of {across} cells: drag {drag:.5g}", drag / flows.CYLINDER[0] - 1, allowed
    drag = flows.sphere(16)
    yield f"Sphere of 16 cells: drag {drag:.4g}", drag / flows.SPHERE - 1, 0.04
    for (rayleigh, published), cells in zip(flows.NUSSELT.items(), (64, 64, 64, 128), strict=True):
        found = flows.nusselt(rayleigh, cells)
        yield f"Heated cavity on {cells}^2 at {rayleigh:.0e}: Nusselt {found:.4g}", found / published - 1, 0.015
    onset = flows.onset_of_rolls(32)
    yield f"Rolls in a layer of 32 cells: onset {onset:.5g}", onset / flows.ONSET - 1, 0.02
    for (time, published), energy in zip(flows.TAYLOR_GREEN.items(), flows.taylor_green(128, 0.1), strict=True):
        yield f"Taylor-Green on 128^3: energy {energy:.5f} at t = {time}", energy / published - 1, 0.05


def main():
    passed = True
    for name, error, allowed in measure():
        passed &= abs(error) <= allowed
        print(f"{name:50} off by {error:+7.2%}, of {allowed:.2%} allowed", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
