"""The listed families, laid out as the moves over orders read them."""

import numpy as np

from permbn.learners.posterior.sampler.orders import MAX_PARENTS, WORD, Lists, Runs, bit
from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import kernel


def indexed(children: Ints, parents: Codes, scores: Floats, nodes: int) -> Lists:
    """Mark each child's run, and copy every family into a run for each of its parents.

    The families are in order of child, and best first.
    """
    starts = children.searchsorted(np.arange(nodes + 1)).astype(np.int32)
    count, copies = len(scores), np.count_nonzero(parents < nodes)
    own = Runs(starts, scores, parents, np.empty(count, np.int64))
    copied = np.empty((copies if nodes > WORD else 0, MAX_PARENTS), np.int16)
    masks = np.empty(copies, np.int64)
    held = Runs(np.empty(copies + 1, np.int32), np.empty(copies), copied, masks)
    lists = Lists(own, held, np.zeros(nodes + 1, np.int32), np.empty(copies, np.int32))
    _copy_by_parent(children, np.zeros(nodes + 2, np.int32), lists)
    return lists


@kernel
def _copy_by_parent(children: Ints, ends: Ints, lists: Lists) -> None:
    """``ends`` is all zeros. It gets where each parent's copies start, and then where they end."""
    own, held, firsts, owners = lists
    for family in range(len(children)):
        mask = 0
        for parent in own.parents[family]:
            if parent == len(firsts) - 1:
                break
            mask |= bit(parent)
            ends[np.uint32(parent + 1)] += 1
        own.masks[family] = mask
    for node in range(1, len(ends)):
        ends[node] += ends[node - 1]
    for family in range(len(children)):
        for parent in own.parents[family]:
            if parent == len(firsts) - 1:
                break
            at = np.uint32(ends[np.uint32(parent)])
            ends[np.uint32(parent)], owners[at] = at + 1, children[family]
            held.scores[at], held.masks[at] = own.scores[family], own.masks[family]
            for slot in range(MAX_PARENTS if len(held.parents) else 0):
                held.parents[at, slot] = own.parents[family, slot]
    entry = runs = 0
    for node in range(len(firsts) - 1):
        while entry < ends[node]:
            if runs == firsts[node] or owners[entry] != owners[runs - 1]:
                held.starts[runs], owners[runs] = entry, owners[entry]
                runs += 1
            entry += 1
        firsts[node + 1] = runs
    held.starts[runs] = entry
