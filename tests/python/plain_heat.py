"""Linear heat as a plain sparse matrix, from each cell's balance, and random problems to hold the library to it."""

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

import libstencil as st


def surface_terms(surface):
    """h and g, where a unit of area loses h w - g."""
    terms = getattr(surface, "terms", [surface] if surface else [])
    h = sum(np.asarray(term.h, float) for term in terms if isinstance(term, st.Convection))
    return h, sum(np.multiply(t.h, t.ambient) if isinstance(t, st.Convection) else np.asarray(t.q) for t in terms)


def wall_terms(side, k, spacing):
    """G and g, where a unit of area loses G u - g, with u in the edge cell."""
    half = 2 * k / spacing
    if isinstance(side, st.Dirichlet):
        return half, half * side.value
    if isinstance(side, st.Fixed):
        return half / 2, half / 2 * side.value
    if isinstance(side, st.Neumann):
        return 0 * k, k * side.value
    h, g = (k * side.a / side.b, k * side.g / side.b) if isinstance(side, st.Robin) else surface_terms(side)
    return h * half / (h + half), g * half / (h + half)


def system(grid, sides, conductivities, source=0, exchange=0, ambient=0, void=False, surface=None):
    """A and b, where C du/dt = b - A u in every cell that is not void."""
    shape = grid.shape
    number = np.arange(np.prod(shape)).reshape(shape)
    void = np.broadcast_to(void, shape)
    diagonal, b = np.zeros(shape) + exchange, np.zeros(shape) + source + np.multiply(exchange, ambient)
    h, g = (np.broadcast_to(term, shape) for term in surface_terms(surface))
    matrix = scipy.sparse.csr_matrix((number.size, number.size))
    for axis, (k, spacing) in enumerate(zip(conductivities, grid.spacing, strict=True)):
        k = np.broadcast_to(np.asarray(k, float), shape)
        for end, step in ((0, 1), (-1, -1)):
            edge = (slice(None),) * axis + (end,)
            inner = np.ones(shape, bool)
            if not isinstance(sides[axis][end], st.Periodic):
                inner[edge] = False
                conductance, given = wall_terms(sides[axis][end], k[edge], spacing)
                diagonal[edge] += conductance / spacing
                b[edge] += given / spacing
            others, empty, its_h, its_g, its_k = (np.roll(a, step, axis) for a in (number, void, h, g, k))
            share = inner * empty * (2 * k / spacing) / (its_h + 2 * k / spacing) / spacing
            weight = inner * ~empty * 2 * k * its_k / (k + its_k) / spacing**2
            diagonal += weight + share * its_h
            b += share * its_g
            matrix -= scipy.sparse.csr_matrix((weight.ravel(), (number.ravel(), others.ravel())), matrix.shape)
    return matrix + scipy.sparse.diags(diagonal.ravel()), b.ravel()


class Problem:
    """`options` are those of `st.Heat`, with arrays."""

    def __init__(self, shape, spacing, sides, start, **options):
        self.shape, self.spacing, self.sides, self.start, self.options = shape, spacing, sides, start, options
        self.fixed = np.zeros(shape, bool) | options.get("held", False) | options.get("void", False)

    def solver(self, dtype="float32", grid=None, storage=None, **more):
        grid = grid or st.Grid(self.shape, spacing=self.spacing)
        return st.Heat(
            st.Field(grid, self.start, dtype=dtype, boundary=self.sides, storage=storage), **self.options | more
        )

    def reduced(self, **changes):
        """A and b over the free cells."""
        options = self.options | changes
        along = options.get("axis_conductivity") or [options["conductivity"]] * len(self.shape)
        given = {
            name: options[name] for name in ("source", "exchange", "ambient", "void", "surface") if name in options
        }
        matrix, b = system(st.Grid(self.shape, spacing=self.spacing), self.sides, along, **given)
        free, start = ~self.fixed.ravel(), np.broadcast_to(self.start, self.shape).ravel()
        return matrix[free][:, free].tocsc(), (b - matrix @ np.where(free, 0, start))[free]

    def whole(self, values):
        field = np.array(np.broadcast_to(self.start, self.shape), float)
        field[~self.fixed] = values
        return field

    def steady(self, **changes):
        matrix, b = self.reduced(**changes)
        # Differences from 300 keep the digits that a contrast of 1e5 would take.
        return self.whole(300 + scipy.sparse.linalg.spsolve(matrix, b - matrix @ np.full(len(b), 300.0)))

    def after(self, duration):
        """Exact in time, by the eigenvectors."""
        matrix, b = self.reduced()
        root = np.sqrt(np.broadcast_to(self.options["capacity"], self.shape)[~self.fixed])
        rates, modes = np.linalg.eigh(matrix.toarray() / np.outer(root, root))
        start = np.broadcast_to(self.start, self.shape)[~self.fixed]
        loads = modes.T @ ((b - matrix @ start) / root)
        return self.whole(start + modes @ (loads * -np.expm1(-rates * duration) / rates) / root)


def random_side(rng, face, real):
    kinds = [
        st.Dirichlet(rng.uniform(290, 330, face)),
        st.Fixed(rng.uniform(290, 330)),
        st.Neumann(0),
        st.Robin(30.0, 1.0, 30.0 * 295),
        st.Convection(rng.uniform(5, 500, face), 290),
        st.Convection(20, rng.uniform(290, 300, face)) + st.Flux(rng.uniform(-50, 200)) + st.Convection(3, 350),
    ]
    return kinds[rng.integers(6 if real else 4)]


def random_problem(seed, shape=None, contrast=1e5, real=None):
    """In SI units, at about 300 K. A `real` one has voids, surfaces and a conductivity for each axis."""
    rng = np.random.default_rng(seed)
    shape = shape or [(700,), (85, 58), (17, 14, 19), (1, 40, 23), (49, 48, 2)][seed % 5]
    real = seed % 2 if real is None else real

    def material():
        shares = rng.random(shape) if seed % 4 < 2 else 1.0 * (rng.random(shape) > 0.3)
        return 400 / contrast**shares

    sides = [
        tuple(random_side(rng, shape[:axis] + shape[axis + 1 :], real) for _ in range(2)) for axis in range(len(shape))
    ]
    sides[-1] = (st.Dirichlet(300), sides[-1][1])
    if len(shape) > 1 and seed % 3 == 0:
        sides[0] = (st.Periodic(), st.Periodic())
    options = {
        "capacity": rng.uniform(1e6, 4e6, shape),
        "source": rng.uniform(0, 300, shape),
        "held": rng.random(shape) < 0.005,
    }
    if real:
        options |= {
            "axis_conductivity": [material() for _ in shape],
            "exchange": 40.0 * (rng.random(shape) < 0.1),
            "ambient": 310,
            "void": rng.random(shape) < 0.1,
            "surface": st.Convection(rng.uniform(1, 10, shape), 295) + st.Flux(5),
        }
    else:
        options["conductivity"] = material()
    start = rng.uniform(290, 310, shape).astype(np.float32).astype(float)
    return Problem(shape, tuple(rng.choice([1e-3, 1e-3, 4e-4], len(shape))), sides, start, **options)
