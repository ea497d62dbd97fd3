"""Times heat and the wave as users would write them, in alternation with the built-in ones. It needs only NumPy."""

import sys

import numpy as np

import libstencil as st
from jobs import JOBS
from ours import Ours
from timing import alternate, describe_device, difference, notes, parse, spread

NAMES = ("heat-2d", "heat-3d", "wave-2d", "wave-3d")
TARGET = 0.95
TOLERANCE = 1e-3  # Of the largest value.


class Plain(Ours):
    def make_solver(self, job, **options):
        here = ", ".join("0" * len(job.shape))
        if job.velocity is None:
            code = f"u_next = u({here}) + dt * k * laplace(u);"
            return st.Stencil(code, fields={"u": self.u}, params={"k": 1.0}, **options)
        code = f"u_next = 2 * u({here}) - u_prev + dt * dt * c({here}) * c({here}) * laplace(u);"
        fields = {"u": self.u, "c": st.Field(self.u.grid, job.velocity)}
        return st.Stencil(code, fields=fields, order=job.order, **options)

    def restart(self):
        """After a reset, u_prev starts equal to u, which is what the built-in wave is given."""
        self.solver.reset()
        self.u.write(self.job.start)


def report(name, pairs):
    """Prints one row, and returns whether the answers agree."""
    make, shape, _ = JOBS[name]
    job = make(shape)
    sides = [Plain(job), Ours(job)]
    seconds, _ = alternate(sides, pairs)
    plain, built_in = job.updates / np.median(seconds, axis=1) / 1e9
    ratios, apart = seconds[1] / seconds[0], difference(*(side.field() for side in sides))
    print(
        f"{name:8} {'x'.join(map(str, shape)):12} {plain:8.2f} {built_in:8.2f} {spread(ratios)} {TARGET:6.2f} "
        f"{apart:10.1e}{notes(np.median(ratios) >= TARGET, apart <= TOLERANCE)}",
        flush=True,
    )
    return apart <= TOLERANCE


def main():
    jobs, pairs = parse(__doc__, NAMES)
    print(describe_device())
    print(f"Billions of cell updates a second, and the median and range of {pairs} ratios")
    print(f"{'job':8} {'shape':12}  Stencil built-in  ratio {'range':>14} target difference")
    agreed = [report(name, pairs) for name in jobs]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
