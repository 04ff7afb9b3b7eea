"""Gives controls a time to be judged at, such that the time alone cannot tell them from cases."""

from collections.abc import Container, Sequence

import numpy as np

from aki_dag.stats.arrays import Floats

_UNPLACED_SHARE = 0.02
"""The share of draws that may find no control. It bounds the AUROC of time alone at about 0.51."""
_Hours = Sequence[Container[int]] | None


def pseudo_onsets(
    onsets: Floats, earliest: Floats, latest: Floats, random: np.random.Generator, hours: _Hours = None
) -> Floats:
    """A time for each control, between its `earliest` and `latest`; NaN for the controls that are left over.

    `hours`, if given, has for each control the whole hours in which its time may fall.

    The times are evenly spaced quantiles of the cases' `onsets`. Drawing again until one fits would favour short times,
    so instead fewer are drawn until nearly all of them fit.
    """
    draws = len(latest) if len(onsets) else 0
    while draws:
        times = np.quantile(onsets, (np.arange(draws) + 0.5) / draws, method="inverted_cdf")
        given = _place(times[::-1], earliest, latest, random, hours)
        if np.isfinite(given).sum() >= draws - max(_UNPLACED_SHARE * draws, min(1, draws - 1)):
            return given
        draws = int(draws * 0.93)
    return np.full(len(latest), np.nan)


def _place(times: Floats, earliest: Floats, latest: Floats, random: np.random.Generator, hours: _Hours) -> Floats:
    """Longest first, each to a random unused control that it fits."""
    waiting = np.argsort(latest, kind="stable").tolist()
    given = np.full(len(latest), np.nan)
    pool: list[int] = []
    resting: list[int] = []
    hour = None
    for time in times.tolist():
        if hour != int(time):
            hour = int(time)
            pool += resting
            resting = []
        while waiting and latest[waiting[-1]] >= time:
            pool.append(waiting.pop())
        while pool:
            place = int(random.random() * len(pool))
            pool[place], pool[-1] = pool[-1], pool[place]
            # A control that is not ready by this time is not ready by any that follows.
            if earliest[control := pool.pop()] <= time:
                if hours is None or hour in hours[control]:
                    given[control] = time
                    break
                resting.append(control)
    return given
