"""Fit, calibrate, set thresholds and select. Nothing here is ever given the test part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aki_dag.learning.calibrate import Calibration
from aki_dag.learning.candidates import Candidate
from aki_dag.learning.model import Model, ModelSet, matrix
from aki_dag.learning.threads import side_by_side

Rule = Callable[[NDArray[np.float64], NDArray[np.float64]], float]
"""A number from labels and risks."""


@dataclass(frozen=True)
class Part:
    features: pd.DataFrame
    """Predictors only."""
    label: NDArray[np.float64]


def fit(candidate: Candidate, train: Part, seed: int) -> Model:
    # A predictor that nobody in the training part has can teach nothing, and some learners reject it.
    seen = train.features[list(candidate.predictors)].notna().any()
    predictors = tuple(name for name in candidate.predictors if seen[name])
    estimator = candidate.build(seed).fit(matrix(train.features, predictors), train.label.astype(int))
    return Model(candidate.name, getattr(estimator, "booster_", estimator), predictors)


def develop(
    candidates: Sequence[Candidate],
    *,
    train: Part,
    calibration: Part,
    validation: Part,
    threshold: Rule,
    merit: Rule,
    seed: int,
) -> ModelSet:
    """The candidate with the highest merit on the validation part is selected; on a tie, the first listed."""

    def finish(candidate: Candidate) -> tuple[Model, float]:
        model = fit(candidate, train, seed)
        if candidate.calibrated:
            model = replace(model, calibration=Calibration.fit(calibration.label, model.predict(calibration.features)))
        risk = model.predict(validation.features)
        return replace(model, threshold=float(threshold(validation.label, risk))), merit(validation.label, risk)

    finished = side_by_side(finish, candidates)
    best, _ = max(finished, key=lambda pair: pair[1])
    return ModelSet({model.name: model for model, _ in finished}, best.name)
