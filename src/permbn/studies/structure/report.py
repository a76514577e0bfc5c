"""Figure 3, the sweep of the power threshold, and their tables."""

from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from permbn.studies.reporting import error_tables, figures
from permbn.studies.reporting.claims import COVERAGE
from permbn.studies.reporting.document import Report
from permbn.studies.reporting.estimates import means
from permbn.studies.reporting.styles import styles
from permbn.studies.structure.claims import claims
from permbn.studies.structure.study import Structure


def write_report(study: Structure, rows: pd.DataFrame, folder: Path) -> str:
    report = Report(folder, "Learning a network's structure")
    report.paragraph(study.settings(rows))
    main, sweep = study.main_rows(rows), study.sweep_rows(rows)
    headline = _errors(report, study, main) if len(main) else ""
    if len(sweep):
        _sweep(report, study, sweep)
    verdicts = report.claims(claims(study.papers_rows(main)), COVERAGE)
    report.write()
    return headline + verdicts


def _errors(report: Report, study: Structure, rows: pd.DataFrame) -> str:
    report.heading("Errors")
    table = error_tables.error_table(rows, ["network", "n"], "test")
    report.figure(
        "figure3",
        _figure3(study, table, _true_edges(rows)),
        "Figure 3. Above the dotted line, a method does worse than a graph with no edges.",
    )
    shown = error_tables.by_method(table, ["network", "n"], "test")
    shown[error_tables.NO_EDGES] = shown["network"].map(_true_edges(rows))
    report.table("errors", table, "Errors by sample size. The CSV file has every measure.", shown)
    return error_tables.add_summary(report, rows, "test")


def _figure3(study: Structure, table: pd.DataFrame, true_edges: pd.Series) -> Figure:
    titles = [study.title(name) for name in true_edges.index]
    figure, axes = figures.panels(titles, "sample size", error_tables.ERRORS_AXIS)
    for panel, (name, edges) in zip(axes, true_edges.items(), strict=True):
        points = table[table["network"] == name]
        figures.method_lines(panel, points, styles(study.tests), "test", "n", "errors")
        figures.reference(panel, error_tables.NO_EDGES, edges)
        figures.size_axis(panel, table["n"])
        figures.include_zero(panel)
    title = f"Skeleton errors of PC, power threshold {study.power_threshold:g}"
    return figures.finish(figure, title, figures.legend_note(study.tests))


def _sweep(report: Report, study: Structure, rows: pd.DataFrame) -> None:
    report.heading("The power threshold")
    table = error_tables.error_table(rows, ["network", "n", "power_threshold"], "test")
    report.figure(
        "threshold",
        _sweep_figure(study, table, _true_edges(rows)),
        "A test is skipped when the rows per cell fall under the threshold. The gap between lines "
        "is the effect of the test; the change along a line is that of the threshold.",
    )
    grid = ["n", "power_threshold"]
    summed = means(error_tables.totals(rows, [*grid, "test"]), [*grid, "test"], ["errors"])
    caption = "Errors summed over the networks. The CSV file has each network and every measure."
    report.table("threshold", table, caption, error_tables.by_method(summed, grid, "test"))


def _sweep_figure(study: Structure, table: pd.DataFrame, true_edges: pd.Series) -> Figure:
    sizes = sorted(table["n"].unique())
    grid = list(product(true_edges.index, sizes))
    titles = [f"{study.title(name)}, n = {n:,}" for name, n in grid]
    figure, axes = figures.panels(
        titles,
        "power threshold (rows per cell)",
        error_tables.ERRORS_AXIS,
        columns=max(2, len(sizes)),
    )
    for panel, (name, n) in zip(axes, grid, strict=True):
        points = table[(table["network"] == name) & (table["n"] == n)]
        looks = styles(study.tests)
        figures.method_lines(panel, points, looks, "test", "power_threshold", "errors")
        figures.reference(panel, error_tables.NO_EDGES, true_edges[name])
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        figures.include_zero(panel)
    title = "Skeleton errors of PC against the power threshold"
    return figures.finish(figure, title, figures.legend_note(study.tests))


def _true_edges(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("network", sort=False)["true_edges"].first()
