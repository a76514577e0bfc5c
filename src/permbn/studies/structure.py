"""The preset `structure`: learning from one data set, as in section 6 of the permutation paper."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated

import pandas as pd

from permbn.evaluation.trials import Sampling
from permbn.runner.limits import NOT_NEGATIVE, least
from permbn.studies import require_size
from permbn.studies.benchmark.plan import Method, Search
from permbn.studies.benchmark.scores import measured, with_parts
from permbn.studies.benchmark.sources import Chosen
from permbn.studies.preset import NO_EDGES, Preset, curves, errors_against
from permbn.studies.reporting.claims import PUBLISHED, Claim, around, cells, fewer_errors, roughly
from permbn.studies.reporting.document import Report, flagged, spread
from permbn.studies.reporting.estimates import Estimate, means, with_errors
from permbn.studies.reporting.figures import SAMPLE_SIZE, Axis

PAPER = PUBLISHED["structure"]
_COUNT = (
    f"The paper's value is a mean of {PAPER['repeats']} counts. The range is its 95% sampling "
    "error, if a count's variance is its mean, and 1 more as it is a sum of two rounded parts."
)


@dataclass(kw_only=True)
class Structure(Preset):
    sweep_thresholds: Annotated[list[float] | None, NOT_NEGATIVE]
    sweep_sizes: Annotated[list[int], require_size]
    sweep_repeats: Annotated[int, least(1)]
    preset = "structure"

    def searches(self, source: Chosen, repeat: int, methods: list[Method]) -> Iterator[Search]:
        for n in self.sample_sizes:
            swept = n in self.sweep_sizes and repeat < self.sweep_repeats
            thresholds = sorted({self.power_threshold, *(self.sweep_thresholds or ()) * swept})
            varied = (own.but(power_threshold=t) for t, own in product(thresholds, methods))
            for method in methods if self.learners else varied:
                yield "identical", Sampling(n, as_in_paper=True), method

    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        main, grid = self.main_rows(rows), {"n": PAPER["sample_sizes"], "repeats": PAPER["repeats"]}
        whole = self.has_grid(main, ["AG", "AGh", "PGF", "PGA"], **grid)
        self.introduce(report := Report(folder, "Learning a network's structure", whole), rows)
        if len(main):
            self._errors(report, main)
        rows = measured(rows, self.own_measures)
        swept = rows["power_threshold"].isin(self.sweep_thresholds or [])
        swept &= rows["n"].isin(self.sweep_sizes) & (rows["repeat"] < self.sweep_repeats)
        if swept.any():
            self._sweep(report, rows[swept])
        report.claims(claims(self.papers_rows(main)), repeats=self.repeats)
        return report.write()

    def _errors(self, report: Report, rows: pd.DataFrame) -> None:
        report.text("## Errors")
        threshold = "" if self.learners else f", power threshold {self.power_threshold:g}"
        title, stated = f"Skeleton errors of {self.subject}{threshold}", PAPER["hailfinder"]
        same = cells(self.papers_rows(rows), "repeat", network=["hailfinder"], n=[stated["n"]])
        stars = same[["network", "n", "method"]].drop_duplicates()
        stars["published"] = same["test"].map(stated["errors"])
        drawn = curves(rows, "network", "n").merge(stars, "left")
        figure = errors_against(SAMPLE_SIZE).figure(title, drawn, drawn["network"].map(self.title))
        report.figure("figure3", figure, report.numbered("Figure 3", "Errors by sample size."))
        table = with_parts(means(rows, ["network", "n", "method"], self.shown), rows)
        shown = spread(table, ["network", "n"], "method", with_errors(table, "errors"))
        shown[NO_EDGES] = shown["network"].map(rows.groupby("network")["true_edges"].mean())
        caption = "The numbers behind the figure. The CSV file has every measure."
        report.table("errors", flagged(table), caption, shown)
        self.add_summary(report, rows)

    def _sweep(self, report: Report, rows: pd.DataFrame) -> None:
        report.text("## The power threshold")
        chart = errors_against(Axis("power_threshold", "power threshold (rows per cell)", "grid"))
        table = curves(rows, "network", "n", "power_threshold")
        panels = table["network"].map(self.title) + table["n"].map(", n = {:,}".format)
        title = "Skeleton errors of PC against the power threshold"
        figure = chart.figure(title, table, panels, columns=max(2, rows["n"].nunique()))
        report.figure("threshold", figure, "A test is skipped if it has fewer rows per cell.")
        self.add_totals(report, "threshold", rows, ["n", "power_threshold"])


def claims(rows: pd.DataFrame) -> Iterator[Claim]:
    """Verdicts from the rows that have the paper's settings."""
    grid = {"network": PUBLISHED["networks"], "n": PAPER["sample_sizes"]}
    n = PAPER["hailfinder"]["n"]
    for test, errors in PAPER["hailfinder"]["errors"].items():
        own = cells(rows, "repeat", network=["hailfinder"], n=[n], test=[test])
        tolerance = 1 + 1.96 * math.sqrt(errors / PAPER["repeats"])
        accepted = around(errors, tolerance, _COUNT)
        claim = Claim(f"Errors of {test} on Hailfinder at n = {n}", str(errors), accepted)
        yield claim.on(Estimate.of(own["errors"]))
    for rival in ("AG", "AGh"):
        pair = cells(rows, "repeat", **grid, test=["PGF", rival])
        yield fewer_errors(pair, rival, PAPER["pgf_ahead"])
    sums = cells(rows, "repeat", **grid, test=["PGA"]).groupby("repeat")
    needed = PAPER["pga_permutations"]
    claim = Claim("Permutations that PGA needs per test", f"about {needed}", roughly(needed))
    yield claim.on(Estimate.of(sums["permutations"].sum() / sums["tests"].sum()), 0)
