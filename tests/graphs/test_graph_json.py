import json
from dataclasses import fields, replace
from pathlib import Path

import pytest

import permbn
from permbn import Graph, InputError
from permbn.graphs.files.graph_json import graph_json

RELEASED = sorted((Path(__file__).parents[1] / "release").glob("*/learn/*/graph.json"))
BY_HAND = Graph(
    nodes=["z", " a,b", "年", "c"],
    directed=[("z", " a,b")],
    undirected=[("z", "c")],
    edge_probabilities={},
    draws=(frozenset(), frozenset({("z", "c")})),
    p_values={("z", "c"): None},
    separating_sets={("c", " a,b"): ("年", "z"), ("年", "c"): ()},
    copies=(("z", "c"),),
    bootstrap=(),
    other_marks={("c", "年"): "arrow", ("年", "c"): "circle"},
    mark_probabilities={("c", "年"): {"arrow": 0.75, "circle": 0.25}},
    confounded=[("z", "c")],
    condition="batch",
    targets={"drug": ("z",), "none": ()},
    settled_arrows=[("z", " a,b")],
    moved={"drug": {"c": 0.9}},
    lags={"z": ("c", 1)},
)


@pytest.mark.parametrize("learner", ["pc", "posterior", None])
def test_a_saved_graph_opens_with_every_field(tmp_path, learner):
    graph = permbn.learn(permbn.sample("asia", 300), learner) if learner else BY_HAND
    graph.save(tmp_path / "g.json")
    loaded = Graph.load(tmp_path / "g.json")
    assert loaded == graph == permbn.as_graph(tmp_path / "g.json")
    for field in fields(Graph):
        assert getattr(loaded, field.name) == getattr(graph, field.name), field.name
    assert loaded.summary() == graph.summary()


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.parent.name)
def test_version_1_keeps_all_that_it_held(path):
    old, new = json.loads(path.read_bytes()), json.loads(graph_json(Graph.load(path)))
    assert (old.pop("format"), new["format"]) == (1, 3)
    assert len(new["notes"]) >= len(old.pop("notes")) - 1  # That on P(->) is now under the table.
    for edge, now in zip(old.pop("edges"), new["edges"], strict=True):
        assert edge.items() <= now.items()
    assert old == {key: new[key] for key in old}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "permbn-network"}, "holds a 'permbn-network'"),
        ({"format": 4}, "version 4, .* Upgrade"),
        ({"directed": [["z"]]}, "damaged at directed"),
        ({"directed": [["z", "y"]]}, "Unknown node 'y'"),
        ({"directed": [["z", "年"], ["年", "z"]]}, "twice"),
        ({"edge_probabilities": [[["z", "c"], "high"]]}, "damaged at edge_probabilities"),
        ({"draws": {"arrows": [["z", "c"]], "graphs": ["xy"]}}, "hexadecimal"),
        ({"separated": ["00"]}, "a row for each node"),
        ({"separating_sets": [{"x": "z", "y": "c", "given": ["y"]}]}, "Unknown node 'y'"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, message):
    (tmp_path / "g.json").write_text(json.dumps(json.loads(graph_json(BY_HAND)) | change))
    with pytest.raises(InputError, match=f"g.json: .*{message}"):
        Graph.load(tmp_path / "g.json")


@pytest.mark.parametrize("name", ["g.json", "g.dot", "g.graphml", "g.csv"])
def test_saving_replaces_an_earlier_graph_and_no_file_of_the_users(tmp_path, name):
    for text in "a -> b", "b -> a":
        permbn.as_graph(text).save(tmp_path / name)
    assert Graph.load(tmp_path / name).directed == {("b", "a")}
    (tmp_path / name).write_text("age,sex\n1,f\n")
    with pytest.raises(InputError, match="would be overwritten"):
        BY_HAND.save(tmp_path / name)


def test_the_page_of_version_1_has_its_kinds(tmp_path):
    graph = Graph.load(RELEASED[-1])
    graph.report(tmp_path / "g.html")
    assert f"labels: {graph.kinds['labels'][0]}" in (tmp_path / "g.html").read_text()


def test_a_path_may_begin_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    BY_HAND.save("~/g.json")
    assert Graph.load("~/g.json") == Graph.load(tmp_path / "g.json")


def test_where_a_graph_came_from_plays_no_part_in_equality():
    assert replace(BY_HAND, rows=9, settings={"seed": 1}) == BY_HAND != replace(BY_HAND, draws=())


def test_a_graph_may_be_text_or_pairs():
    wanted = Graph(nodes="abc", directed=[("a", "b")], undirected=[("b", "c")])
    assert permbn.as_graph("a -> b; c -- b") == permbn.as_graph("a->b\nb--c\n" * 99) == wanted
    assert permbn.as_graph([("a", "b"), ("b", "c"), ["c", "b"]]) == wanted
    for mistake in ["ab"], [("a", "a")], "a *-> b", "mistyped--name.dot":
        with pytest.raises(InputError):
            permbn.as_graph(mistake)
