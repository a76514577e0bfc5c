"""``permbn predict``: apply a saved model to new rows."""

import sys
from pathlib import Path

import click

from permbn.cli.options import FILE, note, reading_options
from permbn.reading.options import ReadOptions
from permbn.writing.files import check_file, remove_partials
from permbn.writing.text import csv_text, write_csv


@click.command("predict")
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument("file", type=FILE)
@click.option("--output", "-o", type=FILE, help="A CSV file to write, in place of printing.")
@reading_options(binning=False)
def command(model_file: Path, file: Path, output: Path | None, reading: ReadOptions) -> None:
    """Predict the class of each row of FILE, with every class's probability, as CSV.

    Columns are matched by name. A row is classified from its known values alone, without absent
    columns, missing cells and labels that training never saw. The first column is its line in FILE.
    """
    from permbn.classifiers.estimator import BNClassifier
    from permbn.classifiers.prediction import predict_file

    if output:
        check_file(output, "a file of predictions", b"line,predicted,", [model_file, file])
    probabilities = predict_file(BNClassifier.load(model_file), file, reading, note)
    table = probabilities.map("{:.6g}".format).rename(columns="P({})".format)
    table.insert(0, "predicted", probabilities.idxmax(axis=1))
    table.insert(0, "line", table.index)
    if output:
        remove_partials([output])
        write_csv(table, output)
    else:
        # Redirected, it is a file: UTF-8 whatever the code page.
        text = csv_text(table)
        click.echo(text if sys.stdout.isatty() else text.encode(), nl=False)
