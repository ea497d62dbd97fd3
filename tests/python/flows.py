"""Flows with known answers, at any resolution. The tests run them small, and tests/validate large."""

import numpy as np

import libstencil as st
import meshes

# Ghia, Ghia and Shin (1982), at Reynolds number 100: heights, and the velocity there on the vertical centre line.
CAVITY_HEIGHTS = [0.0547, 0.1016, 0.1719, 0.2813, 0.4531, 0.5, 0.6172, 0.7344, 0.8516, 0.9531, 0.9766]
CAVITY_SPEEDS = [-0.03717, -0.06434, -0.1015, -0.15662, -0.2109, -0.20581, -0.13641, 0.00332, 0.23151, 0.68717, 0.84123]
# Schäfer and Turek's case 2D-1, with FeatFlow's values: the coefficients of drag and lift, and the drop in pressure.
CYLINDER = (5.5795, 0.010619, 0.11752)
# Johnson and Patel (1999): the drag coefficient of a sphere at Reynolds number 100.
SPHERE = 1.09
# De Vahl Davis (1983): the mean Nusselt number of a square cavity at Prandtl number 0.71, by its Rayleigh number.
NUSSELT = {1e3: 1.118, 1e4: 2.243, 1e5: 4.519, 1e6: 8.800}
# The Rayleigh number at which rolls start between rigid walls, and their wavenumber times the depth.
ONSET, ROLLS = 1707.762, 3.117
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


def cylinder(across, seconds=16, curved=False, **options):
    """What CYLINDER lists, with `across` cells in the diameter, which must be a multiple of 10."""
    grid = st.Grid.from_bounds([(0, 2.2), (0, 0.41)], (22 * across, 41 * across // 10))
    x, y = coordinates(grid)
    profile = 1.2 * y[0] * (0.41 - y[0]) / 0.41**2
    distance = np.hypot(x - 0.2, y - 0.2) - 0.05
    options = ({"distance": distance} if curved else {"solid": distance < 0, "dt": 0.025 / across}) | options
    flow = st.Fluid(
        grid,
        viscosity=0.001,
        velocity=(np.broadcast_to(profile, grid.shape), 0),
        boundary=[(st.Inflow((profile, 0)), st.Outflow()), st.Wall()],
        **options,
    )
    flow.step(round(seconds / flow.dt))
    line = flow.pressure.read()[:, 2 * across - 1 : 2 * across + 1].mean(axis=1)
    front, back = line[3 * across // 2 - 1 :: -1], line[5 * across // 2 :]
    drop = (1.5 * front[0] - 0.5 * front[1]) - (1.5 * back[0] - 0.5 * back[1])
    return (*(2 * flow.force / (0.2**2 * 0.1)), drop)


def sphere(across, reach=5, **options):
    """The drag coefficient of a mesh of 3 mm in air, from a quarter of a tunnel 2 `reach` diameters wide."""
    diameter, wind = 0.003, 0.5
    shape = reach * across, reach * across, 3 * reach * across
    grid = st.Grid.from_bounds(np.multiply([(0, 1), (0, 1), (-1, 2)], reach * diameter), shape)
    flow = st.Fluid(
        grid,
        viscosity=1.5e-5,
        density=1.2,
        distance=st.distance(grid, *meshes.sphere(100, diameter / 2)),
        boundary=[st.Slip(), st.Slip(), (st.Inflow((0, 0, wind)), st.Outflow())],
        velocity=(0, 0, wind),
        **options,
    )
    flow.step(round(20 * diameter / wind / flow.dt))
    gauges = flow.add_gauges()
    # The longest period of the sound that the start has left.
    flow.step(7 * shape[2])
    return 4 * gauges.forces[0, 2].mean() / (1.2 * wind**2 / 2 * np.pi * diameter**2 / 4)


def nusselt(rayleigh, cells):
    """Of air between walls at 301 K and 299 K, in a cavity whose size gives the Rayleigh number."""
    viscosity, diffusivity, buoyancy = 1.5e-5, 1.5e-5 / 0.71, 9.81 / 300
    size = (rayleigh * viscosity * diffusivity / (2 * buoyancy)) ** (1 / 3)
    grid = st.Grid.from_bounds([(0, size)] * 2, cells)
    temperature = st.Field(grid, 300, boundary=[(st.Dirichlet(301), st.Dirichlet(299)), st.Neumann()])
    flow = st.Fluid(grid, viscosity=viscosity, temperature=temperature, diffusivity=diffusivity, buoyancy=(0, buoyancy))
    flow.step(round(3 * rayleigh**-0.2 * size**2 / diffusivity / flow.dt))
    return (301 - temperature.read()[0].astype(float)).mean() * cells


def onset_of_rolls(cells):
    """Where the rate at which a small roll grows passes zero, between two Rayleigh numbers. The layer is 1 deep."""
    width = round(2 * np.pi / ROLLS * cells)
    grid, numbers, rates = st.Grid.from_bounds([(0, width / cells), (0, 1)], (width, cells)), [1650, 1770], []
    x, y = grid.coordinates()
    for rayleigh in numbers:
        values = 0.5 - y + 1e-3 * np.sin(np.pi * y) * np.cos(2 * np.pi * cells / width * x)
        temperature = st.Field(grid, values, boundary=[st.Periodic(), (st.Dirichlet(0.5), st.Dirichlet(-0.5))])
        flow = st.Fluid(
            grid,
            viscosity=0.71,
            boundary=[st.Periodic(), st.Wall()],
            pressure=0.71 * rayleigh * y * (1 - y) / 2,
            temperature=temperature,
            diffusivity=1,
            buoyancy=(0, 0.71 * rayleigh),
        )
        sizes = []
        for _ in range(2):
            flow.step(round(1 / flow.dt))
            sizes.append(flow.velocity[0].norm())
        rates.append(np.log(sizes[1] / sizes[0]))
    return numbers[0] - rates[0] * (numbers[1] - numbers[0]) / (rates[1] - rates[0])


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
