"""Composing the YAML files of ``conf/`` and of the user's folder with Hydra."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from permbn.errors import InputError, unknown
from permbn.runner.overrides import quote, spell

BUILT_IN = Path(str(files("permbn.conf")))
#: A run takes one file from each of these groups.
CHOICES = ("experiment", "scale", "backend")
#: Every file of these groups is composed, as ``test.PGF``, and a list such as ``tests`` picks.
CATALOGUES = ("test", "learner", "network", "dataset")
#: How an experiment's file states its scales. These are spent once the config is resolved.
SCAFFOLDING = ("hydra", "scales", "scaled")


@contextmanager
def hydra_session(config_dir: Path | None) -> Iterator[None]:
    """Set Hydra up with the catalogues of both folders."""
    if config_dir is not None:
        _check_folder(config_dir)
    entries = [
        f"{group}/{name}@{group}.{name}"
        for group in CATALOGUES
        for name in options(group, config_dir)
    ]
    ConfigStore.instance().store(name="catalogues", node={"defaults": entries})
    with hydra.initialize_config_module("permbn.conf", version_base="1.3", job_name="permbn"):
        yield


def options(group: str, config_dir: Path | None) -> list[str]:
    """The names of a group's files."""
    folders = [BUILT_IN] if config_dir is None else [BUILT_IN, config_dir]
    return sorted(path.stem for folder in folders for path in (folder / group).glob("*.yaml"))


def compose_groups(overrides: Sequence[Override], config_dir: Path | None) -> DictConfig:
    """The unresolved config, Hydra's own part included. Call it inside `hydra_session`."""
    _check_choices(overrides, config_dir)
    try:
        return _compose(overrides, config_dir)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        if str(error).startswith("Could not override"):
            _check_keys(overrides, config_dir)
        cause = f": {error.__context__}" if str(error).startswith("Error merging") else ""
        message = f"{error}{cause}".partition("Config search path")[0]
        raise InputError(" ".join(message.split())) from error


def _compose(overrides: Sequence[Override], config_dir: Path | None) -> DictConfig:
    arguments = [spell(override) for override in overrides]
    if config_dir is not None:
        arguments.append(f"hydra.searchpath=[{quote(f'file://{config_dir}')}]")
    return hydra.compose("config", arguments, return_hydra_config=True)


def _check_folder(config_dir: Path) -> None:
    """Refuse the files that Hydra would pass over in silence."""
    if not config_dir.is_dir():
        raise InputError(f"The config folder {config_dir} does not exist.")
    for built_in in sorted(BUILT_IN.rglob("*.yaml")):
        own = config_dir / built_in.relative_to(BUILT_IN)
        if own.exists():
            raise InputError(
                f"{own} has the name of a built-in config, which would win. Rename it."
            )
    for group in (*CHOICES, *CATALOGUES):
        for path in (config_dir / group).glob("*.y*ml"):
            if path.suffix != ".yaml" or "." in path.stem:
                raise InputError(f"Rename {path}: it must end in .yaml and have no other dot.")


def _check_choices(overrides: Sequence[Override], config_dir: Path | None) -> None:
    for override in overrides:
        key, value = override.key_or_group, override.value()
        if override.is_sweep_override():
            raise InputError(
                f"{spell(override)} has several values. Add -m to sweep over them, "
                f"or write a list as '{key}=[a,b]'."
            )
        if key in CHOICES and value not in options(key, config_dir):
            raise unknown(key, value, options(key, config_dir))
        if key in CATALOGUES and override.package is None:
            raise InputError(f"Unknown key {key!r}. Write '{key}s=[{value}]'.")
    if not any(override.key_or_group == "experiment" for override in overrides):
        choices = ", ".join(options("experiment", config_dir))
        raise InputError(f"Name an experiment with experiment=NAME. Choose from: {choices}.")


def _check_keys(overrides: Sequence[Override], config_dir: Path | None) -> None:
    """Name the first key that the config lacks, and the keys that it has in that place."""
    chosen, plain = [], []
    for override in overrides:
        adds = override.is_add() or override.is_force_add()
        if adds or override.key_or_group in CHOICES:
            chosen.append(override)
        elif not override.is_hydra_override():
            plain.append(override)
    config = OmegaConf.to_container(_compose(chosen, config_dir))
    for override in plain:
        node, prefix = config, ""
        for part in override.key_or_group.split("."):
            if not isinstance(node, dict):
                break
            if part not in node:
                keys = (
                    f"{prefix}{key!s}" for key in node if key not in (*SCAFFOLDING, *CATALOGUES)
                )
                raise unknown("key", prefix + part, keys)
            node, prefix = node[part], f"{prefix}{part}."
