"""Times two MPI ranks of one thread each, in alternation with one process on all cores and with Devito's MPI mode.

Each side lives in processes of its own, which sleep between their runs. The job `halos` times an exchange by itself.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from timing import alternate, describe_device, notes, parse, spread

MPIEXEC = ["mpiexec", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2"]
WORKER = [sys.executable, "-m", "mpi4py", str(Path(__file__).with_name("ranks_worker.py"))]
ONE_THREAD = {"POCL_MAX_PTHREAD_COUNT": "1", "OMP_NUM_THREADS": "1", "DEVITO_MPI": "1"}
TARGETS = {"one": 0.85, "devito": 1.0}
TOLERANCES = {"one": 1e-12, "devito": 1e-3}  # Of the fields' norms. Devito's is that of the main benchmark.


class Side:
    def __init__(self, kind, job):
        command, settings = (WORKER, {}) if kind == "one" else (MPIEXEC + WORKER, ONE_THREAD)
        self.process = subprocess.Popen(
            [*command, kind, job], env=os.environ | settings, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.bytes = self._answer()[0]

    def _answer(self):
        line = self.process.stdout.readline()
        if not line:
            raise SystemExit("a side has failed")
        return [float(word) for word in line.split()]

    def run(self):
        """Its seconds, and the norm of its field."""
        print(file=self.process.stdin, flush=True)
        return self._answer()


def measure(kinds, job, pairs):
    sides = [Side(kind, job) for kind in kinds]
    seconds, norms = alternate(sides, pairs, Side.run)
    for side in sides:
        side.process.communicate()
    return sides, seconds, norms


def report(job, pairs):
    sides, seconds, norms = measure(["ranks", *TARGETS], job, pairs)
    share = sides[0].bytes / sides[1].bytes
    print(f"{job}: the ranks take {np.median(seconds[0]):.2f} s, each with {share:.0%} of the memory")
    agreed = True
    for (kind, target), theirs, norm in zip(TARGETS.items(), seconds[1:], norms[1:], strict=True):
        ratios, apart = theirs / seconds[0], abs(norm / norms[0] - 1)
        remarks = notes(np.median(ratios) >= target, apart <= TOLERANCES[kind])
        print(f"  {kind:7} {np.median(theirs):7.2f} {spread(ratios)} {target:6.2f} {apart:8.1e}{remarks}", flush=True)
        agreed &= apart <= TOLERANCES[kind]
    return agreed


def report_halos(pairs):
    """What a step with an exchange takes over one on the same cells without it."""
    for job, what in ("small", "4 bytes"), ("large", "4 MiB"):
        seconds = measure(["ranks", "alone"], job, pairs)[1]
        print(f"An exchange of {what} each way takes {np.median(seconds[0] - seconds[1]) * 1e6:.0f} microseconds")


def main():
    jobs, pairs = parse(__doc__, ["heat-3d", "wave-3d", "halos"])
    print(describe_device())
    print(
        f"The other side's seconds, the median and range of {pairs} ratios to the ranks', the target and the difference"
    )
    agreed = [report(job, pairs) for job in jobs if job != "halos"]
    if "halos" in jobs:
        report_halos(pairs)
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
