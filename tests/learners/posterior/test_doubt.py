import numpy as np
import pandas as pd
import pytest
from scipy.linalg import subspace_angles

import permbn
from permbn.learners.posterior import doubt, stages
from permbn.nodes.features import Features

pytestmark = pytest.mark.filterwarnings("ignore:The chains disagree")


def survey(seed, rows=1500):
    """Answers that all follow two columns fixed at birth, and many faint causes that are hidden."""
    rng = np.random.default_rng(seed)
    age, sex, hidden = (
        rng.uniform(-1.7, 1.7, rows),
        rng.integers(2, size=rows),
        rng.normal(size=(6, rows)),
    )
    causes = np.vstack([age, 2 * sex - 1, hidden])
    answers = rng.normal(0, 0.25, (8, 8)) @ causes + rng.normal(size=(8, rows))
    frame = pd.DataFrame(answers.T).add_prefix("x")
    frame[["x0", "x1", "x2"]] = frame[["x0", "x1", "x2"]] > 0.3
    frame[["x3", "x4"]] = np.exp(frame[["x3", "x4"]]).round(1)
    return frame.assign(age=age, sex=sex)


def sure_into_birth(graph):
    born = {"age", "sex"}
    return sum(p > 0.9 and b in born for (_, b), p in graph.arrow_probabilities.items())


def test_a_table_that_misfits_gives_few_sure_arrows_into_birth_columns(monkeypatch):
    frames = [survey(seed) for seed in range(4)]
    doubted = [permbn.posterior(frame, effort=0.5) for frame in frames]
    monkeypatch.setattr(stages, "credibility", lambda *_: (1, 0))
    trusting = [permbn.posterior(frame, effort=0.5) for frame in frames]
    assert 3 * sum(map(sure_into_birth, doubted)) < sum(map(sure_into_birth, trusting))
    assert [own.edge_probabilities for own in doubted] == [
        own.edge_probabilities for own in trusting
    ]
    assert any("dependence unexplained" in graph.summary() for graph in doubted)


def test_a_strong_collider_and_knowledge_stand_in_such_a_table():
    frame, (a, b, c) = survey(0), np.random.default_rng(1).normal(size=(3, 1500))
    knowledge = permbn.Knowledge(required_arrows=[("age", "x5")])
    graph = permbn.posterior(frame.assign(a=a, b=b, c=a + b + c), knowledge, effort=0.5)
    assert min(graph.arrow_probabilities[parent, "c"] for parent in "ab") > 0.9
    assert graph.arrow_probabilities["age", "x5"] == 1


def test_a_network_that_fits_keeps_its_arrows(monkeypatch):
    frame = permbn.sample("alarm", 1000, seed=0)
    graph = permbn.posterior(frame)
    monkeypatch.setattr(stages, "credibility", lambda *_: (1, 0))
    assert graph == permbn.posterior(frame) and len(graph.directed) > 25


def test_an_arrow_is_drawn_only_where_it_clearly_leads():
    graph = permbn.posterior(permbn.sample("insurance", 200, seed=0))
    shares = {
        arrow: graph.arrow_probabilities.get(arrow, 0) / graph.edge_probabilities[arrow]
        for pair in graph.skeleton
        for arrow in (pair, pair[::-1])
    }
    assert graph.directed == {arrow for arrow, share in shares.items() if share > 2 / 3}
    assert any(0.5 < share < 2 / 3 for share in shares.values())


def test_a_triples_change_is_that_of_the_variance_shared_by_its_ends():
    frame = survey(0, 300)
    codes = np.int16([pd.factorize(frame[name])[0] for name in frame])
    numbers = {at: frame[name].to_numpy() for at, name in enumerate(frame) if codes[at].max() > 1}
    features = Features(codes, numbers, ())

    def shared(a, c, given):
        matrix = features.layout.matrix[:, :300]
        held = matrix[features.design(given, 1, curved=True)].T
        own, other = (matrix[features.signs_of_dependence(node)].T for node in (a, c))
        own, other = (m - held @ np.linalg.lstsq(held, m, rcond=None)[0] for m in (own, other))
        return -np.log(np.sin(subspace_angles(own, other)) ** 2).sum()

    triples = np.int16([[0, 8, 5, 10, 10], [3, 9, 4, 8, 10], [6, 7, 1, 2, 3]])
    expected = [
        shared(a, c, [b, *given]) - shared(a, c, given)
        for a, b, c, *padded in triples.tolist()
        for given in [[node for node in padded if node < 10]]
    ]
    np.testing.assert_allclose(doubt._changes(features, triples), expected, atol=2e-4)
