"""The `meta` experiment's config and plan."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pandas as pd

from permbn.errors import InputError, require_integer, unknown
from permbn.independence.base import CITest, CountTest
from permbn.independence.builtin import Moments
from permbn.independence.fisher_z import FisherZ
from permbn.runner.study import Input, Task
from permbn.seeds import derive_seed
from permbn.studies.checks import discrete_tests, require_sizes, require_thresholds
from permbn.studies.meta.task import search, search_mixed
from permbn.studies.reporting.error_tables import mean_errors
from permbn.studies.searches import SearchStudy

#: A test's label, and the rule that combines the data sets.
Method = tuple[str, str]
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
        # The defaults may name a test that `tests` leaves out.
        for label in sorted(set(self.stratified_tests or ()) - {*self.tests, "PGM"}):
            raise unknown("test in stratified_tests", label, self.tests)
        if self.comparison_baseline not in {*self.tests, "PGF"}:
            raise unknown("comparison_baseline", self.comparison_baseline, self.tests)
        if not 0 <= self.collapse_probability <= 1:
            raise InputError(
                f"collapse_probability must lie from 0 to 1, not {self.collapse_probability:g}."
            )

    def plan(self) -> Iterator[Task]:
        self.check()
        tests = discrete_tests(self.tests, self.test)
        for label, combine in self.methods().values():
            if combine == "fisher" and not tests[label].gives_p_value:
                raise InputError(
                    f"{label} gives a decision, but Fisher's rule needs p-values. "
                    "Add it to stratified_tests."
                )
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

    def methods(self) -> dict[str, Method]:
        """The lines of the figures, by name."""
        stratified = self.stratified_tests or ()
        return _named(
            (label, "stratified" if label in stratified else self.combine) for label in self.tests
        )

    def compared(self) -> dict[str, Method]:
        """The baseline under Fisher's rule, then each stratified test under both rules."""
        labels = [label for label, rule in self.methods().values() if rule == "stratified"]
        if not labels or self.comparison_baseline not in self.tests or self.combine != "fisher":
            return {}
        return _named([(self.comparison_baseline, "fisher"), *product(labels, RULES)])

    def main_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[
            rows["data"].isin(VARIANTS)
            & rows["method"].isin(self.methods())
            & (rows["power_threshold"] == self.power_threshold)
        ]

    def comparison_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[
            rows["data"].isin(VARIANTS)
            & rows["method"].isin(self.compared())
            & rows["power_threshold"].isin(self.comparison_thresholds or [])
            & (rows["datasets"] == self.comparison_datasets)
            & (rows["n"] == self.comparison_size)
        ]

    def _searches(self, n: int, datasets: int) -> list[tuple[str, float]]:
        """The methods and thresholds that run on a collection of this shape."""
        searches = [(method, self.power_threshold) for method in self.methods()]
        if (n, datasets) == (self.comparison_size, self.comparison_datasets):
            searches += product(self.compared(), self.comparison_thresholds or ())
        return list(dict.fromkeys(searches))

    def _collections(
        self, network: Input, repeat: int, seed: int, tests: dict[str, CITest]
    ) -> Iterator[Task]:
        methods = self.methods() | self.compared()
        for data, n, datasets in product(self.variants, self.sample_sizes, self.collection_sizes):
            shape = {"n": n, "datasets": datasets}
            collapse = self.collapse_probability if data == "collapsed" else 0.0
            cell = {"network": network.name, "data": data, **shape, "repeat": repeat}
            source = {"network": network, **shape, "collapse": collapse, "seed": seed}
            for method, threshold in self._searches(n, datasets):
                label, combine = methods[method]
                if combine == "fisher" and not tests[label].gives_p_value:
                    continue  # Only the comparison asks for this.
                how = {"test": label, "combine": combine, "power_threshold": threshold}
                arguments = source | how | self.options(threshold) | {"test": tests[label]}
                yield Task(search, cell | {"method": method} | how, arguments, batch=seed)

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


def _named(methods: Iterable[Method]) -> dict[str, Method]:
    return {test if rule == "fisher" else f"{test} {rule}": (test, rule) for test, rule in methods}
