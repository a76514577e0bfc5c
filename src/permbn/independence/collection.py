"""The data sets of one analysis, each with its test, and the rule that combines them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from permbn.data.counting import Ints
from permbn.data.dataset import MAX_COLUMNS, MAX_ROWS, Dataset, column_names
from permbn.errors import InputError, unknown
from permbn.independence.base import CITest, CountTest
from permbn.independence.catalogue import resolve_test

Table: TypeAlias = pd.DataFrame | Dataset
Data: TypeAlias = Table | Sequence[Table]
Tests = str | CITest | Sequence[str | CITest]
COMBINATIONS = ("fisher", "stratified")


@dataclass(frozen=True, eq=False)
class Collection:
    """Data sets aligned by column name.

    Attributes:
        tables: a `Dataset` for each count test, and a frame with text names for any other.
        names: the union of the columns, sorted.
        fisher: test each data set and combine the p-values; otherwise stack their tables.
    """

    tables: tuple[Table, ...]
    tests: tuple[CITest, ...]
    names: tuple[str, ...]
    fisher: bool

    @classmethod
    def of(cls, data: Data, test: Tests, combine: str | None) -> "Collection":
        """Check and encode what a user passed."""
        given = as_tables(data)
        chosen = list(test) if isinstance(test, list | tuple) else [test] * len(given)
        if len(chosen) != len(given):
            raise InputError(f"There are {len(chosen)} tests for {len(given)} data sets.")
        tests = tuple(map(resolve_test, chosen))  # type: ignore[arg-type]
        names = tuple(sorted({name for table in given for name in names_of(table)}))
        if sum(map(len, given)) > MAX_ROWS or len(names) > MAX_COLUMNS:
            raise InputError(
                f"Together the data sets pass the limit of {MAX_ROWS:,} rows "
                f"or {MAX_COLUMNS:,} columns."
            )
        fisher = _needs_fisher(tests, combine)
        return cls(tuple(map(_prepare, given, tests)), tests, names, fisher)

    def sizes(self) -> Ints:
        """Levels by data set and column: 0 if absent, and 1 for a column tested as numbers."""
        sizes = np.zeros((len(self.tables), len(self.names)), np.int32)
        position = {name: column for column, name in enumerate(self.names)}
        for d, table in enumerate(self.tables):
            if isinstance(table, Dataset):
                counts = [len(levels) for levels in table.levels]
            else:
                counts = [_count_levels(column) for _, column in table.items()]
            sizes[d, [position[name] for name in names_of(table)]] = counts
        return sizes


def as_tables(data: Data) -> list[Table]:
    """One table or several, as a list."""
    tables = list(data) if isinstance(data, list | tuple) else [data]
    if not tables:
        raise InputError("The list of data sets is empty.")
    return tables


def names_of(table: Table) -> Sequence[str]:
    """A table's column names, as text."""
    return table.names if isinstance(table, Dataset) else column_names(table)


def _needs_fisher(tests: Sequence[CITest], combine: str | None) -> bool:
    if combine is not None and combine not in COMBINATIONS:
        raise unknown("combine", combine, COMBINATIONS)
    if len(tests) == 1:
        return False
    stackable = isinstance(tests[0], CountTest) and all(test == tests[0] for test in tests)
    if combine == "stratified" and not stackable:
        raise InputError(
            "combine='stratified' needs the same test of counts for every data set. "
            "Use combine='fisher' for different tests or continuous data."
        )
    fisher = combine == "fisher" or not stackable
    if fisher and not all(test.gives_p_value for test in tests):
        raise InputError(
            "Fisher's rule needs p-values, and PGA, PXA and their like give only a decision. "
            "Choose another test, or combine='stratified'."
        )
    return fisher


def _prepare(table: Table, test: CITest) -> Table:
    if isinstance(test, CountTest):
        return table if isinstance(table, Dataset) else Dataset.from_frame(table)
    if isinstance(table, Dataset):
        return table.to_frame()
    frame = table.set_axis(column_names(table), axis=1).sort_index(axis=1)
    # A canonical row order, so that a test which shuffles does not depend on the file's.
    order = np.argsort(pd.util.hash_pandas_object(frame, index=False).to_numpy())
    return frame.iloc[order].reset_index(drop=True)


def _count_levels(column: pd.Series) -> int:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return len(column.dtype.categories)
    return 1 if pd.api.types.is_numeric_dtype(column) else int(column.nunique())
