"""Discrete Bayesian networks: those that pgmpy ships, BIF files, and samples from either."""

import hashlib
import os
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.dataset import MAX_ROWS
from permbn.errors import InputError, require_integer, unknown
from permbn.networks.bif import Variable, parse_bif
from permbn.seeds import derive_seed

#: Rows per call to pgmpy. Its draws depend on the size asked for, so the size never varies.
BLOCK_ROWS = 5_000
_SUFFIX = ".bif.gz"
_GLOBAL_GENERATOR = threading.Lock()


@dataclass(frozen=True, eq=False)
class Network:
    """A named directed acyclic graph of discrete variables with their distributions."""

    name: str
    variables: Mapping[str, Variable] = field(repr=False)

    def __eq__(self, other: object) -> bool:
        # By content, so that caches know a network that has been through a pickle.
        return isinstance(other, Network) and self._digest == other._digest

    def __hash__(self) -> int:
        return self._digest

    @cached_property
    def _digest(self) -> int:
        content = [
            (
                name,
                variable.levels,
                variable.parents,
                hashlib.sha256(variable.table.data).hexdigest(),
            )
            for name, variable in self.variables.items()
        ]
        return derive_seed(self.name, content)

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(self.variables)

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The (parent, child) pairs."""
        return tuple(
            (parent, child)
            for child, variable in self.variables.items()
            for parent in variable.parents
        )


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


def load_network(source: str | os.PathLike[str] | Network) -> Network:
    """A network by name (see `network_names`) or from a BIF file, which may be gzipped."""
    if isinstance(source, Network):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A network is a name or a BIF file, not {type(source).__name__}.")
    path = network_path(source)
    return _parse(path, path.read_bytes())


def sample(network: str | os.PathLike[str] | Network, n: int, *, seed: int = 0) -> pd.DataFrame:
    """Draw ``n`` independent rows, as Categoricals that declare all of each variable's levels.

    With one seed, a smaller sample is the beginning of a larger one.

    >>> sample("asia", 100, seed=0).shape
    (100, 8)
    """
    require_integer("n", n, 1)
    require_integer("seed", seed, 0)
    if n > MAX_ROWS:
        raise InputError(f"n is {n:,}; the limit is {MAX_ROWS:,} rows.")
    network = load_network(network)
    blocks = [sample_block(network, int(seed), start) for start in range(0, n, BLOCK_ROWS)]
    codes = np.hstack(blocks)[:, :n]
    return pd.DataFrame(
        {
            name: pd.Categorical.from_codes(column, variable.levels)
            for (name, variable), column in zip(network.variables.items(), codes, strict=True)
        }
    )


def sample_block(network: Network, seed: int, start: int) -> NDArray[np.int16]:
    """The block of `sample` that begins at row ``start``, as ``codes[node, row]``."""
    with _borrow_global_generator(), warnings.catch_warnings():
        # pgmpy imports its own deprecated modules, and builds wide frames a column at a time.
        warnings.filterwarnings("ignore", category=FutureWarning, module="pgmpy")
        warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
        block = _sampler(network).forward_sample(
            BLOCK_ROWS, seed=derive_seed("sample", seed, start) % 2**32, show_progress=False
        )
    return np.ascontiguousarray(block.to_numpy(np.int16).T)


def _shipped() -> Path:
    # Found without importing pgmpy, which takes seconds.
    return Path(str(distribution("pgmpy").locate_file("pgmpy/utils/example_models")))


@lru_cache(maxsize=32)
def _parse(path: Path, content: bytes) -> Network:
    name = Path(path.name.removesuffix(".gz")).stem
    try:
        return Network(name, parse_bif(content, gzipped=path.suffix == ".gz"))
    except InputError as error:
        raise InputError(f"{path} is not a usable BIF file: {error}") from None


@lru_cache(maxsize=8)
def _sampler(network: Network) -> Any:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.sampling import BayesianModelSampling

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(network.nodes)
    model.add_edges_from(network.edges)
    for name, variable in network.variables.items():
        parent_levels = [len(network.variables[parent].levels) for parent in variable.parents]
        model.add_cpds(
            TabularCPD(name, len(variable.levels), variable.table, variable.parents, parent_levels)
        )
    sampler = BayesianModelSampling(model)
    # The levels are already numbers: spare pgmpy from mapping each to itself.
    sampler.state_names_map = None
    return sampler


@contextmanager
def _borrow_global_generator() -> Iterator[None]:
    """pgmpy seeds and draws from NumPy's global generator, which belongs to the user."""
    with _GLOBAL_GENERATOR:
        state = np.random.get_state(legacy=False)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002
