"""An effect in sentences."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from permbn.data.advice import declaration
from permbn.data.cells import number
from permbn.effects.overlap import MIN_SHARE
from permbn.effects.plan import Plan
from permbn.errors import listed
from permbn.writing.text import percent

ASSUMPTION = (
    "This assumes that the right columns were adjusted for, and that there is no hidden common "
    "cause: nothing left out of the graph affects both the cause and the outcome."
)


class Wording:
    """Writes about the table of one answer.

    Attributes:
        leading: the row of the largest difference, or the last of those that tie.
        extrapolated: whether half of the rows or more lack one of that difference's two values.
    """

    def __init__(self, table: pd.DataFrame, cause: str, outcome: str, confidence: float) -> None:
        self.table, self.cause, self.outcome, sizes = (
            table,
            cause,
            outcome,
            abs(table["difference"]),
        )
        self.numeric = table["outcome"].nunique() == 1
        self.interval = f"{100 * confidence:g}% interval"
        self.leading = sizes.index[sizes >= sizes.max() * (1 - 1e-9)][-1]
        self.extrapolated = table["unsupported"][[0, self.leading]].max() >= 0.5

    def headline(self) -> str:
        row, first = self.table.loc[self.leading], self.table["cause"][0]
        low, high = row["difference_low"], row["difference_high"]
        what = f"the mean of {self.outcome}"
        if not self.numeric:
            what = f"the probability that {self.outcome} = {row['outcome']}"
        change = f"{self.cause} to {shown(row['cause'])} in place of {shown(first)}"
        if low == high == 0:
            return f"Setting {change} does not change {what}."
        verdict = "" if low > 0 or high < 0 else " That includes no effect."
        sentence = f"Setting {change} changes {what} by {self._difference(row)}.{verdict}"
        if self.extrapolated:
            return f"The data cannot support this comparison. By extrapolation alone: {sentence}"
        return sentence

    def notes(self, plan: Plan, causal: pd.DataFrame) -> Iterator[str]:
        """``causal`` is the table of those graphs that allow an effect."""
        cause, outcome, forward = self.cause, self.outcome, causal.loc[self.leading]
        rows = self.table[self.table["cause"] == forward["cause"]]
        if len(rows) > 2 and not (levels := rows["outcome"].map(number)).isna().any():
            yield (
                f"{outcome} has few values, so they were taken as labels. If it is a count or a "
                f"score, its mean changes by {levels @ rows['difference']:+.3g}; give "
                f"{declaration(outcome, 'numbers')} for the mean and its interval."
            )
        if min(plan.adjusted.values(), default=1) > 0.995:
            yield f"Adjusted for {listed(plan.adjusted, 30) or 'nothing'}."
        else:
            each = listed(
                (f"{v} ({own:.0%})" for v, own in plan.adjusted.items() if own > 0.005), 30
            )
            yield f"Adjusted for, in this share of the graphs that allow an effect: {each}."
        if not plan.probable and len(plan.shares) > 1:
            yield (
                f"The graph leaves {len(plan.parent_sets)} sets of parents possible for {cause}. "
                "The estimate is their average, and the intervals cover them all."
            )
        if plan.zero and plan.suspect:
            yield f"If there is no hidden cause, the difference is {self._difference(forward)}."
        elif plan.zero:
            where = f"{percent(plan.zero)} of the drawn graphs" if plan.probable else "some of them"
            yield (
                f"In {where}, {outcome} comes before {cause}, so there is no effect. In the others "
                f"the difference is {self._difference(forward)}. If you know which comes first, "
                "say so when you learn the graph."
            )
        if plan.pathless > 0.95:
            yield (
                f"No path leads from {cause} to {outcome}, so the graph implies no effect. A clear "
                "difference here means that it lacks an edge or has an arrow the wrong way."
            )
        if plan.mediators:
            yield (
                f"A hidden node affects both {cause} and {outcome}, so the effect was found "
                f"through {listed(plan.mediators, 8)} (the front door). That needs the whole "
                "effect to pass that way, and the hidden node to have no say in it."
            )
        elif forward["difference_low"] * forward["difference_high"] > 0 and not self.extrapolated:
            yield (
                "To explain this difference away, a hidden cause would have to account for "
                f"{percent(forward['robustness'])} of the variation in both {cause} and {outcome} "
                "that the adjustment leaves, or for more of one if less of the other."
            )

    def add_overlap(self, plan: Plan, places: Sequence[str]) -> None:
        """``places`` describe the rows that lack each value of the cause."""
        rows = self.table.drop_duplicates("cause")
        lacks = zip(rows["cause"], rows["unsupported"], places, strict=True)
        if entries := [f"{self.cause}={shown(v)} ({own:.1%}{at})" for v, own, at in lacks if own]:
            # Among labels even one such row widens the bounds.
            serious = not self.numeric or rows["unsupported"].max() >= MIN_SHARE
            (plan.cautions if serious else plan.remarks).append(
                "Positivity fails, so the arms do not overlap: some kinds of row never or hardly "
                f"ever have {listed(entries, 8)}. Each percentage is the share of such rows. For "
                "them the estimate is an extrapolation."
            )

    def _difference(self, row: pd.Series) -> str:
        scale, unit = (1, "") if self.numeric else (100, " percentage points")
        figures = [scale * row[f"difference{end}"] for end in ("", "_low", "_high")]
        digits = decimals(figures[2] - figures[1])
        centre, low, high = (f"{own:+,.{digits}f}" if own else "0" for own in figures)
        return f"{centre}{unit} ({self.interval} {low} to {high})"


def decimals(width: float) -> int:
    """As many as give the width of an interval two digits."""
    return min(max(1 - math.floor(math.log10(width)), 0), 12) if width > 0 else 2


def shown(value: str | float) -> str:
    """A level, or a number that the cause is set to."""
    return value if isinstance(value, str) else f"{value:.{max(4, len(f'{abs(value):.0f}') + 2)}g}"
