import pytest

from tests.support.bench import Bench, at

STEADY = [(2, "1.0"), (12, "1.0")]


def with_creatinine(results, bench=None, **stay):
    """Each result is (sampled, value) or (sampled, value, stored)."""
    rows = [
        {"occurred_at": at(sampled), "value": value, "known_at": at(stored[0] if stored else sampled + 1)}
        for sampled, value, *stored in results
    ]
    return (bench or Bench()).stay(**stay).put("core.labs", rows, concept="creatinine")


def excluded_by(bench):
    return bench.one("landmark.cohort")["excluded_by"]


@pytest.mark.parametrize(
    ("before", "after", "hours_apart", "outcome"),
    [
        ("1.1", "1.4", 24, "positive"),
        ("1.1", "1.3", 24, "negative"),
        ("0.4", "0.6", 24, "positive"),
        ("1.1", "1.4", 48, "positive"),
        ("1.1", "1.4", 48.02, "negative"),
        ("0.8", "1.2", 55, "positive"),
    ],
)
def test_a_rise_is_compared_exactly_and_its_look_back_includes_the_far_edge(before, after, hours_apart, outcome):
    bench = with_creatinine([(2, before), (12, before), (12 + hours_apart, after)], exit=13 + hours_apart)
    assert bench.one("landmark.outcomes")["outcome"] == outcome


def test_a_result_stored_after_the_landmark_or_never_is_not_a_predictor():
    features = with_creatinine([(2, "0.9"), (12, "1.0"), (20, "0.8", None), (23, "0.7", 25)]).one("landmark.features")
    assert (features["creatinine_last"], features["creatinine_min"], features["creatinine_count"]) == (1.0, 0.9, 2)
    assert features["creatinine_change"] == 0.1
    assert (features["albumin_count"], features["albumin_last"]) == (0, None)


def test_simultaneous_results_collapse_to_the_median_of_those_known():
    bench = with_creatinine([(2, "1.0"), (12, "0.8"), (12, "1.1"), (12, "1.2", 30)])
    assert bench.one("landmark.features")["creatinine_last"] == 0.95


def test_simultaneous_results_are_one_sampling_time():
    assert excluded_by(with_creatinine([(12, "0.8"), (12, "1.4")])) == "creatinine_observed"


def test_a_rise_before_the_landmark_excludes_even_if_its_result_came_later():
    assert excluded_by(with_creatinine([*STEADY, (23, "1.5", 26)])) == "no_prior_rise"


def test_a_result_from_before_this_hospitalisation_is_not_history():
    assert excluded_by(with_creatinine([(-5, "1.0"), (12, "1.0")], admitted=-2)) == "creatinine_observed"
    assert excluded_by(with_creatinine([(-5, "1.0"), (12, "1.0")], admitted=-6)) == "ascertained"


@pytest.mark.parametrize("stay", [{"exit": 24}, {"discharged": 24}, {"died": 24}, {"age": 17}, {"age": None}])
def test_one_must_be_an_adult_and_still_there_strictly_after_the_landmark(stay):
    assert excluded_by(with_creatinine(STEADY, **stay)) == "at_landmark"


def test_an_open_stay_is_pending_once_its_record_has_passed_the_landmark():
    assert excluded_by(with_creatinine(STEADY, exit=None, discharged=None)) == "at_landmark"
    outcome = with_creatinine([*STEADY, (30, "2.0")], exit=None, discharged=None).one("landmark.outcomes")
    assert (outcome["outcome"], outcome["label"]) == ("pending", None)


def test_a_tie_between_endings_counts_for_each_and_a_result_stored_after_them_is_late():
    outcome = with_creatinine([*STEADY, (39, "1.6", 41)], exit=40, discharged=40, died=40).one("landmark.outcomes")
    assert [outcome[f"ended_by_{end}"] for end in ("horizon", "icu_exit", "discharge", "death")] == [0, 1, 1, 1]
    assert (outcome["follow_up_hours"], outcome["hours_to_first_rise"], outcome["late_result"]) == (16, 15, True)


@pytest.mark.parametrize(
    ("route", "ordered", "expected"),
    [("intravenous", 24, 1), ("intravenous", 25, 0), ("intravenous", None, 0), ("other", 3, 0)],
)
def test_vancomycin_needs_an_intravenous_order_entered_by_the_landmark(route, ordered, expected):
    order = {"drug": "vancomycin", "route": route, "occurred_at": at(3), "known_at": at(ordered)}
    bench = with_creatinine(STEADY).put("core.drug_orders", [order])
    assert bench.one("landmark.features")["vancomycin_order"] == expected


def test_an_empty_cohort_gives_tables_with_their_columns():
    bench = Bench().stay()
    assert bench.column("landmark.attrition", "remaining") == [1, 1, 1, 1, 0, 0, 0]
    assert bench.rows("landmark.features") == []
    assert len(bench.db.table("landmark.features").columns) == 4 + 46
