"""A series as a table in which each row also holds the rows before it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.errors import InputError
from permbn.numerics.arrays import Floats, Matrix, Positions
from permbn.rows.times import read_times

#: A row follows another if the time between them is a step, give or take this share of one.
SLACK = 0.45
_IN_A_DAY = {"day": 1, "hour": 24, "minute": 1_440, "second": 86_400}


class Timeline(NamedTuple):
    """Each row's place in time.

    Attributes:
        times: its time as a number. Dates count the days since 1970.
        steps: one more than that of the row which it follows. A hole or a new series skips some.
        step: the length of a step, in words.
        cycles: its place in each cycle that the times go through twice or more.
    """

    times: Floats
    steps: Positions
    step: str
    cycles: pd.DataFrame


def timeline(column: pd.Series, series: Positions, conditions: Positions) -> Timeline:
    """Place the rows of each series. If its times repeat, each condition has its own series."""
    readings, dated = read_times(column)
    if _repeats(readings[0], series).any():
        series = series * (conditions.max() + 1) + conditions
    if (twice := _repeats(readings[0], series)).any():
        raise InputError(
            f"{twice.sum():,} row(s) repeat an earlier time in column {column.name!r}, the first "
            f"of them {column.iloc[twice.argmax()]}. If the rows are of several subjects or "
            f"places, name their column with {option('unit')}. Else keep one row for each time."
        )
    lines = [_place(times, series, dated) for times in readings]
    # Read the wrong way round, evenly spaced dates are full of holes.
    holes = [int((np.diff(np.sort(line.steps)) > 1).sum()) for line in lines]
    if len(lines) > 1 and holes.count(len(np.unique(series)) - 1) != 1:
        raise InputError(
            f"The dates in column {column.name!r}, such as {column.iloc[-1]}, may have the day or "
            "the month first. Write them as 2024-01-31."
        )
    return lines[int(np.argmin(holes))]


def row_order(series: Positions) -> Timeline:
    """Each series's rows, taken as evenly spaced and in order."""
    times = pd.Series(series).groupby(series).cumcount().to_numpy(float)
    return _place(times, series, dated=False)._replace(step="one row")


def lag_name(column: str, lag: int) -> str:
    return f"{column}[t-{lag}]"


def season_name(time: str | None, season: str) -> str:
    return f"{time or 't'}[{season}]"


def with_lags(
    frame: pd.DataFrame, steps: Positions, columns: Sequence[str], lags: int
) -> tuple[pd.DataFrame, Positions]:
    """The rows that follow ``lags`` others, in order and with those values; and their positions."""
    order = np.argsort(steps)
    kept = lags + np.flatnonzero(steps[order[lags:]] - steps[order[: -lags or None]] == lags)
    parts = [frame.iloc[order[kept]]]
    for lag in range(1, lags + 1):
        earlier = frame[list(columns)].iloc[order[kept - lag]]
        parts.append(earlier.set_axis([lag_name(name, lag) for name in columns], axis=1))
    return pd.concat([own.reset_index(drop=True) for own in parts], axis=1), order[kept]


def _repeats(times: Floats, series: Positions) -> Matrix:
    return np.asarray(pd.DataFrame({"series": series, "time": times}).duplicated())


def _place(times: Floats, series: Positions, dated: bool) -> Timeline:
    order = np.lexsort((times, series))
    spans, same = np.diff(times[order]), np.diff(series[order]) == 0
    # Holes make some spans longer, and so do long months.
    step = float(np.quantile(spans[same], 0.25, method="lower")) if same.any() else 1.0
    words = _duration(step) if dated else f"{step:g}"
    if dated and step == 1 and np.is_busday(days := times[order].astype("M8[D]")).all():
        spans, words = np.busday_count(days[:-1], days[1:]).astype(float), "1 weekday"
    follows = same & (abs(spans / step - 1) < SLACK)
    steps = np.zeros(len(times), np.intp)
    steps[order[1:]] = np.where(follows, 1, np.rint(spans / step).clip(2, 1e6)).cumsum()
    cycles = _calendar(times) if dated else _cycles(np.rint((times - times.min()) / step))
    return Timeline(times, steps, words, cycles)


def _calendar(days: Floats) -> pd.DataFrame:
    whole, hours = np.divmod(np.rint(days * 86_400).astype(int) // 3_600, 24)
    cycles = {
        "hour": (hours, range(24), 1),
        "weekday": ((whole + 3) % 7 + 1, range(1, 8), 7),
        "month": (whole.astype("M8[D]").astype("M8[M]").astype(int) % 12 + 1, range(1, 13), 365),
    }
    seen = (name for name in cycles if np.ptp(days) > 1.9 * cycles[name][2])
    return pd.DataFrame({name: pd.Categorical(*cycles[name][:2]) for name in seen})


def _cycles(ticks: Floats) -> pd.DataFrame:
    """Times that are no dates may still count quarters, days, months or hours."""
    seen = (own for own in (4, 5, 7, 12, 24) if ticks.max() > 2 * own)
    return pd.DataFrame({f"mod {k}": pd.Categorical(ticks.astype(int) % k, range(k)) for k in seen})


def _duration(days: float) -> str:
    months = round(days / 30.44)
    if months and abs(days - 30.44 * months) < 1.5:
        return _counted(months, "month")
    unit = next((own for own, count in _IN_A_DAY.items() if days * count > 0.99), "second")
    return _counted(round(days * _IN_A_DAY[unit], 3), unit)


def _counted(count: float, unit: str) -> str:
    return f"{count:g} {unit}{'s' * (count != 1)}"
