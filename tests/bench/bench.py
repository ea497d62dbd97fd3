"""Times libstencil and Devito in alternation, and checks that they compute the same answer."""

import sys

import numpy as np

from ceiling import at_peak, in_cache
from jobs import JOBS, LAYER
from libstencil import bandwidth
from ours import Ours
from peer_devito import VERSION, Devito
from timing import alternate, describe_device, difference, notes, parse, spread

# Of the largest value. The fields differ by rounding, and the traces also by bilinear against sinc weights.
FIELD_TOLERANCE = 1e-3
TRACE_TOLERANCE = 0.05

OTHER_PARTS = """other parts, as tests/bench/run PART, each with a --help of its own:
  solo        libstencil's settings against each other
  commit      this checkout against another commit
  sweep       sizes, shapes, orders and precisions against Devito, on one core and on all
  accuracy    the default wave against leapfrog and Devito, at equal error
  latency     one step of a small grid, called from C
  gray-scott  a user's stencil against Devito and pystencils
  plain       heat and the wave as users' stencils, against the built-in ones
  formulas    maps, reductions and searches, against the copy bound, NumPy and numexpr
  maths       exp, log, pow, sin, cos, tanh and atan against NumPy
  media       elastic waves, and waves with a density and a Q, against Devito
  maxwell     Maxwell's equations against Meep
  gradient    a Marmousi gradient against Devito, and with a tenth of the memory
  gradient-deepwave  the same against Deepwave
  tapes       gradients of waves, solids, Gray-Scott and heat, in forward runs
  tapes-peers an elastic gradient against Deepwave, and Gray-Scott's against JAX
  kirchhoff   Kirchhoff's method against PyLops
  fluid       a D3Q19 fluid against lbmpy
  fluid-solo  the same against the copy bound, with its memory
  fluid-extras  what curved walls and a temperature cost it, and the distance from a mesh
  ranks       two MPI ranks against one process and against Devito's MPI mode
  scaling     time and memory at ten times the cells, steps or receivers
  startup     the time to the first step, with an empty compiler cache and a warm one"""


def compare(job, sides, pairs):
    """Returns each side's cell updates a second in each run, how far the answers are apart, and how far they may be."""
    seconds, traces = alternate(sides, pairs)
    rates = np.array([[side.updates] for side in (job, job, *sides[2:])]) / seconds
    if job.receivers is None:
        return rates, difference(sides[0].field(), sides[1].field()), FIELD_TOLERANCE
    return rates, difference(*(t[:, : job.quiet_steps] for t in traces[:2])), TRACE_TOLERANCE


def report(name, pairs, bound):
    """Prints one row, and returns whether the answers agree."""
    make, shape, target = JOBS[name]
    try:
        job = make(shape)
    except LookupError as reason:
        print(f"{name:20} skipped: {reason}")
        return True
    side = Ours(job)
    wait = side.longest_wait()
    rates, apart, allowed = compare(job, [side, Devito(job), in_cache(job), at_peak(job.dtype)], pairs)
    ours, theirs, cached, peak = np.median(rates, axis=1)
    ceilings = np.array([bound / job.cell_bytes() * side.solver.tiling.steps, cached, peak / job.operations])
    # Layers are cells to compute too, though rates do not count them.
    ceilings *= np.prod(shape) / np.prod(np.add(shape, 0 if job.receivers is None else 2 * LAYER))
    ratios = rates[0] / rates[1]
    print(
        f"{name:20} {'x'.join(map(str, shape)):12} {ours / 1e9:10.2f} {theirs / 1e9:7.2f} {spread(ratios)} "
        f"{target:6.1f} {' '.join(f'{ceiling / 1e9:7.2f}' for ceiling in ceilings)} {ours / ceilings.min():6.0%} "
        f"{apart:10.1e} {wait:6.2f} s{notes(np.median(ratios) >= target, apart <= allowed)}",
        flush=True,
    )
    return apart <= allowed


def main():
    jobs, pairs = parse(__doc__, JOBS, OTHER_PARTS)
    print(f"{describe_device()}; Devito {VERSION}")
    bound = bandwidth.copy_bound()
    print(f"The copy bound is {bound / 1e9:.1f} GB/s")
    print(
        f"Billions of cell updates a second, the median and range of {pairs} ratios, and the ceilings that memory, the"
    )
    print("update in cache and the arithmetic peak set, with our share of the lowest")
    print(
        f"{'job':20} {'shape':12} libstencil  Devito  ratio {'range':>14} target  memory   cache    peak  share "
        "difference   Ctrl-C"
    )
    agreed = [report(name, pairs, bound) for name in jobs]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
