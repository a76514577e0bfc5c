"""Levels that look like another program's marker of a missing cell."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from permbn.data.advice import option
from permbn.data.cells import number
from permbn.errors import InputError, listed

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
_PLACE = re.compile("region|continent|country|market|territory", re.IGNORECASE)


def refuse_doubtful_na(levels: Mapping[str, list[str]]) -> None:
    """Stop if NA could be North America, Namibia or sodium in every column that holds it."""

    def could_be_level(name: str) -> bool:
        codes = [own for own in levels[name] if _ABBREVIATION.fullmatch(own)]
        words = any(math.isnan(number(own)) for own in levels[name])
        return 2 * len(codes) > len(levels[name]) or (words and bool(_PLACE.search(name)))

    if levels and all(map(could_be_level, levels)):
        name = next(iter(levels))
        raise InputError(
            f"In column {name!r}, 'NA' may be a gap or a level like {levels[name][0]!r}. Give "
            f"{option('missing', ['NA'])} or {option('not_missing', ['NA'])}."
        )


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
