"""Which columns to hold fixed in one candidate graph, so that what remains is the effect."""

from collections.abc import Collection, Set
from typing import NamedTuple

import networkx as nx

from permbn.effects.candidates import Candidate, digraph
from permbn.graphs.directing import sinks_first


class Adjustment(NamedTuple):
    """The columns of one regression.

    Attributes:
        confounders: they remove the bias.
        predictors: they only explain the outcome, which narrows the interval.
        zero: whether the graph alone says that there is no effect.
        mediators: if there are any, the effect is found through them, by the front door.
    """

    confounders: tuple[str, ...] = ()
    predictors: tuple[str, ...] = ()
    zero: bool = False
    mediators: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.confounders + self.predictors + self.mediators


class Paths:
    """The paths between a cause and an outcome in a candidate.

    Attributes:
        leads: whether one may lead from the cause to the outcome.
    """

    def __init__(self, candidate: Candidate, cause: str, outcome: str) -> None:
        self._candidate, self._cause, self._outcome = candidate, cause, outcome
        self._arrows = digraph(candidate.arrows, (cause, outcome))
        self._above = nx.ancestors(self._arrows, cause)
        ways = [*candidate.arrows, *candidate.lines, *((b, a) for a, b in candidate.lines)]
        self._ways = digraph((way for way in ways if way[1] not in self._above), (cause, outcome))
        self.leads: bool = nx.has_path(self._ways, cause, outcome)

    @property
    def affected(self) -> set[str]:
        """The cause, and the nodes that it may affect."""
        return {self._cause, *nx.descendants(self._ways, self._cause)}

    def adjustment(self, columns: Set[str]) -> Adjustment | None:
        """The cause's parents, and those of the outcome and the mediators that it cannot affect.

        If a parent is not among the ``columns``, another valid set, or else the front door.
        ``None`` if there is neither.
        """
        outcome, parents = self._outcome, self._candidate.parents(self._cause)
        if outcome in self._above:
            return Adjustment(zero=True)
        if not columns >= set(parents):
            if (found := self._separator(columns)) is None:
                return self._front_door(columns) if self.leads else Adjustment(zero=True)
            return Adjustment(tuple(sorted(found)))
        below = self.affected | {outcome, *nx.descendants(self._ways, outcome)}
        mediators = below & nx.ancestors(self._arrows, outcome)
        feeding = {a for a, b in self._candidate.arrows if b == outcome or b in mediators}
        return Adjustment(parents, tuple(sorted((columns & feeding) - below - set(parents))))

    def hiding(self, columns: Set[str]) -> list[str]:
        """The nodes that are no columns and prevent an adjustment."""
        absent = sorted(set(self._ways).union(self._above) - columns)
        enough = [node for node in absent if self._separator(columns | {node}) is not None]
        return enough or [node for node in self._candidate.parents(self._cause) if node in absent]

    def allows(self, given: Collection[str]) -> bool:
        """Whether adjusting for these nodes gives the effect (Shpitser and others, 2010)."""
        graph, forbidden = self._back_doors()
        return forbidden.isdisjoint(given) and bool(
            nx.is_d_separator(graph, self._cause, self._outcome, set(given) & set(graph))
        )

    def _separator(self, columns: Set[str]) -> set[str] | None:
        graph, forbidden = self._back_doors()
        allowed = (set(graph) & columns) - forbidden
        found: set[str] | None = nx.find_minimal_d_separator(
            graph, self._cause, self._outcome, restricted=allowed
        )
        return found

    def _front_door(self, columns: Set[str]) -> Adjustment | None:
        """Few mediators and confounders with which the front door is open."""
        cause, outcome, dag = self._cause, self._outcome, self._dag()
        below = nx.descendants(dag, cause)
        above = (nx.ancestors(dag, outcome) & columns) - {cause}

        def confounded(a: Set[str], b: str, given: Set[str], cut: Set[str]) -> bool:
            back = nx.restricted_view(dag, (), list(dag.out_edges(cut)))
            return not nx.is_d_separator(back, set(a), b, set(given))

        def mediators(given: Set[str], tried: Set[str]) -> set[str]:
            """All that may serve (Wienöbst and others, 2024), if together they cut every path."""
            own = {m for m in tried if not confounded({m}, cause, given, {cause})}
            while bad := {m for m in own if confounded({m}, outcome, {cause, *given}, own)}:
                own -= bad
            return set() if nx.has_path(nx.restricted_view(dag, own, ()), cause, outcome) else own

        # A confounder can also open a path, so they are tried all together, singly and not at all.
        earlier = above - below
        for given in (set(), earlier, *({own} for own in sorted(earlier))):
            if found := mediators(given, above & below):
                for node in sorted(found):
                    found = mediators(given, found - {node}) or found
                for node in sorted(given):
                    given = given - {node} if mediators(given - {node}, found) == found else given
                return Adjustment(tuple(sorted(given)), mediators=tuple(sorted(found)))
        return None

    def _dag(self) -> nx.DiGraph:
        edges = frozenset().union(*self._candidate)
        order = sinks_first([*set(self._ways).union(*edges)], *self._candidate)
        rank = {node: at for at, node in enumerate(order)}
        return digraph(((a, b) if rank[a] > rank[b] else (b, a) for a, b in sorted(edges)), order)

    def _back_doors(self) -> tuple[nx.DiGraph, set[str]]:
        """A DAG without the first arrow of each causal path, and the nodes not to adjust for."""
        cause, outcome, dag = self._cause, self._outcome, self._dag()
        between = nx.descendants(dag, cause) & (nx.ancestors(dag, outcome) | {outcome})
        forbidden = {cause, outcome}.union(between, *(nx.descendants(dag, v) for v in between))
        dag.remove_edges_from([(cause, node) for node in between])
        return dag, forbidden
