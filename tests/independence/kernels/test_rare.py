"""PGM and PXM where rare levels meet, against enumeration and a plain twin."""

import math
from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import block_diag
from twins import exact_null, frame_of, statistic_of

import permbn
from permbn.independence.kernels.procedures import ROUGH
from permbn.independence.kernels.rare import CEILING, NEGLIGIBLE, RARE
from permbn.independence.tester import Tester


def p_value(tables, **settings):
    levels = permbn.Levels(*np.shape(tables)[1:], strata=len(tables), df=0)
    test = permbn.Moments(**settings)
    return test.test_counts(np.array(tables), levels, 0.05, np.random.default_rng(0)).p_value


@pytest.mark.parametrize("test", ["PGM", "PXM"])
def test_one_row_with_two_new_levels_is_as_surprising_as_their_meeting(test):
    frame = frame_of([block_diag(np.full((2, 2), 250), 1)])
    assert permbn.ci_test(frame, "x", "y", test=test).p_value == pytest.approx(1 / 1001)


@pytest.mark.parametrize("statistic", ["g", "pearson"])
@pytest.mark.parametrize(
    "table",
    [
        block_diag(1, [[20, 20], [20, 20]]),
        block_diag(1, [[50, 50], [50, 50]]),
        block_diag(1, [[24, 16], [16, 24]]),
        block_diag(1, [[50, 10], [10, 2]]),
    ],
)
def test_p_is_near_the_enumerated_one(table, statistic):
    values, chances = exact_null(table.sum(axis=1).tolist(), table.sum(axis=0).tolist(), statistic)
    exact = chances[values > statistic_of(table, statistic) - 1e-8].sum()
    # The bound leaves out the tables in which the rare levels do not meet.
    assert exact / 3 < p_value([table], statistic=statistic) <= exact * (1 + 1e-9)


@pytest.mark.parametrize(("singles", "meetings"), [(3, 1), (10, 1), (10, 2), (60, 12)])
def test_any_of_the_levels_that_occur_once_could_have_met(singles, meetings):
    table = block_diag(np.full((2, 2), 250), np.eye(meetings, dtype=int), np.zeros((singles,) * 2))
    for k in range(singles):
        table[-1 - k, k % 2] = table[k % 2, -1 - k] = 1
    once = singles + meetings
    exact = stats.hypergeom.sf(meetings - 1, int(table.sum()), once, once)
    # More tables reach this G than those with as many meetings, so the exact p is somewhat larger.
    assert exact / 2 < p_value([table.astype(int)]) < exact * 2


def apart(core, count=1):
    """A table with a rare level of each variable, in different rows."""
    table = block_diag(core, 0)
    table[-1, 0] = table[0, -1] = count
    return table


@pytest.mark.parametrize("test", ["PGM", "PXM", "PGE", "PXE", "PGF", "PXF"])
@pytest.mark.parametrize(
    "table",
    [
        apart([[10_000]]),
        apart([[10_000]], 2),
        apart([[1000, 1000], [2, 2]]),
        apart([[499, 500], [500, 501]]),
    ],
)
def test_rare_levels_that_do_not_meet_are_no_evidence(table, test):
    statistic = "g" if test[1] == "G" else "pearson"
    values, chances = enumerated(*(tuple(table.sum(axis).tolist()) for axis in (1, 0)), statistic)
    exact = chances[values > statistic_of(table, statistic) - 1e-8].sum()
    assert permbn.ci_test(frame_of([table]), "x", "y", test=test).p_value > exact / 2 > 0.1


def test_an_unmet_rare_level_does_not_hide_dependence_from_pxm():
    table = apart([[270, 230], [230, 270]])
    assert p_value([table], statistic="pearson") < 0.05
    table[-1, -1] = 1
    assert p_value([table], statistic="pearson") < 0.01


@cache
def enumerated(rows, columns, statistic):
    """The null, from every placing of the last row and column, and every count of the corner."""
    tables = []
    for last in product(range(rows[-1] + 1), repeat=len(columns)):
        left = np.subtract(columns, last)
        if sum(last) != rows[-1] or left.min() < 0:
            continue
        if len(rows) == 2:
            tables.append([left, last])
            continue
        for end, corner in product(range(left[-1] + 1), range(rows[1] + 1)):
            second = np.array([corner, rows[1] - corner - end, end])
            if min(*second, *(left - second)) >= 0:
                tables.append([left - second, second, last])
    values = np.array([statistic_of(np.array(table), statistic) for table in tables])
    return values, stats.random_table(rows, columns).pmf(np.array(tables))


def twin(tables):
    def chance(stack):
        found = (stats.random_table(t.sum(axis=1), t.sum(axis=0)).logpmf(t) for t in stack)
        return math.exp(sum(found))

    rests, choices = [], 1
    for table in tables:
        a, b = table.sum(axis=1), table.sum(axis=0)
        expected = np.outer(a, b) / table.sum()
        met = (table > 0) & (expected < RARE)
        held_rows, held_columns = (met & (a[:, None] <= b)).any(1), (met & (a[:, None] >= b)).any(0)
        rests.append(table * np.outer(~held_rows, ~held_columns))
        ways = math.prod(
            math.perm(np.sum(totals == total), times)
            for totals, used in [(a, met.any(1)), (b, met.any(0))]
            for total, times in Counter(totals[used]).items()
        )
        further = (expected * (expected < RARE))[np.outer(~held_rows, ~held_columns)].sum()
        choices *= max(ways / math.factorial(met.sum()) / np.exp(further), 1)
    p = max(p_value(tables, floor=False), chance(tables))
    bound = min(choices * chance(tables) / chance(rests), CEILING) * p_value(rests, floor=False)
    return (max(p, bound) if p > NEGLIGIBLE else p), bound > 2 * p


def test_the_bound_equals_its_twin_in_either_order_of_the_variables():
    rng, raised = np.random.default_rng(0), 0
    for strata in rng.integers(1, 4, 150):
        tables = rng.poisson(0.1, (strata, 6, 5))
        tables[:, :2, :2] += rng.poisson(rng.choice([30, 300], (strata, 1, 1)), (strata, 2, 2))
        tables[0, 2, 2] += rng.integers(1, 4)
        expected, matters = twin(tables)
        raised += matters
        assert p_value(tables) == pytest.approx(expected, rel=1e-6, abs=0)
        assert p_value(tables.transpose(0, 2, 1)) == pytest.approx(expected, rel=1e-6, abs=0)
    assert raised > 10


@pytest.mark.parametrize("alpha", [0.05, 1e-4])
def test_the_shortcuts_keep_the_bound(alpha):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.integers(2, size=(400, 8)))
    frame.iloc[:3] = np.where(rng.random((3, 8)) < 0.7, [[2], [3], [3]], frame.iloc[:3])
    queries = np.array([(x, y) for x in range(8) for y in range(x)])
    tester = Tester(frame, alpha=alpha)
    full, fast = tester.answer(queries), tester.answer(queries, shortcuts=ROUGH)
    plain = Tester(frame, test=permbn.Moments(floor=False)).answer(queries)
    assert (full["log_p"] > plain["log_p"] + 1).any()
    np.testing.assert_array_equal(fast["independent"], full["independent"])
    assert (fast["log_p"] - fast["slack"] <= full["log_p"]).all()
    assert (full["log_p"] <= fast["log_p"]).all()
