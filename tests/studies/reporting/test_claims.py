import math

import numpy as np
import pandas as pd
import pytest

from permbn.studies.reporting.claims import (
    DIFFERS,
    INCONCLUSIVE,
    NOT_COVERED,
    REPRODUCED,
    Accepted,
    Claim,
)
from permbn.studies.reporting.document import Report
from permbn.studies.reporting.estimates import Estimate

CLAIM = Claim("Errors", "54", Accepted(50, 58, "A reason."))


def between(low, high, count=20):
    return Estimate((low + high) / 2, (high - low) / 4, count, low, high)


@pytest.mark.parametrize(
    ("estimates", "verdict"),
    [
        ([between(51, 57)], REPRODUCED),
        ([between(59, 61)], DIFFERS),
        ([between(49, 53)], INCONCLUSIVE),
        ([between(0, 108)], INCONCLUSIVE),
        ([between(54, 54, count=2)], INCONCLUSIVE),
        ([between(51, 57), between(49, 53)], INCONCLUSIVE),
        ([between(51, 57), between(49, 53), between(1, 2)], DIFFERS),
        ([Estimate.of([])], NOT_COVERED),
    ],
)
def test_a_verdict_needs_the_whole_interval(estimates, verdict):
    assert CLAIM.judged("", *estimates).verdict == verdict


def test_a_short_run_and_a_long_one_do_not_contradict_each_other():
    rng = np.random.default_rng(0)
    for mean, wrong in ((51, DIFFERS), (49, REPRODUCED)):
        runs = (rng.normal(mean, 2, repeats) for repeats in (5, 20) for _ in range(150))
        # Each has a chance under 2.5%, so 15 of 300 is three standard errors above the worst case.
        assert [CLAIM.on(Estimate.of(run)).verdict for run in runs].count(wrong) < 15


def test_the_repeats_that_a_claim_asks_for_settle_it_four_times_in_five():
    pilot = Estimate(51, 0.8, 100, 51 - 1.98 * 0.8, 51 + 1.98 * 0.8)
    repeats, rng = math.ceil(100 * CLAIM.on(pilot).more), np.random.default_rng(0)
    verdicts = [CLAIM.on(Estimate.of(rng.normal(51, 8, repeats))).verdict for _ in range(400)]
    assert verdicts.count(REPRODUCED) / 400 == pytest.approx(0.8, abs=0.06)


def test_only_an_inconclusive_claim_gets_a_command(tmp_path):
    claims = [CLAIM.on(between(*ends)) for ends in ((49, 53), (51, 57), (49, 51))]
    (report := Report(tmp_path / "my run/scratch", "Title")).claims(claims, repeats=20)
    assert report.write().endswith(f"permbn run '{tmp_path}/my run' repeats=160")
    commands = pd.read_csv(tmp_path / "my run/scratch/tables/claims.csv")["to settle"].fillna("")
    assert [*commands] == ["permbn run FOLDER repeats=160", "", "over 100 times the repeats"]
