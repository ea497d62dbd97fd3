"""A small problem for each kind of kernel. Each returns its results, and takes the device's defaults unless named.

As a program, it takes a file and a problem's name, and stores the results.
"""

import sys

import numpy as np

import libstencil as st
import meshes
import real_media


def noise(*shape):
    return np.random.default_rng(0).uniform(0.5, 1, shape)


def heat_on_a_rod():
    u = st.Field(st.Grid(90, spacing=1e-3), 293 + noise(90), boundary=st.Dirichlet(350))
    heat = st.Heat(u, diffusivity=1e-4 * noise(90), source=50)
    probe = heat.add_receivers([0.0105])
    heat.step(40)
    return u.read() - 293, probe.traces - 293


def plate(dtype=None, **options):
    """The README's program in C."""
    u = st.Field(st.Grid.from_bounds((0, 1), (40, 40)), 0, boundary=st.Dirichlet(100), dtype=dtype)
    st.Heat(u, diffusivity=1, **options).step(50)
    return u.read(), u.mean(), u.max()


def plate_in_float16():
    return plate("float16", schedule="pointwise")


def block(dtype=None, storage=None, **options):
    u = st.Field(st.Grid((9, 10, 21)), noise(9, 10, 21), boundary=st.Neumann(0), dtype=dtype, storage=storage)
    st.Heat(u, diffusivity=noise(9, 10, 21), **options).step(7)
    return u.read(), u.read(box=np.s_[1:8, 2:9, 3:5])


def large_block():
    """Some of its groups meet no side."""
    u = st.Field(st.Grid((150, 70, 130)), noise(150, 70, 130), boundary=st.Dirichlet(0.5))
    st.Heat(u, diffusivity=1).step(7)
    return (u.read(),)


def body():
    """It is too large for the host to take the solves."""
    grid = st.Grid((17, 16, 19))
    u = st.Field(
        grid, noise(*grid.shape), boundary=[st.Periodic(), st.Neumann(0), (st.Dirichlet(1), st.Convection(1, 0))]
    )
    heat = st.Heat(u, conductivity=st.Curve([0, 1], [1, 2], scale=noise(*grid.shape)), capacity=1)
    heat.advance(1, tolerance=0.03)
    early = u.read()
    heat.steady(tolerance=1e-6)
    return early, u.read(), heat.flow(2, "high")


def melting_rod():
    u = st.Field(st.Grid(90), 300 + noise(90), boundary=(st.Neumann(0), st.Radiation(1, 310)))
    void, surface = np.arange(90) == 9, st.Convection(3, 305)
    st.Heat(u, conductivity=noise(90), capacity=1, latent=(2, 300.7, 300.8), void=void, surface=surface).step(20)
    return (u.read() - 290,)


def block_in_an_image():
    return block(storage="image_array", schedule="pointwise")


def block_in_float64():
    return block("float64")


def block_on_two_devices():
    grid = st.Grid((5, 6, 40), context=st.Context(devices=[st.Context().devices[0]] * 2), parts=(1, 1, 2))
    u = st.Field(grid, noise(5, 6, 40), boundary=st.Periodic())
    st.Heat(u, diffusivity=1, schedule="pointwise").step(20)
    return (u.read(),)


def shot(**options):
    """The README's first program."""
    velocity = np.full((61, 41), 1500.0)
    velocity[:, 20:] = 2500.0
    p = st.Field(st.Grid(velocity.shape, spacing=10.0), boundary=st.Absorbing(20))
    wave = st.Wave(p, velocity=velocity, **options)
    wave.add_sources([300.0, 20.0], st.ricker(10.0, wave.dt, 150))
    line = wave.add_receivers([(x, 20.0) for x in range(100, 501, 25)])
    wave.step(150)
    return line.traces, p.read()


def shot_on_pointwise():
    return shot(schedule="pointwise")


def shot_by_leapfrog():
    return shot(dt=2e-3)


def shot_in_3d():
    p = st.Field(st.Grid((12, 13, 31), spacing=10.0), boundary=st.Absorbing(6))
    wave = st.Wave(p, velocity=2000 * noise(12, 13, 31), dt=2e-3)
    wave.add_sources([55.0, 60.0, 150.0], st.ricker(10.0, wave.dt, 150))
    line = wave.add_receivers([(20.0, 20.0, 100.0)])
    wave.step(90)
    return line.traces, p.read()


def wave_on_a_string():
    p = st.Field(st.Grid(120, spacing=5.0), boundary=[(st.FreeSurface(), st.Absorbing(10))])
    wave = st.Wave(p, velocity=1500, dt=1e-3)
    wave.add_sources([202.0], st.ricker(25.0, wave.dt, 200))
    wave.step(300)
    return (p.read(),)


def domains(**options):
    """The first program of docs/stencils.md."""
    u = st.Field(st.Grid((30, 34)), noise(30, 34) - 0.75, boundary=st.Periodic())
    code = "u_next = u + dt * (laplace(u) + k * u * (1 - u * u));"
    st.Stencil(code, fields={"u": u}, params={"k": 0.5}, dt=0.2, **options).step(30)
    return (u.read(),)


def domains_on_pointwise():
    return domains(schedule="pointwise")


def stencil_of_two_stages():
    grid = st.Grid(70)
    e, h = st.Field(grid, noise(70), boundary=st.Periodic()), st.Field(grid, boundary=st.Periodic())
    st.Stencil(["h_next = h + (e(1) - e) / 3;", "e_next = e + sin(h - h(-1)) / 3;"], fields={"e": e, "h": h}).step(20)
    return e.read(), h.read()


def yee_grid(**options):
    grid = st.Grid((30, 34))
    fields = {name: st.Field(grid, noise(30, 34)) for name in ("ex", "ey", "hz")}
    stages = [
        "hz_next -= (ey(1, 0) - ey - ex(0, 1) + ex) / 2;",
        "ex_next += rate * (hz - hz(0, -1)); ey_next -= rate * (hz - hz(-1, 0));",
    ]
    st.Stencil(stages, fields=fields, params={"rate": noise(34) / 2}, **options).step(9)
    return [field.read() for field in fields.values()]


def yee_grid_on_pointwise():
    return yee_grid(schedule="pointwise")


def integers_with_checks():
    n = st.Field(st.Grid((30, 34)), np.floor(8 * noise(30, 34)), dtype="int32", boundary=st.Periodic())
    code = "int sum = index(0); for (int i = -1; i <= 1; i++) sum += k[n(i, 1)] / n; n_next = 1 + sum % 7;"
    st.Stencil(code, fields={"n": n}, preamble="const int k[] = {0, 9, 8, 7, 6, 5, 4, 3};").step(5)
    return n.read(), st.reduce("n(1, 0) * n", fields={"n": n})


def channel():
    solid = np.zeros((40, 18), bool)
    solid[10:14, 6:10] = True
    sides = [(st.Inflow((0.05, 0)), st.Outflow()), st.Wall()]
    flow = st.Fluid(st.Grid(solid.shape), viscosity=0.05, dt=1, solid=solid, boundary=sides)
    flow.step(41)
    return flow.velocity.read(), flow.pressure.read(), flow.force


def duct():
    sides = [st.Periodic(), st.Wall(), st.Wall()]
    flow = st.Fluid(st.Grid((6, 7, 9)), viscosity=0.05, dt=1, body_force=(1e-3, 0, 0), smagorinsky=0.15, boundary=sides)
    flow.step(20)
    return (flow.velocity.read(),)


def warm_channel():
    grid = st.Grid((24, 10))
    x, y = grid.coordinates()
    warm = st.Field(grid, noise(24, 10), boundary=[(st.Dirichlet(1), st.Neumann()), st.Neumann()])
    sides = [(st.Inflow((0.05, 0)), st.Wall()), st.Slip()]
    heat = {"temperature": warm, "diffusivity": 0.01, "buoyancy": (0, 1e-4)}
    flow = st.Fluid(grid, viscosity=0.05, dt=1, distance=np.hypot(x - 7, y - 1.2) - 3, boundary=sides, **heat)
    gauges, probe = flow.add_gauges(), flow.add_receivers((9.5, 5.25), field="pressure")
    flow.step(15)
    flow.set(distance=np.hypot(x - 8, y - 1.2) - 3)
    flow.step(6)
    return flow.velocity.read(), warm.read(), flow.vorticity.read(), flow.torques, gauges.forces, probe.traces


def mesh():
    return (st.distance(st.Grid((9, 7, 10)), *meshes.sphere(5, 3, 4.2)),)


def _in_real_media(number):
    cells, traces = real_media.Problem(real_media.KINDS[number], 1, longest=(18, 26)).solve()
    return cells / np.abs(cells).max(), traces


def solid():
    return _in_real_media(0)


def light():
    return _in_real_media(1)


def lossy_wave():
    return _in_real_media(2)


def stencil_in_layers():
    return _in_real_media(3)


def formulas():
    fields = {"u": st.Field(st.Grid((7, 150)), noise(7, 150))}
    cells = st.where("u > 0.9", fields=fields)
    st.map(fields["u"], "exp(u) / (1 + coord(0))", fields=fields)
    return cells, fields["u"].read(), st.reduce("u * u", fields=fields)


def picture():
    return (st.Field(st.Grid((8, 6)), np.arange(48).reshape(8, 6) % 6).render(limits=(-0.1, 5.2)),)


def survey(**options):
    stations = [(40.0, 20.0), (250.0, 20.0)]
    return st.Survey(
        st.Grid((30, 20), spacing=10), [(150.0, 20.0)], stations, st.ricker(25, 1e-3, 160), 1e-3, **options
    )


def gradient(**options):
    shots = survey(boundary=st.Absorbing(6), order=4, **options)
    data = shots.model(2100)
    return data, *shots.gradient(2000, data)


def gradient_on_pointwise():
    return gradient(schedule="pointwise")


def tape():
    u = st.Field(st.Grid((30, 40)), noise(30, 40), boundary=[st.Periodic(), (st.FreeSurface(), st.Absorbing(4))])
    wave = st.Wave(u, velocity=1 + noise(30, 40), order=4, dt=0.2)
    shot, line = wave.add_sources((9.5, 7), noise(9)), wave.add_receivers((12, 9.5))
    recorded = wave.record(20)
    changes = recorded.tangent({"velocity": noise(30, 40)}, [line, u])
    return *changes.values(), *recorded.gradient(changes, ["velocity", u, shot]).values()


def rays():
    shots, velocity = survey(), 2000 + 100 * noise(30, 20)
    data = shots.demigrate(velocity, noise(30, 20))
    return st.traveltime(shots.grid, velocity, (150, 20)), data, shots.kirchhoff(velocity, data)


if __name__ == "__main__":
    assert st.Context().devices[0].kind == "gpu"
    np.savez(sys.argv[1], *globals()[sys.argv[2]]())
