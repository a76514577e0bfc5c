"""Running experiments, and reading their folders, from Python."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

# The runner is imported on first use, since Hydra and matplotlib are slow to load.
if TYPE_CHECKING:
    from permbn.runner.run import Outcome
    from permbn.studies.reporting.comparison import Comparison


class FailedTasksWarning(UserWarning):
    """Some of a run's tasks failed, so their rows are missing."""


@dataclass(frozen=True, eq=False)
class Run:
    """The results of a run or a sweep, as `run` and `load_run` return them."""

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
        An object with the ``folder``; its ``rows``, which in a sweep begin with the swept keys;
        and the report's ``tables``, by name.

    Example:
        >>> import permbn
        >>> grid = "experiment=benchmark", "learners=[pc]", "networks=[asia]", "jobs=1"
        >>> permbn.run(*grid, "repeats=3").rows["repeat"].unique().tolist()
        [0, 1, 2]
    """
    own = Path(config_dir).expanduser() if config_dir else None
    folder, _, outcomes = perform([os.fspath(each) for each in arguments], own, multirun)
    return load_run(folder) if outcomes else Run(folder, pd.DataFrame(), {})


def load_run(folder: str | os.PathLike[str]) -> Run:
    """Read the folder of a run or a sweep. None of its code is run, and nothing is written.

    Args:
        folder: as ``permbn run`` wrote it, in this version or an earlier one.

    Returns:
        An object with the ``folder``; its ``rows``, which in a sweep begin with the swept keys;
        and the report's ``tables``, by name.

    Example:
        >>> import permbn
        >>> grid = "experiment=benchmark", "learners=[pc]", "networks=[asia]", "jobs=1"
        >>> _ = permbn.run(*grid, "output=asia")
        >>> permbn.load_run("asia").rows["n"].unique().tolist()
        [100, 500]
    """
    from permbn.runner.folder import StoredRun, failure_message, members
    from permbn.runner.several import all_rows

    place = Path(folder).expanduser().absolute()
    runs = [StoredRun.load(member) for member in members(place)]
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


def compare_runs(
    runs: Any,
    *,
    measure: str | None = None,
    baseline: str | None = None,
    x: str | None = None,
    lines: str | None = None,
    panels: Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    config_dir: str | os.PathLike[str] | None = None,
) -> "Comparison":
    """Compare the methods of a run, or several runs of one experiment, as ``permbn report`` does.

    A key is a column that names a cell, such as ``network``, ``n`` or ``method``; or ``run``; or a
    setting in which the runs differ. A key that gets no place is averaged over, and the result
    says so.

    Args:
        runs: a run or a sweep, or a list of them: each a folder, or what `run` returns.
        measure: a column of the rows, or a file of ``measure/`` in ``config_dir``.
        baseline: what to subtract: a method, a run, or "KEY=VALUE". By default the first run, or
            a single run's first method.
        x: the key on the x axis.
        lines: the key that has a line for each value.
        panels: the keys that make panels.
        where: for some keys, the value or the list of values to keep.
        config_dir: your own configs and modules.

    Returns:
        A `Comparison`, with the frames ``means`` and ``differences``, and a ``figure`` of each.

    Example:
        >>> import permbn
        >>> grid = ["networks=[asia]", "tests=[AG,PGM]", "sample_sizes=[100]", "jobs=1"]
        >>> run = permbn.run("experiment=structure", *grid)
        >>> found = permbn.compare_runs(run, measure="shd", baseline="PGM")
        >>> found.differences[["method", "repeats", "pairing"]].to_numpy().tolist()
        [['AG', 5, 'paired']]
        >>> found.figure(differences=True).savefig("shd.pdf")
    """
    from permbn.studies.reporting.comparing import compare, load

    given: Any = runs if isinstance(runs, list | tuple) else [runs]
    folders = [each.folder if isinstance(each, Run) else Path(each).expanduser() for each in given]
    stored = load(folders, Path(config_dir).expanduser() if config_dir else None)
    panels = [panels] if isinstance(panels, str) else panels
    return compare(stored, measure, where, baseline=baseline, x=x, lines=lines, panels=panels)


def perform(
    arguments: Sequence[str], config_dir: Path | None, multirun: bool
) -> "tuple[Path, str, list[Outcome]]":
    """Do what ``permbn run`` is asked. Return the folder, its summary and each run's outcome."""
    from permbn.runner.dry_run import dry_run
    from permbn.runner.folder import StoredRun, claim
    from permbn.runner.run import check, run
    from permbn.runner.several import write_rows
    from permbn.runner.sweep import Sweep, expand, launch
    from permbn.studies.reporting.comparing import write_comparison

    job = expand(arguments, config_dir, multirun)
    folder, points = (job.folder, job.points) if isinstance(job, Sweep) else (job.output, [job])
    if points[0].dry_run:
        for text in dry_run(points):
            print(text, flush=True)
        return folder, "", []
    if not isinstance(job, Sweep):
        outcome = run(job)
        return folder, outcome.summary, [outcome]
    # A mistake in any point is raised before the first one runs.
    for point in points:
        check(point)
    with claim(folder, "sweep"):
        outcomes = launch(job)
        runs = [StoredRun.load(own.output, own.config_dir, trusted=True) for own in points]
        write_rows(runs, folder)
        return folder, write_comparison(runs, folder), outcomes
