"""Counting the edges of sampled graphs, each as its equivalence class marks it.

The score is not equal across equivalent graphs. Counting the arrows as they were drawn would
report directions that no data can show.
"""

import numpy as np

from permbn.numerics.arrays import Codes, Ints, Matrix
from permbn.numerics.compiled import jit, kernel

REVERSIBLE, COMPELLED = 1, 2


@jit()
def count_edges(parents: Codes, drawn: Ints, known: Matrix, counts: Ints) -> None:
    """Add the graphs ``parents[drawn[graph]]`` to ``counts[compelled, tail, head]``.

    ``known[a, b]`` says that b -> a is ruled out beforehand.
    """
    nodes = len(known)
    # The last row and column take the parents' padding.
    marks = np.zeros((nodes + 1, nodes + 1), np.int16)
    for families in drawn:
        for b in range(nodes):
            for a in parents[families[b]]:
                if a < nodes:
                    marks[a, b] = COMPELLED if known[a, b] else REVERSIBLE
        changed = True
        while changed:
            changed = False
            for b in range(nodes):
                for a in parents[families[b]]:
                    if marks[a, b] == REVERSIBLE and _compelled(parents, families, marks, a, b):
                        marks[a, b], changed = COMPELLED, True
        for b in range(nodes):
            for a in parents[families[b]]:
                if a < nodes:
                    counts[marks[a, b] - 1, a, b] += 1
                    marks[a, b] = 0


@kernel
def _compelled(parents: Codes, families: Ints, marks: Codes, a: int, b: int) -> bool:
    """Whether a -> b is in a collider, or follows from compelled arrows by Meek's rules."""
    for c in parents[families[a]]:
        if marks[c, a] == COMPELLED and not _adjacent(marks, c, b):
            return True
    for c in parents[families[b]]:
        if c == a or not marks[c, b]:
            continue
        if not _adjacent(marks, a, c):
            return True
        if marks[c, b] != COMPELLED:
            continue
        if marks[a, c] == COMPELLED:
            return True
        for d in parents[families[b]]:
            collider = marks[c, a] and marks[d, a]
            if d != c and d != a and marks[d, b] and not (collider or _adjacent(marks, c, d)):
                return True
        for d in parents[families[c]]:
            if marks[d, c] == COMPELLED and _adjacent(marks, a, d) and not _adjacent(marks, b, d):
                return True
    return False


@kernel
def _adjacent(marks: Codes, a: int, b: int) -> bool:
    return bool(marks[a, b] + marks[b, a])
