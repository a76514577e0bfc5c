"""What the user knows about the graph beforehand."""

from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from permbn.errors import InputError, repeated, require_known
from permbn.graphs.directing import find_cycle
from permbn.graphs.pairs import Pair
from permbn.numerics.arrays import Matrix

Pairs = Collection[Pair]
PAIR_FIELDS = ("required_edges", "forbidden_edges", "required_arrows", "forbidden_arrows")


class Constraints(NamedTuple):
    """Knowledge by position: edges that must be, edges that may be, and arrows that may not."""

    required: Matrix
    allowed: Matrix
    banned: Matrix


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """What you know about the graph beforehand. Any learner takes it as ``knowledge``.

    Knowledge that contradicts itself is refused. `read_knowledge` reads it from a file.

    Attributes:
        required_edges, forbidden_edges: pairs that must, or must not, have an edge.
        required_arrows: (a, b) requires the edge and directs it from a to b.
        forbidden_arrows: (a, b) rules out a -> b; b -> a may stay.
        tiers: groups of names, earliest first. No arrow points to an earlier tier. A column in no
            tier is unconstrained.

    References:
        Meek (1995), Causal inference and causal explanation with background knowledge.

    Example:
        >>> import permbn
        >>> frame = permbn.sample("asia", 1000)[["smoke", "bronc"]]
        >>> sorted(permbn.pc(frame).undirected)
        [('bronc', 'smoke')]
        >>> known = permbn.Knowledge(tiers=[["smoke"], ["bronc"]])
        >>> sorted(permbn.pc(frame, knowledge=known).directed)
        [('smoke', 'bronc')]
    """

    required_edges: Pairs = ()
    forbidden_edges: Pairs = ()
    required_arrows: Pairs = ()
    forbidden_arrows: Pairs = ()
    tiers: Sequence[Collection[str]] = ()

    def __post_init__(self) -> None:
        for name in PAIR_FIELDS:
            pairs = _entries(getattr(self, name))
            object.__setattr__(self, name, tuple(_pair(name, pair) for pair in pairs))
        tiers = _entries(self.tiers)
        if any(isinstance(tier, str) or not isinstance(tier, Iterable) for tier in tiers):
            raise InputError("tiers must be lists of names, as in [['age', 'sex'], ['income']].")
        object.__setattr__(self, "tiers", tuple(tuple(map(str, tier)) for tier in tiers))
        if twice := repeated([*chain(*self.tiers)]):
            raise InputError(f"Contradictory knowledge: {twice[0]!r} is in the tiers twice.")
        if named := self._named():
            self._refuse_contradictions(named)

    def constraints(self, names: Sequence[str]) -> Constraints:
        """Express the knowledge as matrices, for a learner that uses it in its search.

        Args:
            names: the columns, in the order of the matrices. They must include every name here.

        Returns:
            Boolean matrices: ``required`` and ``allowed`` for the edge between a and b, and
            ``banned`` for the arrow from a to b, each at ``[a, b]``.
        """
        position = {name: index for index, name in enumerate(names)}
        require_known("column in the background knowledge", self._named(), position)

        def matrix(pairs: Pairs) -> Matrix:
            marked = np.zeros((len(names), len(names)), bool)
            for a, b in pairs:
                marked[position[a], position[b]] = True
            return marked

        arrows = matrix(self.required_arrows)
        required = arrows | matrix(self.required_edges)
        banned = matrix(self.forbidden_arrows) | arrows.T | self.earlier(names).T
        forbidden = matrix(self.forbidden_edges) | (banned & banned.T)
        return Constraints(required | required.T, ~(forbidden | forbidden.T), banned)

    def earlier(self, names: Sequence[str]) -> Matrix:
        """A matrix over ``names``, true at ``[a, b]`` if a is in an earlier tier than b."""
        numbers = {name: number for number, tier in enumerate(self.tiers) for name in tier}
        tier = np.array([numbers.get(name, np.nan) for name in names])
        return tier[:, None] < tier

    def about(self, names: Collection[str]) -> "Knowledge":
        """The `Knowledge` that remains when every column but ``names`` is left out."""
        kept = set(names)
        pairs = {key: list(filter(kept.issuperset, getattr(self, key))) for key in PAIR_FIELDS}
        return Knowledge(**pairs, tiers=[[n for n in tier if n in kept] for tier in self.tiers])

    def _named(self) -> list[str]:
        pairs = (pair for field in PAIR_FIELDS for pair in getattr(self, field))
        return sorted(set().union(*self.tiers, *pairs))

    def _refuse_contradictions(self, names: Sequence[str]) -> None:
        required, allowed, banned = self.constraints(names)
        if len(clashes := np.argwhere(required & ~allowed)):
            a, b = clashes[0]
            raise InputError(
                f"Contradictory knowledge: the edge {names[a]} - {names[b]} is required, "
                "but it is forbidden or has no direction left."
            )
        order: list[Any] = [(names[b], names[a]) for a, b in np.argwhere(required & banned)]
        # Each tier lies between two markers, so that a path back to an earlier tier is a cycle.
        for number, tier in enumerate(filter(None, self.tiers)):
            order += [step for name in tier for step in ((number, name), (name, number + 1))]
        if cycle := [node for node in find_cycle(order)[1:] if isinstance(node, str)]:
            raise InputError(f"Contradictory knowledge: it puts {', '.join(cycle)} in a cycle.")


def _entries(given: Any) -> tuple[Any, ...]:
    return () if given is None else tuple(given)


def _pair(field: str, pair: object) -> Pair:
    if isinstance(pair, Set) and field.endswith("edges"):
        pair = sorted(map(str, pair))
    if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2 or pair[0] == pair[1]:
        raise InputError(f"{field} must hold pairs of two different names, not {pair!r}.")
    return str(pair[0]), str(pair[1])
