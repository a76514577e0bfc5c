"""Counting the edges of sampled graphs, each as its equivalence class marks it.

The score is not equal across equivalent graphs. Counting the arrows as they were drawn would
report directions that no data can show.
"""

import numpy as np

from permbn.numerics.arrays import Codes, Ints, Matrix
from permbn.numerics.compiled import kernel

REVERSIBLE, COMPELLED = 1, 2


def count_edges(graphs: Codes, known: Matrix, counts: Ints, clear: Matrix | None = None) -> None:
    """Add the graphs ``[graph, node, slot]`` of parents to ``counts[compelled, tail, head]``.

    Args:
        known: ``[a, b]`` says that b -> a is ruled out beforehand.
        clear: ``[graph, head, slot, of_tail, other]`` says whether an arrow's triple with another
            parent, of its head or of its tail, may direct it. By default all may.
    """
    if clear is None:
        clear = np.ones((1, *graphs.shape[1:], 2, graphs.shape[2]), bool)
    # The last row and column take the parents' padding.
    _count_edges(graphs, known, clear, np.zeros((len(known) + 1,) * 2, np.int16), counts)


@kernel
def _count_edges(graphs: Codes, known: Matrix, clear: Matrix, marks: Codes, counts: Ints) -> None:
    nodes = len(known)
    for graph in range(len(graphs)):
        parents, own = graphs[graph], clear[graph % len(clear)]
        for b in range(nodes):
            for a in parents[b]:
                if a < nodes:
                    marks[a, b] = COMPELLED if known[a, b] else REVERSIBLE
        changed = True
        while changed:
            changed = False
            for b in range(nodes):
                for slot in range(parents.shape[1]):
                    a = parents[b, slot]
                    if marks[a, b] == REVERSIBLE and _compelled(parents, marks, own[b, slot], a, b):
                        marks[a, b], changed = COMPELLED, True
        for b in range(nodes):
            for a in parents[b]:
                if a < nodes:
                    counts[marks[a, b] - 1, a, b] += 1
                    marks[a, b] = 0


@kernel
def _compelled(parents: Codes, marks: Codes, clear: Matrix, a: int, b: int) -> bool:
    """Whether a -> b is in a collider, or follows from compelled arrows by Meek's rules."""
    for other in range(parents.shape[1]):
        c = parents[a, other]
        if marks[c, a] == COMPELLED and clear[1, other] and not _adjacent(marks, c, b):
            return True
        c = parents[b, other]
        if c == a or not marks[c, b]:
            continue
        if not _adjacent(marks, a, c):
            if clear[0, other]:
                return True
            continue
        if marks[c, b] != COMPELLED:
            continue
        if marks[a, c] == COMPELLED:
            return True
        for slot in range(parents.shape[1]):
            d = parents[b, slot]
            apart = d != c and marks[d, b] == COMPELLED and not _adjacent(marks, c, d)
            if apart and _adjacent(marks, a, d) and not (marks[c, a] and marks[d, a]):
                return True
            d = parents[c, slot]
            if marks[d, c] == COMPELLED and _adjacent(marks, a, d) and not _adjacent(marks, b, d):
                return True
    return False


@kernel
def _adjacent(marks: Codes, a: int, b: int) -> bool:
    return bool(marks[a, b] + marks[b, a])
