"""``permbn run``."""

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
@click.argument("overrides", nargs=-1, metavar="[FOLDER] KEY=VALUE...")
@click.option("--multirun", "-m", is_flag=True, help="Sweep over comma-separated values.")
@config_dir_option
def command(overrides: tuple[str, ...], multirun: bool, config_dir: Path | None) -> None:
    """Run an experiment, or resume or extend the run in FOLDER.

    The arguments are Hydra overrides. Add dry_run=true to see an experiment's keys, plan and time.

    \b
      permbn run experiment=structure scale=quick
      permbn run experiment=structure 'tests=[AG,PGF]' repeats=3 jobs=2 output=DIR
      permbn run -m experiment=structure alpha=0.01,0.05
      permbn run DIR repeats=20
    """
    try:
        from permbn.runner.folder import failure_messages, load
        from permbn.running import perform

        folder, summary = perform(overrides, config_dir, multirun)
    except KeyboardInterrupt:
        message = "Interrupted. Finished tasks are stored: run the same command again to resume."
        click.echo(f"\n{message}", err=True)
        raise SystemExit(INTERRUPTED) from None
    if summary is not None:
        click.echo(f"{summary.rstrip()}\nReport: {folder / 'report.md'}")
        if messages := failure_messages(load([folder], None)):
            raise click.ClickException("\n".join(messages))
