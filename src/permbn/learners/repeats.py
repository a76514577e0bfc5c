"""Rows that were entered more than once. A learner would take each for new evidence."""

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.data.dataset import Dataset
from permbn.errors import InputError, listed
from permbn.graphs.knowledge import Knowledge
from permbn.learners.computed import find_computed
from permbn.learners.copies import find_copies

#: Fewer different rows that repeat do no harm, nor do repeats in a smaller share of all rows.
FEWEST, SHARE = 10, 1 / 6


def refuse_repeats(data: Dataset, frame: pd.DataFrame) -> None:
    """Stop if more rows of measurements repeat than chance allows. ``data`` encodes ``frame``."""
    # The rows are sorted, so that equal ones are neighbours.
    if len(data.numbers) < 2 or any(
        np.count_nonzero((values[1:] == values[:-1]) | np.isnan(values[1:])) < FEWEST
        for values in data.numbers.values()
    ):
        return
    if not _repeated(data):
        return
    # A column that others determine matches whenever they do, so it is no evidence.
    constraints = Knowledge().constraints(data.names)
    copies = (group[1:] for group in find_copies([data], data.names, constraints))
    computed = find_computed([data], data.names, constraints.banned)
    if not _repeated(data.select(set(data.names).difference(computed, *copies))):
        return
    rows = pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]
    counts = np.bincount(rows)
    example = (f"{row + 1:,}" for row in np.flatnonzero(rows == np.argmax(counts > 1)))
    raise InputError(
        f"{len(rows) - len(counts):,} of the {len(rows):,} rows repeat an earlier one in every "
        f"column, such as the rows {listed(example, 5)} (counted from 1). Measurements do not "
        "repeat so by chance, and repeats make chance look like dependence. Remove them or, if "
        f"each is a case of its own, give {option('keep_rows', True)}."
    )


def _repeated(data: Dataset) -> bool:
    """Whether many rows repeat, and twenty times as many as chance would repeat."""
    if len(data.numbers) < 2:
        return False
    same = (data.codes[:, 1:] == data.codes[:, :-1]).all(axis=0)
    for values in data.numbers.values():
        same &= (values[1:] == values[:-1]) | np.isnan(values[1:])
    firsts = np.flatnonzero(np.append(True, ~same))
    repeated = np.count_nonzero(np.diff(firsts, append=len(data)) > 1)
    if repeated < FEWEST or len(firsts) > (1 - SHARE) * len(data):
        return False
    distinct = data.take(firsts).to_frame()
    hashes = {name: pd.util.hash_pandas_object(own, index=False) for name, own in distinct.items()}
    # Odd weights tell the columns apart, and sums wrap around.
    terms = {name: hashes[name] * np.uint64(2 * at + 1) for at, name in enumerate(hashes)}
    whole = sum(terms.values())
    for own in terms.values():
        # Two rows that agree in all other columns may agree in this one too.
        sizes, shares = (whole - own).value_counts(), own.value_counts(normalize=True)
        if 20 * (sizes * (sizes - 1) / 2).sum() * (shares**2).sum() > repeated:
            return False
    return True
