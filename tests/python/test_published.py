"""Results that others have published, to every digit that they give."""

import numpy as np
import pytest
from scipy.special import hankel2

import libstencil as st


@pytest.mark.slow
def test_csc_heat_mini_app():
    i, j = np.ogrid[:2000, :2000]
    start = np.where((i - 998) ** 2 + (j - 998) ** 2 < (2000 / 6) ** 2, 5, 65)
    boundary = [(st.Fixed(85), st.Fixed(5)), (st.Fixed(20), st.Fixed(70))]
    u = st.Field(st.Grid((2000, 2000), spacing=0.01), start, dtype="float64", boundary=boundary)
    st.Heat(u, diffusivity=0.5, dt=5e-5, schedule="wavefront").step(500)
    assert f"{u.mean():.6f}" == "59.281239"


@pytest.mark.slow
def test_devito_accuracy_notebook():
    dt, steps, velocity = 1e-4, 1501, 1500
    p = st.Field(st.Grid((801, 801), spacing=0.5), dtype="float64")
    wave = st.Wave(p, velocity=velocity, order=8, dt=dt, schedule="wavefront")
    wavelet = st.ricker(90, dt, steps, delay=1.5 / 90)
    wave.add_sources([[200, 200]], [wavelet])
    line = wave.add_receivers([[260, 260]])
    wave.step(steps)
    (trace,) = line.traces
    assert (f"{trace.min():.8f}", f"{trace.max():.8f}") == ("-0.02139950", "0.03411947")

    padded = 20 * steps
    omega = 2 * np.pi * np.fft.rfftfreq(padded, dt)[1:]
    green = np.append(0, -0.25j * hankel2(0, omega * np.hypot(60, 60) / velocity))
    exact = np.fft.irfft(np.fft.rfft(wavelet, padded) * green, padded)[:steps]
    assert f"{np.sqrt(np.mean((trace - exact) ** 2)):.1e}" == "4.0e-05"


@pytest.mark.slow
@pytest.mark.parametrize(("ndim", "limit"), [(2, "0.5546"), (3, "0.4529")])
def test_stability_limit_at_order_8(ndim, limit):
    wave = st.Wave(st.Field(st.Grid((9,) * ndim)), velocity=1)
    assert f"{wave.dt / 0.9:.4f}" == limit


def test_sinc_errs_by_at_most_0_14_percent_at_four_cells_a_wavelength():
    positions = np.linspace(20, 24, 161)
    for wavelength in 4, 5, 8, 16:
        grid = st.Grid(50)
        (x,) = grid.coordinates()
        wave = st.Wave(st.Field(grid, np.cos(2 * np.pi * x / wavelength), dtype="float64"), velocity=1)
        line = wave.add_receivers(positions)
        wave.step(1)
        assert np.abs(line.traces[:, 0] - np.cos(2 * np.pi * positions / wavelength)).max() < 0.0014
