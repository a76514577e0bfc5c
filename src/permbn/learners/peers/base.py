"""The base class of peers: other libraries' searches, wrapped as learners and timed."""

import importlib.metadata
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

import pandas as pd

from permbn.data.dataset import Dataset
from permbn.errors import InputError
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge
from permbn.learners.base import Learner
from permbn.runner.limits import check_limits

#: Arcs between the columns' numbers, an undirected edge being one each way, or else the mark at the
#: end of each; and CPU seconds.
Found = tuple[list[tuple[int, int]] | dict[tuple[int, int], str], float]


@dataclass(frozen=True, kw_only=True, repr=False)
class TimedGraph(Graph):
    """A peer's graph, with the CPU time of its search alone."""

    seconds: float = field(compare=False)


@dataclass(frozen=True, kw_only=True)
class Peer(Learner):
    """Another library's search, run as its users would run it: without merging copies.

    Attributes:
        version: the library's, or ``None`` if it is absent. It is a field so that stored results
            are computed again after an upgrade.
    """

    package: ClassVar[str]
    installation: ClassVar[str] = "pip install {}"
    #: Whether a seed fixes the result.
    repeatable: ClassVar[bool] = True

    merge_copies: bool = False
    version: str | None = field(init=False)

    def __post_init__(self) -> None:
        check_limits(self)
        vars(self)["version"] = self.find_version()  # The class is frozen.

    @abstractmethod
    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        """Search on one thread. The columns are Categoricals and floats, named 0, 1, ..."""

    def find_version(self) -> str | None:
        try:
            return importlib.metadata.version(self.package)
        except importlib.metadata.PackageNotFoundError:
            return None

    @property
    def takes_missing_cells(self) -> bool:
        return False

    @property
    def absence(self) -> str | None:
        """If the library is absent, a sentence that says so."""
        remedy = self.installation.format(self.package)
        return None if self.version else f"{self.package} is absent: {remedy}."

    def learn(self, data: Dataset, knowledge: Knowledge, seed: int) -> Graph:
        if self.absence:
            raise InputError(self.absence)
        frame = data.to_frame()
        if not self.takes_missing_cells and frame.isna().any(axis=None):
            raise InputError(f"This search of {self.package} takes no missing cells.")
        # Some peers refuse a constant column, and none could give it an edge.
        names = [name for name in data.names if frame[name].nunique() > 1]
        if len(names) < 2:
            return TimedGraph(nodes=data.names, seconds=0.0)
        # Numbers as names: no user's text reaches a peer, and sets of them have a fixed order.
        plain = pd.DataFrame({number: _plain(frame[name]) for number, name in enumerate(names)})
        with warnings.catch_warnings(action="ignore"):
            found, seconds = self.search(plain, seed)
        if isinstance(found, dict):
            marks = {(names[a], names[b]): mark for (a, b), mark in found.items()}
            return TimedGraph.from_marks(marks, nodes=data.names, hidden=True, seconds=seconds)
        arcs = {(names[a], names[b]) for a, b in found}
        mutual = frozenset((a, b) for a, b in arcs if (b, a) in arcs)
        return TimedGraph(
            nodes=data.names, directed=frozenset(arcs - mutual), undirected=mutual, seconds=seconds
        )


def _plain(column: pd.Series) -> pd.Series:
    """The levels that occur, as a file would give them, spelt so that none is read as a number."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    column = column.cat.remove_unused_categories().cat.as_unordered()
    return column.cat.rename_categories([f"L{code}" for code in range(column.nunique())])


@contextmanager
def csv_file(frame: pd.DataFrame) -> Iterator[str]:
    """The path of a temporary file with the frame, for a peer that reads its data."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        frame.add_prefix("V").to_csv(path, index=False, na_rep="NA")
        yield str(path)
