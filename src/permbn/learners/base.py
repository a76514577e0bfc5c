"""What a learner of graphs is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from permbn.data.dataset import LABELLED, Dataset, Kinds, pool
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    """A way to learn a graph. A subclass is a frozen dataclass of its settings.

    Run one with `permbn.learn`, which encodes the data, sets copies aside, and makes the graph
    obey the background knowledge.

    Attributes:
        merge_copies: search with one of each group of one-to-one recodings (the first by name,
            unless the knowledge favours another), and join the others to it.

    Example:
        >>> from permbn import learn, sample
        >>> class Empty(Learner):
        ...     def learn(self, data, knowledge, seed):
        ...         return Graph(nodes=data.names)
        >>> learn(sample("asia", 1000), Empty())
        <Graph of 8 nodes, 0 directed and 0 undirected edges>
    """

    #: The kinds of column that the learner accepts. ``None`` takes any column as it is.
    kinds: ClassVar[Kinds] = LABELLED

    merge_copies: bool = True

    @abstractmethod
    def learn(self, data: Dataset, knowledge: Knowledge, seed: int) -> Graph:
        """A graph on ``data.names``. It may ignore ``knowledge``, which is imposed afterwards."""

    def learn_all(
        self, datasets: Sequence[Dataset], knowledge: Knowledge, seed: int, jobs: int
    ) -> Graph:
        """One graph from several data sets, on up to ``jobs`` threads. This pools their rows."""
        return self.learn(pool(datasets), knowledge, seed)

    def kinds_for(self, count: int) -> list[Kinds]:
        """The kinds of column accepted in each of ``count`` data sets."""
        return [self.kinds] * count
