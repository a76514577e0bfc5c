import io
import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from permbn.classifiers import holdout
from permbn.classifiers.estimator import BNClassifier
from permbn.classifiers.holdout import MAX_CROSS_VALIDATED_ROWS as CROSS_VALIDATED
from permbn.cli.main import main
from permbn.graphs import picture


def permbn(*arguments, status=0):
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def plants(rows=120):
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=rows)
    return pd.DataFrame(
        {
            "kind": np.array(["fern", "moss"])[kind],
            "height": (rng.normal(size=rows) + 3 * kind).round(2),
            "leaves": kind + rng.integers(2, size=rows),
            "soil": np.array(["01", "None", "clay"])[kind + rng.integers(2, size=rows)],
        }
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """One fold is held out, as of a large table. The tests of the scores ask for `five_folds`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(holdout, "MAX_CROSS_VALIDATED_ROWS", 0)
    return tmp_path


@pytest.fixture
def five_folds(folder, monkeypatch):
    monkeypatch.setattr(holdout, "MAX_CROSS_VALIDATED_ROWS", CROSS_VALIDATED)


def fit(frame, *flags, target="kind", status=0, draw=False, calibrate=False):
    """Drawing, margins and calibrating take most of the time, so only their tests ask for them."""
    flags += ("--no-picture",) * (not draw) + ("--objective", "ml") * (not calibrate)
    frame.to_csv("train.csv", index=False, header="--no-header" not in flags)
    return permbn("fit", "train.csv", "--target", target, "-o", "m.json", *flags, status=status)


@cache
def model_of_plants():
    fit(plants())
    return Path("m.json").read_text()


@pytest.fixture
def trained(folder):
    (folder / "m.json").write_text(model_of_plants())


def predict(frame, *flags, status=0, **saving):
    frame.to_csv("new.csv", index=False, header="--no-header" not in flags, **saving)
    return permbn("predict", "m.json", "new.csv", *flags, status=status)


def answers(result):
    return pd.read_csv(io.StringIO(result.stdout), index_col="line")


def accuracies(result):
    return [float(each) for each in re.findall(r"([\d.]+)% +\[", result.stdout)]


def test_fit_scores_beside_a_baseline_and_predict_gives_probabilities(five_folds):
    result = fit(plants(), calibrate=True)
    model, baseline = accuracies(result)
    assert model > 85 > 60 > baseline and "calibrated" in result.stdout
    assert "height: cut at" in result.stdout
    table = answers(result := predict(plants()))
    assert "too sure" not in result.stderr
    assert list(table) == ["predicted", "P(fern)", "P(moss)"]
    assert (table["predicted"] == plants()["kind"].to_numpy()).mean() > 0.85
    np.testing.assert_allclose(table.iloc[:, 1:].sum(axis=1), 1, atol=1e-5)


def test_the_order_of_columns_changes_nothing(folder):
    first = fit(plants()).stdout, (folder / "m.json").read_text()
    assert (fit(plants().iloc[:, ::-1]).stdout, (folder / "m.json").read_text()) == first


def test_held_out_accuracy_is_chance_on_noise_that_can_be_memorised(five_folds):
    rng = np.random.default_rng(1)
    noise = pd.DataFrame(rng.integers(5, size=(200, 30))).add_prefix("x")
    noise["kind"] = rng.permutation(200) % 2
    model, _ = accuracies(fit(noise))
    assert abs(model - 50) < 4 * 50 / 200**0.5
    assert float(re.search(r"([\d.]+)% of", predict(noise).stderr)[1]) > 95


def test_new_rows_mean_the_same_however_they_are_saved(trained):
    rows = plants().head(3)
    expected = predict(rows).stdout
    assert predict(plants()).stdout.startswith(expected)
    assert predict(rows.iloc[:, :0:-1].assign(remark=["Yes", "yes", "1,234"])).stdout == expected
    assert predict(rows.astype({"leaves": float}), sep=";", decimal=",").stdout == expected
    rows.to_parquet("new.parquet")
    table = answers(permbn("predict", "m.json", "new.parquet"))
    assert table.index.tolist() == [1, 2, 3]
    assert table.set_axis(table.index + 1).equals(answers(predict(rows)))


def test_unseen_labels_and_absent_columns_are_summed_out_and_reported(trained):
    expected = predict(plants().assign(soil=None)).stdout
    unseen = predict(plants().assign(soil="1"))
    absent = predict(plants().rename(columns={"soil": "soyl"}))
    assert unseen.stdout == absent.stdout == expected != predict(plants()).stdout
    assert "never saw count as missing: 120 cell(s) of 'soil', such as '1'" in unseen.stderr
    assert "absent, and count as missing: 'soil'. Not used: 'soyl'" in absent.stderr


def test_labels_stay_labels_and_numbers_stay_numbers(trained):
    assert "of 'leaves', such as" in predict(plants().assign(leaves=plants()["height"])).stderr
    assert "holds 'tall'" in predict(plants().assign(height="tall"), status=1).stderr
    assert "none of the model's" in predict(plants().add_prefix("my "), status=1).stderr


@pytest.mark.parametrize(
    "changed", [plants().replace("clay", "Clay"), plants().rename(columns={"soil": "Soil"})]
)
def test_another_letter_case_is_a_question(changed, trained):
    assert "--case merge" in predict(changed, status=1).stderr
    assert predict(changed, "--case", "merge").stdout == predict(plants()).stdout
    assert "count as missing" in predict(changed, "--case", "keep").stderr


def test_the_model_remembers_what_was_missing_and_merged():
    frame = plants().replace({"clay": "NA", "01": "-", "None": "Sand"})
    flags = ["--not-missing", "NA", "--missing", "-", "--case", "merge"]
    fit(frame, *flags)
    result = predict(frame)
    assert result.stdout == predict(frame, *flags).stdout
    assert "never saw" not in result.stderr


def test_without_a_header_the_class_column_may_be_absent():
    fit(plants(), "--no-header", target="V1")
    result = predict(plants().iloc[:, 1:], "--no-header")
    assert result.stdout == predict(plants(), "--no-header").stdout
    assert "lack V1" in result.stderr
    assert "needs the 4 columns" in predict(plants().iloc[:, 2:], "--no-header", status=1).stderr


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (plants().rename(columns={"kind": "kinds"}), "Did you mean 'kinds'"),
        (plants().assign(kind="fern"), "one class only"),
        (plants().assign(kind=None), "missing in every row"),
        (plants().assign(kind=plants()["height"]), "like a measurement"),
        (plants()[["kind"]].assign(empty="NA"), "no feature"),
        (plants().assign(tag=[f"p{row}" for row in range(120)]), "'tag' (an identifier)"),
        (plants().assign(height=["tall", *plants()["height"][1:]]), "holds 'tall'"),
    ],
)
def test_an_unusable_table_is_refused_by_name(frame, message, folder):
    assert message in fit(frame, status=1).stderr
    assert not (folder / "m.json").exists()


def test_what_is_left_out_or_suspect_is_said():
    frame = plants().assign(empty=None)
    frame.loc[:2, "kind"] = None
    frame.loc[3, "kind"] = "moss."
    result = fit(frame)
    assert "117 rows" in result.stdout
    assert "a single row, such as 'moss.'" in result.stderr
    for part in ("Left out 3 row(s)", "'empty': it is empty"):
        assert part in result.stderr


@pytest.mark.parametrize("rows", [2, 5])
def test_a_handful_of_rows_gives_finite_probabilities(rows):
    frame = plants(rows).assign(kind=list("abcab")[:rows], rare=[*[None] * (rows - 1), "x"])
    fit(frame, "--header", draw=True, calibrate=True)
    table = answers(predict(frame, "--header"))
    assert np.isfinite(table.iloc[:, 1:]).all(axis=None)


def test_no_input_is_overwritten_and_labels_stay_text(folder):
    fit(plants().replace("fern", "=1+1"), "--columns", "height")
    assert BNClassifier.load("m.json").network_.names == ("kind", "height")
    assert "overwritten" in predict(plants(), "-o", "new.csv", status=1).stderr
    printed = predict(plants()).stdout
    predict(plants(), "-o", "données (1).csv")
    assert (folder / "données (1).csv").read_text() == printed
    assert ",'=1+1," in printed


def test_a_refused_bif_loses_no_model(folder):
    frame = plants().rename(columns={"soil": "my var"})
    assert "'my var'" in fit(frame, "--bif", "m.bif", status=1).stderr
    assert (folder / "m.json").exists()
    assert not (folder / "m.bif").exists()
    fit(frame, "--bif", "m.bif", "--bif-rename")
    assert "variable my_var {" in (folder / "m.bif").read_text()


@pytest.mark.parametrize(
    ("content", "flags", "lines"),
    [
        ("height,soil\n0,01\n,\n3,clay\n", [], [2, 3, 4]),
        ("height\n0\n\n3\n", [], [2, 3, 4]),
        ("Title\nheight,soil\n0,01\n,\n\n3,clay\n,\n", [], [3, 4, 6]),
        ("height,soil\n0,01\n,\n3,clay\n,\n", ["--keep-rows"], [2, 3, 4, 5]),
        ("id,height\np1,0\np2,\np3,3\np4,\n", [], [2, 3, 4, 5]),
    ],
)
def test_each_prediction_names_its_line_and_an_empty_row_gets_the_prior(
    folder, content, flags, lines, trained
):
    (folder / "new.csv").write_text(content)
    result = permbn("predict", "m.json", "new.csv", *flags)
    table = answers(result)
    assert table.index.tolist() == lines
    assert table["predicted"].iloc[[0, 2]].tolist() == ["fern", "moss"]
    prior = BNClassifier.load("m.json").network_.tables[0]
    assert table.iloc[1, 1:].tolist() == pytest.approx(prior, abs=1e-5)
    assert f"from line {lines[1]}, have no value" in result.stderr
    assert ("Left out 2 blank line(s)" in result.stderr) == content.startswith("Title")


@pytest.mark.parametrize("file", ["train.csv", "train.parquet"])
def test_the_model_reads_declared_codes_as_typed(file):
    frame = pd.DataFrame({"code": ["250.1", "250.10"] * 20, "kind": ["a", "b"] * 20})
    frame.to_csv("train.csv", index=False)
    frame.astype("category").to_parquet("train.parquet")
    flags = ["--categorical", "code"] if file == "train.csv" else []
    permbn(
        "fit", file, "--target", "kind", "-o", "m.json", "--no-picture", "--objective=ml", *flags
    )
    assert answers(predict(frame[["code"]]))["predicted"].tolist() == frame["kind"].tolist()


def test_zero_and_one_stand_for_booleans():
    frame = pd.DataFrame({"wet": [True, False] * 20, "kind": ["a", "b"] * 20})
    fit(frame)
    assert "100.0% of" in predict(frame.astype({"wet": int})).stderr


@pytest.mark.parametrize(
    ("flags", "calibrated", "warned"),
    [
        ("--no-calibrate", False, True),
        ("--objective cll", False, False),
        ("--objective ml --calibrate", True, False),
    ],
)
def test_predict_warns_of_an_uncalibrated_margin_model(flags, calibrated, warned):
    fit(plants(40), *flags.split(), calibrate=True)
    assert (BNClassifier.load("m.json").temperature_ != 1) == calibrated
    assert ("too sure" in predict(plants()).stderr) == warned


def test_the_commands_and_the_estimator_make_one_model():
    X = plants().drop(columns="kind").mask(np.eye(120, 3, dtype=bool))
    found = json.loads(fit(X.assign(kind=plants()["kind"]), "--json", calibrate=True).stdout)
    model = BNClassifier().fit(X, plants()["kind"])
    assert found["cuts"] == model.cut_points_
    assert found["temperature"] == pytest.approx(model.temperature_)
    np.testing.assert_allclose(answers(predict(X)).iloc[:, 1:], model.predict_proba(X), rtol=1e-5)
    assert BNClassifier.load("m.json").network_ == model.network_
    assert BNClassifier().fit("train.csv", "kind").network_ == model.network_


def test_a_model_saved_from_python_predicts_a_file():
    X = plants().drop(columns="kind").replace("clay", "NA").astype({"leaves": "category"})
    model = BNClassifier().fit(X, plants()["kind"].map({"fern": 10, "moss": 9}))
    model.save("m.json")
    table = answers(predict(X.astype({"leaves": float})))
    assert table["predicted"].tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(table[["P(9)", "P(10)"]], model.predict_proba(X), rtol=1e-5)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_path_is_read_as_the_model_was_trained():
    frame = pd.DataFrame({"region": ["NA", "EU", "AS"] * 20, "code": ["1.1", "1.10", "2"] * 20})
    frame.to_csv("new.csv", index=False)
    for X, y in ((frame[[name]].astype("category"), frame["region"]) for name in frame):
        model = BNClassifier(objective="ml").fit(X, y, monitor=("new.csv", y))
        np.testing.assert_array_equal(model.predict_proba("new.csv"), model.predict_proba(X))
        assert model.training_curve_["monitor_accuracy"].tolist() == [1]


def test_the_text_shows_the_measures_of_the_json(five_folds):
    frame = plants().replace("fern", "fern\x1b[2J").iloc[:100]
    text = fit(frame).stdout
    held = json.loads(fit(frame, "--json").stdout)["held_out"]
    assert re.search(rf"model .*\] +{held['log_loss']:.3f} +{held['auc']:.3f}\n", text)
    assert re.search(r"\n  moss +{} +{}\n".format(*held["confusion"][1]), text)
    assert "\x1b" not in text
    assert np.sum(held["confusion"], axis=1).tolist() == frame.groupby("kind").size().tolist()
    assert held["baseline"]["log_loss"] == pytest.approx(np.log(2), abs=0.03)
    assert held["log_loss"] < 0.3 < 0.9 < held["auc"]


def test_many_classes_get_their_commonest_mistakes(five_folds):
    kinds = [f"k{number:02}" for number in range(13)] * 5 + ["k00"] * 5
    frame = pd.DataFrame({"kind": kinds, "mark": kinds}).replace({"mark": {"k07": "k00"}})
    assert "table):\n  k07 taken for k00: 5\nSaved" in fit(frame).stdout


@pytest.mark.parametrize("name", ["m.png", "other.svg"])
def test_a_picture_replaces_only_an_earlier_one(folder, name):
    flags = ["--picture", name] if name != "m.png" else []
    for _ in range(1 if flags else 2):
        assert f"Drew its graph in {name}" in fit(plants(40), *flags, draw=True).stdout
    mine = (folder / name).read_bytes().replace(b"permbn fit", b"my own pen")
    (folder / name).write_bytes(mine)
    # The picture that nobody asked for must not stop the model.
    result = fit(plants(40), *flags, draw=True, status=int(name != "m.png"))
    assert ("would overwrite" if name == "m.png" else "overwritten") in result.stderr
    assert (folder / name).read_bytes() == mine


def test_the_picture_has_the_used_features_as_text(folder, monkeypatch):
    frame = plants().rename(columns={"soil": "$a^$ <b>"}).assign(constant="x")
    flags = ["--picture", "m.svg"]
    fit(frame, *flags, draw=True)
    texts = re.findall(r">([^<>]+)</text>", (folder / "m.svg").read_text())
    assert {"kind", "height", "$a^$ &lt;b&gt;"} <= set(texts)
    assert "constant" not in texts
    monkeypatch.setattr(picture, "MAX_NODES", 3)
    assert "Drew no graph" in fit(frame, *flags, draw=True).stderr
    assert not (folder / "m.svg").exists()
    assert ".png or .svg" in fit(frame, "--picture", "m.gif", draw=True, status=1).stderr


def test_an_output_replaces_only_a_file_of_its_own_kind(folder):
    for _ in range(2):
        fit(plants(), "--bif", "m.bif")
        predict(plants(), "-o", "out.csv")
    (folder / "mine.csv").write_text("a,b\n")
    for name in ("mine.csv", "train.csv"):
        before = (folder / name).read_text()
        assert "overwritten" in fit(plants(), "-o", name, status=1).stderr
        assert "overwritten" in fit(plants(), "--bif", name, status=1).stderr
        assert "overwritten" in predict(plants(), "-o", name, status=1).stderr
        assert (folder / name).read_text() == before


def test_booleans_that_a_spreadsheet_saved_in_capitals_are_the_same():
    frame = pd.DataFrame({"wet": ["true", "false"] * 20, "kind": ["a", "b"] * 20})
    fit(frame)
    assert "100.0% of" in predict(frame.assign(wet=frame["wet"].str.upper())).stderr


def test_numbers_with_a_unit_are_not_called_an_identifier():
    frame = plants().assign(height=plants()["height"].map("{} cm".format))
    assert "numbers with a unit, such as" in fit(frame, status=1).stderr
