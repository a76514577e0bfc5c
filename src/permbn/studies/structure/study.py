"""The `structure` experiment: Figure 3, and the sweep of the power threshold."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pandas as pd

from permbn.errors import require_integer
from permbn.runner.study import Task
from permbn.studies import discrete_tests, require_sizes, require_thresholds
from permbn.studies.measuring import search
from permbn.studies.reporting import graph_errors as errors
from permbn.studies.reporting.claims import COVERAGE
from permbn.studies.reporting.document import Report
from permbn.studies.searches import SearchStudy
from permbn.studies.structure.claims import claims


@dataclass(kw_only=True)
class Structure(SearchStudy):
    sweep_thresholds: list[float] | None
    sweep_sizes: list[int]
    sweep_repeats: int

    def plan(self) -> Iterator[Task]:
        self.check()
        require_thresholds("Each of sweep_thresholds", self.sweep_thresholds or ())
        require_sizes("sweep_sizes", self.sweep_sizes)
        require_integer("sweep_repeats", self.sweep_repeats, 1)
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
        report.paragraph(self.settings(rows))
        main = self._main_rows(rows)
        headline = self._errors(report, main) if len(main) else ""
        swept = rows["power_threshold"].isin(self.sweep_thresholds or [])
        swept &= rows["n"].isin(self.sweep_sizes) & (rows["repeat"] < self.sweep_repeats)
        if swept.any():
            self._sweep(report, rows[swept])
        verdicts = report.claims(claims(self.papers_rows(main)), COVERAGE)
        report.write()
        return headline + verdicts

    def summarise(self, rows: pd.DataFrame) -> pd.DataFrame:
        return errors.mean_errors(self._main_rows(rows), self._method)

    @property
    def _method(self) -> str:
        """The column that tells the methods apart."""
        return "learner" if self.learners else "test"

    def _thresholds(self, n: int, repeat: int) -> list[float]:
        swept = n in self.sweep_sizes and repeat < self.sweep_repeats
        return sorted({self.power_threshold, *((self.sweep_thresholds or ()) if swept else ())})

    def _main_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows if self.learners else rows[rows["power_threshold"] == self.power_threshold]

    def _errors(self, report: Report, rows: pd.DataFrame) -> str:
        report.heading("Errors")
        method, networks = self._method, rows.groupby("network", sort=False)
        lines = errors.Lines(
            method, self.learners or self.tests, "n", "sample size", self.sample_sizes
        )
        threshold = "" if self.learners else f", power threshold {self.power_threshold:g}"
        groups = [(self.title(name), own) for name, own in networks]
        figure = errors.error_figure(groups, lines, f"Skeleton errors of {self.subject}{threshold}")
        report.figure("figure3", figure, f"Figure 3. {errors.DOTTED_LINE}")
        table = errors.error_table(rows, ["network", "n"], method)
        shown = errors.by_method(table, ["network", "n"], method)
        shown[errors.NO_EDGES] = shown["network"].map(networks["true_edges"].first())
        caption = "Errors by sample size. The CSV file has every measure."
        report.table("errors", table, caption, shown)
        return errors.add_summary(report, rows, method)

    def _sweep(self, report: Report, rows: pd.DataFrame) -> None:
        report.heading("The power threshold")
        lines = errors.Lines(
            "test", self.tests, "power_threshold", "power threshold (rows per cell)"
        )
        cells = rows.groupby(["network", "n"], sort=False)
        groups = [(f"{self.title(name)}, n = {n:,}", own) for (name, n), own in cells]
        title = "Skeleton errors of PC against the power threshold"
        report.figure(
            "threshold",
            errors.error_figure(groups, lines, title, max(2, rows["n"].nunique())),
            "A test is skipped when the rows per cell fall under the threshold. The gap between "
            "lines is the effect of the test; the change along a line is that of the threshold.",
        )
        errors.add_totals(report, "threshold", rows, ["n", "power_threshold"], "test")
