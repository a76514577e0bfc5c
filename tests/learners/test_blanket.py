import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from oracle import Oracle, random_case
from sklearn.utils.estimator_checks import check_estimator

from permbn import BlanketSelector, markov_blanket, sample


@pytest.mark.parametrize("seed", range(6))
def test_an_oracle_gives_the_true_blanket(seed):
    dag, frame = random_case(seed)
    for target in dag:
        found = markov_blanket(frame, target, test=Oracle(dag), max_depth=None)
        assert set(found.neighbours) == set(nx.all_neighbors(dag, target))
        assert set(found.members) == set(nx.moral_graph(dag)[target])


def test_a_descendant_that_only_a_spouse_separates_is_left_out():
    dag = nx.DiGraph(["tc", "sc", "cd", "sd"])
    found = markov_blanket(pd.DataFrame(0, range(2), list(dag)), "t", test=Oracle(dag))
    assert (found.neighbours, found.spouses) == (("c",), ("s",))


@pytest.mark.parametrize("test", ["PGM", "PGB"])
def test_many_irrelevant_columns_add_few_members(test):
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 2, (200, 400))
    cells[:, 1] = cells[:, 0] ^ (rng.random(200) < 0.2)
    members = markov_blanket(pd.DataFrame(cells), 0, test=test).members
    assert "1" in members and len(members) <= 2


def test_one_of_two_near_copies_stays():
    rng = np.random.default_rng(0)
    a = rng.random(1000) < 0.5
    frame = pd.DataFrame(
        {"a": a, "b": a ^ (np.arange(1000) < 4), "t": a ^ (rng.random(1000) < 0.2)}
    )
    assert markov_blanket(frame, "t").members


def test_the_order_of_rows_and_columns_plays_no_part():
    frame = sample("alarm", 500, seed=0)
    assert markov_blanket(frame, "HR") == markov_blanket(frame.iloc[::-1, ::-1], "HR")


def test_the_function_does_not_import_scikit_learn():
    program = "import sys, permbn; permbn.markov_blanket; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("test", ["Mixed", "PGA"])
def test_the_selector_keeps_the_blanket(test):
    X = sample("earthquake", 20000, seed=0)
    y = X.pop("Burglary")
    selector = BlanketSelector(test=test, alpha=0.01).set_output(transform="pandas")
    assert sorted(selector.fit_transform(X, y)) == ["Alarm", "Earthquake"]


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_the_selector_passes_scikit_learns_checks():
    check_estimator(BlanketSelector(), on_skip=None)
