"""The error for a user's mistake, and the checks that several packages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real

MAX_LISTED = 40


class InputError(ValueError):
    """A mistake in a user's data, arguments or config. Commands print it without a traceback."""


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a mistyped name: the nearest valid one, then the choices."""
    names = [str(choice) for choice in choices]
    folded = {choice.casefold(): choice for choice in names}
    nearest = get_close_matches(str(name).casefold(), folded, n=1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(names[:MAX_LISTED]) + (", ..." if len(names) > MAX_LISTED else "")
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed}.")


def require_integer(name: str, value: object, minimum: int) -> None:
    """Refuse anything but a whole number of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")


def require_probability(name: str, value: object) -> None:
    """Refuse anything outside the open interval (0, 1)."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value!r}.")
