"""The files that ``permbn learn`` writes."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from permbn.cli.analysis import to_json
from permbn.cli.glyphs import noting_absent_glyphs
from permbn.cli.learn.findings import Findings
from permbn.cli.learn.network import write_network
from permbn.cli.learn.page import write_page
from permbn.cli.options import note
from permbn.errors import InputError
from permbn.graphs.export import separation_table, write_dot, write_graphml
from permbn.writing.files import check_outputs, remove_partials, write_text
from permbn.writing.text import write_csv

RECORD = "graph.json"
NETWORK = "network.json"
PAGE = "graph.html"
PICTURES = ("graph.png", "graph.svg")
_FIRST = (
    *PICTURES,
    "edges.csv",
    "separating_sets.csv",
    "bootstrap.csv",
    "graph.dot",
    "graph.graphml",
    RECORD,
)
FILES = (*_FIRST, "probabilities.csv", NETWORK, PAGE)


def check_folder(folder: Path, inputs: Sequence[Path]) -> None:
    """An earlier result in the folder may be replaced, but no file of the user's."""
    try:
        keys = set(json.loads((folder / RECORD).read_bytes()))
    except (OSError, TypeError, ValueError):
        keys = set()
    for name in FILES:
        # Release 0.1.0 wrote fewer files, and its record has no "doubtful".
        ours = {"format", "settings", "edges"} <= keys and (name in _FIRST or "doubtful" in keys)
        check_outputs([folder / name], "a result of permbn learn", ours, inputs)


def write_outputs(findings: Findings, folder: Path) -> None:
    """Write every file, leaving none from an earlier result."""
    graph, edges = findings.graph, findings.edges
    folder.mkdir(parents=True, exist_ok=True)
    remove_partials(folder / name for name in FILES)
    # First, since it marks the folder as ours even if the rest is interrupted.
    write_text(to_json(findings.record()) + "\n", folder / RECORD)
    tables = {
        "edges.csv": edges,
        "probabilities.csv": graph.probabilities,
        "separating_sets.csv": separation_table(graph) if findings.by_pc else None,
        "bootstrap.csv": findings.frequencies,
    }
    for name, table in tables.items():
        if table is None:
            (folder / name).unlink(missing_ok=True)
        else:
            write_csv(table, folder / name)
    with _optional(folder, "graph.dot"):
        write_dot(graph, folder / "graph.dot")
    with _optional(folder, "graph.graphml"):
        write_graphml(graph, edges, folder / "graph.graphml")
    with _optional(folder, *PICTURES):
        _write_pictures(findings, folder)
    with _optional(folder, NETWORK):
        write_network(findings, folder / NETWORK)
    write_page(findings, folder / "graph.svg", folder / PAGE)
    note(f"Wrote {', '.join(name for name in FILES if (folder / name).exists())} to {folder}.")


@contextmanager
def _optional(folder: Path, *names: str) -> Iterator[None]:
    """A format that cannot hold this graph does not cost the user the others."""
    try:
        yield
    except InputError as error:
        note(f"Did not write {' or '.join(names)}. {error}")
        for name in names:
            (folder / name).unlink(missing_ok=True)


def _write_pictures(findings: Findings, folder: Path) -> None:
    # matplotlib takes half a second to import.
    from permbn.graphs.picture import draw, save

    with noting_absent_glyphs(folder / PICTURES[0], PICTURES[1]):
        figure = draw(findings.graph, findings.edges, findings.method)
        for name in PICTURES:
            save(figure, folder / name)
