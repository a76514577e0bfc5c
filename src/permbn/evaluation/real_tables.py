"""A table of measurements whose true graph is known."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from permbn.data.conditions import Conditions
from permbn.data.dataset import EVERY_KIND, Dataset
from permbn.errors import InputError, require_known
from permbn.graphs.graph import Graph
from permbn.numerics.seeds import derive_seed


@dataclass(frozen=True, eq=False)
class RealTable:
    """The rows, with dtypes that give every sample the whole table's kinds of column."""

    frame: pd.DataFrame
    graph: Graph
    conditions: Conditions | None = None

    @classmethod
    def of(cls, data: Dataset, truth: Graph) -> "RealTable":
        """A column that ``truth`` lacks is a node with no edge."""
        require_known("column", truth.nodes, data.names)
        typed = data.to_frame().astype(dict.fromkeys(data.numbers, "Float64"))
        graph = Graph.from_marks(truth.marks, nodes=data.names, hidden=truth.hidden)
        return cls(typed, graph, data.conditions)

    @property
    def checksum(self) -> str:
        edges = [sorted(self.graph.directed), sorted(self.graph.undirected)]
        kinds = Dataset.from_frame(self.frame, EVERY_KIND).kinds
        text = f"{edges}{kinds}{self.frame.to_csv()}"
        if self.graph.hidden:
            text += f"{sorted(self.graph.other_marks.items())}"
        if self.conditions:
            text += f"{self.conditions.targets}{self.conditions.codes.tolist()}"
        return hashlib.sha256(text.encode()).hexdigest()

    def renamed(self, names: list[str]) -> "RealTable":
        """With these names for the columns, in their order."""
        new = dict(zip(self.frame, names, strict=True))
        marks = {(new[a], new[b]): mark for (a, b), mark in self.graph.marks.items()}
        graph = Graph.from_marks(marks, nodes=sorted(names), hidden=self.graph.hidden)
        if conditions := self.conditions:
            targets = tuple(tuple(new[name] for name in own) for own in conditions.targets)
            conditions = replace(conditions, targets=targets)
        return RealTable(self.frame.rename(columns=new), graph, conditions)

    def sample(self, n: int, seed: int = 0) -> "RealTable":
        """Draw ``n`` different rows."""
        if n > len(self.frame):
            raise InputError(f"The table has only {len(self.frame):,} rows.")
        rows = np.random.default_rng(derive_seed(seed, "rows")).permutation(len(self.frame))[:n]
        frame = self.frame.iloc[rows].reset_index(drop=True)
        return RealTable(frame, self.graph, self.conditions and self.conditions.take(rows))
