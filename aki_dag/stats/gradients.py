"""The derivative of each weighted metric by each row's weight."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from aki_dag.stats.arrays import Flags, Floats, ratio
from aki_dag.stats.calibration import logit

SHARES = ("event_rate", "mean_risk", "auroc", "brier")
"""The metrics that lie between 0 and 1."""
METRICS = (*SHARES, "calibration_in_the_large", "calibration_intercept", "calibration_slope")


def gradients(event: Flags, risk: Floats, weights: Floats, estimates: Mapping[str, float]) -> Floats:
    """A column for each of METRICS, whose weighted values are `estimates`. An undefined metric's column is 0."""
    total, x = weights.sum(), logit(risk)
    events = weights @ event
    level = expit(estimates["calibration_in_the_large"] + x)
    fitted = expit(estimates["calibration_intercept"] + estimates["calibration_slope"] * x)
    information = weights * fitted * (1 - fitted)
    centre = ratio(information @ x, information.sum())
    slope = ratio((event - fitted) * (x - centre), information @ (x - centre) ** 2)
    columns = {
        "event_rate": (event - estimates["event_rate"]) / total,
        "mean_risk": (risk - estimates["mean_risk"]) / total,
        "auroc": ratio(_placements(event, risk, weights) - estimates["auroc"], np.where(event, events, total - events)),
        "brier": ((event - risk) ** 2 - estimates["brier"]) / total,
        "calibration_in_the_large": ratio(event - level, weights @ (level * (1 - level))),
        "calibration_intercept": ratio(event - fitted, information.sum()) - centre * slope,
        "calibration_slope": slope,
    }
    stacked = np.column_stack([columns[metric] for metric in METRICS])
    return np.where(np.isfinite(stacked), stacked, 0)


def _placements(event: Flags, risk: Floats, weights: Floats) -> Floats:
    """The weighted share of the other outcome's rows with which each row is in the right order. A tie counts half."""
    _, step = np.unique(risk, return_inverse=True)
    events, others = (np.bincount(step, weights * member) for member in (event, ~event))
    events_below, others_below = (ratio(np.cumsum(at) - at / 2, at.sum()) for at in (events, others))
    return np.where(event, others_below[step], 1 - events_below[step])
