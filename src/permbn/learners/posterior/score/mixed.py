"""The score of a table with numbers or ordered labels: an average over each node's forms.

A label gives half of its weight to the Dirichlet mixture on binned parents. A number with a spike
is a label, which says whether a row is at the spike, and a regression on the other rows.
"""

import math

import numpy as np

from permbn.learners.posterior.score.base import Scorer
from permbn.learners.posterior.score.labels import LabelScorer
from permbn.nodes.features import Features
from permbn.nodes.forms import BINS, label_forms, number_forms
from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.bins import equal_groups

#: Regressions are costly, so two quick measures each name this many further parents to score.
SHORTLIST = 5


class MixedScore:
    """A `Scorer` of regressions. A further parent off the shortlist gets -inf.

    Args:
        priors: see `Families`. A forbidden parent takes no place on a shortlist.
        earlier: the score of another imputation. A regression on unchanged columns is kept.
    """

    def __init__(self, features: Features, priors: Floats, earlier: Scorer | None = None) -> None:
        codes, numbers = features.codes, features.numbers
        self._codes, self._numbers, self._priors, self._features = codes, numbers, priors, features
        self._fitted: dict[tuple[int, ...], float] = {}
        if isinstance(earlier, MixedScore):
            same = features.unchanged_since(earlier._features)
            self._fitted = dict(item for item in earlier._fitted.items() if same >= {*item[0]})
        self._binned = []
        for bins in BINS if numbers else BINS[:1]:
            binned = [
                equal_groups(numbers[node], bins) if node in numbers else own
                for node, own in enumerate(codes)
            ]
            self._binned.append(LabelScorer(np.array(binned), features.intervened))
        self._labels = {node: own for node, own in enumerate(codes) if node not in numbers}
        for node, spike in features.spikes.items():
            self._labels[node] = (numbers[node] == spike).astype(np.int16)
        self._intercepts = {node: self._logistic(node, ()) for node in self._labels}
        self._terms = [self._features.design([node], 1, True)[1:] for node in range(len(codes))]
        self.cost = 3_000 * codes.shape[1] + 1_000_000

    def neighbours(self, children: Ints, parents: Codes) -> Floats:
        """See `Scorer.neighbours`."""
        binned = _log_mean(
            np.array([score.neighbours(children, parents) for score in self._binned])
        )
        scores = np.full(binned.shape, -np.inf)
        for family, child in enumerate(children.tolist()):
            members = {parent for parent in parents[family].tolist() if parent < len(self._codes)}
            for column in (child, *members, *self._shortlist(child, members, binned[family])):
                key = child, *sorted((members ^ {column}) - {child})
                if (score := self._fitted.get(key)) is None:
                    score = self._fitted[key] = self._regressions(child, key[1:])
                if child not in self._numbers:
                    score = np.logaddexp(score, binned[family, column]) - math.log(2)
                scores[family, column] = score
        return scores

    def _shortlist(self, child: int, members: set[int], binned: Floats) -> set[int]:
        """The parents that bins favour, and those that correlate with what is unexplained."""
        open_ = np.isfinite(self._priors[child] + binned)
        open_[list(members)] = False
        if len(candidates := np.flatnonzero(open_)) <= 2 * SHORTLIST:
            return set(candidates.tolist())
        gram, own = self._features.gram, np.array(self._terms[child], np.intp)
        given = np.array(self._features.design([*members], 1, curved=True))
        weights = np.linalg.solve(gram[np.ix_(given, given)] + np.eye(len(given)), gram[given])
        spread = (gram.diagonal() - (gram[given] * weights).sum(axis=0)).clip(1e-9)
        shared = (gram[own] - gram[np.ix_(own, given)] @ weights) ** 2 / spread / spread[own, None]
        # Each pair of terms has a chi-square on one degree of freedom, and adds what passes 3.
        excess = (shared * gram[0, 0] - 3).clip(0).sum(axis=0)
        linear = np.array([excess[self._terms[c]].sum() for c in candidates.tolist()])
        chosen: set[int] = set()
        for measure in (linear, binned[candidates]):
            ranks = np.argsort(-(measure + self._priors[child, candidates]), kind="stable")
            chosen |= set(candidates[ranks[:SHORTLIST]].tolist())
        return chosen

    def _regressions(self, child: int, parents: tuple[int, ...]) -> float:
        """The log of the mean marginal likelihood of the child's regressions."""
        if child not in self._numbers:
            # Only the gain over the intercepts counts, so that a label's margin costs the same here
            # as in the Dirichlet mixture.
            gain = self._logistic(child, parents) - self._intercepts[child]
            return float(self._binned[0].roots[child] + gain) if np.isfinite(gain) else -np.inf
        forms = [form.evidence for form in number_forms(self._features, child, parents)]
        spike = self._logistic(child, parents) if child in self._labels else 0
        return float(np.logaddexp.reduce(forms)) + spike

    def _logistic(self, child: int, parents: tuple[int, ...]) -> float:
        labels = self._labels[child]
        forms = label_forms(self._features, child, labels, int(labels.max()) + 1, parents)
        return float(_log_mean(np.array([form.evidence for form in forms])))


def _log_mean(logs: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(logs, axis=0) - math.log(len(logs)))
