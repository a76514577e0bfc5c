"""The columns that an effect uses, as arrays, and the values that the cause is set to."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.cells import Cells, cells_of, number
from permbn.data.encoding import MISSING
from permbn.data.schema import Column, Declared, Kind, Schema, infer_schema, require_declared
from permbn.errors import InputError, listed, repeated
from permbn.nodes.wild import wild
from permbn.numerics.arrays import Floats, Matrix
from permbn.numerics.bins import equal_cuts

#: By name, a number's floats or a label's codes.
Values: TypeAlias = dict[str, NDArray[Any]]
#: A value belongs to a long tail if its leap, in logs, is under this many of the tail's own scale.
TAIL_LEAP = 7


@dataclass
class Columns:
    """A table whose last two columns are the cause and the outcome. Its rows are sorted.

    Attributes:
        gaps: for each column, the rows in which its value is missing or was wild.
    """

    schema: Schema
    values: Values
    gaps: dict[str, Matrix]
    cautions: list[str] = field(default_factory=list)

    @property
    def cause(self) -> Column:
        return self.schema.columns[-2]

    @property
    def outcome(self) -> Column:
        return self.schema.columns[-1]

    def named(self, settings: NDArray[Any]) -> list[Any]:
        """The cause's codes as its levels, or its numbers as they are."""
        levels = self.cause.levels
        return [levels[own] if levels else own for own in settings.tolist()]

    def seen(self, name: str) -> NDArray[Any]:
        return self.values[name][~self.gaps[name]]


def read_columns(
    frame: pd.DataFrame, names: Sequence[str], known: Schema, kinds: Declared, bins: int | None
) -> Columns:
    """``known`` is the graph's schema, which ``kinds`` overrides."""
    cells = cells_of(frame)
    require_declared(kinds, [cells])
    # Groups would adjust for a number only roughly, and a Categorical may have groups of its own.
    usable = {
        name: own
        for name, own in known.items()
        if name in names and (own.cuts is None or (name in names[-2:] and cells[name].numeric))
    }
    schema = infer_schema([cells], {**usable, **(kinds or {})}, names)
    cautions: list[str] = []
    columns, arrays = zip(
        *(_read(schema[own], cells[own], bins, cautions) for own in names), strict=True
    )
    order = np.lexsort(arrays)
    values = {name: array[order] for name, array in zip(names, arrays, strict=True)}
    gaps = {
        name: np.isnan(v) if v.dtype.kind == "f" else v == MISSING for name, v in values.items()
    }
    if cut := [f"{own.name} ({', '.join(own.levels)})" for own in columns if own.cuts is not None]:
        cautions.append(f"Numbers were cut into groups: {listed(cut, 8)}.")
    table = Columns(Schema(columns), values, gaps, cautions)
    for name in names[-2:]:
        # An outcome that never occurred still has an interval, if its level is declared.
        declared = len(table.outcome.levels) if name == names[-1] else 0
        if max(len(np.unique(table.seen(name))), declared) < 2:
            raise InputError(f"Column {name!r} is constant, so the data can show no effect.")
    if (gaps[names[-2]] | gaps[names[-1]]).all():
        raise InputError(f"No row has both {names[-2]!r} and {names[-1]!r}.")
    return table


def _read(
    column: Column, cells: Cells, bins: int | None, cautions: list[str]
) -> tuple[Column, NDArray[Any]]:
    if cells.gaps == len(cells.array):
        raise InputError(f"Column {column.name!r} is empty. Leave it out.")
    if column.kind is Kind.NUMBERS and bins is not None:
        column = column.cut(equal_cuts(cells.numbers, bins))
    if column.kind is not Kind.NUMBERS:
        return column, column.codes(cells)
    numbers = cells.numbers
    if (slips := _slips(numbers)).any():
        cautions.append(
            f"In {column.name}, took {slips.sum():,} value(s) as missing, since they lie far from "
            f"all others: {listed((f'{own:g}' for own in np.unique(numbers[slips])), 3)}."
        )
        numbers = np.where(slips, np.nan, numbers)
    cautions += _dominant(column.name, numbers[~np.isnan(numbers)])
    return column, numbers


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


def _dominant(name: str, numbers: Floats) -> Iterator[str]:
    """A caution if one value, or a code for a gap that `wild` misses, outweighs all the others."""
    sizes = abs(numbers - np.median(numbers))
    if (
        len(others := sizes[sizes < sizes.max()]) > 30
        and 0 < ((others / sizes.max()) ** 2).sum() < 1
    ):
        yield (
            f"The value {numbers[sizes.argmax()]:g} makes most of the spread of {name}. It was "
            "kept, so check that it is real."
        )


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
