"""Recomputing a sample of a stored run's tasks."""

import random
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from permbn.runner.backends import Local
from permbn.runner.execute import Executor, survey
from permbn.runner.folder import StoredRun, describe_cell
from permbn.runner.identity import provenance
from permbn.runner.store import Store
from permbn.runner.study import Task
from permbn.runner.worker import Failure
from permbn.writing.progress import progress

#: Another processor may round a sum differently.
RELATIVE_TOLERANCE = 1e-9


def verify(run: StoredRun, *, tasks: int, seed: int, jobs: int) -> tuple[bool, str]:
    """Recompute a random sample without the run's store. Say if it matches, and what changed."""
    study, rows, then, now = (
        replace(run, trusted=True).study(),
        run.rows(),
        run.manifest,
        provenance(),
    )
    with TemporaryDirectory() as scratch:
        store = Store(Path(scratch))
        plan = survey(study, store)
        eligible = [position for position, task in enumerate(study.plan()) if task.repeatable]
        chosen = set(random.Random(seed).sample(eligible, min(tasks, len(eligible))))
        sample = [task for position, task in enumerate(study.plan()) if position in chosen]
        with progress(len(sample)) as advance:
            executor = Executor(Local(jobs), store, advance)
            executor.run(sample)
        found = [(task, _difference(task, executor.rows(task), rows)) for task in sample]
    mismatches = [f"Differs: {describe_cell(task.cell)}: {text}" for task, text in found if text]
    changes = [
        *_changes(then.packages, now["packages"]),
        *_changes({"commit": then.commit}, now),
        *_changes(then.inputs, plan.inputs, "checksum of "),
    ]
    if mismatches and then.processor != now["processor"]:
        changes.append(
            f"Changed: processor: {then.processor} in the run, {now['processor']} here. "
            "Processors round differently, and training a classifier magnifies the difference"
        )
    head = (
        f"{run.folder}: {len(sample) - len(mismatches)} of {len(sample)} recomputed tasks match "
        f"({plan.tasks:,} in the run)."
    )
    changes = changes or ["Package versions, commit and inputs are the same."]
    return not mismatches, "\n  ".join([head, *mismatches, *changes])


def _changes(then: Mapping[str, Any], now: Mapping[str, Any], prefix: str = "") -> list[str]:
    return [
        f"Changed: {prefix}{name}: {value} in the run, {now.get(name)} here"
        for name, value in then.items()
        if now.get(name) != value
    ]


def _difference(
    task: Task, fresh: list[dict[str, Any]] | Failure, rows: pd.DataFrame
) -> str | None:
    if isinstance(fresh, Failure):
        return fresh.error
    results = {name for row in fresh for name in row if not name.endswith("seconds")} - {*task.cell}
    if results and results.isdisjoint(rows.columns):
        return f"the stored rows have no column {min(results)}"
    for column, value in task.cell.items():
        if column in rows and isinstance(value, str | int | float):
            rows = rows[rows[column] == value]
    stored = rows.to_dict("records")
    if len(stored) < len(fresh):
        return f"{len(stored)} rows are stored and {len(fresh)} were recomputed"
    # Tasks may share a cell, but the rows of one task are adjacent.
    starts = range(len(stored) - len(fresh) + 1)
    if any(_first_difference(stored[start:], fresh) is None for start in starts):
        return None
    return _first_difference(stored, fresh)


def _first_difference(stored: list[dict[str, Any]], fresh: list[dict[str, Any]]) -> str | None:
    for old, new in zip(stored, fresh, strict=False):
        for column, value in new.items():
            # A study may have gained columns since the run.
            if column in old and not column.endswith("seconds") and not _same(old[column], value):
                return f"{column} is {old[column]} in the run and {value} here"
    return None


def _same(old: Any, new: Any) -> bool:
    if isinstance(new, list | tuple):
        return np.ndim(old) > 0 and len(old) == len(new) and all(map(_same, old, new))
    if np.ndim(old) > 0:
        return False
    if pd.isna(old) or pd.isna(new):
        return bool(pd.isna(old) and pd.isna(new))
    if isinstance(old, float) and isinstance(new, float):
        return bool(np.isclose(old, new, rtol=RELATIVE_TOLERANCE, atol=0))
    return bool(old == new)
