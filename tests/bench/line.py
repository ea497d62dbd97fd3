"""The imaging benchmarks' survey over Marmousi, as plain data that every side is given."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import libstencil as st
from jobs import LAYER, ORDER

FASTEST = 4750.0


def read_marmousi(kind=""):
    folder = os.environ.get("STENCIL_TEST_DATA")
    if not folder:
        raise SystemExit("this part needs STENCIL_TEST_DATA, a folder with marmousi2/")
    return np.fromfile(Path(folder, "marmousi2", f"marmousi_vp{kind}_20m_176x851.bin"), "<f4").reshape(851, 176)


@dataclass
class Line:
    """Points are given as cells. At this dt Deepwave takes no steps in between."""

    true: np.ndarray
    smooth: np.ndarray
    sources: np.ndarray
    receivers: np.ndarray
    spacing = 20.0
    dt = 1.75e-3
    steps = 2000
    frequency = 7.0

    @property
    def wavelet(self):
        return st.ricker(self.frequency, self.dt, self.steps)

    def survey(self, **options):
        grid, points = st.Grid(self.true.shape, spacing=self.spacing), (self.sources, self.receivers)
        options = {"order": ORDER, "boundary": st.Absorbing(LAYER), "max_velocity": FASTEST} | options
        return st.Survey(grid, *(self.spacing * cells for cells in points), self.wavelet, self.dt, **options)


def line(shots, gap=1):
    """A receiver on every `gap`th cell."""
    sources = np.array([(round(x), 2) for x in np.linspace(0, 850, 2 * shots + 1)[1::2]])
    return Line(read_marmousi(), read_marmousi("_smooth"), sources, np.array([(x, 2) for x in range(0, 851, gap)]))
