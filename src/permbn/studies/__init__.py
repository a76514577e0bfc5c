"""One package per experiment, and the checks of a config that they share."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any

from permbn.data.dataset import MAX_ROWS, Kind, Kinds
from permbn.errors import InputError, require_integer, unknown
from permbn.independence.base import CITest
from permbn.runner.plugins import build


def load_group(
    group: str, labels: Sequence[str], catalogue: Mapping[str, Any], base: type | None = None
) -> dict[str, Any]:
    """The objects that a config's list picks from the definitions under its key ``group``."""
    if strangers := [label for label in labels if label not in catalogue]:
        error = unknown(group, strangers[0], catalogue)
        raise InputError(f"{error} For a {group} of your own, give its folder as --config-dir.")
    return {label: build(f"{group}.{label}", catalogue[label], base) for label in labels}


def load_tests(labels: Sequence[str], catalogue: Mapping[str, Any]) -> dict[str, CITest]:
    """The test objects for a config's ``tests``, from the definitions under its ``test``."""
    return load_group("test", labels, catalogue, CITest)


def require_discrete(label: str, kinds: Kinds) -> None:
    if kinds is not None and Kind.LABELS not in kinds:
        raise InputError(f"{label} needs continuous data; this experiment's is discrete.")


def require_arguments(key: str, function: Any, *names: str) -> None:
    """Refuse a user's function that cannot be called with these arguments and its file's keys."""
    try:
        signature(function).bind(*names)
    except (TypeError, ValueError) as error:
        wanted = f"a function of ({', '.join(names)}) and of the file's other keys"
        raise InputError(f"{key}: _target_ must be {wanted}: {error}.") from None


def require_size(name: str, size: int, *, times: int = 1) -> None:
    """Refuse a number of rows that is not positive, or too large to draw ``times`` over."""
    require_integer(name, size, 1)
    if size * times > MAX_ROWS:
        raise InputError(f"{name} asks for {size * times:,} rows; the limit is {MAX_ROWS:,}.")
