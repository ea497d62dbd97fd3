"""Times libstencil alone, as a share of the copy bound, and in alternation with other settings. It needs only NumPy."""

import argparse
import statistics
import sys
import time

import numpy as np

import libstencil as st
from jobs import JOBS, strata
from libstencil import bandwidth
from ours import Ours

SOLO_JOBS = {name: JOBS[name][:2] for name in ("wave-3d", "heat-3d", "wave-2d", "heat-2d")} | {
    "shot": (strata, (3404, 704))
}
SNAPSHOT_STEPS = 50


def intervals(job):
    """Enough of them that setting up for snapshots counts for little."""
    return max(job.steps // SNAPSHOT_STEPS, 12)


class Reading(Ours):
    """What a caller would do without snapshots."""

    def run(self):
        for _ in range(intervals(self.job)):
            self.solver.step(SNAPSHOT_STEPS)
            self.u.read()
        return self.line and self.line.traces


class Recording(Ours):
    def run(self):
        for _ in self.solver.snapshots(intervals(self.job) * SNAPSHOT_STEPS, every=SNAPSHOT_STEPS):
            pass
        return self.line and self.line.traces


def with_peak(job, _):
    side = Ours(job)
    side.solver.add_recorder("peak")
    side.solver.step(1)
    return side


def with_driven_wall(job, _):
    if job.receivers is not None:
        raise st.UnsupportedError("a shot has no wall")
    side = Ours(job)
    side.u.set_boundary(st.Fixed(1, series=np.sin(np.arange(100_000) / 10)), axis=len(job.shape) - 1, side="low")
    side.solver.step(1)
    return side


def tuned(job, seconds):
    side = Ours(job)
    tuning = side.solver.tune(seconds=seconds, cache=False)
    print(f"{'':8} the tuner timed {tuning.timed} plans, of which {tuning.rejected} gave wrong bits", flush=True)
    return side


VARIANTS = {
    "tuned": tuned,
    "snapshots": lambda job, _: Recording(job),
    "reads": lambda job, _: Reading(job),
    "peak": with_peak,
    "driven": with_driven_wall,
    "float16": lambda job, _: Ours(job, dtype="float16"),
    "image": lambda job, _: Ours(job, storage="image"),
    "image_array": lambda job, _: Ours(job, storage="image_array"),
    "pointwise": lambda job, _: Ours(job, schedule="pointwise"),
    "march": lambda job, _: Ours(job, schedule="march"),
}


def rate(side):
    """Cell updates a second. Only a shot changes as it goes, so only a shot starts again."""
    if side.line is not None:
        side.restart()
    steps, began = side.solver.steps, time.perf_counter()
    side.run()
    return side.job.updates * (side.solver.steps - steps) / side.job.steps / (time.perf_counter() - began)


def print_row(name, setting, side, rates, bound, ratios=()):
    median, tiling = statistics.median(rates), side.solver.tiling
    share = median * side.job.cell_bytes(side.u.dtype.name) / bound
    against = f"{statistics.median(ratios):5.2f} {min(ratios):5.2f} to {max(ratios):4.2f}" if ratios else ""
    plan = f"{side.solver.schedule} on {side.u.storage}" + (
        f", {tiling.steps} steps on {tiling.block}" if tiling else ""
    )
    print(f"{name:8} {setting:12} {median / 1e9:8.2f} {share:6.0%} {against:19} {plan}", flush=True)


def report(name, options, bound):
    make, shape = SOLO_JOBS[name]
    job = make(shape)
    default = Ours(job)
    default.restart()
    print_row(name, "default", default, [rate(default) for _ in range(options.pairs)], bound)
    for setting in options.against:
        try:
            side = VARIANTS[setting](job, options.seconds)
        except (st.UnsupportedError, st.OutOfMemoryError) as reason:
            print(f"{name:8} {setting:12} refused: {reason}", flush=True)
            continue
        side.restart()
        pairs = [(rate(side), rate(default)) for _ in range(options.pairs)]
        print_row(name, setting, side, [ours for ours, _ in pairs], bound, [ours / usual for ours, usual in pairs])
        del side


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"default: all of {', '.join(SOLO_JOBS)}")
    parser.add_argument(
        "--against", nargs="+", choices=VARIANTS, default=[], help="settings to compare with the default"
    )
    parser.add_argument("--pairs", type=int, default=5, help="alternated runs of each setting (default: 5)")
    parser.add_argument("--seconds", type=float, default=20, help="the tuner's budget for each job (default: 20)")
    options = parser.parse_args()
    if options.pairs < 1 or set(options.jobs) - set(SOLO_JOBS):
        parser.error(f"give at least one pair, and jobs among {', '.join(SOLO_JOBS)}")
    bound = bandwidth.copy_bound()
    print(f"{st.Context().devices[0].name}: the copy bound is {bound / 1e9:.1f} GB/s")
    print(
        "Billions of cell updates a second, their share of the bound, and the median and range of ratios to the default"
    )
    for name in options.jobs or SOLO_JOBS:
        report(name, options, bound)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
