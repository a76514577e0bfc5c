"""A frame as CSV, LaTeX and Markdown."""

import math
from pathlib import Path

import pandas as pd

from permbn.writing import text

ABSENT = "-"


def write_table(
    frame: pd.DataFrame, folder: Path, name: str, shown: pd.DataFrame | None = None
) -> None:
    """Write ``tables/NAME.csv`` in full and ``tables/NAME.tex`` from ``shown``, if there is one."""
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    text.write_csv(frame, folder / "tables" / f"{name}.csv")
    latex = latex_table(frame if shown is None else shown)
    (folder / "tables" / f"{name}.tex").write_text(latex, encoding="utf-8")


def markdown_table(frame: pd.DataFrame) -> str:
    header, *body = (" | ".join(map(text.markdown, row)) for row in _cells(frame))
    rule = " | ".join("---:" if side == "r" else "---" for side in _alignment(frame))
    return "\n".join(f"| {line} |" for line in (header, rule, *body))


def latex_table(frame: pd.DataFrame) -> str:
    """A ``tabular`` for the booktabs package."""
    header, *body = (" & ".join(map(text.latex, row)) + r" \\" for row in _cells(frame))
    opening = rf"\begin{{tabular}}{{{_alignment(frame)}}}"
    lines = (opening, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}")
    return "\n".join(lines) + "\n"


def plus_minus(mean: float, se: float, digits: int = 1) -> str:
    """``12.3 ± 0.4``, or the mean alone where one repeat gives no standard error."""
    if math.isnan(mean):
        return ABSENT
    return f"{mean:,.{digits}f}" + ("" if math.isnan(se) else f" ± {se:,.{digits}f}")


def interval(value: float, low: float, high: float, digits: int = 1) -> str:
    """``12.3 [11.5, 13.1]``, or the value alone where there is no interval."""
    if math.isnan(value):
        return ABSENT
    bounds = "" if math.isnan(low) else f" [{low:.{digits}f}, {high:.{digits}f}]"
    return f"{value:.{digits}f}{bounds}"


def with_errors(table: pd.DataFrame, measure: str, digits: int = 1) -> list[str]:
    """`plus_minus` for the columns ``MEASURE`` and ``MEASURE_se``."""
    pairs = table[[measure, f"{measure}_se"]].to_numpy()
    return [plus_minus(mean, se, digits) for mean, se in pairs]


def with_intervals(columns: pd.DataFrame, digits: int = 1) -> list[str]:
    """`interval` for three columns: the value and its bounds."""
    return [interval(value, low, high, digits) for value, low, high in columns.to_numpy()]


def spread(frame: pd.DataFrame, index: list[str], columns: str, values: str) -> pd.DataFrame:
    """A pivot table whose rows and columns keep the frame's order."""
    wide = frame.pivot(index=index, columns=columns, values=values)
    order = frame[index].drop_duplicates()
    return order.merge(wide[frame[columns].unique()].reset_index(), on=index)


def _cells(frame: pd.DataFrame) -> list[list[str]]:
    rows = (frame.columns, *frame.itertuples(index=False))
    return [[_cell(value) for value in row] for row in rows]


def _cell(value: object) -> str:
    if pd.isna(value):
        return ABSENT
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


def _alignment(frame: pd.DataFrame) -> str:
    return "".join("r" if dtype.kind in "iuf" else "l" for dtype in frame.dtypes)
