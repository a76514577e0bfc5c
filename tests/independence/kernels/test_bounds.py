"""The shortcuts against the full tests."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from twins import partitions, reference

import permbn
from permbn.independence.kernels import bounds
from permbn.independence.kernels.estimates import _rough_log, estimate_moments
from permbn.independence.kernels.moments import null_moments
from permbn.independence.kernels.single import new_buffers
from permbn.independence.tester import Tester
from permbn.learners.pc import learner


def strata():
    """All margins of up to 10 rows, then random ones from even to very skewed."""
    for n in range(2, 11):
        yield from ((r, c) for r in partitions(n, n - 1) for c in partitions(n, n - 1) if r <= c)
    rng = np.random.default_rng(1)
    for n in np.exp(rng.uniform(2.4, 11, 4000)).astype(int):
        shapes = zip(rng.choice([2, 2, 3, 5, 20], 2), rng.choice([0.1, 0.5, 3, 50], 2), strict=True)
        totals = [rng.multinomial(n, rng.dirichlet([evenness] * k)) for k, evenness in shapes]
        if min(map(np.count_nonzero, totals)) > 1:
            yield tuple(own[own > 0] for own in totals)


def test_estimated_moments_are_within_their_margins():
    expander = new_buffers(permbn.Moments().procedure(), 60_000, 20)[2]
    for rows, columns in strata():
        margins = np.array([len(rows), len(columns), sum(rows), *rows, *columns], np.int32)
        mean, variance = null_moments(margins, False, expander)
        m, v = estimate_moments(margins, np.empty((2, 20)))
        assert bounds.LEAST_MEAN * m < mean < bounds.MOST_MEAN * m
        if v > bounds.RELIABLE * sum(rows):
            assert bounds.LEAST_SPREAD < (variance / mean) / (v / m) < bounds.MOST_SPREAD


def skewed_frame(n, rng):
    """Columns of many shapes with a weak or strong common cause, and a few missing cells."""
    cause, columns = rng.normal(size=n), {}
    for k in range(12):
        shares = rng.dirichlet([rng.choice([0.2, 1, 20])] * rng.choice([2, 2, 3, 5, 9]))
        values = rng.choice([0, 0.3, 2]) * cause + rng.normal(size=n)
        columns[f"v{k}"] = np.searchsorted(shares.cumsum(), values.argsort().argsort() / n)
    frame = pd.DataFrame(columns)
    return frame.mask(rng.random(frame.shape) < 0.02)


@pytest.mark.parametrize("test", ["PGM", "PGE", "PGF"])
@pytest.mark.parametrize(("n", "sets"), [(15, 1), (100, 1), (3000, 1), (60, 5)])
def test_bounds_hold_and_decide_as_the_full_test_does(test, n, sets):
    rng = np.random.default_rng(n)
    frames = [skewed_frame(n, rng) for _ in range(sets)]
    if sets > 1:
        del frames[0]["v0"]
    tester, bounded = Tester(frames, test=test, combine="fisher"), 0
    for width in (2, 3, 4):
        queries = rng.permuted(list(combinations(range(12), width)), axis=1)
        full, fast = tester.answer(queries), tester.answer(queries, shortcuts=True)
        for field in ("independent", "undecidable", "performed", "n", "permutations"):
            np.testing.assert_array_equal(fast[field], full[field])
        assert not full["slack"].any()
        assert (full["log_p"] <= fast["log_p"]).all()
        assert (full["log_p"] >= fast["log_p"] - fast["slack"]).all()
        bounded += np.count_nonzero(fast["slack"])
    assert bounded > 0


@pytest.mark.parametrize("waiting", [20, learner.MOST_WAITING])
@pytest.mark.parametrize(("test", "sets"), [("PGM", 1), ("PGM", 3), ("PGF", 3)])
def test_pc_gives_the_same_graph_and_p_values_without_shortcuts(monkeypatch, test, sets, waiting):
    frames = [reference("alarm_500.csv")[k::sets] for k in range(sets)]
    knowledge = permbn.Knowledge(required_edges=[("CVP", "FIO2")])
    options = {"test": test, "combine": "fisher", "knowledge": knowledge, "merge_copies": False}
    monkeypatch.setattr(learner, "MOST_WAITING", waiting)
    fast, answer = permbn.pc(frames, **options), Tester.answer
    monkeypatch.setattr(Tester, "answer", lambda *arguments, shortcuts=False: answer(*arguments))
    assert fast == permbn.pc(frames, **options)


def test_the_rough_logarithm_is_within_its_stated_error():
    values = 1 + np.geomspace(1e-9, 2e7, 500)
    np.testing.assert_allclose(list(map(_rough_log.py_func, values)), np.log(values), rtol=2e-4)
