"""The `meta` experiment's config and plan."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Annotated

from permbn.errors import (
    InputError,
    require_known,
    unknown,
)
from permbn.independence.base import CITest, CountTest
from permbn.runner.limits import NOT_NEGATIVE, check_limits, least, one_of
from permbn.runner.study import Input, Task
from permbn.studies import discrete_tests, require_size
from permbn.studies.measuring import search
from permbn.studies.searches import Search, SearchStudy
from permbn.studies.unused_keys import refuse_unused

#: A test's label, and the rule that combines the data sets.
Method = tuple[str, str]
RULES = ("fisher", "stratified")
VARIANTS = ("identical", "collapsed")
#: Each mix's tests: PGM for a discrete data set, FisherZ for a Gaussian one.
MIXES = {"discrete": ["PGM"], "continuous": ["FisherZ"], "mixed": ["PGM", "FisherZ"]}


@dataclass(kw_only=True)
class MetaPlan(SearchStudy):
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

    def _check(self) -> None:
        check_limits(self)
        refuse_unused("meta", vars(self))
        require_size("collection_sizes", max(self.collection_sizes), times=max(self.sample_sizes))
        # The defaults may name a test that `tests` leaves out.
        stratified = [label for label in self.stratified_tests or () if label != "PGM"]
        require_known("test in stratified_tests", stratified, self.tests)
        if self.comparison_baseline not in {*self.tests, "PGF"}:
            raise unknown("comparison_baseline", self.comparison_baseline, self.tests)
        if not 0 <= self.collapse_probability <= 1:
            raise InputError(
                f"collapse_probability must lie from 0 to 1, not {self.collapse_probability:g}."
            )

    def plan(self) -> Iterator[Task]:
        self._check()
        tests = discrete_tests(self.tests, self.test)
        for label, combine in self.methods().values():
            if combine == "fisher" and not tests[label].gives_p_value:
                raise InputError(
                    f"{label} gives a decision, but Fisher's rule needs p-values. "
                    "Add it to stratified_tests."
                )
            if combine == "stratified" and not isinstance(tests[label], CountTest):
                raise InputError(f"{label} is not a CountTest, so it cannot be stratified.")
        named = [
            ({"method": own["learner"], "combine": None} | own, learner)
            for own, learner in self.named_learners()
        ]
        for network, repeat, seed in self.draws():
            for data, n, count in product(self.variants, self.sample_sizes, self.collection_sizes):
                shape = {"n": n, "datasets": count}
                collapse = self.collapse_probability if data == "collapsed" else 0.0
                cell = {"network": network.name, "data": data, **shape, "repeat": repeat}
                source = {"network": network, **shape, "collapse": collapse, "seed": seed}
                for columns, learner in named or self._searches(n, count, tests):
                    yield Task(search, cell | columns, source | {"learner": learner}, batch=seed)
            if self.mixed_size is not None and not named:
                yield from self._mixes(network, repeat, seed)

    def methods(self) -> dict[str, Method]:
        """PC's tests and rules, by the names of their lines."""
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

    def _searches(self, n: int, datasets: int, tests: dict[str, CITest]) -> Iterator[Search]:
        """PC with each method and threshold that runs on a collection of this shape."""
        methods = self.methods() | self.compared()
        searches = [(method, self.power_threshold) for method in self.methods()]
        if (n, datasets) == (self.comparison_size, self.comparison_datasets):
            searches += product(self.compared(), self.comparison_thresholds or ())
        for method, threshold in dict.fromkeys(searches):
            label, rule = methods[method]
            # The comparison asks for Fisher's rule even where a test has no p-value.
            if rule != "fisher" or tests[label].gives_p_value:
                columns, pc = self.pc(label, tests[label], combine=rule, power_threshold=threshold)
                yield {"method": method} | columns, pc

    def _mixes(self, network: Input, repeat: int, seed: int) -> Iterator[Task]:
        for data, tests in MIXES.items():
            # The power rule counts cells, which a continuous data set does not have.
            columns, pc = self.pc(" and ".join(tests), tests, combine="fisher", power_threshold=0.0)
            cell = {"network": network.name, "data": data, "n": self.mixed_size}
            cell |= {"datasets": len(tests), "repeat": repeat, "method": data}
            source = {"network": network, "n": self.mixed_size, "seed": seed}
            source |= {"datasets": tests.count("PGM"), "gaussian": "FisherZ" in tests}
            yield Task(search, cell | columns, source | {"learner": pc}, batch=seed)


def _named(methods: Iterable[Method]) -> dict[str, Method]:
    return {test if rule == "fisher" else f"{test} {rule}": (test, rule) for test, rule in methods}
