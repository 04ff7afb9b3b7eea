"""Riley's three criteria for the number of patients needed to develop a model of a binary outcome."""

import numpy as np

SHRINKAGE = 0.9
OPTIMISM = 0.05
RISK_MARGIN = 0.05
EXPLAINED_SHARE = 0.15
"""The anticipated Nagelkerke R², a cautious guess that keeps the answer independent of any fitted model."""

CRITERIA = {
    "shrinkage": f"Predictor effects are expected to need shrinking by at most {1 - SHRINKAGE:.0%}",
    "optimism": f"Apparent Nagelkerke R² is expected to be at most {OPTIMISM} too high",
    "overall_risk": f"The overall risk is estimated to within {RISK_MARGIN} either way",
}


def riley_sample_sizes(event_rate: float, parameters: int, *, r_squared: float | None = None) -> dict[str, float]:
    """Patients needed to meet each of `CRITERIA`; NaN with one class. `r_squared` is the anticipated Cox-Snell R²."""
    if parameters < 1:
        raise ValueError("a model has at least one parameter")
    if not 0 < event_rate < 1:
        return dict.fromkeys(CRITERIA, np.nan)
    highest = 1 - (event_rate**event_rate * (1 - event_rate) ** (1 - event_rate)) ** 2
    explained = EXPLAINED_SHARE * highest if r_squared is None else r_squared
    if not 0 < explained < highest:
        raise ValueError(f"at this event rate, the Cox-Snell R² must lie between 0 and {highest:.3f}")

    def needed_for(shrinkage: float) -> float:
        return float(parameters / ((shrinkage - 1) * np.log1p(-explained / shrinkage)))

    sizes = (
        needed_for(SHRINKAGE),
        needed_for(explained / (explained + OPTIMISM * highest)),
        (1.96 / RISK_MARGIN) ** 2 * event_rate * (1 - event_rate),
    )
    return {criterion: float(np.ceil(size)) for criterion, size in zip(CRITERIA, sizes, strict=True)}
