"""NumPy sees a field on a CPU in place, through DLPack. on_cuda.py has the same for CUDA."""

import gc
from typing import Any

import numpy as np
import pytest

import libstencil as st


@pytest.fixture(autouse=True)
def on_a_cpu() -> None:
    if st.Context().devices[0].kind != "cpu":
        pytest.skip("only a CPU shares its memory with NumPy")
    if np.lib.NumpyVersion(np.__version__) < "2.2.5":
        pytest.skip("an older NumPy does not take DLPack's flags")


def in_use() -> int:
    gc.collect()
    return st.Context().devices[0].memory_in_use


def noise(*shape: int) -> Any:
    return np.random.default_rng(0).integers(0, 200, shape)


class OnlyDLPack:
    """Another library's array. It may speak only the first version of the protocol."""

    def __init__(self, source: Any, *, old: bool = False) -> None:
        self.source, self.old = source, old

    def __dlpack_device__(self) -> Any:
        return self.source.__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        if self.old and set(options) - {"stream"}:
            raise TypeError("it takes only a stream")
        return self.source.__dlpack__(**options)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint8"])
@pytest.mark.parametrize("shape", [(7,), (5, 37), (3, 4, 19), (900, 700)], ids=str)
def test_each_sees_what_the_other_writes(shape: tuple[int, ...], dtype: str) -> None:
    values = noise(*shape).astype(dtype)
    u = st.Field(st.Grid(shape), values, dtype=dtype)
    seen = np.from_dlpack(u, copy=False)
    np.testing.assert_array_equal(seen, values, strict=True)
    assert (seen.ctypes.data, seen.strides) == (u.view().address, u.view().strides)
    seen += 1
    np.testing.assert_array_equal(u.read(), values + 1)
    u.write(9)
    assert (seen == 9).all()


def test_a_view_leaves_out_layers_and_ghost_cells_and_a_write_through_it_reaches_them() -> None:
    ours, plain = (
        st.Wave(st.Field(st.Grid((20, 30)), noise(20, 30), boundary=[st.Absorbing(4), st.Periodic()]), velocity=1)
        for _ in range(2)
    )
    for _ in range(3):
        ours.step(3)
        plain.step(3)
        np.testing.assert_array_equal(np.from_dlpack(ours.field), plain.field.read())
        np.from_dlpack(ours.field)[:, 0] = 500
        plain.field.write(500, box=np.s_[:, 0:1])


def test_a_write_to_a_followed_coefficient_counts_from_the_next_step() -> None:
    grid = st.Grid(20)
    rates = st.Field(grid, 1), st.Field(grid, 1)
    ours, plain = (st.Heat(st.Field(grid, noise(20)), diffusivity=rate, dt=0.2) for rate in rates)
    np.from_dlpack(rates[0])[:10] = 0.25
    rates[1].write(0.25, box=np.s_[:10])
    ours.step(5)
    plain.step(5)
    np.testing.assert_array_equal(ours.field.read(), plain.field.read())


@pytest.mark.parametrize("old", [False, True])
def test_the_memory_lasts_exactly_as_long_as_the_last_array(old: bool) -> None:
    before = in_use()
    seen = np.from_dlpack(OnlyDLPack(st.Field(st.Grid((900, 700)), 3), old=old))
    assert in_use() > before
    assert (seen == 3).all()
    del seen
    assert in_use() == before


def test_a_capsule_that_nobody_takes_is_freed_but_not_while_it_is_held() -> None:
    before = in_use()
    capsule = st.Field(st.Grid(1000)).__dlpack__(max_version=(1, 0))
    st.Field(st.Grid(1))
    assert in_use() > before
    del capsule
    st.Field(st.Grid(1))
    assert in_use() == before


def test_a_field_can_be_written_from_its_own_view() -> None:
    u = st.Field(st.Grid(5000), np.arange(5000))
    u.write(np.from_dlpack(u)[::-1])
    np.testing.assert_array_equal(u.read(), np.arange(5000)[::-1])


@pytest.mark.parametrize(
    ("options", "devices", "cause"),
    [({"dtype": "float16"}, 1, "scaled values"), ({"storage": "image"}, 1, "no address"), ({}, 2, "one device")],
)
def test_what_has_no_view_gives_a_read_only_copy_or_says_why(options: Any, devices: int, cause: str) -> None:
    context = st.Context(devices=st.Context().devices * devices)
    u = st.Field(st.Grid((8, 8), context=context), noise(8, 8), **options)
    np.testing.assert_array_equal(np.from_dlpack(u), noise(8, 8))
    assert not np.from_dlpack(u).flags.writeable
    assert np.from_dlpack(u, copy=True).flags.writeable
    with pytest.raises(BufferError, match=cause):
        np.from_dlpack(u, copy=False)
    with pytest.raises(st.UnsupportedError, match=cause):
        u.view()


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_copy_has_no_gaps_and_is_its_own(dtype: str) -> None:
    u = st.Field(st.Grid((5, 37)), noise(5, 37), dtype=dtype)
    copy = np.from_dlpack(u.view(copy=True))
    u.write(0)
    assert copy.flags.c_contiguous
    np.testing.assert_array_equal(copy, noise(5, 37).astype("float32"), strict=True)


@pytest.mark.slow
def test_a_field_that_cannot_be_written_has_a_read_only_view() -> None:
    pressure = st.Fluid(st.Grid((6, 6)), viscosity=0.1, dt=1, boundary=st.Periodic()).pressure
    assert not np.from_dlpack(pressure, copy=False).flags.writeable
    with pytest.raises(ValueError, match="cannot be written"):
        pressure.view(read_only=False)


def test_an_array_that_has_only_dlpack_is_an_input() -> None:
    np.testing.assert_array_equal(st.Field(st.Grid((4, 5)), OnlyDLPack(noise(5, 4).T)).read(), noise(5, 4).T)


def test_an_array_that_refuses_dlpack_is_still_asked_for_its_values() -> None:
    class Spread:
        def __dlpack_device__(self) -> Any:
            raise BufferError("it is on several devices")

        def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
            return noise(4)

    np.testing.assert_array_equal(st.Field(st.Grid(4), Spread()).read(), noise(4))


def test_what_a_cpu_cannot_give_is_refused() -> None:
    u = st.Field(st.Grid(4))
    assert not hasattr(u, "__cuda_array_interface__")
    assert not hasattr(u.view(), "__cuda_array_interface__")
    with pytest.raises(BufferError, match="stream is 1"):
        u.__dlpack__(stream=1)
    with pytest.raises(BufferError, match="only to the host"):
        u.__dlpack__(dl_device=(2, 0))
    with pytest.raises(st.UnsupportedError, match="a stream needs CUDA"):
        st.cuda.stream_of(u.grid.context)
