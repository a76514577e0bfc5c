"""How far back a series remembers, and which seasons it follows.

Each column of a series is a clue to the season and to its own momentum. If the table lacks those,
a learner takes the other columns for stand-ins, and joins series that are independent.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.cells import Cells, cells_of
from permbn.numerics.arrays import Floats, Positions
from permbn.rows.lags import with_lags
from permbn.rows.parts import Part

#: The most lags that are taken unasked.
MOST_LAGS = 3
#: A sample of this many rows and columns decides.
ROWS, COLUMNS = 3_000, 30
#: In shorter units, a unit's level would pass for a long memory.
FEWEST_ROWS = 30
#: Further terms must gain a nat each, and so many more, which chance seldom gives.
#: In a long series they must also gain so much for each row, or they are too faint to make edges.
NATS, NATS_A_ROW = 4, 0.005


def memory(part: Part, time: str | None) -> tuple[int, list[str]]:
    """The lags, and the `season_terms`, that help to foretell two or more columns."""
    cells = [own for name, own in cells_of(part.frame).items() if name != time]
    values = pd.DataFrame({own.name: _values(own) for own in sorted(cells, key=lambda x: x.name)})
    values = values.iloc[:, :COLUMNS]
    values -= values.groupby([part.units, part.condition_codes]).transform("mean")
    lagged, rows = with_lags(values / values.std(), part.steps, list(values), MOST_LAGS)
    if values.shape[1] < 2 or len(rows) < FEWEST_ROWS * (part.units.max() + 1):
        return 1, []
    some = np.random.default_rng(0).permutation(len(rows))[:ROWS]
    # [column, row, lag]
    series = lagged.to_numpy()[some].reshape(len(some), MOST_LAGS + 1, -1).transpose(2, 0, 1)
    rows = rows[some]
    times = part.steps[rows] if time is None else part.frame[time].to_numpy(float)[rows]
    base = np.vander((times - times.mean()) / times.std(), 4)
    left = [own for x in part.cycles for own in ([f"{x} sine", f"{x} cosine"], [str(x)])]
    seasons = []
    while left:
        before = _costs(series, base)
        terms = [pd.get_dummies(season_terms(part, own)).to_numpy(float)[rows] for own in left]
        gains = [_gain(before, _costs(series, base, own), rows) for own in terms]
        if gains[best := int(np.argmax(gains))] <= 0:
            break
        seasons += left.pop(best)
        base = np.hstack([base, terms[best]])
    # Without its causes, a column would seem to remember more than it does.
    others = np.nan_to_num(series[: len(rows) // 10, :, 1].T)
    costs = [_costs(series, base, others, lags=lags) for lags in range(1, MOST_LAGS + 1)]
    lags = next(k for k, own in enumerate(costs, 1) if _gain(own, np.min(costs, axis=0), rows) <= 0)
    return lags, seasons


def season_terms(part: Part, names: Sequence[str]) -> pd.DataFrame:
    """Of a cycle such as "month": its labels, or the waves "month sine" and "month cosine"."""
    terms: dict[str, Any] = {}
    for name, own in part.cycles.items():
        angles = 2 * np.pi * (own.cat.codes.to_numpy() / len(own.cat.categories))
        waves = {f"{name} sine": np.sin(angles), f"{name} cosine": np.cos(angles)}
        terms |= {str(name): own} | {key: wave.round(9) for key, wave in waves.items()}
    return pd.DataFrame(terms).filter(names)


def _values(cells: Cells) -> Floats:
    """Its numbers or, of labels, whether each is the commonest."""
    if not cells.words:
        return cells.numbers
    codes = cells.positions
    return np.where(codes < 0, np.nan, codes == np.bincount(codes[codes >= 0]).argmax())


def _costs(series: Floats, *terms: Floats, lags: int = MOST_LAGS) -> Floats:
    """For each column, the AIC in nats of a regression on its own lags and on the terms."""
    costs = np.zeros(len(series))
    for column, own in enumerate(series):
        whole = ~np.isnan(own).any(axis=1)
        y, x = own[whole, 0], np.hstack([own[:, 1 : lags + 1], *terms])[whole]
        slopes, _, rank, _ = np.linalg.lstsq(x.T @ x, x.T @ y, rcond=1e-12)
        if (n := len(y)) > 2 * rank + 2:
            error = np.mean((y - x @ slopes) ** 2) + 1e-12
            costs[column] = n / 2 * np.log(error) + rank * n / (n - rank - 1)
        else:
            costs[column] = np.nan
    return costs


def _gain(before: Floats, after: Floats, rows: Positions) -> float:
    """By how much the column that gains second most passes the bar. One alone makes no edge."""
    return float(np.sort(np.nan_to_num(before - after))[-2]) - max(NATS, NATS_A_ROW * len(rows))
