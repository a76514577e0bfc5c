import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from classifier_cases import draw, labelled_frame, make_dag, random_tables
from scipy.special import log_softmax
from sklearn.datasets import load_digits, load_iris

from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.gaps import FADE, Fallback
from permbn.classifiers.network import log_joint
from permbn.errors import InputError
from permbn.networks.frequencies import count_families, estimate


def moments(dag, tables, counts, row):
    """The mean log odds and their variance, over each family's cells that agree with the row."""
    mean, variance = 0, 0
    for node in (node for node in dag.nodes if 0 in dag.family(node)):
        family, logs, weights = dag.family(node), [], []
        options = [[slice(None)] if at == 0 else range(dag.sizes[at]) for at in family]
        for cell in product(*options):
            if all(at == 0 or row[at] in (-1, own) for at, own in zip(family, cell, strict=True)):
                logs.append(np.log(tables[node][cell]) - np.log(tables[node][cell]).mean())
                weights.append((counts[node][cell] + 0.5).sum())
        mean += (own := np.average(logs, 0, weights))
        variance += np.average((logs - own) ** 2, 0, weights).sum()
    return mean, variance


@pytest.mark.parametrize("shape", ["tree", "general"])
def test_the_scores_are_those_of_a_plain_enumeration(shape):
    rng, dag = np.random.default_rng(0), make_dag(shape)
    tables, truth = random_tables(dag, rng), random_tables(dag, rng)
    counts, rows = count_families(dag, draw(dag, truth, 200, rng)), draw(dag, truth, 30, rng, 0.3)
    rows[1:, 0], rows[1:, 1] = 0, -1
    scores, lost = Fallback(counts, 0.5).scores(dag, tables, rows)
    means, variances = zip(*(moments(dag, tables, counts, row) for row in rows.T), strict=True)
    share = np.minimum(np.array(variances) / variances[1], 1)
    weight = (1 - share[:, None]) ** FADE
    expected = weight * means + (1 - weight) * log_joint(dag, estimate(counts, 0.5), rows)
    np.testing.assert_allclose(lost, share, atol=1e-12)
    np.testing.assert_allclose(log_softmax(scores, 1), log_softmax(expected, 1), atol=1e-9)


def sum_of_two():
    a, b = np.random.default_rng(0).normal(size=(2, 1000))
    return pd.DataFrame({"a": a, "b": b > 0}), a + b > 0, ["a"]


def iris():
    X, y = load_iris(return_X_y=True, as_frame=True)
    return X, y, X.columns[2:]


@pytest.mark.parametrize("objective", ["mm", "cll"])
@pytest.mark.parametrize("table", [sum_of_two, iris])
def test_without_the_decisive_features_it_is_level_with_ml_and_honest(table, objective):
    X, y, decisive = table()
    rows = X.assign(**dict.fromkeys(decisive, np.nan))
    model, counted = (BNClassifier(objective=each).fit(X, y) for each in (objective, "ml"))
    accuracy = model.score(rows, y)
    assert accuracy > counted.score(rows, y) - 0.02 > 0.7
    promised = model.predict_proba(rows).max(axis=1).mean()
    assert abs(promised - accuracy) < 3 * (accuracy * (1 - accuracy) / len(y)) ** 0.5


def test_with_many_features_hidden_it_keeps_the_promise_that_ml_breaks():
    X, y = load_digits(return_X_y=True)
    rows = np.where(np.random.default_rng(0).random((898, 64)) < 0.5, np.nan, X[1::2])
    promises = []
    for objective in ("mm", "ml"):
        model = BNClassifier(objective=objective, numeric=[f"x{at}" for at in range(64)])
        accuracy = model.fit(X[::2], y[::2]).score(rows, y[1::2])
        promises.append((accuracy, model.predict_proba(rows).max(axis=1).mean()))
    (accuracy, promised), (counted, boasted) = promises
    assert accuracy > counted - 0.02
    assert (
        abs(promised - accuracy) < 3 * (accuracy * (1 - accuracy) / 898) ** 0.5 < boasted - counted
    )


def test_gaps_that_told_of_the_class_in_training_still_do(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    X = rng.normal(0.6 * y[:, None], size=(3000, 6))
    X[:, :2][rng.random((3000, 2)) < np.where(y, 0.7, 0.1)[:, None]] = np.nan
    X[rng.random(3000) < 0.2, 2] = np.nan
    BNClassifier().fit(X[:1000], y[:1000]).save(tmp_path / "m.json")
    model = BNClassifier.load(tmp_path / "m.json")
    counted = BNClassifier(objective="ml").fit(X[:1000], y[:1000])
    assert model.fallback_.telling == (1, 2)
    # Three standard errors.
    assert model.score(X[1000:], y[1000:]) > counted.score(X[1000:], y[1000:]) + 0.03
    np.testing.assert_allclose(model.predict_proba([[None] * 6])[0, 1], y[:1000].mean(), atol=1e-3)


def test_complete_rows_get_the_network_s_answer_and_empty_ones_the_classes_shares():
    X, y = labelled_frame()
    model = BNClassifier().fit(X, y)
    alone = BNClassifier.from_network(model.network_, model.temperature_)
    np.testing.assert_array_equal(model.predict_proba(X), alone.predict_proba(X))
    shares = y.value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(model.predict_proba([[None] * 5])[0], shares, atol=1e-3)
    gaps = labelled_frame(seed=1, missing=0.3)[0]
    plain = BNClassifier(calibrate=False).fit(X, y)
    np.testing.assert_array_equal(plain.predict(gaps), model.predict(gaps))
    assert BNClassifier(training="manual").fit(X, y).fallback_ is None


@pytest.mark.parametrize(
    "damage",
    [
        {"counts": [[1, 2, 3]]},
        {"smoothing": 0},
        {"telling": [9]},
        {"temperatures": [[0.5, 2], [0.2, 2]]},
        {"temperatures": [[0.5, -1]]},
    ],
)
def test_a_damaged_fallback_is_refused(tmp_path, damage):
    BNClassifier(calibrate=False).fit(*labelled_frame(rows=20)).save(file := tmp_path / "m.json")
    record = json.loads(file.read_text())
    file.write_text(json.dumps(record | {"fallback": record["fallback"] | damage}))
    with pytest.raises(InputError, match="fallback"):
        BNClassifier.load(file)
