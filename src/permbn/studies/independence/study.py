"""The `independence` experiment: its plan, with the report that is drawn from its rows."""

from pathlib import Path

import pandas as pd

from permbn.seeds import derive_seed
from permbn.studies.independence import rates
from permbn.studies.independence.auc import Ranking, auc_by
from permbn.studies.independence.claims import claims
from permbn.studies.independence.figures import figure1, figure2
from permbn.studies.independence.plan import IndependencePlan
from permbn.studies.reporting.claims import COVERAGE
from permbn.studies.reporting.document import Report
from permbn.studies.reporting.estimates import means
from permbn.studies.reporting.styles import ADDITION_NOTE, Style, flag_additions, marked, styles
from permbn.studies.reporting.tables import spread, with_errors, with_intervals


class Independence(IndependencePlan):
    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        rows, distinct = tested(rows), rates.distinct(rows)
        report = Report(folder, "Tests of independence on networks of three nodes")
        report.paragraph(
            "A is tested against B, alone and given C, in a fork (independent only given C) and a "
            "collider (independent only alone). A domain gives the levels of A, B and C. Each has "
            f"{self.draws} draws of the parameters and, per size, {self.samples} samples of each; "
            f"seed {self.seed}. Every test sees the same samples. {ADDITION_NOTE}"
        )
        table1 = _table1(report, self, rows)
        if len(rows):
            _figure1(report, self, rows)
            _calibration(report, self, rows[rows["null"]])
            _cost(report, rows)
        if len(distinct):
            _distinct(report, self, distinct)
        verdicts = report.claims(claims(self, rows, table1, distinct), COVERAGE)
        report.write()
        aucs = ", ".join(f"{marked(row.test)} {row.auc:.3f}" for row in table1.itertuples())
        return f"AUC (* not in the paper): {aucs}\n{verdicts}"

    def summarise(self, rows: pd.DataFrame) -> pd.DataFrame:
        return auc_by(tested(rows), ["test"]).rename(columns={"auc_se": "se"})


def _table1(report: Report, study: Independence, rows: pd.DataFrame) -> pd.DataFrame:
    ranking = Ranking(rows)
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
    caption = (
        f"Table 1. AUC over {len(ranking.null):,} tests each, and the lead of {baseline} in points "
        f"(AUC x 100), with 95% intervals. The paired permutation test ({study.rounds:,} rounds, "
        "two-sided) swaps single p-values, as the paper does, and so takes the networks as given. "
        "The other intervals are over the draws of their parameters."
    )
    report.table("table1", flag_additions(table, "test"), caption, shown)
    return table


def _figure1(report: Report, study: Independence, rows: pd.DataFrame) -> None:
    for suffix, looks in _families(study).items():
        drawn = rows[rows["test"].isin(looks)]
        if len(drawn):
            caption = "Figure 1" + (", for Pearson's statistic." if suffix else ".")
            report.figure(f"figure1{suffix}", figure1(drawn, looks), caption)
    table = auc_by(rows, ["domain", "n", "test"])
    pooled = auc_by(rows, ["n", "test"])
    text = with_errors(pooled, "auc", 3)
    shown = spread(pooled.assign(test=pooled["test"].map(marked), auc=text), ["test"], "n", "auc")
    caption = "AUC by sample size, ± its standard error. The CSV file has each domain."
    report.table("auc", flag_additions(table, "test"), caption, shown)


def _calibration(report: Report, study: Independence, nulls: pd.DataFrame) -> None:
    report.heading("Calibration")
    for suffix, looks in _families(study).items():
        drawn = nulls[nulls["test"].isin(looks)]
        if len(drawn):
            caption = "Figure 2" + (", for Pearson's statistic." if suffix else ".")
            caption += " Above the diagonal a test is liberal; below it, conservative."
            title = "Rejections of a true null: marginal and conditional tests together"
            report.figure(f"figure2{suffix}", figure2(drawn, looks, title), caption)
        conditional = drawn[drawn["kind"] == "conditional"]
        if len(conditional) and not suffix:
            caption = "Half of Figure 2's tests are marginal, and easy. These are the others."
            title = "Rejections of a true null: conditional tests alone"
            report.figure("figure2_conditional", figure2(conditional, looks, title), caption)
    pooled = rates.calibration(nulls, ["kind", "test"], study.calibration_levels)
    pooled = pooled.sort_values("kind", ascending=False, kind="stable")
    shown = _rates_text(pooled).assign(alpha=pooled["alpha"].map("alpha = {:g}".format))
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
        f"Conditional tests at alpha = {level:g}, {study.draws * study.samples:,} to a cell. The "
        "CSV file adds the marginal tests, the other levels and the intervals."
    )
    shown = spread(part, ["domain", "n"], "test", "rate")
    report.table("calibration_by_cell", flag_additions(table, "test"), caption, shown)


def _rates_text(table: pd.DataFrame) -> pd.DataFrame:
    text = with_intervals(table[["rate", "low", "high"]], 4)
    return table.assign(test=table["test"].map(marked), rate=text)


def _cost(report: Report, rows: pd.DataFrame) -> None:
    tests = list(rows["test"].unique())
    reference = "AG" if "AG" in tests else tests[0]
    table = rates.cost(rows, reference)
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
        f"Distinct values of the conditional G among {study.distinct_permutations:,} permutations, "
        "in percent, by sample size. With few, no permutation test can reach every level."
    )
    shown = spread(table.round({"percent": 2}), ["domain"], "n", "percent")
    report.table("distinct", table, caption, shown)


def _families(study: Independence) -> dict[str, dict[str, Style]]:
    """The lines of each version of a figure, by the suffix of its name."""
    looks = styles(study.tests)
    # A hollow marker is a built-in Pearson test's. Users' tests stay in the main figures.
    twins = {label: style for label, style in looks.items() if style.hollow}
    main = {label: style for label, style in looks.items() if not style.hollow}
    return {"": main, "_pearson": twins} if main and twins else {"": looks}


def tested(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that hold a test's answer, as against a count of distinct statistics."""
    columns = ["domain", "structure", "draw", "n", "test", "sample", "kind", "null"]
    rows = rows.reindex(columns=[*columns, "p_value", "log_p", "seconds"])
    return rows[rows["test"].notna()].astype({"null": bool})
