"""What the library asks of drivers, and what it makes of their answers. stand_in.c poses as those that are not here."""

import os
import textwrap

import numpy as np
import pytest

import libstencil as st
from stand_in import stand_in

STEP = """
    try:
        u = st.Field(st.Grid(8), 1, boundary=st.Periodic())
        st.Heat(u, diffusivity=1).step(1)
        print(u.sum())
    except st.Error as error:
        print(type(error).__name__, error)
"""
MOVED = """
def moved(act):
    import os, pathlib
    notes = pathlib.Path(os.environ["STAND_IN_FOLDER"], "moved")
    notes.write_text("")
    act()
    return [*map(int, notes.read_text().split())]
"""

on_pocl = pytest.mark.skipif(any("Portable" not in device.platform for device in st.devices()), reason="it is PoCL's")


@pytest.mark.slow
@pytest.mark.parametrize(("devices", "best"), [("id", 1), ("di", 0), ("ci", 1), ("cid", 2)])
def test_a_discrete_gpu_comes_before_an_integrated_one_that_reports_more_memory(python, devices, best):
    assert python("print(st.Context().devices[0].index)", **stand_in(devices)) == str(best)


@pytest.mark.slow
@pytest.mark.parametrize("divides", [0, 1])
def test_quotients_are_rounded_correctly_where_the_device_can(python, tmp_path, divides):
    assert python(STEP, **stand_in("d", divides=divides, folder=tmp_path)) == "8.0"
    asked = ["-cl-fp32-correctly-rounded-divide-sqrt" in path.read_text() for path in tmp_path.glob("*.options")]
    assert set(asked) == {divides}


def test_quotients_and_roots_have_the_bits_of_numpy():
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 500)).astype("float32")
    grid = st.Grid(500)
    out, fields = st.Field(grid), {"a": st.Field(grid, a), "b": st.Field(grid, b)}
    formula = st.Map(out, "sqrt(a / b)", fields=fields)
    if "correctly-rounded" not in formula.build().options:
        pytest.skip("this device cannot")
    formula.run()
    np.testing.assert_array_equal(out.read(), np.sqrt(a / b))


@pytest.mark.slow
def test_more_arguments_than_the_device_takes_are_refused(python):
    assert python(STEP, **stand_in(arguments=64)).startswith("UnsupportedError the kernel stencil_")
    assert python(STEP, **stand_in(arguments=64)).endswith("allows 64: use fewer fields")


@pytest.mark.slow
@pytest.mark.parametrize(("code", "named"), [(-5, True), (-36, True), (-9999, True), (-54, False)])
def test_a_reset_is_named_for_the_errors_that_follow_one(python, code, named):
    message = python(STEP, **stand_in("d", reset=code))
    assert f"OpenCL error {code}" in message
    assert ("has reset the device" in message) == named


@pytest.mark.slow
@pytest.mark.parametrize("device", "cd")
def test_a_box_moves_about_its_own_bytes(python, tmp_path, device):
    program = """
        values = np.random.default_rng(0).integers(0, 99, (40, 48, 56)).astype("float32")
        for dtype, storage in ("float32", "buffer"), ("float64", "buffer"), ("float16", "buffer"), ("float32", "image"):
            u = st.Field(st.Grid(values.shape), values, dtype=dtype, storage=storage)
            for box in np.s_[:, 7:8, 8:9], np.s_[3:4, :, 8:9], np.s_[:, :1, :], np.s_[:, :, 55:], np.s_[1:9, 2:7, 3:9]:
                own = values[box].size * u.dtype.itemsize
                reads = moved(lambda: np.testing.assert_array_equal(u.read(box=box), values[box]))
                values[box] = 98 - values[box]
                writes = moved(lambda: u.write(values[box], box=box))
                assert own == sum(reads) == sum(writes), (box, reads, writes)
                assert u.grid.context.devices[0].kind == "cpu" or len(reads) == len(writes) == 1
                np.testing.assert_array_equal(u.read(), values)
    """
    python(MOVED + textwrap.dedent(program), **stand_in(device, folder=tmp_path))


def test_a_box_of_very_many_planes_is_packed_on_a_cpu_too():
    values = np.arange(1500 * 40, dtype="float32").reshape(1500, 5, 8)
    u, box = st.Field(st.Grid(values.shape), values), np.s_[:, 1:3, 4:5]
    values[box] *= -1
    u.write(-u.read(box=box), box=box)
    np.testing.assert_array_equal(u.read(), values)


@pytest.mark.slow
@pytest.mark.parametrize("axis", [pytest.param(0, marks=pytest.mark.slow), 2])
def test_a_halo_leaves_and_enters_each_device_in_one_transfer(python, tmp_path, axis):
    program = f"""
        grid = st.Grid((16, 16, 16), context=st.Context(devices=[0, 0]), parts=1 + np.eye(3, dtype=int)[{axis}])
        flow = st.Fluid(grid, viscosity=0.1, dt=1, tiling=st.Tiling(steps=1), check_every=0)
        flow.step(2)
        print(sorted(moved(lambda: flow.step(1))))
    """
    # Two devices each send and receive a face of 19 links.
    assert python(MOVED + textwrap.dedent(program), **stand_in(folder=tmp_path)) == str([16 * 16 * 19 * 4] * 4)


@on_pocl
def test_without_a_linker_the_error_names_it(python, tmp_path):
    assert "needs the linker `ld`" in python(STEP, PATH=f"{tmp_path}::", POCL_CACHE_DIR=str(tmp_path))


@pytest.mark.slow
@on_pocl
@pytest.mark.parametrize("variable", ["HOME", "XDG_CACHE_HOME", "POCL_CACHE_DIR"])
def test_a_cache_that_cannot_be_made_is_named(python, monkeypatch, tmp_path, variable):
    for name in "XDG_CACHE_HOME", "POCL_CACHE_DIR":
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "file").touch()
    message = python(STEP, **{variable: f"{tmp_path}/file/below"})
    assert message.startswith(f"NoDeviceError the OpenCL driver PoCL cannot use its cache, {tmp_path}/file/below")


@pytest.mark.slow
@on_pocl
def test_a_cache_that_cannot_be_written_is_named(python, tmp_path):
    tmp_path.chmod(0o555)
    # Root could write anywhere.
    program = "    import os; st.devices(); os.setuid(65534)" * (os.getuid() == 0) + STEP
    assert f"cache, {tmp_path} (Permission denied)" in python(program, POCL_CACHE_DIR=str(tmp_path))


def test_each_compilation_is_reported_once(python):
    program = """
        import logging, sys
        logging.basicConfig(level="INFO", stream=sys.stdout)
        for _ in range(2):
            st.Heat(st.Field(st.Grid(8)), diffusivity=1).step(1)
        print(st.Context().devices[0].compilations)
    """
    *reports, count = python(program).splitlines()
    assert len(reports) == int(count) > 0
    assert all("compiling the kernel stencil_" in report for report in reports)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("schedule", "stages", "count", "pasts"),
    [("wavefront", 2, 32, 12), ("pointwise", 2, 128, 32), ("march", 1, 32, 12)],
)
def test_many_fields_fit_in_the_least_arguments_that_a_device_allows(python, schedule, stages, count, pasts):
    program = f"""
        grid, sizes = st.Grid((3, 4)), [4.0 ** (n % 32) for n in range({count})]
        fields = {{f"u{{n}}": st.Field(grid, x, dtype="float16", boundary=st.Fixed(x)) for n, x in enumerate(sizes)}}
        terms = [f"u{{n}}_prev" if n < {pasts} else 0 for n in range({count})]
        code = "".join(f"u{{n}}_next = u{{n}}(1, 0) + {{term}};" for n, term in enumerate(terms))
        st.Stencil([code, "u0_next = u0;"][:{stages}], fields=fields, schedule="{schedule}").step(1)
        print(*(field.max() / size for size, field in zip(sizes, fields.values())))
    """
    assert python(program, **stand_in(arguments=1024)).split() == ["2.0"] * pasts + ["1.0"] * (count - pasts)
