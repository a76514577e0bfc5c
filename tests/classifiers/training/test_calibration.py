import numpy as np
import pandas as pd
import pytest
from classifier_cases import labelled_frame
from scipy.special import softmax
from sklearn.metrics import log_loss

from permbn.classifiers import inputs
from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.training import calibration
from permbn.classifiers.training.calibration import HOTTEST, temperature


def test_the_true_temperature_is_found():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(20_000, 3))
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert temperature(7 * logits - 500, truth) == pytest.approx(7, rel=0.04)


def test_rows_without_a_mistake_get_the_rule_of_succession_and_wrong_ones_no_trust():
    scores, truth = np.array([[50.0, 0], [0, 50]] * 4), np.array([0, 1] * 4)
    assert softmax(scores[0] / temperature(scores, truth))[0] == pytest.approx(9 / 10)
    assert temperature(scores, 1 - truth) == temperature(0 * scores, truth) == HOTTEST


def test_the_default_is_as_good_as_cll_and_predicts_as_without_calibration():
    X, y = labelled_frame(rows=3000, missing=0.05)
    default, plain, cll = (
        BNClassifier(**settings).fit(X[:600], y[:600])
        for settings in ({}, {"calibrate": False}, {"objective": "cll"})
    )
    loss = [log_loss(y[600:], model.predict_proba(X[600:])) for model in (default, plain, cll)]
    assert loss[0] < 1.1 * loss[2] < loss[1] / 2
    assert default.network_ == plain.network_
    np.testing.assert_array_equal(default.predict(X), plain.predict(X))
    assert plain.temperature_ == cll.temperature_ == 1
    assert BNClassifier(training="manual").fit(X[:99], y[:99]).temperature_ == 1


def test_noise_that_a_structure_can_memorise_gives_no_confidence():
    rng = np.random.default_rng(0)
    X, y = rng.integers(5, size=(1200, 30)), np.arange(1200) % 2
    model = BNClassifier().fit(X[:200], y[:200])
    assert log_loss(y[200:], model.predict_proba(X[200:])) < np.log(2) + 0.03
    leaky = BNClassifier(structure=model.edges_).fit(X[:200], y[:200])
    assert log_loss(y[200:], leaky.predict_proba(X[200:])) > np.log(2) + 0.03


@pytest.mark.parametrize(("count", "taught_by"), [(100, [100, *[80] * 5]), (3000, [3000, 2400])])
def test_each_fold_learns_its_own_cut_points_and_a_large_table_needs_one(
    monkeypatch, count, taught_by
):
    sizes, original = [], inputs.mdl_cut_points

    def spy(values, classes):
        sizes.append(len(values))
        return original(values, classes)

    monkeypatch.setattr(inputs, "mdl_cut_points", spy)
    y = np.arange(count) % 2
    BNClassifier().fit(np.random.default_rng(0).normal(y)[:, None], y)
    assert sizes == taught_by


@pytest.mark.parametrize("y", ["ab", "aab", "aabb", "abcabca", "a" * 30 + "bbc"])
def test_tiny_tables_and_rare_classes_are_never_certain(y):
    X = pd.DataFrame({"twin": list(y)}).assign(word=["x", *[None] * (len(y) - 1)])
    X["size"] = [1.5, *[None] * (len(y) - 1)]
    model = BNClassifier(numeric=["size"]).fit(X, list(y))
    probabilities = model.predict_proba(X)
    assert model.temperature_ > calibration.COLDEST
    assert probabilities.max() < 1 - 0.1 / len(y)
    assert "".join(model.classes_[probabilities.argmax(axis=1)]) == y
