"""Refusing a setting that would have no effect.

In `structure` and `meta`, top-level keys set up PC, unless ``learners`` names the methods.
"""

from collections.abc import Mapping
from typing import Any

import yaml

from permbn.errors import InputError
from permbn.runner.config import BUILT_IN

#: The keys that hold for any learner.
_SHARED = ("learners", "networks", "sample_sizes", "repeats")
_SHARED_IN_META = ("collection_sizes", "variants", "collapse_probability")


def refuse_unused(experiment: str, settings: Mapping[str, Any]) -> None:
    """Refuse what differs from the built-in files and yet is not read."""
    group = "test" if settings["learners"] else "learner"
    entries = settings[group].items()
    unused = [f"{group}.{name}" for name, own in entries if _built_in(group, name, own) != own]
    if settings["learners"]:
        defaults = _built_in("experiment", experiment, {})
        for key in sorted(defaults.keys() & settings.keys() - {*_SHARED, *_SHARED_IN_META}):
            by_scale = [scale.get(key) for scale in defaults["scales"].values()]
            # null turns a part off, which it is already.
            unused += [key] * (settings[key] not in (defaults[key], *by_scale, None))
    if unused:
        raise InputError(
            f"{unused[0]} has no effect here. With 'learners=[NAME]', only learner.NAME.KEY sets "
            "up a method. With learners=null, only the other keys do."
        )


def _built_in(group: str, name: str, otherwise: Any) -> Any:
    path = BUILT_IN / group / f"{name}.yaml"
    return yaml.safe_load(path.read_bytes()) if path.exists() else otherwise
