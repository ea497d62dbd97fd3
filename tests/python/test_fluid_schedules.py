"""Random flows against a plain loop, and against each other on every schedule and split."""

import numpy as np
import pytest

import libstencil as st
import splits
from random_flows import MORE, MOST, QUICK, Flow
from test_conformance import skip_what_the_device_lacks

slow = pytest.mark.slow
FAMILIES = [*QUICK, *(pytest.param(family, marks=slow) for family in MORE)]
FAMILIES += [pytest.param(family, marks=pytest.mark.full) for family in MOST]


@pytest.fixture(autouse=True)
def need_float64(family):
    skip_what_the_device_lacks(family, "buffer")


@slow
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_a_flow_equals_the_plain_loop(family, tmp_path):
    tolerance = {"float64": 1e-13, "float32": 3e-7, "float16": 3e-4}[family.dtype]
    for seed in range(3):
        flow = Flow(family, seed, longest={2: [7, 9], 3: [4, 4, 5]}[len(family.sides)])
        flow.inputs["solid"] = flow.draw_solid(0.15)
        flow.later = {}
        (fields, force), (plain_fields, plain_force) = flow.solve(tmp_path / "run"), flow.solve_plainly()
        units = np.reshape(
            [flow.speed] * flow.ndim + [flow.pressure] + [100] * bool(family.heat), (-1, *[1] * flow.ndim)
        )
        np.testing.assert_allclose(fields / units, plain_fields / units, rtol=0, atol=tolerance)
        force_unit = flow.pressure * flow.spacing ** (flow.ndim - 1)
        np.testing.assert_allclose(force, plain_force, rtol=0, atol=10 * tolerance * force_unit)


def assert_as_pointwise(flow, folder, **options):
    """The checkpoints are the same too, and each goes on from the other's."""
    pointwise = flow.solve(folder / "pointwise", schedule="pointwise")
    note = f"{flow.shape}, {options}"
    splits.assert_same(flow.solve(folder / "other", **options), pointwise, note)
    assert (folder / "other").read_bytes() == (folder / "pointwise").read_bytes(), note
    splits.assert_same(flow.resume(folder / "pointwise", **options), pointwise, note)


@slow
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_the_wavefront_has_the_bits_of_pointwise(family, tmp_path):
    for seed in range(12):
        flow = Flow(family, seed)
        assert_as_pointwise(flow, tmp_path, schedule="wavefront", tiling=flow.draw_tiling() if seed % 3 else None)


@slow
@pytest.mark.parametrize(
    "family", [QUICK[2], *(pytest.param(family, marks=slow) for family in QUICK[:2] + QUICK[3:])], ids=str
)
def test_the_march_has_the_bits_of_pointwise(family, tmp_path):
    for seed in range(4):
        assert_as_pointwise(Flow(family, seed), tmp_path, schedule="march")


@slow
@pytest.mark.parametrize(
    ("family", "count"),
    [*((family, 2) for family in QUICK), *(pytest.param(family, 4, marks=slow) for family in MORE)],
    ids=str,
)
def test_several_devices_have_the_bits_of_one(family, count, tmp_path):
    team = splits.Devices([st.Context().devices[0]] * count)
    splits.check_flow(team, family, tmp_path)
    splits.check_flow(team, family, tmp_path, 2, schedule="pointwise")


@pytest.mark.parametrize("family", [pytest.param(QUICK[2], marks=slow)], ids=str)
def test_a_march_splits_too(family, tmp_path):
    splits.check_flow(splits.Devices([st.Context().devices[0]] * 2), family, tmp_path, schedule="march")
