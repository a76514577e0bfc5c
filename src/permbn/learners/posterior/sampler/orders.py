"""A Markov chain over orders of the nodes (Friedman and Koller, 2003).

Given an order, a node's weight is the sum over its listed families whose parents all precede it.
A move takes one node out, and puts it back at a position drawn from its exact conditional.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.numerics.arrays import Codes, Floats, Ints, Matrix
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import State, advance, uniform

MAX_PARENTS = 8
#: A sum stops at terms this many nats under its first.
CUTOFF = 8
#: Up to this many nodes, a set of them fits in a word, a bit for each.
WORD = 64
_STEPS = 128
_DECAY = np.append(np.exp(-np.arange(CUTOFF * _STEPS) / _STEPS), 0.0)


class Runs(NamedTuple):
    """Families in runs that share a child, best first. Run r is ``starts[r] : starts[r + 1]``.

    A row of ``parents`` is padded with the number of nodes, whose position is always -1.
    ``masks`` has the same parents as bits.
    """

    starts: Ints
    scores: Floats
    parents: Codes
    masks: NDArray[np.int64]


class Order(NamedTuple):
    """The nodes in order, and by node its position and the bits of those ahead of it."""

    nodes: Ints
    positions: Ints
    ahead: NDArray[np.int64]


class Lists(NamedTuple):
    """The listed families: one run for each node, and again for each pair of parent and child.

    Attributes:
        firsts: the runs of ``by_parent`` that hold node v are ``firsts[v] : firsts[v + 1]``.
        children: the child of each of those runs.
    """

    by_child: Runs
    by_parent: Runs
    firsts: Ints
    children: Ints


# Unsigned indices, here and below, spare numba its check for negative ones.
@kernel
def decay(gap: float) -> float:
    """exp(-gap) within 0.4%, and 0 past the cut-off. A look-up is far quicker than exp."""
    return float(_DECAY[np.uint32(min(gap, CUTOFF) * _STEPS + 0.5)])


@kernel
def latest(parents: Codes, family: int | np.uint32, positions: Ints) -> int:
    """The position of the family's last parent."""
    last = -1
    for slot in range(MAX_PARENTS):
        parent = np.uint16(parents[np.uint32(family), slot])
        if slot == 4 and parent == len(positions) - 1:  # Few families have a fifth parent.
            break
        last = max(last, positions[parent])
    return last


@kernel
def bit(node: int) -> int:
    return 1 << (node & WORD - 1)


@kernel
def _fits(runs: Runs, family: int | np.uint32, positions: Ints, limit: int, ahead: int) -> bool:
    """Whether the parents lie before ``limit``, where the nodes ``ahead`` are."""
    if len(positions) > WORD + 1:
        return latest(runs.parents, family, positions) < limit
    return not runs.masks[np.uint32(family)] & ~ahead


@kernel
def _sum(
    runs: Runs, run: int, positions: Ints, limit: int, ahead: int, floor: float
) -> tuple[float, float]:
    """The top score of a run's families that fit, over ``floor``; and their sum relative to it."""
    first, end = np.uint32(runs.starts[run]), np.uint32(runs.starts[run + 1])
    while first < end and runs.scores[first] > floor:
        if _fits(runs, first, positions, limit, ahead):
            top, total = runs.scores[first], 0.0
            floor = max(floor, top - CUTOFF)
            while first < end and runs.scores[first] > floor:
                fits = _fits(runs, first, positions, limit, ahead)
                total += decay(top - runs.scores[first]) * fits
                first += np.uint32(1)
            return top, total
        first += np.uint32(1)
    return -np.inf, 0.0


@kernel
def _log_weight(runs: Runs, node: int, positions: Ints, ahead: int) -> float:
    top, total = _sum(runs, node, positions, positions[node], ahead, -np.inf)
    return top + math.log(total)


@kernel
def walk(
    lists: Lists,
    before: Matrix,
    order: Order,
    heat: Floats,
    seed: State,
    drawn: Ints,
    weights: Floats,
    room: Floats,
) -> None:
    """Move every node once at each temperature of ``heat``. ``before[a, b]`` keeps a ahead of b.

    Fills ``drawn[sweep, draw, node]`` with the families of graphs drawn after each sweep, and
    ``weights`` with the nodes' last log weights. Of the order, only the nodes need be filled in.
    ``room`` has three rows of zeros.
    """
    nodes, positions, passed = len(order.nodes), order.positions, 0
    positions[nodes] = -1
    for place in range(nodes):
        node = order.nodes[place]
        positions[node], order.ahead[node], passed = place, passed, passed | bit(node)
    gains, tops, odds = room[0], room[1], room[2]
    _weigh(lists.by_child, order, weights)
    for sweep in range(len(heat)):
        for node in range(nodes):
            _take_out(lists, node, order, weights, gains)
            _shift(order, node, nodes - 1)
            _weigh_by_place(lists.by_child, node, positions, tops, odds)
            seed = advance(seed)
            place = _draw_place(before, order.nodes, tops, gains, odds, heat[sweep], uniform(seed))
            _shift(order, node, place)
            weights[node] = tops[place]
            for run in range(lists.firsts[node], lists.firsts[node + 1]):
                child = lists.children[run]
                weights[child] += gains[child] * (positions[child] > place)
                gains[child] = 0.0
        _weigh(lists.by_child, order, weights)  # Afresh, so that no rounding builds up.
        for draw in range(drawn.shape[1]):
            for node in range(nodes):
                seed = advance(seed)
                drawn[sweep, draw, node] = _draw_family(
                    lists.by_child, node, order, weights[node], uniform(seed)
                )


@kernel
def _weigh(runs: Runs, order: Order, weights: Floats) -> None:
    for node in range(len(weights)):
        weights[node] = _log_weight(runs, node, order.positions, order.ahead[node])


@kernel
def _take_out(lists: Lists, node: int, order: Order, weights: Floats, gains: Floats) -> None:
    """Weigh the others without the node, and find what each ``gains`` from having it ahead."""
    positions, place = order.positions, order.positions[node]
    for run in range(lists.firsts[node], lists.firsts[node + 1]):
        child = lists.children[run]
        limit, weight, ahead = positions[child], weights[child], order.ahead[child] | bit(node)
        positions[node] = -1
        top, total = _sum(lists.by_parent, run, positions, limit, ahead, weight - CUTOFF)
        if not total:
            continue
        lead = max(top - weight, 0.0)
        share = total * decay(max(weight - top, 0.0))
        if place > limit:
            gains[child] = lead + math.log(decay(lead) + share)
        elif share < 0.5:
            gains[child] = -math.log(1 - share)
        else:  # Subtracting most of a sum would leave only its rounding.
            positions[node] = limit
            gains[child] = weight - _log_weight(lists.by_child, child, positions, ahead ^ bit(node))
        weights[child] -= gains[child] * (place < limit)
    positions[node] = place


@kernel
def _shift(order: Order, node: int, place: int) -> None:
    nodes, positions, ahead = order
    step, own = 1 if place > positions[node] else -1, ahead[node]
    for at in range(positions[node], place, step):
        other = nodes[at] = nodes[at + step]
        positions[other], own = at, own ^ bit(other)
        ahead[other] ^= bit(node)
    nodes[place], positions[node], ahead[node] = node, place, own


@kernel
def _weigh_by_place(runs: Runs, node: int, positions: Ints, tops: Floats, sums: Floats) -> None:
    """Fill ``tops`` with the node's log weight at each place."""
    for place in range(len(tops)):
        tops[place], sums[place] = -np.inf, 0.0
    for family in range(np.uint32(runs.starts[node]), np.uint32(runs.starts[node + 1])):
        first = np.uint32(latest(runs.parents, family, positions) + 1)
        top = tops[first] = max(tops[first], runs.scores[family])
        sums[first] += decay(top - runs.scores[family])
    top, total, weight = -np.inf, 0.0, -np.inf
    for place in range(len(tops)):
        if tops[place] > top - CUTOFF:
            highest = max(top, tops[place])
            total = total * decay(highest - top) + sums[place] * decay(highest - tops[place])
            top, weight = highest, highest + math.log(total)
        tops[place] = weight


@kernel
def _draw_place(
    before: Matrix,
    order: Ints,
    own: Floats,
    gains: Floats,
    odds: Floats,
    heat: float,
    quantile: float,
) -> int:
    """A place for the last node of the order."""
    node, low, high = order[-1], 0, len(order) - 1
    gained = 0.0
    for place in range(len(order) - 1, -1, -1):
        gained += gains[order[place]]
        odds[place] = own[place] + gained
        high = place if before[node, order[place]] else high
        low = max(low, (place + 1) * before[order[place], node])
    top, total = -np.inf, 0.0
    for place in range(low, high + 1):
        top = max(top, odds[place])
    for place in range(low, high + 1):
        total = odds[place] = total + decay((top - odds[place]) * (1 / heat))
    while odds[low] <= quantile * total:
        low += 1
    return low


@kernel
def _draw_family(runs: Runs, node: int, order: Order, weight: float, quantile: float) -> int:
    best = -1
    for family in range(runs.starts[node], runs.starts[node + 1]):
        if _fits(runs, family, order.positions, order.positions[node], order.ahead[node]):
            best = family if best < 0 else best
            quantile -= decay(max(weight - runs.scores[family], 0.0))
            if quantile < 0:
                return family
            if runs.scores[family] < weight - CUTOFF:
                break
    return best
