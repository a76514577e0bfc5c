"""Published claims beside our results. Only verdicts read the published values."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from permbn.numerics.seeds import derive_seed
from permbn.studies.reporting.estimates import ABSENT, Estimate, sign_flips, upper_p

REPRODUCED, DIFFERS, NOT_COVERED = "reproduced", "differs", "not covered by this grid"
INCONCLUSIVE = "inconclusive"
PUBLISHED = yaml.safe_load(Path(__file__).with_name("published.yaml").read_bytes())
MIN_REPEATS = 5
ROUNDS = 10_000
COVERAGE = (
    "A claim is covered if the run has the paper's settings and all the networks, sizes and tests "
    f"that the claim is about, in at least {MIN_REPEATS} repeats."
)
SIGNS = (
    "A claim about the size of a difference is inconclusive if it passes its rule although our "
    "estimate has the opposite sign."
)
SAME_MEAN = (
    "Reproduced if the published value lies within rounding and the 95% sampling error of the "
    "difference between two runs, ours and the paper's, taken to have our spread between repeats."
)
FEWER_ERRORS = (
    "Errors are summed over the networks and averaged over the rest of the grid, so a single "
    "network may go the other way. Reproduced if a one-sided paired permutation test "
    f"({ROUNDS:,} rounds) finds fewer errors at p < 0.05. The test swaps whole repeats and the "
    "interval is over repeats: both take the networks as given, and r repeats cannot give a p "
    "much below 1 in 2 to the power r."
)


@dataclass(frozen=True)
class Claim:
    claim: str
    published: str
    ours: str = field(default=ABSENT, kw_only=True)
    verdict: str = field(default=NOT_COVERED, kw_only=True)
    rule: str

    def judged(
        self, ours: str, holds: bool, *, covered: bool = True, opposite: bool = False
    ) -> "Claim":
        """A claim of which we have no estimate, so that ``ours`` is `ABSENT`, is not covered."""
        passed = INCONCLUSIVE if opposite else REPRODUCED
        verdict = (passed if holds else DIFFERS) if covered and ours != ABSENT else NOT_COVERED
        return replace(self, ours=ours, verdict=verdict)


def papers_tests(catalogue: Mapping[str, Any]) -> list[str]:
    """The labels that still stand for the paper's tests: its classes and its parameters."""
    return [
        label
        for label, settings in PUBLISHED["tests"].items()
        if label in catalogue and settings.items() <= catalogue[label].items()
    ]


def cells(rows: pd.DataFrame, unit: str, **grid: Iterable[object]) -> pd.DataFrame:
    """The rows in a grid, for the units that have all of it; none if those are too few."""
    axes = {column: list(values) for column, values in grid.items()}
    for column, values in axes.items():
        rows = rows[rows[column].isin(values)]
    present = rows[[unit, *axes]].drop_duplicates()[unit].value_counts()
    whole = present.index[present == math.prod(map(len, axes.values()))]
    return rows[rows[unit].isin(whole) & (len(whole) >= MIN_REPEATS)]


def same_mean(
    claim: str, published: str, ours: Estimate, digits: int, *, repeats: int, rounding: float
) -> Claim:
    """Judge by the rule `SAME_MEAN` a mean of ``repeats`` that ``rounding`` may have moved."""
    allowed = ours.margin * math.sqrt(1 + ours.count / repeats) + rounding
    holds = abs(ours.mean - float(published)) <= allowed
    return Claim(claim, published, SAME_MEAN).judged(ours.describe(digits), holds)


def fewer_errors(claim: Claim, rows: pd.DataFrame, ahead: str, behind: str) -> Claim:
    """Judge by the rule `FEWER_ERRORS`, on rows from `cells`."""
    if rows.empty:
        return claim
    errors = rows.pivot_table("errors", "repeat", ["test", "network"])
    by_network = errors[behind] - errors[ahead]
    gains = by_network.sum(axis=1)
    p_value = upper_p(sign_flips(gains, ROUNDS, derive_seed(ahead, behind)), gains.sum())
    parts = ", ".join(
        f"{network} {abs(gain):.1f} {'more' if round(gain, 1) < 0 else 'fewer'}"
        for network, gain in by_network.mean().items()
    )
    ours = f"{Estimate.of(gains).in_words('fewer', 'more')} ({parts}); p = {p_value:.4f}"
    return claim.judged(ours, p_value < 0.05)
