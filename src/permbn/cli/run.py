"""``permbn run``."""

from dataclasses import replace
from pathlib import Path

import click

INTERRUPTED = 130

config_dir_option = click.option(
    "--config-dir",
    "-cd",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Your own configs (test/NAME.yaml, experiment/NAME.yaml) and the modules they name.",
)


@click.command("run")
@click.argument("overrides", nargs=-1, metavar="KEY=VALUE...")
@click.option("--multirun", "-m", is_flag=True, help="Sweep over comma-separated values.")
@config_dir_option
def command(overrides: tuple[str, ...], multirun: bool, config_dir: Path | None) -> None:
    """Run an experiment, or resume it.

    The arguments are Hydra overrides. Add dry_run=true to see an experiment's keys and its plan.

    \b
      permbn run experiment=structure scale=quick
      permbn run experiment=structure 'tests=[AG,PGF]' repeats=3 jobs=2 output=DIR
      permbn run -m experiment=structure alpha=0.01,0.05
    """
    try:
        failed = _run(overrides, multirun, config_dir)
    except KeyboardInterrupt:
        message = "Interrupted. Finished tasks are stored: run the same command again to resume."
        click.echo(f"\n{message}", err=True)
        raise SystemExit(INTERRUPTED) from None
    if failed:
        raise SystemExit(1)


def _run(overrides: tuple[str, ...], multirun: bool, config_dir: Path | None) -> bool:
    from permbn.runner.config import picked
    from permbn.runner.folder import StoredRun, claim, describe
    from permbn.runner.run import as_yaml, check, run
    from permbn.runner.several import write_rows
    from permbn.runner.sweep import Sweep, expand, launch
    from permbn.studies.reporting.comparison import compare_runs

    job = expand(overrides, config_dir, multirun)
    points = job.points if isinstance(job, Sweep) else [job]
    # A mistake in any point of a sweep is raised before the first one runs.
    plans = [check(point) for point in points] if points != [job] or points[0].dry_run else []
    if points[0].dry_run:
        if len(points) == 1:
            click.echo(as_yaml(picked(points[0].settings)))
        for point, plan in zip(points, plans, strict=True):
            click.echo(f"{point.output}: {plan}\n{plan.grid()}")
        return False
    if isinstance(job, Sweep):
        with claim(folder := job.folder, "sweep"):
            outcomes = launch(job)
            runs = [replace(StoredRun.load(each.folder), trusted=True) for each in outcomes]
            write_rows(runs, folder)
            summary = compare_runs(runs, folder)
    else:
        outcomes = [run(job)]
        folder, summary = job.output, outcomes[0].summary
    click.echo(f"{summary.rstrip()}\nReport: {folder / 'report.md'}")
    failed = [outcome for outcome in outcomes if outcome.failures]
    for outcome in failed:
        click.echo(
            f"Error: {len(outcome.failures):,} of the tasks failed; "
            f"{outcome.folder / 'failures.json'} has each, and the same command tries them again. "
            f"The first: {describe(outcome.failures[0])}",
            err=True,
        )
    return bool(failed)
