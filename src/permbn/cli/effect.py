"""``permbn effect``: what setting one column does to another."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from permbn.cli.options import reading_options
from permbn.errors import about, listed
from permbn.reading.options import ReadOptions
from permbn.writing.text import aligned, terminal

if TYPE_CHECKING:
    import pandas as pd


@click.command("effect", short_help="Estimate what setting one variable does to another.")
@click.argument("file", type=Path)
@click.argument("source", metavar="GRAPH")
@click.argument("cause")
@click.argument("outcome")
@click.option(
    "--confidence", type=float, default=0.95, show_default=True, help="The confidence level."
)
@click.option(
    "--resamples", type=int, default=1000, show_default=True, help="Resamples for the interval."
)
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of the resamples.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reading_options()
def command(
    file: Path,
    source: str,
    cause: str,
    outcome: str,
    confidence: float,
    resamples: int,
    seed: int,
    as_json: bool,
    reading: ReadOptions,
) -> None:
    """Estimate from FILE the probability of each level of OUTCOME, if CAUSE were set to each of
    its levels in turn. This assumes no hidden common cause.

    GRAPH is the graph.json of permbn learn --output, another graph file, or a network.
    """
    # Imported here so that --help is quick.
    from permbn.cli.analysis import load, note_similar_nodes, to_json
    from permbn.networks.effects import EffectWarning, effect, needed_columns, open_graph

    graph = open_graph(source)
    note_similar_nodes(graph.nodes, source)
    # Only these columns are read, so a fault in another does no harm.
    reading = replace(reading, columns=needed_columns(graph, cause, outcome))
    (frame,) = load([file], reading)
    settings: dict[str, Any] = {"confidence": confidence, "resamples": resamples, "seed": seed}
    with warnings.catch_warnings(), about(file):
        # The notes say these.
        warnings.simplefilter("ignore", EffectWarning)
        table = effect(frame, graph, cause, outcome, bins=reading.bins, **settings)
    if as_json:
        record = {"cause": cause, "outcome": outcome, "rows": len(frame), **settings}
        click.echo(to_json(record | {"effects": table.to_dict("records"), **table.attrs}))
    else:
        click.echo(terminal(f"P({outcome} | do({cause})), from {len(frame):,} rows"))
        click.echo(_summary(table, cause, outcome, confidence))


def _summary(table: "pd.DataFrame", cause: str, outcome: str, confidence: float) -> str:
    rows = [[f"do({cause})", outcome, "lowest", "highest", f"{100 * confidence:g}% interval"]]
    for row in table.itertuples():
        interval = f"{row.ci_low:.3f} to {row.ci_high:.3f}"
        rows.append([row.cause, row.outcome, f"{row.lowest:.3f}", f"{row.highest:.3f}", interval])
    sets = [f"{{{', '.join(parents)}}}" for parents in table.attrs["parent_sets"]]
    adjusted = f"Adjusted for the parents of {cause}: {sets[0]}."
    if len(sets) > 1:
        adjusted = (
            f"The graph leaves {len(sets)} sets of parents possible for {cause}, and lowest and "
            f"highest are over them: {listed(sets, 8)}."
        )
    elif sets == ["{}"]:
        adjusted = f"{cause} has no parents in the graph, so nothing is adjusted for."
    notes = (terminal(f"- {sentence}") for sentence in (adjusted, *table.attrs["notes"]))
    return "\n".join(["", aligned(rows, texts=2), "", "Notes", *notes])
