"""Published claims beside our results, all judged by one rule."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml

from permbn.numerics.seeds import derive_seed
from permbn.studies.reporting.estimates import ABSENT, Estimate, sign_flips, upper_p

REPRODUCED, DIFFERS, INCONCLUSIVE = "reproduced", "differs", "inconclusive"
NOT_COVERED = "not covered by this grid"
PUBLISHED = yaml.safe_load(Path(__file__).with_name("published.yaml").read_bytes())
#: Fewer repeats may agree by chance, and so give an interval of no width.
MIN_REPEATS = 5
RULE = (
    "A claim accepts a range of values, which follows from the paper alone. It is reproduced if "
    "our 95% interval lies inside that range, and differs if the interval lies outside. If the "
    f"interval crosses a limit, or rests on fewer than {MIN_REPEATS} repeats, it is inconclusive."
)


class Accepted(NamedTuple):
    """The values at which a claim holds, and the reason for those limits."""

    least: float
    most: float
    reason: str

    def __str__(self) -> str:
        if math.isinf(self.least) or math.isinf(self.most):
            return f"above {self.least:g}" if math.isinf(self.most) else f"below {self.most:g}"
        return f"{self.least:.4g} to {self.most:.4g}"


POSITIVE = Accepted(0, math.inf, "The paper claims a direction, so any size will do.")


def around(value: float, tolerance: float, reason: str) -> Accepted:
    return Accepted(value - tolerance, value + tolerance, reason)


def roughly(value: float, rounding: float = 0) -> Accepted:
    reason = (
        "The paper gives a rough figure. Its own rough ranges, such as 500-700 and 6-9, reach "
        "about a fifth to either side, and so does this one, beyond any rounding."
    )
    return around(value, value / 5 + rounding, reason)


@dataclass(frozen=True)
class Claim:
    """``more`` is how many times its repeats a run needs to settle an inconclusive claim."""

    claim: str
    published: str
    accepted: Accepted
    ours: str = ABSENT
    verdict: str = NOT_COVERED
    more: float = math.nan

    def judged(self, ours: str, *estimates: Estimate) -> "Claim":
        """By `RULE`. Several estimates must all be accepted; give them simultaneous intervals."""
        if not estimates or any(math.isnan(each.mean) for each in estimates):
            return self
        if (count := min(each.count for each in estimates)) < MIN_REPEATS:
            return replace(self, ours=ours, verdict=INCONCLUSIVE, more=MIN_REPEATS / count)
        least, most, _ = self.accepted
        if all(least < each.low and each.high < most for each in estimates):
            return replace(self, ours=ours, verdict=REPRODUCED)
        if any(each.high <= least or most <= each.low for each in estimates):
            return replace(self, ours=ours, verdict=DIFFERS)
        # One estimate outside the range would settle the claim; inside, it takes all of them.
        outside = [self._more(each) for each in estimates if not least < each.mean < most]
        more = min(outside) if outside else max(map(self._more, estimates))
        return replace(self, ours=ours, verdict=INCONCLUSIVE, more=more)

    def on(self, estimate: Estimate, digits: int = 1) -> "Claim":
        return self.judged(estimate.describe(digits), estimate)

    def _more(self, estimate: Estimate) -> float:
        """Twice what shrinks the interval to the nearest limit, which succeeds 4 times in 5."""
        gap = min(abs(estimate.mean - limit) for limit in self.accepted[:2])
        reach = max(estimate.high - estimate.mean, estimate.mean - estimate.low)
        return 2 * (reach / gap) ** 2 if gap else math.inf


def papers_tests(catalogue: Mapping[str, Any]) -> list[str]:
    """The labels that still stand for the paper's tests: its classes and its parameters."""
    return [
        label
        for label, settings in PUBLISHED["tests"].items()
        if label in catalogue and settings.items() <= catalogue[label].items()
    ]


def cells(rows: pd.DataFrame, unit: str, **grid: Iterable[object]) -> pd.DataFrame:
    """The rows in a grid, for the units that have all of it."""
    axes = {column: list(values) for column, values in grid.items()}
    for column, values in axes.items():
        rows = rows[rows[column].isin(values)]
    present = rows[[unit, *axes]].drop_duplicates()[unit].value_counts()
    return rows[rows[unit].isin(present.index[present == math.prod(map(len, axes.values()))])]


def fewer_errors(rows: pd.DataFrame, rival: str, published: str, where: str = "") -> Claim:
    """PGF's gain in errors, summed over the networks and averaged over the rest of the `cells`."""
    subject = f"PGF makes fewer errors than {rival}{where}, summed over the networks"
    claim = Claim(subject, published, POSITIVE)
    if rows.empty:
        return claim
    errors = rows.pivot_table("errors", "repeat", ["test", "network"])
    by_network = errors[rival] - errors["PGF"]
    gains = by_network.sum(axis=1)
    # The paper's test, which here swaps whole repeats.
    p_value = upper_p(sign_flips(gains, 10_000, derive_seed("PGF", rival)), gains.sum())
    parts = ", ".join(f"{network} {gain:z.1f}" for network, gain in by_network.mean().items())
    gain = Estimate.of(gains)
    return claim.judged(f"{gain.describe()} fewer ({parts}); p = {p_value:.4f}", gain)
