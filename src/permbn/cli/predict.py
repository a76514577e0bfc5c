"""``permbn predict``: apply a saved model to new rows."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from permbn.cli.options import FILE, note, reading_options
from permbn.cli.rows import OUTPUT, SEED, print_or_write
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
    from permbn.networks.network import Network
    from permbn.reading.new_rows import read_new_rows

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
        network = Network.load(source)
        network.dag.position(target)
        rows = read_new_rows(file, reading, network.schema, None, note, target)
        table = network.predict(rows, target, seed=seed).to_frame("predicted")
    print_or_write(table.reset_index(names="line"), output)


def _classes(path: Path, file: Path, reading: ReadOptions) -> "pd.DataFrame":
    """Each row's likeliest class and every class's probability, with notes on their worth."""
    import pandas as pd

    from permbn.classifiers.estimator import BNClassifier
    from permbn.data.encoding import label
    from permbn.reading.new_rows import read_new_rows

    model = BNClassifier.load(path)
    schema, target = model.network_.schema, model.network_.names[0]
    rows = read_new_rows(file, reading, schema, model.reading_, note, target)
    truth = rows.pop(target)
    chances = pd.DataFrame(model.predict_proba(rows), rows.index, [*map(label, model.classes_)])
    table = chances.map("{:.6g}".format).rename(columns="P({})".format)
    table.insert(0, "predicted", chances.idxmax(axis=1))
    if len(blind := rows.index[rows.isna().all(axis=1)]):
        note(
            f"{len(blind):,} row(s), from line {blind[0]}, have no value that the model knows, and "
            "get the classes' prior probabilities."
        )
    if model.objective == "mm" and model.temperature_ == 1:
        note(
            "This maximum margin model is not calibrated, so its probabilities are usually too "
            "sure. For calibrated ones, fit it again with --calibrate."
        )
    if model.objective != "ml" and not model.fallback_ and rows.isna().any(axis=None):
        note(
            "This model has no fallback for rows with gaps, so it can be sure of a wrong class "
            "where features are missing. `permbn fit` makes one that has."
        )
    if known := truth.notna().sum():
        # By position: under --counts, a line is in the index once for each of its cases.
        right = (table["predicted"].to_numpy() == truth.to_numpy()).sum()
        new = sorted(set(truth.dropna()).difference(chances))
        note(
            f"{right / known:.1%} of the {known:,} rows with a known class are predicted right."
            + (f" Training never saw the class {new[0]!r}." if new else "")
        )
    return table
