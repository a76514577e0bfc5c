"""``permbn sample``: draw rows from a network."""

from pathlib import Path

import click

from permbn.cli.rows import OUTPUT, SEED, print_or_write, require_new


@click.command("sample", short_help="Draw rows from a network.")
@click.argument("source", metavar="NETWORK")
@click.argument("rows", type=click.IntRange(1))
@OUTPUT
@SEED
def command(source: str, rows: int, output: Path | None, seed: int) -> None:
    """Draw ROWS independent rows from a network, as CSV.

    NETWORK is the network.json of permbn learn --output, a BIF file, or a name such as asia.
    """
    from permbn.networks.sampling import sample

    require_new(output)
    print_or_write(sample(source, rows, seed=seed), output)
