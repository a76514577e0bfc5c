import re
import shlex
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import permbn
from permbn.cli.main import main

GRAPH = permbn.Graph(
    nodes=(),
    directed=[("a", "b")],
    undirected=[("b", "c"), ("c", "d")],
    edge_probabilities={("a", "b"): 1.0, ("b", "c"): 0.8, ("c", "d"): 0.6},
    arrow_probabilities={("a", "b"): 0.51, ("b", "a"): 0.49},
    strengths={("a", "b"): -0.9, ("b", "c"): 0.2, ("c", "d"): 0.5},
    signs={("a", "b"): "-", ("b", "c"): "+", ("c", "d"): "curved"},
)


@pytest.fixture
def star(tmp_path, monkeypatch):
    """A hub with three spokes, whose directions no data can show."""
    monkeypatch.chdir(tmp_path)
    flips = np.random.default_rng(0).random((4, 600)) < [[0.5], [0.2], [0.2], [0.8]]
    columns = {"the hub": flips[0], **dict(zip("abc", flips[0] ^ flips[1:], strict=True))}
    frame = pd.DataFrame(columns).map({True: "yes", False: "no"}.get)
    frame.to_csv("t.csv", index=False)
    return frame


def test_an_edges_probability_stands_apart_from_its_directions(tmp_path):
    assert re.search(r"is there +points -> +points <- +strength", GRAPH.summary())
    assert re.search(r"a -> b +>99% +51% +49% +-0.90", GRAPH.summary())
    assert re.search(r"c -- d .* curved 0.50", GRAPH.summary())
    labels = re.findall(r">\W*((?:edge|direction) \S+%)", GRAPH._repr_svg_())
    assert labels == ["edge &gt;99%", "direction 51%", "edge 80%", "edge 60%"]
    GRAPH.save(tmp_path / "g.dot")
    assert '"edge >99%, direction 51%"' in (tmp_path / "g.dot").read_text()


def test_the_picture_has_a_colour_for_each_sign_and_a_width_for_the_strength():
    lines = re.findall(r'fill="none" stroke="(#\w+)" stroke-width="([\d.]+)"', GRAPH._repr_svg_())
    widest_last = [colour for colour, _ in sorted(lines, key=lambda line: float(line[1]))]
    assert widest_last == ["#0072b2", "#1a1a1a", "#d55e00"]


def test_the_advice_on_tiers_proposes_no_order_and_settles_what_it_says(star):
    def learn(flags=""):
        return CliRunner().invoke(main, shlex.split(f"learn t.csv --learner pc {flags}")).stdout

    summary, partly = learn("-o out"), learn("--tier a --tier b")
    assert "would settle 3: the hub (in 3)." in summary
    assert "--tier EARLY,COLUMNS --tier LATER,COLUMNS" in summary
    settled = learn("--tier 'the hub' --tier a,b,c")
    assert "3 directed" in settled and "Tiers" not in settled
    assert "--tier" not in partly and "split them" in partly
    assert "knowledge=permbn.Knowledge(tiers=[EARLY" in permbn.pc(star).summary()

    edges = pd.read_csv("out/edges.csv")
    assert edges["sign"].tolist() == [*"++-"] and set(edges["to_high"]) == {"yes"}
    arc = nx.read_graphml("out/graph.graphml").edges["the hub", "c"]
    saved = permbn.Graph.load("out/graph.json")
    assert arc["strength"] == saved.strengths["c", "the hub"] < -0.5
    assert permbn.as_graph("out/edges.csv").skeleton == saved.skeleton


def test_marks_are_put_in_words_with_their_probabilities():
    chances = {("b", "a"): {"circle": 0.7, "tail": 0.2}, ("a", "b"): {"arrow": 0.8, "tail": 0.1}}
    graph = permbn.as_graph("a o-> b <-> c")
    text = replace(
        graph, edge_probabilities={("a", "b"): 0.9}, mark_probabilities=chances
    ).summary()
    assert re.search(r"a o-> b +90% +70% +80% +a causes b, or .* b does not cause a", text)
    assert re.search(r"b <-> c +0% +unknown +unknown +b and c share a hidden cause", text)
    assert "only if no common cause" not in text


def test_the_summary_tells_what_an_experiment_shows_and_where_a_cause_may_hide():
    text = replace(
        GRAPH,
        settled_arrows=[("a", "b")],
        moved={"drug": {"c": 0.6, "d": 0.9}, "placebo": {"c": 0.2}},
        confounded=[("d", "c")],
        settings={"learner": "posterior", "baseline": "control"},
    ).summary()
    assert "settle 1 direction(s): a -> b." in text
    assert "drug moves d (90%), c (60%), compared with control." in text and "placebo" not in text
    assert re.search(r"may share a hidden cause.*\(c and d\)\. hidden=True", text)
