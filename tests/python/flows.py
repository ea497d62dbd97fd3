"""Flows with known answers, at any resolution. The tests run them small, and tests/validate large."""

import numpy as np

import libstencil as st

# Ghia, Ghia and Shin (1982), at Reynolds number 100: heights, and the velocity there on the vertical centre line.
CAVITY_HEIGHTS = [0.0547, 0.1016, 0.1719, 0.2813, 0.4531, 0.5, 0.6172, 0.7344, 0.8516, 0.9531, 0.9766]
CAVITY_SPEEDS = [-0.03717, -0.06434, -0.1015, -0.15662, -0.2109, -0.20581, -0.13641, 0.00332, 0.23151, 0.68717, 0.84123]
# Schäfer and Turek's case 2D-1, with FeatFlow's values: the coefficients of drag and lift, and the drop in pressure.
CYLINDER = (5.5795, 0.010619, 0.11752)
# The spectral run on 512^3 that PetIBM ships, at Reynolds number 1600: the mean kinetic energy at each time.
TAYLOR_GREEN = {0: 0.125, 2: 0.123917, 4: 0.121508, 6: 0.113581, 8: 0.09829, 10: 0.074479}


def coordinates(grid):
    axes = (
        origin + spacing * np.arange(n)
        for origin, spacing, n in zip(grid.origin, grid.spacing, grid.shape, strict=True)
    )
    return np.meshgrid(*axes, indexing="ij", sparse=True)


def cavity_error(cells, ndim=2, **options):
    """The largest distance from the published velocities, in lid speeds. A third axis is periodic."""
    depth = 2
    grid = st.Grid.from_bounds([(0, depth / cells)] * (ndim - 2) + [(0, 1)] * 2, (depth,) * (ndim - 2) + (cells,) * 2)
    lid = st.Wall(velocity=(0,) * (ndim - 2) + (1, 0))
    boundary = [st.Periodic()] * (ndim - 2) + [st.Wall(), (st.Wall(), lid)]
    flow = st.Fluid(grid, viscosity=0.01, dt=0.1 / cells, boundary=boundary, **options)
    flow.step(round(25 / flow.dt))
    speeds = flow.velocity[-2].read()[..., cells // 2 - 1 : cells // 2 + 1, :].reshape(-1, cells).mean(axis=0)
    return np.abs(np.interp(CAVITY_HEIGHTS, coordinates(grid)[-1].ravel(), speeds) - CAVITY_SPEEDS).max()


def cylinder(across, seconds=16, **options):
    """What CYLINDER lists, with `across` cells in the diameter, which must be a multiple of 10."""
    grid = st.Grid.from_bounds([(0, 2.2), (0, 0.41)], (22 * across, 41 * across // 10))
    x, y = coordinates(grid)
    profile = 1.2 * y[0] * (0.41 - y[0]) / 0.41**2
    flow = st.Fluid(
        grid,
        viscosity=0.001,
        dt=0.025 / across,
        solid=np.hypot(x - 0.2, y - 0.2) < 0.05,
        velocity=(np.broadcast_to(profile, grid.shape), 0),
        boundary=[(st.Inflow((profile, 0)), st.Outflow()), st.Wall()],
        **options,
    )
    flow.step(round(seconds / flow.dt))
    line = flow.pressure.read()[:, 2 * across - 1 : 2 * across + 1].mean(axis=1)
    front, back = line[3 * across // 2 - 1 :: -1], line[5 * across // 2 :]
    drop = (1.5 * front[0] - 0.5 * front[1]) - (1.5 * back[0] - 0.5 * back[1])
    return (*(2 * flow.force / (0.2**2 * 0.1)), drop)


def taylor_green(cells, speed=0.08, **options):
    """Yields the mean kinetic energy at the times of TAYLOR_GREEN. `speed` is in cells a step."""
    grid = st.Grid.from_bounds([(0, 2 * np.pi)] * 3, cells)
    x, y, z = (axis.astype("float32") for axis in coordinates(grid))
    steps = round(2 / (speed * grid.spacing[0]))
    flow = st.Fluid(
        grid,
        viscosity=1 / 1600,
        dt=2 / steps,
        boundary=st.Periodic(),
        velocity=(np.sin(x) * np.cos(y) * np.cos(z), -np.cos(x) * np.sin(y) * np.cos(z), 0),
        pressure=(np.cos(2 * x) + np.cos(2 * y)) * (np.cos(2 * z) + 2) / 16,
        **options,
    )
    for time in TAYLOR_GREEN:
        flow.step(steps if time else 0)
        yield flow.velocity.norm() ** 2 / (2 * cells**3)
