"""A discrete Bayesian network: fitting one, asking it questions, and keeping it."""

import os
import warnings
from dataclasses import dataclass, fields, replace
from pathlib import Path

import pandas as pd

from permbn.data.dataset import Table
from permbn.errors import InputError
from permbn.networks import inference, likelihood
from permbn.networks.base import BaseNetwork
from permbn.networks.bif_export import write_bif
from permbn.networks.bif_portable import portable
from permbn.networks.conversion import GraphLike
from permbn.networks.fitting import BINS, SMOOTHING, fit_network
from permbn.networks.network_file import BEGINNING, network_json
from permbn.networks.sources import NetworkLike as NetworkLike
from permbn.networks.sources import network_names as network_names
from permbn.networks.sources import network_path as network_path
from permbn.networks.sources import read_network
from permbn.numerics.arrays import Floats
from permbn.writing.files import check_file, write_text


@dataclass(frozen=True, eq=False, repr=False)
class Network(BaseNetwork):
    """A Bayesian network: a directed acyclic graph of discrete variables, each with a table.

    Get one from `load` or `fit`, whose tables are read-only, or make one from the first four
    attributes. Two networks are equal if they differ at most in ``name`` and ``chosen``.
    ``to_pgmpy()`` gives the same network as a ``pgmpy.models.DiscreteBayesianNetwork``.

    Attributes:
        names: each node's name.
        levels: the labels of each node's levels.
        parents: each node's parents, as positions in ``names``.
        tables: each node's probabilities, with an axis for each of its parents, in their order,
            and a last one for its own levels, along which they sum to one.
        name: the network's own name, such as that of its file.
        cuts: for each node whose levels are groups of numbers, the points between them. A number
            equal to a cut point is in the lower group.
        chosen: the (parent, child) pairs whose direction `fit` chose, as the graph did not give it.
        edges: all the (parent, child) pairs.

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
        return _with_methods(read_network(source))

    @staticmethod
    def fit(
        frame: Table, graph: GraphLike, *, smoothing: float = SMOOTHING, bins: int = BINS
    ) -> "Network":
        """Estimate the tables of a graph from data.

        Undirected edges are directed as by `Graph.to_dag`, and a cycle is broken by turning arrows.
        Missing cells are handled by EM, which assumes that they are missing at random. A warning
        names the directions chosen and the columns cut.

        Args:
            frame: a column for each node; others are ignored. A Categorical keeps all the levels
                that it declares.
            graph: anything that `as_graph` takes, such as the result of any learner.
            smoothing: added to every count. Above 0, no row is impossible.
            bins: a column of numbers is cut into this many groups, of about equal size.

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
        return _with_methods(fit_network(frame, graph, smoothing, bins))

    def query(
        self,
        target: str,
        *,
        given: inference.Values | None = None,
        do: inference.Values | None = None,
    ) -> pd.Series:
        """Compute the exact distribution of one node, P(target | do(...), given).

        An unknown node or level is an `InputError`. So is evidence of probability zero, and a query
        that needs a table of over 50,000,000 cells.

        Args:
            target: the node's name.
            given: observed values, by node. 1, 1.0 and "1" are one level, and a node that was cut
                takes a number as well as a level.
            do: values set by an intervention, which cuts their nodes off from their parents.
                This reads the arrows as causes.

        Returns:
            A Series of probabilities, indexed by the target's levels.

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
        return inference.query(self, target, given, do)

    def log_likelihood(self, frame: Table) -> Floats:
        """Compute the natural logarithm of each row's probability.

        Missing cells are summed out exactly. A value that is not among its node's levels counts
        as missing, with a warning. A number has the probability of its group, not a density.

        Args:
            frame: a column for each node; others are ignored.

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
        return likelihood.log_likelihood(self, frame)

    def save(self, path: str | os.PathLike[str], *, rename: bool = False) -> None:
        """Write the network to a file that `load` reads.

        An existing file is replaced only if it holds a network in the same format.

        Args:
            path: ends in .json for permbn's own format, or in .bif for other programs. BIF has
                no place for ``cuts`` and ``chosen``, and a warning says if they are lost.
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
        file = Path(path).expanduser()
        if file.suffix.lower() == ".json":
            check_file(file, "a network from permbn", BEGINNING, [])
            write_text(network_json(self), file)
        elif file.suffix.lower() == ".bif":
            check_file(file, "a BIF file", rb"network \S+ \{", [])
            self._save_bif(file, rename)
        else:
            raise InputError(f"Cannot tell the format of {file}: end its name in .json or .bif.")

    def _save_bif(self, file: Path, rename: bool) -> None:
        respelt = portable(self)
        write_bif(respelt if rename else replace(self, name=respelt.name), file, rename=rename)
        if not rename and (respelt.names, respelt.levels) != (self.names, self.levels):
            warnings.warn(
                "pyAgrum or bnlearn cannot read some of this network's names or levels. "
                "With rename=True, they are written so that both can.",
                stacklevel=3,
            )
        if self.cuts or self.chosen:
            warnings.warn(
                "BIF keeps neither cut points nor which directions were chosen. A .json file "
                "keeps both.",
                stacklevel=3,
            )


def _with_methods(network: BaseNetwork) -> Network:
    if isinstance(network, Network):
        return network
    # Loads of one file share their tables, and queries and samplers are cached by content.
    for table in network.tables:
        table.setflags(write=False)
    return Network(**{field.name: getattr(network, field.name) for field in fields(network)})
