"""The columns that an effect uses, as arrays and as terms, and the values of the cause to try."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.cells import cells_of, number
from permbn.data.schema import Column, Declared, Schema
from permbn.errors import InputError, repeated
from permbn.networks.columns import hidden_cells, read_columns
from permbn.nodes.terms import LabelTerms, Terms, fit_terms
from permbn.nodes.wild import wild
from permbn.numerics.arrays import Floats, Matrix

#: By name, a column's ``[term, row]``, where a single row stands for all. None names the constant.
Blocks: TypeAlias = dict[str | None, Floats]
#: A value belongs to a long tail if its leap, in logs, is under this many of the tail's own scale.
TAIL_LEAP = 7


@dataclass(frozen=True)
class Columns:
    """A table whose last two columns are the cause and the outcome. Its rows are sorted.

    Attributes:
        values: a number's floats or a label's codes, with the gaps filled.
        gaps: the rows in which a value is missing or was wild.
        terms: what turns each column into the terms of a regression.
    """

    schema: Schema
    values: dict[str, NDArray[Any]]
    gaps: dict[str, Matrix]
    terms: dict[str, Terms]

    def __len__(self) -> int:
        return len(self.values[self.cause.name])

    @property
    def cause(self) -> Column:
        return self.schema.columns[-2]

    @property
    def outcome(self) -> Column:
        return self.schema.columns[-1]

    def seen(self, name: str) -> NDArray[Any]:
        return self.values[name][~self.gaps[name]]

    def blocks(self, *names: str) -> Blocks:
        own: Blocks = {name: self.terms[name](self.values[name]) for name in names}
        return own | {None: np.ones((1, len(self)))}

    def set_cause(self, blocks: Blocks, values: NDArray[Any]) -> Blocks:
        """The blocks with the cause at one value, or at one for each row."""
        return blocks | {self.cause.name: self.terms[self.cause.name](np.atleast_1d(values))}


def table_of(
    frame: pd.DataFrame,
    names: Sequence[str],
    bins: int | None,
    kinds: Declared,
    learned: Schema,
    rng: np.random.Generator,
) -> tuple[Columns, list[str]]:
    """The table, with the value of a random row in each gap, and cautions on how it was read."""
    (cause, outcome), cells = names[-2:], cells_of(frame)
    # Groups would adjust for a number only roughly, and a Categorical may have groups of its own.
    usable = {
        name: own
        for name, own in learned.items()
        if own.cuts is None or (name in (cause, outcome) and cells[name].numeric)
    }
    schema, arrays, cautions = read_columns([frame], names, bins, kinds, usable, _slips)
    order = np.lexsort(arrays)
    values = {name: array[order] for name, array in zip(names, arrays, strict=True)}
    gaps = dict(zip(names, hidden_cells([*values.values()]), strict=True))
    for name, own in values.items():
        own[gaps[name]] = rng.choice(own[~gaps[name]], gaps[name].sum())
    # An outcome that never occurred still has an interval, if its level is declared.
    for name, declared in ((cause, 0), (outcome, len(schema[outcome].levels))):
        if max(len(np.unique(values[name])), declared) < 2:
            raise InputError(f"Column {name!r} is constant, so the data can show no effect.")
    if (gaps[cause] | gaps[outcome]).all():
        raise InputError(f"No row has both {cause!r} and {outcome!r}.")
    terms = dict(zip(names, fit_terms([*values.values()], ()), strict=True))
    for name, column in schema.items():
        if column.levels:  # Some may be in no row.
            codes = np.append(values[name], np.arange(len(column.levels), dtype=np.int16))
            terms[name] = LabelTerms.fit(codes, ordered=False)
        elif (value := _dominant(values[name][~gaps[name]])) is not None:
            cautions.append(
                f"The value {value:g} makes most of the spread of {name}. It was kept, so check "
                "that it is real."
            )
    return Columns(schema, values, gaps, terms), cautions


def _slips(numbers: Floats) -> Matrix:
    """The wild values, but for those that a long tail would reach. Those belong to the mean."""
    if not (found := wild(numbers)).any():
        return found
    for offsets in np.outer([1, -1], numbers - np.nanmedian(numbers[~found])):
        if len(tail := np.log(np.unique(offsets[~found & (offsets > 0)])[-21:])) > 20:
            # Hill's estimate of the tail's scale.
            reach = math.exp(tail[-1] + TAIL_LEAP * (tail[1:] - tail[0]).mean())
            # A value that is repeated so far out is a code.
            once = np.isin(offsets, [v for v in offsets[found] if (offsets == v).sum() == 1])
            found &= ~(once & (offsets > 0) & (offsets < reach))
    return found


def _dominant(numbers: Floats) -> float | None:
    """The one value, maybe a code for a gap that `wild` misses, that outweighs all the others."""
    sizes = abs(numbers - np.median(numbers))
    others = sizes[sizes < sizes.max()] / sizes.max()
    return numbers[sizes.argmax()] if len(others) > 30 and 0 < others @ others < 1 else None


def settings(table: Columns, values: Iterable[object] | None) -> NDArray[Any]:
    """The numbers or the codes that the cause is set to. The first is the one to compare with."""
    column, seen = table.cause, table.seen(table.cause.name)
    if values is None:
        if column.levels:
            return np.argsort(np.bincount(seen, minlength=len(column.levels)) == 0, kind="stable")
        quartiles = np.unique(np.quantile(seen, [0.25, 0.5, 0.75]))
        if len(quartiles) > 1:
            return quartiles
        # Most rows share one value, such as a dose of 0.
        others = np.quantile(seen[seen != quartiles[0]], [0.25, 0.5, 0.75], method="lower")
        return np.append(quartiles, np.unique(others))
    if isinstance(values, str) or not isinstance(values, Iterable) or len(given := [*values]) < 2:
        raise InputError(f"Give at least two values of {column.name!r} to compare, not {values!r}.")
    found = [column.code(own) if column.levels else number(str(own)) for own in given]
    if not np.isfinite(found).all():
        raise InputError(f"{column.name!r} holds numbers, so it cannot be set to {given!r}.")
    if repeated(found):
        raise InputError(f"The values of {column.name!r} must differ, unlike {given!r}.")
    return np.array(found)
