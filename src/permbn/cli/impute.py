"""``permbn impute``: fill a file's gaps from a network."""

from dataclasses import replace
from pathlib import Path

import click

from permbn.cli.options import FILE, note, reading_options
from permbn.cli.rows import OUTPUT, SEED, print_or_write, require_new
from permbn.errors import InputError
from permbn.reading.options import ReadOptions


@click.command("impute", short_help="Fill a file's gaps from a network.")
@click.argument("source", metavar="NETWORK")
@click.argument("file", type=FILE)
@click.option("--best", is_flag=True, help="Give each gap its best guess, and not a draw.")
@OUTPUT
@SEED
@reading_options(binning=False)
def command(
    source: str, file: Path, best: bool, output: Path | None, seed: int, reading: ReadOptions
) -> None:
    """Print the table of FILE as CSV, with the gaps in the network's columns filled.

    Each row's gaps are drawn together, given the rest of the row, so that the columns keep their
    spread and their relations. All other cells stay as they are.
    """
    from permbn.data.cells import number
    from permbn.data.encoding import label
    from permbn.networks.network import Network
    from permbn.reading.new_rows import read_known_columns
    from permbn.reading.reader import read_cells

    require_new(output)
    if reading.counts:
        raise InputError("Each case needs a row of its own to be filled. Leave out --counts.")
    network, options = Network.load(source), replace(reading, by_line=True)
    schema = network.schema
    rows, meaning = read_known_columns(file, options, schema, None, note)
    filled = network.impute(rows.reindex(columns=list(schema)), seed=seed, draw=not best)
    table = read_cells(file.expanduser(), options, lambda sentence: None).loc[rows.index]
    for name, known in meaning.items():
        typed, new = table[name].astype(object), rows[known].isna()
        if not schema[known].levels:
            # A decimal comma would not suit the numbers that are filled in.
            new |= typed.map(lambda cell: number(str(cell))).isna()
        table[name] = typed.mask(new, filled[known].astype(object).map(label))
    print_or_write(table, output)
    note(f"Filled {rows.isna().to_numpy().sum():,} cell(s).")
