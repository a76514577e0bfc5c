"""The `structure` experiment's config and plan."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pandas as pd

from permbn.errors import require_integer
from permbn.runner.study import Task
from permbn.seeds import derive_seed
from permbn.studies.checks import discrete_tests, require_sizes, require_thresholds
from permbn.studies.reporting.error_tables import mean_errors
from permbn.studies.searches import SearchStudy
from permbn.studies.structure.task import search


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
        tests = discrete_tests(self.tests, self.test)
        for network, repeat in product(self.inputs(), range(self.repeats)):
            seed = derive_seed(self.seed, network.name, repeat)
            for n in self.sample_sizes:
                for threshold, label in product(self._thresholds(n, repeat), tests):
                    cell = {"network": network.name, "n": n, "repeat": repeat, "test": label}
                    arguments = {"network": network, "n": n, "seed": seed, "test": tests[label]}
                    yield Task(
                        search,
                        cell | {"power_threshold": threshold},
                        arguments | self.options(threshold),
                        batch=seed,
                    )

    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        from permbn.studies.structure.report import write_report

        return write_report(self, rows, folder)

    def summarise(self, rows: pd.DataFrame) -> pd.DataFrame:
        return mean_errors(self.main_rows(rows), "test")

    def main_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["power_threshold"] == self.power_threshold]

    def sweep_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[
            rows["power_threshold"].isin(self.sweep_thresholds or [])
            & rows["n"].isin(self.sweep_sizes)
            & (rows["repeat"] < self.sweep_repeats)
        ]

    def _thresholds(self, n: int, repeat: int) -> list[float]:
        swept = n in self.sweep_sizes and repeat < self.sweep_repeats
        return sorted({self.power_threshold, *((self.sweep_thresholds or ()) if swept else ())})
