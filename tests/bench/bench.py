"""Times libstencil and Devito in alternation, and checks that they compute the same answer."""

import sys

import numpy as np

from jobs import JOBS
from libstencil import bandwidth
from ours import Ours
from peer_devito import VERSION, Devito
from timing import alternate, describe_device, difference, notes, parse, spread

# Of the largest value. The fields differ by rounding, and the traces also by bilinear against sinc weights.
FIELD_TOLERANCE = 1e-3
TRACE_TOLERANCE = 0.05

OTHER_PARTS = """other parts, as tests/bench/run PART, each with a --help of its own:
  solo        libstencil's settings against each other
  gray-scott  a user's stencil against Devito and pystencils
  plain       heat and the wave as users' stencils, against the built-in ones
  formulas    maps, reductions and searches, against the copy bound, NumPy and numexpr
  maths       exp, log, pow, sin, cos, tanh and atan against NumPy
  gradient    a Marmousi gradient against Devito, and with a tenth of the memory
  gradient-deepwave  the same against Deepwave
  kirchhoff   Kirchhoff's method against PyLops
  ranks       two MPI ranks against one process and against Devito's MPI mode
  startup     the time to a new stencil's first result"""


def compare(job, ours, pairs):
    """Returns the seconds of each side's runs, how far the answers are apart, and how far they may be."""
    theirs = Devito(job)
    seconds, traces = alternate([ours, theirs], pairs)
    if job.receivers is None:
        return seconds, difference(ours.field(), theirs.field()), FIELD_TOLERANCE
    return seconds, difference(*(t[:, : job.quiet_steps] for t in traces)), TRACE_TOLERANCE


def report(name, pairs, bound):
    """Prints one row, and returns whether the answers agree."""
    make, shape, target = JOBS[name]
    try:
        job = make(shape)
    except LookupError as reason:
        print(f"{name:12} skipped: {reason}")
        return True
    side = Ours(job)
    wait = side.longest_wait()
    seconds, apart, allowed = compare(job, side, pairs)
    ours, theirs = job.updates / np.median(seconds, axis=1) / 1e9
    ratios = seconds[1] / seconds[0]
    print(
        f"{name:12} {'x'.join(map(str, shape)):12} {ours:10.2f} {ours * 1e9 * job.cell_bytes() / bound:6.0%} "
        f"{theirs:7.2f} {spread(ratios)} {target:6.1f} {apart:10.1e} {wait:6.2f} s"
        f"{notes(np.median(ratios) >= target, apart <= allowed)}",
        flush=True,
    )
    return apart <= allowed


def main():
    jobs, pairs = parse(__doc__, JOBS, OTHER_PARTS)
    print(f"{describe_device()}; Devito {VERSION}")
    bound = bandwidth.copy_bound()
    print(f"The copy bound is {bound / 1e9:.1f} GB/s")
    print(f"Billions of cell updates a second, our share of the bound, and the median and range of {pairs} ratios")
    print(f"{'job':12} {'shape':12} libstencil  share  Devito  ratio {'range':>14} target difference   Ctrl-C")
    agreed = [report(name, pairs, bound) for name in jobs]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
