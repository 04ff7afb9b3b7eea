"""Intervals and tests for an estimate that is close to normally distributed."""

import numpy as np
from scipy.special import ndtr, ndtri

from aki_dag.stats.resampling import LEVEL


def normal_interval(estimate: float, variance: float) -> tuple[float, float]:
    margin = float(ndtri((1 + LEVEL) / 2) * np.sqrt(variance))
    return estimate - margin, estimate + margin


def two_sided_p(estimate: float, variance: float) -> float:
    """Against a true value of 0. Without any variance there is no test, and the result is NaN."""
    return float(2 * ndtr(-abs(estimate) / np.sqrt(variance))) if variance > 0 else np.nan
