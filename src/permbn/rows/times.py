"""A column of times, as users spell them, as numbers."""

import re
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd

from permbn.data.cells import Cells, number
from permbn.errors import InputError
from permbn.numerics.arrays import Floats

_DATES = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m", "%m %Y", ""),
    *("%d %b %Y", "%b %d %Y", "%d %b %y", "%Y %b %d", "%b %Y", "%Y %b", "%b %y", "%b"),
    "%G w %V %u",
)
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S %f", "%I:%M %p", "%I:%M:%S %p")
_PACKED = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)?")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_COUNTED = re.compile(r"(\D*?)((?:(?<![a-z])-)?\d+)(\D*)")


def read_times(column: pd.Series) -> tuple[list[Floats], bool]:
    """Each row's time, in every way that the column can be read, and whether those count days."""
    name = str(column.name)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if gaps := (cells := Cells(name, column)).gaps:
        raise InputError(f"{gaps:,} row(s) have no time in column {name!r}. Leave them out.")
    if column.dtype.kind in "mM":
        return [_days(column)], True
    texts = pd.Series(cells.labels)
    readings, dated = [cells.values], False
    if cells.words or texts.str.fullmatch(_PACKED).all():
        readings, dated = _dates(texts), True
    if not readings:
        readings, dated = _counted(cells), False
    return [own[cells.positions] for own in readings], dated


def _dates(texts: pd.Series) -> list[Floats]:
    """1/2/2017 may have the day or the month first. One form must fit every date."""
    with suppress(ValueError):
        if texts.str.match(r"\d{4}-\d\d-\d\d").all():
            return [_days(pd.to_datetime(texts, format="ISO8601", utc=True))]
    plain, readings = texts.map(_plain), []
    clocks = _CLOCKS if ":" in plain[0] else [""]
    for form in filter(str.strip, map(" ".join, product(_DATES, clocks))):
        with suppress(ValueError):
            for some in plain[:1], plain:
                dates = pd.to_datetime(some, format=form.strip())
            readings += [_days(dates)] * bool(dates.notna().all())
    return [*np.unique(readings, axis=0)] if readings else []


def _plain(text: str) -> str:
    """A date as numbers and short names of months, with spaces between them."""
    if packed := _PACKED.fullmatch(text):
        return " ".join(filter(None, packed.groups()))
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", _WEEKDAY.sub("", text.lower()))
    text = re.sub(r"q([1-4])", lambda quarter: f" {3 * int(quarter[1])} ", text)
    text = re.sub(r"(?<=\d)m(?=\d)", " ", re.sub(r"w(\d\d?)$", r"w \1 1", text))
    return " ".join(
        word[:3] if word.isalpha() else word for word in re.findall(r"[\d:]+|[a-z]+", text)
    )


def _days(dates: pd.Series) -> Floats:
    origin = pd.Timestamp(0, tz=dates.dt.tz) if dates.dtype.kind == "M" else pd.Timedelta(0)
    return np.asarray((dates - origin) / pd.Timedelta(days=1), float)


def _counted(cells: Cells) -> list[Floats]:
    """The places of ordered labels, or the numbers of labels such as "wave 3"."""
    if cells.categorical and cells.array.ordered:
        return [np.arange(len(cells.labels), dtype=float)]
    parts = [found.groups() for text in cells.labels if (found := _COUNTED.fullmatch(text.lower()))]
    if len(parts) == len(cells.labels) and len({(own[0], own[2]) for own in parts}) == 1:
        return [np.array([number(own[1]) for own in parts])]
    odd = next((text for text in cells.words[:1000] if not _dates(pd.Series([text]))), None)
    fault = f"holds {odd!r}, which is no time" if odd else "spells its dates in several ways"
    raise InputError(
        f"Column {cells.name!r} {fault}. Give numbers, dates in one form such as 2024-01-31, "
        "or ordered labels."
    )
