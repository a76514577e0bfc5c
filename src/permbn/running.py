"""Running experiments, and reading their folders, from Python."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from permbn.runner import folder as files
from permbn.runner.dry_run import dry_run
from permbn.runner.run import Outcome, check
from permbn.runner.run import run as run_one
from permbn.runner.several import all_rows, write_rows
from permbn.runner.sweep import Sweep, expand, launch
from permbn.studies.reporting.comparing import write_comparison


class FailedTasksWarning(UserWarning):
    """Some of a run's tasks failed, so their rows are missing."""


@dataclass(frozen=True, eq=False)
class Run:
    """The results of a run or a sweep, as `run` and `load_run` return them.

    Attributes:
        folder: where they are stored, with the report and its figures.
        rows: a row for each measurement. Those of a sweep begin with the swept keys.
        tables: the report's tables, by name.

    Example:
        >>> import permbn
        >>> permbn.load_run("results/paper/structure").tables["summary"]  # doctest: +SKIP
    """

    folder: Path
    rows: pd.DataFrame = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(repr=False)


def run(
    *arguments: str | os.PathLike[str],
    config_dir: str | os.PathLike[str] | None = None,
    multirun: bool = False,
) -> Run:
    """Run, resume or extend an experiment, as ``permbn run`` does.

    A failed task gives a warning. ``"dry_run=true"`` prints the plan, and gives no rows.

    Args:
        arguments: ``key=value`` overrides, and the folder of an earlier run to extend that one.
        config_dir: your own configs, and the modules that they name.
        multirun: sweep over comma-separated values, as ``-m`` does.

    Returns:
        A `Run`, with its ``folder``, ``rows`` and ``tables``.

    Example:
        >>> import permbn
        >>> first = permbn.run("experiment=benchmark", "repeats=3")  # doctest: +SKIP
        >>> permbn.run(first.folder, "repeats=20").rows["repeat"].nunique()  # doctest: +SKIP
        20
    """
    own = Path(config_dir).expanduser() if config_dir else None
    folder, outcomes = perform([os.fspath(each) for each in arguments], own, multirun)
    return load_run(folder) if outcomes else Run(folder, pd.DataFrame(), {})


def load_run(folder: str | os.PathLike[str]) -> Run:
    """Read the folder of a run or a sweep. None of its code is run, and nothing is written.

    Args:
        folder: as ``permbn run`` wrote it, in this version or an earlier one.

    Returns:
        A `Run`, with its ``folder``, ``rows`` and ``tables``.

    Example:
        >>> import permbn
        >>> permbn.load_run("results/paper/structure").rows["errors"].mean()  # doctest: +SKIP
    """
    place = Path(folder).expanduser().absolute()
    runs = [files.StoredRun.load(member) for member in files.members(place)]
    for own in runs:
        if failures := own.failures():
            warnings.warn(failure_message(own.folder, failures), FailedTasksWarning, stacklevel=2)
    # Only an empty cell is missing: a name may be NA.
    tables = {
        path.stem: pd.read_csv(path, keep_default_na=False, na_values=[""])
        for path in sorted(place.glob("tables/*.csv"))
        if path.stat().st_size > 1
    }
    return Run(place, runs[0].rows() if runs[0].folder == place else all_rows(runs), tables)


def perform(
    arguments: Sequence[str], config_dir: Path | None, multirun: bool
) -> tuple[Path, list[Outcome]]:
    """Do what ``permbn run`` is asked, and print its summary. A dry run has no outcomes."""
    job = expand(arguments, config_dir, multirun)
    folder, points = (job.folder, job.points) if isinstance(job, Sweep) else (job.output, [job])
    if points[0].dry_run:
        for text in dry_run(points):
            print(text, flush=True)
        return folder, []
    if isinstance(job, Sweep):
        # A mistake in any point is raised before the first one runs.
        for point in points:
            check(point)
        with files.claim(folder, "sweep"):
            outcomes = launch(job)
            runs = [
                files.StoredRun.load(own.output, own.config_dir, trusted=True) for own in points
            ]
            write_rows(runs, folder)
            summary = write_comparison(runs, folder)
    else:
        outcomes = [run_one(job)]
        summary = outcomes[0].summary
    print(f"{summary.rstrip()}\nReport: {folder / 'report.md'}")
    return folder, outcomes


def failure_message(folder: Path, failures: Sequence[dict[str, object]]) -> str:
    return (
        f"{len(failures):,} of the tasks failed; {folder / 'failures.json'} has each, and the "
        f"same command tries them again. The first: {files.describe(failures[0])}"
    )
