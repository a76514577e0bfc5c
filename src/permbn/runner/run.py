"""One run from end to end: plan, compute what is missing, gather the rows, present them."""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from permbn.errors import InputError
from permbn.runner import folder as files
from permbn.runner.backends import Backend, Local
from permbn.runner.config import Config, make_study, picked
from permbn.runner.execute import Executor, Survey, survey
from permbn.runner.folder import present
from permbn.runner.identity import provenance, task_key
from permbn.runner.store import Store
from permbn.runner.study import Study, Task
from permbn.runner.worker import Failure
from permbn.writing.files import atomic_path, write_text
from permbn.writing.progress import progress

ROWS_PER_PIECE = 20_000
PATIENCE_SECONDS = 10


@dataclass(frozen=True)
class Outcome:
    """What a run leaves: its folder, a few lines for the terminal, and its failed tasks."""

    folder: Path
    summary: str
    failures: list[dict[str, Any]]


def check(config: Config) -> Survey:
    """Raise any mistake in the config or its output folder, without writing or computing."""
    plan = survey(make_study(config), Store(config.store))
    files.check_folder(config.output, "run")
    return plan


def run(config: Config) -> Outcome:
    """Bring the output folder up to date with the config."""
    start, origin = time.time(), provenance()
    study, store = make_study(config), Store(config.store)
    plan = survey(study, store)
    with _backend(config, plan) as backend, files.claim(config.output, "run"):
        print(f"{config.output}: {plan}", file=sys.stderr)
        failures: list[Failure] = []
        rows = gather(_results(study, compute(study, plan, backend, store), failures))
        _write_records(config, rows, failures)
        files.write_manifest(
            config.output,
            finished=True,
            experiment=study.experiment,
            seed=study.seed,
            **origin,
            inputs=plan.inputs,
            config_dir=config.config_dir and str(config.config_dir),
            tasks=plan.tasks,
            reused=plan.tasks - plan.missing,
            failed=len(failures),
            columns=[*map(str, rows.columns)],
            workers=backend.workers,
            seconds=round(time.time() - start, 1),
        )
        del rows  # Presenting reads them back, as `permbn report` does.
        stored = files.StoredRun.load(config.output)
        return Outcome(config.output, present(stored), stored.failures())


def compute(study: Study, plan: Survey, backend: Backend, store: Store) -> Executor:
    """Run the plan's missing tasks."""
    with progress(plan.missing + len(plan.shared)) as step, _explaining(backend, step) as advance:
        executor = Executor(backend, store, advance)
        if plan.missing:
            executor.run(study.plan())
    return executor


def task_rows(task: Task, records: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A task's stored records, each led by the task's cell."""
    return ({**task.cell, **record} for record in records)


def gather(rows: Iterator[dict[str, Any]]) -> pd.DataFrame:
    """One frame, built in pieces because a row takes far more memory as a dictionary."""
    pieces = []
    while piece := list(islice(rows, ROWS_PER_PIECE)):
        pieces.append(pd.DataFrame(piece))
    return pd.concat(pieces, ignore_index=True) if pieces else pd.DataFrame()


@contextmanager
def _explaining(backend: Backend, step: Callable[[], None]) -> Iterator[Callable[[], None]]:
    """Explain a slow start after a while, as the driver cannot tell when workers are compiling."""
    message = "No task has finished yet. On first use, workers compile their code, and save it."
    timer = threading.Timer(PATIENCE_SECONDS, lambda: print(message, file=sys.stderr))

    def advance() -> None:
        timer.cancel()
        step()

    if not (isinstance(backend, Local) and backend.workers == 1):
        timer.start()
    try:
        yield advance
    finally:
        timer.cancel()


def _results(study: Study, executor: Executor, failures: list[Failure]) -> Iterator[dict[str, Any]]:
    """The rows of this plan's tasks and no others. Failed tasks go to ``failures``."""
    for task in study.plan():
        key = task_key(task)
        try:
            yield from task_rows(task, executor.store.get(key))
        except KeyError:
            gone = Failure(
                {}, "Its stored result was deleted, or its input changed, during the run."
            )
            failures.append(replace(executor.failures.get(key, gone), cell=dict(task.cell)))


def _write_records(config: Config, rows: pd.DataFrame, failures: Iterable[Failure]) -> None:
    folder = config.output
    with atomic_path(folder / "raw.parquet") as scratch:
        rows.to_parquet(scratch, index=False, write_page_checksum=True)
        # Until the manifest says otherwise, nothing reads these files as belonging together.
        files.write_manifest(folder, finished=False)
        files.remove_presentation(folder)
        files.remove(folder / "failures.json")
    stored = {**picked(config.settings), "jobs": config.jobs, "backend": config.backend}
    write_text(as_yaml(stored), folder / "config.yaml")
    if records := [asdict(failure) for failure in failures]:
        write_text(json.dumps(records, indent=2, default=str), folder / "failures.json")


def as_yaml(settings: dict[str, Any]) -> str:
    """Settings as ``config.yaml`` shows them."""
    return str(
        yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)
    )


def _backend(config: Config, plan: Survey) -> AbstractContextManager[Backend]:
    if config.backend["name"] == "local":
        return nullcontext(Local(config.jobs))
    if find_spec("distributed") is None:
        raise InputError("backend=dask needs dask: pip install 'dask[distributed]'.")
    from permbn.runner.cluster import collect_plugins, connect

    plugins = collect_plugins(plan.modules, config.config_dir)
    return connect(str(config.backend["address"]), config.backend["timeout"], plugins)
