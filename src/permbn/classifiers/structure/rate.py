"""The search for the edge that most raises the training classification rate."""

import numpy as np

from permbn.classifiers.structure.pairs import Pairs
from permbn.compiled import jit, kernel
from permbn.networks.dag import Codes, Floats, Integers
from permbn.networks.estimation import without_zeros

# A row is right when its class leads by more than rounding could explain; a tie is an error.
LEAD = 1e-9


class RateSearch:
    """The rows' scores under the manual's ML tables, from naive Bayes on, as edges are added."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs
        self._alone = []
        prior = without_zeros(pairs.singles[0].sum(axis=0).astype(np.float64))
        self._scores = np.tile(np.log(prior), (len(pairs.classes), 1))
        for counts, size, values in zip(pairs.singles, pairs.sizes, pairs.values, strict=True):
            logs = np.zeros(counts.shape)
            logs[:size] = np.log(without_zeros(counts[:size].astype(np.float64), axis=0))
            self._alone.append(logs)
            self._scores += logs[values]
        self._rank()

    def changes(self, child: int) -> Floats:
        """What a parent adds to the scores: an array (parent's slot, child's slot, classes)."""
        pairs, size = self.pairs, self.pairs.sizes[child]
        logs = pairs.counts(child)
        logs[:, :size] = np.log(without_zeros(logs[:, :size], axis=1))
        logs[pairs.missing_slots] = 0
        changes: Floats = logs - self._alone[child]
        return changes

    def best_parent(
        self, child: int, changes: Floats, parents: Integers, needed: Integers
    ) -> tuple[int, int]:
        """The largest gain in right rows, and the first parent with it.

        A parent counts only if it gains its entry of ``needed``. If none does, (0, -1).
        """
        values, starts = self._values, self.pairs.starts
        return _best_parent(changes, starts, values, child, parents, self._hard, needed)

    def add(self, child: int, changes: Floats, parent: int) -> None:
        """Give the child this parent."""
        values = self.pairs.values
        self._scores += changes[self.pairs.starts[parent] + values[parent], values[child]]
        self._rank()

    def _rank(self) -> None:
        """Sort the rows by their lead, so that those which an edge can change come first."""
        rows, classes = np.arange(len(self._scores)), self.pairs.classes
        behind = self._scores[rows, classes][:, np.newaxis] - self._scores
        behind[rows, classes] = np.inf
        rivals = behind.argmin(axis=1)
        leads = behind[rows, rivals]
        order = leads.argsort()
        wrong = int(np.count_nonzero(leads <= LEAD))
        self._values = self.pairs.values.take(order, axis=1)
        self._hard = (behind[order], classes[order], rivals[order], leads[order], wrong)


# Per row: its class's lead over each class, its class, the closest rival, the lead over that.
# Then the number of wrong rows, which come first.
Ranked = tuple[Floats, Codes, Integers, Floats, int]


@jit()
def _best_parent(
    changes: Floats,
    starts: Integers,
    values: Codes,
    child: int,
    parents: Integers,
    ranked: Ranked,
    needs: Integers,
) -> tuple[int, int]:
    _, classes, rivals, _, wrong = ranked
    width = changes.shape[2]
    own = values[child, :wrong].astype(np.int64) * width
    trues = (own + classes[:wrong]).astype(np.uint32)
    others = (own + rivals[:wrong]).astype(np.uint32)
    hopeful = np.empty(wrong + 1, np.uint32)
    best = (0, -1)
    for position, parent in enumerate(parents):
        needed = max(needs[position], best[0] + 1)
        table = changes[starts[parent] : starts[parent + 1]]
        count = _overtaking(
            table.reshape(-1), table[0].size, values[parent], trues, others, ranked[3], hopeful
        )
        if count >= needed:
            gain = _gain(table, values[parent], values[child], ranked, hopeful[:count], needed)
            if gain >= needed:
                best = (gain, parent)
    return best


@kernel
def _overtaking(
    table: Floats,
    stride: int,
    given: Codes,
    trues: Integers,
    rivals: Integers,
    leads: Floats,
    hopeful: Integers,
) -> int:
    """List the wrong rows whose class would pass its closest rival. Only they can turn right."""
    count = 0
    for row in range(len(trues)):
        first = np.uint64(given[row] * stride)
        hopeful[np.uint64(count)] = row
        count += leads[row] + (table[first + trues[row]] - table[first + rivals[row]]) > LEAD
    return count


@kernel
def _gain(
    table: Floats, given: Codes, own: Codes, ranked: Ranked, hopeful: Integers, needed: int
) -> int:
    """Rows won minus rows lost. Gives up as soon as that falls under ``needed``."""
    behind, classes, _, leads, wrong = ranked
    gain = 0
    for row in hopeful:
        gain += _is_right(table, given[row], own[row], behind, row, classes[row])
    for row in range(wrong, len(leads)):
        if gain < needed:
            break
        gain -= not _is_right(table, given[row], own[row], behind, row, classes[row])
    return gain


@kernel
def _is_right(table: Floats, given: int, own: int, behind: Floats, row: int, true: int) -> bool:
    i, j, m = np.uint64(given), np.uint64(own), np.uint64(row)
    threshold = LEAD - table[i, j, np.uint64(true)]
    right = True
    for c in range(table.shape[2]):
        right &= behind[m, c] - table[i, j, c] > threshold
    return right
