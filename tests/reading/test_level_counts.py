"""A row under the header with each column's number of levels, where those are codes too."""

import numpy as np
import pandas as pd
import pytest


def coded(levels, seed=0, rows=200):
    codes = np.random.default_rng(seed).integers(1, np.add(levels, 1), (rows, len(levels)))
    return pd.DataFrame(codes).add_prefix("x")


def under_header(frame, row):
    return frame.to_csv(index=False).replace("\n", f"\n{','.join(map(str, row))}\n", 1)


@pytest.mark.parametrize("levels", [(3, 3, 2), (2,) * 6, (4, 2, 3, 5)])
def test_it_is_noted(read, notes, levels):
    content = under_header(
        coded(levels).astype("Int64").mask(np.eye(200, len(levels), -5, bool)), levels
    )
    assert len(read(content)) == 201
    assert "Kept line 2 as data, though it holds the columns' numbers of levels" in notes[0]
    notes.clear()
    read(content, keep_rows=True)
    assert not any("Kept" in note for note in notes)


def test_a_declared_level_may_be_unseen(read, notes):
    read(under_header(coded((3,) * 10), (4, *(3,) * 9)))
    assert "numbers of levels" in notes[0]


def test_the_highest_codes_are_data_where_they_are_common_or_sorted_first(read, notes):
    read(under_header(coded((2, 2, 2), rows=2000), (2, 2, 2)))
    read(coded((3, 3, 2)).sort_values(["x0", "x1", "x2"], ascending=False).to_csv(index=False))
    assert not notes
