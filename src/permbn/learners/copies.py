"""Columns that are one-to-one recodings of each other.

Each of two copies separates the other from everything, so a learner would misplace their edges.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from permbn.data.dataset import Dataset
from permbn.data.encoding import MISSING
from permbn.graphs.knowledge import Constraints
from permbn.numerics.arrays import Codes, Floats

Copies = tuple[tuple[str, ...], ...]
# Most columns of labels differ from all others within this many rows.
HEAD = 512


def find_copies(
    datasets: Sequence[Dataset], names: Sequence[str], constraints: Constraints
) -> Copies:
    """Groups of columns that agree, up to labels, in every data set.

    A group's first member stands for it: the one with most required edges, then the fewest
    bans (so the earliest tier), then the first by name.
    """
    prints = list(map(_fingerprints, datasets))
    groups = defaultdict(list)
    for position, name in enumerate(names):
        key = tuple(table.get(name) for table in prints)
        if any(key):
            groups[key].append(position)
    required, allowed, banned = constraints

    def rank(node: int) -> tuple[int, int]:
        return -required[node].sum(), (banned[node] | ~allowed[node]).sum()

    ranked = (sorted(group, key=rank) for group in groups.values() if len(group) > 1)
    return tuple(tuple(names[node] for node in group) for group in ranked)


def _fingerprints(data: Dataset) -> dict[str, bytes]:
    """A digest of each column's pattern.

    It is empty for a constant or for labels that never repeat, which would match any such column.
    """
    prints = {name: _fingerprint_numbers(values) for name, values in data.numbers.items()}
    # Copies change their label in the same rows, which is far quicker to see.
    head = data.codes[:, :HEAD]
    changes = head[:, 1:] != head[:, :-1]
    varies = changes.any(axis=1) & ~changes.all(axis=1) & (head.min(axis=1, initial=0) > MISSING)
    patterns = [*map(bytes, np.packbits(changes, axis=1))]
    counts = Counter(patterns)
    for name, codes, own, told in zip(data.names, data.codes, patterns, varies, strict=True):
        if name not in prints:
            prints[name] = own if told and counts[own] == 1 else _fingerprint_labels(codes)
    return prints


def _fingerprint_numbers(values: Floats) -> bytes:
    filled = values[~np.isnan(values)]
    if len(filled) < 3 or filled.min() == filled.max():
        return b""
    # Measurements are copies when they differ only in origin and unit.
    offsets = values - filled[0]
    scaled = (offsets / np.nanmax(abs(offsets))).round(6)
    sign = np.sign(scaled[np.argmax(abs(scaled) > 0)])
    # One huge value makes the rest round alike, so each value's side of the median is hashed too.
    above = sign * values > np.median(sign * filled)
    # Adding 2 removes negative zeros, and leaves 0 free for a missing cell.
    return hashlib.sha256(np.nan_to_num(sign * scaled + 2).tobytes() + above.tobytes()).digest()


def _fingerprint_labels(codes: Codes) -> bytes:
    """Of the first row that has each row's label."""
    rows = np.arange(len(codes), dtype=np.int32)
    firsts = np.full(codes.max(initial=MISSING) + 2, MISSING, np.int32)
    firsts[codes[::-1]] = rows[::-1]  # Of repeated indices, the last is assigned.
    firsts[MISSING] = MISSING
    varies = 1 < (firsts > MISSING).sum() < np.count_nonzero(codes != MISSING)
    return hashlib.sha256(firsts.take(codes).data).digest() if varies else b""
