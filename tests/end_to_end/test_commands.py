import pytest


def test_sql_prints_a_table_or_every_row_as_csv(trained):
    assert "first_stay" in trained.aki("sql", "FROM landmark.attrition")
    printed = trained.attempt("sql", "--csv", "SELECT '=1+1' AS text, -1.5 AS number FROM range(20000)").stdout
    assert printed.splitlines() == ["text,number", *["'=1+1,-1.5"] * 20000]
    assert trained.values(
        "SELECT sum(records) FROM core.data_quality WHERE concept = 'patient' AND finding = 'kept'"
    ) == [3600]


def test_lineage_needs_no_data(site):
    assert "raw_mimic.labevents.valuenum" in site.aki("lineage", "landmark.features.creatinine_last")
    assert "file icu/icustays" in site.aki("lineage", "landmark.audit")


def test_status_tells_fresh_from_missing(trained):
    states = dict(line.split()[:2] for line in trained.aki("status").splitlines() if line.startswith("  "))
    assert (states["landmark.audit"], states["landmark.report"]) == ("fresh", "missing")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "landmark.feature"], "Did you mean landmark.features?"),
        (["run", "--dataset", "sym"], "Did you mean sim?"),
        (["run", "core.labs", "--retrain"], "needs a study"),
        (["sql", "FROM landmark.nothing"], "aki status"),
        (["lineage", "landmark.features.agee"], "Did you mean age?"),
        (["add", "a/b", "."], "cannot name a dataset"),
        (["add", "a", "nowhere"], "is not a folder"),
    ],
)
def test_a_mistake_gets_a_plain_message(trained, arguments, message):
    assert message in trained.fails(*arguments)


def test_an_empty_data_folder_says_what_to_do(site):
    assert "aki add NAME PATH" in site.fails("run")
