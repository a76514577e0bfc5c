import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.svm import SVC

from permbn.classifiers.examples import Examples
from permbn.runner.config import make_study
from permbn.runner.sweep import expand
from permbn.studies.classification.accuracies import paired_difference
from permbn.studies.classification.claims import claims
from permbn.studies.classification.kernel_svm import votes
from permbn.studies.classification.measures import Scorer, calibration_error, measure, reliability


def model(structure, method, training, wrong, dataset="usps"):
    """The rows of a model that gets these of 1,000 test rows wrong."""
    score = {"kind": "score", "rows": 1000, "hits": 1000 - len(wrong)}
    rows = pd.DataFrame([score, *({"kind": "mistake", "row": row} for row in wrong)])
    return rows.assign(dataset=dataset, structure=structure, method=method, training=training)


def verdicts(rows, *overrides):
    study = make_study(
        expand(["experiment=classification", "scale=paper", "datasets=[usps]", *overrides])
    )
    return [claim.verdict for claim in claims(study, rows) if claim.ours != "-"]


def test_measures_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet([1, 1, 1], 300)
    labels = pd.Series([rng.choice(list("abc"), p=row) for row in probabilities])
    examples = Examples(pd.DataFrame(probabilities), labels)
    scorer = Scorer(["a", "b", "c"], lambda features: np.log(features.to_numpy()))
    rows = pd.DataFrame(measure(scorer, examples, examples, [], 0))
    score, predicted = rows.iloc[0], np.array(list("abc"))[probabilities.argmax(axis=1)]
    assert score["hits"] == metrics.accuracy_score(labels, predicted, normalize=False)
    assert score["log_loss"] == pytest.approx(metrics.log_loss(labels, probabilities))
    auc = metrics.roc_auc_score(labels, probabilities, multi_class="ovr")
    assert score["auc"] == pytest.approx(auc)
    table = rows[rows["kind"] == "confusion"].pivot(index="label", columns="predicted")["rows"]
    np.testing.assert_array_equal(table, metrics.confusion_matrix(labels, predicted))


def test_calibration_error_weighs_each_bins_gap():
    bins = reliability(np.array([0.62, 0.68, 0.9, 1.0, 0.95]), np.array([1, 1, 0, 1, 0], bool))
    assert calibration_error(bins) == pytest.approx((2 * 0.35 + 3 * (0.95 - 1 / 3)) / 5)


def test_the_paired_difference_is_that_of_a_paired_t_test():
    first, second = range(30), range(20, 70)
    gain = paired_difference(model("nb", "mm", "auto", first), model("nb", "ml", "auto", second))
    right = (~np.isin(range(1000), wrong) * 1.0 for wrong in (first, second))
    assert gain.mean == pytest.approx(2)
    assert gain.mean / gain.se == pytest.approx(stats.ttest_rel(*right).statistic)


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


@pytest.mark.parametrize("classes", [2, 4])
def test_the_svm_s_votes_are_scikit_learn_s(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=120)
    X = rng.normal(y[:, None], size=(120, 3))
    svm = SVC(gamma=0.5, break_ties=True).fit(X[:60], y[:60])
    np.testing.assert_array_equal(votes(svm, X).argmax(axis=1), svm.predict(X))
    if classes > 2:
        np.testing.assert_allclose(votes(svm, X) + (classes - 1) / 2, svm.decision_function(X))
