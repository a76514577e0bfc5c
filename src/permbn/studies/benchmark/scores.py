"""From the benchmark's rows to its tables of numbers."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from permbn.evaluation.promises import BINS
from permbn.studies.reporting.estimates import binomial, complete, means, with_errors


class Measure(NamedTuple):
    title: str
    digits: int
    scale: Literal["plain", "zero", "log"] = "plain"


MEASURES = {
    "errors_up_to_copies": Measure("errors up to copies", 1, "zero"),
    "errors": Measure("extra + missing edges", 1, "zero"),
    "extra": Measure("extra edges", 1, "zero"),
    "missing": Measure("missing edges", 1, "zero"),
    "shd": Measure("structural Hamming distance", 1, "zero"),
    "precision": Measure("precision", 3),
    "recall": Measure("recall", 3),
    "arrow_precision": Measure("arrow precision", 3),
    "arrow_recall": Measure("arrow recall", 3),
    "wrong_marks": Measure("wrong marks", 1, "zero"),
    "false_arrowheads": Measure("false arrowheads", 1, "zero"),
    "hidden_named": Measure("hidden causes named", 1, "zero"),
    "hidden_right": Measure("hidden causes named rightly", 1, "zero"),
    "hidden_true": Measure("hidden causes to name", 1, "zero"),
    "sure": Measure("edges above 0.9", 1, "zero"),
    "sure_false": Measure("false above 0.9", 1, "zero"),
    "log_likelihood": Measure("log likelihood", 3),
    "tests": Measure("tests", 0, "zero"),
    "permutations": Measure("permutations", 0, "zero"),
    "seconds": Measure("CPU seconds", 4, "log"),
}
ALL = "all networks"
#: The ranges of promised probability that the report judges.
BANDS = {"above 0.9": (0.9, 1.0), "0.5 to 0.9": (0.5, 0.9)}
_COUNTS = ["true_edges", "arrows", "true_arrows", "right_arrows"]
_TALLIES = ["pairs", "promised", "confirmed"]
#: The rows' columns, whose names a user's measure cannot take.
COLUMNS = {
    *("group", "network", "data", "n", "datasets", "repeat", "repeats", "task", "skipped"),
    *("method", "learner", "test", "combine", "power_threshold", "library", "graph", "truth"),
    *(*MEASURES, *_COUNTS, *_TALLIES, "unsettled", "depth_limited"),
}


def described(name: str) -> Measure:
    """A built-in measure or a user's, or its difference from the baseline."""
    if (base := name.removesuffix("_difference")) != name:
        return Measure(f"difference in {described(base).title}", described(base).digits)
    return MEASURES.get(name, Measure(name, 3))


def in_words(table: pd.DataFrame, keys: list[str], names: Sequence[str]) -> pd.DataFrame:
    """The ``keys`` of a table of means, and those of these measures that have values."""
    shown = {name: described(name) for name in names if table[name].notna().any()}
    texts = {own.title: with_errors(table, name, own.digits) for name, own in shown.items()}
    return table[keys].assign(**texts)


def measured(rows: pd.DataFrame, own: Sequence[str] = ()) -> pd.DataFrame:
    """The rows of the methods that ran, with every measure and the user's ``own``."""
    ran = rows[rows["skipped"].isna()]
    # A column is absent, or has no type, if no learner filled it or the run is older than it.
    ran = ran.assign(**ran.reindex(columns=[*MEASURES, *own, *_COUNTS]).astype(float))
    if "pairs" not in ran:
        return ran
    sure, true = (ran[tally].dropna().map(itemgetter(-1)) for tally in ("pairs", "confirmed"))
    return ran.assign(sure=sure.astype(float), sure_false=(sure - true).astype(float))


def group_totals(rows: pd.DataFrame, own: Sequence[str] = ()) -> pd.DataFrame:
    """Each repeat's measures over a group, for the methods that ran on all its networks."""
    unit = ["group", "n", "method", "repeat"]
    parts = [complete(part, unit, ["network"]) for _, part in rows.groupby("group", sort=False)]
    units = pd.concat(parts or [rows]).groupby(unit, sort=False)
    # A user's measure may be a share, whose sum would mean nothing.
    sums = units[[*MEASURES, *_COUNTS]].sum(min_count=1).join(units[[*own]].mean())
    right = sums["true_edges"] - sums["missing"]
    shares = {"precision": right / (right + sums["extra"]), "recall": right / sums["true_edges"]}
    shares["arrow_precision"] = sums["right_arrows"] / sums["arrows"]
    shares["arrow_recall"] = sums["right_arrows"] / sums["true_arrows"]
    return sums.assign(**shares).reset_index()


def paired_means(rows: pd.DataFrame, place: str, baseline: str, names: list[str]) -> pd.DataFrame:
    """Means per ``place``, size and method, with ``MEASURE_difference`` from the baseline.

    The differences are taken within a repeat, so their standard errors are paired.
    """
    sample = [place, "n", "repeat"]
    theirs = rows[sample].merge(rows[rows["method"] == baseline], "left", sample)
    gaps = (rows[names] - theirs[names].to_numpy()).add_suffix("_difference")
    return means(rows.join(gaps), [place, "n", "method"], [*names, *gaps])


def promise_bins(rows: pd.DataFrame) -> pd.DataFrame:
    """Promised and true shares in each bin of probability, by group and in all."""
    tallies = rows.dropna(subset="pairs").explode(_TALLIES).astype(dict.fromkeys(_TALLIES, float))
    position = tallies.groupby(level=0).cumcount().to_numpy()
    tallies = tallies.assign(above=BINS[position], up_to=BINS[position + 1])
    if tallies["group"].nunique() > 1:
        tallies = pd.concat([tallies, tallies.assign(group=ALL)])
    return _shares(tallies, ["group", "method", "above", "up_to"])


def promise_bands(bins: pd.DataFrame) -> pd.DataFrame:
    """The same, in each of `BANDS`."""
    parts = [
        bins[(bins["above"] >= low) & (bins["up_to"] <= high)].assign(probability=name)
        for name, (low, high) in BANDS.items()
    ]
    return _shares(pd.concat(parts), ["probability", "group", "method"])


def _shares(tallies: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    sums = tallies.groupby(by, sort=False)[_TALLIES].sum().reset_index()
    sums = sums[sums["pairs"] > 0].astype({"pairs": np.int64, "confirmed": np.int64})
    true = binomial(sums["confirmed"], sums["pairs"]).rename(columns={"rate": "share"})
    sums = sums.assign(promised_share=sums["promised"] / sums["pairs"])
    return sums.assign(**true.drop(columns="rate_se").add_prefix("true_"))


def with_parts(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The table, with the learner and the test of each of its methods."""
    parts = rows[["method", "learner", "test"]].drop_duplicates("method")
    return table.merge(parts, "left", "method")
