"""The hidden cells of rows in a network of any kinds of node: what they may be, and how likely.

A row's hidden cells fall into groups that are independent, given the rest. A cell that is alone in
its group is summed or integrated out. A larger group is drawn from the nodes, parents first, and
each draw is weighed by how well it explains the observed children (likelihood weighting).
"""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from permbn.networks.columns import hidden_cells
from permbn.networks.joint import Joint
from permbn.nodes.base import Values
from permbn.nodes.imputing import redraw_gaps
from permbn.nodes.number import REACH, NumberNode
from permbn.numerics.arrays import Floats, Matrix, Positions

#: For each row, the points on which a number is integrated, and the draws of a larger group.
POINTS, DRAWS = 129, 256
#: Weighted draws that are worth fewer independent ones than this are too few.
FEW = 10
#: Such a row gets more draws, of which the best start the chains of a Gibbs sampler.
MORE_DRAWS, CHAINS, SWEEPS = 4096, 16, 8
#: Around a peak that is narrower than their spacing, this many more are put, up to this often.
MORE_POINTS, ZOOMS = 48, 3
# The most values that are held at once.
_ROOM = 4_000_000


class Guess(NamedTuple):
    """What one node may be in some ``rows``, as ``values[draw, row]`` with log weights.

    Attributes:
        logs: their exponents sum to the probability of what the cell's group explains.
        picks: ``[chain, row]``: draws by those weights, the same for all cells of a group.
        size: by row, the hidden cells in that group.
    """

    node: int
    rows: Positions
    values: NDArray[Any]
    logs: Floats
    picks: Positions
    size: Positions

    @property
    def weights(self) -> Floats:
        return shares(self.logs)

    @property
    def poor(self) -> Matrix:
        """The rows whose draws are too few."""
        return np.asarray((self.size > 1) & ((self.weights**2).sum(axis=0) > 1 / FEW))


def shares(logs: Floats) -> Floats:
    """Weights of sum 1 along the first axis. They are equal if all are impossible."""
    return np.asarray(scipy.special.softmax(logs.clip(-1e300), axis=0))


class Groups:
    """The groups of some rows. A hidden cell counts if it is ``wanted``, or above one that counts.

    Attributes:
        parents: each node's, and none for one that is ``forced`` by an intervention.
        group: ``[node, row]``: the group of a hidden cell, or of an observed one's hidden parents.
        size: ``[node, row]``: the number of hidden cells in that group.
    """

    def __init__(
        self, joint: Joint, columns: Values, wanted: Matrix, forced: Collection[int] = ()
    ) -> None:
        self.joint, self.columns, gaps = joint, columns, hidden_cells(columns)
        self.parents = [() if node in forced else own for node, own in enumerate(joint.parents)]
        self.order = joint.dag.children_first()[::-1]
        counts, cells = wanted | ~gaps, np.arange(gaps.size).reshape(gaps.shape)
        links = [np.empty((2, 0), np.intp)]
        for node in reversed(self.order):
            for parent in self.parents[node]:
                counts[parent] |= counts[node]
                links.append(cells[[parent, node]][:, gaps[parent] & counts[node]])
        tails, heads = np.hstack(links)
        graph = scipy.sparse.coo_array((np.ones(len(tails)), (tails, heads)), (gaps.size,) * 2)
        self.hidden = gaps & counts
        self.group = scipy.sparse.csgraph.connected_components(graph, directed=False)[1][cells]
        self.size = np.bincount(self.group[self.hidden], minlength=gaps.size)[self.group]

    def around(self, cells: Matrix) -> Matrix:
        """All the cells in the groups of these."""
        return np.isin(self.group, self.group[cells])

    def integrate(self, node: int, rows: Positions, points: int) -> tuple[NDArray[Any], Floats]:
        """The values and log weights, ``[point, row]``, of a node that is alone in its group."""
        if not isinstance(own := self.joint.nodes[node], NumberNode):
            return self._at(node, rows, np.arange(self.joint.dag.sizes[node], dtype=np.int16))

        def evaluate(rows: Positions, places: Floats) -> Floats:
            given = [np.tile(self.columns[at][rows], len(places)) for at in self.parents[node]]
            values, prior = (part.reshape(places.shape) for part in own.at(given, places.ravel()))
            return np.array([places, values, prior + self._children(node, rows, values)])

        # Axis 0 has the places, the values there, and the log density.
        grid = evaluate(rows, np.linspace(-REACH, REACH, points)[:, None].repeat(len(rows), axis=1))
        for _ in range(ZOOMS):
            sharp, peaks = _sharp_peaks(grid[2])
            if not len(sharp):
                break
            low, high = grid[0, (peaks + np.array([[-3], [3]])).clip(0, grid.shape[1] - 1), sharp]
            # The other rows repeat their last point, which adds no width.
            more = grid[:, -1:].repeat(MORE_POINTS, axis=1)
            more[..., sharp] = evaluate(rows[sharp], np.linspace(low, high, MORE_POINTS))
            grid = np.hstack([grid, more])
            grid = np.take_along_axis(grid, grid[:1].argsort(axis=1, kind="stable"), axis=1)
        with np.errstate(divide="ignore"):
            values, logs = grid[1], grid[2] + np.log(np.gradient(grid[0], axis=0))
        if own.spike is None:
            return values, logs
        spike, chance = self._at(node, rows, np.array([own.spike[0]]))
        return np.vstack([values, spike]), np.vstack([logs, chance])

    def _at(self, node: int, rows: Positions, values: NDArray[Any]) -> tuple[NDArray[Any], Floats]:
        values = values[:, None].repeat(len(rows), axis=1)
        return values, self._density(node, rows, node, values) + self._children(node, rows, values)

    def _children(self, node: int, rows: Positions, values: NDArray[Any]) -> Floats:
        logs = np.zeros(values.shape)
        for child, parents in enumerate(self.parents):
            if node in parents:
                seen = self.group[child, rows] == self.group[node, rows]
                logs[:, seen] += self._density(child, rows[seen], node, values[:, seen])
        return logs

    def _density(self, child: int, rows: Positions, node: int, values: NDArray[Any]) -> Floats:
        """The child's log density, with ``values[point, row]`` in place of ``node``."""
        family = [
            values.ravel() if member == node else np.tile(self.columns[member][rows], len(values))
            for member in self.joint.dag.family(child)
        ]
        return self.joint.nodes[child].log_density(family).reshape(values.shape)

    def draw(
        self, cells: Matrix, draws: int, rng: np.random.Generator
    ) -> tuple[dict[int, NDArray[Any]], Floats, Positions]:
        """Draw the whole groups that make up ``cells``.

        Returns:
            By node, ``[draw, hidden row]``; the log weights ``[draw, group]``; and where those have
            the group of each ``[node, row]``.
        """
        groups, hidden = np.unique(self.group[cells]), cells & self.hidden
        places, ranks = groups.searchsorted(self.group), hidden.cumsum(axis=1) - 1
        drawn: dict[int, NDArray[Any]] = {}
        logs = np.full((draws, len(groups)), -np.log(draws))

        def values(node: int, rows: Positions) -> NDArray[Any]:
            own = np.tile(self.columns[node][rows], (draws, 1))
            if (gaps := hidden[node, rows]).any():
                own[:, gaps] = drawn[node][:, ranks[node, rows[gaps]]]
            return own.ravel()

        for node in self.order:
            own = self.joint.nodes[node]
            if len(rows := np.flatnonzero(hidden[node])):
                given = [values(parent, rows) for parent in self.parents[node]]
                drawn[node] = own.sample(given, draws * len(rows), rng).reshape(draws, -1)
            if len(rows := np.flatnonzero(cells[node] & ~hidden[node])):
                family = [values(member, rows) for member in self.joint.dag.family(node)]
                logs[:, places[node, rows]] += own.log_density(family).reshape(draws, -1)
        return drawn, logs, places

    def drawn(self, cells: Matrix, draws: int, rng: np.random.Generator) -> Iterator[Guess]:
        drawn, logs, places = self.draw(cells, draws, rng)
        picks = _picks(logs, rng)
        for node, values in drawn.items():
            rows = np.flatnonzero(cells[node] & self.hidden[node])
            at = places[node, rows]
            yield Guess(node, rows, values, logs[:, at], picks[:, at], self.size[node, rows])


def _sharp_peaks(logs: Floats) -> tuple[Positions, Positions]:
    """The rows in which ``logs[point, row]`` has a narrow peak, and the point of their highest.

    A peak that falls between two points may hold all the probability and yet look low.
    """
    logs = logs.clip(-1e300)
    left, middle, right = logs[:-2], logs[1:-1], logs[2:]
    sharp = (middle >= np.maximum(left, right)) & (2 * middle - left - right > 1)
    rows = np.flatnonzero(sharp.any(axis=0))
    return rows, 1 + np.where(sharp, middle, -np.inf)[:, rows].argmax(axis=0)


def _picks(logs: Floats, rng: np.random.Generator) -> Positions:
    """Draws by weight, without replacement."""
    return np.argsort(rng.gumbel(size=logs.shape) + logs, axis=0)[: -CHAINS - 1 : -1]


def _blocks(columns: Values, rows: Positions, draws: int) -> Iterator[tuple[Positions, Values]]:
    step = max(_ROOM // (draws * len(columns)), 1)
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        yield block, [column[block] for column in columns]


def guesses(
    joint: Joint, columns: Values, wanted: Matrix, rng: np.random.Generator, draws: int = DRAWS
) -> Iterator[Guess]:
    """A guess at every hidden cell that counts in the groups of the ``wanted`` cells."""
    for block, own in _blocks(columns, np.flatnonzero(wanted.any(axis=0)), draws):
        groups = Groups(joint, own, wanted[:, block])
        cells = groups.around(wanted[:, block])
        for node, alone in enumerate(cells & groups.hidden & (groups.size == 1)):
            if len(rows := np.flatnonzero(alone)):
                values, logs = groups.integrate(node, rows, POINTS)
                yield Guess(node, block[rows], values, logs, _picks(logs, rng), np.ones_like(rows))
        for guess in groups.drawn(cells & (groups.size > 1), draws, rng):
            yield guess._replace(rows=block[guess.rows])


def sound_guesses(
    joint: Joint, columns: Values, wanted: Matrix, rng: np.random.Generator
) -> Iterator[Guess]:
    """`guesses`, and then better ones for every hidden cell of the rows whose draws were too few.

    Those come from Gibbs samplers that start at the best draws. Their weights are only relative.
    """
    poor = np.zeros(wanted.shape[1], bool)
    for guess in guesses(joint, columns, wanted, rng):
        poor[guess.rows[guess.poor]] = True
        yield guess
    nodes, families = dict(enumerate(joint.nodes)), [*map(joint.dag.family, joint.dag.nodes)]
    for block, own in _blocks(columns, np.flatnonzero(poor), MORE_DRAWS):
        groups = Groups(joint, own, hidden := hidden_cells(own))
        chains, gaps = [np.tile(column, CHAINS) for column in own], {}
        for start in groups.drawn(groups.around(hidden), MORE_DRAWS, rng):
            gaps[start.node] = (np.arange(CHAINS)[:, None] * len(block) + start.rows).ravel()
            best = np.take_along_axis(start.values, start.picks, axis=0)
            chains[start.node][gaps[start.node]] = best.ravel()
        sweeps = []
        for _ in range(SWEEPS):
            redraw_gaps(nodes, families, chains, gaps, rng)
            sweeps.append({node: chains[node][at].reshape(CHAINS, -1) for node, at in gaps.items()})
        for node in gaps:
            values = np.vstack([sweep[node] for sweep in sweeps[: SWEEPS // 2 - 1 : -1]])
            rows, first = block[hidden[node]], np.zeros((1, values.shape[1]), np.intp)
            yield Guess(node, rows, values, np.zeros(values.shape), first, np.ones_like(rows))
