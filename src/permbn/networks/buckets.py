"""The compiled core of `elimination.py`: bucket elimination, one row at a time.

A row's observed cells pick a part of each table, a factor over its hidden nodes. The factor waits
in the bucket of whichever of them is summed out first. Summing a node out multiplies its bucket
into a message, which is one more factor. A factor with nothing left to sum joins the row's score.

Factor ``node`` is that node's table, and factor ``nodes + node`` is its message.
"""

import math
from typing import NamedTuple

import numpy as np

from permbn.data.encoding import MISSING
from permbn.numerics.arrays import Codes, Floats, Matrix, Positions
from permbn.numerics.compiled import kernel

#: No factor, or no target.
NONE = -1
#: In place of a row's work: it would pass the budget, or its product fell under the floor.
TOO_LARGE, UNDERFLOW = -1, -2
#: A hidden node has two levels or more, so no factor that fits in memory has this many axes.
AXES = 32


class Families(NamedTuple):
    """Where the tables lie in one flat array. ``bounds[node]:bounds[node + 1]`` is a family."""

    sizes: Positions
    children_first: Positions
    starts: Positions
    bounds: Positions
    members: Positions
    strides: Positions


class Task(NamedTuple):
    """What to do with each row."""

    order: Positions  # The nodes, in the order in which they are summed out.
    ranks: Positions  # Each node's place in that order.
    used: Matrix  # The tables that count.
    target: int  # The node that is hidden in every row and never summed out, or NONE.
    budget: float  # The most cells that a row's buckets may span.
    floor: float  # The least product that is trusted.
    in_logs: bool


class Workspace(NamedTuple):
    """Scratch arrays. ``values`` begins with the tables, or their logarithms if ``in_logs``."""

    values: Floats
    shares: Floats  # Beside each value, the rows expected in its cell.
    levels: Positions  # By node: its level in this row, or MISSING.
    needed: Matrix
    first: Positions  # By node: the first factor in its bucket.
    following: Positions  # By factor: the next one in its bucket.
    offsets: Positions  # By factor: where its values begin.
    widths: Positions  # By factor: the number of its axes.
    scopes: Positions  # By factor and axis: the node.
    strides: Positions  # By factor and axis.
    cursors: Positions  # By operand of one bucket: where its current cell is.
    steps: Positions  # By operand and axis of one bucket.
    digits: Positions  # By axis of one bucket: the current level.
    terms: Floats


def workspace(families: Families, tables: Floats, room: int, *, counting: bool) -> Workspace:
    """Scratch arrays with ``room`` for messages. Memory that is never touched costs nothing."""
    nodes, values = len(families.sizes), np.empty(len(tables) + room)
    values[: len(tables)] = tables
    levels, first, following, offsets, widths, cursors = np.empty((6, 2 * nodes + 1), np.intp)
    scopes, strides, steps = np.empty((3, 2 * nodes + 1, AXES), np.intp)
    return Workspace(
        values,
        np.zeros(len(values) * counting),
        levels,
        np.empty(nodes, bool),
        first,
        following,
        offsets,
        widths,
        scopes,
        strides,
        cursors,
        steps,
        np.empty(AXES, np.intp),
        np.empty(families.sizes.max()),
    )


@kernel
def sum_out(
    families: Families,
    task: Task,
    space: Workspace,
    logs: Floats,
    rows: Codes,
    weights: Floats,
    scores: Floats,
    work: Positions,
) -> None:
    """Set ``scores[row, level]`` to log P(row, target = level), and ``work[row]`` to its cells.

    With ``weights``, each row's expected counts are added to ``space.shares`` that many times.
    """
    for row in range(len(rows)):
        scores[row] = 0.0
        observe(families, task, space, rows[row], len(weights) > 0)
        waiting = _file_tables(families, task, space, logs, scores[row])
        work[row] = _forward(families, task, space, scores[row]) if waiting else 0
        if len(weights) and work[row] >= 0:
            _backward(families, task, space, weights[row])


@kernel
def observe(families: Families, task: Task, space: Workspace, row: Codes, counting: bool) -> None:
    """Set the levels, and which tables are needed.

    A table sums to one, and is needed only for its counts, unless its node is observed, the
    target, or an ancestor of those.
    """
    complete = True
    for node in range(len(row)):
        wanted = counting | (row[node] != MISSING) | (node == task.target)
        space.needed[node], complete = wanted & task.used[node], complete & wanted
    for node in range(len(row)):
        space.levels[node] = row[node] * (families.sizes[node] > 1)
    space.first[: len(row)] = NONE
    if task.target != NONE:
        space.levels[task.target] = MISSING
    if complete:
        return
    for node in families.children_first:
        if space.needed[node]:
            for at in _span(families.bounds, node):
                member = np.uintp(families.members[at])
                space.needed[member] = task.used[member]


@kernel
def _span(bounds: Positions, node: int) -> range:
    # Unsigned, so that numba adds no test for a negative index.
    return range(np.uintp(bounds[node]), np.uintp(bounds[node + 1]))


@kernel
def _file_tables(
    families: Families, task: Task, space: Workspace, logs: Floats, scores: Floats
) -> bool:
    """Add each table to the scores or to a bucket. Returns whether any went to a bucket."""
    waiting = False
    for node in range(len(families.sizes)):
        if not space.needed[node]:
            continue
        offset, width, lane = families.starts[node], 0, 0
        for at in _span(families.bounds, node):
            member, stride = families.members[at], families.strides[at]
            level = space.levels[np.uintp(member)]
            if member == task.target:
                lane = stride
            elif level != MISSING:
                offset += level * stride
            else:
                space.scopes[node, width], space.strides[node, width] = member, stride
                width += 1
        if width and lane:
            space.scopes[node, width], space.strides[node, width] = task.target, lane
            width += 1
        space.offsets[node], space.widths[node] = offset, width
        if width:
            waiting = _file(task, space, node)
        elif lane == 1:  # Apart from the next case, so that it compiles to vector code.
            for k in range(len(scores)):
                scores[k] += logs[np.uintp(offset + k)]
        else:
            for k in range(len(scores)):
                scores[k] += logs[np.uintp(offset + k * lane)]
    return waiting


@kernel
def _file(task: Task, space: Workspace, factor: int) -> bool:
    """Put a factor in its bucket, unless it has nothing to sum out."""
    earliest = NONE
    for axis in range(space.widths[factor]):
        node = space.scopes[factor, axis]
        if node != task.target and (earliest == NONE or task.ranks[node] < task.ranks[earliest]):
            earliest = node
    if earliest != NONE:
        space.following[factor], space.first[earliest] = space.first[earliest], factor
    return earliest != NONE


@kernel
def _forward(families: Families, task: Task, space: Workspace, scores: Floats) -> int:
    """Sum every bucket out. Returns the cells spanned, TOO_LARGE or UNDERFLOW."""
    work, free = 0.0, families.starts[-1]
    for node in task.order:
        if space.first[node] == NONE:
            continue
        message = len(families.sizes) + node
        cells = _shape_message(families.sizes, space, node)
        work += cells * families.sizes[node]
        if work > task.budget:
            return TOO_LARGE
        space.offsets[message] = start = free
        free += int(cells)
        space.values[start:free] = -math.inf if task.in_logs else 0.0
        _walk(families.sizes, space, node, task.in_logs, False)
        if not _file(task, space, message):
            for level in range(len(scores)):
                value = space.values[start + level * space.widths[message]]
                if not task.in_logs and value < task.floor:
                    return UNDERFLOW
                scores[level] += value if task.in_logs else math.log(value)
    return int(work)


@kernel
def _backward(families: Families, task: Task, space: Workspace, weight: float) -> None:
    """Share the row among the cells of each bucket, from the last to the first."""
    nodes = len(families.sizes)
    for node in range(nodes):
        if space.widths[node] == 0:
            space.shares[space.offsets[node]] += weight
    for node in task.order[::-1]:
        if space.first[node] != NONE:
            message, cells = nodes + node, 1
            start = space.offsets[message]
            if space.widths[message] == 0:
                space.shares[start] = weight
            _walk(families.sizes, space, node, task.in_logs, True)
            for axis in range(space.widths[message]):
                cells *= families.sizes[space.scopes[message, axis]]
            space.shares[start : start + cells] = 0.0


@kernel
def _shape_message(sizes: Positions, space: Workspace, node: int) -> float:
    """Give the node's message its axes, the longest first. Returns the number of its cells."""
    message, width, factor = len(sizes) + node, 0, space.first[node]
    scope = space.scopes[message]
    while factor != NONE:
        for axis in range(space.widths[factor]):
            member = space.scopes[factor, axis]
            if member != node and _axis(scope, width, member) == width:
                if width == AXES - 1:
                    return math.inf
                scope[width] = member
                if sizes[member] > sizes[scope[0]]:
                    scope[0], scope[width] = member, scope[0]
                width += 1
        factor = space.following[factor]
    cells = 1.0
    for axis in range(width):
        space.strides[message, axis] = int(cells)
        cells *= sizes[scope[axis]]
    # The bucket has the message's axes and then the node's own, along which the message is summed.
    space.widths[message], scope[width], space.strides[message, width] = width, node, 0
    return cells


@kernel
def _axis(scope: Positions, width: int, node: int) -> int:
    axis = 0
    while axis < width and scope[axis] != node:
        axis += 1
    return axis


@kernel
def _walk(sizes: Positions, space: Workspace, node: int, in_logs: bool, backward: bool) -> None:
    """Form the product of a bucket's factors in each of its cells, a run along axis 0 at a time.

    Forward, the products add up to the message. Backward, they divide its shares among the factors.
    """
    message = len(sizes) + node
    scope, axes = space.scopes[message], space.widths[message] + 1
    values, cursors, steps, terms = space.values, space.cursors, space.steps, space.terms
    # Operand 0 is the message.
    cursors[0], operands, factor = space.offsets[message], 1, space.first[node]
    for axis in range(axes):
        steps[0, axis], space.digits[axis] = space.strides[message, axis], 0
    while factor != NONE:
        cursors[operands] = space.offsets[factor]
        for axis in range(axes):
            own = _axis(space.scopes[factor], space.widths[factor], scope[axis])
            steps[operands, axis] = space.strides[factor, own] if own < space.widths[factor] else 0
        operands, factor = operands + 1, space.following[factor]
    run, axis = sizes[scope[0]], 0
    while axis < axes:
        for k in range(run):
            terms[k] = values[np.uintp(cursors[1] + k * steps[1, 0])]
        for operand in range(2, operands):
            start, step = cursors[operand], steps[operand, 0]
            for k in range(run):
                value = values[np.uintp(start + k * step)]
                terms[k] = terms[k] + value if in_logs else terms[k] * value
        start, step = cursors[0], steps[0, 0]
        for k in range(run):
            at = np.uintp(start + k * step)
            if not backward:
                values[at] = (
                    np.logaddexp(values[at], terms[k]) if in_logs else values[at] + terms[k]
                )
            elif space.shares[at] > 0:
                part = math.exp(terms[k] - values[at]) if in_logs else terms[k] / values[at]
                for operand in range(1, operands):
                    space.shares[cursors[operand] + k * steps[operand, 0]] += (
                        space.shares[at] * part
                    )
        axis = _advance(sizes, space, scope, axes, operands)


@kernel
def _advance(sizes: Positions, space: Workspace, scope: Positions, axes: int, operands: int) -> int:
    """Move to the next run. Returns the axis whose level rose, or ``axes`` at the end."""
    for axis in range(1, axes):
        level = space.digits[axis]
        move = 1 if level + 1 < sizes[scope[axis]] else -level
        space.digits[axis] += move
        for operand in range(operands):
            space.cursors[operand] += move * space.steps[operand, axis]
        if move == 1:
            return axis
    return axes
