"""One run from end to end: plan, compute what is missing, gather the rows, present them."""

import hashlib
import json
import shutil
import sys
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict, replace
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from permbn.errors import InputError
from permbn.runner import folder as files
from permbn.runner.backends import Backend, Local
from permbn.runner.config import Config, picked, study_from
from permbn.runner.execute import Executor
from permbn.runner.origin import provenance
from permbn.runner.plan import Plan, survey
from permbn.runner.store import Store
from permbn.runner.worker import Failure
from permbn.writing.files import atomic_path, write_text

ROWS_PER_PIECE = 20_000


def check(config: Config) -> Plan:
    """Raise any mistake in the config or its output folder, without writing or computing."""
    plan = survey(study_from(config.settings, config.config_dir), Store(config.store))
    files.check_folder(config.output, "run")
    return plan


def run(config: Config) -> str:
    """Bring the output folder up to date with the config. Return a few lines for the terminal."""
    start, folder, store = time.time(), config.output, Store(config.store)
    plan = check(config)
    with _backend(config, plan) as backend, files.claim(folder, "run"):
        print(f"{folder}: {plan}", file=sys.stderr)
        manifest = _manifest(config, plan) | {"workers": backend.workers}
        if not (finished := files.read_manifest(folder).get("finished")):
            _write_config(config, plan, manifest)  # So that the folder alone resumes the run.
        rows, failures = _compute(plan, backend, store)
        with atomic_path(folder / "raw.parquet") as scratch:
            files.write_parquet(rows, scratch)
            if config.extends and finished:
                _keep_earlier(folder, rows)
            _write_config(config, plan, manifest)
        if failures:
            write_text(json.dumps(failures, indent=2, default=str), folder / "failures.json")
        manifest |= {"finished": True, "failed": len(failures), "columns": [*map(str, rows)]}
        files.write_manifest(folder, **manifest, seconds=round(time.time() - start, 1))
        del rows  # Presenting reads them back, as `permbn report` does.
        stored = files.StoredRun.load(folder, config.config_dir)
        return files.present(replace(stored, trusted=True))


def _compute(plan: Plan, backend: Backend, store: Store) -> tuple[pd.DataFrame, list[Any]]:
    """The rows of this plan's tasks and no others, and the tasks that failed."""
    (executor := Executor(plan.named.values(), backend, store)).run()
    pieces, rows, failures = [], [], []
    for name, task in plan.named.items():
        if isinstance(own := executor.rows(task), Failure):
            failures.append({"cell": dict(task.cell), **asdict(own)})
        else:
            rows += [{**row, "task": name} for row in own]
        # In pieces, because a row takes far more memory as a dictionary.
        if len(rows) >= ROWS_PER_PIECE:
            pieces.append(pd.DataFrame(rows))
            rows.clear()
    return pd.concat([*pieces, pd.DataFrame(rows)], ignore_index=True), failures


def _manifest(config: Config, plan: Plan) -> dict[str, Any]:
    """That of a run which has yet to finish."""
    # Relative where the output leads back to it, so that a project can be moved or published.
    here, place = Path.cwd(), config.config_dir
    if place and place.is_relative_to(here) and config.output.resolve().is_relative_to(here):
        place = place.relative_to(here)
    return {
        "finished": False,
        **{key: config.settings[key] for key in ("experiment", "seed")},
        **provenance(),
        "inputs": plan.inputs,
        "config_dir": place and str(place),
        "plugins": {own.file: hashlib.sha256(own.content).hexdigest() for own in plan.plugins},
        "tasks": len(plan.named),
        "reused": len(plan.named) - plan.missing,
        "failed": 0,
        "columns": [],
    }


def _write_config(config: Config, plan: Plan, manifest: dict[str, Any]) -> None:
    # Until the manifest says otherwise, nothing reads the folder's files as belonging together.
    files.write_manifest(folder := config.output, **manifest)
    files.remove_presentation(folder)
    (folder / "failures.json").unlink(missing_ok=True)
    stored = {**picked(config.settings), "jobs": config.jobs, "backend": config.backend}
    write_text(as_yaml(stored), folder / "config.yaml")
    for source in plan.plugins:
        source.write(folder / files.COPIES)


def _keep_earlier(folder: Path, rows: pd.DataFrame) -> None:
    """Copy the folder's run to ``earlier/``, unless the new rows hold all of its own."""
    with suppress(InputError, KeyError):
        old = files.StoredRun.load(folder).rows()
        # A row that was computed again has another time, so only a reused one is found.
        columns = ["task", *old.select_dtypes("number")]
        then, now = (pd.util.hash_pandas_object(own[columns], index=False) for own in (old, rows))
        if then.isin(now).all():
            return
    place = next(path for n in count(1) if not (path := folder / f"earlier/{n}").exists())
    place.mkdir(parents=True)
    for path in filter(Path.exists, (folder / name for name in files.NAMES)):
        (shutil.copytree if path.is_dir() else shutil.copy2)(path, place / path.name)
    print(f"Some rows were replaced or dropped. The run as it was is in {place}.", file=sys.stderr)


def as_yaml(settings: dict[str, Any]) -> str:
    """Settings as ``config.yaml`` shows them."""
    return str(
        yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)
    )


def _backend(config: Config, plan: Plan) -> AbstractContextManager[Backend]:
    if config.backend["name"] == "local":
        return nullcontext(Local(config.jobs, plan.plugins))
    if find_spec("distributed") is None:
        raise InputError("backend=dask needs dask: pip install 'dask[distributed]'.")
    from permbn.runner.cluster import connect

    # Other plug-ins are installed on the workers, with any files that they need.
    folder = config.config_dir
    plugins = tuple(own for own in plan.plugins if folder and own.path == folder / own.file)
    return connect(str(config.backend["address"]), config.backend["timeout"], plugins)
