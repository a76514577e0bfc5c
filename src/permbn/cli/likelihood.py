"""``permbn likelihood``: how probable rows are under a network."""

from pathlib import Path

import click

from permbn.cli.options import FILE, note, reading_options
from permbn.cli.rows import OUTPUT, SEED, print_or_write
from permbn.reading.options import ReadOptions
from permbn.writing.files import check_file


@click.command("likelihood", short_help="Say how probable each row is under a network.")
@click.argument("source", metavar="NETWORK")
@click.argument("file", type=FILE)
@OUTPUT
@SEED
@reading_options(binning=False)
def command(source: str, file: Path, output: Path | None, seed: int, reading: ReadOptions) -> None:
    """Print the natural logarithm of each row's probability, as CSV, and then their mean.

    On rows that the fit has not seen, a higher mean marks a better network. Missing cells are
    summed out. The first column is the row's line in FILE.
    """
    from permbn.networks.network import Network
    from permbn.reading.new_rows import read_new_rows

    if output:
        check_file(output, "a file of log likelihoods", b"line,log_likelihood", [file])
    network = Network.load(source)
    rows = read_new_rows(file, reading, network.schema, None, note)
    logs = network.log_likelihood(rows, seed=seed)
    table = rows.index.to_frame(name="line").assign(log_likelihood=logs.round(6))
    print_or_write(table, output)
    note(f"The mean log likelihood of the {len(logs):,} rows is {logs.mean():.4f}.")
