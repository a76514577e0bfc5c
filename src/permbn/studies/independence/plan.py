"""The `independence` experiment's config and plan."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any

from permbn.data.dataset import MAX_COLUMNS
from permbn.data.encoding import MAX_LEVELS
from permbn.errors import InputError, require_probability, unknown
from permbn.evaluation.scenarios import SCENARIOS
from permbn.networks.files.bif import MAX_TABLE_CELLS
from permbn.numerics.seeds import derive_seed
from permbn.runner.limits import check_limits, least, one_of
from permbn.runner.study import Study, Task
from permbn.studies import load_tests, require_discrete, require_size
from permbn.studies.independence.task import (
    BINS,
    PARENTS,
    count_distinct,
    count_rejections,
    needs_bins,
    run_tests,
)

MAX_SAMPLES = MAX_COLUMNS // 3
MAX_MIXED_SAMPLES = MAX_COLUMNS // 4


@dataclass(kw_only=True)
class IndependencePlan(Study):
    tests: list[str]
    test: dict[str, Any]
    domains: list[str]
    sample_sizes: Annotated[list[int], least(1)]
    draws: Annotated[int, least(1)]
    samples: Annotated[int, least(1)]
    alpha: Annotated[float, require_probability]
    calibration_levels: Annotated[list[float], require_probability]
    baseline: str
    rounds: Annotated[int, least(1)]
    distinct_permutations: Annotated[int | None, least(1)]
    mixed_scenarios: Annotated[list[str] | None, one_of(SCENARIOS)]
    mixed_tests: list[str]
    mixed_sizes: Annotated[list[int], least(1)]
    mixed_samples: Annotated[int, least(1)]
    mixed_correlation: Annotated[float, require_probability]

    def plan(self) -> Iterator[Task]:
        check_limits(self)
        self._check_samples("samples", MAX_SAMPLES, "sample_sizes")
        if self.baseline not in self.tests and self.baseline != "PGF":
            raise unknown("baseline", self.baseline, self.tests)
        tests = load_tests(self.tests, self.test)
        for label, test in tests.items():
            require_discrete(label, test.kinds)
            if not test.gives_p_value:
                raise InputError(f"{label} gives a decision, but this experiment needs p-values.")
        domains = {domain: parse_domain(domain) for domain in self.domains}
        for domain, structure, draw in product(domains, PARENTS, range(self.draws)):
            seed = derive_seed(self.seed, structure, domains[domain], draw)
            for n in self.sample_sizes:
                cell = {"domain": domain, "structure": structure, "draw": draw, "n": n}
                data = {"structure": structure, "levels": domains[domain], "n": n}
                data |= {"samples": self.samples, "seed": seed}
                for label, test in tests.items():
                    arguments = data | {"test": test, "alpha": self.alpha}
                    yield Task(run_tests, cell | {"test": label}, arguments, batch=seed)
                if self.distinct_permutations is not None:
                    arguments = data | {"permutations": self.distinct_permutations}
                    yield Task(count_distinct, cell, arguments, batch=seed)
        if self.mixed_scenarios is not None:
            yield from self._plan_mixed(self.mixed_scenarios)

    def _plan_mixed(self, scenarios: list[str]) -> Iterator[Task]:
        self._check_samples("mixed_samples", MAX_MIXED_SAMPLES, "mixed_sizes")
        tests = load_tests(self.mixed_tests, self.test)
        for scenario, draw, n in product(scenarios, range(self.draws), self.mixed_sizes):
            seed = derive_seed(self.seed, "mixed", scenario, draw, n)
            data = {"scenario": scenario, "n": n, "samples": self.mixed_samples, "seed": seed}
            data |= {"correlation": self.mixed_correlation, "alpha": self.alpha}
            for label, test in tests.items():
                method = f"{label}, {BINS} bins" if needs_bins(test.kinds) else label
                cell = {"scenario": scenario, "draw": draw, "n": n, "method": method}
                yield Task(count_rejections, cell, data | {"test": test}, batch=seed)

    def _check_samples(self, key: str, most: int, sizes: str) -> None:
        """A draw's samples stand side by side in one data set."""
        if getattr(self, key) > most:
            raise InputError(f"{key} is limited to {most:,}; raise draws instead.")
        require_size(sizes, max(getattr(self, sizes)), times=getattr(self, key))


def parse_domain(domain: str) -> list[int]:
    """The numbers of levels of A, B and C in a name such as ``4x4x32``."""
    match = re.fullmatch(r"(\d+)x(\d+)x(\d+)", domain, re.IGNORECASE)
    levels = [int(count) for count in match.groups()] if match else [0]
    if not all(2 <= count <= MAX_LEVELS for count in levels):
        raise InputError(
            f"A domain is three numbers of levels from 2 to {MAX_LEVELS:,}, like 4x4x32, "
            f"not {domain!r}."
        )
    if math.prod(levels) > MAX_TABLE_CELLS:
        raise InputError(f"The domain {domain} has over {MAX_TABLE_CELLS:,} cells.")
    return levels
