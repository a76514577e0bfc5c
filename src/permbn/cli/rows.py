"""What the commands that apply a network to a file of rows share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from permbn.cli.options import FILE
from permbn.writing.files import check_file, remove_partials
from permbn.writing.text import csv_text, write_csv

if TYPE_CHECKING:
    import pandas as pd

#: Other programs would fail to open CSV under these endings.
_NOT_CSV = {".xlsx", ".xls", ".ods", ".parquet", ".feather", ".dta", ".sav", ".rds", ".gz", ".zip"}


def _csv_name(context: click.Context, flag: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() in _NOT_CSV:
        raise click.BadParameter(f"This command writes CSV, so end the name in .csv: {path}.")
    return path


OUTPUT = click.option(
    "--output",
    "-o",
    type=FILE,
    callback=_csv_name,
    help="A CSV file to write, in place of printing.",
)
SEED = click.option("--seed", type=click.IntRange(0), default=0, help="Fixes the random draws.")


def require_new(output: Path | None) -> None:
    """A table of rows cannot be told from the user's own, so none is ever replaced."""
    if output:
        check_file(output, "empty", rb"(?!)", [])


def print_or_write(table: "pd.DataFrame", output: Path | None) -> None:
    if output:
        remove_partials([output])
        write_csv(table, output)
    else:
        # Redirected, it is a file: UTF-8 whatever the code page.
        text = csv_text(table)
        click.echo(text if sys.stdout.isatty() else text.encode(), nl=False)
