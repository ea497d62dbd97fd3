"""Checks that hold on any split, for devices and ranks alike. Each takes a team, which makes the grids."""

import functools
import itertools
import math

import numpy as np
import pytest

import derivatives
import libstencil as st
import plain_heat
import random_flows
import real_media
import resumes
import surveys
from problems import Family, Problem
from random_stencils import Case, Program

FAMILIES = [
    Family(2, "float32"),
    Family(2, "float32", 8, equal_spacing=True, layered=(0, 1)),
    Family(1, "float64", 10),
    Family(3, "float32", 2, layered=(1,)),
    Family(2, "float16", 8, equal_spacing=True, layered=(0,)),
    Family(2, "float16"),
    Family(2, "float32", 8, equal_spacing=True, layered=(0, 1), time_order=4),
]
MORE_FAMILIES = [
    Family(3, "float64"),
    Family(3, "float64", 4, layered=(0, 1, 2)),
    Family(2, "float64", 6, varying=False),
    Family(2, "float16", 4, layered=(1,), time_order=4),
]


def draw_counts(rng, shape, count, reach, whole=()):
    """Each part's cells along each axis, or None if `count` parts do not fit."""
    fitting = [
        parts
        for parts in itertools.product(range(1, count + 1), repeat=len(shape))
        if math.prod(parts) == count
        and all(n == 1 or (n * reach <= shape[axis] and axis not in whole) for axis, n in enumerate(parts))
    ]
    if not fitting:
        return None
    pairs = zip(shape, fitting[rng.integers(len(fitting))], strict=True)
    return [
        [cells] if n == 1 else reach + rng.multinomial(cells - n * reach, rng.dirichlet([1] * n)) for cells, n in pairs
    ]


class Devices:
    rank = 0

    def __init__(self, devices):
        self.count, self.grid = len(devices), functools.partial(st.Grid, context=st.Context(devices=devices))

    def cut(self, counts, _):
        slabs = [cells for cells in counts if len(cells) > 1]
        shares = slabs[0] if len(slabs) == 1 else None
        return functools.partial(self.grid, parts=[len(cells) for cells in counts], shares=shares)


class Ranks:
    def __init__(self, comm):
        self.comm, self.rank, self.count = comm, comm.rank, comm.size
        self.grid = functools.partial(st.Grid, comm=comm)

    def cut(self, counts, rng):
        """Boxes of a host's own, in any order."""
        boxes = list(itertools.product(*(itertools.pairwise([0, *np.cumsum(cells)]) for cells in counts)))
        return functools.partial(self.grid, box=boxes[rng.permutation(self.count)[self.rank]])


def assert_same(found, expected, note):
    """Fields to the bit, and traces to rounding."""
    np.testing.assert_array_equal(found[0], expected[0], err_msg=note)
    assert found[0].tobytes() == expected[0].tobytes(), note
    rounding = 30 * np.finfo(expected[1].dtype).eps * np.abs(expected[1]).max(initial=1)
    np.testing.assert_allclose(found[1], expected[1], rtol=0, atol=rounding, err_msg=note)


def split_problems(team, make, reach, wanted, whole=lambda _: ()):
    """The first seeds' problems that the team can split, each with a maker of its grid."""
    for seed in range(200):
        problem = make(seed)
        counts = draw_counts(problem.rng, problem.shape, team.count, reach, whole(problem))
        if counts:
            yield problem, team.cut(counts, problem.rng), f"seed {seed}, cut into {counts}"
            if (wanted := wanted - 1) == 0:
                return
    raise AssertionError("too few problems can be split")


def check_family(team, family, wanted=10, **options):
    make = functools.partial(Problem, family, longest={1: [120], 2: [45, 90], 3: [14, 14, 40]}[family.ndim])
    reach = (family.order or 2) * family.time_order // 4
    for problem, grid, note in split_problems(team, make, reach, family.afford(wanted)):
        tiling = problem.draw_tiling() if not options and problem.rng.random() < 0.5 else None
        assert_same(problem.solve(grid=grid, tiling=tiling, **options), problem.solve(merged=True), f"{family}, {note}")


def check_program(team, program, wanted=6, **options):
    def mixed_axes(case):
        periodic = np.array([[isinstance(low, st.Periodic) for low, _ in sides] for sides in case.boundaries.values()])
        spread = periodic[[name not in program.central for name in case.boundaries]]
        surface = [
            any(isinstance(side, st.FreeSurface) for sides in case.boundaries.values() for side in sides[axis])
            for axis in range(program.ndim)
        ]
        return np.flatnonzero(periodic.any(0) & (~spread.all(0) | surface))

    reach = program.radius * len(program.stages)
    for case, grid, note in split_problems(team, functools.partial(Case, program), reach, wanted, mixed_axes):
        assert_same(case.solve(grid=grid, **options), case.solve(merged=True), f"{program.stages}, {note}")


def check_models(team):
    for family in FAMILIES:
        check_family(team, family)


def check_stencils(team):
    for seed in 0, 2, 3:
        check_program(team, Program(seed))


def shoot(grid, sources, steps=60, **options):
    wave = st.Wave(st.Field(grid, boundary=st.Absorbing(6)), velocity=np.ones(grid.shape), **options)
    wave.add_sources(sources, st.ricker(0.1, wave.dt, steps))
    line = wave.add_receivers([(1, 2.5), (5.5, 5)])
    wave.step(steps)
    return wave.field.read(), line.traces


def check_sources_on_cuts_and_in_a_corner(team):
    for sources in [(20, 20), (19.5, 19.5)], [(0, 0)]:
        expected = shoot(st.Grid((40, 40)), sources)
        assert abs(expected[1]).max() > 1e-3
        assert_same(shoot(team.grid((40, 40)), sources), expected, str(sources))


def check_formulas_and_boxes(team):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-50, 50, (2, 21, 37)).astype("float32")
    for parts in (team.count, 1), (1, team.count):
        grid = team.grid(a.shape, origin=(3, -4), parts=parts)
        u, v = st.Field(grid, a), st.Field(grid, b[grid.local_box], dtype="float16")
        st.Heat(u, diffusivity=1)
        assert (u.sum(), u.min(), u.max(), v.max()) == (a.sum(), a.min(), a.max(), b.max())
        assert (u.mean(), u.norm()) == pytest.approx((a.mean(), np.linalg.norm(a)))
        fields = {"a": u, "b": v}
        assert st.reduce("a * b", fields=fields) == (a * b).sum()
        assert st.reduce("a - b", combine="fmin(x, y)", identity=np.inf, fields=fields) == (a - b).min()
        np.testing.assert_array_equal(st.where("a > b", fields=fields), np.argwhere(a > b))
        st.map(v, "a + coord(0) * coord(1)", fields={"a": u})
        expected = a + math.prod(grid.coordinates())
        np.testing.assert_array_equal(v, expected)
        np.testing.assert_array_equal(st.Field(grid, v).read(box=grid.local_box), expected[grid.local_box])
        u.write(math.prod(grid.coordinates(box=grid.local_box)), box=grid.local_box)
        np.testing.assert_array_equal(u, expected - a)
        u.write(np.where(a == a[-1, -1], np.nan, a))
        assert np.isnan([u.min(), u.max(), u.sum()]).all()


def check_changes_between_steps(team):
    """Two solvers with unlike halos take turns on one field."""

    def run(grid):
        rng, own = np.random.default_rng(1), grid.local_box
        start, k, other = rng.uniform(0.5, 1, (3, *grid.shape))
        u = st.Field(grid, start, boundary=[st.Dirichlet(rng.random(30)), st.Periodic()])
        heat = st.Heat(u, conductivity=k[own], capacity=st.Field(grid, other), check_every=4)
        wave = st.Wave(u, velocity=k[own], order=6)
        results = [heat.dt, wave.dt]
        for solver, inputs in (heat, {"conductivity": k / 2}), (wave, {"velocity": 0.7, "previous": other[own]}):
            heat.step(3)
            wave.step(2)
            u.set_boundary(st.Dirichlet(2), axis=0, side="high")
            solver.set(**inputs)
            results += [taken.values for taken in solver.snapshots(7, every=3, box=np.s_[5:44, 2:29])]
            solver.reset()
            solver.step(1)
            u.write(start[own], box=own)
            solver.step(1)
        return [*results, heat.run_until(tolerance=0.02, max_steps=500, every=5).steps, u.read()]

    for found, expected in zip(run(team.grid((50, 30))), run(st.Grid((50, 30))), strict=True):
        np.testing.assert_array_equal(found, expected)


def check_refusals_change_nothing(team):
    grid = team.grid((40, 12), parts=(team.count, 1))
    u, values = st.Field(grid, 1), np.ones(grid.shape)
    heat = st.Heat(u, diffusivity=values)
    for bad, words in (np.nan, r"diffusivity is nan at \(38, 3\)"), (9, r"unstable.* at \(38, 3\)"):
        values[38, 3] = bad
        with pytest.raises(ValueError, match=words):
            heat.set(diffusivity=values[grid.local_box] * 0.9)
    values[38, 3] = 1e300
    with pytest.raises(ValueError, match="too large for float32"):
        u.write(2 * values)
    plain = st.Heat(st.Field(st.Grid(grid.shape), 1), diffusivity=np.ones(grid.shape))
    for solver in heat, plain:
        solver.step(9)
    np.testing.assert_array_equal(u, plain.field)
    heat.step(10**9, progress=lambda *_: team.rank < team.count - 1 and isinstance(team, Ranks))
    assert 9 < heat.steps < 10**9
    u.write(np.where(values > 1, np.inf, 1))
    heat.check_every = 1
    with pytest.raises(st.NotFiniteError):
        heat.step(1)


def check_surveys(team):
    problem = surveys.Problem(1, 2, shots=5, steps=60)
    plain = problem.survey()
    problem.grid = team.grid(problem.shape, spacing=problem.spacing)
    shared, velocity, data = problem.survey(), problem.velocity, problem.noise(plain)
    assert surveys.flat(shared.model(velocity)).tobytes() == surveys.flat(plain.model(velocity)).tobytes()
    field = st.Field(problem.grid, velocity, dtype="float64")
    assert surveys.flat(shared.model(field)).tobytes() == surveys.flat(plain.model(velocity)).tobytes()
    written = []
    shared.model(velocity, write=lambda shot, _: written.append(shot))
    assert written == list(range(team.rank, 5, team.count if isinstance(team, Ranks) else 1))
    lights = np.empty((2, *problem.shape))
    found, expected = (
        s.gradient(velocity, iter(data), illumination=light) for s, light in zip((shared, plain), lights, strict=True)
    )
    assert found[0] == pytest.approx(expected[0], rel=1e-12)
    assert max(surveys.rms_error(found[1], expected[1]), surveys.rms_error(*lights)) < 1e-6
    assert shared.gradient(velocity, data.__getitem__)[1].tobytes() == found[1].tobytes()
    data[3][0, 0] = np.nan
    with pytest.raises(ValueError, match="the data of shot 3 is nan"):
        shared.migrate(velocity, data)
    with pytest.raises(ValueError, match="the data of shot 1 has shape"):
        shared.migrate(velocity, lambda shot: data[shot][:, int(shot == 1) :])
    with pytest.raises((ZeroDivisionError, st.ArgumentError), match="division by zero"):
        shared.gradient(velocity, misfit=lambda shot, traces: (1 / (shot - 1), traces))
    assert surveys.rms_error(*(s.kirchhoff(velocity, data[:3], shots=[0, 1, 2]) for s in (shared, plain))) < 1e-6


def check_derivatives(team, draw=derivatives.of_family, kind=Family(2, "float64", 4, layered=(0,)), seeds=(0,)):  # noqa: B008
    """Sums over the cells are taken part by part, and so differ by rounding."""
    for seed in seeds:
        trial = draw(kind, seed)
        shape = trial.make().grid.shape
        parts = [team.count if axis == seed % len(shape) else 1 for axis in range(len(shape))]
        grid = functools.partial(team.grid, parts=parts)
        found = trial.gradient(grid=grid)
        derivatives.assert_same(trial.gradient(grid=grid), found)
        for name, values in trial.gradient().items():
            np.testing.assert_allclose(found[name], values, 0, 1e-12 * np.abs(values).max(initial=0), err_msg=str(name))
        trial.check(grid=grid)


def check_surveys_in_windows(team):
    line = surveys.Line(steps=60)
    line.options = {"boundary": [st.Absorbing(5), (st.FreeSurface(), st.Absorbing(6))], "order": 4, "window": 60}
    plain = line.survey()
    line.grid = team.grid(line.shape, spacing=line.spacing)
    shared, data, field = line.survey(), line.noise(plain), st.Field(line.grid, line.velocity, dtype="float64")
    for survey in plain, shared:
        survey.set_wavelet(st.ricker(45, line.dt, 70))
    for shots in [1], None:
        assert np.array_equal(shared.model(field, shots=shots), plain.model(line.velocity, shots=shots))
    for call, options in (
        ("migrate", {"offsets": [0, 70, 200], "lags": 2, "band": (0, 0, 40, 80)}),
        ("estimate_wavelet", {}),
        ("estimate_wavelet", {"each": True}),
    ):
        assert surveys.rms_error(*(getattr(s, call)(line.velocity, data, **options) for s in (shared, plain))) < 1e-6


def check_surveys_of_solids(team):
    medium = surveys.Medium("elastic")
    plain = medium.survey(window=60)
    medium.grid = team.grid(medium.shape, spacing=medium.spacing)
    shared, moved = medium.survey(window=60), medium.moved("vs", 0.01)
    data = shared.model(moved)
    assert np.array_equal(data, plain.model(moved))
    found, expected = (survey.gradient(medium.materials, iter(data)) for survey in (shared, plain))
    assert found[0] == pytest.approx(expected[0], rel=1e-12, abs=0)
    assert all(surveys.rms_error(found[1][name], own) < 1e-12 for name, own in expected[1].items())
    moved["vs"][50, 3] = 2900
    with pytest.raises(ValueError, match="vs is 2900"):
        shared.gradient(moved, data)


def check_pictures(team):
    values = np.arange(40 * 30).reshape(40, 30)
    split, whole = (st.Field(grid((40, 30)), values) for grid in (team.grid, st.Grid))
    for wish in ({}, {"width": 5}, {"box": np.s_[:3, :3]}):
        np.testing.assert_allclose(split.render(**wish), whole.render(**wish), atol=3)


def check_steady_and_implicit_heat(team):
    """The groups of multigrid stop at cuts, so results agree to the tolerance and not to the bit."""

    def solve(problem, grid):
        heat = problem.solver(grid=grid(problem.shape, spacing=problem.spacing))
        heat.add_heater(1e3 * problem.options["source"] * (problem.options["source"] > 290), power=np.ones(50))
        cells = np.argwhere(~problem.fixed)[::97] * problem.spacing
        cells[0, -1] = -problem.spacing[-1] / 2 * (not problem.fixed[(0,) * len(problem.shape)])
        probes = heat.add_receivers(cells)
        heat.advance(100 * heat.dt, tolerance=0.3)
        early = heat.field.read(), probes.traces[:, 0]
        assert heat.steady().steps < 70
        by_source = heat.steady_gradient(problem.start, "source")["source"]
        return early, (heat.field.read(), heat.probe(cells), heat.flow(0, "high"), heat.flux()[0].read(), by_source)

    def make(seed):
        problem = plain_heat.random_problem(seed, shape=[(150,), (330, 270), (21, 14, 19)][seed % 3])
        problem.rng = np.random.default_rng(seed)
        return problem

    for problem, grid, note in split_problems(team, make, 1, 4):
        (early, steady), (whole_early, whole_steady) = solve(problem, grid), solve(problem, st.Grid)
        np.testing.assert_allclose(early[0], whole_early[0], rtol=0, atol=0.3, err_msg=note)
        for found, expected in zip((early[1], *steady), (whole_early[1], *whole_steady), strict=True):
            np.testing.assert_allclose(found, expected, rtol=0, atol=2e-6 * np.abs(expected).max(), err_msg=note)

    # Rows that only conduct along themselves each keep their heat, across any cut.
    start = np.random.default_rng(0).uniform(280, 320, (24, 30))
    for axis in range(2):
        u = st.Field(team.grid(start.shape), start, boundary=st.Neumann(0))
        assert st.Heat(u, axis_conductivity=np.eye(2)[axis], capacity=1).steady()
        np.testing.assert_allclose(u.read(), start.mean(axis, keepdims=True) + 0 * start, rtol=2e-7)


CHECKS = [
    check_steady_and_implicit_heat,
    check_pictures,
    check_models,
    check_stencils,
    check_sources_on_cuts_and_in_a_corner,
    check_formulas_and_boxes,
    check_changes_between_steps,
    check_refusals_change_nothing,
    check_surveys,
    check_surveys_in_windows,
]


def check_flow(team, family, folder, wanted=4, **options):
    """A split run goes on from a checkpoint of one device's, and writes the same file."""
    for flow, grid, note in split_problems(
        team, functools.partial(random_flows.Flow, family), 3 if family.heat else 1, wanted
    ):
        shared, own = folder / "shared", folder / f"own{team.rank}"
        whole = flow.solve(own)
        assert_same(flow.solve(shared, grid=grid, **options), whole, f"{family}, {note}")
        assert shared.read_bytes() == own.read_bytes(), note
        assert_same(flow.resume(folder / "own0", grid=grid, **options), whole, note)


def check_fluids(team, folder):
    for family in random_flows.QUICK[:3]:
        check_flow(team, family, folder)


def check_checkpoints(team, folder):
    """Every part saves to one file, and each rank has a file of its own for the runs on one device."""
    for family in FAMILIES[1:5]:
        for problem, grid, note in split_problems(
            team, functools.partial(Problem, family), (family.order or 2) // 2, 3
        ):
            shared, own = folder / "shared", folder / f"own{team.rank}"
            unbroken = resumes.save(problem, own)
            assert_same(resumes.save(problem, shared, grid=grid), unbroken, note)
            assert_same(resumes.resume(problem, shared), unbroken, note)
            assert_same(resumes.resume(problem, folder / "own0", grid=grid), unbroken, note)


def check_media(team, folder, kinds=real_media.KINDS[:4]):
    """A split run gives one device's bits, also from that one's checkpoint."""
    for kind in kinds:
        for problem, grid, note in split_problems(team, functools.partial(real_media.Problem, kind), 2 * kind.order, 5):
            whole = problem.solve(save=folder / f"own{team.rank}")
            assert_same(problem.solve(grid=grid), whole, f"{kind}, {note}")
            problem.forget_widths()
            assert_same(problem.solve(grid=grid, load=folder / "own0"), whole, f"{kind}, {note}")
