from math import comb

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from permbn import InputError, Knowledge, pc, sample


def test_adjusted_p_values_are_benjamini_and_hochbergs_over_all_pairs():
    frame = sample("child", 300, seed=0)
    graph = pc(frame)
    padding = [1.0] * (comb(20, 2) - len(graph.skeleton))
    expected = multipletests([*graph.p_values.values(), *padding], method="fdr_bh")[1]
    adjusted = [graph.adjusted_p_values[pair] for pair in graph.p_values]
    assert adjusted == pytest.approx(expected[: len(adjusted)])
    limited = pc(frame, fdr=0.05)
    assert limited.skeleton == {pair for pair, p in graph.adjusted_p_values.items() if p <= 0.05}
    assert limited.skeleton < graph.skeleton and limited.undecidable == graph.undecidable


def test_noise_loses_its_edges_but_not_a_required_one():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (300, 30)))
    knowledge = Knowledge(required_edges=[("0", "1")])
    # Of the 435 pairs, about 22 pass a single test by chance.
    assert len(pc(frame, knowledge=knowledge, max_depth=0).skeleton) > 5
    graph = pc(frame, knowledge=knowledge, max_depth=0, fdr=0.01)
    assert (graph.skeleton, graph.directed) == ({("0", "1")}, set())


def test_a_test_without_p_values_is_refused():
    with pytest.raises(InputError, match="fdr needs p-values"):
        pc(sample("child", 50), test="PGA", fdr=0.05)
