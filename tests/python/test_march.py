"""Each shape of the march's walk against the pointwise schedule, in groups so small that both of its kernels work."""

import numpy as np
import pytest

import libstencil as st
from problems import Family, Problem
from test_conformance import skip_what_the_device_lacks

slow = pytest.mark.slow


def draw_walls(rng, shape, periodic, slope=1):
    def side(axis):
        values = rng.uniform(0.1, 1, shape[:axis] + shape[axis + 1 :] if rng.random() < 0.5 else ())
        return [st.Fixed(values), st.Dirichlet(values), st.Neumann(slope * values)][rng.integers(3)]

    return [st.Periodic() if axis in periodic else (side(axis), side(axis)) for axis in range(len(shape))]


def assert_marches_alike(make, tiling, group):
    """`make` takes a solver's options. `group` is what the walk's work-items must be, which shows their strips."""
    march, plain = make(schedule="march", tiling=tiling), make(schedule="pointwise")
    for steps in 7, 1, 2 * tiling.steps:
        for solver in march, plain:
            solver.step(steps)
        for name, field in march.fields.items():
            np.testing.assert_array_equal(field.read(), plain.fields[name].read(), err_msg=name)
    kernels = {kernel.name: kernel.group for kernel in march.build().kernels}
    assert (march.tiling.steps, tuple(kernels["stencil_stage_0"][:2])) == (tiling.steps, group)
    return kernels


@pytest.mark.parametrize(
    ("shape", "dtype", "periodic", "tiling", "group"),
    [
        ((25, 37, 75), "float32", (), st.Tiling(steps=3, block=(6, 16, 32)), (8, 8)),
        pytest.param((25, 21, 35), "float64", (1,), st.Tiling(steps=2, block=(6, 6, 8)), (4, 3), marks=slow),
        pytest.param((30, 70), "float16", (0,), st.Tiling(steps=4, block=(7, 24)), (6, 1), marks=slow),
        pytest.param((30, 70), "float32", (0, 1), st.Tiling(steps=4, block=(7, 24)), (6, 1), marks=slow),
    ],
    ids=str,
)
def test_heat_keeps_its_bits_through_several_steps_beside_any_wall(shape, dtype, periodic, tiling, group):
    skip_what_the_device_lacks(Family(len(shape), dtype), "buffer")
    for seed in range(6):
        own = (shape[0] + seed, *shape[1:-1], shape[-1] + 4 * (seed % 3))

        def make(own=own, seed=seed, **options):
            """A side that leaks has an update of its own, and so takes the steps one by one, as a source does."""
            rng = np.random.default_rng(seed)
            walls = draw_walls(rng, own, periodic, slope=seed == 4 and len(own) == 2)
            u = st.Field(st.Grid(own), rng.uniform(0, 1, own), dtype=dtype, boundary=walls)
            source = rng.uniform(0, 1, own[-1]) if len(own) == 2 else 0.5
            heat = st.Heat(u, diffusivity=1, source=source, power=np.arange(9) / 9, **options)
            if seed == 5:
                heat.add_sources([3.5] * len(own), np.ones(9))
            return heat

        kernels = assert_marches_alike(make, tiling, group)
        assert ("stencil_edges_0" in kernels) == (len(periodic) < len(shape))


RULES = {
    "reach_of_two": "u_next = u + (u(2, 0, 0) - u(-2, 0, 0) + u(0, 2, 0) + u(0, -1, 0) - u(0, 0, -2)) / 16;"
    "v_next = v / 2 + k(0, 1, 0) + u(0, 0, 1) * t / 64 + index(2);",
    "oblique": "u_next = (u(1, 1, 0) + u(-2, 0, 5) + u(0, -1, -1) + u_prev + k(1, -1, 1)) / 4; v_next += u(-1, 0, 0);",
}


@slow
@pytest.mark.parametrize(
    ("rule", "tiling", "group"),
    [
        ("reach_of_two", st.Tiling(steps=2, block=(6, 8, 16)), (8, 8)),
        ("oblique", st.Tiling(steps=1, block=(6, 4, 16)), (4, 4)),
    ],
    ids=str,
)
def test_a_stencil_keeps_its_bits_wherever_it_reads(rule, tiling, group):
    for seed, shape in enumerate([(19, 17, 45), (2, 2, 17), (20, 16, 33)]):

        def make(shape=shape, seed=seed, **options):
            rng, grid = np.random.default_rng(seed), st.Grid(shape)
            fields = {
                name: st.Field(grid, rng.uniform(0, 1, shape), boundary=draw_walls(rng, shape, ())) for name in "uvk"
            }
            return st.Stencil(RULES[rule], fields=fields, **options)

        assert_marches_alike(make, tiling, group)


@slow
@pytest.mark.parametrize(
    "family",
    [
        Family(3, "float32", 8, layered=(0, 1, 2), equal_spacing=True),
        pytest.param(Family(3, "float16", 4, layered=(2,)), marks=slow),
        pytest.param(Family(2, "float64", 16, layered=(0,), time_order=4), marks=slow),
    ],
    ids=str,
)
def test_a_shot_keeps_its_bits_in_strips(family):
    skip_what_the_device_lacks(family, "buffer")
    tiling = st.Tiling(block=(5, 4, 16) if family.ndim == 3 else (5, 16))
    problems = [Problem(family, seed) for seed in range(30)]
    # Rows that end within a strip, or do not, take one compilation each.
    for problem in [problem for problem in problems if problem.shape[-1] >= 16][:8]:
        results = problem.solve(schedule="march", tiling=tiling, merged=True)
        for ours, plain in zip(results, problem.solve(schedule="pointwise"), strict=True):
            assert ours.tobytes() == plain.tobytes()


@slow
def test_a_loop_that_needs_real_values_to_end_sees_no_others():
    u = st.Field(st.Grid((9, 18)), 6)
    code = """
        int n = (int)u, turns = 0;
        for (; n != 1; turns++) n = n % 2 ? 3 * n + 1 : n / 2;
        u_next = turns + 0 * u(0, 1);
    """
    st.Stencil(code, fields={"u": u}, schedule="march").step(2)
    assert (u.min(), u.max()) == (3, 3)


@slow
def test_a_parameter_that_grows_after_the_plan_pushes_no_output_off_the_chip():
    def run(schedule):
        rng, grid = np.random.default_rng(0), st.Grid((12, 20))
        fields = {name: st.Field(grid, rng.random(grid.shape), boundary=st.Periodic()) for name in "uv"}
        code = "u_next = (u(1, 0) + u(-1, 0) + u(0, 1) + u(0, -1)) / 4 + k(0, 1) * v; v_next = v / 2 + u;"
        rule = st.Stencil(code, fields=fields, params={"k": rng.random((12, 1))}, schedule=schedule)
        rule.set(k=rng.random(grid.shape))
        rule.step(4)
        return [field.read() for field in fields.values()]

    np.testing.assert_array_equal(run("march"), run("pointwise"))
