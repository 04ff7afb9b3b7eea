import numpy as np
import pytest
import statsmodels.api as sm

from aki_dag.stats.matching import match, propensity_logit
from aki_dag.stats.odds import odds_ratio

pytestmark = pytest.mark.filterwarnings("error")


def patients(seed, n=300):
    random = np.random.default_rng(seed)
    age, male = random.integers(18, 90, n), random.integers(2, size=n)
    return random.random(n) < age / 130 + male / 10, np.column_stack([age, male])


@pytest.mark.parametrize("seed", range(3))
def test_the_propensity_score_is_that_of_statsmodels(seed):
    case, covariates = patients(seed)
    expected = sm.Logit(case, sm.add_constant(covariates)).fit(disp=0).fittedvalues
    assert propensity_logit(case, covariates) == pytest.approx(expected, abs=1e-8)


def test_men_are_still_scored_when_no_woman_is_a_case():
    case, covariates = patients(0)
    men = covariates[:, 1] == 1
    expected = sm.Logit(case[men], sm.add_constant(covariates[men, 0])).fit(disp=0).fittedvalues
    assert propensity_logit(case & men, covariates)[men] == pytest.approx(expected, abs=1e-6)
    assert propensity_logit(case[men], covariates[men]) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("caliper", [0, 0.01, 0.1, np.inf])
@pytest.mark.parametrize("seed", range(5))
def test_each_case_takes_the_nearest_unused_control_within_its_stratum_and_the_caliper(seed, caliper):
    case, covariates = patients(seed)
    score, male = propensity_logit(case, covariates), covariates[:, 1]
    cases, controls = match(case, score, caliper=caliper, strata=male, seed=seed)

    assert len(set(cases)) == len(set(controls)) == len(cases) > 20
    assert case[cases].all()
    unused = ~case
    for row, control in zip(cases, controls, strict=True):
        available = unused & (male == male[row])
        assert available[control]
        assert abs(score[row] - score[control]) == np.abs(score[row] - score[available]).min() <= caliper
        unused[control] = False
    for row in set(np.flatnonzero(case)) - set(cases):
        assert (np.abs(score[row] - score[unused & (male == male[row])]) > caliper).all()


def test_the_highest_score_chooses_first():
    assert np.array(match([1, 1, 0], [0.5, 0.6, 0.5], caliper=1)).tolist() == [[1], [2]]


def test_the_seed_and_not_the_row_order_picks_among_tied_controls():
    case = np.arange(200) < 20
    first, again, other = (match(case, np.zeros(200), caliper=0, seed=seed)[1].tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert np.ptp(first) > 100


@pytest.mark.parametrize("case", [[], [1, 1], [0, 0]])
def test_one_group_gives_no_pairs(case):
    score = propensity_logit(case, np.arange(len(case))[:, None])
    assert [len(rows) for rows in match(case, score, caliper=np.inf)] == [0, 0]


def test_missing_values_are_refused():
    with pytest.raises(ValueError, match="finite"):
        match([1, 0], [0, np.nan], caliper=1)
    with pytest.raises(ValueError, match="finite"):
        propensity_logit([1, 0], [[0], [np.nan]])


def test_odds_ratios_agree_with_statsmodels():
    random = np.random.default_rng(0)
    frailty = random.random(200)
    first, second = (random.random(200) < frailty * scale for scale in (1, 0.6))
    table = sm.stats.Table2x2([[group.sum(), (~group).sum()] for group in (first, second[:150])])
    assert list(odds_ratio(first, second[:150]).values()) == pytest.approx(
        [table.oddsratio, *table.oddsratio_confint(), table.oddsratio_pvalue()]
    )

    exposed, pair = sm.add_constant(np.repeat([1, 0], 200)), np.tile(np.arange(200), 2)
    fit = sm.GEE(np.append(first, second).astype(float), exposed, pair, family=sm.families.Binomial()).fit()
    assert list(odds_ratio(first, second, paired=True).values()) == pytest.approx(
        [*np.exp([fit.params[1], *fit.conf_int()[1]]), fit.pvalues[1]]
    )


@pytest.mark.parametrize("second", [[], [0, 0], [1, 1]])
def test_an_empty_cell_gives_no_odds_ratio(second):
    assert np.isnan(list(odds_ratio([0, 1], second).values())).all()
