"""Survival statistics against lifelines, and against sums written out."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, CoxTimeVaryingFitter, KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test, proportional_hazard_test
from numpy.testing import assert_allclose

from aki_dag.stats.cox import fit_cox
from aki_dag.stats.survival import kaplan_meier, log_rank, split_at

pytestmark = pytest.mark.filterwarnings("ignore:::lifelines.*")

NAMES = ["exposed", "age", "score"]
EXACT = {"precision": 1e-11, "r_precision": 1e-16}
ties = pytest.mark.parametrize("tied", [False, True])


def patients(tied, n=150):
    random = np.random.default_rng(1)
    x = np.column_stack([random.random(n) < 0.4, random.normal(60, 15, n), random.poisson(2, n)])
    failure, leaving = random.exponential(30 * np.exp(-x @ [0.8, 0.02, -0.1])), random.exponential(15, n)
    time = np.minimum(failure, leaving)
    return pd.DataFrame(x, columns=NAMES).assign(time=np.ceil(time) if tied else time, event=failure < leaving)


def assert_agree(ours, theirs):
    found = pd.DataFrame([ours.hazard_ratio(column) for column in range(len(NAMES))])
    expected = theirs.summary[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]]
    assert_allclose(found, expected, atol=1e-6, rtol=0)


@ties
def test_cox_agrees_with_lifelines(tied):
    rows = patients(tied)
    theirs = CoxPHFitter().fit(rows, "time", "event", fit_options=EXACT)
    ours = fit_cox(rows[NAMES], rows["time"], rows["event"])
    assert_agree(ours, theirs)
    assert_allclose(ours.covariance, theirs.variance_matrix_, rtol=1e-6)


@ties
def test_time_varying_cox_agrees_with_lifelines(tied):
    rows = patients(tied)
    onset = np.random.default_rng(2).exponential(8, len(rows))
    spans = split_at([np.ceil(onset) if tied else onset], rows["time"], rows["event"])
    long = rows.iloc[spans.patient][NAMES].assign(
        exposed=spans.state, start=spans.start, stop=spans.stop, event=spans.event
    )
    theirs = CoxTimeVaryingFitter().fit(long.reset_index(drop=True), event_col="event", fit_options=EXACT)
    assert_agree(fit_cox(long[NAMES], spans.stop, spans.event, start=spans.start), theirs)


def test_clustered_errors_agree_with_lifelines():
    """Without ties: lifelines' residuals do not use Efron's rule."""
    rows = patients(tied=False).assign(patient=np.arange(150) // 3)
    theirs = CoxPHFitter().fit(rows, "time", "event", cluster_col="patient", fit_options=EXACT)
    assert_agree(fit_cox(rows[NAMES], rows["time"], rows["event"], clusters=rows["patient"].to_numpy()), theirs)


def test_clustered_errors_with_ties_and_late_entry_agree_with_the_sum_over_events():
    rows = patients(tied=True)
    spans = split_at([np.arange(150) % 9.0], rows["time"], rows["event"])
    x = np.column_stack([spans.state, rows[NAMES].to_numpy()[spans.patient]])
    plain, robust = (
        fit_cox(x, spans.stop, spans.event, start=spans.start, clusters=by) for by in (None, spans.patient)
    )
    residuals = np.zeros(x.shape)
    for time in np.unique(spans.stop[spans.event]):
        failing = spans.event & (spans.stop == time)
        for gone in np.arange(failing.sum()) / failing.sum():
            weight = (
                np.exp(x @ plain.coefficients) * ((spans.start < time) & (time <= spans.stop)) * (1 - gone * failing)
            )
            weight /= weight.sum()
            residuals += (failing / failing.sum() - weight)[:, None] * (x - weight @ x)
    influence = pd.DataFrame(residuals).groupby(spans.patient).sum().to_numpy() @ plain.covariance
    assert_allclose(robust.covariance, influence.T @ influence, rtol=1e-8)


def test_the_schoenfeld_check_agrees_with_lifelines():
    """Without ties: lifelines ranks tied times by the order of the rows."""
    rows = patients(tied=False)
    theirs = proportional_hazard_test(CoxPHFitter().fit(rows, "time", "event", fit_options=EXACT), rows, "rank")
    ours = fit_cox(rows[NAMES], rows["time"], rows["event"])
    assert_allclose(ours.schoenfeld_p, theirs.summary.loc[NAMES, "p"], atol=1e-6, rtol=0)


@pytest.mark.parametrize("guess", [[0.7, 0.02, -0.1], [np.nan, 0, 0], [500, -40, 9]])
def test_a_guess_does_not_change_the_fit(guess):
    rows = patients(tied=True)
    cold, warm = (fit_cox(rows[NAMES], rows["time"], rows["event"], guess=at) for at in (None, np.array(guess)))
    assert_allclose(warm.coefficients, cold.coefficients, atol=1e-7)


@pytest.mark.filterwarnings("error")
def test_what_cannot_be_estimated_is_nan():
    rows = patients(tied=True)

    def coefficients(changed):
        return fit_cox(changed[NAMES], changed["time"], changed["event"]).coefficients

    assert np.isnan(coefficients(rows.assign(age=0.1))).tolist() == [False, True, False]
    separated = rows.assign(event=rows["event"] & (rows["exposed"] == 1))
    for hopeless in (rows[:0], rows.assign(event=False), rows.assign(age=2 * rows["score"]), separated):
        assert np.isnan(coefficients(hopeless)).all()


def test_a_span_without_length_or_a_missing_covariate_is_refused():
    with pytest.raises(ValueError, match="stop after"):
        fit_cox([[0], [1]], [1, 2], [1, 1], start=[0, 2])
    with pytest.raises(ValueError, match="finite"):
        fit_cox([[0], [np.nan]], [1, 2], [1, 1])


@ties
def test_kaplan_meier_and_log_rank_agree_with_lifelines(tied):
    rows = patients(tied)
    theirs = KaplanMeierFitter().fit(rows["time"], rows["event"])
    ours = kaplan_meier(rows["time"], rows["event"], theirs.timeline)
    assert_allclose(ours["survival"], theirs.survival_function_.iloc[:, 0], atol=1e-9)
    assert_allclose(ours["at_risk"], theirs.event_table["at_risk"])
    alive = ours["survival"] > 0
    limits = np.column_stack([ours["lower"], ours["upper"]])
    assert_allclose(limits[alive], theirs.confidence_interval_[alive], atol=1e-9)

    group = rows["exposed"] + (rows["age"] > 65)
    expected = multivariate_logrank_test(rows["time"], group, rows["event"])
    found = log_rank(rows["time"], rows["event"], group)
    assert found == pytest.approx({"statistic": expected.test_statistic, "degrees": 2, "p_value": expected.p_value})


def test_follow_up_is_cut_where_the_state_rises():
    never = np.nan
    low, high = np.array([2, never, 10, -1, 5, never]), np.array([6, 4, never, never, 3, 0])
    spans = split_at([low, high], [10, 10, 10, 10, 10, 0], [1, 0, 1, 1, 1, 1])
    assert sorted(zip(spans.patient, spans.state, spans.start, spans.stop, spans.event, strict=True)) == [
        *[(0, 0, 0, 2, False), (0, 1, 2, 6, False), (0, 2, 6, 10, True)],
        *[(1, 0, 0, 4, False), (1, 2, 4, 10, False)],
        (2, 0, 0, 10, True),
        (3, 1, 0, 10, True),
        *[(4, 0, 0, 3, False), (4, 2, 3, 10, True)],
    ]
