"""Rows that were entered more than once. A learner would take each for new evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.data.cells import frame_names
from permbn.data.dataset import Dataset, pool
from permbn.errors import InputError, listed
from permbn.graphs.knowledge import Knowledge
from permbn.learners.computed import find_computed
from permbn.learners.copies import find_copies

#: Fewer different rows that repeat do no harm, nor do repeats in a smaller share of all rows.
FEWEST, SHARE = 10, 1 / 6


def refuse_repeats(datasets: Sequence[Dataset], frames: Sequence[pd.DataFrame]) -> None:
    """Stop if more rows of measurements repeat than chance allows, in tables that are alike."""
    for form in dict.fromkeys((own.names, own.kinds) for own in datasets if len(own.numbers) > 1):
        alike = [k for k, own in enumerate(datasets) if (own.names, own.kinds) == form]
        data = pool([replace(datasets[k], conditions=None) for k in alike])
        # Most tables end here, and most of those at their first number.
        sums = accumulate(map(pd.util.hash_array, data.numbers.values()), lambda a, b: 3 * a + b)
        if any(len(pd.unique(own)) > (1 - SHARE) * len(data) for own in sums):
            continue
        for wave in _waves(data):
            rest = data.select(set(data.names) - {wave})
            if _repeated(rest) and _repeated(_free(rest)):
                named = (frames[k].set_axis(frame_names(frames[k]), axis=1) for k in alike)
                raise _refusal(pd.concat(named)[list(rest.names)], wave, len(alike))


def _waves(data: Dataset) -> Iterator[str | None]:
    """None, and each label that tells apart rows which are otherwise equal, as a wave does.

    The answers of people who share a town's facts do not: they are often the same.
    """
    yield None
    terms = _hashes(data)
    whole = terms.sum(axis=0)
    repeats = len(data) - len(pd.unique(whole))
    for name, own in zip(data.names, terms, strict=True):
        if name not in data.numbers and len(data) - len(pd.unique(whole - own)) > 20 * repeats:
            yield name


def _free(data: Dataset) -> Dataset:
    """Without the columns that others determine, which match whenever those do."""
    constraints = Knowledge().constraints(data.names)
    copies = (group[1:] for group in find_copies([data], data.names, constraints))
    computed = find_computed([data], data.names, constraints.banned)
    return data.select(set(data.names).difference(computed, *copies))


def _hashes(data: Dataset) -> np.ndarray:
    """``[column, row]``. Odd weights tell the columns apart, and their sums wrap around."""
    columns = map(data.numbers.get, data.names, data.codes)
    return np.array([pd.util.hash_array(x) * np.uint64(2 * k + 1) for k, x in enumerate(columns)])


def _repeated(data: Dataset) -> bool:
    """Whether many rows repeat, and twenty times as many as chance would repeat."""
    if len(data.numbers) < 2:
        return False
    terms = _hashes(data)
    whole, firsts, counts = np.unique(terms.sum(axis=0), return_index=True, return_counts=True)
    repeated = np.count_nonzero(counts > 1)
    if repeated < FEWEST or len(firsts) > (1 - SHARE) * len(data):
        return False
    for own in terms[:, firsts]:
        # Two rows that agree in all other columns may agree in this one too.
        sizes = np.unique(whole - own, return_counts=True)[1]
        shares = np.unique(own, return_counts=True)[1] / len(own)
        if 20 * (sizes * (sizes - 1) / 2).sum() * (shares**2).sum() > repeated:
            return False
    return True


def _refusal(frame: pd.DataFrame, wave: str | None, tables: int) -> InputError:
    rows = pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]
    counts = np.bincount(rows)
    example = (f"{row + 1:,}" for row in np.flatnonzero(rows == np.argmax(counts > 1)))
    but = "" if wave is None else f" but {wave!r}"
    through = ", through one table after another" * (tables > 1)
    return InputError(
        f"{len(rows) - len(counts):,} of the {len(rows):,} rows repeat an earlier one in every "
        f"column{but}, such as the rows {listed(example, 5)} (counted from 1{through}). "
        "Measurements do not repeat so by chance, and repeats make chance look like dependence. "
        f"Remove them or, if each is a case of its own, give {option('keep_rows', True)}."
    )
