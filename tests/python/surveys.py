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


class Line(Problem):
    """Three shots along a long grid, each with its receivers near it. The first is at the grid's end."""

    def __init__(self, steps=120):
        super().__init__(0, 2, steps=steps)
        self.shape, self.spacing = (100, 20), (10.0, 9.0)
        self.grid = st.Grid(self.shape, spacing=self.spacing)
        self.velocity = 2000 + 400 * smooth_noise(self.random, self.shape)
        self.perturbation = 1e-8 * self.random.normal(size=self.shape)
        self.options = {}
        self.sources = np.array([[(23.0, 31.0)], [(480.0, 18.0)], [(851.0, 40.0)]])
        self.receivers = [source + self.random.uniform((0, 0), (140, 30), (4, 2)) for source in self.sources]

    def cropped(self, shot, cells, **options):
        """One shot, on a grid of just those cells."""
        origin = [axis.start * spacing for axis, spacing in zip(cells, self.spacing, strict=True)]
        grid = st.Grid(self.velocity[cells].shape, spacing=self.spacing, origin=origin)
        return st.Survey(grid, self.sources[[shot]], self.receivers[shot], self.wavelet, self.dt, **options)


SEA = [st.Absorbing(5), (st.FreeSurface(), st.Absorbing(6))]
# The materials' sizes, the survey's options, and the unit of time.
MEDIA = {
    "elastic": (
        {"vp": 3000, "vs": 1700, "density": 2000},
        {"equation": "elastic", "receiver_field": ["v1", "pressure"], "boundary": SEA, "max_velocity": 3500},
        1,
    ),
    "lossy solid": (
        {"density": 2000, "quality": 30, "vp": 3000, "vs": 1700},
        {"equation": "elastic", "source_field": "v1", "receiver_field": "v0", "reference_frequency": 30},
        1,
    ),
    "wave": ({"velocity": 2000, "density": 1500, "quality": 25}, {"reference_frequency": 30, "boundary": SEA}, 1),
    "light": ({"permittivity": 4, "permeability": 1.5, "conductivity": 2e-5}, {"equation": "maxwell"}, 2e-5),
    "other light": (
        {"permittivity": 4},
        {
            "equation": "maxwell",
            "source_field": "e0",
            "receiver_field": ["e1", "h2"],
            "boundary": [st.Absorbing(5), st.Conductor()],
        },
        1.5e-5,
    ),
}


class Medium(Line):
    """The same shots in one of MEDIA, with a change of each material."""

    def __init__(self, case):
        super().__init__()
        sizes, options, unit = MEDIA[case]
        self.dt *= unit
        self.wavelet = st.ricker(22, 1e-3, 140)
        self.options = {"dtype": "float64", "order": 4, "boundary": st.Absorbing(5)} | options
        self.materials = {
            name: size * (1 + 0.1 * smooth_noise(self.random, self.shape)) for name, size in sizes.items()
        }
        self.changes = {name: size * self.random.normal(size=self.shape) for name, size in sizes.items()}

    def moved(self, name, share):
        return self.materials | {name: self.materials[name] + share * self.changes[name]}

    def by_hand(self, shot):
        options = dict(self.options)
        equation, boundary = options.pop("equation", "wave"), options.pop("boundary")
        usual = {"wave": None, "elastic": "pressure", "maxwell": "e2"}[equation]
        source, heard = options.pop("source_field", usual), options.pop("receiver_field", usual)
        options.pop("max_velocity", None)
        if equation == "wave":
            field = st.Field(self.grid, dtype=options.pop("dtype"), boundary=boundary)
            solver = st.Wave(field, dt=self.dt, **options, **self.materials)
        else:
            kind = st.Elastic if equation == "elastic" else st.Maxwell
            solver = kind(self.grid, dt=self.dt, boundary=boundary, **options, **self.materials)
        solver.add_sources(self.sources[shot], [self.wavelet], field=source)
        lines = [solver.add_receivers(self.receivers[shot], field=name) for name in np.atleast_1d(heard).tolist()]
        solver.step(len(self.wavelet))
        return np.concatenate([line.traces for line in lines])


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
