"""concepts.kdigo and concepts.egfr on single stays. Creatinine is in mg/dL, and hours count from ICU entry."""

import pytest

from aki_dag.errors import AkiError
from tests.support.bench import ENTRY, Bench, at


def ward(creatinine=None, urine=None, irrigant=None, weight=None, dialysis=(), exit=200, **parameters):
    """Each measurement maps hours to values."""
    bench = Bench(**parameters).stay(exit=exit)
    for table, concept, values in [
        ("core.labs", "creatinine", creatinine),
        ("core.outputs", "urine", urine),
        ("core.outputs", "irrigant", irrigant),
        ("core.body_sizes", "weight", {0: 80} if weight is None else weight),
    ]:
        rows = [{"occurred_at": at(hour), "value": value} for hour, value in (values or {}).items()]
        bench.put(table, rows, concept=concept)
    bench.define(
        "concepts.dialysis",
        "SELECT 1 AS admission_id, NULL::TIMESTAMP AS started_at, NULL::TIMESTAMP AS ended_at WHERE FALSE",
    )
    return bench.put("concepts.dialysis", [{"started_at": at(start), "ended_at": at(end)} for start, end in dialysis])


def by_hour(bench, column):
    return {(row["occurred_at"] - ENTRY).total_seconds() / 3600: row[column] for row in bench.rows("concepts.kdigo")}


def hourly(*volumes):
    return dict(enumerate(volumes, 1))


@pytest.mark.parametrize(
    ("first", "hours", "second", "stage", "reason"),
    [
        (4.2, 24, 4.6, 3, "creatinine 4.6 is at least 4 and 0.3 above 4.2 within 48 h"),
        (4.5, 24, 4.5, 0, "no creatinine rise"),
        (1.1, 24, 1.4, 1, "creatinine 1.4 is at least 0.3 above 1.1 within 48 h"),
        (1.1, 24, 1.3, 0, "no creatinine rise"),
        (0.8, 72, 1.2, 1, "creatinine 1.2 is at least 1.5x 0.8 within 7 days"),
        (0.8, 72, 2.4, 3, "creatinine 2.4 is at least 3x 0.8 within 7 days"),
    ],
)
def test_a_creatinine_on_a_threshold_meets_it(first, hours, second, stage, reason):
    last = ward({0: first, hours: second}).rows("concepts.kdigo")[-1]
    assert (last["creatinine_stage"], last["stage"], last["reason"]) == (stage, stage, reason)


@pytest.mark.parametrize(("rule", "stage"), [("mean", 1), ("every_hour", 0)])
def test_one_good_hour_matters_only_under_every_hour(rule, stage):
    bench = ward(urine=hourly(20, 20, 20, 20, 20, 100), urine_rule=rule)
    assert by_hour(bench, "urine_stage") == hourly(None, None, None, None, None, stage)
    assert by_hour(bench, "urine_rate_6h")[6] == pytest.approx(200 / 80 / 6)


def test_no_record_is_not_zero_urine():
    stages = by_hour(ward(urine=hourly(*[20] * 12), exit=30), "stage")
    assert stages == hourly(*[None] * 5, *[1] * 6, 2)


def test_irrigant_is_subtracted():
    bench = ward(irrigant={1: 3000}, urine={6: 3200})
    assert by_hour(bench, "urine_rate_6h")[6] == pytest.approx(200 / 80 / 6)


@pytest.mark.parametrize(("rule", "irrigant"), [("mean", 3000), ("every_hour", 10)])
def test_a_negative_volume_gives_no_stage(rule, irrigant):
    bench = ward(urine=hourly(*[20] * 5), irrigant={6: irrigant}, urine_rule=rule)
    assert by_hour(bench, "stage")[6] is None
    assert by_hour(bench, "reason")[6] == "urine not assessable: negative net volume"
    assert by_hour(ward(irrigant={1: 3000}), "stage") == {1: None}


def test_urine_without_a_weight_gives_no_stage():
    bench = ward(urine=hourly(*[0] * 12), weight={})
    assert set(by_hour(bench, "stage").values()) == {None}
    assert set(by_hour(bench, "reason").values()) == {"urine not assessable: no weight"}


def test_dialysis_is_stage_3_until_the_last_overlapping_episode_ends():
    bench = ward({0: 1, 13: 1}, dialysis=[(10, 20), (11, 12), (30, None)])
    assert by_hour(bench, "stage") == {0: 0, 10: 3, 11: 3, 12: 3, 13: 3, 20: 0, 30: 3}


@pytest.mark.parametrize(("exit", "hours"), [(50, [-168, 50]), (None, [-168, 50, 51])])
def test_staging_runs_from_a_week_before_entry_to_exit(exit, hours):
    assert list(by_hour(ward({-169: 1, -168: 1, 50: 1, 51: 1}, exit=exit), "stage")) == hours


def test_a_revised_result_is_not_staged():
    bench = ward({0: 1, 5: 1.1})
    bench.put("core.labs", [{"occurred_at": at(5), "superseded_at": at(6), "value": 11}], concept="creatinine")
    assert by_hour(bench, "stage") == {0: 0, 5: 0}


def test_the_prior_median_reads_further_back_than_staging_does():
    bench = ward({-2000: 0.5, -1000: 0.7, 5: 1.2}, baseline="prior_median")
    assert by_hour(bench, "reason") == {5: "creatinine 1.2 is at least 2x the baseline of 0.6"}


def test_the_warehouse_refuses_a_given_baseline():
    with pytest.raises(AkiError, match="No source gives a baseline"):
        ward({0: 1}, baseline="given").rows("concepts.kdigo")


def test_egfr_of_a_woman_of_60_on_both_sides_of_the_knot():
    assert ward({0: 0.5, 1: 1.0, 2: 3.0}).column("concepts.egfr", "egfr") == pytest.approx([107.3, 64.5, 17.3], abs=0.1)


def test_the_landmark_takes_nothing_from_the_concepts_section():
    parameters = Bench().catalog.query("landmark.creatinines", "mimic").parameters
    assert {name.partition(".")[0] for name in parameters} == {"landmark"}
