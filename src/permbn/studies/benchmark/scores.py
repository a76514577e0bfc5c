"""From the benchmark's rows to its tables of numbers."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from permbn.evaluation.promises import BINS
from permbn.studies.reporting.estimates import binomial_interval, complete, means


class Measure(NamedTuple):
    title: str
    digits: int


MEASURES = {
    "errors_up_to_copies": Measure("errors up to copies", 1),
    "errors": Measure("errors", 1),
    "extra": Measure("extra", 1),
    "missing": Measure("missing", 1),
    "shd": Measure("SHD", 1),
    "precision": Measure("precision", 3),
    "recall": Measure("recall", 3),
    "arrow_precision": Measure("arrow precision", 3),
    "arrow_recall": Measure("arrow recall", 3),
    "sure": Measure("edges above 0.9", 1),
    "sure_false": Measure("false above 0.9", 1),
    "log_likelihood": Measure("log likelihood", 3),
    "seconds": Measure("CPU seconds", 3),
}
ALL = "all networks"
#: The ranges of promised probability that the report judges.
BANDS = {"above 0.9": (0.9, 1.0), "0.5 to 0.9": (0.5, 0.9)}
_COUNTS = ["true_edges", "arrows", "true_arrows", "right_arrows"]
_TALLIES = ["pairs", "promised", "confirmed"]


def measured(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the learners that ran."""
    ran = rows[rows["skipped"].isna()]
    # A column is absent, or has no type, if no learner filled it or the run is older than it.
    ran = ran.assign(**ran.reindex(columns=[*MEASURES, *_COUNTS]).astype(float))
    if "pairs" not in ran:
        return ran
    sure, true = (ran[tally].dropna().map(itemgetter(-1)) for tally in ("pairs", "confirmed"))
    return ran.assign(sure=sure.astype(float), sure_false=(sure - true).astype(float))


def group_totals(rows: pd.DataFrame) -> pd.DataFrame:
    """Each repeat's measures over a group, for the learners that ran on all its networks."""
    unit, parts = ["group", "n", "learner", "repeat"], []
    for _, own in rows.groupby("group", sort=False):
        parts.append(complete(own, unit, ["network"]))
    whole = pd.concat(parts) if parts else rows
    sums = whole.groupby(unit, sort=False)[[*MEASURES, *_COUNTS]].sum(min_count=1)
    right = sums["true_edges"] - sums["missing"]
    shares = {"precision": right / (right + sums["extra"]), "recall": right / sums["true_edges"]}
    shares["arrow_precision"] = sums["right_arrows"] / sums["arrows"]
    shares["arrow_recall"] = sums["right_arrows"] / sums["true_arrows"]
    return sums.assign(**shares).reset_index()


def paired_means(rows: pd.DataFrame, place: str, baseline: str) -> pd.DataFrame:
    """Means per ``place``, size and learner, with ``MEASURE_difference`` from the baseline.

    The differences are taken within a repeat, so their standard errors are paired.
    """
    sample = [place, "n", "repeat"]
    theirs = rows[sample].merge(rows[rows["learner"] == baseline], "left", sample)
    gaps = (rows[list(MEASURES)] - theirs[list(MEASURES)].to_numpy()).add_suffix("_difference")
    return means(rows.join(gaps), [place, "n", "learner"], [*MEASURES, *gaps])


def promise_bins(rows: pd.DataFrame) -> pd.DataFrame:
    """Promised and true shares in each bin of probability, by group and in all."""
    tallies = rows.dropna(subset="pairs").explode(_TALLIES).astype(dict.fromkeys(_TALLIES, float))
    position = tallies.groupby(level=0).cumcount().to_numpy()
    tallies = tallies.assign(above=BINS[position], up_to=BINS[position + 1])
    if tallies["group"].nunique() > 1:
        tallies = pd.concat([tallies, tallies.assign(group=ALL)])
    return _shares(tallies, ["group", "learner", "above", "up_to"])


def promise_bands(bins: pd.DataFrame) -> pd.DataFrame:
    """The same, in each of `BANDS`."""
    parts = [
        bins[(bins["above"] >= low) & (bins["up_to"] <= high)].assign(probability=name)
        for name, (low, high) in BANDS.items()
    ]
    return _shares(pd.concat(parts), ["probability", "group", "learner"])


def _shares(tallies: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    sums = tallies.groupby(by, sort=False)[_TALLIES].sum().reset_index()
    sums = sums[sums["pairs"] > 0].astype({"pairs": np.int64, "confirmed": np.int64})
    low, high = binomial_interval(sums["confirmed"], sums["pairs"])
    return sums.assign(
        promised_share=sums["promised"] / sums["pairs"],
        true_share=sums["confirmed"] / sums["pairs"],
        true_low=low,
        true_high=high,
    )
