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
    """

    confounders: tuple[str, ...] = ()
    predictors: tuple[str, ...] = ()
    zero: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return self.confounders + self.predictors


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

    def adjustment(self, columns: Set[str]) -> Adjustment | None:
        """The cause's parents, and those of the outcome and the mediators that it cannot affect.

        If a parent is not among the ``columns``, another valid set. ``None`` if there is none.
        """
        cause, outcome, parents = self._cause, self._outcome, self._candidate.parents(self._cause)
        if outcome in self._above:
            return Adjustment(zero=True)
        if not columns >= set(parents):
            if (found := self._separator(columns)) is None:
                return None if self.leads else Adjustment(zero=True)
            return Adjustment(tuple(sorted(found)))
        below = {cause, outcome}.union(*(nx.descendants(self._ways, v) for v in (cause, outcome)))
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

    def _back_doors(self) -> tuple[nx.DiGraph, set[str]]:
        """A DAG without the first arrow of each causal path, and the nodes not to adjust for."""
        cause, outcome, edges = self._cause, self._outcome, frozenset().union(*self._candidate)
        order = sinks_first([*set(self._ways).union(*edges)], *self._candidate)
        rank = {node: at for at, node in enumerate(order)}
        dag = digraph(((a, b) if rank[a] > rank[b] else (b, a) for a, b in sorted(edges)), order)
        between = nx.descendants(dag, cause) & (nx.ancestors(dag, outcome) | {outcome})
        forbidden = {cause, outcome}.union(between, *(nx.descendants(dag, v) for v in between))
        dag.remove_edges_from([(cause, node) for node in between])
        return dag, forbidden
