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
from permbn.networks.dag import Floats
from permbn.networks.fitting import BINS, SMOOTHING, fit_network
from permbn.networks.network_file import BEGINNING, network_json
from permbn.networks.sources import NetworkLike as NetworkLike
from permbn.networks.sources import network_names as network_names
from permbn.networks.sources import network_path as network_path
from permbn.networks.sources import read_network
from permbn.writing.files import check_file, write_text


@dataclass(frozen=True, eq=False, repr=False)
class Network(BaseNetwork):
    """A directed acyclic graph of discrete variables, with their distributions.

    Two networks are equal if all but their ``name`` and ``chosen`` is.

    Attributes:
        names, levels: each node's name, and the labels of its levels.
        parents: each node's parents, as positions in ``names``.
        tables: each node's probabilities, with an axis for each of its parents, in their order,
            and a last one for its own levels, along which they sum to one.
        cuts: for each node whose levels are groups of numbers, the points between them. A number
            equal to one is in the lower group.
        chosen: the (parent, child) pairs whose direction `fit` chose, as the graph did not give it.

    Example:
        >>> Network.load("asia").edges[0]
        ('asia', 'tub')
    """

    @staticmethod
    def load(source: NetworkLike) -> "Network":
        """A network that pgmpy ships, such as "alarm", a file from `save`, or any BIF file.

        A BIF file may be gzipped.
        """
        return _with_methods(read_network(source))

    @staticmethod
    def fit(
        frame: Table, graph: GraphLike, *, smoothing: float = SMOOTHING, bins: int = BINS
    ) -> "Network":
        """Estimate the tables of a graph from data.

        Undirected edges get directions that make no new collider, or else few, and a cycle is
        broken by turning arrows. Missing cells are handled by EM, which assumes that they are
        missing at random. A warning names the directions chosen and the columns cut.

        Args:
            frame: a column for each node; others are ignored. A Categorical keeps all the levels
                that it declares.
            graph: a `Graph` from any learner, or whatever else stands for a graph.
            smoothing: added to every count. Above 0, no row is impossible.
            bins: a column of numbers is cut into this many groups, of about equal size.

        Returns:
            A network with the graph's nodes and skeleton.

        References:
            Lauritzen (1995), The EM algorithm for graphical association models with missing data.

        Example:
            >>> import permbn
            >>> network = Network.fit(permbn.sample("asia", 5000), "asia")
            >>> print(network.query("smoke").round(1).to_dict())
            {'yes': 0.5, 'no': 0.5}
        """
        return _with_methods(fit_network(frame, graph, smoothing, bins))

    def query(
        self,
        target: str,
        *,
        given: inference.Values | None = None,
        do: inference.Values | None = None,
    ) -> pd.Series:
        """The exact distribution of one node, P(target | do(...), given).

        Args:
            target: the node's name.
            given: observed values, by node. 1, 1.0 and "1" are one level, and a node that was cut
                takes a number as well as a level.
            do: values set by an intervention, which cuts their nodes off from their parents.
                This reads the arrows as causes.

        Returns:
            The probabilities, indexed by the target's levels.

        Raises:
            InputError: for an unknown node or level, impossible evidence, or a query that needs
                a table of over 50,000,000 cells.

        Example:
            >>> answer = Network.load("asia").query("lung", given={"xray": "yes"})
            >>> print(answer.round(3).to_dict())
            {'yes': 0.489, 'no': 0.511}
        """
        return inference.query(self, target, given, do)

    def log_likelihood(self, frame: Table) -> Floats:
        """The natural logarithm of each row's probability.

        Missing cells are summed out exactly. A value that is not among its node's levels counts
        as missing, with a warning. A number has the probability of its group, not a density.

        Args:
            frame: a column for each node; others are ignored.

        Returns:
            A value for each row, in order; minus infinity for an impossible one.

        Example:
            >>> asia = Network.load("asia")
            >>> row = dict.fromkeys(asia.names) | {"smoke": "yes"}
            >>> asia.log_likelihood(pd.DataFrame([row])).round(3)
            array([-0.693])
        """
        return likelihood.log_likelihood(self, frame)

    def save(self, path: str | os.PathLike[str], *, rename: bool = False) -> None:
        """Write the network for `load`. Only an earlier file of the same format is replaced.

        Args:
            path: ends in .json for permbn's own format, or in .bif for other programs. BIF has
                no place for ``cuts`` and ``chosen``, and a warning says if they are lost.
            rename: in BIF, put an underscore for whatever it cannot hold in a name or a level,
                such as a space. Otherwise such a name is refused.

        Example:
            >>> Network.load("asia").save("asia.json")
            >>> Network.load("asia.json") == Network.load("asia")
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
