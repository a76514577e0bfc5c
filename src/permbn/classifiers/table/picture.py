"""The picture of a learned classifier."""

from pathlib import Path

from matplotlib.figure import Figure

from permbn.classifiers.network import CLASS, ClassifierNetwork
from permbn.graphs import picture
from permbn.graphs.export import edge_table
from permbn.graphs.graph import Graph

#: With more features, the class's arrows would bury the others.
MAX_CLASS_ARROWS = 8
_MARK = "A classifier from permbn fit"


def draw(network: ClassifierNetwork, title: str) -> Figure:
    """The graph of the features that have more than one level, and so can tell anything."""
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
    return picture.draw(graph, edge_table(graph), title, legend)


def write_picture(network: ClassifierNetwork, title: str, path: Path) -> None:
    """Write a PNG or an SVG that `is_replaceable` knows again."""
    picture.save(draw(network, title), path, _MARK)


def is_replaceable(path: Path) -> bool:
    """Whether the file is empty or an earlier picture. Both formats begin with their title."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return not (head := stream.read(1000)) or _MARK.encode() in head
