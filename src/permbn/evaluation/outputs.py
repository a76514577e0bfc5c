"""The folder of files that ``permbn learn`` writes."""

import json
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from permbn.errors import InputError, listed
from permbn.graphs.export import bootstrap_table, edge_table, separation_table
from permbn.graphs.graph import Graph
from permbn.graphs.page import write_page
from permbn.networks.files.saved import NETWORK_FILE, SavedNetwork
from permbn.networks.fitting import fit_joint
from permbn.writing.files import atomic_paths, check_outputs, remove_partials, write_text
from permbn.writing.text import write_csv

RECORD = "graph.json"
_TABLES = ("edges.csv", "separating_sets.csv", "bootstrap.csv", "probabilities.csv")
_SAVED = (RECORD, "graph.dot", "graph.graphml")
_DRAWN = ("graph.png", "graph.svg")
FILES = (*_SAVED, *_DRAWN, *_TABLES, "network.json", "graph.html")
# The user asked for a graph, so its network may not take much more time or disk.
MAX_ENTRIES = 1_000_000
MAX_WORK = 100_000_000

Note = Callable[[str], None]


def check_folder(folder: Path, inputs: Sequence[Path]) -> None:
    """An earlier result in the folder may be replaced, but no file of the user's."""
    try:
        record = dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, TypeError, ValueError):
        record = {}
    # A graph from `Graph.save` names no files, and the oldest results lack the last three of ours.
    learned = {"format", "settings", "edges"} <= record.keys() and record.get("files") != []
    ours = (FILES if "doubtful" in record else FILES[:-3]) if learned else ()
    for name in FILES:
        check_outputs([folder / name], "a result of permbn learn", name in ours, inputs)


def write_folder(
    graph: Graph, frames: Sequence[pd.DataFrame], folder: Path, note: Note, command: str = ""
) -> None:
    """Write every file, in place of any earlier result."""
    tables = (
        edge_table(graph),
        separation_table(graph) if "alpha" in graph.settings else None,
        None if graph.bootstrap is None else bootstrap_table(graph),
        graph.probabilities,
    )
    writers: dict[str, Callable[[Path], None]] = {
        **dict.fromkeys(_SAVED, graph.save),
        **dict.fromkeys(_DRAWN, graph.draw),
        **{
            name: partial(write_csv, table)
            for name, table in zip(_TABLES, tables, strict=True)
            if table is not None
        },
        "network.json": partial(_write_network, graph, frames, note),
        "graph.html": partial(write_page, graph, command=command),
    }
    if graph.hidden:
        del writers["network.json"]
    paths = [folder / name for name in FILES]
    folder.mkdir(parents=True, exist_ok=True)
    remove_partials(paths)
    with atomic_paths(paths) as scratch:
        for name, write in writers.items():
            try:
                write(scratch[folder / name])
            except InputError as error:
                # A format that cannot hold this graph does not cost the user the others.
                note(f"Did not write {name}. {error}")
    note(f"Wrote {', '.join(path.name for path in paths if path.exists())} to {folder}.")


def _write_network(graph: Graph, frames: Sequence[pd.DataFrame], note: Note, path: Path) -> None:
    """Fit the graph to the rows of all the files, and pass on what `Network.fit` warns of."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        joint = fit_joint(frames, graph, max_entries=MAX_ENTRIES, max_work=MAX_WORK)
    write_text(NETWORK_FILE.dumps(SavedNetwork.of(joint)), path)
    for warning in caught:
        if issubclass(warning.category, UserWarning):
            note(f"network.json: {warning.message}")
    labels = [
        name for name, column in joint.schema.items() if column.levels and column.cuts is None
    ]
    if len(frames) > 1 and (unlike := [name for name in labels if _differs(name, frames)]):
        note(
            f"network.json: The files have different levels in {listed(unlike, 8)}. Levels were "
            "matched by label, which is wrong if the files code them differently."
        )


def _differs(name: str, frames: Sequence[pd.DataFrame]) -> bool:
    return len({frozenset(own[name].dropna()) for own in frames if name in own}) > 1
