"""Times elastic waves, and waves with a density and a Q, against Devito. Checks that the traces agree.

The shots run over a faint ripple, so that no cell is left out. Both sides have order 8, the same dt, and 20 cells of
layers: our own here, and Devito's usual sponge there.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import zoom

import libstencil as st
from jobs import LAYER, ORDER, pattern
from peer_devito_media import VERSION, DevitoElastic, DevitoLossy
from timing import alternate, describe_device, difference, notes, parse, spread


@dataclass
class Shot:
    materials: dict
    spacing: float
    dt: float
    steps: int
    frequency: float
    source: tuple  # These two are cells.
    receivers: list
    margin: int = 0  # Cells of the edges' materials around the model, which keep the layers from being heard.

    def __post_init__(self):
        self.materials = {name: np.pad(np.float32(a), self.margin, "edge") for name, a in self.materials.items()}
        self.shape = self.materials["density"].shape
        self.source, self.receivers = (np.add(at, self.margin) * self.spacing for at in (self.source, self.receivers))
        self.wavelet = st.ricker(self.frequency, self.dt, self.steps, delay=1.1 / self.frequency)
        self.ripple = pattern(self.shape, 1e-22, 2e-22)


def marmousi(factor):
    folder = os.environ.get("STENCIL_TEST_DATA")
    if not folder:
        raise SystemExit("this needs STENCIL_TEST_DATA, a folder with marmousi2/elastic_12.5m.npz")
    with np.load(Path(folder, "marmousi2", "elastic_12.5m.npz")) as model:
        return {name: zoom(np.float32(model[name]), factor, order=0) for name in ("vp", "vs", "density")}


def section():
    return Shot(marmousi(2), 6.25, 6e-4, 600, 12, (1360, 50), [(x, 60) for x in range(10, 2710, 4)])


def long_shot():
    """It lasts for 3 s, in which it has been to the bottom of the model and back."""
    return Shot(marmousi(1), 12.5, 1.2e-3, 2500, 5, (680, 2), [(x, 36) for x in range(400, 961, 4)], margin=200)


def block(lossy):
    vp = pattern((200, 200, 200), 2500, 4500)
    other = {"velocity": vp, "quality": vp / 40} if lossy else {"vp": vp, "vs": vp / 1.8}
    carpet = [(x, y, 92) for x in range(10, 190, 6) for y in range(10, 190, 6)]
    return Shot(other | {"density": 310 * vp**0.25}, 10, 9e-4, 96, 25, (100, 100, 100), carpet)


class Ours:
    def __init__(self, job):
        self.job, grid = job, st.Grid(job.shape, spacing=job.spacing)
        options = job.materials | {"order": ORDER, "dt": job.dt}
        if "vp" in job.materials:
            self.solver, heard = st.Elastic(grid, boundary=st.Absorbing(LAYER), **options), "pressure"
        else:
            p = st.Field(grid, boundary=st.Absorbing(LAYER))
            self.solver, heard = st.Wave(p, reference_frequency=job.frequency, **options), "u"
        self.solver.add_sources(job.source, job.wavelet, field=heard)
        self.line = self.solver.add_receivers(job.receivers, field=heard)
        self.solver.step(1)

    def restart(self):
        self.solver.reset()
        for field in self.solver.fields.values():
            field.write(self.job.ripple)

    def run(self):
        self.solver.step(self.job.steps)
        return self.line.traces


# What makes the job, the peer, the least ratio that is aimed at, and how far the traces may be apart.
JOBS = {
    "elastic-2d": (section, DevitoElastic, 2.5, 0.02),
    "elastic-3d": (lambda: block(False), DevitoElastic, 1.8, 0.02),
    "lossy-3d": (lambda: block(True), DevitoLossy, 1.8, 0.05),
    "elastic-traces": (long_shot, DevitoElastic, 0, 0.02),
}


def report(name, pairs):
    make, peer, target, allowed = JOBS[name]
    job = make()
    seconds, traces = alternate([Ours(job), peer(job)], pairs if target else 1)
    rates = np.prod(job.shape) * job.steps / np.median(seconds, axis=1) / 1e6
    # The long shot holds each trace to its own peak.
    apart = difference(*traces) if target else max(map(difference, *traces))
    ratios = seconds[1] / seconds[0]
    print(
        f"{name:15} {'x'.join(map(str, job.shape)):12} {rates[0]:10.0f} {rates[1]:7.0f} {spread(ratios)} {target:6.1f} "
        f"{apart:10.1e}{notes(np.median(ratios) >= target, apart <= allowed)}",
        flush=True,
    )
    return apart <= allowed


def main():
    jobs, pairs = parse(__doc__, JOBS)
    print(f"{describe_device()}; Devito {VERSION}\nMillions of cell updates a second, without the layers' cells")
    print(f"{'job':15} {'shape':12} libstencil  Devito  ratio {'range':>14} target difference")
    agreed = [report(name, pairs) for name in jobs]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
