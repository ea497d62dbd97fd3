"""What the benchmarks of gradients share: four shots of Marmousi, on each side in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from line import line
from timing import alternate, describe_device, notes, parse, spread, timed

MARGIN = 10  # Cells beside the sides that are not compared, since the layers differ.


@dataclass
class Rival:
    make: Callable  # From the job and libstencil's side.
    target: tuple  # The least and the most that its time over libstencil's may be.
    tolerance: float  # RMS.


class OurGradient:
    def __init__(self, job, **options):
        self.job, self.survey = job, job.survey(**options)
        self.observed = self.survey.model(job.true)
        self.run()

    def run(self):
        return self.survey.gradient(self.job.smooth, self.observed)[1]


def rms_difference(ours, theirs):
    inside = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    return float(np.linalg.norm((ours - theirs)[inside].astype(float)) / np.linalg.norm(theirs[inside].astype(float)))


def compare(description, version, rivals):
    """Prints a row for each rival, and returns the exit status."""
    names, pairs = parse(description, rivals)
    job = line(4)
    ours = OurGradient(job)
    sides = [ours, *(rivals[name].make(job, ours) for name in names)]
    seconds, answers = alternate(sides, pairs, lambda side: timed(side.run))
    print(f"{describe_device()}; {version}")
    print(f"libstencil takes {np.median(seconds[0]):.2f} s and {ours.survey.replay.memory / 1e9:.2f} GB")
    print(f"Seconds, and the median and range of {pairs} ratios to libstencil's")
    print(f"{'side':9} seconds  ratio {'range':>14}   target RMS difference")
    agreed = True
    for name, theirs, answer in zip(names, seconds[1:], answers[1:], strict=True):
        (least, most), allowed = rivals[name].target, rivals[name].tolerance
        ratios, apart = theirs / seconds[0], rms_difference(answers[0], answer)
        agreed &= apart <= allowed
        print(
            f"{name:9} {np.median(theirs):7.2f} {spread(ratios)} {f'>= {least}' if least else f'<= {most}':>8} "
            f"{apart:14.1e}{notes(least <= np.median(ratios) <= most, apart <= allowed)}"
        )
    return 0 if agreed else 1
