"""``permbn report``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from permbn.cli.run import config_dir_option

if TYPE_CHECKING:
    from permbn.runner.folder import StoredRun


@click.command("report")
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Where a comparison goes.  [default: the sweep's folder, or results/runs/comparison]",
)
@config_dir_option
def command(folders: tuple[Path, ...], output: Path | None, config_dir: Path | None) -> None:
    """Redraw a run from its stored rows, or compare runs.

    One run gets its tables, figures and report again. A sweep, or several runs, get one table and
    a figure against the keys that differ.
    """
    from permbn.runner import folder as files
    from permbn.runner.config import RUNS
    from permbn.studies.reporting.comparison import compare_runs

    members = [member for folder in folders for member in files.members(folder)]
    runs = [files.StoredRun.load(member, config_dir) for member in members]
    if len(folders) > 1 or output is not None:
        output = output or RUNS / "comparison"
        with files.claim(output, "comparison"):
            summary = compare_runs(runs, output)
            files.write_manifest(output, compared=[str(member) for member in members])
    elif members == [output := folders[0]]:
        summary = _redraw(runs[0])
    else:
        with files.claim(output, "sweep"):
            for run in runs:
                _redraw(run)
            summary = compare_runs(runs, output)
    click.echo(f"{summary.rstrip()}\nReport: {output / 'report.md'}")


def _redraw(run: "StoredRun") -> str:
    from permbn.runner.folder import claim
    from permbn.runner.presentation import present

    with claim(run.folder, "run"):
        return present(run)
