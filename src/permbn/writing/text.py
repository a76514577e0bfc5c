"""Users' names and labels stay text, whatever they are written into."""

import math
import re
from collections.abc import Container, Sequence
from html import escape
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import category, east_asian_width

from permbn.writing.files import write_text

if TYPE_CHECKING:
    import pandas as pd

# Control codes, line separators, the marks that reverse a line's direction, and non-characters.
_INVISIBLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
)
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@].", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
# An underscore inside a word starts no emphasis, so snake_case stays readable in the source.
_MARKUP = re.compile(r"[\\`*\[\]<>|$~&#]|(?<![^\W_])_|_(?![^\W_])|^[+-](?= )")
_LATEX = str.maketrans(
    {
        **{mark: rf"\{mark}" for mark in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        # After the \\ that ends a table's row, these would be read as its options.
        "[": "{[}",
        "*": "{*}",
    }
)


def terminal(text: str) -> str:
    """One printable line: control codes are spelt out, so none can move the cursor."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)


def aligned(rows: Sequence[Sequence[str]], texts: int | Container[int] = 1) -> str:
    """An indented table for a terminal, in which no cell is cropped, wrapped or read as markup.

    A header is the first row. ``texts`` are the columns set left, as positions or as how many
    from the first. The others are set right.
    """
    left = range(texts) if isinstance(texts, int) else texts
    columns = []
    for at, column in enumerate(zip_longest(*rows, fillvalue="")):
        cells = [*map(terminal, column)]
        most = max(map(_width, cells))
        padded = ((cell, " " * (most - _width(cell))) for cell in cells)
        columns.append([cell + pad if at in left else pad + cell for cell, pad in padded])
    return "\n".join(f"  {'   '.join(row)}".rstrip() for row in zip(*columns, strict=True))


def _width(text: str) -> int:
    """The columns that a terminal gives to the text: two for an East Asian sign, none to a mark."""
    signs = [sign for sign in text if category(sign) not in ("Mn", "Me", "Cf")]
    return len(signs) + sum(east_asian_width(sign) in "WF" for sign in signs)


def percent(probability: float) -> str:
    """A sampled probability, which never shows that something is certain."""
    if math.isnan(probability):
        return "unknown"
    return ">99%" if probability >= 0.995 else f"{probability:.0%}"


def p_value(value: float) -> str:
    """Two digits, "none" for NaN, and a bound for a p-value that may have underflowed."""
    if math.isnan(value):
        return "none"
    return "< 1e-300" if value < 1e-300 else f"{value:.2g}"


def spreadsheet(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula. Numbers and a lone sign are unchanged."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def graphviz(text: str) -> str:
    """Text for a label, in which Graphviz would expand backslashes, entities and tags."""
    return escape(terminal(text), quote=False).replace("\\", "\\\\")


def latex(text: str) -> str:
    """Text for LaTeX, in a paragraph or a table's cell."""
    return terminal(text).translate(_LATEX)


def markdown(text: str) -> str:
    """Text for Markdown, in a paragraph or a table's cell."""
    return _MARKUP.sub(r"\\\g<0>", terminal(text))


def figure_label(text: str) -> str:
    """Text that matplotlib neither typesets as mathematics nor hides from a legend."""
    escaped = terminal(text).replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{escaped}" if escaped.startswith("_") else escaped


def csv_text(frame: "pd.DataFrame") -> str:
    """The frame without its index, with `spreadsheet` applied to the header and to all text."""

    def guard(cell: object) -> object:
        return spreadsheet(cell) if isinstance(cell, str) else cell

    guarded = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            guarded.isetitem(position, frame.iloc[:, position].map(guard))
    return str(guarded.rename(columns=guard).to_csv(index=False, lineterminator="\n"))


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    """Write the `csv_text`, whole or not at all."""
    write_text(csv_text(frame), path)
