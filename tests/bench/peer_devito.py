"""A job on Devito: OpenMP on all cores, two time buffers, the spacing substituted, and the fastest of its blockings."""

import itertools
import os
import time

os.environ.update(DEVITO_LANGUAGE="openmp", DEVITO_LOGGING="ERROR")

import devito as dv
import numpy as np

from jobs import LAYER, ORDER

VERSION = dv.__version__


def sponge(shape, spacing, velocity):
    """The damping rate of Devito's seismic examples, which their equation divides by the slowness squared."""
    total = np.zeros(shape, np.float32)
    for index, cells in zip(np.ix_(*map(np.arange, shape)), shape, strict=True):
        depth = np.maximum(np.maximum(LAYER - index, index - (cells - 1 - LAYER)), 0) / LAYER
        total += 1.5 * np.log(1000) / LAYER * (depth - np.sin(2 * np.pi * depth) / (2 * np.pi)) / spacing
    return total * velocity


def kept_share(shape, spacing, velocity, dt):
    """What a step of u_tt + eta u_t = force keeps of the last change. Those examples difference u_t forward too.

    Dividing in the kernel is slower, and GCC's approximate reciprocal of 1 damps the wave everywhere on some CPUs.
    """
    return 1 / (1 + sponge(shape, spacing, velocity) * dt)


class Devito:
    BLOCKS = (8, 16, 32, 64)

    def __init__(self, job):
        # Its caches keep the arrays of earlier jobs, which would fill the memory.
        dv.clear_cache()
        self.job = job
        self.pad = 0 if job.receivers is None else LAYER
        shape = tuple(n + 2 * self.pad for n in job.shape)
        grid = dv.Grid(
            shape,
            extent=tuple((n - 1) * job.spacing for n in shape),
            origin=(-self.pad * job.spacing,) * len(shape),
            dtype=np.dtype(job.dtype).type,
        )
        self.line = None
        equations = self._heat(grid) if job.velocity is None else self._wave(grid)
        self.operator = dv.Operator(equations, subs=grid.spacing_map)
        self.blocks = {}
        self.restart()
        self._apply(2)
        self._tune()

    def _heat(self, grid):
        job = self.job
        u = self.u = dv.TimeFunction(name="u", grid=grid, space_order=2, time_order=1)
        if job.conductivity is None:
            return [dv.Eq(u.forward, u + job.dt * u.laplace)]
        rate = dv.Function(name="rate", grid=grid, space_order=0)
        rate.data[:] = job.dt / job.spacing**2 / job.capacity
        resistivity, inflow = np.pad(1 / job.conductivity, 1, mode="edge"), 0
        for axis, x in enumerate(grid.dimensions):
            # The conductivity of each cell's upper face is precomputed.
            face = dv.Function(name=f"face{axis}", grid=grid, space_order=1)
            face.data_with_halo[:] = 2 / (resistivity + np.roll(resistivity, -1, axis))
            above, below = (u.subs(x, x + side * x.spacing) - u for side in (1, -1))
            inflow += face * above + face.subs(x, x - x.spacing) * below
        return [dv.Eq(u.forward, u + rate * inflow)]

    def _wave(self, grid):
        job = self.job
        u = self.u = dv.TimeFunction(name="u", grid=grid, space_order=job.order, time_order=2, save=dv.Buffer(2))
        velocity = np.pad(job.velocity, self.pad, mode="edge")
        courant = dv.Function(name="courant", grid=grid, space_order=0)
        courant.data[:] = (velocity.astype(job.dtype) * job.dt) ** 2
        if job.receivers is None:
            return [dv.Eq(u.forward, 2 * u - u.backward + courant * u.laplace)]

        kept = dv.Function(name="kept", grid=grid, space_order=0)
        kept.data[:] = kept_share(grid.shape, job.spacing, velocity, job.dt)
        source = self._points("source", grid, job.sources)
        source.data[:, 0] = job.wavelet / job.spacing**grid.dim
        self.line = self._points("line", grid, job.receivers)
        step = dv.Eq(u.forward, u + kept * (u - u.backward + courant * u.laplace))
        at_source = float(courant.data[tuple(np.round(job.sources[0] / job.spacing).astype(int) + self.pad)])
        return [step, source.inject(u.forward, expr=source * at_source), self.line.interpolate(u)]

    def _points(self, name, grid, positions):
        # Bilinear weights are Devito's default, and cheaper than the sinc that libstencil uses.
        return dv.SparseTimeFunction(
            name=name, grid=grid, npoint=len(positions), nt=self.job.steps, coordinates=positions
        )

    def _apply(self, steps):
        self.operator.apply(time_m=0, time_M=steps - 1, **self.blocks)

    def _tune(self):
        """Times a few steps at each block shape, twice, and keeps the best. Devito blocks only in 3D."""
        names = sorted(p.name for p in self.operator.parameters if p.name.endswith("_blk0_size"))
        axes = sorted({name[0] for name in names})
        choices = [{min(size, cells) for size in self.BLOCKS} for cells in self.u.grid.shape[: len(axes)]]
        shapes = [{name: sizes[axes.index(name[0])] for name in names} for sizes in itertools.product(*choices)]
        seconds = [float("inf")] * len(shapes)
        for index, self.blocks in list(enumerate(shapes)) * 2:
            began = time.perf_counter()
            self._apply(3)
            seconds[index] = min(seconds[index], time.perf_counter() - began)
        self.blocks = shapes[int(np.argmin(seconds))]

    def restart(self):
        for level in range(2):
            self.u.data[level] = 0 if self.job.start is None else np.pad(self.job.start, self.pad)

    def run(self):
        """The part that is timed."""
        self._apply(self.job.steps)
        return None if self.line is None else np.array(self.line.data).T

    def field(self):
        return np.array(self.u.data[self.job.steps % 2])


class DevitoReaction:
    """The halo stays at zero, which costs nothing. The rates are literals."""

    def __init__(self, job):
        self.job = job
        grid = dv.Grid(job.u.shape, extent=tuple(n - 1.0 for n in job.u.shape), dtype=np.float32)
        u, v = self.fields = [dv.TimeFunction(name=name, grid=grid, space_order=2, time_order=1) for name in "uv"]
        u_next, v_next = job.advance(u, v, u.laplace, v.laplace)
        self.operator = dv.Operator([dv.Eq(u.forward, u_next), dv.Eq(v.forward, v_next)], subs=grid.spacing_map)
        self.restart()
        self.operator.apply(time_m=0, time_M=1)

    def restart(self):
        self.fields[0].data[0], self.fields[1].data[0] = self.job.u, self.job.v

    def run(self):
        self.operator.apply(time_m=0, time_M=self.job.steps - 1)

    def field(self):
        return np.array([field.data[self.job.steps % 2] for field in self.fields])


class DevitoGradient:
    """Every forward step is saved, in one array that all the shots use. The adjoint has three buffers."""

    def __init__(self, job):
        self.job = job
        shape = tuple(n + 2 * LAYER for n in job.true.shape)
        extent, origin = tuple((n - 1) * job.spacing for n in shape), (-LAYER * job.spacing,) * 2
        grid = dv.Grid(shape, extent=extent, origin=origin, dtype=np.float32)
        u = self.u = dv.TimeFunction(name="u", grid=grid, space_order=ORDER, time_order=2, save=job.steps)
        v = self.v = dv.TimeFunction(name="v", grid=grid, space_order=ORDER, time_order=2)
        courant, kept, self.image = (dv.Function(name=n, grid=grid, space_order=0) for n in ("c", "kept", "image"))
        self.courant = courant
        kept.data[:] = kept_share(shape, job.spacing, np.pad(job.smooth, LAYER, mode="edge"), job.dt)
        self.source, self.line = (
            dv.SparseTimeFunction(name=name, grid=grid, npoint=len(at), nt=job.steps, coordinates=at * job.spacing)
            for name, at in (("source", job.sources[:1]), ("line", job.receivers))
        )
        self.source.data[:, 0] = job.wavelet / job.spacing**2
        # The points lie in the water.
        in_water = float(job.true[tuple(job.sources[0])] * job.dt) ** 2
        forward = [
            dv.Eq(u.forward, u + kept * (u - u.backward + courant * u.laplace)),
            self.source.inject(u.forward, expr=self.source * in_water),
            self.line.interpolate(u),
        ]
        # Imaging comes first, and looks only at finished levels, so that Devito can join it to the step's loop.
        adjoint = [
            dv.Eq(self.image, self.image + (u.forward - u) * (v - v.forward)),
            dv.Eq(v.backward, v + kept * (v - v.forward + courant * v.laplace)),
            self.line.inject(v.backward, expr=self.line * in_water),
        ]
        self.forward, self.adjoint = (dv.Operator(equations, subs=grid.spacing_map) for equations in (forward, adjoint))
        self._load(job.true)
        self.observed = [np.array(self._model(cell)) for cell in job.sources]
        self.run()

    def _load(self, velocity):
        self.courant.data[:] = (np.pad(velocity, LAYER, mode="edge") * self.job.dt) ** 2

    def _model(self, cell):
        self.source.coordinates.data[0] = cell * self.job.spacing
        self.line.data[0] = self.line.data[-1] = 0
        self.forward.apply(time_m=1, time_M=self.job.steps - 2)
        return self.line.data

    def run(self):
        job = self.job
        self._load(job.smooth)
        self.image.data[:] = 0
        for cell, observed in zip(job.sources, self.observed, strict=True):
            self._model(cell)[:] -= observed
            self.v.data[:] = 0
            self.adjoint.apply(time_m=1, time_M=job.steps - 2)
        return np.array(self.image.data[LAYER:-LAYER, LAYER:-LAYER]) * (2 / job.dt**2 / job.smooth**3)
