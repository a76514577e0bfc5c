from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from posterior_twin import exact_probabilities

import permbn
from permbn.data.dataset import EVERY_KIND
from permbn.learners.posterior.problem import Problem
from permbn.learners.posterior.stages import Stages
from permbn.nodes.likelihoods.dirichlet import DirichletScore


def bic(child, parents):
    x, n = np.column_stack([np.ones(len(child)), parents]), len(child)
    child = child.astype(float)
    errors = child - x @ np.linalg.lstsq(x, child, rcond=None)[0]
    return -(n * np.log(errors.var()) + x.shape[1] * np.log(n)) / 2


def sample(frame, score=None, intervened=None):
    problem = Problem.of([permbn.Dataset.from_frame(frame, EVERY_KIND)], permbn.Knowledge())
    if intervened:
        problem = replace(problem, intervened=intervened(problem))
    drawn = Stages(problem, 1, 0, map, score).run(lambda: None)
    return drawn.counts.mean(axis=0) / drawn.graphs


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("kind", ["labels", "numbers", "ordered", "custom"])
def test_a_node_is_scored_only_where_no_experiment_set_it(kind, gaps):
    """b follows a where it was left alone, and c where it was set. z records which."""
    rng = np.random.default_rng(0)
    a, c, noise = rng.normal(size=(3, 400))
    z = np.arange(400) % 2
    frame = pd.DataFrame({"a": a, "b": np.where(z, c, a) + noise / 2, "c": c})
    if kind in ("labels", "ordered"):
        frame = frame.apply(pd.cut, bins=[-9, -0.5, 0.5, 9])
        frame = frame.astype(str) if kind == "labels" else frame
    frame = frame.mask(rng.random(frame.shape) < gaps).assign(z=z)

    def intervened(problem):
        problem.priors[[0, 2, 3]] = problem.priors[1, 3] = -np.inf
        return {1: problem.codes[3] == 1}

    shares = sample(frame, bic if kind == "custom" else None, intervened)
    assert shares[0, 1] > 0.95 and shares[2, 1] < 0.5


def test_a_node_that_was_always_set_has_no_parent():
    a, noise = np.random.default_rng(0).normal(size=(2, 100))
    frame = pd.DataFrame({"a": a, "b": a + noise})
    assert sample(frame, intervened=lambda _: {1: np.ones(100, bool)}).tolist() == [[0, 0], [1, 0]]


def test_a_users_score_gives_the_exact_posterior():
    def dirichlet(child, parents):
        codes = np.array([*(parents[name].cat.codes for name in parents), child.cat.codes], "i2")
        last = len(codes) - 1
        padded = np.int16([[*range(last), *[len(codes)] * (8 - last)]])
        return DirichletScore(codes).neighbours(np.int32([last]), padded)[0, last]

    codes = np.random.default_rng(0).integers(2, size=(4, 30)).cumsum(axis=0) // 2 % 2
    codes[0] = np.arange(30) % 2
    shares = sample(pd.DataFrame(codes.T), dirichlet)
    # 8 chains of 150 sweeps have a standard error of at most 0.015.
    np.testing.assert_allclose(shares + shares.T, exact_probabilities(codes)[0], atol=0.06)


def test_a_users_score_on_numbers_runs_in_threads():
    def bic(child, parents):
        x, n = np.column_stack([np.ones(len(child)), parents]), len(child)
        errors = child - x @ np.linalg.lstsq(x, child)[0]
        return -(n * np.log(errors.var()) + x.shape[1] * np.log(n)) / 2

    a, b, c = np.random.default_rng(0).normal(size=(3, 100))
    frame, learner = pd.DataFrame({"a": a, "b": b, "c": a + b + c}), permbn.Posterior(score=bic)
    graph = permbn.learn(frame, learner, jobs=2)
    assert graph.directed and graph == permbn.learn(frame, learner)


@pytest.mark.parametrize("value", [None, np.nan, np.inf, -np.inf, "1"])
def test_a_score_that_is_no_number_is_refused(value):
    with pytest.raises(permbn.InputError, match="for 'a' with the parents"):
        sample(pd.DataFrame({"a": [0, 1], "b": [1, 1]}), lambda *_: value)
