"""The equations as plain NumPy loops in float64, written from the manual and sharing no code with the library."""

import itertools
import math
from fractions import Fraction

import numpy as np

import libstencil as st

UNDAMPED = 3


def taylor(derivative, radius):
    """The weights of cells -radius to radius: derivatives at 0 of Lagrange's polynomials, in exact fractions."""
    cells = range(-radius, radius + 1)
    weights = []
    for cell in cells:
        polynomial = [Fraction(1)]
        for other in set(cells) - {cell}:
            pairs = zip([0, *polynomial], [*polynomial, 0], strict=True)
            polynomial = [(raised - other * kept) / (cell - other) for raised, kept in pairs]
        weights.append(float(polynomial[derivative] * math.factorial(derivative)))
    return dict(zip(cells, weights, strict=True))


def layer_width(side):
    return side.cells + UNDAMPED if isinstance(side, st.Absorbing) else 0


def mirror(side, spacing, depth, over_face):
    """The ghost cell `depth` cells out is factor * (the cell `inward` from the edge) + offset."""
    if isinstance(side, st.Dirichlet):
        return -1, depth - 1, 2 * over_face(side.value)
    if isinstance(side, st.Neumann):
        return 1, depth - 1, over_face(side.value) * (2 * depth - 1) * spacing
    if isinstance(side, st.Robin):
        a, b, g = map(over_face, (side.a, side.b, side.g))
        return (2 * b - a * spacing) / (2 * b + a * spacing), 0, 2 * g * spacing / (2 * b + a * spacing)
    if isinstance(side, st.FreeSurface):
        return -1, depth, 0
    return 0, 0, over_face(side.value) if isinstance(side, st.Fixed) else 0


class Solver:
    """Arrays cover the domain: the grid with its layers. `sides` is a (low, high) for each axis."""

    def __init__(self, start, spacing, sides, dt, radius):
        self.spacing, self.sides, self.dt, self.radius = spacing, sides, dt, radius
        self.widths = [tuple(map(layer_width, pair)) for pair in sides]
        self.inside = tuple(slice(low, low + n) for (low, _), n in zip(self.widths, start.shape, strict=True))
        self.u = np.pad(np.asarray(start, float), self.widths)
        self.axes = range(start.ndim)
        self.steps = 0
        self.sources, self.receivers = [], []

    def read(self):
        return self.u[self.inside]

    def extend(self, values):
        """A coefficient over the domain."""
        return np.pad(np.broadcast_to(np.asarray(values, float), self.read().shape), self.widths, mode="edge")

    def is_periodic(self, axis):
        return isinstance(self.sides[axis][0], st.Periodic)

    def over_face(self, values, axis):
        widths = self.widths[:axis] + self.widths[axis + 1 :]
        return np.pad(values, widths, mode="edge") if np.ndim(values) else values

    def zero_surfaces(self):
        for axis, end in itertools.product(self.axes, (0, -1)):
            if isinstance(self.sides[axis][end], st.FreeSurface):
                np.moveaxis(self.u, axis, 0)[end] = 0

    def shifts(self, values, axis, outside):
        """`values` moved by each offset along an axis, with np.pad's mode `outside` beyond its ends."""
        widths = [(self.radius * (other == axis),) * 2 for other in self.axes]
        return self.offsets(np.pad(values, widths, mode="wrap" if self.is_periodic(axis) else outside), axis)

    def offsets(self, padded, axis):
        cells = np.arange(self.u.shape[axis]) + self.radius
        return {k: np.take(padded, cells + k, axis) for k in range(-self.radius, self.radius + 1)}

    def neighbours(self, axis):
        """The field at each offset along an axis, through its boundary."""
        if self.is_periodic(axis):
            return self.shifts(self.u, axis, "wrap")
        rows = np.moveaxis(self.u, axis, 0)
        ghosts = [[], []]
        for end, depth in itertools.product((0, 1), range(1, self.radius + 1)):
            rule = mirror(self.sides[axis][end], self.spacing[axis], depth, lambda v: self.over_face(v, axis))
            factor, inward, offset = rule
            ghosts[end].append(factor * rows[-1 - inward if end else inward] + offset)
        return self.offsets(np.moveaxis(np.array([*ghosts[0][::-1], *rows, *ghosts[1]]), 0, axis), axis)

    def fold(self, axis, cell, column):
        """A cell at any place along an axis, as (a cell within, factor, offset)."""
        size, factor, offset = self.u.shape[axis], 1, 0
        if self.is_periodic(axis):
            return cell % size, 1, 0
        while factor and not 0 <= cell < size:
            end = int(cell >= size)
            depth = cell - size + 1 if end else -cell
            side = self.sides[axis][end]
            times, inward, plus = mirror(side, self.spacing[axis], depth, lambda v: v[column] if np.ndim(v) else v)
            inward = depth - 1 if isinstance(side, st.Robin | st.Fixed) else inward
            cell, factor, offset = size - 1 - inward if end else inward, factor * times, offset + factor * plus
        return cell, factor, offset

    def spread(self, position):
        """For each axis: the cells around a point, their weights, and the column of the side's values."""
        cells = [round(x / h, 11) for x, h in zip(position, self.spacing, strict=True)]
        for axis, x in enumerate(cells):
            near = np.array([int(x)] if x == int(x) else range(int(x) - 3, int(x) + 5))
            weights = np.array([self.interpolant(cell - position[axis] / self.spacing[axis]) for cell in near])
            column = tuple(math.floor(other + 0.5) for other in cells[:axis] + cells[axis + 1 :])
            yield near[weights != 0] + self.widths[axis][0], weights[weights != 0] / weights.sum(), column

    def weights(self, position):
        """A point's weights over the domain."""
        total = np.ones(())
        for axis, (cells, weights, column) in enumerate(self.spread(position)):
            line = np.zeros(self.u.shape[axis])
            for cell, weight in zip(cells, weights, strict=True):
                folded, factor, _ = self.fold(axis, cell, column)
                line[folded if factor else 0] += weight * factor
            total = np.multiply.outer(total, line)
        return total

    def ghost(self, cell, columns):
        """What the sides alone put in a cell. A Robin side has the values of the point's own column."""
        at, value = [self.fold(axis, cell[axis], columns[axis])[0] for axis in self.axes], 0
        for axis in self.axes:
            on_grid = np.clip(np.subtract(at, [low for low, _ in self.widths]), 0, np.array(self.read().shape) - 1)
            robin = any(isinstance(side, st.Robin) for side in self.sides[axis])
            inner, factor, offset = self.fold(
                axis, cell[axis], columns[axis] if robin else tuple(np.delete(on_grid, axis))
            )
            ends = zip(self.sides[axis], (0, self.u.shape[axis] - 1), strict=True)
            value = offset + factor * value * all(inner != end or not isinstance(s, st.FreeSurface) for s, end in ends)
            at[axis] = at[axis] if self.is_periodic(axis) else cell[axis]
        return value

    def offset(self, position):
        cells, weights, columns = zip(*self.spread(position), strict=True)
        pairs = zip(itertools.product(*cells), itertools.product(*weights), strict=True)
        outside = (pair for pair in pairs if not all(0 <= i < n for i, n in zip(pair[0], self.u.shape, strict=True)))
        return sum(math.prod(weight) * self.ghost(cell, columns) for cell, weight in outside)

    def corrected(self, wavelet):
        return wavelet

    def add_sources(self, positions, wavelets):
        for position, wavelet in zip(positions, wavelets, strict=True):
            self.sources.append((self.weights(position) / np.prod(self.spacing), self.corrected(wavelet), self.steps))

    def add_receivers(self, positions):
        """Returns a list that grows by one sample of each receiver at each step."""
        self.receivers.append(([(self.weights(position), self.offset(position)) for position in positions], []))
        return self.receivers[-1][1]

    def step(self, steps):
        for _ in range(steps):
            self.zero_surfaces()
            for weights, samples in self.receivers:
                samples.append([np.sum(w * self.u) + offset for w, offset in weights])
            sounding = [(w, wavelet[self.steps - first :][:1]) for w, wavelet, first in self.sources]
            self.advance(sum(w * sum(sample) for w, sample in sounding))
            self.zero_surfaces()
            self.steps += 1


class Heat(Solver):
    def __init__(self, start, spacing, sides, dt, conductivity, capacity, source=0, power=None, held=False):
        super().__init__(start, spacing, sides, dt, radius=1)
        self.k, self.capacity, self.source = map(self.extend, (conductivity, capacity, source))
        self.power, self.held = power, held

    @staticmethod
    def interpolant(distance):
        return max(1 - abs(distance), 0)

    def faces(self, axis):
        """k / h^2 toward each neighbour along an axis."""
        k = self.shifts(self.k, axis, "edge")
        return {
            side: 2 * k[0] * k[side] / np.maximum(k[0] + k[side], 1e-300) / self.spacing[axis] ** 2 for side in (-1, 1)
        }

    def limit(self):
        return 1 / (sum(sum(self.faces(axis).values()) for axis in self.axes) / self.capacity).max()

    def advance(self, heating):
        power = 1 if self.power is None else sum(self.power[self.steps :][:1])
        heating = heating + power * self.source
        for axis in self.axes:
            u = self.neighbours(axis)
            heating = heating + sum(face * (u[side] - u[0]) for side, face in self.faces(axis).items())
        self.u = np.where(self.held, self.u, self.u + self.dt * heating / self.capacity)


class Wave(Solver):
    def __init__(self, start, spacing, sides, dt, velocity, order, previous=None, time_order=2):
        super().__init__(start, spacing, sides, dt, radius=order // 2)
        self.velocity, self.time_order = self.extend(velocity), time_order
        self.first, self.second = taylor(1, self.radius), taylor(2, self.radius)
        self.a_psi = [np.zeros_like(self.u) for _ in self.axes]
        self.zeta = [np.zeros_like(self.u) for _ in self.axes]
        self.previous = None if previous is None else np.pad(np.asarray(previous, float), self.widths)

    @staticmethod
    def interpolant(distance):
        return np.sinc(distance) * np.i0(6.31 * math.sqrt(max(1 - (distance / 4) ** 2, 0))) / np.i0(6.31)

    def damping(self, axis):
        """The layer's a and b over the domain."""
        courant = 2 ** (math.ceil(4 * math.log2(self.velocity.max() * self.dt / self.spacing[axis])) / 4)
        sigma = np.zeros(self.u.shape[axis])
        for side, view in zip(self.sides[axis], (sigma, sigma[::-1]), strict=True):
            if isinstance(side, st.Absorbing):
                peak = min(4 * courant, max(side.cells / 5, 1))
                view[: side.cells] = peak * (np.arange(side.cells, 0, -1) / side.cells) ** 3
        sigma = np.expand_dims(sigma, [other for other in self.axes if other != axis]) + np.zeros_like(self.u)
        a = np.exp(-(sigma + 0.02 * courant))
        return a, sigma * (a - 1) / (sigma + 0.02 * courant)

    def stretched(self, axis):
        """The second derivative along an axis, through its layers."""
        u = self.neighbours(axis)
        a, b = self.damping(axis)
        b_at, memory = self.shifts(b, axis, "edge"), self.shifts(self.a_psi[axis], axis, "constant")
        t = sum(w * (1 + (b + b_at[k]) / 2) * (u[k] - u[0]) for k, w in self.second.items())
        t = t + sum(w * memory[k] for k, w in self.first.items())
        self.a_psi[axis] = a * (self.a_psi[axis] + b * sum(w * u[k] for k, w in self.first.items()))
        self.zeta[axis] = a * self.zeta[axis] + b * t
        return (t + self.zeta[axis]) / self.spacing[axis] ** 2

    def laplace(self):
        along = [(self.neighbours(axis), self.spacing[axis]) for axis in self.axes]
        return sum(w * u[k] / h**2 for u, h in along for k, w in self.second.items())

    def corrected(self, wavelet):
        if self.time_order == 2 or len(wavelet) == 0:
            return wavelet
        return wavelet + np.diff(np.pad(np.asarray(wavelet, float), 1, mode="edge"), 2) / 12

    def ahead(self, operator, force):
        """The operator on u, or at fourth order on u + dt^2 u_tt / 12."""
        u = self.u
        if self.time_order == 4:
            self.u = u + (self.velocity * self.dt) ** 2 * (self.laplace() + force) / 12
            self.zero_surfaces()
        result, self.u = operator(), u
        return result

    def advance(self, force):
        scale = (self.velocity * self.dt) ** 2
        if self.previous is None:
            self.previous = self.u + scale * self.ahead(self.laplace, 0) / 2
        pull = self.ahead(lambda: sum(self.stretched(axis) for axis in self.axes), force) + force
        self.previous, self.u = self.u, 2 * self.u - self.previous + scale * pull
