"""Markers of missing cells: those that the user gives, and levels that look like one."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from permbn.data.advice import option
from permbn.data.cells import number
from permbn.errors import listed
from permbn.reading.cells import tidy
from permbn.reading.options import ReadOptions

_MARKER = re.compile(
    r"[<(\[*$#]?(n[/.]?a\.?|-?nan|nat|null|nil|missing|blank|empty|undefined)[>)\]*$]?"
    r"|n\.d\.|k\. ?a\.|\\+n|na_\w+_|\.[a-z_]|\.+|\?+"  # Then SQL dumps, R, Stata and SAS.
    r"|#(nv|#+|[¡¿]?[\w/]+[!?])|-?1\.#(ind|inf|qnan)|err:\d+",  # Spreadsheets' errors.
    re.IGNORECASE,
)
_SIGNS = re.compile(r"[-+*_/\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}]+")
# Surveys' codes for no answer, and the ends of the integer types.
_SENTINEL = re.compile(r"-?(9+(\.9+)?|9+[78]|77+|88+|3276[78]|214748364[78])|-[178]|65535")


class Markers:
    """The option ``missing``, whose entries are TEXT for every column or COLUMN=TEXT for one."""

    def __init__(self, options: ReadOptions, names: Collection[str]) -> None:
        self._entries, self._names = options.missing, names
        self._idle = dict.fromkeys(set(options.missing) - {"", *options.optional_missing})
        self._read: set[str] = set()
        #: By column, the text that each of its own entries marks.
        self._own: dict[str, dict[str, str]] = defaultdict(dict)
        for entry in options.missing:
            # A name may hold an equals sign, and so may a marker.
            for sign in re.finditer("=", entry):
                if (name := tidy(entry[: sign.start()])) in names:
                    self._own[name][entry] = tidy(entry[sign.end() :])

    def of(self, name: str) -> tuple[str, ...]:
        """The cells that mean missing in this column."""
        return (*self._entries, *self._own[name].values())

    def record(self, name: str, missing: Iterable[str]) -> None:
        """Remember the cells that were found missing in a column."""
        self._read.add(name)
        found = {_meaning(tidy(cell)) for cell in missing}
        for entry in list(self._idle):
            if found & {_meaning(entry), _meaning(self._own[name].get(entry, entry))}:
                del self._idle[entry]

    def notes(self) -> Iterator[str]:
        """A sentence for each marker that matched no cell, unless its column was not read."""
        owners = {entry: name for name, own in self._own.items() for entry in own}
        for entry in filter(self._idle.__contains__, self._entries):
            if entry not in owners:
                hint = f" There is no column {entry.split('=')[0]!r}." if "=" in entry else ""
                yield f"The marker {entry!r} matches no cell in the columns that were read.{hint}"
            elif owners[entry] in self._read:
                yield f"The marker {entry!r} matches no cell in column {owners[entry]!r}."


def _meaning(text: str) -> str:
    """One spelling for the cells that a marker can match, as -99 matches -99.0."""
    try:
        return repr(float(text.replace(",", ".")))
    except ValueError:
        return text.lower()


def marker_notes(levels: Mapping[str, list[str]]) -> Iterator[str]:
    """A sentence for each level that may stand for a missing cell."""
    holders = defaultdict(list)
    for name, own in levels.items():
        for level in _suspects(own):
            holders[level].append(name)
    for level, names in holders.items():
        subject = f"Column {names[0]!r} holds"
        if len(names) > 1:
            subject = f"Columns {listed(map(repr, names), 5)} hold"
        # repr would double the backslash of \N.
        yield f"{subject} '{level}'. If it means missing, give {option('missing', [level])}."


def _suspects(levels: list[str]) -> Iterator[str]:
    yield from filter(_MARKER.fullmatch, levels)
    # Beside + or **, a sign is a grade.
    signs = list(filter(_SIGNS.fullmatch, levels))
    if len(signs) < len(levels) and "+" not in "".join(signs) and not {"*", "**"} <= set(signs):
        yield from signs
    codes = list(filter(_SENTINEL.fullmatch, levels))
    if not codes and "None" not in levels:
        return
    rest = [number(level) for level in levels if level not in {*codes, "None"}]
    numbers = [value for value in rest if not math.isnan(value)]
    # Beside words, None is an ordinary answer.
    if "None" in levels and 1 < len(rest) == len(numbers):
        yield "None"
    largest = max(map(abs, numbers), default=0)
    for code in codes if len(rest) > 1 else ():
        far = abs(value := float(code)) > max(9, 3 * largest)
        # -1, 0, 1 is a scale.
        if far or (value < 0 <= min(numbers, default=0) and value != -largest):
            yield code
