import numpy as np
import pytest
from scipy import stats

from aki_dag.stats.group_tests import chi_square_or_fisher, mann_whitney

pytestmark = pytest.mark.filterwarnings("error")


def groups(table):
    return [[0] * zeros + [1] * ones + [np.nan] for zeros, ones in table]


@pytest.mark.parametrize("digits", [0, 9])
@pytest.mark.parametrize("sizes", [(3, 4), (40, 700), (500, 30)])
def test_mann_whitney_agrees_with_scipy(sizes, digits):
    random = np.random.default_rng(0)
    first, second = (random.normal(mean, 1, n).round(digits) for mean, n in zip((0.5, 0), sizes, strict=True))
    expected = stats.mannwhitneyu(first, second, method="asymptotic").pvalue
    assert mann_whitney([*first, np.nan], second) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("table", [[[30, 20], [400, 90]], [[7, 3], [3, 7]], [[10, 10], [10, 10]]])
def test_five_expected_in_every_cell_get_the_chi_square_test(table):
    expected = stats.chi2_contingency(table, correction=False).pvalue
    assert chi_square_or_fisher(*groups(table)) == ("chi_square", pytest.approx(expected, rel=1e-9))


@pytest.mark.parametrize("table", [[[7, 2], [3, 7]], [[1, 3], [3, 1]], [[230, 9], [4980, 20]], [[5, 0], [0, 4]]])
def test_fewer_get_fishers(table):
    expected = stats.fisher_exact(table).pvalue
    assert chi_square_or_fisher(*groups(table)) == ("fisher", pytest.approx(expected, rel=1e-9))


@pytest.mark.parametrize("first", [[], [np.nan], [1, 1]])
def test_there_is_no_p_value_where_nothing_can_differ(first):
    assert np.isnan([mann_whitney(first, [1, 1]), chi_square_or_fisher(first, [1, 1])[1]]).all()
