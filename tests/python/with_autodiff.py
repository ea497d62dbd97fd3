"""st.torch and st.jax, by the frameworks' own checks. tests/run installs those in an environment of their own."""

import ctypes
import re
import sys

import numpy as np
import pytest

import libstencil as st
from outside import ROOT, blocks, run

STEPS = 12


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    module = pytest.importorskip("jax")
    module.config.update("jax_enable_x64", True)
    return module


class String:
    """A wave on one axis, with every kind of input and output."""

    def __init__(self):
        rng = np.random.default_rng(0)
        self.start = rng.normal(size=9)
        self.wave = st.Wave(st.Field(st.Grid(9), self.start, dtype="float64"), velocity=1.0, order=2, dt=0.4)
        self.keys = "velocity", self.wave.add_sources([3.5], np.ones(5)), "u"
        self.outputs = self.wave.add_receivers([2.2]), self.wave.add_recorder("fourier", frequencies=[0.1]), "u"
        self.values = rng.uniform(1, 2, 9), rng.normal(size=5), rng.normal(size=9)

    def through(self, module):
        def steps(*values):
            return module.run(self.wave, STEPS, inputs=dict(zip(self.keys, values, strict=True)), outputs=self.outputs)

        return steps


def test_a_run_is_the_solvers_own_and_leaves_it_alone(torch):
    string = String()
    wave, (line, tones, _) = string.wave, string.outputs
    found = st.torch.run(wave, STEPS, inputs={"velocity": 1.5}, outputs=string.outputs)
    assert (wave.steps, line.traces.size) == (0, 0)
    np.testing.assert_array_equal(wave.field, string.start)
    wave.set(velocity=1.5)
    wave.step(STEPS)
    for tensor, expected in zip(found, (line.traces, tones.values, wave.field.read()), strict=True):
        np.testing.assert_array_equal(tensor, expected)


def test_gradcheck(torch):
    string = String()
    values = [torch.tensor(own, requires_grad=True) for own in string.values]
    assert torch.autograd.gradcheck(string.through(st.torch), values, check_forward_ad=True, fast_mode=True)


def test_check_grads(jax):
    from jax.test_util import check_grads

    string = String()
    for steps in string.through(st.jax), jax.jit(string.through(st.jax)):
        check_grads(steps, string.values, order=1, modes=("fwd", "rev"), eps=1e-6, atol=1e-7, rtol=1e-7)


def test_a_batch_under_jit_gives_each_members_gradient(jax):
    string = String()
    gradient = jax.grad(lambda velocity: (string.through(st.jax)(velocity, *string.values[1:])[0] ** 2).sum())
    batch = np.array([string.values[0], string.values[0][::-1]])
    np.testing.assert_allclose(jax.jit(jax.vmap(gradient))(batch), list(map(gradient, batch)), rtol=1e-14)


def allocated():
    """Bytes on the heap and the device. Resident pages would also count the holes between the losses that are kept."""

    class Totals(ctypes.Structure):
        _fields_ = (("others", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t), ("more", ctypes.c_size_t * 2))
        _fields_ += (("used", ctypes.c_size_t), ("rest", ctypes.c_size_t * 2))

    query = ctypes.CDLL(None).mallinfo2
    query.restype = Totals
    totals = query()
    return totals.mapped + totals.used + st.Context().devices[0].memory_in_use


def test_training_finds_a_parameter_in_flat_memory(torch):
    u = st.Field(st.Grid(1 << 18), 1.0)
    rule = st.Stencil("u_next = gain * u;", fields={"u": u}, params={"gain": 1.0})
    gain = torch.tensor(1.0, requires_grad=True)
    optimiser, losses, sizes = torch.optim.SGD([gain], lr=0.01), [], []
    for _ in range(120):
        optimiser.zero_grad()
        (end,) = st.torch.run(rule, 4, inputs={"gain": gain}, outputs=[u])
        losses.append((end.mean() - 1.1**4) ** 2)
        losses[-1].backward()
        optimiser.step()
        sizes.append(allocated())
    assert gain.item() == pytest.approx(1.1, abs=1e-5)
    # Each of these hundred tapes takes over 2 MiB, and their losses are all still held.
    assert min(sizes[-10:]) - min(sizes[10:20]) < 5 * 2**20


def test_mistakes_are_named(torch):
    wave = String().wave
    with pytest.raises(ValueError, match='no input "speed"'):
        st.torch.run(wave, 3, inputs={"speed": torch.ones(9)}, outputs=["u"])
    with pytest.raises(ValueError, match=r"velocity has shape \(8\)"):
        st.torch.run(wave, 3, inputs={"velocity": torch.ones(8)}, outputs=["u"])
    with pytest.raises(ValueError, match="unstable"):
        st.torch.run(wave, 3, inputs={"velocity": torch.tensor(9.0)}, outputs=["u"])


def test_the_docs_example_finds_one_gradient_in_three_ways(torch, jax):
    names = {"np": np, "st": st, "torch": torch, "jax": jax}
    exec(
        blocks("docs/gradients.md", "python")[0] + "wave.field.write(0)\n" + blocks("docs/gradients.md", "py")[0], names
    )
    for found in names["speeds"].grad, names["slopes"]:
        np.testing.assert_allclose(found, 2 * names["by_velocity"], atol=1e-4 * abs(names["by_velocity"]).max())


def test_the_network_learns_its_reaction(torch, tmp_path):
    printed = run(sys.executable, ROOT / "examples/network.py", cwd=tmp_path)
    assert float(re.search(r"within (\S+)", printed)[1]) < 0.03
    assert (tmp_path / "network.png").exists()
