from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from study_rows import computed_rows, result, study_of

import permbn
from permbn import InputError
from permbn.evaluation.trials import draw_trial
from permbn.studies.benchmark.sources import load_networks

ENTRY = {"data": "t.csv", "truth": "a -> c <- b", "where": {"batch": ["01"]}, "rows": 150}


@pytest.fixture(scope="module")
def paper():
    return study_of("experiment=benchmark scale=paper learners=[pc-mixed] real_repeats=1")


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERMBN_DATA", str(tmp_path / "data"))
    a, b, noise = np.random.default_rng(0).normal(size=(3, 400)).round(6)
    batch, count = ["01", "1"] * 200, np.arange(400) * 7 % 30
    frame = pd.DataFrame({"batch": batch, "a": a, "b": b, "c": a + b + noise, "count": count})
    frame.to_csv("t.csv", index=False)
    return frame


def load(**changes):
    return load_networks(["t"], {"t": ENTRY | changes})["t"]


def test_a_sample_has_different_rows_from_the_first_of_the_condition(frame):
    drawn = load().value.sample(150, seed=3).frame
    assert sorted(drawn["a"]) == sorted(frame["a"][:300:2])
    assert list(drawn) == ["a", "b", "c", "count"]


def test_a_small_sample_keeps_the_tables_kinds_and_hides_its_names(frame):
    trial = draw_trial(load().value, 8, 0)
    assert set(trial.data.numbers) == set(trial.truth.nodes) == {"V1", "V2", "V3", "V4"}


def test_the_truth_follows_the_names_and_a_size_past_the_table_is_left_out(
    frame, paper, tmp_path, drawn
):
    study = replace(paper, networks=["t"], network={"t": ENTRY}, real_sizes=[150, 151])
    rows = computed_rows(study)
    assert rows.loc[0, ["shd", "arrow_precision", "arrow_recall"]].tolist() == [0, 1, 1]
    assert "151 rows were asked for, and the table has 150" in study.present(rows, tmp_path)
    assert "measures_real-t" in drawn


def test_the_checksum_follows_the_rows_the_kinds_and_the_truth(frame):
    changes = [{}, {"rows": 149}, {"truth": "a -> c"}, {"reading": {"categorical": "count"}}]
    assert len({load(**each).checksum for each in [*changes, {}]}) == len(changes)


def test_files_are_also_looked_for_in_the_data_folder(frame):
    Path("data").mkdir()
    Path("t.csv").rename("data/t.csv")
    Path("data/truth.csv").write_text("cause,effect\na,c\n")
    assert load(truth="truth.csv").value.graph.directed == {("a", "c")}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": "u.csv"}, "no file u.csv"),
        ({"truth": "lost.csv"}, "lost.csv"),
        ({"truth": "a -> cuont"}, "Did you mean 'count'"),
        ({"where": {"bacth": ["1"]}}, "Did you mean 'batch'"),
        ({"where": {"batch": ["2"]}}, "Unknown value of batch"),
        ({"rows": 0}, "rows must be"),
        ({"row": 5}, "Did you mean 'rows'"),
    ],
)
def test_a_mistake_is_named(frame, change, cause):
    with pytest.raises(InputError, match=f"network.t: .*{cause}"):
        load(**change)


def test_an_absent_published_table_is_an_error_only_if_nothing_else_can_run(frame, paper):
    with pytest.raises(InputError, match=r"causal/tunnel.csv.gz .*PERMBN_DATA.*Causal Chambers"):
        next(replace(paper, networks=["tunnel"]).plan())
    task = next(replace(paper, networks=["tunnel", "asia"]).plan())
    assert "no file causal/tunnel.csv.gz" in result(task)[0]["skipped"]


def test_the_truth_of_sachs_cells_is_the_network_sachs(paper):
    def arrows(graph):
        return {(a.lower().replace("plcg", "plc"), b.lower()) for a, b in graph.directed}

    typed = permbn.as_graph(paper.network["sachs-cells"]["truth"])
    assert arrows(typed) == arrows(permbn.as_graph("sachs"))


def test_each_kind_of_network_has_its_sizes(frame, paper):
    tasks = replace(paper, networks=["asia", "noise-t3", "tunnel"]).plan()
    sizes = pd.DataFrame(task.cell for task in tasks).groupby("group")["n"].agg(set).to_dict()
    assert sizes == {"others": {100, 500, 5000}, "noise": {300, 3000}, "real-tunnel": {200, 1000}}
