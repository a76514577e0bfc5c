"""Recomputing a sample of a stored run's tasks."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from permbn.runner.backends import Local
from permbn.runner.config import study_from
from permbn.runner.execute import Executor
from permbn.runner.folder import FORMAT, StoredRun
from permbn.runner.origin import provenance
from permbn.runner.plan import Plan, describe_cell, survey
from permbn.runner.store import Store
from permbn.runner.study import Task
from permbn.runner.worker import Failure

#: Another processor may round a sum differently.
RELATIVE_TOLERANCE = 1e-9
Rows = Sequence[Mapping[Any, Any]]


def verify(run: StoredRun, *, tasks: int, seed: int, jobs: int) -> tuple[bool, str]:
    """Recompute a random sample without the run's store. Say if it matches, and what changed."""
    rows, older = run.rows(), run.manifest.format < FORMAT.version
    with TemporaryDirectory() as scratch:
        plan = survey(study_from(run.settings, run.plugin_folder()), store := Store(Path(scratch)))
        # An older folder's rows name no task, so tasks that share a cell are compared as one.
        units: dict[str, list[Task]] = defaultdict(list)
        for name, task in plan.named.items():
            units[describe_cell(task.cell) if older else name].append(task)
        eligible = [name for name, own in units.items() if all(task.repeatable for task in own)]
        sample = random.Random(seed).sample(eligible, min(tasks, len(eligible)))
        chosen = [task for name in sample for task in units[name]]
        (executor := Executor(chosen, Local(jobs, plan.plugins), store)).run()
        fresh = {name: [*map(executor.rows, units[name])] for name in sample}
    names = _cells_of(rows, plan) if older else rows.pop("task") if len(rows) else pd.Series()
    faults, added = {}, set[str]()
    for name, results in fresh.items():
        failures = [own.error for own in results if isinstance(own, Failure)]
        new = [row for own in results if not isinstance(own, Failure) for row in own]
        # Only a change of format adds columns.
        added |= {column for row in new for column in row if older and column not in rows}
        old = rows[names == name].to_dict("records")
        if fault := failures[0] if failures else _difference(old, new, added):
            faults[name] = f"Differs: {name}: {fault}"
    lines = [*faults.values()]
    if strays := (~names.isin([*units])).sum():
        lines.append(f"Differs: {strays:,} of the rows belong to no task of the run")
    if not sample:
        lines.append("No task can be repeated, so nothing was checked.")
    notes = [f"Not compared, as the run lacks them: {', '.join(sorted(added))}"] if added else []
    notes += [*_changes(run, plan, bool(faults))] or [
        "Package versions, commit, plug-ins and inputs are the same."
    ]
    matching = len(chosen) - sum(len(units[name]) for name in faults)
    head = f"{matching} of {len(chosen)} recomputed tasks match ({len(plan.named):,} in the run)."
    return not lines, "\n  ".join([f"{run.folder}: {head}", *lines, *notes])


def _cells_of(rows: pd.DataFrame, plan: Plan) -> "pd.Series[Any]":
    """For each row, the name of the plan's cell whose values it has."""
    named = {describe_cell(task.cell): task.cell for task in plan.named.values()}
    cells = pd.DataFrame(named.values())
    ours, theirs = (own.reindex(columns=[*cells]).map(_hashable) for own in (rows, cells))
    return ours.astype(object).merge(theirs.astype(object).assign(task=[*named]), "left")["task"]


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if np.ndim(value) else None if pd.isna(value) else value


def _changes(run: StoredRun, plan: Plan, differs: bool) -> Iterator[str]:
    then, now = run.manifest, provenance()
    machine = {**then.packages, "commit": then.commit}
    if differs:  # Processors round differently, and training a classifier magnifies that.
        machine["processor"] = then.processor
    records = ("", machine, now | now["packages"]), ("checksum of ", then.inputs, plan.inputs)
    for prefix, old, new in records:
        for name, value in old.items():
            if new.get(name) != value:
                yield f"Changed: {prefix}{name}: {value} in the run, {new.get(name)} here"
    yield from run.changes()
    if unknown := [own.file for own in plan.plugins if own.file not in then.plugins]:
        yield f"The run has no record of these plug-ins, which may differ: {', '.join(unknown)}"


def _difference(stored: Rows, fresh: Rows, added: set[str]) -> str | None:
    if len(stored) != len(fresh):
        return f"{len(stored)} rows are stored and {len(fresh)} were recomputed"
    for old, new in zip(stored, fresh, strict=True):
        for column in {**new, **old}:
            then, now = old.get(column), new.get(column)
            if not (column in added or column.endswith("seconds") or _same(then, now)):
                return f"{column} is {then!s:.200} in the run and {now!s:.200} here"
    return None


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_same(old.get(key), new.get(key)) for key in old | new)
    if any(lists := [isinstance(own, list | tuple | np.ndarray) for own in (old, new)]):
        return all(lists) and len(old) == len(new) and all(map(_same, old, new))
    if pd.isna(old) or pd.isna(new):
        return bool(pd.isna(old) and pd.isna(new))
    if isinstance(old, float) and isinstance(new, float):
        return bool(np.isclose(old, new, rtol=RELATIVE_TOLERANCE, atol=0))
    return bool(old == new)
