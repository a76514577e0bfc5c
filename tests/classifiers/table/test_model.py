import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from permbn.classifiers.table.model import load_model, save_model
from permbn.errors import InputError

FIXTURE = Path(__file__).parents[2] / "fixtures/model-v1.json"


def test_a_version_1_model_gives_the_posteriors_of_bayes_rule():
    rows = pd.DataFrame({"height": [1.5, 1.6, None], "soil": ["clay", "sand", "peat"]})
    joint = np.array([[0.2 * 0.5, 0.9 * 0.6], [0.8 * 0.7, 0.1 * 0.05], [1, 1]]) * [0.25, 0.75]
    expected = joint / joint.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(load_model(FIXTURE).probabilities(rows), expected)


def test_a_temperature_makes_version_2_and_divides_the_log_odds(tmp_path):
    plain, rows = load_model(FIXTURE), pd.DataFrame({"height": [1, 2], "soil": ["clay", None]})
    save_model(replace(plain, temperature=4.0), tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["version"] == 2
    roots = plain.probabilities(rows).to_numpy() ** 0.25
    tempered = load_model(tmp_path / "m.json").probabilities(rows)
    np.testing.assert_allclose(tempered, roots / roots.sum(axis=1, keepdims=True))


def test_saving_writes_what_was_loaded(tmp_path):
    save_model(load_model(FIXTURE), tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text()) == json.loads(FIXTURE.read_text())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "format version 3, and this permbn reads up to version 2"),
        ('"version": 1', '"version": 2', "'temperature' is absent"),
        ('"version": 1', '"version": 2, "temperature": 0', "temperature must be a number above"),
        ('"version": 1', '"version": 2, "temperature": NaN', "temperature must be a number above"),
        ('"version": 1', '"version": "1"', "no valid format version"),
        ("permbn-model", "other", "not a model"),
        ("]\n}", "", "cut short"),
        ("0.25", "0.35", "'kind' must hold probabilities"),
        ("0.25", "NaN", "'kind' must hold probabilities"),
        ("[0.2, 0.8]", "[1]", "damaged"),
        ("[1.5]", "[2.5]", "cut points of 'height'"),
        ('["kind"]', '["kin"]', "'kin' is absent"),
        ('"parents": []', '"parents": ["soil"]', "cycle"),
        ('["clay", "sand"]', "[1, 2]", "levels of 'soil'"),
        ('"ml"', '"best"', "no objective"),
        ('"case": null', '"case": 3', "letter case"),
        ('"nodes": [', '"nodes": [7, ', "damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(tmp_path, old, new, message):
    (tmp_path / "m.json").write_text(FIXTURE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m.json")


def test_a_binary_file_is_not_a_model(tmp_path):
    (tmp_path / "m.pkl").write_bytes(b"\x80\x04\x95\xff")
    with pytest.raises(InputError, match="not a model"):
        load_model(tmp_path / "m.pkl")
