"""The part of a graph that a picture shows, and the tiers and groups of its nodes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from permbn.errors import InputError, repeated
from permbn.graphs.evidence import Evidence
from permbn.graphs.export import doubtful_pairs, edge_chances
from permbn.graphs.pairs import Pair
from permbn.reading.columns import resolve_names

Names: TypeAlias = str | Sequence[str]
#: Unless a threshold asks for more, as many would hide the edges.
MAX_DOUBTFUL = 10


@dataclass(frozen=True)
class View:
    """``pairs`` are edges, and pairs that nearly have one. The earliest tier comes first."""

    nodes: list[str]
    pairs: list[Pair]
    tiers: dict[str, list[str]]
    groups: dict[str, list[str]]
    centre: tuple[str, ...]
    #: What was left out, in words.
    cuts: list[str]


def view_of(
    graph: Evidence,
    threshold: float | None = None,
    min_strength: float = 0,
    around: Names = (),
    groups: Mapping[str, Names] | None = None,
) -> View:
    """`Graph.draw` explains the arguments."""
    for name, value in ("threshold", threshold or 0), ("min_strength", min_strength):
        if not (isinstance(value, int | float) and 0 <= value <= 1):
            raise InputError(f"{name} must lie from 0 to 1, not {value!r}.")
    pairs, cuts = [*graph.edge_kinds, *list(doubtful_pairs(graph))[:MAX_DOUBTFUL]], []
    if threshold is not None:
        if (chances := edge_chances(graph)) is None:
            raise InputError(
                "This graph has no probabilities to hold against a threshold. The posterior "
                "learner gives them, and so does a bootstrap."
            )
        others = sorted(pair for pair, p in chances.items() if p and pair not in graph.skeleton)
        pairs = [pair for pair in (*graph.edge_kinds, *others) if chances.get(pair, 0) >= threshold]
        cuts.append(f"of probability {threshold * 100:g}% or more")
    if min_strength:
        if not graph.strengths:
            raise InputError("This graph has no strengths. A graph.json of a learned one has.")
        pairs = [pair for pair in pairs if abs(graph.strengths.get(pair, 0)) >= min_strength]
        cuts.append(f"of strength {min_strength:g} or more")
    kept = set((centre := _named(around, graph)) or graph.nodes)
    if centre:
        kept = kept.union(*(pair for pair in pairs if not kept.isdisjoint(pair)))
        cuts.append("within one step of the bold node(s)")
    if not isinstance(groups or {}, Mapping):
        raise InputError("groups gives each title its nodes, as in {'mood': ['N1', 'N2']}.")
    grouped = {str(title): _named(names, graph) for title, names in (groups or {}).items()}
    if twice := repeated([name for names in grouped.values() for name in names]):
        raise InputError(f"{twice[0]!r} is in two groups.")

    nodes, pairs = [name for name in graph.nodes if name in kept], [*filter(kept.issuperset, pairs)]
    tiers = {title: own for title, names in _tiers(graph).items() if (own := _among(names, kept))}
    # A group that is left empty stays, so that each has one colour in every view.
    members = {title: _among(names, kept) for title, names in grouped.items()}
    return View(nodes, pairs, tiers, members, centre, cuts)


def _among(names: Sequence[str], kept: set[str]) -> list[str]:
    return [name for name in names if name in kept]


def _named(names: Names, graph: Evidence) -> tuple[str, ...]:
    """A range such as A1:O5 runs in the table's order or, if none is known, with Q2 before Q10."""
    known = _among(graph.column_order, set(graph.nodes))
    counted = sorted(graph.nodes, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
    typed = [names] if isinstance(names, str) else [*map(str, names)]
    return (*dict.fromkeys(resolve_names(typed, dict.fromkeys([*known, *counted]))),)


def _tiers(graph: Evidence) -> dict[str, list[str]]:
    if graph.lags:
        lags = dict.fromkeys(graph.nodes, 0) | {name: lag for name, (_, lag) in graph.lags.items()}
        return {
            f"time t-{lag}" if lag else "time t": [name for name in lags if lags[name] == lag]
            for lag in sorted(set(lags.values()), reverse=True)
        }
    tiers = graph.settings.get("knowledge", {}).get("tiers", ())
    return {f"tier {number}": names for number, names in enumerate(tiers, 1)}
