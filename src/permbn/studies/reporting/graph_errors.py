"""Tables and figures of learners' errors, from the rows that `measuring.score_search` returns."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from permbn.studies.reporting import figures
from permbn.studies.reporting.document import Report
from permbn.studies.reporting.estimates import complete, means
from permbn.studies.reporting.styles import flag_additions, marked, styles
from permbn.studies.reporting.tables import spread, with_errors

MEASURES = (
    "extra", "missing", "errors", "shd", "precision", "recall", "tests", "permutations", "seconds"
)  # fmt: skip
NO_EDGES = "no edges at all"
DOTTED_LINE = "Above the dotted line, a method does worse than a graph with no edges."
ERRORS_AXIS = "extra + missing edges"


class Lines(NamedTuple):
    """Errors against the column ``x``, for each of the ``labels`` in the column ``method``.

    With ``sizes`` to tick, the x axis is logarithmic.
    """

    method: str
    labels: Sequence[str]
    x: str
    x_label: str
    sizes: Sequence[int] = ()

    def draw(self, panel: Axes, rows: pd.DataFrame) -> None:
        table = means(rows, [self.method, self.x], ["errors"])
        figures.method_lines(panel, table, styles(self.labels), self.method, self.x, "errors")
        figures.reference(panel, NO_EDGES, rows["true_edges"].max())
        figures.include_zero(panel)
        if self.sizes:
            figures.size_axis(panel, self.sizes)
        else:
            panel.locator_params("x", integer=True)


def error_table(rows: pd.DataFrame, by: list[str], method: str) -> pd.DataFrame:
    """Every measure's mean and standard error, per cell and method."""
    return flag_additions(means(rows, [*by, method], MEASURES), method)


def totals(rows: pd.DataFrame, by: list[str], averaged: tuple[str, ...] = ()) -> pd.DataFrame:
    """Each whole repeat's measures, summed over the networks and averaged over ``averaged``."""
    unit = [*by, "repeat"]
    rows = complete(rows, unit, ["network", *averaged])
    columns = ["extra", "missing", "errors", "true_edges"]
    summed = rows.groupby(unit, sort=False)[columns].mean() * rows["network"].nunique()
    return summed.reset_index()


def add_totals(report: Report, name: str, rows: pd.DataFrame, grid: list[str], method: str) -> None:
    """Report the errors in each cell of the grid."""
    summed = means(totals(rows, [*grid, method]), [*grid, method], ["errors"])
    caption = "Errors summed over the networks. The CSV file has each network and every measure."
    table = error_table(rows, ["network", *grid], method)
    report.table(name, table, caption, by_method(summed, grid, method))


def by_method(table: pd.DataFrame, index: list[str], method: str) -> pd.DataFrame:
    """Errors as text, with a column per method."""
    shown = table.assign(errors=with_errors(table, "errors"), **{method: table[method].map(marked)})
    return spread(shown, index, method, "errors")


def add_summary(report: Report, rows: pd.DataFrame, method: str) -> str:
    """Report each network and method over the rest of the grid; return the errors as text."""
    table = error_table(_per_repeat(rows, method), ["network"], method)
    shown = table[["network"]].assign(**{method: table[method].map(marked)})
    for measure, digits in zip(MEASURES, (1, 1, 1, 1, 3, 3, 0, 0, 4), strict=True):
        shown[measure] = with_errors(table, measure, digits)
    caption = (
        "Means over the grid. SHD is the structural Hamming distance between equivalence classes; "
        "precision and recall are the skeleton's. Tests and permutations are those of one search "
        "for the skeleton; its CPU seconds include orienting it."
    )
    report.table("summary", table, caption, shown.rename(columns={"shd": "SHD"}))
    overview = by_method(table, ["network"], method).to_string(index=False)
    return f"Extra + missing edges, mean over the grid (* not in the paper):\n{overview}\n"


def mean_errors(rows: pd.DataFrame, method: str) -> pd.DataFrame:
    """Errors per network and method, in the form of `Study.summarise`."""
    table = means(_per_repeat(rows, method), ["network", method], ["errors"])
    return table.drop(columns="repeats").rename(columns={"errors_se": "se"})


def error_figure(
    groups: Sequence[tuple[str, pd.DataFrame]], lines: Lines, title: str, columns: int = 2
) -> Figure:
    """A panel for each title and its rows."""
    titles = [name for name, _ in groups]
    figure, axes = figures.panels(titles, lines.x_label, ERRORS_AXIS, columns=columns)
    for panel, (_, rows) in zip(axes, groups, strict=True):
        lines.draw(panel, rows)
    return figures.finish(figure, title, figures.legend_note(lines.labels))


def _per_repeat(rows: pd.DataFrame, method: str) -> pd.DataFrame:
    # The cells of a repeat share their rows, so only whole repeats are independent.
    repeats = rows.groupby(["network", method, "repeat"], sort=False)
    return repeats[list(MEASURES)].mean().reset_index()
