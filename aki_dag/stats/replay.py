"""What hourly alerts amount to over each encounter. Rows are hours, in order of encounter and then of hour."""

from dataclasses import dataclass

import numpy as np

from aki_dag.stats.arrays import Flags, Floats, Indices


@dataclass(frozen=True)
class Tally:
    """One value per encounter, over its hours before the event."""

    hours: Indices
    alerts: Indices
    timely: Indices
    first_lead: Floats
    """Hours from the first alert to the event. NaN without an alert."""


def tally(encounter: Indices, hour: Indices, alert: Flags, event_hour: Floats, window: tuple[float, float]) -> Tally:
    """`encounter` is a position in `event_hour`, which is infinite to replay a whole stay.

    An alert is timely if its hours to the event are within `window`, both ends included.
    """
    lead = event_hour[encounter] - hour
    watched = lead > 0
    fired = alert & watched
    timely = fired & (lead >= window[0]) & (lead <= window[1])
    first_lead = np.full(len(event_hour), np.nan)
    alerted, first = np.unique(encounter[fired], return_index=True)
    first_lead[alerted] = lead[fired][first]
    hours, alerts, in_time = (
        np.bincount(encounter[rows], minlength=len(event_hour)) for rows in (watched, fired, timely)
    )
    return Tally(hours, alerts, in_time, first_lead)


def snoozed(encounter: Indices, hour: Indices, alert: Flags, snooze: int) -> Flags:
    """The alerts that fire if each must come at least `snooze` hours after its encounter's last one that fired."""
    rows, gap = np.flatnonzero(alert), max(snooze, 1)
    owner = encounter[rows]
    clock = owner * (hour.max(initial=0) + gap) + hour[rows]
    following = np.searchsorted(clock, clock + gap)
    fires = np.zeros(len(alert), dtype=np.bool_)
    # All encounters step from one alert to their next together, so the passes are as many as the most alerts in one.
    front, ends = np.flatnonzero(np.diff(owner, prepend=-1)), np.searchsorted(owner, owner, side="right")
    while len(front):
        fires[rows[front]] = True
        front = following[front][following[front] < ends[front]]
    return fires
