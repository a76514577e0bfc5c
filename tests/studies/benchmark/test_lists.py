"""Data, learners, tests and measures combine freely, and each takes a user's own."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from study_rows import computed_rows, skip_figures, study_of
from toy_runs import finished

import permbn
from permbn.evaluation.packing import pack_graph, unpack_graph
from permbn.evaluation.trials import Sampling, draw_trial
from permbn.independence.catalogue import TESTS
from permbn.runner.folder import StoredRun
from permbn.runner.sweep import expand
from permbn.studies import load_tests
from permbn.studies.benchmark.task import search

EXAMPLES = Path(__file__).parents[3] / "experiments/plugin"
SMALL = "experiment=benchmark networks=chain learners=pc sample_sizes=300 repeats=1"


@pytest.fixture(scope="module")
def study():
    return study_of(SMALL, config_dir=EXAMPLES)


def learners(study, **settings):
    return {t.cell["method"]: t.arguments["learner"] for t in replace(study, **settings).plan()}


def test_a_tests_code_means_the_same_in_a_config_and_in_the_library(study):
    assert load_tests([*TESTS], study.test) == TESTS


def test_learners_that_take_a_test_run_with_each(study):
    found = learners(study, learners=["posterior", "pc", "fci", "bnlearn-pc"], tests=["AG", "CR"])
    assert [*found] == ["posterior", "AG", "CR", "fci+AG", "fci+CR", "bnlearn-pc"]
    assert (found["fci+AG"], found["bnlearn-pc"].test) == (permbn.FCI(test=TESTS["AG"]), None)


def test_a_learners_test_is_the_file_of_that_name(study):
    definitions = {"pc": study.learner["pc"] | {"test": "CR"}}
    assert learners(study, learner=definitions)["pc"].test.power == 0.6667


def test_a_row_holds_both_graphs_under_the_datas_own_names(study):
    row = computed_rows(study).squeeze()
    graph, truth = unpack_graph(row["graph"]), unpack_graph(row["truth"])
    assert truth == permbn.as_graph(" -> ".join(f"s{k}" for k in range(8)))
    assert (permbn.compare(graph, truth).shd, row["missing"]) == (row["shd"], 0)


def test_a_packed_graph_keeps_its_marks_and_probabilities():
    chances = {"arrow": 0.75, "tail": 0.0, "circle": 0.125}
    graph = permbn.Graph.from_marks(
        permbn.as_graph("a o-> b; b <-> c; c -> d; d -- e").marks,
        nodes=[*"abcdef"],
        edge_probabilities={("a", "b"): 0.875},
        arrow_probabilities={("d", "c"): 0.25},
        mark_probabilities={("a", "b"): chances, ("b", "a"): chances},
    )
    assert unpack_graph(pack_graph(graph, {node: node for node in graph.nodes})) == graph


def test_a_new_or_edited_measure_needs_no_new_search(tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    arguments = [*SMALL.split(), "jobs=1", f"output={tmp_path / 'run'}"]
    config, seen = expand(arguments, EXAMPLES), []
    for beta in (None, 1.0, 0.0):
        measure = {"f1": {"_target_": "f_score.f_score", "beta": beta}}
        settings = config.settings | {"measures": None if beta is None else ["f1"]}
        finished(replace(config, settings=settings | {"measure": measure}))
        seen.append(StoredRun.load(config.output).rows().squeeze())
    # Only the stored search gives the same time to the last digit.
    assert len({row["seconds"] for row in seen}) == 1
    assert seen[2]["f1"] == pytest.approx(seen[0]["precision"])
    shutil.rmtree(config.output / "store")
    stored = StoredRun.load(config.output)
    again = stored.study().remeasure(stored.rows(), {"again": {"_target_": "f_score.f_score"}})
    assert again["again"].item() == seen[1]["f1"]


def test_the_posterior_takes_a_score_from_its_file(study):
    def collider(n, rng):
        a, b, noise = rng.normal(size=(3, n))
        return pd.DataFrame({"a": a, "b": b, "c": a + b + noise}), "a -> c <- b"

    learner = learners(study, learners=["bic"])["bic"]
    heavy = replace(learner, score=replace(learner.score, penalty=1000))
    rows = [search(collider, Sampling(300), own, 0)[0] for own in (learner, heavy)]
    assert [row["missing"] for row in rows] == [0, 2] and rows[0]["shd"] == 0


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (lambda frame: frame, "two things"),
        (lambda frame: (frame[1:], "a -> b"), "n rows"),
        (lambda frame: (frame, "a -> B"), "Unknown column 'B'"),
    ],
)
def test_a_simulators_mistake_is_named(made, cause):
    def simulator(made, n, rng):
        return made(pd.DataFrame(rng.integers(2, size=(n, 2)), columns=["a", "b"]))

    with pytest.raises(permbn.InputError, match=cause):
        draw_trial(partial(simulator, made), 20, 0)


def test_with_a_hidden_cause_the_truth_is_its_ancestral_graph():
    def confounded(n, rng):
        a, u, d, *noise = rng.normal(size=(5, n))
        columns = {"a": a, "b": a + u + noise[0], "u": u, "c": d + u + noise[1], "d": d}
        return pd.DataFrame(columns), "a -> b <- u -> c <- d"

    sampling = Sampling(2000, hidden=0.2)
    trials = [sampling.draw(confounded, seed) for seed in range(30)]
    lost = [set("abucd").difference(trial.names.values()) for trial in trials]
    assert {len(own) for own in lost} == {1} and set.union(*lost) == set("abucd")
    fci, pc = (
        search(confounded, sampling, kind(test="FisherZ", alpha=0.001), lost.index({"u"}))[0]
        for kind in (permbn.FCI, permbn.PC)
    )
    assert unpack_graph(fci["truth"]) == permbn.as_graph("a o-> b; b <-> c; d o-> c")
    assert (fci["true_edges"], fci["wrong_marks"], fci["hidden_right"]) == (3, 0, 1)
    assert pc["wrong_marks"] > 0 == pc["hidden_named"]


def test_a_preset_takes_simulators_tests_and_measures(tmp_path, drawn):
    lists = "networks=[chain,noise-t3] learners=[pc,tree] tests=[AG,CR] measures=f1"
    study = study_of(
        f"experiment=structure {lists} sample_sizes=100 repeats=2", config_dir=EXAMPLES
    )
    printed = study.present(computed_rows(study), tmp_path)
    assert "Did not run AG, CR, tree on noise-t3" in printed.replace(" and", ",")
    summary = pd.read_csv(tmp_path / "tables/summary.csv")
    assert summary["method"].tolist() == ["AG", "CR", "tree"] and summary["f1"].min() > 0.5


def test_a_comparison_shows_the_first_of_the_measures_by_default():
    keys = "experiment=benchmark networks=asia learners=pc sample_sizes=50 repeats=1"
    rows = computed_rows(study := study_of(keys))
    assert next(iter(study.observe(rows).measures)) == "errors_up_to_copies"
    assert next(iter(replace(study, measures=["shd"]).observe(rows).measures)) == "shd"
