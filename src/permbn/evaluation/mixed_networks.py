"""Random networks of labels and numbers, whose graph is known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from permbn.errors import require_integer
from permbn.graphs.graph import Graph
from permbn.numerics.arrays import Floats
from permbn.numerics.seeds import derive_seed
from permbn.runner.limits import NOT_NEGATIVE, check_limits, least, one_of

FORMS = ("gaussian", "linear", "curved", "skewed")
LABELLED_SHARE = 0.4
MAX_PARENTS = 3
# Rows from which each number is standardised, so that every sample has the same model.
_PILOT = 2_000
_CURVES: tuple[Callable[[Floats], Floats], ...] = (
    lambda x: np.minimum(x**2, 6) * 0.75,
    lambda x: abs(x) * 1.6,
    lambda x: np.sin(2 * x) * 1.4,
    lambda x: np.tanh(2 * x) * 1.25,
)


@dataclass(frozen=True, kw_only=True)
class MixedNetwork:
    """A random network in which about two nodes of five are labels, of two to four levels.

    Attributes:
        form: in ``"gaussian"`` (conditional Gaussian) a label has only labels as parents, and a
            number has its own line and variance in each of their strata. In ``"linear"`` effects
            add up, and numbers drive labels too. ``"curved"`` bends each number's effect.
            ``"skewed"`` is linear, but each number is recorded exponentiated or rounded.
        density: edges for each node, on average, before a node's parents are cut to three.
    """

    form: Annotated[str, one_of(FORMS)]
    nodes: Annotated[int, least(2)] = 10
    density: Annotated[float, NOT_NEGATIVE] = 1.5
    seed: int = 0

    def __post_init__(self) -> None:
        check_limits(self)

    @cached_property
    def graph(self) -> Graph:
        """The true DAG."""
        names, _, parents = self._shape
        arrows = frozenset((names[a], names[b]) for b, own in enumerate(parents) for a in own)
        return Graph(nodes=tuple(sorted(names)), directed=arrows)

    def sample(self, n: int, seed: int = 0) -> pd.DataFrame:
        """Draw ``n`` rows, as Categoricals and floats."""
        require_integer("n", n, 1)
        names, levels, parents = self._shape
        model, pilot = self._generator("model"), self._generator("pilot")
        rng = self._generator("rows", seed)
        values: list[Floats] = []
        frame = {}
        for name, size, own in zip(names, levels, parents, strict=True):
            shapes = (_PILOT, size), (n, size)
            causes = [(values[parent], levels[parent]) for parent in own]
            if size > 1:
                noise = np.vstack([pilot.gumbel(size=shapes[0]), rng.gumbel(size=shapes[1])])
                values.append((1.5 * self._effects(model, causes, size) + noise).argmax(axis=1))
                frame[name] = pd.Categorical.from_codes(values[-1][_PILOT:], [*"abcd"][:size])
                continue
            noise = np.vstack([pilot.normal(size=shapes[0]), rng.normal(size=shapes[1])])
            if self.form == "gaussian":
                value = self._by_stratum(model, causes, noise[:, 0])
            else:
                value = (self._effects(model, causes, 1) + noise)[:, 0]
            values.append((value - value[:_PILOT].mean()) / value[:_PILOT].std())
            frame[name] = self._record(model, values[-1][_PILOT:])
        return pd.DataFrame(frame)[sorted(frame)]

    @cached_property
    def _shape(self) -> tuple[list[str], list[int], list[list[int]]]:
        """In causal order: each node's name, its levels (1 for a number) and its parents."""
        rng, count = self._generator("shape"), self.nodes
        levels = np.where(rng.random(count) < LABELLED_SHARE, rng.integers(2, 5, count), 1)
        if self.form == "gaussian":
            levels = np.sort(levels)[::-1]
        edges = np.tril(rng.random((count, count)) < 2 * self.density / (count - 1), -1)
        parents = [rng.permutation(np.flatnonzero(row))[:MAX_PARENTS].tolist() for row in edges]
        return [f"V{number + 1}" for number in rng.permutation(count)], levels.tolist(), parents

    def _effects(
        self, model: np.random.Generator, causes: list[tuple[Floats, int]], width: int
    ) -> Floats:
        """The sum of the causes' effects, on a number or on each level of a label."""
        total = np.zeros((1, width))
        for cause, size in causes:
            table = model.normal(size=(size, width))
            for axis in np.flatnonzero(np.array(table.shape) > 1):
                table -= table.mean(axis=axis, keepdims=True)
            table *= model.uniform(0.4, 1) / np.sqrt((table**2).mean())
            if size > 1:
                total = total + table[cause.astype(int)]
            else:
                bent = _CURVES[model.integers(4)](cause) if self.form == "curved" else cause
                total = total + (bent - bent[:_PILOT].mean())[:, None] * table
        return total

    def _by_stratum(
        self, model: np.random.Generator, causes: list[tuple[Floats, int]], noise: Floats
    ) -> Floats:
        stratum, strata = np.zeros(len(noise), int), 1
        for cause, size in causes:
            if size > 1:
                stratum, strata = stratum * size + cause.astype(int), strata * size
        value = (
            model.normal(size=strata)[stratum] + model.uniform(0.5, 1.5, strata)[stratum] * noise
        )
        for cause, size in causes:
            if size == 1:
                slopes = model.uniform(0.4, 1, strata) * model.choice([-1, 1], strata)
                value = value + slopes[stratum] * cause
        return value

    def _record(self, model: np.random.Generator, value: Floats) -> Floats:
        if self.form != "skewed":
            return value
        return np.exp(value) if model.random() < 0.6 else np.round(3 * value) / 3

    def _generator(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng(derive_seed("mixed", self.form, self.seed, *purpose))
