"""The benchmark's figures, from the tables of `scores`."""

from collections.abc import Iterator, Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from permbn.studies.benchmark.scores import MEASURES
from permbn.studies.reporting import figures
from permbn.studies.reporting.figures import Style
from permbn.writing.text import figure_label

Looks = Mapping[str, Style]
ERRORS = "errors_up_to_copies"
_INCHES = (3.5, 2.8)


def measures_figure(table: pd.DataFrame, looks: Looks, title: str, baseline: str) -> Figure:
    """One group's measures against the sample size."""
    axis_labels = {
        ERRORS: "extra + missing edges",
        f"{ERRORS}_difference": f"minus {baseline}",
        "errors": "extra + missing edges",
        "shd": "edges wrong or marked wrongly",
        "precision": "share of found edges",
        "recall": "share of true edges",
        "arrow_precision": "share of found arrows",
        "arrow_recall": "share of true arrows",
        "sure_false": "edges",
        "log_likelihood_difference": f"nats a row, minus {baseline}",
        "seconds": "seconds",
    }
    columns = [column for column in axis_labels if table[column].notna().any()]
    titles = [
        MEASURES[column.removesuffix("_difference")].title + ", paired" * (column not in MEASURES)
        for column in columns
    ]
    figure, axes = figures.panels(titles, "sample size", "", columns=4, inches=_INCHES)
    for panel, column in zip(axes, columns, strict=True):
        panel.set_ylabel(figure_label(axis_labels[column]))
        _against_size(panel, table, looks, column)
        if column == "seconds" and (table[column] > 0).any():
            _logarithmic(panel, "y")
        elif column in (ERRORS, "errors", "shd", "sure_false"):
            figures.include_zero(panel)
    return figures.finish(figure, title, figures.BAND_NOTE)


def networks_figure(table: pd.DataFrame, looks: Looks, titles: Mapping[str, str]) -> Figure:
    """Errors against the sample size, in a panel for each network."""
    networks = dict(list(table.groupby("network", sort=False)))
    figure, axes = figures.panels(
        [titles[name] for name in networks],
        "sample size",
        MEASURES[ERRORS].title,
        columns=4,
        inches=_INCHES,
    )
    for panel, own in zip(axes, networks.values(), strict=True):
        _against_size(panel, own, looks, ERRORS)
        figures.include_zero(panel)
    return figures.finish(figure, "Skeleton errors by network", figures.BAND_NOTE)


def time_figure(table: pd.DataFrame, looks: Looks) -> Figure:
    """Errors against CPU time, in a panel for each group and sample size."""
    cells = dict(list(table.groupby(["group", "n"], sort=False)))
    figure, axes = figures.panels(
        [f"{group}, n = {n:,}" for group, n in cells],
        MEASURES["seconds"].title,
        MEASURES[ERRORS].title,
        columns=min(max(table.groupby("group")["n"].nunique().max(), 2), 5),
        inches=(4, 2.8),
    )
    for panel, cell in zip(axes, cells.values(), strict=True):
        for label, style, own in _by_learner(cell, looks):
            seconds, error = own["seconds"], own["seconds_se"]
            figures.line(panel, label, style, seconds, own[ERRORS], own[f"{ERRORS}_se"])
            panel.hlines(own[ERRORS], seconds - error, seconds + error, style.colour, linewidth=0.8)
        if (cell["seconds"] > 0).any():
            _logarithmic(panel, "x")
        figures.include_zero(panel)
    return figures.finish(figure, "Skeleton errors against time", "Bars: one standard error.")


def promises_figure(bins: pd.DataFrame, looks: Looks) -> Figure:
    """The share of true edges against their promised probability, in a panel for each group."""
    groups = dict(list(bins.groupby("group", sort=False)))
    figure, axes = figures.panels(
        list(groups), "promised probability", "share of true edges", columns=3, inches=(3.6, 3.3)
    )
    for panel, group in zip(axes, groups.values(), strict=True):
        for label, style, own in _by_learner(group, looks):
            promised = own["promised_share"]
            figures.line(panel, label, style, promised, own["true_share"])
            panel.vlines(promised, own["true_low"], own["true_high"], style.colour, linewidth=0.8)
        panel.plot([0, 1], [0, 1], ":", color="0.35", label="as promised")
    title = "Promised against true probability, up to copies"
    return figures.finish(figure, title, "Bars: 95% binomial intervals.")


def _by_learner(table: pd.DataFrame, looks: Looks) -> Iterator[tuple[str, Style, pd.DataFrame]]:
    for label, style in looks.items():
        if len(own := table[table["learner"] == label]):
            yield label, style, own


def _against_size(panel: Axes, table: pd.DataFrame, looks: Looks, column: str) -> None:
    for label, style, own in _by_learner(table.sort_values("n"), looks):
        figures.line(panel, label, style, own["n"], own[column], own[f"{column}_se"])
    figures.size_axis(panel, table["n"])


def _logarithmic(panel: Axes, name: str) -> None:
    """An axis of times, in plain numbers, with enough ticks however narrow its range."""
    panel.set(**{f"{name}scale": "log"})
    axis = panel.xaxis if name == "x" else panel.yaxis
    axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
