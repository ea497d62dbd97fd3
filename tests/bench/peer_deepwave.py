"""A gradient on Deepwave, which gives each shot of a batch one thread."""

import importlib.metadata

import deepwave
import numpy as np
import torch

from jobs import LAYER, ORDER
from line import FASTEST
from timing import timed

VERSION = importlib.metadata.version("deepwave")

torch.set_flush_denormal(True)


class DeepwaveGradient:
    """It takes the faster of one shot for each thread at a time, and all at once."""

    def __init__(self, job):
        self.job, shots = job, len(job.sources)
        # Its source has the other sign, and is not divided by the cell's area.
        self.wavelets = torch.tensor(-job.wavelet / job.spacing**2, dtype=torch.float32).repeat(shots, 1, 1)
        self.sources = torch.tensor(job.sources)[:, None]
        self.receivers = torch.tensor(job.receivers).repeat(shots, 1, 1)
        self.observed = self._model(torch.tensor(job.true), slice(None))
        seconds = {}
        for self.batch in sorted({min(torch.get_num_threads(), shots), shots}):
            seconds[self.batch] = timed(self.run)[0]
        self.batch = min(seconds, key=seconds.get)

    def _model(self, velocity, shots):
        return deepwave.scalar(
            velocity,
            self.job.spacing,
            self.job.dt,
            source_amplitudes=self.wavelets[shots],
            source_locations=self.sources[shots],
            receiver_locations=self.receivers[shots],
            accuracy=ORDER,
            pml_width=LAYER,
            pml_freq=self.job.frequency,
            max_vel=FASTEST,
        )[-1]

    def run(self):
        velocity = torch.tensor(self.job.smooth, requires_grad=True)
        for first in range(0, len(self.sources), self.batch):
            shots = slice(first, first + self.batch)
            ((self._model(velocity, shots) - self.observed[shots]).square().sum() / 2).backward()
        return np.array(velocity.grad)
