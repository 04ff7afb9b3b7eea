"""A fitted model with its calibration map and threshold, and the set of them that a version holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aki_dag.errors import AkiError
from aki_dag.learning.calibrate import Calibration


@dataclass(frozen=True)
class Model:
    name: str
    estimator: Any
    """A scikit-learn classifier, or a LightGBM booster."""
    predictors: tuple[str, ...]
    calibration: Calibration | None = None
    threshold: float = 0.5
    """An alert is a risk at or above this."""

    def predict(self, features: pd.DataFrame) -> NDArray[np.float64]:
        """The risk of each row. Columns are found by name, and missing values are NaN."""
        values = matrix(features, self.predictors)
        if not len(values):
            return np.empty(0)
        is_classifier = hasattr(self.estimator, "predict_proba")
        raw = self.estimator.predict_proba(values)[:, 1] if is_classifier else self.estimator.predict(values)
        return self.calibration(raw) if self.calibration else np.asarray(raw, dtype=np.float64)


@dataclass(frozen=True)
class ModelSet:
    """Every candidate of one development. `predict` and `threshold` are those of the selected one."""

    models: Mapping[str, Model]
    selected: str
    version: str = ""
    simulated: bool = False
    """Trained on simulated patients: its risks have no clinical meaning."""

    def __getitem__(self, name: str) -> Model:
        if name not in self.models:
            raise AkiError(f"There is no model {name}. This version has: {', '.join(self.models)}.")
        return self.models[name]

    @property
    def predictors(self) -> tuple[str, ...]:
        return self[self.selected].predictors

    @property
    def threshold(self) -> float:
        return self[self.selected].threshold

    def predict(self, features: pd.DataFrame) -> NDArray[np.float64]:
        return self[self.selected].predict(features)


def matrix(features: pd.DataFrame, predictors: tuple[str, ...]) -> NDArray[np.float64]:
    if missing := [name for name in predictors if name not in features]:
        raise AkiError(f"The model needs columns that are not there: {', '.join(missing)}.")
    values = np.empty((len(features), len(predictors)))
    for position, name in enumerate(predictors):
        try:
            values[:, position] = features[name].to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError):
            raise AkiError(f"The predictor {name} holds values that are not numbers.") from None
    if (infinite := np.isinf(values).any(axis=0)).any():
        raise AkiError(f"The predictor {predictors[infinite.argmax()]} holds infinite values.")
    return values
