"""A table of measurements whose true graph is known."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from permbn.data.dataset import EVERY_KIND, Dataset
from permbn.errors import require_known
from permbn.graphs.graph import Graph
from permbn.numerics.seeds import derive_seed


@dataclass(frozen=True, eq=False)
class RealTable:
    """The rows, with dtypes that give every sample the whole table's kinds of column."""

    frame: pd.DataFrame
    graph: Graph

    @classmethod
    def of(cls, frame: pd.DataFrame, truth: Graph) -> "RealTable":
        """A column that ``truth`` lacks is a node with no edge."""
        data = Dataset.from_frame(frame, EVERY_KIND)
        require_known("column", truth.nodes, data.names)
        typed = data.to_frame().astype(dict.fromkeys(data.numbers, "Float64"))
        return cls(typed, Graph.from_marks(truth.marks, nodes=data.names, hidden=truth.hidden))

    @property
    def checksum(self) -> str:
        edges = [sorted(self.graph.directed), sorted(self.graph.undirected)]
        kinds = Dataset.from_frame(self.frame, EVERY_KIND).kinds
        text = f"{edges}{kinds}{self.frame.to_csv()}"
        if self.graph.hidden:
            text += f"{sorted(self.graph.other_marks.items())}"
        return hashlib.sha256(text.encode()).hexdigest()

    def renamed(self, names: list[str]) -> "RealTable":
        """With these names for the columns, in their order."""
        new = dict(zip(self.frame, names, strict=True))
        marks = {(new[a], new[b]): mark for (a, b), mark in self.graph.marks.items()}
        graph = Graph.from_marks(marks, nodes=sorted(names), hidden=self.graph.hidden)
        return RealTable(self.frame.rename(columns=new), graph)

    def sample(self, n: int, seed: int = 0) -> "RealTable":
        """Draw ``n`` different rows, of which the table must have so many."""
        rows = np.random.default_rng(derive_seed(seed, "rows")).permutation(len(self.frame))[:n]
        return RealTable(self.frame.iloc[rows].reset_index(drop=True), self.graph)
