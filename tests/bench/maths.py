"""Times maps that call one maths function in float32, in alternation with NumPy, and measures their error.

NumPy writes into an array that exists. It has one thread, while libstencil has the whole device.
"""

import sys

import numpy as np

import libstencil as st
from timing import alternate, describe_device, notes, parse, spread, timed

SHAPE = (8192, 8192)
TARGET = 1.0
CHECKED_ROWS = 512

# Name: NumPy's function, the range of each argument, and the error that OpenCL allows, in units in the last place.
FUNCTIONS = {
    "exp": (np.exp, [(-20, 20)], 3),
    "log": (np.log, [(1e-3, 100)], 3),
    "pow": (np.power, [(1e-3, 100), (-4, 4)], 16),
    "sin": (np.sin, [(-100, 100)], 4),
    "cos": (np.cos, [(-100, 100)], 4),
    "tanh": (np.tanh, [(-5, 5)], 5),
    "atan": (np.arctan, [(-10, 10)], 5),
}


def report(name, pairs):
    """Prints one row, and returns whether the error is within OpenCL's bound."""
    function, ranges, allowed = FUNCTIONS[name]
    random, grid = np.random.default_rng(1), st.Grid(SHAPE)
    arrays = [low + (high - low) * random.random(SHAPE, np.float32) for low, high in ranges]
    fields = {letter: st.Field(grid, array) for letter, array in zip("ab", arrays, strict=False)}
    code, ours, theirs = f"{name}({', '.join(fields)})", st.Field(grid), np.empty(SHAPE, np.float32)
    sides = [lambda: st.map(ours, code, fields=fields), lambda: function(*arrays, out=theirs)]
    alternate(sides, 1, timed)
    seconds, _ = alternate(sides, pairs, timed)
    rates, ratios = theirs.size / np.median(seconds, axis=1) / 1e9, seconds[1] / seconds[0]

    exact = function(*(array[:CHECKED_ROWS].astype(float) for array in arrays))
    error = (np.abs(ours.read()[:CHECKED_ROWS] - exact) / np.spacing(np.abs(exact).astype(np.float32))).max()
    print(
        f"{code:10} {rates[0]:10.2f} {rates[1]:6.2f} {spread(ratios)} {TARGET:6.1f} {error:6.2f} {allowed:7}"
        f"{notes(np.median(ratios) >= TARGET, error <= allowed)}",
        flush=True,
    )
    return error <= allowed


def main():
    jobs, pairs = parse(__doc__, FUNCTIONS)
    print(f"{describe_device()}; NumPy {np.__version__}")
    print(f"Billions of values a second, the median and range of {pairs} ratios, and our largest error in ulps")
    print(f"{'code':10} libstencil  NumPy  ratio {'range':>14} target  error allowed")
    agreed = [report(name, pairs) for name in jobs]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
