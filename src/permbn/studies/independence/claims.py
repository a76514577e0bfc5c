"""The claims of sections 4 and 5."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import pandas as pd

from permbn.studies.independence import rates
from permbn.studies.independence.plan import IndependencePlan
from permbn.studies.independence.rates import Ranking
from permbn.studies.independence.task import PARENTS
from permbn.studies.reporting.claims import PUBLISHED, Claim, cells, papers_tests, same_mean
from permbn.studies.reporting.estimates import Estimate, interval

PAPER = PUBLISHED["independence"]
HARDEST = PAPER["hardest_domain"]
LEVELS = (0.01, 0.05, 0.1)
_RATE = ["rate", "low", "high"]


def claims(
    study: IndependencePlan, rows: pd.DataFrame, table1: pd.DataFrame, distinct: pd.DataFrame
) -> Iterator[Claim]:
    tests = [test for test in papers_tests(study.test) if test in set(rows["test"].unique())]
    grid = {"domain": PAPER["domains"], "n": PAPER["sample_sizes"], "structure": PARENTS}
    whole = cells(rows, "draw", **grid, test=tests)
    ranking = Ranking(whole)
    published_mean = partial(same_mean, repeats=PAPER["draws"])
    for test, auc in PAPER["auc"].items():
        yield published_mean(f"AUC of {test}", f"{auc:.4f}", ranking.auc(test), 4, rounding=0.00005)
    yield _ordering(ranking)
    # Table 1's permutation test serves only if it is on the paper's grid and nothing else.
    same_table = len(whole) == rows["test"].isin(tests).sum() and study.baseline == "PGF"
    for test, (low, high) in PAPER["pgf_lead"].items():
        # Where its interval holds 0, the paper claims no direction.
        if low > 0 or high < 0:
            covered = same_table and {test, "PGF"} <= ranking.scores.keys()
            yield _direction(table1, test, ahead=low > 0, covered=covered)
    yield from (_lead(ranking, test) for test in PAPER["pgf_lead"])
    hardest = rows[rows["test"].isin(tests) & (rows["domain"] == HARDEST)]
    yield from (_calibrated(hardest, test) for test in PAPER["calibrated_from"])
    yield _biased(hardest, "AGh", liberal=True)
    yield _biased(hardest, "AG", liberal=False)
    if study.distinct_permutations != PAPER["distinct_permutations"]:
        distinct = distinct.iloc[:0]
    for n, percent in PAPER["distinct_percent"].items():
        ours = Estimate.of(cells(distinct, "draw", domain=[HARDEST], n=[n])["percent"])
        subject = f"Distinct permuted statistics on {HARDEST} at n = {n}, %"
        rounding = 0.5 if isinstance(percent, int) else 0.005
        yield published_mean(subject, str(percent), ours, 2, rounding=rounding)
    costs = rates.cost_per_draw(whole, "AG").dropna()
    yield from (_cost(costs, test) for test in PAPER["cost"])


def _ordering(ranking: Ranking) -> Claim:
    aucs = PAPER["auc"]
    order = sorted(aucs, key=aucs.get, reverse=True)
    claim = Claim(
        claim="Order of the eight AUCs",
        published=" > ".join(order),
        rule="Reproduced unless some pair is the other way round, with a paired 95% interval over "
        "parameter draws that excludes 0.",
    )
    if not set(order) <= ranking.scores.keys():
        return claim
    reversals = [f"{b} > {a}" for a, b in combinations(order, 2) if ranking.lead(b, a).low > 0]
    ours = " > ".join(sorted(order, key=lambda test: -ranking.auc(test).mean))
    return claim.judged(
        f"{ours}; clearly reversed: {', '.join(reversals) or 'none'}", not reversals
    )


def _direction(table1: pd.DataFrame, test: str, *, ahead: bool, covered: bool) -> Claim:
    claim = Claim(
        claim=f"PGF has a {'higher' if ahead else 'lower'} AUC than {test}",
        published=f"lead {'above' if ahead else 'below'} 0",
        rule="The direction alone. Reproduced if the 95% interval from Table 1's paired "
        "permutation test, the paper's own method, lies wholly on the claimed side of 0.",
    )
    if not covered or table1.empty:
        return claim
    ours = 100 * table1.set_index("test").loc[test, ["lead", "permutation_low", "permutation_high"]]
    lead, low, high = ours
    holds = low > 0 if ahead else high < 0
    return claim.judged(f"lead {interval(lead, low, high, 2)}, AUC x 100", holds)


def _lead(ranking: Ranking, test: str) -> Claim:
    low, high = PAPER["pgf_lead"][test]
    claim = Claim(
        claim=f"Size of PGF's lead over {test}, AUC x 100",
        published=f"[{low:g}, {high:g}]",
        rule="Reproduced if our paired 95% interval over parameter draws meets the published "
        "interval. The permutation interval would not do: it holds only for the networks drawn.",
    )
    lead = ranking.lead("PGF", test)
    ours = Estimate(100 * lead.mean, 100 * lead.se, lead.count)
    opposite = ours.mean * low < 0 and ours.mean * high < 0
    return claim.judged(ours.describe(2), ours.meets(low, high), opposite=opposite)


def _calibrated(rows: pd.DataFrame, test: str) -> Claim:
    start, needed = PAPER["calibrated_from"][test], PAPER["draws"] * PAPER["samples"]
    claim = Claim(
        claim=f"{test} is calibrated on {HARDEST}",
        published=f"from n = {start}",
        rule="Reproduced if the levels 0.01, 0.05 and 0.1 all lie in simultaneous (Bonferroni) 95% "
        "binomial intervals of the rejection rates, marginal and conditional, at every size from "
        f"that one up. Covered from {needed} tests a cell.",
    )
    sizes = [n for n in PAPER["sample_sizes"] if n >= start]
    rows = cells(rows, "draw", test=[test], n=sizes, structure=PARENTS)
    if rows.empty:
        return claim
    table = rates.calibration(
        rows, ["kind", "n"], LEVELS, 1 - 0.05 / (2 * len(sizes) * len(LEVELS))
    )
    misses = (~table["alpha"].between(table["low"], table["high"])).sum()
    rate, low, high = table.set_index(["kind", "n", "alpha"]).loc["conditional", start, 0.05][_RATE]
    ours = f"{misses} of {len(table)} rates miss their level; at n = {start} and level 0.05, "
    ours += f"conditional tests reject {interval(rate, low, high, 3)}, a simultaneous interval"
    return claim.judged(ours, misses == 0, covered=table["tests"].min() >= needed)


def _biased(rows: pd.DataFrame, test: str, *, liberal: bool) -> Claim:
    claim = Claim(
        claim=f"{test} is {'liberal' if liberal else 'conservative'} on {HARDEST}",
        published=f"rejects {'above' if liberal else 'below'} its level",
        rule="Reproduced if the binomial 95% interval of the conditional tests' rejection rate at "
        "0.05, over all sizes, lies wholly on the claimed side.",
    )
    rows = cells(rows, "draw", test=[test], n=PAPER["sample_sizes"], structure=PARENTS)
    if rows.empty:
        return claim
    table = rates.calibration(rows, ["kind"], [0.05]).set_index("kind")
    rate, low, high = table.loc["conditional", _RATE]
    ours = f"rejects {interval(rate, low, high, 3)} at level 0.05"
    return claim.judged(ours, low > 0.05 if liberal else high < 0.05)


def _cost(costs: pd.DataFrame, test: str) -> Claim:
    low, high = PAPER["cost"][test]
    claim = Claim(
        claim=f"Cost of {test} in asymptotic tests",
        published=f"{low}-{high}",
        rule="Reproduced if the 95% interval of the ratio to AG's CPU time meets the published "
        "range. The ratio depends on the implementation and the machine.",
    )
    ours = Estimate.of(costs.loc[costs["test"] == test, "ratio"])
    return claim.judged(ours.describe(2), ours.meets(low, high))
