"""After `prepare`, a run compiles nothing, and has the bits that it would have had."""

import numpy as np
import pytest

import libstencil as st

MAKERS = {
    "heat": "st.Heat(st.Field(grid, noise, dtype='float16', boundary=st.Periodic()), diffusivity=1)",
    "wave": "st.Wave(st.Field(grid, boundary=st.Absorbing(8)), velocity=1 + noise)",
    "fluid": "st.Fluid(grid, viscosity=0.05, dt=1, solid=noise > 0.999, boundary=[st.Periodic(), st.Wall((0.05, 0))])",
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", MAKERS)
def test_nothing_is_compiled_later(python, tmp_path, kind):
    """PoCL compiles a kernel at its first launch, which only its cache shows."""
    program = f"""
        from pathlib import Path
        grid = st.Grid((600, 500))
        noise = np.random.default_rng(0).uniform(0, 1, grid.shape)
        solver = {MAKERS[kind]}
        compiled = lambda: (st.Context().devices[0].compilations, sorted(Path({str(tmp_path)!r}).rglob("*.so")))
        solver.prepare()
        before = compiled()
        if isinstance(solver, st.Fluid):
            solver.force
        else:
            solver.add_sources([20.5, 20], st.ricker(0.03, solver.dt, 300))
            line = solver.add_receivers([30.5, 20])
        solver.step(300)
        list(solver.snapshots(20, every=10))
        for field in solver.fields.values():
            field.read(), field.sum(), field.min(), field.max(), field.norm()
        assert compiled() == before, set(compiled()[1]) - set(before[1])
        print("for this shape" in solver.describe() or solver.schedule != "wavefront")
    """
    assert python(program, POCL_CACHE_DIR=str(tmp_path)) == "True"


@pytest.mark.parametrize("dtype", ["float32", pytest.param("float16", marks=pytest.mark.slow)])
def test_it_changes_no_bit_whenever_it_is_called(dtype):
    def run(prepare):
        u = st.Field(st.Grid((30, 40)), np.sin(np.arange(40) / 3), dtype=dtype, boundary=st.Neumann(0))
        wave = st.Wave(u, velocity=1, dt=0.3)
        for change in lambda: None, lambda: u.write(2, box=np.s_[3:9, 5:9]), lambda: wave.set(velocity=1.2), wave.reset:
            prepare(wave)
            change()
            prepare(wave)
            wave.step(9)
        return u.read().tobytes()

    assert run(st.Wave.prepare) == run(lambda _: None)


@pytest.mark.slow
def test_it_leaves_the_scales_of_float16_alone():
    def run(prepare):
        grid = st.Grid((16, 32))
        u, v = (st.Field(grid, start, dtype="float16") for start in (1 + np.sin(np.arange(32)) / 2, 0))
        rule = st.Stencil("u_next = u; v_next = v + k * u;", fields={"u": u, "v": v}, params={"k": 1e-4})
        rule.add_sources([3, 3], np.full(9, 1e6), field="u")
        prepare(rule)
        rule.clear_sources()
        for steps in 1, 1, 2, 96:
            rule.step(steps)
            prepare(rule)
        return u.read().tobytes(), v.read().tobytes()

    assert run(st.Stencil.prepare) == run(lambda _: None)


@pytest.mark.slow
def test_it_leaves_a_fluid_and_an_input_that_was_written_as_they_are():
    def run(prepare):
        grid = st.Grid((12, 20))
        force = st.Field(grid, 1e-5)
        flow = st.Fluid(grid, viscosity=0.05, dt=1, body_force=(force, 0), boundary=[st.Periodic(), st.Wall()])
        speed = flow.velocity[0]
        flow.step(3)
        force.write(1e-4)
        prepare(flow)
        before = speed.read().tobytes()
        flow.step(3)
        return before, speed.read().tobytes()

    assert run(st.Fluid.prepare) == run(lambda _: None)
