"""From a command line to a checked config, and from that to a study.

Hydra composes the ``key=value`` arguments with the YAML files of ``conf/`` and the user's folder.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf import errors as omega
from pydantic import ConfigDict, TypeAdapter, ValidationError

from permbn.errors import InputError, repeated, require_jobs, require_known, unknown
from permbn.numerics.seeds import derive_seed
from permbn.runner.plugins import locate, make_importable, with_names
from permbn.runner.sources import refresh
from permbn.runner.study import Study

Schema = TypeVar("Schema")
RUNS = Path("results/runs")
#: Keys that say how and where to run, and cannot change a result.
EXECUTION = ("jobs", "backend", "output", "dry_run")
BUILT_IN = Path(str(files("permbn.conf")))
#: A run takes one file from each of these groups.
CHOICES = ("experiment", "scale", "backend")
#: Every file of these groups is composed, as ``test.PGF``, and a list such as ``tests`` picks.
CATALOGUES = ("test", "learner", "network", "dataset", "measure")
#: Keys that only serve to compose a config.
SCAFFOLDING = ("hydra", "scales", "scaled")
#: The experiment that `hydra_session` makes of a run's stored settings.
STORED = "_stored_"

OmegaConf.register_new_resolver("unless", lambda given, own: None if given else own, replace=True)


@dataclass(frozen=True, kw_only=True)
class Config:
    """One run.

    Attributes:
        settings: the study's class under ``study``, and its fields: all that decides results.
        config_dir: the user's folder of configs and modules.
        extends: whether the output holds rows that must be kept.
    """

    settings: dict[str, Any]
    output: Path
    store: Path
    jobs: int
    backend: dict[str, Any]
    dry_run: bool
    config_dir: Path | None
    extends: bool = False


def study_from(settings: Mapping[str, Any], config_dir: Path | None) -> Study:
    """The study that a run's settings describe, whether fresh or stored."""
    make_importable(config_dir)
    refresh()
    schema: type[Study] = locate("study", str(settings.get("study")), Study)
    unread = {"study", *EXECUTION, *SCAFFOLDING, *CATALOGUES} - get_type_hints(schema).keys()
    return instantiate(schema, {key: own for key, own in settings.items() if key not in unread})


def instantiate(schema: type[Schema], settings: Mapping[str, Any]) -> Schema:
    """A dataclass with these fields, converted to their types."""
    require_known("key", settings, get_type_hints(schema))
    # In a tuple, since pydantic takes no options for a bare dataclass.
    options = ConfigDict(coerce_numbers_to_str=True)
    adapter = TypeAdapter(tuple[schema], config=options)  # type: ignore[valid-type]
    try:
        return adapter.validate_python([settings])[0]
    except ValidationError as error:
        fault = error.errors()[0]
    key, value = ".".join(map(str, fault["loc"][1:])), fault["input"]
    if fault["type"] == "list_type" and key in settings and isinstance(value, str | int | float):
        return instantiate(schema, {**settings, key: [value]})  # tests=PGF means tests=[PGF].
    if fault["type"] == "missing":
        raise _lacking(key)
    raise InputError(f"{key}: {fault['msg']}, not {value!r}." if key else fault["ctx"]["error"])


def _lacking(key: object) -> InputError:
    return InputError(f"{key} needs a value: add {key}=VALUE.")


def resolve(composed: DictConfig, overrides: Sequence[Override], config_dir: Path | None) -> Config:
    """Check a composed config against its study's schema."""
    name = composed.hydra.runtime.choices.experiment
    if "study" not in composed:
        raise InputError(
            f"experiment/{name}.yaml must start with '# @package _global_', and name a study "
            "or list another experiment under defaults."
        )
    if name != STORED:
        composed.experiment = name
    kept = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
    if "scales" not in kept:
        kept.scaled = None
    try:
        plain = with_names(OmegaConf.to_container(kept, resolve=True, throw_on_missing=True))
    except omega.MissingMandatoryValue as error:
        raise _lacking(error.full_key) from error
    except omega.OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}.") from error
    settings = {"study": plain["study"], **asdict(study_from(plain, config_dir))}
    for key, values in settings.items():
        if values == []:
            raise InputError(f"{key} is empty: give it at least one value.")
        if isinstance(values, list) and (twice := repeated(values)):
            raise InputError(f"{key} has {twice[0]!r} twice.")
    require_jobs(plain["jobs"])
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
    """The settings with only those catalogue entries that some other setting names."""
    groups = [key for key in CATALOGUES if isinstance(settings.get(key), dict)]
    kept: dict[str, Any] = settings | {group: {} for group in groups}
    while True:
        named = {text.casefold() for text in _texts(kept)}
        wider = kept | {
            group: {key: own for key, own in settings[group].items() if key.casefold() in named}
            for group in groups
        }
        if wider == kept:
            return kept
        kept = wider


def _texts(value: Any) -> Iterator[str]:
    """Every text among nested settings, keys aside."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for own in value.values() if isinstance(value, dict) else value:
            yield from _texts(own)


@cache
def built_in(group: str) -> dict[str, Any]:
    """The contents of a group's files in ``conf/``, by name."""
    paths = sorted(BUILT_IN.glob(f"{group}/*.yaml"))
    return {path.stem: yaml.safe_load(path.read_bytes()) for path in paths}


def quote(text: object) -> str:
    """``text`` as one literal value of Hydra's grammar."""
    return str(QuotedString(text=str(text), quote=Quote.single).with_quotes())


def parse(argument: str) -> Override:
    """Parse an override, quoting a path that Hydra refuses for its accents or brackets."""
    key, equals, value = argument.partition("=")
    if argument.startswith("-"):
        raise InputError(f"In Python, write config_dir=FOLDER or multirun=True, not {argument!r}.")
    if key in ("hydra.run.dir", "hydra.sweep.dir"):
        raise InputError(f"Name the folder with output={value}, not with {key}.")
    bare = bool(value) and not set(value) & set("{}") and value[0] not in "'\""
    if not bare:
        spellings = [value]
    elif key == "output" and value != "null":
        spellings = [quote(value)]
    elif value[0] + value[-1] == "[]":
        items = (quote(item.strip()) for item in value[1:-1].split(","))
        spellings = [value, f"[{','.join(items)}]"]
    else:
        spellings = [value] if value[0] == "[" else [value, quote(value)]
    for spelling in spellings:
        try:
            return OverridesParser.create().parse_override(key + equals + spelling)
        except HydraException:
            continue
    raise InputError(f"Cannot read {argument!r}. Write a run's folder, key=value or 'key=[a,b]'.")


def spell(override: Override, value: str | None = None) -> str:
    """The override as an argument again, with another value if one is given."""
    return str(override.input_line) if value is None else f"{override.get_key_element()}={value}"


@contextmanager
def hydra_session(config_dir: Path | None, stored: dict[str, Any] | None = None) -> Iterator[None]:
    """Set Hydra up with the catalogues of both folders, and then give the caller's own back.

    A run's ``stored`` settings become an experiment, whose entries stand in for the catalogues'.
    """
    if config_dir is not None:
        _check_folder(config_dir)
    # Hydra takes long over each file, so it reads only the user's.
    catalogues: dict[str, Any] = {"defaults": ["_self_"]}
    for group in CATALOGUES:
        names = [n for n in options(group, config_dir) if n not in (stored or {}).get(group, ())]
        catalogues[group] = {name: own for name, own in built_in(group).items() if name in names}
        catalogues["defaults"] += [
            f"{group}/{name}@{group}.{name}" for name in names if name not in built_in(group)
        ]
    store = ConfigStore.instance()
    theirs, running = store.repo, GlobalHydra.instance().hydra
    store.repo = {name: node for name, node in theirs.items() if name.startswith(("hydra", "_"))}
    GlobalHydra.instance().clear()
    try:
        store.store("catalogues", catalogues)
        store.store(STORED, _literal(stored or {}), "experiment", "_global_")
        with hydra.initialize_config_module("permbn.conf", version_base="1.3", job_name="permbn"):
            yield
    finally:
        store.repo, GlobalHydra.instance().hydra = theirs, running


def _literal(value: Any) -> Any:
    """Escape ``${...}``, so that a stored config cannot call one of OmegaConf's resolvers."""
    if isinstance(value, dict):
        return {key: _literal(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_literal, value)]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def options(group: str, config_dir: Path | None) -> list[str]:
    """The names of a group's files."""
    folders = [BUILT_IN] if config_dir is None else [BUILT_IN, config_dir]
    return sorted(path.stem for folder in folders for path in (folder / group).glob("*.yaml"))


def compose_groups(overrides: Sequence[Override], config_dir: Path | None) -> DictConfig:
    """The unresolved config, Hydra's own part included. Call it inside `hydra_session`."""
    _check_choices(overrides, config_dir)
    arguments = [spell(override) for override in overrides]
    if config_dir is not None:
        arguments.append(f"hydra.searchpath=[{quote(f'file://{config_dir}')}]")
    try:
        return hydra.compose("config", arguments, return_hydra_config=True)
    except (HydraException, omega.OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        cause = error.__context__
        absent = omega.ConfigAttributeError, omega.ConfigKeyError
        if isinstance(cause, absent) and cause.parent_node:
            prefix = str(cause.full_key).removesuffix(str(cause.key))
            keys = (key for key in cause.parent_node if key not in (*SCAFFOLDING, *CATALOGUES))
            raise unknown("key", cause.full_key, (prefix + key for key in keys)) from error
        message = f"{error}" + f": {cause}" * isinstance(cause, omega.OmegaConfBaseException)
        raise InputError(" ".join(message.partition("Config search path")[0].split())) from error


def _check_folder(config_dir: Path) -> None:
    """Refuse the files that Hydra would pass over in silence."""
    if not config_dir.is_dir():
        raise InputError(f"The config folder {config_dir} does not exist.")
    twins = (config_dir / path.relative_to(BUILT_IN) for path in BUILT_IN.rglob("*.yaml"))
    if own := min(filter(Path.exists, twins), default=None):
        raise InputError(f"{own} has the name of a built-in config, which would win. Rename it.")
    paths = (
        path for group in (*CHOICES, *CATALOGUES) for path in config_dir.glob(f"{group}/*.y*ml")
    )
    if odd := [path for path in paths if path.suffix != ".yaml" or "." in path.stem]:
        raise InputError(f"Rename {odd[0]}: it must end in .yaml and have no other dot.")


def _check_choices(overrides: Sequence[Override], config_dir: Path | None) -> None:
    for override in overrides:
        key, value = override.key_or_group, override.value()
        if override.is_sweep_override():
            raise InputError(
                f"{spell(override)} has several values. Add -m to sweep over them, "
                f"or write a list as '{key}=[a,b]'."
            )
        if key in CHOICES and value != STORED:
            require_known(key, [value], options(key, config_dir))
        if key in CATALOGUES and override.package is None:
            raise InputError(f"Unknown key {key!r}. Write '{key}s=[{value}]'.")
    if not any(override.key_or_group == "experiment" for override in overrides):
        choices = ", ".join(options("experiment", config_dir))
        raise InputError(f"Name an experiment with experiment=NAME. Choose from: {choices}.")
