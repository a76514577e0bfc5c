"""The score of a table with numbers or ordered labels: an average over forms of dependence.

A number is a regression on its parents: straight, with splines, or with a line and a variance for
each stratum of its labelled parents; each as it is, and mapped to its normal scores. A label is
the Dirichlet mixture on binned parents, or a logistic regression, straight or with splines.
"""

import math
from collections.abc import Collection, Mapping

import numpy as np

from permbn.nodes.dirichlet import DirichletScore
from permbn.nodes.features import Features, contrasts, cut
from permbn.nodes.logistic import Model, logistic_evidence
from permbn.nodes.regression import WIDTHS, normal_evidence, stratified_evidence
from permbn.numerics.arrays import Codes, Floats, Ints, Positions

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
        fitted: the regressions' scores that are known, by ``(child, *parents)``. It is added to.
    """

    def __init__(
        self,
        codes: Codes,
        numbers: Mapping[int, Floats],
        ordered: Collection[int],
        priors: Floats,
        fitted: dict[tuple[int, ...], float],
    ) -> None:
        self._codes, self._numbers, self._ordered, self._priors = codes, numbers, ordered, priors
        self._features, self._fitted = Features(codes, numbers, ordered), fitted
        self._levels = (codes.max(axis=1) + 1).tolist()
        self._binned = []
        for bins in BINS if numbers else BINS[:1]:
            binned = [cut(numbers[v], bins) if v in numbers else own for v, own in enumerate(codes)]
            self._binned.append(DirichletScore(np.array(binned)))
        self._tied = {
            node
            for node, values in numbers.items()
            if np.unique_counts(values).counts.max() > MAX_TIES * len(values)
        }
        self._intercepts = {
            node: self._logistic(node, np.zeros(1, np.intp), True)
            for node in range(len(codes))
            if node not in numbers
        }
        self.cost = 3_000 * codes.shape[1] + 1_000_000

    def neighbours(self, children: Ints, parents: Codes) -> Floats:
        """See `DirichletScore.neighbours`."""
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
            gain = _log_mean(np.array(forms)) - self._intercepts[child]
            return float(self._binned[0].roots[child] + gain)
        return self._normal(child, parents, designs)

    def _normal(self, child: int, parents: tuple[int, ...], designs: list[Positions]) -> float:
        features, rows = self._features, self._codes.shape[1]
        # By form, scale and width. A form that does not apply repeats the straight one.
        fits = np.zeros((3, 2, len(WIDTHS)))
        for design, fit in zip(designs, fits, strict=False):
            terms = np.concatenate([design, features.straight[child]], axis=1)
            normal_evidence(features.gram, terms, rows, fit)
        fits[1] = fits[len(designs) - 1]
        labels = [parent for parent in parents if parent not in self._numbers]
        if labels and child not in self._tied:
            terms = features.design([*(p for p in parents if p in self._numbers), child], False)
            codes = self._codes[labels]
            stratified_evidence(features.matrix, terms, codes, np.lexsort(codes), fits[2])
        else:
            fits[2] = fits[0]
        return float(_log_mean((fits + features.jacobians[child][:, None]).ravel()))

    def _logistic(self, child: int, design: Positions, straight: bool) -> float:
        levels, ordered = self._levels[child], child in self._ordered
        scales = np.ones((levels - 1, len(design)))
        if not 0 < scales.size <= MAX_WEIGHTS:
            return -np.inf
        scales[:, 0] = 2  # A rare level has a large intercept.
        if ordered and straight:
            scales[1:, 1:] = _SIDEWAYS
        terms, basis = self._features.matrix[design], contrasts(levels, ordered)
        return float(_log_mean(logistic_evidence(Model(terms, self._codes[child], basis, scales))))


def _log_mean(logs: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(logs, axis=0) - math.log(len(logs)))
