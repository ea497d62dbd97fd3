"""Picks the quick cases of a product of features."""

import itertools

import pytest


def cover_pairs(cases, features):
    """Marks the cases as slow but for a few, in which any two values of `features(*case)` meet if they do in any."""
    pairs = [set(itertools.combinations(enumerate(features(*case)), 2)) for case in cases]
    left, quick = set().union(*pairs), set()
    while left:
        best = max(range(len(cases)), key=lambda n: len(pairs[n] & left))
        quick.add(best)
        left -= pairs[best]
    return [pytest.param(*case, marks=[] if n in quick else [pytest.mark.slow]) for n, case in enumerate(cases)]
