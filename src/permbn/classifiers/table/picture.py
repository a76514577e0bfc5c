"""The picture of a learned classifier."""

import struct
import zlib
from pathlib import Path

from permbn.classifiers.network import CLASS
from permbn.graphs.graph import Graph
from permbn.graphs.picture import render
from permbn.networks.network import Network
from permbn.writing.files import atomic_path

#: With more features, the class's arrows would bury the others.
MAX_CLASS_ARROWS = 8
_MARK = b"A classifier from permbn fit"


def write_picture(network: Network, title: str, path: Path) -> None:
    """Draw the features that have more than one level, and so can tell anything."""
    target, features = network.names[CLASS], network.names[1:]
    used = [name for name, own in zip(features, network.levels[1:], strict=True) if len(own) > 1]
    legend, nodes = ["An arrow is a dependence that the model uses, not a cause."], [target, *used]
    if len(used) > MAX_CLASS_ARROWS:
        legend.append("Not drawn: the class, which has an arrow to every feature.")
        nodes = used
    if unused := len(features) - len(used):
        legend.append(f"Left out: {unused:,} feature(s) with a single level or bin.")
    edges = frozenset(edge for edge in network.edges if set(edge) <= set(nodes))
    graph = Graph(nodes=tuple(nodes), directed=edges)
    form = path.suffix.lower()[1:]
    with atomic_path(path) as scratch:
        scratch.write_bytes(_marked(render(graph, form, [title, *legend]), form))


def _marked(picture: bytes, form: str) -> bytes:
    """An SVG or a PNG with the mark by which `is_replaceable` knows it again."""
    if form == "svg":
        return picture.replace(b"<svg", b"<!-- %s -->\n<svg" % _MARK, 1)
    text = b"tEXtTitle\0" + _MARK
    chunk = struct.pack(">I", len(text) - 4) + text + struct.pack(">I", zlib.crc32(text))
    return picture[:33] + chunk + picture[33:]  # After the signature and the header.


def is_replaceable(path: Path) -> bool:
    """Whether the file is empty or an earlier picture. Both formats begin with their title."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return not (head := stream.read(1000)) or _MARK in head
