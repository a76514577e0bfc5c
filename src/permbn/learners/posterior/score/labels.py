"""The score of a table of labels."""

from collections.abc import Mapping

import numpy as np

from permbn.nodes.likelihoods.dirichlet import DirichletScore
from permbn.numerics.arrays import Codes, Floats, Ints, Matrix


class LabelScorer:
    """A `Scorer` by the Dirichlet mixture. A node that was set has a table of its other rows.

    Attributes:
        roots: each node's score without parents.
    """

    def __init__(self, codes: Codes, intervened: Mapping[int, Matrix]) -> None:
        self._whole = DirichletScore(codes)
        self._parts = {
            node: DirichletScore(codes.compress(~rows, axis=1)) for node, rows in intervened.items()
        }
        self.cost, self.roots = self._whole.cost, self._whole.roots.copy()
        for node, part in self._parts.items():
            self.roots[node] = part.roots[node]

    def neighbours(self, children: Ints, parents: Codes, floors: Floats | None = None) -> Floats:
        """See `DirichletScore.neighbours`."""
        if not self._parts:
            return self._whole.neighbours(children, parents, floors)
        scores = np.empty((len(children), len(self.roots)))
        for child in set(children.tolist()):
            own, score = children == child, self._parts.get(child, self._whole)
            scores[own] = score.neighbours(
                children[own], parents[own], None if floors is None else floors[own]
            )
        return scores
