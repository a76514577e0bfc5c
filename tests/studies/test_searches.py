"""What the three experiments of the permutation paper share."""

import gzip
from pathlib import Path

import pandas as pd
import pytest
from study_rows import computed_rows, study_of
from toy_runs import finished, invoke

from permbn.errors import InputError
from permbn.networks.files.finding import network_names, network_path
from permbn.runner.config import picked
from permbn.runner.identity import code_of
from permbn.runner.plan import survey
from permbn.runner.store import Store
from permbn.runner.sweep import expand

EXAMPLES = Path(__file__).parents[2] / "experiments/plugin"
TINY = {
    "structure": "networks=[cancer] sample_sizes=[60] repeats=1",
    "meta": "networks=[cancer] collection_sizes=[2] repeats=1 mixed_size=null",
}


def test_every_shipped_network_has_a_config():
    catalogue = study_of("experiment=structure").network
    assert {name: own["source"] for name, own in catalogue.items() if "source" in own} == {
        name: name for name in network_names()
    }


def test_a_users_network_is_named_by_its_file_and_never_taken_for_the_papers(tmp_path):
    path = tmp_path / "alarm.bif"
    path.write_bytes(gzip.decompress(network_path("cancer").read_bytes()))
    study = study_of(f"experiment=structure networks=[{path}] tests=[AG] repeats=1")
    rows = computed_rows(study)
    assert set(zip(rows["network"], rows["true_edges"], strict=True)) == {("alarm.bif", 4)}
    assert study.papers_rows(rows).empty


@pytest.mark.parametrize("experiment", ["structure", "meta"])
def test_any_learner_runs_is_drawn_and_verifies(experiment, tmp_path, drawn):
    arguments = f"experiment={experiment} {TINY[experiment]} networks=[sachs] jobs=1".split()
    arguments += ["learners=[pc,tree]", "learner.tree.threshold=9", f"output={tmp_path}"]
    finished(expand(arguments, EXAMPLES))
    rows = pd.read_parquet(tmp_path / "raw.parquet")
    # No pair shares 9 nats, so the tree misses every edge.
    assert (rows["missing"] == rows["true_edges"]).tolist() == (rows["learner"] == "tree").tolist()
    assert drawn and set(rows["learner"]) == {"pc", "tree"}
    for figure in drawn.values():
        assert {"pc*", "tree*"} <= {text.get_text() for text in figure.legends[0].get_texts()}
    assert f"{len(rows)} of {len(rows)} recomputed" in invoke("verify", tmp_path).stdout


@pytest.mark.parametrize(("choice", "stored"), [("null", []), ("[tree]", ["tree"])])
def test_a_stored_config_holds_only_the_learners_in_use(choice, stored):
    settings = expand(["experiment=structure", f"learners={choice}"], EXAMPLES).settings
    assert list(picked(settings)["learner"]) == stored


def test_the_pc_learner_gives_the_rows_of_the_same_keys():
    grid = "experiment=structure networks=[child] sample_sizes=[200] repeats=2"
    keys = "tests=[PGM] alpha=0.1 power_threshold=0 max_depth=3 merge_copies=true"
    by_keys, by_name = (
        computed_rows(study_of(f"{grid} {how}")).drop(
            columns=["method", "test", "power_threshold", "seconds"]
        )
        for how in (keys, "learners=[pc] learner.pc.alpha=0.1")
    )
    pd.testing.assert_frame_equal(by_keys, by_name)


def test_the_defaults_of_the_paper_scale_are_not_taken_for_changes():
    assert next(study_of("experiment=structure scale=paper learners=[pc] networks=[asia]").plan())


def test_a_test_inside_a_learner_is_among_the_modules_that_travel(tmp_path):
    study = study_of(f"experiment=structure tests=[CR] {TINY['structure']}", config_dir=EXAMPLES)
    assert [own.module for own in survey(study, Store(tmp_path)).plugins] == ["cressie_read"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("structure networks=[alram]", "Did you mean 'alarm'"),
        ("structure networks=[alarm,ALARM]", "Two of the networks"),
        ("structure tests=[FisherZ]", "needs continuous data"),
        ("structure alpha=1", "alpha must lie"),
        ("structure sample_sizes=[0]", "sample_sizes must be"),
        ("structure sweep_thresholds=[-1]", "at least 0"),
        ("structure max_depth=-1", "max_depth must be"),
        ("structure learners=[tree]", "For a learner of your own"),
        ("structure learners=[pc] learner.pc.test=PMG", "Unknown test 'PMG'"),
        ("meta learners=[pc] learner.pc.test=FisherZ", "pc needs continuous data"),
        ("meta networks=[random]", "draws from fixed networks"),
        ("structure learners=[pc] alpha=0.01", "alpha has no effect.*learner.NAME.KEY"),
        ("structure learners=[posterior] tests=[AG]", "tests has no effect"),
        ("structure learners=[pc] test.PGF.permutations=9", "test.PGF has no effect"),
        ("structure learner.pc.alpha=0.01", "learner.pc has no effect"),
        ("meta learners=[pc] max_depth=2", "max_depth has no effect"),
        ("meta learners=[pc] mixed_size=50", "mixed_size has no effect"),
        ("meta tests=[PGA]", "needs p-values"),
        ("meta combine=pooled", "fisher, stratified"),
        ("meta variants=[colapsed]", "Did you mean 'collapsed'"),
        ("meta collection_sizes=[1000000]", "limit"),
        ("meta comparison_baseline=PFG", "comparison_baseline"),
        ("meta stratified_tests=[PMG]", "stratified_tests"),
        ("independence tests=[PGA]", "needs p-values"),
        ("independence domains=[4x4]", "like 4x4x32"),
        ("independence baseline=PFG", "baseline"),
    ],
)
def test_a_mistake_ends_before_the_first_task(arguments, cause):
    with pytest.raises(InputError, match=cause):
        next(study_of(f"experiment={arguments}").plan())


@pytest.mark.parametrize(
    ("arguments", "figure"),
    [
        ("experiment=structure repeats=1 networks=[child] sample_sizes=[50,200]", "figure3"),
        ("experiment=meta repeats=1", "figure5"),
        (
            "experiment=independence draws=1 sample_sizes=60 mixed_sizes=100",
            "figure2",
        ),
    ],
)
def test_the_quick_scales_methods_run(arguments, figure, tmp_path, drawn, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = finished(expand([*arguments.split(), "scale=quick", "jobs=1"]))
    assert figure in drawn
    last_section = (folder / "report.md").read_text("utf-8").split("## ")[-1]
    assert last_section.startswith("Claims")


def test_no_task_can_read_the_published_values():
    for study in ("benchmark", "independence", "classification"):
        modules = {own.module for own in code_of(f"permbn.studies.{study}.task")}
        assert len(modules) > 10 and "permbn.studies.reporting.claims" not in modules
