"""The `independence` experiment: its plan and its report."""

import math
from collections.abc import Iterator, Mapping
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
from permbn.studies.reporting.document import Report, spread, with_marks
from permbn.studies.reporting.estimates import binomial, means, with_errors, with_intervals
from permbn.studies.reporting.figures import SAMPLE_SIZE, Axis, Chart, Style, marked, styles
from permbn.studies.reporting.terms import PAPER_NOTE

_LEVELS = np.linspace(0, 1, 101).tolist()
_PAPERS_SIZES = [20, 60, 150, 500]


class Independence(IndependencePlan):
    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        stored, rows, distinct = rows, tested(rows), rates.distinct(rows)
        report = Report(folder, "Tests of independence on networks of three nodes")
        report.papers_grid = papers_grid(self)
        report.paragraph(
            "A is tested against B, both alone (a marginal test) and given C (a conditional one). "
            "The rows come from two networks. In the fork A ← C → B, A and B are independent only "
            "given C. In the collider A → C ← B, they are independent only alone. The null "
            "hypothesis is independence, so it is true in half of the tests."
        )
        report.paragraph(
            "A domain, such as 4x4x32, gives the numbers of levels of A, B and C. For each domain "
            f"and network the probabilities are drawn {self.draws} times, and each draw gives "
            f"{self.samples} samples of every size n; seed {self.seed}. Every test sees the same "
            "samples, and its parameters are in config.yaml."
        )
        report.paragraph(PAPER_NOTE)
        report.key(self.tests)
        table1 = _table1(report, self, rows)
        if len(rows):
            _auc_by_size(report, self, rows)
            _calibration(report, self, rows[rows["null"]])
            _cost(report, rows)
        if len(distinct):
            _distinct(report, self, distinct)
        _mixed(report, self, stored)
        verdicts = report.claims(claims(self, rows, distinct), draws=self.draws)
        report.write()
        aucs = ", ".join(f"{marked(row.test)} {row.auc:.3f}" for row in table1.itertuples())
        return f"AUC (* not in the paper): {aucs}\n{verdicts}"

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


def _table1(report: Report, study: Independence, rows: pd.DataFrame) -> pd.DataFrame:
    ranking = rates.Ranking(rows)
    if ranking.null.all() or not ranking.null.any():
        return pd.DataFrame()
    baseline = study.baseline if study.baseline in ranking.scores else next(iter(ranking.scores))
    table = ranking.table(baseline, study.rounds, derive_seed(study.seed, "table1"))
    points = table.filter(regex="lead|permutation|draws") * 100
    shown = table[["test"]].assign(AUC=with_intervals(table.filter(like="auc"), 4))
    for title, source in (("by permutation", "permutation"), ("over draws", "draws")):
        columns = points[["lead", f"{source}_low", f"{source}_high"]]
        shown[f"lead of {baseline}, {title}"] = with_intervals(columns, 2)
    shown.insert(3, "p", table["p_value"].map("{:.4f}".format))
    report.heading("Area under the ROC curve")
    report.paragraph(
        "The AUC is how often a test gives a true null a larger p-value than a false one. Higher "
        "is better, and 0.5 is chance."
    )
    caption = (
        f"AUC over {len(ranking.null):,} tests each, and the lead of {baseline} in points "
        f"(AUC x 100), with 95% intervals. The paired permutation test ({study.rounds:,} rounds, "
        "two-sided) swaps single p-values, as the paper does, and so takes the networks as given. "
        "The other intervals are over the draws of their probabilities. A negative lead means that "
        f"{baseline} is behind."
    )
    report.methods("table1", table, "test", report.numbered("Table 1", caption), shown)
    drawn = table.assign(published=table["test"].map(PAPER["auc"] if report.papers_grid else {}))
    axes = Axis("test", "test", "names"), Axis("auc", "AUC")
    chart = Chart("test", styles(table["test"]), *axes, note="Bars: 95% intervals over draws.")
    report.figure("auc", chart.figure("AUC over the whole grid", [("", drawn)]), "The same AUCs.")
    return table


def _auc_by_size(report: Report, study: Independence, rows: pd.DataFrame) -> None:
    for suffix, remark, looks, drawn in _families(study, rows):
        chart = Chart("test", looks, SAMPLE_SIZE, Axis("auc", "AUC"), level="chance")
        tables = [
            (name, rates.auc_by(own, ["test", "n"]).assign(chance=0.5))
            for name, own in _domain_groups(drawn).items()
        ]
        figure = chart.figure("Telling dependence from independence", tables, share_y=True)
        caption = "AUC by sample size, on the largest domains."
        caption = caption + remark if remark else report.numbered("Figure 1", caption)
        report.figure(f"figure1{suffix}", figure, caption)
    pooled = rates.auc_by(rows, ["n", "test"])
    shown = spread(pooled, ["test"], "n", with_errors(pooled, "auc", 3))
    caption = "AUC by sample size, ± its standard error. The CSV file has each domain."
    report.methods("auc", rates.auc_by(rows, ["domain", "n", "test"]), "test", caption, shown)


def _calibration(report: Report, study: Independence, nulls: pd.DataFrame) -> None:
    report.heading("Calibration")
    report.paragraph(
        "A test is calibrated if it rejects a true null as often as its significance level, alpha, "
        "says. A liberal test rejects more often, and a conservative one less."
    )
    for suffix, remark, looks, drawn in _families(study, nulls):
        caption = "Above the diagonal a test is liberal; below it, conservative."
        caption = caption + remark if remark else report.numbered("Figure 2", caption)
        title = "Rejections of a true null: marginal and conditional tests together"
        report.figure(f"figure2{suffix}", _figure2(drawn, looks, title), caption)
        conditional = drawn[drawn["kind"] == "conditional"]
        if len(conditional) and not suffix:
            caption = "The same without the marginal tests, whose tables are far less sparse."
            title = "Rejections of a true null: conditional tests alone"
            report.figure("figure2_conditional", _figure2(conditional, looks, title), caption)
    pooled = rates.calibration(nulls, ["kind", "test"], study.calibration_levels)
    pooled = pooled.sort_values("kind", ascending=False, kind="stable")
    headed = pooled.assign(alpha=pooled["alpha"].map("alpha = {:g}".format))
    cells = with_intervals(pooled[["rate", "low", "high"]], 4)
    shown = spread(headed, ["kind", "test"], "alpha", cells)
    caption = "Rejection rates of a true null, with exact binomial 95% intervals."
    report.methods("calibration", pooled.drop(columns="rate_se"), "test", caption, shown)
    table = rates.calibration(nulls, ["kind", "domain", "n", "test"], study.calibration_levels)
    level = min(study.calibration_levels, key=lambda level: abs(level - study.alpha))
    part = table[(table["kind"] == "conditional") & (table["alpha"] == level)]
    caption = (
        f"Rejection rates of a true null by conditional tests at alpha = {level:g}, each from "
        f"{study.draws * study.samples:,} samples. The CSV file adds the marginal tests, the other "
        "levels and the intervals."
    )
    shown = spread(part, ["domain", "n"], "test", part["rate"].map("{:.3f}".format))
    report.methods("calibration_by_cell", table.drop(columns="rate_se"), "test", caption, shown)


def _cost(report: Report, rows: pd.DataFrame) -> None:
    tests = list(rows["test"].unique())
    reference = "AG" if "AG" in tests else tests[0]
    table = means(rates.cost_per_draw(rows, reference), ["test"], ["seconds", "ratio"])
    shown = table[["test"]].assign(microseconds=with_errors(table.iloc[:, 1:] * 1e6, "seconds"))
    shown[f"times {reference}"] = with_errors(table, "ratio")
    report.heading("Cost")
    caption = (
        "CPU time per test on encoded data. Counting is included; compiling is not. A built-in "
        "test's queries are repeated until a call takes a millisecond, so that the fixed cost of "
        "the call counts for little."
    )
    report.methods("cost", table, "test", caption, shown)


def _distinct(report: Report, study: Independence, distinct: pd.DataFrame) -> None:
    table = means(distinct, ["domain", "n"], ["percent"])
    report.heading("Distinct permuted statistics")
    caption = (
        f"The distinct values of G given C, as a percentage of {study.distinct_permutations:,} "
        "permutations, by sample size. Where they are few, so are the possible p-values, and a "
        "permutation test is conservative."
    )
    shown = spread(table.round({"percent": 2}), ["domain"], "n", "percent")
    if study.distinct_permutations == PAPER["distinct_permutations"]:
        published = table["n"].map(PAPER["distinct_percent"]).where(table["domain"] == HARDEST)
        table = table.assign(published=published)
    report.table("distinct", table, caption, shown)
    y = Axis("percent", "distinct values (%)", "log")
    chart = Chart("domain", styles(table["domain"]), SAMPLE_SIZE, y, name=str)
    figure = chart.figure("Distinct permuted statistics", [("", table)])
    report.figure("distinct", figure, "The same percentages.")


def _mixed(report: Report, study: Independence, rows: pd.DataFrame) -> None:
    cell = ["null", "scenario", "n", "method"]
    rows = rows.reindex(columns=[*cell, "trials", "rejected"]).dropna()
    if rows.empty:
        return
    rows = rows.astype({"null": bool, "trials": int, "rejected": int})
    table = rows.groupby(cell, sort=False).sum().reset_index()
    table = table.join(binomial(table["rejected"], table["trials"]))
    report.heading("Numbers beside labels")
    report.paragraph(
        "The paper has no such experiment. Here the columns may hold labels or numbers. X is "
        f"tested against Y given Z at alpha = {study.alpha:g}, and each rate is from "
        f"{study.draws * study.mixed_samples:,} samples. A test of labels gets each number in "
        "equally filled bins, and a test of numbers gets labels as integer codes."
    )
    report.key(study.mixed_tests)
    captions = {
        "size": "Rejections of a true null.",
        "power": "Rejections of a false null, in which the noises of X and Y correlate at "
        f"{study.mixed_correlation:g}. Higher is better only where a test rejects true nulls at "
        "about alpha.",
    }
    for name, caption in captions.items():
        part = table[table["null"] == (name == "size")].drop(columns="null")
        titled = part.assign(scenario=[SCENARIOS[key].title for key in part["scenario"]])
        figure = _mixed_figure(titled.assign(alpha=study.alpha), caption, name == "size")
        report.figure(f"mixed_{name}", figure, caption)
        shown = spread(titled, ["scenario", "n"], "method", part["rate"].map("{:.3f}".format))
        shown = with_marks(shown, part["method"])
        report.table(f"mixed_{name}", part, f"{caption} The CSV file has the intervals.", shown)


def _mixed_figure(table: pd.DataFrame, title: str, null: bool) -> Figure:
    share, level = Axis("rate", "share rejected"), "alpha" if null else None
    chart = Chart("method", styles(table["method"]), SAMPLE_SIZE, share, level=level)
    tables = table.groupby("scenario", sort=False)
    figure = chart.figure(title, tables, columns=3, share_y=True, inches=(3.4, 2.5))
    panel, alpha = figure.axes[0], table["alpha"].max()
    if null:
        # Linear around alpha, where small differences matter, and logarithmic above.
        panel.set_yscale("symlog", linthresh=2 * alpha)
        ticks = sorted({0, alpha, min(2 * alpha, 1), 0.3, 1})
        panel.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    panel.set_ylim(0, 1.1)
    return figure


def _families(
    study: Independence, rows: pd.DataFrame
) -> Iterator[tuple[str, str, dict[str, Style], pd.DataFrame]]:
    """Each version of a figure: the ends of its name and of its caption, its lines and its rows."""
    looks = styles(study.tests)
    # A hollow marker is a built-in Pearson test's. Users' tests stay in the main figures.
    twins = {label: style for label, style in looks.items() if style.hollow}
    main = {label: style for label, style in looks.items() if not style.hollow}
    versions = [("", "", main), ("_pearson", " These tests use Pearson's statistic.", twins)]
    for suffix, remark, own in versions if main and twins else [("", "", looks)]:
        if len(drawn := rows[rows["test"].isin(own)]):
            yield suffix, remark, own, drawn


def tested(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that hold a test's answer, as against a count of distinct statistics."""
    columns = ["domain", "structure", "draw", "n", "test", "sample", "kind", "null"]
    rows = rows.reindex(columns=[*columns, "p_value", "log_p", "seconds"])
    return rows[rows["test"].notna()].astype({"null": bool})


def _figure2(nulls: pd.DataFrame, looks: Mapping[str, Style], title: str) -> Figure:
    domain = _largest_domains(nulls)[-1]
    hardest = nulls[nulls["domain"] == domain]
    groups = {f"{domain}, n = {n:,}": hardest[hardest["n"] == n] for n in _four_sizes(hardest)}
    groups |= {f"{name}, all sizes": group for name, group in _domain_groups(nulls).items()}
    tables = [(name, rates.calibration(own, ["test"], _LEVELS)) for name, own in groups.items()]
    axes = Axis("alpha", "significance level"), Axis("rate", "type I error")
    chart = Chart("test", looks, *axes, diagonal="calibrated")
    return chart.figure(title, tables, columns=4, inches=(3.1, 2.9))


def _largest_domains(rows: pd.DataFrame) -> list[str]:
    return sorted(rows["domain"].unique(), key=lambda name: math.prod(parse_domain(name)))[-3:]


def _domain_groups(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    groups = {domain: rows[rows["domain"] == domain] for domain in _largest_domains(rows)}
    return groups | {"All domains": rows} if len(groups) > 1 else groups


def _four_sizes(rows: pd.DataFrame) -> list[int]:
    sizes = sorted(rows["n"].unique().tolist())
    if set(_PAPERS_SIZES) <= set(sizes):
        return _PAPERS_SIZES
    return sorted({sizes[round(step * (len(sizes) - 1) / 3)] for step in range(4)})
