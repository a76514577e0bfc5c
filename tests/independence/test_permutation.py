import math

import numpy as np
import pytest
from scipy import stats
from twins import exact_null, frame_of, statistic_of

import permbn

TWELVE = [[3, 1, 0], [1, 2, 1], [0, 1, 3]]


def run(table, test, **options):
    return permbn.ci_test(frame_of([table]), "x", "y", test=test, **options)


def exact_p(table, statistic="g"):
    values, chances = exact_null(np.sum(table, 1).tolist(), np.sum(table, 0).tolist(), statistic)
    return chances[values >= statistic_of(table, statistic) - 1e-9].sum()


@pytest.mark.parametrize("statistic", ["g", "pearson"])
def test_twelve_rows_agree_with_enumeration_ties_included(statistic):
    p, draws = exact_p(TWELVE, statistic), 200_000
    result = run(TWELVE, permbn.Permutation(statistic=statistic, permutations=draws))
    assert abs(result.p_value - p) < 4.5 * math.sqrt(p * (1 - p) / draws)


def test_only_the_papers_estimate_can_be_zero():
    same = [[30, 0], [0, 30]]
    assert run(same, "PGB").p_value == 1 / 5001
    paper = run(same, permbn.Permutation(add_one=False))
    assert (paper.p_value, paper.log_p, paper.permutations) == (0, -math.inf, 5000)


def test_fitted_test_refers_the_statistic_to_its_fitted_df():
    result = run(TWELVE, "PGF")
    assert result.p_value == pytest.approx(stats.chi2.sf(result.statistic, result.df))
    assert result.permutations == 100
    assert result.df != run(TWELVE, "PGF", seed=1).df


@pytest.mark.parametrize(
    ("table", "independent"), [([[30, 0], [0, 30]], False), ([[15, 14], [14, 15]], True)]
)
def test_rule_one_decides_without_permuting_only_between_its_cut_offs(table, independent):
    result = run(table, "PGA")
    assert (result.independent, result.permutations) == (independent, 0)
    assert result.p_value is None and result.log_p is None
    assert run(table, "PGA", alpha=0.6).permutations > 0


def test_rules_two_and_three_stop_where_their_formulas_say():
    same, unscreened = [[30, 0], [0, 30]], {"dependent_below": 0, "independent_above": 1}
    # With no hits, Rule 2 needs z / (2 sqrt(b)) <= alpha, and Rule 3 needs 1 - b/B < alpha.
    by_interval = math.ceil((stats.norm.ppf(0.995) / 0.1) ** 2)
    assert run(same, permbn.Adjustable(**unscreened)).permutations == by_interval == 664
    assert run(same, permbn.Adjustable(permutations=110, **unscreened)).permutations == 105
    # With only hits, they need 1 - z / (2 sqrt(b)) >= alpha, and b/B > alpha.
    even = [[5, 5], [5, 5]]
    assert run(even, permbn.Adjustable(**unscreened)).permutations == 2
    assert run(even, permbn.Adjustable(permutations=10, **unscreened)).permutations == 1


@pytest.mark.parametrize("table", [TWELVE, [[9, 2], [2, 8]], [[7, 4], [3, 6]]])
def test_adjustable_test_agrees_with_the_exact_decision(table):
    assert run(table, "PGA").independent == (exact_p(table) > 0.05)


@pytest.mark.parametrize(
    "options", [{"permutations": 0}, {"delta": 1}, {"statistic": "G2"}, {"dependent_below": 0.9}]
)
def test_bad_constants_are_refused(options):
    with pytest.raises(permbn.InputError, match=next(iter(options))):
        permbn.Adjustable(**options)
