"""Columns that are one-to-one recodings of each other.

Each of two copies separates the other from everything, so PC would isolate both.
"""

import hashlib
from collections import defaultdict

import numpy as np
import pandas as pd

from permbn.compiled import kernel
from permbn.data.counting import Codes
from permbn.data.dataset import MAX_LEVELS, MISSING, Dataset
from permbn.graphs.knowledge import Constraints
from permbn.independence.collection import Collection, Table


def find_copies(collection: Collection, constraints: Constraints) -> list[list[int]]:
    """Groups of positions whose columns agree, up to labels, in every data set.

    A group's first member stands for it: the one with most required edges, then the fewest
    bans (so the earliest tier), then the first by name.
    """
    prints = [_fingerprints(table) for table in collection.tables]
    groups = defaultdict(list)
    for position, name in enumerate(collection.names):
        key = tuple(table.get(name) for table in prints)
        if any(key):
            groups[key].append(position)
    required, allowed, banned = constraints

    def rank(node: int) -> tuple[int, int]:
        return -required[node].sum(), (banned[node] | ~allowed[node]).sum()

    return [sorted(group, key=rank) for group in groups.values() if len(group) > 1]


def _fingerprints(table: Table) -> dict[str, bytes]:
    """A digest of each column's pattern.

    It is empty for a constant and for labels that never repeat: any two of those are alike.
    """
    if not isinstance(table, Dataset):
        return {name: _fingerprint_column(column) for name, column in table.items()}
    prints = {}
    numbers, pattern = np.empty(MAX_LEVELS, np.int16), np.empty(len(table), np.int16)
    for name, codes in zip(table.names, table.codes, strict=True):
        telling = _number_by_appearance(codes, numbers, pattern)
        prints[name] = hashlib.sha256(pattern.data).digest() if telling else b""
    return prints


def _fingerprint_column(column: pd.Series) -> bytes:
    distinct, filled = column.nunique(), column.count()
    if not pd.api.types.is_numeric_dtype(column):
        telling = 1 < distinct < filled
        return hashlib.sha256(pd.factorize(column)[0].tobytes()).digest() if telling else b""
    if distinct < 2 or filled < 3:
        return b""
    # Measurements are copies when they differ only in origin and unit.
    values = column.to_numpy(float, na_value=np.nan)
    offsets = values - values[column.notna().argmax()]
    scaled = (offsets / np.nanmax(abs(offsets))).round(6)
    scaled *= np.sign(scaled[np.argmax(abs(scaled) > 0)])
    # Adding 2 removes negative zeros, and leaves 0 free for a missing cell.
    return hashlib.sha256(np.nan_to_num(scaled + 2).tobytes()).digest()


@kernel
def _number_by_appearance(codes: Codes, numbers: Codes, pattern: Codes) -> bool:
    """Fill ``pattern``; return whether the column varies and yet repeats a value."""
    numbers[:] = MISSING
    levels, filled = 0, 0
    for row in range(len(codes)):
        code = codes[row]
        if code != MISSING and numbers[code] == MISSING:
            numbers[code] = levels
            levels += 1
        pattern[row] = MISSING if code == MISSING else numbers[code]
        filled += code != MISSING
    return 1 < levels < filled
