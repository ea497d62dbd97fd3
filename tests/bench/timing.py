"""What the benchmark's parts share: their options, runs in alternation, and how ratios are shown."""

import argparse
import statistics
import time

import numpy as np

import libstencil as st


def parse(description, jobs, epilog=None):
    """Returns the jobs that were asked for, and the number of pairs."""
    parser = argparse.ArgumentParser(
        description=description, epilog=epilog, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"default: all of {', '.join(jobs)}")
    parser.add_argument("--pairs", type=int, default=5, help="alternated runs of each side (default: 5)")
    options = parser.parse_args()
    if options.pairs < 1 or set(options.jobs) - set(jobs):
        parser.error(f"give at least one pair, and jobs among {', '.join(jobs)}")
    return options.jobs or list(jobs), options.pairs


def describe_device():
    device = st.Context().devices[0]
    return f"{device.name}, {device.compute_units} compute units, driver {device.driver}"


def timed(function):
    """Returns the seconds that it took, and its result."""
    began = time.perf_counter()
    result = function()
    return time.perf_counter() - began, result


def timed_run(side):
    side.restart()
    return timed(side.run)


def alternate(sides, pairs, measure=timed_run):
    """Runs the sides in turn, `pairs` times over. Returns an array of seconds for each side, and its last result."""
    seconds, results = np.empty((len(sides), pairs)), [None] * len(sides)
    for pair in range(pairs):
        for index, side in enumerate(sides):
            seconds[index, pair], results[index] = measure(side)
    return seconds, results


def difference(ours, theirs):
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def spread(ratios):
    """The median and the range, in 21 columns."""
    return f"{statistics.median(ratios):6.2f} {min(ratios):6.2f} to {max(ratios):<4.2f}"


def notes(fast_enough, agreed):
    return ("" if fast_enough else "  short of the target") + ("" if agreed else "  ANSWERS DIFFER")
