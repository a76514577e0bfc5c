"""Tables with a row for each combination of levels, and a column that counts its cases."""

from dataclasses import replace

import numpy as np
import pandas as pd

from permbn.data.cells import number
from permbn.data.dataset import MAX_ROWS
from permbn.errors import InputError
from permbn.reading.cells import as_text
from permbn.reading.columns import spell
from permbn.reading.formats import Source
from permbn.reading.options import ReadOptions


def expand(source: Source, name: str, options: ReadOptions) -> Source:
    """The table with each row as often as the column ``name`` says, and without that column."""
    codes, values = pd.factorize(source.table[name])
    texts = [as_text(value, options) for value in values.tolist()]
    plain = replace(options, missing=(), case="keep")
    spelt, _ = spell(name, texts, plain, semicolons=source.semicolons, as_typed=False)
    # pandas codes a missing cell as -1, which picks the last entry.
    counts = np.array([*map(number, spelt), np.nan])[codes]
    if not (valid := (counts >= 0) & (counts % 1 == 0)).all():
        row = int(valid.argmin())
        raise InputError(
            f"Counts are whole numbers from 0 up, but {name!r} holds "
            f"{[*texts, ''][codes[row]]!r} on line {source.table.index[row]}."
        )
    if not 0 < (total := counts.sum()) <= MAX_ROWS:
        raise InputError(
            f"The counts in {name!r} add up to {total:,.15g} rows. There must be at least one, "
            f"and the limit is {MAX_ROWS:,}."
        )
    rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
    return source._replace(table=source.table.drop(columns=name).take(rows))
