"""The `benchmark` experiment's report."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from permbn.errors import listed
from permbn.studies.benchmark import figures, scores
from permbn.studies.benchmark.figures import ERRORS, Looks
from permbn.studies.benchmark.plan import GROUPS, BenchmarkPlan
from permbn.studies.benchmark.scores import MEASURES
from permbn.studies.known_networks import network_title
from permbn.studies.reporting.document import Report, spread
from permbn.studies.reporting.estimates import ABSENT, means, with_errors, with_intervals
from permbn.studies.reporting.figures import styles
from permbn.writing.text import markdown, terminal

GROUP_TITLES = {
    "paper": "the paper's four",
    "six": "the other six",
    "others": "others",
    "mixed": "mixed networks",
}
DEFINITIONS = (
    "Errors are extra plus missing edges of the skeleton. Up to copies, a node that is a "
    "one-to-one function of its only parent is first merged with it, as no data can tell which of "
    "them has an edge. SHD is the structural Hamming distance between equivalence classes; "
    "precision and recall are the skeleton's. CPU seconds leave out compiling, and a peer's are "
    "those of its search alone."
)


@dataclass(kw_only=True)
class Benchmark(BenchmarkPlan):
    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        report, ran = Report(folder, "Benchmark of learners"), scores.measured(rows)
        report.paragraph(self._settings(ran))
        notes = _skipped(rows)
        if notes:
            report.paragraph("\n".join(f"- {markdown(note)}" for note in notes))
        printed = []
        if len(ran):
            # The first of `learners` may be absent.
            baseline = next(filter(set(ran["learner"]).__contains__, self.learners))
            looks, titled = styles(self.learners), _titled(ran)
            report.paragraph(
                f"{DEFINITIONS} Each is a mean ± its standard error over repeats. A difference is "
                f"from {markdown(baseline)} on the same rows, so its standard error is paired."
            )
            printed.append(_groups(report, titled, looks, baseline))
            if "pairs" in ran:
                printed.append(_promises(report, titled, looks))
            self._networks(report, ran, looks, baseline)
        report.write()
        return "\n".join(filter(None, [*printed, *map(terminal, notes)]))

    def summarise(self, rows: pd.DataFrame) -> pd.DataFrame:
        totals = scores.group_totals(_titled(scores.measured(rows)))
        table = means(totals, ["group", "n", "learner"], [ERRORS])
        return table.drop(columns="repeats").rename(columns={f"{ERRORS}_se": "se"})

    def _settings(self, ran: pd.DataFrame) -> str:
        libraries = ran["library"].dropna().unique() if len(ran) else []
        peers = f" The peers are those of {markdown(', '.join(libraries))}." * bool(len(libraries))
        blanks = f"; {100 * self.missing:g}% of the cells missing" * bool(self.missing)
        return (
            f"Repeats: {self.repeats}; seed {self.seed}{blanks}; the learners' settings are in "
            "config.yaml. Within a repeat, every learner sees the same rows, under the same "
            "shuffled names. The log likelihood is in nats a row, on "
            f"{self.held_out_rows:,} further rows, with {self.smoothing:g} added to each count of "
            f"the tables.{peers}"
        )

    def _networks(self, report: Report, rows: pd.DataFrame, looks: Looks, baseline: str) -> None:
        report.heading("By network")
        table = scores.paired_means(rows, "network", baseline)
        titles = {name: network_title(name, self.network) for name in table["network"]}
        figure = figures.networks_figure(table, looks, titles)
        report.figure("networks", figure, "Errors up to copies on each network.")
        _add_table(report, "networks", table, "Each network's measures.")


def _titled(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with titles as groups. A title says so if some of its networks are left out."""
    titles = {}
    for group, count in rows.groupby("group")["network"].nunique().items():
        partial = count < len(GROUPS.get(group, ()))
        titles[group] = f"{count} of " * partial + GROUP_TITLES[group]
    return rows.assign(group=rows["group"].map(titles), group_key=rows["group"])


def _skipped(rows: pd.DataFrame) -> list[str]:
    """A line for each reason why learners did not run."""
    notes = []
    for reason, own in rows.dropna(subset="skipped").groupby("skipped", sort=False):
        networks = own["network"].unique()
        where = f" on {listed(networks)}" * (len(networks) < rows["network"].nunique())
        notes.append(f"Did not run {listed(own['learner'].unique())}{where}: {reason}")
    return notes


def _groups(report: Report, rows: pd.DataFrame, looks: Looks, baseline: str) -> str:
    """Report the sums over each group, and return their errors as text."""
    table = scores.paired_means(scores.group_totals(rows), "group", baseline)
    if table.empty:
        return ""
    report.heading("Summed over networks")
    caption = (
        "Sums over each group's networks, from the repeats in which a learner ran on all of them. "
        "Precision and recall are those of all their edges together."
    )
    _add_table(report, "groups", table, caption)
    for group, own in table.groupby("group", sort=False):
        members = rows[rows["group"] == group]
        report.figure(
            f"measures_{members['group_key'].iloc[0]}",
            figures.measures_figure(own, looks, f"Summed over {group}", baseline),
            f"Summed over {listed(members['network'].unique())}.",
        )
    report.figure("time", figures.time_figure(table, looks), "Lower and to the left is better.")
    errors = table.assign(errors=with_errors(table, ERRORS))
    overview = spread(errors, ["group", "n"], "learner", "errors").fillna(ABSENT)
    return f"Skeleton errors up to copies, summed over networks:\n{overview.to_string(index=False)}"


def _promises(report: Report, rows: pd.DataFrame, looks: Looks) -> str:
    """Report how often probable edges are true, and return that as text."""
    report.heading("Promised against true probability")
    bins = scores.promise_bins(rows)
    if bins.empty:
        return ""
    caption = "All pairs of nodes, at all sample sizes, in ten bins of probability."
    report.figure("promises", figures.promises_figure(bins, looks), caption)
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
    return f"Edges by their probability:\n{shown.to_string(index=False)}" * bool(len(shown))


def _add_table(report: Report, name: str, table: pd.DataFrame, caption: str) -> None:
    shown = table.iloc[:, :3].copy()
    for measure, (title, digits) in MEASURES.items():
        shown[title] = with_errors(table, measure, digits)
        if measure in (ERRORS, "log_likelihood"):
            shown[f"difference in {title}"] = with_errors(table, f"{measure}_difference", digits)
    report.table(name, table, f"{caption} The CSV file has every measure's difference.", shown)
