import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from classifier_cases import labelled_frame
from digit_files import needs
from enumeration import forward_sample
from sklearn.datasets import load_iris
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from permbn import Network
from permbn.classifiers.estimator import OBJECTIVES, TRAININGS, BNClassifier
from permbn.classifiers.inputs import encode
from permbn.classifiers.network import indicators
from permbn.data.digits import load_digit_set
from permbn.data.discretise import MDLDiscretizer
from permbn.data.unseen import UnseenWarning
from permbn.errors import InputError


@parametrize_with_checks([BNClassifier()])
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    monkeypatch.setattr("permbn.classifiers.training.calibration.ENOUGH_ROWS", 1)  # One fold.
    check(estimator)


def test_ml_naive_bayes_is_categorical_nb():
    X, y = labelled_frame()
    model = BNClassifier(structure="nb", objective="ml", smoothing=0.7).fit(X, y)
    # CategoricalNB does not smooth the prior.
    prior = (y.value_counts().sort_index() + 0.7) / (len(y) + 3 * 0.7)
    peer = make_pipeline(OrdinalEncoder(), CategoricalNB(alpha=0.7, class_prior=prior.to_numpy()))
    np.testing.assert_allclose(model.predict_log_proba(X), peer.fit(X, y).predict_log_proba(X))


def test_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(MDLDiscretizer(), BNClassifier(calibrate=False))
    search = GridSearchCV(pipeline, {"bnclassifier__structure": ["nb", "tan-cmi"]}, cv=3)
    assert min(search.fit(*load_iris(return_X_y=True)).cv_results_["mean_test_score"]) > 0.85


@pytest.mark.parametrize("training", TRAININGS)
@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("rows", [5, 130])
@pytest.mark.filterwarnings("ignore::permbn.data.unseen.UnseenWarning")
def test_the_result_is_a_network_with_finite_posteriors(rows, objective, training):
    model = BNClassifier(objective=objective, training=training).fit(*labelled_frame(rows=rows))
    for table in model.network_.tables:
        np.testing.assert_allclose(table.sum(axis=-1), 1)
    assert np.isfinite(model.predict_log_proba(labelled_frame(seed=1, missing=0.2)[0])).all()
    assert (model.validation_score_ is not None) == (training == "auto" and rows > 5)


@pytest.mark.parametrize("objective", ["cll", "mm"])
def test_the_manual_curve_climbs_from_ml_and_the_monitor_informs_nothing(objective):
    (X, y), other = labelled_frame(), labelled_frame(seed=1)
    model = BNClassifier(objective=objective, training="manual", iterations=7, lam=0.5)
    curve = model.fit(X, y, monitor=other).training_curve_
    start = BNClassifier(objective="ml", training="manual").fit(X, y)
    assert curve["iteration"].tolist() == list(range(8))
    assert (curve["objective"].diff().dropna() > 0).all()
    assert curve["training_accuracy"].iloc[[0, -1]].tolist() == [
        start.score(X, y),
        model.score(X, y),
    ]
    assert curve["monitor_accuracy"].iloc[-1] == model.score(*other)
    np.testing.assert_array_equal(model.predict_proba(X), model.fit(X, y).predict_proba(X))


def test_a_gradient_of_exactly_zero_ends_training():
    X, y = [[0], [0], [1], [1]], [0, 0, 1, 1]
    model = BNClassifier(training="manual", lam=1).fit(X, y)
    assert model.training_curve_["objective"].tolist() == [1]
    assert model.score(X, y) == 1


@pytest.mark.parametrize("objective", ["cll", "mm"])
def test_the_default_undoes_the_double_counting_of_copies(objective):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    weak, strong = y ^ (rng.random(2000) < 0.3), y ^ (rng.random(2000) < 0.1)
    X = np.column_stack([*[weak] * 5, strong])
    model = BNClassifier(structure="nb", objective=objective, calibrate=False).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), strong)
    counted = BNClassifier(structure="nb", objective="ml").fit(X, y)
    np.testing.assert_array_equal(counted.predict(X), weak)


def test_a_row_with_a_missing_feature_counts_in_the_other_tables():
    X = [["a", "u"], ["b", None], [np.nan, "v"], ["a", "u"], ["b", "v"]]
    model = BNClassifier(structure="nb", objective="ml", smoothing=1).fit(X, [0, 0, 0, 1, 1])
    prior, first, _ = model.network_.tables
    np.testing.assert_allclose(prior, [4 / 7, 3 / 7])
    np.testing.assert_allclose(first[0], [2 / 4, 2 / 4])
    assert model.network_.levels[1:] == (("a", "b"), ("u", "v"))


def test_an_unseen_level_is_summed_out_like_a_missing_one():
    X, y = labelled_frame()
    model = BNClassifier(calibrate=False).fit(
        X.astype({"a": pd.CategoricalDtype([*"pqr", "new"])}), y
    )
    with pytest.warns(UnseenWarning):
        unseen = model.predict_proba(X.assign(a="new"))
    np.testing.assert_array_equal(unseen, model.predict_proba(X.assign(a=None)))
    assert not np.allclose(unseen, model.predict_proba(X))


def test_columns_match_by_name_and_levels_whatever_their_type():
    X, y = labelled_frame()
    X = X.map("pqrs".index)
    model = BNClassifier().fit(X, y)
    rebuilt = BNClassifier.from_network(model.network_, model.temperature_)
    for same in (X.iloc[:, ::-1].assign(extra=1), X.astype(float), X.astype(str), X.to_numpy()):
        np.testing.assert_array_equal(rebuilt.predict_proba(same), model.predict_proba(X))
    with pytest.raises(InputError, match="features: 'b'"):
        model.predict(X.drop(columns="b"))


def test_a_column_in_another_coding_gets_a_warning():
    model = BNClassifier().fit(pd.DataFrame({"smokes": [True, False]}), ["ill", "well"])
    with pytest.warns(UnseenWarning, match="2 cell.* of 'smokes', such as 'yes'"):
        model.predict(pd.DataFrame({"smokes": ["yes", "no"]}))


@pytest.mark.parametrize(("trained", "given"), [(bool, int), (bool, float), (int, bool)])
def test_booleans_match_zero_and_one(trained, given):
    X = pd.DataFrame({"smokes": [1, 0]})
    model = BNClassifier().fit(X.astype(trained), ["ill", "well"])
    assert model.predict(X.astype(given)).tolist() == ["ill", "well"]


def test_an_unseen_value_gets_a_warning_and_a_missing_one_none():
    model = BNClassifier().fit([["a", "x"], ["b", "y"]], ["ill", "well"])
    with warnings.catch_warnings(action="error"):
        model.predict([["a", ""], [None, None]])
    with pytest.warns(UnseenWarning, match="1 cell.* of 'x0'"):
        model.predict([["a", "x"], ["new", None]])


@pytest.mark.parametrize("kind", ["float32", "float64", "category", object])
def test_a_float32_level_is_the_same_in_any_container(kind):
    X = np.array([[0.1], [0.7], [1048576.125]], np.float32)
    model = BNClassifier(numeric=[]).fit(pd.DataFrame(X).astype(kind), [0, 1, 2])
    assert model.network_.levels[1] == ("0.1", "0.7", "1048576.125")
    assert model.predict(X).tolist() == [0, 1, 2]


@pytest.mark.parametrize("edges", [[(0, 1), (0, 2)], [(0, 1), (0, 2), (1, 2)], [(0, 1)]])
def test_edges_may_name_columns_by_integers(edges):
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(20, 3)))
    model = BNClassifier(structure=edges, objective="ml").fit(frame[[1, 2]], frame[0])
    assert model.edges_ == tuple((str(a), str(b)) for a, b in edges)
    matrix = BNClassifier(structure=[[0, 0], [1, 0]], objective="ml").fit(frame[[1]], frame[0])
    assert matrix.edges_ == (("1", "0"),)


def test_an_arrow_dictionary_is_a_categorical():
    X, y = labelled_frame(rows=60, missing=0.1)
    X["code"] = np.arange(60) % 50

    def arrow(column):
        cells = pa.array(column.astype(object), from_pandas=True).dictionary_encode()
        return pd.Series(pd.arrays.ArrowExtensionArray(cells), name=column.name)

    given = pd.DataFrame({name: arrow(column) for name, column in X.items()})
    model, expected = (
        BNClassifier().fit(given, arrow(y)),
        BNClassifier().fit(X.astype("category"), y),
    )
    assert [*map(set, model.network_.levels)] == [*map(set, expected.network_.levels)]
    np.testing.assert_allclose(model.predict_proba(given), expected.predict_proba(X))
    assert isinstance(given["a"].dtype, pd.ArrowDtype)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("kind", ["i4", "f8"])
def test_the_order_of_bytes_changes_nothing(container, kind):
    X, y = load_iris(return_X_y=True)
    little, big = (container(X.astype(order + kind)) for order in "<>")
    model = BNClassifier(objective="ml").fit(big, y.astype(">i4"))
    assert model.network_ == BNClassifier(objective="ml").fit(little, y).network_
    np.testing.assert_array_equal(model.predict_proba(big), model.predict_proba(little))


def test_the_log_odds_are_linear_in_the_indicators():
    X, y = labelled_frame()
    model = BNClassifier(calibrate=False).fit(X, y)
    design = indicators(model.network_.dag, encode(model.network_.schema, X)).toarray()
    odds = np.diff(model.predict_log_proba(X))
    assert (design.sum(axis=1) == 5).all()
    np.testing.assert_allclose(design @ np.linalg.lstsq(design, odds)[0], odds, atol=1e-8)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, ["p"] * len(y)), "only one class, 'p'"),
        (lambda X, y: (X[:0], y[:0]), "no rows"),
        (lambda X, y: (X[[]], y), "no columns"),
        (lambda X, y: (X, y[1:]), "400 rows, but y has 399"),
        (lambda X, y: (X, y.mask(y.index == 3)), "first at position 3"),
        (lambda X, y: (X.assign(b=None), y), "'b' has no values"),
    ],
)
def test_bad_data_gets_a_clear_error(spoil, message):
    with pytest.raises(InputError, match=message):
        BNClassifier().fit(*spoil(*labelled_frame()))


@pytest.mark.parametrize(
    "setting",
    {
        "objective": "svm",
        "training": "cg",
        "numeric": "a",
        "calibrate": "yes",
        "iterations": -1,
        "kappa": -1,
        "lam": 0,
        "smoothing": np.nan,
        "validation_fraction": 1,
        "n_jobs": 0,
    }.items(),
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=setting[0]):
        BNClassifier(**dict([setting])).fit(*labelled_frame())


@needs("usps")
@pytest.mark.parametrize(("structure", "percent"), [("nb", 87.10), ("tan-cmi", 91.90)])
def test_ml_on_usps_matches_an_independent_implementation(structure, percent):
    train, test = load_digit_set("usps")
    model = BNClassifier(structure=structure, objective="ml", training="manual")
    pipeline = make_pipeline(MDLDiscretizer(), model).fit(train.pixels, train.labels)
    assert 100 * pipeline.score(test.pixels, test.labels) == pytest.approx(percent, abs=0.1)


def test_a_structure_may_name_the_class_where_a_wrapper_takes_its_name_away():
    frame = forward_sample(Network.load("asia"), 100, 0)
    X, y = frame[["smoke", "dysp"]], frame["bronc"]
    model = BNClassifier(structure=[("smoke", "bronc"), ("bronc", "dysp")], objective="ml")
    voted = VotingClassifier([("ours", model)]).fit(X, y).predict(X)
    assert (voted == model.fit(X, y).predict(X)).all()
    assert cross_val_predict(model, X, y, cv=2, method="predict_proba").shape == (100, 2)
