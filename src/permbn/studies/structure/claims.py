"""The claims of section 6."""

from collections.abc import Iterator

import pandas as pd

from permbn.studies.reporting.claims import (
    FEWER_ERRORS,
    PUBLISHED,
    Claim,
    cells,
    fewer_errors,
    same_mean,
)
from permbn.studies.reporting.estimates import Estimate

PAPER = PUBLISHED["structure"]
ABOUT = 0.2


def claims(rows: pd.DataFrame) -> Iterator[Claim]:
    """Verdicts from the rows that have the paper's settings."""
    grid = {"network": PUBLISHED["networks"], "n": PAPER["sample_sizes"]}
    n = PAPER["hailfinder"]["n"]
    for test, errors in PAPER["hailfinder"]["errors"].items():
        ours = Estimate.of(cells(rows, "repeat", network=["hailfinder"], n=[n], test=[test]).errors)
        subject = f"Errors of {test} on Hailfinder at n = {n}"
        # The published value is the sum of two rounded means.
        yield same_mean(subject, str(errors), ours, 1, repeats=PAPER["repeats"], rounding=1)
    for rival in ("AG", "AGh"):
        claim = Claim(
            claim=f"PGF makes fewer errors than {rival}, summed over the networks",
            published=PAPER["pgf_ahead"],
            rule=f"{FEWER_ERRORS} The verdict is at 0.05, although the paper prints "
            f"{PAPER['pgf_ahead']}.",
        )
        yield fewer_errors(claim, cells(rows, "repeat", **grid, test=["PGF", rival]), "PGF", rival)
    yield _adjustable(cells(rows, "repeat", **grid, test=["PGA"]), PAPER["pga_permutations"])


def _adjustable(rows: pd.DataFrame, permutations: int) -> Claim:
    repeats = rows.groupby("repeat")[["permutations", "tests"]].sum()
    ours = Estimate.of(repeats["permutations"] / repeats["tests"])
    rule = f"Reproduced if our mean is within {ABOUT:.0%} of the published value."
    claim = Claim("Permutations that PGA needs per test", f"about {permutations}", rule)
    return claim.judged(ours.describe(0), abs(ours.mean / permutations - 1) <= ABOUT)
