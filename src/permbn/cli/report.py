"""``permbn report``."""

from contextlib import nullcontext
from pathlib import Path

import click

from permbn.cli.run import config_dir_option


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
    else:
        output = folders[0]
        is_sweep = members != [output]
        with files.claim(output, "sweep") if is_sweep else nullcontext():
            for run in runs:
                with files.claim(run.folder, "run"):
                    summary = files.present(run)
            if is_sweep:
                summary = compare_runs(runs, output)
    click.echo(f"{summary.rstrip()}\nReport: {output / 'report.md'}")
