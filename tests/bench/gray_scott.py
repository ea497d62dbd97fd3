"""Times Gray-Scott in float32 as a user's stencil, in alternation with Devito and pystencils, and compares answers.

All three hold zero outside the grid. The periodic row is libstencil's alone, against those same runs of the peers.
"""

import sys

import numpy as np

import libstencil as st
import peer_devito
import peer_pystencils
from jobs import gray_scott
from ours import OurReaction
from timing import alternate, describe_device, difference, notes, parse, spread

SHAPES = {"even": (4096, 4096), "odd": (4111, 4073)}
TARGET = 2.0
TOLERANCE = 1e-3  # Of the largest value.


def report(shape, pairs):
    """Prints a row for each boundary, and returns whether the answers agree."""
    job = gray_scott(shape)
    ours = {"fixed": OurReaction(job, st.Fixed(0)), "periodic": OurReaction(job, st.Periodic())}
    peers = [peer_devito.DevitoReaction(job), peer_pystencils.PystencilsReaction(job)]
    seconds, _ = alternate([*ours.values(), *peers], pairs)
    rates = job.steps * job.u.size / np.median(seconds, axis=1) / 1e9
    faster = seconds[2 + rates[2:].argmax()]
    answers, agreed = [peer.field() for peer in peers], True
    for index, (boundary, side) in enumerate(ours.items()):
        # Another boundary's influence moves in by a cell each step.
        cells = ... if boundary == "fixed" else np.s_[:, job.steps : -job.steps, job.steps : -job.steps]
        apart = np.max([difference(side.field()[cells], answer[cells]) for answer in answers])
        ratios = faster / seconds[index]
        agreed &= apart <= TOLERANCE
        print(
            f"{'x'.join(map(str, shape)):10} {boundary:9} {rates[index]:10.2f} {rates[2]:7.2f} {rates[3]:10.2f} "
            f"{spread(ratios)} {TARGET:6.1f} {apart:10.1e}{notes(np.median(ratios) >= TARGET, apart <= TOLERANCE)}",
            flush=True,
        )
    return agreed


def main():
    jobs, pairs = parse(__doc__, SHAPES)
    print(f"{describe_device()}; Devito {peer_devito.VERSION}, pystencils {peer_pystencils.VERSION}")
    print(f"Billions of cell updates a second, and the median and range of {pairs} ratios to the faster peer")
    print(f"{'shape':10} {'boundary':9} libstencil  Devito pystencils  ratio {'range':>14} target difference")
    agreed = [report(SHAPES[name], pairs) for name in jobs]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
