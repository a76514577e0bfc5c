"""Columns that are computed from others: sums, differences, products, ratios and changes of scale.

Given such a column, its sources depend on each other, and given them it has nothing left to test.
So a learner would join the sources, and lose their edges. A column counts as computed only if all
that its formula leaves over is rounding: dependence with any real noise is left to the learner.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from permbn.data.cells import number
from permbn.data.dataset import Dataset, pool
from permbn.numerics.arrays import Codes, Floats, Matrix, Positions

Computed = dict[str, tuple[str, ...]]
#: The columns of a formula, each with a rank: the lowest is the likeliest to be the computed one.
Formula = dict[int, tuple[float, ...]]

#: A formula holds in every row, so a sample of this many shows it.
ROWS = 1_000
#: The fewest different rows that show a formula, beyond one for each source.
FEWEST_ROWS = 12
MOST_SOURCES = 50
#: The largest share of a computed column's variance that may be rounding.
UNEXPLAINED = 0.01
#: The share of rows that may break the formula, as typing errors do.
EXCEPTIONS = 0.02
#: Errors below this share of a column's spread are those of arithmetic.
ARITHMETIC = 1e-6
#: Steps are uneven if one typically differs from the next by this share.
UNEVEN = 0.1
#: Groups lie apart if the numbers between them are so many times sparser than within either.
VALLEY = 2.5


def find_computed(datasets: Sequence[Dataset], names: Sequence[str], banned: Matrix) -> Computed:
    """Each column among ``names`` that is computed, with its sources.

    A formula can be solved for any of its columns. The computed one is that which ``banned[a, b]``,
    no arrow from a to b, allows best; then that whose own rounding explains the errors; then that
    which leaves the others least dependent.
    """
    values = _sample(datasets, names)
    measured = np.array([any(name in data.numbers for data in datasets) for name in names])
    live, found = np.isfinite(values).sum(axis=1) > FEWEST_ROWS, {}
    with np.errstate(all="ignore"):
        for formula in _formulas(values, measured, live):
            members = list(formula)
            choices = [
                (banned[members, node].sum(), *formula[node], node)
                for node in members
                if measured[node]
                and _has_sources(datasets, names[node], [names[m] for m in members])
            ]
            if choices:
                node = int(min(choices)[-1])
                live[node] = False
                found[names[node]] = tuple(names[each] for each in sorted(members) if each != node)
    for label, source in _cuts(datasets, names, values, measured & live):
        pair = [names[label], names[source]]
        free = not (banned[source, label] or any(pair[0] in own for own in found.values()))
        if free and _has_sources(datasets, pair[0], pair):
            found.setdefault(pair[0], (pair[1],))
    return dict(sorted(found.items()))


def _has_sources(datasets: Sequence[Dataset], name: str, members: Sequence[str]) -> bool:
    """A table that lacks the sources would lose what the computed column tells."""
    return all({*members} <= {*data.names} for data in datasets if name in data.names)


def _spaced(data: Dataset) -> Positions:
    return np.arange(0, len(data), math.ceil(len(data) / ROWS))


def _sample(datasets: Sequence[Dataset], names: Sequence[str]) -> Floats:
    """``values[column, row]``. Labels such as the items of a total count if they are numbers."""
    parts, position = [], {name: at for at, name in enumerate(names)}
    for data in datasets:
        rows = _spaced(data)
        parts.append(part := np.full((len(names), len(data.codes[0, rows])), np.nan))
        for name, levels, codes in zip(data.names, data.levels, data.codes, strict=True):
            if name not in position:
                continue
            if name in data.numbers:
                part[position[name]] = data.numbers[name][rows]
            elif not np.isnan(numbers := [*map(number, levels)]).any():
                part[position[name]] = np.append(numbers, np.nan)[codes[rows]]
    return np.hstack(parts)


def _formulas(values: Floats, measured: Matrix, live: Matrix) -> Iterator[Formula]:
    """The formulas among the ``live`` columns, which the caller may thin out meanwhile."""

    @cache
    def rounding(node: int) -> Floats:
        return _rounding(values[node]) if measured[node] else np.zeros(values.shape[1])

    logs = np.where(values == 0, np.nan, np.log(abs(values)))
    signed = (values < 0).sum(axis=1) > 0
    triples: dict[tuple[int, ...], None] = {}
    for terms in (values, logs):
        scale = _Scale.of(terms)
        zeroed = np.nan_to_num(scale.scores)
        suspects, near = _suspects(scale.scores)
        triples |= {(node, *sorted(two)): None for node, *two in near if measured[node]}
        for target in np.flatnonzero(suspects & measured).tolist():
            for members in _candidates(scale.scores, zeroed, target, live):
                # An error in a logarithm is a relative error in the number.
                slopes = 1 if terms is values else abs(values[members])
                errors = np.array([*map(rounding, members)]) / slopes / scale.spreads[members]
                if formula := _confirm(members, scale.scores[members], errors):
                    # The logarithm has lost the sign, which others must then give.
                    if terms is logs and signed[[*formula]].sum() == 1:
                        formula |= {node: (math.inf,) for node in formula if signed[node]}
                    yield formula
                    break
    yield from _monotone_pairs(values, measured & live, live)
    for node, a, b in triples:
        if live[[node, a, b]].all() and _follows_two(*values[[node, a, b]]):
            yield {node: (0,), a: (1,), b: (1,)}


@dataclass(frozen=True)
class _Scale:
    """Columns with a mean of 0 and a variance of 1, and their standard deviations before."""

    scores: Floats
    spreads: Floats

    @classmethod
    def of(cls, values: Floats) -> "_Scale":
        count = np.isfinite(values).sum(axis=1, keepdims=True)
        centred = values - np.nansum(values, axis=1, keepdims=True) / count
        spreads = np.sqrt(np.nansum(centred**2, axis=1, keepdims=True) / count)
        varied = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
        return cls(np.where(varied[:, None], centred / spreads, np.nan), spreads)


def _correlations(scores: Floats) -> tuple[Floats, float]:
    """Each pair's correlation in the rows that have both, and about how far gaps may move it."""
    filled = np.isfinite(scores)
    zeroed = np.where(filled, scores, 0)
    if (filled == filled[:, :1]).all():
        return zeroed @ zeroed.T / scores.shape[1], 0.0
    squares = zeroed**2 @ filled.T
    gaps = (1 - filled.mean(axis=1))[filled.any(axis=1)].max()
    return np.nan_to_num(zeroed @ zeroed.T / np.sqrt(squares * squares.T)), 3 * gaps


def _is_wide(scores: Floats) -> bool:
    """Whether any column is nearly a sum of all the others, so that only a short formula shows."""
    return bool(len(scores) > 0.8 * scores.shape[1])


def _suspects(scores: Floats) -> tuple[Matrix, list[list[int]]]:
    """The columns that the others nearly determine. Most tables have none, and end here.

    Also each column that they mostly determine, followed by the two that tell most of it.
    """
    correlations, slack = _correlations(scores)
    np.fill_diagonal(correlations, 0)
    if _is_wide(scores):
        # A short formula has a close source.
        return np.asarray(abs(correlations).max(axis=1) > 0.45), []
    np.fill_diagonal(correlations, 1 + 1e-6)
    inverse = np.linalg.inv(correlations)
    left = 1 / np.diag(inverse)
    partial = abs(inverse) * np.sqrt(abs(left))
    np.fill_diagonal(partial, np.inf)
    near = np.argsort(-partial[(left < 0.5) & (len(scores) > 2)], axis=1)[:, :3]
    return left < 2 * UNEXPLAINED + min(slack, 0.3), near.tolist()


def _candidates(scores: Floats, zeroed: Floats, target: int, live: Matrix) -> Iterator[list[int]]:
    """Add sources while they clearly help, and offer each set that leaves little over.

    ``zeroed`` is ``scores`` with 0 for a gap.
    """
    members, rows, others = [target], np.isfinite(scores[target]), live.copy()
    basis, size = np.empty((MOST_SOURCES + 1, len(rows))), 0
    while live[target] and len(members) <= min(MOST_SOURCES, (n := rows.sum()) - FEWEST_ROWS):
        if not size:
            known = zeroed if rows.all() else zeroed * rows
            left, lengths = known[target], np.einsum("ij,ij->i", known, known)
        for k in range(size, len(members)):  # The constant takes the target's place.
            vector = known[members[k]] if k else rows.astype(float)
            vector = vector - (basis[:k] @ vector) @ basis[:k]
            basis[k] = vector = vector / max(math.sqrt(vector @ vector), ARITHMETIC)
            left, lengths = left - (vector @ left) * vector, lengths - (known @ vector) ** 2
        if left @ left < UNEXPLAINED * n:
            yield members
        others[members] = False
        gains = np.where(others & (lengths > ARITHMETIC), (known @ left) ** 2 / lengths, 0)
        # The share of what is left that the best source must explain: more than chance would.
        least = max(2 * math.log(len(scores)) / n, 0.2 * _is_wide(scores))
        if not gains.max() > least * (left @ left):
            return
        members = [*members, int(gains.argmax())]
        rows = rows & np.isfinite(scores[members[-1]])
        size = (len(members) - 1) * (rows.sum() == n)  # Other rows need another basis.


def _confirm(members: list[int], scores: Floats, errors: Floats) -> Formula:
    """The formula of the first member, without needless sources; empty if there is none."""
    # A row that repeats, such as one of zeros, is one piece of evidence.
    rows = _distinct_rows(scores)
    scores, errors, kept = scores[:, rows], errors[:, rows], list(range(len(members)))
    if not (ranks := _fit(scores, errors)):
        return {}
    for source in range(1, len(members)):
        fewer = [each for each in kept if each != source]
        if smaller := _fit(scores[fewer], errors[fewer]):
            kept, ranks = fewer, smaller
    return {members[each]: rank for each, rank in zip(kept, ranks, strict=True)}


def _distinct_rows(columns: Floats) -> Positions:
    """One of each different row that has no gap, in rising order."""
    complete = np.flatnonzero(np.isfinite(columns).all(axis=0))
    rows = complete[np.lexsort(columns[::-1, complete])]
    return rows[np.diff(columns[:, rows], prepend=np.nan).any(axis=0)]


def _fit(scores: Floats, errors: Floats) -> list[tuple[float, ...]]:
    """Each column's rank, if the first is linear in the rest up to their rounding ``errors``."""
    count, n = scores.shape
    if n < count + FEWEST_ROWS:
        return []
    design, rows = np.vstack([np.ones(n), scores[1:]]).T, np.arange(n)
    for _ in range(3):
        slopes = np.linalg.lstsq(design[rows], scores[0, rows], rcond=None)[0]
        left = scores[0] - design @ slopes
        rows = np.argsort(abs(left))[: n - int(EXCEPTIONS * n)]
    # Quartiles, as one wild row would make any error look small.
    spread = np.ptp(np.quantile(scores[0], [0.25, 0.75]))
    if not (spread > ARITHMETIC and left[rows].var() < UNEXPLAINED * spread**2):
        return []
    weights = abs(np.append(1, slopes[1:]))
    left, widths = abs(left[rows]), weights[:, None] * errors[:, rows]
    size, sizes = math.sqrt(np.mean(left**2)), np.sqrt(np.mean(widths**2, axis=1))
    # The fitted formula is itself a little off.
    slack = ARITHMETIC * spread + 4 * size * math.sqrt(count / n)
    covers = (left <= widths + slack).all(axis=1)
    # A rounding error is uniform, so its size is its bound over the root of 3. Noise that is much
    # smaller than a coarse column's steps is no rounding either.
    expected = [*sizes[covers], math.hypot(*sizes) * (left <= widths.sum(axis=0) + slack).all()]
    rounded = any(0.7 * each < size * math.sqrt(3) < 1.3 * each for each in expected)
    if not (rounded or size < ARITHMETIC * spread):
        return []
    bounds = np.where(covers, np.maximum(sizes, ARITHMETIC), np.inf)
    return [*zip(bounds > 1.5 * bounds.min(), -weights * scores[:, rows].std(axis=1), strict=True)]


def _rounding(values: Floats) -> Floats:
    """How far rounding may have moved each value: half a step of its grid, or of its last digit."""
    distinct = np.unique(values[np.isfinite(values)])
    step = np.diff(distinct).min(initial=np.ptp(distinct))
    digits = [f"{value:.11e}".partition("e") for value in distinct[distinct != 0].tolist()]
    lengths = [len(mantissa.lstrip("-").rstrip("0")) - 1 for mantissa, _, _ in digits]
    last = min(
        int(power) + 1 - length for (_, _, power), length in zip(digits, lengths, strict=True)
    )
    steps = (distinct - distinct[0]) / step
    grid = step if np.allclose(steps, steps.round(), rtol=0, atol=1e-3) else 10.0**last
    if max(lengths) <= 9 or (distinct.astype(np.float32) == distinct).all():
        grid = np.fmax(grid, np.spacing(abs(values).astype(np.float32)))
    digit: Floats = 10 ** (np.floor(np.log10(abs(values))) + 1 - max(lengths))
    return np.where(digit > grid, digit, grid) / 2


def _monotone_pairs(values: Floats, searched: Matrix, live: Matrix) -> Iterator[Formula]:
    """Pairs that put the rows in one order, as a number and its logarithm do."""
    nodes = np.flatnonzero(searched)
    ranks = np.where(np.isnan(values[nodes]), np.nan, values[nodes].argsort().argsort())
    correlations, _ = _correlations(_Scale.of(ranks).scores)
    for first, second in np.argwhere(np.triu(abs(correlations) > 1 - 2 * UNEXPLAINED, 1)):
        pair = nodes[[first, second]]
        rows = values[pair] * [[1], [np.sign(correlations[first, second])]]
        rows = rows[:, _distinct_rows(rows)]
        counts = [len(set(each)) for each in rows.tolist()]
        # A few doses that each have their own range of responses are no rounding of these.
        fine = min(counts) >= max(2 * FEWEST_ROWS, min(50, max(counts) / 2))
        if live[pair].all() and fine and (np.diff(rows[1]) >= 0).all() and _in_step(rows):
            yield {
                node: (count, _decimals(own))
                for node, count, own in zip(pair, counts, rows, strict=True)
            }


def _in_step(rows: Floats) -> bool:
    """Whether two rising columns take long steps together, as a number and its function do.

    Two series that only rise have each their own uneven steps. Even steps show nothing, unless the
    other column's are uneven: then they must be ranks, and not years.
    """
    steps = np.diff(rows)
    if not steps.all():  # One is a rounding of the other.
        return True
    changes = np.diff(np.log(steps))
    uneven = np.median(abs(changes), axis=1) > UNEVEN
    if uneven.all():
        return bool(np.corrcoef(changes)[0, 1] > 0.5)
    return not uneven.any() or bool(abs(rows[uneven.argmin()]).min() <= 1)


def _decimals(values: Floats) -> float:
    """Lower for a column with more digits, as a function of a recorded number has."""
    return float(np.median(_rounding(values) / np.ptp(values)))


def _follows_two(column: Floats, a: Floats, b: Floats) -> bool:
    """Whether it only rises, or only falls, with their ratio, product, sum or difference.

    A share, a growth rate and the logarithm of a total do. Rounding the result keeps that order.
    """
    rows = np.flatnonzero(np.isfinite(column + a + b) & (a != 0) & (b != 0))
    rows = rows[np.argsort(column[rows])]
    starts = np.flatnonzero(np.diff(column[rows], prepend=-np.inf))
    if len(starts) < 2 * FEWEST_ROWS:
        return False
    a, b = a[rows], b[rows]

    def ordered(x: Floats) -> bool:
        lows, highs = np.minimum.reduceat(x, starts), np.maximum.reduceat(x, starts)
        slack = 1e-9 * abs(lows[1:])
        return bool(
            (highs[:-1] <= lows[1:] + slack).all() or (lows[:-1] >= highs[1:] - slack).all()
        )

    # Columns that all rise together, as series may, show nothing.
    return any(map(ordered, (a / b, b / a, a * b, a + b, a - b))) and not (ordered(a) or ordered(b))


def _cuts(
    datasets: Sequence[Dataset], names: Sequence[str], values: Floats, searched: Matrix
) -> Iterator[tuple[int, int]]:
    """Each label whose levels are ranges of a number, as age groups are, with that number."""
    numbers = {name for data in datasets for name in data.numbers}
    if not (labels := [at for at, name in enumerate(names) if name not in numbers]):
        return
    data = pool([replace(own.take(_spaced(own)), conditions=None) for own in datasets])
    codes = data.codes[[data.names.index(names[at]) for at in labels]]
    counts = np.array([np.count_nonzero(np.bincount(own + 1)[1:]) for own in codes])
    for source in np.flatnonzero(searched).tolist():
        order = np.argsort(values[source])[: np.isfinite(values[source]).sum()]
        along = codes[:, order]
        changes = (along[:, 1:] != along[:, :-1]) & (along[:, 1:] >= 0) & (along[:, :-1] >= 0)
        for at in np.flatnonzero((changes.sum(axis=1) < counts) & (counts > 1)):
            if _is_cut(values[source, order][along[at] >= 0], along[at][along[at] >= 0]):
                yield labels[at], source


def _is_cut(numbers: Floats, codes: Codes) -> bool:
    """Whether each level is one range of the sorted numbers, and the next one starts right there.

    Groups that lie apart are likelier the cause of the number.
    """
    cuts, sizes = np.flatnonzero(np.diff(codes)), np.unique(codes, return_counts=True)[1]
    if len(cuts) != len(sizes) - 1 or len(codes) - sizes.max(initial=0) < FEWEST_ROWS:
        return False
    distinct = np.unique(numbers)
    steps, places = np.diff(distinct), distinct.searchsorted(numbers[cuts])
    if (numbers[cuts] == numbers[cuts + 1]).any() or len(distinct) < 2 * len(sizes):
        return False
    typical = [np.median(own) for own in np.split(steps, places + 1) if len(own)]
    return all(
        steps[max(at - 3, 0) : at + 4].mean() < VALLEY * max(typical[level : level + 2])
        for level, at in enumerate(places)
    )
