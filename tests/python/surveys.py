"""Seeded surveys, and measures of what they give."""

import numpy as np

import libstencil as st

SHAPES = {1: (70,), 2: (34, 27), 3: (15, 13, 14)}


def smooth_noise(random, shape):
    """Between -1 and 1, and varying over some cells."""
    noise = random.normal(size=shape)
    for axis in list(range(len(shape))) * 6:
        noise = np.roll(noise, 1, axis) + 2 * noise + np.roll(noise, -1, axis)
    return noise / abs(noise).max()


class Problem:
    """Random spacings, velocities and points. Odd seeds have a free surface, and seeds from 2 on are resampled."""

    def __init__(self, seed, ndim, shots=2, steps=150):
        self.random = random = np.random.default_rng([seed, ndim])
        self.shape, self.spacing = SHAPES[ndim], tuple(random.uniform(8, 12, ndim))
        self.grid = st.Grid(self.shape, spacing=self.spacing)
        self.velocity = 2000 + 400 * smooth_noise(random, self.shape)
        self.perturbation = 1e-8 * random.normal(size=self.shape)
        self.dt = 1e-3
        self.wavelet = st.ricker(35, self.dt, steps)
        self.sides = [(st.Absorbing(5), st.Absorbing(6))] * ndim
        if seed % 2:
            self.sides[-1] = (st.FreeSurface(), st.Absorbing(6))
        self.options = {"boundary": self.sides, "order": 4, "max_velocity": 2500}
        if seed >= 2:
            interval = self.dt * random.uniform(*((1.5, 3) if seed % 4 < 3 else (0.5, 0.9)))
            self.options |= {"sample_interval": interval, "start_time": self.dt * random.uniform(-5, 15)}
        self.sources = self.points(shots, 1 + seed % 2)
        self.receivers = [self.points(5 + shot * (seed % 2)) for shot in range(shots)]

    def points(self, *counts):
        return self.random.uniform(0, 1, (*counts, len(self.shape))) * (np.array(self.shape) - 1) * self.spacing

    def survey(self, **options):
        return st.Survey(self.grid, self.sources, self.receivers, self.wavelet, self.dt, **self.options | options)

    def noise(self, survey):
        return [self.random.normal(size=(count, len(survey.times))) for count in survey.counts]


def flat(data):
    return np.concatenate(data, axis=None).astype(float)


def rms_error(found, expected):
    return np.linalg.norm(flat(found) - flat(expected)) / np.linalg.norm(flat(expected))


def dot_product_error(forward, adjoint, problem, survey, **options):
    """The data is half noise and half the forward result, so that the product is not small by chance."""
    there = forward(problem.velocity, problem.perturbation, **options)
    data = [made + noise * flat(there).std() for made, noise in zip(there, problem.noise(survey), strict=True)]
    back = adjoint(problem.velocity, data, **options)
    return abs(flat(back) @ flat(problem.perturbation) / (flat(there) @ flat(data)) - 1)
