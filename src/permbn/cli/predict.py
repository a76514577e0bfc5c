"""``permbn predict``: apply a saved model to new rows."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from permbn.cli.options import FILE, note, reading_options
from permbn.cli.rows import OUTPUT, SEED, print_or_write, read_rows
from permbn.errors import InputError
from permbn.reading.options import ReadOptions
from permbn.writing.files import check_file

if TYPE_CHECKING:
    import pandas as pd


@click.command("predict", short_help="Predict a column of new rows.")
@click.argument("source", metavar="MODEL")
@click.argument("file", type=FILE)
@click.option("--target", metavar="COLUMN", help="The column to predict, if MODEL is a network.")
@OUTPUT
@SEED
@reading_options(binning=False)
def command(
    source: str,
    file: Path,
    target: str | None,
    output: Path | None,
    seed: int,
    reading: ReadOptions,
) -> None:
    """Predict a column for each row of FILE, as CSV.

    MODEL is a classifier from permbn fit, which gives the class and every class's probability. Or
    it is a network, which gives the mean of --target, or its likeliest level.

    Columns are matched by name. A row is predicted from its known values alone, without absent
    columns, missing cells and labels that training never saw. The first column is its line in FILE.
    """
    from permbn.networks.files.finding import holds_network

    model = Path(source).expanduser()
    if output:
        check_file(output, "a file of predictions", b"line,predicted", [model, file])
    if model.is_file() and holds_network(model) != (target is not None):
        raise InputError(
            f"{model} is a network, so name the column to predict with --target."
            if target is None
            else f"{model} is no network. A classifier knows its own class: leave out --target."
        )
    if target is None:
        table = _classes(model, file, reading)
    else:
        table = _column(source, file, target, seed, reading)
    table.insert(0, "line", table.index)
    print_or_write(table, output)


def _classes(model: Path, file: Path, reading: ReadOptions) -> "pd.DataFrame":
    from permbn.classifiers.estimator import BNClassifier
    from permbn.classifiers.prediction import predict_file

    probabilities = predict_file(BNClassifier.load(model), file, reading, note)
    table = probabilities.map("{:.6g}".format).rename(columns="P({})".format)
    table.insert(0, "predicted", probabilities.idxmax(axis=1))
    return table


def _column(
    source: str, file: Path, target: str, seed: int, reading: ReadOptions
) -> "pd.DataFrame":
    from permbn.networks.network import Network

    network = Network.load(source)
    network.dag.position(target)
    predicted = network.predict(read_rows(network, file, reading, target), target, seed=seed)
    return predicted.to_frame("predicted")
