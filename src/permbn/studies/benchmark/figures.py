"""The benchmark's figures, from the tables of `scores`."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from permbn.studies.benchmark.scores import MEASURES
from permbn.studies.reporting.figures import SAMPLE_SIZE, Axis, Chart, Style, facets

Looks = Mapping[str, Style]
ERRORS = "errors_up_to_copies"
_ERRORS = Axis(ERRORS, MEASURES[ERRORS].title, "zero")


def measures_figure(table: pd.DataFrame, looks: Looks, title: str, baseline: str) -> Figure:
    """One group's measures against the sample size."""
    axes = [
        Axis(ERRORS, "extra + missing edges", "zero"),
        Axis(f"{ERRORS}_difference", f"minus {baseline}"),
        Axis("errors", "extra + missing edges", "zero"),
        Axis("shd", "edges wrong or marked wrongly", "zero"),
        Axis("precision", "share of found edges"),
        Axis("recall", "share of true edges"),
        Axis("arrow_precision", "share of found arrows"),
        Axis("arrow_recall", "share of true arrows"),
        Axis("sure_false", "edges", "zero"),
        Axis("log_likelihood_difference", f"nats a row, minus {baseline}"),
        Axis("seconds", "seconds", "log"),
    ]
    parts = []
    for y in axes:
        if table[y.column].notna().any():
            measure, paired, _ = y.column.partition("_difference")
            chart = Chart("learner", looks, SAMPLE_SIZE, y, str)
            parts.append((MEASURES[measure].title + ", paired" * bool(paired), chart, table))
    return facets(title, parts, columns=4, inches=(3.5, 2.8))


def networks_figure(table: pd.DataFrame, looks: Looks, titles: Mapping[str, str]) -> Figure:
    """Errors against the sample size, in a panel for each network."""
    chart = Chart("learner", looks, SAMPLE_SIZE, _ERRORS, str)
    tables = [(titles[name], own) for name, own in table.groupby("network", sort=False)]
    return chart.figure("Skeleton errors by network", tables, columns=4, inches=(3.5, 2.8))


def time_figure(table: pd.DataFrame, looks: Looks) -> Figure:
    """Errors against CPU time, in a panel for each group and sample size."""
    seconds = Axis("seconds", MEASURES["seconds"].title, "log")
    chart = Chart("learner", looks, seconds, _ERRORS, str, note="Bars: one standard error.")
    cells = table.groupby(["group", "n"], sort=False)
    tables = [(f"{group}, n = {n:,}", own) for (group, n), own in cells]
    columns = min(max(table.groupby("group")["n"].nunique().max(), 2), 5)
    return chart.figure("Skeleton errors against time", tables, columns=columns, inches=(4, 2.8))


def promises_figure(bins: pd.DataFrame, looks: Looks) -> Figure:
    """The share of true edges against their promised probability, in a panel for each group."""
    axes = Axis("promised_share", "promised probability"), Axis("true", "share of true edges")
    note = "Bars: 95% binomial intervals."
    chart = Chart("learner", looks, *axes, str, diagonal="as promised", note=note)
    groups = bins.rename(columns={"true_share": "true"}).groupby("group", sort=False)
    title = "Promised against true probability, up to copies"
    return chart.figure(title, groups, columns=3, inches=(3.6, 3.3))
