from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline

from permbn.classifiers.estimator import BNClassifier
from permbn.data.discretise import MDLDiscretizer
from permbn.errors import InputError


def people(rows=200):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    columns = {
        "weight": (70 + 20 * y + 8 * rng.normal(size=rows)).round(1),
        "age": 30 + 8 * y + rng.integers(10, size=rows),
        "children": rng.integers(4, size=rows),
        "town": rng.choice(["a", "b"], rows),
    }
    return pd.DataFrame(columns), y


def fitted(X, y, **settings):
    return BNClassifier(objective="ml", **settings).fit(X, y)


def test_numbers_with_gaps_give_the_model_of_a_pipeline():
    X, y = load_wine(return_X_y=True)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    model = BNClassifier(calibrate=False).fit(X[::2], y[::2], monitor=(X[1::2], y[1::2]))
    pipeline = make_pipeline(MDLDiscretizer(), BNClassifier(calibrate=False)).fit(X[::2], y[::2])
    assert list(model.cut_points_.values()) == [cuts.tolist() for cuts in pipeline[0].cut_points_]
    np.testing.assert_array_equal(model.predict_proba(X), pipeline.predict_proba(X))
    alone = BNClassifier.from_network(model.network_)
    accuracy = alone.score(X[1::2], y[1::2].astype(str))
    assert model.training_curve_["monitor_accuracy"].iloc[-1] == accuracy


def test_which_columns_are_cut():
    X, y = people()
    assert list(fitted(X, y).cut_points_) == ["weight", "age"]
    assert list(fitted(X.astype({"age": "category"}), y).cut_points_) == ["weight"]
    assert list(fitted(X, y, numeric=["children", "weight"]).cut_points_) == ["weight", "children"]
    assert list(fitted(X.drop(columns="weight"), y).cut_points_) == ["age"]
    assert fitted(X.drop(columns="weight"), y, numeric=[]).cut_points_ == {}
    kinds = {"age": "labels", "children": "numbers"}
    assert list(fitted(X, y, kinds=kinds).cut_points_) == ["weight", "children"]
    assert list(fitted(X, y, kinds={"weight": "numbers"}, numeric=[]).cut_points_) == ["weight"]
    with pytest.raises(InputError, match="Did you mean 'age'"):
        fitted(X, y, kinds={"aeg": "labels"})


@pytest.mark.parametrize("spelling", ["{} kg", "2020-01-{:02}"])
def test_text_that_repeats_holds_labels_whatever_it_looks_like(spelling):
    X, y = people()
    model = fitted(X.assign(odd=[spelling.format(1 + row % 25) for row in range(200)]), y)
    assert len(model.network_.levels[-1]) == 25


def test_a_discretiser_s_many_bins_are_not_merged():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 30, (3000, 1))
    y = (X[:, 0].astype(int) + (rng.random(3000) < 0.1)) % 3
    pipeline = make_pipeline(MDLDiscretizer(), BNClassifier(objective="ml")).fit(X, y)
    assert len(pipeline[1].network_.levels[1]) == len(pipeline[0].cut_points_[0]) + 1 > 10
    np.testing.assert_array_equal(pipeline.predict_proba(X), fitted(X, y).predict_proba(X))


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.convert_dtypes(),
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
        lambda X: X.astype(object).where(X.notna(), None).to_numpy().tolist(),
        lambda X: X.assign(weight=X["weight"].map(lambda v: Decimal(str(v)), na_action="ignore")),
    ],
)
def test_numbers_are_the_same_in_any_container(convert):
    X, y = people()
    X = X.mask(np.eye(200, 4, dtype=bool))
    np.testing.assert_array_equal(
        fitted(convert(X), y).predict_proba(convert(X)), fitted(X, y).predict_proba(X)
    )


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (np.arange(200), "an identifier"),
        (np.random.default_rng(0).permutation(300)[:200] + 10**6, "an identifier"),
        ([f"remark {row}" for row in range(200)], "an identifier"),
        (pd.date_range("2020-01-01", periods=200), "dates"),
        ([np.inf, *np.linspace(0, 1, 199)], "holds 'inf'"),
    ],
)
def test_what_is_no_measurement_is_refused_by_name(column, message):
    X, y = people()
    with pytest.raises(InputError, match=f"'odd'.*{message}"):
        fitted(X.assign(odd=column), y)


def test_whole_numbers_may_all_differ_if_they_lie_far_apart_or_are_named():
    X, y = people()
    prices = np.random.default_rng(0).choice(10**6, 200, replace=False)
    assert "price" in fitted(X.assign(price=prices), y).cut_points_
    assert list(fitted(np.arange(200)[:, None], y, numeric=["x0"]).cut_points_) == ["x0"]


def test_a_slip_about_a_numeric_column_is_named():
    X, y = people()
    with pytest.raises(InputError, match=r"'weight'.*holds 'heavy'"):
        fitted(X, y).predict(X.assign(weight="heavy"))
    with pytest.raises(InputError, match="Did you mean 'weight'"):
        fitted(X, y, numeric=["wieght"])
    with pytest.raises(InputError, match=r"'weight' holds numbers"):
        fitted(X, y, numeric=["age"])
    with pytest.raises(InputError, match="'weight' has no values"):
        fitted(X.assign(weight=np.nan), y, numeric=["weight"])


def test_masked_cells_are_missing_whatever_lies_under_the_mask():
    X, y = people()
    numbers = X.drop(columns="town").to_numpy()
    mask = np.random.default_rng(0).random(numbers.shape) < 0.2
    gaps, masked = np.where(mask, np.nan, numbers), np.ma.array(np.where(mask, -999, numbers))
    masked[mask] = np.ma.masked
    np.testing.assert_array_equal(
        fitted(masked, y).predict_proba(masked), fitted(gaps, y).predict_proba(gaps)
    )
    np.testing.assert_array_equal(
        MDLDiscretizer().fit_transform(masked, y), MDLDiscretizer().fit_transform(gaps, y)
    )
    words = np.ma.masked_equal([["a"], ["b"], ["?"]], "?")
    assert fitted(words, [0, 1, 1]).network_.levels[1] == ("a", "b")
    with pytest.raises(InputError, match="class is missing"):
        fitted(numbers, np.ma.array(y, mask=mask[:, 0]))
    with pytest.raises(ValueError, match="y contains NaN"):
        MDLDiscretizer().fit(numbers, np.ma.array(y, mask=mask[:, 0]))


@pytest.mark.parametrize(
    "convert",
    [
        pa.Table.from_pandas,
        lambda X: X.to_records(index=False, column_dtypes={"weight": ">f8", "age": ">i4"}),
    ],
)
def test_other_tables_with_named_columns_are_matched_by_name(convert):
    X, y = people()
    expected = fitted(X, y).predict_proba(X)
    reordered = X[X.columns[::-1]]
    np.testing.assert_array_equal(fitted(X, y).predict_proba(convert(reordered)), expected)
    np.testing.assert_array_equal(fitted(convert(X), y).predict_proba(reordered), expected)


def test_a_monitor_that_is_no_pair_is_refused():
    X, y = people()
    with pytest.raises(InputError, match="monitor must be a pair"):
        BNClassifier().fit(X, y, monitor=X)
