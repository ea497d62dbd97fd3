"""Picks the quick cases of a product of features."""

import itertools


def cover_pairs(cases, features):
    """A few of the cases, in which any two values of `features(*case)` meet if they do in any."""
    pairs = [set(itertools.combinations(enumerate(features(*case)), 2)) for case in cases]
    left, chosen = set().union(*pairs), []
    while left:
        best = max(range(len(cases)), key=lambda n: len(pairs[n] & left))
        chosen.append(cases[best])
        left -= pairs[best]
    return chosen
