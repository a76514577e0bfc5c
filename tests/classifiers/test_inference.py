import itertools

import numpy as np
import pytest
from classifier_cases import SHAPES, draw, labelled_frame, make_dag, random_tables

from permbn import Network, sample
from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.network import log_joint
from permbn.errors import InputError
from permbn.networks.dag import Dag


@pytest.mark.parametrize("shape", SHAPES)
def test_every_pattern_of_missing_features_agrees_with_the_full_joint(shape):
    rng, dag = np.random.default_rng(0), make_dag(shape)
    tables = random_tables(dag, rng)
    operands = [part for node in dag.nodes for part in (tables[node], dag.family(node))]
    joint = np.einsum(*operands, list(dag.nodes))
    patterns = np.array(2 * list(itertools.product([False, True], repeat=5))).T
    codes = draw(dag, tables, patterns.shape[1], rng)
    codes[1:][patterns] = -1
    expected = [
        joint[:, *(slice(None) if level < 0 else level for level in row)].reshape(3, -1).sum(axis=1)
        for row in codes[1:].T
    ]
    np.testing.assert_allclose(np.exp(log_joint(dag, tables, codes)), expected)


def test_posteriors_agree_with_pgmpy():
    from pgmpy.inference import VariableElimination

    dag = make_dag(shape := "general")
    edges = [(dag.names[at], dag.names[node]) for node in dag.nodes for at in dag.parents[node]]
    model = BNClassifier(structure=edges).fit(*labelled_frame(shape))
    network = model.to_pgmpy()
    assert network.check_model()
    assert set(network.edges) == set(edges)
    for missing in (0, 0.4):
        X = labelled_frame(shape, rows=4, missing=missing)[0]
        alone = BNClassifier.from_network(model.network_, model.temperature_) if missing else model
        for (_, row), posterior in zip(X.iterrows(), alone.predict_proba(X), strict=True):
            answer = VariableElimination(network).query(["class"], row.dropna().to_dict())
            tempered = answer.values ** (1 / model.temperature_)
            np.testing.assert_allclose(posterior, tempered / tempered.sum(), rtol=1e-8)


def test_a_missing_hub_with_many_children_does_not_underflow():
    parents = ((), (0,), *((0, 1) for _ in range(2000)))
    dag = Dag(tuple(map(str, range(len(parents)))), (2,) * len(parents), parents)
    rng = np.random.default_rng(0)
    tables = random_tables(dag, rng)
    codes = rng.integers(2, size=(len(parents), 1)).astype(np.int16).repeat(3, axis=1)
    codes[1] = [0, 1, -1]
    first, second, either = log_joint(dag, tables, codes)
    np.testing.assert_allclose(either, np.logaddexp(first, second))


def test_too_large_a_sum_is_refused():
    # Every two of eight features share a child, so summing one out joins them all.
    couples = list(itertools.combinations(range(1, 9), 2))
    parents = ((), *((0,) for _ in range(8)), *couples)
    names = tuple(f"n{node}" for node in range(len(parents)))
    dag = Dag(names, (2, *[10] * 8, *[2] * len(couples)), parents)
    codes = np.zeros((len(names), 1), np.int16)
    codes[1:9] = -1
    with pytest.raises(InputError, match="8 unknown values is too large"):
        log_joint(dag, random_tables(dag, np.random.default_rng(0)), codes)


def test_any_network_predicts_its_first_node_as_pgmpy_does():
    from pgmpy.inference import VariableElimination

    network = Network.load("asia")
    assert any(list(parents) != sorted(parents) for parents in network.parents)
    X = sample(network, 5).drop(columns=network.names[0]).astype(object).assign(either=None)
    model = BNClassifier.from_network(network)
    assert (network.levels[0], model.classes_.tolist()) == (("yes", "no"), ["no", "yes"])
    posteriors = model.predict_proba(X)[:, ::-1]
    peer = VariableElimination(network.to_pgmpy())
    for (_, row), posterior in zip(X.iterrows(), posteriors, strict=True):
        answer = peer.query(network.names[:1], row.dropna().to_dict())
        np.testing.assert_allclose(posterior, answer.values, rtol=1e-8)


def test_a_network_with_cuts_predicts_from_numbers_as_it_answers():
    tables = [[0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]]]
    network = Network("yx", ["ab", ["low", "high"]], [[], [0]], tables, cuts={"x": [5]})
    expected = [network.query("y", given={"x": x}) for x in (5, 6)]
    model = BNClassifier.from_network(network)
    np.testing.assert_allclose(model.predict_proba([[5], [6]]), expected)
    np.testing.assert_allclose(model.predict_proba([["low"], ["high"]]), expected)
