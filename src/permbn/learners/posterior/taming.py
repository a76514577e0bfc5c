"""Setting aside the wild values and rows of a table, before any graph is scored on it."""

from dataclasses import replace

import numpy as np

from permbn.data.dataset import Dataset
from permbn.errors import listed
from permbn.nodes.wild import wild, wild_rows
from permbn.numerics.arrays import Codes


def blank_wild_values(data: Dataset) -> tuple[Dataset, tuple[str, ...]]:
    """The data with a gap for each wild value, and a sentence that names them, if there are any."""
    found = {name: rows for name, own in data.numbers.items() if (rows := wild(own)).any()}
    if not found:
        return data, ()
    values = {name: np.unique(data.numbers[name][rows]) for name, rows in found.items()}
    entries = (f"{name} ({listed(map('{:g}'.format, own))})" for name, own in values.items())
    remark = f"Took values that lie far from all others as missing, in {listed(entries, 8)}."
    blanked = {name: np.where(rows, np.nan, data.numbers[name]) for name, rows in found.items()}
    return replace(data, numbers={**data.numbers, **blanked}), (remark,)


def drop_wild_rows(data: Dataset, source: Codes) -> tuple[Dataset, Codes]:
    """The data, and each row's data set, without the rows that are wild."""
    if not data.numbers:
        return data, source
    kept = np.flatnonzero(~wild_rows(data.numbers.values(), np.vstack([data.codes, source])))
    return data.take(kept), source[kept]
