"""The limits of a config's keys, which stand in their annotations: ``Annotated[int, least(1)]``."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, get_args, get_type_hints

from permbn.errors import require_integer, require_known, require_number

#: Takes a key's name and its value, and raises `InputError`.
Limit = Callable[[str, Any], None]
NOT_NEGATIVE: Limit = partial(require_number, zero=True)


def least(minimum: int) -> Limit:
    return partial(require_integer, minimum=minimum)


def one_of(choices: Collection[str]) -> Limit:
    return lambda name, value: require_known(f"value of {name}", [value], choices)


def check_limits(settings: object) -> None:
    """Apply each field's limits to its value, or to each value of its list."""
    for name, hint in get_type_hints(type(settings), include_extras=True).items():
        for limit in getattr(hint, "__metadata__", ()):
            value = getattr(settings, name)
            if isinstance(value, list) and hint.__origin__ not in (int, float, str):
                for each in value:
                    limit(name, each)
            elif value is not None or type(None) not in get_args(hint.__origin__):
                limit(name, value)
