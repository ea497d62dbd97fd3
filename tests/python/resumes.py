"""Runs that are saved part of the way, and go on in another solver."""

import numpy as np


def add_points(problem, solver, round_):
    """As `play` does."""
    if not hasattr(problem, "program"):
        solver.add_sources(problem.sources[round_], problem.wavelets[round_])
        return [solver.add_receivers(problem.receivers[round_])]
    solver.add_sources(
        problem.sources[round_] + problem.origin, problem.wavelets[round_], field=problem.program.sourced[0]
    )
    return [solver.add_receivers(problem.receivers[round_] + problem.origin, field=problem.program.recorded[0])]


def finish(problem, solver, lines):
    solver.step(problem.steps[2] + 5)
    fields = np.array([field.read() for field in solver.fields.values()])
    return fields, np.concatenate([line.traces.ravel() for line in lines])


def save(problem, path, **options):
    """Saves a run whose points came at two times, and returns how it ends unbroken."""
    solver, lines = problem.create(**options), []
    for round_ in 0, 1:
        lines += add_points(problem, solver, round_)
        solver.step(problem.steps[round_])
    if problem.rewritten is not None:
        written = problem.program.written[0] if hasattr(problem, "program") else "u"
        solver.fields[written].write(problem.rewritten)
    solver.save(path)
    return finish(problem, solver, lines)


def resume(problem, path, **options):
    """The solver has taken steps of its own before it loads."""
    solver = problem.create(**options)
    lines = add_points(problem, solver, 0) + add_points(problem, solver, 1)
    solver.step(3)
    solver.load(path)
    assert solver.steps == sum(problem.steps[:2])
    return finish(problem, solver, lines)
