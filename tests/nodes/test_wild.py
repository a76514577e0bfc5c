import numpy as np
import pytest

from permbn.nodes.wild import stands_apart, wild, wild_rows

RNG = np.random.default_rng(0)
AGES, NORMAL = RNG.integers(20, 90, 500).astype(float), RNG.normal(size=(3, 500))
NO_LABELS = np.zeros((0, 500), np.int16)


@pytest.mark.parametrize(
    "odd",
    [
        [1e20],
        [-999] * 150,
        [997, 998, 999, 999],
        [-1e308, 1e308],
        [9999, np.nan],
        [99] * 40,
        [-1] * 40,
    ],
)
def test_slips_and_fill_values_are_wild(odd):
    assert wild(np.append(AGES, odd)).tolist() == [False] * 500 + np.isfinite(odd).tolist()


@pytest.mark.parametrize(
    "values",
    [
        np.exp(NORMAL[0]),
        np.append(NORMAL[0] + 500, [0] * 50),
        np.append(NORMAL[0], NORMAL[1, :20] + 500),
        np.repeat(10.0 ** np.arange(12), 5),
        np.repeat([0.1, 0.5, 1, 100], 30),
        np.append(AGES, [5000] * 100),
        np.minimum(AGES + 25, 99),
    ],
    ids=["long tail", "zero amounts", "far cluster", "dilutions", "doses", "limit", "top code"],
)
def test_what_belongs_to_the_data_is_not(values):
    assert not wild(values).any()


def test_a_common_value_apart_from_the_rest_is_found():
    assert stands_apart(np.append(AGES, [0] * 30)).tolist() == [0]
    assert not len(stands_apart(np.maximum(NORMAL[0], 0)))


def test_a_group_that_lies_out_one_way_is_kept():
    group, signs = np.arange(500) < 20, np.sign(NORMAL[::-1])
    assert not wild_rows(NORMAL + 10 * group, NO_LABELS).any()
    assert (wild_rows(NORMAL + 10 * group * signs, NO_LABELS) == group).all()


def test_a_row_is_wild_if_two_of_its_numbers_are_remote():
    numbers = NORMAL.copy()
    numbers[:, :3] = [[9, 9, -6], [0, -9, 0], [0, 0, 4]]
    assert np.flatnonzero(wild_rows(numbers, NO_LABELS)).tolist() == [1, 2]


def test_a_rare_level_may_explain_remote_rows():
    rare = np.arange(500) < 6
    numbers = NORMAL + 10 * rare
    assert (wild_rows(numbers, NO_LABELS) == rare).all()
    assert not wild_rows(numbers, rare[None].astype(np.int16)).any()
