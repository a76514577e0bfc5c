"""Columns that are no variables as they stand: identifiers, free text, dates, spoilt numbers."""

import re
import shlex
from collections.abc import Mapping, Sequence

import pandas as pd

from permbn.data.encoding import MAX_LEVELS
from permbn.data.kinds import is_row_id
from permbn.errors import InputError, listed
from permbn.reading.columns import as_numbers, has_levels, words_in

#: Up to this many values are levels, whatever they look like: the dates of three visits, say.
FEW_LEVELS = 20
_ID_NAME = re.compile(r"(?i:(^|[\W_])id($|[\W_]))|[a-z](Id|ID)$")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d{{4}}-[01]\d|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
    rf"|(\d\d?[-. ]+)?{_MONTH}[- ](\d\d?,? )?\d{{2,4}})([ T]\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"-?[$€£¥] ?-?[\d.,' ]+|-?[\d.,' ]*\d ?[^\d.,' ]\D{0,5}")


def misfit(name: str, parts: Sequence[pd.Series], measured: bool) -> str | None:
    """What a column of text is, if it is neither labels nor a measurement.

    ``parts`` has the column in each file, and ``measured`` says that it reads as numbers.
    """
    whole = pd.concat(parts)
    values = whole.dropna().unique().tolist()
    repeats = has_levels(whole) or all(map(has_levels, parts))
    if repeats and len(values) <= FEW_LEVELS:
        return None
    if _mostly(_DATE, values):
        return "dates or times"
    if measured:
        numbers = [as_numbers(part) for part in parts]
        named = _ID_NAME.search(name) and not any((part % 1 > 0).any() for part in numbers)
        return "an identifier" if named or any(map(is_row_id, numbers)) else None
    if _mostly(_WITH_UNIT, values):
        return f"numbers with a unit, such as {next(filter(_WITH_UNIT.fullmatch, values))!r}"
    # Negatives in brackets make words of half a column or more.
    if (words := words_in(whole)) and len(words) < 0.8 * len(values):
        return f"numbers mixed with text, such as {words[0]!r}"
    if repeats and len(values) <= MAX_LEVELS and not _ID_NAME.search(name):
        return None
    return "free text" if _mostly(re.compile(r"\S+ \S+ .*"), values) else "an identifier"


def refuse_misfits(misfits: Mapping[str, str]) -> None:
    """Name them all at once, with the flag that drops them."""
    if not misfits:
        return
    named = listed(f"{name!r} ({what})" for name, what in misfits.items())
    # A name with a comma in it needs a flag of its own.
    groups = [",".join(name for name in misfits if "," not in name)]
    groups += [name for name in misfits if "," in name]
    flags = " ".join(f"--drop {shlex.quote(group)}" for group in groups if group)
    spoilt = any(what.startswith("numbers") for what in misfits.values())
    raise InputError(
        f"Neither labels nor measurements: {named}. Leave {'them' if len(misfits) > 1 else 'it'} "
        f"out with {flags}, or say what a column holds with --numeric or --categorical."
        + (" For --numeric, first remove the text from the numbers." if spoilt else "")
    )


def _mostly(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    return sum(bool(pattern.fullmatch(value)) for value in values) > 0.9 * len(values)
