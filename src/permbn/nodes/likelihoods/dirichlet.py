"""The score of a labelled node given labelled parents: a mixture of Dirichlet priors.

Each configuration of the parents has its own distribution of the node, drawn from Dirichlet(a m).
The marginal likelihood is averaged over the `STRENGTHS` a, and over two centres m: uniform, and
the node's margin. Each of these sixteen terms is a sum of look-ups by count, in one vector lane.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.gamma import log_gamma
from permbn.numerics.simd import (
    LANES,
    aligned,
    exp,
    full,
    highest,
    load,
    log,
    maximum,
    prefetch,
    store,
    total,
)
from permbn.numerics.sorting import sort_by_digit

STRENGTHS = 0.25 * 2.2 ** np.arange(8)
TERMS = 2 * LANES
#: Larger counts are not looked up: Stirling's series is then within 1e-4.
MAX_LOOKUP = 512
# A table of more cells than this takes no further parent, so that its keys fit 63 bits.
_MAX_SPAN = 1 << 48
_DIGIT = 11
_AHEAD = 24
Keys = NDArray[np.int64]


class Tables(NamedTuple):
    """What the kernels read. The levels of all the columns are numbered in one sequence.

    Attributes:
        firsts: each column's first level. ``owners`` gives each level's column.
        indicators: ``[row, level]`` is 1 where the row has the level.
        priors: for each level, and last for a whole configuration, the terms' pseudo-counts.
        lookups: from row ``starts[level]``, log Gamma(prior + count) / Gamma(prior) by count.
            It is negated for a whole configuration. ``bases`` holds log Gamma(prior).
        offsets: each term's log weight by node, with what it pays for estimating the margin.
        roots: each node's score without parents.
    """

    codes: Codes
    firsts: Ints
    owners: Ints
    indicators: NDArray[np.uint8]
    priors: Floats
    bases: Floats
    starts: Ints
    lookups: Floats
    offsets: Floats
    roots: Floats


class DirichletScore:
    """Scores families on ``codes[column, row]``, in which no cell is missing."""

    def __init__(self, codes: Codes) -> None:
        sizes, rows = codes.max(axis=1).astype(np.int32) + 1, codes.shape[1]
        firsts = np.concatenate([[0], sizes.cumsum()]).astype(np.int32)
        owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        # Padded to whole vectors.
        indicators = np.zeros((rows, -(-len(owners) // 64) * 64), np.uint8)
        np.put_along_axis(indicators, codes.T + firsts[:-1], 1, axis=1)
        counts = np.concatenate(list(map(np.bincount, codes)))
        margin = (counts + 1) / (rows + sizes[owners])
        centres = np.vstack([np.column_stack([1 / sizes[owners], margin]), [1, 1]])
        priors = (centres[:, :, None] * STRENGTHS).reshape(-1, TERMS)
        bases = log_gamma(priors)
        lengths = np.minimum(np.append(counts, rows), MAX_LOOKUP) + 1
        starts = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
        lookups = aligned(starts[-1], TERMS)
        _fill_lookups(priors, starts, lookups)

        def by_node(values: Floats) -> Floats:
            return np.add.reduceat(values, firsts[:-1])

        # The margin is estimated, so its terms pay for it: their fit of the node's counts is
        # replaced by the counts' marginal likelihood under Dirichlet(1).
        evidence = log_gamma(sizes) - log_gamma(sizes + rows) + by_node(log_gamma(counts + 1))
        offsets = np.full((len(sizes), TERMS), -math.log(TERMS))
        offsets[:, len(STRENGTHS) :] += (evidence - by_node(counts * np.log(margin)))[:, None]
        alone = by_node(log_gamma(priors[:-1] + counts[:, None]) - bases[:-1])
        alone = (alone + bases[-1] - log_gamma(priors[-1] + rows))[:, : len(STRENGTHS)]
        # Without parents, a quarter of the weight goes to an exactly uniform node. Else a parent
        # would win on an evenly filled column, by spreading it over strata that are each near even.
        terms = [
            np.logaddexp.reduce(alone, axis=1) - math.log(len(STRENGTHS)),
            -rows * np.log(sizes),
        ]
        roots = np.logaddexp.reduce([*terms, evidence, evidence]) - math.log(4)
        self._tables = Tables(
            codes, firsts, owners, indicators, priors, bases, starts, lookups, offsets, roots
        )
        #: Each node's score without parents.
        self.roots = roots
        #: About how many nanoseconds `neighbours` takes for a family.
        self.cost = rows * (10 + len(owners) // 8) + 100 * len(owners)

    def neighbours(self, children: Ints, parents: Codes, floors: Floats | None = None) -> Floats:
        """For each family, by column: its score with that column added or taken away.

        Under the child's own column is the score of the family as it is. If that is under its
        floor, further parents get -inf.
        """
        scores = np.full((len(children), len(self._tables.codes)), -np.inf)
        scores[np.arange(len(children)), children] = -np.inf if floors is None else floors
        rows, levels = self._tables.indicators.shape
        keys, places = (
            np.empty((2, rows), np.int64),
            np.empty((5, max(rows, 1 << _DIGIT) + 1), np.int32),
        )
        counts, bytes_ = np.zeros((2, levels), np.int32), np.zeros(levels, np.uint8)
        sums = aligned(scores.shape[1] + 1, TERMS)
        _score_neighbours(
            self._tables, children, parents, keys, places, counts, bytes_, sums, scores
        )
        return scores


@kernel
def _fill_lookups(priors: Floats, starts: Ints, lookups: Floats) -> None:
    for level in range(len(priors)):
        sign = -1.0 if level == len(priors) - 1 else 1.0
        for half in range(0, TERMS, LANES):
            summed = full(0.0)
            for count in range(starts[level + 1] - starts[level]):
                store(lookups, (starts[level] + count, half), summed)
                summed += sign * log(load(priors, (level, half)) + count)


@kernel
def _score_neighbours(
    tables: Tables,
    children: Ints,
    parents: Codes,
    two_keys: Keys,
    places: Ints,
    counts: Ints,
    bytes_: NDArray[np.uint8],
    sums: Floats,
    scores: Floats,
) -> None:
    """``scores`` has each family's floor under its child, and else -inf."""
    columns, keys, cells = len(tables.codes), two_keys[0], two_keys[1]
    order, merged, spare, ends, starts = places[0], places[1], places[2], places[3], places[4]
    for family in range(len(children)):
        child = children[family]
        members = parents[family]
        while len(members) and members[-1] == columns:
            members = members[:-1]
        # A row's key spells its parents' levels and, last, the child's.
        span = size = tables.firsts[child + 1] - tables.firsts[child]
        for row in range(len(keys)):
            keys[row] = tables.codes[child, row]
        for parent in members:
            _add_digit(keys, tables.codes[parent], span)
            span *= tables.firsts[parent + 1] - tables.firsts[parent]
        _sort(keys, span, order, spare, starts)
        found = _find_cells(keys, order, cells, ends)
        # Taking a parent away merges cells. Last, none is taken: that scores the family itself.
        stride, floor = size, scores[family, child]
        for left_out in range(len(members) + 1):
            column, levels = child, 1
            if left_out < len(members):
                column = members[left_out]
                levels = tables.firsts[column + 1] - tables.firsts[column]
            for cell in range(found):
                key = cells[cell]
                keys[cell] = key // (stride * levels) * stride + key % stride
            _sort(keys[:found], span // levels, merged, spare, starts)
            _add_family(tables, child, keys[:found], merged, ends, sums)
            scores[family, column] = _mix(sums, 0, 1, tables.offsets[child])
            if len(members) == (column != child):
                scores[family, column] = tables.roots[child]
            stride *= levels
        if scores[family, child] >= floor and span < _MAX_SPAN:
            _add_candidates(tables, child, cells[:found], ends, order, bytes_, counts, sums)
            for column in range(columns):
                inside = column == child
                for parent in members:
                    inside |= parent == column
                if not inside:
                    scores[family, column] = _mix(sums, column, columns, tables.offsets[child])


@kernel
def _add_digit(keys: Keys, column: Codes, stride: int) -> None:
    for row in range(len(keys)):
        keys[row] += column[row] * stride


@kernel
def _sort(keys: Keys, span: int, order: Ints, spare: Ints, starts: Ints) -> None:
    """Fill ``order`` with the positions of the keys, which are under ``span``, lowest first."""
    for position in range(len(keys)):
        order[position] = position
    shift, mask = 0, (1 << _DIGIT) - 1
    while (span - 1) >> shift:
        for position in range(len(keys)):
            spare[position] = order[position]
        used = starts[: ((span - 1) >> shift) + 2]
        sort_by_digit(keys, shift, mask, spare[: len(keys)], used, order)
        shift += _DIGIT


@kernel
def _find_cells(keys: Keys, order: Ints, cells: Keys, ends: Ints) -> int:
    """List the distinct keys. Cell c has the rows ``order[ends[c] : ends[c + 1]]``."""
    found, last = 0, -1
    for position in range(len(keys)):
        key = keys[np.uint32(order[position])]
        if key != last:
            cells[found], ends[found], last = key, position, key
            found += 1
    ends[found] = len(keys)
    return found


@kernel
def _add_candidates(
    tables: Tables,
    child: int,
    cells: Keys,
    ends: Ints,
    order: Ints,
    bytes_: NDArray[np.uint8],
    counts: Ints,
    sums: Floats,
) -> None:
    """Sum the terms for every further parent at once. The last row of ``sums`` is common to all."""
    first, size = tables.firsts[child], tables.firsts[child + 1] - tables.firsts[child]
    whole, in_cell, in_stratum = len(tables.owners), counts[0], counts[1]
    _clear(sums, len(sums))
    opened = 0
    for cell in range(len(cells)):
        # Bytes are added 64 at a time, and hold up to 255 rows.
        for start in range(ends[cell], ends[cell + 1], 255):
            for position in range(start, min(start + 255, ends[cell + 1])):
                # A long table's rows are far apart in memory.
                coming = np.uint32(order[min(position + _AHEAD, ends[len(cells)] - 1)])
                prefetch(tables.indicators, (coming, 0))
                prefetch(tables.indicators, (coming, len(bytes_) - 1))
                row = tables.indicators[np.uint32(order[position])]
                for level in range(len(bytes_)):
                    bytes_[level] += row[level]
            for level in range(len(bytes_)):
                in_cell[level] += bytes_[level]
                in_stratum[level] += bytes_[level]
                bytes_[level] = 0
        _add_counts(tables, first + cells[cell] % size, in_cell, ends[cell + 1] - ends[cell], sums)
        if cell + 1 == len(cells) or cells[cell + 1] // size != cells[cell] // size:
            _add_counts(tables, whole, in_stratum, ends[cell + 1] - opened, sums)
            opened = ends[cell + 1]


@kernel
def _add_counts(tables: Tables, prior: int, counts: Ints, rows: int, sums: Floats) -> None:
    """Add each level's count, among ``rows`` rows, to its column's terms; then clear the counts."""
    start = tables.starts[prior]
    if rows == 1:  # No column splits a single row.
        _add_count(tables, prior, 1, sums, len(sums) - 1)
    elif start + rows < tables.starts[prior + 1]:
        for level in range(len(tables.owners)):
            _add_lookup(tables.lookups, start + counts[level], sums, tables.owners[level])
    else:
        for level in range(len(tables.owners)):
            _add_count(tables, prior, counts[level], sums, tables.owners[level])
    for level in range(len(counts)):
        counts[level] = 0


@kernel
def _add_count(tables: Tables, prior: int, count: int, sums: Floats, row: int) -> None:
    entry = tables.starts[prior] + count
    if entry < tables.starts[prior + 1]:
        _add_lookup(tables.lookups, entry, sums, row)
    else:
        sign = -1.0 if prior == len(tables.owners) else 1.0
        whole, logarithm, step = math.lgamma(count), math.log(count), 1 / count
        for half in range(0, TERMS, LANES):
            # log Gamma(count + a) - log Gamma(count), as a series in 1 / count.
            a = load(tables.priors, (prior, half))
            b, c = a * (a - 1), 2 * a - 1
            series = b / 12 - step * (c * (3 * b - 1) / 120 - step * b * (2 * b - 1) / 60)
            series = a * logarithm + step * b * (0.5 - step * (c / 12 - step * series))
            series += whole - load(tables.bases, (prior, half))
            store(sums, (row, half), load(sums, (row, half)) + sign * series)


@kernel
def _add_lookup(lookups: Floats, entry: int, sums: Floats, row: int) -> None:
    for half in range(0, TERMS, LANES):
        store(sums, (row, half), load(sums, (row, half)) + load(lookups, (entry, half)))


@kernel
def _clear(sums: Floats, rows: int) -> None:
    for row in range(rows):
        store(sums, (row, 0), 0.0)
        store(sums, (row, LANES), 0.0)


@kernel
def _add_family(
    tables: Tables, child: int, keys: Keys, order: Ints, ends: Ints, sums: Floats
) -> None:
    """Sum the terms of the table in which the cells with equal ``keys`` are merged."""
    first, size = tables.firsts[child], tables.firsts[child + 1] - tables.firsts[child]
    _clear(sums, 2)
    in_cell = in_stratum = 0
    for position in range(len(keys)):
        cell = order[position]
        following = keys[order[position + 1]] if position + 1 < len(keys) else -1
        in_cell += ends[cell + 1] - ends[cell]
        if following != keys[cell]:
            _add_count(tables, first + keys[cell] % size, in_cell, sums, 0)
            in_cell, in_stratum = 0, in_stratum + in_cell
        if following // size != keys[cell] // size:
            _add_count(tables, len(tables.owners), in_stratum, sums, 0)
            in_stratum = 0


@kernel
def _mix(sums: Floats, own: int, common: int, offsets: Floats) -> float:
    """The log of the mixture whose log terms are the sum of two rows and the offsets."""
    even = load(sums, (own, 0)) + load(sums, (common, 0)) + load(offsets, 0)
    margin = load(sums, (own, LANES)) + load(sums, (common, LANES)) + load(offsets, LANES)
    top = highest(maximum(even, margin))
    return float(top + math.log(total(exp(even - top) + exp(margin - top))))
