"""Holds the march to the bits of pointwise, on odd shapes with every kind of side, in few compilations.

As a program, it takes a case's name. gpu_compilers.py runs it on Mesa.
"""

import sys

import numpy as np

import libstencil as st
from problems import Family, Problem
from test_march import assert_marches_alike, draw_walls


def shots():
    family = Family(3, "float32", 2, layered=(1,), equal_spacing=True)
    problems = [Problem(family, seed) for seed in range(40)]
    problems = [problem for problem in problems if problem.shape[-1] >= 16 and problem.shape[-1] % 4][:12]
    kinds = {type(side) for problem in problems for pair in problem.sides for side in pair}
    assert kinds == {st.Fixed, st.Dirichlet, st.Neumann, st.Robin, st.Periodic, st.FreeSurface, st.Absorbing}
    for problem in problems:
        results = problem.solve(schedule="march", tiling=st.Tiling(block=(5, 4, 16)), merged=True)
        for ours, plain in zip(results, problem.solve(schedule="pointwise"), strict=True):
            assert ours.tobytes() == plain.tobytes()


def heat():
    for seed, shape in enumerate([(31, 71), (29, 77), (33, 94)]):

        def make(shape=shape, seed=seed, **options):
            rng = np.random.default_rng(seed)
            u = st.Field(st.Grid(shape), rng.uniform(0, 1, shape), boundary=draw_walls(rng, shape, (), slope=0))
            return st.Heat(u, diffusivity=1, **options)

        assert "stencil_edges_0" in assert_marches_alike(make, st.Tiling(steps=2, block=(7, 24)), (6, 1))


if __name__ == "__main__":
    assert st.Context().devices[0].kind == "gpu"
    globals()[sys.argv[1]]()
