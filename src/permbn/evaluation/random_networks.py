"""Random discrete networks."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.special import softmax

from permbn.data.dataset import MAX_COLUMNS
from permbn.data.encoding import MAX_LEVELS
from permbn.errors import InputError, require_number
from permbn.networks.files.bif import MAX_TABLE_CELLS
from permbn.networks.network import Network
from permbn.numerics.seeds import derive_seed
from permbn.runner.limits import NOT_NEGATIVE, check_limits, least


@dataclass(frozen=True, kw_only=True)
class RandomNetwork:
    """A recipe for a network, whose edges join pairs drawn uniformly.

    Attributes:
        density: edges for each node.
        strength: each distribution in a table is proportional to exp(strength z), with standard
            normal z. Near 0 the parents have little effect, and at 10 they nearly fix the child.
    """

    nodes: Annotated[int, least(2)] = 30
    density: Annotated[float, NOT_NEGATIVE] = 1.5
    levels: Annotated[int, least(2)] = 3
    strength: Annotated[float, require_number] = 1.5
    max_parents: Annotated[int, least(1)] = 4
    seed: int = 0

    def __post_init__(self) -> None:
        check_limits(self)
        if self.nodes > MAX_COLUMNS or self.levels > MAX_LEVELS:
            raise InputError(f"The limits are {MAX_COLUMNS:,} nodes and {MAX_LEVELS:,} levels.")
        room = [min(earlier, self.max_parents) for earlier in range(self.nodes)]
        if self._edges > sum(room):
            raise InputError(
                f"density {self.density:g} asks for {self._edges:,} edges, and {self.nodes:,} "
                f"nodes with max_parents {self.max_parents} have room for {sum(room):,}."
            )
        if sum(self.levels ** (parents + 1) for parents in room) > MAX_TABLE_CELLS:
            raise InputError(
                f"The tables could pass {MAX_TABLE_CELLS:,} cells. Lower levels or max_parents."
            )

    def build(self) -> Network:
        """The network of this seed, with its nodes in causal order."""
        rng = np.random.default_rng(derive_seed("random network", self.seed))
        parents: list[list[int]] = [[] for _ in range(self.nodes)]
        pairs, wanted = iter(rng.permutation(np.argwhere(np.tri(self.nodes, k=-1)))), self._edges
        while wanted:
            child, parent = next(pairs).tolist()
            if len(parents[child]) < self.max_parents:
                parents[child].append(parent)
                wanted -= 1
        weights = (rng.normal(size=[self.levels] * (len(own) + 1)) for own in parents)
        return Network(
            names=tuple(f"V{node + 1}" for node in range(self.nodes)),
            levels=(tuple(map(str, range(self.levels))),) * self.nodes,
            parents=tuple(map(tuple, parents)),
            tables=tuple(softmax(self.strength * own, axis=-1) for own in weights),
        )

    @property
    def _edges(self) -> int:
        return round(self.density * self.nodes)
