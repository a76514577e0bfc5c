"""The `independence` experiment: its plan and its report."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from permbn.numerics.seeds import derive_seed
from permbn.studies.independence import mixed_report, rates
from permbn.studies.independence.claims import claims
from permbn.studies.independence.plan import IndependencePlan, parse_domain
from permbn.studies.reporting import figures
from permbn.studies.reporting.document import Report, spread
from permbn.studies.reporting.estimates import means, with_errors, with_intervals
from permbn.studies.reporting.figures import Style, flag_additions, marked, styles
from permbn.studies.reporting.terms import PAPER_NOTE

_LEVELS = np.linspace(0, 1, 101)
_PAPERS_SIZES = [20, 60, 150, 500]


class Independence(IndependencePlan):
    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        stored, rows, distinct = rows, tested(rows), rates.distinct(rows)
        report = Report(folder, "Tests of independence on networks of three nodes")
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
        mixed_report.add_section(report, self, stored)
        verdicts = report.claims(claims(self, rows, table1, distinct))
        report.write()
        aucs = ", ".join(f"{marked(row.test)} {row.auc:.3f}" for row in table1.itertuples())
        return f"AUC (* not in the paper): {aucs}\n{verdicts}"

    def summarise(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rates.auc_by(tested(rows), ["test"]).rename(columns={"auc_se": "se"})


def _table1(report: Report, study: Independence, rows: pd.DataFrame) -> pd.DataFrame:
    ranking = rates.Ranking(rows)
    if ranking.null.all() or not ranking.null.any():
        return pd.DataFrame()
    baseline = study.baseline if study.baseline in ranking.scores else next(iter(ranking.scores))
    table = ranking.table(baseline, study.rounds, derive_seed(study.seed, "table1"))
    points = table.filter(regex="lead|permutation|draws") * 100
    shown = pd.DataFrame({"test": table["test"].map(marked)})
    shown["AUC"] = with_intervals(table.filter(like="auc"), 4)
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
        f"Table 1. AUC over {len(ranking.null):,} tests each, and the lead of {baseline} in points "
        f"(AUC x 100), with 95% intervals. The paired permutation test ({study.rounds:,} rounds, "
        "two-sided) swaps single p-values, as the paper does, and so takes the networks as given. "
        "The other intervals are over the draws of their probabilities. A negative lead means that "
        f"{baseline} is behind."
    )
    report.table("table1", flag_additions(table, "test"), caption, shown)
    return table


def _auc_by_size(report: Report, study: Independence, rows: pd.DataFrame) -> None:
    for suffix, remark, looks, drawn in _families(study, rows):
        caption = f"Figure 1{remark}. AUC by sample size, on the largest domains."
        report.figure(f"figure1{suffix}", _figure1(drawn, looks), caption)
    table = rates.auc_by(rows, ["domain", "n", "test"])
    pooled = rates.auc_by(rows, ["n", "test"])
    text = with_errors(pooled, "auc", 3)
    shown = spread(pooled.assign(test=pooled["test"].map(marked), auc=text), ["test"], "n", "auc")
    caption = "AUC by sample size, ± its standard error. The CSV file has each domain."
    report.table("auc", flag_additions(table, "test"), caption, shown)


def _calibration(report: Report, study: Independence, nulls: pd.DataFrame) -> None:
    report.heading("Calibration")
    report.paragraph(
        "A test is calibrated if it rejects a true null as often as its significance level, alpha, "
        "says. A liberal test rejects more often, and a conservative one less."
    )
    for suffix, remark, looks, drawn in _families(study, nulls):
        caption = f"Figure 2{remark}. Above the diagonal a test is liberal; below it, conservative."
        title = "Rejections of a true null: marginal and conditional tests together"
        report.figure(f"figure2{suffix}", _figure2(drawn, looks, title), caption)
        conditional = drawn[drawn["kind"] == "conditional"]
        if len(conditional) and not suffix:
            caption = "Figure 2 without the marginal tests, whose tables are far less sparse."
            title = "Rejections of a true null: conditional tests alone"
            report.figure("figure2_conditional", _figure2(conditional, looks, title), caption)
    pooled = rates.calibration(nulls, ["kind", "test"], study.calibration_levels)
    pooled = pooled.sort_values("kind", ascending=False, kind="stable")
    shown = pooled.assign(
        test=pooled["test"].map(marked),
        rate=with_intervals(pooled[["rate", "low", "high"]], 4),
        alpha=pooled["alpha"].map("alpha = {:g}".format),
    )
    caption = "Rejection rates of a true null, with exact binomial 95% intervals."
    shown = spread(shown, ["kind", "test"], "alpha", "rate")
    report.table("calibration", flag_additions(pooled, "test"), caption, shown)
    _calibration_by_cell(report, study, nulls)


def _calibration_by_cell(report: Report, study: Independence, nulls: pd.DataFrame) -> None:
    table = rates.calibration(nulls, ["kind", "domain", "n", "test"], study.calibration_levels)
    level = min(study.calibration_levels, key=lambda level: abs(level - study.alpha))
    part = table[(table["kind"] == "conditional") & (table["alpha"] == level)]
    part = part.assign(test=part["test"].map(marked), rate=part["rate"].map("{:.3f}".format))
    caption = (
        f"Rejection rates of a true null by conditional tests at alpha = {level:g}, each from "
        f"{study.draws * study.samples:,} samples. The CSV file adds the marginal tests, the other "
        "levels and the intervals."
    )
    shown = spread(part, ["domain", "n"], "test", "rate")
    report.table("calibration_by_cell", flag_additions(table, "test"), caption, shown)


def _cost(report: Report, rows: pd.DataFrame) -> None:
    tests = list(rows["test"].unique())
    reference = "AG" if "AG" in tests else tests[0]
    table = means(rates.cost_per_draw(rows, reference), ["test"], ["seconds", "ratio"])
    shown = pd.DataFrame({"test": table["test"].map(marked)})
    shown["microseconds"] = with_errors(table[["seconds", "seconds_se"]] * 1e6, "seconds")
    shown[f"times {reference}"] = with_errors(table, "ratio")
    report.heading("Cost")
    caption = (
        "CPU time per test on encoded data. Counting is included; compiling is not. A built-in "
        "test's queries are repeated until a call takes a millisecond, so that the fixed cost of "
        "the call counts for little."
    )
    report.table("cost", flag_additions(table, "test"), caption, shown)


def _distinct(report: Report, study: Independence, distinct: pd.DataFrame) -> None:
    table = means(distinct, ["domain", "n"], ["percent"])
    report.heading("Distinct permuted statistics")
    caption = (
        f"The distinct values of G given C, as a percentage of {study.distinct_permutations:,} "
        "permutations, by sample size. Where they are few, so are the possible p-values, and a "
        "permutation test is conservative."
    )
    shown = spread(table.round({"percent": 2}), ["domain"], "n", "percent")
    report.table("distinct", table, caption, shown)


def _families(
    study: Independence, rows: pd.DataFrame
) -> Iterator[tuple[str, str, dict[str, Style], pd.DataFrame]]:
    """Each version of a figure: the ends of its name and of its caption, its lines and its rows."""
    looks = styles(study.tests)
    # A hollow marker is a built-in Pearson test's. Users' tests stay in the main figures.
    twins = {label: style for label, style in looks.items() if style.hollow}
    main = {label: style for label, style in looks.items() if not style.hollow}
    versions = [("", "", main), ("_pearson", ", for Pearson's statistic", twins)]
    for suffix, remark, own in versions if main and twins else [("", "", looks)]:
        if len(drawn := rows[rows["test"].isin(own)]):
            yield suffix, remark, own, drawn


def tested(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that hold a test's answer, as against a count of distinct statistics."""
    columns = ["domain", "structure", "draw", "n", "test", "sample", "kind", "null"]
    rows = rows.reindex(columns=[*columns, "p_value", "log_p", "seconds"])
    return rows[rows["test"].notna()].astype({"null": bool})


def _figure1(rows: pd.DataFrame, looks: Mapping[str, Style]) -> Figure:
    groups = _domain_groups(rows)
    figure, axes = figures.panels(list(groups), "sample size", "AUC", share_y=True)
    for panel, group in zip(axes, groups.values(), strict=True):
        figures.method_lines(panel, rates.auc_by(group, ["test", "n"]), looks, "test", "n", "auc")
        figures.reference(panel, "chance", 0.5)
        figures.size_axis(panel, rows["n"].unique())
    title = "Telling dependence from independence"
    return figures.finish(figure, title, figures.legend_note(looks))


def _figure2(nulls: pd.DataFrame, looks: Mapping[str, Style], title: str) -> Figure:
    domain = _largest_domains(nulls)[-1]
    hardest = nulls[nulls["domain"] == domain]
    groups = {f"{domain}, n = {n:,}": hardest[hardest["n"] == n] for n in _four_sizes(hardest)}
    groups |= {f"{name}, all sizes": group for name, group in _domain_groups(nulls).items()}
    figure, axes = figures.panels(
        list(groups), "significance level", "type I error", columns=4, inches=(3.1, 2.9)
    )
    for panel, group in zip(axes, groups.values(), strict=True):
        _calibration_panel(panel, group, looks)
    return figures.finish(figure, title, figures.legend_note(looks))


def _calibration_panel(panel: Axes, nulls: pd.DataFrame, looks: Mapping[str, Style]) -> None:
    for position, (test, style) in enumerate(looks.items()):
        p_values = np.sort(nulls.loc[nulls["test"] == test, "p_value"])
        if len(p_values):
            rate = np.searchsorted(p_values, _LEVELS, "right") / len(p_values)
            se = np.sqrt(rate * (1 - rate) / len(p_values))
            # Calibrated tests lie on top of each other, so their markers take turns.
            marks = (2 + 25 * position // len(looks), 25)
            figures.line(panel, marked(test), style, _LEVELS, rate, se, mark_every=marks)
    panel.plot([0, 1], [0, 1], label="calibrated", color="0.35", linestyle=":", linewidth=1.3)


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
