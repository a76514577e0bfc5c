"""The formats of a graph's file: telling them apart, to read or to write."""

import re
from collections.abc import Callable
from pathlib import Path

from permbn.errors import InputError, about
from permbn.graphs.evidence import Evidence
from permbn.graphs.files import writers
from permbn.graphs.files.dot import parse_dot
from permbn.graphs.files.graph_json import graph_json, parse_graph_json
from permbn.graphs.files.graphml import parse_graphml
from permbn.graphs.files.tables import read_graph_table
from permbn.graphs.files.typed import ARROW, parse_arrows, parse_model, parse_tetrad_graph
from permbn.reading.text import read_text
from permbn.writing.files import check_file, suffix_of, write_text

# Each format's text, and the beginning by which an earlier file of it is known.
_WRITERS: dict[str, tuple[Callable[[Evidence], str], bytes]] = {
    ".json": (graph_json, rb'\{\s*"format": \d+,\s*"(nodes|files)"'),
    ".dot": (writers.dot_text, rb"digraph permbn "),
    ".graphml": (writers.graphml_text, rb"<\?xml[^>]*>\s*<graphml"),
    ".csv": (writers.edge_list, rb"from,to,type"),
}
_TABLES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".gz"}
_REMARKS = r"(?:\s|//[^\n]*|#[^\n]*|/\*.*?\*/)*+"
_DOT = re.compile(rf"(?is){_REMARKS}(strict\s+)?(digraph|graph|p?dag|mag|pag)\b[^\n{{]*\s*\{{")
_GML = re.compile(rf'{_REMARKS}(\w+\s+("[^"]*"|[\d.]+)\s+)*graph\s*\[')
_MODEL = re.compile(r'\s*"?\[')


def write_graph(graph: Evidence, path: Path) -> None:
    """Write the format that the suffix names."""
    text_of, beginning = _WRITERS[suffix_of(path, _WRITERS)]
    check_file(path, "a saved graph", beginning, [])
    write_text(text_of(graph), path)


def read_graph(path: Path) -> Evidence:
    """The graph in a file. A table is known by its suffix, and other formats by their content."""
    with about(path):
        if path.suffix.lower() in _TABLES:
            return read_graph_table(path)
        text = read_text(path)
        return parse_graph(text, path.suffix.lower()) or read_graph_table(path)


def parse_graph(text: str, suffix: str = "") -> Evidence | None:
    """The graph in a text, or ``None`` if it has the marks of no format."""
    try:
        if _DOT.match(text) or suffix in (".dot", ".gv"):
            return parse_dot(text)
        if text.lstrip().startswith("{") or suffix == ".json":
            return parse_graph_json(text)
        if _GML.match(text) or suffix in (".gml", ".gexf"):
            raise InputError("The formats GML and GEXF are not read. Save the graph as GraphML.")
        if text.lstrip().startswith("<"):
            return parse_graphml(text)
    except RecursionError:
        raise InputError("The graph is nested too deeply.") from None
    if re.search(r"(?m)^ *Graph Nodes:", text):
        return parse_tetrad_graph(text)
    if _MODEL.match(text):
        return parse_model(text)
    return parse_arrows(text) if ARROW.search(text) else None
