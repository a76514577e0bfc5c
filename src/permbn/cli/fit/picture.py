"""The picture of a learned classifier."""

from collections.abc import Sequence
from pathlib import Path

from permbn.classifiers.network import CLASS
from permbn.cli.options import note
from permbn.errors import InputError
from permbn.graphs.graph import Graph
from permbn.graphs.picture import marked, render
from permbn.networks.network import Network
from permbn.writing.files import atomic_path, check_file, suffix_of

#: With more features, the class's arrows would bury the others.
MAX_CLASS_ARROWS = 8
_MARK = b"A classifier from permbn fit"


def picture_path(named: Path | None, output: Path, others: Sequence[Path]) -> Path | None:
    """Where the picture goes. One that was not asked for gives way to any file in its place."""
    path = named or output.with_suffix(".png")
    try:
        suffix_of(path, (".png", ".svg"))
        check_file(path, "a picture from permbn fit", b"(?s).*" + _MARK, others)
    except InputError:
        if named:
            raise
        note(f"Drew no graph, as it would overwrite {path}. Name another file with --picture.")
        return None
    return path


def write_picture(network: Network, title: str, path: Path) -> bool:
    """Draw the features that have more than one level, unless they are too many."""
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
    try:
        picture = render(graph, form, legend, title=title)
    except InputError as error:
        note(f"Drew no graph. {error}")
        path.unlink(missing_ok=True)  # It shows an earlier model.
        return False
    with atomic_path(path) as scratch:
        scratch.write_bytes(marked(picture, form, _MARK))
    return True
