"""Columns that are one-to-one recodings of each other.

Each of two copies separates the other from everything, so PC would isolate both.
"""

import hashlib
from collections import defaultdict

import numpy as np
import pandas as pd

from permbn.compiled import kernel
from permbn.data.dataset import MAX_LEVELS, MISSING, Dataset
from permbn.independence.collection import Collection, Table
from permbn.independence.kernels.counting import Codes


def find_copies(collection: Collection) -> list[list[int]]:
    """Groups of positions whose columns agree, up to labels, in every data set.

    Constant columns are left out: they are alike, but say nothing about each other.
    """
    prints = [_fingerprints(table) for table in collection.tables]
    groups = defaultdict(list)
    for position, name in enumerate(collection.names):
        key = tuple(table.get(name) for table in prints)
        if any(key):
            groups[key].append(position)
    return [group for group in groups.values() if len(group) > 1]


def _fingerprints(table: Table) -> dict[str, bytes]:
    """A digest of each column's pattern; empty for a constant."""
    prints = {}
    if isinstance(table, Dataset):
        numbers, pattern = np.empty(MAX_LEVELS, np.int16), np.empty(len(table), np.int16)
        for name, codes in zip(table.names, table.codes, strict=True):
            levels = _number_by_appearance(codes, numbers, pattern)
            prints[name] = hashlib.sha256(pattern.data).digest() if levels > 1 else b""
        return prints
    for name, column in table.items():
        # Any two measurements are one-to-one, so they count as copies only when equal.
        numeric = pd.api.types.is_numeric_dtype(column)
        values = column.to_numpy(float, na_value=np.nan) if numeric else pd.factorize(column)[0]
        prints[name] = hashlib.sha256(values.tobytes()).digest() if column.nunique() > 1 else b""
    return prints


@kernel
def _number_by_appearance(codes: Codes, numbers: Codes, pattern: Codes) -> int:
    numbers[:] = MISSING
    levels = 0
    for row in range(len(codes)):
        code = codes[row]
        if code != MISSING and numbers[code] == MISSING:
            numbers[code] = levels
            levels += 1
        pattern[row] = MISSING if code == MISSING else numbers[code]
    return levels
