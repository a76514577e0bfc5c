"""``permbn effect``: what setting one column does to another."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from permbn.cli.options import FILE, reading_options, was_typed
from permbn.errors import about
from permbn.reading.options import ReadOptions
from permbn.writing.text import aligned, terminal

if TYPE_CHECKING:
    import pandas as pd

    from permbn.data.schema import Schema
    from permbn.effects.words import Wording


@click.command("effect", short_help="Estimate what setting one variable does to another.")
@click.argument("file", type=Path)
@click.argument("sources", nargs=-1, metavar="[[FILE]... GRAPH]")
@click.argument("cause")
@click.argument("outcome")
@click.option(
    "--value",
    "values",
    multiple=True,
    metavar="VALUE",
    help="What to set CAUSE to. Repeat it; differences are from the first. By default its levels, "
    "or a number's quartiles.",
)
@click.option(
    "--adjust",
    multiple=True,
    metavar="A,B",
    help="Adjust for these columns, or with '' for none. GRAPH may then be left out.",
)
@click.option("--condition", metavar="COLUMN", help="As for learn; by default the graph's.")
@click.option("--targets", type=FILE, help="As for learn; by default the graph's.")
@click.option("--picture", type=FILE, help="Draw the effect in this .png, .svg or .pdf file.")
@click.option(
    "--confidence", type=float, default=0.95, show_default=True, help="The confidence level."
)
@click.option(
    "--resamples",
    type=int,
    default=1000,
    show_default=True,
    help="The points tried for each end of an interval over drawn graphs.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="The random seed.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reading_options()
def command(
    file: Path,
    sources: tuple[str, ...],
    cause: str,
    outcome: str,
    values: tuple[str, ...],
    adjust: tuple[str, ...],
    condition: str | None,
    targets: Path | None,
    picture: Path | None,
    as_json: bool,
    reading: ReadOptions,
    **settings: Any,
) -> None:
    """Estimate from FILE how OUTCOME would change if CAUSE were set to other values: its mean, or
    the probability of each of its levels. This assumes no hidden cause that GRAPH lacks.

    GRAPH is the graph.json of permbn learn --output, another graph file, a network, or text such
    as 'age -> dose -> weight <- age'. Give several files if each was a condition.
    """
    # Imported here so that --help is quick.
    from permbn.cli.analysis import load, to_json
    from permbn.effects.candidates import open_graph
    from permbn.effects.effect import EffectWarning, effect
    from permbn.effects.plan import make_plan
    from permbn.effects.words import Wording
    from permbn.networks.experiments import NAME
    from permbn.reading.columns import chosen_names, resolve_names
    from permbn.reading.conditions import table_names
    from permbn.reading.reader import read_names
    from permbn.rows.rows import Rows

    if not (sources or adjust):
        raise click.UsageError("Give FILE GRAPH CAUSE OUTCOME, or --adjust in place of GRAPH.")
    files = [file, *map(Path, sources[:-1])]
    if picture:
        from permbn.effects.picture import check_picture, write_picture

        check_picture(picture, files)
    graph = open_graph(sources[-1]) if sources else None
    names = chosen_names(read_names(file, reading), reading)
    given = resolve_names([*filter(None, adjust)], names) if adjust else None
    rows = Rows.of(graph.settings if graph else {})
    roles = [own for own in (condition or rows.condition, rows.time, rows.unit) if own in names]
    # Only the columns in use are read, so a fault in another does no harm.
    if graph and (roles or rows.dependent):
        nodes = {*graph.nodes, *(node.rpartition("=")[0] for node in graph.nodes)}
        names = used = [name for name in names if name in {*nodes, *roles, *(given or ())}]
    else:
        used = [*roles, *make_plan(graph, cause, outcome, names, given, settings["seed"]).columns]
    frames = load(files, replace(reading, columns=(*used,)))
    for frame, name in zip(frames, table_names([*files]), strict=True):
        frame.attrs[NAME] = name
    bins = reading.bins if was_typed("bins") and not reading.bin else None
    data, kinds = [own.reindex(columns=names) for own in frames], _declared(frames[0], reading)
    options = {"bins": bins, "kinds": kinds, "condition": condition, "targets": targets, **settings}
    # The notes repeat the warnings.
    with warnings.catch_warnings(action="ignore", category=EffectWarning), about(file):
        table = effect(data, graph, cause, outcome, values or None, given, **options)
    wording = Wording(table, cause, outcome, settings["confidence"])
    if as_json:
        record = {"cause": cause, "outcome": outcome, **settings}
        click.echo(to_json(record | {"effects": table.to_dict("records"), **table.attrs}))
    else:
        click.echo(_summary(table, wording))
    if picture:
        write_picture(table, wording, picture)


def _declared(frame: "pd.DataFrame", reading: ReadOptions) -> "Schema":
    """The columns whose kind a flag gives, which overrides the graph's."""
    from permbn.data.schema import Schema
    from permbn.reading.columns import expand_names

    flags = (*reading.numeric, *reading.categorical, *reading.bin, *reading.ordered)
    typed = expand_names([*flags, *(own.partition("=")[0] for own in flags)], [*frame])
    return Schema.infer(frame, only=[name for name in frame if name in typed or reading.bin_all])


def _summary(table: "pd.DataFrame", wording: "Wording") -> str:
    from permbn.effects.words import decimals, shown

    widths = table["ci_high"] - table["ci_low"]
    digits = decimals(widths.min()) if wording.numeric else 3

    def figures(*names: str) -> list[str]:
        return [" to ".join(f"{own:,.{digits}f}" for own in row) for row in table[[*names]].values]

    cause, outcome, first = wording.cause, wording.outcome, table["outcome"].nunique()
    columns = [[cause, *map(shown, table["cause"])]]
    if not wording.numeric:
        columns.append([outcome, *table["outcome"]])
    what = f"mean of {outcome}" if wording.numeric else "probability"
    columns.append([what, *figures("estimate")])
    if table.attrs["no_effect"] or (table["highest"] - table["lowest"] > widths / 3).any():
        columns.append(["lowest to highest", *figures("lowest", "highest")])
    columns += [
        [wording.interval, *figures("ci_low", "ci_high")],
        ["difference", *[""] * first, *figures("difference")[first:]],
        [wording.interval, *[""] * first, *figures("difference_low", "difference_high")[first:]],
    ]
    cells = [*zip(*columns, strict=True)]
    title = f"The effect of {cause} on {outcome}, from {table.attrs['rows']:,} rows"
    notes = (terminal(f"- {sentence}") for sentence in table.attrs["notes"])
    lines = terminal(title), "", terminal(table.attrs["answer"]), ""
    return "\n".join([*lines, aligned(cells, texts=2 - wording.numeric), "", "Notes", *notes])
