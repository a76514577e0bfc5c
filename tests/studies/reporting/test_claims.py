from permbn.studies.reporting.claims import Claim
from permbn.studies.reporting.estimates import Estimate


def test_a_size_of_the_opposite_sign_is_never_reproduced():
    claim = Claim(claim="", published="", rule="")
    verdicts = [claim.judged("", holds, opposite=True).verdict for holds in (True, False)]
    assert verdicts == ["inconclusive", "differs"]


def test_a_negative_gap_is_put_in_words():
    assert Estimate(-10.2, 1, 10**6).in_words("more", "fewer") == "10.2 [8.2, 12.2] fewer"
