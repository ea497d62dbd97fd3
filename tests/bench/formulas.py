"""Times maps, reductions and searches on float32 fields of 512 MiB, in alternation with NumPy and numexpr.

Each is one whole call of st.map, st.reduce or st.where, after a first call has compiled it. NumPy writes into arrays
that exist, and numexpr has every core. It needs only NumPy, and leaves numexpr out where that is not installed.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import libstencil as st
from libstencil import bandwidth
from timing import alternate, describe_device, difference, notes, parse, spread, timed

try:
    import numexpr
except ImportError:
    numexpr = None

SHAPE = (16384, 8192)
TARGET = 0.8
TOLERANCE = 1e-5  # Of the largest value.


@dataclass
class Formula:
    kind: str
    code: str
    reads: str  # The names of its fields.
    numpy: Callable  # Of a, b and two arrays to write into.
    numexpr: str | None = None
    combine: str = "x + y"


def fused(a, b, out, spare):
    np.multiply(a, a, out=out)
    out *= 3
    return np.add(out, np.sqrt(b, out=spare), out=out)


def largest_gap(a, b, out, _):
    return np.abs(np.subtract(a, b, out=out), out=out).max()


FORMULAS = {
    "scale": Formula("map", "2 * a", "a", lambda a, b, out, _: np.multiply(a, 2, out=out), "2 * a"),
    "add": Formula("map", "a + b", "ab", lambda a, b, out, _: np.add(a, b, out=out), "a + b"),
    "fused": Formula("map", "3 * a * a + sqrt(b)", "ab", fused, "3 * a * a + sqrt(b)"),
    "sum": Formula("reduce", "a", "a", lambda a, *_: a.sum(), "sum(a)"),
    "dot": Formula("reduce", "a * b", "ab", lambda a, b, *_: np.vdot(a, b), "sum(a * b)"),
    "max": Formula("reduce", "fabs(a - b)", "ab", largest_gap, "max(abs(a - b))", combine="fmax(x, y)"),
    "where-few": Formula("where", "a < 1.0 / 1024", "a", lambda a, *_: np.argwhere(a < 1 / 1024)),
    "where-half": Formula("where", "a < 0.5", "a", lambda a, *_: np.argwhere(a < 0.5)),
}


def our_call(formula, fields):
    read = {name: fields[name] for name in formula.reads}
    if formula.kind == "map":
        return lambda: st.map(fields["out"], formula.code, fields=read)
    if formula.kind == "reduce":
        return lambda: st.reduce(formula.code, combine=formula.combine, identity=0, fields=read)
    return lambda: st.where(formula.code, fields=read)


def calls(formula, fields, arrays):
    """Ours, NumPy's, and numexpr's if it has one."""
    sides = [our_call(formula, fields), lambda: formula.numpy(*arrays.values())]
    if numexpr and formula.numexpr:
        out = arrays["spare"] if formula.kind == "map" else None
        sides.append(lambda: numexpr.evaluate(formula.numexpr, local_dict=arrays, out=out))
    return sides


def errors(formula, fields, arrays, results):
    """How far each side is from NumPy. Its own long sums lose digits, so reductions are repeated in float64."""
    if formula.kind == "where":
        return [float(not np.array_equal(result, results[1])) for result in results]
    if formula.kind == "map":
        return [difference(result, results[1]) for result in (fields["out"].read(), *results[1:])]
    exact = formula.numpy(arrays["a"].astype(float), arrays["b"].astype(float), np.empty(SHAPE), None)
    return [difference(result, exact) for result in results]


def report(name, fields, arrays, pairs, bound):
    """Prints one row, and returns whether our answer is right."""
    formula = FORMULAS[name]
    sides = calls(formula, fields, arrays)
    alternate(sides, 1, timed)
    seconds, results = alternate(sides, pairs, timed)
    moved = arrays["a"].nbytes * (len(formula.reads) + (formula.kind == "map"))
    moved += results[0].nbytes if formula.kind == "where" else 0
    rates = moved / np.median(seconds, axis=1)
    apart, *peers_apart = errors(formula, fields, arrays, results)
    share, target = rates[0] / bound, 0 if formula.kind == "where" else TARGET
    peers = [f"{rate / 1e9:.1f}" for rate in rates[1:]] + ["-"]
    inexact = zip(("NumPy", "numexpr"), peers_apart, strict=False)
    print(
        f"{name:10} {formula.code:20} {rates[0] / 1e9:10.1f} {share:6.0%} {f'{target:.0%}' if target else '-':>6} "
        f"{peers[0]:>6} {peers[1]:>7} {spread(seconds[1 + rates[1:].argmax()] / seconds[0])} {apart:10.1e}"
        + notes(share >= target, apart <= TOLERANCE)
        + "".join(f"  {peer} is off by {error:.0e}" for peer, error in inexact if error > TOLERANCE),
        flush=True,
    )
    return apart <= TOLERANCE


def main():
    jobs, pairs = parse(__doc__, FORMULAS)
    if numexpr:
        numexpr.set_num_threads(min(os.cpu_count(), numexpr.MAX_THREADS))
    print(f"{describe_device()}; NumPy {np.__version__}, numexpr {numexpr.__version__ if numexpr else 'is missing'}")
    bound = bandwidth.copy_bound()
    print(f"The copy bound is {bound / 1e9:.1f} GB/s")
    random, grid = np.random.default_rng(1), st.Grid(SHAPE)
    arrays = {name: random.random(SHAPE, np.float32) for name in ("a", "b", "out", "spare")}
    fields = {name: st.Field(grid, arrays[name]) for name in ("a", "b", "out")}
    print(f"GB/s of input and output, our share of the bound, and the median and range of {pairs} ratios", end=" ")
    print("to the faster peer")
    print(f"{'job':10} {'code':20} libstencil  share target  NumPy numexpr  ratio {'range':>14} difference")
    agreed = [report(name, fields, arrays, pairs, bound) for name in jobs]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
