"""Seeded problems in waves with real materials, with random sides, points and recorders."""

from dataclasses import dataclass

import numpy as np

import libstencil as st

LONGEST = {1: [120], 2: [45, 70], 3: [14, 14, 36]}


@dataclass(frozen=True)
class Kind:
    """What decides a problem's program."""

    equation: str
    ndim: int
    dtype: str = "float32"
    order: int = 4
    layered: tuple = ()
    lossy: bool = False


KINDS = [
    Kind("elastic", 2, layered=(0, 1)),
    Kind("maxwell", 2, "float64", 2, (1,)),
    Kind("acoustic", 2, layered=(0,), lossy=True),
    Kind("stencil", 2, layered=(0,)),
    Kind("elastic", 3, "float64", 2, (2,), lossy=True),
    Kind("maxwell", 3, order=2, layered=(0, 1)),
    Kind("leapfrog", 2, layered=(0, 1)),
    Kind("maxwell", 1, order=8, layered=(0,)),
    Kind("acoustic", 3, "float64", 2, (1,)),
]
MIRRORS = {
    "elastic": [st.FreeSurface(), st.Symmetric()],
    "maxwell": [st.Conductor(), st.Symmetric()],
    "acoustic": [st.FreeSurface(), st.Neumann()],
    "leapfrog": [st.FreeSurface(), st.Fixed(1)],
    "stencil": [st.Dirichlet(0.5), st.Neumann()],
}
# The field that sources drive, and one on the other half step.
NAMES = {
    "elastic": ("v1", "s01"),
    "maxwell": ("e2", "h1"),
    "acoustic": ("u", "u"),
    "stencil": ("p", "vx"),
    "leapfrog": ("u", "u"),
}


class Problem:
    def __init__(self, kind, seed, longest=None):
        self.kind, self.seed = kind, seed
        rng = self.rng = np.random.default_rng(seed)
        self.shape = tuple(
            int(rng.integers(max(most // 2, kind.order + 2), most + 1)) for most in longest or LONGEST[kind.ndim]
        )
        self.sides = [self._draw_sides(axis) for axis in range(kind.ndim)]
        self.materials = rng.uniform(1, 2, (3, *self.shape))
        self.start = rng.normal(size=self.shape) * (seed % 2)
        self.points = rng.random((2, 3, kind.ndim)) * np.subtract(self.shape, 1)
        self.wavelets = rng.normal(size=(3, 12))
        self.box = [(int(rng.integers(2)), int(rng.integers(3, cells + 1))) for cells in self.shape]
        self.steps = [int(count) for count in rng.integers(4, 12, 2)]

    def _draw_sides(self, axis):
        mirrors = MIRRORS[self.kind.equation]
        if axis not in self.kind.layered:
            return st.Periodic() if self.rng.random() < 0.3 else tuple(mirrors[n] for n in self.rng.integers(2, size=2))
        layer = st.Absorbing(int(self.rng.integers(2, 7)))
        return (layer, [layer, layer, *mirrors][self.rng.integers(4)])[:: self.rng.choice([-1, 1])]

    def forget_widths(self):
        """Leaves its layers to their default."""
        for axis in self.kind.layered:
            self.sides[axis] = tuple(st.Absorbing() if isinstance(s, st.Absorbing) else s for s in self.sides[axis])

    def _make(self, grid, **options):
        kind, (a, b, c) = self.kind, self.materials
        loss = {"quality": 10 * c, "reference_frequency": 0.1} if kind.lossy else {}
        own = {"boundary": self.sides, "dtype": kind.dtype}
        options["order"] = kind.order
        if kind.equation == "elastic":
            return st.Elastic(grid, vp=a, vs=a * (c > 1.1) / 2, density=b, **loss, **own, **options)
        if kind.equation == "maxwell":
            return st.Maxwell(grid, permittivity=a, permeability=b, conductivity=1e-4 * c, **own, **options)
        if kind.equation == "acoustic":
            return st.Wave(st.Field(grid, **own), velocity=a * (c > 1.02), density=b, **loss, **options)
        if kind.equation == "leapfrog":
            code = "u_next = 2 * u - u_prev + dt * dt * c * c * laplace(u);"
            return st.Stencil(code, fields={"u": st.Field(grid, **own)}, params={"c": a}, dt=0.2, speed=2, **options)
        driven = [pair if isinstance(pair, st.Periodic) else tuple(map(self._drive, pair)) for pair in self.sides]
        fields = {name: st.Field(grid, stagger=at, **own) for name, at in {"vx": (0.5, 0), "vz": (0, 0.5)}.items()}
        fields |= {"p": st.Field(grid, dtype=kind.dtype, boundary=driven), "k": st.Field(grid, a, dtype=kind.dtype)}
        stages = [
            "vx_next = vx - dt * mean_up(k, 0) * diff_up(p, 0); vz_next = vz - dt * diff_up(p, 1);",
            "p_next = p - dt * k * (diff_down(vx, 0) + diff_down(vz, 1));",
        ]
        return st.Stencil(stages, fields=fields, dt=0.2, speed=2, **options)

    def _drive(self, side):
        return type(side)(0.3, series=self.wavelets[0]) if isinstance(side, st.Dirichlet | st.Neumann) else side

    def create(self, grid=st.Grid, **options):
        """The solver, and then what it fills."""
        solver, (driven, other) = self._make(grid(self.shape), **options), NAMES[self.kind.equation]
        solver.fields[driven].write(self.start)
        solver.add_sources(self.points[0], self.wavelets, field=driven)
        if self.kind.equation == "maxwell":
            solver.add_sources(self.points[1], self.wavelets, field="h2")
        if self.kind.equation == "elastic":
            solver.add_sources(self.points[1], self.wavelets, field="pressure")
        lines = [solver.add_receivers(self.points[1], field=name) for name in (driven, other)]
        tones = solver.add_recorder("fourier", field=other, box=self.box, frequencies=[0.1 / solver.dt])
        return solver, lines, [tones, solver.add_recorder("rms", field=driven, start=3)]

    def solve(self, save=None, load=None, **options):
        """Fields and recordings, and then traces. The run can be saved part of the way, or start from there."""
        solver, lines, recorders = self.create(**options)
        if load:
            solver.load(load)
        else:
            solver.step(self.steps[0])
        if save:
            solver.save(save)
        solver.step(self.steps[1])
        cells = [field.read() for field in solver.fields.values()] + [recorder.values for recorder in recorders]
        scaled = [line.traces / max(np.abs(line.traces).max(), 1) for line in lines]
        return np.concatenate(
            [values.view(values.real.dtype).ravel() for values in (c.copy() for c in cells)]
        ), np.array(scaled)
