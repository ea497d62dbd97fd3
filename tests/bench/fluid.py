"""Times D3Q19 in float32, in alternation with lbmpy on two arrays and in place, and compares the velocities."""

import sys

import numpy as np

import peer_lbmpy
from fluid_solo import JOBS, LINKS, Job, OurFlow
from libstencil import bandwidth
from timing import alternate, describe_device, difference, notes, parse, spread, timed_run

TARGET = 1.3
TOLERANCE = 1e-3  # Of the largest velocity.


def make_usual_peer(job):
    """On two arrays, with the faster kind of store."""
    trial = Job(job.shape, job.periodic, steps=2)
    fastest = min(
        (peer_lbmpy.LbmpyFlow(trial, "pull", streaming) for streaming in (False, True)),
        key=lambda side: timed_run(side)[0],
    )
    fastest.job = job
    return fastest


def report(name, pairs, bound):
    """Prints a row for each of lbmpy's ways to stream, and returns whether the answers agree."""
    job = Job(JOBS[name], name == "periodic")
    ours, peers = OurFlow(job), {"pull": make_usual_peer(job), "aa": peer_lbmpy.LbmpyFlow(job, "aa")}
    seconds, _ = alternate([ours, *peers.values()], pairs)
    rates, agreed = job.updates / np.median(seconds, axis=1), True
    # lbmpy's start is after a collision, so a wall acts on it a step earlier. That moves in by a cell each step.
    cells = (slice(None),) + (slice(None) if job.periodic else slice(job.steps + 1, -job.steps - 1),) * 3
    for index, (pattern, peer) in enumerate(peers.items(), 1):
        apart, ratios = difference(ours.field()[cells], peer.field()[cells]), seconds[index] / seconds[0]
        agreed &= apart <= TOLERANCE
        print(
            f"{name:11} {rates[0] / 1e6:10.0f} {rates[0] * 8 * LINKS / bound:12.0%}  {pattern:9} "
            f"{rates[index] / 1e6:5.0f} {spread(ratios)} {apart:10.1e}"
            f"{notes(np.median(ratios) >= TARGET, apart <= TOLERANCE)}",
            flush=True,
        )
    return agreed


def main():
    names, pairs = parse(__doc__, JOBS)
    bound = bandwidth.copy_bound()
    print(f"{describe_device()}; lbmpy {peer_lbmpy.VERSION}; the copy bound is {bound / 1e9:.1f} GB/s")
    print(f"Millions of cell updates a second, and the median and range of {pairs} ratios. The target is {TARGET}.")
    print(f"{'job':11} libstencil of the bound  streaming lbmpy  ratio {'range':>14} difference")
    agreed = [report(name, pairs, bound) for name in names]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
