"""The score of a labelled node given labelled parents: a mixture of Dirichlet priors.

Each configuration of the parents has its own distribution of the node, drawn from Dirichlet(a m).
The marginal likelihood is averaged over the `STRENGTHS` a, and over two centres m: uniform, and
the node's margin. Each of these sixteen terms is a sum of look-ups by count, in one vector lane.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import jit, kernel
from permbn.numerics.lanes import vectors
from permbn.numerics.sorting import sort_by_digit

STRENGTHS = 0.25 * 2.2 ** np.arange(8)
TERMS = 16
load, store, add = vectors(TERMS)
#: Larger counts are not looked up: Stirling's series is then within 1e-4.
MAX_LOOKUP = 512
# A table of more cells than this takes no further parent, so that its keys fit 63 bits.
_MAX_SPAN = 1 << 48
_DIGIT = 11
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
        bases = scipy.special.gammaln(priors)
        lengths = np.minimum(np.append(counts, rows), MAX_LOOKUP) + 1
        starts = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
        lookups = np.empty((starts[-1], TERMS))
        _fill_lookups(priors, starts, lookups)

        def by_node(values: Floats) -> Floats:
            return np.add.reduceat(values, firsts[:-1])

        # The margin is estimated, so its terms pay for it: their fit of the node's counts is
        # replaced by the counts' marginal likelihood under Dirichlet(1).
        evidence = (
            scipy.special.gammaln(sizes)
            - scipy.special.gammaln(sizes + rows)
            + by_node(scipy.special.gammaln(counts + 1))
        )
        offsets = np.full((len(sizes), TERMS), -math.log(TERMS))
        offsets[:, len(STRENGTHS) :] += (evidence - by_node(counts * np.log(margin)))[:, None]
        alone = by_node(scipy.special.gammaln(priors[:-1] + counts[:, None]) - bases[:-1])
        alone = (alone + bases[-1] - scipy.special.gammaln(priors[-1] + rows))[:, : len(STRENGTHS)]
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

    def neighbours(self, children: Ints, parents: Codes) -> Floats:
        """For each family, by column: its score with that column added or taken away.

        Under the child's own column is the score of the family as it is.
        """
        scores = np.empty((len(children), len(self._tables.codes)))
        _score_neighbours(self._tables, children, parents, scores)
        return scores


@kernel
def _fill_lookups(priors: Floats, starts: Ints, lookups: Floats) -> None:
    for level in range(len(priors)):
        sign = -1.0 if level == len(priors) - 1 else 1.0
        lookups[starts[level]] = 0.0
        for entry in range(starts[level] + 1, starts[level + 1]):
            for term in range(TERMS):
                step = math.log(priors[level, term] + (entry - starts[level] - 1))
                lookups[entry, term] = lookups[entry - 1, term] + sign * step


@jit()
def _score_neighbours(tables: Tables, children: Ints, parents: Codes, scores: Floats) -> None:
    columns, rows = tables.codes.shape
    keys, cells = np.empty(rows, np.int64), np.empty(rows, np.int64)
    order, spare = np.empty(rows, np.int32), np.empty(rows, np.int32)
    ends = np.empty(rows + 1, np.int32)
    starts = np.empty((1 << _DIGIT) + 1, np.int32)
    counts = np.zeros((2, tables.indicators.shape[1]), np.int32)
    bytes_ = np.zeros(tables.indicators.shape[1], np.uint8)
    sums = np.empty((columns + 1, TERMS))
    for family in range(len(children)):
        child = children[family]
        members = parents[family]
        while len(members) and members[-1] == columns:
            members = members[:-1]
        # A row's key spells its parents' levels and, last, the child's.
        span = size = tables.firsts[child + 1] - tables.firsts[child]
        keys[:] = 0
        _add_digit(keys, tables.codes[child], 1)
        for parent in members:
            _add_digit(keys, tables.codes[parent], span)
            span *= tables.firsts[parent + 1] - tables.firsts[parent]
        _sort(keys, span, order, spare, starts)
        found = _find_cells(keys, order, cells, ends)
        _add_candidates(tables, child, cells[:found], ends, order, bytes_, counts, sums)
        for column in range(columns):
            score = _mix(sums, column, columns, tables.offsets[child])
            scores[family, column] = score if span < _MAX_SPAN else -np.inf
        # Taking a parent away merges cells. Last, none is taken: that scores the family itself.
        stride = size
        for left_out in range(len(members) + 1):
            column, levels = child, 1
            if left_out < len(members):
                column = members[left_out]
                levels = tables.firsts[column + 1] - tables.firsts[column]
            for cell in range(found):
                key = cells[cell]
                keys[cell] = key // (stride * levels) * stride + key % stride
            _sort(keys[:found], span // levels, order, spare, starts)
            _add_family(tables, child, keys[:found], order, ends, sums)
            scores[family, column] = _mix(sums, 0, 1, tables.offsets[child])
            if len(members) == (column != child):
                scores[family, column] = tables.roots[child]
            stride *= levels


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
    sums[:] = 0.0
    opened = 0
    for cell in range(len(cells)):
        # Bytes are added 64 at a time, and hold up to 255 rows.
        for start in range(ends[cell], ends[cell + 1], 255):
            for position in range(start, min(start + 255, ends[cell + 1])):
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
            at = tables.owners[level] * TERMS
            store(
                sums, at, add(load(sums, at), load(tables.lookups, (start + counts[level]) * TERMS))
            )
    else:
        for level in range(len(tables.owners)):
            _add_count(tables, prior, counts[level], sums, tables.owners[level])
    counts[:] = 0


@kernel
def _add_count(tables: Tables, prior: int, count: int, sums: Floats, row: int) -> None:
    entry, at = tables.starts[prior] + count, row * TERMS
    if entry < tables.starts[prior + 1]:
        store(sums, at, add(load(sums, at), load(tables.lookups, entry * TERMS)))
    else:
        sign = -1.0 if prior == len(tables.owners) else 1.0
        whole, log, step = math.lgamma(count), math.log(count), 1 / count
        for term in range(TERMS):
            # log Gamma(count + a) - log Gamma(count), as a series in 1 / count.
            a = tables.priors[prior, term]
            b, c = a * (a - 1), 2 * a - 1
            series = b / 12 - step * (c * (3 * b - 1) / 120 - step * b * (2 * b - 1) / 60)
            series = a * log + step * b * (0.5 - step * (c / 12 - step * series))
            sums[row, term] += sign * (whole + series - tables.bases[prior, term])


@kernel
def _add_family(
    tables: Tables, child: int, keys: Keys, order: Ints, ends: Ints, sums: Floats
) -> None:
    """Sum the terms of the table in which the cells with equal ``keys`` are merged."""
    first, size = tables.firsts[child], tables.firsts[child + 1] - tables.firsts[child]
    sums[:2] = 0.0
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
    top, total = -np.inf, 0.0
    for term in range(TERMS):
        top = max(top, sums[own, term] + sums[common, term] + offsets[term])
    for term in range(TERMS):
        gap = sums[own, term] + sums[common, term] + offsets[term] - top
        total += math.exp(gap) if gap > -20 else 0.0
    return top + math.log(total)
