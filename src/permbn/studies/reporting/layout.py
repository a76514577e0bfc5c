"""Which keys of some runs go on the axis, the lines and the panels, and which are averaged."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from permbn.errors import require_known
from permbn.runner.several import as_text


class Layout(NamedTuple):
    """The keys that name a point, led by the panels'. The baseline is a ``value`` of ``key``."""

    by: list[str]
    x: str
    lines: str
    key: str
    value: Any


def lay_out(
    rows: pd.DataFrame,
    labels: list[str],
    settings: list[str],
    x: str | None = None,
    lines: str | None = None,
    panels: Sequence[str] | None = None,
    baseline: str | None = None,
) -> Layout:
    """Fill in what the user left open. ``settings`` are ``run``, then the keys that differ."""
    panels = [panels] if isinstance(panels, str) else panels
    numeric = rows.select_dtypes("number").columns
    require_known("key", filter(None, [x, lines, *(panels or [])]), [*labels, *settings])
    if rows["run"].drop_duplicates().str.contains("=").all():
        # The points of a sweep go by their keys: first that with most values, or with numbers.
        ranks = {key: (rows[key].nunique(), key in numeric) for key in settings[1:]}
        settings = [*sorted(ranks, key=ranks.__getitem__, reverse=True), "run"]
    # Runs that have no cell in common are parts of one grid.
    rivals = [key for key in settings if splits(rows, key, labels)]
    lines = lines or next((key for key in labels[::-1] if key != x), labels[-1])
    x = x or next((key for key in [*rivals, *labels[1:], *labels] if key != lines), lines)
    key = min(rivals, key=lambda key: key not in (x, lines, *(panels or [])), default=labels[-1])
    value = rows[key].iloc[0]
    if baseline is not None:
        key, value = value_of(rows, settings + labels, baseline)
    by = [*dict.fromkeys([*(labels[:1] if panels is None else panels), x, lines, key])]
    # By default only numbers are averaged over, and nothing if a study gives only its means.
    for other in labels:
        kept = "repeat" not in rows or (panels is None and other not in numeric)
        # Points that would average over different values could not be compared.
        places = [rows[own] for own in by if own not in (x, lines, key)] or (lambda _: 0)
        counts = rows.groupby(by)[other].transform("nunique")
        uneven = (counts < rows.groupby(places)[other].transform("nunique")).any()
        if other not in by and (uneven or (kept and counts.max() > 1)):
            by.append(other)
    for other in rivals if panels is None or "repeat" not in rows else ():
        if splits(rows, other, [*{*by, *labels}]):
            by.append(other)
    return Layout(by, x, lines, key, value)


def splits(rows: pd.DataFrame, key: str, by: list[str]) -> bool:
    """Whether a key has several values within some group."""
    return bool(rows.groupby(by)[key].nunique().max() > 1)


def value_of(rows: pd.DataFrame, keys: list[str], typed: str) -> tuple[str, Any]:
    """The key and the value that ``KEY=VALUE`` stands for. A name needs no key."""
    pairs = [(key, value) for key in keys for value in rows[key].unique()]
    known = {f"{key}={as_text(value)}": (key, value) for key, value in pairs}
    known = {value: (key, value) for key, value in pairs if isinstance(value, str)} | known
    require_known("value", [typed], known)
    return known[typed]
