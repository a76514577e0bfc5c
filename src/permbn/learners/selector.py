"""The Markov blanket as a scikit-learn feature selector."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from permbn.data.schema import Declared
from permbn.independence.base import CITest
from permbn.learners.blanket import markov_blanket


class BlanketSelector(SelectorMixin, BaseEstimator):
    """A scikit-learn feature selector that keeps the Markov blanket of ``y``.

    Given those features, the others say nothing more about ``y``. Features and ``y`` may be labels
    or numbers, and features may have missing cells.

    Args:
        test, alpha, max_depth, seed, kinds: as for `markov_blanket`.

    Attributes:
        support_: whether each feature is kept.

    Example:
        >>> import permbn
        >>> X = permbn.sample("earthquake", 20000)
        >>> y = X.pop("Burglary")
        >>> sorted(permbn.BlanketSelector().fit(X, y).get_feature_names_out())
        ['Alarm', 'Earthquake']
    """

    def __init__(
        self,
        *,
        test: str | CITest = "auto",
        alpha: float = 0.05,
        max_depth: int | None = 3,
        seed: int = 0,
        kinds: Declared = None,
    ) -> None:
        self.test, self.alpha, self.max_depth, self.seed = test, alpha, max_depth, seed
        self.kinds = kinds

    def fit(self, X: Any, y: Any) -> Self:
        """Find the features to keep.

        Args:
            X: a frame or an array, with a column for each feature.
            y: the target of each row, with none missing. Rows are matched by position.

        Returns:
            This selector, fitted.
        """
        cells, outcome = validate_data(
            self, _plain(X), y, dtype=None, ensure_all_finite="allow-nan"
        )
        # pandas' own columns say which are labels, and an array of them would not.
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(cells)
        names = [str(name) for name in frame.columns]
        target = "y" + "_" * max(map(len, names))  # Longer than any feature's name.
        frame = frame.set_axis(names, axis=1)
        frame = frame.assign(**{target: y.array if isinstance(y, pd.Series) else outcome})
        members = markov_blanket(frame, target, **self.get_params(deep=False)).members
        self.support_: NDArray[np.bool_] = np.isin(names, members)
        return self

    def transform(self, X: Any) -> Any:
        """The kept features of ``X``: an array, unless ``set_output`` asks for a frame."""
        kept = super().transform(_plain(X))
        frames = isinstance(X, pd.DataFrame) and isinstance(kept, pd.DataFrame)
        return X.iloc[:, self.support_] if frames else kept

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _plain(X: Any) -> Any:
    """scikit-learn would turn all columns into floats because one is a bool, and fail on text."""
    worded = isinstance(X, pd.DataFrame) and not all(map(pd.api.types.is_numeric_dtype, X.dtypes))
    return X.astype(object) if worded else X
