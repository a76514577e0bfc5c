"""An effect in sentences."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from permbn.data.advice import declaration
from permbn.data.cells import number
from permbn.effects.overlap import Lack
from permbn.effects.plan import Plan
from permbn.errors import listed
from permbn.writing.text import percent

ASSUMPTION = (
    "This assumes that the right columns were adjusted for, and that there is no hidden common "
    "cause: nothing left out of the graph affects both the cause and the outcome."
)


@dataclass(frozen=True)
class Wording:
    """Writes about the rows of one answer. ``numeric`` says whether its outcome is a number."""

    cause: str
    outcome: str
    numeric: bool
    confidence: float

    @property
    def interval(self) -> str:
        return f"{100 * self.confidence:g}% interval"

    def headline(self, table: pd.DataFrame) -> str:
        """The largest difference."""
        row = table.loc[leading_row(table)]
        low, high = row["difference_low"], row["difference_high"]
        what = f"the mean of {self.outcome}"
        if not self.numeric:
            what = f"the probability that {self.outcome} = {row['outcome']}"
        change = f"{self.cause} to {shown(row['cause'])} in place of {shown(table['cause'][0])}"
        if low == high == 0:
            return f"Setting {change} does not change {what}."
        verdict = "" if low > 0 or high < 0 else " That includes no effect."
        sentence = f"Setting {change} changes {what} by {self.difference(row)}.{verdict}"
        if extrapolated(table):
            return f"The data cannot support this comparison. By extrapolation alone: {sentence}"
        return sentence

    def as_count(self, table: pd.DataFrame) -> Iterator[str]:
        """A count with few values is read as labels, though its mean may be what is wanted."""
        rows = table[table["cause"] == table["cause"][leading_row(table)]]
        if len(rows) > 2 and not (levels := rows["outcome"].map(number)).isna().any():
            yield (
                f"{self.outcome} has few values, so they were taken as labels. If it is a count or "
                f"a score, its mean changes by {levels @ rows['difference']:+.3g}; give "
                f"{declaration(self.outcome, 'numbers')} for the mean and its interval."
            )

    def difference(self, row: Mapping[str, Any]) -> str:
        scale, unit = (1, "") if self.numeric else (100, " percentage points")
        figures = [scale * row[f"difference{end}"] for end in ("", "_low", "_high")]
        digits = decimals(figures[2] - figures[1])
        centre, low, high = (f"{own:+,.{digits}f}" if own else "0" for own in figures)
        return f"{centre}{unit} ({self.interval} {low} to {high})"

    def directions(self, plan: Plan, forward: Mapping[str, Any]) -> Iterator[str]:
        """``forward`` is the leading difference in those graphs that allow an effect."""
        cause, outcome = self.cause, self.outcome
        where = f"{percent(plan.zero)} of the drawn graphs" if plan.probable else "some of them"
        if not plan.probable and len(plan.shares) > 1:
            yield (
                f"The graph leaves {len(plan.parent_sets)} sets of parents possible for {cause}. "
                "The estimate is their average, and the intervals cover them all."
            )
        if plan.zero and plan.suspect:
            yield f"If there is no hidden cause, the difference is {self.difference(forward)}."
        elif plan.zero:
            yield (
                f"In {where}, {outcome} comes before {cause}, so there is no effect. In the others "
                f"the difference is {self.difference(forward)}. If you know which comes first, "
                "say so when you learn the graph."
            )
        if plan.pathless > 0.95:
            yield (
                f"No path leads from {cause} to {outcome}, so the graph implies no effect. A clear "
                "difference here means that it lacks an edge or has an arrow the wrong way."
            )

    def front_door(self, mediators: Sequence[str]) -> str:
        return (
            f"A hidden node affects both {self.cause} and {self.outcome}, so the effect was found "
            f"through {listed(mediators, 8)} (the front door). That needs the whole effect to pass "
            "that way, and the hidden node to have no say in it."
        )

    def hidden_cause(self, robustness: float) -> str:
        return (
            f"To explain this difference away, a hidden cause would have to account for "
            f"{percent(robustness)} of the variation in both {self.cause} and {self.outcome} that "
            "the adjustment leaves, or for more of one if less of the other."
        )

    def overlap(self, lacks: Mapping[Any, Lack]) -> Iterator[str]:
        """``lacks`` are by the value of the cause."""
        if entries := [
            f"{self.cause}={shown(value)} ({share:.1%}{f', mostly with {where}' * bool(where)})"
            for value, (share, where) in lacks.items()
            if share
        ]:
            yield (
                "Positivity fails, so the arms do not overlap: some kinds of row never or hardly "
                f"ever have {listed(entries, 8)}. Each percentage is the share of such rows. For "
                "them the estimate is an extrapolation."
            )


def adjusted(shares: Mapping[str, float]) -> str:
    """Which columns were adjusted for, and how often."""
    if not shares:
        return "Adjusted for nothing."
    if min(shares.values()) > 0.995:
        return f"Adjusted for {listed(shares, 30)}."
    entries = (f"{name} ({share:.0%})" for name, share in shares.items() if share > 0.005)
    return f"Adjusted for, in this share of the graphs that allow an effect: {listed(entries, 30)}."


def filled(rows: int, times: int) -> str:
    return (
        f"{rows:,} row(s) have missing cells in the columns used. They were filled {times} times, "
        "as missing at random given those columns and the neighbours of the cause and the outcome."
    )


def leading_row(table: pd.DataFrame) -> int:
    """The row of the largest difference, or the last of those that tie."""
    sizes = table["difference"].abs()
    return int(sizes.index[sizes >= sizes.max() * (1 - 1e-9)][-1])


def extrapolated(table: pd.DataFrame) -> bool:
    """Whether half of the rows or more lack one of the two values of the largest difference."""
    return bool(table["unsupported"][[0, leading_row(table)]].max() >= 0.5)


def decimals(width: float) -> int:
    """As many as give the width of an interval two digits."""
    return min(max(1 - math.floor(math.log10(width)), 0), 12) if width > 0 else 2


def shown(value: str | float) -> str:
    """A level, or a number that the cause is set to."""
    return value if isinstance(value, str) else f"{value:.{max(4, len(f'{abs(value):.0f}') + 2)}g}"
