"""Lattice Boltzmann as textbooks have it: whole populations in float64, collided and then streamed, link by link."""

import itertools

import numpy as np

import libstencil as st

CLAIMS = {st.Slip: -1, st.Outflow: 0, st.Wall: 1, st.Inflow: 2}


class PlainFluid:
    def __init__(self, shape, spacing, *, dt, boundary, solid, density, velocity, pressure, **inputs):
        self.shape, self.ndim, self.boundary, self.solid = shape, len(shape), boundary, solid
        self.dt, self.spacing, self.density, self.speed = dt, spacing, density, spacing / dt
        self.links = np.array([c for c in itertools.product((-1, 0, 1), repeat=self.ndim) if np.abs(c).sum() < 3])
        by_length = {2: (4 / 9, 1 / 9, 1 / 36), 3: (1 / 3, 1 / 18, 1 / 36)}[self.ndim]
        self.weights = np.take(by_length, np.abs(self.links).sum(1)).reshape(-1, *[1] * self.ndim)
        self.inputs = {"smagorinsky": 0, "body_force": (0,) * self.ndim} | inputs
        self.distance = (
            np.where(solid & (inputs.get("distance", 1) >= 0), np.inf, inputs.get("distance", np.inf)) / spacing
        )
        self.solid = solid | (self.distance < 0)
        self.slack = np.zeros(shape)
        self.set(velocity=velocity, pressure=pressure)

    def vector(self, parts, shape=None):
        return np.array([np.broadcast_to(part, shape or self.shape) for part in parts], float)

    def set(self, velocity=None, pressure=0, **inputs):
        self.inputs |= inputs
        if velocity is not None:
            self.start = self.vector(velocity) / self.speed
            pressures = np.broadcast_to(pressure, self.shape)[~self.solid]
            self.middle = (pressures.min() + pressures.max()) / 2 if pressures.size else 0
            self.f = self.equilibrium(self.compress(pressure), self.start - self.push / 2)

    @property
    def push(self):
        return self.vector(self.inputs["body_force"]) * self.dt / (self.density * self.speed)

    def sides(self, *kinds):
        """Each with its axis, and the direction along that in which it lies."""
        pairs = enumerate(self.boundary)
        return [
            (side, axis, way)
            for axis, pair in pairs
            for side, way in zip(pair, (-1, 1), strict=True)
            if isinstance(side, kinds)
        ]

    def outflow_pressures(self):
        return np.concatenate([[], *(np.ravel(side.pressure) for side, _, _ in self.sides(st.Outflow))])

    def level(self):
        return min(self.outflow_pressures(), default=self.middle)

    def compress(self, pressure):
        return 1 + 3 * (np.asarray(pressure, float) - self.level()) / (self.density * self.speed**2)

    def along(self, vector):
        return np.tensordot(self.links, vector, 1)

    def equilibrium(self, rho, u):
        return self.weights * (rho + 3 * self.along(u) + 4.5 * self.along(u) ** 2 - 1.5 * (u**2).sum(0))

    def moments(self):
        return self.f.sum(0), np.tensordot(self.links.T, self.f, 1) + self.push / 2

    def read(self):
        """The velocities, and then the pressure."""
        rho, u = self.moments()
        pressure = self.level() + (rho - 1) * self.density * self.speed**2 / 3
        return np.array([*(u * self.speed), pressure]) * ~self.solid

    def lag(self):
        viscosity = np.broadcast_to(self.inputs["viscosity"], self.shape)
        return 3 * viscosity * self.dt / self.spacing**2

    def find_time(self, rho, u, thickened=True):
        """The relaxation time, with the turbulence model's part and that of fast cells beside outflows."""
        excess = self.f - self.equilibrium(rho, u)
        stress = np.einsum("la,lb,l...->ab...", self.links, self.links, excess)
        time = 0.5 + self.lag()
        time = (
            time + np.sqrt(time**2 + 18 * self.inputs["smagorinsky"] ** 2 * np.sqrt(2 * (stress**2).sum((0, 1))))
        ) / 2
        for _, axis, way in self.sides(st.Outflow) * thickened:
            edge = (slice(None),) * axis + (-(way > 0),)
            time[edge] = np.maximum(time, 0.5 + 1.375 * (np.abs(u).max(0) - 5 * self.lag()))[edge]
        return time

    def collide(self, f, rho, u, time):
        excess = f - self.equilibrium(rho, u)
        other = 0.5 + np.minimum(3 / 16 / (time - 0.5), 18.75 * (time - 0.5))
        source = self.weights * (3 * self.along(self.push) * (1 + 3 * self.along(u)) - 3 * (u * self.push).sum(0))
        # The links are in an order whose reverse has their opposites.
        lost = excess + source / 2
        return f + source - (lost + lost[::-1]) / (2 * time) - (lost - lost[::-1]) / (2 * other)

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

    def link_of(self, step):
        return int(np.flatnonzero((self.links == step).all(1))[0])

    def is_mirrored(self, cell):
        """Whether it lies beyond one side, which slips."""
        return [type(side) for _, side in self.crossed(cell)] == [st.Slip]

    def is_solid(self, cell):
        return (not self.crossed(cell) or self.is_mirrored(cell)) and self.solid[tuple(self.nearest(cell))]

    def is_fluid(self, cell):
        return not self.crossed(cell) and not self.is_solid(cell)

    def find_pinches(self):
        """The links, with their cells, that pass between two solid cells to a fluid one."""
        return [
            (link, *cell)
            for link, step in enumerate(self.links)
            for cell in np.argwhere(~self.solid)
            if np.abs(step).sum() == 2
            and not (self.crossed(cell + step) or self.is_solid(cell + step))
            and all(self.is_solid(cell + part) for part in np.diag(step) if part.any())
        ]

    def move(self, f, link, cell, amount):
        """To a diagonal link from its straight parts."""
        for step in self.links[link], 0:
            f[(self.link_of(step), *cell)] += amount
        for part in np.diag(self.links[link]):
            f[(self.link_of(part), *cell)] -= amount * part.any()

    def split_pinches(self, pinches, rho, u):
        """What comes back along each is what the collision then sends: the fixed point of a line."""
        tried = [self.f.copy(), self.f.copy()]
        even = (self.equilibrium(rho, u) + self.equilibrium(rho, -u)) / 2
        push = self.weights * 3 * self.along(self.push) * (1 + 3 * self.along(u)) - self.weights * 3 * (
            u * self.push
        ).sum(0)
        time, moves = 0.5 + self.lag(), []
        for link, *cell in pinches:
            there, back = (link, *cell), (-1 - link, *cell)
            sent = []
            for value, f in enumerate(tried):
                f[back] = value
                f[there] = even[there] if (len(self.links) - 1 - link, *cell) in pinches else self.f[there]
                forced = (1 - 1 / (2 * time[tuple(cell)])) * (push[there] + push[back]) / 2
                sent.append(self.collide(f, rho, u, time)[there] - forced)
            moves.append(sent[0] / (1 - sent[1] + sent[0]) - self.f[back])
        for (link, *cell), amount in zip(pinches, moves, strict=True):
            self.move(self.f, -1 - link, cell, amount)

    def owner(self, beyond):
        return max(self.crossed(beyond), key=lambda entry: (CLAIMS[type(entry[1])], entry[0]))

    def bounce(self, out, link, cell, beyond):
        axis, side = self.owner(beyond)
        if isinstance(side, st.Slip):
            step = self.links[link] * np.where(np.arange(self.ndim) == axis, 1, -1)
            return out[(self.link_of(step), *self.nearest(beyond))] if self.is_mirrored(beyond) else out[(link, *cell)]
        walls = sum(isinstance(other, st.Wall | st.Slip) for _, other in self.crossed(beyond))
        rests = isinstance(side, st.Wall) and (walls > 1 or self.solid[tuple(self.nearest(beyond))])
        velocity = (
            np.zeros(self.ndim) if rests or side.velocity is None else self.on_side(side.velocity, axis, cell, beyond)
        )
        back = out[(link, *cell)] - 6 * self.weights.flat[link] * self.links[link] @ velocity / self.speed
        draining = any(
            self.links[link, along] == way and np.max(way * np.asarray(inflow.velocity[along])) > 0
            for inflow, along, way in self.sides(st.Inflow)
        )
        return (back + self.f[(-1 - link, *cell)]) / 2 if draining and isinstance(side, st.Inflow) else back

    def find_stray(self, u):
        """How far the velocities lie outside those that the fluid is given."""
        given = [[] for _ in self.shape]
        for side, axis, way in self.sides(st.Wall, st.Inflow):
            screened = isinstance(side, st.Inflow) and np.take(self.solid, -(way > 0), axis).any()
            for values, part in zip(given, side.velocity or [0] * self.ndim, strict=True):
                values += [*np.ravel(part) / self.speed, *[0] * int(screened)]
        for _, axis, way in [] if self.sides(st.Inflow) else self.sides(st.Outflow):
            for values, part in zip(given, self.start, strict=True):
                values += [*np.take(part, -(way > 0), axis).flat]
        return np.array([part - np.clip(part, min(values), max(values)) for part, values in zip(u, given, strict=True)])

    def find_return(self):
        """Random flows have outflows that differ, and change their inflows once. So there is no other cause to hold."""
        if np.ptp(self.outflow_pressures()) > 0 and len(self.sides(st.Outflow)) > 1:
            return 0.3125
        return min(0.3125, 0.7 / max(self.shape[axis] for _, axis, _ in self.sides(*CLAIMS)))

    def let_out(self, cell, links, rho, u, time, stray, out, rested):
        """What comes back along a cell's links that leave by outflows. `rested` is the change in its resting link."""
        at, weights = (..., *cell), self.weights.ravel()
        excess, taken = (self.f - self.equilibrium(rho, u))[at], (self.f - out)[at]
        stress, drop = (excess + excess[::-1]) / 2, (taken - taken[::-1]) / 2
        u, stray, rate, misses = u[at], stray[at], 1 / time[at], []
        corner = (
            sum(
                bool(self.crossed(cell + way * np.eye(self.ndim, dtype=int)[axis]))
                for _, axis, way in self.sides(st.Outflow)
            )
            > 1
        )
        for link in links:
            step = self.links[link]
            axis, side = self.owner(cell + step)
            normal = step * (np.arange(self.ndim) == axis)
            straight, twin, speed = self.link_of(normal), self.link_of(2 * normal - step), normal @ u
            outside = self.compress(self.on_side([side.pressure], axis, cell, cell + step)[0])
            miss = 2 * (outside - rho[at]) + drop[straight] / weights[straight]
            miss += (
                3 * max(-speed - 5 * self.lag()[at], 0) * normal @ stray + 3 * max(-speed, 0) * (step - normal) @ stray
            )
            miss = weights[link] * miss - corner * stress[link]
            if link != straight:
                miss += (drop[link] - drop[twin] - stress[link] - stress[twin]) / 2
                miss -= rate * speed * (stress[link] - stress[twin])
            misses.append(miss)
        rest, missed, share = len(weights) // 2, sum(misses), weights[links] / weights[links].sum()
        spread = rate * (stress[links].sum() + 2 * weights[links].sum() * stress[rest] / weights[rest])
        carried = np.clip(-2 * max(share @ self.links[links] @ u, 0) * spread, *sorted([0, 0.1875 * missed]))
        change = 0.3125 * (misses - share * missed) + share * (self.find_return() * missed + carried)
        return self.f[at][::-1][links] + change - 0.40625 * weights[links] * rested / weights[rest]

    def find_share(self, cell, link, own, beyond, eased):
        """The share of a link that lies before the wall."""
        reynolds = abs(eased) / (self.weights.flat[link] * self.lag()[tuple(cell)])
        return max(own / (own - beyond), min(reynolds / 64, 0.25))

    def rebound(self, cell, link, collided):
        """How much more a wall sends back than it was sent."""
        own, beyond = self.distance[tuple(cell)], self.distance[tuple(self.nearest(cell + self.links[link]))]
        if beyond >= 0:
            return 0
        there, back = (link, *cell), (-1 - link, *cell)
        eased = (self.f[there] + self.f[back] - collided[there] - collided[back]) / 2
        share = self.find_share(cell, link, own, beyond, eased)
        factor = (1 - 2 * share) / (1 + 2 * share)
        central = collided[there] + factor * (self.f[there] - collided[back])
        return self.f[back] + (central - self.f[back]) / (1 + 3 * abs(factor)) - collided[there]

    def find_handed(self):
        """The mass that the slack hands on across each cell's high faces."""
        near, handed = ~self.solid & (self.distance < 1.5), np.zeros((self.ndim, *self.shape))
        for cell, axis in itertools.product(np.argwhere(near), range(self.ndim)):
            beyond = cell + (np.arange(self.ndim) == axis)
            if not self.crossed(beyond) and near[other := tuple(self.nearest(beyond))]:
                handed[(axis, *cell)] = self.slack[other] - self.slack[tuple(cell)]
        return near, handed

    def find_impacts(self):
        """For each link that has just come back: the solid cell that it hit, and the force on that."""
        u = np.tensordot(self.links.T, self.f, 1)
        excess = self.f - self.equilibrium(self.f.sum(0), u)
        eased = (excess + excess[::-1]) / 2 / self.find_time(self.f.sum(0), u, thickened=False)
        for cell, (link, step) in itertools.product(np.argwhere(~self.solid), enumerate(self.links)):
            if not self.is_solid(cell + step):
                continue
            hit = self.nearest(cell + step)
            own, beyond = self.distance[tuple(cell)], self.distance[tuple(hit)]
            blow = 2 * (self.f[(-1 - link, *cell)] - self.weights.flat[link])
            if beyond < 0:
                blow += (2 * self.find_share(cell, link, own, beyond, eased[(link, *cell)]) - 1) * eased[(link, *cell)]
            way = [-along if axis in dict(self.crossed(cell + step)) else along for axis, along in enumerate(step)]
            yield hit, np.array(way) * blow * self.density * self.speed**2 * self.spacing ** (self.ndim - 1)

    @property
    def force(self):
        return sum((force for _, force in self.find_impacts()), np.zeros(self.ndim))

    def carry(self, crossing, handed):
        """For a fluid that carries something."""

    def step(self, steps):
        axes, rest, pinches = tuple(range(self.ndim)), len(self.links) // 2, self.find_pinches()
        for _ in range(steps):
            (rho, u), rested = self.moments(), self.f[rest].copy()
            self.split_pinches(pinches, rho, u)
            time = self.find_time(rho, u)
            collided = self.collide(self.f, rho, u, time)
            out, (near, handed) = collided.copy(), self.find_handed()
            for link, *cell in pinches:
                self.move(out, link, cell, self.weights.flat[link] - collided[(link, *cell)])
            excess = sum(across - np.roll(across, 1, axis) for axis, across in enumerate(handed))
            for cell, (link, step) in itertools.product(np.argwhere(~self.solid), enumerate(self.links)):
                if self.is_solid(cell + step):
                    out[(link, *cell)] += (more := self.rebound(cell, link, collided))
                    excess[tuple(cell)] += more
            out[rest] -= excess
            f = np.array([np.roll(values, link, axes) for values, link in zip(out, self.links, strict=True)])
            stray = self.find_stray(u) if self.sides(st.Outflow) else None
            for cell in np.argwhere(~self.solid):
                leaving = []
                for link, step in enumerate(self.links):
                    if self.is_solid(cell + step):
                        f[(-1 - link, *cell)] = out[(link, *cell)]
                    elif self.crossed(cell + step) and isinstance(self.owner(cell + step)[1], st.Outflow):
                        leaving.append(link)
                    elif self.crossed(cell + step):
                        f[(-1 - link, *cell)] = self.bounce(out, link, cell, cell + step)
                if leaving:
                    change = (out[rest] - rested)[tuple(cell)]
                    f[::-1][(leaving, *cell)] = self.let_out(cell, leaving, rho, u, time, stray, collided, change)
            self.carry(collided - self.f[::-1], handed)
            self.f = np.where(self.solid, self.weights, f)
            self.slack = near * (self.slack * (1 - 2**-12) + excess / 8)


class PlainWarmFluid(PlainFluid):
    """With a temperature in finite volumes, face by face."""

    def __init__(self, *grid, temperature, thermal_boundary, **inputs):
        self.temperature, self.thermal_boundary = np.array(temperature, float), thermal_boundary
        super().__init__(*grid, **inputs)
        sides = [side for pair in thermal_boundary for side in pair]
        self.sealed = not self.sides(st.Inflow, st.Outflow) and all(
            isinstance(s, st.Neumann | st.Periodic) for s in sides
        )
        # The library finds it to a millionth of the range.
        fluid, quantum = self.temperature[~self.solid], np.ptp(self.temperature) / 2**20
        self.mean = (
            fluid.min() + np.floor((fluid - fluid.min()) / quantum + 0.5).mean() * quantum
            if fluid.size > 1
            else fluid.sum()
        )

    @property
    def push(self):
        warmth = self.temperature - self.inputs["reference_temperature"]
        return super().push + self.vector(self.inputs["buoyancy"]) * warmth * self.dt / self.speed

    def read(self):
        return np.array([*super().read(), self.temperature])

    def is_open(self, cell):
        return bool(self.crossed(cell)) and isinstance(self.owner(cell)[1], st.Inflow | st.Outflow)

    def find_flows(self, crossing):
        """Each cell's share of the mass that leaves by each face."""
        flows = {}
        for cell, (link, step) in itertools.product(np.argwhere(~self.solid), enumerate(self.links)):
            parts = [part for part in np.diag(step) if part.any()]
            ways = [part for part in parts if self.is_open(cell + part)]
            if not ways and self.is_solid(cell + step):
                continue
            # A straight link's face gets its other half from the cell beyond, and so does a face along a wall.
            clear = sum(not self.is_solid(cell + part) for part in parts)
            share = 1 / len(ways) if ways else 1 if (clear, len(parts)) == (1, 2) else 0.5
            for part in ways or [part for part in parts if self.is_fluid(cell + part)]:
                flows[(*cell, *part)] = flows.get((*cell, *part), 0) + share * crossing[(link, *cell)]
        return flows

    def value_at(self, cell):
        """A ghost cell has what its side makes of the edge cell."""
        edge = self.temperature[tuple(self.nearest(cell))]
        for axis, _ in self.crossed(cell):
            side = self.thermal_boundary[axis][int(cell[axis] > 0)]
            a, b, g = (side.a, side.b, side.g) if isinstance(side, st.Robin) else (1, 0, side.value)
            a, b = (0, 1) if isinstance(side, st.Neumann) else (a, b)
            return (g + edge * (b / self.spacing - a / 2)) / (b / self.spacing + a / 2)
        return edge

    def carry(self, crossing, handed):
        flows, change = self.find_flows(crossing), np.zeros(self.shape)
        capacity = np.broadcast_to(self.inputs.get("capacity", 1), self.shape)
        conductivity = capacity * self.inputs["diffusivity"]
        for own, axis, way in itertools.product(np.ndindex(self.shape), range(self.ndim), (-1, 1)):
            cell, step = np.array(own), way * (np.arange(self.ndim) == axis)
            other, outside = tuple(self.nearest(cell + step)), bool(self.crossed(cell + step))
            mass = flows.get((*own, *step), 0)
            if not outside:
                mass += way * handed[(axis, *(own if way > 0 else other))] - flows.get((*other, *-step), 0)
            pair = conductivity[own], conductivity[other]
            conducted = 2 * np.prod(pair) / max(sum(pair), 1e-300) / capacity[own] * self.dt / self.spacing**2
            value, rise = self.temperature[own], self.value_at(cell + step) - self.temperature[own]
            speed = 0 if outside and mass < 0 else abs(mass)
            before = value - self.value_at(cell - step) if mass > 0 else self.value_at(cell + 2 * step) - value - rise
            slope = min(2 * rise, 2 * before, (2 * rise + before) / 3, key=abs) if rise * before > 0 else 0
            conducted += speed**2 / 2
            change[own] += conducted * rise + max(speed / 2 - conducted, 0) * (rise - slope)
            change[own] -= mass * (rise / 2 + self.sealed * (value - self.mean))
        self.temperature += change
