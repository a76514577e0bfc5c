"""Quick estimates of what a parent adds to a family's evidence, from the products of terms alone.

They take every outcome as normal, a label's contrasts too, and let each parent bend by itself.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from permbn.nodes.features import Features
from permbn.nodes.likelihoods.layout import CURVED, GRAM, LEVELS, OUTCOME
from permbn.nodes.likelihoods.logistic import MAX_WEIGHTS, SIDEWAYS
from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import LANES, Lanes, aligned, full, lane, load, log, maximum, store, total

#: The parts of a family's evidence: a number on each of its scales, and a logistic regression.
PARTS = 3
# The prior variance of a weight in a number's regression, and times its levels in a label's.
_NUMBER_WIDTH, _LABEL_WIDTH = 0.04, 0.5
# That variance grows by this multiple of what each parent explains, in units of the noise.
_GROWTH = 15
# So many terms of a parent are taken together. Past them, the cost would grow with their cube.
_TOGETHER = 16


class Products(NamedTuple):
    """The centred products of the terms of every mean, with each other and with some outcomes.

    Attributes:
        nodes: by node, its first term, its first curved one and the one after its last; its first
            outcome; and the most terms of its logistic regression, or 0 for a number.
        widths: ``[node, curved, outcome]``, which is 0 past its own outcomes.
        shares: by label, its contrasts over those that fit in the lanes.
    """

    gram: Floats
    cross: Floats
    nodes: Ints
    widths: Floats
    shares: Floats
    rows: float


class Estimates:
    """A node that is fitted on only some rows has the products over those, if they are kept."""

    def __init__(self, features: Features) -> None:
        count = len(features.codes)
        self._features, self._terms = features, features.design(range(count), 1, curved=True)[1:]
        self._sizes = features.sizes
        self._whole = self._products(features.gram, range(count))
        grams, own = features.layout.grams, features.layout.targets[:, GRAM]
        self._own = {
            v: self._products(grams[own[v]], [v]) for v in np.flatnonzero(own > 0).tolist()
        }

    def gains(self, children: Ints, parents: Codes) -> Floats:
        """``[family, column, part]``: the change in evidence if that column is added or removed."""
        gains = self._gains(self._whole, children, parents)
        for child in self._own.keys() & children.tolist():
            own, parts = children == child, slice(2 if child in self._features.spikes else PARTS)
            gains[own, :, parts] = self._gains(self._own[child], children[own], parents[own])[
                ..., parts
            ]
        return gains

    def _gains(self, products: Products, children: Ints, parents: Codes) -> Floats:
        depth = int(self._sizes[parents].sum(axis=1).max()) + _TOGETHER
        gains = np.zeros((len(children), len(products.nodes), LANES))
        room = aligned(depth, products.gram.shape[1]), aligned(depth, LANES)
        _fill_gains(products, children, parents, *room, gains)
        return gains[..., :PARTS]

    def _products(self, gram: Floats, children: Iterable[int]) -> Products:
        features, terms, count = self._features, self._terms, len(self._features.codes)
        nodes, widths = np.zeros((count, 5), np.int32), np.zeros((count, 2, LANES))
        nodes[:, 2], shares = self._sizes[:-1].cumsum(), np.ones(count)
        nodes[1:, 0], nodes[:, 1] = nodes[:-1, 2], nodes[:, 2] - features.counts[:-1, CURVED]
        centred = gram[:, terms] - np.outer(gram[0], gram[0, terms] / gram[0, 0])
        outcomes: list[Floats] = []
        for node in children:
            outcome, levels = features.layout.targets[node, [OUTCOME, LEVELS]].tolist()
            first, nodes[node, 3] = nodes[node, 0], len(outcomes)
            if outcome:
                widths[node, :, :2] = _NUMBER_WIDTH
                outcomes += [centred[k] / max(gram[k, k], 1) ** 0.5 for k in (outcome, outcome + 1)]
            if outcome and levels:
                spike = features.labels(node) - features.labels(node).mean()
                widths[node, :, 2] = _LABEL_WIDTH / 2
                own = features.layout.matrix[:, : len(spike)] @ spike
                outcomes.append(own[terms] / np.linalg.norm(spike))
            elif levels:
                # The contrasts, made independent and of length 1.
                size = min(levels - 1, LANES)
                own = centred[terms[first : first + size]]
                root = np.linalg.cholesky(own[:, first : first + size] + 1e-3 * np.eye(size))
                outcomes.extend(np.linalg.solve(root, own))
                widths[node, :, :size] = _LABEL_WIDTH / levels
                widths[node, 0, 1:] *= SIDEWAYS**2 if node in features.ordered else 1
                nodes[node, 4], shares[node] = MAX_WEIGHTS // (levels - 1), (levels - 1) / size
        cross = np.column_stack([*outcomes, np.zeros((len(terms), LANES))])
        square = np.pad(centred[terms], ((0, 0), (0, LANES + -len(terms) % LANES)))
        square, cross = np.ascontiguousarray(square), np.ascontiguousarray(cross)
        return Products(square, cross, nodes, widths, shares, float(gram[0, 0]))


@kernel
def _fill_gains(
    products: Products, children: Ints, parents: Codes, basis: Floats, loads: Floats, gains: Floats
) -> None:
    nodes = products.nodes
    for family in range(len(children)):
        child, size = children[family], 0
        for parent in parents[family]:
            size += parent < len(nodes)
        # First no parent is left out. Then each is, and those before it stay in the basis.
        for out in range(size, -1, -1):
            depth, left = 0, full(1.0)
            for slot in range(size):
                parent = parents[family, slot]
                for term in range(nodes[parent, 0], nodes[parent, 2] * (slot != out)):
                    if out == size:
                        unit = _extend(products, child, term, depth, basis, loads)[1]
                        _project(products, term, depth, unit, 0, len(products.cross), basis)
                    elif slot > out:  # Only the family's own terms are still to be added.
                        unit = _extend(products, child, term, depth, basis, loads)[1]
                        for other in parents[family, out:size]:
                            start, stop = nodes[other, 0], nodes[other, 2]
                            _project(products, term, depth, unit, start, stop, basis)
                    left -= load(loads, (depth, 0)) * load(loads, (depth, 0))
                    depth += 1
            left = maximum(left, 1e-9)
            growth = 1 + _GROWTH * (1 - left) / left / (size + (out == size))
            first = 0 if out == size else parents[family, out]
            for column in range(first, len(nodes) if out == size else first + 1):
                gain = _gain(products, child, column, depth, left, growth, basis, loads)
                store(gains, (family, column, 0), gain * (1 if out == size else -1))
        store(gains, (family, child, 0), 0.0)


@kernel
def _extend(
    products: Products, child: int, term: int, depth: int, basis: Floats, loads: Floats
) -> tuple[float, float]:
    """Add what the basis leaves of a term to it. Returns its sum of squares, and 1 over its length.

    ``basis`` gets its products with a lane of terms from this one on, and ``loads`` those with the
    child's outcomes.
    """
    own = load(products.cross, (term, products.nodes[child, 3]))
    rest = load(products.gram, (term, term))
    for k in range(depth):
        own -= basis[k, term] * load(loads, (k, 0))
        rest -= basis[k, term] * load(basis, (k, term))
    squares = max(lane(rest, 0), 0.0)
    unit = 1 / math.sqrt(squares + 1e-3)
    store(loads, (depth, 0), own * unit)
    store(basis, (depth, term), rest * unit)
    return squares, unit


@kernel
def _project(
    products: Products, term: int, depth: int, unit: float, start: int, stop: int, basis: Floats
) -> None:
    """After `_extend`, fill in the products with further terms."""
    for i in range(start, stop, LANES):
        rest = load(products.gram, (term, i))
        for k in range(depth):
            rest -= basis[k, term] * load(basis, (k, i))
        store(basis, (depth, i), rest * unit)


@kernel
def _gain(
    products: Products,
    child: int,
    column: int,
    depth: int,
    left: Lanes,
    growth: Lanes,
    basis: Floats,
    loads: Floats,
) -> Lanes:
    """The log Bayes factor of a column's straight terms and its first few curved ones."""
    nodes, half = products.nodes, max(products.rows - depth, products.rows / 2) / 2
    first, curved, stop, most = (
        nodes[column, 0],
        nodes[column, 1],
        nodes[column, 2],
        nodes[child, 4],
    )
    if most and depth + stop - first >= most:
        stop = curved
    best = free = bent = full(0.0)
    for term in range(first, stop):
        at = depth + (term - first) % _TOGETHER
        squares, unit = _extend(products, child, term, at, basis, loads)
        _project(products, term, at, unit, term + LANES, min(term + _TOGETHER, stop), basis)
        before, left = (
            left,
            maximum(left - load(loads, (at, 0)) * load(loads, (at, 0)), left * 1e-6),
        )
        fit = half * log(before / left)
        size = squares * growth * load(products.widths, (child, int(term >= curved), 0))
        free += fit * size / (1 + size) - log(1 + size) / 2
        size *= 0.01 if term >= curved else 1.0
        bent += fit * size / (1 + size) - log(1 + size) / 2
        now = full(total(free) * products.shares[child]) if most else maximum(free, bent)
        best = now if term < curved else maximum(best, now)
    return best
