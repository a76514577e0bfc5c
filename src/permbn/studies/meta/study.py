"""The `meta` experiment's config and plan."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pandas as pd

from permbn.errors import InputError, require_integer, unknown
from permbn.independence.base import CITest, CountTest
from permbn.independence.fisher_z import FisherZ
from permbn.independence.moments import Moments
from permbn.runner.study import Input, Task
from permbn.seeds import derive_seed
from permbn.studies.checks import discrete_tests, require_sizes, require_thresholds
from permbn.studies.meta.task import search, search_mixed
from permbn.studies.scores import mean_errors
from permbn.studies.searches import SearchStudy

RULES = ("fisher", "stratified")
VARIANTS = ("identical", "collapsed")
MIXES = {
    "discrete": ("PGM", ["discrete"]),
    "continuous": ("FisherZ", ["continuous"]),
    "mixed": ("PGM and FisherZ", ["discrete", "continuous"]),
}


@dataclass(kw_only=True)
class Meta(SearchStudy):
    collection_sizes: list[int]
    variants: list[str]
    collapse_probability: float
    combine: str
    stratified_tests: list[str] | None
    comparison_baseline: str
    comparison_datasets: int
    comparison_size: int
    comparison_thresholds: list[float] | None
    mixed_size: int | None

    def check(self) -> None:
        super().check()
        require_sizes("collection_sizes", self.collection_sizes, times=max(self.sample_sizes))
        require_integer("comparison_datasets", self.comparison_datasets, 1)
        require_integer("comparison_size", self.comparison_size, 1)
        require_thresholds("Each of comparison_thresholds", self.comparison_thresholds or ())
        if self.mixed_size is not None:
            require_sizes("mixed_size", [self.mixed_size])
        if self.combine not in RULES:
            raise unknown("value of combine", self.combine, RULES)
        for variant in sorted(set(self.variants) - set(VARIANTS)):
            raise unknown("variant", variant, VARIANTS)
        if not 0 <= self.collapse_probability <= 1:
            raise InputError(
                f"collapse_probability must lie from 0 to 1, not {self.collapse_probability:g}."
            )

    def plan(self) -> Iterator[Task]:
        self.check()
        use = "Fisher's rule" if self.combine == "fisher" else None
        tests = discrete_tests(self.tests, self.test, p_values_for=use)
        for label, combine in self.methods().values():
            if combine == "stratified" and not isinstance(tests[label], CountTest):
                raise InputError(f"{label} is not a CountTest, so it cannot be stratified.")
        for network, repeat in product(self.inputs(), range(self.repeats)):
            seed = derive_seed(self.seed, network.name, repeat)
            yield from self._collections(network, repeat, seed, tests)
            yield from self._mixes(network, repeat, seed)

    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        from permbn.studies.meta.report import write_report

        return write_report(self, rows, folder)

    def summarise(self, rows: pd.DataFrame) -> pd.DataFrame:
        return mean_errors(self.main_rows(rows), "method")

    def methods(self) -> dict[str, tuple[str, str]]:
        """Each line of the figures: its name, then its test and its rule for combining."""
        pairs = [(label, self.combine) for label in self.tests]
        pairs += [(label, "stratified") for label in self.stratified_tests or ()]
        return {
            label if rule == "fisher" else f"{label} {rule}": (label, rule)
            for label, rule in pairs
            if label in self.tests
        }

    def main_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["data"].isin(VARIANTS) & (rows["power_threshold"] == self.power_threshold)]

    def compared(self) -> list[str]:
        """The methods of the comparison: its baseline, then the stratified ones, if both run."""
        methods = self.methods()
        stratified = [name for name, (_, rule) in methods.items() if rule == "stratified"]
        both = stratified and self.comparison_baseline in methods
        return [self.comparison_baseline, *stratified] if both else []

    def _collections(
        self, network: Input, repeat: int, seed: int, tests: dict[str, CITest]
    ) -> Iterator[Task]:
        methods, compared = self.methods(), self.compared()
        grid = product(self.variants, self.sample_sizes, self.collection_sizes, methods)
        for variant, n, datasets, method in grid:
            label, combine = methods[method]
            thresholds = {self.power_threshold}
            if method in compared and (datasets, n) == self.comparison_shape():
                thresholds.update(self.comparison_thresholds or ())
            shape = {"n": n, "datasets": datasets}
            cell = {"network": network.name, "data": variant, **shape, "repeat": repeat}
            cell |= {"method": method, "test": label, "combine": combine}
            arguments = {"network": network, **shape, "seed": seed}
            arguments["collapse"] = self.collapse_probability if variant == "collapsed" else 0.0
            arguments |= {"test": tests[label], "combine": combine}
            for threshold in sorted(thresholds):
                place = cell | {"power_threshold": threshold}
                yield Task(search, place, arguments | self.options(threshold), batch=seed)

    def comparison_shape(self) -> tuple[int, int]:
        return self.comparison_datasets, self.comparison_size

    def _mixes(self, network: Input, repeat: int, seed: int) -> Iterator[Task]:
        if self.mixed_size is None:
            return
        tests = {"discrete": Moments(statistic="g"), "continuous": FisherZ()}
        for data, (label, kinds) in MIXES.items():
            cell = {"network": network.name, "data": data, "n": self.mixed_size}
            cell |= {"datasets": len(kinds), "repeat": repeat, "method": data, "test": label}
            cell |= {"combine": "fisher", "power_threshold": 0.0}
            arguments = {"network": network, "n": self.mixed_size, "seed": seed}
            arguments |= {"tests": {kind: tests[kind] for kind in kinds}, "combine": "fisher"}
            # The power rule counts cells, which a continuous data set does not have.
            yield Task(search_mixed, cell, arguments | self.options(0.0), batch=seed)
