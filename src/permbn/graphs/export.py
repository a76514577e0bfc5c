"""A learned graph's evidence as tables and labels."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from permbn.graphs.evidence import Evidence
from permbn.graphs.marks import ARROW, CIRCLE, TAIL
from permbn.graphs.pairs import Pair, PairMap
from permbn.graphs.signs import high_levels
from permbn.writing.text import percent

#: A pair without an edge is doubtful from this probability on.
DOUBTFUL = 0.25
_SHAPES = {TAIL: "none", CIRCLE: "odot", ARROW: "normal"}


def edge_table(graph: Evidence) -> pd.DataFrame:
    """One row per edge, with the `edge_columns`."""
    return pd.DataFrame(edge_columns(graph))


def edge_records(graph: Evidence) -> list[dict[str, Any]]:
    """The rows of `edge_table`."""
    columns = edge_columns(graph)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def edge_columns(graph: Evidence) -> dict[str, list[Any]]:
    """Each edge's ``from``, ``to``, ``type``, its largest ``p_value`` and ``adjusted_p``.

    A graph with probabilities has ``probability`` in place of the last two, and the parts of it
    ``probability_forward`` and ``probability_backward``; or, if it ``allows_hidden`` causes,
    ``probability_from_mark`` and ``probability_to_mark``. The `bootstrap` frequencies add
    ``frequency``, ``forward`` and ``backward``, and an experiment adds ``settled``. Last come
    ``sign`` and ``strength``, and ``from_high`` and ``to_high``, the levels that count as high.
    """
    pairs = list(graph.edge_kinds)
    table: dict[str, list[Any]] = {"from": [a for a, _ in pairs], "to": [b for _, b in pairs]}
    table["type"] = [kind.name for kind in graph.edge_kinds.values()]

    def add(name: str, values: Mapping[Pair, Any], absent: Any = None, back: bool = False) -> None:
        found = [values.get((b, a) if back else (a, b), absent) for a, b in pairs]
        table[name] = [math.nan if value is None else float(value) for value in found]

    if graph.edge_probabilities is None:
        add("p_value", graph.p_values)
    else:
        add("probability", graph.edge_probabilities, 0)
        if graph.hidden:
            add("probability_from_mark", _mark_chances(graph), back=True)
            add("probability_to_mark", _mark_chances(graph))
        else:
            add("probability_forward", graph.arrow_probabilities, 0)
            add("probability_backward", graph.arrow_probabilities, 0, back=True)
    if graph.hidden:
        table["allows_hidden"] = [True] * len(pairs)
    if graph.targets:
        table["settled"] = [pair in graph.settled_arrows for pair in pairs]
    if graph.bootstrap is not None:
        rows = {(str(row["from"]), str(row["to"])): row for row in graph.bootstrap}
        arrows = {pair: row["forward"] for pair, row in rows.items()}
        arrows |= {(b, a): row["backward"] for (a, b), row in rows.items()}
        add("frequency", bootstrap_chances(graph) or {}, 0)
        add("forward", arrows, 0)
        add("backward", arrows, 0, back=True)
    if "p_value" in table:
        add("adjusted_p", graph.adjusted_p_values)
    if graph.signs:
        table["sign"] = list(map(graph.signs.get, pairs))
        add("strength", graph.strengths)
    if high := high_levels(graph):
        table |= {f"{end}_high": [*map(high.get, table[end])] for end in ("from", "to")}
    return table


def _mark_chances(graph: Evidence) -> dict[Pair, float]:
    """For (a, b), the probability that the edge is there and has, at b, the mark that it shows."""
    known = graph.mark_probabilities
    return {end: known[end].get(mark, 0) for end, mark in graph.marks.items() if end in known}


def arrowheads(start: str, end: str) -> dict[str, str]:
    """The attributes with which Graphviz draws an edge with these marks."""
    both = {"dir": "both", "arrowtail": _SHAPES[start], "arrowhead": _SHAPES[end]}
    return {(TAIL, ARROW): {}, (TAIL, TAIL): {"dir": "none"}}.get((start, end), both)


def bootstrap_chances(graph: Evidence) -> Mapping[Pair, float] | None:
    """The share of the subsamples that joined each pair, if there was a bootstrap."""
    shares = {(row["from"], row["to"]): row["frequency"] for row in graph.bootstrap or ()}
    return None if graph.bootstrap is None else PairMap(shares)


def edge_chances(graph: Evidence) -> Mapping[Pair, float] | None:
    """Each pair's probability of an edge or, failing that, its share of the subsamples."""
    return (
        bootstrap_chances(graph) if graph.edge_probabilities is None else graph.edge_probabilities
    )


def edge_label(graph: Evidence, a: str, b: str, under: float = math.inf) -> list[str]:
    """Lines with the probabilities, if ``under`` a bound, of an edge and its direction or marks."""
    if graph.edge_probabilities is None:
        return []
    figures = [("edge", graph.edge_probabilities.get((a, b), 0))]
    if graph.hidden:
        for end in (b, a), (a, b):
            if (mark := graph.marks.get(end, CIRCLE)) != CIRCLE and end in graph.mark_probabilities:
                figures.append((mark, graph.mark_probabilities[end].get(mark, 0)))
    elif (a, b) in graph.directed and graph.arrow_probabilities:
        figures.append(("direction", graph.arrow_probabilities.get((a, b), 0)))
    return [f"{word} {percent(p)}" for word, p in figures if p < under]


def bootstrap_table(graph: Evidence) -> pd.DataFrame:
    """The frame that `bootstrap` gave."""
    columns = ["from", "to", "frequency", "forward", "backward", "undirected"]
    return pd.DataFrame(list(graph.bootstrap or ()), columns=columns)


def doubtful_pairs(graph: Evidence) -> dict[Pair, float]:
    """The pairs whose probability is just short of an edge, the most probable first."""
    ranked = sorted((graph.edge_probabilities or {}).items(), key=lambda item: (-item[1], item[0]))
    return {pair: p for pair, p in ranked if p >= DOUBTFUL and pair not in graph.skeleton}


def separation_table(graph: Evidence) -> pd.DataFrame:
    """One row per pair that the tests left without an edge: the verdict, and the given set."""
    pairs = sorted({*graph.separating_sets, *graph.undecidable} - graph.skeleton)
    width = max(map(len, graph.separating_sets.values()), default=0)
    rows = []
    for pair in pairs:
        verdict = "undecidable" if pair in graph.undecidable else "independent"
        given = graph.separating_sets.get(pair, ())
        padding = [""] * (width - len(given))
        rows.append([*pair, "untested" if pair in graph.untested else verdict, *given, *padding])
    givens = [f"given_{position + 1}" for position in range(width)]
    return pd.DataFrame(rows, columns=["x", "y", "verdict", *givens])
