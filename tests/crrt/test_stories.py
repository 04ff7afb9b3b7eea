"""Sepsis begins at 2 h, so the landmark is at 26 h and follow-up ends at 170 h."""

import pytest

from tests.support.bench import Bench, at

RISING = "occurred_at | known_at | value\n1h | 1h | 1.0\n20h | 21h | 1.6"


def septic(creatinine=RISING, culture=3, bench=None, **stay):
    order = {"drug_class": "antibiotic", "route": "intravenous", "occurred_at": at(2), "starts_at": at(2)}
    bench = (bench or Bench()).stay(**stay).put("core.drug_orders", [order])
    bench.put("core.cultures", [{"occurred_at": at(3), "known_at": at(culture)}])
    bench.put("core.labs", [{"concept": "platelets", "value": 90, "occurred_at": at(1)}])
    return bench.put("core.labs", creatinine, concept="creatinine")


def dialysed(kind, hour, **stay):
    procedure = {"treatment": "dialysis", "kind": kind, "occurred_at": at(hour), "ended_at": at(hour + 4)}
    return septic(**stay).put("core.procedures", [procedure])


def excluded_by(bench):
    return bench.one("crrt.eligibility")["excluded_by"]


@pytest.mark.parametrize(
    ("kind", "hour", "label"),
    [("continuous", 26.5, 1), ("continuous", 170, 1), ("continuous", 171, 0), ("intermittent", 40, 0)],
)
def test_the_outcome_is_continuous_dialysis_by_day_seven(kind, hour, label):
    assert dialysed(kind, hour).one("crrt.outcomes")["label"] == label


def test_crrt_at_the_landmark_excludes_and_other_dialysis_does_not_raise_the_stage():
    assert excluded_by(dialysed("continuous", 26)) == "no_crrt_yet"
    assert dialysed("intermittent", 10).one("crrt.features")["kdigo_stage"] == 1


def test_death_first_is_no_event_and_is_recorded():
    outcome = septic(exit=50, discharged=50, died=50).one("crrt.outcomes")
    assert [outcome[name] for name in ("label", "ended_by_death", "ended_by_icu_exit", "icu_death", "death_7d")] == [
        0,
        1,
        0,
        1,
        1,
    ]


def test_sepsis_that_could_not_be_recognised_yet_is_its_own_exclusion():
    assert excluded_by(septic(culture=27)) == "sepsis_recognised"


def test_a_rise_stored_after_the_landmark_counts_for_the_cohort_and_not_as_a_predictor():
    features = septic(RISING.replace("21h", "27h")).one("crrt.features")
    assert (features["kdigo_stage"], features["creatinine_max"]) == (0, None)


@pytest.mark.parametrize(("criteria", "step"), [("creatinine_or_urine", None), ("creatinine", "aki")])
def test_oliguria_alone_qualifies_unless_the_criteria_are_creatinine(criteria, step):
    bench = septic(RISING.replace("1.6", "1.0"), bench=Bench(aki_criteria=criteria))
    bench.put("core.body_sizes", [{"concept": "weight", "value": 80, "occurred_at": at(0)}])
    bench.put("core.outputs", [{"occurred_at": at(hour)} for hour in range(1, 10)], concept="urine", value=20)
    assert excluded_by(bench) == step


def test_chronic_kidney_disease_coded_at_discharge_excludes():
    code = {"icd_version": 10, "icd_code": "N183", "known_at": at(300)}
    assert excluded_by(septic().put("core.diagnoses", [code])) == "no_chronic_disease"
