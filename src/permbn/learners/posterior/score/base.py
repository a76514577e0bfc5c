"""What the sampler asks of a score. A family is a node with a set of parents."""

from abc import ABC, abstractmethod
from typing import Protocol

from permbn.numerics.arrays import Codes, Floats, Ints


class Scorer(Protocol):
    """The log marginal likelihood of families, on a table in which no cell is missing.

    A node is scored on the rows in which no experiment set it.

    Attributes:
        cost: about how many nanoseconds `neighbours` takes for a family.
    """

    cost: int

    def neighbours(self, children: Ints, parents: Codes) -> Floats:
        """For each family, by column: its score with that column added or taken away.

        Under the child's own column is the score of the family as it is. A row of ``parents`` is
        padded with the number of columns. A family that is ruled out gets -inf.
        """


class Estimator(ABC):
    """As a `Scorer`, but it only estimates the scores of a family's neighbours.

    An estimate errs more, the larger the change that it claims.
    """

    cost: int

    @abstractmethod
    def estimate(self, children: Ints, parents: Codes) -> tuple[Floats, Floats]:
        """`Scorer.neighbours`, and each one's *doubt*: the change that it claims, or 0 if exact."""
