"""From a command line to a checked config, and from that to a study."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, cast, get_origin, get_type_hints

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from permbn.errors import InputError, repeated, require_integer, unknown
from permbn.runner.groups import CATALOGUES, SCAFFOLDING, compose_groups, hydra_session
from permbn.runner.overrides import parse, spell
from permbn.runner.plugins import locate, make_importable
from permbn.runner.study import Study
from permbn.seeds import derive_seed

RUNS = Path("results/runs")
#: Keys that say how and where to run, and cannot change a result.
EXECUTION = ("jobs", "backend", "output", "dry_run")


@dataclass(frozen=True, kw_only=True)
class Config:
    """One run.

    Attributes:
        settings: the study's dotted name under ``study``, and its fields: all that decides results.
        config_dir: the user's folder of configs and modules.
    """

    settings: dict[str, Any]
    output: Path
    store: Path
    jobs: int
    backend: dict[str, Any]
    dry_run: bool
    config_dir: Path | None


def compose(arguments: Sequence[str], config_dir: Path | None = None) -> Config:
    """The run that these arguments of ``permbn run`` describe."""
    config_dir = config_dir and config_dir.resolve()
    overrides = [parse(argument) for argument in arguments]
    with hydra_session(config_dir):
        return resolve(compose_groups(overrides, config_dir), overrides, config_dir)


def make_study(config: Config) -> Study:
    """The study of a run."""
    return study_from(config.settings, config.config_dir)


def study_from(settings: dict[str, Any], config_dir: Path | None) -> Study:
    """The study that a run's settings describe, whether fresh or stored."""
    schema = _schema(settings, config_dir)
    return cast(Study, OmegaConf.to_object(_typed(schema, settings)))


def resolve(composed: DictConfig, overrides: Sequence[Override], config_dir: Path | None) -> Config:
    """Check a composed config against its study's schema."""
    name = composed.hydra.runtime.choices.experiment
    if "study" not in composed:
        raise InputError(
            f"experiment/{name}.yaml must start with '# @package _global_', and name a study "
            "or list another experiment under defaults."
        )
    composed.experiment = name
    with _one_line():
        kept = OmegaConf.masked_copy(composed, [str(k) for k in composed if k != "hydra"])
        if "scales" not in kept:
            kept.scaled = None
        plain = cast(
            dict[str, Any], OmegaConf.to_container(kept, resolve=True, throw_on_missing=True)
        )
    schema = _schema(plain, config_dir)
    declared = {field.name for field in fields(schema)}
    spent = {*EXECUTION, *SCAFFOLDING, *CATALOGUES} - declared
    typed = _typed(schema, {key: value for key, value in plain.items() if key not in spent})
    settings = {"study": plain["study"], **cast(dict[str, Any], OmegaConf.to_container(typed))}
    _check_lists(settings)
    if plain["jobs"] != -1:
        require_integer("jobs", plain["jobs"], 1)
    if not isinstance(plain["dry_run"], bool):
        raise InputError(f"dry_run must be true or false, not {plain['dry_run']!r}.")
    output = Path(str(plain["output"])).expanduser() if plain["output"] else None
    return Config(
        settings=settings,
        output=output or default_folder(f"{name}-{settings['scale']}", overrides),
        # Runs in default folders share a store, so a wider grid finds what a narrower one did.
        store=(output or RUNS) / "store",
        jobs=plain["jobs"],
        backend=plain["backend"],
        dry_run=plain["dry_run"],
        config_dir=config_dir,
    )


def default_folder(stem: str, overrides: Sequence[Override]) -> Path:
    """A folder that is the same for the same command, and differs when the results may."""
    named = (*EXECUTION, "experiment", "scale", "hydra")
    others = sorted(
        spell(override)
        for override in overrides
        if override.is_sweep_override()
        or not (override.is_hydra_override() or override.key_or_group.split(".")[0] in named)
    )
    return RUNS / (f"{stem}-{derive_seed(others) % 16**8:08x}" if others else stem)


def picked(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings without the catalogue entries that the run does not use."""
    trimmed = dict(settings)
    for group in CATALOGUES:
        # Without a list of learners, an experiment uses none of their definitions.
        if group in settings and ((names := settings.get(f"{group}s")) or group == "learner"):
            folded = {str(name).casefold() for name in names or ()}
            entries = settings[group].items()
            trimmed[group] = {key: entry for key, entry in entries if key.casefold() in folded}
    return trimmed


def _schema(settings: dict[str, Any], config_dir: Path | None) -> type[Study]:
    make_importable(config_dir)
    return cast(type[Study], locate("study", settings.get("study"), Study))


def _typed(schema: type[Study], settings: dict[str, Any]) -> DictConfig:
    types = get_type_hints(schema)
    typed: DictConfig = OmegaConf.structured(schema)
    for key, value in settings.items():
        if key == "study":
            continue
        if key not in types:
            raise unknown("key", key, types)
        if get_origin(types[key]) is list and isinstance(value, str | int | float):
            value = [value]  # tests=PGF can only mean tests=[PGF].
        with _one_line(key):
            typed[key] = value
    if absent := sorted(OmegaConf.missing_keys(typed)):
        raise InputError(f"{absent[0]} needs a value: add {absent[0]}=VALUE.")
    return typed


def _check_lists(settings: dict[str, Any]) -> None:
    for key, values in settings.items():
        if values == []:
            raise InputError(f"{key} is empty: give it at least one value.")
        if isinstance(values, list) and (twice := repeated(values)):
            raise InputError(f"{key} has {twice[0]!r} twice.")


@contextmanager
def _one_line(key: str | None = None) -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise InputError(f"{error.full_key} needs a value: add {error.full_key}=VALUE.") from error
    except OmegaConfBaseException as error:
        raise InputError(f"{key or error.full_key}: {str(error).splitlines()[0]}.") from error
