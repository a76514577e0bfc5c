"""From a graph to the regressions that answer a question, and the weight of each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TypeAlias

import numpy as np

from permbn.data.advice import option
from permbn.data.column import Kind
from permbn.effects.adjustment import Adjustment, Paths
from permbn.effects.candidates import Candidate, candidates, unshown
from permbn.effects.hidden import Unidentified, refuse_misspelt, with_hidden_nodes
from permbn.errors import InputError, listed, require_known
from permbn.evaluation.checking import observed_nodes
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge
from permbn.rows.lags import lag_name
from permbn.rows.rows import Rows
from permbn.writing.text import percent

#: At most this many of a posterior's adjustments are fitted.
MAX_FITS = 24
#: Up to this share of a posterior's graphs is left out if they need a column that is absent.
MAX_HIDDEN = 0.2
#: A set of parents is not listed if it has a smaller share of a posterior's graphs.
RARE = 0.02
#: In simulations, this share of the pairs with the signature of a hidden cause have one.
REAL_SUSPECTS = 0.8

Shares: TypeAlias = dict[Adjustment, float]


@dataclass
class Plan:
    """What the graph says about one effect.

    Attributes:
        shares: the weight of each adjustment. They sum to 1.
        probable: whether the shares are probabilities. If not, each may be the whole truth.
        parent_sets: the cause's parents in the candidates.
        pathless: the share of them in which no path leads from the cause to the outcome.
        suspect: whether the two show the signature of a hidden common cause.
        nearby: the columns beside the cause or the outcome, which help to fill gaps.
    """

    cause: str
    outcome: str
    shares: Shares
    probable: bool = False
    parent_sets: list[tuple[str, ...]] = field(default_factory=list)
    pathless: float = 0
    suspect: bool = False
    nearby: Collection[str] = ()
    cautions: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        """All that the answer uses: the others by name, then the cause and the outcome."""
        others = set(self.nearby).union(*(own.columns for own in self.shares))
        return [*sorted(others - {self.cause, self.outcome}), self.cause, self.outcome]

    @property
    def adjusted(self) -> dict[str, float]:
        """How often each column is adjusted for where there may be an effect, the most first."""
        shares: dict[str, float] = defaultdict(float)
        for own, share in self.shares.items():
            for name in own.confounders + own.predictors:
                shares[name] += share / (1 - self.zero)
        return {
            name: round(shares[name], 9)
            for name in sorted(shares, key=lambda v: (-round(shares[v], 9), v))
        }

    @property
    def mediators(self) -> list[str]:
        """Those of any front door."""
        return sorted({name for own in self.shares for name in own.mediators})

    @property
    def zero(self) -> float:
        """The share of the graphs that rule an effect out."""
        return self.shares.get(Adjustment(zero=True), 0)


def make_plan(
    graph: Graph | None,
    cause: str,
    outcome: str,
    columns: Collection[str],
    adjust: Sequence[str] | None,
    seed: int,
) -> Plan:
    """``columns`` are those of the table, and ``adjust`` is the user's own set."""
    if graph is not None:
        require_known("node", [cause, outcome], graph.nodes)
    require_known("column", [cause, outcome, *(adjust or ())], columns)
    if cause == outcome:
        raise InputError("The cause and the outcome must be two different nodes.")
    if {cause, outcome} & set(adjust or ()):
        raise InputError("Neither the cause nor the outcome can be adjusted for.")
    given = Adjustment(tuple(sorted(set(adjust or ()))))
    plan = Plan(cause, outcome, {given: 1})
    if graph is None:
        if adjust is None:
            raise InputError(f"Give a graph, or the columns to adjust for with {option('adjust')}.")
        return plan
    observed = set(observed_nodes(graph.nodes, columns)).difference(graph.latent)
    absent = sorted(set(graph.nodes) - observed)
    if not graph.schema:
        refuse_misspelt(set(absent).difference(graph.latent), observed)
    if (cause, outcome) in graph.confounded:
        plan.suspect = True
        plan.cautions.append(
            f"The tests show the signature of a hidden common cause of {cause} and {outcome}, so "
            f"neither may cause the other. Learn with {option('hidden', True)} to see."
        )
    if adjust is None and cause in graph.lags:
        return _from_the_past(plan, graph, columns, seed)
    if graph.hidden and graph.learned:
        plan.remarks.append("The intervals take the learned edges and their marks as right.")
    try:
        graph = with_hidden_nodes(graph, cause, outcome)
    except Unidentified as doubt:
        if adjust is None:
            raise
        plan.cautions.append(str(doubt))
        return plan
    graph, stand_in = _without_copies(graph, cause, outcome)
    x, y = stand_in[cause], stand_in[outcome]
    found = candidates(graph, x, seed)
    paths = {Paths(own, x, y): count / found.total() for own, count in found.items()}
    plan.parent_sets = _parent_sets(found, x, RARE if graph.draws else 0)
    beside = {node for pair in graph.skeleton if x in pair or y in pair for node in pair}
    plan.nearby = observed & beside - {x, y}
    plan.remarks += [
        f"{own} holds the same facts as {stand_in[own]}, and takes its place in the graph."
        for own in (cause, outcome)
        if stand_in[own] != own
    ]
    if graph.draws and (arrows := [f"{a} -> {b}" for a, b in unshown(graph) if x in (a, b)]):
        plan.cautions.append(
            f"The data did not show these directions, but they are taken as known: "
            f"{listed(arrows, 8)}. If to_dag chose them, give the graph as it was learned."
        )
    if adjust is not None:
        plan.cautions += _objections(paths, [stand_in.get(own, own) for own in adjust])
        return plan
    if absent:
        plan.remarks.append(f"These nodes are no columns, so count as hidden: {listed(absent, 8)}.")
    plan.probable, plan.pathless = bool(graph.draws), sum(paths[p] for p in paths if not p.leads)
    if (sources := graph.computed.get(x)) and not _is_rescaled(graph, x):
        observed = _without_sources(cause, sources, paths, observed)
    plan.shares = _wary_of_mediators(_identified(plan, paths, observed), graph, x)
    plan.shares = _thinned(plan.shares) if plan.probable else plan.shares
    if plan.suspect:
        plan.shares = {own: (1 - REAL_SUSPECTS) * share for own, share in plan.shares.items()}
        plan.shares[Adjustment(zero=True)] = plan.zero + REAL_SUSPECTS
    return plan


def further_back(graph: Graph, cause: str) -> Graph:
    """The graph, set to take enough lags from a table for the causes of an earlier value."""
    rows = graph.settings.get("rows", {})
    if cause not in graph.lags or not (lags := Rows(**rows).lags):
        return graph
    rows = {**rows, "lags": lags + graph.lags[cause][1]}
    return replace(graph, settings={**graph.settings, "rows": rows})


def _from_the_past(plan: Plan, graph: Graph, columns: Collection[str], seed: int) -> Plan:
    """The graph has no edges among earlier values, so each time is taken to be like the present.

    All that is earlier than the cause is held fixed, and what it cannot affect at its own time.
    """
    column, lag = graph.lags[plan.cause]
    if graph.lags.get(plan.outcome, ("", 0))[1] >= lag:
        raise InputError(f"The graph says nothing of the causes of {plan.outcome!r}.")
    if graph.hidden:
        raise Unidentified(
            f"The graph allows hidden causes, and does not say which {plan.cause!r} has. Choose "
            f"the columns to adjust for with {option('adjust')}."
        )
    present, rows = {name for name, _ in graph.lags.values()}, Rows.of(graph.settings)
    earlier = {lag_name(v, own + 1) for v in present for own in range(lag, rows.lags or 0)}
    clock = rows.clock(rows.seasons or ())
    found, plan.shares = candidates(graph, column, seed), defaultdict(float)
    for candidate, count in found.items():
        beside = {lag_name(v, lag) for v in present - Paths(candidate, column, column).affected}
        held = tuple(sorted({*earlier, *beside, *clock}.intersection(columns)))
        plan.shares[Adjustment(held)] += count / found.total()
    plan.probable = bool(graph.draws)
    plan.shares = _thinned(dict(sorted(plan.shares.items()))) if plan.probable else plan.shares
    return plan


def _is_rescaled(graph: Graph, name: str) -> bool:
    """Whether a computed column is its one source on another scale. A label cut from it is not."""
    cut = name in graph.schema and graph.schema[name].kind is not Kind.NUMBERS
    return len(graph.computed[name]) == 1 and not cut


def _without_copies(graph: Graph, cause: str, outcome: str) -> tuple[Graph, dict[str, str]]:
    """The graph with one node for a column and its copies, on any scale, and each node's own."""
    stand_in = {node: node for node in graph.nodes}
    changed = [(own[0], name) for name, own in graph.computed.items() if _is_rescaled(graph, name)]
    for first, *others in (*changed, *graph.copies):
        stand_in |= dict.fromkeys(stand_in.keys() & others, stand_in.get(first, first))
    if stand_in[cause] == stand_in[outcome] or not stand_in.keys() >= {*stand_in.values()}:
        return graph, {node: node for node in graph.nodes}
    kept = tuple(sorted({*stand_in.values()}))

    def merged(pairs: frozenset[tuple[str, str]]) -> frozenset[tuple[str, str]]:
        return frozenset((stand_in[a], stand_in[b]) for a, b in pairs if stand_in[a] != stand_in[b])

    directed, undirected = merged(graph.directed), merged(graph.undirected)
    return replace(graph, nodes=kept, directed=directed, undirected=undirected), stand_in


def _parent_sets(found: Counter[Candidate], cause: str, least: float) -> list[tuple[str, ...]]:
    counts = Counter(own.parents(cause) for own in found.elements())
    enough = min(least * found.total(), max(counts.values()))
    return sorted((own for own in counts if counts[own] >= enough), key=lambda own: (len(own), own))


def _objections(paths: dict[Paths, float], adjust: list[str]) -> list[str]:
    if (share := sum(paths[own] for own in paths if not own.allows(adjust))) < 0.25:
        return []
    where = "By the graph" if share > 0.995 else f"In {percent(share)} of the possible graphs"
    return [
        f"{where}, adjusting for {listed(adjust, 8) or 'nothing'} does not give the effect: it "
        "leaves a common cause in play, or holds fixed something that the cause affects."
    ]


def _without_sources(
    cause: str, sources: Sequence[str], paths: dict[Paths, float], observed: set[str]
) -> set[str]:
    """A computed cause cannot change while its sources are held fixed, so others must do."""
    others = observed.difference(sources)
    answered = sum(paths[own] for own in paths if own.leads and own.adjustment(others))
    if answered < 1 - MAX_HIDDEN:
        raise InputError(
            f"{cause!r} is computed from {listed(sources, 8)}, and the graph cannot tell its "
            "effect from theirs. Learn the graph without them, or choose the columns to adjust "
            f"for with {option('adjust')}."
        )
    return others


def _identified(plan: Plan, paths: dict[Paths, float], observed: set[str]) -> Shares:
    shares: Shares = defaultdict(float)
    hiding: set[str] = set()
    for own, share in paths.items():
        if (adjustment := own.adjustment(observed)) is None:
            hiding.update(own.hiding(observed))
        else:
            shares[adjustment] += share
    total, names = sum(shares.values()), listed(map(repr, sorted(hiding)), 8)
    if hiding and (total < 1 - MAX_HIDDEN or not plan.probable):
        raise Unidentified(
            f"The effect of {plan.cause!r} on {plan.outcome!r} is hidden by {names}, which the "
            "table lacks: no set of its columns blocks the other paths between them, or carries "
            f"the whole effect. Add that column, or choose the columns with {option('adjust')}."
        )
    if hiding:
        plan.cautions.append(f"Left out {percent(1 - total)} of the graphs, which need {names}.")
    return {own: share / total for own, share in shares.items()}


def _wary_of_mediators(shares: Shares, graph: Graph, cause: str) -> Shares:
    """A learner misses faint edges, so a predictor may be a mediator, or else a confounder.

    The tiers tell which it could be. Where they do not, half of a posterior's weight goes to each.
    """
    tiers = Knowledge(tiers=graph.settings.get("knowledge", {}).get("tiers", ()))
    before, at = tiers.earlier(graph.nodes), graph.nodes.index(cause)
    earlier, later = ({*compress(graph.nodes, own)} for own in (before[:, at], before[at]))
    split: Shares = defaultdict(float)
    for own, share in shares.items():
        bold = tuple(name for name in own.predictors if name not in later)
        wary = tuple(name for name in own.predictors if name in earlier)
        for predictors in (bold, wary if graph.draws else bold):
            split[own._replace(predictors=predictors)] += share / 2
    return dict(sorted(split.items()))


def _thinned(shares: Shares) -> Shares:
    """A systematic sample. Like sets are neighbours, and the share of no effect stays exact."""
    if len(shares) <= MAX_FITS:
        return shares
    fitted = {own: share for own, share in shares.items() if not own.zero}
    ends = np.cumsum([*fitted.values()])
    step, sets = float(ends[-1]) / MAX_FITS, [*fitted]
    picked = Counter(ends.searchsorted((np.arange(MAX_FITS) + 0.5) * step).tolist())
    zero = {own: share for own, share in shares.items() if own.zero}
    return zero | {sets[at]: count * step for at, count in picked.items()}
