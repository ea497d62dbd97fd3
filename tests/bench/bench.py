"""Times libstencil and Devito in alternation, and checks that they compute the same answer."""

import argparse
import statistics
import sys
import time

import numpy as np

import libstencil as st
from jobs import JOBS
from libstencil import bandwidth
from ours import Ours
from peer_devito import VERSION, Devito

# Of the largest value. The fields differ by rounding, and the traces also by bilinear against sinc weights.
FIELD_TOLERANCE = 1e-3
TRACE_TOLERANCE = 0.05


def timed(side):
    side.restart()
    began = time.perf_counter()
    traces = side.run()
    return time.perf_counter() - began, traces


def difference(ours, theirs):
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def compare(job, ours, pairs):
    """Returns the seconds of each side's runs, how far the answers are apart, and how far they may be."""
    theirs = Devito(job)
    runs = [(timed(ours), timed(theirs)) for _ in range(pairs)]
    (_, our_traces), (_, their_traces) = runs[-1]
    if job.receivers is None:
        apart, allowed = difference(ours.field(), theirs.field()), FIELD_TOLERANCE
    else:
        apart, allowed = difference(*(t[:, : job.quiet_steps] for t in (our_traces, their_traces))), TRACE_TOLERANCE
    return [(mine[0], other[0]) for mine, other in runs], apart, allowed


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
    ours, theirs = (job.updates / statistics.median(runs) / 1e9 for runs in zip(*seconds, strict=True))
    ratios = sorted(other / mine for mine, other in seconds)
    ratio = statistics.median(ratios)
    notes = ("" if ratio >= target else "  short of the target") + ("" if apart <= allowed else "  ANSWERS DIFFER")
    print(
        f"{name:12} {'x'.join(map(str, shape)):12} {ours:10.2f} {ours * 1e9 * job.cell_bytes() / bound:6.0%} "
        f"{theirs:7.2f} {ratio:6.2f} "
        f"{ratios[0]:6.2f} to {ratios[-1]:4.2f} {target:6.1f} {apart:10.1e} {wait:6.2f} s{notes}",
        flush=True,
    )
    return apart <= allowed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"default: all of {', '.join(JOBS)}")
    parser.add_argument("--pairs", type=int, default=5, help="alternated runs of each side (default: 5)")
    options = parser.parse_args()
    if options.pairs < 1 or set(options.jobs) - set(JOBS):
        parser.error(f"give at least one pair, and jobs among {', '.join(JOBS)}")
    device = st.Context().devices[0]
    print(f"{device.name}, {device.compute_units} compute units, driver {device.driver}; Devito {VERSION}")
    bound = bandwidth.copy_bound()
    print(f"The copy bound is {bound / 1e9:.1f} GB/s")
    print(
        f"Billions of cell updates a second, our share of the bound, and the median and range of {options.pairs} ratios"
    )
    print(f"{'job':12} {'shape':12} libstencil  share  Devito  ratio {'range':>14} target difference   Ctrl-C")
    agreed = [report(name, options.pairs, bound) for name in options.jobs or JOBS]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
