"""Times the defaults on heat, a wave, a shot and a fluid, as shares of the measured copy bound, beside a yardstick."""

import argparse
import statistics
import sys
from dataclasses import replace
from pathlib import Path

import libstencil as st
from libstencil import bandwidth

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))

import probe

import fluid_solo
from ours import Ours
from solo import SOLO_JOBS, rate
from timing import describe_device, timed

RUNS = 3
JOBS = {"heat": "heat-3d", "wave": "wave-3d", "shot": "shot"}
SMALL = {"heat": (6, 9, 30), "wave": (9, 9, 30), "shot": (12, 100)}
PROBE_BYTES = {"heat": 8, "wave": 16}


def print_row(name: str, shape: tuple[int, ...], updates: float, share: float, plan: str) -> None:
    print(f"{name:11} {'x'.join(map(str, shape)):13} {updates / 1e9:8.2f} {share:6.0%}  {plan}", flush=True)


def time_job(name: str, small: bool, bound: float) -> None:
    make, shape = SOLO_JOBS[JOBS[name]]
    side = Ours(replace(make(SMALL[name]), steps=8) if small else make(shape))
    side.restart()
    updates, tiling = statistics.median(rate(side) for _ in range(RUNS)), side.solver.tiling
    plan = side.solver.schedule + (f", {tiling.steps} steps on {tiling.block}" if tiling else "")
    print_row(name, side.job.shape, updates, updates * side.job.cell_bytes() / bound, plan)


def time_fluid(small: bool, bound: float) -> None:
    job = fluid_solo.Job((4, 5, 9) if small else fluid_solo.JOBS["cavity"], periodic=False)
    side = fluid_solo.OurFlow(job)
    side.restart()
    updates = job.updates / statistics.median(timed(side.run)[0] for _ in range(RUNS))
    print_row("fluid", job.shape, updates, updates * 2 * fluid_solo.LINKS * 4 / bound, side.flow.schedule)


def time_probe(path: Path, small: bool, bound: float) -> None:
    if not path.exists():
        print(f"There is no {path}, so no probe was run.")
        return
    shape = (18, 48, 448) if small else (144, 1056, 896)
    measure = probe.prepare(path, shape, launches=1 if small else 16)
    for name, cell_bytes in PROBE_BYTES.items():
        updates = measure(name)
        print_row(f"probe {name}", shape, updates, updates * cell_bytes / bound, "no sides, layers or points")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = Path(__file__).resolve().parents[3] / "shared/probe/march.cl"
    parser.add_argument("--probe", type=Path, default=usual, help="the yardstick (default: ../shared/probe/march.cl)")
    parser.add_argument("--small", action="store_true", help="take tiny grids, on which speed means nothing")
    options = parser.parse_args()
    bound = bandwidth.measure(bandwidth.Probe(size=1 << 16)) if options.small else bandwidth.copy_bound()
    print(f"{describe_device()}, through {st.Context().devices[0].backend}: the copy bound is {bound / 1e9:.1f} GB/s")
    print("Billions of cell updates a second, and their share of the bound at one step a pass", flush=True)
    for name in JOBS:
        time_job(name, options.small, bound)
    time_fluid(options.small, bound)
    time_probe(options.probe, options.small, bound)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
