"""Times this checkout against another commit, in alternation. It needs only NumPy."""

import multiprocessing
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

import fluid_solo
import jobs
import libstencil as st
from ours import OurReaction, Ours
from timing import alternate, describe_device, parse, spread, timed_run

ROOT = Path(__file__).parents[2]


class Cooled(Ours):
    """Heat with convection on every side."""

    def __init__(self, job):
        self.job, self.line = job, None
        self.u = st.Field(st.Grid(job.shape), boundary=st.Robin(1e-4, 1))
        self.solver = self.make_solver(job, dt=job.dt)


class Channel:
    """A stream past a rod or a ball, from an inflow to an outflow."""

    def __init__(self, shape, steps):
        grid, self.steps, self.stream = st.Grid(shape), steps, (0.05, 0, 0)[: len(shape)]
        solid = sum((along - shape[1] / 2) ** 2 for along in grid.coordinates()) < (shape[1] / 8) ** 2
        sides = [(st.Inflow(self.stream), st.Outflow()), *[st.Wall()] * (len(shape) - 1)]
        self.flow = st.Fluid(grid, viscosity=0.04, dt=1, solid=solid, boundary=sides)

    def restart(self):
        self.flow.set(velocity=self.stream)

    def run(self):
        self.flow.step(self.steps)


class Yee:
    """Maxwell's equations on a staggered grid, as a user's stencil of two stages."""

    STAGES = (
        """hx_next -= 0.5 * (ez(0, 1, 0) - ez - ey(0, 0, 1) + ey);
           hy_next -= 0.5 * (ex(0, 0, 1) - ex - ez(1, 0, 0) + ez);
           hz_next -= 0.5 * (ey(1, 0, 0) - ey - ex(0, 1, 0) + ex);""",
        """ex_next += 0.5 * (hz - hz(0, -1, 0) - hy + hy(0, 0, -1));
           ey_next += 0.5 * (hx - hx(0, 0, -1) - hz + hz(-1, 0, 0));
           ez_next += 0.5 * (hy - hy(-1, 0, 0) - hx + hx(0, -1, 0));""",
    )

    def __init__(self, shape, steps):
        grid, self.steps = st.Grid(shape), steps
        self.fields = {name: st.Field(grid) for name in ("ex", "ey", "ez", "hx", "hy", "hz")}
        self.start = np.random.default_rng(0).random(shape, "float32")
        self.rule = st.Stencil(list(self.STAGES), fields=self.fields)

    def restart(self):
        for field in self.fields.values():
            field.write(self.start)

    def run(self):
        self.rule.step(self.steps)


def make_job(name):
    make, shape, _ = jobs.JOBS[name]
    return Ours((jobs.strata if make is jobs.marmousi else make)(shape))


SIDES = {name: partial(make_job, name) for name in jobs.ROWS} | {
    "heat-small": lambda: Ours(jobs.heat((512, 512), steps=20_000)),
    "cooled-2d": lambda: Cooled(jobs.heat(jobs.PLANES[0])),
    "cooled-3d": lambda: Cooled(jobs.heat(jobs.CUBES[0])),
    "gray-scott": lambda: OurReaction(jobs.gray_scott((4096, 4096)), None),
    "periodic": lambda: fluid_solo.OurFlow(fluid_solo.Job(fluid_solo.JOBS["periodic"], True)),
    "cavity": lambda: fluid_solo.OurFlow(fluid_solo.Job(fluid_solo.JOBS["cavity"], False)),
    "channel-2d": lambda: Channel((4096, 1024), 128),
    "channel-3d": lambda: Channel((512, 160, 160), 32),
    "yee-3d": lambda: Yee((320, 320, 320), 32),
}


def serve(name, pipe):
    side = SIDES[name]()
    while pipe.recv():
        pipe.send(timed_run(side)[0])


def start(name, package):
    """A process for the job, which takes libstencil from that folder if one is given."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    own_path, sys.path = sys.path, [os.fspath(package), *sys.path] if package else sys.path
    context.Process(target=serve, args=(name, theirs), daemon=True).start()
    sys.path = own_path
    return ours


def measure(pipe):
    pipe.send(True)
    return pipe.recv(), None


def install(commit):
    git = partial(subprocess.run, cwd=ROOT, check=True, stdout=subprocess.PIPE)
    name = git(["git", "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}"], text=True).stdout.strip()
    folder = ROOT / "build/commits" / name
    if not (folder / "package").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-xC", folder], input=git(["git", "archive", name]).stdout, check=True)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-build-isolation", "--no-deps"]
        subprocess.run([*pip, "--target", folder / "package", folder], check=True)
    return folder / "package"


def main():
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(f"usage: tests/bench/run commit COMMIT [--pairs N] [JOB ...], among {', '.join(SIDES)}")
    commit = sys.argv.pop(1)
    names, pairs = parse(__doc__, SIDES)
    package = install(commit)
    print(f"{describe_device()}\n{'job':16} seconds  speed over that of {commit}, and its range")
    for name in names:
        pipes = [start(name, None), start(name, package)]
        alternate(pipes, 1, measure)
        (ours, theirs), _ = alternate(pipes, pairs, measure)
        print(f"{name:16} {np.median(ours):7.3f} {spread(theirs / ours)}", flush=True)
        for pipe in pipes:
            pipe.send(False)


if __name__ == "__main__":
    main()
