"""The claims of sections 4 and 5."""

import math
from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from permbn.studies.independence import rates
from permbn.studies.independence.plan import IndependencePlan
from permbn.studies.independence.task import PARENTS
from permbn.studies.reporting import claims as rule
from permbn.studies.reporting.claims import POSITIVE, PUBLISHED, Accepted, Claim, cells
from permbn.studies.reporting.estimates import Estimate

PAPER = PUBLISHED["independence"]
HARDEST, SIZES, LEVEL = PAPER["hardest_domain"], PAPER["sample_sizes"], PUBLISHED["search"]["alpha"]
GRID = {"domain": PAPER["domains"], "n": SIZES, "structure": PARENTS}
_GAIN, _NEGLIGIBLE = PAPER["smallest_gain"], PAPER["negligible_lead"]
_TESTS = PAPER["draws"] * PAPER["samples"]
_AUC = f"{_GAIN} points of AUC to either side: the least that the paper calls an improvement."
_LEAD = (
    f"The paper takes a gap of {_NEGLIGIBLE} points of AUC as negligible, so the range is so much "
    "wider. Our interval is over draws: the paper's holds only for the networks that it drew."
)
_CALIBRATED = f"The 95% sampling error of the paper's {_TESTS} tests of each kind and size."


def papers_grid(study: IndependencePlan) -> bool:
    same = all({*getattr(study, key)} == {*PAPER[key]} for key in ("domains", "sample_sizes"))
    tests = {*study.tests} & {*rule.papers_tests(study.test)} >= {*PAPER["auc"]}
    return same and tests and study.draws >= PAPER["draws"] and study.samples >= PAPER["samples"]


def claims(study: IndependencePlan, rows: pd.DataFrame, distinct: pd.DataFrame) -> Iterator[Claim]:
    tests = [test for test in rule.papers_tests(study.test) if test in set(rows["test"].unique())]
    whole = cells(rows, "draw", **GRID, test=tests)
    yield from _ranking(rates.aucs(rates.common_cases(whole)).reindex(columns=PAPER["auc"]))
    yield from _calibration(rows[rows["test"].isin(tests) & (rows["domain"] == HARDEST)])
    if study.distinct_permutations != PAPER["distinct_permutations"]:
        distinct = distinct.iloc[:0]
    for n, percent in PAPER["distinct_percent"].items():
        accepted = rule.roughly(percent, 0.5 if isinstance(percent, int) else 0.005)
        subject = f"Distinct permuted statistics on {HARDEST} at n = {n}, %"
        ours = Estimate.of(cells(distinct, "draw", domain=[HARDEST], n=[n])["percent"])
        yield Claim(subject, str(percent), accepted).on(ours, 3)
    costs = rates.cost_per_draw(whole, "AG")
    for test, (low, high) in PAPER["cost"].items():
        accepted = Accepted(low, high, "The paper's range. Costs depend on code and machine.")
        claim = Claim(f"Cost of {test} in asymptotic tests", f"{low}-{high}", accepted)
        yield claim.on(Estimate.of(costs.loc[costs["test"] == test, "ratio"]))


def _ranking(aucs: pd.DataFrame) -> Iterator[Claim]:
    def lead(test: str, other: str, among: int = 1) -> Estimate:
        return Estimate.of(100 * (aucs[test] - aucs[other]), among)

    for test, auc in PAPER["auc"].items():
        accepted = rule.around(auc, _GAIN / 100, _AUC)
        yield Claim(f"AUC of {test}", f"{auc:.4f}", accepted).on(Estimate.of(aucs[test]), 4)
    order = sorted(PAPER["auc"], key=PAPER["auc"].get, reverse=True)
    pairs, accepted = list(combinations(order, 2)), Accepted(-_NEGLIGIBLE, math.inf, _LEAD)
    claim = Claim("Order of the eight AUCs: each pair's lead, x 100", " > ".join(order), accepted)
    ours = " > ".join(aucs.mean().sort_values(ascending=False).index)
    yield claim.judged(ours, *(lead(*pair, len(pairs)) for pair in pairs))
    for test, (low, high) in PAPER["pgf_lead"].items():
        # Where its interval holds 0, the paper claims no direction.
        if low * high > 0:
            ahead, behind = ("PGF", test) if low > 0 else (test, "PGF")
            claim = Claim(f"{ahead} has a higher AUC than {behind}, x 100", "p < 0.0001", POSITIVE)
            yield claim.on(lead(ahead, behind), 2)
        accepted = Accepted(low - _NEGLIGIBLE, high + _NEGLIGIBLE, _LEAD)
        claim = Claim(f"Size of PGF's lead over {test}, x 100", f"[{low:g}, {high:g}]", accepted)
        yield claim.on(lead("PGF", test), 2)


def _calibration(rows: pd.DataFrame) -> Iterator[Claim]:
    tolerance = 1.96 * math.sqrt(LEVEL * (1 - LEVEL) / _TESTS)
    accepted = rule.around(LEVEL, tolerance, _CALIBRATED)
    for test, start in PAPER["calibrated_from"].items():
        sizes = [n for n in SIZES if n >= start]
        own = cells(rows, "draw", test=[test], n=sizes, structure=PARENTS)
        found = _rejections(own, ["kind", "n"], among=2 * len(sizes))
        worst = max(found, key=lambda rate: abs(rate.mean - LEVEL), default=Estimate.of([]))
        subject = f"{test} is calibrated on {HARDEST}: true nulls rejected at {LEVEL}"
        ours = f"{worst.describe(3)}, the worst of {len(found)} rates by size and kind"
        yield Claim(subject, f"from n = {start}", accepted).judged(ours, *found)
    sides = {"AGh": ("liberal", LEVEL, math.inf), "AG": ("conservative", -math.inf, LEVEL)}
    for test, (word, least, most) in sides.items():
        own = cells(rows, "draw", test=[test], n=SIZES, structure=PARENTS)
        subject = f"{test} is {word} on {HARDEST}: true conditional nulls rejected at {LEVEL}"
        claim = Claim(subject, "in Figure 2", Accepted(least, most, POSITIVE.reason))
        found = _rejections(own[own["kind"] == "conditional"], ["kind"])
        yield claim.on(found[0], 3) if found else claim


def _rejections(rows: pd.DataFrame, by: list[str], among: int = 1) -> list[Estimate]:
    table = rates.calibration(rows, by, [LEVEL], 1 - 0.05 / among)
    draws = rows["draw"].nunique()
    return [Estimate(row.rate, row.rate_se, draws, row.low, row.high) for row in table.itertuples()]
