"""Seeded random problems, for the library and the plain loops alike.

A family fixes what is compiled into a program. Everything else is drawn, so many problems share one compilation.
"""

import itertools
import os
from dataclasses import dataclass

import numpy as np

import libstencil as st
import reference


@dataclass(frozen=True)
class Family:
    ndim: int
    dtype: str
    order: int | None = None
    """None for heat."""
    varying: bool = True
    equal_spacing: bool = False
    layered: tuple = ()
    """The axes that have an absorbing side."""
    time_order: int = 2

    def afford(self, count):
        """How many of so many problems to take. Below float64, heat has kernels for each set of sides, and compiling
        them all is left to a full run."""
        dear = self.order is None and self.dtype != "float64" and not os.environ.get("STENCIL_TEST_FULL")
        return min(count, 4) if dear else count

    def __str__(self):
        words = [f"wave{self.order}" if self.order else "heat", f"{self.ndim}d", self.dtype]
        words += ["uniform"] * (not self.varying) + ["square"] * self.equal_spacing
        words += ["fourth"] * (self.time_order == 4)
        return "-".join(words + [f"layer{axis}" for axis in self.layered])


class Problem:
    def __init__(self, family, seed, *, longest=None):
        self.family = family
        rng = self.rng = np.random.default_rng([seed, *str(family).encode()])
        self.radius = (family.order or 2) // 2
        longest = longest or {1: [400], 2: [45, 150], 3: [14, 14, 80]}[family.ndim]
        self.shape = tuple(int(rng.integers(1, 6 if rng.random() < 0.15 else most + 1)) for most in longest)
        spacing = rng.uniform(0.5, 2, family.ndim)
        self.spacing = np.full(family.ndim, spacing[0]) if family.equal_spacing else spacing
        self.sides = [self.draw_sides(axis) for axis in range(family.ndim)]
        self.start = self.values(-1, 1, self.shape)
        self.inputs = self.draw_wave() if family.order else self.draw_heat()
        self.steps = [int(count) for count in rng.integers(0, 14, 3)]
        self.sources = [self.draw_sources() for _ in self.steps]
        self.wavelets = [self.values(-1, 1, (len(points), rng.integers(0, 30))) for points in self.sources]
        self.receivers = [self.draw_points() for _ in self.steps]
        self.rewritten = self.values(-1, 1, self.shape) if rng.random() < 0.3 else None

    def values(self, low, high, shape):
        return self.rng.uniform(low, high, shape).astype("float64" if self.family.dtype == "float64" else "float32")

    def draw_side(self, axis):
        face = self.shape[:axis] + self.shape[axis + 1 :]
        a, b, g = (self.values(0.1, 1, face if self.rng.random() < 0.5 else ()).astype(float) for _ in range(3))
        kinds = [st.Fixed(g)]
        kinds += [st.Dirichlet(g), st.Neumann(g / 10)] * (self.shape[axis] >= self.radius)
        kinds += [st.FreeSurface()] * (self.shape[axis] > self.radius) + [st.Robin(a, b, g)] * (self.radius == 1)
        return kinds[self.rng.integers(len(kinds))]

    def draw_sides(self, axis):
        if axis in self.family.layered:
            layer, other = (st.Absorbing(int(cells)) for cells in self.rng.integers(1, 9, 2))
            return [(layer, other), (layer, self.draw_side(axis)), (self.draw_side(axis), layer)][self.rng.integers(3)]
        return (st.Periodic(),) * 2 if self.rng.random() < 0.25 else (self.draw_side(axis), self.draw_side(axis))

    def coefficient(self, low, high):
        return self.values(low, high, self.shape if self.family.varying else ())

    def draw_heat(self):
        inputs = {"conductivity": self.coefficient(0.1, 2), "capacity": self.coefficient(0.5, 2)}
        if self.family.varying:
            inputs["conductivity"][self.rng.random(self.shape) < 0.1] = 0
            inputs["source"] = self.coefficient(-1, 1)
            inputs["power"] = self.values(0, 2, self.rng.integers(1, 30))
            inputs["held"] = self.rng.random(self.shape) < 0.1
        return {**inputs, "dt": 0.1 / np.sum(self.spacing**-2.0)}

    def draw_wave(self):
        previous = self.values(-1, 1, self.shape) if self.rng.random() < 0.5 else None
        dt = 0.3 / np.sqrt(np.sum(self.spacing**-2.0))
        orders = {"order": self.family.order, "time_order": self.family.time_order}
        return {"velocity": self.coefficient(1, 2), "previous": previous, "dt": dt, **orders}

    def draw_points(self):
        """Each coordinate is anywhere, on a cell, or within two cells of an end."""
        last = np.array(self.shape) - 1
        size = (self.rng.integers(0, 5), len(last))
        anywhere, near = self.rng.uniform(0, last, size), np.minimum(self.rng.uniform(0, 2, size), last)
        return np.choose(self.rng.integers(0, 4, size), [anywhere, anywhere.round(), near, last - near]) * self.spacing

    def draw_sources(self):
        """A wave refuses a group that lies wholly on free surfaces, so the middle of the grid joins such a one."""
        points, last = self.draw_points(), (np.array(self.shape) - 1) * self.spacing
        free = np.array([[isinstance(side, st.FreeSurface) for side in pair] for pair in self.sides])
        silent = (np.isclose(points, 0) & free[:, 0] | np.isclose(points, last) & free[:, 1]).any(axis=1)
        if self.family.order and len(points) and silent.all():
            points[0] = last / 2
        return points

    def draw_tiling(self):
        """Tiles and blocks so small that their edges cross everything."""
        block = [int(self.rng.integers(1, 12)) for _ in self.shape]
        block[-1] = int(self.rng.choice([block[-1], 16, 32]))
        tiles = [int(count) for count in self.rng.integers(1, 6, len(block))]
        return st.Tiling(steps=int(self.rng.integers(1, 8)), tiles=tiles, block=block)

    def draw_march(self, steps):
        """Groups so small that their edges cross everything. Only the planes vary, since the rest is compiled in."""
        return st.Tiling(steps=steps, block=[int(self.rng.integers(1, 12)), *[(14,), (7, 14)][len(self.shape) - 2]])

    def play(self, solver, write, merged=False):
        """Adds points as it goes. Unless `merged`, each run of steps is taken in two calls."""
        lines = []
        for round_, steps in enumerate(self.steps):
            solver.add_sources(self.sources[round_], self.wavelets[round_])
            lines.append(solver.add_receivers(self.receivers[round_]))
            for part in [steps] if merged else [steps // 3, steps - steps // 3]:
                solver.step(part)
            if round_ == 1 and self.rewritten is not None:
                write(self.rewritten)
        return lines

    def create(self, storage=None, grid=st.Grid, **options):
        u = st.Field(
            grid(self.shape, spacing=self.spacing),
            self.start,
            dtype=self.family.dtype,
            boundary=self.sides,
            storage=storage,
        )
        solver = (st.Wave if self.family.order else st.Heat)(u, **self.inputs, **options)
        assert storage in (None, u.storage)
        assert options.get("schedule") in (None, solver.schedule)
        return solver

    def solve(self, merged=False, **options):
        """The library's final field and its traces."""
        solver = self.create(**options)
        u = solver.field
        lines = self.play(solver, u.write, merged)
        return u.read(), np.concatenate([line.traces.ravel() for line in lines])

    def solve_plainly(self):
        model = reference.Wave if self.family.order else reference.Heat
        solver = model(self.start, self.spacing, self.sides, **self.inputs)
        lines = self.play(solver, lambda values: np.copyto(solver.read(), values))
        return solver.read(), np.concatenate([np.transpose(line).ravel() for line in lines])


QUICK = [
    Family(1, "float64"),
    Family(2, "float32"),
    Family(3, "float64"),
    Family(2, "float64", varying=False, equal_spacing=True),
    Family(3, "float32", varying=False, equal_spacing=True),
    Family(1, "float32", 16, layered=(0,)),
    Family(1, "float64", 10),
    Family(2, "float32", 2, layered=(1,)),
    Family(2, "float64", 6, varying=False),
    Family(2, "float32", 8, equal_spacing=True, layered=(0, 1)),
    Family(2, "float64", 12, layered=(0,)),
    Family(3, "float32", 8, equal_spacing=True),
    Family(3, "float64", 4, layered=(0, 1, 2)),
    Family(3, "float32", 2, layered=(1,)),
    Family(1, "float64", 6, time_order=4),
    Family(2, "float32", 8, equal_spacing=True, layered=(0, 1), time_order=4),
    Family(3, "float64", 2, layered=(1,), time_order=4),
]


def every_order():
    """Each order in each number of axes and precision. The other choices take turns."""
    choices = itertools.product([None, *range(2, 17, 2)], (1, 2, 3), ("float32", "float64"))
    for turn, (order, ndim, dtype) in enumerate(choices):
        layered = tuple(axis for axis in range(ndim) if order and turn % 7 >> axis & 1)
        time_order = 4 if order and turn % 7 > 3 else 2
        yield Family(ndim, dtype, order, turn % 5 != 0, turn % 4 == 1, layered, time_order)
