"""``permbn verify``."""

from pathlib import Path

import click

from permbn.cli.run import config_dir_option


@click.command("verify", context_settings={"show_default": True})
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--tasks", type=click.IntRange(min=1), default=10, help="How many tasks to recompute."
)
@click.option("--seed", default=0, help="Picks the tasks to recompute.")
@click.option("--jobs", type=click.IntRange(min=1), default=1, help="Worker processes.")
@config_dir_option
def command(folder: Path, tasks: int, seed: int, jobs: int, config_dir: Path | None) -> None:
    """Recompute a sample of a run's tasks, and compare.

    The exit status is 1 if any differs from the stored rows. For a sweep, each point is checked.
    This runs the plug-ins that the folder names, so use it on runs that you trust.
    """
    from permbn.runner.folder import load
    from permbn.runner.verify import verify

    failed = False
    for run in load([folder], config_dir):
        matches, text = verify(run, tasks=tasks, seed=seed, jobs=jobs)
        click.echo(text)
        failed |= not matches
    if failed:
        raise SystemExit(1)
