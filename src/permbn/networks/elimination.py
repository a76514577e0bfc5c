"""Exact inference in tables: a query, and the probability and expected counts of rows with gaps.

All three sum a row's hidden nodes out, in an order that is found once for the network. A row for
which that order is costly gets an order of its own, and one that underflows is redone in logs.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.networks.buckets import AXES, LANES, NONE, Families, Task, Workspace, sum_out, workspace
from permbn.networks.dag import Dag, Tables
from permbn.numerics.arrays import Codes, Floats, Positions

#: The most cells that one bucket may span, and that a row's messages may hold: 400 MB.
MAX_CELLS = 50_000_000
#: A smaller product is computed again in logarithms. In a larger one, underflow is negligible.
TINY = 1e-280
# Rows per compiled call, which cannot be interrupted.
_BLOCK = 1_000
_NO_WEIGHTS = np.empty(0)


class Engine:
    """Sums hidden nodes out of one network's tables. ``codes`` are ``[node, row]``.

    Rows whose buckets span over ``max_work`` cells in all are refused. A probability under
    ``least`` is raised to that.
    """

    def __init__(
        self, dag: Dag, tables: Tables, max_work: float = math.inf, least: float = 0
    ) -> None:
        self._dag, self._tables, self._allowance = dag, tables, max_work
        self._families, order = _prepare(dag)
        # The first parent varies fastest: in a classifier that is the target.
        self._flat = np.concatenate([table.ravel("F") for table in tables]).clip(least)
        with np.errstate(divide="ignore"):
            self._logs = np.log(np.append(self._flat, np.ones(LANES)))
        quick = quick_cells(len(self._flat))
        self._task = Task(*order, np.ones(len(tables), bool), NONE, float(quick), quick, TINY)

    def log_joint(self, codes: Codes, target: int = NONE) -> Floats:
        """log P(row, target = level) by row and level; one column without a target."""
        return self._run(self._task._replace(target=target), codes.T)[0]

    def expected_counts(self, codes: Codes, weights: Floats) -> tuple[Tables, float]:
        """The weight expected in each cell of the tables, and the rows' log likelihood."""
        scores, counts = self._run(self._task, codes.T, weights)
        parts = zip(np.split(counts, self._families.starts[1:-1]), self._tables, strict=True)
        tables = [part.reshape(table.shape, order="F") for part, table in parts]
        return tables, float(weights @ scores[:, 0])

    def distribution(
        self, target: int, seen: dict[int, int], forced: dict[int, int]
    ) -> Floats | None:
        """P(target | seen, do(forced)), or ``None`` if the evidence is impossible."""
        row = np.full((1, len(self._tables)), MISSING, np.int16)
        used = np.ones(len(self._tables), bool)
        for node, level in (seen | forced).items():
            row[0, node], used[node] = level, node not in forced
        known = row[0, target]
        task = self._task._replace(used=used, target=target if known == MISSING else NONE)
        # With no floor, a level of probability zero does not force logarithms.
        for floor in (0.0, math.inf):
            logs = self._run(task._replace(floor=floor), row, relative=True)[0][0]
            if (top := logs.max()) >= math.log(TINY):
                break
        if top == -math.inf:
            return None
        if known != MISSING:
            return np.asarray(np.arange(self._dag.sizes[target]) == known, float)
        weights = np.exp(logs - top)
        return np.asarray(weights / weights.sum())

    def _run(
        self, task: Task, rows: Codes, weights: Floats = _NO_WEIGHTS, *, relative: bool = False
    ) -> tuple[Floats, Floats]:
        """The rows' scores and flat counts. ``relative`` scores may all be off by one constant."""
        families, rows, row = self._families, np.ascontiguousarray(rows), 0
        space = workspace(families.sizes, self._flat, self._logs, task.room, len(weights) > 0)
        levels = 1 if task.target == NONE else families.sizes[task.target]
        scores, counts = np.zeros((len(rows), levels + LANES)), space.shares[: len(self._flat)]
        while row < len(rows):
            part = slice(row, row + _BLOCK)
            done, cells = sum_out(families, task, space, rows[part], weights[part], scores[part])
            row, self._allowance = row + done, self._allowance - cells
            if self._allowance < 0:
                raise InputError("With so many missing cells, summing them out would take long.")
            if done < len(rows[part]):
                one, row = slice(row, row + 1), row + 1
                own = self._own_order(task, space, relative)
                scores[one, :levels], more = self._run(own, rows[one], weights[one])
                counts += more
        return scores[:, :levels], counts

    def _own_order(self, task: Task, space: Workspace, relative: bool) -> Task:
        """The task for the one row that ``space`` has observed."""
        hidden = set(np.flatnonzero(space.levels[: len(self._tables)] == MISSING).tolist())
        needed = np.flatnonzero(space.needed).tolist()
        scopes = {node: hidden.intersection(self._dag.family(node)) for node in needed}
        if relative:
            # The other tables scale all levels alike, and without a zero rule none out.
            with_zeros = [node for node in scopes if not self._tables[node].all()]
            scopes = _linked(scopes, {task.target}, with_zeros)
        for fill in (False, True):  # Weighing new edges takes longer than a small job itself.
            order, spans = elimination_order(scopes.values(), self._dag.sizes, task.target, fill)
            if sum(spans) < 500_000:
                break
        room = sum(span / self._dag.sizes[node] for node, span in zip(order, spans, strict=True))
        if max([room, *spans]) > MAX_CELLS:
            raise InputError(
                f"Summing out {len(order):,} unknown values is too large a job to do exactly: it "
                f"needs a table of over {MAX_CELLS:,} cells. Leave out some evidence, or the "
                "emptiest rows or columns, or use a graph with fewer edges."
            )
        used = np.zeros(len(self._tables), bool)
        used[[*scopes]] = True
        return Task(
            *_ranked(order, len(used)), used, task.target, math.inf, round(room), task.floor
        )


def quick_cells(entries: int) -> int:
    """A row that spans more gets an order of its own. In a tree, none spans over ``entries``."""
    return max(200_000, entries)


def _linked(scopes: dict[int, set[int]], nodes: set[int], tables: list[int]) -> dict[int, set[int]]:
    """The scopes that are joined to these nodes or tables by hidden nodes."""
    found = {table: scopes[table] for table in tables}
    while True:
        nodes = nodes.union(*found.values())
        more = {table: own for table, own in scopes.items() if table not in found and own & nodes}
        if not more:
            return found
        found |= more


@lru_cache(maxsize=8)
def _prepare(dag: Dag) -> tuple[Families, tuple[Positions, Positions]]:
    families = [dag.family(node) for node in dag.nodes]
    shapes = [dag.shape(node) for node in dag.nodes]
    layout = Families(
        np.array(dag.sizes),
        np.array(dag.children_first()),
        np.cumsum([0, *map(math.prod, shapes)]),
        np.cumsum([0, *map(len, families)]),
        np.array([member for family in families for member in family]),
        np.array([math.prod(shape[:axis]) for shape in shapes for axis in range(len(shape))]),
    )
    return layout, _ranked(elimination_order(families, dag.sizes)[0], len(families))


def _ranked(order: list[int], nodes: int) -> tuple[Positions, Positions]:
    ranks = np.zeros(nodes, np.intp)
    ranks[order] = range(len(order))
    return np.array(order, np.intp), ranks


def elimination_order(
    scopes: Iterable[Iterable[int]], sizes: Sequence[int], kept: int = NONE, fill: bool = True
) -> tuple[list[int], list[float]]:
    """The nodes but ``kept`` by weighted min-fill, and the cells that each one's bucket spans.

    Summing a node out joins its neighbours. Next is always the node whose new edges weigh least,
    where an edge weighs the product of its ends' sizes. Without ``fill``, it is the node with the
    smallest bucket.
    """
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        for node in scope:
            neighbours.setdefault(node, set()).update(set(scope) - {node})

    def new_edges(node: int) -> list[tuple[int, int]]:
        return [(a, b) for a, b in combinations(neighbours[node], 2) if b not in neighbours[a]]

    def cost(node: int) -> tuple[float, float]:
        if len(neighbours[node]) >= AXES:
            return math.inf, math.inf
        span = sizes[node] * math.prod([sizes[other] for other in neighbours[node]])
        return sum(sizes[a] * sizes[b] for a, b in new_edges(node)) if fill else 0, span

    costs = {node: cost(node) for node in sorted(neighbours) if node != kept}
    order, spans = [], []
    while costs:
        node = min(costs, key=costs.__getitem__)
        order.append(node)
        spans.append(costs.pop(node)[1])
        # Past this size no order is of use, and the edges of a dense graph would grow without end.
        if spans[-1] < math.inf:
            changed = set(neighbours[node])
            for a, b in new_edges(node):
                neighbours[a].add(b)
                neighbours[b].add(a)
                changed |= neighbours[a] & neighbours[b] if fill else set()
            for other in neighbours[node]:
                neighbours[other].remove(node)
            costs |= {other: cost(other) for other in changed if other in costs}
    return order, spans
