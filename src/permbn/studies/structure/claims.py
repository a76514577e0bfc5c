"""The claims of section 6."""

import math
from collections.abc import Iterator

import pandas as pd

from permbn.studies.reporting.claims import PUBLISHED, Accepted, Claim, cells, fewer_errors, roughly
from permbn.studies.reporting.estimates import Estimate

PAPER = PUBLISHED["structure"]
_COUNT = (
    f"The paper's value is a mean of {PAPER['repeats']} counts. The range is its 95% sampling "
    "error, if a count's variance is its mean, and 1 more as it is a sum of two rounded parts."
)


def claims(rows: pd.DataFrame) -> Iterator[Claim]:
    """Verdicts from the rows that have the paper's settings."""
    grid = {"network": PUBLISHED["networks"], "n": PAPER["sample_sizes"]}
    n = PAPER["hailfinder"]["n"]
    for test, errors in PAPER["hailfinder"]["errors"].items():
        own = cells(rows, "repeat", network=["hailfinder"], n=[n], test=[test])
        tolerance = 1 + 1.96 * math.sqrt(errors / PAPER["repeats"])
        accepted = Accepted(errors, errors, _COUNT).widened(tolerance)
        claim = Claim(f"Errors of {test} on Hailfinder at n = {n}", str(errors), accepted)
        yield claim.on(Estimate.of(own["errors"]))
    for rival in ("AG", "AGh"):
        pair = cells(rows, "repeat", **grid, test=["PGF", rival])
        yield fewer_errors(pair, rival, PAPER["pgf_ahead"])
    sums = cells(rows, "repeat", **grid, test=["PGA"]).groupby("repeat")
    needed = PAPER["pga_permutations"]
    claim = Claim("Permutations that PGA needs per test", f"about {needed}", roughly(needed))
    yield claim.on(Estimate.of(sums["permutations"].sum() / sums["tests"].sum()), 0)
