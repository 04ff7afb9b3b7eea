"""The files look like the real ones, quirks included."""

import csv
import gzip
import os
from pathlib import Path

import pytest

DEMOS = {"mimic": "mimic-iv-demo", "eicu": "eicu-demo"}


@pytest.fixture
def demos():
    if not os.environ.get("AKI_DEMO_DATA"):
        pytest.skip("AKI_DEMO_DATA does not name the folder of the PhysioNet demos")
    return Path(os.environ["AKI_DEMO_DATA"])


def test_files_and_headers_are_the_real_ones(either, demos):
    demo = demos / DEMOS[either.arguments["format"]]
    folders = demo, demos / "mimic-iv-ed-demo"
    real = {str(path.relative_to(folder)).lower(): path for folder in folders for path in folder.rglob("*.csv.gz")}
    written = either.csv()
    assert len(written) >= 14
    for name, data in written.items():
        with gzip.open(real[name.lower()]) as file:
            assert data.partition(b"\n")[0] == file.readline().rstrip(), name


@pytest.mark.parametrize(
    ("file", "columns"),
    [("hosp/d_labitems", ["itemid", "label", "fluid"]), ("icu/d_items", ["itemid", "label", "linksto"])],
)
def test_item_ids_mean_what_they_do_in_the_real_dictionaries(mimic, demos, file, columns):
    with gzip.open(demos / DEMOS["mimic"] / f"{file}.csv.gz", "rt") as text:
        real = {tuple(row[column] for column in columns) for row in csv.DictReader(text)}
    assert set(mimic.rows(f"SELECT {', '.join(columns)} FROM {Path(file).name}")) <= real


@pytest.mark.parametrize("table", ["labevents", "chartevents", "outputevents", "inputevents", "procedureevents"])
def test_the_dictionaries_list_exactly_the_ids_written(mimic, table):
    listed = "d_labitems" if table == "labevents" else f"d_items WHERE linksto = '{table}'"
    assert set(mimic.rows(f"SELECT DISTINCT itemid FROM {table}")) == set(mimic.rows(f"SELECT itemid FROM {listed}"))


MIMIC_QUIRKS = {
    "no admission id": "labevents WHERE hadm_id IS NULL",
    "no stored time": "labevents WHERE storetime IS NULL",
    "stored hours later": "labevents WHERE storetime::TIMESTAMP > charttime::TIMESTAMP + INTERVAL 3 HOURS",
    "stored before charted": "chartevents WHERE storetime < charttime",
    "simultaneous results": """(SELECT 1 FROM labevents WHERE itemid = '50912' GROUP BY subject_id, charttime
                               HAVING count(DISTINCT specimen_id) > 1 AND count(DISTINCT valuenum) > 1)""",
    "text only": "labevents WHERE valuenum IS NULL AND itemid = '50912'",
    "redacted text beside a number": "labevents WHERE value = '___' AND valuenum IS NOT NULL",
    "implausible value": "labevents WHERE itemid = '50912' AND valuenum::DOUBLE > 30",
    "urine creatinine": "labevents WHERE itemid = '51082'",
    "quotes and a line break": """labevents WHERE contains(comments, '"') AND contains(comments, chr(10))""",
    "venous gas": "labevents a JOIN labevents b USING (specimen_id) WHERE a.value = 'VEN.' AND b.itemid = '50821'",
    "no order entry": "prescriptions ANTI JOIN poe USING (poe_id)",
    "oral vancomycin": "prescriptions WHERE drug ILIKE '%vancomycin%' AND route != 'IV'",
    "culture with a date only": "microbiologyevents WHERE charttime IS NULL AND chartdate IS NOT NULL",
    "catheter without dialysis": """(SELECT stay_id FROM procedureevents WHERE itemid = '224270'
                                    EXCEPT SELECT stay_id FROM procedureevents WHERE itemid IN ('225802', '225441'))""",
    "intubated verbal score": "chartevents WHERE value = 'No Response-ETT' AND valuenum = '1'",
    "masked age": "patients WHERE anchor_age = '91'",
    "both code systems": "diagnoses_icd a, diagnoses_icd b WHERE a.icd_code = '5856' AND b.icd_code = 'N186'",
    "return to the ICU": "(SELECT 1 FROM icustays GROUP BY hadm_id HAVING count(*) > 1)",
    "result after departure": """edstays JOIN labevents USING (subject_id)
                                 WHERE itemid = '50912' AND charttime BETWEEN intime AND outtime
                                 AND storetime > outtime AND labevents.hadm_id IS NULL""",
    "readmission": "(SELECT 1 FROM admissions GROUP BY subject_id HAVING count(*) > 1)",
}
EICU_QUIRKS = {
    "revision": """(SELECT 1 FROM lab GROUP BY patientunitstayid, labname, labresultoffset
                   HAVING count(DISTINCT labresultrevisedoffset) > 1 AND count(DISTINCT labresult) > 1
                   AND labname = 'creatinine')""",
    "text only": "lab WHERE labresult IS NULL AND labresulttext IS NOT NULL",
    "result before the stay": "lab WHERE labresultoffset::INT < 0",
    "masked age": "patient WHERE age = '> 89'",
    "empty age": "patient WHERE age IS NULL",
    "a tally that is not a volume": "intakeOutput WHERE celllabel = 'Urine Count'",
    "percent sign": "respiratoryCharting WHERE ends_with(respchartvalue, '%')",
    "dialysis catheter": "treatment WHERE contains(treatmentstring, 'catheter for hemodialysis')",
}


@pytest.mark.parametrize("quirk", MIMIC_QUIRKS)
def test_mimic_has_the_quirk(mimic, quirk):
    assert mimic.one(f"SELECT count(*) FROM {MIMIC_QUIRKS[quirk]}") > 0


@pytest.mark.parametrize("quirk", EICU_QUIRKS)
def test_eicu_has_the_quirk(eicu, quirk):
    assert eicu.one(f"SELECT count(*) FROM {EICU_QUIRKS[quirk]}") > 0


def test_creatinine_has_one_decimal_in_mimic_and_two_on_its_wards_and_in_eicu(mimic, eicu):
    decimals = mimic.rows("""
        SELECT subject_id::INT IN (SELECT patient_id FROM true_wards), max(len(split_part(valuenum, '.', 2)))
        FROM labevents WHERE itemid = '50912' GROUP BY 1""")
    assert dict(decimals) == {False: 1, True: 2}
    assert eicu.one("SELECT max(len(split_part(labresult, '.', 2))) FROM lab WHERE labname = 'creatinine'") == 2


def test_one_profile_gives_the_same_creatinines_in_both_formats(mimic, mimic_patients_as_eicu):
    from_mimic = mimic.rows("""
        SELECT a.hadm_id, date_diff('minute', admittime::TIMESTAMP, charttime::TIMESTAMP),
               date_diff('minute', admittime::TIMESTAMP, storetime::TIMESTAMP), valuenum
        FROM labevents l JOIN admissions a USING (subject_id) SEMI JOIN icustays USING (subject_id)
        WHERE itemid = '50912' AND charttime::TIMESTAMP BETWEEN admittime::TIMESTAMP - INTERVAL 1 DAY
                                                            AND dischtime::TIMESTAMP
        ORDER BY ALL""")
    from_eicu = mimic_patients_as_eicu.rows("""
        SELECT patienthealthsystemstayid, labresultoffset::INT - hospitaladmitoffset::INT,
               labresultrevisedoffset::INT - hospitaladmitoffset::INT, labresult
        FROM lab JOIN patient USING (patientunitstayid) WHERE labname = 'creatinine' ORDER BY ALL""")
    assert len(from_mimic) > 5000
    assert from_mimic == from_eicu
