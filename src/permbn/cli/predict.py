"""``permbn predict``: apply a saved model to new rows."""

import sys
from dataclasses import replace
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
    from permbn.classifiers.table.examples import read_new_rows
    from permbn.classifiers.table.model import load_model

    if output:
        check_file(output, "a file of predictions", b"line,predicted,", [model_file, file])
    model = load_model(model_file)
    reading = replace(reading, by_line=True)
    rows = read_new_rows(file, reading, model.columns, model.target, model.reading, note)
    probabilities = model.probabilities(rows)
    if len(blind := rows.index[model.evidence(rows).isna().all(axis=1)]):
        note(
            f"{len(blind):,} row(s), from line {blind[0]}, have no value that the model knows, and "
            "get the classes' prior probabilities."
        )
    if model.objective == "mm" and model.temperature == 1:
        note(
            "This maximum margin model is not calibrated, so its probabilities are usually too "
            "sure. For calibrated ones, fit it again with --calibrate."
        )
    predicted = probabilities.idxmax(axis=1)
    if model.target in rows and (known := rows[model.target].dropna().astype(object)).size:
        # By position: under --counts, a line is in the index once for each of its cases.
        accuracy = (predicted[rows[model.target].notna().to_numpy()] == known).mean()
        note(f"{accuracy:.1%} of the {known.size:,} rows with a known class are predicted right.")
    table = probabilities.map("{:.6g}".format).rename(columns="P({})".format)
    table.insert(0, "predicted", predicted)
    table.insert(0, "line", rows.index)
    if output:
        remove_partials([output])
        write_csv(table, output)
    else:
        # Redirected, it is a file: UTF-8 whatever the code page.
        text = csv_text(table)
        click.echo(text if sys.stdout.isatty() else text.encode(), nl=False)
