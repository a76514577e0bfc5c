"""A score that the user writes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from numbers import Real

import numpy as np
import pandas as pd

from permbn.errors import InputError
from permbn.numerics.arrays import Codes, Floats, Ints, Matrix

#: A `Score`, or a function with the same arguments.
ScoreFunction = Callable[[pd.Series, pd.DataFrame], float]


class Score(ABC):
    """The base class of a score for `Posterior`: how well some columns explain another.

    A subclass has the method `__call__`. A plain function with the same arguments does as well.
    The learner adds its own prior over graphs, draws the missing cells with its own models, and
    asks for each family once in each completed table.

    Example:
        >>> import numpy as np, permbn
        >>> class BIC(permbn.Score):
        ...     def __call__(self, child, parents):
        ...         x, n = np.column_stack([np.ones(len(child)), parents]), len(child)
        ...         errors = child - x @ np.linalg.lstsq(x, child, rcond=None)[0]
        ...         return -(n * np.log(errors.var()) + x.shape[1] * np.log(n)) / 2
        >>> a, b, c = np.random.default_rng(0).normal(size=(3, 500))
        >>> frame = pd.DataFrame({"a": a, "b": b, "c": a + b + c})
        >>> sorted(permbn.learn(frame, permbn.Posterior(score=BIC())).directed)
        [('a', 'c'), ('b', 'c')]
    """

    @abstractmethod
    def __call__(self, child: pd.Series, parents: pd.DataFrame) -> float:
        """The log marginal likelihood of a column given its parents, or a stand-in such as BIC.

        Args:
            child: its rows, without those in which an experiment set it. No cell is missing.
                Numbers are floats, and labels are categories named 0, 1, 2 and so on.
            parents: the same rows of up to eight other columns, or of none. The data set or the
                condition of each row may be among them, as ``"(context 0)"``.

        Returns:
            A natural logarithm, where higher is better. -inf rules these parents out.
        """


class CustomScorer:
    """A `Scorer` that asks a `Score` for each family that the ``priors`` allow."""

    cost = 20_000_000

    def __init__(
        self,
        score: ScoreFunction,
        frame: pd.DataFrame,
        intervened: Mapping[int, Matrix],
        priors: Floats,
    ) -> None:
        self._score, self._allowed, self._intervened = score, np.isfinite(priors), intervened
        self._known: dict[tuple[int, frozenset[int]], float] = {}
        self._frame = frame

    def neighbours(self, children: Ints, parents: Codes) -> Floats:
        """See `Scorer.neighbours`."""
        scores = np.full((len(children), len(self._allowed)), -np.inf)
        for own, child, padded in zip(scores, children.tolist(), parents.tolist(), strict=True):
            members = frozenset(padded) - {len(own)}
            further = np.flatnonzero(self._allowed[child] & (len(members) < len(padded)))
            for column in {child, *members, *further.tolist()}:
                key = child, (members ^ {column}) - {child}
                if key not in self._known:
                    self._known[key] = self._ask(*key)
                own[column] = self._known[key]
        return scores

    def _ask(self, child: int, parents: frozenset[int]) -> float:
        rows = ~self._intervened[child] if child in self._intervened else slice(None)
        own, others = self._frame.iloc[rows, child], self._frame.iloc[rows, sorted(parents)]
        value = self._score(own, others)
        if isinstance(value, Real) and (math.isfinite(value) or (parents and value == -math.inf)):
            return float(value)
        raise InputError(
            f"The score gave {value!r} for {own.name!r} with the parents {[*others]}. "
            "It must give a finite number, or -inf to rule out one parent or more."
        )
