"""Seeded random stencils, and their evaluation in NumPy.

A program fixes what is compiled. Its statements are C and Python at once, so NumPy runs the very same text. A case
draws everything else, so many cases share one compilation.
"""

import numpy as np

import libstencil as st
import reference
from problems import Family, Problem


class Program:
    def __init__(self, seed, dtype=None):
        rng = self.rng = np.random.default_rng([seed, 4])
        self.seed, self.ndim = seed, [2, 3, 2, 1][seed % 4]
        self.dtype = dtype or ["float32", "float64"][seed // 2 % 2]
        self.radius = int(rng.choice([1, 1, 2, 3]))
        self.order = 2 * int(rng.integers(1, self.radius + 1))
        self.diagonal = rng.random() < 0.5
        self.names = ["a", "b", "c", "d"][: rng.integers(2, 5)]
        self.central = [name for name in self.names[1:] if rng.random() < 0.3]
        writable = self.names[: len(self.names) - (rng.random() < 0.6)]
        self.stages = [
            [f"{name}_next = {self.expression()};" for name in rng.permutation(writable)[: rng.integers(1, 4)]]
            for _ in range([1, 2, 1, 3, 1][seed % 5])
        ]
        self.written = sorted({line[0] for stage in self.stages for line in stage})
        self.sourced, self.recorded = (rng.permutation(names)[:2].tolist() for names in (self.written, self.names))

    def read(self):
        name = self.rng.choice(self.names)
        offsets = self.rng.integers(-self.radius, self.radius + 1, self.ndim) * (name not in self.central)
        if not self.diagonal:
            offsets *= np.arange(self.ndim) == self.rng.integers(self.ndim)
        return f"{name}({', '.join(map(str, offsets))})"

    def term(self):
        """Each changes by no more than what it reads does, so rounding errors do not grow."""
        spread = self.rng.choice([name for name in self.names if name not in self.central])
        axis = self.rng.integers(self.ndim)
        terms = [
            self.read(),
            self.read(),
            self.read(),
            f"fmin({self.read()}, gain * {self.read()})",
            f"{self.rng.choice(self.names)}_prev",
            f"0.01 * laplace({spread})",
            f"0.2 * diff({spread}, {axis})",
            f"0.01 * (coord({axis}) - spacing({axis}) + t - dt)",
        ]
        return terms[self.rng.integers(len(terms))]

    def expression(self):
        return " + ".join(f"{self.rng.uniform(-0.3, 0.3):.3f} * {self.term()}" for _ in range(4))

    def __str__(self):
        return f"{self.seed}-{self.ndim}d-{self.dtype}-radius{self.radius}-stages{len(self.stages)}"


class Case(Problem):
    def __init__(self, program, seed, *, longest=None):
        self.program = program
        longest = longest or {1: [200], 2: [30, 90], 3: [10, 10, 40]}[program.ndim]
        super().__init__(
            Family(program.ndim, program.dtype, 2 * program.radius), 1000 * program.seed + seed, longest=longest
        )
        rng = self.rng
        self.origin = rng.uniform(-1, 1, program.ndim)
        self.starts = {name: self.values(-1, 1, self.shape) for name in program.names}
        self.previous = {name: self.values(-1, 1, self.shape) for name in program.names if rng.random() < 0.3}
        # The fields share their periodic axes, or have any boundary each.
        alike = rng.random() < 0.6
        self.boundaries = {name: self.draw_boundary(name, alike) for name in program.names}
        self.gains = self.values(-1, 1, len(self.steps) + 1).tolist()

    def draw_boundary(self, name, alike):
        axes = range(self.program.ndim)
        if not alike:
            return [self.draw_sides(axis) for axis in axes]
        if name in self.program.central:
            return [(st.Fixed(1), st.Fixed(2)) for _ in axes]
        periodic = [isinstance(low, st.Periodic) for low, _ in self.sides]
        return [self.sides[axis] if periodic[axis] else (self.draw_side(axis), self.draw_side(axis)) for axis in axes]

    def play(self, solver, write, merged=False):
        """Each round has points on every field that the program names for them, so that one compilation serves."""
        lines = []
        for round_, steps in enumerate(self.steps):
            for turn, name in enumerate(self.program.sourced):
                positions = self.sources[round_][turn::2] + self.origin
                solver.add_sources(positions, self.wavelets[round_][turn::2], field=name)
            for name in self.program.recorded:
                lines.append(solver.add_receivers(self.receivers[round_] + self.origin, field=name))
            for part in [steps] if merged else [steps // 3, steps - steps // 3]:
                solver.step(part)
            solver.set(gain=self.gains[round_ + 1])
            if round_ == 1 and self.rewritten is not None:
                write(self.program.names[-1], self.rewritten)
        return lines

    def create(self, storage=None, grid=st.Grid, **options):
        program, grid = self.program, grid(self.shape, spacing=self.spacing, origin=self.origin)
        fields = {
            name: st.Field(grid, start, dtype=program.dtype, boundary=self.boundaries[name], storage=storage)
            for name, start in self.starts.items()
        }
        return st.Stencil(
            ["\n".join(stage) for stage in program.stages],
            fields=fields,
            params={"gain": self.gains[0]},
            previous=self.previous,
            radius=program.radius,
            order=program.order,
            dt=0.25,
            interpolation="sinc",
            **options,
        )

    def solve(self, merged=False, **options):
        solver = self.create(**options)
        lines = self.play(solver, lambda name, values: solver.fields[name].write(values), merged)
        fields = np.array([field.read() for field in solver.fields.values()])
        return fields, np.concatenate([line.traces.ravel() for line in lines])

    def solve_plainly(self):
        solver = PlainStencil(self)
        lines = self.play(solver, lambda name, values: np.copyto(solver.fields[name].u, values))
        fields = np.array([field.u for field in solver.fields.values()])
        return fields, np.concatenate([np.transpose(line).ravel() for line in lines])


class PlainField(reference.Solver):
    interpolant = staticmethod(reference.Wave.interpolant)

    def pad(self):
        """Ghost cells fill axis by axis, and a face goes on over the earlier axes' ghost cells."""
        cells = self.u.copy()
        for axis in self.axes:
            rows, ghosts = np.moveaxis(cells, axis, 0), [[], []]
            rows[[end for end in (0, -1) if isinstance(self.sides[axis][end], st.FreeSurface)]] = 0
            for end in 0, 1:
                for depth in range(1, self.radius + 1):
                    side = self.sides[axis][end]
                    factor, inward, offset = reference.mirror(side, self.spacing[axis], depth, self.widener(axis))
                    if self.is_periodic(axis):
                        factor, inward = 1, -depth % len(rows)
                    ghosts[end].append(factor * rows[-1 - inward if end else inward] + offset)
            cells = np.moveaxis(np.array([*ghosts[0][::-1], *rows, *ghosts[1]]), 0, axis)
        self.padded = cells

    def widener(self, axis):
        def widen(values):
            for earlier in range(axis if np.ndim(values) else 0):
                widths = [(self.radius * (other == earlier),) * 2 for other in range(values.ndim)]
                values = np.pad(values, widths, mode="wrap" if self.is_periodic(earlier) else "edge")
            return values

        return widen

    def __call__(self, *offsets):
        starts = np.add(offsets, self.radius)
        return self.padded[tuple(map(slice, starts, starts + self.u.shape))]

    def derivative(self, degree, axis, order):
        weights = reference.taylor(degree, order // 2)
        total = sum(weight * self(*(k * (other == axis) for other in self.axes)) for k, weight in weights.items())
        return total / self.spacing[axis] ** degree


class PlainStencil:
    def __init__(self, case):
        self.case, self.program, self.steps, self.gain = case, case.program, 0, case.gains[0]
        self.fields = {
            name: PlainField(start, case.spacing, case.boundaries[name], 0.25, case.radius)
            for name, start in case.starts.items()
        }
        self.previous = {}
        for name, values in case.previous.items():
            past = PlainField(values, case.spacing, case.boundaries[name], 0.25, case.radius)
            past.zero_surfaces()
            self.previous[name] = past.u

    def set(self, gain):
        self.gain = gain

    def add_sources(self, positions, wavelets, field):
        self.fields[field].steps = self.steps
        self.fields[field].add_sources(positions - self.case.origin, wavelets)

    def add_receivers(self, positions, field):
        return self.fields[field].add_receivers(positions - self.case.origin)

    def names(self):
        case, order = self.case, self.program.order
        return {
            **self.fields,
            **{f"{name}_prev": values for name, values in self.previous.items()},
            "laplace": lambda field: sum(field.derivative(2, axis, order) for axis in field.axes),
            "diff": lambda field, axis: field.derivative(1, axis, order),
            "coord": lambda axis: case.origin[axis] + np.indices(case.shape)[axis] * case.spacing[axis],
            "spacing": case.spacing.item,
            "fmin": np.minimum,
            "gain": self.gain,
            "dt": 0.25,
            "t": self.steps * 0.25,
        }

    def run_stage(self, stage):
        for field in self.fields.values():
            field.zero_surfaces()
            field.pad()
        names = self.names()
        exec("\n".join(stage), names)
        for name, field in self.fields.items():
            field.u = names.get(f"{name}_next", field.u).copy()

    def step(self, steps):
        for _ in range(steps):
            for name, field in self.fields.items():
                field.zero_surfaces()
                self.previous.setdefault(name, field.u.copy())
                for weights, samples in field.receivers:
                    samples.append([np.sum(w * field.u) + offset for w, offset in weights])
            before = {name: field.u.copy() for name, field in self.fields.items()}
            for stage in self.program.stages:
                self.run_stage(stage)
            for field in self.fields.values():
                field.u += sum(w * sum(wavelet[self.steps - first :][:1]) for w, wavelet, first in field.sources)
                field.zero_surfaces()
            self.previous = before
            self.steps += 1
