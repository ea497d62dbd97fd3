"""The process's peak memory, against the arrays that the equation needs."""

import math

import pytest

import libstencil as st


@pytest.mark.parametrize(
    "shape",
    [(8219, 8147), *(pytest.param(s, marks=pytest.mark.slow) for s in [(8192, 8192), (512,) * 3, (523, 509, 499)])],
    ids=str,
)
@pytest.mark.parametrize(("model", "arrays"), [("Heat(u, diffusivity=1)", 2), ("Wave(u, velocity=values)", 3)])
def test_a_large_run_peaks_within_15_percent_of_its_arrays(python, shape, model, arrays):
    if st.Context().devices[0].kind != "cpu":
        pytest.skip("this device's memory is not the process's")
    program = f"""
        def status(name):
            return next(1024 * int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(name))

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
