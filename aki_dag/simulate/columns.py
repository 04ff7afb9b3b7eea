"""Tables as dataclasses of numpy arrays. Times are minutes from hospital admission unless named otherwise."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]

HOUR = 60
DAY = 24 * HOUR


@dataclass(frozen=True)
class Columns:
    """Arrays that share their first axis."""

    def take(self, rows: Array) -> Self:
        return replace(self, **{name: column[rows] for name, column in vars(self).items()})


@dataclass(frozen=True)
class Events(Columns):
    """Recorded facts of one kind."""

    admission: Array  # Row of the block's admissions.
    minute: Array
    stored: Array  # When it reached the record; NaN if that time was lost.
    value: Array  # NaN for a result that is only text.


@dataclass(frozen=True)
class Results(Events):
    specimen: Array


@dataclass(frozen=True)
class Episodes(Events):
    until: Array


def chance(rng: Generator, probability: Array | float, size: int | tuple[int, ...]) -> Array:
    return np.asarray(rng.random(size) < probability)


def delay(rng: Generator, median: float, size: int) -> Array:
    """Whole minutes, with the long tail of real turnaround times."""
    return np.ceil(rng.lognormal(np.log(median), 0.7, size))
