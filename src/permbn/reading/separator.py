"""What separates the cells of a text file."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from permbn.data.advice import option
from permbn.errors import InputError

SEPARATORS = ",;\t|"
_SAMPLE_LINES = 200
# A whole cell in quotes, and tabs that only pad another separator.
_IGNORED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"(?![^\s,;|])(?P<quoted>)|(?<=[,;|])\t+(?=.*\S)')
# The header that R's write.table writes by default.
_QUOTED_NAMES = re.compile(r'"[^"\n]*"( "[^"\n]*")+\n')
_NOT_DECIMAL_COMMA = re.compile(r"(?<!\S)(?!-?\d+,\d+(?!\S))\S*,")


def find_separator(lines: Iterable[str], suffix: str, has_header: bool) -> str:
    """The one separator that gives nearly all the first lines the same number of cells."""
    text = "".join(line for line in islice(lines, _SAMPLE_LINES) if line.strip("\n "))
    if suffix in {".tsv", ".tab"} and "\t" in text:
        return "\t"
    if _QUOTED_NAMES.match(text):
        return " "
    head = _IGNORED.sub(lambda match: "" if match["quoted"] is None else "x", text).split("\n")
    # Titles say nothing about the separator.
    sample = [line for line in head if any(_count(line, mark) for mark in SEPARATORS)]
    if not sample and not (text and all(" " in line.strip() for line in text.splitlines())):
        # One column. With a space in every line, it might be several.
        return next((mark for mark in SEPARATORS if mark + "\n" in text), ",")
    fitting = _fitting(sample, SEPARATORS)
    # Labels hold spaces too often for them to rival any separator but a decimal comma.
    if fitting == [","] and not any(map(_NOT_DECIMAL_COMMA.search, sample)):
        fitting = _fitting(sample, ", ")
    if not fitting:
        raise InputError(
            "Cannot tell what separates the columns: there is only one, or the lines differ in "
            f"their number of cells. Say it with {option('separator')} (',', ';', tab, space, ...)."
        )
    if has_header:
        # The separator is in the header too, which decimal commas are not.
        first = next(line for line in sample if any(_count(line, mark) for mark in fitting))
        fitting = [mark for mark in fitting if _count(first, mark)]
    if len(fitting) > 1:
        one, other = ({"\t": "tab", " ": "space"}.get(mark, mark) for mark in fitting[:2])
        raise InputError(
            f"Both {one!r} and {other!r} split the lines into columns. Give "
            f"{option('separator', one)} or {option('separator', other)}."
        )
    return fitting[0]


def _count(line: str, mark: str) -> int:
    """The marks in a line, or 0 if they only pad a single cell."""
    return line.count(mark) if mark in line.strip(f"{mark} ") else 0


def _fitting(lines: list[str], marks: str) -> list[str]:
    """The marks that split most lines alike, and about as many as the best one does."""
    alike = {}
    for mark in marks:
        counts = Counter(filter(None, (_count(line, mark) for line in lines)))
        alike[mark] = max(counts.values(), default=0)
    least = max(1, len(lines) / 2, 0.9 * max(alike.values()))
    return [mark for mark in marks if alike[mark] >= least]
