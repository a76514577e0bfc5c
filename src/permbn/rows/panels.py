"""A panel, which has several rows for each unit, as a table of changes within units."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.advice import option
from permbn.data.cells import Cells, cells_of, number
from permbn.data.column import Column, Kind
from permbn.data.schema import Declared, infer_schema
from permbn.errors import InputError, listed
from permbn.nodes.wild import wild
from permbn.numerics.arrays import Codes, Floats, Positions
from permbn.rows.deviations import blended, deviations, pair_weights, unbiased, without_waves
from permbn.rows.parts import Part

#: A label without an order becomes up to this many numbers. Rarer levels join the commonest.
MOST_NODES = 9
#: With fewer units at each time, on average, the time is a node, as in a single series.
FEWEST_IN_WAVE = 8


def as_numbers(
    parts: Sequence[Part], kinds: Declared, time: str | None, cycles: Sequence[str], keep_wild: bool
) -> tuple[list[Part], list[str], list[str]]:
    """The tables as numbers, those of their columns that vary within units, and remarks."""
    cells = [cells_of(own.frame) for own in parts]
    source = np.repeat(range(len(parts)), [len(own.table) for own in parts])
    units = _groups(source, np.concatenate([own.units for own in parts]))
    waves = None if time is None else _waves(parts, time, source)
    phases = pd.concat([own.cycles for own in parts])
    common = {name: _groups(units, pd.factorize(phases[name])[0]) for name in cycles}
    common = common if waves is None else {str(time): waves}
    schema = infer_schema(cells, kinds)
    names = [name for name in schema if waves is None or name != time]
    tables: list[dict[str, Floats]] = [{} for _ in parts]
    nodes: dict[str, list[str]] = {}
    for name in names:
        held = [k for k, own in enumerate(cells) if name in own]
        rows = np.isin(source, held)
        numbers = _numbers(schema[name], [cells[k][name] for k in held], keep_wild)
        rounding = 1e-7 * pd.DataFrame(numbers).std()
        for own in common.values():
            numbers = {x: without_waves(numbers[x], units[rows], own[rows]) for x in numbers}
        frame = _uncorrelated(numbers, units[rows])
        if varying := [*frame.columns[(frame.groupby(units[rows]).std() > rounding).any()]]:
            nodes[name], numbers = varying, {node: frame[node].to_numpy() for node in varying}
        else:
            numbers = {name: np.zeros(rows.sum())}
        for k in held:
            tables[k] |= {node: own[source[rows] == k] for node, own in numbers.items()}
    seasonal = f", and its seasons ({listed(cycles)})" * bool(cycles)
    shared = seasonal if waves is None else f", and what all units share at each {time}"
    remarks = [
        f"Removed each unit's own level{shared}. So an edge is a straight-line relation between "
        "changes within units, and labels count as numbers."
    ]
    if constant := [name for name in names if name not in nodes]:
        remarks.append(f"That leaves nothing of: {listed(constant)}.")
    if several := [name for name, own in nodes.items() if own != [name]]:
        remarks.append(f"Each level of {listed(several)} is a node, set against the commoner ones.")
    renamed = [_renamed(part, own, nodes) for part, own in zip(parts, tables, strict=True)]
    return renamed, [node for own in nodes.values() for node in own], remarks


def within(part: Part, lags: Mapping[str, tuple[str, int]], time: str | None) -> Part:
    """A table of numbers as independent rows without the units' levels, about its own means."""
    frame = part.frame.sort_index(axis=1)
    depth = max((lag for _, lag in lags.values()), default=0)
    # A condition may shift a unit's level, or set a column. So it starts a unit of its own.
    keys = _groups(part.units, part.condition_codes)
    order = np.lexsort((pd.util.hash_pandas_object(frame, index=False), keys))
    part, units = part.take(order), keys[order]
    values, rows = deviations(raw := frame.to_numpy(float)[order], units)
    if len(rows) < 2:
        where = " in one condition" * bool(part.conditions)
        remedy = f" Give {option('lags', 0)} for no lags." * bool(depth)
        raise InputError(
            f"Hardly any unit has {2 + depth} rows{where}, so there are no changes to learn "
            f"from.{remedy}"
        )
    worth = 1.0
    if lagged := [name for name in lags if name in frame]:
        sources = [lags[name][0] for name in lagged if lags[name][1] == 1]
        trend = [time] if time in frame else []
        now, before = (frame.columns.get_indexer(pd.Index(x)) for x in (sources, lagged + trend))
        weights = pair_weights(units, part.steps)
        values[:, now], worth = unbiased(values[:, now], values[:, before], depth, weights)
    values, kept = blended(values, part.condition_codes[rows], worth)
    table = pd.DataFrame(values + pd.DataFrame(raw).mean().to_numpy(), columns=frame.columns)
    return part.take(rows[kept])._replace(table=table.astype("Float64"))


def _groups(*keys: NDArray[Any]) -> Positions:
    return np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1]


def _waves(parts: Sequence[Part], time: str, source: Positions) -> Positions | None:
    """Each row's table, condition and time as one number, if enough units share those."""
    times = np.concatenate([own.frame[time].to_numpy(float) for own in parts])
    waves = _groups(source, np.concatenate([own.condition_codes for own in parts]), times)
    return waves if len(waves) >= FEWEST_IN_WAVE * (waves.max() + 1) else None


def _numbers(column: Column, cells: Sequence[Cells], keep_wild: bool) -> dict[str, Floats]:
    """A column's cells in all its tables as one number, or as several if they have no order."""
    if column.kind is Kind.NUMBERS:
        values = np.concatenate([own.numbers for own in cells])
    else:
        codes = np.concatenate([column.codes(own) for own in cells])
        scores = np.array([*map(number, column.levels)])
        worded = np.isnan(scores).any() or column.reason == "declared"
        if worded and column.kind is Kind.LABELS and len(scores) > 2:
            return _indicators(column, codes)
        values = np.append(np.arange(len(scores)) if worded else scores, np.nan)[codes]
    return {column.name: values if keep_wild else np.where(wild(values), np.nan, values)}


def _indicators(column: Column, codes: Codes) -> dict[str, Floats]:
    """One for each level but the commonest, from the rarest up."""
    counts = np.bincount(codes[codes >= 0], minlength=len(column.levels))
    levels = np.argsort(-counts, kind="stable")[: min(MOST_NODES + 1, np.count_nonzero(counts))]
    return {
        f"{column.name}={column.levels[level]}": np.where(codes < 0, np.nan, codes == level)
        for level in levels[:0:-1]
    }


def _uncorrelated(numbers: Mapping[str, Floats], units: Positions) -> pd.DataFrame:
    """Each indicator less what the earlier ones say of it within units, so they need no edges."""
    frame = pd.DataFrame(numbers)
    for earlier, later in combinations(frame, 2):
        changes = frame[earlier] - frame[earlier].groupby(units).transform("mean")
        if (size := (changes**2).sum()) > 1e-9:
            frame[later] -= frame[earlier] * (frame[later] * changes).sum() / size
    return frame


def _renamed(part: Part, table: Mapping[str, Floats], nodes: Mapping[str, list[str]]) -> Part:
    """The part with this table, in which a target may have become several nodes."""
    if conditions := part.conditions:
        targets = ([x for name in own for x in nodes.get(name, [])] for own in conditions.targets)
        conditions = replace(conditions, targets=tuple(map(tuple, targets)))
    return part._replace(table=pd.DataFrame(table), conditions=conditions)
