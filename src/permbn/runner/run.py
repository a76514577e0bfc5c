"""One run from end to end: plan, compute what is missing, gather the rows, present them."""

import json
import sys
import time
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from threading import Timer
from typing import Any

import pandas as pd
import yaml

from permbn.errors import InputError
from permbn.runner import folder as files
from permbn.runner.backends import Backend, Local
from permbn.runner.config import Config, make_study, picked
from permbn.runner.execute import Executor, Survey, survey
from permbn.runner.identity import provenance
from permbn.runner.store import Store
from permbn.runner.study import Study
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
        rows, failures = _gather(study, compute(study, plan, backend, store))
        store.tidy(before=start)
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
        stored = replace(files.StoredRun.load(config.output), trusted=True)
        return Outcome(config.output, files.present(stored), failures)


def compute(study: Study, plan: Survey, backend: Backend, store: Store) -> Executor:
    """Run the plan's missing tasks."""
    # The driver cannot tell when workers are compiling, so it explains a slow start after a while.
    message = "No task has finished yet. On first use, workers compile their code, and save it."
    timer = Timer(PATIENCE_SECONDS, lambda: executor.finished or print(message, file=sys.stderr))
    with progress(plan.missing) as advance, ExitStack() as stack:
        executor = Executor(backend, store, advance)
        stack.callback(timer.cancel)
        if backend.workers > 1:
            timer.start()
        executor.run(study.plan() if plan.missing else ())
    return executor


def _gather(study: Study, executor: Executor) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """The rows of this plan's tasks and no others, and the tasks that failed."""
    pieces, rows, failures = [], [], []
    for task in study.plan():
        if isinstance(own := executor.rows(task), Failure):
            failures.append({"cell": dict(task.cell), **asdict(own)})
        else:
            rows += own
        # In pieces, because a row takes far more memory as a dictionary.
        if len(rows) >= ROWS_PER_PIECE:
            pieces.append(pd.DataFrame(rows))
            rows.clear()
    return pd.concat([*pieces, pd.DataFrame(rows)], ignore_index=True), failures


def _write_records(config: Config, rows: pd.DataFrame, failures: list[dict[str, Any]]) -> None:
    folder = config.output
    with atomic_path(folder / "raw.parquet") as scratch:
        files.write_parquet(rows, scratch)
        # Until the manifest says otherwise, nothing reads these files as belonging together.
        files.write_manifest(folder, finished=False)
        files.remove_presentation(folder)
        (folder / "failures.json").unlink(missing_ok=True)
    stored = {**picked(config.settings), "jobs": config.jobs, "backend": config.backend}
    write_text(as_yaml(stored), folder / "config.yaml")
    if failures:
        write_text(json.dumps(failures, indent=2, default=str), folder / "failures.json")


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
