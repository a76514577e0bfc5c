"""The report of the `meta` experiment."""

from pathlib import Path

import pandas as pd

from permbn.evaluation.simulation import WEIGHTS
from permbn.studies.meta.claims import claims
from permbn.studies.meta.figures import figure4, figure5
from permbn.studies.meta.study import MIXES, Meta
from permbn.studies.reporting import error_tables
from permbn.studies.reporting.claims import COVERAGE
from permbn.studies.reporting.document import Report
from permbn.studies.reporting.estimates import Estimate, means
from permbn.studies.reporting.styles import marked
from permbn.studies.reporting.tables import with_errors, with_intervals


def write_report(study: Meta, rows: pd.DataFrame, folder: Path) -> str:
    report = Report(folder, "Learning from several data sets")
    report.paragraph(study.settings(rows))
    report.paragraph(
        "A method combines the data sets' p-values by Fisher's rule, unless it is called "
        "stratified: then it stacks their tables and tests once. Identical data sets share one "
        "distribution. In collapsed ones, each variable of more than two levels has neighbouring "
        f"levels merged with probability {study.collapse_probability:g}."
    )
    main = study.main_rows(rows)
    headline = _errors(report, study, main) if len(main) else ""
    _stratified(report, study, study.comparison_rows(rows))
    _mixed(report, study, rows[rows["data"].isin(MIXES)])
    verdicts = report.claims(claims(study, main), COVERAGE)
    report.write()
    return headline + verdicts


def _errors(report: Report, study: Meta, rows: pd.DataFrame) -> str:
    report.heading("Errors")
    first = rows[rows["data"] == rows["data"].iloc[0]]
    report.figure(
        "figure4",
        figure4(study, first[first["n"] == first["n"].min()]),
        "Figure 4. Above the dotted line, a method does worse than a graph with no edges.",
    )
    report.figure("figure5", figure5(study, rows), "Figure 5. The effect of size and collapsing.")
    grid = ["data", "n", "datasets"]
    summed = means(error_tables.totals(rows, [*grid, "method"]), [*grid, "method"], ["errors"])
    report.table(
        "errors",
        error_tables.error_table(rows, ["network", *grid], "method"),
        "Errors summed over the networks. The CSV file has each network and every measure.",
        error_tables.by_method(summed, grid, "method"),
    )
    return error_tables.add_summary(report, rows, "method")


def _stratified(report: Report, study: Meta, rows: pd.DataFrame) -> None:
    pairs = [(study.comparison_baseline, method) for method in list(study.compared())[1:]]
    table = paired_gains(rows, ["power_threshold", "data"], pairs)
    if len(table):
        report.heading("Stratifying against Fisher's rule")
        caption = (
            f"{study.comparison_datasets} data sets of {study.comparison_size:,} rows, errors "
            "summed over the networks."
        )
        table = table.sort_values("power_threshold", kind="stable")
        shown = table.assign(**{side: table[side].map(marked) for side in ("baseline", "method")})
        _gains_table(report, "stratified", table, caption, shown)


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
            "be pooled; the mix combines them by Fisher's rule, and so has the rows of both. The "
            "power rule is off."
        )
        _gains_table(report, "mixed", table, "The mix against each data set alone.", table)


def paired_gains(rows: pd.DataFrame, by: list[str], pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """For each (baseline, method), the errors saved on the repeats that both completed."""
    records = []
    for key, group in rows.groupby(by, sort=False):
        errors = error_tables.totals(group, ["method"]).pivot(
            index="repeat", columns="method", values="errors"
        )
        for baseline, method in pairs:
            both = errors.reindex(columns=[baseline, method]).dropna()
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
    report: Report, name: str, table: pd.DataFrame, caption: str, labelled: pd.DataFrame
) -> None:
    shown = labelled.loc[:, :"method"].copy()
    for title, column in (("baseline's errors", "baseline_errors"), ("method's errors", "errors")):
        shown[title] = with_errors(table, column)
    shown["fewer errors"] = with_intervals(table[["gain", "gain_low", "gain_high"]])
    shown["% fewer"] = table["gain_percent"].round(1).to_numpy()
    report.table(name, table, f"{caption} Brackets hold paired 95% intervals.", shown)
