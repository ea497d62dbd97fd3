"""The kernels that a GPU gets stay lean enough to be bound by its memory. docs/gpu.md has the budgets."""

import re
import shutil

import pytest

from instructions import find_tool, measure, shortest_way


@pytest.fixture(autouse=True)
def _need_compilers():
    if not (find_tool("nvcc") and find_tool("nvdisasm") and shutil.which("clang-19")):
        pytest.skip("counting instructions needs nvcc, nvdisasm and clang-19")


def moves_strips(walk):
    return all(any(f"{move}.E.128" in text for text, _ in walk.code) for move in ("LDG", "STG"))


def assert_fits(kernels):
    for name, kernel in kernels.items():
        assert (name, kernel.spilled_bytes) == (name, 0)
        assert kernel.warps >= 16, name


@pytest.mark.parametrize(
    ("ours", "users", "budget"),
    [("wave", "users_wave", 60), ("heat", "users_heat", 30), ("wave_2d", None, 60), ("heat_2d", None, 30)],
)
def test_the_walk_keeps_to_its_budget_and_a_users_stencil_to_ours(ours, users, budget):
    walk = measure(ours)["stencil_stage_0"]
    assert_fits(measure(ours))
    assert moves_strips(walk)
    assert 10 < walk.instructions <= budget
    assert walk.steps >= (3 if "heat" in ours else 1)
    if users:
        assert_fits(measure(users))
        assert measure(users)["stencil_stage_0"].instructions <= 1.1 * walk.instructions


@pytest.mark.parametrize("name", ["shot", "shot_2d"])
def test_layers_leave_the_walk_as_it_is_and_add_less_than_it_costs(name):
    """On 512 cells along each axis, of which 48 are in layers of 20 or within their reach."""
    kernels = dict(measure(name))
    assert_fits(kernels)
    walk = kernels.pop("stencil_stage_0").instructions
    assert walk <= 60
    assert len(kernels) == (2 if "2d" in name else 3)
    assert walk + sum(layer.instructions for layer in kernels.values()) * 48 / 512 <= 120


@pytest.mark.parametrize(("name", "budget"), [("wave", 60), ("heat", 30)])
def test_an_export_has_the_same_walk_away_from_the_sides(name, budget):
    walk = measure(name, exported=True)["stencil_stage_0"]
    assert_fits({name: walk})
    assert moves_strips(walk)
    assert walk.instructions <= budget


def test_a_fluids_plain_cell_moves_each_link_once():
    kernels = measure("d3q19")
    assert_fits(kernels)
    way = shortest_way(kernels["stencil_stage_0"].code, stores=19)
    assert len(way) <= 450
    assert [sum(bool(re.search(rf"\b{move}\.E\s", text)) for text in way) for move in ("LDG", "STG")] == [19, 19]


def test_a_wave_on_the_pointwise_schedule_stays_below_the_bound_of_memory():
    kernels = measure("wave_pointwise")
    assert_fits(kernels)
    assert kernels["stencil_stage_0"].instructions <= 178


@pytest.mark.parametrize("name", ["elastic", "lossy_elastic", "maxwell", "wide_maxwell", "lossy_wave"])
def test_waves_in_real_media_do_not_spill(name):
    assert len(measure(name)) == (4 if name == "lossy_wave" else 8)
    assert_fits(measure(name))


@pytest.mark.parametrize("name", ["materials", "reaction", "saturation", "blur", "wide_wave"])
def test_the_plan_of_a_crowded_model_leaves_it_enough_registers(name):
    assert_fits(measure(name))


@pytest.mark.parametrize("name", ["shot", "heat", "users_heat", "elastic", "d3q19"])
def test_nothing_spills_on_amd(name):
    kernels = measure(name, "gfx90a")
    assert kernels
    assert {kernel.spilled_bytes for kernel in kernels.values()} == {0}
