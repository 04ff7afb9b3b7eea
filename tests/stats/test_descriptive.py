import numpy as np
import pytest
from scipy.stats import rankdata
from statsmodels.stats.meta_analysis import effectsize_smd

from aki_dag.stats.balance import standardised_mean_difference
from aki_dag.stats.importance import ranking_stability
from aki_dag.stats.resampling import Resamples
from aki_dag.stats.sample_size import riley_sample_sizes

pytestmark = pytest.mark.filterwarnings("error")


def test_the_smd_of_equal_groups_is_statsmodels_without_its_small_sample_correction():
    first, second = np.random.default_rng(0).normal([[1], [0]], [[1], [3]], (2, 50))
    hedges, _ = effectsize_smd(first.mean(), first.std(ddof=1), 50, second.mean(), second.std(ddof=1), 50)
    smd = standardised_mean_difference([*first, np.nan], second)
    assert smd == pytest.approx(hedges / (1 - 3 / (4 * 100 - 9)), abs=1e-9)


def test_the_published_vancomycin_shares_give_the_published_smd():
    included, indeterminate = np.arange(15231) < 0.328 * 15231, np.arange(15900) < 0.234 * 15900
    assert round(standardised_mean_difference(included, indeterminate, binary=True), 3) == 0.210


def test_a_binary_variance_is_p_times_one_minus_p_and_groups_count_equally():
    assert standardised_mean_difference([1, 0], [0] * 6, binary=True) == pytest.approx(0.5 / np.sqrt(0.25 / 2))


@pytest.mark.parametrize(("first", "second"), [([], [1, 2]), ([1, np.nan], [1, 2]), ([0.1] * 3, [0.7] * 3)])
def test_an_smd_without_a_spread_is_undefined(first, second):
    assert np.isnan(standardised_mean_difference(first, second))


def test_each_sample_size_is_the_smallest_that_meets_its_criterion():
    rate, parameters = 0.29, 46
    highest = 1 - np.exp(2 * (rate * np.log(rate) + (1 - rate) * np.log(1 - rate)))
    explained = 0.15 * highest

    def reaches(shrinkage, n):  # Van Houwelingen's shrinkage, 1 - parameters / likelihood ratio.
        return 1 - parameters / (-n * np.log(1 - explained / shrinkage)) >= shrinkage

    criteria = {
        "shrinkage": lambda n: reaches(0.9, n),
        "optimism": lambda n: reaches(0.15 / (0.15 + 0.05), n),
        "overall_risk": lambda n: 1.96 * np.sqrt(rate * (1 - rate) / n) <= 0.05,
    }
    assert riley_sample_sizes(rate, parameters) == {
        name: next(n for n in range(1, 10_000) if meets(n)) for name, meets in criteria.items()
    }


def test_sample_sizes_follow_an_anticipated_r_squared_and_need_both_outcomes():
    assert list(riley_sample_sizes(0.174, 24, r_squared=0.288).values()) == [623, 662, 221]
    assert np.isnan(list(riley_sample_sizes(0, 24).values())).all()
    with pytest.raises(ValueError, match="Cox-Snell"):
        riley_sample_sizes(0.174, 24, r_squared=0.7)


def test_ranking_stability_agrees_with_ranking_each_resample():
    shap = np.random.default_rng(0).normal(size=(80, 5)) * [1, 9, 1, 0, 0]
    means = np.array(
        [np.abs(np.repeat(shap, row, axis=0)).mean(axis=0) for row in next(Resamples(80, 200, 3).blocks())]
    )
    ranks = rankdata(-means, method="max", axis=1)

    ranking = ranking_stability(shap, top=2, resamples=200, seed=3)

    assert ranking["mean_abs_shap"] == pytest.approx(means[0], abs=1e-9)
    assert ranking["upper"] == pytest.approx(np.percentile(means[1:], 97.5, axis=0), abs=1e-9)
    assert ranking["top_share"] == pytest.approx((ranks[1:] <= 2).mean(axis=0))
    assert list(ranking["rank"]) == list(ranks[0])
    assert (list(ranking["rank_lower"]), list(ranking["rank_upper"])) == ([2, 1, 2, 5, 5], [3, 1, 3, 5, 5])
