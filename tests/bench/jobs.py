"""The benchmark's problems, as plain data that both sides are given."""

import math
import os
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

import libstencil as st

ORDER = 8
LAYER = 20


@dataclass
class Job:
    shape: tuple
    spacing: float
    dt: float
    steps: int
    start: np.ndarray | None = None
    velocity: np.ndarray | None = None  # None for heat.
    sources: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    wavelet: np.ndarray | None = None
    receivers: np.ndarray | None = None
    quiet_steps: int = 0  # How long a shot's wave stays clear of the layers.
    order: int = ORDER  # Of a wave.
    dtype: str = "float32"
    conductivity: np.ndarray | None = None  # Without these two, the diffusivity is 1.
    capacity: np.ndarray | None = None

    @property
    def updates(self):
        return self.steps * math.prod(self.shape)

    def cell_bytes(self, dtype=None):
        """What a step must read and write for each cell, when it takes one pass over memory."""
        if dtype == "float16":
            return 4 if self.velocity is None else 12
        return np.dtype(self.dtype).itemsize * (2 if self.velocity is None and self.conductivity is None else 4)

    @property
    def operations(self):
        """The least that our update takes for a cell. A fused multiply-add counts as one, and so does a division."""
        ndim, radius = len(self.shape), self.order // 2
        dither = 4 * (self.dtype != "float64")
        if self.conductivity is not None:
            return 5 * ndim + dither
        if self.velocity is None:
            return 4 * ndim - 1 + dither
        # In 3D the centre's multiple is rounded by itself.
        return (ndim == 3) + radius * (2 * ndim + 1) + 2


@dataclass
class Reaction:
    """Gray-Scott, with unit spacing and a unit step."""

    u: np.ndarray
    v: np.ndarray
    steps: int
    feed: float = 0.035
    kill: float = 0.065

    CODE = """
        real r = u(0, 0) * v(0, 0) * v(0, 0);
        u_next = u(0, 0) + dt * (0.16 * laplace(u) - r + feed * (1 - u(0, 0)));
        v_next = v(0, 0) + dt * (0.08 * laplace(v) + r - (feed + kill) * v(0, 0));
    """

    def advance(self, u, v, laplace_u, laplace_v):
        """The same step, for arrays or for a peer's symbols."""
        r = u * v * v
        return u + 0.16 * laplace_u - r + self.feed * (1 - u), v + 0.08 * laplace_v + r - (self.feed + self.kill) * v


def pattern(shape, low, high):
    """Smooth along every axis, and nowhere zero."""
    total = np.zeros(shape, np.float32)
    for axis, wave in enumerate(np.ix_(*(np.arange(n, dtype=np.float32) for n in shape))):
        total += np.sin(wave * np.float32(0.11 + 0.06 * axis))
    total *= (high - low) / (2 * len(shape))
    total += (high + low) / 2
    return total


def heat(shape, steps=128, **settings):
    return Job(shape, spacing=1.0, dt=0.45 / len(shape), steps=steps, start=pattern(shape, 1, 2), **settings)


def materials(shape, steps=128):
    return heat(shape, steps, conductivity=pattern(shape, 0.1, 1), capacity=pattern(shape, 3, 1))


def wave(shape, steps=128, **settings):
    velocity = pattern(shape, 1500, 4500)
    return Job(shape, spacing=10.0, dt=9e-4, steps=steps, start=pattern(shape, 1, 2), velocity=velocity, **settings)


def gray_scott(shape):
    """v is nowhere near zero, so no side meets subnormal numbers."""
    return Reaction(pattern(shape, 0.7, 0.3), pattern(shape, 0.1, 0.4), steps=128)


def marmousi(shape):
    """The 20 m model, interpolated to `shape` at 5 m."""
    from scipy.ndimage import map_coordinates

    folder = os.environ.get("STENCIL_TEST_DATA")
    if not folder:
        raise LookupError("it needs STENCIL_TEST_DATA, a folder with marmousi2/marmousi_vp_20m_176x851.bin")
    coarse = np.fromfile(Path(folder, "marmousi2", "marmousi_vp_20m_176x851.bin"), "<f4").reshape(851, 176)
    return shot(map_coordinates(coarse, np.indices(shape) / 4, order=1, mode="nearest"))


def strata(shape):
    """Water over dipping layers, with Marmousi's range of velocities. It needs no data."""
    x, z = np.indices(shape, np.float32)
    return shot(np.where(z < 90, 1500, np.minimum(1700 + 300 * ((z - 90 + x / 30) // 70), 4700)).astype(np.float32))


def shot(velocity):
    shape = velocity.shape
    spacing, dt = 5.0, 5e-4
    steps = round(4 / dt)
    width = (shape[0] - 1) * spacing
    # Deep enough in the water that the two sides can be compared before the wave meets their different layers.
    source_depth, receiver_depth = 402.0, 352.0
    receivers = np.column_stack([np.linspace(11.3, width - 11.3, 850), np.full(850, receiver_depth)])
    sources = np.array([[width / 2 + 1.7, source_depth]])
    quiet = int(source_depth / float(velocity[:, : int(source_depth / spacing)].max()) / dt)
    wavelet = st.ricker(15.0, dt, steps, delay=0.08)
    return Job(shape, spacing, dt, steps, None, velocity, sources, wavelet, receivers, quiet)


def shot_3d(shape, steps=2000):
    """A shot under a carpet of 900 receivers, in water over dipping layers. In 0.8 s it reaches every corner."""
    spacing, dt = 5.0, 4e-4
    x, y, z = np.ix_(*map(np.arange, shape))
    velocity = np.where(z < 90, 1500, np.minimum(1700 + 300 * ((z - 90 + x / 30 + y / 50) // 25), 4500))
    lines = [np.linspace(11.3, (cells - 1) * spacing - 11.3, 30) for cells in shape[:2]]
    receivers = np.array([(along, across, 177.0) for along in lines[0] for across in lines[1]])
    sources = np.array([[lines[0][15] + 1.7, lines[1][15] + 1.7, 202.0]])
    wavelet = st.ricker(15.0, dt, steps, delay=0.06)
    return Job(shape, spacing, dt, steps, None, velocity.astype(np.float32), sources, wavelet, receivers, 256)


def loud(make, shape, **settings):
    """The same shot over a faint ripple, so that no cell holds zero and none can be left out."""
    return replace(make(shape, **settings), start=pattern(shape, 1e-12, 2e-12))


# The usual shape, and an odd one.
PLANES = (8192, 8192), (8219, 8147)
CUBES = (512, 512, 512), (523, 509, 499)
SECTIONS = (3404, 704), (3389, 717)
BLOCKS = (300, 300, 300), (307, 293, 301)
VARIETIES = {
    "materials": partial(materials, steps=32),
    "heat-float64": partial(heat, steps=32, dtype="float64"),
    "wave-float64": partial(wave, steps=32, dtype="float64"),
    "order4": partial(wave, steps=32, order=4),
    "order16": partial(wave, steps=32, order=16),
}
ROWS = {
    "heat-2d": (heat, PLANES, 4.0),
    "heat-3d": (heat, CUBES, 3.2),
    "wave-2d": (wave, PLANES, 3.0),
    "wave-3d": (wave, CUBES, 2.0),
    "shot": (marmousi, SECTIONS, 3.2),
    "shot-loud": (partial(loud, marmousi), SECTIONS, 2.8),
    "shot-3d": (shot_3d, BLOCKS, 1.8),
    "shot-3d-loud": (partial(loud, shot_3d, steps=256), BLOCKS, 1.2),
} | {f"{name}-{len(shapes[0])}d": (make, shapes, 1.5) for name, make in VARIETIES.items() for shapes in (PLANES, CUBES)}

# Name: what makes it, its shape, and the least ratio to Devito that is aimed at.
JOBS = {
    name + suffix: (make, shape, target)
    for name, (make, shapes, target) in ROWS.items()
    for suffix, shape in zip(("", "-odd"), shapes, strict=True)
}
