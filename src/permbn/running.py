"""Running experiments, and reading their folders, from Python.

The runner is imported on first use, since Hydra and matplotlib are slow to load.
"""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

Place = str | os.PathLike[str]


class FailedTasksWarning(UserWarning):
    """Some of a run's tasks failed, so their rows are missing."""


@dataclass(frozen=True, eq=False)
class Run:
    """The results of a run or a sweep, as `run`, `load_run` and `compare_runs` return them."""

    folder: Path
    rows: pd.DataFrame = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(repr=False)


def run(*arguments: Place, config_dir: Place | None = None, multirun: bool = False) -> Run:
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
    folder, summary = perform([os.fspath(own) for own in arguments], _path(config_dir), multirun)
    return Run(folder, pd.DataFrame(), {}) if summary is None else load_run(folder)


def load_run(folder: Place) -> Run:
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
    place = Path(folder).expanduser().absolute()
    return _results(place, [place])


def compare_runs(*runs: Run | Place, output: Place | None = None, **flags: Any) -> Run:
    """Compare the methods of a run, or several runs, as ``permbn report`` does.

    Args:
        runs: runs or sweeps, each as a folder or as what `run` returns.
        output: the folder for the report, its tables and its figures.
        flags: those of the command: ``measure``, ``baseline``, ``x``, ``lines``, ``config_dir``,
            and the lists ``panels`` and ``where``, as in ``where=["n=100"]``.

    Returns:
        As `run`. The table ``comparison`` has each point's mean, and ``differences`` its difference
        from the baseline, both with 95% intervals from ``low`` to ``high``.

    Example:
        >>> import permbn
        >>> grid = ["networks=[asia]", "tests=[AG,PGM]", "sample_sizes=[100]", "jobs=1"]
        >>> run = permbn.run("experiment=structure", *grid)
        >>> found = permbn.compare_runs(run, measure="shd", baseline="PGM")
        >>> found.tables["differences"][["method", "repeats", "pairing"]].to_numpy().tolist()
        [['AG', 5, 'paired']]
    """
    from permbn.studies.reporting.comparing import compare

    folders = [Path(each.folder if isinstance(each, Run) else each).expanduser() for each in runs]
    place, _ = compare(folders, _path(output), _path(flags.pop("config_dir", None)), **flags)
    return _results(place.absolute(), folders)


def _path(place: Place | None) -> Path | None:
    return Path(place).expanduser() if place else None


def _results(place: Path, folders: list[Path]) -> Run:
    from permbn.runner.folder import failure_messages, load
    from permbn.runner.several import side_by_side

    runs = load(folders, None)
    for message in failure_messages(runs):
        warnings.warn(message, FailedTasksWarning, stacklevel=3)
    # Only an empty cell is missing: a name may be NA.
    tables = {
        path.stem: pd.read_csv(path, keep_default_na=False, na_values=[""])
        for path in sorted(place.glob("tables/*.csv"))
        if path.stat().st_size > 1
    }
    rows = [own.rows() for own in runs]
    return Run(place, rows[0] if runs[0].folder == place else side_by_side(runs, rows), tables)


def perform(arguments: Sequence[str], own: Path | None, multirun: bool) -> tuple[Path, str | None]:
    """Do what ``permbn run`` is asked. Return the folder and, unless it is a dry run, a summary."""
    from permbn.runner.dry_run import dry_run
    from permbn.runner.folder import claim, load
    from permbn.runner.run import check, run
    from permbn.runner.sweep import Sweep, expand, launch

    job = expand(arguments, own, multirun)
    folder, points = (job.folder, job.points) if isinstance(job, Sweep) else (job.output, [job])
    if points[0].dry_run:
        for text in dry_run(points):
            print(text, flush=True)
        return folder, None
    if not isinstance(job, Sweep):
        return folder, run(job)
    from permbn.studies.reporting.comparing import present_sweep

    # A mistake in any point is raised before the first one runs.
    for point in points:
        check(point)
    with claim(folder, "sweep"):
        launch(job)
        runs = [replace(point, trusted=True) for point in load([folder], points[0].config_dir)]
        return folder, present_sweep(runs, folder)
