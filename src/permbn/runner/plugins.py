"""Turning the names in a config into classes and objects."""

import pkgutil
import runpy
import sys
from pathlib import Path
from typing import Any

from permbn.errors import InputError, unknown
from permbn.runner.names import CLASSES, with_names


def make_importable(config_dir: Path | None) -> None:
    """Let a config name the modules in the user's folder."""
    # Last, so that a file there cannot replace a library that permbn has yet to import.
    if config_dir is not None and str(config_dir) not in sys.path:
        sys.path.append(str(config_dir))


def locate(key: str, name: str, base: type | None = None) -> Any:
    """Import the subclass of ``base``, or else any callable, that the config names at ``key``."""
    path = f"permbn.{CLASSES[name]}.{name}" if name in CLASSES else name
    try:
        target = pkgutil.resolve_name(path)
    except Exception as error:  # Importing a user's module can raise anything.
        raise InputError(f"{key}: cannot load {name}: {type(error).__name__}: {error}") from error
    if not callable(target):
        raise InputError(f"{key}: {name} must be a class or a function.")
    if base and not (isinstance(target, type) and issubclass(target, base)):
        raise InputError(f"{key}: {name} must be a subclass of {base.__name__}.")
    return target


def build(key: str, definition: object, base: type | None = None) -> Any:
    """Call a definition's ``_target_`` with its other entries, which may be definitions too."""
    if not isinstance(definition, dict) or "_target_" not in definition:
        raise InputError(f"{key} needs a _target_, the dotted name of its class.")
    parameters = {
        name: build(f"{key}.{name}", own) if isinstance(own, dict) and "_target_" in own else own
        for name, own in definition.items()
    }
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
