"""DeLong's variance of the AUROC and of a difference between two, in O(n log n)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from aki_dag.stats.arrays import Floats, as_predictions, ratio
from aki_dag.stats.normal import normal_interval, two_sided_p


@dataclass(frozen=True)
class Placements:
    """For each event and each non-event, the share of its pairs that are in the right order. A tie counts half."""

    events: Floats
    others: Floats

    @property
    def estimate(self) -> float:
        return float(ratio(self.events.sum(), len(self.events)))

    @property
    def variance(self) -> float:
        """NaN with fewer than two of either outcome."""
        if min(len(self.events), len(self.others)) < 2:
            return np.nan
        return float(sum(side.var(ddof=1) / len(side) for side in (self.events, self.others)))

    def __sub__(self, other: Self) -> Self:
        """Row by row, so the variance of the result allows for the covariance of two models."""
        return type(self)(self.events - other.events, self.others - other.others)


def placements(outcome: ArrayLike, risk: ArrayLike) -> Placements:
    event, risks = as_predictions(outcome, risk)
    events, others = risks[event], risks[~event]
    return Placements(_share_below(events, others), 1 - _share_below(others, events))


def auroc_interval(outcome: ArrayLike, risk: ArrayLike) -> tuple[float, float, float]:
    """Estimate, lower and upper, cut off at 0 and 1."""
    placed = placements(outcome, risk)
    lower, upper = np.clip(normal_interval(placed.estimate, placed.variance), 0, 1)
    return placed.estimate, float(lower), float(upper)


def paired_test(outcome: ArrayLike, risk: ArrayLike, reference: ArrayLike) -> dict[str, float]:
    """The AUROC of `risk` minus that of `reference` on the same rows: estimate, lower, upper and p_value."""
    difference = placements(outcome, risk) - placements(outcome, reference)
    estimate, variance = difference.estimate, difference.variance
    lower, upper = np.clip(normal_interval(estimate, variance), -1, 1)
    return {
        "estimate": estimate,
        "lower": float(lower),
        "upper": float(upper),
        "p_value": two_sided_p(estimate, variance),
    }


def _share_below(values: Floats, among: Floats) -> Floats:
    ordered = np.sort(among)
    twice_below = np.searchsorted(ordered, values, side="left") + np.searchsorted(ordered, values, side="right")
    return ratio(twice_below, 2 * len(ordered))
