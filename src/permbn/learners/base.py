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
    """The base class of every method that learns a graph.

    A subclass is a frozen dataclass of its settings, with the method `learn`. Run it with
    `permbn.learn`, which encodes the data, merges columns that are copies, and makes the graph
    obey the background knowledge.

    Attributes:
        merge_copies: of columns that are one-to-one recodings of each other, search with only one,
            and join the others to it afterwards. That one is the first by name, unless the
            knowledge favours another. Likewise, join a column that is computed from others to them.

    Example:
        >>> import permbn
        >>> class Chain(permbn.Learner):
        ...     def learn(self, data, knowledge, seed):
        ...         return permbn.Graph(nodes=data.names, directed=zip(data.names, data.names[1:]))
        >>> permbn.learn(permbn.sample("asia", 1000), Chain())
        <Graph of 8 nodes, 7 directed and 0 undirected edges>
    """

    #: The kinds of column that the learner accepts. ``None`` takes any column as it is.
    kinds: ClassVar[Kinds] = LABELLED
    #: Whether wild values become gaps, and wild rows are left out, before it sees the data.
    tames: ClassVar[bool] = False
    #: Whether a computed column stays, as a child of its sources alone. Tests need it left out.
    keeps_computed: ClassVar[bool] = False
    #: Whether it uses ``data.conditions``: what an experiment set, and that conditions differ.
    uses_targets: ClassVar[bool] = False
    #: Whether its graphs come with ``stranded`` filled in, from tests that it had at hand.
    finds_stranded: ClassVar[bool] = False

    merge_copies: bool = True

    @abstractmethod
    def learn(self, data: Dataset, knowledge: Knowledge, seed: int) -> Graph:
        """Learn a graph from one data set. This is the method that a subclass writes.

        Args:
            data: the encoded table.
            knowledge: may be ignored, as `permbn.learn` imposes it on the result.
            seed: for any random numbers that the method draws.

        Returns:
            A `Graph` whose nodes are ``data.names``.
        """

    def learn_all(
        self, datasets: Sequence[Dataset], knowledge: Knowledge, seed: int, jobs: int
    ) -> Graph:
        """Learn one graph from several data sets. Unless overridden, this pools their rows.

        Args:
            datasets: the encoded tables, whose columns may differ. An experiment has one for
                each condition.
            knowledge, seed: as for `learn`.
            jobs: the most threads to use.

        Returns:
            A `Graph` with a node for each column of any data set.
        """
        return self.learn(pool(datasets), knowledge, seed)

    def kinds_for(self, count: int) -> list[Kinds]:
        """The kinds of column accepted in each of ``count`` data sets."""
        return [self.kinds] * count
