"""The study's SQL against a slow, obvious version in exact fractions. Times are whole hours, so edges are hit often."""

import random
from collections import Counter
from fractions import Fraction
from statistics import median

import pytest

from tests.support.bench import Bench, at

LABS = (
    "creatinine",
    "bun",
    "sodium",
    "potassium",
    "bicarbonate",
    "glucose",
    "wbc",
    "hemoglobin",
    "platelets",
    "albumin",
)


def generate(rng):
    def sometimes(share, value):
        return value if rng.random() < share else None

    level = rng.choice([4, 8, 11, 16])
    labs = []
    for _ in range(rng.randrange(30)):
        sampled = rng.choice([rng.randrange(-180, 84, 12), rng.randrange(-6, 80, 6), rng.randrange(0, 26)])
        stored = sometimes(0.93, sampled + rng.choice([0, 1, 6, 30]))
        revised = sometimes(0.1, (sampled if stored is None else stored) + rng.choice([1, 12]))
        value = Fraction(level + rng.choice([0] * 8 + [1, 1, 2, 3, level // 2]), 10)
        labs.append((rng.choice(["creatinine"] * 9 + list(LABS)), sampled, stored, revised, value))
    return {
        "age": rng.choice([17, 18, 40, 64, 65, 80, 91, 97]),
        "admitted": rng.choice([-200, -168, -48, -6, 0, 2]),
        "exit": rng.choice([24, 30, 36, 48, 72, 90, 90]),
        "discharged": rng.choice([36, 72, 200, 200]),
        "died": sometimes(0.15, rng.choice([24, 36, 48])),
        "kidney_failure": rng.random() < 0.04,
        "dialysis": sometimes(0.15, rng.choice([-1, 24, 25, 72, 73])),
        "labs": labs,
    }


def collapse(results):
    times = sorted({sampled for sampled, _ in results})
    return {time: median(value for sampled, value in results if sampled == time) for time in times}


def known_series(patient, lab, since):
    return collapse(
        [
            (sampled, value)
            for name, sampled, stored, revised, value in patient["labs"]
            if name == lab and since <= sampled <= 24 and stored is not None and stored <= 24
            if revised is None or revised > 24
        ]
    )


def expected(patient):
    """The step that excludes the patient, and their outcome and predictor columns if they are eligible."""
    endings = [patient[name] for name in ("exit", "discharged", "died") if patient[name] is not None]
    if patient["age"] < 18 or min(endings) <= 24:
        return "at_landmark", None
    if patient["kidney_failure"] or (patient["dialysis"] is not None and patient["dialysis"] <= 24):
        return "no_kidney_failure", None
    start, end = max(min(patient["admitted"], 0), -168), min(72, *endings)
    known = known_series(patient, "creatinine", start)
    if len(known) < 2 or max(known) < 0:
        return "creatinine_observed", None
    history = [row for row in patient["labs"] if row[0] == "creatinine" and start <= row[1] <= end]
    series = collapse([(sampled, value) for _, sampled, _, revised, value in history if revised is None])
    rises = [
        time
        for time, value in series.items()
        if any(
            (0 < time - earlier <= 48 and value - reference >= Fraction(3, 10))
            or (0 < time - earlier <= 168 and value / reference >= Fraction(3, 2))
            for earlier, reference in series.items()
        )
    ]
    if any(0 <= time <= 24 for time in rises):
        return "no_prior_rise", None

    window = [time for time in series if time > 24]
    first_rise = min((time for time in rises if time > 24), default=None)
    outcome = "positive" if first_rise else "negative" if window and end - max(window) <= 12 else "indeterminate"
    stored_times = [stored for _, sampled, stored, _, _ in history if sampled == first_rise and stored is not None]
    columns = {
        "outcome": outcome,
        "indeterminate_kind": ("too_early" if window else "no_creatinine") if outcome == "indeterminate" else None,
        "follow_up_hours": end - 24,
        "ended_by_horizon": end == 72,
        "ended_by_icu_exit": end == patient["exit"],
        "ended_by_discharge": end == patient["discharged"],
        "ended_by_death": end == patient["died"],
        "window_creatinine_count": len(window),
        "hours_from_last_creatinine": end - max(window) if window else None,
        "hours_to_first_rise": first_rise and first_rise - 24,
        "rise_before_icu": any(time < 0 for time in rises),
        "dialysis_in_window": patient["dialysis"] is not None and patient["dialysis"] <= end,
        "late_result": first_rise is not None and not any(stored <= end for stored in stored_times),
        "age": min(patient["age"], 90),
        "hours_to_icu": max(-patient["admitted"], 0),
    }
    for lab in LABS:
        values = list(known_series(patient, lab, 0).values())
        columns[f"{lab}_count"] = len(values)
        for name, pick in (("last", lambda found: found[-1]), ("min", min), ("max", max)):
            columns[f"{lab}_{name}"] = float(pick(values)) if values else None
        if lab == "creatinine":
            columns.update(creatinine_first=float(values[0]), creatinine_change=float(values[-1] - values[0]))
    return ("ascertained" if outcome == "indeterminate" else None), columns


def load(patients):
    tables = {name: [] for name in ("admissions", "stays", "labs", "diagnoses", "procedures")}
    for number, patient in enumerate(patients):
        ids = {"patient_id": number, "admission_id": number}
        times = {f"{name}_at": at(patient[name]) for name in ("admitted", "discharged", "died")}
        tables["admissions"].append({**ids, **times})
        stay = {**ids, "age": patient["age"]}
        tables["stays"].append(
            {**stay, "stay_id": 2 * number + 1, "entered_at": at(0), "exited_at": at(patient["exit"])}
        )
        tables["stays"].append({**stay, "stay_id": 2 * number, "entered_at": at(120), "exited_at": at(190)})
        if patient["kidney_failure"]:
            tables["diagnoses"].append({**ids, "icd_version": 10, "icd_code": "N186"})
        if patient["dialysis"] is not None:
            tables["procedures"].append({**ids, "treatment": "dialysis", "occurred_at": at(patient["dialysis"])})
        for concept, sampled, stored, revised, value in patient["labs"]:
            clocks = {"occurred_at": at(sampled), "known_at": at(stored), "superseded_at": at(revised)}
            tables["labs"].append({"patient_id": number, "concept": concept, "value": float(value), **clocks})
    bench = Bench()
    for name, rows in tables.items():
        bench.put(f"core.{name}", rows)
    return bench


@pytest.mark.parametrize("seed", range(3))
def test_cohort_outcomes_and_features_agree(seed):
    rng = random.Random(seed)
    patients = [generate(rng) for _ in range(800)]
    bench = load(patients)
    cohort, outcomes, features = (
        {row["patient_id"]: row for row in bench.rows(f"landmark.{table}")}
        for table in ("cohort", "outcomes", "features")
    )
    reached = Counter()
    for number, patient in enumerate(patients):
        step, columns = expected(patient)
        assert cohort[number]["excluded_by"] == step, patient
        assert (number in features) == (number in outcomes) == (columns is not None)
        if columns:
            found = {**outcomes[number], **features[number]}
            assert {name: found[name] for name in columns} == columns, patient
        reached[columns["outcome"] if columns else step] += 1
    assert len(reached) == 7 and min(reached.values()) >= 10
    assert bench.column("landmark.attrition", "remaining")[-1] == reached["positive"] + reached["negative"]
