"""Columns that are no variables as they stand: identifiers, free text, dates, spoilt numbers."""

import re
from collections.abc import Mapping, Sequence

from permbn.data.advice import COMMAND_LINE, declaration, option
from permbn.data.cells import Cells
from permbn.data.encoding import MAX_LEVELS
from permbn.errors import InputError, listed

#: Up to this many values that repeat are levels, whatever they look like: three dates, say.
FEW_LEVELS = 20
#: Ages and years may each occur once.
_AGES_AND_YEARS = ((2, 120), (1700, 2100))
ID_NAME = re.compile(r"(?i:(^|[\W_])id($|[\W_]))|[a-z](Id|ID)$")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d{{4}}-[01]\d|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
    rf"|(\d\d?[-. ]+)?{_MONTH}[- ](\d\d?,? )?\d{{2,4}})([ T]\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"-?[$€£¥] ?-?[\d.,' ]+|-?[\d.,' ]*\d ?[^\d.,' ]\D{0,5}")
_PHRASE = re.compile(r"\S+ \S+ .*")
_ROLES = {"time": "of a series", "unit": "from several rows of each subject"}


class Misfit(InputError):
    """Columns that are neither labels nor measurements. ``found`` says what each looks like."""

    def __init__(self, found: Mapping[str, str]) -> None:
        super().__init__(found)
        self.found = found
        first, flag = next(iter(found)), COMMAND_LINE.get()
        # A name with a comma in it needs a flag of its own.
        groups = [",".join(name for name in found if "," not in name)]
        groups = [name for name in [*groups, *(name for name in found if "," in name)] if name]
        self._advice = (
            f"Leave {'them' if len(found) > 1 else 'it'} out"
            f"{' with ' + option('drop', groups) if flag else ''}, or say what a column holds, as "
            f"in {declaration(first, 'numbers')} or {declaration(first, 'labels')}."
        )
        for role, what in (("time", "dates or times"), ("unit", "an identifier")):
            if name := next((name for name in found if found[name] == what), None):
                self._advice += f" To learn a graph {_ROLES[role]}, give {option(role, name)}."

    def __str__(self) -> str:
        named = listed(f"{name!r} ({what})" for name, what in self.found.items())
        return f"Neither labels nor measurements: {named}. {self._advice}"


def repeats(cells: Cells) -> bool:
    """Whether the values repeat enough to be levels. Measurements and identifiers do not."""
    count, rows = len(cells.values), len(cells.array) - cells.gaps
    if count < 10 or count > 0.75 * rows:
        return count < 10
    if cells.words:
        return count <= max(FEW_LEVELS, rows / 2)
    if (cells.values % 1 == 0).all():
        return count <= max(FEW_LEVELS, min(2 * rows**0.5, 100))
    return count <= min(FEW_LEVELS, rows / 2)


def looks_coded(cells: Cells) -> bool:
    """Whether a word such as 11+, or a name such as site_id, shows a few numbers to be codes."""
    hinted = cells.words or ID_NAME.search(cells.name)
    return bool(hinted) and len(cells.values) <= FEW_LEVELS and repeats(cells)


def misfit(whole: Cells, parts: Sequence[Cells], measured: bool) -> str | None:
    """What a column is, if it is neither labels nor a measurement.

    ``whole`` has its cells in all the tables, ``parts`` those in each, and ``measured`` says that
    they read as numbers.
    """
    repeating = repeats(whole) or all(map(repeats, parts))
    if (repeating and len(whole.values) <= FEW_LEVELS) or (measured and (whole.values % 1).any()):
        return None
    # The only numbers that are dates are those like 20240131, and spelling the others takes time.
    if (not measured or (whole.values > 1e7).any()) and _mostly(_DATE, whole.labels[:1000]):
        return "dates or times"
    named = ID_NAME.search(whole.name)
    if measured:
        return "an identifier" if named or any(map(_numbers_rows, parts)) else None
    if _mostly(_WITH_UNIT, whole.labels):
        return f"numbers with a unit, such as {next(filter(_WITH_UNIT.fullmatch, whole.labels))!r}"
    # Negatives in brackets make words of half a column or more.
    if 0 < len(whole.words) < 0.8 * len(whole.labels):
        return f"numbers mixed with text, such as {whole.words[0]!r}"
    if repeating and len(whole.labels) <= MAX_LEVELS and not named:
        return None
    return "free text" if _mostly(_PHRASE, whole.labels) else "an identifier"


def _numbers_rows(cells: Cells) -> bool:
    """Whether whole numbers never repeat, in a range where measurements would."""
    values, n = cells.values, len(cells.array) - cells.gaps
    if n < 10 or len(values) < n:
        return False
    if any(low <= values.min() and values.max() <= high for low, high in _AGES_AND_YEARS):
        return False
    # Of n draws from m values, none repeat with a chance of about exp(-n^2 / 2m): here, 0.001.
    return float(values.max()) - float(values.min()) < max(n, n * n / 14)


def _mostly(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    return sum(bool(pattern.fullmatch(value)) for value in values) > 0.9 * len(values)
