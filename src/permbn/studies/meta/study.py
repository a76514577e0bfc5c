"""The report of the preset `meta`."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from permbn.evaluation.simulation import WEIGHTS
from permbn.studies.meta.claims import claims
from permbn.studies.meta.plan import MIXES, VARIANTS, MetaPlan
from permbn.studies.preset import DOTTED_LINE, totals
from permbn.studies.reporting.document import Report, with_marks
from permbn.studies.reporting.estimates import Estimate, with_errors, with_intervals
from permbn.studies.reporting.figures import Axis, Chart, Style, facets, marked

_RULES = (
    "A method tests each data set and combines the p-values by Fisher's rule, unless it is called "
    "stratified: then it tests once, as if the data set were one more given variable. "
)


class Meta(MetaPlan):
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
    report.figure("figure4", figure, f"Figure 4. Errors by the number of data sets. {DOTTED_LINE}")
    figure = _figure5(study, rows, chart, f"{subject}, summed over the networks")
    caption = (
        "Figure 5. Errors by the size of each data set, and with and without collapsed levels."
    )
    report.figure("figure5", figure, caption)
    study.add_totals(report, "errors", rows, ["data", "n", "datasets"])
    return study.add_summary(report, rows)


def _figure5(study: Meta, rows: pd.DataFrame, chart: Chart, title: str) -> Figure:
    """Errors summed over the networks: two methods by sample size, then each variant."""
    variant, sizes, parts = rows["data"].iloc[0], sorted(rows["n"].unique()), []
    first = rows[rows["data"] == variant]
    by_size = replace(chart, method="n", name="{:,}".format, level=None, legend="rows per data set")
    for method in sorted(first["method"].unique(), key=lambda name: name not in ("AGh", "PGF"))[:2]:
        # Greys, so that no size is mistaken for a method.
        greys = [to_hex(colormaps["Greys"](x)) for x in np.linspace(0.4, 1, len(sizes) + 1)[1:]]
        looks = map(Style, greys, cycle(chart.looks[method].marker), cycle(["-", "--", "-.", ":"]))
        own = totals(first[first["method"] == method], ["method", "n", "datasets"])
        drawn = replace(by_size, looks=dict(zip(sizes, looks, strict=True)))
        heading = f"{marked(method)}, {variant} data sets"
        parts.append((heading, drawn, study.curves(own, "n", "datasets")))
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
    records = []
    for key, group in rows.groupby(by, sort=False):
        sums = totals(group, ["method"]).pivot_table("errors", "repeat", "method")
        for baseline, method in pairs:
            both = sums.reindex(columns=[baseline, method]).dropna()
            if len(both):
                names = dict(zip(by, key, strict=True)) | {"baseline": baseline, "method": method}
                records.append(names | _gain(both[baseline], both[method]))
    return pd.DataFrame(records)


def _gain(baseline: pd.Series, method: pd.Series) -> dict[str, float]:
    before, after, gain = map(Estimate.of, (baseline, method, baseline - method))
    return {
        "repeats": gain.count,
        "baseline_errors": before.mean,
        "baseline_errors_se": before.se,
        "errors": after.mean,
        "errors_se": after.se,
        "gain": gain.mean,
        "gain_low": gain.low,
        "gain_high": gain.high,
        "gain_percent": 100 * gain.mean / before.mean if before.mean else float("nan"),
    }


def _gains_table(
    report: Report, name: str, table: pd.DataFrame, caption: str, marks: Iterable[str] = ()
) -> None:
    shown = with_marks(table.loc[:, :"method"], marks)
    for title, column in (("baseline's errors", "baseline_errors"), ("method's errors", "errors")):
        shown[title] = with_errors(table, column)
    shown["errors saved"] = with_intervals(table[["gain", "gain_low", "gain_high"]])
    shown["% saved"] = table["gain_percent"].round(1).to_numpy()
    report.table(name, table, f"{caption} Brackets hold paired 95% intervals.", shown)
