"""The columns that a network or an effect is fitted on: their schema, and an array for each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.cells import Cells, cells_of
from permbn.data.encoding import MISSING
from permbn.data.schema import Column, Declared, Kind, Schema, infer_schema, require_declared
from permbn.errors import InputError, listed, require_integer
from permbn.nodes.base import Values
from permbn.nodes.wild import wild
from permbn.numerics.arrays import Floats, Matrix
from permbn.numerics.bins import equal_cuts


def read_columns(
    frames: Sequence[pd.DataFrame],
    names: Sequence[str],
    bins: int | None,
    kinds: Declared,
    learned: Declared,
    slips: Callable[[Floats], Matrix] = wild,
) -> tuple[Schema, list[NDArray[Any]], list[str]]:
    """The named columns of all the frames, their values with gaps for ``slips``, and notes.

    A column that ``kinds`` does not name has its kind in ``learned``, the schema of a graph.
    """
    if bins is not None:
        require_integer("bins", bins, 2)
    tables = [*map(cells_of, frames)]
    require_declared(kinds, tables)
    schema, columns, wilds = [], [], []
    for column in infer_schema(tables, {**(learned or {}), **(kinds or {})}, names).columns:
        parts = zip((own.get(column.name) for own in tables), map(len, frames), strict=True)
        values = np.concatenate([values_of(column, *part) for part in parts])
        if hidden_cells([values]).all():
            raise InputError(f"Column {column.name!r} is empty. Leave it out of the graph.")
        if column.kind is Kind.NUMBERS and (far := slips(values)).any():
            wilds.append(f"{column.name} ({listed(map('{:g}'.format, np.unique(values[far])))})")
            values[far] = np.nan
            column = replace(column, range=(float(np.nanmin(values)), float(np.nanmax(values))))
        if column.kind is Kind.NUMBERS and bins:
            column = column.cut(equal_cuts(values, bins))
            values = column.codes(values)
        schema.append(column)
        columns.append(values)
    notes = []
    if cut := [f"{own.name} ({', '.join(own.levels)})" for own in schema if own.cuts is not None]:
        notes.append(f"Numbers were cut into groups: {listed(cut, 8)}.")
    if wilds:
        notes.append(f"Took values that lie far from all others as missing, in {listed(wilds, 8)}.")
    return Schema(tuple(schema)), columns, notes


def values_of(column: Column, cells: Cells | None, rows: int) -> NDArray[Any]:
    """A number's floats or a label's codes. A column that is absent has only gaps."""
    cells = cells or Cells(column.name, np.full(rows, np.nan))
    return cells.numbers if column.kind is Kind.NUMBERS else column.codes(cells)


def hidden_cells(columns: Values) -> Matrix:
    """``[node, row]``: NaN in a number, and MISSING in a label."""
    return np.array([np.isnan(own) if own.dtype.kind == "f" else own == MISSING for own in columns])
