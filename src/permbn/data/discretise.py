"""Supervised binning by Fayyad and Irani's minimum description length rule."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import xlogy
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

Counts = NDArray[np.int64]


class MDLDiscretizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A scikit-learn transformer that cuts numbers into the bins that best predict the class.

    Each column is cut where that leaves the least class entropy, and so is each part in turn,
    until the minimum description length (MDL) rule rejects the cut. A column that tells nothing
    about the class gets a single bin. `BNClassifier` does this itself. There are no parameters.

    Attributes:
        cut_points_: a list with an array of ascending cut points for each column.

    References:
        Fayyad and Irani (1993), Multi-interval discretization of continuous-valued attributes for
        classification learning.

    Example:
        >>> import permbn
        >>> X, y = [[value] for value in range(20)], ["low"] * 10 + ["high"] * 10
        >>> discretizer = permbn.MDLDiscretizer().fit(X, y)
        >>> discretizer.cut_points_
        [array([9.5])]
        >>> discretizer.transform([[3], [9.5], [12]]).tolist()
        [[0], [0], [1]]
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the cut points of each column, from the rows that have a value in it.

        Args:
            X: a frame or 2-D array of numbers. NaN is missing.
            y: the class of each row.

        Returns:
            This transformer.
        """
        values, labels = validate_data(
            self, unmasked(X), unmasked(y), ensure_all_finite="allow-nan"
        )
        check_classification_targets(labels)
        classes = np.unique(labels, return_inverse=True)[1]
        self.cut_points_ = [mdl_cut_points(column, classes) for column in values.T]
        return self

    def transform(self, X: ArrayLike) -> NDArray[Any]:
        """Replace each number by its bin. A value on a cut point falls in the lower bin.

        Args:
            X: rows with the columns of `fit`.

        Returns:
            An array of bins, numbered from 0: integers, or floats with NaN if any value is missing.
        """
        check_is_fitted(self)
        values = validate_data(self, unmasked(X), ensure_all_finite="allow-nan", reset=False)
        bins = np.empty(values.shape, np.int16, order="F")
        for position, cuts in enumerate(self.cut_points_):
            bins[:, position] = np.searchsorted(cuts, values[:, position])
        missing = np.isnan(values)
        return np.where(missing, np.float32("nan"), bins) if missing.any() else bins

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def unmasked(values: Any) -> Any:
    """NaN in a masked array's masked cells. scikit-learn would read the values under the mask."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.ma.filled(values.astype(float if values.dtype.kind in "iuf" else object), np.nan)
    return values


def mdl_cut_points(values: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.float64]:
    """The cut points of one column, midway between values. ``classes`` count from 0."""
    values = np.asarray(values, np.float64)
    present = ~np.isnan(values)
    distinct, ranks = np.unique(values[present], return_inverse=True)
    width = int(classes.max()) + 1
    counts = np.bincount(ranks * width + classes[present], minlength=len(distinct) * width)
    counts = counts.reshape(-1, width)
    cuts, pending = [], [(0, len(distinct))]
    while pending:
        start, stop = pending.pop()
        if split := _accepted_split(counts[start:stop]):
            cut = start + split
            cuts.append(_between(distinct[cut - 1], distinct[cut]))
            pending += [(start, cut), (cut, stop)]
    return np.array(sorted(cuts), np.float64)


def _between(low: float, high: float) -> float:
    # The midpoint of two neighbouring floats can round up to the higher one.
    middle = low / 2 + high / 2
    return middle if middle < high else low


def _accepted_split(counts: Counts) -> int:
    """How many of these values go below the best cut; 0 if the rule rejects it."""
    if len(counts) < 2:
        return 0
    total = counts.sum(axis=0)
    below = counts.cumsum(axis=0)[:-1]
    remaining = _information(below) + _information(total - below)
    best = int(remaining.argmin())
    parts = np.array([total, below[best], total - below[best]])
    kinds = np.count_nonzero(parts, axis=1)
    whole, left, right = kinds * _information(parts) / parts.sum(axis=1)
    # log(3^k - 2), without forming the power.
    labelling = kinds[0] * np.log(3) + np.log1p(-2 * 3.0 ** -kinds[0])
    cost = np.log(total.sum() - 1) + labelling - (whole - left - right)
    return best + 1 if _information(total) - remaining[best] > cost else 0


def _information(counts: Counts) -> Any:
    """Rows times class entropy, in nats, along the last axis."""
    rows = counts.sum(axis=-1)
    return xlogy(rows, rows) - xlogy(counts, counts).sum(axis=-1)
