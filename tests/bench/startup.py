"""Times a new process from just after `import libstencil` to a small stencil's first result. It needs only NumPy.

The stencil is periodic Gray-Scott on 64 x 64, for 128 steps. Each pair is a process whose compiler cache is empty, and
then one with the cache that the first left. PoCL's cache and NVIDIA's are redirected; other drivers' stay as they are.
"""

import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import libstencil as st
from jobs import gray_scott
from timing import describe_device, difference, notes, parse, spread

SHAPE = (64, 64)
TARGETS = {"cold": 2.0, "warm": 0.2}
TOLERANCE = 1e-3  # Of the largest value.


def first_result(job):
    """Returns the seconds to make the fields, then the solver, and then the result, with that result."""
    moments = [time.perf_counter()]
    grid = st.Grid(job.u.shape)
    u, v = (st.Field(grid, start, boundary=st.Periodic()) for start in (job.u, job.v))
    moments.append(time.perf_counter())
    rule = st.Stencil(job.CODE, fields={"u": u, "v": v}, params={"feed": job.feed, "kill": job.kill}, radius=1, dt=1.0)
    moments.append(time.perf_counter())
    rule.step(job.steps)
    result = v.read()
    return np.diff([*moments, time.perf_counter()]), result


def in_new_process(job):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(first_result, job).result()


def cold_and_warm(job):
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(POCL_CACHE_DIR=cache, CUDA_CACHE_PATH=cache)
        return {name: in_new_process(job) for name in TARGETS}


def by_numpy(job):
    fields = job.u, job.v
    for _ in range(job.steps):
        laplacians = [sum(np.roll(f, shift, axis) - f for shift in (-1, 1) for axis in (0, 1)) for f in fields]
        fields = job.advance(*fields, *laplacians)
    return fields[1]


def main():
    names, pairs = parse(__doc__, TARGETS)
    print(describe_device())
    job = gray_scott(SHAPE)
    runs, expected, agreed = [cold_and_warm(job) for _ in range(pairs)], by_numpy(job), True
    print(f"Seconds: the medians of three phases, and the median and range of {pairs} totals")
    print(f"cache  fields  solver  result  total {'range':>14} target difference")
    for name in names:
        seconds, results = (np.array(column) for column in zip(*(run[name] for run in runs), strict=True))
        totals, apart = seconds.sum(axis=1), difference(results, expected)
        agreed &= apart <= TOLERANCE
        print(
            f"{name:5} {' '.join(f'{phase:7.3f}' for phase in np.median(seconds, axis=0))} {spread(totals)} "
            f"{TARGETS[name]:6.1f} {apart:10.1e}{notes(np.median(totals) <= TARGETS[name], apart <= TOLERANCE)}"
        )
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
