"""The `independence` experiment's config and plan."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from permbn.data.dataset import MAX_COLUMNS
from permbn.data.encoding import MAX_LEVELS
from permbn.errors import InputError, require_integer, require_known, require_probability, unknown
from permbn.evaluation.scenarios import SCENARIOS
from permbn.networks.bif import MAX_TABLE_CELLS
from permbn.numerics.seeds import derive_seed
from permbn.runner.study import Study, Task
from permbn.studies import discrete_tests, load_tests, require_sizes
from permbn.studies.independence.mixed_task import BINS, count_rejections, needs_bins
from permbn.studies.independence.task import PARENTS, count_distinct, run_tests

MAX_SAMPLES = MAX_COLUMNS // 3
MAX_MIXED_SAMPLES = MAX_COLUMNS // 4


@dataclass(kw_only=True)
class IndependencePlan(Study):
    tests: list[str]
    test: dict[str, Any]
    domains: list[str]
    sample_sizes: list[int]
    draws: int
    samples: int
    alpha: float
    calibration_levels: list[float]
    baseline: str
    rounds: int
    distinct_permutations: int | None
    # A config of release 0.1.0 lacks these, and has no scenarios.
    mixed_scenarios: list[str] | None = None
    mixed_tests: list[str] = field(default_factory=lambda: ["Mixed"])
    mixed_sizes: list[int] = field(default_factory=lambda: [100])
    mixed_samples: int = 1
    mixed_correlation: float = 0.2

    def plan(self) -> Iterator[Task]:
        self._check()
        tests = discrete_tests(self.tests, self.test)
        if deciding := [label for label, test in tests.items() if not test.gives_p_value]:
            raise InputError(f"{deciding[0]} gives a decision, but this experiment needs p-values.")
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
        require_known("scenario", scenarios, SCENARIOS)
        require_integer("mixed_samples", self.mixed_samples, 1)
        if self.mixed_samples > MAX_MIXED_SAMPLES:
            raise InputError(f"mixed_samples is limited to {MAX_MIXED_SAMPLES:,}; raise draws.")
        require_sizes("mixed_sizes", self.mixed_sizes, times=self.mixed_samples)
        require_probability("mixed_correlation", self.mixed_correlation)
        tests = load_tests(self.mixed_tests, self.test)
        for scenario, draw, n in product(scenarios, range(self.draws), self.mixed_sizes):
            seed = derive_seed(self.seed, "mixed", scenario, draw, n)
            data = {"scenario": scenario, "n": n, "samples": self.mixed_samples, "seed": seed}
            data |= {"correlation": self.mixed_correlation, "alpha": self.alpha}
            for label, test in tests.items():
                method = f"{label}, {BINS} bins" if needs_bins(test.kinds) else label
                cell = {"scenario": scenario, "draw": draw, "n": n, "method": method}
                yield Task(count_rejections, cell, data | {"test": test})

    def _check(self) -> None:
        for name in ("draws", "samples", "rounds"):
            require_integer(name, getattr(self, name), 1)
        if self.samples > MAX_SAMPLES:
            raise InputError(f"samples is limited to {MAX_SAMPLES:,}; raise draws instead.")
        require_sizes("sample_sizes", self.sample_sizes, times=self.samples)
        require_probability("alpha", self.alpha)
        for level in self.calibration_levels:
            require_probability("Each of calibration_levels", level)
        if self.distinct_permutations is not None:
            require_integer("distinct_permutations", self.distinct_permutations, 1)
        if self.baseline not in self.tests and self.baseline != "PGF":
            raise unknown("baseline", self.baseline, self.tests)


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
