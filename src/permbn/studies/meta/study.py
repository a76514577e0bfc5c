"""The report of the preset `meta`."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy import special

from permbn.evaluation.simulation import WEIGHTS
from permbn.studies.meta.claims import PAPER, claims
from permbn.studies.meta.plan import MIXES, VARIANTS, MetaPlan
from permbn.studies.preset import DOTTED_LINE, totals
from permbn.studies.reporting.document import Report, with_marks
from permbn.studies.reporting.estimates import means, with_errors, with_intervals
from permbn.studies.reporting.figures import Axis, Chart, Style, facets, marked

_RULES = (
    "A method tests each data set and combines the p-values by Fisher's rule, unless it is called "
    "stratified: then it tests once, as if the data set were one more given variable. "
)


class Meta(MetaPlan):
    labels: ClassVar = {"network": "network", "datasets": "number of data sets"}
    labels |= {"data": "kind of data sets", "n": "rows per data set", "method": "method"}

    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        report = Report(folder, "Learning from several data sets")
        notes = self.introduce(report, rows)
        report.paragraph(
            "Each graph is learned from several data sets at once. "
            + ("" if self.learners else _RULES)
            + "Identical data sets are separate samples from one distribution. In a collapsed one, "
            "each variable of more than two levels has its neighbouring levels merged with "
            f"probability {self.collapse_probability:g}, so the data sets cannot be pooled."
        )
        main = self.main_rows(rows)
        headline = _errors(report, self, main) if len(main) else ""
        if not self.learners:
            _stratified(report, self, rows[rows["data"].isin(VARIANTS)])
            _mixed(report, self, rows[rows["data"].isin(MIXES)])
        verdicts = report.claims(claims(self, main), repeats=self.repeats)
        report.write()
        return headline + notes + verdicts

    def main_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        return super().main_rows(rows if self.learners else rows[rows["method"].isin(self.rules())])


def _errors(report: Report, study: Meta, rows: pd.DataFrame) -> str:
    report.heading("Errors")
    x = Axis("datasets", "number of data sets", "grid")
    chart = study.chart(x, rows["method"])
    subject, variant = f"Skeleton errors of {study.subject}", rows["data"].iloc[0]
    first = rows[rows["data"] == variant]
    n = first["n"].min()
    tables = study.network_curves(first[first["n"] == n], "datasets")
    figure = chart.figure(f"{subject} on {variant} data sets of {n:,} rows", tables)
    grid = {"n": PAPER["sample_sizes"], "datasets": PAPER["collection_sizes"], "data": VARIANTS}
    report.papers_grid = study.has_grid(
        rows, ["AG", "AGh", "PGF"], repeats=PAPER["repeats"], **grid
    )
    report.papers_grid &= study.collapse_probability == PAPER["collapse_probability"]
    caption = report.numbered("Figure 4", f"Errors by the number of data sets. {DOTTED_LINE}")
    report.figure("figure4", figure, caption)
    figure = _figure5(study, rows, chart, f"{subject}, summed over the networks")
    caption = "Errors by the size of each data set, and with and without collapsed levels."
    report.figure("figure5", figure, report.numbered("Figure 5", caption))
    study.add_totals(report, "errors", rows, ["data", "n", "datasets"])
    return study.add_summary(report, rows)


def _figure5(study: Meta, rows: pd.DataFrame, chart: Chart, title: str) -> Figure:
    """Errors summed over the networks: two methods by sample size, then each variant."""
    variant, sizes, parts = rows["data"].iloc[0], sorted(rows["n"].unique()), []
    first = rows[rows["data"] == variant]
    # Greys, so that no size is mistaken for a method.
    greys = [to_hex(colormaps["Greys"](x)) for x in np.linspace(0.4, 1, len(sizes) + 1)[1:]]
    looks = dict(zip(sizes, map(Style, greys, cycle("<>pd"), cycle(["-", "--"])), strict=True))
    by_size = replace(chart, method="n", looks=looks, name="{:,} rows each".format, level=None)
    for method in sorted(first["method"].unique(), key=lambda name: name not in ("AGh", "PGF"))[:2]:
        own = totals(first[first["method"] == method], ["method", "n", "datasets"])
        heading = f"{marked(method)}, {variant} data sets"
        parts.append((heading, by_size, study.curves(own, "n", "datasets")))
    for variant, own in rows.groupby("data", sort=False):
        table = study.curves(totals(own, ["datasets", "method"], ("n",)), "datasets")
        parts.append((f"{variant.capitalize()} data sets, mean over sizes", chart, table))
    return facets(title, parts, share_y=True)


def _stratified(report: Report, study: Meta, rows: pd.DataFrame) -> None:
    rows = rows[
        rows["power_threshold"].isin(study.comparison_thresholds or [])
        & (rows["datasets"] == study.comparison_datasets)
        & (rows["n"] == study.comparison_size)
        & rows["method"].isin(study.compared())
    ]
    pairs = [(study.comparison_baseline, method) for method in list(study.compared())[1:]]
    table = paired_gains(rows, ["power_threshold", "data"], pairs)
    if len(table):
        report.heading("Stratifying against Fisher's rule")
        caption = (
            f"{study.comparison_datasets} data sets of {study.comparison_size:,} rows, errors "
            "summed over the networks."
        )
        table = table.sort_values("power_threshold", kind="stable")
        _gains_table(report, "stratified", table, caption, study.compared())


def _mixed(report: Report, study: Meta, rows: pd.DataFrame) -> None:
    pairs = [("discrete", "mixed"), ("continuous", "mixed")]
    summed = paired_gains(rows, ["n"], pairs).assign(network="all, summed")
    table = pd.concat([paired_gains(rows, ["n", "network"], pairs), summed])
    if len(table):
        report.heading("A continuous data set beside a discrete one")
        report.paragraph(
            f"The paper has no such experiment. One data set of {study.mixed_size:,} rows comes "
            "from the network and is tested with PGM. Another, as large, comes from a linear "
            "Gaussian model on the same graph (unit noise, weights of either sign from "
            f"{WEIGHTS[0]:g} to {WEIGHTS[1]:g} in size) and is tested with FisherZ. They cannot "
            "be pooled. The method called mixed combines their p-values by Fisher's rule, and so "
            "has twice the rows of either. The power threshold is 0."
        )
        report.key(MIXES["mixed"])
        _gains_table(report, "mixed", table, "Both data sets against each alone.")


def paired_gains(rows: pd.DataFrame, by: list[str], pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """For each (baseline, method), the errors saved on the repeats that both completed."""
    names = pd.DataFrame(pairs, columns=["baseline", "method"])
    sums = rows if "network" in by else totals(rows, [*by, "method"])
    sums = sums[[*by, "method", "repeat", "errors"]]
    theirs = sums.rename(columns={"method": "baseline", "errors": "baseline_errors"})
    both = sums[by].drop_duplicates().merge(names, "cross").merge(sums).merge(theirs)
    both["gain"] = both["baseline_errors"] - both["errors"]
    table = means(both, [*by, *names], ["baseline_errors", "errors", "gain"])
    margin = table.pop("gain_se") * special.stdtrit(table["repeats"] - 1, 0.975)
    table = table.assign(gain_low=table["gain"] - margin, gain_high=table["gain"] + margin)
    return table.assign(gain_percent=100 * table["gain"] / table["baseline_errors"])


def _gains_table(
    report: Report, name: str, table: pd.DataFrame, caption: str, marks: Iterable[str] = ()
) -> None:
    shown = with_marks(table.loc[:, :"method"], marks)
    for title, column in (("baseline's errors", "baseline_errors"), ("method's errors", "errors")):
        shown[title] = with_errors(table, column)
    shown["errors saved"] = with_intervals(table[["gain", "gain_low", "gain_high"]])
    shown["% saved"] = table["gain_percent"].round(1).to_numpy()
    report.table(name, table, f"{caption} Brackets hold paired 95% intervals.", shown)
