from pathlib import Path

import hydra
import pytest
import yaml
from composing import compose_afresh
from omegaconf import OmegaConf
from study_rows import make_study
from toy_runs import TOY, invoke

from permbn import InputError
from permbn.independence.catalogue import TESTS
from permbn.runner.config import hydra_session, parse
from permbn.runner.sweep import expand
from permbn.studies import load_tests


def test_every_label_has_a_file_that_means_the_same():
    catalogue = expand(["experiment=structure"]).settings["test"]
    assert len(catalogue) == 16
    assert load_tests(list(catalogue), catalogue) == TESTS


def test_a_key_overrides_its_scale():
    study = make_study(expand(["experiment=structure", "scale=paper", "repeats=2", "tests=AG"]))
    assert (study.repeats, len(study.sample_sizes), study.tests) == (2, 14, ["AG"])


def test_a_test_appears_twice_under_labels_of_its_own():
    arguments = ["+test@test.Long=PGF", "test.Long.permutations=900", "test.PGF.permutations=20"]
    study = make_study(expand(["experiment=structure", "tests=[PGF,Long]", *arguments]))
    tests = load_tests(study.tests, study.test)
    assert [test.permutations for test in tests.values()] == [20, 900]


def test_a_dotted_path_of_one_of_our_classes_is_stored_as_its_name():
    path = "network.random._target_=permbn.evaluation.random_networks.RandomNetwork"
    assert (
        expand(["experiment=benchmark", path]).settings == expand(["experiment=benchmark"]).settings
    )


def test_default_folders_follow_what_can_change_the_results():
    plain = expand(["experiment=toy", "scale=quick", "jobs=2"], TOY)
    other = expand(["experiment=toy", "seed=1", "factor=2"], TOY)
    assert plain.output == Path("results/runs/toy-quick")
    assert other.output == expand(["factor=2", "jobs=1", "seed=1", "experiment=toy"], TOY).output
    assert other.output != plain.output
    assert other.store == plain.store


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("output=données (1)", "données (1)"),
        ("output=007", "007"),
        ("output=a,b's", "a,b's"),
        ("networks=[alarm,données (1).bif]", ["alarm", "données (1).bif"]),
        ("sizes=[1, 2]", [1, 2]),
    ],
)
def test_paths_need_no_second_layer_of_quotes(argument, value):
    assert parse(argument).value() == value


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("experiment=structur", ["'structure'?", "meta"]),
        ("scale=huge", ["'huge'", "paper, quick"]),
        ("networks=[alarn]", ["'alarn'", "hailfinder"]),
        ("networks=[broken.bif]", ["broken.bif"]),
        ("tests=[PGZ]", ["'PGZ'", "PXM", "--config-dir"]),
        ("tests=AG,PGF", ["-m", "tests=[a,b]"]),
        ("tests=[AG,AG]", ["'AG' twice"]),
        ("tests=[]", ["tests is empty"]),
        ("test=AG", ["tests=[AG]"]),
        ("alpah=0.1", ["'alpha'?", "power_threshold"]),
        ("+alpah=0.1", ["'alpha'?"]),
        ("test.PGF.permutation=5", ["'test.PGF.permutations'?"]),
        ("test.PGF.permutations=0", ["test.PGF", "at least"]),
        ("test.AG._target_=pathlib.Path", ["subclass of CITest"]),
        ("alpha=1", ["between 0 and 1"]),
        ("-m alpha=0.1,2", ["between 0 and 1"]),
        ("alpha=low", ["alpha", "'low'"]),
        ("sample_sizes=[10,0]", ["sample_sizes", "at least 1"]),
        ("sample_sizes=[10,", ["Cannot read"]),
        ("repeats", ["key=value"]),
        ("jobs=0", ["jobs"]),
        ("backend=dask", ["backend.address=VALUE"]),
        ("hydra.run.dir=here", ["output=here"]),
        ("-m seed=range(100000)", ["1,000 points"]),
        ("--config-dir nowhere", ["nowhere"]),
    ],
)
def test_a_mistake_is_one_line_before_any_work(arguments, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("broken.bif").write_text("network x {\nvariable A {")
    result = invoke("run", "experiment=structure", *arguments.split())
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1
    assert all(part in line for part in expected), line
    assert not Path("results").exists()


def test_no_experiment_lists_the_choices():
    with pytest.raises(InputError, match=r"experiment=NAME.*meta, structure"):
        expand([])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("test/PGF.yaml", "permutations: 5", "name of a built-in"),
        ("experiment/structure.yaml", "", "name of a built-in"),
        ("test/Mine.yml", "", "must end in .yaml"),
        ("test/Mine.yaml", "a: [1", "Mine.yaml"),
        ("experiment/mine.yaml", "alpha: 0.1", "@package _global_"),
    ],
)
def test_a_users_file_is_never_passed_over(name, text, message, tmp_path):
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text(text)
    experiment = "mine" if name == "experiment/mine.yaml" else "structure"
    with pytest.raises(InputError, match=message):
        expand([f"experiment={experiment}"], tmp_path)


def test_a_dry_run_lists_the_keys_and_the_plan_and_writes_nothing(tmp_path, log):
    folder = tmp_path / "out"
    result = invoke(
        "run", "-cd", TOY, "experiment=toy", "dry_run=true", "jobs=1", f"output={folder}"
    )
    keys, plan = result.stdout.split("\n\n")
    assert yaml.safe_load(keys)["sizes"] == [2, 3]
    assert "4 tasks: 0 stored, 4 to run.\n  size: 2, 3\n" in plan
    assert list(tmp_path.iterdir()) == [log]


@pytest.mark.parametrize(
    "arguments",
    [
        "experiment=meta repeats=2 scale=paper test.PGF.permutations=9 +new=1 ~alpha",
        "experiment=structure +test@test.Long=PGF test.Long.permutations=9 backend=dask",
    ],
)
def test_the_suites_shortcut_composes_what_hydra_does(arguments):
    with hydra_session(None):
        quick, plain = (
            compose("config", arguments.split()) for compose in (hydra.compose, compose_afresh)
        )
    assert OmegaConf.to_container(quick) == OmegaConf.to_container(plain)
