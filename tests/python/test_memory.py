"""The process's peak memory, against the arrays that the equation needs."""

import math

import pytest

import libstencil as st

pytestmark = pytest.mark.skipif(st.Context().devices[0].kind != "cpu", reason="the device has memory of its own")

STATUS = """
        def status(name):
            return next(1024 * int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(name))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape",
    [(8219, 8147), (512,) * 3, *(pytest.param(s, marks=pytest.mark.full) for s in [(8192, 8192), (523, 509, 499)])],
    ids=str,
)
@pytest.mark.parametrize(
    ("model", "arrays"),
    [("Heat(u, diffusivity=1)", 2), ("Wave(u, velocity=values, time_order=2)", 3), ("Wave(u, velocity=values)", 4)],
)
def test_a_large_run_peaks_within_15_percent_of_its_arrays(python, shape, model, arrays):
    program = f"""{STATUS}
        def run(values):
            u = st.Field(st.Grid(values.shape), values)
            st.{model}.step(9)
            assert u.max() > 0

        run(np.ones((40,) * {len(shape)}, np.float32))  # Loads the driver and its compiler.
        own = np.ones({shape}, np.float32)
        before = status("VmRSS")
        run(own)
        print(status("VmHWM") - before)
    """
    # With its cache on disk, PoCL might load its compiler only for the second run.
    growth = python(program, POCL_KERNEL_CACHE="0")
    assert 0.9 < int(growth) / (4 * arrays * math.prod(shape)) < 1.15


@pytest.mark.slow
@pytest.mark.parametrize("method", ["gradient", "kirchhoff"])
def test_memory_stays_flat_over_200_shots(python, method):
    """Were each shot's traces kept, they would take 25 MB."""
    program = f"""{STATUS}
        sources, receivers = ([(x, 2.5) for x in np.linspace(0, 59, n)] for n in (200, 150))
        survey = st.Survey(st.Grid((60, 30)), sources, receivers, st.ricker(0.1, 0.5, 200), 0.5)
        sizes = []

        def read(shot):
            sizes.append(status("VmRSS"))
            return np.ones((150, 200))

        survey.{method}(1, read)
        print(max(sizes[20:]) - sizes[20])
    """
    assert int(python(program)) < 2e6


@pytest.mark.full
def test_a_gradient_on_200_cubed_over_1000_steps_runs_in_4_gb(python):
    """Its forward field alone is 32 GB. The rest of the 4 GB is for the host's arrays, Python and the driver."""
    program = f"""{STATUS}
        receivers = [(x, y, 20) for x in range(0, 2000, 100) for y in range(0, 2000, 100)]
        wavelet = st.ricker(15, 1e-3, 1000)
        survey = st.Survey(st.Grid((200,) * 3, spacing=10), [1000, 1000, 20], receivers, wavelet, 1e-3, memory=3.4e9)
        misfit, gradient = survey.gradient(3000, misfit=lambda _, traces: (np.sum(traces**2) / 2, traces))
        assert misfit > 0 and abs(gradient - gradient.transpose(1, 0, 2)).max() < 1e-4 * abs(gradient).max()
        print(status("VmHWM"))
    """
    assert int(python(program)) < 4e9
