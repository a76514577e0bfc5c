"""Random linear networks of numbers, with noise of a chosen shape."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from permbn.graphs.graph import Graph
from permbn.numerics.arrays import Floats
from permbn.numerics.seeds import derive_seed
from permbn.runner.limits import NOT_NEGATIVE, check_limits, least, one_of

#: Each draws noise for the sum of a node's effects. All but the last have variance 1.
NOISES: dict[str, Callable[[np.random.Generator, Floats], Floats]] = {
    "normal": lambda rng, x: rng.normal(size=len(x)),
    "exponential": lambda rng, x: rng.exponential(size=len(x)) - 1,
    "uniform": lambda rng, x: rng.uniform(-1, 1, len(x)) * np.sqrt(3),
    "t3": lambda rng, x: rng.standard_t(3, len(x)) / np.sqrt(3),
    "lognormal": lambda rng, x: (rng.lognormal(size=len(x)) - np.e**0.5) / np.sqrt(np.e**2 - np.e),
    "growing": lambda rng, x: rng.normal(size=len(x)) * (0.5 + 0.5 * abs(x)),
}
#: The least and the largest size of a weight.
WEIGHTS = (0.4, 1.0)
# Rows from which each number is scaled, so that every sample has the same model.
_PILOT = 10_000


@dataclass(frozen=True, kw_only=True)
class LinearNetwork:
    """Each number is a weighted sum of its parents plus noise, and is then scaled to variance 1.

    Without that scaling the variances would give the causal order away.

    Attributes:
        density: edges for each node, on average.
    """

    noise: Annotated[str, one_of(NOISES)]
    nodes: Annotated[int, least(2)] = 10
    density: Annotated[float, NOT_NEGATIVE] = 1.3
    seed: int = 0

    def __post_init__(self) -> None:
        check_limits(self)

    @cached_property
    def graph(self) -> Graph:
        """The true DAG."""
        weights = self._weights
        arrows = [(weights.columns[a], weights.index[b]) for b, a in np.argwhere(weights)]
        return Graph(nodes=tuple(sorted(weights)), directed=frozenset(arrows))

    def sample(self, n: int, seed: int = 0) -> pd.DataFrame:
        """Draw ``n`` rows."""
        draw, values = NOISES[self.noise], np.zeros((self.nodes, _PILOT + n))
        pilot, rng = self._generator("pilot"), self._generator("rows", seed)
        for node, weights in enumerate(self._weights.to_numpy()):
            effects = weights @ values
            noise = np.append(draw(pilot, effects[:_PILOT]), draw(rng, effects[_PILOT:]))
            values[node] = (effects + noise) / (effects + noise)[:_PILOT].std()
        return pd.DataFrame(values[:, _PILOT:].T, columns=self._weights.columns).sort_index(axis=1)

    @cached_property
    def _weights(self) -> pd.DataFrame:
        """By child and parent, in causal order, under shuffled names."""
        rng, shape = self._generator("model"), (self.nodes, self.nodes)
        edges = np.tril(rng.random(shape) < 2 * self.density / (self.nodes - 1), -1)
        weights = edges * rng.uniform(*WEIGHTS, shape) * rng.choice([-1, 1], shape)
        names = [f"V{number + 1}" for number in rng.permutation(self.nodes)]
        return pd.DataFrame(weights, names, names)

    def _generator(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng(derive_seed("linear", self.seed, *purpose))
