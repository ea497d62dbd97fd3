"""Seeded runs in float64, whose derivatives are checked against each other and against central differences."""

import numpy as np

import libstencil as st
import real_media
from problems import Problem
from random_stencils import Case


def inner(left, right):
    return sum(np.sum(np.conj(left[key]) * right[key]).real for key in left)


class Trial:
    """`make` gives a solver. Points are lists of options, and a group of sources goes by its place among the inputs."""

    def __init__(self, make, inputs, *, sources=(), receivers=(), tones=(), steps=11, lead=0, seed=0, fixed=None):
        self.make, self.sources, self.receivers, self.tones = make, sources, receivers, tones
        self.steps, self.lead, self.rng = steps, lead, np.random.default_rng([seed, 20])
        self.inputs = inputs | {place: np.asarray(group["wavelets"]) for place, group in enumerate(sources)}
        self.fixed = fixed or {}
        """For some inputs, a mask of the values that central differences leave alone."""
        self.written = None
        """The names of the fields that are outputs, unless all are."""

    def begin(self, inputs=None, **options):
        """A solver at the tape's start, and its keys of the inputs and the outputs."""
        solver, inputs = self.make(**options), self.inputs | (inputs or {})
        keys = {name: name for name in inputs}
        for place, group in enumerate(self.sources):
            keys[place] = solver.add_sources(**group | {"wavelets": inputs[place]})
        outputs = [solver.add_receivers(**group) for group in self.receivers]
        outputs += [solver.add_recorder("fourier", **sums) for sums in self.tones]
        named = {name: values for name, values in inputs.items() if isinstance(name, str)}
        for name in named.keys() & solver.fields.keys():
            solver.fields[name].write(self.inputs[name] if self.lead else named.pop(name))
        if self.lead:
            solver.step(self.lead)
            named = {name: values for name, values in named.items() if values is not self.inputs[name]}
        solver.set(**named)
        return solver, keys, outputs + (self.written or [name for name in solver.fields if name in inputs])

    def run(self, inputs):
        solver, _, outputs = self.begin(inputs)
        solver.step(self.steps)
        return dict(enumerate(self.read(solver, output) for output in outputs))

    def read(self, solver, output):
        if isinstance(output, str):
            return solver.fields[output].read()
        return output.values if isinstance(output, st.Recorder) else output.traces[:, self.lead :]

    def draw_seeds(self, solver, outputs):
        """Each makes its output count alike."""
        rng, seeds = np.random.default_rng(5), []
        for values in (self.read(solver, output) for output in outputs):
            noise = rng.normal(size=(2, *values.shape))
            noise = noise[0] + 1j * noise[1] if np.iscomplexobj(values) else noise[0]
            seeds.append(noise / (np.abs(values).max(initial=0) or 1))
        return dict(zip(outputs, seeds, strict=True))

    def draw_changes(self):
        changes = {name: values * self.rng.uniform(-1, 1, np.shape(values)) for name, values in self.inputs.items()}
        return {name: np.where(self.fixed.get(name, False), 0, change) for name, change in changes.items()}

    def gradient(self, memory=None, **options):
        solver, keys, outputs = self.begin(**options)
        self.tape = solver.record(self.steps, memory)
        found = self.tape.gradient(self.draw_seeds(solver, outputs), keys.values())
        return dict(zip(keys, found.values(), strict=True))

    def check(self, **options):
        solver, keys, outputs = self.begin(**options)
        tape = solver.record(self.steps)
        seeds, changes = self.draw_seeds(solver, outputs), self.draw_changes()
        gradient = tape.gradient(seeds, keys.values())
        assert [values.shape for values in gradient.values()] == [np.shape(v) for v in self.inputs.values()]
        shares = {name: np.sum(gradient[keys[name]] * changes[name]) for name in keys}
        sizes = {name: np.sum(np.abs(gradient[keys[name]] * changes[name])) for name in keys}
        tangent = tape.tangent({keys[name]: changes[name] for name in keys}, outputs)
        mismatch = abs(inner(seeds, tangent) - sum(shares.values()))
        assert mismatch <= 1e-11 * sum(sizes.values()), "the dot test"
        weights = dict(enumerate(seeds.values()))
        for name in keys:
            # What was given before the tape has had effects that are not on it.
            if self.lead and (not isinstance(name, str) or name in solver.fields):
                continue
            ends = (self.run({name: self.inputs[name] + step * changes[name]}) for step in (1e-6, -1e-6))
            slope = (inner(weights, next(ends)) - inner(weights, next(ends))) / 2e-6
            assert abs(slope - shares[name]) <= 1e-6 * sizes[name] + 2e-8, f"{name}: {shares[name]} for {slope}"


def pin_corners(values, largest):
    """Layers follow the fastest cell, and their damping has no derivative. Returns the mask of those cells."""
    corners = np.zeros(values.shape, bool)
    corners[np.ix_(*[[0, -1]] * values.ndim)] = True
    values[corners] = largest
    return corners


def of_family(family, seed, **options):
    problem = Problem(family, seed, longest={1: [60], 2: [20, 40], 3: [9, 9, 20]}[family.ndim])
    lead, given = 3 * (seed % 3 == 2), problem.inputs
    names = "conductivity", "capacity", "source", "velocity", *(() if lead else ("power", "previous"))
    inputs = {name: given[name] for name in names if given.get(name) is not None} | {"u": problem.start}
    fixed = {"velocity": pin_corners(given["velocity"], 2.01)} if family.layered else {}
    sources = [{"positions": p, "wavelets": w} for p, w in zip(problem.sources, problem.wavelets, strict=True)]
    receivers = [{"positions": positions} for positions in problem.receivers[:2]]
    options |= {"sources": sources[:2], "receivers": receivers, "lead": lead, "seed": seed, "fixed": fixed}
    return Trial(problem.create, inputs, **options)


def of_program(program, seed, **options):
    case, lead = Case(program, seed, longest={1: [50], 2: [14, 30], 3: [7, 7, 14]}[program.ndim]), 2 * (seed % 3 == 2)
    code = " ".join(map(" ".join, program.stages))
    inputs = {"gain": case.gains[0]} | case.starts
    inputs |= {f"{name}_prev": past for name, past in case.previous.items() if f"{name}_prev" in code and not lead}
    sources = [
        {"positions": case.sources[n] + case.origin, "wavelets": case.wavelets[n], "field": name}
        for n, name in enumerate(program.sourced)
    ]
    receivers = [{"positions": case.receivers[0] + case.origin, "field": name} for name in program.written[:2]]
    trial = Trial(case.create, inputs, sources=sources, receivers=receivers, lead=lead, seed=seed, steps=6, **options)
    trial.written = program.written
    return trial


def of_medium(kind, seed, **options):
    problem = real_media.Problem(kind, seed, {1: [40], 2: [18, 26], 3: [9, 9, 14]}[kind.ndim])
    (a, b, c), (driven, other) = problem.materials, real_media.NAMES[kind.equation]
    fixed = {}
    if kind.layered:
        fixed = dict.fromkeys(("vp", "velocity", "permittivity", "permeability"), pin_corners(c, 1.5))
        for values in a, b:
            pin_corners(values, 0.99 if kind.equation == "maxwell" else 2.01)
    loss = {"quality": 10 * c} if kind.lossy else {}
    inputs = {
        "elastic": {"vp": a, "vs": a * (c > 1.1) / 2, "density": b, **loss},
        "maxwell": {"permittivity": a, "permeability": b, "conductivity": 1e-4 * c},
        "acoustic": {"velocity": a * (c > 1.02), "density": b, **loss},
        "leapfrog": {"c": a},
        "stencil": {"k": a},
    }[kind.equation] | {name: problem.rng.normal(size=problem.shape) for name in (driven, other)}
    extra = {"elastic": ["pressure"], "maxwell": ["h1"]}.get(kind.equation, [])
    sources = [{"positions": problem.points[0], "wavelets": problem.wavelets, "field": f} for f in (driven, *extra)]
    receivers = [{"positions": problem.points[1], "field": name} for name in (driven, other, *extra)]
    dt = problem._make(st.Grid(problem.shape)).dt
    tones = [{"field": other, "box": problem.box, "frequencies": [0.1 / dt], "start": 2}]
    step = {} if kind.equation in ("leapfrog", "stencil") else {"dt": 0.9 * dt}

    def make(grid=st.Grid, **more):
        return problem._make(grid(problem.shape), **step, **more)

    options |= {"sources": sources, "receivers": receivers, "tones": tones, "seed": seed, "fixed": fixed}
    trial = Trial(make, inputs, lead=3 * (seed % 3 == 2), **options)
    trial.written = list({driven, other})
    return trial


def assert_same(found, expected, note=""):
    for name, values in expected.items():
        np.testing.assert_array_equal(found[name], values, err_msg=f"{name} {note}")
