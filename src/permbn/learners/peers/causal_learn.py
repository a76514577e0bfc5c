"""causal-learn's PC and FCI."""

import contextlib
import io
import time
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd

from permbn.errors import require_probability
from permbn.graphs.marks import ARROW, CIRCLE, TAIL
from permbn.learners.peers.base import Found, Peer
from permbn.runner.limits import least, one_of

_MARKS = {-1: TAIL, 1: ARROW, 2: CIRCLE}


@dataclass(frozen=True, kw_only=True)
class CausalLearnPC(Peer):
    """PC-stable, with the test ``"gsq"`` or ``"chisq"``."""

    package = "causal-learn"

    test: Annotated[str, one_of(["gsq", "chisq"])] = "gsq"
    alpha: Annotated[float, require_probability] = 0.05
    max_depth: Annotated[int | None, least(0)] = None

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        from causallearn.search.ConstraintBased.PC import pc

        codes, start = _codes(frame), time.process_time()
        found = pc(codes, self.alpha, self.test, max_k=self.max_depth, show_progress=False)
        return arcs_of(found.G.graph), time.process_time() - start


@dataclass(frozen=True, kw_only=True)
class CausalLearnFCI(CausalLearnPC):
    """FCI, with the same tests. ``max_depth`` limits only the first of its two searches."""

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        from causallearn.search.ConstraintBased.FCI import fci

        depth = -1 if self.max_depth is None else self.max_depth
        codes, start = _codes(frame), time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):  # It prints some edges.
            found, _ = fci(codes, self.test, self.alpha, depth, show_progress=False)
        return marks_of(found.graph), time.process_time() - start


def _codes(frame: pd.DataFrame) -> Any:
    return np.column_stack([column.cat.codes for _, column in frame.items()]).astype(int)


def arcs_of(marks: Any) -> list[tuple[int, int]]:
    """``[a, b]`` is the mark at a: -1 for a tail, 1 for a head. Equal marks give no direction."""
    return [(a, b) for a, b in np.argwhere((marks != 0) & (marks <= marks.T))]


def marks_of(marks: Any) -> dict[tuple[int, int], str]:
    """The same matrix, in which 2 is a circle, as the mark at b for each (a, b)."""
    return {(b, a): _MARKS[marks[a, b]] for a, b in np.argwhere(marks).tolist()}
