"""The claims of section 7."""

from collections.abc import Iterator

import pandas as pd

from permbn.studies.meta.plan import VARIANTS, MetaPlan
from permbn.studies.reporting.claims import FEWER_ERRORS, PUBLISHED, Claim, cells, fewer_errors
from permbn.studies.reporting.estimates import Estimate
from permbn.studies.searches import totals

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
            claim = Claim(
                claim=f"PGF makes fewer errors than {rival} on {variant} data sets, summed over "
                "the networks",
                published="dominates, in Figure 5",
                rule=f"{FEWER_ERRORS} The paper prints no p-value here. This rule asks less than "
                "dominance on every network and at every number of data sets.",
            )
            pair = cells(rows, "repeat", **grid, data=[variant], test=["PGF", rival])
            yield fewer_errors(claim, pair, "PGF", rival)
    for test in ("AG", "AGh", "PGF"):
        yield _collapsing(cells(rows, "repeat", **grid, data=VARIANTS, test=[test]), test)


def _growing_worse(rows: pd.DataFrame, few: int, many: int) -> Claim:
    n = min(PAPER["sample_sizes"])
    claim = Claim(
        claim=f"AGh grows worse from {few} to {many} data sets of {n} rows",
        published="in Figure 4",
        rule="Reproduced if the rise in errors, summed over the networks, has a paired 95% "
        "interval above 0.",
    )
    grid = {"network": PUBLISHED["networks"], "n": [n], "datasets": [few, many]}
    rows = cells(rows, "repeat", **grid, data=["identical"], test=["AGh"])
    if rows.empty:
        return claim
    errors = totals(rows, ["datasets"]).pivot(index="repeat", columns="datasets", values="errors")
    rise = Estimate.of(errors[many] - errors[few])
    ours = f"from {errors[few].mean():.0f} to {errors[many].mean():.0f} errors: "
    ours += rise.in_words("more", "fewer")
    return claim.judged(ours, rise.low > 0)


def _collapsing(rows: pd.DataFrame, test: str) -> Claim:
    low, high = PAPER["collapsed_gap"]
    claim = Claim(
        claim=f"Largest gap between collapsed and identical data for {test}",
        published=f"{low}-{high} errors",
        rule="Errors are summed over the networks and averaged over the sample sizes. Reproduced "
        "if, at the number of data sets with the largest gap, the paired 95% interval of the "
        "gap's size meets the published range.",
    )
    if rows.empty:
        return claim
    errors = totals(rows, ["data", "datasets"], ("n",))
    errors = errors.pivot(index="repeat", columns=["data", "datasets"], values="errors")
    gaps = errors["collapsed"] - errors["identical"]
    datasets = gaps.mean().abs().idxmax()
    gap = Estimate.of(gaps[datasets])
    holds = low - gap.margin <= abs(gap.mean) <= high + gap.margin
    where = "1 data set" if datasets == 1 else f"{datasets} data sets"
    ours = f"{gap.in_words('more', 'fewer')} when collapsed, with {where}"
    # The paper gives the gap's size and not its sign.
    return claim.judged(ours, holds)
