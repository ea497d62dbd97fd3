"""Waves in real media on Devito, with its staggered grids, its own means of the materials, and its usual sponge."""

import numpy as np

from jobs import LAYER, ORDER
from peer_devito import VERSION as VERSION
from peer_devito import Devito, dv, kept_share, sponge


class _Medium(Devito):
    """`_equations` gives the step, and `fields` are what it writes."""

    BLOCKS = (8, 16, 32)

    def __init__(self, job):
        dv.clear_cache()
        self.job, self.blocks = job, {}
        shape = tuple(n + 2 * LAYER for n in job.shape)
        extent, origin = tuple((n - 1) * job.spacing for n in shape), (-LAYER * job.spacing,) * len(shape)
        self.grid = dv.Grid(shape, extent=extent, origin=origin, dtype=np.float32)
        self.source = self._points("source", self.grid, job.source[None])
        self.source.data[:, 0] = job.wavelet / job.spacing ** len(shape)
        self.line = self._points("line", self.grid, job.receivers)
        materials = {name: np.pad(values, LAYER, "edge") for name, values in job.materials.items()}
        self.operator = dv.Operator(self._equations(**materials), subs=self.grid.spacing_map)
        self.restart()
        self._apply(2)
        self._tune()

    def _function(self, name, values, **options):
        function = dv.Function(name=name, grid=self.grid, space_order=ORDER, **options)
        function.data_with_halo[:] = np.pad(values, ORDER, "edge")
        return function

    def restart(self):
        for field in self.fields:
            field.data[:] = np.pad(self.job.ripple, LAYER)


class DevitoElastic(_Medium):
    """Every field is stepped in place, in one buffer. The traces are the pressures half a step after each sample."""

    def _equations(self, vp, vs, density):
        job, shared = self.job, {"grid": self.grid, "space_order": ORDER, "time_order": 1, "save": dv.Buffer(1)}
        v, s = dv.VectorTimeFunction(name="v", **shared), dv.TensorTimeFunction(name="s", **shared)
        self.fields, self.u = [*v, *s.values()], v[0]
        lam = self._function("lam", job.dt * density * (vp**2 - 2 * vs**2))
        mu = self._function("mu", job.dt * density * vs**2, avg_mode="safe_harmonic")
        lightness = self._function("b", job.dt / density, avg_mode="harmonic")
        kept = self._function("kept", 1 - sponge(vp.shape, job.spacing, vp) * job.dt)
        strain = dv.grad(v) + dv.grad(v).transpose(inner=False)
        normal = s.forward.diagonal()
        return [
            dv.Eq(s.forward, kept * (s + lam * dv.diag(dv.div(v)) + mu * strain)),
            *(self.source.inject(stress, expr=-job.dt * self.source) for stress in normal),
            dv.Eq(v.forward, kept * (v + lightness * dv.div(s.forward))),
            self.line.interpolate(-sum(normal) / len(normal)),
        ]

    def run(self):
        later = super().run()
        return (later + np.pad(later, ((0, 0), (1, 0)))[:, :-1]) / 2


class DevitoLossy(_Medium):
    """The standard linear solid of its examples. That is one relaxation, where libstencil has three."""

    def _equations(self, velocity, quality, density):
        job, shared = self.job, {"grid": self.grid, "space_order": ORDER}
        p = self.u = dv.TimeFunction(name="p", time_order=2, save=dv.Buffer(2), **shared)
        memory = dv.TimeFunction(name="memory", time_order=1, save=dv.Buffer(1), **shared)
        self.fields, rate = [p, memory], 2 * np.pi * job.frequency * job.dt
        courant = (velocity * job.dt) ** 2 * (1 + 1 / quality)
        stiffness, loss = self._function("stiffness", courant * density), self._function("loss", 2 / (quality + 1))
        lightness = self._function("b", 1 / density, avg_mode="harmonic")
        kept = self._function("kept", kept_share(velocity.shape, job.spacing, velocity, job.dt))
        push = stiffness * dv.div(lightness * dv.grad(p, shift=0.5), shift=-0.5)
        at_source = float(courant[tuple(np.round(job.source / job.spacing).astype(int) + LAYER)])
        return [
            dv.Eq(memory.forward, memory + rate * (push - memory)),
            dv.Eq(p.forward, p + kept * (p - p.backward + push - loss * memory.forward)),
            self.source.inject(p.forward, expr=self.source * at_source),
            self.line.interpolate(p),
        ]
