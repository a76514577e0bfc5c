"""The report's section on numbers beside labels: each test's size and power."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from permbn.evaluation.scenarios import SCENARIOS
from permbn.studies.independence.plan import IndependencePlan
from permbn.studies.reporting import figures
from permbn.studies.reporting.document import Report, spread
from permbn.studies.reporting.estimates import binomial_interval

_CELL = ["null", "scenario", "n", "method"]


def rejection_rates(rows: pd.DataFrame) -> pd.DataFrame:
    """Per cell, the ``rate`` of rejections with its standard error and exact 95% interval."""
    rows = rows.reindex(columns=[*_CELL, "trials", "rejected"]).dropna()
    rows = rows.astype({"null": bool, "trials": int, "rejected": int})
    table = rows.groupby(_CELL, sort=False).sum().reset_index()
    rate = table["rejected"] / table["trials"]
    low, high = binomial_interval(table["rejected"], table["trials"], 0.95)
    return table.assign(
        rate=rate, rate_se=np.sqrt(rate * (1 - rate) / table["trials"]), low=low, high=high
    )


def add_section(report: Report, study: IndependencePlan, rows: pd.DataFrame) -> None:
    """Add nothing if the run has no such rows."""
    table = rejection_rates(rows)
    if table.empty:
        return
    report.heading("Numbers beside labels")
    report.paragraph(
        "The paper has no such experiment. Here the columns may hold labels or numbers. X is "
        f"tested against Y given Z at alpha = {study.alpha:g}, and each rate is from "
        f"{study.draws * study.mixed_samples:,} samples. A test of labels gets each number in "
        "equally filled bins, and a test of numbers gets labels as integer codes."
    )
    report.key(study.mixed_tests)
    false = f"a false null, in which the noises of X and Y correlate at {study.mixed_correlation:g}"
    for null, name, what in ((True, "size", "a true null"), (False, "power", false)):
        part = table[table["null"] == null].drop(columns="null")
        caption = f"Rejections of {what}."
        if not null:
            caption += " Higher is better only where a test rejects true nulls at about alpha."
        figure = _figure(part, caption, study.alpha if null else None)
        report.figure(f"mixed_{name}", figure, caption)
        text = part.assign(
            method=part["method"].map(figures.marked), rate=part["rate"].map("{:.3f}".format)
        )
        text["scenario"] = [SCENARIOS[scenario].title for scenario in part["scenario"]]
        shown = spread(text, ["scenario", "n"], "method", "rate")
        report.table(f"mixed_{name}", part, f"{caption} The CSV file has the intervals.", shown)


def _figure(table: pd.DataFrame, title: str, alpha: float | None) -> Figure:
    scenarios, looks = table["scenario"].unique(), figures.styles(table["method"])
    titles = [SCENARIOS[name].title for name in scenarios]
    figure, axes = figures.panels(
        titles, "sample size", "share rejected", columns=3, share_y=True, inches=(3.4, 2.5)
    )
    for panel, name in zip(axes, scenarios, strict=True):
        figures.method_lines(panel, table[table["scenario"] == name], looks, "method", "n", "rate")
        figures.size_axis(panel, table["n"].unique())
        if alpha is not None:
            figures.reference(panel, "alpha", alpha)
            # Linear around alpha, where small differences matter, and logarithmic above.
            panel.set_yscale("symlog", linthresh=2 * alpha)
            ticks = sorted({0, alpha, min(2 * alpha, 1), 0.3, 1})
            panel.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        panel.set_ylim(0, 1.05 if alpha is None else 1.15)
    return figures.finish(figure, title, figures.legend_note(looks))
