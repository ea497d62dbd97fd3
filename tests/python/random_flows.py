"""Seeded random flows. A family fixes what is compiled into a program, and everything else is drawn."""

import itertools
from dataclasses import dataclass

import numpy as np

import libstencil as st
from plain_fluid import PlainFluid, PlainWarmFluid


@dataclass(frozen=True)
class Family:
    sides: tuple
    """Two letters for each axis: w for a wall, s for one that slides, m for one that slips, i, o, or p for periodic."""
    dtype: str
    forced: bool = False
    modelled: bool = False
    varying: bool = False
    pinched: bool = False
    """Whether solid cells may touch at just an edge."""
    curved: bool = False
    heat: str = ""
    """The temperature's sides that are not periodic, each one of these: Dirichlet, Neumann or Robin."""

    def __str__(self):
        return "-".join(
            [
                *self.sides,
                self.dtype,
                *(name for name in ("forced", "modelled", "varying", "pinched", "curved") if getattr(self, name)),
                *[self.heat] * bool(self.heat),
            ]
        )


QUICK = [
    Family(("io", "ws"), "float64", forced=True, modelled=True, varying=True, pinched=True),
    Family(("pp", "sw", "io"), "float32", forced=True),
    Family(("ss", "pp"), "float16"),
    Family(("io", "ms"), "float64", forced=True, modelled=True, varying=True, pinched=True, curved=True, heat="dnr"),
]
MORE = [
    Family(("ss", "ss", "sw"), "float64", modelled=True),
    Family(("io", "oi", "is"), "float64", forced=True, varying=True, pinched=True),
    Family(("pp", "pp", "pp"), "float16", modelled=True, pinched=True),
    Family(("pp", "pp"), "float32", forced=True),
    Family(("oo", "oi"), "float32"),
]
MOST = [
    Family(("mm", "sm", "pp"), "float32", pinched=True, curved=True, heat="n"),
    Family(("mw", "pp", "io"), "float64", varying=True, pinched=True, curved=True, heat="dnr"),
    Family(("mm", "pp"), "float16", pinched=True, curved=True),
    Family(("pp", "pp"), "float32", heat="n"),
]


def find_pinching(solid):
    """One of each two solid cells that touch at just an edge, with every axis taken as periodic."""
    found = np.zeros_like(solid)
    for (first, second), way in itertools.product(itertools.combinations(range(solid.ndim), 2), (-1, 1)):
        one, other = np.roll(solid, 1, first), np.roll(solid, way, second)
        found |= solid & np.roll(one, way, second) & ~one & ~other
    return found


class Flow:
    def __init__(self, family, seed, longest=None):
        self.family, self.ndim = family, len(family.sides)
        rng = self.rng = np.random.default_rng([seed, *str(family).encode()])
        longest = longest or {2: [40, 100], 3: [12, 12, 90]}[self.ndim]
        self.shape = tuple(int(rng.integers(1, 5 if rng.random() < 0.15 else most + 1)) for most in longest)
        self.spacing, dt, density = rng.uniform(0.5, 2, 3) * [0.01, 0.001, 1000]
        self.speed, self.pressure = self.spacing / dt, density * (self.spacing / dt) ** 2
        self.inputs = {
            "dt": dt,
            "density": density,
            "boundary": self.draw_boundary(),
            "solid": self.draw_solid(rng.choice([0.002, 0.1])),
            "velocity": self.draw(0.03 * self.speed, (self.ndim, *self.shape)),
            "pressure": self.draw(0.003 * self.pressure, self.shape),
            **self.draw_coefficients(),
        }
        if family.curved:
            self.inputs["distance"] = self.draw_distance()
        if family.heat:
            self.temperature = 20 + self.draw(1, self.shape)
            self.thermal_boundary = [tuple(self.draw_thermal_side(letter) for letter in pair) for pair in family.sides]
            self.inputs["reference_temperature"] = 20.25
        # Obstacles that are to take the place of the first.
        self.later = {"solid": self.draw_solid(0.01), "distance": self.draw_distance()} if family.curved else {}
        self.changes = self.draw_boundary(), self.draw_coefficients()
        self.steps = [int(count) for count in rng.integers(1, 12, 3)]

    def draw(self, largest, shape):
        return self.rng.uniform(-largest, largest, shape)

    def draw_solid(self, share):
        solid = self.rng.random(self.shape) < share
        if self.family.pinched:
            corner = solid[(0,) * (self.ndim - 2)][:2, -2:]
            corner[...] = np.eye(*corner.shape)
        while not self.family.pinched and (pinching := find_pinching(solid)).any():
            solid &= ~pinching
        return solid

    def draw_distance(self):
        """To a few balls, with one cell right on a wall."""
        cells = np.moveaxis(np.indices(self.shape), 0, -1)
        balls = [(self.rng.uniform(0, self.shape), self.rng.uniform(0.6, 1 + min(self.shape) / 4)) for _ in range(2)]
        distance = np.min([np.linalg.norm(cells - centre, axis=-1) - radius for centre, radius in balls], axis=0)
        distance.flat[np.abs(distance).argmin()] = 0
        return distance * self.spacing

    def draw_thermal_side(self, letter):
        value = self.draw(1, ())
        sides = {"d": st.Dirichlet(20 + value), "n": st.Neumann(value / self.spacing)}
        sides["r"] = st.Robin(1, self.spacing, 20 + value)
        return st.Periodic() if letter == "p" else sides[self.rng.choice(list(self.family.heat))]

    def draw_coefficients(self):
        shape = self.shape if self.family.varying else ()
        inputs = {"viscosity": 10 ** self.rng.uniform(-2, -0.5, shape) * self.speed * self.spacing}
        if self.family.forced:
            inputs["body_force"] = [
                self.draw(1e-4 * self.pressure / self.spacing, shape if axis else ()) for axis in range(self.ndim)
            ]
        if self.family.heat:
            inputs["diffusivity"] = 10 ** self.rng.uniform(-3.5, -1.2, shape) * self.speed * self.spacing
            inputs["diffusivity"] *= self.rng.random(shape) < 0.9
            inputs["capacity"] = self.rng.uniform(1, 5, shape)
            inputs["buoyancy"] = list(self.draw(1e-4 * self.speed**2 / self.spacing, (self.ndim, *shape)))
        return inputs | ({"smagorinsky": self.rng.uniform(0.1, 0.9)} if self.family.modelled else {})

    def draw_side(self, letter, axis):
        face = self.shape[:axis] + self.shape[axis + 1 :]
        values = [self.draw(0.03, face if self.rng.random() < 0.6 else ()) for _ in self.shape]
        return {
            "w": st.Wall(),
            "s": st.Wall([part * self.speed * (other != axis) for other, part in enumerate(values)]),
            "i": st.Inflow([part * self.speed for part in values]),
            "o": st.Outflow(values[0] * self.pressure / 10),
            "m": st.Slip(),
            "p": st.Periodic(),
        }[letter]

    def draw_boundary(self):
        return [tuple(self.draw_side(letter, axis) for letter in pair) for axis, pair in enumerate(self.family.sides)]

    def draw_tiling(self):
        """Tiles and blocks so small that their edges cross everything."""
        block = [int(self.rng.integers(1, 12)) for _ in self.shape]
        block[-1] = int(self.rng.choice([block[-1], 16, 32, 1000]))
        tiles = [int(count) for count in self.rng.integers(1, 4, self.ndim)]
        return st.Tiling(steps=int(self.rng.integers(1, 8)), tiles=tiles, block=block)

    def create(self, grid=st.Grid, **options):
        grid, dtype = grid(self.shape, spacing=self.spacing), self.family.dtype
        if self.family.heat:
            options["temperature"] = st.Field(grid, self.temperature, dtype=dtype, boundary=self.thermal_boundary)
        return st.Fluid(grid, dtype=dtype, **self.inputs, **options)

    def change(self, fluid):
        fluid.boundary = self.changes[0]
        fluid.set(**self.changes[1], **self.later)

    def finish(self, fluid):
        """The velocities, the pressure and any temperature, and the force."""
        fluid.step(self.steps[2])
        return np.array([field.read() for field in fluid.fields.values()]), fluid.force

    def solve(self, checkpoint, **options):
        """The pressure is asked for on the way, and the velocity only at the end."""
        fluid = self.create(**options)
        fluid.step(self.steps[0])
        self.change(fluid)
        assert fluid.pressure.shape == self.shape
        fluid.step(self.steps[1])
        fluid.save(checkpoint)
        return self.finish(fluid)

    def resume(self, checkpoint, **options):
        fluid = self.create(**options)
        self.change(fluid)
        fluid.step(3)
        fluid.load(checkpoint)
        return self.finish(fluid)

    def create_plain(self):
        warm = {"temperature": self.temperature, "thermal_boundary": self.thermal_boundary} if self.family.heat else {}
        return (PlainWarmFluid if warm else PlainFluid)(self.shape, self.spacing, **self.inputs, **warm)

    def solve_plainly(self):
        """The obstacles must stay."""
        fluid = self.create_plain()
        fluid.step(self.steps[0])
        self.change(fluid)
        fluid.step(self.steps[1] + self.steps[2])
        return fluid.read(), fluid.force
