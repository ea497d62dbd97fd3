"""Times Kirchhoff's method over 16 shots of Marmousi, in alternation with PyLops on Numba, in float32.

PyLops is given its cheapest sums, which have no weights and no anti-aliasing. libstencil's always have both. The two
therefore agree only in their travel times, which are compared.
"""

import os
import sys
import warnings

os.environ.setdefault("NUMBA_NUM_THREADS", str(len(os.sched_getaffinity(0))))

import numpy as np
import pylops

import libstencil as st
from line import line
from timing import alternate, describe_device, notes, parse, spread, timed

TOLERANCE = 0.02  # RMS. PyLops does not factor out the source's singularity.


def make_operator(job):
    x, z = (job.spacing * np.arange(n) for n in job.smooth.shape)
    centre = int(job.wavelet.argmax())
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return pylops.waveeqprocessing.Kirchhoff(
            z,
            x,
            job.dt * np.arange(job.steps),
            job.spacing * job.sources.T,
            job.spacing * job.receivers.T,
            job.smooth,
            job.wavelet[: 2 * centre + 1].astype(np.float32),
            centre,
            engine="numba",
            dtype="float32",
        )


def make_jobs(job, survey, operator):
    """Each is libstencil's call and PyLops'."""
    perturbation = job.true**-2 - job.smooth**-2
    data = survey.demigrate(job.smooth, perturbation)
    return {
        "whole": (lambda: job.survey().kirchhoff(job.smooth, data), lambda: make_operator(job).rmatvec(data.ravel())),
        "migrate": (lambda: survey.kirchhoff(job.smooth, data), lambda: operator.rmatvec(data.ravel())),
        "demigrate": (
            lambda: survey.demigrate(job.smooth, perturbation),
            lambda: operator.matvec(perturbation.ravel()),
        ),
    }


def main():
    names, pairs = parse(__doc__, ["whole", "migrate", "demigrate"])
    job = line(16, gap=2)
    survey, operator = job.survey(), make_operator(job)
    jobs = make_jobs(job, survey, operator)
    times = st.traveltime(survey.grid, job.smooth, job.spacing * job.sources[0]).ravel()
    apart = np.linalg.norm(operator.trav_srcs[:, 0] - times) / np.linalg.norm(times)
    print(f"{describe_device()}; PyLops {pylops.__version__} on {os.environ['NUMBA_NUM_THREADS']} threads")
    print(f"The travel times differ by {apart:.1e} RMS{notes(True, apart <= TOLERANCE)}")
    print(f"Seconds, and the median and range of {pairs} ratios. Only the whole job computes travel times.")
    print(f"{'job':10} libstencil  PyLops  ratio {'range':>14}")
    for name in names:
        seconds = alternate(jobs[name], pairs + 1, timed)[0][:, 1:]  # The first pair compiles.
        ours, theirs = np.median(seconds, axis=1)
        print(f"{name:10} {ours:10.2f} {theirs:7.2f} {spread(seconds[1] / seconds[0])}", flush=True)
    return 0 if apart <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
