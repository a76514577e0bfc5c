"""Turning the dotted names in a config into classes and objects."""

import pkgutil
from typing import Any

from permbn.errors import InputError


def locate(key: str, name: object) -> Any:
    """Import the class that the config names under ``key``."""
    try:
        return pkgutil.resolve_name(str(name))
    except Exception as error:  # Importing a user's module can raise anything.
        raise InputError(f"{key}: cannot load {name}: {type(error).__name__}: {error}") from error


def build(key: str, definition: object) -> Any:
    """Call a definition's ``_target_`` with its other entries."""
    if not isinstance(definition, dict) or "_target_" not in definition:
        raise InputError(f"{key} needs a _target_, the dotted name of its class.")
    parameters = dict(definition)
    target = locate(key, parameters.pop("_target_"))
    try:
        return target(**parameters)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: {error}") from error
