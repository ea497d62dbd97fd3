"""Times `Heat.steady`, set-up included, in alternation with PyAMG, and `advance` on a chip against explicit steps.

Both solvers take the residual of the same matrix to 1e-8 of its right-hand side, or ours further. The time to assemble
PyAMG's matrix is left out. "growth" counts iterations on three sizes of grid, and needs no peer.
"""

import runpy
import sys
from pathlib import Path

import numpy as np
import pyamg
import scipy.sparse

import libstencil as st
from timing import alternate, describe_device, notes, parse, spread, timed

CELLS, TARGET, TOLERANCE, SOURCE = 192, 10, 1e-8, 100.0
PEERS = {"classical": pyamg.ruge_stuben_solver, "smoothed aggregation": pyamg.smoothed_aggregation_solver}


def material(kind, n):
    """Blocks of five materials with a contrast of 13,000, or 30% of the cells of metal in foam, with one of 100,000."""
    rng = np.random.default_rng(1)
    if kind == "blocks":
        return np.kron(rng.choice([400, 150, 5, 0.3, 0.03], (16, 16, 16)), np.ones((n // 16,) * 3))
    return np.where(rng.random((n, n, n), np.float32) < 0.3, 400, 0.004) if kind == "foam" else 1.0


def ours(k, n, dtype, thinness=1):
    """A heated cube, with the two ends of axis 0 at zero."""
    grid = st.Grid((n, n, n), spacing=(1 / n, 1 / n / thinness, 1 / n))
    u = st.Field(grid, dtype=dtype, boundary=[st.Dirichlet(0), st.Neumann(0), st.Neumann(0)])
    heat = st.Heat(u, conductivity=k, capacity=1e6, source=SOURCE)
    return heat, heat.steady(tolerance=TOLERANCE)


def assemble(k):
    n = len(k)
    diagonal, bands, offsets = np.zeros(k.shape), [], []
    diagonal[[0, -1]] = 2 * k[[0, -1]]
    for axis in range(3):
        upper = 2 / (1 / k + 1 / np.roll(k, -1, axis))
        np.moveaxis(upper, axis, 0)[-1] = 0
        diagonal += upper + np.roll(upper, 1, axis)
        bands += [-upper.ravel()[: -(n ** (2 - axis))]] * 2
        offsets += [n ** (2 - axis), -(n ** (2 - axis))]
    matrix = scipy.sparse.diags([diagonal.ravel(), *bands], [0, *offsets], format="csr")
    return matrix, np.full(k.size, SOURCE / n**2)


def choose_peer(kind):
    """The faster on a small grid."""
    matrix, b = assemble(material(kind, 48))
    seconds = {name: timed(lambda make=make: solve_peer(make, matrix, b))[0] for name, make in PEERS.items()}
    return min(seconds, key=seconds.get)


def solve_peer(make, matrix, b):
    return make(matrix).solve(b, tol=TOLERANCE, accel="cg", maxiter=1000)


def compare(kind, pairs):
    k, peer = material(kind, CELLS), choose_peer(kind)
    matrix, b = assemble(k)
    ours(material(kind, 16), 16, "float64")
    sides = [lambda: ours(k, CELLS, "float64"), lambda: solve_peer(PEERS[peer], matrix, b)]
    seconds, ((heat, result), theirs) = alternate(sides, pairs, timed)
    found = heat.field.read().ravel()
    residuals = [np.linalg.norm(b - matrix @ u) / np.linalg.norm(b) for u in (found, theirs)]
    ratios, agreed = seconds[1] / seconds[0], bool(result) and abs(found - theirs).max() < 1e-5 * theirs.max()
    print(
        f"{kind}: {np.median(seconds[0]):.2f} s and {result.steps} iterations, against {np.median(seconds[1]):.1f} s "
        f"by {peer}. Ratio {spread(ratios)}. Residuals {residuals[0]:.1e} and {residuals[1]:.1e}. "
        f"{heat.memory / k.size:.0f} bytes a cell.{notes(np.median(ratios) >= TARGET, agreed)}",
        flush=True,
    )
    return agreed


def growth(pairs):
    converged = True
    for name, kind, thinness in ("one material", "one", 1), ("metal in foam", "foam", 1), ("thin cells", "one", 10):
        results = [ours(material(kind, n), n, "float32", thinness)[1] for n in (64, 128, 256)]
        converged &= all(results)
        print(f"{name}: {', '.join(str(result.steps) for result in results)} iterations on 64, 128 and 256", flush=True)
    return converged


def chip(pairs):
    build = runpy.run_path(str(Path(__file__).parents[2] / "examples/heat_sink.py"))["build"]

    def advance():
        heat = build()
        heat.advance(600.0, tolerance=0.01)
        return heat

    advance()
    seconds, (heat,) = alternate([advance], pairs, timed)
    plain = build(dtype="float64")
    steps = int(np.ceil(600 / plain.dt))
    plain.set(dt=600 / steps)
    plain.prepare()
    explicit = timed(lambda: plain.step(steps))[0]
    apart = abs(heat.field.read() - plain.field.read()).max()
    print(
        f"chip: {heat.steps} steps in {np.median(seconds):.2f} s ({seconds.min():.2f} to {seconds.max():.2f}), against "
        f"{steps} in {explicit:.0f} s. They differ by {apart:.1e} K.{notes(np.median(seconds) < 1, apart < 0.05)}"
    )
    return apart < 0.05


JOBS = {"blocks": lambda pairs: compare("blocks", pairs), "foam": lambda pairs: compare("foam", pairs)}
JOBS |= {"growth": growth, "chip": chip}


def main():
    jobs, pairs = parse(__doc__, JOBS)
    print(f"{describe_device()}; PyAMG {pyamg.__version__}")
    agreed = [JOBS[name](pairs) for name in jobs]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
