"""The searches of bnlearn, the R package (Scutari, 2010)."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import pandas as pd

from permbn.data.dataset import EVERY_KIND, LABELLED, Kinds
from permbn.errors import require_probability
from permbn.learners.peers import r
from permbn.learners.peers.base import Found, Peer, csv_file
from permbn.runner.limits import least, one_of

_SCRIPT = Path(__file__).with_suffix(".R")


@dataclass(frozen=True, kw_only=True)
class _Bnlearn(Peer):
    package = "bnlearn"
    installation = "install it in R, and put Rscript on the PATH or name it in RSCRIPT"

    # A field, so that stored results are computed again after an edit to the R script.
    script: bytes = field(init=False, repr=False, default_factory=_SCRIPT.read_bytes)

    def find_version(self) -> str | None:
        return r.version(self.package)

    def _call(self, frame: pd.DataFrame, seed: int, **arguments: object) -> Found:
        with csv_file(frame) as path:
            seconds, *ends = r.call(_SCRIPT, "learn", path, seed % 2**31, **arguments)
        nodes = list(map(int, ends))
        return list(zip(nodes[::2], nodes[1::2], strict=True)), float(seconds)


@dataclass(frozen=True, kw_only=True)
class BnlearnGreedy(_Bnlearn):
    """Tabu search or hill climbing.

    Attributes:
        algorithm: ``"tabu"`` or ``"hc"``.
        score: one of bnlearn's scores for complete, discrete data. ``None`` is its own choice:
            ``bic``, or ``bic-cg`` where there are numbers, or ``pnal`` where cells are missing.
    """

    algorithm: Annotated[str, one_of(["tabu", "hc"])] = "tabu"
    score: str | None = None

    @property
    def takes_missing_cells(self) -> bool:
        return self.score is None

    def kinds_for(self, count: int) -> list[Kinds]:
        return [EVERY_KIND if self.score is None else LABELLED] * count

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        return self._call(frame, seed, algorithm=self.algorithm, score=self.score)


@dataclass(frozen=True, kw_only=True)
class BnlearnPC(_Bnlearn):
    """``pc.stable``.

    Attributes:
        test: one of bnlearn's tests for discrete data. ``None`` is its own choice: ``mi``, or
            ``mi-cg`` where there are numbers.
    """

    test: str | None = None
    alpha: Annotated[float, require_probability] = 0.05
    max_depth: Annotated[int | None, least(1)] = None

    @property
    def takes_missing_cells(self) -> bool:
        return True

    def kinds_for(self, count: int) -> list[Kinds]:
        return [EVERY_KIND if self.test is None else LABELLED] * count

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        settings = {"test": self.test, "alpha": self.alpha, "max.sx": self.max_depth}
        return self._call(frame, seed, algorithm="pc.stable", **settings)
