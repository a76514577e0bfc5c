"""The claims of section 7."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from permbn.studies.meta.plan import VARIANTS, MetaPlan
from permbn.studies.preset import totals
from permbn.studies.reporting.claims import (
    POSITIVE,
    PUBLISHED,
    Accepted,
    Claim,
    cells,
    fewer_errors,
)
from permbn.studies.reporting.estimates import Estimate

PAPER = PUBLISHED["meta"]


def claims(study: MetaPlan, rows: pd.DataFrame) -> Iterator[Claim]:
    rows = study.papers_rows(rows)
    same_collapse = study.collapse_probability == PAPER["collapse_probability"]
    rows = rows[(rows["combine"] == "fisher") & ((rows["data"] == "identical") | same_collapse)]
    grid = {
        "network": PUBLISHED["networks"],
        "n": PAPER["sample_sizes"],
        "datasets": PAPER["collection_sizes"],
    }
    # Every test makes many errors on one small data set, so a rise may only begin later.
    yield _growing_worse(rows, 1, 20)
    yield _growing_worse(rows, 5, 20)
    for variant in VARIANTS:
        for rival in ("AG", "AGh"):
            pair = cells(rows, "repeat", **grid, data=[variant], test=["PGF", rival])
            yield fewer_errors(pair, rival, "dominates, in Figure 5", f" on {variant} data sets")
    for test in ("AG", "AGh", "PGF"):
        yield _collapsing(cells(rows, "repeat", **grid, data=VARIANTS, test=[test]), test)


def _growing_worse(rows: pd.DataFrame, few: int, many: int) -> Claim:
    n = min(PAPER["sample_sizes"])
    subject = f"AGh grows worse from {few} to {many} data sets of {n} rows, summed over networks"
    claim = Claim(subject, "in Figure 4", POSITIVE)
    grid = {"network": PUBLISHED["networks"], "n": [n], "datasets": [few, many]}
    rows = cells(rows, "repeat", **grid, data=["identical"], test=["AGh"])
    if rows.empty:
        return claim
    errors = totals(rows, ["datasets"]).pivot(index="repeat", columns="datasets", values="errors")
    rise = Estimate.of(errors[many] - errors[few])
    ours = f"{rise.describe()} more: from {errors[few].mean():.0f} to {errors[many].mean():.0f}"
    return claim.judged(ours, rise)


def _collapsing(rows: pd.DataFrame, test: str) -> Claim:
    low, high = PAPER["collapsed_gap"]
    accepted = Accepted(low, high, "The paper's range, and its rounding.").widened(0.5)
    subject = f"Largest gap between collapsed and identical data for {test}, as in Figure 5"
    claim = Claim(subject, f"{low}-{high} errors", accepted)
    if rows.empty:
        return claim
    errors = totals(rows, ["data", "datasets"], ("n",))
    errors = errors.pivot(index="repeat", columns=["data", "datasets"], values="errors")
    gaps = errors["collapsed"] - errors["identical"]
    # The paper gives no sign. Any gap may be the largest, so the intervals are simultaneous.
    sizes = [Estimate.of(own if own.mean() > 0 else -own, gaps.shape[1]) for _, own in gaps.items()]
    low, high = max(0, *(size.low for size in sizes)), max(size.high for size in sizes)
    return claim.on(replace(max(sizes, key=lambda size: size.mean), low=low, high=high))
