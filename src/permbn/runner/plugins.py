"""Turning the names in a config into classes and objects."""

import pkgutil
import runpy
import sys
from contextlib import suppress
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

from permbn.errors import InputError, unknown
from permbn.runner.sources import hold

#: The classes that a config names without a path, so that they can move, and their modules.
CLASSES = {
    "Benchmark": "studies.benchmark.study",
    "Classification": "studies.classification.study",
    "Independence": "studies.independence.study",
    "Meta": "studies.meta",
    "Structure": "studies.structure",
    "LinearNetwork": "evaluation.linear_networks",
    "MixedNetwork": "evaluation.mixed_networks",
    "RandomNetwork": "evaluation.random_networks",
    "BnlearnGreedy": "learners.peers.bnlearn",
    "BnlearnPC": "learners.peers.bnlearn",
    "CausalLearnPC": "learners.peers.causal_learn",
    "CausalLearnFCI": "learners.peers.causal_learn",
    "BOSS": "learners.peers.linear",
    "DirectLiNGAM": "learners.peers.linear",
    "FLOP": "learners.peers.linear",
    "PgmpyHillClimbing": "learners.peers.pgmpy",
    "PyagrumMIIC": "learners.peers.pyagrum",
}
#: The users' folders that were added to the path, the latest first.
_FOLDERS: list[str] = []


def with_names(value: Any) -> Any:
    """A config in which each dotted path of one of `CLASSES` is replaced by its name."""
    if isinstance(value, dict):
        return {key: with_names(own) for key, own in value.items()}
    name = str(value).rpartition(".")[2]
    return name if name in CLASSES and str(value).startswith("permbn.") else value


def make_importable(config_dir: Path | None) -> None:
    """Let a config name the modules in the user's folder."""
    if config_dir is not None and (str(config_dir) not in sys.path or str(config_dir) in _FOLDERS):
        _FOLDERS[:] = dict.fromkeys([str(config_dir), *_FOLDERS])
        # Last, so that a file there cannot replace a library that permbn has yet to import.
        sys.path[:] = [*(entry for entry in sys.path if entry not in _FOLDERS), *_FOLDERS]


def locate(key: str, name: str, base: type | None = None) -> Any:
    """Import the subclass of ``base``, or else any callable, that the config names at ``key``."""
    path = f"permbn.{CLASSES[name]}.{name}" if name in CLASSES else name
    if path.startswith("__main__"):
        raise InputError(
            f"{key}: {name} has no module, so a run could not record its code. "
            "Move it to a file in your config folder."
        )
    try:
        hold(path.replace(":", "."))
        target = pkgutil.resolve_name(path)
    except Exception as error:  # Importing a user's module can raise anything.
        raise InputError(f"{key}: cannot load {name}: {type(error).__name__}: {error}") from error
    if not callable(target):
        raise InputError(f"{key}: {name} must be a class or a function.")
    if base and not (isinstance(target, type) and issubclass(target, base)):
        raise InputError(f"{key}: {name} must be a subclass of {base.__name__}.")
    # What a factory or a decorator made is known by its maker's name, which would hide its code.
    if "<" in getattr(target, "__qualname__", "<"):
        with suppress(AttributeError):
            target.__module__, _, target.__qualname__ = path.replace(":", ".").rpartition(".")
    return target


def build(key: str, definition: object, base: type | None = None) -> Any:
    """A definition's ``_target_`` with its other entries, which may be definitions too.

    A class gives its instance, and a function a `partial`.
    """
    if not isinstance(definition, dict) or "_target_" not in definition:
        raise InputError(f"{key} needs a _target_, the dotted name of its class.")
    parameters = {
        name: build(f"{key}.{name}", own) if isinstance(own, dict) and "_target_" in own else own
        for name, own in definition.items()
    }
    target = locate(key, str(parameters.pop("_target_")), base)
    try:
        if isinstance(target, type):
            return target(**parameters)
        signature(target).bind_partial(**parameters)  # Refuses an unknown one before any work.
        return partial(target, **parameters)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: {error}") from error


def from_source(path: Path, name: str) -> Any:
    """An instance, with default settings, of a class in a Python file."""
    # As under `python FILE`, the file may import its neighbours.
    make_importable(path.resolve().parent)
    try:
        # Classes from run_path belong to no importable module, so they reach workers by value.
        namespace = runpy.run_path(str(path))
        if name in namespace:
            return namespace[name]()
    except Exception as error:  # Running a user's file can raise anything.
        raise InputError(f"Cannot load {path}:{name}: {type(error).__name__}: {error}") from error
    raise unknown("class", name, [key for key in namespace if isinstance(namespace[key], type)])


def from_config(path: Path, group: str) -> Any:
    """The object that a YAML file defines. Its class may lie beside the file or its group."""
    import yaml

    try:
        definition = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    folder = path.resolve().parent
    make_importable(folder.parent if folder.name == group else folder)
    return build(str(path), with_names(definition))
