import gzip
import json
import re
from itertools import pairwise
from pathlib import Path

import networkx as nx
import pandas as pd
import pydot
import pytest
from mutations import survives

from permbn import Graph, InputError, as_graph, compare
from permbn.networks.files.finding import network_path

pytestmark = pytest.mark.filterwarnings("ignore:.*row names")

RELEASED = Path(__file__).parents[1] / "release/0.1.0/learn/learned/graph.json"
WANTED = Graph(
    nodes=["a", "b", "c", "d"], directed=[("a", "b"), ("c", "b")], undirected=[("c", "d")]
)
SAME = {
    "lines.txt": "# mine\na -> b <- c  # a collider\n\nc -- d\n",
    "compact": "a-->b; b←c; d---c",
    "typed.csv": "From,To,Type\na,b,directed\nc,b,directed\nc,d,undirected\n",
    "marks.txt": "source\tlink\ttarget\na\tdirected\tb\nc\tdirected\tb\nc\tundirected\td",
    "bnlearn.csv": '"","from","to"\n"1","a","b"\n"2","c","b"\n"3","c","d"\n"4","d","c"\n',
    "hand.dot": '/* x */ strict digraph "G" {\n rankdir=LR; node [shape=box]\n {a "c"} -> b:n\n'
    " a [label=<<b>A</b>>]\n subgraph s { edge [dir=none]; c -> d } // end\n}",
    "drawn.gv": "digraph { b -> a, c [dir=back]; c -> d [arrowhead=none] }",
    "numbered.dot": "digraph { 0 [label=a] 1 [label=b] 2 [label=c] 3 [label=d] 0 -> 1; 2 -> 1\n"
    "2 -> 3 [dir=both, arrowtail=none, arrowhead=none] }",
    "dagitty.txt": 'dag {\nbb="0,0,1,1"\na [exposure,pos="-1,2"]\na -> b <- c\nc -- d\n}\n',
    "graph.json": '{"format": 1, "nodes": ["a", "b", "c", "d"], '
    '"directed": [["a", "b"], ["c", "b"]], "undirected": [["c", "d"]]}',
    "g.graphml": "\n".join(nx.generate_graphml(WANTED.to_networkx())),
}
MODEL = '[1] "[a][b c|a]\n[d|a:b c]"\n'


def read(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return as_graph(folder / name)


@pytest.mark.parametrize("name", SAME)
def test_every_format_gives_the_same_graph(tmp_path, name):
    for encoding, end in ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r"):
        assert read(tmp_path, name, SAME[name].replace("\n", end), encoding) == WANTED


def test_model_text(tmp_path):
    assert read(tmp_path, "m", MODEL).directed == {("a", "b c"), ("a", "d"), ("b c", "d")}


def test_our_own_files_come_back_with_awkward_names(tmp_path):
    names = ["=1+1", "1.0", "NA", 'a "b", c', "a\\b", "edge", "x -> y", "X", "x", "β"]
    pairs = list(pairwise(names))
    graph = Graph(nodes=sorted(names), directed=pairs[::2], undirected=pairs[1::2])
    for suffix in "csv", "dot", "graphml", "json":
        graph.save(tmp_path / f"g.{suffix}")
    assert [Graph.load(path) for path in tmp_path.iterdir()] == [graph] * 4


def test_files_that_peers_wrote(tmp_path):
    truth = as_graph("child")
    dot = pydot.Dot()
    for edge in truth.directed:
        dot.add_edge(pydot.Edge(*edge, color="red"))
    assert read(tmp_path, "g.dot", dot.to_string()) == truth
    pd.DataFrame(truth.directed, columns=["from", "to"]).to_excel(tmp_path / "g.xlsx")
    assert compare("child", tmp_path / "g.xlsx").shd == 0
    bif = gzip.decompress(network_path("child").read_bytes()).decode()
    assert read(tmp_path, "network.txt", bif) == truth


def test_the_released_graph_json():
    record, graph = json.loads(RELEASED.read_bytes()), as_graph(RELEASED)
    assert sorted(map(list, graph.skeleton)) == record["skeleton"]
    assert sorted(map(list, graph.directed)) == record["directed"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g", "a -> b, c", "'b, c' is not one name"),
        ("g", "a -> b\nb - c", "Line 2: 'b - c' has no arrow"),
        ("g", "a -> b\nb -> a", "Line 2: b and a are joined twice"),
        ("g", "a ->", "no name"),
        ("g", "digraph { a -> b }\nc -> d", "Line 2: Expected the end"),
        ("g", "digraph { a -> b\n", "closing brace"),
        ("g", "digraph { heart-rate -> b }", "Line 1"),
        ("g", "[a][b|c]", "'c' has no brackets"),
        ("g", "[a]\n[b|a", "Line 2: Expected [node]"),
        ("g.csv", "a,b\nb,c\n", "needs a header with from,to"),
        ("g.csv", "from,to,frequency,undirected\na,b,1,0\n", "how probable"),
        ("g.json", SAME["graph.json"].replace("1", "4"), "format version 4"),
        ("g.graphml", "<graphml>\n<graph>", "line 2"),
    ],
)
def test_what_cannot_be_honoured_is_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, name, text)


@pytest.mark.parametrize("name", [*SAME, "model", "asia.bif"])
def test_any_input_gives_a_graph_or_an_input_error(tmp_path, name):
    bif = gzip.decompress(network_path("asia").read_bytes()).decode()
    survives(as_graph, tmp_path / name, (SAME | {"model": MODEL, "asia.bif": bif})[name], 20)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("tetrad.txt", "1. a --> b\n2. b --- c\n", "Line 1: '1. a' begins like an item"),
        ("notes.md", "- a -> b\n- b -> c\n", "Line 1: '- a' begins like an item"),
        ("g.csv", "from,to,direction\na,b,back\n", "Line 2: .* marked 'back'"),
    ],
)
def test_what_would_be_read_as_another_graph_is_refused(name, text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


def test_a_quoted_number_and_a_flag_of_direction_are_read(tmp_path):
    assert read(tmp_path, "g.txt", '"1. age" -> 2').directed == {("1. age", "2")}
    assert read(tmp_path, "g.csv", "from,to,directed\na,b,1\nc,b,1\nc,d,0\n") == WANTED
