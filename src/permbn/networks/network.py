"""A Bayesian network: fitting one, asking it questions, and keeping it."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from permbn.data.dataset import Data
from permbn.data.schema import Declared
from permbn.errors import InputError, require_integer
from permbn.networks import queries, rows
from permbn.networks.conversion import GraphLike, as_graph
from permbn.networks.files.finding import read_joint, write_joint
from permbn.networks.fitting import fit_joint
from permbn.networks.joint import Edges, Joint, from_tables
from permbn.networks.rows import Source
from permbn.numerics.arrays import Floats
from permbn.numerics.seeds import derive_seed
from permbn.reading.conditions import Targets

#: A network, the name of a shipped one, or a file.
NetworkLike: TypeAlias = "Network | str | os.PathLike[str]"


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Network(Joint):
    """A Bayesian network: a directed acyclic graph, and how each column depends on its parents.

    Get one from `load` or `fit`, or make one from the first four attributes. Its tables are
    read-only. Two networks are equal if they differ at most in ``name`` and ``chosen``.

    Attributes:
        names: each node's name.
        levels: the labels of each node's levels. A number has none.
        parents: each node's parents, as positions in ``names``.
        tables: each node's probabilities, with an axis for each of its parents, in their order,
            and a last one for its own levels, along which they sum to one. It is an error to ask
            for them if a node is no table, as in a network that keeps its numbers.
        name: the network's own name, such as that of its file.
        cuts: for each node whose levels are groups of numbers, the points between them. A number
            equal to a cut point is in the lower group.
        chosen: the (parent, child) pairs whose direction `fit` chose, as the graph did not give it.
        edges: all the (parent, child) pairs.
        schema: the `Schema` of its columns, which holds the names, levels and cut points.
        nodes: for each column, how it depends on its parents.

    Example:
        >>> import permbn
        >>> network = permbn.Network(
        ...     names=["rain", "wet"],
        ...     levels=[["no", "yes"], ["no", "yes"]],
        ...     parents=[[], [0]],
        ...     tables=[[0.8, 0.2], [[0.9, 0.1], [0.4, 0.6]]],
        ... )
        >>> network.query("rain", given={"wet": "yes"}).round(2).to_dict()
        {'no': 0.4, 'yes': 0.6}
    """

    def __init__(
        self,
        names: Sequence[object],
        levels: Sequence[Sequence[object]],
        parents: Sequence[Sequence[int]],
        tables: Sequence[ArrayLike],
        name: str = "",
        cuts: Mapping[str, Sequence[float]] | None = None,
        chosen: Edges = (),
    ) -> None:
        vars(self).update(vars(from_tables(names, levels, parents, tables, name, cuts, chosen)))

    @property
    def entries(self) -> int:
        """The number of probabilities in all tables."""
        return sum(table.size for table in self.tables)

    def __eq__(self, other: object) -> bool:
        # By content, so that a cache recognises a network after it is pickled and loaded.
        return isinstance(other, Network) and self._digest == other._digest

    def __hash__(self) -> int:
        return self._digest

    def __repr__(self) -> str:
        return f"<Network of {len(self.names)} nodes and {len(self.edges)} edges>"

    @cached_property
    def _digest(self) -> int:
        arrays = (values for node in self.nodes for values in node.parameters().values())
        sums = [hashlib.sha256(values.tobytes()).hexdigest() for values in arrays]
        return derive_seed(self.names, self.levels, self.edges, sums, self.cuts)

    @staticmethod
    def load(source: NetworkLike) -> "Network":
        """Read a well-known network, or one from a file.

        Args:
            source: the name of a network that pgmpy ships, such as ``"alarm"``; a file from `save`;
                or any file in the Bayesian Interchange Format (BIF), which may be gzipped.

        Returns:
            The `Network`.

        Example:
            >>> import permbn
            >>> permbn.Network.load("asia")
            <Network of 8 nodes and 8 edges>
        """
        if isinstance(source, Network):
            return source
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"A network is a name or a file, not {type(source).__name__}.")
        return Network.of(read_joint(source))

    @staticmethod
    def fit(
        frame: Data,
        graph: GraphLike,
        *,
        smoothing: float | None = None,
        bins: int | None = None,
        kinds: Declared = None,
        condition: str | None = None,
        targets: Targets = None,
        seed: int = 0,
    ) -> "Network":
        """Estimate how each column of a graph depends on its parents.

        A number is a regression, and a label with few combinations of parents is a table of counts.
        Any other label gets the form that the posterior learner's score prefers. Undirected edges
        are directed as by `Graph.to_dag`, and a cycle is broken by turning arrows. Missing cells
        are taken to be missing at random. A warning names the directions chosen.

        Args:
            frame: a frame or a file, with a column for each node, or a list of them. Other columns
                are ignored. A Categorical keeps all the levels that it declares.
            graph: anything that `as_graph` takes, such as the result of any learner.
            smoothing: added to every count of a table, 0.5 by default. Above 0, no row is
                impossible. If it is given, every label whose parents are labels is such a table.
            bins: cut each column of numbers into this many groups, of about equal size.
            kinds: says of some columns whether they hold numbers or labels, as for `Schema.infer`.
                The others have the kinds under which the graph was learned.
            condition, targets: as for `learn`, and by default those of the graph. A column is
                fitted on the rows whose condition neither set nor moved it.
            seed: fixes the values that are drawn for missing cells.

        Returns:
            A `Network` with the graph's nodes and skeleton.

        References:
            Lauritzen (1995), The EM algorithm for graphical association models with missing data.

        Example:
            >>> import permbn
            >>> graph = permbn.Graph(nodes=["smoke", "bronc"], directed=[("smoke", "bronc")])
            >>> network = permbn.Network.fit(permbn.sample("asia", 5000), graph)
            >>> network.query("bronc", given={"smoke": "yes"}).round(2).to_dict()
            {'yes': 0.6, 'no': 0.4}
        """
        require_integer("seed", seed, 0)
        arguments = frame, as_graph(graph), smoothing, bins, kinds, seed
        return Network.of(fit_joint(*arguments, condition=condition, targets=targets))

    def query(
        self, target: str, *, given: queries.Given = None, do: queries.Given = None, seed: int = 0
    ) -> pd.Series:
        """Compute the distribution of one node, P(target | do(...), given).

        The answer is exact, unless it rests on an unknown number and another unknown value. Then it
        is sampled. An unknown node or level is an `InputError`. So is evidence that is impossible
        or too unlikely to sample, and a query that needs a table of over 50,000,000 cells.

        Args:
            target: the node's name.
            given: observed values, by node. 1, 1.0 and "1" are one level, and a node that was cut
                takes a number as well as a level. A number far outside the data gives a warning.
            do: values set by an intervention, which cuts their nodes off from their parents.
                This reads the arrows as causes, so it is refused if the answer may rest on a
                direction that `fit` chose.
            seed: fixes a sampled answer.

        Returns:
            For a label, a Series of probabilities, indexed by its levels. For a number, a Series
            of its ``mean``, its ``sd`` and five quantiles, from ``2.5%`` to ``97.5%``. A sampled
            answer has ``attrs["error"]``, the standard error of the mean or the largest of a
            probability, and ``attrs["draws"]``, the independent draws that it is worth.

        References:
            Zhang and Poole (1994), A simple approach to Bayesian network computations.

        Example:
            Seeing bronchitis makes smoking more probable, and causing it does not:

            >>> import permbn
            >>> asia = permbn.Network.load("asia")
            >>> asia.query("smoke", given={"bronc": "yes"}).round(2).to_dict()
            {'yes': 0.67, 'no': 0.33}
            >>> asia.query("smoke", do={"bronc": "yes"}).to_dict()
            {'yes': 0.5, 'no': 0.5}
        """
        require_integer("seed", seed, 0)
        return queries.answer(self, target, given, do, seed)

    def predict(self, frame: Source, target: str, *, seed: int = 0) -> pd.Series:
        """Predict one column from all the others, its children too.

        Args:
            frame: a frame or a file. Gaps are summed out. So are absent columns and unknown
                levels, with a warning. The target's own cells are not read.
            target: the node's name.
            seed: fixes the draws for rows with gaps.

        Returns:
            A Series with the frame's index: a number's mean, or a label's likeliest level.

        Example:
            >>> import numpy as np, pandas as pd, permbn
            >>> rng = np.random.default_rng(0)
            >>> frame = pd.DataFrame({"size": rng.normal(80, 10, 1000)})
            >>> frame["price"] = 3 * frame["size"] + rng.normal(0, 5, 1000)
            >>> network = permbn.Network.fit(frame, "size -> price")
            >>> network.predict(pd.DataFrame({"size": [70, 90]}), "price").round(-1).tolist()
            [210.0, 270.0]
        """
        return rows.predict(self, frame, target, _generator(seed))

    def impute(self, frame: Source, *, seed: int = 0, draw: bool = True) -> pd.DataFrame:
        """Fill the gaps in the network's columns, from the rest of each row.

        Args:
            frame: a frame or a file. Its other cells and columns stay as they are.
            seed: fixes the draws.
            draw: draw each row's gaps together, so that the columns keep their spread and their
                relations. If False, give each gap its best guess, as `predict` does.

        Returns:
            A copy of the frame with its gaps filled.

        Example:
            >>> import permbn
            >>> frame = permbn.sample("asia", 3)
            >>> frame.loc[1, "smoke"] = None
            >>> int(permbn.Network.load("asia").impute(frame).isna().sum().sum())
            0
        """
        return rows.impute(self, frame, _generator(seed), draw)

    def log_likelihood(self, frame: Source, *, seed: int = 0) -> Floats:
        """Compute the natural logarithm of each row's probability.

        Missing cells are summed out. A value that is not among its node's levels counts as
        missing, with a warning. A number has a density, in its own units. But one that was cut has
        the probability of its group, and a value that many rows had, such as 0, its own.

        Args:
            frame: a frame or a file, with a column for each node; others are ignored.
            seed: fixes the draws that sum out linked gaps, unless all nodes are tables.

        Returns:
            An array with a value for each row, in order; minus infinity for an impossible one.

        Example:
            A row that says only that someone smokes has the probability 1/2:

            >>> import pandas as pd
            >>> import permbn
            >>> asia = permbn.Network.load("asia")
            >>> asia.log_likelihood(pd.DataFrame([{"smoke": "yes"}], columns=asia.names)).round(3)
            array([-0.693])
        """
        return rows.log_likelihood(self, frame, _generator(seed))

    def save(self, path: str | os.PathLike[str], *, rename: bool = False) -> None:
        """Write the network to a file that `load` reads.

        An existing file is replaced only if it holds a network in the same format.

        Args:
            path: ends in .json for permbn's own format, or in .bif for other programs. BIF holds
                only tables, so fit with ``bins``. It has no place for ``cuts`` and ``chosen``, and
                a warning says if they are lost.
            rename: in BIF, respell the names and levels that other programs cannot read. Without
                it, one that BIF cannot hold (``my var``) is refused, and one that would stop
                pyAgrum or bnlearn (``Sepal.Length``) is written as it is, with a warning.

        Example:
            >>> import permbn
            >>> asia = permbn.Network.load("asia")
            >>> asia.save("asia.json")
            >>> permbn.Network.load("asia.json") == asia
            True
        """
        write_joint(self, Path(path).expanduser(), rename)

    def to_pgmpy(self) -> Any:
        """Convert the network for pgmpy.

        Returns:
            A ``pgmpy.models.DiscreteBayesianNetwork`` with the same levels and tables.
        """
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

        model = DiscreteBayesianNetwork()
        model.add_nodes_from(self.names)
        model.add_edges_from(self.edges)
        for node, table in enumerate(self.tables):
            states = {self.names[at]: list(self.levels[at]) for at in self.dag.family(node)}
            *given, name = states
            *given_sizes, size = table.shape
            columns = table.reshape(-1, size).T
            model.add_cpds(TabularCPD(name, size, columns, given, given_sizes, states))
        return model


def _generator(seed: int) -> np.random.Generator:
    require_integer("seed", seed, 0)
    return np.random.default_rng(seed)
