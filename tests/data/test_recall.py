"""Tables from memory against tables counted by NumPy."""

from itertools import combinations, permutations

import numpy as np
import pytest

from permbn.data import recall
from permbn.data.bitsets import level_sets
from permbn.data.counting import fill_bins, new_counter

SIZES = np.int32([2, 3, 1, 5, 2, 20])


def counted(codes, query):
    order = [*query[2:], *query[:2]]
    whole = codes[order][:, (codes[order] >= 0).all(axis=0)]
    return np.bincount(np.ravel_multi_index(whole, SIZES[order]), minlength=SIZES[order].prod())


@pytest.mark.parametrize("room", [recall.MOST_KEPT, 700])
def test_any_order_of_a_querys_columns_gives_its_own_table(room):
    rng = np.random.default_rng(0)
    codes = rng.integers(-1, SIZES[:, None], (len(SIZES), 9000), np.int16)
    sets, counter = level_sets(codes, SIZES[None]), new_counter(9000)
    counter = counter._replace(memory=counter.memory._replace(kept=counter.memory.kept[:room]))
    groups = (own for width in (2, 3, 4) for own in combinations(range(len(SIZES)), width))
    for query in (np.int32(order) for own in groups for order in permutations(own)):
        for first, last in (0, 4000), (4000, 9000):
            fill_bins(codes, sets, first, last, SIZES, query, counter)
            expected = counted(codes[:, first:last], query)
            np.testing.assert_array_equal(counter.bins[1 : 1 + len(expected)], expected)
            counter.bins[1 : 1 + len(expected)] = 0
    assert not counter.bins[1:].any()


def test_only_the_same_columns_and_rows_are_recalled():
    memory, bins = recall.new_memory(9000), np.zeros(6, np.int32)
    recall.keep(memory, 0, np.int32([0, 1]), np.arange(6, dtype=np.int32))
    memory.slots[:] = memory.slots.max()  # As if every query had the same slot.
    for first, query in (5, [0, 1]), (0, [4, 1]), (0, [0, 1, 2]):
        assert not recall.recall(memory, first, SIZES, np.int32(query), bins)
    assert recall.recall(memory, 0, SIZES, np.int32([1, 0]), bins)
    assert bins.tolist() == [0, 3, 1, 4, 2, 5]
