"""Tables with a row for each combination of levels, and a column that counts its cases."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from permbn.data.dataset import MAX_ROWS
from permbn.errors import InputError
from permbn.reading.cells import as_text
from permbn.reading.columns import spell
from permbn.reading.formats import Source
from permbn.reading.options import ReadOptions

#: What R, SAS and Stata call the column. Nobody gives a variable these names.
_WRITTEN = {"Freq", "_FREQ_", "_freq"}
_LIKELY = re.compile(
    r"(.*[\W_])?(n|nn|num|number|f?freq(uenc(y|ies))?|counts?|cnt|cases|obs|total|tally|size|len"
    r"|f?weights?|wt|anzahl|h(ä|ae)ufigkeit|effectifs?|frecuencia)([\W_].*)?",
    re.IGNORECASE,
)
#: Programs write shares and running totals beside the counts.
_SHARE = re.compile(
    r".*%.*|(.*[\W_])?(percent(age)?|pct|perc|prop(ortion)?|share|cum(ulative)?)([\W_].*)?",
    re.IGNORECASE,
)


def expand(source: Source, name: str, options: ReadOptions) -> Source:
    """The table with each row as often as the column ``name`` says, and without that column."""
    if fault := source.faults.get(name):
        raise InputError(f"In column {name!r}, {fault}")
    codes, values = pd.factorize(source.table[name])
    texts = [as_text(value, options) for value in values.tolist()]
    plain = replace(options, missing=(), case="keep")
    spelt = spell(name, texts, plain, semicolons=source.semicolons, as_typed=False)
    # pandas codes a missing cell as -1, which picks the last entry.
    counts = _numbers(pd.Series([*spelt, None]))[codes]
    if not (valid := _are_counts(counts)).all():
        row = int(valid.argmin())
        raise InputError(
            f"--counts needs whole numbers from 0 up, but {name!r} holds "
            f"{[*texts, ''][codes[row]]!r} on line {source.table.index[row]}."
        )
    if not 0 < (total := counts.sum()) <= MAX_ROWS:
        raise InputError(
            f"The counts in {name!r} add up to {total:,.15g} rows. There must be at least one, "
            f"and the limit is {MAX_ROWS:,}."
        )
    rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
    return replace(source, table=source.table.drop(columns=name).take(rows))


def counts_advice(table: pd.DataFrame) -> str | None:
    """What to do with a table that seems to hold counts, not cases."""
    if name := _likely_counts(table[[name for name in table if not _SHARE.fullmatch(name)]]):
        return f"If {name!r} counts the cases in its row, give --counts {name!r}."
    if _is_cross_table(table):
        return "If this is a cross-table of counts, give each of its cells a row, and use --counts."
    return None


def _is_cross_table(table: pd.DataFrame) -> bool:
    """Whether a few rows have a label of their own at most, and otherwise nothing but counts."""
    if not 1 < len(table) < 10:
        return False
    first = table.iloc[:, 0]
    labelled = first.is_unique and np.isnan(_numbers(first)).all()
    cells = table.iloc[:, int(labelled) :]
    counts = _numbers(pd.Series(cells.to_numpy(object).ravel()))
    return bool(cells.shape[1] > 1 and _are_counts(counts).all() and counts.mean() >= 5)


def _likely_counts(table: pd.DataFrame) -> str | None:
    """A column that seems to count the cases in each row, by its name or the table's shape."""
    named = [name for name in table if name in _WRITTEN or _LIKELY.fullmatch(name)]
    # Few levels in all is rare in a table of cases, so most tables leave after a column or two.
    levels: dict[str, int] = {}
    for name in table:
        levels[name] = table[name].nunique()
        if not named and math.prod(levels.values()) > 2 * len(table) ** 2:
            return None
    cells = math.prod(max(count, 1) for count in levels.values())
    for name in dict.fromkeys([*named, *table.columns[::-1]]):
        # The combinations that the other columns could form, for each row.
        grid, rows = cells // max(levels[name], 1), len(table)
        if name not in named and not (table.shape[1] > 2 and rows <= grid <= 1.5 * rows):
            continue
        if name not in _WRITTEN and (grid < rows or levels[name] < 2):
            continue
        counts = _numbers(table[name].astype(str).str.replace(r"[,.' ](?=\d{3})", "", regex=True))
        if not _are_counts(counts).all():
            continue
        if name in _WRITTEN:
            return str(name)
        others = table.drop(columns=name)
        if others.shape[1] > 1 and any(levels[other] > 0.75 * rows for other in others):
            continue  # An identifier or a measurement makes any rows differ.
        if name in named:
            # Where most combinations are absent, most of the others were seen once.
            plausible = grid <= 4 * rows or (counts.min() == 1 and np.median(counts) <= 2)
        else:
            plausible = counts.max() >= 5 and not (np.diff(np.sort(counts)) == 1).all()
        if plausible and not others.duplicated().any():
            return str(name)
    return None


def _numbers(texts: pd.Series) -> np.ndarray:
    return np.asarray(pd.to_numeric(texts.astype(object), errors="coerce"), float)


def _are_counts(numbers: np.ndarray) -> np.ndarray:
    return np.asarray(np.isfinite(numbers) & (numbers >= 0) & (numbers == np.floor(numbers)))
