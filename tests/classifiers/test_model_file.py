import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from classifier_cases import labelled_frame

from permbn.classifiers.estimator import BNClassifier
from permbn.errors import InputError

FIXTURE = Path(__file__).parents[1] / "fixtures/model-v1.json"
ROWS = pd.DataFrame({"height": [1.5, 1.6, None], "soil": ["clay", "sand", None]})


def test_a_version_1_model_gives_the_posteriors_of_bayes_rule():
    joint = np.array([[0.2 * 0.5, 0.9 * 0.6], [0.8 * 0.7, 0.1 * 0.05], [1, 1]]) * [0.25, 0.75]
    expected = joint / joint.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(BNClassifier.load(FIXTURE).predict_proba(ROWS), expected)


def test_the_temperature_of_version_2_divides_the_log_odds_and_is_saved_again(tmp_path):
    file = tmp_path / "m.json"
    file.write_text(FIXTURE.read_text().replace('"version": 1', '"version": 2, "temperature": 4'))
    old = BNClassifier.load(file)
    old.save(file)
    assert json.loads(file.read_text())["version"] == 3
    new, roots = BNClassifier.load(file), BNClassifier.load(FIXTURE).predict_proba(ROWS) ** 0.25
    assert (new.network_, new.reading_, new.objective) == (old.network_, old.reading_, "ml")
    np.testing.assert_allclose(new.predict_proba(ROWS), roots / roots.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("container", "classes"),
    [(pd.DataFrame, [10, 9, 2]), (np.asarray, ["10", "9", "2"]), (np.asarray, [True, False, True])],
)
def test_a_loaded_model_predicts_as_the_saved_one(tmp_path, container, classes):
    X, y = labelled_frame(rows=80, missing=0.1)
    y = y.map(dict(zip("pqr", classes, strict=True)))
    X = container(X.assign(size=np.random.default_rng(0).normal(5.0 * (y == classes[1]))))
    model = BNClassifier().fit(X, y)
    model.save(tmp_path / "m.json")
    loaded = BNClassifier.load(tmp_path / "m.json")
    assert repr(loaded.predict(X).tolist()) == repr(model.predict(X).tolist())
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert loaded.network_.schema == model.network_.schema
    assert hasattr(loaded, "feature_names_in_") == (container is pd.DataFrame)


def test_saving_spares_a_file_of_another_kind(tmp_path):
    (tmp_path / "m.json").write_text("mine")
    with pytest.raises(InputError, match="overwritten"):
        BNClassifier.load(FIXTURE).save(tmp_path / "m.json")
    assert (tmp_path / "m.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 4', "format version 4, and this permbn reads up to version 3"),
        ('"version": 1', '"version": 2', "temperature"),
        ('"version": 1', '"version": 2, "temperature": 0', "temperature must be a number above"),
        ('"version": 1', '"version": 2, "temperature": NaN', "temperature must be a number above"),
        ('"version": 1', '"version": "1"', "whole number"),
        ("permbn-model", "other", "another kind of file"),
        ("]\n}", "", "cut short"),
        ("0.25", "0.35", "'kind' must hold probabilities"),
        ("0.25", "NaN", "'kind' must hold probabilities"),
        ("[0.2, 0.8]", "[1]", "damaged"),
        ("[1.5]", "[2.5]", "cut points of 'height'"),
        ('["kind"]', '["kin"]', "'kin'"),
        ('"parents": []', '"parents": ["soil"]', "damaged"),
        ('"ml"', '"best"', "at objective"),
        ('"case": null', '"case": "up"', "reading.case"),
        ('"nodes": [', '"nodes": [7, ', "damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(tmp_path, old, new, message):
    (tmp_path / "m.json").write_text(FIXTURE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        BNClassifier.load(tmp_path / "m.json")


def test_a_binary_file_is_not_a_model(tmp_path):
    (tmp_path / "m.pkl").write_bytes(b"\x80\x04\x95\xff")
    with pytest.raises(InputError, match="not a usable model"):
        BNClassifier.load(tmp_path / "m.pkl")
    with pytest.raises(InputError, match=r"absent\.json"):
        BNClassifier.load(tmp_path / "absent.json")
