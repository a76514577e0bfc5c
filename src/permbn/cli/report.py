"""``permbn report``."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from permbn.cli.run import config_dir_option


@click.command("report")
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Where a comparison goes.  [default: results/runs/comparison]",
)
@click.option("--measure", metavar="NAME", help="A column of the rows, or a file of measure/.")
@click.option(
    "--baseline",
    metavar="NAME",
    help="The method, run or KEY=VALUE to subtract.  [default: the first run, or the first method]",
)
@click.option("--x", metavar="KEY", help="What goes on the x axis, such as n, run or alpha.")
@click.option("--lines", metavar="KEY", help="What gets a line for each value.  [default: methods]")
@click.option(
    "--panels",
    metavar="KEY,...",
    type=lambda text: [key.strip() for key in text.split(",") if key],
    help="What makes panels. Other keys are averaged over.",
)
@click.option(
    "--where", metavar="KEY=VALUE", multiple=True, help="Keep only this value. Repeat it for more."
)
@config_dir_option
def command(
    folders: tuple[Path, ...], output: Path | None, config_dir: Path | None, **flags: Any
) -> None:
    """Redraw a run from its stored rows, or compare methods and runs.

    One run gets its tables, figures and report again. With any flag, or for a sweep or several
    runs, a measure and its differences from a baseline each get a table and a figure. Differences
    are paired where the samples are shared.

    \b
      permbn report RUN --measure shd --baseline PGM
      permbn report before after --x n --where network=alarm
    """
    from permbn.runner import folder as files
    from permbn.studies.reporting.comparing import compare, present_sweep

    choices = {name: value for name, value in flags.items() if value not in (None, ())}
    if len(folders) > 1 or output or choices:
        output, summary = compare(folders, output, config_dir, **choices)
    else:
        output, runs = folders[0], files.load(folders, config_dir)
        is_sweep = runs[0].folder != output
        with files.claim(output, "sweep") if is_sweep else nullcontext():
            for run in runs:
                with files.claim(run.folder, "run"):
                    summary = files.present(run)
            if is_sweep:
                summary = present_sweep(runs, output)
    click.echo(f"{summary.rstrip()}\nReport: {output / 'report.md'}")
