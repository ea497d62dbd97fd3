"""What is CUDA's own, in a process on the stand-in driver with two GPUs and 99 groups along y and z.

test_cuda.py runs these.
"""

import contextlib
import ctypes as ct
import gc
import threading
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import libstencil as st
from libstencil import _dlpack as dlpack

driver = ct.CDLL("libcuda.so.1")
HANDLES = ("allocations", "arrays", "objects", "streams", "events", "pinned", "graphs")


def tally(what: str) -> int:
    return int(driver.host_cuda_tally(what.encode()))


def host_copies() -> int:
    return tally("pinned copies") + tally("pageable copies")


def call(name: str, *arguments: Any) -> None:
    assert getattr(driver, name)(*(ct.c_uint64(a) if isinstance(a, int) else a for a in arguments)) == 0


@contextlib.contextmanager
def primary(device: int = 0) -> Iterator[None]:
    context = ct.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ct.byref(context), device)
    call("cuCtxPushCurrent_v2", context)
    try:
        yield
    finally:
        call("cuCtxPopCurrent_v2", ct.byref(context))


class Peer:
    """Another library's array. Its upload is still queued, on the default stream."""

    def __init__(self, whole: Any, part: Any = ..., device: int = 0) -> None:
        self.whole, self.values, self.device, self.base = whole, whole[part], device, ct.c_uint64()
        with primary(device):
            call("cuMemAlloc_v2", ct.byref(self.base), whole.nbytes)
            call("cuMemcpyHtoDAsync_v2", self.base, whole.ctypes.data, whole.nbytes, 0)
        self.address = self.base.value + self.values.ctypes.data - whole.ctypes.data

    def __del__(self) -> None:
        with primary(self.device):
            call("cuCtxSynchronize")
            call("cuMemFree_v2", self.base)


class ByInterface(Peer):
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self.values.__array_interface__ | {"data": (self.address, False), "stream": 1}


class ByDLPack(Peer):
    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, self.device

    def __dlpack__(self, *, stream: int) -> object:
        capsule = self.values.__dlpack__()
        tensor = dlpack.unwrap(capsule).tensor
        tensor.data, tensor.byte_offset = self.base.value, self.address - self.base.value
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule


def download(address: int, shape: Any, strides: Any, dtype: Any) -> Any:
    """On the default stream, which waits for none of the library's."""
    span = np.empty(int(np.dot(np.subtract(shape, 1), strides)) + np.dtype(dtype).itemsize, np.uint8)
    with primary():
        call("cuMemcpyDtoHAsync_v2", span.ctypes.data, address, span.nbytes, 0)
        call("cuStreamSynchronize", 0)
    return np.ndarray(shape, dtype, span.data, 0, strides)


def noise(*shape: int) -> Any:
    return np.random.default_rng(0).integers(0, 200, shape).astype("float32")


def heat(shape: tuple[int, ...] = (9, 20), context: st.Context | None = None, **options: Any) -> st.Heat:
    u = st.Field(st.Grid(shape, context=context), noise(*shape), boundary=st.Periodic(), **options)
    return st.Heat(u, diffusivity=1, dt=0.125, schedule="pointwise")


def stepped(solver: st.Solver, steps: int) -> Any:
    solver.step(steps)
    return solver.field.read()


@pytest.fixture(autouse=True)
def nothing_is_left_behind() -> Iterator[None]:
    gc.collect()
    before = {kind: tally(kind) for kind in HANDLES}
    yield
    gc.collect()
    dlpack.sweep()
    assert {kind: tally(kind) for kind in HANDLES} == before
    assert driver.host_cuda_depth() == 0


def test_the_devices_show_their_back_end() -> None:
    assert [(device.backend, device.kind) for device in st.devices()] == [("cuda", "gpu")] * 2


def test_small_steps_go_as_graphs_with_the_same_bits(monkeypatch: pytest.MonkeyPatch) -> None:
    before = {name: tally(name) for name in ("cuGraphLaunch", "cuLaunchKernel", "cuGraphInstantiateWithFlags")}
    ours = stepped(heat(), 1000)
    graphs, alone, made = (tally(name) - count for name, count in before.items())
    assert 24 * graphs > 5 * alone
    assert made <= 8
    launched = tally("cuGraphLaunch")
    monkeypatch.setenv("STENCIL_AVOID", "graphs")
    assert stepped(heat(), 1000).tobytes() == ours.tobytes()
    monkeypatch.delenv("STENCIL_AVOID")
    monkeypatch.setenv("HOST_CUDA_FAIL", "cuGraphInstantiateWithFlags")
    assert stepped(heat(), 1000).tobytes() == ours.tobytes()
    assert tally("cuGraphLaunch") == launched


def test_a_launch_that_fails_late_is_reported(monkeypatch: pytest.MonkeyPatch) -> None:
    solver = heat()
    monkeypatch.setenv("HOST_CUDA_FAIL", "cuGraphLaunch")
    with pytest.raises(st.Error, match="CUDA_ERROR_UNKNOWN"):
        solver.step(200)


@pytest.mark.parametrize("shape", [(500, 70), (120, 5, 70)], ids=str)
def test_an_axis_may_need_more_groups_than_cuda_has_along_y_and_z(shape: tuple[int, ...]) -> None:
    u = st.Field(st.Grid(shape))
    st.Stencil(f"u_next = 100 * index(0) + index({len(shape) - 1});", fields={"u": u}, schedule="pointwise").step(1)
    indices = np.indices(shape)
    np.testing.assert_array_equal(u.read(), 100 * indices[0] + indices[-1])


@pytest.mark.parametrize("storage", ["buffer", "image_array"])
def test_a_grid_on_two_gpus_has_the_bits_of_one(storage: str) -> None:
    both = heat((30, 20), st.Context(devices=[0, 1]), storage=storage)
    assert all(device.memory_in_use for device in st.devices())
    assert stepped(both, 20).tobytes() == stepped(heat((30, 20)), 20).tobytes()


def test_threads_may_share_a_context() -> None:
    context, expected = st.Context(), stepped(heat(), 150)
    solvers = [heat(context=context) for _ in range(3)]
    threads = [threading.Thread(target=solver.step, args=(150,)) for solver in solvers]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all(solver.field.read().tobytes() == expected.tobytes() for solver in solvers)


def test_the_next_steps_are_still_queued_when_a_snapshot_comes(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HOST_CUDA_BLOCKS", "1")
    ours, plain = heat(), heat()
    lines = [solver.add_receivers([(3, 4.5)]) for solver in (ours, plain)]
    for solver in ours, plain:
        solver.add_sources([(2, 2)], np.ones(60))
        solver.step(5)
    queued = [(driver.host_cuda_pending(), np.array(frame.values)) for frame in ours.snapshots(40, every=10)]
    assert all(count >= 10 for count, _ in queued[:-1])
    for _, values in queued:
        np.testing.assert_array_equal(values, stepped(plain, 10))
    np.testing.assert_array_equal(lines[0].traces, lines[1].traces)


@pytest.mark.parametrize("storage", ["buffer", "image"])
def test_memory_that_others_have_taken_is_a_clear_error(monkeypatch: pytest.MonkeyPatch, storage: str) -> None:
    st.Field(st.Grid((8, 8)), storage=storage)
    monkeypatch.setenv("HOST_CUDA_FREE", str(1 << 20))
    with pytest.raises(st.OutOfMemoryError, match=r"could not allocate \d+ bytes .* the GPU has 1048576 bytes"):
        st.Field(st.Grid((1000, 1000)), storage=storage)
    assert st.devices()[0].memory_in_use == 0
    assert st.Field(st.Grid((8, 8)), 2, storage=storage).read().sum() == 128


@pytest.mark.parametrize(
    "function",
    [
        *("cuCtxPushCurrent_v2", "cuStreamCreate", "cuMemAlloc_v2", "cuMemsetD8Async", "cuArray3DCreate_v2"),
        *("cuTexObjectCreate", "cuSurfObjectCreate", "cuMemcpy3DAsync_v2", "cuModuleGetFunction", "cuLaunchKernel"),
        *("cuMemHostAlloc", "cuEventRecord", "cuMemcpyDtoHAsync_v2"),
    ],
)
def test_a_failure_of_the_driver_is_named_and_leaks_nothing(monkeypatch: pytest.MonkeyPatch, function: str) -> None:
    monkeypatch.setenv("HOST_CUDA_FAIL", function)
    with pytest.raises(st.Error, match=r"could not .*: CUDA_ERROR_UNKNOWN \(999\)"):
        list(heat(storage="image").snapshots(2))


def test_a_context_works_on_the_callers_stream() -> None:
    stream = ct.c_void_p()
    with primary(1):
        call("cuStreamCreate", ct.byref(stream), 1)
    context = st.cuda.adopt(SimpleNamespace(cuda_stream=stream.value, device_index=1))
    assert (st.cuda.stream_of(context), context.devices[0].index) == (stream.value, 1)
    assert stepped(heat(context=context), 50).tobytes() == stepped(heat(context=st.cuda.adopt(0)), 50).tobytes()
    for given, device, cause in (stream.value, 0, "its own device"), (2, 0, "per-thread"), (0, 2, "no device 2"):
        with pytest.raises(ValueError, match=cause):
            st.cuda.adopt(given, device=device)
    with pytest.raises(ValueError, match="must be a CUDA stream"):
        st.cuda.adopt("stream")
    with pytest.raises(st.UnsupportedError, match="needs OpenCL"):
        st.opencl.queue_of(context)
    del context
    with primary(1):
        call("cuStreamDestroy_v2", stream)


@pytest.mark.parametrize("shape", [(40,), (9, 20), (3, 4, 19)], ids=str)
def test_both_protocols_show_the_field_in_place(shape: tuple[int, ...]) -> None:
    solver = heat(shape)
    expected, u = stepped(solver, 3), solver.field
    copies, shown = host_copies(), u.__cuda_array_interface__
    capsule = u.__dlpack__(stream=1, max_version=(1, 2), copy=False)
    managed = dlpack.unwrap(capsule)
    tensor = managed.tensor
    assert host_copies() == copies
    assert (tuple(managed.version), managed.flags, u.__dlpack_device__()) == ((1, 0), 0, (2, 0))
    assert (tensor.device_type, tensor.device_id, tensor.code, tensor.bits, tensor.lanes) == (2, 0, 2, 32, 1)
    assert shown["data"] == (tensor.data + tensor.byte_offset, False)
    assert shown["strides"] == tuple(4 * pitch for pitch in tensor.strides[: tensor.ndim])
    assert (shown["version"], shown["shape"], tuple(tensor.shape[: tensor.ndim])) == (3, shape, shape)
    np.testing.assert_array_equal(download(tensor.data, shape, shown["strides"], shown["typestr"]), expected)
    np.testing.assert_array_equal(np.from_dlpack(u, device="cpu"), expected)


@pytest.mark.parametrize("kept", [True, False])
def test_steps_follow_a_write_that_is_queued_on_another_stream(kept: bool) -> None:
    ours, plain = heat(), heat()
    for solver in ours, plain:
        solver.step(2)
    view = ours.field.view()
    with primary():
        call("cuMemsetD8Async", view.address, 0, 20 * 4, 0)
    view = view if kept else None
    plain.field.write(0, box=np.s_[0:1, :])
    np.testing.assert_array_equal(stepped(ours, 3), stepped(plain, 3))


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_read_follows_a_write_through_a_view_while_other_steps_run_ahead(elsewhere: bool) -> None:
    other = heat()
    u = st.Field(other.grid, noise(9, 20))
    view, frames = u.view(), other.snapshots(40, every=10)
    thread = threading.Thread(target=next, args=(frames,))
    if elsewhere:
        thread.start()
        thread.join()
    else:
        next(frames)
    with primary():
        call("cuMemsetD8Async", view.address, 0, 20 * 4, 0)
    assert not u.read()[0].any()


def test_checked_steps_on_the_callers_stream_wait_for_nothing_else() -> None:
    solver = st.Heat(st.Field(st.Grid((9, 20), context=st.cuda.adopt(0)), 1), diffusivity=1, check_every=1)
    solver.step(2)
    before = [tally(name) for name in ("cuCtxSynchronize", "cuMemFree_v2")]
    solver.step(5)
    assert [tally(name) for name in ("cuCtxSynchronize", "cuMemFree_v2")] == before


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_large_field_moves_to_its_solver_within_the_gpu(dtype: str) -> None:
    u = st.Field(st.Grid((4, 70, 250)), noise(4, 70, 250), dtype=dtype)
    copies = tally("cuMemcpyDtoHAsync_v2")
    st.Stencil("u_next = u(0, 1, 0);", fields={"u": u}, schedule="pointwise")
    assert tally("cuMemcpyDtoHAsync_v2") == copies
    np.testing.assert_array_equal(u.read(), noise(4, 70, 250))


def test_an_array_that_refuses_dlpack_goes_by_its_interface_or_says_why() -> None:
    class Refusing(ByDLPack):
        def __dlpack__(self, *, stream: int) -> object:
            raise BufferError("use detach()")

        def __array__(self) -> Any:
            raise TypeError("it is on a GPU")

    class Both(Refusing, ByInterface):
        pass

    np.testing.assert_array_equal(st.Field(st.Grid((4, 5)), Both(noise(4, 5))).read(), noise(4, 5))
    with pytest.raises(ValueError, match="detach"):
        st.Field(st.Grid((4, 5)), Refusing(noise(4, 5)))


def test_what_was_shown_is_not_freed_when_the_field_moves() -> None:
    u = st.Field(st.Grid((9, 20)), noise(9, 20))
    shown = u.__cuda_array_interface__
    st.Heat(u, diffusivity=1, schedule="pointwise").step(1)
    assert u.view().address != shown["data"][0]
    np.testing.assert_array_equal(download(shown["data"][0], (9, 20), shown["strides"], "float32"), noise(9, 20))


def test_float16_is_copied_on_the_device() -> None:
    u = st.Field(st.Grid((5, 37)), noise(5, 37), dtype="float16")
    capsule = u.__dlpack__(max_version=(1, 0))
    managed = dlpack.unwrap(capsule)
    assert (managed.flags, managed.tensor.strides[:2], hasattr(u, "__cuda_array_interface__")) == (3, [37, 1], False)
    np.testing.assert_array_equal(download(managed.tensor.data, (5, 37), (4 * 37, 4), "float32"), noise(5, 37))


@pytest.mark.parametrize("kind", [ByInterface, ByDLPack])
@pytest.mark.parametrize(
    ("whole", "part", "device", "stays"),
    [
        (noise(4, 5, 19), ..., 0, True),
        (noise(9, 8, 30), np.s_[1::2, 2:7, 3:22], 0, True),
        (noise(4, 5, 19), np.s_[::-1, :, ::-1], 0, False),
        (noise(4, 5, 19).astype("float64"), ..., 0, False),
        (noise(4, 5, 19).astype("int64"), ..., 0, False),
        (noise(5, 1), ..., 0, False),
        (noise(4, 5, 19), ..., 1, False),
    ],
)
def test_a_device_array_fills_a_field(kind: type[Peer], whole: Any, part: Any, device: int, stays: bool) -> None:
    peer = kind(whole, part, device)
    copies = host_copies()
    u = st.Field(st.Grid((4, 5, 19)), peer)
    assert (host_copies() == copies) == stays
    np.testing.assert_array_equal(u.read(), np.broadcast_to(whole[part], u.shape))


def test_a_device_array_serves_for_a_box_and_a_coefficient() -> None:
    ours, plain = heat(), heat()
    rates = noise(9, 20) / 200
    for solver, given in (ours, ByDLPack), (plain, np.asarray):
        solver.step(1)
        solver.field.write(given(noise(2, 20)), box=np.s_[0:2, :])
        solver.set(diffusivity=given(rates))
    np.testing.assert_array_equal(stepped(ours, 3), stepped(plain, 3))
    ours.field.write(ours.field.view())
    np.testing.assert_array_equal(ours.field.read(), plain.field.read())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": (4096, False)}, "not in a CUDA device's memory"),
        ({"data": (0, False)}, "null pointer"),
        ({"strides": (4000, 4)}, "not in a CUDA device's memory"),
        ({"strides": (4,)}, "do not go together"),
        ({"shape": (5, 4), "strides": None}, r"shape \(5, 4\)"),
        ({"typestr": "<c8"}, "real numbers"),
        ({"mask": 1}, "masked"),
    ],
)
def test_a_bad_device_array_is_refused_and_changes_nothing(change: dict[str, Any], cause: str) -> None:
    u, peer = st.Field(st.Grid((4, 5)), 7), ByInterface(noise(4, 5))
    with pytest.raises(ValueError, match=cause):
        u.write(SimpleNamespace(__cuda_array_interface__=peer.__cuda_array_interface__ | change))
    assert (u.read() == 7).all()


# `one` is a field, so that no compiler knows it. The values are those of OpenCL's specification.
VALUES = {
    "mix(2, 6, one / 4) + step(one, 2) + step(2, one) + mad(one, 3, 4)": 11,
    "smoothstep(0, 2, one) + maxmag(-3 * one, 2) + minmag(-3 * one, 2)": -0.5,
    "degrees(radians(90 * one)) + acospi(-one) + asinpi(one) + atanpi(one) + atan2pi(one, -1) + tanpi(one / 4)": 93.5,
    "pown(-2 * one, 3) + rootn(-27 * one, 3) + powr(4 * one, 0.5) + ldexp(one, 4) + fdim(5, one)": 11,
    "native_exp(0 * one) + half_sqrt(4 * one) + native_divide(one, 4) + native_recip(2 * one)": 3.75,
    "length(-one) + dot(2 * one, 3) + distance(one, 4) + normalize(-5 * one)": 9,
    "fraction(2.25 * one) + turned(0 * one)": 3.5,
    "isless(one, 2) + isequal(one, 2) + isunordered(one, nan(0u)) + isnormal(one) + islessgreater(one, 1)": 3,
    "add_sat((uchar)200, (uchar)(100 * one)) + sub_sat((char)-100, (char)(100 * one))": 127,
    "rotate((uchar)129, (uchar)one) + mul_hi((short)(-1024 * one), (short)1024)": -13,
    "mul_hi((long)one << 40, 1L << 30)": 64,
    "clz((uchar)one) + popcount((char)-one) + hadd((int)one, 4) + rhadd((int)one, 4)": 20,
    "(abs_diff(3, (int)one) - 3) / (int)(65536 * one)": 65535,
    "upsample((uchar)one, (uchar)2) + bitselect(12, 3, (int)one) + mad24((int)one, 2, 3) + any(-(int)one)": 277,
    "select(2, 0.5, (int)one) + (as_int(one) >> 23) + as_float(0x40000000 * (int)one)": 129.5,
    "convert_uchar_sat(300 * one) + convert_int_rte(2.5 * one) + convert_int_rtn(-one / 2)": 256,
    "convert_uint_sat(-(int)one) + convert_char_sat((uint)(200 * one))": 127,
}


def test_users_code_has_opencls_functions_of_scalars() -> None:
    preamble = """
        real fraction(real x) { real whole, part = fract(x, &whole); return whole + 2 * part; }
        real turned(real x) { real cosine, sine = sincos(x, &cosine); return sine + cosine; }
    """
    grid = st.Grid(len(VALUES))
    u = st.Field(grid)
    code = "\n".join(f"if (index(0) == {n}) u_next = {text};" for n, text in enumerate(VALUES))
    st.Stencil(code, fields={"u": u, "one": st.Field(grid, 1)}, preamble=preamble).step(1)
    assert dict(zip(VALUES, u.read().tolist(), strict=True)) == pytest.approx(VALUES, rel=1e-6)


def test_opencls_vectors_are_refused_by_name() -> None:
    with pytest.raises(st.Error, match="cannot use OpenCL's vectors"):
        st.Stencil("u_next = (float2)(u, 1).yx.x;", fields={"u": st.Field(st.Grid(4))}).step(1)
