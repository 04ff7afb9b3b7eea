"""Two-sided tests of a difference between two independent groups. Missing values are left out."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, softmax

from aki_dag.stats.arrays import Floats, as_outcome, observed
from aki_dag.stats.normal import two_sided_p

LEAST_EXPECTED = 5
"""With a smaller expected count in any cell, Fisher's test replaces the chi-square test."""


def mann_whitney(first: ArrayLike, second: ArrayLike) -> float:
    """The p-value by the normal approximation, corrected for ties and continuity. NaN if nothing can differ."""
    ours, theirs = observed(first), observed(second)
    if not (len(ours) and len(theirs)):
        return np.nan
    _, level_of, counts = np.unique(np.concatenate([ours, theirs]), return_inverse=True, return_counts=True)
    tied, n = counts.astype(np.float64), float(len(level_of))
    midranks = np.cumsum(tied) - (tied - 1) / 2
    excess = midranks[level_of[: len(ours)]].sum() - len(ours) * (n + 1) / 2
    variance = len(ours) * len(theirs) / 12 * (n**3 - (tied**3).sum()) / (n * (n - 1))
    return two_sided_p(max(abs(excess) - 0.5, 0), variance if len(tied) > 1 else 0)


def chi_square_or_fisher(first: ArrayLike, second: ArrayLike) -> tuple[str, float]:
    """For values of 0 and 1: the name of the test that suits the counts, and its p-value. NaN if nothing can differ."""
    table = np.array([np.bincount(as_outcome(observed(group)), minlength=2) for group in (first, second)], dtype=float)
    sizes, totals, n = table.sum(axis=1), table.sum(axis=0), table.sum()
    if not (sizes.all() and totals.all()):
        return "fisher", np.nan
    expected = np.outer(sizes, totals) / n
    if expected.min() < LEAST_EXPECTED:
        return "fisher", _fisher(int(table[0, 1]), sizes, totals[1])
    # With one degree of freedom, Pearson's statistic is the square of a standard normal one.
    return "chi_square", two_sided_p(float(np.sqrt(((table - expected) ** 2 / expected).sum())), 1)


def _fisher(seen: int, sizes: Floats, ones: float) -> float:
    """The chance of any table with these margins that is no more likely than the one with `seen` ones in group one."""
    first = np.arange(max(0, ones - sizes[1]), min(ones, sizes[0]) + 1)
    cells = np.array([first, sizes[0] - first, ones - first, sizes[1] - ones + first])
    chances = softmax(-gammaln(cells + 1).sum(axis=0))
    # The margin keeps a table that is as likely, but for rounding.
    return float(min(1, chances[chances <= chances[first == seen] * (1 + 1e-7)].sum()))
