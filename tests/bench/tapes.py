"""Times a recording and its gradient, over the same steps taken plainly. It needs only NumPy.

The waves have layers, a source and receivers, over a faint ripple, so that the plain steps leave no cell out.
"""

import sys

import numpy as np

import libstencil as st
from jobs import LAYER, ORDER, Reaction, pattern
from timing import alternate, describe_device, notes, parse, spread, timed_run


class Steps:
    """The gradient is that of half the outputs' summed square."""

    def __init__(self, solver, steps, starts, wrt, outputs):
        self.solver, self.steps, self.starts, self.wrt, self.outputs = solver, steps, starts, wrt, outputs

    def restart(self):
        self.solver.reset()
        for name, values in self.starts.items():
            self.solver.fields[name].write(values)

    def read(self):
        return {key: key.read() if isinstance(key, st.Field) else key.traces for key in self.outputs}

    def run(self):
        self.solver.step(self.steps)
        return self.read()


class Gradient:
    def __init__(self, plain):
        self.plain, self.restart = plain, plain.restart

    def run(self):
        tape = self.plain.solver.record(self.plain.steps)
        found = tape.gradient(self.plain.read(), self.plain.wrt)
        self.replay = tape.replay
        return found


def shot(solver, steps, heard, wrt):
    shape = solver.grid.shape
    top = [10.0 * cells / 2 for cells in shape[1:-1]] + [40.0]
    solver.add_sources([5.0 * shape[0], *top], st.ricker(8, solver.dt, steps), field=heard)
    line = solver.add_receivers([(10.0 * x, *top) for x in range(0, shape[0], 2)], field=heard)
    return Steps(solver, steps, dict.fromkeys(solver.fields, pattern(shape, 1e-12, 2e-12)), wrt, [line])


def wave(shape, steps):
    p = st.Field(st.Grid(shape, spacing=10.0), boundary=st.Absorbing(LAYER))
    return shot(st.Wave(p, velocity=pattern(shape, 2000, 4000), order=ORDER, dt=1e-3), steps, "u", ["velocity"])


def elastic(shape, steps):
    vp = pattern(shape, 2500, 4000)
    materials = {"vp": vp, "vs": vp / 1.8, "density": 310 * vp**0.25}
    solver = st.Elastic(st.Grid(shape, spacing=10.0), **materials, boundary=st.Absorbing(LAYER), order=ORDER, dt=1e-3)
    return shot(solver, steps, "pressure", list(materials))


def spots(shape):
    """A start from which Gray-Scott's pattern lives on."""
    seeded = np.float32(pattern(shape, 0, 1) > 0.9)
    return {"u": 1 - seeded / 2, "v": seeded / 4}


def gray_scott(shape, steps):
    grid = st.Grid(shape)
    fields = {name: st.Field(grid, boundary=st.Periodic()) for name in "uv"}
    solver = st.Stencil(Reaction.CODE, fields=fields, params={"feed": Reaction.feed, "kill": Reaction.kill})
    return Steps(solver, steps, spots(shape), ["feed", "kill", "u", "v"], [fields["v"]])


def heat(shape, steps):
    u = st.Field(st.Grid(shape), boundary=st.Neumann())
    solver = st.Heat(u, conductivity=pattern(shape, 1, 2), capacity=pattern(shape, 2, 3))
    return Steps(solver, steps, {"u": pattern(shape, 1, 2)}, ["conductivity"], [u])


# What makes the job, its cells and steps, and the most forward runs that are aimed at.
JOBS = {
    "wave-2d": (wave, (1700, 350), 2000, 5),
    "wave-3d": (wave, (160, 160, 160), 300, 5),
    "elastic-2d": (elastic, (1360, 280), 1000, 5),
    "gray-scott": (gray_scott, (1024, 1024), 1000, 5),
    "heat": (heat, (1024, 1024), 1000, 8),
}


def main():
    names, pairs = parse(__doc__, JOBS)
    print(describe_device())
    print(f"Seconds, and the median and range of {pairs} ratios")
    print(f"{'job':11} forward gradient  ratio {'range':>14} target     MB")
    for name in names:
        make, shape, steps, target = JOBS[name]
        plain = make(shape, steps)
        sides = [plain, Gradient(plain)]
        timed_run(sides[1])
        seconds, _ = alternate(sides, pairs)
        ratios, (forward, gradient) = seconds[1] / seconds[0], np.median(seconds, axis=1)
        print(
            f"{name:11} {forward:7.2f} {gradient:8.2f} {spread(ratios)} {target:6} {sides[1].replay.memory / 1e6:6.0f}"
            f"{notes(np.median(ratios) <= target, True)}"
        )


if __name__ == "__main__":
    sys.exit(main())
