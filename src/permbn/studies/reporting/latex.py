"""A table for LaTeX that fits the page of an ``article``, with no package but booktabs.

Long cells wrap. A table that is still too wide or too long is cut into several, each with the
header and the columns that name its rows. Widths are counted in characters.
"""

import textwrap
from collections.abc import Iterator, Sequence

from permbn.writing.text import latex

#: What a page holds in \footnotesize, and the gap between two columns.
WIDTH, LINES, GAP = 72, 50, 2
#: A column wraps to no less than this, which holds a mean with its interval.
NARROWEST = 24
Rows = Sequence[Sequence[str]]


def latex_table(cells: Rows, alignment: str) -> str:
    """The header and body ``cells``, with ``l`` or ``r`` for each column."""
    header, *body = cells
    wanted = [max(map(len, column)) for column in zip(*cells, strict=True)]
    # A header wraps at its spaces, before any cell of the body does.
    least = [
        min(NARROWEST, max(map(len, [*name.split(), *(row[k] for row in body), " "])))
        for k, name in enumerate(header)
    ]
    parts = []
    for columns in _column_groups(body, least):
        spare = WIDTH - sum(least[k] + GAP for k in columns)
        share = min(1, spare / max(1, sum(wanted[k] - least[k] for k in columns)))
        widths = [least[k] + int(share * (wanted[k] - least[k])) for k in columns]
        sides = "".join(alignment[k] for k in columns)
        top, *rows = ([row[k] for k in columns] for row in cells)
        for page in _pages(rows, widths):
            first, *rest = (
                " & ".join(map(_cell, row, widths, sides)) + r" \\" for row in (top, *page)
            )
            opening = rf"\noindent\begin{{tabular}}{{{sides}}}"
            lines = (
                opening,
                r"\toprule",
                first,
                r"\midrule",
                *rest,
                r"\bottomrule",
                r"\end{tabular}",
            )
            parts.append("\n".join(lines))
    tables = "\\par\\medskip\n".join(parts)
    return f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n{tables}\\par}}\n"


def _column_groups(body: Rows, widths: Sequence[int]) -> Iterator[list[int]]:
    names: list[int] = []
    for k in range(len(widths)):
        told_apart = names and len({tuple(row[:k]) for row in body}) == len(body)
        if told_apart or sum(widths[: k + 1]) + GAP * (k + 2) + NARROWEST > WIDTH:
            break
        names.append(k)
    group = list(names)
    for k in range(len(names), len(widths)):
        if sum(widths[column] + GAP for column in (*group, k)) > WIDTH:
            yield group
            group = list(names)
        group.append(k)
    yield group


def _pages(rows: Rows, widths: Sequence[int]) -> Iterator[Rows]:
    start = used = 0
    for position, row in enumerate(rows):
        lines = max(1, *map(len, map(textwrap.wrap, row, widths)))
        if used and used + lines > LINES:
            yield rows[start:position]
            start, used = position, 0
        used += lines
    yield rows[start:]


def _cell(text: str, width: int, side: str) -> str:
    if len(text) <= width:
        return latex(text)
    lines = r"\\".join(map(latex, textwrap.wrap(text, width)))
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{lines}\end{{tabular}}"
