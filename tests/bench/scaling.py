"""Makes each of the cells, the steps and the receivers ten times as many, and shows how time and memory grow.

`window` is the gradient of a shot of 3 km in a window, on a line of 10 km and of 100 km.
"""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import libstencil as st
from jobs import pattern
from timing import alternate, describe_device, notes, parse, spread, timed


def resident(name):
    return 1024 * int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def shoot(velocity, steps, receivers):
    """It starts from a faint level, since the share of quiet cells would change with the job."""
    p = st.Field(st.Grid(velocity.shape, spacing=5.0), 1e-12, boundary=st.Absorbing())
    wave = st.Wave(p, velocity=velocity)
    extent = 5.0 * (np.array(velocity.shape) - 1)
    wave.add_sources(extent / 2, st.ricker(15, wave.dt, steps))
    line = wave.add_receivers(np.random.default_rng(0).random((receivers, velocity.ndim)) * extent)
    wave.step(steps)
    return line.traces


def fit_in_a_window(velocity, steps, receivers):
    line = [(x, 20) for x in np.linspace(2000, 5000, receivers)]
    grid = st.Grid(velocity.shape, spacing=10.0)
    survey = st.Survey(grid, [(3500, 20)], line, st.ricker(10, 1e-3, steps), 1e-3, window=500)
    return survey.gradient(velocity, np.zeros((1, receivers, steps)))


# The work, the velocity's shape, the steps and the receivers. With many receivers and few cells, those are the job.
JOBS = {
    "cells": ((shoot, (3404, 704), 1000, 850), (shoot, (10764, 2226), 1000, 850)),
    "cells-3d": ((shoot, (150, 150, 150), 100, 850), (shoot, (323, 323, 323), 100, 850)),
    "steps": ((shoot, (3404, 704), 1000, 850), (shoot, (3404, 704), 10000, 850)),
    "receivers": ((shoot, (851, 176), 1000, 8500), (shoot, (851, 176), 1000, 85000)),
    "window": ((fit_in_a_window, (1000, 300), 2000, 300), (fit_in_a_window, (10000, 300), 2000, 300)),
}
TARGET = 10


def measure(work, shape, steps, receivers):
    """The seconds and the peak bytes from creation to traces. The first run is for the compiler."""
    velocity = pattern(shape, 1500, 4500)
    work(velocity, 100 if work is shoot else steps, 1)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    return timed(lambda: work(velocity, steps, receivers))[0], resident("VmHWM") - before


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
