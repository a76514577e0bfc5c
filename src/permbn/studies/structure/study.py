"""The `structure` experiment: Figure 3, and the sweep of the power threshold."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated

import pandas as pd

from permbn.runner.limits import NOT_NEGATIVE, check_limits, least
from permbn.runner.study import Task
from permbn.studies import discrete_tests, require_size
from permbn.studies.measuring import search
from permbn.studies.reporting.document import Report, spread
from permbn.studies.reporting.estimates import means, with_errors
from permbn.studies.reporting.figures import SAMPLE_SIZE, Axis
from permbn.studies.searches import DOTTED_LINE, MEASURES, NO_EDGES, SearchStudy
from permbn.studies.structure.claims import claims
from permbn.studies.unused_keys import refuse_unused


@dataclass(kw_only=True)
class Structure(SearchStudy):
    sweep_thresholds: Annotated[list[float] | None, NOT_NEGATIVE]
    sweep_sizes: Annotated[list[int], require_size]
    sweep_repeats: Annotated[int, least(1)]

    def plan(self) -> Iterator[Task]:
        check_limits(self)
        refuse_unused("structure", vars(self))
        tests, named = discrete_tests(self.tests, self.test), self.named_learners()
        for (network, repeat, seed), n in product(self.draws(), self.sample_sizes):
            cell = {"network": network.name, "n": n, "repeat": repeat}
            searches = named or [
                self.pc(label, tests[label], power_threshold=threshold)
                for threshold, label in product(self._thresholds(n, repeat), tests)
            ]
            for columns, learner in searches:
                arguments = {"network": network, "learner": learner, "n": n, "seed": seed}
                yield Task(search, cell | columns, arguments, batch=seed)

    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        report = Report(folder, "Learning a network's structure")
        self.introduce(report, rows)
        main = self.main_rows(rows)
        headline = self._errors(report, main) if len(main) else ""
        swept = rows["power_threshold"].isin(self.sweep_thresholds or [])
        swept &= rows["n"].isin(self.sweep_sizes) & (rows["repeat"] < self.sweep_repeats)
        if swept.any():
            self._sweep(report, rows[swept])
        verdicts = report.claims(claims(self.papers_rows(main)), repeats=self.repeats)
        report.write()
        return headline + verdicts

    def _thresholds(self, n: int, repeat: int) -> list[float]:
        swept = n in self.sweep_sizes and repeat < self.sweep_repeats
        return sorted({self.power_threshold, *((self.sweep_thresholds or ()) if swept else ())})

    def _errors(self, report: Report, rows: pd.DataFrame) -> str:
        report.heading("Errors")
        threshold = "" if self.learners else f", power threshold {self.power_threshold:g}"
        title = f"Skeleton errors of {self.subject}{threshold}"
        chart = self.chart(SAMPLE_SIZE, self.learners or self.tests)
        figure = chart.figure(title, self.network_curves(rows, "n"))
        report.figure("figure3", figure, f"Figure 3. Errors by sample size. {DOTTED_LINE}")
        table = means(rows, ["network", "n", self.method], MEASURES)
        shown = spread(table, ["network", "n"], self.method, with_errors(table, "errors"))
        shown[NO_EDGES] = shown["network"].map(rows.groupby("network")["true_edges"].first())
        caption = "The numbers behind Figure 3. The CSV file has every measure."
        report.methods("errors", table, self.method, caption, shown)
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
            self.chart(x, self.tests).figure(title, tables, columns=max(2, rows["n"].nunique())),
            "A test is skipped when the rows per cell fall under the threshold. The gap between "
            "lines is the effect of the test; the change along a line is that of the threshold.",
        )
        self.add_totals(report, "threshold", rows, ["n", "power_threshold"])
