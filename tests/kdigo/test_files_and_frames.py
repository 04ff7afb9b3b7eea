"""`aki kdigo` and `stage_kdigo` on tables as people save them."""

import csv
import gzip
import io
import subprocess
import sys

import pandas as pd
import pytest

from aki_dag import AkiError, stage_kdigo

CLEAN = """\
patient_id,time,creatinine,urine_ml,weight_kg,dialysis
007,2150-01-13 08:00,1.1,1200,80.5,0
007,2150-01-13 14:00,,100,,
007,2150-01-14 08:00,1.4,,,
7,2150-01-14 09:00,,,,1
"""
STAGES = [("0", "", "0"), ("", "1", "1"), ("1", "", "1"), ("", "", "3")]
EUROPEAN = """\
\ufeffKidney values, ward 3
;;

Patient ID;TIME;Creatinine;Urine (mL);Weight kg;Dialysis;;
007;13.01.2150 08:00;1,1;1.200;80,5;no;;
;;;;;;;
 007 ;13.01.2150 14:00;NA;100
007;14.01.2150 08:00;1,4;;;;;
7;14.01.2150 09:00;;;;Yes;;
""".replace("\n", "\r\n")
AMERICAN = """\
patient_id\ttime\tcreatinine\turine_ml\tweight_kg\tdialysis
007\t1/13/2150 8:00 AM\t1.1\t1,200\t80.5\tFALSE
007\t1/13/2150 2:00 PM\t\t100\t\t
007\tJan 14, 2150 8:00 AM\t1.4\t\t\t
7\t14-Jan-2150 09:00\t\t\t\tTRUE
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, name="ward.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def rows_of(site, *arguments):
    outcome = site.attempt("kdigo", *arguments)
    assert outcome.ok, outcome.text
    return list(csv.DictReader(io.StringIO(outcome.stdout)))


def stages_of(site, *arguments):
    return [(row["creatinine_stage"], row["urine_stage"], row["stage"]) for row in rows_of(site, *arguments)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        EUROPEAN,
        AMERICAN,
        CLEAN.replace("13 14:00", "13T08:00-06:00").replace(":00,1", ":00Z,1").replace("09:00", "09:00 UTC"),
    ],
    ids=["clean", "european", "american", "zones"],
)
def test_every_way_of_saving_gives_the_same_stages(site, saved, content):
    assert stages_of(site, saved(content)) == STAGES


def test_rows_keep_their_order_and_text(site, saved):
    header, *lines = CLEAN.splitlines()
    text = "\n".join([f"{header},note", *(f'{line},"=1+1, \nµ"' for line in reversed(lines))])
    rows = rows_of(site, saved(gzip.compress(text.encode()), "ward.csv.gz"))
    assert [(row["patient_id"], row["stage"]) for row in rows] == [("7", "3"), ("007", "1"), ("007", "1"), ("007", "0")]
    assert {row["note"] for row in rows} == {"'=1+1, \nµ"}


def test_the_output_can_be_staged_again(site, saved):
    once = site.aki("kdigo", saved(CLEAN))
    assert site.aki("kdigo", saved(once)) == once


HEADER = "patient_id,time,creatinine\n"


@pytest.mark.parametrize(
    ("content", "message", "option", "stage"),
    [
        (HEADER + "1,01/02/2150,1\n1,02/02/2150,1.3", "day or the month", ["--date-order", "dmy"], "1"),
        (HEADER + "1,24/01/15,1\n1,24/01/16,1.3", "or the year", ["--date-order", "ymd"], "1"),
        (HEADER + "1,2150-01-01,100\n1,2150-01-02,126.5", "look like µmol/L", ["--creatinine-unit", "µmol/l"], "1"),
        (HEADER + "1,2150-01-01,327\n1,2150-01-02,353.6", "look like µmol/L", ["--creatinine-unit", "umol/L"], "3"),
        ("patient_id;time;creatinine\n1;2150-01-01;1\n1;2150-01-02;1,300", "thousands", ["--decimal", "comma"], "1"),
        (HEADER + "1,2024-03-30 12:00,1\n1,2024-04-01 11:00Z,1.3", "no time zone", ["--timezone", "Europe/Rome"], "1"),
        ("id,time,creatinine\n1,2150-01-01,1", "no column patient_id", ["--column", "patient_id=id"], "0"),
        ("patient_id,time,dialysis,Creatinine mg\n1,2150-01-01,1,1", "is this", ["--column", "creatinine="], "3"),
        ((HEADER + "é,2150-01-01,1").encode("cp1252"), "line 2: this is not utf-8", ["--encoding", "cp1252"], "0"),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(site, saved, content, message, option, stage):
    refusal = site.fails("kdigo", saved(content))
    assert message in refusal
    assert option[0] in refusal
    assert stages_of(site, saved(content), *option)[-1][2] == stage


def test_every_bad_cell_is_reported_at_once_and_none_is_quoted(site, saved):
    outcome = site.attempt(
        "kdigo",
        saved(
            "Title\n\npatient_id,time,creatinine,urine_ml,weight_kg,dialysis\n"
            "1,2150-02-30 08:00,<0.27,-5,0,maybe\n"
            "\n"
            ",,1,,,\n"
            "1,2150-01-01,1,4,100,80,0\n"
        ),
    )
    assert not outcome.ok
    assert not outcome.stdout
    for message in [
        "line 4, column time: not a time",
        "line 4, column creatinine: not a number",
        "line 4, column urine_ml: outside the plausible range",
        "line 4, column weight_kg: outside the plausible range",
        "line 4, column dialysis: not 1 or 0",
        "line 6, column patient_id: empty",
        "line 6, column time: empty",
        "line 7: more cells than the header",
    ]:
        assert message in outcome.text
    assert "0.27" not in outcome.text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "it is empty"),
        ("a,b\n1,2", [], "no header"),
        ("patient_id,time,weight_kg\n1,2150-01-01,80", [], "nothing to stage"),
        ("patient_id,time,creatinine,Creatinine\n1,2150-01-01,1,2", [], "more than one column"),
        ("patient_id,time,creatinine,reason\n1,2150-01-01,1,sepsis", [], "column reason: the result has"),
        (HEADER + '1,2150-01-01,"1\n1,2150-01-02,3', [], "line 2: a quoted cell"),
        (HEADER + "1,13/01/2150,1\n1,01/14/2150,1", [], "--date-order"),
        (HEADER + "1,2024-10-27 02:30,1", ["--timezone", "Europe/Rome"], "skipped or repeated"),
        (CLEAN, ["--creatinine-unit", "umol/L"], "as a value in mg/dL"),
        (CLEAN, ["--baseline", "back_calculated"], "no column age"),
        (CLEAN, ["--set", "oliguria_rat=1"], "Did you mean oliguria_rate?"),
        (CLEAN, ["--set", "stage2_ratio=4"], "rising order"),
        (CLEAN, ["--creatinine-unit", "umol/L", "--set", "absolute_rise=0.2"], "Set absolute_rise_umol"),
        (
            "patient_id,time,creatinine,baseline_creatinine\n1,2150-01-01,1,1\n1,2150-01-02,1,2",
            ["--baseline", "given"],
            "line 3, column baseline_creatinine: differs",
        ),
    ],
)
def test_what_cannot_be_staged_is_refused(site, saved, content, options, message):
    assert message in site.fails("kdigo", saved(content), *options)


def test_a_header_alone_gives_a_header(site, saved):
    assert site.aki("kdigo", saved(HEADER)) == "patient_id,time,creatinine,creatinine_stage,urine_stage,stage,reason\n"


def test_a_pipe_is_staged_without_the_pipeline():
    script = "from aki_dag.cli import aki; aki(['kdigo', '-'], standalone_mode=False); import sys; print(*sys.modules)"
    *rows, modules = subprocess.check_output([sys.executable, "-c", script], input=CLEAN, text=True).splitlines()
    assert rows[-1].endswith("3,dialysis")
    assert {"dagster", "sklearn", "aki_dag.config", "aki_dag.pipeline"}.isdisjoint(modules.split())


def test_a_frame_keeps_its_index_and_blank_rows_and_is_not_changed():
    frame = pd.DataFrame(
        {
            "id": pd.Categorical(["a", None, "a"]),
            "time": pd.to_datetime(["2024-04-01 13:00", None, "2024-03-30 12:00"]).tz_localize("Europe/Rome"),
            "creatinine": pd.array([1.4, None, 1.1], "float32"),
        },
        index=[5, 5, 2],
    )
    before = frame.copy()
    staged = stage_kdigo(frame, columns={"patient_id": "id"})
    assert staged["stage"].tolist() == [1, pd.NA, 0]
    pd.testing.assert_frame_equal(staged[frame.columns], before)
    pd.testing.assert_frame_equal(frame, before)


def test_a_frame_is_refused_by_row_and_argument():
    frame = pd.DataFrame({"patient_id": 1, "time": ["2150-01-01", "2150-01-02"], "creatinine": [1, 90]})
    with pytest.raises(AkiError, match=r"row 1, column creatinine: .*µmol/L.* the argument creatinine_unit"):
        stage_kdigo(frame)


def test_a_back_calculated_baseline_takes_the_unit_of_the_frame():
    frame = pd.DataFrame({"patient_id": [1, 2], "time": "2150-01-01", "creatinine": [116, 118], "age": 60, "sex": "F"})
    staged = stage_kdigo(frame, baseline="back_calculated", creatinine_unit="umol/L")
    assert staged["stage"].tolist() == [0, 1]
