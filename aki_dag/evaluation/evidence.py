"""All that an evaluation may see. It holds no model, so nothing can be refitted."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Evidence:
    """One dataset's frozen predictions, joined to their current outcomes, and the study's other tables."""

    predictions: pd.DataFrame
    """One row per model and point: point_id, patient_id, model, selected, split, label (1, 0 or NaN), risk, alert."""
    table: Callable[[str], pd.DataFrame]
    """Reads one of the study's tables, such as `features`, for the same dataset.

    `reference` is the version's own: the training part's predictors, as `shift.reference_table` describes them.
    """
    hospitals: pd.Series | None = None
    """Each point's hospital, indexed by point_id. Without it, all points are at one hospital."""
