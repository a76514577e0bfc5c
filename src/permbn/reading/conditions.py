"""From ``condition=`` and ``targets=`` to each row's condition and the columns that it set."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from permbn.data.advice import option
from permbn.data.cells import Cells, cells_of
from permbn.data.conditions import Conditions
from permbn.data.dataset import Data, Dataset, Table, all_names
from permbn.data.encoding import label
from permbn.errors import InputError, about, repeated, require_known
from permbn.reading.cells import tidy
from permbn.reading.columns import resolve_names
from permbn.reading.options import ReadOptions
from permbn.reading.reader import as_frame, as_tables, read_cells

#: The columns that each condition sets, or a file of them with the header ``condition,target``.
Targets: TypeAlias = "Mapping[Any, str | Collection[str]] | str | PathLike[str] | None"
MAX_CONDITIONS = 1_000


def split_conditions(
    data: Data, condition: str | None, targets: Targets, names: Sequence[str] = ()
) -> tuple[list[Table], list[Conditions | None]]:
    """The tables without the column ``condition``, and the conditions of their rows, in order.

    With targets and no such column each table is a condition. It goes by its entry in ``names``,
    or else by `table_names`. With neither argument, only a `Dataset` has conditions: its own.
    """
    tables = as_tables(data)
    if condition is None and targets is None:
        return tables, [own.conditions if isinstance(own, Dataset) else None for own in tables]
    if condition is not None:
        tables, names, codes = _from_column(tables, str(condition))
    elif len(tables) == 1:
        raise InputError(
            f"Targets need conditions. Name the column that holds them with {option('condition')}, "
            "or give one table for each."
        )
    else:
        names = names or table_names(data)
        codes = [np.full(len(table), at, np.int16) for at, table in enumerate(tables)]
        if twice := repeated(names):
            raise InputError(f"Two files are named {twice[0]!r}, and each names a condition.")
    chosen = _targets(targets, names, all_names(tables))
    return tables, [Conditions(tuple(names), chosen, own) for own in codes]


def table_names(data: Data) -> list[str]:
    """Each file's name without its suffixes, or each frame's position from 0."""
    tables = data if isinstance(data, list | tuple) else [data]
    return [
        Path(Path(own).name.removesuffix(".gz")).stem if isinstance(own, str | PathLike) else str(k)
        for k, own in enumerate(tables)
    ]


def _from_column(tables: list[Table], name: str) -> tuple[list[Table], list[str], list[Any]]:
    rest: list[Table] = []
    columns: list[Cells] = []
    for frame in map(as_frame, tables):
        cells = cells_of(frame)
        require_known("column of conditions", [name], cells)
        if gaps := cells[name].gaps:
            raise InputError(
                f"{gaps:,} row(s) have no condition in column {name!r}. Give them one, such as "
                "'control'."
            )
        columns.append(cells[name])
        rest.append(frame.loc[:, [other != name for other in cells]])
    names = sorted({own.labels[at] for own in columns for at in np.unique(own.positions)})
    if len(names) > MAX_CONDITIONS:
        raise InputError(
            f"Column {name!r} has {len(names):,} conditions; the limit is {MAX_CONDITIONS:,}."
        )
    code = {each: at for at, each in enumerate(names)}
    return rest, names, [own.recode([code.get(x, -1) for x in own.labels]) for own in columns]


def _targets(
    targets: Targets, conditions: Sequence[str], columns: Sequence[str]
) -> tuple[tuple[str, ...], ...]:
    if isinstance(targets, str | PathLike):
        pairs = _read_targets(Path(targets).expanduser(), columns)
        with about(targets):
            return _targets(pairs, conditions, columns)
    if not isinstance(targets, Mapping | None):
        raise InputError("targets must be a file's path, or a mapping such as {'drug': ['mek']}.")
    chosen: dict[str, set[str]] = {name: set() for name in conditions}
    for key, own in (targets or {}).items():
        several = isinstance(own, Iterable) and not isinstance(own, str)
        named = [*map(str, own if several else [own])]
        require_known("condition", [label(key)], chosen)
        require_known("target", named, columns)
        chosen[label(key)].update(named)
    return tuple(tuple(sorted(own)) for own in chosen.values())


def _read_targets(path: Path, columns: Sequence[str]) -> dict[str, list[str]]:
    """A line for each condition and target. An empty target is none, and commas list several."""
    with about(path):
        table = read_cells(path, ReadOptions.from_flags(header=True))
        header = {name.lower().removesuffix("s"): name for name in table}
        if not header.keys() >= {"condition", "target"}:
            raise InputError("A file of targets needs the header condition,target.")
        targets: dict[str, list[str]] = {}
        for row in table[[header["condition"], header["target"]]].fillna("").to_numpy():
            condition, target = (tidy(label(cell)) for cell in row)
            targets.setdefault(condition, []).extend(
                resolve_names([target] * bool(target), columns)
            )
    return targets
