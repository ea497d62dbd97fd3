"""What a tape takes, gives and refuses."""

import gc

import numpy as np
import pytest

import libstencil as st

SHAPE = (4, 6)
START = np.arange(24.0).reshape(SHAPE)


def growth(**params):
    """After n steps from u, a cell holds gain^n u."""
    u = st.Field(st.Grid(SHAPE), START)
    return st.Stencil("u_next = gain * u;", fields={"u": u}, params={"gain": 2.0} | params)


def test_a_gradient_of_powers_is_exact_and_leaves_the_solver_at_the_end():
    solver = growth()
    tape = solver.record(3)
    for key in "u", solver.field:
        found = tape.gradient({key: np.ones(SHAPE)}, wrt=["gain", key])
        assert found["gain"] == 3 * 2**2 * START.sum()
        np.testing.assert_array_equal(found[key], np.full(SHAPE, 2**3))
    np.testing.assert_array_equal(tape.tangent({"gain": 0.5}, "u")["u"], 0.5 * 3 * 2**2 * START)
    assert (solver.steps, tape.steps) == (3, 3)
    solver.step(1)
    np.testing.assert_array_equal(solver.field, 2**4 * START)


def test_no_steps_pass_the_seeds_on():
    found = growth().record(0).gradient({"u": START}, ["u", "gain"])
    np.testing.assert_array_equal(found["u"], START)
    assert found["gain"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "axes"), [(SHAPE, ()), ((6,), 0), ((4, 1), 1)])
def test_each_result_has_its_inputs_shape(shape, axes):
    found = growth(gain=np.full(shape, 2)).record(3).gradient({"u": np.ones(SHAPE)}, "gain")["gain"]
    assert found.shape == shape
    np.testing.assert_array_equal(found, (3 * 2**2 * START).sum(axes).reshape(shape))


@pytest.mark.slow
def test_one_wavelet_for_several_sources_gets_their_sum():
    solver = growth()
    shots = solver.add_sources([(1, 1), (2, 3)], [1.0, 1.0, 1.0, 1.0])
    found = solver.record(3).gradient({"u": START}, shots)
    np.testing.assert_array_equal(found[shots], (START[1, 1] + START[2, 3]) * np.array([4, 2, 1, 0]))


CHANGES = {
    "step": lambda solver, _: solver.step(1),
    "reset": lambda solver, _: (solver.reset(), solver.step(2)),
    "set": lambda solver, _: solver.set(gain=3),
    "write": lambda solver, _: solver.field.write(0),
    "boundary": lambda solver, _: solver.field.set_boundary(st.Fixed(3)),
    "sources": lambda solver, _: solver.add_sources([(1, 1)], [1]),
    "load": lambda solver, path: (solver.save(path), solver.load(path)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_tape_whose_solver_has_changed_is_refused(change, tmp_path):
    solver = growth()
    tape = solver.record(2)
    CHANGES[change](solver, tmp_path / "saved")
    with pytest.raises(ValueError, match="the solver has changed since the tape was recorded"):
        tape.gradient({"u": START}, "gain")


def test_wrong_keys_and_shapes_are_named():
    solver, other = growth(), growth()
    tape = solver.record(2)
    late = solver.add_receivers([(1, 1)])
    for seeds, wrt, words in [
        ({"u": START}, "gian", 'no input "gian" with a derivative: it has gain, u'),
        ({"gain": 1}, "u", 'no output "gain"'),
        ({"u": START.T}, "u", r"the derivative by u has shape \(6, 4\)"),
        ({"u": START * np.nan}, "u", "the derivative by u is nan"),
        ({"u": None}, "u", "no values"),
        ({"u": START}, ["u", solver.field], "has u twice"),
        ({"u": START}, [other.field], "not among this solver's fields"),
        ({"u": START}, [other.add_sources([(1, 1)], [1])], "another solver's"),
        ({"u": START}, [late], "outputs of the steps"),
        ({"u": START}, [3], "3 is neither a name"),
        ({late: np.ones((1, 2))}, "u", "did not record the tape's steps"),
        (START, "u", "must be a dict"),
    ]:
        with pytest.raises(ValueError, match=words):
            tape.gradient(seeds, wrt)
    assert tape.gradient({"u": np.ones(SHAPE)}, "u")["u"].max() == 4


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("u_next = as_float(as_int(u) + 1);", "as_int cannot be differentiated"),
        ("u_next = lgamma(u);", "lgamma cannot be differentiated"),
        ("real x = u; while (x > 1) x /= 2; u_next = x;", "this loop cannot be differentiated"),
    ],
)
def test_code_without_a_derivative_is_refused_with_its_line_before_any_step(line, words):
    solver = st.Stencil(f"real unused = 0;\n{line}", fields={"u": st.Field(st.Grid(SHAPE), 1)})
    with pytest.raises(ValueError, match=words) as caught:
        solver.record(5)
    assert line in str(caught.value)
    assert solver.steps == 0


def test_fluids_and_float16_are_refused():
    grid = st.Grid((8, 8))
    with pytest.raises(st.UnsupportedError, match="a fluid has no derivatives"):
        st.Fluid(grid, viscosity=0.1, dt=1).record(1)
    with pytest.raises(st.UnsupportedError, match="use float32"):
        st.Heat(st.Field(grid, dtype="float16"), diffusivity=1).record(1)


def test_a_gradient_that_overflows_is_refused():
    solver = growth()
    solver.field.write(0)
    with pytest.raises(st.NotFiniteError, match="the result for u is not finite"):
        solver.record(200).gradient({"u": START}, "u")


def test_ctrl_c_leaves_the_tape_and_the_solver_usable():
    def interrupt(done, total):
        raise KeyboardInterrupt

    solver = growth(gain=1.0)
    with pytest.raises(ValueError, match="at most 2147483647 steps"):
        solver.record(2**31)
    with pytest.raises(KeyboardInterrupt):
        solver.record(10**9, progress=interrupt)
    assert 0 < solver.steps < 10**9
    tape = solver.record(100_000)
    with pytest.raises(KeyboardInterrupt):
        tape.gradient({"u": START}, "u", progress=interrupt)
    np.testing.assert_array_equal(tape.gradient({"u": START}, "u")["u"], START)
    solver.step(1)
    np.testing.assert_array_equal(solver.field, START)


def test_tapes_in_turn_share_their_memory_and_nothing_else():
    def in_use():
        gc.collect()
        return st.Context().devices[0].memory_in_use

    ones, before, held = np.ones((1024, 1024)), in_use(), []
    solver = st.Stencil("u_next = gain * u;", fields={"u": st.Field(st.Grid(ones.shape), 1)}, params={"gain": 2.0})
    for turn in range(3):
        assert solver.record(3).gradient({"u": ones}, "gain")["gain"] == 3 * 2**2 * 8**turn * ones.size
        held.append(in_use())
    assert before < held[0] == held[2]
    del solver
    assert in_use() == before


def test_importing_the_package_imports_neither_framework(python):
    assert python("import sys; print({'torch', 'jax'} & set(sys.modules))") == "set()"
