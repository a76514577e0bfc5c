"""A sample as an experiment hands it to learners, with the truth beside it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.dataset import EVERY_KIND, Dataset
from permbn.errors import InputError
from permbn.evaluation.linear_networks import LinearNetwork
from permbn.evaluation.mixed_networks import MixedNetwork
from permbn.evaluation.random_networks import RandomNetwork
from permbn.evaluation.real_tables import RealTable
from permbn.evaluation.simulation import collection, gaussian_sample
from permbn.graphs.graph import Graph
from permbn.networks.conversion import as_graph
from permbn.networks.network import Network
from permbn.networks.sampling import sample
from permbn.numerics.seeds import derive_seed

#: Settings from which each seed draws a different network.
Recipe = RandomNetwork | MixedNetwork | LinearNetwork
#: A user's function from a number of rows and a generator to a frame and its true graph.
Simulator = Callable[[int, np.random.Generator], Any]
Source = Network | RealTable | Recipe | Simulator


@dataclass(frozen=True)
class Trial:
    """Rows to learn from, and what to judge a graph by.

    Attributes:
        names: for each column, its name in the source.
        held_out: further rows, all complete, if the source is a discrete network.
        others: the other data sets, if there are several.
    """

    truth: Network | Graph
    data: Dataset
    names: Mapping[str, str]
    held_out: Dataset | None = None
    others: tuple[Dataset, ...] = ()


@dataclass(frozen=True)
class Sampling:
    """How a `Trial` is drawn.

    Attributes:
        n: the rows of a data set.
        missing, held_out_rows: as for `draw_trial`.
        hidden: the share of the nodes that learners do not see, drawn at random.
        smoothing: for the likelihood of the held-out rows.
        as_in_paper: a network keeps its names, and gives a `collection` of ``datasets``.
        gaussian: one of those is a `gaussian_sample` instead.
    """

    n: int
    missing: float = 0
    hidden: float = 0
    held_out_rows: int = 0
    smoothing: float = 0
    as_in_paper: bool = False
    datasets: int = 1
    collapse: float = 0
    gaussian: bool = False

    def draw(self, source: Source, seed: int) -> Trial:
        if not (self.as_in_paper and isinstance(source, Network)):
            further = 0 if self.hidden else self.held_out_rows
            trial = draw_trial(source, self.n, seed, self.missing, further)
            return _hide(trial, self.hidden, seed) if self.hidden else trial
        discrete = self.datasets - self.gaussian
        data = [*collection(source, self.n, discrete, self.collapse, seed)] if discrete else []
        if self.gaussian:
            data.append(Dataset.from_frame(gaussian_sample(source, self.n, seed), EVERY_KIND))
        return Trial(source, data[0], {name: name for name in source.names}, None, tuple(data[1:]))


# Neighbouring tasks differ only in their learner.
@lru_cache(maxsize=1)
def draw_trial(
    source: Source, n: int, seed: int, missing: float = 0, held_out_rows: int = 0
) -> Trial:
    """``n`` rows, in which each cell is blank with the probability ``missing``.

    A `Dataset` sorts its columns by name, so new names hide the causal order from every learner.
    """
    source = source.build() if isinstance(source, RandomNetwork) else source
    if isinstance(source, MixedNetwork | LinearNetwork):
        # Their names are shuffled already.
        table = RealTable(source.sample(n, seed), source.graph)
        return _trial(table, {name: name for name in table.frame}, missing, seed)
    if not isinstance(source, Network):
        table = source if isinstance(source, RealTable) else _simulated(source, n, seed)
        names = _new_names([*table.frame], seed)
        return _trial(table.renamed([*names]).sample(n, seed), names, missing, seed)
    network, names = source, _new_names([*source.names], seed)
    truth = Network([*names], network.levels, network.parents, network.tables, network.name)

    def rows(count: int, seed: int) -> pd.DataFrame:
        # From the network under its own names, for which the sampler is cached.
        return sample(network, count, seed=seed).set_axis(truth.names, axis=1)

    trial = _trial(RealTable(rows(n, seed), as_graph(truth)), names, missing, seed)
    further = rows(held_out_rows, derive_seed(seed, "held")) if held_out_rows else None
    held_out = None if further is None else Dataset.from_frame(further)
    return replace(trial, truth=truth, held_out=held_out)


def _hide(trial: Trial, share: float, seed: int) -> Trial:
    """At least one node is hidden, and at least two are seen."""
    names = sorted(trial.names)
    count = min(max(round(share * len(names)), 1), len(names) - 2)
    order = np.random.default_rng(derive_seed(seed, "hidden")).permutation(len(names))
    seen = {names[at]: trial.names[names[at]] for at in order[count:]}
    return Trial(trial.truth, trial.data.select(seen), seen)


def _simulated(simulator: Simulator, n: int, seed: int) -> RealTable:
    match simulator(n, np.random.default_rng(derive_seed(seed, "simulator"))):
        case (pd.DataFrame() as frame, truth) if len(frame) == n:
            return RealTable.of(frame, as_graph(truth))
    raise InputError("A simulator must return two things: a frame of n rows, and its true graph.")


def _new_names(names: list[str], seed: int) -> dict[str, str]:
    numbers = np.random.default_rng(derive_seed(seed, "names")).permutation(len(names))
    return {f"V{number + 1}": name for number, name in zip(numbers, names, strict=True)}


def _trial(table: RealTable, names: Mapping[str, str], missing: float, seed: int) -> Trial:
    frame = table.frame
    if missing:
        rng = np.random.default_rng(derive_seed(seed, "blanks"))
        frame = frame.mask(rng.random(frame.shape) < missing)
    return Trial(table.graph, Dataset.from_frame(frame, EVERY_KIND), names)
