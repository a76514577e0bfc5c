"""The `benchmark` experiment: the study with no preset, and its report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Annotated

import pandas as pd
from matplotlib.figure import Figure

from permbn.errors import InputError, require_number
from permbn.evaluation.linear_networks import LinearNetwork
from permbn.evaluation.mixed_networks import MixedNetwork
from permbn.evaluation.real_tables import RealTable
from permbn.evaluation.trials import Sampling
from permbn.numerics.seeds import derive_seed
from permbn.runner.limits import least
from permbn.studies import require_size
from permbn.studies.benchmark import scores
from permbn.studies.benchmark.plan import LearnerStudy, Method, Search, explain_methods
from permbn.studies.benchmark.scores import MEASURES, Measure
from permbn.studies.benchmark.sources import Chosen
from permbn.studies.reporting.document import Report, spread, terminal_table
from permbn.studies.reporting.estimates import with_errors, with_intervals
from permbn.studies.reporting.figures import SAMPLE_SIZE, Axis, Chart, facets, styles
from permbn.studies.reporting.terms import GRAPH_MEASURES
from permbn.writing.text import markdown

ERRORS = "errors_up_to_copies"
#: Each real table is a group of its own, named by this and the table's name.
REAL = "real-"
#: The shipped networks whose measures are summed. Any others are in the group "others".
GROUPS = {
    "paper": ("alarm", "insurance", "hailfinder", "child"),
    "six": ("hepar2", "win95pts", "water", "barley", "sachs", "mildew"),
}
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
    "classes, which include any that an experiment's conditions settle. Edges above 0.9 are those "
    "to which a learner gives that probability. CPU seconds leave out compiling and, for another "
    "library, starting it and passing it the data."
)
MARKS = (
    "Where nodes are hidden, or a learner allows hidden causes, the truth is the partial ancestral "
    "graph of the nodes that are seen. Wrong marks are the ends of edges that differ from its "
    "own, two for an extra or missing edge. A false arrowhead is at a node that does cause the "
    "other end. An edge with two arrowheads names a hidden cause."
)
#: The panels of a group's figure, unless the config has ``measures``.
PANELS = (
    *(ERRORS, f"{ERRORS}_difference", "errors", "shd", "precision", "recall", "arrow_precision"),
    *("arrow_recall", "wrong_marks", "false_arrowheads", "hidden_right", "sure_false"),
    *("log_likelihood_difference", "seconds"),
)


def _share(name: str, value: float) -> None:
    if not 0 <= value < 1:
        raise InputError(f"{name} is a share, from 0 to under 1, not {value:g}.")


@dataclass(kw_only=True)
class Benchmark(LearnerStudy):
    noise_sizes: Annotated[list[int] | None, require_size]
    real_sizes: Annotated[list[int] | None, require_size]
    real_repeats: Annotated[int | None, least(1)]
    missing: Annotated[float, _share]
    hidden: Annotated[float, _share]
    held_out_rows: Annotated[int, require_size]
    smoothing: Annotated[float, require_number]
    main_measure = ERRORS

    def seeds(self, name: str, source: Chosen) -> tuple[str, list[int]]:
        group, _, repeats = self._grid(name, source)
        return group, [derive_seed(self.seed, "benchmark", name, k) for k in range(repeats)]

    def searches(self, source: Chosen, repeat: int, methods: list[Method]) -> Iterator[Search]:
        for n, method in product(self._grid("", source)[1], methods):
            sampling = Sampling(n, self.missing, self.hidden, self.held_out_rows, self.smoothing)
            yield "identical", sampling, method

    def _grid(self, name: str, source: Chosen) -> tuple[str, list[int], int]:
        """A source's group, sample sizes and repeats."""
        if isinstance(getattr(source, "value", source), RealTable | str):
            sizes = self.real_sizes or self.sample_sizes
            return REAL + name, sizes, self.real_repeats or self.repeats
        # Their own groups, as a learner gets a group's sum only if it takes all its networks.
        if isinstance(source, LinearNetwork):
            return "noise", self.noise_sizes or self.sample_sizes, self.repeats
        group = next((group for group, names in GROUPS.items() if name in names), "others")
        group = group if self.is_shipped(name) else "others"
        return (
            "mixed" if isinstance(source, MixedNetwork) else group,
            self.sample_sizes,
            self.repeats,
        )

    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        report = Report(folder, "Benchmark of learners")
        ran = scores.measured(rows, self.own_measures)
        report.paragraph(self._settings(ran))
        notes, printed = explain_methods(report, rows), []
        if len(ran):
            # The first method may be absent, or may not take the first network.
            baseline = next(filter(set(ran["method"]).__contains__, rows["method"]))
            errors, titled = Axis(ERRORS, MEASURES[ERRORS].title, "zero"), self._titled(ran)
            chart = Chart("method", styles(rows["method"]), SAMPLE_SIZE, errors, name=str)
            report.paragraph(
                f"{DEFINITIONS} The log likelihood is that of {self.held_out_rows:,} further rows, "
                f"in nats per row, once the graph's tables are fitted with {self.smoothing:g} "
                "added to each count; higher is better."
            )
            report.paragraph(
                "Each measure is a mean ± its standard error over repeats. A difference is a "
                f"method's value minus that of {markdown(baseline)} on the same rows, so its "
                "standard error is paired."
            )
            if ran["wrong_marks"].notna().any():
                report.paragraph(MARKS)
            printed.append(self._groups(report, titled, chart, baseline))
            if "pairs" in ran:
                printed.append(_promises(report, titled, chart))
            self._networks(report, ran, chart, baseline)
        report.write()
        return "\n".join(filter(None, [*printed, *notes]))

    @property
    def _measures(self) -> dict[str, Measure]:
        return MEASURES | {name: Measure(name, 3) for name in self.own_measures}

    def _settings(self, ran: pd.DataFrame) -> str:
        libraries = ran["library"].dropna().unique() if len(ran) else []
        peers = f" Other libraries: {markdown(', '.join(libraries))}." * bool(len(libraries))
        real = f", and {self.real_repeats} for a real table" * bool(self.real_repeats)
        blanks = f"; {100 * self.missing:g}% of the cells missing" * bool(self.missing)
        blanks += f"; {100 * self.hidden:g}% of the nodes hidden" * bool(self.hidden)
        return (
            "Each method gets n rows drawn from a known network, and its graph is compared with "
            f"the true one. Repeats: {self.repeats}{real}; seed {self.seed}{blanks}. Within a "
            "repeat, every method sees the same rows. The columns are renamed and shuffled, so "
            "that their order gives nothing away. The methods' settings are in "
            f"config.yaml.{peers}"
        )

    def _titled(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with titles as groups. A title says so if some of its networks are left out."""
        titles = {}
        for group, count in rows.groupby("group")["network"].nunique().items():
            title = GROUP_TITLES.get(group) or self.title(group.removeprefix(REAL))
            titles[group] = f"{count} of " * (count < len(GROUPS.get(group, ()))) + title
        return rows.assign(group=rows["group"].map(titles), group_key=rows["group"])

    def _networks(self, report: Report, rows: pd.DataFrame, chart: Chart, baseline: str) -> None:
        report.heading("By network")
        table = scores.paired_means(rows, "network", baseline, [*self._measures])
        tables = [(self.title(name), own) for name, own in table.groupby("network", sort=False)]
        figure = chart.figure("Skeleton errors by network", tables, columns=4, inches=(3.5, 2.8))
        report.figure("networks", figure, "Errors up to copies on each network.")
        self._table(report, "networks", scores.with_parts(table, rows), "Each network's measures.")

    def _groups(self, report: Report, rows: pd.DataFrame, chart: Chart, baseline: str) -> str:
        """Report the sums over each group, and return their errors as text."""
        totals = scores.group_totals(rows, self.own_measures)
        table = scores.paired_means(totals, "group", baseline, [*self._measures])
        if table.empty:
            return ""
        report.heading("Summed over networks")
        caption = (
            "Sums over each group's networks, from the repeats in which a method ran on all of "
            "them. Precision and recall are those of all their edges together."
            + " A measure of your own is a mean over the networks."
            * bool(self.own_measures)
        )
        self._table(report, "groups", scores.with_parts(table, rows), caption)
        for group, own in table.groupby("group", sort=False):
            members = rows[rows["group"] == group]
            key, networks = members["group_key"].iloc[0], ", ".join(members["network"].unique())
            title = (
                f"Summed over {group}" if members["network"].nunique() > 1 else self.title(networks)
            )
            title = "Real data: " * key.startswith(REAL) + title
            caption = (
                f"{title}: {networks}.{GROUP_NOTES.get(key, REAL_NOTE * key.startswith(REAL))}"
            )
            report.figure(f"measures_{key}", self._panels(own, chart, title, baseline), caption)
        seconds = Axis("seconds", MEASURES["seconds"].title, "log")
        chart = replace(chart, x=seconds, note="Bars: one standard error.", bars=True)
        cells = table.groupby(["group", "n"], sort=False)
        tables = [(f"{group}, n = {n:,}", own) for (group, n), own in cells]
        columns = min(max(table.groupby("group")["n"].nunique().max(), 2), 5)
        title = "Skeleton errors against time"
        figure = chart.figure(title, tables, columns=columns, inches=(4, 2.8))
        report.figure("time", figure, "Errors against CPU time. Lower and to the left is better.")
        overview = spread(table, ["group", "n"], "method", with_errors(table, ERRORS))
        return f"Skeleton errors up to copies, summed over networks:\n{terminal_table(overview)}"

    def _panels(self, table: pd.DataFrame, chart: Chart, title: str, baseline: str) -> Figure:
        """One group's measures against the sample size."""
        chosen = [name + form for name in self.measures or () for form in ("", "_difference")]
        parts = []
        for column in chosen or PANELS:
            paired = column not in self._measures
            measure = self._measures[column.removesuffix("_difference" * paired)]
            y = Axis(column, measure.title, measure.scale)
            y = Axis(column, f"difference from {baseline}") if paired else y
            if table[column].notna().any():
                parts.append((measure.title + ", paired" * paired, replace(chart, y=y), table))
        return facets(title, parts, columns=4, inches=(3.5, 2.8))

    def _table(self, report: Report, name: str, table: pd.DataFrame, caption: str) -> None:
        shown = table.iloc[:, :3].copy()
        for key, (title, digits, _) in self._measures.items():
            if table[key].notna().any():
                shown[title] = with_errors(table, key, digits)
                if key in (self.measures or (ERRORS, "log_likelihood")):
                    shown[f"difference in {title}"] = with_errors(
                        table, f"{key}_difference", digits
                    )
        report.table(name, table, f"{caption} The CSV file has every measure's difference.", shown)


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
    chart = replace(
        chart, x=x, y=y, diagonal="as promised", note="Bars: 95% binomial intervals.", bars=True
    )
    groups = bins.rename(columns={"true_share": "true"}).groupby("group", sort=False)
    title = "Promised against true probability, up to copies"
    report.figure("promises", chart.figure(title, groups, columns=3, inches=(3.6, 3.3)), caption)
    bands = scores.promise_bands(bins)
    shown = bands[["probability", "group", "method", "pairs"]].assign(
        promised=bands["promised_share"].map("{:.3f}".format),
        true=with_intervals(bands[["true_share", "true_low", "true_high"]], 3),
    )
    caption = (
        "The mean probability of the edges in a range, and the share of them that are true, up to "
        "copies. Brackets hold 95% intervals, which take the pairs as independent."
    )
    report.table("promises", scores.with_parts(bands, rows), caption, shown)
    return f"Edges by their probability:\n{terminal_table(shown, 3)}" * bool(len(shown))
