import copy
import pickle

import numpy as np
import pytest

from permbn.errors import InputError
from permbn.independence.query import ci_test, for_causal_learn, for_pgmpy
from permbn.learners.pc.learner import pc
from permbn.networks.sampling import sample


@pytest.fixture(scope="module")
def frame():
    return sample("asia", 2000, seed=0)


def pairs(edges):
    return {tuple(sorted(edge)) for edge in edges}


@pytest.mark.parametrize(
    ("test", "options"),
    [
        ("PGF", {"variant": "parallel", "n_jobs": 2}),
        ("PGM", {"orient_rule": "pvalue"}),
        ("PGA", {}),
    ],
)
def test_pgmpys_pc_finds_our_skeleton(frame, test, options):
    from pgmpy.causal_discovery import PC

    settings = {"variant": "stable", "significance_level": 0.05, "show_progress": False} | options
    learner = PC(ci_test=for_pgmpy(frame, test=test), **settings).fit(frame)
    assert pairs(learner.skeleton_.edges) == pc(frame, test=test).skeleton != set()


def test_pgmpy_gets_our_p_value_and_may_copy_the_adapter(frame):
    adapter = for_pgmpy(frame, test="PGB", seed=3)
    expected = ci_test(frame, "lung", "bronc", given=["smoke"], test="PGB", seed=3)
    assert adapter("lung", "bronc", ["smoke"]) == expected.independent
    assert adapter.p_value_ == expected.p_value
    assert copy.deepcopy(adapter)("bronc", "lung", ("smoke",)) == expected.independent
    with pytest.raises(InputError, match="Did you mean 'lung'"):
        adapter("lungs", "bronc")


def test_causal_learns_pc_finds_our_skeleton_and_its_own(frame):
    search = pytest.importorskip("causallearn.search.ConstraintBased.PC")

    def skeleton(data, test):
        matrix = search.pc(data, 0.05, test, show_progress=False).G.graph
        return pairs(frame.columns[edge] for edge in np.argwhere(matrix))

    assert skeleton(frame.to_numpy(), for_causal_learn()) == pc(frame).skeleton != set()
    # Its G test is ours with adjusted degrees of freedom.
    codes = frame.apply(lambda column: column.cat.codes).to_numpy()
    assert skeleton(codes, for_causal_learn(test="AGh")) == skeleton(codes, "gsq")


def test_causal_learns_result_pickles_and_its_test_takes_a_condition_set(frame):
    search = pytest.importorskip("causallearn.search.ConstraintBased.PC")
    found = search.pc(frame.to_numpy(), 0.05, for_causal_learn(), show_progress=False)
    restored = pickle.loads(pickle.dumps(found))
    x, y, z = frame.columns[:3]
    expected = ci_test(frame, x, y, given=[z]).p_value
    assert restored.test(0, 1, condition_set=[2]) == pytest.approx(expected)
