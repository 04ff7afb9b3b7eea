import pytest

from tests.support.bench import Bench, at


def infected(antibiotic, cultures, route="intravenous", platelets=(1, 1)):
    """`platelets` is when a count worth 2 SOFA points was sampled, and when it was stored."""
    order = {"drug_class": "antibiotic", "route": route, "occurred_at": at(antibiotic), "starts_at": at(antibiotic)}
    low = {"concept": "platelets", "value": 90, "occurred_at": at(platelets[0]), "known_at": at(platelets[1])}
    bench = Bench().stay().put("core.drug_orders", [order]).put("core.labs", [low])
    return bench.put("core.cultures", [{"occurred_at": at(hour)} for hour in cultures])


def times(bench, table, *columns):
    return [tuple(row[name] for name in columns) for row in bench.rows(f"concepts.{table}")]


@pytest.mark.parametrize(
    ("antibiotic", "cultures", "expected"),
    [(2, [10], [(2, 10)]), (50, [2], [(2, 50)]), (2, [30], []), (2, [2], [(2, 2)]), (80, [2, 8, 70], [(8, 80)])],
)
def test_suspicion_dates_from_the_earlier_of_culture_and_antibiotic(antibiotic, cultures, expected):
    found = times(infected(antibiotic, cultures), "suspected_infections", "suspected_at", "known_at")
    assert found == [(at(suspected), at(known)) for suspected, known in expected]


def test_eye_drops_raise_no_suspicion():
    assert infected(2, [3], route="local").rows("concepts.suspected_infections") == []


@pytest.mark.parametrize(
    ("platelets", "expected"),
    [((1, 1), [(2, 10)]), ((20.5, 21), [(21, 21)]), ((5, 40), [(5, 40)]), ((5, None), [(5, None)]), ((26.5, 27), [])],
)
def test_onset_is_the_later_of_suspicion_and_sofa_and_is_known_when_both_are(platelets, expected):
    found = times(infected(2, [10], platelets=platelets), "sepsis", "onset_at", "known_at")
    assert found == [(at(onset), at(known)) for onset, known in expected]


def test_without_a_culture_feed_an_antibiotic_is_a_proxy():
    assert infected(2, []).rows("concepts.sepsis") == []
    bench = infected(2, []).put("core.stay_types", [{"has_culture_feed": False}])
    assert times(bench, "sepsis", "onset_at", "is_proxy") == [(at(2), True)]
