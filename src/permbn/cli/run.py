"""``permbn run``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from permbn.cli.compiling import announce_compiling

if TYPE_CHECKING:
    from permbn.runner.config import Config
    from permbn.runner.run import Outcome
    from permbn.runner.sweep import Sweep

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
@announce_compiling()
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
    from permbn.runner.run import run
    from permbn.runner.sweep import Sweep, expand

    job = expand(overrides, config_dir, multirun)
    points = job.points if isinstance(job, Sweep) else [job]
    if points[0].dry_run:
        _list_plans(points)
        return False
    if isinstance(job, Sweep):
        outcomes = _sweep(job)
    else:
        outcomes = [run(job)]
        click.echo(f"{outcomes[0].summary.rstrip()}\nReport: {job.output / 'report.md'}")
    for outcome in outcomes:
        _print_failures(outcome)
    return any(outcome.failures for outcome in outcomes)


def _sweep(sweep: "Sweep") -> list["Outcome"]:
    from permbn.runner.folder import StoredRun, claim
    from permbn.runner.run import check
    from permbn.runner.sweep import launch
    from permbn.studies.reporting.comparison import compare_runs

    for point in sweep.points:
        check(point)
    with claim(sweep.folder, "sweep"):
        outcomes = launch(sweep)
        runs = [StoredRun.load(outcome.folder) for outcome in outcomes]
        click.echo(f"{compare_runs(runs, sweep.folder)}\nReport: {sweep.folder / 'report.md'}")
    return outcomes


def _list_plans(points: list["Config"]) -> None:
    from permbn.runner.config import picked
    from permbn.runner.run import as_yaml, check

    plans = [check(point) for point in points]
    if len(points) == 1:
        click.echo(as_yaml(picked(points[0].settings)))
    for point, plan in zip(points, plans, strict=True):
        click.echo(f"{point.output}: {plan}\n{plan.grid()}")


def _print_failures(outcome: "Outcome") -> None:
    from permbn.runner.presentation import describe

    if outcome.failures:
        click.echo(
            f"Error: {len(outcome.failures):,} of the tasks failed; "
            f"{outcome.folder / 'failures.json'} has each, and the same command tries them again. "
            f"The first: {describe(outcome.failures[0])}",
            err=True,
        )
