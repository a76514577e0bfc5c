"""The error for a user's mistake, and the checks that several packages share."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real


class InputError(ValueError):
    """A mistake in a user's data, arguments or config. The message names the cause.

    It is a ``ValueError``. The commands print it without a traceback.

    Example:
        >>> import permbn
        >>> try:
        ...     permbn.sample("asia", 0)
        ... except permbn.InputError as error:
        ...     print(error)
        n must be a whole number of at least 1, not 0.
    """


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a mistyped name: the nearest valid one, then the choices."""
    names = [str(choice) for choice in choices]
    folded = {choice.casefold(): choice for choice in names}
    nearest = get_close_matches(str(name).casefold(), folded, n=1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed(names)}.")


def listed(texts: Iterable[str], limit: int = 40) -> str:
    """The first ``limit`` texts, joined by commas, and how many more there are."""
    texts = list(texts)
    more = f", and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + more


def repeated(values: Sequence[object]) -> list[object]:
    """The values that equal an earlier one."""
    return [value for position, value in enumerate(values) if value in values[:position]]


def require_known(kind: str, names: Iterable[object], choices: Collection[object]) -> None:
    """Refuse the first name that is not among the choices."""
    if strangers := [name for name in names if name not in choices]:
        raise unknown(kind, strangers[0], choices)


def require_integer(name: str, value: object, minimum: int) -> None:
    """Refuse anything but a whole number of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")


def require_probability(name: str, value: object) -> None:
    """Refuse anything outside the open interval (0, 1)."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value!r}.")


def require_number(name: str, value: object, *, zero: bool = False) -> None:
    """Refuse anything but a finite number above 0. With ``zero``, 0 is allowed too."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf or not (zero or value):
        bound = "of at least 0" if zero else "above 0"
        raise InputError(f"{name} must be a number {bound}, not {value!r}.")


def require_jobs(jobs: object) -> None:
    """Refuse a number of workers that is neither positive nor -1, for one per core."""
    if jobs != -1:
        require_integer("jobs", jobs, 1)


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Begin the message of any `InputError` raised inside with ``subject``, such as a file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
