"""``permbn learn``: a graph from one file or several."""

from pathlib import Path
from typing import Any

import click

from permbn.cli.options import Decorator, analysis_options, reading_options


def _depth(text: str) -> int | None:
    if str(text).lower() == "none":
        return None
    if not str(text).isdecimal():
        raise ValueError("give a whole number, or none for no limit.")
    return int(text)


def _pairs(flag: str, field: str, description: str) -> Decorator:
    return click.option(flag, field, nargs=2, multiple=True, metavar="A B", help=description)


@click.command("learn", short_help="Learn a graph from your data.")
@click.argument("files", nargs=-1, required=True, type=Path, metavar="FILE...")
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the picture, the tables, DOT and GraphML into this folder.",
)
@click.option(
    "--learner",
    metavar="LEARNER",
    help="posterior (the default), which gives probabilities; pc, which its own flags also choose "
    "(--test, --alpha, --combine, --max-depth, --power-threshold, --fdr, --no-shortcuts); "
    "fci; or your own as FILE.py:CLASS or FOLDER/learner/NAME.yaml.",
)
@click.option(
    "--hidden", is_flag=True, help="Allow hidden common causes. With a flag of PC, this runs FCI."
)
@click.option(
    "--effort",
    type=float,
    default=1,
    show_default=True,
    help="Multiplies the posterior learner's sampling, and so its time.",
)
@analysis_options
@click.option(
    "--max-depth",
    type=_depth,
    default="3",
    show_default=True,
    metavar="N",
    help="The most variables that PC conditions on, or none.",
)
@click.option(
    "--power-threshold",
    type=float,
    default=0,
    show_default=True,
    help="PC skips a test that has fewer rows per cell than this.",
)
@click.option(
    "--shortcuts/--no-shortcuts",
    default=True,
    help="Without them PC runs every test in full, which is slower and gives the same graph.",
)
@click.option(
    "--merge-copies/--no-merge-copies",
    default=True,
    help="Let one of several equivalent columns stand for all (the default).",
)
@_pairs("--require-edge", "required_edges", "A and B are adjacent.")
@_pairs("--forbid-edge", "forbidden_edges", "A and B are not adjacent.")
@_pairs("--require-arrow", "required_arrows", "There is an arrow from A to B.")
@_pairs("--forbid-arrow", "forbidden_arrows", "There is no arrow from A to B; B to A may stay.")
@click.option(
    "--tier",
    "tiers",
    multiple=True,
    metavar="A,B",
    help="Repeat it, earliest first. No arrow points to an earlier tier.",
)
@click.option(
    "--knowledge",
    type=Path,
    metavar="FILE",
    help="Tiers and required or forbidden edges, as YAML or Tetrad's text. The flags add to it.",
)
@click.option(
    "--fdr",
    type=float,
    metavar="Q",
    help="Keep PC's edges only up to this false discovery rate, such as 0.05.",
)
@click.option("--condition", metavar="COLUMN", help="Each row's condition in an experiment.")
@click.option(
    "--targets",
    type=Path,
    metavar="FILE",
    help="The columns that each condition sets, under the header condition,target. Without "
    "--condition each data file is one, named as the file without its suffix.",
)
@click.option("--time", metavar="COLUMN", help="The dates or times of a series.")
@click.option(
    "--lags",
    type=click.IntRange(0),
    metavar="K",
    help="How many steps back a cause may lie. With --time the default is 1 to 3, as the series "
    "need. Without it, the rows must be in order of time.",
)
@click.option("--unit", metavar="COLUMN", help="Each row's subject, whose own level is removed.")
@click.option(
    "--independent", is_flag=True, help="The rows are independent, though they look like a series."
)
@click.option("--target", metavar="COLUMN", help="Find only this column's Markov blanket.")
@click.option(
    "--bootstrap",
    "resamples",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Say how often each edge is found in N subsamples of the rows, units or blocks of time.",
)
@click.option("--truth", metavar="GRAPH", help="Score against a network's name or a graph file.")
@click.option("--jobs", type=int, default=1, show_default=True, help="Cores to use; -1 for all.")
@reading_options()
def command(
    files: tuple[Path, ...], output: Path | None, target: str | None, as_json: bool, **options: Any
) -> None:
    """Learn a graph from FILE: CSV, xlsx, Parquet, Stata or SPSS, with a column per variable.

    Columns may hold labels or numbers. Several files are several studies or conditions: columns are
    matched by name, and may be absent.
    """
    # Each part is imported where it is needed, so that the command and its --help start quickly.
    if target is None:
        from permbn.cli.learn.search import search

        search(files, output, as_json, **options)
    else:
        from permbn.cli.learn.target import describe_blanket

        click.echo(describe_blanket(files, target, as_json, **options))
