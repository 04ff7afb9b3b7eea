"""How a measured quantity follows the hidden state."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from aki_dag.simulate.cohort import Cohort
from aki_dag.simulate.columns import Array, chance

IMPLAUSIBLE = 9999.0


class Signal(NamedTuple):
    """A log-normal quantity. All but the first two numbers are on the log scale."""

    usual: float
    decimals: int
    between_people: float
    noise: float
    illness: float = 0.0
    creatinine: float = 0.0  # Per log mg/dL.
    frailty: float = 0.0
    lung: float = 0.0
    shock: float = 0.0
    moves_with: str | None = None  # Shares that signal's random parts, as haematocrit does haemoglobin's.
    ceiling: float = np.inf


def measure(
    rng: Generator, cohort: Cohort, signals: Mapping[str, Signal], admission: Array, hour: Array
) -> dict[str, Array]:
    """Each signal's true reading at these hours, unrounded."""
    course, at = cohort.course, (admission, hour)
    illness, lung, shock, creatinine = course.illness[at], course.lung[at], course.shock[at], course.creatinine[at]
    frailty, log_creatinine = cohort.admissions.frailty[admission], np.log(creatinine)
    random_parts, values = {}, {}
    for name, signal in signals.items():
        if signal.moves_with is None:
            random_parts[name] = rng.normal(size=len(course.died))[admission], rng.normal(size=len(admission))
        person, moment = random_parts[signal.moves_with or name]
        shift = signal.between_people * person + signal.noise * moment + signal.frailty * frailty
        shift += signal.illness * illness + signal.creatinine * log_creatinine
        shift += signal.lung * np.minimum(lung, 4) + signal.shock * np.minimum(shock, 4)
        values[name] = np.minimum(signal.usual * np.exp(shift), signal.ceiling)
    return values


def as_entered(rng: Generator, values: Array, decimals: int) -> Array:
    """Rounded, and now and then mistyped."""
    return np.where(chance(rng, 0.0005, len(values)), IMPLAUSIBLE, values.round(decimals))


def inspired_oxygen(cohort: Cohort, admission: Array, hour: Array) -> Array:
    """Percent: set by the ventilator, else room air."""
    setting = np.clip(10 * np.round(2 + 1.6 * cohort.course.lung[admission, hour]), 30, 100)
    return np.where(cohort.course.ventilation[admission, hour], setting, 21)
