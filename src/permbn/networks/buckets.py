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
from permbn.numerics.simd import loader, store

#: No factor, or no target.
NONE = -1
#: A hidden node has two levels or more, so no factor that fits in memory has this many axes.
AXES = 32
#: This many scores are added at once, so each row of scores and the logarithms have spare cells.
LANES = 4
load = loader(LANES)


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
    room: int  # Enough cells for its messages.
    floor: float  # A row with a smaller product is done again in logarithms.


class Workspace(NamedTuple):
    """The tables, and scratch arrays. Offsets below ``len(tables)`` are those of a table."""

    tables: Floats
    logs: Floats
    messages: Floats
    shares: Floats  # Beside each value, the rows expected in its cell.
    needed: Matrix
    terms: Floats
    levels: Positions  # By node: its level in this row, or MISSING.
    buckets: Positions  # The nodes that this row sums out, in order.
    first: Positions  # By node: the first factor in its bucket.
    following: Positions  # By factor: the next one in its bucket, or itself if it is in none.
    offsets: Positions  # By factor: where its values begin.
    ends: Positions  # By message: where they end.
    widths: Positions  # By factor: the number of its axes.
    cursors: Positions  # By operand of one bucket: where its current cell is.
    digits: Positions  # By axis of one bucket: the current level.
    scopes: Positions  # By factor and axis: the node.
    strides: Positions  # By factor and axis.
    steps: Positions  # By operand and axis of one bucket.


def workspace(sizes: Positions, tables: Floats, logs: Floats, room: int, counts: bool) -> Workspace:
    """Scratch arrays with ``room`` for messages. Memory that is never touched costs nothing."""
    cells, factors = len(tables) + room, 2 * len(sizes) + AXES
    arrays = np.empty(cells), np.zeros(cells * counts), np.empty(len(sizes), bool)
    places = *np.empty((9, factors), np.intp), *np.empty((3, factors, AXES), np.intp)
    return Workspace(tables, logs, *arrays, np.empty(sizes.max()), *places)


@kernel
def sum_out(
    families: Families, task: Task, space: Workspace, rows: Codes, weights: Floats, scores: Floats
) -> tuple[int, float]:
    """Add log P(row, target = level) to ``scores[row, level]``. Returns the rows and cells done.

    With ``weights``, each row's expected counts are added to ``space.shares`` that many times.
    It stops at a row that would pass the budget, and leaves that one's levels in ``space``.
    """
    work = 0.0
    for row in range(len(rows)):
        _observe(families, task, space, rows[row], len(weights) > 0)
        own = scores[row, :-LANES]
        waiting = _file_tables(families, task, space, own)
        count, cells = _plan(families, task, space) if waiting else (0, 0.0)
        if cells > task.budget:
            return row, work
        work += cells
        for in_logs in (False, True):
            if _forward(families.sizes, space, count, task.floor, in_logs, own):
                break
        if len(weights):
            _backward(families.sizes, space, count, in_logs, weights[row])
    return len(rows), work


@kernel
def _observe(families: Families, task: Task, space: Workspace, row: Codes, counting: bool) -> None:
    """Set the levels, and which tables are needed.

    A table sums to one, and is needed only for its counts, unless its node is observed, the
    target, or an ancestor of those.
    """
    complete = True
    for node in range(len(row)):
        wanted = counting | (row[node] != MISSING) | (node == task.target)
        space.needed[node], complete = wanted & task.used[node], complete & wanted
    for node in range(len(row)):
        space.levels[node], space.first[node] = row[node] * (families.sizes[node] > 1), NONE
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
def _file_tables(families: Families, task: Task, space: Workspace, scores: Floats) -> bool:
    """Add each table to the scores or to a bucket. Returns whether any went to a bucket."""
    waiting, logs = False, space.logs
    for node in range(len(families.sizes)):
        if not space.needed[node]:
            continue
        offset, width, lane = families.starts[node], 0, 0
        for at in _span(families.bounds, node):
            member, stride = families.members[at], families.strides[at]
            level = space.levels[np.uintp(member)]
            if level != MISSING:
                offset += level * stride
            elif member == task.target:
                lane = stride
            else:
                space.scopes[node, width], space.strides[node, width] = member, stride
                width += 1
        if lane == 1 and not width:
            for k in range(0, len(scores), LANES):
                store(scores, k, load(scores, k) + load(logs, offset + k))
            continue
        if width and lane:
            space.scopes[node, width], space.strides[node, width] = task.target, lane
            width += 1
        space.offsets[node], space.widths[node] = offset, width
        if width:
            _file(task, space, node)
            waiting = True
        else:
            for k in range(len(scores)):
                scores[k] += logs[np.uintp(offset + k * lane)]
    return waiting


@kernel
def _file(task: Task, space: Workspace, factor: int) -> None:
    """Put a factor in its bucket, unless it has nothing to sum out."""
    earliest = NONE
    for axis in range(space.widths[factor]):
        node = space.scopes[factor, axis]
        if node != task.target and (earliest == NONE or task.ranks[node] < task.ranks[earliest]):
            earliest = node
    space.following[factor] = factor
    if earliest != NONE:
        space.following[factor], space.first[earliest] = space.first[earliest], factor


@kernel
def _plan(families: Families, task: Task, space: Workspace) -> tuple[int, float]:
    """Lay out and file each bucket's message. Returns the buckets, and the cells that they span."""
    count, work, free = 0, 0.0, len(space.tables)
    for node in task.order:
        if space.first[node] != NONE:
            message, cells = len(families.sizes) + node, _shape_message(families.sizes, space, node)
            work += cells * families.sizes[node]
            if work > task.budget:
                break
            space.offsets[message], space.ends[message] = free, free + int(cells)
            space.buckets[count], count, free = node, count + 1, free + int(cells)
            _file(task, space, message)
    return count, work


@kernel
def _forward(
    sizes: Positions, space: Workspace, count: int, floor: float, in_logs: bool, scores: Floats
) -> bool:
    """Sum every bucket out, and add to the scores. It gives up if a product is under the floor."""
    for place in range(count):
        message = len(sizes) + space.buckets[place]
        cells = range(space.offsets[message], space.ends[message])
        for at in cells:
            space.messages[np.uintp(at)] = -math.inf if in_logs else 0.0
        _walk(sizes, space, space.buckets[place], in_logs, False)
        if space.following[message] == message and not in_logs:
            for at in cells:
                if space.messages[at] < floor:
                    return False
    for place in range(count):
        message = len(sizes) + space.buckets[place]
        if space.following[message] == message:
            for level in range(len(scores)):
                value = space.messages[space.offsets[message] + level * space.widths[message]]
                scores[level] += value if in_logs else math.log(value)
    return True


@kernel
def _backward(sizes: Positions, space: Workspace, count: int, in_logs: bool, weight: float) -> None:
    """Share the row among the cells of each bucket, from the last to the first."""
    for node in range(len(sizes)):
        if space.widths[node] == 0:
            space.shares[space.offsets[node]] += weight
    for place in range(count - 1, -1, -1):
        message = len(sizes) + space.buckets[place]
        if space.widths[message] == 0:
            space.shares[space.offsets[message]] = weight
        _walk(sizes, space, space.buckets[place], in_logs, True)
        for at in range(space.offsets[message], space.ends[message]):
            space.shares[at] = 0.0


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
    cursors, steps, terms, shares = space.cursors, space.steps, space.terms, space.shares
    tables, messages = space.logs if in_logs else space.tables, space.messages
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
        for operand in range(1, operands):
            start, step = cursors[operand], steps[operand, 0]
            values = tables if start < len(space.tables) else messages
            for k in range(run):
                value = values[np.uintp(start + k * step)]
                if operand > 1:
                    value = terms[k] + value if in_logs else terms[k] * value
                terms[k] = value
        start, step = cursors[0], steps[0, 0]
        for k in range(run):
            at = np.uintp(start + k * step)
            total, term = messages[at], terms[k]
            if not backward:
                messages[at] = np.logaddexp(total, term) if in_logs else total + term
            elif shares[at] > 0:
                part = shares[at] * (math.exp(term - total) if in_logs else term / total)
                for operand in range(1, operands):
                    shares[cursors[operand] + k * steps[operand, 0]] += part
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
