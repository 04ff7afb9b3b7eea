"""All 442 labels against a slow version in exact fractions."""

import random
from collections import defaultdict
from fractions import Fraction
from statistics import mean, median

import pytest

from tests.support.bench import Bench, at

WEEK, FALLBACK = 168, 180 * 24
SUMMARIES = {"min": min, "median": median, "mean": mean}
INCREASES = [Fraction(hundredths, 100) for hundredths in range(15, 36)]


def generate(rng):
    """Results by hour from admission. The first of the admission is low enough for the cohort."""
    level = rng.choice([30, 40, 60, 80])
    hours = [*rng.sample([-FALLBACK - 24, -FALLBACK + 24, -2000, -1976, -200, -168, -24], rng.randrange(4))]
    hours += rng.sample([24, 48, 72, 96, 120, 168, 192, 216, 400, 424], rng.randrange(2, 7))
    hours += rng.choices(hours, k=rng.randrange(2))
    steps = [0, 0, 0, -10, -20, 10, 15, 20, 21, 29, 30, 31, 35, 40, 70, level // 2, level, 2 * level, 340]
    return [(0, Fraction(level, 100)), *((hour, Fraction(level + rng.choice(steps), 100)) for hour in hours)]


def rises(results, drop, summary):
    """(hour, excess, stage) of each creatinine of the admission that meets a KDIGO test."""
    series = {hour: median(v for h, v in results if h == hour) for hour in sorted({hour for hour, _ in results})}

    def before(values, hour, hours):
        return [value for earlier, value in values.items() if 0 < hour - earlier <= hours]

    usable = {
        hour: value
        for hour, value in series.items()
        if drop is None or not before(series, hour, WEEK) or median(before(series, hour, WEEK)) - value <= drop
    }
    for hour, value in series.items():
        if hour < 0 or not before(usable, hour, FALLBACK):
            continue
        short, long = before(usable, hour, 48), before(usable, hour, WEEK) or before(usable, hour, FALLBACK)[-1:]
        ratio = value / summary(long)
        excesses = [value - summary(long)] if ratio >= Fraction(3, 2) else []
        excesses += [value - summary(short)] if short and value - summary(short) >= Fraction(3, 10) else []
        if excesses:
            yield hour, max(excesses), 3 if ratio >= 3 or value >= 4 else 2 if ratio >= 2 else 1


def expected(results):
    cells = [(None, "min"), *((Fraction(tenths, 10), name) for tenths in range(7) for name in SUMMARIES)]
    for drop, name in cells:
        found = list(rises(results, drop, SUMMARIES[name]))
        for increase in [None] if drop is None else INCREASES:
            if met := [(hour, stage) for hour, excess, stage in found if excess >= (increase or 0)]:
                yield (drop, name, increase), (met[0][0], max(stage for _, stage in met))


def admitted(timelines):
    people = [{"patient_id": number, "admission_id": number} for number in range(len(timelines))]
    bench = Bench().put("core.patients", [{"patient_id": number} for number in range(len(timelines))], sex="M")
    bench.put("core.admissions", people, age=50, admitted_at=at(0), discharged_at=at(500))
    rows = [
        {
            "patient_id": number,
            "occurred_at": at(hour),
            "known_at": at(stored[0] if stored else hour),
            "value": float(value),
        }
        for number, results in enumerate(timelines)
        for hour, value, *stored in results
    ]
    return bench.put("core.labs", rows, concept="creatinine")


@pytest.fixture(scope="module")
def labelled():
    rng = random.Random(7)
    timelines = [generate(rng) for _ in range(150)]
    bench = admitted(timelines)

    def exact(number):
        return None if number is None else Fraction(number)

    grid = {
        row["definition"]: (exact(row["drop_threshold"]), row["baseline"], exact(row["absolute_increase"]))
        for row in bench.rows("definitions.grid")
    }
    labels = defaultdict(dict)
    for row in bench.rows("definitions.labels"):
        labels[row["admission_id"]][grid[row["definition"]]] = (row["onset_hour"], row["stage"])
    return timelines, grid, labels


def test_all_442_labels_agree(labelled):
    timelines, grid, labels = labelled
    assert len(set(grid.values())) == 442 and grid["refined"] == (Fraction(3, 10), "min", Fraction(3, 10))
    for number, results in enumerate(timelines):
        assert labels[number] == dict(expected(results)), results
    assert sum(0 < len(found) < 442 for found in labels.values()) > 30


def test_raising_the_absolute_increase_never_adds_a_case(labelled):
    for found in labelled[2].values():
        for drop, name, increase in found:
            assert increase in (None, INCREASES[0]) or (drop, name, increase - Fraction(1, 100)) in found


@pytest.mark.parametrize(
    ("results", "alerts"),
    [
        ([(0, 0.4), (24, 0.4), (48, 0.6, 50)], [("low", 50, False, "a small rise from a low baseline")]),
        ([(0, 1.0), (24, 0.6), (48, 1.0)], [("low", 48, False, "a dip before it")]),
        ([(0, 1.0), (24, 1.0), (48, 1.4, 60)], [("high", 60, False, None)]),
        (
            [(0, 0.4), (24, 0.6), (48, 0.9)],
            [("high", 48, True, None), ("low", 24, False, "a small rise from a low baseline")],
        ),
        # The value that makes it a rise is stored last.
        ([(0, 0.9, 70), (24, 1.3), (48, 1.3)], [("high", 70, False, None)]),
    ],
)
def test_an_alert_is_raised_from_the_results_known_at_its_time(results, alerts):
    raised = admitted([results]).rows("definitions.alerts")
    assert [(row["tier"], row["hour"], row["is_upgrade"], row["doubt"]) for row in raised] == alerts


def test_the_days_before_onset_are_positive_and_the_admissions_other_days_unused():
    bench = admitted([[(0, 1.0), (100, 1.0), (130, 1.5)], [(0, 1.0), (100, 1.0), (130, 1.0)]])
    assert bench.column("definitions.outcomes", "label", "admission_id = 0")[:7] == [None, None, 1, 1, 1, None, None]
    assert set(bench.column("definitions.outcomes", "label", "admission_id = 1")) == {0}


def test_a_return_to_normal_after_a_dip_is_recovery():
    dipped, injured = [(0, 1.0), (24, 0.6), (48, 1.0), (72, 1.0)], [(0, 1.0), (24, 1.0), (48, 1.6), (72, 1.5)]
    rows = admitted([dipped, injured]).rows("definitions.trajectories")
    last = sorted((row["aki"], row["baseline"], row["below_ratio"]) for row in rows if row["day"] == 1)
    assert last == [("ambiguous", 1.0, True), ("refined", 1.0, False)]
