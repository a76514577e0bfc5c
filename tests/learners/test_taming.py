import numpy as np
import pandas as pd
import pytest

import permbn

pytestmark = pytest.mark.parametrize("learner", ["pc", "posterior"])
GAPS = np.arange(600) < 40


@pytest.mark.parametrize(
    "values",
    [np.random.default_rng(0).normal(50, 5, (600, 2)), np.indices((20, 30)).reshape(2, -1).T % 5],
    ids=["numbers", "scales"],
)
def test_a_code_in_the_same_rows_of_two_columns_is_no_edge_unless_it_is_kept(learner, values):
    frame = pd.DataFrame(np.where(GAPS[:, None], 9999, values), columns=["a", "b"])
    with pytest.warns(UserWarning, match=r"as missing, in a \(9999\), b \(9999\)"):
        graph = permbn.learn(frame, learner)
    assert not graph.skeleton and not graph.stranded
    assert permbn.learn(frame, learner, keep_rows=True).skeleton


def test_a_zero_apart_from_the_rest_is_named_and_kept(learner):
    a, b = np.random.default_rng(0).normal(50, 5, (2, 600))
    with pytest.warns(UserWarning, match=r"apart from all others, in a \(0\)"):
        graph = permbn.learn(pd.DataFrame({"a": a * ~GAPS, "b": b + 9 * GAPS}), learner)
    assert graph.skeleton == {("a", "b")}
