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
    for (time, published), energy in zip(flows.TAYLOR_GREEN.items(), flows.taylor_green(128, 0.1), strict=True):
        yield f"Taylor-Green on 128^3: energy {energy:.5f} at t = {time}", energy / published - 1, 0.05


def main():
    passed = True
    for name, error, allowed in measure():
        passed &= abs(error) <= allowed
        print(f"{name:50} off by {error:+7.2%}, of {allowed:.0%} allowed", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
