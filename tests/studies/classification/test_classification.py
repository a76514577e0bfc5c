from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from digit_files import needs
from scipy.io import savemat
from sklearn.metrics import log_loss
from study_rows import make_study, result, skip_figures
from toy_runs import finished, invoke

from permbn import BNClassifier
from permbn.classifiers.holdout import fit_examples
from permbn.errors import InputError
from permbn.reading.options import TableOptions
from permbn.runner.sweep import expand
from permbn.studies.classification import task as networks
from permbn.studies.classification.baselines import fit_baseline
from permbn.studies.classification.plan import Source
from permbn.studies.classification.study import claims
from permbn.studies.classification.tables import accuracies, named
from permbn.studies.classification.task import Problem

SMALL = ["structures=[nb]", "baselines=null", "best=false", "trainings=[manual]"]


def study(*overrides):
    return make_study(expand(["experiment=classification", *overrides]))


def rows_of(folder, *overrides):
    finished(expand(["experiment=classification", "jobs=1", f"output={folder}", *overrides]))
    return pd.read_parquet(folder / "raw.parquet")


def table(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    kind = rng.integers(2, size=rows)
    colour = np.array(["red", "green", "blue", "?"])[kind + rng.integers(3, size=rows)]
    size = (rng.normal(size=rows) + 3 * kind).round(2)
    return pd.DataFrame({"size": size, "colour": colour, "kind": np.array(["$a$", "=b|"])[kind]})


def test_the_paper_scale_shares_each_structure_and_uses_the_manuals_settings():
    tasks = list(study("scale=paper", "datasets=[digits]", "dataset.digits.manual=mnist").plan())
    assert len(tasks) == 2 * 4 * 3 + 3 + 1
    shared = [task.arguments["structure"] for task in tasks[:-2]]
    shared = [each for each in shared if not isinstance(each, str)]
    assert len({(each.arguments["name"], each.arguments["problem"]) for each in shared}) == 4
    mm = {"objective": "mm", "training": "manual", "iterations": 39, "kappa": 0.075, "lam": 0.1}
    assert tasks[5].arguments["settings"] == mm


@pytest.mark.filterwarnings("ignore:.*cells are missing")
def test_every_network_is_measured_as_permbn_fit_makes_it(tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    table().assign(
        more=(table(seed=1)["size"] + table()["size"]).mask(lambda own: own.index % 4 == 0)
    ).to_csv(tmp_path / "t.csv", index=False)
    own = ["datasets=[own]", f"dataset.own.train={tmp_path}/t.csv", "dataset.own.target=kind"]
    own += ["structures=[tan-cmi]", "baselines=null", "best=false", "trainings=[auto]"]
    rows, shared = rows_of(tmp_path / "run", *own), next(study(*own).plan()).arguments
    problem, seed = shared["problem"].value, shared["seed"]
    # Some rows have gaps, for which self-tuned CLL and MM have temperatures of their own.
    assert problem.test.features.isna().any(axis=None) and len(rows) == 3
    for row in rows.itertuples():
        model = fit_examples(problem.train, BNClassifier(objective=row.method, random_state=seed))
        loss = log_loss(problem.test.labels, model.predict_proba(problem.test.features))
        assert row.log_loss == pytest.approx(loss)


def test_the_best_model_is_taken_from_the_grid_and_equals_a_refit(monkeypatch):
    keys = ["structures=[nb]", "objectives=[ml]", "baselines=null", "missing_shares=null"]
    *_, reusing = study(*keys).plan()
    (refitted,) = result(next(study(*keys, "best_only=[digits]").plan()))
    monkeypatch.setattr(networks, "fit_network", None)
    (reused,) = result(reusing)
    kept = ["hits", "log_loss", "settings", "mistakes.row", "validation.hits"]
    assert [reused[key] for key in kept] == [refitted[key] for key in kept]


def test_kappa_and_lambda_reach_mm_alone():
    before, after = (
        [task.arguments["settings"] for task in study(*SMALL, *extra).plan()]
        for extra in ([], ["kappa=0", "lam=0.3"])
    )
    assert after == [*before[:2], before[2] | {"kappa": 0, "lam": 0.3}]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("datasets=[minst]", "Did you mean 'mnist'"),
        ("structures=[tan]", "Unknown value of structures"),
        ("baselines=[forest]", "Unknown value of baselines"),
        ("lam=0", "lam must"),
        ("kappa=-1", "kappa must"),
        ("manual.usps.nb.lam=-1", "lam must"),
        ("missing_shares=[20]", "between 0 and 1"),
        ("datasets=[own] dataset.own.case=lower", "dataset.own: case cannot be 'lower'"),
        ("datasets=[own] dataset.own.skip=few", "dataset.own: skip"),
        ("datasets=[own]", "dataset.own.train=FILE"),
    ],
)
def test_a_mistake_ends_the_plan(override, message):
    with pytest.raises(InputError, match=message):
        list(study(*override.split()).plan())


@pytest.mark.filterwarnings("ignore:.*cells are missing")
def test_a_users_file_gives_every_table_and_figure(tmp_path, drawn):
    table().to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    own = ["datasets=[own]", f"dataset.own.train={tmp_path}/t.csv", "dataset.own.target=kind"]
    scores = rows_of(tmp_path / "run", *own, "structures=[tan-cmi]", "objectives=[ml,mm]")
    assert len(scores) == 8
    paired = pd.read_csv(tmp_path / "run/tables/paired.csv", index_col="model")["difference"]
    hits = named(scores).set_index("model")["hits"] * 100 / scores["rows"][0]
    assert paired["ML"] == pytest.approx(hits["ML"] - hits["logistic regression"])
    assert (scores["rows"] + scores["training_rows"] == 200).all()
    assert (scores["hits"] / scores["rows"] > 0.8).all()
    mistakes = pd.read_csv(tmp_path / "run/tables/mistakes.csv")
    assert len(mistakes) == (scores["rows"] - scores["hits"]).sum()
    made = {path.stem for path in (tmp_path / "run").glob("tables/*.csv")}
    assert made >= {"accuracy", "paired", "validation", "measures", "log_loss"}
    assert made >= {"curves", "confusion", "reliability", "missing"}
    assert {*drawn} == {
        f"{name}_own" for name in ("accuracy", "curves", "confusion", "reliability", "missing")
    }
    losses = pd.read_csv(tmp_path / "run/tables/log_loss.csv", index_col="model")["log_loss"]
    assert losses["MM self-tuned"] < losses["MM self-tuned, uncalibrated"]
    assert str(tmp_path) not in (tmp_path / "run/report.md").read_text()


@pytest.mark.filterwarnings("ignore:.*cells are missing")
def test_a_test_file_is_matched_by_name_and_needs_known_classes(tmp_path):
    table().to_csv(tmp_path / "a.csv", index=False)
    source = Source(train=f"{tmp_path}/a.csv", test=f"{tmp_path}/b.csv", target="kind")
    table(5)[["kind", "size", "colour"]].to_csv(source.test, index=False)
    test = source.load("own", 0).test
    assert list(test.features) == ["colour", "size"]
    assert test.features["size"].tolist() == table(5)["size"].tolist()
    table(5).assign(kind="c").to_csv(source.test, index=False)
    with pytest.raises(InputError, match="the class 'c'"):
        source.load("own", 0)


@pytest.mark.filterwarnings("ignore:.*cells are missing")
def test_a_separator_may_be_named_and_a_relative_path_is_explained(tmp_path, monkeypatch):
    table().to_csv(tmp_path / "t.txt", index=False, sep="\t")
    own = ["datasets=[own]", "dataset.own.train=t.txt", "dataset.own.target=kind"]
    source = study(*own, "dataset.own.separator=tab", "dataset.own.keep_rows=true").sources["own"]
    with pytest.raises(InputError, match="relative to the folder where the run was started"):
        source.load("own", 0)
    monkeypatch.chdir(tmp_path)
    assert list(source.load("own", 0).train.features) == ["colour", "size"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_key_missing_settles_what_na_means(tmp_path):
    table().assign(region=["EU", "NA", "APAC", "EU"] * 50).to_csv(tmp_path / "t.csv", index=False)
    own = ["datasets=[own]", f"dataset.own.train={tmp_path}/t.csv", "dataset.own.target=kind"]
    for cells, gaps in (("[NA]", True), ("[]", False)):
        source = study(*own, f"dataset.own.missing={cells}").sources["own"]
        assert source.load("own", 0).train.features["region"].hasnans == gaps


def test_the_manuals_mat_files_are_a_data_set(tmp_path):
    samples = np.random.default_rng(0).integers(1, 4, size=(3, 40)).astype(float)
    savemat(tmp_path / "s.mat", {"Samples": samples})
    problem = Source(train=f"{tmp_path}/s.mat", test=f"{tmp_path}/s.mat").load("own", 0)
    assert problem.train.labels.astype(int).tolist() == samples[0].tolist()
    assert (problem.test.features.to_numpy(int) == samples[1:].T).all()


@pytest.mark.parametrize("key", [{"target": "x2"}, {"drop": ["x0"]}], ids=str)
def test_a_key_of_the_table_reader_is_never_ignored(key, tmp_path):
    for source in (Source(train=f"{tmp_path}/s.mat", **key), Source(digits="digits", **key)):
        with pytest.raises(InputError, match=f"dataset.own.{next(iter(key))} applies to a table"):
            source.load("own", 0)


def test_a_comparison_shows_test_and_validation_scores(tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    grid = ["experiment=classification", *SMALL, "objectives=[ml]", "missing_shares=null"]
    printed = invoke("run", "-m", *grid, "score_on=test,validation", "jobs=1", f"output={tmp_path}")
    for part in ("test", "validation"):
        own = pd.read_csv(tmp_path / f"score_on={part}/tables/accuracy.csv")
        assert f"{own['accuracy'].item():.2f} [" in printed.stdout
    assert "Unpaired" in printed.stdout


def test_test_rows_inform_no_choice():
    problem = Source(digits="digits").load("digits", 0)
    train = problem.train.split(np.arange(1200) >= 300)[0]
    wrong = replace(problem.test, labels=problem.test.labels.sample(frac=1, random_state=0))

    def choices(test):
        own = Problem.of(train, replace(test, labels=test.labels.set_axis(test.features.index)))
        structure = networks.validate_structure(own.validation(0), "tan-cmi", ["ml", "mm"], 0)
        best = networks.fit_best(own, [], 0, True, **{"tan-cmi": structure})
        logistic = fit_baseline(own, networks.learn_structure(own, "nb"), "logistic", [], 0)
        facts = [(rows[0]["settings"], rows[0]["training_hits"]) for rows in (best, logistic)]
        return (structure, best[0]["validation.chosen"], facts), best[0]["hits"]

    (honest, hits), (blind, chance_hits) = choices(problem.test), choices(wrong)
    assert honest == blind
    assert hits > 4 * chance_hits


def test_scoring_on_validation_rows_never_hands_a_task_the_test_rows():
    problem = next(study("score_on=validation").plan()).arguments["problem"].value
    assert len(problem.train) + len(problem.test) == 1200


@needs("usps")
def test_usps_reproduces_the_published_accuracies_with_nb_and_tan_cmi():
    usps = study("datasets=[usps]", "structures=[nb,tan-cmi]", "missing_shares=null", *SMALL[1:])
    frames, structures = [], {}
    for task in usps.plan():
        name, problem = task.cell["structure"], task.arguments["problem"].value
        if name not in structures:
            structures[name] = networks.learn_structure(problem, name)
        arguments = {**task.arguments, "problem": problem, "structure": structures[name]}
        frames.append(pd.DataFrame(task.function(**arguments)).assign(**task.cell))
    found = claims(usps, accuracies(named(pd.concat(frames, ignore_index=True))))
    assert [claim.verdict for claim, _ in found if claim.ours != "-"] == ["reproduced"] * 6


def test_the_config_of_a_users_table_lists_the_readers_options_with_their_defaults():
    listed = study().dataset["own"]
    assert TableOptions(**{key: listed[key] for key in vars(TableOptions())}) == TableOptions()
