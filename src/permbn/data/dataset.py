"""A table encoded once, for every test and learner."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.cells import MAX_COLUMNS as MAX_COLUMNS
from permbn.data.cells import MAX_ROWS as MAX_ROWS
from permbn.data.cells import Cells, cells_of, frame_names
from permbn.data.column import EVERY_KIND as EVERY_KIND
from permbn.data.column import LABELLED as LABELLED
from permbn.data.column import Kind as Kind
from permbn.data.column import Kinds as Kinds
from permbn.data.conditions import Conditions
from permbn.data.encoding import MAX_LEVELS, MISSING
from permbn.data.schema import Declared, Schema, infer_schema, require_declared
from permbn.errors import InputError
from permbn.numerics.arrays import Codes

_NUMBER: tuple[str, ...] = ("number",)
Table: TypeAlias = "pd.DataFrame | Dataset"
#: What a public function takes: a table or the path of its file, or a list of them.
Data: TypeAlias = "Table | str | PathLike[str] | Sequence[Table | str | PathLike[str]]"


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table's columns as small integers, in order of name whatever the source's order.

    A learner gets its data in this form. Every function that takes a frame takes one too, which
    saves encoding a table again for each call.

    Attributes:
        names: the columns' names, sorted.
        levels: each column's labels, sorted as text.
        codes: ``codes[column, row]`` indexes ``levels[column]``, or is -1 for a missing cell.
            A column of numbers has one level, so its codes only say which cells are missing.
        numbers: the values of each column of numbers, with NaN for a missing cell.
        scales: the levels of each column of ordered labels, lowest first.
        source: the user's own columns, kept for a test that takes any column as it is.
        schema: the `Schema` under which the table was encoded.
        conditions: for rows from an experiment, each one's condition and the columns that it set.

    Example:
        >>> import pandas as pd, permbn
        >>> data = permbn.Dataset.from_frame(pd.DataFrame({"smokes": ["yes", "no", None]}))
        >>> data.levels, data.codes.tolist()
        ((('no', 'yes'),), [[1, 0, -1]])
    """

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    codes: Codes
    numbers: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    scales: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    source: pd.DataFrame | None = None
    schema: Schema = field(default_factory=Schema)
    conditions: Conditions | None = None

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        kinds: Kinds | Declared = LABELLED,
        only: Collection[str] | None = None,
    ) -> "Dataset":
        """Encode a frame. A Categorical's levels are those declared, else those observed.

        Args:
            frame: a column for each variable.
            kinds: the kinds to allow. By default a column of measurements is an error. A mapping
                allows every kind, and declares some columns' as in `Schema.infer`.
            only: the columns to keep, if not all.
        """
        if isinstance(kinds, Mapping):
            return encode_all([frame], [EVERY_KIND], only, kinds)[0]
        return encode_all([frame], [kinds], only)[0]

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} rows and {len(self.names):,} columns>"

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """Each column's kind."""
        special = dict.fromkeys(self.scales, Kind.ORDERED)
        special |= dict.fromkeys(self.numbers, Kind.NUMBERS)
        return tuple(special.get(name, Kind.LABELS) for name in self.names)

    def was_set(self, name: str) -> NDArray[np.bool_]:
        """By row, whether an experiment set this column, so that its parents had no say."""
        return self.conditions.was_set(name) if self.conditions else np.zeros(len(self), bool)

    def to_frame(self) -> pd.DataFrame:
        """The data as a frame of Categoricals and floats."""
        if self.source is not None:
            return self.source
        columns: dict[str, Any] = {}
        for name, levels, codes in zip(self.names, self.levels, self.codes, strict=True):
            own = self.numbers.get(name)
            columns[name] = pd.Categorical.from_codes(codes, levels) if own is None else own
            if name in self.scales:
                columns[name] = columns[name].set_categories(self.scales[name], ordered=True)
        return pd.DataFrame(columns)

    def select(self, names: Collection[str]) -> "Dataset":
        """Those of these columns that the data set has."""
        wanted = set(names)
        kept = [index for index, name in enumerate(self.names) if name in wanted]
        return Dataset(
            tuple(self.names[index] for index in kept),
            tuple(self.levels[index] for index in kept),
            self.codes[kept],
            {name: values for name, values in self.numbers.items() if name in wanted},
            {name: scale for name, scale in self.scales.items() if name in wanted},
            None if self.source is None else self.source.iloc[:, kept],
            self.schema.select(name for name in self.schema if name in wanted),
            self.conditions,
        )

    def take(self, rows: NDArray[np.intp]) -> "Dataset":
        """These rows, with the levels of the whole."""
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            numbers={name: values[rows] for name, values in self.numbers.items()},
            source=None if self.source is None else self.source.iloc[rows].reset_index(drop=True),
            conditions=self.conditions and self.conditions.take(rows),
        )

    def in_order(self) -> "Dataset":
        """The rows in an order that does not depend on the source's."""
        if self.numbers or self.source is not None:
            return self  # `encode_all` has sorted them.
        return _sorted(self, *self.codes)


def _sorted(data: Dataset, *keys: NDArray[Any]) -> Dataset:
    """The rows in order of the keys, the last first. Their conditions break ties."""
    return data.take(np.lexsort((data.conditions.codes, *keys) if data.conditions else keys))


def encode_all(
    tables: Sequence[Table],
    accepted: Sequence[Kinds],
    only: Collection[str] | None = None,
    kinds: Declared = None,
    conditions: Sequence[Conditions | None] = (),
) -> list[Dataset]:
    """Each table, or ``only`` some of its columns, with the kinds that are accepted in it.

    Tables that accept the same kinds share one schema. ``kinds`` is what the user declared.
    ``conditions`` are those of each table's rows, in place of any that it has.
    """
    encoded, frames = {}, {}
    conditions = conditions or [t.conditions if isinstance(t, Dataset) else None for t in tables]
    for k, table in enumerate(tables):
        if not isinstance(table, Dataset):
            frames[k] = table
            continue
        data = table if only is None else table.select(only)
        same = data.conditions is conditions[k]
        encoded[k] = data if same else replace(data, conditions=conditions[k])
        own: Kinds = accepted[k]
        if kinds or not (own is None or own == EVERY_KIND or set(data.kinds).issubset(own)):
            frames[k] = table.to_frame()
    cells = {k: cells_of(frame) for k, frame in frames.items()}
    require_declared(kinds, cells.values())
    while frames:
        own = accepted[min(frames)]
        group = [k for k in frames if accepted[k] == own]
        names = {name for k in group for name in cells[k] if only is None or name in only}
        if own is None:
            cells |= {k: {name: _as_it_is(each) for name, each in cells[k].items()} for k in group}
        schema = infer_schema([cells[k] for k in group], kinds, sorted(names), own)
        for k in group:
            encoded[k] = _encode(frames.pop(k), cells[k], schema, own is None, conditions[k])
    return [encoded[k] for k in range(len(tables))]


def _encode(
    frame: pd.DataFrame,
    cells: Mapping[str, Cells],
    schema: Schema,
    keep: bool,
    conditions: Conditions | None,
) -> Dataset:
    """A table of labels has only its own levels, in an order that fixes the random streams."""
    columns = [column for column in schema.columns if column.name in cells]
    names = tuple(column.name for column in columns)
    codes, levels, numbers, scales = np.empty((len(names), len(frame)), np.int16), [], {}, {}
    for at, column in enumerate(columns):
        own = cells[column.name]
        if column.kind is Kind.NUMBERS:
            levels.append(_NUMBER)
            numbers[column.name] = own.numbers
            codes[at] = np.where(np.isnan(own.numbers), MISSING, 0)
        elif column.kind is Kind.ORDERED:
            levels.append(tuple(sorted(column.levels)))
            scales[column.name] = column.levels
            codes[at] = np.append(np.argsort(np.argsort(column.levels)), MISSING)[column.codes(own)]
        else:
            levels.append(tuple(sorted(set(own.labels))))
            position = {level: code for code, level in enumerate(levels[-1])}
            codes[at] = own.recode([position[each] for each in own.labels])
    source = frame.set_axis(list(cells), axis=1)[list(names)] if keep else None
    data = Dataset(names, tuple(levels), codes, numbers, scales, source, schema, conditions)
    if not names or not (numbers or keep):
        return data
    # Sort the rows, so that no sum or shuffle depends on their order in the file.
    return _sorted(data, pd.util.hash_pandas_object(data.to_frame(), index=False).to_numpy())


def _as_it_is(cells: Cells) -> Cells:
    """A test that takes any column reads the source, so unusable values need only be told apart."""
    if cells.words if cells.numeric else len(cells.labels) > MAX_LEVELS:
        return Cells(cells.name, np.where(cells.positions < 0, np.nan, cells.positions))
    return cells


def schema_of(datasets: Sequence[Dataset]) -> Schema:
    """The data sets' columns. Where each has its own test, the first's kind of a column counts."""
    if len(datasets) == 1:
        return datasets[0].schema
    columns = {name: own for data in reversed(datasets) for name, own in data.schema.items()}
    return Schema(tuple(columns[name] for name in sorted(columns)))


def all_names(tables: Sequence[Table]) -> tuple[str, ...]:
    """The names of the tables' columns, sorted, once the tables are known to be within limits."""
    names = sorted({name for table in tables for name in column_names(table)})
    if sum(map(len, tables)) > MAX_ROWS or len(names) > MAX_COLUMNS:
        raise InputError(
            f"Together the data sets pass the limit of {MAX_ROWS:,} rows "
            f"or {MAX_COLUMNS:,} columns."
        )
    return tuple(names)


def column_names(table: Table) -> list[str]:
    """The table's column names as text, once its type and shape are known to be usable."""
    return list(table.names) if isinstance(table, Dataset) else frame_names(table)


def pool(datasets: Sequence[Dataset]) -> Dataset:
    """The data sets' rows, one set after another. A column that a set lacks is missing there."""
    if len(datasets) == 1:
        return datasets[0]
    names, ends = all_names(datasets), np.cumsum([len(data) for data in datasets])
    found: dict[str, set[str]] = {name: set() for name in names}
    for data in datasets:
        for name, own in zip(data.names, data.levels, strict=True):
            found[name].update(own)
    numbers = {name: np.full(ends[-1], np.nan) for data in datasets for name in data.numbers}
    levels = {name: _NUMBER if name in numbers else tuple(sorted(found[name])) for name in names}
    codes = {name: np.full(ends[-1], MISSING, np.int16) for name in names}
    for data, end in zip(datasets, ends, strict=True):
        rows = slice(end - len(data), end)
        for name, own, column in zip(data.names, data.levels, data.codes, strict=True):
            if name in data.numbers:
                numbers[name][rows] = data.numbers[name]
            elif name in numbers:
                numbers[name][rows] = Cells(name, pd.Categorical.from_codes(column, own)).numbers
            recoded = [0 if name in numbers else levels[name].index(level) for level in own]
            codes[name][rows] = np.array([*recoded, MISSING])[column]
    scales = {
        name: scale
        for data in datasets
        for name, scale in data.scales.items()
        if set(scale) == set(levels[name])
    }
    pooled = Dataset(names, tuple(levels.values()), np.array([*codes.values()]), numbers, scales)
    return replace(pooled, schema=schema_of(datasets), conditions=_pooled_conditions(datasets))


def _pooled_conditions(datasets: Sequence[Dataset]) -> Conditions | None:
    each = [data.conditions for data in datasets if data.conditions]
    if not each:
        return None
    if len(each) < len(datasets) or len({(own.names, own.targets) for own in each}) > 1:
        raise InputError("The data sets were encoded with different conditions or targets.")
    return replace(each[0], codes=np.concatenate([own.codes for own in each]))
