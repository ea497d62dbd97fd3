"""Waves in a uniform medium without sides, from their closed forms. Time goes as exp(i omega t)."""

import numpy as np
from scipy.special import hankel2


def filtered(wavelet, dt, response):
    """The wavelet through `response(omega)`, with room for a long tail."""
    padded = 16 * len(wavelet)
    omega = 2 * np.pi * np.fft.rfftfreq(padded, dt)[1:]
    spectrum = np.fft.rfft(wavelet, padded)[1:] * response(omega)
    return np.fft.irfft(np.concatenate([[0], spectrum]), padded)[: len(wavelet)]


def slowness(omega, velocity, quality=np.inf, frequency=1.0):
    """Kjartansson's (1979), with `velocity` as the phase velocity at `frequency`."""
    power = np.arctan(1 / quality) / np.pi
    return (omega / (2 * np.pi * frequency)) ** -power * (1 - 1j * np.tan(np.pi * power / 2)) / velocity


def green(k, offset):
    """Of `laplace u + k^2 u = -delta`, on as many axes as `offset` has."""
    r = np.linalg.norm(offset)
    if len(offset) == 2:
        return -0.25j * hankel2(0, k * r)
    return np.exp(-1j * k * r) / (2j * k if len(offset) == 1 else 4 * np.pi * r)


def green_bends(k, offset):
    """Its second derivatives, as a matrix for each k."""
    r, ndim, value = np.linalg.norm(offset), len(offset), green(k, offset)
    slope = 0.25j * k * hankel2(1, k * r) if ndim == 2 else -(1j * k + 1 / r) * value
    radial = np.outer(offset, offset) / r**2
    bend = -(k**2) * value - (ndim - 1) / r * slope
    return np.multiply.outer(bend, radial) + np.multiply.outer(slope / r, np.eye(ndim) - radial)


def stokes(omega, offset, vp, vs, density, **loss):
    """The velocity along each axis from a force along each (Aki and Richards, equation 4.23)."""
    kp, ks = (omega * slowness(omega, speed, **loss) for speed in (vp, vs))
    shear = np.multiply.outer(ks**2 * green(ks, offset), np.eye(len(offset)))
    return (1j / (density * omega))[:, None, None] * (shear + green_bends(ks, offset) - green_bends(kp, offset))


def from_moment(omega, offset, tensor, *medium):
    """The velocities for a moment's rate. It is a sum of couples of forces."""
    steps = 1e-4 * np.linalg.norm(offset) * np.eye(len(offset))
    slopes = [(stokes(omega, offset + s, *medium) - stokes(omega, offset - s, *medium)) / (2 * s.sum()) for s in steps]
    return -np.einsum("kwij,jk->wi", slopes, tensor) / (1j * omega[:, None])


def misfit(found, expected):
    """The largest difference, over the largest value."""
    return np.abs(np.subtract(found, expected)).max() / np.abs(expected).max()
