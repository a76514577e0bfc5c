"""``permbn fit``: learn a classifier from a table, score it and save it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from permbn.cli.options import FILE, note, reading_options
from permbn.reading.options import ReadOptions
from permbn.writing.files import check_file
from permbn.writing.text import terminal

if TYPE_CHECKING:
    from permbn.classifiers.table.model import HeldOut, TableModel

_LISTED = 8


@click.command("fit")
@click.argument("file", type=FILE)
@click.option("--target", required=True, metavar="COLUMN", help="The column of classes.")
@click.option("--output", "-o", required=True, type=FILE, help="Where to save the model (JSON).")
@click.option(
    "--structure",
    type=click.Choice(["nb", "tan-cmi", "tan-omi-cr", "tan-cr"], case_sensitive=False),
    default="tan-cmi",
    show_default=True,
    help="Naive Bayes, or one of three ways to give a feature another as a parent.",
)
@click.option(
    "--objective",
    type=click.Choice(["ml", "cll", "mm"], case_sensitive=False),
    default="mm",
    show_default=True,
    help="Maximise the likelihood, the conditional likelihood or the margin.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N")
@click.option("--bif", type=FILE, help="Also write the network as BIF.")
@click.option("--bif-rename", is_flag=True, help="Put _ for what BIF cannot hold in a name.")
@reading_options(binning=False)
def command(
    file: Path,
    target: str,
    output: Path,
    structure: str,
    objective: str,
    seed: int,
    bif: Path | None,
    bif_rename: bool,
    reading: ReadOptions,
) -> None:
    """Learn a classifier from FILE, report its held-out accuracy and save it."""
    from permbn.classifiers.estimator import BNClassifier
    from permbn.classifiers.table.examples import read_examples
    from permbn.classifiers.table.model import TableModel, hold_out, save_model
    from permbn.networks.bif_export import write_bif

    check_file(output, "a permbn model", rb'\s*\{\s*"format":\s*"permbn-model"', [file])
    if bif:
        check_file(bif, "a BIF file from permbn", rb"network classifier \{", [file, output])
    examples, trained = read_examples(file, reading, target, note)
    classifier = BNClassifier(structure=structure, objective=objective, random_state=seed)
    model = replace(TableModel.fit(examples, classifier), reading=trained)
    click.echo(
        f"{structure.upper()} with {objective.upper()} for {model.target!r}: {len(examples):,} "
        f"rows, {len(model.network.levels[0]):,} classes, {len(model.levels):,} features."
    )
    _echo_cuts(model)
    _echo_accuracy(hold_out(examples, classifier, seed), objective)
    save_model(model, output)
    click.echo(f"Saved the model, fitted on all rows, to {terminal(str(output))}.")
    if bif:
        write_bif(model.network, bif, rename=bif_rename)
        click.echo(f"Wrote its network to {terminal(str(bif))}.")


def _echo_cuts(model: "TableModel") -> None:
    for name, cuts in list(model.cuts.items())[:_LISTED]:
        points = ", ".join(f"{cut:.6g}" for cut in cuts)
        outcome = f"cut at {points}" if cuts else "no cut says enough about the class, so unused"
        click.echo(f"  {terminal(name)}: {outcome}")
    if len(model.cuts) > _LISTED:
        click.echo(f"  ... and {len(model.cuts) - _LISTED:,} more numeric columns")


def _echo_accuracy(score: "HeldOut", objective: str) -> None:
    from permbn.studies.reporting.estimates import binomial_interval

    if not score.rows:
        click.echo("There are too few rows to hold any out: the accuracy is unknown.")
        return
    design = f"{score.folds}-fold cross-validation" if score.folds > 1 else "a random fifth"
    click.echo(f"Accuracy on {score.rows:,} held-out rows ({design}), with 95% intervals:")
    for label, hits in (("model", score.hits), ("commonest class", score.baseline_hits)):
        low, high = binomial_interval(hits, score.rows)
        click.echo(f"  {label:16}{hits / score.rows:6.1%}  [{low:.1%}, {high:.1%}]")
    confidence = score.expected_hits / score.rows
    if confidence > binomial_interval(score.hits, score.rows)[1]:
        advice = " If you need them, try --objective cll." if objective != "cll" else ""
        click.echo(f"Its probabilities are too sure: they promise {confidence:.1%}.{advice}")
    if score.hits <= score.baseline_hits:
        click.echo("The model does no better than always naming the commonest class.")
