"""What every kind of node can do. A node says how one column depends on its parents."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from permbn.data.column import Column
from permbn.numerics.arrays import Floats

#: The columns of a node's parents, and then its own.
Family = Sequence[Column]
#: An array of rows for each of some columns: the codes of labels, or floats. None is missing.
Values = Sequence[NDArray[Any]]


class Node(ABC):
    """The distribution of one column, given its parents. The network knows which those are."""

    #: Its name in a saved network. `kinds.py` lists the kinds.
    kind: ClassVar[str]

    @abstractmethod
    def log_density(self, values: Values) -> Floats:
        """For each row of the family, the log probability or density of the node's own value."""

    @abstractmethod
    def sample(self, parents: Values, rows: int, rng: np.random.Generator) -> NDArray[Any]:
        """Draw the node's own value for each row of its parents."""

    @abstractmethod
    def parameters(self) -> dict[str, Floats]:
        """All that the node holds, as flat arrays. Files and equality rest on these."""

    @classmethod
    @abstractmethod
    def restore(cls, family: Family, parameters: Mapping[str, Floats]) -> Self:
        """The node with these `parameters`. An `InputError` if they do not suit the family."""
