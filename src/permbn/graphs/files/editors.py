"""The files of graph editors such as yEd, Gephi and Cytoscape: GraphML, GEXF and GML."""

import re
from collections.abc import Mapping
from io import StringIO
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

from permbn.errors import InputError
from permbn.graphs.evidence import Evidence
from permbn.graphs.files.draft import Draft, Ends, is_set
from permbn.graphs.marks import ARROW, CIRCLE, TAIL

Arc = tuple[str, str, bool, dict[str, Any]]  # Its ends, whether it is directed, and the rest.


def parse_xml(text: str) -> Evidence:
    """The graph of GraphML or GEXF."""
    try:
        root = fromstring(text.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"This is not readable XML ({error}).") from None
    kind = root.tag.rpartition("}")[2]
    if kind == "graphml":
        return _graphml(root)
    if kind != "gexf":
        raise InputError(f"Of graphs in XML, only GraphML and GEXF are read. This is <{kind}>.")
    return _through_networkx("GEXF", text.lstrip())


def parse_gml(text: str) -> Evidence:
    """The graph of GML."""
    return _through_networkx("GML", text)


def _graphml(root: Element) -> Evidence:
    """networkx would drop yEd's arrowheads, and refuses a mix of arrows and lines."""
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
            found["ends"] = _drawn(arrows.get("source"), arrows.get("target"))
        return found

    # A node that holds a graph is a box around a group.
    nodes = (node for node in root.iterfind(".//{*}node") if node.find("{*}graph") is None)
    arcs = []
    for graph in root.iterfind(".//{*}graph"):
        for edge in graph.iterfind("{*}edge"):
            directed = is_set(edge.get("directed", graph.get("edgedefault") == "directed"))
            arcs.append(
                (edge.get("source", ""), edge.get("target", ""), directed, data(edge, "edge"))
            )
    named = {node.get("id", ""): data(node, "node") for node in nodes}
    if strangers := [end for arc in arcs for end in arc[:2] if end not in named]:
        raise InputError(f"An edge ends at {strangers[0]!r}, which is a group, or is no node.")
    return _collected(named, arcs, data(graphs[0], "graph"))


def _through_networkx(form: str, text: str) -> Evidence:
    import networkx as nx

    try:
        network = nx.parse_gml(text, None) if form == "GML" else nx.read_gexf(StringIO(text))
    except (nx.NetworkXError, LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"This is not readable {form} ({error}).") from None
    arcs = [(str(a), str(b), network.is_directed(), own) for a, b, own in network.edges(data=True)]
    by_yed = re.search(r'Creator\s+"yFiles', text)
    for *_, own in arcs:
        if isinstance(style := own.get("graphics"), dict) and (by_yed or "arrow" in style):
            both = {"first": (1, None), "last": (None, 1), "both": (1, 1)}.get(
                str(style.get("arrow"))
            )
            own["ends"] = _drawn(*both or (style.get("sourceArrow"), style.get("targetArrow")))
    if not network.is_directed() and any(len(set(own.get("ends", ""))) > 1 for *_, own in arcs):
        raise InputError("It has arrowheads, yet is no directed graph. Save it as GraphML.")
    return _collected({str(name): own for name, own in network.nodes.items()}, arcs, network.graph)


def _drawn(*shapes: object) -> Ends:
    """The marks that yEd draws for its shapes at the source and at the target."""
    start, end = (
        TAIL if own in (None, "none") else CIRCLE if str(own).endswith("circle") else ARROW
        for own in shapes
    )
    return start, end


def _collected(nodes: Mapping[str, Any], arcs: list[Arc], own: Mapping[str, Any]) -> Evidence:
    draft = Draft(paired_arcs=True, hidden=is_set(own.get("hidden", False)))
    for name, attributes in nodes.items():
        draft.node(name, attributes)
    marks = {
        (a, b): own["mark"] for a, b, _, own in arcs if own.get("mark") in (ARROW, CIRCLE, TAIL)
    }
    for a, b, directed, attributes in arcs:
        mark = attributes.get("ends") or str(attributes.get("type", "->" if directed else "--"))
        if is_set(attributes.get("weight", attributes.get("value", 1))):
            draft.edge(a, (marks.get((b, a), TAIL), marks[a, b]) if (a, b) in marks else mark, b)
    return draft.graph()
