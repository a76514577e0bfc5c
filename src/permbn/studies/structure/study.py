"""The preset `structure`: Figure 3, and the sweep of the power threshold."""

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
from permbn.studies.preset import DOTTED_LINE, NO_EDGES, Preset
from permbn.studies.reporting.document import Report, spread
from permbn.studies.reporting.estimates import means, with_errors
from permbn.studies.reporting.figures import SAMPLE_SIZE, Axis
from permbn.studies.structure.claims import PAPER, claims


@dataclass(kw_only=True)
class Structure(Preset):
    sweep_thresholds: Annotated[list[float] | None, NOT_NEGATIVE]
    sweep_sizes: Annotated[list[int], require_size]
    sweep_repeats: Annotated[int, least(1)]

    def searches(self, source: Chosen, repeat: int, methods: list[Method]) -> Iterator[Search]:
        for n in self.sample_sizes:
            swept = n in self.sweep_sizes and repeat < self.sweep_repeats
            thresholds = sorted({self.power_threshold, *(self.sweep_thresholds or ()) * swept})
            varied = (own.but(power_threshold=t) for t, own in product(thresholds, methods))
            for method in methods if self.learners else varied:
                yield "identical", Sampling(n, as_in_paper=True), method

    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        report = Report(folder, "Learning a network's structure")
        notes, main = self.introduce(report, rows), self.main_rows(rows)
        rows = measured(rows, self.own_measures)
        headline = self._errors(report, main) if len(main) else ""
        swept = rows["power_threshold"].isin(self.sweep_thresholds or [])
        swept &= rows["n"].isin(self.sweep_sizes) & (rows["repeat"] < self.sweep_repeats)
        if swept.any():
            self._sweep(report, rows[swept])
        verdicts = report.claims(claims(self.papers_rows(main)), repeats=self.repeats)
        report.write()
        return headline + notes + verdicts

    def _errors(self, report: Report, rows: pd.DataFrame) -> str:
        report.heading("Errors")
        threshold = "" if self.learners else f", power threshold {self.power_threshold:g}"
        title = f"Skeleton errors of {self.subject}{threshold}"
        chart = self.chart(SAMPLE_SIZE, rows["method"])
        grid = {"n": PAPER["sample_sizes"], "repeats": PAPER["repeats"]}
        report.papers_grid = self.has_grid(rows, ["AG", "AGh", "PGF", "PGA"], **grid)
        panels, stated = dict(self.network_curves(rows, "n")), PAPER["hailfinder"]
        if len(same := self.papers_rows(rows).query("network == 'hailfinder'")):
            own = panels[self.title("hailfinder")]
            marked = (own["n"] == stated["n"]) & own["method"].isin(same["method"])
            own["published"] = own["method"].map(stated["errors"]).where(marked)
        caption = report.numbered("Figure 3", f"Errors by sample size. {DOTTED_LINE}")
        report.figure("figure3", chart.figure(title, panels.items()), caption)
        table = with_parts(means(rows, ["network", "n", "method"], self.shown), rows)
        shown = spread(table, ["network", "n"], "method", with_errors(table, "errors"))
        shown[NO_EDGES] = shown["network"].map(rows.groupby("network")["true_edges"].mean())
        caption = "The numbers behind the figure. The CSV file has every measure."
        report.methods("errors", table, "method", caption, shown)
        return self.add_summary(report, rows)

    def _sweep(self, report: Report, rows: pd.DataFrame) -> None:
        report.heading("The power threshold")
        x = Axis("power_threshold", "power threshold (rows per cell)", "grid")
        cells = rows.groupby(["network", "n"], sort=False)
        tables = [
            (f"{self.title(name)}, n = {n:,}", self.curves(own, x.column))
            for (name, n), own in cells
        ]
        title = "Skeleton errors of PC against the power threshold"
        report.figure(
            "threshold",
            self.chart(x, rows["method"]).figure(
                title, tables, columns=max(2, rows["n"].nunique())
            ),
            "A test is skipped when the rows per cell fall under the threshold. The gap between "
            "lines is the effect of the test; the change along a line is that of the threshold.",
        )
        self.add_totals(report, "threshold", rows, ["n", "power_threshold"])
