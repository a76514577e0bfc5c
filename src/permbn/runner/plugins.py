"""Turning the names in a config into classes and objects."""

import pkgutil
import runpy
import sys
from pathlib import Path
from typing import Any

from permbn.errors import InputError, unknown

#: The classes that a config names without a path, so that they can move, and their modules.
CLASSES = {
    "Benchmark": "studies.benchmark.study",
    "Classification": "studies.classification.study",
    "Independence": "studies.independence.study",
    "Meta": "studies.meta.study",
    "Structure": "studies.structure.study",
    "LinearNetwork": "evaluation.linear_networks",
    "MixedNetwork": "evaluation.mixed_networks",
    "RandomNetwork": "evaluation.random_networks",
    "BnlearnGreedy": "learners.peers.bnlearn",
    "BnlearnPC": "learners.peers.bnlearn",
    "CausalLearnPC": "learners.peers.causal_learn",
    "BOSS": "learners.peers.linear",
    "DirectLiNGAM": "learners.peers.linear",
    "FLOP": "learners.peers.linear",
    "PgmpyHillClimbing": "learners.peers.pgmpy",
    "PyagrumMIIC": "learners.peers.pyagrum",
}


def with_names(value: Any) -> Any:
    """A config in which each dotted path of one of `CLASSES` is replaced by its name."""
    if isinstance(value, dict):
        return {key: with_names(own) for key, own in value.items()}
    name = str(value).rpartition(".")[2]
    return name if name in CLASSES and str(value).startswith("permbn.") else value


def make_importable(config_dir: Path | None) -> None:
    """Let a config name the modules in the user's folder."""
    # Last, so that a file there cannot replace a library that permbn has yet to import.
    if config_dir is not None and str(config_dir) not in sys.path:
        sys.path.append(str(config_dir))


def locate(key: str, name: str, base: type = object) -> Any:
    """Import the subclass of ``base`` that the config names under ``key``."""
    path = f"permbn.{CLASSES[name]}.{name}" if name in CLASSES else name
    try:
        target = pkgutil.resolve_name(path)
    except Exception as error:  # Importing a user's module can raise anything.
        raise InputError(f"{key}: cannot load {name}: {type(error).__name__}: {error}") from error
    if not (isinstance(target, type) and issubclass(target, base)):
        raise InputError(f"{key}: {name} must be a subclass of {base.__name__}.")
    return target


def build(key: str, definition: object, base: type = object) -> Any:
    """Call a definition's ``_target_`` with its other entries."""
    if not isinstance(definition, dict) or "_target_" not in definition:
        raise InputError(f"{key} needs a _target_, the dotted name of its class.")
    parameters = dict(definition)
    target = locate(key, str(parameters.pop("_target_")), base)
    try:
        return target(**parameters)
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
