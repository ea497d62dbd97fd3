"""Times Maxwell's equations in float64 against Meep on a rank for each core, and checks that the traces agree.

A dipole lies over a dense half-space with a denser ball. Both sides have order 2, the same dt, and 10 cells of matched
layers. Ours runs over a faint ripple, so that no cell is left out.
"""

import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from scipy import constants

import libstencil as st
from jobs import pattern
from timing import alternate, describe_device, difference, notes, parse, spread, timed_run

# Lengths are metres from the middle, a cell each, and times what light takes over one. Points lie on E's places.
JOB = {
    "cells": 200,
    "layer": 10,
    "dt": 0.5,
    "steps": 120,
    "frequency": 0.05,
    "source": (0, 0, 0.5),
    "receiver": (12, 5, 3.5),
    "ground": (-40, 4),
    "ball": ((0, 0, -70), 20, 12),
}
TARGET, TOLERANCE = 4, 0.02


class Ours:
    def __init__(self):
        grid = st.Grid.from_bounds((-JOB["cells"] / 2, JOB["cells"] / 2), [JOB["cells"]] * 3)
        (top, soil), (middle, radius, ball) = JOB["ground"], JOB["ball"]
        inside = sum((along - at) ** 2 for along, at in zip(grid.coordinates(), middle, strict=True)) < radius**2
        self.solver = st.Maxwell(
            grid,
            permittivity=np.where(inside, ball, np.where(grid.coordinates()[2] < top, soil, 1)),
            boundary=st.Absorbing(JOB["layer"]),
            dt=JOB["dt"] / constants.c,
            dtype="float64",
        )
        self.solver.add_sources(JOB["source"], st.ricker(JOB["frequency"], JOB["dt"], JOB["steps"]), field="e2")
        self.line = self.solver.add_receivers(JOB["receiver"], field="e2")
        self.solver.step(1)

    def restart(self):
        self.solver.reset()
        for field in self.solver.fields.values():
            field.write(pattern(field.shape, 1e-20, 2e-20))

    def run(self):
        self.solver.step(JOB["steps"])
        return self.line.traces[0] / (constants.mu_0 * constants.c)


def run_meep():
    """In Debian's own Python, which has it."""
    ranks = ["mpiexec", "--allow-run-as-root", "--oversubscribe", "-n", str(len(os.sched_getaffinity(0)))]
    command = [*ranks, "/usr/bin/python3", str(Path(__file__).with_name("peer_meep.py")), json.dumps(JOB)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    answer = json.loads(next(line for line in printed.splitlines() if line.startswith("{")))
    return answer["seconds"], answer


def main():
    # The pulse never reaches the ball, which would be too coarse for it.
    warnings.simplefilter("ignore", st.InputWarning)
    pairs = parse(__doc__, ["maxwell-3d"])[1]
    seconds, (ours, theirs) = alternate([Ours(), None], pairs, lambda side: timed_run(side) if side else run_meep())
    rates = JOB["cells"] ** 3 * JOB["steps"] / np.median(seconds, axis=1) / 1e6
    ratios, apart = seconds[1] / seconds[0], difference(ours, np.array(theirs["trace"]))
    print(
        f"{describe_device()}; Meep {theirs['version']}\nMillions of cell updates a second, without the layers' cells"
    )
    print(f"libstencil    Meep  ratio {'range':>14} target difference")
    remarks = notes(np.median(ratios) >= TARGET, apart <= TOLERANCE)
    print(f"{rates[0]:10.0f} {rates[1]:7.0f} {spread(ratios)} {TARGET:6.1f} {apart:10.1e}{remarks}")
    return 0 if apart <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
