"""causal-learn's PC."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from permbn.errors import require_integer, require_known, require_probability
from permbn.learners.peers.base import Found, Peer


@dataclass(frozen=True, kw_only=True)
class CausalLearnPC(Peer):
    """PC-stable, with the test ``"gsq"`` or ``"chisq"``."""

    package = "causal-learn"
    installation = "pip install causal-learn"

    test: str = "gsq"
    alpha: float = 0.05
    max_depth: int | None = None

    def __post_init__(self) -> None:
        require_known("test", [self.test], ["gsq", "chisq"])
        require_probability("alpha", self.alpha)
        if self.max_depth is not None:
            require_integer("max_depth", self.max_depth, 0)
        super().__post_init__()

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        from causallearn.search.ConstraintBased.PC import pc

        codes = np.column_stack([column.cat.codes for _, column in frame.items()]).astype(int)
        start = time.process_time()
        found = pc(codes, self.alpha, self.test, max_k=self.max_depth, show_progress=False)
        seconds = time.process_time() - start
        # [a, b] is the mark at a: -1 for a tail, 1 for a head. Equal marks give no direction.
        marks = found.G.graph
        return [(a, b) for a, b in np.argwhere((marks != 0) & (marks <= marks.T))], seconds
