"""The `independence` experiment's config and plan."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from permbn.data.dataset import MAX_COLUMNS
from permbn.data.encoding import MAX_LEVELS
from permbn.errors import InputError, require_integer, require_probability, unknown
from permbn.networks.bif import MAX_TABLE_CELLS
from permbn.runner.study import Study, Task
from permbn.seeds import derive_seed
from permbn.studies import discrete_tests, require_sizes
from permbn.studies.independence.task import PARENTS, count_distinct, run_tests

MAX_SAMPLES = MAX_COLUMNS // 3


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
