"""``permbn fit``: learn a classifier from a table, score it and save it."""

import json
from pathlib import Path
from typing import Any

import click

from permbn.cli.options import FILE, note, reading_options
from permbn.errors import listed
from permbn.reading.options import ReadOptions
from permbn.writing.files import check_file, remove_partials
from permbn.writing.text import terminal


@click.command("fit")
@click.argument("file", type=FILE)
@click.option("--target", required=True, metavar="COLUMN", help="The column of classes.")
@click.option("--output", "-o", required=True, type=FILE, help="Where to save the model (JSON).")
@click.option(
    "--structure",
    type=click.Choice(["nb", "tan-cmi", "tan-omi-cr", "tan-cr"], case_sensitive=False),
    default="tan-cmi",
    show_default=True,
    help="Naive Bayes (nb), or one of three ways to add a tree among the features (TAN).",
)
@click.option(
    "--objective",
    type=click.Choice(["ml", "cll", "mm"], case_sensitive=False),
    default="mm",
    show_default=True,
    help="Maximise the likelihood (ml), the conditional likelihood (cll) or the margin (mm).",
)
@click.option(
    "--calibrate/--no-calibrate",
    default=None,
    help="Calibrate the probabilities on held-out rows. By default mm's, and cll's with gaps.",
)
@click.option(
    "--seed",
    "random_state",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Picks the held-out rows.",
)
@click.option("--bif", type=FILE, help="Also write the network as BIF.")
@click.option("--bif-rename", is_flag=True, help="Write _ for characters that BIF does not allow.")
@click.option(
    "--picture",
    type=FILE,
    help="Where to draw the graph (PNG or SVG). By default, beside the model.",
)
@click.option("--no-picture", is_flag=True, help="Draw no graph.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reading_options(binning=False)
def command(
    file: Path,
    target: str,
    output: Path,
    calibrate: bool | None,
    bif: Path | None,
    bif_rename: bool,
    picture: Path | None,
    no_picture: bool,
    as_json: bool,
    reading: ReadOptions,
    **settings: Any,
) -> None:
    """Learn a classifier from FILE, score it on held-out rows, save it and draw its graph."""
    from permbn.classifiers.estimator import BNClassifier
    from permbn.classifiers.examples import read_examples
    from permbn.classifiers.holdout import fit_examples, hold_out
    from permbn.classifiers.model_file import BEGINNING
    from permbn.cli.fit import summary
    from permbn.cli.fit.picture import picture_path, write_picture
    from permbn.networks.files.bif_export import write_bif

    def tell(what: str, path: Path) -> None:
        click.echo(f"{what} {terminal(str(path))}.", err=as_json)

    if picture and no_picture:
        raise click.UsageError("Give --picture or --no-picture, not both.")
    check_file(output, "a permbn model", BEGINNING, [file])
    if bif:
        check_file(bif, "a BIF file from permbn", rb"network classifier \{", [file, output])
    if not no_picture:
        picture = picture_path(picture, output, [file, output, *filter(None, [bif])])
    examples, trained = read_examples(file, reading, target, note)
    classifier = BNClassifier(calibrate="auto" if calibrate is None else calibrate, **settings)
    model = fit_examples(examples, classifier)
    model.reading_ = trained
    found = summary.record(model, len(examples), hold_out(examples, classifier))
    click.echo(json.dumps(found, indent=2) if as_json else "\n".join(summary.lines(found)))
    remove_partials(filter(None, [output, output.with_suffix(".png"), picture, bif]))
    # So that a command that is killed leaves no picture or BIF file of an earlier model.
    for earlier in filter(None, [picture, bif]):
        earlier.unlink(missing_ok=True)
    model.save(output)
    tell("Saved the model, fitted on all rows, to", output)
    if picture and write_picture(model.network_, summary.title(found), picture):
        tell("Drew its graph in", picture)
    if bif:
        if changes := write_bif(model.network_, bif, portable=True, rename=bif_rename):
            note(f"For pyAgrum and bnlearn, the BIF file spells {listed(changes, 3)}.")
        if model.fallback_:
            note(
                "BIF holds no fallback for rows with gaps. If features will be missing in another "
                "program, fit with --objective ml."
            )
        if model.temperature_ != 1:
            note(
                "BIF holds no temperature, so the file's network gives uncalibrated "
                "probabilities. To calibrate those of complete rows, divide its log odds by "
                f"{model.temperature_:.6g}."
            )
        tell("Wrote its network to", bif)
