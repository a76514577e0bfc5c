import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.svm import SVC
from study_rows import make_study

from permbn.classifiers.examples import Examples
from permbn.runner.sweep import expand
from permbn.studies.classification import kernel_svm
from permbn.studies.classification.study import claims
from permbn.studies.classification.tables import accuracies, named, table
from permbn.studies.classification.task import Scorer, measure


def model(structure, method, training, wrong):
    """A model that gets so many of 1,000 test rows wrong."""
    cell = {"dataset": "usps", "structure": structure, "method": method, "training": training}
    return accuracies(named(pd.DataFrame([cell | {"rows": 1000, "hits": 1000 - len(wrong)}])))


def verdicts(rows, *overrides):
    study = make_study(
        expand(["experiment=classification", "scale=paper", "datasets=[usps]", *overrides])
    )
    return [claim.verdict for claim, _ in claims(study, rows) if claim.ours != "-"]


def test_measures_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet([1, 1, 1], 300)
    labels = pd.Series([rng.choice(list("abc"), p=row) for row in probabilities])
    examples = Examples(pd.DataFrame(probabilities), labels)
    scorer = Scorer(["a", "b", "c"], lambda features: np.log(features.to_numpy()))
    rows = pd.DataFrame([measure(scorer, examples, examples, [], 0)])
    rows = rows.assign(dataset="", structure="", model="")
    score, predicted = rows.iloc[0], np.array(list("abc"))[probabilities.argmax(axis=1)]
    assert score["hits"] == metrics.accuracy_score(labels, predicted, normalize=False)
    assert score["log_loss"] == pytest.approx(metrics.log_loss(labels, probabilities))
    auc = metrics.roc_auc_score(labels, probabilities, multi_class="ovr")
    assert score["auc"] == pytest.approx(auc)
    counts = table(rows, "confusion").pivot(index="label", columns="predicted")["rows"]
    np.testing.assert_array_equal(counts, metrics.confusion_matrix(labels, predicted))


def test_calibration_error_weighs_each_bins_gap():
    examples = Examples(pd.DataFrame({"p": [0.62, 0.68, 0.91, 0.99, 0.95]}), pd.Series([*"aabab"]))
    scorer = Scorer(["a", "b"], lambda rows: np.log(np.column_stack([rows, 1 - rows])))
    error = measure(scorer, examples, examples, [], 0)["calibration_error"]
    assert error == pytest.approx((2 * 0.35 + 3 * (0.95 - 1 / 3)) / 5)


@pytest.mark.parametrize(
    ("structure", "method", "training", "mistakes", "verdict"),
    [
        ("nb", "ml", "manual", 130, "reproduced"),
        ("nb", "ml", "manual", 127, "differs"),
        ("nb", "mm", "manual", 60, "reproduced"),
        ("nb", "mm", "manual", 65, "differs"),
        ("nb", "mm", "manual", 30, "differs"),
        ("tan-cmi", "rbf", "auto", 25, "reproduced"),
        ("tan-cmi", "rbf", "auto", 45, "differs"),
    ],
)
def test_a_published_accuracy_can_be_reproduced_or_not(
    structure, method, training, mistakes, verdict
):
    assert verdicts(model(structure, method, training, range(mistakes))) == [verdict]


@pytest.mark.parametrize("override", ["kappa=0.3", "manual.usps.nb.lam=1", "score_on=validation"])
def test_other_settings_get_no_verdict(override):
    assert verdicts(model("nb", "mm", "manual", range(10)), override) == []


def test_a_self_tuned_model_does_not_stand_in_for_the_published_one():
    assert verdicts(model("nb", "mm", "auto", range(51))) == []


@pytest.mark.parametrize(("classes", "held"), [(2, 1000), (4, 1000), (4, 30)])
def test_the_svm_is_scikit_learn_s(classes, held, monkeypatch):
    monkeypatch.setattr(kernel_svm, "STEP", 10)
    monkeypatch.setattr(kernel_svm, "MAX_HELD", held)
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=400)
    X = rng.normal(y[:, None], size=(400, 3))
    svm = SVC(C=10, gamma=0.5, break_ties=True).fit(X[:300], y[:300])
    votes = kernel_svm.KernelSVM(X[:300], y[:300], 10, 0.5).votes(X[300:])
    np.testing.assert_array_equal(votes.argmax(axis=1), svm.predict(X[300:]))
    if classes > 2:
        # Each solver stops within 0.001 of its optimum.
        np.testing.assert_allclose(
            votes + (classes - 1) / 2, svm.decision_function(X[300:]), atol=2e-3
        )
