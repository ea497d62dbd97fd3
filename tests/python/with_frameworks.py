"""PyTorch, CuPy and JAX share fields with the CUDA back end. tests/gpu/run tries those that the machine has."""

import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import libstencil as st

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
SHAPES = [(4096,), (300, 517), (30, 41, 50)]


def noise(*shape: int) -> Any:
    return np.random.default_rng(0).uniform(0, 1, shape).astype("float32")


def stepped(values: Any, steps: int = 5) -> Any:
    u = st.Field(st.Grid(values.shape), values, boundary=st.Neumann(0))
    st.Heat(u, diffusivity=1).step(steps)
    return u.read()


@pytest.fixture
def torch() -> Any:
    module = pytest.importorskip("torch")
    return module if module.cuda.is_available() else pytest.skip("this PyTorch has no CUDA")


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_pytorch_reads_and_writes_a_field_in_place(torch: Any, shape: tuple[int, ...]) -> None:
    u = st.Field(st.Grid(shape), torch.from_numpy(noise(*shape)).cuda(), boundary=st.Neumann(0))
    heat = st.Heat(u, diffusivity=1)
    heat.step(5)
    seen = torch.from_dlpack(u)
    assert seen.data_ptr() == u.view().address
    seen *= 2
    heat.step(5)
    np.testing.assert_allclose(torch.from_dlpack(u).cpu(), 2 * stepped(noise(*shape), 10), rtol=1e-6)


@pytest.mark.parametrize("adopted", [False, True])
def test_steps_wait_for_a_write_behind_slow_work_on_pytorchs_stream(torch: Any, adopted: bool) -> None:
    stream, values = torch.cuda.Stream(), noise(300, 517)
    context = st.cuda.adopt(stream) if adopted else st.Context()
    u = st.Field(st.Grid(values.shape, context=context), boundary=st.Neumann(0))
    heat = st.Heat(u, diffusivity=1)
    heat.step(1)
    heat.reset()
    with torch.cuda.stream(stream):
        given, seen = torch.from_numpy(values).cuda(), torch.from_dlpack(u)
        torch.cuda._sleep(200_000_000)
        seen.copy_(given)
    heat.step(5)
    np.testing.assert_array_equal(u.read(), stepped(values))


def test_a_tensor_serves_as_a_coefficient_whatever_its_strides(torch: Any) -> None:
    speeds = 1 + noise(60, 70)
    ours, plain = (
        st.Wave(st.Field(st.Grid((70, 60)), noise(70, 60)), velocity=velocity, dt=0.1)
        for velocity in (torch.from_numpy(speeds).cuda().T, speeds.T)
    )
    ours.step(9)
    plain.step(9)
    np.testing.assert_array_equal(ours.field.read(), plain.field.read())


@pytest.mark.parametrize("way", ["asarray", "from_dlpack"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_cupy_reads_and_writes_a_field_in_place(shape: tuple[int, ...], way: str) -> None:
    cupy = pytest.importorskip("cupy")
    u = st.Field(st.Grid(shape), cupy.asarray(noise(*shape)), boundary=st.Neumann(0))
    seen = getattr(cupy, way)(u)
    assert seen.data.ptr == u.view().address
    seen *= 2
    st.Heat(u, diffusivity=1).step(5)
    np.testing.assert_array_equal(getattr(cupy, way)(u).get(), stepped(2 * noise(*shape)))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_jax_gives_an_array_and_takes_a_dense_copy(shape: tuple[int, ...]) -> None:
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no CUDA")
    u = st.Field(st.Grid(shape), jax.numpy.asarray(noise(*shape)), boundary=st.Neumann(0))
    st.Heat(u, diffusivity=1).step(5)
    seen = jax.numpy.from_dlpack(u if len(shape) == 1 else u.view(copy=True))
    assert seen.device.platform == "gpu"
    np.testing.assert_array_equal(seen, stepped(noise(*shape)))
    np.testing.assert_array_equal(jax.numpy.asarray(u), seen)


def test_a_thread_that_has_not_used_cuda_takes_an_array() -> None:
    given = pytest.importorskip("cupy").asarray(noise(30, 50))
    shown = SimpleNamespace(__cuda_array_interface__=given.__cuda_array_interface__)
    with ThreadPoolExecutor(1) as thread:
        np.testing.assert_array_equal(thread.submit(st.Field, st.Grid((30, 50)), shown).result().read(), noise(30, 50))
