"""``permbn draw``: a picture of a graph, or of a part of it."""

from contextvars import copy_context
from pathlib import Path
from typing import Any

import click

from permbn.cli.options import note
from permbn.data.advice import COMMAND_LINE
from permbn.writing.files import check_outputs

_SHARE = click.FloatRange(0, 1)


@click.command("draw", short_help="Draw a graph, or a part of it.")
@click.argument("source", metavar="GRAPH")
@click.argument("output", type=Path, metavar="OUT")
@click.option(
    "--threshold", type=_SHARE, metavar="P", help="Only edges of at least this probability."
)
@click.option(
    "--min-strength", type=_SHARE, default=0, metavar="S", help="Only edges at least this strong."
)
@click.option("--around", multiple=True, metavar="A,B", help="Only these and their neighbours.")
@click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="TITLE=A,B",
    help="Give these nodes one colour. Repeat it for each group.",
)
@click.option("--title", default="", help="A title for the picture.")
def command(source: str, output: Path, groups: tuple[str, ...], **view: Any) -> None:
    """Draw GRAPH in OUT, which ends in .png, .svg or .pdf.

    GRAPH is the graph.json of permbn learn --output, any other file of a graph or network, or text
    such as 'a -> b'. Names may be patterns or ranges, such as 'A*' and A1:O5.
    """
    from permbn.graphs.picture import MARK
    from permbn.networks.conversion import as_graph

    graph, named = as_graph(source), dict[str, list[str]]()
    for group in groups:
        title, _, names = group.partition("=")
        named.setdefault(title, []).append(names or title)
    ours = output.is_file() and MARK in output.read_bytes()
    check_outputs([output], "a picture from permbn draw", ours)
    context = copy_context()
    context.run(COMMAND_LINE.set, True)
    context.run(graph.draw, output, groups=named, **view)
    note(f"Drew the graph in {output}.")
