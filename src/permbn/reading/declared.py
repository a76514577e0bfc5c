"""The flags that declare a column's kind. They travel with the frame, as its dtypes."""

import csv
from collections.abc import Collection, Sequence
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.data.cells import Cells
from permbn.data.column import Kind
from permbn.data.rule import Declaration, infer_column
from permbn.errors import InputError
from permbn.numerics.bins import equal_cuts
from permbn.reading.cells import tidy
from permbn.reading.columns import resolve_names, spell
from permbn.reading.options import Note, ReadOptions

BINNING_COST = (
    "Binning has a cost: two columns that both depend on a binned one can get a false edge, and a "
    "weak edge can be lost. The default test and learner take numbers without binning."
)
_ordered = partial(pd.Categorical.from_codes, ordered=True)


def declare(
    frames: Sequence[pd.DataFrame], names: Collection[str], options: ReadOptions, note: Note
) -> None:
    """Give the declared columns their dtypes, in place and alike in every frame."""
    scales, binned = _scales(options, names), False
    flags = {
        "numeric": options.numeric,
        "ordered": scales,
        "categorical": options.categorical,
        "bin": options.bin,
    }
    for first, second in combinations(flags, 2):
        if both := [name for name in flags[first] if name in flags[second]]:
            raise InputError(
                f"Column {both[0]!r} is under both {option(first)} and {option(second)}."
            )
    for name in names:
        holders = [frame for frame in frames if name in frame]
        if not (parts := [Cells(name, frame[name]) for frame in holders]):
            continue
        if name in options.numeric:
            columns = [pd.array(part.numbers, "Float64") for part in parts]
        elif name in scales:
            column = infer_column(parts, scales[name])
            columns = [_ordered(column.codes(part), column.levels) for part in parts]
        elif name in options.bin or (options.bin_all and infer_column(parts).kind is Kind.NUMBERS):
            cuts = equal_cuts(np.concatenate([part.numbers for part in parts]), options.bins)
            column = infer_column(parts, Kind.NUMBERS).cut(cuts)
            groups = pd.IntervalIndex.from_breaks([-np.inf, *cuts, np.inf])
            columns, binned = [_ordered(column.codes(part), groups) for part in parts], True
        else:
            continue
        for frame, cells in zip(holders, columns, strict=True):
            frame[name] = cells
    if binned:
        note(BINNING_COST)


def _scales(options: ReadOptions, names: Collection[str]) -> dict[str, Declaration]:
    """The option ``ordered``, whose entries are names of numbers, or NAME=LOW,MID,HIGH."""
    scales: dict[str, Declaration] = {}
    for entry in options.ordered:
        name, equals, text = entry.partition("=")
        if not equals or tidy(entry) in names:
            scales |= dict.fromkeys(resolve_names([entry], names), Kind.ORDERED)
            continue
        typed = next(csv.reader([text], skipinitialspace=True), [])
        spelt, _ = spell(name, typed, options, semicolons=False, as_typed=False)
        scales |= dict.fromkeys(resolve_names([name], names), tuple(filter(None, spelt)))
    return scales
