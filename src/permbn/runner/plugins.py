"""Turning the dotted names in a config into classes and objects."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from permbn.errors import InputError


def make_importable(config_dir: Path | None) -> None:
    """Let a config name the modules in the user's folder."""
    # Last, so that a file there cannot replace a library that permbn has yet to import.
    if config_dir is not None and str(config_dir) not in sys.path:
        sys.path.append(str(config_dir))


def locate(key: str, name: object, base: type = object) -> Any:
    """Import the subclass of ``base`` that the config names under ``key``."""
    try:
        target = pkgutil.resolve_name(str(name))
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
    target = locate(key, parameters.pop("_target_"), base)
    try:
        return target(**parameters)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: {error}") from error
