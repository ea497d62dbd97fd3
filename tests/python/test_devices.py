"""Grids that are split over devices. Each part has buffers of its own, so only an exchange can fill its halos."""

import functools
from pathlib import Path

import numpy as np
import pytest

import derivatives
import libstencil as st
import real_media
import splits
from problems import Family, Problem
from random_stencils import Program
from test_conformance import skip_what_the_device_lacks


def team(count):
    return splits.Devices([st.Context().devices[0]] * count)


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("check", splits.CHECKS, ids=lambda check: check.__name__)
def test_several_devices_give_what_one_does(check, count):
    check(team(count))


@pytest.mark.slow
@pytest.mark.parametrize("family", splits.MORE_FAMILIES + splits.FAMILIES[:2], ids=str)
def test_cuts_along_two_axes_fill_their_corners(family):
    splits.check_family(team(4), family)


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=pytest.mark.full if seed > 5 else pytest.mark.slow) for seed in range(24)]
)
def test_random_stencils_keep_their_bits_on_four_devices(seed):
    splits.check_program(team(4), Program(seed))


@pytest.mark.slow
@pytest.mark.parametrize("family", splits.FAMILIES[:2] + splits.FAMILIES[4:5], ids=str)
@pytest.mark.parametrize(
    ("storage", "schedule"), [("buffer", "pointwise"), ("buffer", "march"), ("image", "pointwise")]
)
def test_other_schedules_and_storages_split_too(family, storage, schedule):
    skip_what_the_device_lacks(family, storage)
    splits.check_family(team(3), family, 4, storage=storage, schedule=schedule)


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    [pytest.param(kind, marks=[pytest.mark.full] * (kind.lossy and kind.ndim == 3)) for kind in real_media.KINDS],
    ids=str,
)
def test_waves_in_real_media_keep_their_bits(kind, tmp_path):
    for count in 2, 4:
        splits.check_media(team(count), tmp_path, [kind])


@pytest.mark.parametrize(
    ("draw", "kind"),
    [
        pytest.param(derivatives.of_family, Family(2, "float64", 4, layered=(0,)), marks=pytest.mark.slow),
        pytest.param(derivatives.of_family, Family(2, "float64"), marks=pytest.mark.full),
        pytest.param(derivatives.of_medium, real_media.Kind("elastic", 2, "float64", 2, (1,)), marks=pytest.mark.full),
        pytest.param(derivatives.of_medium, real_media.Kind("stencil", 2, "float64", 2, (0,)), marks=pytest.mark.full),
    ],
)
def test_derivatives_are_those_of_one_device(draw, kind):
    splits.check_derivatives(team(2), draw, kind, seeds=(0, 1))


@pytest.mark.slow
def test_a_march_of_several_steps_or_stages_runs_beside_the_exchange():
    for family in splits.FAMILIES[0], Family(2, "float32", 2, layered=(1,)), Family(3, "float32"):
        for problem, grid, note in splits.split_problems(
            team(2), functools.partial(Problem, family), 1, 8, lambda _: (1, 2)
        ):
            found = problem.solve(grid=grid, schedule="march", tiling=problem.draw_march(3))
            splits.assert_same(found, problem.solve(), note)
    splits.check_program(team(2), Program(6), schedule="march")


@pytest.mark.slow
def test_a_field_beyond_one_allocation_fits_on_three_distinct_devices(python):
    if "Portable" not in st.Context().devices[0].platform:
        pytest.skip("only PoCL can be asked for several small devices")
    program = """
        import splits
        team = splits.Devices([device for device in st.devices() if "Portable" in device.platform])
        assert team.count == 3
        splits.check_sources_on_cuts_and_in_a_corner(team)
        shape = st.Context().devices[0].max_allocation // 4096 + 100, 1024
        try:
            st.Field(st.Grid(shape))
        except MemoryError:
            heat = st.Heat(st.Field(team.grid(shape), 3, boundary=st.Periodic()), diffusivity=1)
            heat.step(2)
            shares = [device.memory_in_use / heat.memory for device in heat.grid.context.devices]
            print(heat.field.mean(), 0.3 < min(shares) < max(shares) < 0.36)
    """
    name = st.Context().devices[0].name.split("-")[0]
    settings = {"POCL_DEVICES": f"{name} {name} {name}", "POCL_MEMORY_LIMIT": "1"}
    assert (
        python(f"\n        import sys; sys.path.append({str(Path(__file__).parent)!r})" + program, **settings)
        == "3.0 True"
    )


def test_slabs_follow_their_shares_and_the_caller_holds_the_whole_grid():
    grid = team(2).grid((100, 50), shares=[1, 3])
    assert (grid.parts, grid.local_box, len(grid.context.devices)) == ((2, 1), np.s_[0:100, 0:50], 2)
    assert "the one of (25, 50) cells at (0, 0)" in st.Heat(st.Field(grid), diffusivity=1).describe()
    assert team(2).grid((10, 500)).parts == (1, 2)


def test_a_box_may_cross_the_cuts():
    u, expected = st.Field(team(3).grid((9, 8)), dtype="float16"), np.zeros((9, 8))
    expected[1:5, 2:7] = np.arange(20).reshape(4, 5) * 2.0**-40
    u.write(expected[1:5, 2:7], box=np.s_[1:5, 2:7])
    np.testing.assert_array_equal(u.read(box=np.s_[2:9, 0:4]), expected[2:9, 0:4])


def test_released_receivers_stop_and_drained_ones_go_on():
    heat = st.Heat(st.Field(team(2).grid(30), np.arange(30), boundary=st.Neumann(0)), diffusivity=1)
    dropped, kept = heat.add_receivers([3]), heat.add_receivers([14.5, 20])
    heat.step(2)
    del dropped
    kept.drain()
    heat.step(3)
    np.testing.assert_array_equal(kept.traces, [[14.5] * 3, [20] * 3])


def test_making_other_solvers_on_a_field_leaves_its_halos_right():
    def run(grid):
        u, k = (st.Field(grid, values) for values in np.random.default_rng(0).random((2, 48)))
        stencil = st.Stencil("u_next = u + k * laplace(u) / 4;", fields={"u": u, "k": k})
        stencil.step(1)
        st.Heat(k, diffusivity=1, tiling=st.Tiling(steps=2))
        st.Heat(k, diffusivity=1)
        stencil.step(5)
        return u.read()

    np.testing.assert_array_equal(run(team(3).grid(48)), run(st.Grid(48)))


def mixed(grid):
    fields = {"u": st.Field(grid, boundary=st.Periodic()), "v": st.Field(grid)}
    st.Stencil("u_next = laplace(u) + laplace(v);", fields=fields)


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda grid: grid(2), r"\(2\) cannot be cut into \(3\) parts"),
        (lambda grid: grid((9, 9), parts=(2, 2)), "there are 3 devices"),
        (lambda grid: grid(9, shares=[1, 2]), "2 shares for 3 devices"),
        (lambda grid: grid(9, shares=[1, 0, 2]), "share 1 is 0"),
        (lambda grid: grid(9, box=np.s_[:3]), "for a grid on ranks"),
        (lambda grid: st.Wave(st.Field(grid(10)), velocity=1), "reaches 8 cells, but a part has only 3"),
        (lambda grid: mixed(grid(30)), "leave that axis whole"),
        (lambda grid: st.Field(st.Grid(9), st.Field(grid(9))), "a field of a split grid"),
        (lambda grid: st.map(st.Field(grid(9)), "a", fields={"a": st.Field(grid(9))}), "from one grid"),
        (lambda grid: st.Heat(st.Field(grid(9)), diffusivity=1).tune(), "tuning needs a grid on one device"),
        (lambda grid: st.Heat(st.Field(grid(9)), diffusivity=1).source("cuda"), "an export needs a grid on one"),
        (lambda grid: st.Stencil("u_next = w;", fields={"u": st.Field(grid(9))}), "u_next = w;"),
    ],
)
def test_what_cannot_be_split_is_refused(act, words):
    with pytest.raises(st.Error, match=words):
        act(team(3).grid)
