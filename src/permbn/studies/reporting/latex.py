"""A table for LaTeX that fits the page of an ``article``, with booktabs and longtable.

longtable breaks pages but not widths, so a wide table is cut into several, each with the columns
that name its rows. Widths are counted in characters.
"""

from collections.abc import Iterator

import pandas as pd

from permbn.writing.text import latex

#: What a line holds in \footnotesize, and the gap between two columns.
WIDTH, GAP = 72, 2
#: A column wraps to no less than this, which holds a mean with its interval.
NARROWEST = 24


def latex_table(cells: list[list[str]], alignment: str) -> str:
    """The header and body ``cells``, with ``l`` or ``r`` for each column."""
    header, *body = cells
    wanted = [max(map(len, column)) for column in zip(*cells, strict=True)]
    # A header wraps at its spaces, before any cell of the body does.
    least = [
        min(NARROWEST, max(map(len, [*name.split(), *(row[k] for row in body), " "])))
        for k, name in enumerate(header)
    ]
    text = pd.DataFrame(body, columns=[*map(latex, header)]).map(latex)
    tables = ""
    for columns in _column_groups(body, least):
        spare = WIDTH - sum(least[k] + GAP for k in columns)
        share = min(1, spare / max(1, sum(wanted[k] - least[k] for k in columns)))
        layout = ""
        for k in columns:
            width = least[k] + share * (wanted[k] - least[k])
            layout += alignment[k] if width == wanted[k] else rf"p{{{width / WIDTH:.3f}\linewidth}}"
        part = text.iloc[:, columns].style.hide()
        tables += part.to_latex(environment="longtable", column_format=layout, hrules=True)
    return f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n{tables}}}\n"


def _column_groups(body: list[list[str]], widths: list[int]) -> Iterator[list[int]]:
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
