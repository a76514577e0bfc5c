"""Several runs from one command line, each in a subfolder, on one of Hydra's launchers."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from pathlib import Path

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from permbn.errors import InputError
from permbn.numerics.seeds import derive_seed
from permbn.runner import folder as files
from permbn.runner.config import (
    STORED,
    Config,
    compose_groups,
    default_folder,
    hydra_session,
    parse,
    quote,
    resolve,
    spell,
)
from permbn.runner.run import run
from permbn.runner.several import settings_of

MAX_POINTS = 1000
MAX_NAME = 100


@dataclass(frozen=True)
class Sweep:
    """The points of a sweep, and the launcher's config unless they run here."""

    folder: Path
    points: list[Config]
    master: DictConfig | None


def expand(
    arguments: Sequence[str], config_dir: Path | None = None, multirun: bool = False
) -> Config | Sweep:
    """One run, or a sweep if ``multirun`` or the experiment's file asks for one.

    A run's folder among the arguments stands for all its settings, and so does a sweep's.
    """
    config_dir = config_dir and config_dir.resolve()
    folders = [own for own in arguments if _is_run(own)][:1]
    overrides = [parse(argument) for argument in arguments if argument not in folders]
    if folders:
        return _extend(Path(folders[0]).expanduser().absolute(), overrides, config_dir)
    with hydra_session(config_dir):
        first = [_values(override)[0] for override in overrides] if multirun else overrides
        master = compose_groups(first, config_dir)
        if not multirun and master.hydra.mode != RunMode.MULTIRUN:
            if master.hydra.runtime.choices["hydra/launcher"] != "basic":
                raise InputError("A launcher runs sweeps only: add -m.")
            return resolve(master, overrides, config_dir)
        if master.hydra.runtime.choices["hydra/sweeper"] != "basic":
            raise InputError("A sweep is a grid: only Hydra's basic sweeper is supported.")
        recipe = [
            parse(f"{key}={value}") for key, value in (master.hydra.sweeper.params or {}).items()
        ]
        # A key on the command line replaces the same key in the experiment's file.
        merged = {override.get_key_element(): override for override in (*recipe, *overrides)}
        return _sweep(list(merged.values()), master, config_dir)


def _is_run(argument: str) -> bool:
    # Unlike pathlib, these take any text, however long, and an unknown ~NAME.
    return os.path.isfile(os.path.expanduser(f"{argument}/manifest.json"))  # noqa: PTH111, PTH113


def launch(sweep: Sweep) -> list[str]:
    """Run every point, in a claimed folder. Return their summaries."""
    # Written first, so that a report never mixes in the points of an earlier sweep.
    files.write_manifest(sweep.folder, points=[point.output.name for point in sweep.points])
    files.remove_presentation(sweep.folder)
    (sweep.folder / "raw.parquet").unlink(missing_ok=True)
    if sweep.master is None:
        return [run(point) for point in sweep.points]
    return _launch_elsewhere(sweep, sweep.master)


def _extend(folder: Path, overrides: list[Override], config_dir: Path | None) -> Config | Sweep:
    """The stored run, or each point of the stored sweep, with some keys changed."""
    runs = files.load([folder], config_dir, whole=False)
    fixed = ("experiment", "scale", "output", *settings_of(runs).columns[1:])
    for own in overrides:
        if own.key_or_group in fixed or own.is_hydra_override() or own.is_sweep_override():
            raise InputError(f"{spell(own)} needs a new run: it cannot extend {folder}.")
    points, chosen = [], [parse(f"experiment={STORED}"), *overrides]
    for old in runs:
        with hydra_session(place := old.plugin_folder(), old.settings):
            config = resolve(compose_groups(chosen, place), chosen, place)
        # The points of a sweep, and runs in default folders, have their store beside them.
        stores = [old.folder / "store", old.folder.parent / "store"]
        store = next(filter(Path.is_dir, stores), folder / "store")
        points.append(replace(config, output=old.folder, store=store, extends=True))
    return points[0] if runs[0].folder == folder else Sweep(folder, points, None)


def _values(override: Override) -> list[Override]:
    if not override.is_sweep_override():
        return [override]
    if not override.is_discrete_sweep():
        raise InputError(f"Cannot sweep {spell(override)}: list the values, or use range().")
    try:
        values = dict.fromkeys(islice(override.sweep_string_iterator(), MAX_POINTS + 1))
    except (HydraException, ValueError) as error:  # Such as a range with a step of 0.
        raise InputError(f"Cannot sweep {spell(override)}: {error}.") from error
    if not values:
        raise InputError(f"{spell(override)} has no values.")
    return [parse(spell(override, value)) for value in values]


def _sweep(overrides: list[Override], master: DictConfig, config_dir: Path | None) -> Sweep:
    grid = product(*map(_values, overrides))
    choices = [list(choice) for choice in islice(grid, MAX_POINTS + 1)]
    if len(choices) > MAX_POINTS:
        raise InputError(f"A sweep is limited to {MAX_POINTS:,} points.")
    configs = [
        resolve(compose_groups(choice, config_dir), choice, config_dir) for choice in choices
    ]
    first = configs[0]
    stem = f"{first.settings['experiment']}-{first.settings['scale']}-sweep"
    folder = first.output if master.output else default_folder(stem, overrides)
    swept = [position for position, own in enumerate(overrides) if own.is_sweep_override()]
    names = (_subfolder([spell(choice[at]) for at in swept]) for choice in choices)
    # One store, so that points share the tasks that they have in common.
    points = [replace(own, output=folder / next(names), store=first.store) for own in configs]
    here = master.hydra.runtime.choices["hydra/launcher"] == "basic"
    return Sweep(folder, points, None if here else master)


def _subfolder(swept: list[str]) -> str:
    name = ",".join(swept) or "run"
    safe = re.sub(r"[^\w.,=+-]+", "_", name)[:MAX_NAME]
    return name if safe == name else f"{safe}-{derive_seed(name) % 16**8:08x}"


def _launch_elsewhere(sweep: Sweep, master: DictConfig) -> list[str]:
    from hydra._internal.callbacks import Callbacks

    # Hydra makes a folder per job, and composes each job's config anew.
    logs = str((sweep.folder / "launcher").resolve())
    master.hydra.sweep.dir = logs
    master.hydra.overrides.hydra.append(f"hydra.sweep.dir={quote(logs)}")
    with hydra_session(sweep.points[0].config_dir):
        HydraConfig.instance().set_config(master)
        context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(master))
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=context,
            task_function=partial(_run_job, sweep.points),
            config=master,
        )
        # A job finds its point by its number, so any config that composes will do.
        jobs = [[f"experiment={master.hydra.runtime.choices.experiment}"]] * len(sweep.points)
        try:
            results = launcher.launch(jobs, initial_job_idx=0)
        except RuntimeError as error:
            cause = str(error).strip().partition("\n")[0]
            raise ChildProcessError(
                f"The launcher failed: {cause} Its logs are in {logs}. Finished tasks are stored, "
                "and the same command resumes from them."
            ) from error
    return [result.return_value for result in results]


def _run_job(points: list[Config], _: DictConfig) -> str:
    return run(points[HydraConfig.get().job.num])
