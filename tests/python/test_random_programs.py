"""The front end against the host's C compiler: the same values, the same faults, and no reach that is too short."""

import re

import numpy as np
import pytest

import libstencil as st
from random_programs import KERNEL_MACROS, PREAMBLE, SHAPE, Writer, join, run_on_host

SNIPPETS = 24
# What the front end may refuse although C takes it: a fault that is certain.
CERTAIN = r"divides a whole number by zero|past the end of the array|before the start of the array"


def make_fields(seed):
    rng, grid = np.random.default_rng(seed), st.Grid(SHAPE)
    values = {
        "m": (rng.integers(-4, 9, SHAPE), "int32"),
        "a": (rng.integers(-80, 80, SHAPE) / 8, "float64"),
        "b": (rng.integers(0, 256, SHAPE), "uint8"),
        "n": (0, "int32"),
        "r": (0, "float64"),
    }
    return {name: st.Field(grid, start, dtype=dtype, boundary=st.Periodic()) for name, (start, dtype) in values.items()}


def objection(snippet, fields, **options):
    """What the front end has against a snippet. A second stage that it must refuse saves the compilation."""
    with pytest.raises(st.Error) as caught:
        st.Stencil([snippet, "?"], fields=fields, preamble=KERNEL_MACROS + PREAMBLE, **options)
    return None if "of stage 1" in str(caught.value) else str(caught.value)


def draw_snippets(seed, fields):
    drawn = [Writer(seed, number).snippet() for number in range(SNIPPETS)]
    objections = [objection(snippet, fields) for snippet in drawn]
    assert all(re.search(CERTAIN, text) for text in objections if text), objections
    assert objections.count(None) >= SNIPPETS // 2
    return [snippet for snippet, text in zip(drawn, objections, strict=True) if not text]


@pytest.mark.parametrize(
    "seed",
    [0, *(pytest.param(seed, marks=pytest.mark.slow if seed < 5 else pytest.mark.full) for seed in range(1, 60))],
)
def test_random_c_does_what_it_does_on_the_host(seed, tmp_path):
    fields = make_fields(seed)
    snippets = draw_snippets(seed, fields)
    outcomes = run_on_host(snippets, *(fields[name].read() for name in "mab"), tmp_path)
    schedule = "wavefront" if seed % 4 == 1 else "pointwise"
    rule = st.Stencil(
        join(snippets), fields=fields, params={"which": 0}, preamble=KERNEL_MACROS + PREAMBLE, schedule=schedule
    )
    for which, (snippet, host) in enumerate(zip(snippets, outcomes, strict=True)):
        assert "beyond the stated radius" in objection(snippet, fields, radius=host.reach - 1), snippet
        rule.set(which=which)
        if host.faulty_lines:
            with pytest.raises(st.Error, match=r"divided by zero|outside its array") as caught:
                rule.step(1)
            assert int(str(caught.value).split()[1]) in host.faulty_lines, snippet
        else:
            rule.step(1)
            np.testing.assert_array_equal(fields["n"].read(), host.whole, err_msg=snippet)
            np.testing.assert_array_equal(fields["r"].read(), host.real, err_msg=snippet)
