import numpy as np
import pandas as pd
import pytest

from permbn.errors import InputError
from permbn.graphs.knowledge import Knowledge
from permbn.learners.bootstrap import bootstrap


def collider(rows, seed=0):
    rng = np.random.default_rng(seed)
    a, c, noise = rng.integers(0, 2, (3, rows))
    return pd.DataFrame({"a": a, "b": a + c + noise, "c": c, "d": rng.integers(0, 3, rows)})


def test_a_strong_collider_is_found_with_its_directions():
    table = bootstrap(collider(1000), resamples=20, alpha=0.001).set_index(["from", "to"])
    assert table.loc[("a", "b"), "frequency"] == table.loc[("b", "c"), "frequency"] == 1
    assert table.loc[("a", "b"), "forward"] == table.loc[("b", "c"), "backward"] > 0.8


@pytest.mark.parametrize(("test", "jobs"), [("PGF", 2), ("FisherZ", 1)])
def test_workers_and_the_order_of_rows_and_columns_change_nothing(test, jobs):
    frame = collider(40)
    # At this alpha, edges come and go with the rows drawn.
    options = {"resamples": 12, "test": test, "alpha": 0.5}
    expected = bootstrap(frame, **options)
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert expected["frequency"].between(0, 1, inclusive="neither").any()
    assert np.allclose(expected["frequency"], expected.iloc[:, 3:].sum(axis=1))
    assert bootstrap(shuffled, **options, jobs=jobs).equals(expected)
    assert not bootstrap(frame, **options, seed=1).equals(expected)


def test_independent_columns_are_joined_at_the_rate_alpha():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (200, 30)))
    table = bootstrap(frame, resamples=10, max_depth=0, orient=False)
    # The 435 pairs' tests are pairwise independent; averaging over subsamples only lessens the
    # spread. With replacement the rate is about 0.3.
    assert table["frequency"].sum() / 435 == pytest.approx(0.05, abs=3 * (0.05 * 0.95 / 435) ** 0.5)


def test_several_data_sets_and_knowledge():
    frames = [collider(60), collider(60, seed=1).drop(columns="d")]
    knowledge = Knowledge(required_arrows=[("d", "a")])
    table = bootstrap(frames, resamples=5, combine="fisher", knowledge=knowledge)
    assert table.set_index(["from", "to"]).loc[("a", "d"), "backward"] == 1


@pytest.mark.parametrize(
    "option", [{"resamples": 0}, {"fraction": 1}, {"fraction": 0.01}, {"jobs": 0}]
)
def test_bad_options_are_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        bootstrap(collider(40), **option)
