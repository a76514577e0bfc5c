"""The `benchmark` experiment: the study with no preset, and its report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Annotated

import pandas as pd

from permbn.errors import InputError, require_number
from permbn.evaluation.linear_networks import LinearNetwork
from permbn.evaluation.mixed_networks import MixedNetwork
from permbn.evaluation.real_tables import RealTable
from permbn.evaluation.trials import Sampling
from permbn.numerics.seeds import derive_seed
from permbn.runner.limits import least
from permbn.studies import require_size
from permbn.studies.benchmark import scores
from permbn.studies.benchmark.plan import LearnerStudy, Method, Search
from permbn.studies.benchmark.scores import MEASURES, described
from permbn.studies.benchmark.sources import Chosen
from permbn.studies.reporting.document import Report, spread
from permbn.studies.reporting.estimates import with_errors, with_intervals
from permbn.studies.reporting.figures import BAR_NOTE, SAMPLE_SIZE, Axis, Chart, facets, styles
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
    "mixed": "mixed networks",
    "noise": "kinds of noise",
}
_FORMS = ("", "_difference")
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
        if isinstance(source, MixedNetwork):
            return "mixed", self.sample_sizes, self.repeats
        groups = (key for key, names in GROUPS.items() if name in names and self.is_shipped(name))
        return next(groups, "others"), self.sample_sizes, self.repeats

    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        report, ran = Report(folder, "Benchmark of learners"), self.main_rows(rows)
        self.introduce(report, rows)
        if ran.empty:
            return report.write()
        # The first method may be absent, or may not take the first network.
        baseline = next(filter(set(ran["method"]).__contains__, rows["method"]))
        report.text(markdown(paired := f"Differences are from {baseline}, on the same rows."))
        chart = Chart(SAMPLE_SIZE, _axis(ERRORS), looks=styles(rows["method"]), name=str)
        ran = ran.assign(key=ran["group"], group=ran["group"].map(self._titles(ran)))
        if len(totals := scores.group_totals(ran, self.own_measures)):
            table = self._table(report, totals, ran, "group", baseline)
            self._groups(report, table, ran, replace(chart, note=f"{chart.note} {paired}"))
        if "pairs" in ran and len(bins := scores.promise_bins(ran)):
            _promises(report, bins, ran, chart)
        table = self._table(report, ran, ran, "network", baseline)
        titles, layout = table["network"].map(self.title), {"columns": 4, "inches": (3.5, 2.8)}
        figure = chart.figure("Skeleton errors by network", table, titles, **layout)
        report.figure("networks", figure, "Errors up to copies on each network.")
        return report.write()

    def _titles(self, rows: pd.DataFrame) -> dict[str, str]:
        """Each group's title, which says so if some of its networks are left out."""
        titles = {}
        for group, count in rows.groupby("group")["network"].nunique().items():
            title = GROUP_TITLES.get(group) or self.title(group.removeprefix(REAL))
            titles[group] = f"{count} of " * (count < len(GROUPS.get(group, ()))) + title
        return titles

    def _table(
        self, report: Report, units: pd.DataFrame, rows: pd.DataFrame, place: str, baseline: str
    ) -> pd.DataFrame:
        """Report and return the means of ``units`` in each group or network."""
        names, paired = [*MEASURES, *self.own_measures], self.measures or (ERRORS, "log_likelihood")
        table = scores.with_parts(scores.paired_means(units, place, baseline, names), rows)
        columns = [name + end for name in names for end in _FORMS[: 1 + (name in paired)]]
        shown = scores.in_words(table, [place, "n", "method"], columns)
        report.text(f"## By {place}")
        caption = f"Each {place}'s measures. The CSV file has every measure's difference."
        report.table(f"{place}s", table, caption, shown)
        return table

    def _groups(
        self, report: Report, table: pd.DataFrame, rows: pd.DataFrame, chart: Chart
    ) -> None:
        report.text(
            "These are sums over a group's networks, from the repeats in which a method ran on all "
            "of them. Precision and recall are those of all their edges together, and a measure "
            "of your own is a mean."
        )
        errors = spread(table, ["group", "n"], "method", with_errors(table, ERRORS))
        report.echo("Skeleton errors up to copies, summed over networks:", errors, 1)
        columns = [name + end for name in self.measures or () for end in _FORMS] or PANELS
        for group, own in table.groupby("group", sort=False):
            members = rows[rows["group"] == group]
            key, networks = members["key"].iloc[0], members["network"].unique()
            title = f"Summed over {group}" if len(networks) > 1 else self.title(networks[0])
            title = "Real data: " * key.startswith(REAL) + title
            drawn = (replace(chart, y=_axis(name)) for name in columns if own[name].notna().any())
            figure = facets(
                title, [("", each, own) for each in drawn], columns=4, inches=(3.5, 2.8)
            )
            report.figure(f"measures_{key}", figure, f"{title}: {', '.join(networks)}.")
        chart = replace(chart, x=_axis("seconds"), note=BAR_NOTE, bars=True)
        cells = table["group"] + table["n"].map(", n = {:,}".format)
        width = min(max(table.groupby("group")["n"].nunique().max(), 2), 5)
        figure = chart.figure("Errors against time", table, cells, columns=width, inches=(4, 2.8))
        report.figure("time", figure, "Errors against CPU time. Lower and to the left is better.")


def _axis(name: str) -> Axis:
    return Axis(name, described(name).title, described(name).scale)


def _promises(report: Report, bins: pd.DataFrame, rows: pd.DataFrame, chart: Chart) -> None:
    """Report how often probable edges are true."""
    report.text("## Promised against true probability")
    x, y = Axis("promised_share", "promised probability"), Axis("true", "share of true edges")
    note, title = "Bars: 95% binomial intervals.", "Promised against true probability, up to copies"
    chart = replace(chart, x=x, y=y, diagonal="as promised", note=note, bars=True)
    table = bins.rename(columns={"true_share": "true"})
    report.figure(
        "promises",
        chart.figure(title, table, "group", columns=3, inches=(3.6, 3.3)),
        "All pairs of nodes, at all sample sizes, in ten bins of the probability that a learner "
        "gives their edge. Below the diagonal, it promises too much.",
    )
    bands = scores.promise_bands(bins)
    shown = bands[["probability", "group", "method", "pairs"]].assign(
        promised=bands["promised_share"].map("{:.3f}".format),
        true=with_intervals(bands[["true_share", "true_low", "true_high"]], 3),
    )
    caption = "Edges by their probability. The 95% intervals take the pairs as independent."
    report.table("promises", scores.with_parts(bands, rows), caption, shown, echo=3)
