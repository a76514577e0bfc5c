"""What each column of a table is, decided once for a whole analysis."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from permbn.data.advice import COMMAND_LINE
from permbn.data.cells import Cells, cells_of
from permbn.data.column import EVERY_KIND, Kinds
from permbn.data.column import Column as Column
from permbn.data.column import Kind as Kind
from permbn.data.misfits import Misfit
from permbn.data.rule import Declaration, infer_column
from permbn.errors import InputError, listed, require_known, unknown
from permbn.numerics.arrays import Codes, Floats

#: The argument ``kinds``: what the user says of some columns. A `Schema` will do.
Declared: TypeAlias = Mapping[str, Declaration] | None


@dataclass(frozen=True, repr=False)
class Schema(Mapping[str, Column]):
    """What each column of a table holds: a mapping from its name to its description.

    A column holds numbers if every cell is a number, and it has over ten different values, or over
    two with a fraction among them. Any other column holds labels, as does a Categorical and one
    with codes such as 007. Identifiers, dates and free text are refused.

    Attributes:
        columns: the descriptions. Each has a ``name``, a `Kind` as ``kind`` and the ``reason`` for
            it, its ``levels`` or the ``range`` of its numbers, the ``cuts`` between its levels if
            they are groups of numbers, and its number of ``gaps``.

    Example:
        >>> import pandas as pd, permbn
        >>> frame = pd.DataFrame({"dose": [0.5, 1.2, 2.5], "pain": [3, 1, None]})
        >>> schema = permbn.Schema.infer(frame, kinds={"pain": "ordered"})
        >>> schema["dose"].kind, schema["dose"].range, schema["pain"].levels
        (<Kind.NUMBERS: 'numbers'>, (0.5, 2.5), ('1', '3'))
    """

    columns: tuple[Column, ...] = ()

    @classmethod
    def infer(
        cls,
        data: pd.DataFrame | Sequence[pd.DataFrame],
        kinds: Declared = None,
        only: Collection[str] | None = None,
    ) -> "Schema":
        """Give each column its kind, from its cells in all the frames.

        Args:
            data: a frame, or a list of frames whose columns are matched by name.
            kinds: overrides the rule for some columns. A name maps to ``"numbers"``, ``"labels"``,
                ``"ordered"`` (numbers, by size) or the list of its levels, lowest first.
            only: the columns to describe, in this order, if not all.
        """
        frames = data if isinstance(data, list | tuple) else [data]
        tables = [*map(cells_of, frames)]
        require_declared(kinds, tables)
        return infer_schema(tables, kinds, only)

    def encode(self, frame: pd.DataFrame) -> tuple[Codes, dict[str, Floats]]:
        """A frame's cells under this schema. The frame may have other columns too.

        Returns:
            ``codes[column, row]``, the position of each cell's level, or -1 for a gap or an
            unknown label; and the floats of each column of numbers, whose other codes are 0.
        """
        cells = cells_of(frame)
        require_known("column", self, cells)
        codes, numbers = np.empty((len(self), len(frame)), np.int16), {}
        for at, (name, column) in enumerate(self.items()):
            if column.kind is Kind.NUMBERS:
                numbers[name] = cells[name].numbers
                codes[at] = np.where(np.isnan(numbers[name]), -1, 0)
            else:
                codes[at] = column.codes(cells[name])
        return codes, numbers

    def select(self, names: Iterable[str]) -> "Schema":
        """These columns, in this order."""
        return Schema(tuple(self[name] for name in names))

    def summary(self) -> list[str]:
        """A line for each kind, with its columns' ranges or levels, and one on changing a kind."""
        lines = []
        for kind in reversed(Kind):
            if entries := [_entry(column) for column in self.columns if column.kind is kind]:
                lines.append(f"{kind.value.capitalize()} ({len(entries):,}): {listed(entries)}.")
        flags = "--numeric, --ordered or --categorical"
        how = flags if COMMAND_LINE.get() else "kinds={name: 'numbers', 'ordered' or 'labels'}"
        return [*lines, f"To change a column's kind, give {how}."]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def __getitem__(self, name: str) -> Column:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self.columns)

    def __repr__(self) -> str:
        return "\n".join(self.summary()[:-1]) or "<Schema of no columns>"


def infer_schema(
    tables: Sequence[Mapping[str, Cells]],
    kinds: Declared = None,
    only: Collection[str] | None = None,
    accepted: Kinds = EVERY_KIND,
) -> Schema:
    """`Schema.infer` on the tables' cells, for a method that accepts some kinds of column."""
    names = dict.fromkeys(name for table in tables for name in table)
    declared = {str(name): kind for name, kind in (kinds or {}).items()}
    columns: list[Column] = []
    misfits: dict[str, str] = {}
    for name in names if only is None else only:
        if not (parts := [table[name] for table in tables if name in table]):
            raise unknown("column", name, names)
        try:
            columns.append(infer_column(parts, declared.get(name), accepted))
        except Misfit as error:
            misfits.update(error.found)
    if misfits:
        raise Misfit(misfits)
    return Schema(tuple(columns))


def require_declared(kinds: Declared, tables: Iterable[Mapping[str, Cells]]) -> None:
    """Refuse a mistyped name. Another analysis's schema may well have more columns."""
    if not isinstance(kinds, Mapping | None):
        raise InputError(f"kinds must be a mapping such as {{'age': 'numbers'}}, not {kinds!r}.")
    if kinds and not isinstance(kinds, Schema):
        require_known("column", map(str, kinds), {name: 0 for own in tables for name in own})


def _entry(column: Column) -> str:
    levels, ordered = column.levels, column.kind is Kind.ORDERED
    if column.range is not None and not levels:
        holds = "{:.6g} to {:.6g}".format(*column.range)
    elif len(levels) > 7:
        holds = f"{len(levels):,} levels, {levels[0]} to {levels[-1]}"
    else:
        holds = (" < " if ordered else ", ").join(levels) or "empty"
    return f"{column.name} ({holds}{f'; {column.gaps:,} missing' if column.gaps else ''})"
