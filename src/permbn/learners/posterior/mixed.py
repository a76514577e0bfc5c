"""The score of a table with numbers or ordered labels: an average over forms of dependence.

A number is a regression on its parents: straight, with splines, or with a line and a variance for
each stratum of its labelled parents; each as it is, and mapped to its normal scores. A label is
the Dirichlet mixture on binned parents, or a logistic regression, straight or with splines.
"""

import math
from collections.abc import Collection, Mapping
from functools import cache

import numpy as np

from permbn.data.counting import Floats, Ints
from permbn.data.encoding import Codes
from permbn.learners.posterior.dirichlet import DirichletScore
from permbn.learners.posterior.features import Features, Positions, contrasts, cut
from permbn.learners.posterior.regression import logistic_evidence, normal_evidence

BINS = (2, 3, 5)
#: Regressions are costly, so two quick measures each name this many further parents to score.
SHORTLIST = 5
#: A logistic regression with more weights than this is left out of the average.
MAX_WEIGHTS = 80
#: A number with this share of its rows on one value gets no variance by stratum: a stratum that
#: held only that value would seem infinitely precise.
MAX_TIES = 0.25
# How much a parent may move an ordered label other than up or down, in the straight form.
_SIDEWAYS = 0.15


class MixedScore:
    """Scores families as `DirichletScore` does. A further parent off the shortlist gets -inf.

    Args:
        numbers: the values of the nodes that are numbers. Their ``codes`` are not read.
        ordered: the nodes whose codes are in order.
        priors: see `Families`. A forbidden parent takes no place on a shortlist.
    """

    def __init__(
        self, codes: Codes, numbers: Mapping[int, Floats], ordered: Collection[int], priors: Floats
    ) -> None:
        self._codes, self._numbers, self._ordered, self._priors = codes, numbers, ordered, priors
        self._features = Features(codes, numbers, ordered)
        self._binned = []
        for bins in BINS if numbers else BINS[:1]:
            binned = [cut(numbers[v], bins) if v in numbers else own for v, own in enumerate(codes)]
            self._binned.append(DirichletScore(np.array(binned)))
        self._tied = {
            node
            for node, values in numbers.items()
            if np.unique_counts(values).counts.max() > MAX_TIES * len(values)
        }
        self._regress = cache(self._regressions)
        self._intercepts = cache(lambda node: self._logistic(node, np.zeros(1, np.intp), True))
        self.cost = 20_000 * codes.shape[1] + 5_000_000

    def neighbours(self, children: Ints, parents: Codes) -> Floats:
        """See `DirichletScore.neighbours`."""
        binned = _log_mean(
            np.array([score.neighbours(children, parents) for score in self._binned])
        )
        scores = np.full(binned.shape, -np.inf)
        for family, child in enumerate(children.tolist()):
            members = {parent for parent in parents[family].tolist() if parent < len(self._codes)}
            for column in (child, *members, *self._shortlist(child, members, binned[family])):
                score = self._regress(child, tuple(sorted((members ^ {column}) - {child})))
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
        gram, own = self._features.gram, self._features.terms(child)
        given = self._features.design(members, curved=True)[1]
        weights = np.linalg.solve(gram[np.ix_(given, given)] + np.eye(len(given)), gram[given])
        spread = (gram.diagonal() - (gram[given] * weights).sum(axis=0)).clip(1e-9)
        shared = (gram[own] - gram[np.ix_(own, given)] @ weights) ** 2 / spread / spread[own, None]
        # Each pair of terms has a chi-square on one degree of freedom, and adds what passes 3.
        excess = (shared * gram[0, 0] - 3).clip(0).sum(axis=0)
        linear = np.array([excess[self._features.terms(c)].sum() for c in candidates.tolist()])
        chosen: set[int] = set()
        for measure in (linear, binned[candidates]):
            ranks = np.argsort(-(measure + self._priors[child, candidates]), kind="stable")
            chosen |= set(candidates[ranks[:SHORTLIST]].tolist())
        return chosen

    def _regressions(self, child: int, parents: tuple[int, ...]) -> float:
        """The log of the mean marginal likelihood of the child's regressions."""
        bends = any(len(self._features.curved[parent]) for parent in parents)
        designs = [self._features.design(parents, curved) for curved in (False, True)[: 1 + bends]]
        if child not in self._numbers:
            forms = [self._logistic(child, own[1], k == 0) for k, own in enumerate(designs)]
            if max(forms) == -np.inf:
                return -np.inf
            # Only the gain over the intercepts counts, so that a label's margin costs the same here
            # as in the Dirichlet mixture.
            gain = _log_mean(np.array(forms)) - self._intercepts(child)
            return float(self._binned[0].roots[child] + gain)
        outcome, gram = self._features.straight[child], self._features.gram
        fits = []
        for design in designs:
            terms = np.hstack([design, outcome])
            fits.append(
                normal_evidence(gram[terms[:, :, None], terms[:, None]], self._codes.shape[1])
            )
        fits = [fits[0], fits[-1], self._by_stratum(child, parents, otherwise=fits[0])]
        return float(_log_mean((np.array(fits) + self._features.jacobians[child][:, None]).ravel()))

    def _by_stratum(self, child: int, parents: tuple[int, ...], otherwise: Floats) -> Floats:
        labels = [parent for parent in parents if parent not in self._numbers]
        if not labels or child in self._tied:
            return otherwise
        order = np.lexsort(self._codes[labels])
        starts = np.flatnonzero(np.diff(self._codes[labels][:, order], prepend=-1).any(axis=0))
        design = self._features.design([p for p in parents if p in self._numbers], curved=False)
        terms = self._features.matrix[np.hstack([design, self._features.straight[child]])]
        terms = terms.take(order, axis=2)
        grams = np.add.reduceat(terms[:, :, None] * terms[:, None], starts, axis=3)
        rows = np.diff(starts, append=len(order))
        return np.asarray(normal_evidence(np.moveaxis(grams, 3, 1), rows).sum(axis=1))

    def _logistic(self, child: int, design: Positions, straight: bool) -> float:
        labels, ordered = self._codes[child], child in self._ordered
        scales = np.ones((labels.max(), len(design)))
        if not 0 < scales.size <= MAX_WEIGHTS:
            return -np.inf
        scales[:, 0] = 2  # A rare level has a large intercept.
        if ordered and straight:
            scales[1:, 1:] = _SIDEWAYS
        basis = contrasts(labels.max() + 1, ordered)
        return float(
            _log_mean(logistic_evidence(self._features.matrix[design], labels, basis, scales))
        )


def _log_mean(logs: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(logs, axis=0) - math.log(len(logs)))
