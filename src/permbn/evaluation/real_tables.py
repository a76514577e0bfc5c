"""A table of real measurements whose true graph is known."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from permbn.data.dataset import EVERY_KIND, Dataset, Kind
from permbn.errors import InputError, require_known
from permbn.graphs.graph import Graph
from permbn.numerics.seeds import derive_seed


@dataclass(frozen=True, eq=False)
class RealTable:
    """The rows, with dtypes that give every sample the whole table's kinds of column."""

    frame: pd.DataFrame
    graph: Graph
    kinds: frozenset[Kind]

    @classmethod
    def of(cls, frame: pd.DataFrame, truth: Graph) -> "RealTable":
        """A column that ``truth`` lacks is a node with no edge."""
        data = Dataset.from_frame(frame, EVERY_KIND)
        require_known("column", truth.nodes, data.names)
        typed = data.to_frame().astype(dict.fromkeys(data.numbers, "Float64"))
        graph = Graph(nodes=data.names, directed=truth.directed, undirected=truth.undirected)
        return cls(typed, graph, frozenset(data.kinds))

    @property
    def has_gaps(self) -> bool:
        return bool(self.frame.isna().any(axis=None))

    @property
    def checksum(self) -> str:
        edges = [sorted(self.graph.directed), sorted(self.graph.undirected)]
        kinds = Dataset.from_frame(self.frame, EVERY_KIND).kinds
        return hashlib.sha256(f"{edges}{kinds}{self.frame.to_csv()}".encode()).hexdigest()

    def renamed(self, names: list[str]) -> "RealTable":
        """With these names for the columns, in their order."""
        new = dict(zip(self.frame, names, strict=True))
        directed, undirected = (
            frozenset((new[a], new[b]) for a, b in edges)
            for edges in (self.graph.directed, self.graph.undirected)
        )
        graph = Graph(nodes=tuple(sorted(names)), directed=directed, undirected=undirected)
        return replace(self, frame=self.frame.rename(columns=new), graph=graph)

    def sample(self, n: int, seed: int = 0) -> pd.DataFrame:
        """Draw ``n`` different rows."""
        if n > len(self.frame):
            raise InputError(f"The table has only {len(self.frame):,} rows.")
        order = np.random.default_rng(derive_seed(seed, "rows")).permutation(len(self.frame))
        return self.frame.iloc[order[:n]].reset_index(drop=True)
