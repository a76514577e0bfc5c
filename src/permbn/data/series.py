"""Columns that are plainly series. Two that wander independently look dependent to any learner.

A sorted table also has neighbours that are alike. But there a column is a smooth curve plus fresh
noise, which is as rough over four rows as over one. A series is rougher, as its shocks add up.
"""

import warnings
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.data.cells import cells_of
from permbn.data.dataset import Dataset, Table
from permbn.errors import InputError, listed
from permbn.numerics.arrays import Floats, Matrix, Positions

#: The first rows are enough.
ROWS = 3_000
#: The rows over which a bend is wide.
SPAN = 4
#: Wide bends must lead narrow ones by this, and by so many standard errors. A random walk's lead is
#: 1/3, and that of independent rows is 0.
LEAD, STANDARD_ERRORS = 0.2, 2.5
#: About the least correlation of a series with its previous row.
LIKENESS = 0.6
#: The most sorted columns along which the others are tried.
KEYS = 3


class SeriesWarning(UserWarning):
    """A result takes rows as independent, though each goes on from the one before."""


def warn_of_series(tables: Sequence[Table], encoded: Sequence[Dataset]) -> None:
    """Warn of the series in each frame. A `Dataset` has lost the order of its rows."""
    for table, data in zip(tables, encoded, strict=True):
        if not isinstance(table, Dataset) and (series := find_series(table, data.numbers)[0]):
            message = (
                f"{_said(series)} This result takes the rows as independent, so it may "
                f"show dependence where there is none. A learner's {option('time')} allows for it."
            )
            warnings.warn(message, SeriesWarning, stacklevel=4)


def refuse_series(frame: pd.DataFrame, numbers: Collection[str]) -> list[str]:
    """Stop if two or more of the columns ``numbers`` are series. Else doubt any that drift."""
    series, drifting = find_series(frame, numbers)
    advice = (
        f"Name the column of times with {option('time')}, or give {option('lags', 1)} if the rows "
        f"are in order of time, and name any column of subjects with {option('unit')}. If the rows "
        f"are independent cases, give {option('independent', True)}."
    )
    if series:
        raise InputError(f"{_said(series)} {advice}")
    said = (
        f"Neighbouring rows are alike in {listed(map(repr, drifting), 8)}, though no column is "
        "sorted. What orders the rows, such as time, may be the hidden cause of edges among them."
    )
    return [f"{said} {advice}"] * bool(drifting)


def _said(series: Sequence[str]) -> str:
    return (
        f"The columns {listed(map(repr, series), 8)} are series: each row goes on from the one "
        "before. Series look dependent even if they are not."
    )


def find_series(frame: pd.DataFrame, numbers: Collection[str]) -> tuple[list[str], list[str]]:
    """The plain series, and the columns that drift with no sorted column or group to explain it.

    A trend in noise only drifts, and so does a table that was sorted by a column that it lacks.
    Each list is empty or has two or more.
    """
    if len(numbers) < 2 or len(frame) < 8 * SPAN:
        return [], []
    cells = cells_of(frame.iloc[:ROWS])
    # Scaled exactly, so that no difference or sum overflows.
    scaled = {name: cells[name].numbers / 2**16 for name in numbers}
    columns = {name: own for name, own in scaled.items() if _is_like_previous(own)}
    if len(columns) < 2:
        return [], []
    groups = [np.diff(own.positions) != 0 for own in cells.values() if _is_grouped(own.positions)]
    edges = {name: _jumps(values, groups) for name, values in columns.items()}
    keys = [name for name, values in columns.items() if _is_sorted(values, edges[name])]

    def in_order(name: str) -> bool:
        """Whether it may stand in for a sorted column that the table lacks."""
        ranks = pd.Series(columns[name]).dropna().rank()
        return bool(abs(np.corrcoef(ranks, ranks.index)[0, 1]) > 0.999)

    # What only follows the number by which the rows are sorted is smooth along that number.
    axes = {"": np.arange(min(len(frame), ROWS), dtype=float)} | {
        name: columns[name] for name in (keys or [*filter(in_order, columns)])[:KEYS]
    }
    found = [
        name
        for name, values in columns.items()
        if all(_is_series(values, axes[other], edges[name]) for other in axes if other != name)
    ]
    # One sorted column is no series, but several with each their own steps are rising series.
    if len(rising := {*found} & {*keys}) == 1:
        found.remove(*rising)
    drifting = [name for name in columns if not (keys or edges[name].any())]
    return found * (len(found) > 1), drifting * (len(drifting) > 1)


def _is_like_previous(values: Floats) -> bool:
    """By medians, which a wild value or a flood does not move."""
    if len(values := values[~np.isnan(values)]) < 8 * SPAN:
        return False
    near = np.sort(abs(np.diff(values)))[len(values) * 3 // 4]
    far = np.sort(abs(values - np.roll(values, len(values) // 3)))[len(values) * 3 // 4]
    return bool(near < (1 - LIKENESS) ** 0.5 * far)


def _is_grouped(positions: Positions) -> bool:
    """Whether a column changes far less often than it would in shuffled rows."""
    chance = 1 - ((np.bincount(positions + 1) / len(positions)) ** 2).sum()
    return bool((np.diff(positions) != 0).mean() < 0.7 * chance)


def _jumps(values: Floats, groups: Sequence[Matrix]) -> Matrix:
    """The changes of those grouped columns at which this one takes longer steps than elsewhere."""
    steps = np.nan_to_num(abs(np.diff(values)))
    felt = [own for own in groups if steps[own].mean() > 1.3 * steps[~own].mean()]
    return np.asarray(np.any([np.zeros(len(steps), bool), *felt], axis=0))


def _is_sorted(values: Floats, edges: Matrix) -> bool:
    steps = np.diff(values)[~edges]
    return not ((steps > 0).any() and (steps < 0).any())


def _bends(values: Floats, axis: Floats, span: int) -> Floats:
    """How far each row lies from the line between two others, but for the `SPAN` at each end."""
    at = np.arange(SPAN, len(values) - SPAN)
    before, after = at - span, at + span
    width = axis[after] - axis[before]
    share = np.divide(axis[at] - axis[before], width, out=np.full(len(at), 0.5), where=width != 0)
    line = values[before] + share * (values[after] - values[before])
    return np.where(np.isclose(line, values[at], rtol=1e-12, atol=0), 0, values[at] - line)


def _is_series(values: Floats, axis: Floats, edges: Matrix) -> bool:
    wide, narrow = _bends(values, axis, SPAN), _bends(values, axis, 1)
    # A group's level is no series, so only rows that are well inside their groups count.
    rows = (np.convolve(edges, np.ones(2 * SPAN), "valid") == 0) & (abs(wide) + abs(narrow) > 0)
    if rows.sum() < max(6 * SPAN, np.isfinite(wide).sum() / 4):
        return False
    leads = np.cos(2 * np.arctan2(narrow[rows], wide[rows]))
    # A smooth curve goes on bending one way.
    turns = np.sign(wide[SPAN:]) * np.sign(wide[:-SPAN])
    smooth = (turns > 0).sum() > 1.2 * (turns < 0).sum()
    return not smooth and bool(leads.mean() > max(LEAD, STANDARD_ERRORS * 0.7 / len(leads) ** 0.5))
