import itertools

import numpy as np
import pytest
from classifier_cases import SHAPES, draw, labelled_frame, make_dag, random_tables

from permbn import Network, sample
from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.inference import eliminated_log_joint, log_joint
from permbn.errors import InputError
from permbn.networks.dag import Dag


@pytest.mark.parametrize("engine", [log_joint, eliminated_log_joint])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_pattern_of_missing_features_agrees_with_the_full_joint(shape, engine):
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
    np.testing.assert_allclose(np.exp(engine(dag, tables, codes)), expected)


@pytest.mark.parametrize("shape", ["tree", "general"])
def test_posteriors_agree_with_pgmpy(shape):
    from pgmpy.inference import VariableElimination

    dag = make_dag(shape)
    edges = [(dag.names[at], dag.names[node]) for node in dag.nodes for at in dag.parents[node]]
    model = BNClassifier(structure=edges).fit(*labelled_frame(shape))
    network = model.to_pgmpy()
    assert network.check_model()
    assert set(network.edges) == set(edges)
    for missing in (0, 0.4):
        X = labelled_frame(shape, rows=10, missing=missing)[0]
        for (_, row), posterior in zip(X.iterrows(), model.predict_proba(X), strict=True):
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
    for engine in (log_joint, eliminated_log_joint):
        first, second, either = engine(dag, tables, codes)
        np.testing.assert_allclose(either, np.logaddexp(first, second))


def test_too_large_a_sum_is_refused_by_name():
    # Every two of eight features share a child, so summing one out joins them all.
    couples = list(itertools.combinations(range(1, 9), 2))
    parents = ((), *((0,) for _ in range(8)), *couples)
    names = tuple(f"n{node}" for node in range(len(parents)))
    dag = Dag(names, (2, *[10] * 8, *[2] * len(couples)), parents)
    codes = np.zeros((len(names), 1), np.int16)
    codes[1:9] = -1
    with pytest.raises(InputError, match=r"'n1' needs a table of 200,000,000"):
        log_joint(dag, random_tables(dag, np.random.default_rng(0)), codes)


def test_any_network_predicts_its_first_node_as_pgmpy_does():
    from pgmpy.inference import VariableElimination

    network = Network.load("asia")
    assert any(list(parents) != sorted(parents) for parents in network.parents)
    X = sample(network, 5).drop(columns=network.names[0]).astype(object).assign(either=None)
    posteriors = BNClassifier.from_network(network).predict_proba(X)
    peer = VariableElimination(network.to_pgmpy())
    for (_, row), posterior in zip(X.iterrows(), posteriors, strict=True):
        answer = peer.query(network.names[:1], row.dropna().to_dict())
        np.testing.assert_allclose(posterior, answer.values, rtol=1e-8)
