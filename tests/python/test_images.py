"""Fields in images, outside a step."""

import numpy as np
import pytest

import libstencil as st

pytestmark = pytest.mark.parametrize("storage", ["image", "image_array"])


@pytest.mark.parametrize("shape", [(13,), (5, 7), (1, 1), (3, 4, 9), (1, 2, 3)], ids=str)
def test_reads_writes_and_reductions_see_the_users_cells(storage, shape):
    values = np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)
    u = st.Field(st.Grid(shape), values, storage=storage, boundary=st.Absorbing(2))
    box = tuple(slice(n // 2, n) for n in shape)
    values[box] += 3
    u.write(values[box], box=box)
    assert u.storage == storage
    np.testing.assert_array_equal(u.read(), values)
    np.testing.assert_array_equal(u.read(box=box), values[box])
    assert (u.min(), u.max()) == (values.min(), values.max())
    assert u.sum() == pytest.approx(values.sum(dtype=float))


@pytest.mark.slow
def test_solvers_take_turns_on_one_field_and_it_outlives_them(storage):
    values = np.random.default_rng(0).uniform(0, 1, (9, 14))
    fields = [st.Field(st.Grid(values.shape), values, storage=kind) for kind in ("buffer", storage)]
    for u in fields:
        solvers = st.Heat(u, diffusivity=1), st.Wave(u, velocity=1, order=4)
        for steps in 1, 2, 4:
            for solver in solvers:
                solver.step(steps)
        solvers[1].reset()
        solvers[1].step(3)
        del solvers, solver
    np.testing.assert_array_equal(fields[1].read(), fields[0].read())


def test_an_image_beyond_the_devices_limits_is_refused_with_the_alternative(storage):
    with pytest.raises(st.UnsupportedError, match=r"4000000 texels along y.*allows \d+: use buffer storage"):
        st.Field(st.Grid((4_000_000, 2)), storage=storage)


def test_auto_never_takes_images_on_a_cpu_and_never_leaves_those_that_were_named(storage):
    grid = st.Grid((9, 14))
    plain, named = (st.Heat(st.Field(grid, storage=kind), diffusivity=1) for kind in ("auto", storage))
    assert (plain.field.storage, named.field.storage) == ("buffer", storage)
    assert f"storage:  {storage} with" in named.describe()
