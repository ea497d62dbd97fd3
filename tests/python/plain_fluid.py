"""Lattice Boltzmann as textbooks have it: whole populations in float64, collided and then streamed, link by link."""

import itertools

import numpy as np

import libstencil as st

CLAIMS = {st.Outflow: 0, st.Wall: 1, st.Inflow: 2}


class PlainFluid:
    def __init__(self, shape, spacing, *, dt, boundary, solid, density, velocity, pressure, **inputs):
        self.shape, self.ndim, self.boundary, self.solid = shape, len(shape), boundary, solid
        self.dt, self.spacing, self.density, self.speed = dt, spacing, density, spacing / dt
        self.links = np.array([c for c in itertools.product((-1, 0, 1), repeat=self.ndim) if np.abs(c).sum() < 3])
        by_length = {2: (4 / 9, 1 / 9, 1 / 36), 3: (1 / 3, 1 / 18, 1 / 36)}[self.ndim]
        self.weights = np.take(by_length, np.abs(self.links).sum(1)).reshape(-1, *[1] * self.ndim)
        self.inputs = {"smagorinsky": 0, "body_force": (0,) * self.ndim} | inputs
        self.set(velocity=velocity, pressure=pressure)

    def vector(self, parts, shape=None):
        return np.array([np.broadcast_to(part, shape or self.shape) for part in parts], float)

    def set(self, velocity=None, pressure=0, **inputs):
        self.inputs |= inputs
        self.push = self.vector(self.inputs["body_force"]) * self.dt / (self.density * self.speed)
        if velocity is not None:
            self.f = self.equilibrium(self.compress(pressure), self.vector(velocity) / self.speed - self.push / 2)

    def compress(self, pressure):
        return 1 + 3 * np.asarray(pressure, float) / (self.density * self.speed**2)

    def along(self, vector):
        return np.tensordot(self.links, vector, 1)

    def equilibrium(self, rho, u):
        return self.weights * (rho + 3 * self.along(u) + 4.5 * self.along(u) ** 2 - 1.5 * (u**2).sum(0))

    def moments(self):
        return self.f.sum(0), np.tensordot(self.links.T, self.f, 1) + self.push / 2

    def read(self):
        """The velocities, and then the pressure."""
        rho, u = self.moments()
        return np.array([*(u * self.speed), (rho - 1) * self.density * self.speed**2 / 3]) * ~self.solid

    def collide(self, rho, u):
        excess = self.f - self.equilibrium(rho, u)
        stress = np.einsum("la,lb,l...->ab...", self.links, self.links, excess)
        time = 0.5 + 3 * np.asarray(self.inputs["viscosity"], float) * self.dt / self.spacing**2
        time = (
            time + np.sqrt(time**2 + 18 * self.inputs["smagorinsky"] ** 2 * np.sqrt(2 * (stress**2).sum((0, 1))))
        ) / 2
        other = 0.5 + np.minimum(3 / 16 / (time - 0.5), 18.75 * (time - 0.5))
        source = self.weights * (3 * self.along(self.push) * (1 + 3 * self.along(u)) - 3 * (u * self.push).sum(0))
        # The links are in an order whose reverse has their opposites.
        lost = excess + source / 2
        return self.f + source - (lost + lost[::-1]) / (2 * time) - (lost - lost[::-1]) / (2 * other)

    def crossed(self, cell):
        """The axes along which a cell lies beyond a side, with those sides."""
        sides = [
            (axis, self.boundary[axis][int(at > 0)]) for axis, at in enumerate(cell) if not 0 <= at < self.shape[axis]
        ]
        return [(axis, side) for axis, side in sides if not isinstance(side, st.Periodic)]

    def nearest(self, cell):
        periodic = [isinstance(low, st.Periodic) for low, _ in self.boundary]
        return np.where(periodic, cell % self.shape, np.clip(cell, 0, np.array(self.shape) - 1))

    def on_side(self, parts, axis, cell, beyond):
        """A side's values where the link between two cells meets it."""
        values = self.vector(parts, tuple(np.delete(self.shape, axis)))
        return np.mean([values[(..., *np.delete(self.nearest(end), axis))] for end in (cell, beyond)], axis=0)

    def send_back(self, out, link, cell, beyond, mirrored):
        crossed, weight = self.crossed(beyond), self.weights.flat[link]
        there, back = (link, *cell), (-1 - link, *cell)
        axis, side = max(crossed, key=lambda entry: (CLAIMS[type(entry[1])], entry[0]))
        if isinstance(side, st.Outflow):
            rho = self.compress(self.on_side([side.pressure], axis, cell, beyond)[0])
            return (mirrored[there] + mirrored[back] + out[back] - out[there]) / 2 + 2 * weight * rho
        walls = sum(isinstance(other, st.Wall) for _, other in crossed)
        rests = isinstance(side, st.Wall) and (walls > 1 or self.solid[tuple(self.nearest(beyond))])
        velocity = (
            np.zeros(self.ndim) if rests or side.velocity is None else self.on_side(side.velocity, axis, cell, beyond)
        )
        return out[there] - 6 * weight * self.links[link] @ velocity / self.speed

    def step(self, steps):
        for _ in range(steps):
            rho, u = self.moments()
            out, mirrored, self.force = self.collide(rho, u), self.equilibrium(-rho, u), np.zeros(self.ndim)
            axes = tuple(range(self.ndim))
            self.f = np.array([np.roll(values, link, axes) for values, link in zip(out, self.links, strict=True)])
            for link, step in enumerate(self.links):
                for cell in np.argwhere(~self.solid):
                    if self.crossed(cell + step):
                        self.f[(-1 - link, *cell)] = self.send_back(out, link, cell, cell + step, mirrored)
                    elif self.solid[tuple(self.nearest(cell + step))]:
                        self.f[(-1 - link, *cell)] = out[(link, *cell)]
                        self.force += 2 * step * (out[(link, *cell)] - self.weights.flat[link])
            self.f = np.where(self.solid, self.weights, self.f)
            self.force *= self.density * self.speed**2 * self.spacing ** (self.ndim - 1)
