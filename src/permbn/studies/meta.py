"""The preset `meta`: learning from several data sets, as in section 7 of the permutation paper."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import cycle, product
from pathlib import Path
from typing import Annotated, ClassVar, cast

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from permbn.errors import InputError, require_known
from permbn.evaluation.trials import Sampling
from permbn.independence.base import CITest, CountTest
from permbn.learners.pc.learner import PC
from permbn.runner.limits import NOT_NEGATIVE, least, one_of
from permbn.studies import require_size
from permbn.studies.benchmark.plan import Method, Search
from permbn.studies.benchmark.sources import Chosen
from permbn.studies.preset import Preset, curves, errors_against, is_network, totals
from permbn.studies.reporting.claims import (
    POSITIVE,
    PUBLISHED,
    Accepted,
    Claim,
    cells,
    fewer_errors,
)
from permbn.studies.reporting.document import Report
from permbn.studies.reporting.estimates import Estimate, margin, means, with_errors, with_intervals
from permbn.studies.reporting.figures import Axis, Chart, Style, facets, marked, styles

#: By a method's name: its test's code, and the rule that combines the data sets.
Rules = dict[str, tuple[str, str]]
RULES = ("fisher", "stratified")
VARIANTS = ("identical", "collapsed")
#: Each mix's tests: PGM for a discrete data set, FisherZ for a Gaussian one.
MIXES = {"discrete": ["PGM"], "continuous": ["FisherZ"], "mixed": ["PGM", "FisherZ"]}
PAPER = PUBLISHED["meta"]
_GRID = {"n": PAPER["sample_sizes"], "datasets": PAPER["collection_sizes"]}


@dataclass(kw_only=True)
class Meta(Preset):
    collection_sizes: Annotated[list[int], least(1)]
    variants: Annotated[list[str], one_of(VARIANTS)]
    collapse_probability: float
    combine: Annotated[str, one_of(RULES)]
    stratified_tests: list[str] | None
    comparison_baseline: str
    comparison_datasets: Annotated[int, least(1)]
    comparison_size: Annotated[int, least(1)]
    comparison_thresholds: Annotated[list[float] | None, NOT_NEGATIVE]
    mixed_size: Annotated[int | None, require_size]
    preset = "meta"
    labels: ClassVar = {"network": "network", "datasets": "number of data sets"}
    labels |= {"data": "kind of data sets", "n": "rows per data set", "method": "method"}

    def methods(self, sources: Mapping[str, Chosen]) -> list[Method]:
        if others := [name for name, source in sources.items() if not is_network(source)]:
            raise InputError(f"experiment=meta draws from fixed networks, and {others[0]} is none.")
        require_size("collection_sizes", max(self.collection_sizes), times=max(self.sample_sizes))
        if not 0 <= (share := self.collapse_probability) <= 1:
            raise InputError(f"collapse_probability must lie from 0 to 1, not {share:g}.")
        methods = super().methods(sources)
        if self.learners:
            return methods
        plain, ruled = {own.columns["test"]: own for own in methods}, []
        # The defaults may name a test that `tests` leaves out.
        require_known("test in stratified_tests", self.stratified_tests or (), [*plain, "PGM"])
        require_known("comparison_baseline", [self.comparison_baseline], [*plain, "PGF"])
        for name, (code, rule) in (self.rules() | self.compared()).items():
            test = cast(CITest, cast(PC, plain[code].learner).test)
            if rule == "stratified" and not isinstance(test, CountTest):
                raise InputError(f"{code} is not a CountTest, so it cannot be stratified.")
            if rule == "stratified" or test.gives_p_value:
                ruled.append(plain[code].but(name, combine=rule))
            elif name in self.rules():
                raise InputError(
                    f"{code} gives a decision, but Fisher's rule needs p-values. "
                    "Add it to stratified_tests."
                )
        return ruled

    def rules(self) -> Rules:
        """The methods of the main grid, if the learner is the preset's PC."""
        stratified = self.stratified_tests or ()
        codes = () if self.learners else self.tests or ()
        return _named(
            (code, "stratified" if code in stratified else self.combine) for code in codes
        )

    def compared(self) -> Rules:
        """The baseline under Fisher's rule, then each stratified test under both rules."""
        codes = [code for code, rule in self.rules().values() if rule == "stratified"]
        if (
            not codes
            or self.comparison_baseline not in (self.tests or ())
            or self.combine != "fisher"
        ):
            return {}
        return _named([(self.comparison_baseline, "fisher"), *product(codes, RULES)])

    def searches(self, source: Chosen, repeat: int, methods: list[Method]) -> Iterator[Search]:
        named = {own.columns["method"]: own for own in methods}
        for data, n, count in product(self.variants, self.sample_sizes, self.collection_sizes):
            collapse = self.collapse_probability if data == "collapsed" else 0.0
            sampling = Sampling(n, as_in_paper=True, datasets=count, collapse=collapse)
            pairs = [(name, self.power_threshold) for name in self.rules()]
            if (n, count) == (self.comparison_size, self.comparison_datasets):
                pairs += product(self.compared(), self.comparison_thresholds or ())
            varied = [
                named[k].but(power_threshold=t) for k, t in dict.fromkeys(pairs) if k in named
            ]
            yield from ((data, sampling, method) for method in varied or methods)
        if self.mixed_size and not self.learners:
            for data, tests in MIXES.items():
                pc = Method.of(PC(**self.pc_settings), "pc", " and ".join(tests), tests)
                mix = Sampling(self.mixed_size, as_in_paper=True, datasets=len(tests))
                # The power rule counts cells, which a continuous data set does not have.
                method = pc.but(data, combine="fisher", power_threshold=0.0)
                yield data, replace(mix, gaussian="FisherZ" in tests), method

    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        main, tests = self.main_rows(rows), ["AG", "AGh", "PGF"]
        whole = self.has_grid(main, tests, repeats=PAPER["repeats"], data=VARIANTS, **_GRID)
        self.introduce(report := Report(folder, "Learning from several data sets", whole), rows)
        if len(main):
            self._errors(report, main)
        if not self.learners:
            self._stratified(report, rows[rows["data"].isin(VARIANTS)])
            self._mixed(report, rows[rows["data"].isin(MIXES)])
        report.claims(claims(self.papers_rows(main)), repeats=self.repeats)
        return report.write()

    def main_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        return super().main_rows(rows if self.learners else rows[rows["method"].isin(self.rules())])

    def papers_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        same = self.collapse_probability == PAPER["collapse_probability"]
        kept = (rows["combine"] == "fisher") & ((rows["data"] == "identical") | same)
        return super().papers_rows(rows[kept])

    def _errors(self, report: Report, rows: pd.DataFrame) -> None:
        report.text("## Errors")
        chart = errors_against(Axis("datasets", "number of data sets", "grid"))
        chart = replace(chart, looks=styles(rows["method"]))
        subject, variant = f"Skeleton errors of {self.subject}", rows["data"].iloc[0]
        first = rows[rows["data"] == variant]
        table = curves(first[first["n"] == (n := first["n"].min())], "network", "datasets")
        title = f"{subject} on {variant} data sets of {n:,} rows"
        figure = chart.figure(title, table, table["network"].map(self.title))
        report.figure("figure4", figure, report.numbered("Figure 4", "Errors by data sets."))
        figure = _figure5(rows, chart, f"{subject}, summed over the networks")
        caption = "Errors by the size of each data set, and with and without collapsed levels."
        report.figure("figure5", figure, report.numbered("Figure 5", caption))
        self.add_totals(report, "errors", rows, ["data", "n", "datasets"])
        self.add_summary(report, rows)

    def _stratified(self, report: Report, rows: pd.DataFrame) -> None:
        count, n = self.comparison_datasets, self.comparison_size
        rows = rows[rows["power_threshold"].isin(self.comparison_thresholds or [])]
        rows = rows[(rows["datasets"] == count) & (rows["n"] == n)]
        pairs = [(self.comparison_baseline, method) for method in list(self.compared())[1:]]
        if len(table := paired_gains(rows, ["power_threshold", "data"], pairs)):
            report.text("## Stratifying against Fisher's rule")
            table = table.sort_values("power_threshold", kind="stable")
            caption = f"{count} data sets of {n:,} rows, errors summed over the networks."
            _gains_table(report, "stratified", table, caption)

    def _mixed(self, report: Report, rows: pd.DataFrame) -> None:
        pairs = [("discrete", "mixed"), ("continuous", "mixed")]
        summed = paired_gains(rows, ["n"], pairs).assign(network="all, summed")
        if len(table := pd.concat([paired_gains(rows, ["n", "network"], pairs), summed])):
            report.text("## A continuous data set beside a discrete one")
            _gains_table(report, "mixed", table, "Both data sets against each alone.")


def _named(methods: Iterable[tuple[str, str]]) -> Rules:
    return {test if rule == "fisher" else f"{test} {rule}": (test, rule) for test, rule in methods}


def _figure5(rows: pd.DataFrame, chart: Chart, title: str) -> Figure:
    """Errors summed over the networks: two methods by sample size, then each variant."""
    variant, sizes, parts = rows["data"].iloc[0], sorted(rows["n"].unique()), []
    first = rows[rows["data"] == variant]
    # Greys, so that no size is mistaken for a method.
    greys = map(str, np.linspace(0.7, 0, len(sizes) + 1)[1:])
    looks = dict(zip(sizes, map(Style, greys, cycle("<>pd"), cycle(["-", "--"])), strict=True))
    by_size = replace(chart, method="n", looks=looks, name="{:,} rows each".format, level=None)
    for method in sorted(first["method"].unique(), key=lambda name: name not in ("AGh", "PGF"))[:2]:
        own = totals(first[first["method"] == method], ["method", "n", "datasets"])
        heading = f"{marked(method)}, {variant} data sets"
        parts.append((heading, by_size, curves(own, "n", "datasets")))
    for variant, own in rows.groupby("data", sort=False):
        table = curves(totals(own, ["datasets", "method"], ("n",)), "datasets")
        parts.append((f"{variant.capitalize()} data sets, mean over sizes", chart, table))
    return facets(title, parts, share_y=True)


def paired_gains(rows: pd.DataFrame, by: list[str], pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """For each (baseline, method), the errors saved on the repeats that both completed."""
    names = pd.DataFrame(pairs, columns=["baseline", "method"])
    sums = rows if "network" in by else totals(rows, [*by, "method"])
    sums = sums[[*by, "method", "repeat", "errors"]]
    theirs = sums.rename(columns={"method": "baseline", "errors": "baseline_errors"})
    both = sums[by].drop_duplicates().merge(names, "cross").merge(sums).merge(theirs)
    both["gain"] = both["baseline_errors"] - both["errors"]
    table = means(both, [*by, *names], ["baseline_errors", "errors", "gain"])
    reach = margin(table.pop("gain_se"), table["repeats"] - 1)
    table = table.assign(gain_low=table["gain"] - reach, gain_high=table["gain"] + reach)
    return table.assign(gain_percent=100 * table["gain"] / table["baseline_errors"])


def _gains_table(report: Report, name: str, table: pd.DataFrame, caption: str) -> None:
    shown = table.loc[:, :"method"].copy()
    for title, column in (("baseline's errors", "baseline_errors"), ("method's errors", "errors")):
        shown[title] = with_errors(table, column)
    shown["errors saved"] = with_intervals(table[["gain", "gain_low", "gain_high"]])
    shown["% saved"] = table["gain_percent"].round(1).to_numpy()
    report.table(name, table, f"{caption} Brackets hold paired 95% intervals.", shown)


def claims(rows: pd.DataFrame) -> Iterator[Claim]:
    """Verdicts on section 7, from the rows that have the paper's settings."""
    grid = {"network": PUBLISHED["networks"], **_GRID}
    # Every test makes many errors on one small data set, so a rise may only begin later.
    yield _growing_worse(rows, 1, 20)
    yield _growing_worse(rows, 5, 20)
    for variant in VARIANTS:
        for rival in ("AG", "AGh"):
            pair = cells(rows, "repeat", **grid, data=[variant], test=["PGF", rival])
            yield fewer_errors(pair, rival, "dominates, in Figure 5", f" on {variant} data sets")
    for test in ("AG", "AGh", "PGF"):
        yield _collapsing(cells(rows, "repeat", **grid, data=VARIANTS, test=[test]), test)


def _growing_worse(rows: pd.DataFrame, few: int, many: int) -> Claim:
    n = min(PAPER["sample_sizes"])
    subject = f"AGh grows worse from {few} to {many} data sets of {n} rows, summed over networks"
    claim = Claim(subject, "in Figure 4", POSITIVE)
    grid = {"network": PUBLISHED["networks"], "n": [n], "datasets": [few, many]}
    rows = cells(rows, "repeat", **grid, data=["identical"], test=["AGh"])
    if rows.empty:
        return claim
    errors = totals(rows, ["datasets"]).pivot(index="repeat", columns="datasets", values="errors")
    rise = Estimate.of(errors[many] - errors[few])
    ours = f"{rise.describe()} more: from {errors[few].mean():.0f} to {errors[many].mean():.0f}"
    return claim.judged(ours, rise)


def _collapsing(rows: pd.DataFrame, test: str) -> Claim:
    low, high = PAPER["collapsed_gap"]
    accepted = Accepted(low - 0.5, high + 0.5, "The paper's range, and its rounding.")
    subject = f"Largest gap between collapsed and identical data for {test}, as in Figure 5"
    claim = Claim(subject, f"{low}-{high} errors", accepted)
    if rows.empty:
        return claim
    errors = totals(rows, ["data", "datasets"], ("n",))
    errors = errors.pivot(index="repeat", columns=["data", "datasets"], values="errors")
    gaps = errors["collapsed"] - errors["identical"]
    # The paper gives no sign. Any gap may be the largest, so the intervals are simultaneous.
    sizes = [Estimate.of(own if own.mean() > 0 else -own, gaps.shape[1]) for _, own in gaps.items()]
    low, high = max(0, *(size.low for size in sizes)), max(size.high for size in sizes)
    return claim.on(replace(max(sizes, key=lambda size: size.mean), low=low, high=high))
