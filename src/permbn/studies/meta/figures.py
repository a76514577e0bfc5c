"""Figures 4 and 5."""

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from permbn.studies.meta.study import Meta
from permbn.studies.reporting import error_tables, figures
from permbn.studies.reporting.estimates import means
from permbn.studies.reporting.styles import Style, marked, styles

X_LABEL = "number of data sets"


def figure4(study: Meta, rows: pd.DataFrame) -> Figure:
    """A panel per network, for rows of one variant and one sample size."""
    networks = rows.groupby("network", sort=False)
    titles = [study.title(name) for name in rows["network"].unique()]
    figure, axes = figures.panels(titles, X_LABEL, error_tables.ERRORS_AXIS)
    for panel, (_, group) in zip(axes, networks, strict=True):
        _method_panel(panel, study, group)
    first = rows.iloc[0]
    title = f"Skeleton errors of PC on {first['data']} data sets of {first['n']:,} rows"
    return figures.finish(figure, title, figures.legend_note(study.methods()))


def figure5(study: Meta, rows: pd.DataFrame) -> Figure:
    """Errors summed over the networks: two methods by sample size, then each variant."""
    variants = list(rows["data"].unique())
    first = rows[rows["data"] == variants[0]]
    methods = sorted(first["method"].unique(), key=lambda name: name not in ("AGh", "PGF"))[:2]
    titles = [f"{marked(method)}, {variants[0]} data sets" for method in methods]
    titles += [f"{variant.capitalize()} data sets, mean over sizes" for variant in variants]
    figure, axes = figures.panels(titles, X_LABEL, error_tables.ERRORS_AXIS, share_y=True)
    for panel, method in zip(axes, methods, strict=False):
        _size_panel(panel, study, first[first["method"] == method], method)
    for panel, variant in zip(axes[len(methods) :], variants, strict=True):
        summed = error_tables.totals(rows[rows["data"] == variant], ["datasets", "method"], ("n",))
        _method_panel(panel, study, summed)
    title = "Skeleton errors of PC, summed over the networks"
    return figures.finish(figure, title, figures.legend_note(study.methods()))


def _method_panel(panel: Axes, study: Meta, rows: pd.DataFrame) -> None:
    table = means(rows, ["method", "datasets"], ["errors"])
    figures.method_lines(panel, table, styles(study.methods()), "method", "datasets", "errors")
    figures.reference(panel, error_tables.NO_EDGES, rows["true_edges"].max())
    _axes(panel, study)


def _size_panel(panel: Axes, study: Meta, rows: pd.DataFrame, method: str) -> None:
    table = means(error_tables.totals(rows, ["n", "datasets"]), ["n", "datasets"], ["errors"])
    marker = styles(study.methods())[method].marker
    sizes = sorted(table["n"].unique())
    for rank, n in enumerate(sizes):
        # Greys, so that no size is mistaken for a method.
        shade = to_hex(colormaps["Greys"](0.4 + 0.6 * (rank + 1) / len(sizes)))
        style = Style(shade, marker, ("-", "--", "-.", ":")[rank % 4])
        points = table[table["n"] == n].sort_values("datasets")
        figures.line(
            panel, f"{n:,}", style, points["datasets"], points["errors"], points["errors_se"]
        )
    if sizes:
        panel.legend(title="rows per data set", fontsize="small", ncols=2, handlelength=3)
    _axes(panel, study)


def _axes(panel: Axes, study: Meta) -> None:
    figures.size_axis(panel, study.collection_sizes)
    figures.include_zero(panel)
