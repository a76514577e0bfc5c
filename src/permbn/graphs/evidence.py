"""The content of a graph, which its files, picture and page are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from types import NoneType
from typing import Any

import pandas as pd

from permbn.data.schema import Schema
from permbn.errors import InputError, listed, unknown
from permbn.graphs.marks import ARROW, TAIL, EdgeKind, edge_fields, edge_kinds
from permbn.graphs.pairs import ArrowSet, Deferred, Pair, PairMap, PairSet, SeparatingSets

_BY_PAIR = (
    "edge_probabilities",
    "p_values",
    "adjusted_p_values",
    "separating_sets",
    "strengths",
    "signs",
)
_PAIRS = ("undirected", "unsettled", "undecidable", "untested", "gap_biased", "confounded")


@dataclass(frozen=True, kw_only=True, repr=False)
class Evidence:
    """Edges, and what is known of them. `Graph` documents the fields, and adds the methods.

    graph.json stores each field under its name and by its type, so a new one needs no other code.
    """

    nodes: tuple[str, ...]
    directed: frozenset[Pair] = frozenset()
    undirected: frozenset[Pair] = frozenset()
    other_marks: Mapping[Pair, str] = field(default_factory=dict)
    hidden: bool = False
    latent: tuple[str, ...] = ()

    edge_probabilities: Mapping[Pair, float] | None = None
    arrow_probabilities: Mapping[Pair, float] = field(default_factory=dict)
    mark_probabilities: Mapping[Pair, Mapping[str, float]] = field(default_factory=dict)
    draws: tuple[frozenset[Pair], ...] = ()
    unsettled: frozenset[Pair] = frozenset()
    p_values: Mapping[Pair, float | None] = field(default_factory=dict)
    adjusted_p_values: Mapping[Pair, float] = field(default_factory=dict)
    separating_sets: Mapping[Pair, tuple[str, ...]] = field(default_factory=dict)
    undecidable: frozenset[Pair] = frozenset()
    untested: frozenset[Pair] = frozenset()
    copies: tuple[tuple[str, ...], ...] = ()
    computed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    gap_biased: frozenset[Pair] = frozenset()
    confounded: frozenset[Pair] = frozenset()
    condition: str | None = None
    targets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    settled_arrows: frozenset[Pair] = frozenset()
    moved: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    lags: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    conflicts: tuple[str, ...] = ()
    depth_limited: bool = False
    tests: int = 0
    permutations: int = 0
    orientation_tests: int = 0
    remarks: tuple[str, ...] = ()

    # Where the graph came from, and what was measured of it afterwards, play no part in ==.
    strengths: Mapping[Pair, float] = field(default_factory=dict, compare=False)
    signs: Mapping[Pair, str] = field(default_factory=dict, compare=False)
    schema: Schema = field(default=Schema(), compare=False)
    kinds: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    column_order: tuple[str, ...] = field(default=(), compare=False)
    rows: int = field(default=0, compare=False)
    files: tuple[Mapping[str, Any], ...] = field(default=(), compare=False)
    settings: Mapping[str, Any] = field(default_factory=dict, compare=False)
    stranded: Mapping[str, str] = field(default_factory=dict, compare=False)
    bootstrap: tuple[Mapping[str, str | float], ...] | None = field(default=None, compare=False)
    comparison: Mapping[str, int | float | None] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        spelt = vars(self)  # The class is frozen.
        for name in ("directed", "settled_arrows"):
            spelt[name] = ArrowSet(spelt[name])
        for name in _PAIRS:
            spelt[name] = PairSet(spelt[name])
        for name in _BY_PAIR:
            if not isinstance(spelt[name], (PairMap, NoneType, Deferred, SeparatingSets)):
                spelt[name] = PairMap(spelt[name])
        if isinstance(sets := self.separating_sets, PairMap):
            spelt["separating_sets"] = PairMap({pair: tuple(sorted(sets[pair])) for pair in sets})
        if self.other_marks:
            if (others := edge_fields(self.other_marks)["other_marks"]) != self.other_marks:
                raise InputError("other_marks is not for -> or --. Use Graph.from_marks.")
            arrows = PairSet(self.directed)
            spelt["other_marks"] = {pair: others[pair] for pair in others if pair not in arrows}
            spelt["hidden"] = True
        if twice := [
            pair for pair in (*self.directed, *self.other_marks) if pair in self.undirected
        ]:
            spelt["undirected"] = PairSet(self.undirected - PairSet(twice))
        spelt["latent"] = tuple(sorted(map(str, self.latent)))
        ends = {node for pair in self.skeleton for node in pair}
        spelt["nodes"] = tuple(dict.fromkeys(map(str, self.nodes)) or sorted(ends))
        if strangers := ends.union(self.latent).difference(self.nodes):
            raise unknown("node", min(strangers), self.nodes)
        if loops := [a for a, b in self.skeleton if a == b]:
            raise InputError(f"An edge joins {loops[0]!r} to itself.")

    @cached_property
    def skeleton(self) -> frozenset[Pair]:
        """Every edge, without its direction."""
        return PairSet(self.undirected.union(self.directed, self.other_marks))

    @cached_property
    def marks(self) -> Mapping[Pair, str]:
        """For each edge, both ways round: ``marks[a, b]`` is the mark at b.

        It is ``"arrow"``, ``"tail"`` or ``"circle"``. An edge a -- b has two tails.
        """
        tails = {end: TAIL for pair in self.skeleton for end in (pair, pair[::-1])}
        return {**tails, **dict.fromkeys(self.directed, ARROW), **self.other_marks}

    @cached_property
    def edge_kinds(self) -> Mapping[Pair, EdgeKind]:
        """Each edge once, as (from, to), with the ``name`` and ``symbol`` of its kind."""
        return edge_kinds(self.marks)

    @property
    def learned(self) -> bool:
        """Whether a learner made it from rows. If not, it says just what somebody typed."""
        return self.rows > 0

    def refuse_hidden(self, use: str) -> None:
        """Raise an `InputError` if the graph allows hidden causes, which ``use`` cannot take."""
        if self.hidden:
            edges = self.edge_kinds.items()
            shown = [f"{a} {own.symbol} {b}" for (a, b), own in edges if (a, b) in self.other_marks]
            raise InputError(
                f"{use} cannot use a graph that allows hidden causes, as its edges need not be "
                f"direct causes{f' ({listed(shown, 3)})' if shown else ''}. Give a graph of -> and "
                "-- alone: learn one without hidden causes, or write your own, with a node for "
                "each hidden cause."
            )

    @property
    def probabilities(self) -> pd.DataFrame | None:
        """A row for every pair, the most probable first; ``None`` if the learner gives none.

        ``probability`` is that of an edge between ``from`` and ``to``. It is the sum of
        ``forward`` (from -> to), ``backward`` and ``undirected``.
        """
        if self.edge_probabilities is None:
            return None
        edges, arrows = dict(self.edge_probabilities), self.arrow_probabilities
        rows = [
            (a, b, edges.get((a, b), 0), arrows.get((a, b), 0), arrows.get((b, a), 0))
            for a, b in combinations(sorted(self.nodes), 2)
        ]
        shares = ["probability", "forward", "backward"]
        table = pd.DataFrame(rows, columns=["from", "to", *shares])
        table = table.astype(dict.fromkeys(shares, float))
        rest = table["probability"] - table["forward"] - table["backward"]
        table["undirected"] = rest.round(15).abs()
        return table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)
