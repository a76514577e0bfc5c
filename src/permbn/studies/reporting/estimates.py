"""Means over independent repeats, their uncertainty, paired comparisons, and all these as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from permbn.numerics.arrays import Floats

ABSENT = "-"
_SIGNS_PER_CHUNK = 2**22


@dataclass(frozen=True)
class Estimate:
    """A mean of ``count`` independent values, with its 95% interval. One value has none: NaN."""

    mean: float
    se: float
    count: int
    low: float
    high: float

    @classmethod
    def of(cls, values: ArrayLike, among: int = 1) -> "Estimate":
        series = pd.Series(values, dtype=float)
        mean, se, count = float(series.mean()), float(series.sem()), int(series.count())
        reach = margin(se, count - 1, among)
        return cls(mean, se, count, mean - reach, mean + reach)

    def describe(self, digits: int = 1) -> str:
        return interval(self.mean, self.low, self.high, digits)


def margin(se: Any, freedom: Any, among: int = 1) -> Any:
    """Half of Student's 95% interval, widened to hold ``among`` so many at once (Bonferroni)."""
    return se * special.stdtrit(freedom, 1 - 0.025 / among)


def means(rows: pd.DataFrame, by: Sequence[str], measures: Sequence[str]) -> pd.DataFrame:
    """Per group: the number of ``repeats``, each measure's mean, and its ``MEASURE_se``."""
    groups = rows.groupby(list(by), sort=False)
    columns = {"repeats": groups.size()}
    for measure in measures:
        columns |= {measure: groups[measure].mean(), f"{measure}_se": groups[measure].sem()}
    return pd.DataFrame(columns).reset_index()


def complete(rows: pd.DataFrame, unit: Sequence[str], across: Sequence[str]) -> pd.DataFrame:
    """The rows of the units that have every combination of ``across``, one row for each.

    A sum or a paired difference over a unit with a failed task would be biased.
    """
    expected = math.prod(rows[column].nunique() for column in across)
    return rows[rows.groupby(list(unit))[across[0]].transform("size") == expected]


def sign_flips(terms: ArrayLike, rounds: int, seed: int) -> Floats:
    """The null of a paired permutation test: ``rounds`` sums of the terms under random signs.

    Several columns of terms share the signs, and give as many columns of sums.
    """
    terms = np.asarray(terms, float)
    rng = np.random.default_rng(seed)
    step = max(1, _SIGNS_PER_CHUNK // len(terms))
    sums = []
    for start in range(0, rounds, step):
        shape = (min(step, rounds - start), math.ceil(len(terms) / 8))
        kept = np.unpackbits(rng.integers(256, size=shape, dtype=np.uint8), 1, len(terms))
        sums.append(2 * (kept @ terms) - terms.sum(axis=0))
    return np.concatenate(sums)


def upper_p(null: Floats, observed: float) -> float:
    """The one-sided Monte Carlo p-value. Ties count, whatever the order of summation."""
    return float((np.sum(null >= observed - 1e-12) + 1) / (len(null) + 1))


def binomial(hits: pd.Series, trials: pd.Series, confidence: float = 0.95) -> pd.DataFrame:
    """Each ``rate``, its standard error, and Clopper and Pearson's exact interval."""
    hits, trials, tail = hits.astype(float), trials.astype(float), (1 - confidence) / 2
    rate, misses = hits / trials, trials - hits
    low = np.where(hits == 0, 0, special.betaincinv(hits, misses + 1, tail))
    high = np.where(misses == 0, 1, special.betaincinv(hits + 1, misses, 1 - tail))
    se = np.sqrt(rate * (1 - rate) / trials)
    return pd.DataFrame({"rate": rate, "rate_se": se, "low": low, "high": high})


def per_repeat(rows: pd.DataFrame, by: list[str], measure: str) -> tuple[pd.DataFrame, int]:
    """Each point's mean in each repeat, and how many of these were left out for lacking a cell.

    The cells of a repeat may share rows, so only whole repeats are independent.
    """
    groups = rows.groupby([*by, "repeat"], sort=False)
    # Samples are hashes, so their sum tells one set of them from another.
    units = groups.agg(value=(measure, "mean"), sample=("sample", "sum"), cells=(measure, "size"))
    whole = units["cells"] == units.groupby(by)["cells"].transform("max")
    return units[whole].reset_index(), int((~whole).sum())


def averaged(units: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = units.groupby(by, sort=False)["value"]
    return groups.agg(value="mean", se="sem", repeats="size").reset_index()


def with_interval(table: pd.DataFrame) -> pd.DataFrame:
    """Add Student's 95% interval, or the normal one where the degrees of freedom are unknown."""
    freedom = table.pop("freedom") if "freedom" in table else table["repeats"] - 1
    reach = margin(table["se"], freedom.fillna(np.inf))
    return table.assign(low=table["value"] - reach, high=table["value"] + reach)


def differences(
    means: pd.DataFrame, units: pd.DataFrame, by: list[str], key: str, baseline: object
) -> pd.DataFrame:
    """Each point minus the one that has ``baseline`` as its ``key``, and is otherwise the same.

    A pair of points is compared on the repeats whose samples they share, or else by Welch's method.
    """

    def beside(table: pd.DataFrame, on: list[str]) -> pd.DataFrame:
        theirs = table[table[key] == baseline].drop(columns=key).assign(_=0)
        others = table[table[key] != baseline].assign(_=0)
        both = others.merge(theirs, on=["_", *(k for k in on if k != key)], suffixes=("", "_base"))
        return both.assign(value=both["value"] - both["value_base"]).set_index(by)

    apart = beside(means, by)
    ours, theirs = apart["se"] ** 2, apart["se_base"] ** 2
    spread = ours**2 / (apart["repeats"] - 1) + theirs**2 / (apart["repeats_base"] - 1)
    table = apart.assign(se=np.sqrt(ours + theirs), freedom=(ours + theirs) ** 2 / spread)
    table = table[["value", "se", "repeats", "freedom"]].assign(pairing="unpaired")
    if len(units) and len(pairs := beside(units, [*by, "repeat", "sample"])):
        paired = averaged(pairs.reset_index(), by).set_index(by)
        paired = paired.assign(freedom=paired["repeats"] - 1, pairing="paired")
        table = pd.concat([table.drop(paired.index), paired]).reindex(table.index)
    return with_interval(table).reset_index()


def plus_minus(mean: float, se: float, digits: int = 1) -> str:
    """``12.3 ± 0.4``, or the mean alone where one repeat gives no standard error."""
    if math.isnan(mean):
        return ABSENT
    return f"{mean:z,.{digits}f}" + ("" if math.isnan(se) else f" ± {se:,.{digits}f}")


def interval(value: float, low: float, high: float, digits: int = 1) -> str:
    """``12.3 [11.5, 13.1]``, or the value alone where there is no interval."""
    if math.isnan(value):
        return ABSENT
    bounds = "" if math.isnan(low) else f" [{low:z.{digits}f}, {high:z.{digits}f}]"
    return f"{value:z.{digits}f}{bounds}"


def with_errors(table: pd.DataFrame, measure: str, digits: int = 1) -> list[str]:
    """`plus_minus` for the columns ``MEASURE`` and ``MEASURE_se``."""
    pairs = table[[measure, f"{measure}_se"]].to_numpy()
    return [plus_minus(mean, se, digits) for mean, se in pairs]


def with_intervals(columns: pd.DataFrame, digits: int = 1) -> list[str]:
    """`interval` for three columns: the value and its bounds."""
    return [interval(value, low, high, digits) for value, low, high in columns.to_numpy()]
