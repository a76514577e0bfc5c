"""The `benchmark` experiment's report."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from permbn.errors import listed
from permbn.studies.benchmark import scores
from permbn.studies.benchmark.plan import GROUPS, REAL, BenchmarkPlan
from permbn.studies.benchmark.scores import MEASURES
from permbn.studies.known_networks import network_title
from permbn.studies.reporting.document import Report, spread, terminal_table
from permbn.studies.reporting.estimates import means, with_errors, with_intervals
from permbn.studies.reporting.figures import SAMPLE_SIZE, Axis, Chart, facets, styles
from permbn.studies.reporting.terms import GRAPH_MEASURES
from permbn.writing.text import markdown, terminal

ERRORS = "errors_up_to_copies"
GROUP_TITLES = {
    "paper": "the paper's four",
    "six": "the other six",
    "others": "others",
    "mixed": "mixed networks",
    "noise": "kinds of noise",
}
GROUP_NOTES = {
    "paper": " The paper is Tsamardinos and Borboudakis (2010).",
    "mixed": " These are drawn at random, and have both labels and numbers.",
    "noise": " These are random linear networks of numbers, which differ in their noise.",
}
REAL_NOTE = " These are real measurements. The samples come from one table, so they may overlap."
DEFINITIONS = (
    "Errors are the extra plus the missing edges of the skeleton, which is the graph without its "
    "directions. A copy is a node that is a one-to-one function of its only parent. Errors up to "
    "copies are counted after merging the two, as no data can tell which of them has an edge. "
    f"{GRAPH_MEASURES} Arrow precision and arrow recall are the same for the arrows of those "
    "classes. Edges above 0.9 are those to which a learner gives that probability. CPU seconds "
    "leave out compiling and, for another library, starting it and passing it the data."
)


@dataclass(kw_only=True)
class Benchmark(BenchmarkPlan):
    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        report, ran = Report(folder, "Benchmark of learners"), scores.measured(rows)
        report.paragraph(self._settings(ran))
        report.key(self.learners)
        notes = _skipped(rows)
        for note in notes:
            report.paragraph(markdown(note))
        printed = []
        if len(ran):
            # The first of `learners` may be absent.
            baseline = next(filter(set(ran["learner"]).__contains__, self.learners))
            errors, titled = Axis(ERRORS, MEASURES[ERRORS].title, "zero"), self._titled(ran)
            chart = Chart("learner", styles(self.learners), SAMPLE_SIZE, errors, name=str)
            report.paragraph(
                f"{DEFINITIONS} The log likelihood is that of {self.held_out_rows:,} further rows, "
                f"in nats per row, once the graph's tables are fitted with {self.smoothing:g} "
                "added to each count; higher is better."
            )
            report.paragraph(
                "Each measure is a mean ± its standard error over repeats. A difference is a "
                f"learner's value minus that of {markdown(baseline)} on the same rows, so its "
                "standard error is paired."
            )
            printed.append(_groups(report, titled, chart, baseline))
            if "pairs" in ran:
                printed.append(_promises(report, titled, chart))
            self._networks(report, ran, chart, baseline)
        report.write()
        return "\n".join(filter(None, [*printed, *map(terminal, notes)]))

    def summarise(self, rows: pd.DataFrame) -> pd.DataFrame:
        totals = scores.group_totals(self._titled(scores.measured(rows)))
        table = means(totals, ["group", "n", "learner"], [ERRORS])
        return table.drop(columns="repeats").rename(columns={f"{ERRORS}_se": "se"})

    def _settings(self, ran: pd.DataFrame) -> str:
        libraries = ran["library"].dropna().unique() if len(ran) else []
        peers = f" Other libraries: {markdown(', '.join(libraries))}." * bool(len(libraries))
        real = f", and {self.real_repeats} for a real table" * bool(self.real_repeats)
        blanks = f"; {100 * self.missing:g}% of the cells missing" * bool(self.missing)
        return (
            "Each learner gets n rows drawn from a known network, and its graph is compared with "
            f"the true one. Repeats: {self.repeats}{real}; seed {self.seed}{blanks}. Within a "
            "repeat, every learner sees the same rows. The columns are renamed and shuffled, so "
            "that their order gives nothing away. The learners' settings are in "
            f"config.yaml.{peers}"
        )

    def _networks(self, report: Report, rows: pd.DataFrame, chart: Chart, baseline: str) -> None:
        report.heading("By network")
        table = scores.paired_means(rows, "network", baseline)
        networks = table.groupby("network", sort=False)
        tables = [(network_title(name, self.network), own) for name, own in networks]
        figure = chart.figure("Skeleton errors by network", tables, columns=4, inches=(3.5, 2.8))
        report.figure("networks", figure, "Errors up to copies on each network.")
        _add_table(report, "networks", table, "Each network's measures.")

    def _titled(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with titles as groups. A title says so if some of its networks are left out."""
        titles = {}
        for group, count in rows.groupby("group")["network"].nunique().items():
            title = GROUP_TITLES.get(group) or network_title(group.removeprefix(REAL), self.network)
            titles[group] = f"{count} of " * (count < len(GROUPS.get(group, ()))) + title
        return rows.assign(group=rows["group"].map(titles), group_key=rows["group"])


def _skipped(rows: pd.DataFrame) -> list[str]:
    """A line for each reason why learners did not run."""
    notes = []
    for reason, own in rows.dropna(subset="skipped").groupby("skipped", sort=False):
        networks = own["network"].unique()
        where = f" on {listed(networks)}" * (len(networks) < rows["network"].nunique())
        notes.append(f"Did not run {listed(own['learner'].unique())}{where}: {reason}")
    return notes


def _groups(report: Report, rows: pd.DataFrame, chart: Chart, baseline: str) -> str:
    """Report the sums over each group, and return their errors as text."""
    table = scores.paired_means(scores.group_totals(rows), "group", baseline)
    if table.empty:
        return ""
    report.heading("Summed over networks")
    report.paragraph(
        "\n".join(
            f"- **{markdown(group)}**: {markdown(', '.join(own['network'].unique()))}."
            + GROUP_NOTES.get(key, REAL_NOTE * key.startswith(REAL))
            for (group, key), own in rows.groupby(["group", "group_key"], sort=False)
        )
    )
    caption = (
        "Sums over each group's networks, from the repeats in which a learner ran on all of them. "
        "Precision and recall are those of all their edges together."
    )
    _add_table(report, "groups", table, caption)
    for group, own in table.groupby("group", sort=False):
        members = rows[rows["group"] == group]
        key, networks = members["group_key"].iloc[0], listed(members["network"].unique())
        title, caption = f"Summed over {group}", f"Summed over {networks}."
        if key.startswith(REAL):
            title, caption = f"Real data: {group}", f"Samples from the table {networks}."
        figure = _measures_figure(own, chart, title, baseline)
        report.figure(f"measures_{key}", figure, caption)
    seconds = Axis("seconds", MEASURES["seconds"].title, "log")
    chart = replace(chart, x=seconds, note="Bars: one standard error.")
    cells = table.groupby(["group", "n"], sort=False)
    tables = [(f"{group}, n = {n:,}", own) for (group, n), own in cells]
    columns = min(max(table.groupby("group")["n"].nunique().max(), 2), 5)
    figure = chart.figure("Skeleton errors against time", tables, columns=columns, inches=(4, 2.8))
    report.figure("time", figure, "Errors against CPU time. Lower and to the left is better.")
    overview = spread(table, ["group", "n"], "learner", with_errors(table, ERRORS))
    return f"Skeleton errors up to copies, summed over networks:\n{terminal_table(overview)}"


def _measures_figure(table: pd.DataFrame, chart: Chart, title: str, baseline: str) -> Figure:
    """One group's measures against the sample size."""
    axes = [
        Axis(ERRORS, "extra + missing edges", "zero"),
        Axis(f"{ERRORS}_difference", f"minus {baseline}"),
        Axis("errors", "extra + missing edges", "zero"),
        Axis("shd", "edges wrong or marked wrongly", "zero"),
        Axis("precision", "share of found edges"),
        Axis("recall", "share of true edges"),
        Axis("arrow_precision", "share of found arrows"),
        Axis("arrow_recall", "share of true arrows"),
        Axis("sure_false", "edges", "zero"),
        Axis("log_likelihood_difference", f"nats a row, minus {baseline}"),
        Axis("seconds", "seconds", "log"),
    ]
    parts = []
    for y in axes:
        if table[y.column].notna().any():
            measure, paired, _ = y.column.partition("_difference")
            heading = MEASURES[measure].title + ", paired" * bool(paired)
            parts.append((heading, replace(chart, y=y), table))
    return facets(title, parts, columns=4, inches=(3.5, 2.8))


def _promises(report: Report, rows: pd.DataFrame, chart: Chart) -> str:
    """Report how often probable edges are true, and return that as text."""
    report.heading("Promised against true probability")
    bins = scores.promise_bins(rows)
    if bins.empty:
        return ""
    report.paragraph(
        "Some learners give each pair of nodes a probability of having an edge. Of the pairs that "
        "are promised 0.8, about 80% should have one in the true graph."
    )
    caption = (
        "All pairs of nodes, at all sample sizes, in ten bins of probability. Below the diagonal, "
        "a learner promises too much."
    )
    x, y = Axis("promised_share", "promised probability"), Axis("true", "share of true edges")
    chart = replace(chart, x=x, y=y, diagonal="as promised", note="Bars: 95% binomial intervals.")
    groups = bins.rename(columns={"true_share": "true"}).groupby("group", sort=False)
    title = "Promised against true probability, up to copies"
    report.figure("promises", chart.figure(title, groups, columns=3, inches=(3.6, 3.3)), caption)
    bands = scores.promise_bands(bins)
    shown = bands[["probability", "group", "learner", "pairs"]].assign(
        promised=bands["promised_share"].map("{:.3f}".format),
        true=with_intervals(bands[["true_share", "true_low", "true_high"]], 3),
    )
    caption = (
        "The mean probability of the edges in a range, and the share of them that are true, up to "
        "copies. Brackets hold 95% intervals, which take the pairs as independent."
    )
    report.table("promises", bands, caption, shown)
    return f"Edges by their probability:\n{terminal_table(shown, 3)}" * bool(len(shown))


def _add_table(report: Report, name: str, table: pd.DataFrame, caption: str) -> None:
    shown = table.iloc[:, :3].copy()
    for measure, (title, digits) in MEASURES.items():
        shown[title] = with_errors(table, measure, digits)
        if measure in (ERRORS, "log_likelihood"):
            shown[f"difference in {title}"] = with_errors(table, f"{measure}_difference", digits)
    report.table(name, table, f"{caption} The CSV file has every measure's difference.", shown)
