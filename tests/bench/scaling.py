"""Makes each of the cells, the steps and the receivers ten times as many, and shows how time and memory grow."""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import libstencil as st
from jobs import pattern
from timing import alternate, describe_device, notes, parse, spread, timed

# The velocity's shape, the steps and the receivers. With many receivers and few cells, the receivers are the job.
JOBS = {
    "cells": (((3404, 704), 1000, 850), ((10764, 2226), 1000, 850)),
    "cells-3d": (((150, 150, 150), 100, 850), ((323, 323, 323), 100, 850)),
    "steps": (((3404, 704), 1000, 850), ((3404, 704), 10000, 850)),
    "receivers": (((851, 176), 1000, 8500), ((851, 176), 1000, 85000)),
}
TARGET = 10


def resident(name):
    return 1024 * int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def shoot(velocity, steps, receivers):
    wave = st.Wave(st.Field(st.Grid(velocity.shape, spacing=5.0), boundary=st.Absorbing()), velocity=velocity)
    extent = 5.0 * (np.array(velocity.shape) - 1)
    wave.add_sources(extent / 2, st.ricker(15, wave.dt, steps))
    line = wave.add_receivers(np.random.default_rng(0).random((receivers, velocity.ndim)) * extent)
    wave.step(steps)
    return line.traces


def measure(shape, steps, receivers):
    """The seconds and the peak bytes from creation to traces. The first run is for the compiler."""
    velocity = pattern(shape, 1500, 4500)
    shoot(velocity, 1, 1)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    return timed(lambda: shoot(velocity, steps, receivers))[0], resident("VmHWM") - before


def in_a_new_process(job):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *job).result()


def main():
    names, pairs = parse(__doc__, JOBS)
    print(describe_device())
    print(f"The usual job's seconds and MiB, and the factors by which they grow, with the range of {pairs} pairs")
    print(f"{'ten times':10} seconds factor {'range':>14}    MiB factor")
    for name in names:
        seconds, peaks = alternate(JOBS[name], pairs, in_a_new_process)
        factors, growth = seconds[1] / seconds[0], peaks[1] / peaks[0]
        print(
            f"{name:10} {np.median(seconds[0]):7.2f} {spread(factors)} {peaks[0] / 2**20:6.0f} {growth:6.2f}"
            f"{notes(max(np.median(factors), growth) <= TARGET, True)}",
            flush=True,
        )


if __name__ == "__main__":
    sys.exit(main())
