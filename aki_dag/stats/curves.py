"""ROC, precision-recall and decision curves. Each function returns its curve as named columns."""

import numpy as np
from numpy.typing import ArrayLike

from aki_dag.stats.arrays import Floats, Indices, as_predictions, ratio
from aki_dag.stats.ranked import rank


def roc_curve(outcome: ArrayLike, risk: ArrayLike, *, most_points: int = 300) -> dict[str, Floats]:
    """False-positive rate (x) and sensitivity (y), from (0, 0) to (1, 1). Empty with one class."""
    threshold, true_alerts, false_alerts = _alerts_at_each_risk(outcome, risk)
    return _thinned(threshold, false_alerts / false_alerts[-1:], true_alerts / true_alerts[-1:], most_points)


def precision_recall_curve(outcome: ArrayLike, risk: ArrayLike, *, most_points: int = 300) -> dict[str, Floats]:
    """Recall (x) and precision (y), from the highest risk down. Empty with one class."""
    threshold, true_alerts, false_alerts = _alerts_at_each_risk(outcome, risk)
    recall, precision = true_alerts / true_alerts[-1:], ratio(true_alerts, true_alerts + false_alerts)
    return _thinned(threshold[1:], recall[1:], precision[1:], most_points)


def decision_curve(outcome: ArrayLike, risk: ArrayLike, thresholds: ArrayLike) -> dict[str, Floats]:
    """Net benefit per patient of treating those at or above each threshold, of treating all, and of treating none."""
    threshold = np.asarray(thresholds, dtype=np.float64)
    if not ((threshold >= 0) & (threshold < 1)).all():
        raise ValueError("decision thresholds must be at least 0 and below 1")
    events, others = rank(*as_predictions(outcome, risk))

    def net_benefit(true_alerts: Indices | int, false_alerts: Indices | int) -> Floats:
        return ratio(true_alerts - false_alerts * threshold / (1 - threshold), len(events.rows) + len(others.rows))

    return {
        "threshold": threshold,
        "net_benefit": net_benefit(events.count_at_or_above(threshold), others.count_at_or_above(threshold)),
        "treat_all": net_benefit(len(events.rows), len(others.rows)),
        "treat_none": net_benefit(0, 0),
    }


def _alerts_at_each_risk(outcome: ArrayLike, risk: ArrayLike) -> tuple[Floats, Indices, Indices]:
    """Thresholds, true alerts and false alerts. The first threshold is infinite: nobody alerts."""
    event, risks = as_predictions(outcome, risk)
    events, others = rank(event, risks)
    both_classes = len(events.rows) > 0 and len(others.rows) > 0
    threshold = np.append(np.inf, np.unique(risks)[::-1]) if both_classes else np.empty(0)
    return threshold, events.count_at_or_above(threshold), others.count_at_or_above(threshold)


def _thinned(threshold: Floats, x: Floats, y: Floats, most_points: int) -> dict[str, Floats]:
    """Keep both ends, and points evenly spaced along the curve, so that a steep stretch keeps its detail."""
    if most_points < 2:
        raise ValueError("a curve needs at least 2 points")
    keep = np.arange(len(x))
    if len(x) > most_points:
        travelled = np.append(0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y))))
        keep = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], most_points)))
    return {"threshold": threshold[keep], "x": x[keep], "y": y[keep]}
