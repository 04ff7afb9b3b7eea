from decimal import Decimal

import pytest

from tests.support.bench import Bench, at, eicu

OUTPUT = "flowsheet|Flowsheet Cell Labels|I&O|Output (ml)|"


def test_eicu_urine_is_the_sum_of_its_own_cells():
    cells = [("Urine", 60, 100), ("Chest Tube", 60, 50), ("Urine", 120, 80), ("Urine Count", 120, 9), ("Urine", 180, 1)]
    rows = [
        {"cellpath": OUTPUT + label, "intakeoutputoffset": time, "cellvaluenumeric": volume}
        for label, time, volume in cells
    ]
    assert eicu().put("raw_eicu.intakeoutput", rows, patientunitstayid=1).one("concepts.first_day")["urine_ml"] == 180


def test_an_eicu_dialysis_total_alone_is_dialysis_of_unknown_kind():
    bench = eicu().put(
        "raw_eicu.intakeoutput", "intakeoutputoffset | dialysistotal\n60 | -900\n9000 | 0", patientunitstayid=1
    )
    assert bench.column("concepts.dialysis", "kind") == ["unknown"]


@pytest.mark.parametrize(
    ("name", "rate", "expected"),
    [
        ("Norepinephrine (mcg/min)", "8", [("norepinephrine", Decimal("0.1"))]),
        ("Epinephrine ()", "3", [("epinephrine", None)]),
        ("Vasopressin (units/hr)", "2.4", [("vasopressin", Decimal("0.04"))]),
        ("Norepinephrine (ml/hr)", "30", [("norepinephrine", Decimal("0.1"))]),
        ("Norepinephrine (mcg/min)", "0", []),
        ("Norepinephrine (mcg/min)", "OFF", []),
        ("Epidural (ml/hr)", "8", []),
    ],
)
def test_doses_come_to_one_unit_or_are_unknown(name, rate, expected):
    row = {"patientunitstayid": 1, "infusionoffset": 5, "drugname": name, "drugrate": rate}
    bench = eicu(admissionweight=80).put("raw_eicu.infusiondrug", [row], drugamount="4", volumeoffluid="250")
    assert [(row["drug"], row["dose"]) for row in bench.rows("core.infusions")] == expected


@pytest.mark.parametrize(("minute", "gcs"), [(30, 3), (600, 15), (3000, 3)])
def test_an_eicu_total_under_ventilation_is_not_a_coma(minute, gcs):
    entry = {"treatmentoffset": 60, "treatmentstring": "pulmonary|ventilation and oxygenation|mechanical ventilation"}
    total = {"nursingchartoffset": minute, "nursingchartcelltypevalname": "GCS Total", "nursingchartvalue": "3"}
    bench = eicu().put("raw_eicu.treatment", [entry], patientunitstayid=1)
    assert bench.put("raw_eicu.nursecharting", [total], patientunitstayid=1).one("concepts.gcs")["gcs"] == gcs


def test_signs_of_sepsis_are_not_sepsis():
    texts = ["a|b|signs and symptoms of sepsis (SIRS)", "a|b|sepsis|severe", "a|acute renal failure|due to sepsis"]
    rows = [{"diagnosisstring": text, "diagnosisoffset": 1} for text in texts]
    assert eicu().put("raw_eicu.diagnosis", rows, patientunitstayid=1).column("core.history", "condition") == ["sepsis"]


def mimic_chart(rows):
    bench = Bench().put("raw_mimic.icustays", [{"subject_id": 1, "hadm_id": 1, "intime": at(0)}])
    return bench.put("raw_mimic.chartevents", rows)


def test_crrt_starts_at_the_earliest_evidence_and_catheter_care_is_none():
    bench = mimic_chart(
        "itemid | charttime | value\n226118 | 1h | WNL\n224144 | 2h | 0\n224144 | 5h | 150\n224144 | 60h | 150"
    )
    procedure = {"subject_id": 1, "hadm_id": 1, "itemid": 225802, "starttime": at(7), "endtime": at(20)}
    episodes = bench.put("raw_mimic.procedureevents", [procedure]).rows("concepts.dialysis")
    assert [(row["kind"], row["started_at"], row["ended_at"]) for row in episodes] == [
        ("continuous", at(5), at(20)),
        ("continuous", at(60), at(64)),
    ]


def test_charted_values_come_to_standard_units_and_are_known_no_earlier_than_they_occur():
    bench = mimic_chart(
        "itemid | valuenum | charttime | storetime\n223835 | 0.4 | 1h | 0h\n223761 | 98.6 | 1h | 3h\n223835 | 4 | 1h |"
    )
    assert [(row["concept"], row["value"], row["known_at"]) for row in bench.rows("core.vitals")] == [
        ("fio2", 40, at(1)),
        ("temperature", 37, at(3)),
    ]


def test_a_culture_with_only_a_date_is_not_known_that_morning():
    bench = Bench().put("raw_mimic.microbiologyevents", [{"subject_id": 1, "chartdate": at(0).date()}])
    assert bench.one("core.cultures")["known_at"] == at(16)


def test_an_earlier_admissions_code_may_be_a_predictor_and_this_ones_never():
    query = """
        WITH windows AS (SELECT 1 AS window_id, *, entered_at AS ends_at, entered_at AS known_by FROM core.stays)
        SELECT condition FROM concepts.known_conditions(windows := windows)
    """
    codes = "admission_id | icd_code | known_at\n0 | I509 | -900h\n1 | N186 | 300h"
    bench = Bench().stay().put("core.diagnoses", codes, icd_version=10)
    assert bench.query(query) == [("heart_failure",)]
