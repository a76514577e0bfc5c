"""The kinds that flags give to columns: ordered labels, numbers and bins."""

import csv
from collections.abc import Collection, Sequence
from itertools import combinations

import pandas as pd

from permbn.errors import InputError, listed, repeated
from permbn.reading.cells import tidy
from permbn.reading.columns import resolve_names, spell, words_in
from permbn.reading.options import ReadOptions

#: The levels of each column of ordered labels, lowest first. ``None`` orders numbers by size.
Scales = dict[str, list[str] | None]


def parse_scales(options: ReadOptions, names: Collection[str]) -> Scales:
    """What ``--ordered`` says, once no column is known to be given two kinds."""
    scales: Scales = {}
    for entry in options.ordered:
        name, equals, text = entry.partition("=")
        if not equals or tidy(entry) in names:
            scales |= dict.fromkeys(resolve_names([entry], names))
            continue
        typed = next(csv.reader([text], skipinitialspace=True), [])
        spelt = spell(name, typed, options, semicolons=False, as_typed=False)
        levels = [level for level in spelt if level is not None]
        if twice := repeated(levels):
            raise InputError(f"--ordered has {twice[0]!r} twice among the levels of {name!r}.")
        scales |= dict.fromkeys(resolve_names([name], names), levels)
    flags = {"numeric": options.numeric, "ordered": scales}
    for first, second in combinations([*flags, "categorical", "bin"], 2):
        others = flags[second] if second in flags else getattr(options, second)
        if both := [name for name in flags.get(first, ()) if name in others]:
            raise InputError(f"Column {both[0]!r} is under both --{first} and --{second}.")
    return scales


def ordered_dtype(
    name: str, parts: Sequence[pd.Series], levels: list[str] | None
) -> pd.CategoricalDtype:
    """One scale for a column's ``parts`` in all files. A value that is not on it is an error."""
    whole = pd.concat([part.astype(object) for part in parts])
    found = whole.dropna().unique().tolist()
    if levels is None:
        if words_in(whole):
            raise InputError(
                f"Give the levels of {name!r}, lowest first, as in --ordered '{name}=low,mid,high'."
                f" It holds {listed(map(repr, sorted(found)), 10)}."
            )
        levels = sorted(found, key=float)
    if strangers := [value for value in found if value not in levels]:
        raise InputError(
            f"Column {name!r} holds {strangers[0]!r}, which --ordered does not list. Add it or, "
            f"if it means missing, give --missing {strangers[0]!r}."
        )
    return pd.CategoricalDtype(levels, ordered=True)
