"""causal-learn's PC."""

import time
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd

from permbn.errors import require_probability
from permbn.learners.peers.base import Found, Peer
from permbn.runner.limits import least, one_of


@dataclass(frozen=True, kw_only=True)
class CausalLearnPC(Peer):
    """PC-stable, with the test ``"gsq"`` or ``"chisq"``."""

    package = "causal-learn"

    test: Annotated[str, one_of(["gsq", "chisq"])] = "gsq"
    alpha: Annotated[float, require_probability] = 0.05
    max_depth: Annotated[int | None, least(0)] = None

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        from causallearn.search.ConstraintBased.PC import pc

        codes = np.column_stack([column.cat.codes for _, column in frame.items()]).astype(int)
        start = time.process_time()
        found = pc(codes, self.alpha, self.test, max_k=self.max_depth, show_progress=False)
        return arcs_of(found.G.graph), time.process_time() - start


def arcs_of(marks: Any) -> list[tuple[int, int]]:
    """``[a, b]`` is the mark at a: -1 for a tail, 1 for a head. Equal marks give no direction."""
    return [(a, b) for a, b in np.argwhere((marks != 0) & (marks <= marks.T))]
