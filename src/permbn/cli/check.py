"""``permbn check``: whether data contradicts a graph."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from permbn.cli.options import analysis_options, reading_options
from permbn.reading.options import ReadOptions
from permbn.writing.text import aligned, p_value, terminal

if TYPE_CHECKING:
    import pandas as pd

LISTED = 20


@click.command("check", short_help="Test whether your data contradicts a graph.")
@click.argument("files", nargs=-1, required=True, type=Path, metavar="FILE...")
@click.argument("source", metavar="GRAPH")
@analysis_options
@reading_options()
def command(
    files: tuple[Path, ...],
    source: str,
    labels: tuple[str, ...],
    as_json: bool,
    reading: ReadOptions,
    **settings: Any,
) -> None:
    """Test the independences that GRAPH implies on FILE, and list the worst first.

    GRAPH is an edge list, DOT, dagitty or bnlearn text, GraphML, BIF, a graph.json of permbn
    learn, or a network's name.
    """
    # Imported here so that --help is quick.
    from permbn.cli.analysis import note_similar_nodes, to_json
    from permbn.cli.with_tests import load_with_tests
    from permbn.evaluation.checking import (
        CheckWarning,
        check_graph,
        left_out,
        measured,
        observed_nodes,
    )
    from permbn.networks.conversion import as_graph
    from permbn.reading.columns import chosen_names
    from permbn.reading.reader import read_names

    graph = as_graph(source)
    graph.refuse_hidden("The check")
    note_similar_nodes(graph.nodes, source)
    names = list(dict.fromkeys(name for file in files for name in read_names(file, reading)))
    chosen = chosen_names(names, reading)
    # Only the graph's columns are read, so a fault in another does no harm.
    observed = observed_nodes(measured(graph), sorted(chosen))
    frames, used, tests = load_with_tests(files, labels, replace(reading, columns=(*observed,)))
    # The notes say these.
    with warnings.catch_warnings(action="ignore", category=CheckWarning):
        table = check_graph(frames, graph, test=tests, **settings)
    alpha, rows = settings["alpha"], sum(map(len, frames))
    failed, undecidable = int((table["adjusted_p"] <= alpha).sum()), int(table["undecidable"].sum())
    passed = len(table) - failed - undecidable
    notes = [*left_out(graph, chosen), *table.attrs["notes"]]
    if as_json:
        record = {
            "rejected": failed > 0 if failed + passed else None,
            "failed": failed,
            "passed": passed,
            "undecidable": undecidable,
            "rows": rows,
            "settings": {"test": used, **settings},
            "independences": table.to_dict("records"),
            "notes": notes,
        }
        click.echo(to_json(record))
        return
    verdict = f"The data {'contradicts' if failed else 'does not contradict'} the graph"
    lines = [
        f"{verdict if failed or passed else 'Nothing could be tested'} at alpha = {alpha:g}.",
        f"Of {len(table):,} independence(s) that it implies, {failed:,} failed, {passed:,} passed "
        f"and {undecidable:,} were undecidable ({', '.join(used)} on {rows:,} rows).",
        *_worst(table[~table["undecidable"]], failed),
        "",
        "Notes",
        *(f"- {sentence}" for sentence in notes),
    ]
    click.echo("\n".join(map(terminal, lines)))


def _worst(table: "pd.DataFrame", failed: int) -> Iterator[str]:
    """The failures or, if there are none, the nearest to failing."""
    rows = [("adjusted p", "p", "failed" if failed else "closest")]
    for row in table.head(min(failed, LISTED) or 3).itertuples():
        pair = f"{row.x} and {row.y}" + (f" given {', '.join(row.given)}" if row.given else "")
        rows.append((p_value(row.adjusted_p), p_value(row.p_value), pair))
    if len(table):
        yield from ("", *aligned(rows, texts=[2]).splitlines())
    if failed > LISTED:
        yield f"  and {failed - LISTED:,} more, which --json lists."
