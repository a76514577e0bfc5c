"""Scoring rows with gaps, for tables that were trained to tell the classes apart.

Such tables are no frequencies, so summing a feature out of them can favour any class. Instead, a
table's entry is replaced by its mean over the training rows that agree with the row's known cells.
The more a row has lost, the more that score gives way to the exact one of the ML tables.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import chi2_contingency

from permbn.classifiers.network import CLASS, log_joint
from permbn.data.encoding import MISSING
from permbn.networks.dag import Dag, Tables
from permbn.networks.frequencies import count_families, estimate, log_table
from permbn.numerics.arrays import Codes, Floats

#: The trained tables weigh (1 - lost) ** FADE. On validation rows, 2 to 6 did about equally well.
FADE = 4
#: A feature's gaps tell of the class if this share of the training rows has one, and a test at this
#: level finds that some classes have more.
TELLING_SHARE, TELLING_LEVEL = 0.05, 0.001
#: Pairs of a share lost and the temperature that suits it, by rising share.
Temperatures = tuple[tuple[float, float], ...]


@dataclass(frozen=True, eq=False)
class Fallback:
    """What a classifier needs beside its network to score rows with gaps.

    Attributes:
        counts: the training rows in each cell of each table.
        smoothing: what is added to those, to make the ML tables.
        telling: the nodes whose gaps told of the class in training. The trained tables have learned
            what such a gap means, so it counts as no loss.
    """

    counts: Tables
    smoothing: float
    telling: tuple[int, ...] = ()
    temperatures: Temperatures = ()

    @classmethod
    def of(cls, dag: Dag, codes: Codes, smoothing: float, temperatures: Temperatures = ()) -> Self:
        """The fallback for these training rows."""
        gaps, totals, telling = codes == MISSING, np.bincount(codes[CLASS]), []
        for node in np.flatnonzero(gaps.mean(axis=1) >= TELLING_SHARE).tolist():
            absent = np.bincount(codes[CLASS, gaps[node]], minlength=len(totals))
            table = np.array([absent, totals - absent])
            if table[1].any() and chi2_contingency(table).pvalue < TELLING_LEVEL:
                telling.append(node)
        return cls(count_families(dag, codes), smoothing, tuple(telling), temperatures)

    def scores(self, dag: Dag, tables: Tables, codes: Codes) -> tuple[Floats, Floats]:
        """Each row's score for each class, and the share of the evidence that it has lost."""
        scores, lost = np.empty((codes.shape[1], dag.sizes[CLASS])), np.zeros(codes.shape[1])
        empty = (codes[1:] == MISSING).all(axis=0)
        gaps = empty | (np.delete(codes, [CLASS, *self.telling], axis=0) == MISSING).any(axis=0)
        if not gaps.all():
            scores[~gaps] = log_joint(dag, tables, codes.compress(~gaps, axis=1))
        if gaps.any():
            codes = codes.compress(gaps, axis=1)
            trained, lost[gaps] = self._expected(dag, tables, codes)
            lost[empty] = 1
            counted = log_joint(dag, estimate(self.counts, self.smoothing), codes)
            weight = (1 - lost[gaps, None]) ** FADE
            scores[gaps] = weight * trained + (1 - weight) * counted
        return scores, lost

    def temperature(self, lost: Floats, complete: float) -> Floats:
        """Each row's temperature. A row that has lost everything gets the classes' shares."""
        shares, values = zip((0.0, complete), *self.temperatures, (1.0, 1.0), strict=True)
        return np.where(lost == 0, complete, np.exp(np.interp(lost, shares, np.log(values))))

    def _expected(self, dag: Dag, tables: Tables, codes: Codes) -> tuple[Floats, Floats]:
        """The sum of the tables' mean log entries, and the share of their variance that is lost."""
        rows = codes.shape[1]
        scores, lost, total = np.zeros((rows, dag.sizes[CLASS])), np.zeros(rows), 0.0
        for node in (node for node in dag.nodes if CLASS in dag.family(node)):
            axis = dag.family(node).index(CLASS)
            logs = np.moveaxis(log_table(tables[node]), axis, -1)
            logs = logs - logs.mean(axis=-1, keepdims=True)  # Only the odds matter.
            weights = np.expand_dims((self.counts[node] + self.smoothing).sum(axis), -1)
            members = [member for member in dag.family(node) if member != CLASS]
            cells = codes[members]
            total += _moments(logs, weights, tuple(range(len(cells))))[1].item()
            # Rows that lack the same members of the family are treated at once.
            patterns = 2 ** np.arange(len(cells)) @ (cells == MISSING)
            for alike in (np.flatnonzero(patterns == each) for each in np.unique(patterns)):
                hidden = tuple(np.flatnonzero(cells[:, alike[0]] == MISSING).tolist())
                if hidden and all(members[at] in self.telling for at in hidden):
                    continue  # Training left this table out of such a row too.
                mean, variance = _moments(logs, weights, hidden)
                at = tuple(cells[:, alike])  # MISSING, -1, picks a hidden axis's one entry.
                scores[alike] += mean[at]
                lost[alike] += variance[at]
        # Without variance, no feature tells anything, and the classes' shares are the answer.
        return scores, np.minimum(lost / total, 1) if total > 1e-12 else np.ones(rows)


def _moments(logs: Floats, weights: Floats, hidden: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Over the hidden axes: each class's mean, and the variance summed over the classes."""
    shares = weights / weights.sum(hidden, keepdims=True)
    mean = (shares * logs).sum(hidden, keepdims=True)
    return mean, (shares * (logs - mean) ** 2).sum(hidden, keepdims=True).sum(axis=-1)
