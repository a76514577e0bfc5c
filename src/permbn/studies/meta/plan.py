"""The config and plan of the preset `meta`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, cast

from permbn.errors import InputError, require_known
from permbn.evaluation.trials import Sampling
from permbn.independence.base import CITest, CountTest
from permbn.learners.pc.learner import PC
from permbn.runner.limits import NOT_NEGATIVE, least, one_of
from permbn.studies import require_size
from permbn.studies.benchmark.plan import Method, Search
from permbn.studies.benchmark.sources import Chosen
from permbn.studies.preset import Preset, is_network

#: By a method's name: its test's code, and the rule that combines the data sets.
Rules = dict[str, tuple[str, str]]
RULES = ("fisher", "stratified")
VARIANTS = ("identical", "collapsed")
#: Each mix's tests: PGM for a discrete data set, FisherZ for a Gaussian one.
MIXES = {"discrete": ["PGM"], "continuous": ["FisherZ"], "mixed": ["PGM", "FisherZ"]}


@dataclass(kw_only=True)
class MetaPlan(Preset):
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


def _named(methods: Iterable[tuple[str, str]]) -> Rules:
    return {test if rule == "fisher" else f"{test} {rule}": (test, rule) for test, rule in methods}
