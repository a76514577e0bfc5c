import pandas as pd

from permbn.runner.migration import one_row_each

CELL = {"dataset": "usps", "structure": "best", "method": "best", "training": "auto"}
CANDIDATE = {"candidate_structure": "nb", "candidate_method": "mm", "chosen": True}
KINDS = [
    {"kind": "score", "rows": 4, "hits": 2, "log_loss": 0.5, "seconds": 7.5},
    {"kind": "curve", "iteration": 0, "accuracy": 0.5},
    {"kind": "confusion", "label": "1", "predicted": "2", "rows": 2},
    {"kind": "reliability", "confidence": 0.6, "rows": 4},
    {"kind": "uncalibrated score", "log_loss": 2.5},
    {"kind": "uncalibrated reliability", "confidence": 0.9},
    {"kind": "missing", "share": 0.2, "hits": 1},
    {"kind": "mistake", "row": 0},
    {"kind": "mistake", "row": 3},
    {"kind": "candidate", **CANDIDATE},
]


def test_every_kind_of_old_row_has_its_place_in_the_model_s_row():
    (row,) = one_row_each(pd.DataFrame(CELL | {"seconds": 1} | own for own in KINDS)).to_dict(
        "records"
    )
    assert row == CELL | {
        **{"rows": 4, "hits": 2, "log_loss": 0.5, "seconds": 7.5, "uncalibrated_log_loss": 2.5},
        **{"curves.iteration": [0], "curves.accuracy": [0.5], "mistakes.row": [0, 3]},
        **{"confusion.label": ["1"], "confusion.predicted": ["2"], "confusion.rows": [2]},
        **{"reliability.confidence": [0.6], "reliability.rows": [4], "missing.share": [0.2]},
        **{"uncalibrated.confidence": [0.9], "missing.hits": [1], "validation.chosen": [True]},
        **{"validation.structure": ["nb"], "validation.method": ["mm"]},
    }
