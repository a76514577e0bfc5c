"""Files as other programs write them, and the marks of graphs with hidden causes."""

import random
from itertools import product
from xml.etree import ElementTree

import networkx as nx
import pytest
from mutations import survives
from pygraphviz import AGraph

from permbn import Graph, InputError, as_graph

pytestmark = pytest.mark.filterwarnings("ignore:.*(row names|rows for the causes)")

MARKS = ("tail", "circle", "arrow")
EVERY_MARK = {
    end: mark
    for at, (first, second) in enumerate(product(MARKS, MARKS))
    for end, mark in (((f"b{at}", f"a{at}"), first), ((f"a{at}", f"b{at}"), second))
}


def yed(*edges):
    nodes = "".join(
        f'<node id="n{at}"><data key="d0"><y:ShapeNode><y:NodeLabel>{name}</y:NodeLabel>'
        "</y:ShapeNode></data></node>"
        for at, name in enumerate("abcde")
    )
    lines = "".join(
        f'<edge source="n{at}" target="n{at + 1}"><data key="d1"><y:PolyLineEdge>'
        f'<y:Arrows source="{source}" target="{target}"/></y:PolyLineEdge></data></edge>'
        for at, (source, target) in enumerate(map(str.split, edges))
    )
    return (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="urn:y">'
        '<key id="d0" for="node" yfiles.type="nodegraphics"/><graph edgedefault="directed">'
        f'<node id="n9" yfiles.foldertype="group"><graph>{nodes}</graph></node>{lines}'
        "</graph></graphml>"
    )


ARCS = nx.DiGraph([("a", "b"), ("b", "c"), ("c", "b")])
TETRAD = """Search finished.

Graph Nodes:
a;b;c;heart rate

Graph Edges:
1. a --> b dd nl
2. b <-> c [b <-> c]:0.8000;[no edge]:0.2000;
3. c o-> heart rate

Graph Attributes:
BIC: -10.4
"""
READ = [
    ("g.csv", "from,to,weight\na,b,0.5\nb,c,0\nc,c,0.0\n", "a -> b; c"),
    ("g.csv", "Source,Target,Type,Weight\na,b,Undirected,1\nb,c,Directed,0\n", "a -- b; c"),
    ("g.csv", "from,to,present\na,b,TRUE\nb,c,FALSE\n", "a -> b; c"),
    ("g.csv", "cause,effect,lag,p_value\na,b,0,0.0\n", "a -> b"),
    ("g.csv", '"from","to"\n"a","b"\n"c",NA\n', "a -> b; c"),
    ("g.csv", "parent,child,weight\n,a,\nNone,c,\na,b,2\n", "a -> b; c"),
    ("g.csv", "from,to,type\na,b,directed\nc,NA,NA\n", "a -> b; c"),
    ("g.csv", "from,to,e\na,b,o->\nb,c,<->\n", "a o-> b <-> c"),
    ("m.csv", '"from","a","b","c"\n"c",0,1,0\n"a",0,1,0\n"b",0,0,1\n', "a -> b -- c"),
    ("m.txt", "a b c\nb 0 0 1\na 0 1 0\nc 0 0 0\n".replace(" ", "\t"), "a -> b -> c"),
    ("m.csv", "to,a,b,c\na,0,0,0\nb,-0.7,0,2.5\nc,0,0,0\n", "a -> b <- c"),
    ("m.csv", ",a,b\n0,False,True\n1,False,False\n", "a -> b"),
    ("m.csv", "node,a,b,c\na,,1,\nb,,,\nc,,,\n", "a -> b; c"),
    ("g.txt", TETRAD, "a -> b <-> c o-> heart rate"),
    ("g.txt", "Graph Nodes:\na,b\n\nGraph Edges:\n1. a --- b\n", "a -- b"),
    ("g", "pag { a @-> b <-@ c; c @-@ d --@ e }", "a o-> b <-o c o-o d --o e"),
    ("g", "pag { a o-> b }", "a o-> b"),
    ("g", "dag { a [e] b [o] a <-> b }", "a <-> b"),
    ("g", "digraph { subgraph s {a b} x -> subgraph s {c} }", "a <- x -> b; x -> c"),
    ("g", 'digraph { a -> b [color=transparent]; b -> c [color="#ff000000"] }', "a; b; c"),
    ("g", "digraph { gap [style=invis]; a -> gap -> b [style=invis] }", "a; b"),
    ("g", 'digraph { a -> b [color="red:transparent", dir=""] }', "a -> b"),
    ("g", 'digraph { "a" + "b" -> c° -> <d> }', "ab -> c° -> d"),
    ("g", 'digraph { node [label="\\N"]; 1 -> 2 }', "1 -> 2"),
    ("g", "strict digraph { a -> b; a -> b [dir=back] }", "b -> a"),
    (
        "g.graphml",
        yed("none none", "standard none", "delta standard", "transparent_circle standard"),
        "a -- b <- c <-> d o-> e",
    ),
    (
        "g.graphml",
        '<graphml><graph edgedefault="directed"><node id="a"/><node id="b"/>'
        '<edge source="a" target="b" directed="false"/></graph></graphml>',
        "a -- b",
    ),
]
REFUSED = [
    ("g.csv", "from,to\na,NA\nNA,b\n", "may be a node or a gap"),
    ("g.csv", "from,to,weight\na,b,NA\n", "weight is missing"),
    ("g.csv", "from,to,strength\na,b,0\n", "strength of 0"),
    ("g.csv", "from,to,probability\na,b,0.9\nb,c,0.02\n", "how probable"),
    ("m.csv", "a,b\n0,-1\n1,0\n", "codes of pcalg or causal-learn"),
    ("m.csv", ",a,b\na,0,1\nc,0,0\n", "no adjacency matrix"),
    ("t.csv", "a,b\n0,1\n1,0\n0,0\n", "no adjacency matrix"),
    ("g", "dag { a [s] a -> b }", "'a' is marked selected"),
    ("g", "dag { a → b }", "Expected a name"),
    ("g", "a *-> b", r"marked '\*->'"),
    ("g", "a o-> b; a -> b", "joined twice"),
    ("g.txt", "Graph Nodes:\na;b\nGraph Edges:\n1. a --> c\n", "Line 4: Unknown node 'c'"),
    ("g.xml", "<svg/>", "This is <svg>"),
    ("g", "\n".join(nx.generate_gml(ARCS)), "GML and GEXF are not read"),
    ("g.gexf", "\n".join(nx.generate_gexf(ARCS)), "GML and GEXF are not read"),
]


def read(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return Graph.load(folder / name)


@pytest.mark.parametrize(("name", "text", "wanted"), READ, ids=range(len(READ)))
def test_a_file_is_read_as_its_author_meant(tmp_path, name, text, wanted):
    assert read(tmp_path, name, text) == as_graph(wanted if "-" in wanted else f"dag {{{wanted}}}")


@pytest.mark.parametrize(("name", "text", "message"), REFUSED, ids=range(len(REFUSED)))
def test_what_is_ambiguous_is_refused_by_name(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


@pytest.mark.parametrize("at", [0, 8, 13, 18, 25])
def test_any_damage_gives_a_graph_or_an_input_error(tmp_path, at):
    survives(Graph.load, tmp_path / READ[at][0], READ[at][1], trials=15)


@pytest.mark.parametrize(
    ("symbol", "ends"),
    {
        "--o": "tail circle",
        "o--": "circle tail",
        "o-o": "circle circle",
        "o->": "circle arrow",
        "o→": "circle arrow",
        "<-o": "arrow circle",
        "<->": "arrow arrow",
        "<--": "arrow tail",
    }.items(),
)
def test_typed_marks(symbol, ends):
    assert as_graph(f"a {symbol} b").marks == dict(
        zip([("b", "a"), ("a", "b")], ends.split(), strict=True)
    )


def test_an_o_that_is_part_of_a_name_is_no_circle():
    assert as_graph("o->two--ozone; two -- o b").nodes == ("o", "o b", "ozone", "two")


@pytest.mark.parametrize(
    "graph",
    [
        Graph.from_marks(EVERY_MARK),
        Graph(nodes="abc", directed=[("a", "b")], hidden=True),
        Graph(nodes="abu", directed=[("u", "b")], undirected=[("a", "b")], latent=["u"]),
    ],
    ids=["marks", "no circle", "latent"],
)
def test_every_written_format_reads_back_the_same(tmp_path, graph):
    for suffix in "json", "csv", "dot", "graphml":
        for _ in "twice":
            graph.save(tmp_path / f"g.{suffix}")
        assert Graph.load(tmp_path / f"g.{suffix}") == graph, suffix
    assert as_graph(graph.to_networkx()) == graph


def test_tetrads_text_may_say_that_its_arrows_allow_hidden_causes(tmp_path):
    text = "Graph Nodes:\na;b\n\nGraph Edges:\n1. a --> b\n\nGraph Attributes:\nhidden: true\n"
    assert read(tmp_path, "g.txt", text).hidden


@pytest.mark.parametrize("mark", ["latent", "unobserved", "l", "u"])
def test_dagittys_latent_nodes(mark):
    assert as_graph(f"dag {{ h [{mark}] x <- h -> y }}").latent == ("h",)


def test_a_double_arrow_beside_an_arrow_becomes_its_hidden_cause():
    graph, cause = as_graph("dag { x -> y; x <-> y }"), "cause of x and y"
    assert graph.directed == {("x", "y"), (cause, "x"), (cause, "y")}
    assert (graph.latent, graph.hidden) == ((cause,), False)


@pytest.mark.parametrize(
    "text",
    [
        '"","b","a","c"\n"b",0,1,1\n"a",0,0,0\n"c",0,0,0\n',
        '"b" "a" "c"\n"b" 0 1 1\n"a" 0 0 0\n"c" 0 0 0\n',
        ",b,a,c\n0,0.0,0.8,-1.2\n1,0.0,0.0,0.0\n2,0.0,0.0,0.0\n",
        "a,c,b\n0,0,0\n0,0,0\n1,1,0\n",
    ],
    ids=["pcalg by write.csv", "by write.table", "LiNGAM", "in causal order"],
)
def test_a_matrix_that_may_have_the_child_in_the_row_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"pcalg and LiNGAM \(a -> b\).*'from'.*'to'"):
        read(tmp_path, "m.csv", text)


def test_a_matrix_is_read_in_silence_only_if_it_shows_its_direction(tmp_path, recwarn):
    assert read(tmp_path, "m.csv", '"","a","b"\n"a",0,1\n"b",1,0\n') == as_graph("a -- b")
    assert read(tmp_path, "m.csv", "child,a,b\na,0,1\nb,0,0\n") == as_graph("b -> a")
    assert not recwarn
    with pytest.warns(UserWarning, match="Took the rows for the causes"):
        assert read(tmp_path, "m.csv", ",a,b\na,0,1\nb,0,0\n") == as_graph("a -> b")


def test_a_matrix_in_a_workbook_and_a_weight_of_zero_in_networkx(tmp_path):
    truth = as_graph("asia")
    nx.to_pandas_adjacency(truth.to_networkx()).to_excel(tmp_path / "m.xlsx")
    assert as_graph(tmp_path / "m.xlsx") == truth
    assert not as_graph(nx.DiGraph([("a", "b", {"weight": 0})])).skeleton


def random_dot(rng, depth=0):
    """Statements whose edges all run from x-nodes to y-nodes, so that none is a loop."""

    def style():
        choices = ["dir=back", "dir=both", 'dir=""', "dir=none", "arrowhead=odot", "arrowtail=odot"]
        choices += ["arrowhead=none", "color=transparent", "color=red", "style=invis", 'style=""']
        return f"[{', '.join(rng.sample(choices, rng.randint(0, 2)))}]"

    def end(side):
        a, b = (f"{side}{rng.randrange(4)}" for _ in "ab")
        return rng.choice([a, f"{a}:n", f"{a}, {b}", f"{{{a} {b}}}", f"subgraph {side} {{{a}}}"])

    def statement():
        if (draw := rng.random()) < 0.25 and depth < 2:
            return f"subgraph {rng.choice('st ')} {random_dot(rng, depth + 1)}"
        return f"edge {style()}" if draw < 0.5 else f"{end('x')} -> {end('y')} {style()}"

    return "{ " + "; ".join(statement() for _ in range(rng.randint(1, 4))) + " }"


def test_dot_is_read_as_graphviz_draws_it(tmp_path):
    rng = random.Random(0)
    for _ in range(40):
        text = f"strict digraph {{ z; {random_dot(rng)} }}"
        drawn, marks = AGraph(string=text).draw(format="svg", prog="dot"), {}
        for edge in ElementTree.fromstring(drawn).iterfind(".//{*}g[@class='edge']"):
            if edge.find("{*}path[@stroke='none']") is None and len(edge) > 1:
                ends = [own.split(":")[0] for own in edge.findtext("{*}title").split("->")]
                marks[tuple(ends)] = sorted(own.tag.split("}")[1] for own in edge[2:])
        graph, shapes = read(tmp_path, "g.dot", text), {"arrow": "polygon", "circle": "ellipse"}
        ours = {
            (a, b): sorted(shapes[own] for own in (mark, graph.marks[b, a]) if own != "tail")
            for (a, b), mark in graph.marks.items()
            if a < b
        }
        assert ours == marks, text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.csv", "from,to,correlation\na,b,0.4\nb,c,0%"),
        ("g.csv", "from,to\na,b\nc,-"),
        ("g.csv", "from,to,arrows\nb,a,from\nc,,"),
        ("g.csv", "to\\from,a,b,c\na,NA,0,0\nb,1,NA,0\nc,0,0,NA"),
        ("g.dot", "digraph { a -> b; b -> c [penwidth=0] }"),
    ],
)
def test_other_ways_to_write_one_arrow_and_a_lone_node(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert as_graph(tmp_path / name) == as_graph("a -> b; c")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.csv", "from,to\nNA,K\nCL,K", "may be a node or a gap"),
        ("g.csv", "from,to,weight\nK,NA,0.5", "may be a node or a gap"),
        ("g.dot", "digraph { subgraph cluster_x {a c} a -> b [ltail=cluster_x] }", "at a cluster"),
        *(("g.txt", f"a {mark} b", "not supported") for mark in ("--|", "--x", "-/->", "+->")),
    ],
)
def test_what_could_mean_another_graph_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        as_graph(tmp_path / name)
