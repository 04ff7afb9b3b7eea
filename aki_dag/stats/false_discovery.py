"""Allowing for many tests at once."""

import numpy as np
from numpy.typing import ArrayLike

from aki_dag.stats.arrays import Floats


def q_values(p_values: ArrayLike) -> Floats:
    """Benjamini and Hochberg's. A test that could not be made is NaN, and does not count toward the others."""
    p = np.asarray(p_values, dtype=np.float64)
    made = np.flatnonzero(~np.isnan(p))
    largest_first = made[np.argsort(-p[made])]
    q = np.full(len(p), np.nan)
    q[largest_first] = np.minimum.accumulate(p[largest_first] * len(made) / np.arange(len(made), 0, -1))
    return q
