"""Faults that others have hit when reading MIMIC-IV and eICU, each as a small case."""

from datetime import timedelta
from decimal import Decimal

import pytest

from aki_dag.errors import AkiError
from tests.support.bench import Bench, at, eicu


def findings(bench, table):
    return {row["finding"]: row["records"] for row in bench.rows(f"quality.{table}")}


def test_mimic_age_counts_on_from_the_anchor_year():
    bench = Bench().put("raw_mimic.patients", [{"subject_id": 1, "anchor_age": 60, "anchor_year": 2150}])
    bench.put("raw_mimic.icustays", [{"subject_id": 1, "stay_id": 1, "intime": "2158-03-01"}])
    assert bench.one("core.stays")["age"] == 68


def test_eicu_ages_are_text_and_a_missing_one_is_counted():
    bench = eicu("patientunitstayid | age\n1 | > 89\n2 |\n3 | 45")
    assert bench.column("core.stays", "age") == [90, None, 45]
    assert findings(bench, "encounters")["age missing"] == 1


def test_contradictory_times_are_counted_and_give_no_negative_duration():
    bench = Bench().put("raw_mimic.patients", [{"subject_id": 1, "dod": "2140-01-01"}])
    bench.put("raw_mimic.admissions", "subject_id | hadm_id | admittime | dischtime\n1 | 1 | 0h | -5h")
    assert bench.one("core.patients")["died_at"] is None
    assert bench.one("core.admissions")["discharged_at"] == at(0)
    found = findings(bench, "encounters")
    assert (
        found["death before an admission: death ignored"]
        == found["discharge before admission: moved to admission"]
        == 1
    )


@pytest.mark.parametrize("order", [1, -1])
def test_the_first_eicu_stay_is_the_earliest_whatever_its_id_or_row(order):
    visits = [
        {"patientunitstayid": 9, "unitvisitnumber": 2, "hospitaladmitoffset": -100},
        {"patientunitstayid": 5, "unitvisitnumber": 3, "hospitaladmitoffset": -4000},
    ]
    assert eicu(visits[::order]).one("landmark.first_stays")["stay_id"] == 9


def test_eicu_hospitalisations_lie_far_apart_with_a_death_last():
    bench = eicu(
        "patientunitstayid | patienthealthsystemstayid | hospitaldischargestatus\n1 | 1 | Expired\n2 | 2 | Alive"
    )
    fatal, earlier = bench.column("core.stays", "entered_at")
    assert fatal - earlier > timedelta(days=20 * 365)


def test_an_eicu_revision_replaces_its_predecessor_only_once_it_is_stored():
    bench = eicu(age="60", hospitaldischargeoffset=9000).put(
        "raw_eicu.lab",
        """
        labresultoffset | labresultrevisedoffset | labresult
                     60 |                     90 |       1.0
                    600 |                    630 |       3.0
                    600 |                    700 |       1.1
                    600 |                   2000 |       0.9
        """,
        patientunitstayid=1,
        labname="creatinine",
    )
    assert len(bench.rows("core.labs")) == 4
    assert bench.one("landmark.features")["creatinine_last"] == 1.1
    assert bench.column("landmark.creatinines", "creatinine") == [Decimal("1.0"), Decimal("0.9")]


def test_text_and_implausible_results_are_dropped_and_counted():
    bench = Bench().put(
        "raw_mimic.labevents",
        """
        itemid | valuenum   | storetime
         50912 | 1.10000002 |       -1h
         50912 |        1.2 |
         50912 |            |        1h
         50912 |       1e30 |        1h
         51082 |         80 |        1h
        """,
        subject_id=1,
        charttime=at(0),
    )
    assert [(row["value"], row["known_at"]) for row in bench.rows("core.labs")] == [
        (Decimal("1.1"), at(0)),
        (Decimal("1.2"), None),
    ]
    assert findings(bench, "labs") == dict.fromkeys(
        ["kept", "kept: never stored, so never a predictor", "dropped: text only", "dropped: implausible"], 1
    )


def test_an_item_id_that_has_changed_its_meaning_stops_the_build():
    bench = Bench().put("raw_mimic.d_labitems", [{"itemid": 50912, "label": "Cortisol", "fluid": "Blood"}])
    with pytest.raises(AkiError, match=r'item 50912 "Cortisol".*should be "Creatinine"'):
        bench.rows("core.labs")


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("renal|dialysis|C V V H D", ["continuous"]),
        ("renal|dialysis|hemodialysis|emergent", ["intermittent"]),
        ("renal|electrolyte correction|treatment of hyperkalemia|dialysis", ["unknown"]),
        ("renal|dialysis|insertion of venous catheter for hemodialysis", []),
        ("renal|dialysis|insertion of catheter for peritoneal dialysis", []),
        ("renal|dialysis|arteriovenous shunt for renal dialysis", []),
    ],
)
def test_eicu_dialysis_has_a_kind_and_a_catheter_is_not_dialysis(text, kinds):
    bench = eicu().put("raw_eicu.treatment", [{"patientunitstayid": 1, "treatmentoffset": 5, "treatmentstring": text}])
    assert bench.column("core.procedures", "kind") == kinds


def test_billing_codes_are_known_at_discharge_and_not_before():
    bench = Bench().put("raw_mimic.admissions", "hadm_id | admittime | dischtime\n1 | 0h | 90h\n2 | 500h |")
    bench.put("raw_mimic.diagnoses_icd", "hadm_id | icd_code\n1 | N17.9\n2 | N179", icd_version=10)
    assert [(row["icd_code"], row["known_at"]) for row in bench.rows("core.diagnoses")] == [
        ("N179", at(90)),
        ("N179", None),
    ]
