"""A column of text: one spelling for each label and each number."""

import html
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import Decimal
from fnmatch import fnmatchcase

from permbn.data.advice import option
from permbn.errors import InputError, require_known
from permbn.reading.cells import tidy
from permbn.reading.options import ReadOptions


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    # 01 and 1E5 are more likely codes than numbers, and stay as typed.
    whole = rf"0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{thousands} '][0-9]{{3}})+"
    return re.compile(
        rf"([+\-\N{{MINUS SIGN}}]?)(?=[{decimal}]?[0-9])({whole})?"
        rf"(?:[{decimal}]([0-9]*)([eE][0-9]{{1,2}})?)?([eE][+-][0-9]{{1,3}})?"
    )


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_NAN = re.compile(r"[+-]?nan", re.IGNORECASE)
# Digits and signs as East Asian keyboards type them.
_FULL_WIDTH = {ord(mark) + 0xFEE0: mark for mark in "0123456789+-."}
# An HTML tag, a terminal's colour code, a variation selector.
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|\x1b\[[0-9;]*m|[\ufe00-\ufe0f]")
# Markdown's emphasis, and quotes. Signs alone, such as the * and *** of significance, are neither.
_WRAPPED = re.compile(r"""^(?=.*\w)([*_`'"]{1,3})(.+)\1$""")
_TYPESET = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2012\u2013\u2014\u2212", "''\"\"-----")
#: What ``drop`` calls the first and the last cell of rows that have one more than the header.
SPARE_CELLS = ("row.names", "row.end")


def resolve_names(typed: Sequence[str], names: Collection[str]) -> tuple[str, ...]:
    """The columns meant by a flag's entries, each of which must match. See `expand_names`."""
    found = expand_names(typed, names)
    require_known("column", found, names)
    return found


def expand_names(typed: Sequence[str], names: Collection[str]) -> tuple[str, ...]:
    """Each entry is a name or, failing that, names, patterns and ranges between commas."""
    entries = ([entry] if entry in names else entry.split(",") for entry in map(tidy, typed))
    return tuple(name for entry in entries for own in entry for name in _meant(tidy(own), names))


def _meant(text: str, names: Collection[str]) -> list[str]:
    """A* matches by its wildcards, and A1:O5 is the columns from A1 to O5 in the table's order."""
    if text in names:
        return [text]
    order = [*names]
    for colon in re.finditer(":", text):
        first, last = tidy(text[: colon.start()]), tidy(text[colon.end() :])
        if first in names and last in names:
            if not (between := order[order.index(first) : order.index(last) + 1]):
                raise InputError(f"In the range {text}, {last!r} comes before {first!r}.")
            return between
    # Brackets are common in names, so they are no wildcards.
    return [name for name in order if fnmatchcase(name, text.replace("[", "[[]"))] or [text]


def chosen_names(names: Collection[str], options: ReadOptions) -> list[str]:
    """The columns that ``--columns`` and ``--drop`` leave, in the table's order."""
    spare = {*expand_names(options.drop, ())} & {*SPARE_CELLS}
    chosen = set(resolve_names(options.columns, names) or names)
    chosen -= set(resolve_names(options.drop, dict.fromkeys([*names, *spare])))
    return [name for name in names if name in chosen]


def is_number(text: str) -> bool:
    """Whether the text is a number under either decimal mark."""
    return any(pattern.fullmatch(text) for pattern in _NUMBERS.values())


def spell(
    name: str, cells: Iterable[str], options: ReadOptions, *, semicolons: bool, as_typed: bool
) -> tuple[list[str], set[str]]:
    """The label of each of a column's distinct cells, "" if missing; and the markers that matched.

    ``semicolons`` says that the file comes from where 1.234 may well be a whole number.
    ``as_typed`` says that its numbers are codes, so that 250.1 is not 250.10.
    """
    markers, texts = {entry: _marker(entry, name) for entry in options.missing}, [*map(tidy, cells)]
    typed = set(markers.values())
    filled = [text for text in texts if text not in typed]
    mark = None if as_typed else options.decimal or _decimal_mark(name, filled, semicolons)

    def respelt(text: str) -> str:
        text = _plain(text, _NUMBERS[mark]) if mark else text
        # The default marker NA must not take Na with it.
        return text.lower() if options.case == "merge" and text not in typed & {"NA"} else text

    labels, markers = [*map(respelt, texts)], {own: respelt(markers[own]) for own in markers}
    found = set(markers.values()).intersection(labels)
    labels = ["" if text in found else text for text in labels]
    # NumPy and MATLAB write a gap as NaN. Among words it could be one of them.
    if not as_typed and any(map(_NAN.fullmatch, labels)):
        rest = ["" if _NAN.fullmatch(text) else text for text in labels]
        labels = rest if all(map(is_number, filter(None, rest))) else labels
    if options.case is None and (pair := twins(labels, str.lower)):
        raise InputError(
            f"Column {name!r} holds both {pair[0]!r} and {pair[1]!r}. Give "
            f"{option('case', 'merge')} if they are one level, or {option('case', 'keep')} if two."
        )
    return labels, {entry for entry, text in markers.items() if text in found}


def _marker(entry: str, name: str) -> str:
    """The text that an entry of ``missing`` marks in a column. COLUMN=TEXT is for one alone."""
    # A name may hold an equals sign, and so may a marker.
    signs = (sign for sign in re.finditer("=", entry) if tidy(entry[: sign.start()]) == name)
    return tidy(next((entry[sign.end() :] for sign in signs), entry))


def twins(texts: Iterable[str], key: Callable[[str], str]) -> tuple[str, str] | None:
    """The first two different texts with one key."""
    spellings: dict[str, str] = {}
    for text in texts:
        if (other := spellings.setdefault(key(text), text)) != text:
            return other, text
    return None


def spelt_as(
    found: Collection[str], known: Collection[str], options: ReadOptions, source: str
) -> dict[str, str]:
    """Each text as it is ``known`` from another source, where only their letter case differs."""
    spelling = {text: text for text in found}
    others = {text.lower(): text for text in known if text not in spelling}
    for text in sorted(set(found) - set(known)):
        if options.case == "keep" or text.lower() not in others:
            continue
        spelling[text] = others.pop(text.lower())
        if options.case is None:
            raise InputError(
                f"{source} had {spelling[text]!r}, and this file has {text!r}. Give "
                f"{option('case', 'merge')} if they are the same, or {option('case', 'keep')} if "
                "they are not."
            )
    return spelling


def bare(label: str) -> str:
    """The label without markup, invisible characters, typeset punctuation or a final period."""
    text = unicodedata.normalize("NFKC", html.unescape(_MARKUP.sub("", label))).translate(_TYPESET)
    return _WRAPPED.sub(r"\2", "".join(filter(str.isprintable, text)).strip()).rstrip(".") or label


def _plain(text: str, pattern: re.Pattern[str]) -> str:
    """A number without grouping, plus sign, exponent or trailing zeros. It is never rounded."""
    if not (number := pattern.fullmatch(text.translate(_FULL_WIDTH))):
        return text
    sign, whole, fraction, exponent, signed_exponent = number.groups("")
    whole = whole if whole.isdecimal() else re.sub("[^0-9]", "", whole) or "0"
    if exponent := exponent or signed_exponent:
        whole, _, fraction = f"{Decimal(f'{whole}.{fraction}{exponent}'):f}".partition(".")
    digits = f"{whole}.{fraction}".rstrip("0").rstrip(".")
    return f"-{digits}" if sign.strip("+") and digits != "0" else digits


def _decimal_mark(name: str, texts: list[str], semicolons: bool) -> str:
    marked = [text for text in texts if ("," in text or "." in text) and is_number(text)]
    if not marked:
        return "."
    point, comma = (
        next((text for text in marked if not _NUMBERS[other].fullmatch(text)), None)
        for other in ",."
    )
    if point and comma:
        raise InputError(
            f"Column {name!r} holds both {point!r} and {comma!r}. Use one decimal mark, or name "
            f"it with {option('decimal')} to keep the other cells as text."
        )
    if comma:
        return ","
    if point or not (semicolons or any("," in text for text in marked)):
        return "."
    raise InputError(
        f"In column {name!r}, {marked[0]!r} may have a decimal mark or a thousands separator. "
        f"Name the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
    )
