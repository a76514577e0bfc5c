"""GraphML, which graph editors such as yEd, Gephi and Cytoscape save.

networkx would drop yEd's arrowheads, and refuses a mix of arrows and lines.
"""

from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

from permbn.errors import InputError
from permbn.graphs.evidence import Evidence
from permbn.graphs.files.draft import Draft, is_set
from permbn.graphs.marks import ARROW, CIRCLE, MARKS, TAIL


def parse_graphml(text: str) -> Evidence:
    """The graph, as its editor draws it."""
    try:
        root = fromstring(text.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"This is not readable XML ({error}).") from None
    if (kind := root.tag.rpartition("}")[2]) != "graphml":
        raise InputError(f"Of graphs in XML, only GraphML is read. This is <{kind}>.")
    graphs = root.findall("{*}graph")
    if len(graphs) != 1 or root.find(".//{*}hyperedge") is not None:
        raise InputError("GraphML must hold one graph, whose edges each join two nodes.")
    keys = {key.get("id"): key for key in root.iterfind("{*}key") if "attr.name" in key.attrib}

    def data(element: Element, part: str) -> dict[str, Any]:
        values = {
            at: own.findtext("{*}default") for at, own in keys.items() if own.get("for") == part
        }
        values |= {own.get("key"): own.text for own in element.iterfind("{*}data")}
        found: dict[str, Any] = {
            keys[at].attrib["attr.name"]: own for at, own in values.items() if at in keys and own
        }
        if label := (element.findtext("{*}data//{*}NodeLabel") or "").strip():
            found["label"] = label
        if (arrows := element.find("{*}data//{*}Arrows")) is not None:
            found["type"] = tuple(_drawn(arrows.get(end, "none")) for end in ("source", "target"))
        return found

    draft = Draft(paired_arcs=True, hidden=is_set(data(graphs[0], "graph").get("hidden", False)))
    # A node that holds a graph is a box around a group.
    nodes = {x.get("id", ""): x for x in root.iterfind(".//{*}node") if x.find("{*}graph") is None}
    for name, node in nodes.items():
        draft.node(name, data(node, "node"))
    arcs = []
    for graph in root.iterfind(".//{*}graph"):
        for edge in graph.iterfind("{*}edge"):
            directed = is_set(edge.get("directed", graph.get("edgedefault") == "directed"))
            own = {"type": "->" if directed else "--"} | data(edge, "edge")
            arcs.append((edge.get("source", ""), edge.get("target", ""), own))
    marks = {(a, b): own["mark"] for a, b, own in arcs if own.get("mark") in MARKS}
    for a, b, own in arcs:
        if strangers := [end for end in (a, b) if end not in nodes]:
            raise InputError(f"An edge ends at {strangers[0]!r}, which is a group, or is no node.")
        if is_set(own.get("weight", own.get("value", 1))):
            ends = (marks.get((b, a), TAIL), marks[a, b]) if (a, b) in marks else own["type"]
            draft.edge(a, ends, b)
    return draft.graph()


def _drawn(shape: str) -> str:
    """The mark that yEd draws for one of its shapes."""
    return TAIL if shape == "none" else CIRCLE if shape.endswith("circle") else ARROW
