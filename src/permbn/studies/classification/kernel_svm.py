"""scikit-learn's ``SVC`` with a radial kernel, made quick by computing the kernel in blocks."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.svm import SVC

from permbn.numerics.arrays import Floats

#: The rows that a round adds to a pair's working set, and the most whose kernel is held at once.
STEP, MAX_HELD = 600, 6_000
_TOLERANCE = 1e-3  # libsvm's own.


class KernelSVM:
    """One machine for each pair of the classes 0, 1, ..., which then vote."""

    def __init__(self, X: Floats, y: Any, cost: float, gamma: float) -> None:
        self._cost, self._gamma, X = cost, np.float32(gamma), X.astype(np.float32)
        pairs = np.array([*combinations(range(y.max() + 1), 2)])
        self._sides = np.eye(y.max() + 1)[pairs[:, 0]] - np.eye(y.max() + 1)[pairs[:, 1]]
        weights, self._intercepts = sparse.lil_array((len(pairs), len(X))), np.zeros(len(pairs))
        for pair, side in enumerate(self._sides):
            rows = np.flatnonzero(side[y])
            support, svm = self._solve(X[rows], side[y[rows]])
            weights[pair, rows[support]], self._intercepts[pair] = svm.dual_coef_, svm.intercept_[0]
        used = np.unique(weights.nonzero()[1])
        self._vectors, self._weights = X[used], weights[:, used].toarray().T
        self.entries = int(self._vectors.size + weights.nnz + len(pairs))

    def votes(self, X: Floats) -> Floats:
        """Each class's wins over the others, with ties settled as by ``SVC.decision_function``."""
        leads = self._sums(X.astype(np.float32), self._vectors, self._weights) + self._intercepts
        total = leads @ self._sides
        return np.asarray(np.sign(leads) @ self._sides / 2 + total / (3 * (abs(total) + 1)))

    def _solve(self, X: Any, signs: Floats) -> tuple[Any, Any]:
        """Fit some rows, and add those inside the margin until none is left: the same optimum."""
        rows = np.concatenate([np.flatnonzero(signs == sign)[:STEP] for sign in (1, -1)])
        while len(rows) <= MAX_HELD:
            kernel = self._kernel(X[rows], X[rows])
            svm = SVC(C=self._cost, kernel="precomputed").fit(kernel, signs[rows])
            support, others = rows[svm.support_], np.setdiff1d(np.arange(len(X)), rows)
            leads = self._sums(X[others], X[support], svm.dual_coef_[0]) + svm.intercept_
            if ((margins := signs[others] * leads) > 1 - _TOLERANCE).all():
                return support, svm
            rows = np.append(rows, others[margins.argsort()[: min(STEP, (margins < 1.1).sum())]])
        svm = SVC(C=self._cost, gamma=float(self._gamma), cache_size=500).fit(X, signs)
        return svm.support_, svm

    def _sums(self, X: Any, vectors: Any, weights: Floats) -> Floats:
        blocks, weights = np.array_split(X, 1 + len(X) // STEP), weights.astype(np.float32)
        return np.concatenate([self._kernel(block, vectors) @ weights for block in blocks])

    def _kernel(self, X: Any, Y: Any) -> Any:
        logs = (2 * self._gamma * X) @ Y.T
        logs -= self._gamma * np.einsum("ij,ij->i", X, X)[:, None]
        logs -= self._gamma * np.einsum("ij,ij->i", Y, Y)
        return np.exp(logs, out=logs)
