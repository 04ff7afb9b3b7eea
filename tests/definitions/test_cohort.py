"""Who is in the definitions study, and what is known of them when."""

import pytest

from tests.support.bench import Bench, at


def ward(*admissions, creatinines=(1,)):
    rows = [
        {"admission_id": number, "admitted_at": at(admitted), "discharged_at": at(discharged)}
        for number, (admitted, discharged) in enumerate(admissions, 1)
    ]
    bench = Bench().put("core.patients", [{"sex": "M"}]).put("core.admissions", rows, age=50)
    return bench.put("core.labs", [{"occurred_at": at(hour)} for hour in creatinines], concept="creatinine", value=1)


@pytest.mark.parametrize("table", ["core.labs", "core.vitals", "core.drug_orders"])
def test_an_open_admission_has_a_row_for_each_day_up_to_its_latest_record(table):
    bench = ward((0, None)).put(table, [{"occurred_at": at(70), "known_at": at(73)}])
    assert bench.column("definitions.points", "predict_at") == [at(24), at(48), at(72)]
    assert set(bench.column("definitions.outcomes", "outcome")) == {"pending"}


def test_an_admission_that_has_ended_needs_three_creatinines():
    assert ward((0, 100)).column("definitions.eligibility", "excluded_by") == ["creatinine_observed"]


def test_the_charlson_index_at_admission_leaves_out_the_admissions_own_codes():
    bench = ward((-500, -400), (0, 100), creatinines=(1, 30, 60))
    coded = [(1, "heart_failure", -400), (2, "heart_failure", 100), (2, "cancer", 100)]
    rows = [{"admission_id": number, "condition": name, "known_at": at(hour)} for number, name, hour in coded]
    found = bench.put("concepts.conditions", rows).one("definitions.admissions")
    assert (found["prior_charlson"], found["charlson"]) == (1, 3)
