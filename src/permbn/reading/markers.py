"""Levels that look like another program's marker of a missing cell."""

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from permbn.data.advice import COMMAND_LINE, option
from permbn.data.cells import number
from permbn.errors import InputError, listed
from permbn.reading.formats import Source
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
_ABBREVIATION = re.compile(r"(?!(TRUE|FALSE|YES|NO|LOW|HIGH|MALE)$)[A-Z]{2,5}")
_BARE_NA = re.compile(r"(?m)(^|[,;\t ])NA($|[,;\t ])")
_PLACE = re.compile("region|continent|market|territory", re.IGNORECASE)
#: NA is a gap if more columns than this hold it, as in a table of genotypes.
_MOST_HOLDERS = 3


def refuse_doubtful_na(sources: Sequence[Source], read: Container[str]) -> None:
    """Stop if NA could be North America, Namibia or sodium in every column that holds it.

    A column that is not ``read`` can show that it is a gap, and so can another file.
    """
    holders: dict[str, tuple[Source, list[str]]] = {}
    for source in sources:
        for name, cells in source.table.items():
            if "NA" in (texts := {own.strip() for own in cells.unique() if isinstance(own, str)}):
                levels = sorted(texts.difference(ReadOptions.missing))
                holders[name] = source, levels
                if len(holders) > _MOST_HOLDERS or not _could_be_level(name, levels, source.head):
                    return
    for name, (source, levels) in holders.items():
        if name in read:
            how = "Give" if COMMAND_LINE.get() else "Read it with permbn.read_table, and give"
            raise InputError(
                f"{source.path}: In column {name!r}, 'NA' may be a gap or a level like "
                f"{levels[0]!r}. {how} {option('missing', ['NA'])} or "
                f"{option('not_missing', ['NA'])}."
            )


def _could_be_level(name: str, levels: list[str], head: str) -> bool:
    words = [own for own in levels if math.isnan(number(own))]
    # R puts every word in quotes, and a gap in none.
    if not words or (f'"{words[0]}"' in head and '"NA"' not in head and _BARE_NA.search(head)):
        return False
    codes = [own for own in words if _ABBREVIATION.fullmatch(own)]
    return 2 * len(codes) > len(levels) or bool(_PLACE.search(name))


def marker_notes(levels: Mapping[str, list[str]]) -> Iterator[str]:
    """A sentence for each level that may stand for a missing cell."""
    holders = defaultdict(list)
    for name, own in levels.items():
        for level in _suspects(own):
            holders[level].append(name)
    for level, names in holders.items():
        # repr would double the backslash of \N.
        held = f"'{level}' is in column(s) {listed(map(repr, names), 5)}"
        yield f"{held}. If it means missing, give {option('missing', [level])}."


def _suspects(levels: list[str]) -> Iterator[str]:
    yield from filter(_MARKER.fullmatch, levels)
    # Beside other signs, a sign is a grade.
    if len(signs := [*filter(_SIGNS.fullmatch, levels)]) == 1 and "+" not in signs[0]:
        yield from signs
    if not (codes := list(filter(_SENTINEL.fullmatch, levels))) or len(levels) < len(codes) + 2:
        return
    numbers = [own for own in map(number, set(levels).difference(codes)) if not math.isnan(own)]
    largest = max(map(abs, numbers), default=0)
    for code in codes:
        far = abs(value := float(code)) > max(9, 3 * largest)
        # -1, 0, 1 is a scale.
        if far or (value < 0 <= min(numbers, default=0) and value != -largest):
            yield code
