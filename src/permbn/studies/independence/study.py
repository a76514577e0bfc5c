"""The `independence` experiment: its plan and its report."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from permbn.evaluation.scenarios import SCENARIOS
from permbn.numerics.seeds import derive_seed
from permbn.runner.study import Observations
from permbn.studies.independence import rates
from permbn.studies.independence.claims import HARDEST, PAPER, claims, papers_grid
from permbn.studies.independence.plan import IndependencePlan, parse_domain
from permbn.studies.reporting.document import Report, flagged, spread
from permbn.studies.reporting.estimates import binomial, means, with_errors, with_intervals
from permbn.studies.reporting.figures import SAMPLE_SIZE, Axis, Chart, styles

_LEVELS = np.linspace(0, 1, 101).tolist()
_PAPERS_SIZES = {20, 60, 150, 500}
_AUC = Axis("auc", "AUC")
_PEARSON = "The same for the tests that use Pearson's statistic."


class Independence(IndependencePlan):
    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        stored, rows, distinct = rows, tested(rows), rates.distinct(rows)
        report = Report(folder, "Tests of independence on three nodes", papers_grid(self))
        report.introduce(self, "independence")
        report.key("test", [*self.tests, *self.mixed_tests * bool(self.mixed_scenarios)])
        if len(rows):
            _ranking(report, self, rows)
            _calibration(report, self, rows[rows["null"]])
            _cost(report, rows)
        if len(distinct):
            _distinct(report, self, distinct)
        _mixed(report, self, stored)
        report.claims(claims(self, rows, distinct), draws=self.draws)
        return report.write()

    def observe(self, rows: pd.DataFrame) -> Observations:
        rows, labels = tested(rows), {"domain": "domain", "n": "sample size", "test": "test"}
        rejected = 1.0 * (rows["p_value"] <= self.alpha)
        rows = rows.assign(size=rejected.where(rows["null"]), power=rejected.mask(rows["null"]))
        measures = {
            "size": f"share of true nulls rejected at {self.alpha:g}",
            "power": f"share of false nulls rejected at {self.alpha:g}",
            "seconds": "CPU seconds per test",
        }
        table = rates.by_draw(rows, [*labels]).join(
            rows.groupby([*labels, "draw"])[[*measures]].mean(), on=[*labels, "draw"]
        )
        table = table.assign(repeat=table["draw"], sample=str(self.seed))
        return Observations(table, labels, {"auc": "AUC"} | measures, units="draws")


def _ranking(report: Report, study: Independence, rows: pd.DataFrame) -> None:
    report.text("## Area under the ROC curve")
    if (cases := rates.common_cases(rows)).index.get_level_values("null").nunique() == 2:
        _table1(report, study, cases)
    chart = Chart(SAMPLE_SIZE, _AUC, "test", level="chance")
    for suffix, drawn in _families(rows):
        table = rates.auc_by(_by_domain(drawn), ["panel", "test", "n"]).assign(chance=0.5)
        figure = chart.figure("Telling dependence from independence", table, "panel", share_y=True)
        caption = report.numbered("Figure 1", "AUC by sample size, on the largest domains.")
        report.figure(f"figure1{suffix}", figure, _PEARSON if suffix else caption)
    pooled, table = rates.auc_by(rows, ["n", "test"]), rates.auc_by(rows, ["domain", "n", "test"])
    shown = spread(pooled, ["test"], "n", with_errors(pooled, "auc", 3))
    caption = "AUC by sample size, ± its standard error. The CSV file has each domain."
    report.table("auc", flagged(table, "test"), caption, shown)


def _table1(report: Report, study: Independence, cases: pd.DataFrame) -> None:
    baseline = study.baseline if study.baseline in cases else cases.columns[0]
    table = rates.table1(cases, baseline, study.rounds, derive_seed(study.seed, "table1"))
    points = table.filter(regex="lead|permutation|draws") * 100
    shown = table[["test"]].assign(AUC=with_intervals(table.filter(like="auc"), 4))
    report.echo("AUC, with its 95% interval:", shown, 1)
    for title, source in (("by permutation", "permutation"), ("over draws", "draws")):
        columns = points[["lead", f"{source}_low", f"{source}_high"]]
        shown[f"lead of {baseline}, {title}"] = with_intervals(columns, 2)
    shown.insert(3, "p", table["p_value"].map("{:.4f}".format))
    caption = f"AUC over {len(cases):,} tests each, and leads in AUC x 100, with 95% intervals."
    report.table("table1", flagged(table, "test"), report.numbered("Table 1", caption), shown)
    table["published"] = table["test"].map(PAPER["auc"] if report.papers_grid else {})
    chart = Chart(Axis("test", "test", "names"), _AUC, "test", note="Bars: 95% intervals.")
    report.figure("auc", chart.figure("AUC over the whole grid", table), "The same AUCs.")


def _calibration(report: Report, study: Independence, nulls: pd.DataFrame) -> None:
    report.text("## Calibration")
    title = "Rejections of a true null: "
    for suffix, drawn in _families(nulls):
        caption = "Above the diagonal a test is liberal; below it, conservative."
        caption = _PEARSON if suffix else report.numbered("Figure 2", caption)
        report.figure(f"figure2{suffix}", _figure2(drawn, f"{title}all tests together"), caption)
        if len(drawn := drawn[drawn["kind"] == "conditional"]) and not suffix:
            figure = _figure2(drawn, f"{title}conditional tests alone")
            report.figure("figure2_conditional", figure, "Their tables are far sparser.")
    pooled = rates.calibration(nulls, ["kind", "test"], study.calibration_levels)
    pooled = pooled.sort_values("kind", ascending=False, kind="stable").drop(columns="rate_se")
    headed = pooled.assign(alpha=pooled["alpha"].map("alpha = {:g}".format))
    cells = with_intervals(pooled[["rate", "low", "high"]], 4)
    shown = spread(headed, ["kind", "test"], "alpha", cells)
    caption = "Rejection rates of a true null, with exact binomial 95% intervals."
    report.table("calibration", flagged(pooled, "test"), caption, shown)
    table = rates.calibration(nulls, ["kind", "domain", "n", "test"], study.calibration_levels)
    level = min(study.calibration_levels, key=lambda level: abs(level - study.alpha))
    part = table[(table["kind"] == "conditional") & (table["alpha"] == level)]
    caption = f"The same for conditional tests at alpha = {level:g}. The CSV file has the rest."
    shown = spread(part, ["domain", "n"], "test", part["rate"].map("{:.3f}".format))
    table = flagged(table.drop(columns="rate_se"), "test")
    report.table("calibration_by_cell", table, caption, shown)


def _figure2(nulls: pd.DataFrame, title: str) -> Figure:
    """The largest domain at four sizes, then the panels of `_by_domain` over all sizes."""
    hardest = nulls[nulls["domain"] == (domain := _largest_domains(nulls)[-1])]
    sizes = sorted(hardest["n"].unique())
    spaced = {sizes[round(step * (len(sizes) - 1) / 3)] for step in range(4)}
    four = sorted(_PAPERS_SIZES if set(sizes) >= _PAPERS_SIZES else spaced)
    parts = [hardest[hardest["n"] == n].assign(panel=f"{domain}, n = {n:,}") for n in four]
    rows = pd.concat([*parts, _by_domain(nulls, ", all sizes")])
    axes = Axis("alpha", "significance level"), Axis("rate", "type I error")
    table = rates.calibration(rows, ["panel", "test"], _LEVELS)
    chart = Chart(*axes, "test", diagonal="calibrated")
    return chart.figure(title, table, "panel", columns=4, inches=(3.1, 2.9))


def _cost(report: Report, rows: pd.DataFrame) -> None:
    reference = "AG" if (rows["test"] == "AG").any() else rows["test"].iloc[0]
    table = means(rates.cost_per_draw(rows, reference), ["test"], ["seconds", "ratio"])
    shown = table[["test"]].assign(microseconds=with_errors(table.iloc[:, 1:] * 1e6, "seconds"))
    shown[f"times {reference}"] = with_errors(table, "ratio")
    report.text("## Cost")
    caption = "CPU time per test on encoded data, with counting, but without the cost of the call."
    report.table("cost", flagged(table, "test"), caption, shown)


def _distinct(report: Report, study: Independence, distinct: pd.DataFrame) -> None:
    table = means(distinct, ["domain", "n"], ["percent"])
    report.text("## Distinct permuted statistics")
    caption = "The distinct values of G given C, in percent of the permutations, by sample size."
    shown = spread(table.round({"percent": 2}), ["domain"], "n", "percent")
    if study.distinct_permutations == PAPER["distinct_permutations"]:
        published = table["n"].map(PAPER["distinct_percent"])
        table["published"] = published.where(table["domain"] == HARDEST)
    report.table("distinct", table, caption, shown)
    chart = Chart(SAMPLE_SIZE, Axis("percent", "distinct values (%)", "log"), "domain", name=str)
    report.figure("distinct", chart.figure("Distinct permuted statistics", table), "The same.")


def _mixed(report: Report, study: Independence, rows: pd.DataFrame) -> None:
    cell = ["null", "scenario", "n", "method"]
    if (rows := rows.reindex(columns=[*cell, "trials", "rejected"]).dropna()).empty:
        return
    rows = rows.astype({"null": bool, "trials": int, "rejected": int})
    table = rows.groupby(cell, sort=False).sum().reset_index()
    table = table.join(binomial(table["rejected"], table["trials"]))
    report.text("## Numbers beside labels")
    for name, null in (("mixed_size", True), ("mixed_power", False)):
        part = table[table["null"] == null].drop(columns="null")
        titled = part.assign(scenario=[SCENARIOS[key].title for key in part["scenario"]])
        title = f"Rejections of a {str(null).lower()} null"
        figure = _mixed_figure(titled, title, study.alpha if null else None)
        report.figure(name, figure, f"{title}.")
        shown = spread(titled, ["scenario", "n"], "method", part["rate"].map("{:.3f}".format))
        report.table(name, part, f"{title}. The CSV file has the counts and intervals.", shown)


def _mixed_figure(table: pd.DataFrame, title: str, alpha: float | None) -> Figure:
    chart = Chart(SAMPLE_SIZE, Axis("rate", "share rejected"), level="alpha" if alpha else None)
    table = table.assign(alpha=alpha)
    figure = chart.figure(title, table, "scenario", columns=3, share_y=True, inches=(3.4, 2.5))
    if alpha:
        # Linear around alpha, where small differences matter, and logarithmic above.
        figure.axes[0].set_yscale("symlog", linthresh=2 * alpha)
        ticks = sorted({0, alpha, min(2 * alpha, 1), 0.3, 1})
        figure.axes[0].set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    figure.axes[0].set_ylim(0, 1.1)
    return figure


def tested(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that hold a test's answer, as against a count of distinct statistics."""
    columns = ["domain", "structure", "draw", "n", "test", "sample", "kind", "null"]
    rows = rows.reindex(columns=[*columns, "p_value", "log_p", "seconds"])
    return rows[rows["test"].notna()].astype({"null": bool})


def _families(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The end of a figure's name, and its rows. The built-in Pearson tests have their own."""
    pearson = rows["test"].isin(k for k, own in styles(rows["test"].unique()).items() if own.hollow)
    for apart, own in rows.groupby(pearson & ~pearson.all()):
        yield "_pearson" if apart else "", own


def _largest_domains(rows: pd.DataFrame) -> list[str]:
    return sorted(rows["domain"].unique(), key=lambda name: math.prod(parse_domain(name)))[-3:]


def _by_domain(rows: pd.DataFrame, end: str = "") -> pd.DataFrame:
    """The rows of the largest domains, and then all rows again, each under its ``panel``."""
    parts = [rows[rows["domain"] == own].assign(panel=own + end) for own in _largest_domains(rows)]
    return pd.concat(parts + [rows.assign(panel="All domains" + end)] * (len(parts) > 1))
