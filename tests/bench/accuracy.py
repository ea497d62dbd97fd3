"""Times a pulse over 30 wavelengths of water, with each side at the longest step that keeps its trace within 1%."""

import sys

import numpy as np
from scipy.special import hankel2

import libstencil as st
from jobs import Job
from peer_devito import VERSION, Devito
from timing import alternate, describe_device, parse, spread

FREQUENCY, VELOCITY, ALLOWED = 1e6, 1500.0, 0.01
CELLS = 14  # To the wavelength of the peak's frequency.
SPACING, DISTANCE = VELOCITY / FREQUENCY / CELLS, 30 * VELOCITY / FREQUENCY
# No echo from a side reaches the receiver in time, since Devito's sponge reflects more than 1%.
SHAPES = {"2d": (36 * CELLS, 22 * CELLS), "2d-large": (160 * CELLS, 160 * CELLS)}


def make_job(shape, dt):
    steps = round((DISTANCE / VELOCITY + 3 / FREQUENCY) / dt)
    source = np.array([[3 * CELLS, shape[1] // 2]]) * SPACING
    velocity = np.full(shape, VELOCITY, np.float32)
    receiver = source + np.array([DISTANCE, 0])
    return Job(shape, SPACING, dt, steps, None, velocity, source, st.ricker(FREQUENCY, dt, steps), receiver)


class Ours:
    """With every default, unless `dt` is given."""

    def __init__(self, shape, dt=None):
        p = st.Field(st.Grid(shape, spacing=SPACING), boundary=st.Absorbing())
        self.wave = st.Wave(p, velocity=np.full(shape, VELOCITY), dt=dt)
        self.job = make_job(shape, self.wave.dt)
        self.wave.add_sources(self.job.sources, self.job.wavelet)
        self.line = self.wave.add_receivers(self.job.receivers)

    def restart(self):
        self.wave.reset()
        self.wave.field.write(0)

    def run(self):
        self.wave.step(self.job.steps)
        return self.line.traces


def error(job, traces):
    padded = 8 * job.steps
    phase = 2 * np.pi * np.maximum(np.fft.rfftfreq(padded, job.dt), 1e-3) * DISTANCE / VELOCITY
    exact = np.fft.irfft(np.fft.rfft(job.wavelet, padded) * -0.25j * hankel2(0, phase))[: job.steps]
    return np.linalg.norm(traces[0] - exact) / np.linalg.norm(exact)


def longest_leapfrog_step(dt):
    while error((side := Ours(SHAPES["2d"], dt)).job, side.run()) > ALLOWED:
        dt *= 0.97
    return dt


def main():
    jobs, pairs = parse(__doc__, SHAPES)
    print(f"{describe_device()}; Devito {VERSION}")
    dt = longest_leapfrog_step(Ours(SHAPES["2d"]).wave.dt)
    print(f"{'job':9} {'side':9} {'steps':>6} {'error':>7} {'seconds':>8}  time over the default's, and its range")
    accurate = True
    for name in jobs:
        leapfrog = Ours(SHAPES[name], dt)
        sides = {"default": Ours(SHAPES[name]), "leapfrog": leapfrog, "Devito": Devito(leapfrog.job)}
        alternate(list(sides.values()), 1)
        seconds, traces = alternate(list(sides.values()), pairs)
        for (label, side), own, trace in zip(sides.items(), seconds, traces, strict=True):
            off = error(side.job, trace)
            accurate &= off <= 1.05 * ALLOWED
            print(f"{name:9} {label:9} {side.job.steps:6} {off:7.2%} {np.median(own):8.3f} {spread(own / seconds[0])}")
    return 0 if accurate else 1


if __name__ == "__main__":
    sys.exit(main())
