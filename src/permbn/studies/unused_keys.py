"""Refusing a setting that would have no effect.

In `structure` and `meta`, top-level keys set up PC, unless ``learners`` names the methods.
"""

from collections.abc import Mapping
from typing import Any

import yaml

from permbn.errors import InputError
from permbn.runner.config import BUILT_IN

#: The settings of the learner pc that stand in for top-level keys.
_OF_PC = {
    **{key: key for key in ("alpha", "power_threshold", "max_depth", "merge_copies", "combine")},
    "tests": "test",
    "stratified_tests": "combine",
    "sweep_thresholds": "power_threshold",
    "comparison_thresholds": "power_threshold",
}
#: Keys of the parts that run only without ``learners``.
_OF_PARTS = (
    "sweep_sizes", "sweep_repeats", "mixed_size",
    "comparison_baseline", "comparison_datasets", "comparison_size",
)  # fmt: skip


def refuse_unused(experiment: str, settings: Mapping[str, Any]) -> None:
    """Refuse what differs from the built-in files and yet is not read."""
    if not settings["learners"]:
        if label := _edited("learner", settings):
            raise InputError(
                f"learner.{label} has no effect without learners: add 'learners=[{label}]'."
            )
        return
    if label := _edited("test", settings):
        raise InputError(
            f"test.{label} has no effect when learners is set: learner.pc.test names a built-in "
            "test with its default settings. Leave out learners to change them."
        )
    defaults = _built_in("experiment", experiment)
    for key in filter(defaults.__contains__, (*_OF_PC, *_OF_PARTS)):
        by_scale = [scale.get(key) for scale in defaults["scales"].values()]
        # null turns a part off, which it is already.
        if settings[key] not in (defaults[key], *by_scale, None):
            remedy = (
                f"Use learner.pc.{_OF_PC[key]}, or the key of another learner."
                if key in _OF_PC
                else "Its part of the experiment runs only with learners=null."
            )
            raise InputError(f"{key} has no effect when learners is set. {remedy}")


def _edited(group: str, settings: Mapping[str, Any]) -> str | None:
    """The first of a group's built-in definitions that the config changes."""
    entries = settings[group].items()
    return next((name for name, own in entries if _built_in(group, name) not in (own, None)), None)


def _built_in(group: str, name: str) -> Any:
    path = BUILT_IN / group / f"{name}.yaml"
    return yaml.safe_load(path.read_bytes()) if path.exists() else None
