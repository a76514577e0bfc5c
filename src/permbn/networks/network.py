"""A discrete Bayesian network, and those that pgmpy ships."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, TypeAlias

from permbn.errors import InputError, about, unknown
from permbn.networks.bif import parse_bif
from permbn.networks.dag import Dag, Floats, Parents
from permbn.seeds import derive_seed

#: A network, the name of a shipped one, or a BIF file.
NetworkLike: TypeAlias = "Network | str | os.PathLike[str]"
SUM_TOLERANCE = 1e-6
_SUFFIX = ".bif.gz"


@dataclass(frozen=True, eq=False, repr=False)
class Network:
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

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    parents: Parents
    tables: tuple[Floats, ...]
    name: str = ""

    def __post_init__(self) -> None:
        nodes = range(len(self.names))
        if {len(self.levels), len(self.parents), len(self.tables)} != {len(set(self.names))}:
            raise InputError("Each node needs a name of its own, levels, parents and a table.")
        for name, levels, parents in zip(self.names, self.levels, self.parents, strict=True):
            if not levels or len(set(levels)) < len(levels):
                raise InputError(f"Node {name!r} must have levels, all different.")
            if len({parent for parent in parents if parent in nodes}) < len(parents):
                raise InputError(f"The parents of node {name!r} must be different positions.")
        for node, (name, table) in enumerate(zip(self.names, self.tables, strict=True)):
            if table.shape != (shape := self.dag.shape(node)):
                raise InputError(
                    f"The table of node {name!r} has shape {table.shape}, not {shape}."
                )
            if not ((table >= 0).all() and (abs(table.sum(axis=-1) - 1) < SUM_TOLERANCE).all()):
                raise InputError(f"The table of node {name!r} must hold probabilities of sum 1.")

    @staticmethod
    def load(source: NetworkLike) -> "Network":
        """A network that pgmpy ships, such as "alarm", or a BIF file, which may be gzipped."""
        if isinstance(source, Network):
            return source
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"A network is a name or a BIF file, not {type(source).__name__}.")
        path = network_path(source)
        return _parse(path, path.read_bytes())

    def __eq__(self, other: object) -> bool:
        # By content, so that caches know a network that has been through a pickle.
        return isinstance(other, Network) and self._digest == other._digest

    def __hash__(self) -> int:
        return self._digest

    def __repr__(self) -> str:
        return f"<Network of {len(self.names)} nodes and {len(self.edges)} edges>"

    @cached_property
    def _digest(self) -> int:
        tables = [
            hashlib.sha256(table.astype(float).tobytes()).hexdigest() for table in self.tables
        ]
        return derive_seed(self.names, self.levels, self.edges, tables)

    @cached_property
    def dag(self) -> Dag:
        return Dag(self.names, tuple(map(len, self.levels)), self.parents)

    @property
    def entries(self) -> int:
        """The number of probabilities in all tables."""
        return sum(table.size for table in self.tables)

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The (parent, child) pairs."""
        families = zip(self.names, self.parents, strict=True)
        return tuple((self.names[at], child) for child, parents in families for at in parents)

    def to_pgmpy(self) -> Any:
        """The same network as a ``pgmpy.models.DiscreteBayesianNetwork``."""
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


def network_names() -> list[str]:
    """The discrete networks that pgmpy ships."""
    return sorted(path.name.removesuffix(_SUFFIX) for path in _shipped().glob("*" + _SUFFIX))


def network_path(source: str | os.PathLike[str]) -> Path:
    """The file behind a shipped network's name (in any letter case) or a path."""
    text = os.fspath(source)
    if isinstance(source, str) and text.casefold() in network_names():
        return _shipped() / (text.casefold() + _SUFFIX)
    path = Path(text).expanduser()
    if path.is_file():
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no network file {text!r}.")
    raise unknown("network", text, [*network_names(), "or the path of a BIF file"])


def _shipped() -> Path:
    # Found without importing pgmpy, which takes seconds.
    return Path(str(distribution("pgmpy").locate_file("pgmpy/utils/example_models")))


@lru_cache(maxsize=32)
def _parse(path: Path, content: bytes) -> Network:
    name = Path(path.name.removesuffix(".gz")).stem
    with about(f"{path} is not a usable BIF file"):
        return Network(*parse_bif(content, gzipped=path.suffix == ".gz"), name)
