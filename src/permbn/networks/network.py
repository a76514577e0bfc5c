"""A discrete Bayesian network."""

from dataclasses import dataclass, fields

from permbn.networks.base import BaseNetwork
from permbn.networks.sources import NetworkLike as NetworkLike
from permbn.networks.sources import network_names as network_names
from permbn.networks.sources import network_path as network_path
from permbn.networks.sources import read_network


@dataclass(frozen=True, eq=False, repr=False)
class Network(BaseNetwork):
    """A directed acyclic graph of discrete variables, with their distributions.

    Two networks are equal if all but their ``name`` is.

    Attributes:
        names, levels: each node's name, and the labels of its levels.
        parents: each node's parents, as positions in ``names``.
        tables: each node's probabilities, with an axis for each of its parents, in their order,
            and a last one for its own levels, along which they sum to one.

    Example:
        >>> Network.load("asia").edges[0]
        ('asia', 'tub')
    """

    @staticmethod
    def load(source: NetworkLike) -> "Network":
        """A network that pgmpy ships, such as "alarm", or a BIF file, which may be gzipped."""
        return _with_methods(read_network(source))


def _with_methods(network: BaseNetwork) -> Network:
    if isinstance(network, Network):
        return network
    return Network(**{field.name: getattr(network, field.name) for field in fields(network)})
