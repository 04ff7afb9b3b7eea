"""Which drugs each admission is given, and when. Planned before the course, because some harm the kidney."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from aki_dag.simulate.columns import Array, chance


class Drug(NamedTuple):
    share_if_infected: float
    share_otherwise: float
    mean_wait_hours: float  # From ICU entry, or from admission for those who stay on a ward.
    hours: int
    toxicity: float = 0.0  # Log ratio of the rate of kidney insults.
    diuresis: float = 0.0  # Log ratio of urine flow.


DRUGS = {
    "vancomycin": Drug(0.65, 0.14, 5, 72, toxicity=0.2),
    "oral_vancomycin": Drug(0.05, 0.005, 20, 168),
    "piperacillin_tazobactam": Drug(0.40, 0.01, 3, 120, toxicity=0.1),
    "cefepime": Drug(0.40, 0.01, 3, 120),
    "ceftriaxone": Drug(0.35, 0.03, 4, 120),
    "gentamicin": Drug(0.04, 0.005, 12, 48, toxicity=0.6),
    "ketorolac": Drug(0.02, 0.10, 15, 48, toxicity=0.3),
    "furosemide": Drug(0.35, 0.35, 36, 48, toxicity=0.1, diuresis=0.4),
    "pantoprazole": Drug(0.40, 0.35, 8, 168),
}


def plan_drugs(rng: Generator, infected: Array, from_hour: Array) -> Array:
    """The hour at which each drug starts, by admission and drug; infinite if it is not given."""
    if_infected, otherwise, wait, *_ = np.array(list(DRUGS.values())).T
    share = otherwise + infected[:, None] * (if_infected - otherwise)
    start = from_hour[:, None] + np.floor(rng.exponential(wait, share.shape))
    return np.where(chance(rng, share, share.shape), start, np.inf)


def drug_effects(starts: Array, hours: int) -> tuple[Array, Array]:
    """Toxicity and diuresis, by hour and admission."""
    effects = np.zeros((2, hours, len(starts)))
    hour = np.arange(hours)[:, None]
    for drug, start in zip(DRUGS.values(), starts.T, strict=True):
        given = np.flatnonzero(np.isfinite(start))
        active = (hour >= start[given]) & (hour < start[given] + drug.hours)
        effects[:, :, given] += np.multiply.outer([drug.toxicity, drug.diuresis], active)
    return effects[0], effects[1]
