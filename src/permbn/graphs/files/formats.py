"""Telling a graph file's format, and the two that a library parses: GraphML and JSON."""

import json
import re
import warnings
from pathlib import Path
from xml.etree.ElementTree import ParseError

from permbn.errors import InputError, about
from permbn.graphs.files.dot import parse_dot
from permbn.graphs.files.draft import Draft
from permbn.graphs.files.edge_table import read_edge_table
from permbn.graphs.files.typed import ARROW, parse_arrows, parse_model
from permbn.graphs.graph import Graph
from permbn.reading.text import read_text

#: The version of the graph.json that ``permbn learn`` writes.
JSON_FORMAT = 1
_TABLES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".gz"}
_REMARKS = r"(?:\s|//[^\n]*|#[^\n]*|/\*.*?\*/)*+"
_DOT = re.compile(rf"(?is){_REMARKS}(strict\s+)?(digraph|graph|p?dag|mag|pag)\b[^\n{{]*\s*\{{")
_MODEL = re.compile(r'\s*"?\[')


def read_graph(path: Path) -> Graph:
    """The graph in a file. A table is known by its suffix, and other formats by their content."""
    with about(path):
        if path.suffix.lower() in _TABLES:
            return read_edge_table(path)
        text = read_text(path)
        try:
            if _DOT.match(text) or path.suffix.lower() in (".dot", ".gv"):
                return parse_dot(text)
            if text.lstrip().startswith("{") or path.suffix.lower() == ".json":
                return _parse_json(text)
            if text.lstrip().startswith("<"):
                return _parse_graphml(text)
        except RecursionError:
            raise InputError("The file is nested too deeply.") from None
        if _MODEL.match(text):
            return parse_model(text)
        return parse_arrows(text) if ARROW.search(text) else read_edge_table(path)


def _parse_graphml(text: str) -> Graph:
    import networkx as nx

    if len(re.findall(r"<graph[\s>]", text)) > 1:
        raise InputError("The file holds several graphs, or groups of nodes. Give one flat graph.")
    try:
        # networkx warns about ports and untyped keys, which hold no edges.
        with warnings.catch_warnings(action="ignore"):
            network = nx.parse_graphml(text.lstrip())
    except (ParseError, nx.NetworkXError, LookupError, ValueError, TypeError, AttributeError) as e:
        raise InputError(f"This is not readable GraphML ({e}).") from None
    draft = Draft(paired_arcs=True)
    for name, attributes in network.nodes(data=True):
        draft.node(name, attributes)
    for a, b, attributes in network.edges(data=True):
        draft.edge(a, str(attributes.get("type", "->" if network.is_directed() else "--")), b)
    return draft.graph()


def _parse_json(text: str) -> Graph:
    try:
        record = json.loads(text)
    except ValueError as error:
        raise InputError(f"This is not readable JSON ({error}).") from None
    keys = ("nodes", "directed", "undirected")
    if not isinstance(record, dict) or not all(isinstance(record.get(key), list) for key in keys):
        raise InputError(f"A graph.json of permbn learn has the lists {', '.join(keys)}.")
    if (version := record.get("format")) != JSON_FORMAT:
        raise InputError(f"Its format is {version!r}, and this permbn reads {JSON_FORMAT}.")
    if record.get("bidirected"):
        raise InputError("It has bidirected edges, which are not supported.")
    if not _are_names(record["nodes"]):
        raise InputError("Its nodes must be names.")
    draft = Draft()
    for name in record["nodes"]:
        draft.node(name)
    for mark in ("directed", "undirected"):
        for pair in record[mark]:
            if not (_are_names(pair) and len(pair) == 2 and set(pair) <= set(record["nodes"])):
                raise InputError(f"The {mark} edge {pair!r} is not a pair of its nodes.")
            draft.edge(pair[0], mark, pair[1])
    return draft.graph()


def _are_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)
