import tracemalloc

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from aki_dag.stats.bootstrap import bootstrap
from aki_dag.stats.delong import auroc_interval, paired_test

pytestmark = pytest.mark.filterwarnings("error")


def two_models(seed, digits, n=300):
    random = np.random.default_rng(seed)
    event = random.random(n) < 0.2
    shared = random.normal(size=n) + event
    return event, [norm.cdf(shared + random.normal(0, noise, n)).round(digits) for noise in (0.3, 1)]


def from_every_pair(event, risks):
    """The AUROCs and their covariance matrix, from the events-by-non-events tables."""
    wins = np.array([(np.sign(risk[event][:, None] - risk[~event]) + 1) / 2 for risk in risks])
    covariance = np.cov(wins.mean(axis=2)) / event.sum() + np.cov(wins.mean(axis=1)) / (~event).sum()
    return wins.mean(axis=(1, 2)), covariance


@pytest.mark.parametrize("digits", [0, 1, 12], ids=["two values", "many ties", "no ties"])
@pytest.mark.parametrize("seed", range(3))
def test_intervals_and_tests_agree_with_the_sum_over_every_pair(seed, digits):
    event, risks = two_models(seed, digits)
    aurocs, covariance = from_every_pair(event, risks)
    difference, error = aurocs[0] - aurocs[1], np.sqrt(np.array([1, -1]) @ covariance @ [1, -1])

    assert auroc_interval(event, risks[0]) == pytest.approx(
        (roc_auc_score(event, risks[0]), *norm.interval(0.95, aurocs[0], np.sqrt(covariance[0, 0]))), abs=1e-12
    )
    assert list(paired_test(event, *risks).values()) == pytest.approx(
        [difference, *norm.interval(0.95, difference, error), 2 * norm.sf(abs(difference) / error)], abs=1e-12
    )


def test_it_never_builds_the_table_of_pairs():
    event, risks = two_models(0, 3, n=200_000)
    tracemalloc.start()
    try:
        estimate, _, _ = auroc_interval(event, risks[0])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert estimate == pytest.approx(roc_auc_score(event, risks[0]))
    assert peak < 20 * risks[0].nbytes


def test_an_interval_stops_at_one():
    assert auroc_interval([0, 0, 0, 1, 0, 1, 1], np.arange(7) / 7)[2] == 1


@pytest.mark.parametrize("outcome", [[], [0, 0, 0], [1, 1, 1]])
def test_one_class_has_no_auroc(outcome):
    risk = np.linspace(0, 1, len(outcome))
    assert np.isnan([*auroc_interval(outcome, risk), *paired_test(outcome, risk, 1 - risk).values()]).all()


def test_one_event_gives_an_estimate_and_no_interval():
    assert auroc_interval([0, 1, 0], [0.1, 0.2, 0.3]) == pytest.approx((0.5, np.nan, np.nan), nan_ok=True)


def test_models_that_rank_alike_have_no_p_value():
    event, (risk, _) = two_models(0, 2)
    assert list(paired_test(event, risk, risk / 2).values()) == pytest.approx([0, 0, 0, np.nan], nan_ok=True)


def test_copies_of_a_patient_s_row_add_no_precision():
    random = np.random.default_rng(5)
    outcome = random.random(80) < 0.3
    risk, other = (0.7 * random.random(80).round(1) + 0.2 * outcome for _ in range(2))
    thrice = [np.tile(column, 3) for column in (outcome, risk, other, np.arange(80))]
    assert auroc_interval(thrice[0], thrice[1], thrice[3]) == pytest.approx(auroc_interval(outcome, risk))
    assert paired_test(*thrice) == pytest.approx(paired_test(outcome, risk, other))


def test_the_clustered_interval_is_as_wide_as_that_from_resampling_patients():
    random = np.random.default_rng(6)
    patients = np.repeat(np.arange(400), random.integers(1, 9, 400))
    outcome = random.random(len(patients)) < 0.4
    # A patient's visits share most of their risk, so its events and non-events covary.
    risk = 0.8 * random.random(400)[patients] + 0.1 * outcome + 0.1 * random.random(len(patients))
    resampled = bootstrap(outcome, {"model": risk}, clusters=patients, metrics=["auroc"], resamples=4000)
    _, lower, upper = auroc_interval(outcome, risk, patients)
    assert (upper - lower) / (2 * 1.96) == pytest.approx(resampled["model"]["auroc"].std(), rel=0.04)
