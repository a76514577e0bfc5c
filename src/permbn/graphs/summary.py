"""A graph in words and a table, for a terminal and for the page."""

import math
from collections import Counter
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, NamedTuple

from permbn.errors import listed
from permbn.graphs.evidence import Evidence
from permbn.graphs.export import doubtful_pairs, edge_columns
from permbn.graphs.marks import KINDS
from permbn.graphs.notes import notes
from permbn.graphs.signs import CURVED, UNORDERED, high_levels
from permbn.graphs.tiers import tier_advice
from permbn.writing.text import aligned, p_value, percent, terminal


class _Figure(NamedTuple):
    heading: str
    spell: Callable[[Any], str]
    meaning: str = ""


_SHARE = "{:.0%}".format
# How each column of the `edge_columns` is shown.
_FIGURES = {
    "p_value": _Figure(
        "largest p", p_value, "the largest p-value of the edge's tests. Smaller is surer."
    ),
    "adjusted_p": _Figure("adjusted p", p_value, "the same, allowing for the number of pairs."),
    "probability": _Figure(
        "is there", percent, "the probability of the edge, whichever way it points."
    ),
    "probability_forward": _Figure(
        "points ->",
        percent,
        "the probability that it is there and the data shows this direction. The rest of "
        "the edge's probability, after both directions, is for graphs that cannot tell.",
    ),
    "probability_backward": _Figure("points <-", percent),
    "probability_from_mark": _Figure(
        "left mark", percent, "the probability that the edge is there, with the mark at its left."
    ),
    "probability_to_mark": _Figure("right mark", percent, "the same for the mark at its right."),
    "frequency": _Figure("found in", _SHARE, "the share of subsamples that gave the edge."),
    "forward": _Figure("as ->", _SHARE),
    "backward": _Figure("as <-", _SHARE),
    "strength": _Figure(
        "strength",
        str,
        "from -1 (one falls as the other rises) to +1 (they rise together), with the other "
        "possible causes held fixed.",
    ),
}
_SIGNS = {
    CURVED: "curved: one column first rises and then falls with the other, or the reverse.",
    UNORDERED: "A strength with no sign, from 0 to 1, is that of a column with no order.",
}
#: What each kind of edge says in a graph that allows hidden causes.
IN_WORDS = {
    "->": "{a} causes {b}",
    "<->": "{a} and {b} share a hidden cause, and neither causes the other",
    "o->": "{a} causes {b}, or they share a hidden cause; {b} does not cause {a}",
    "o-o": "{a} or {b} causes the other, or they share a hidden cause",
    "--o": "{a} causes {b}, or bears on which rows were kept",
    "--": "the direction is unknown, or both bear on which rows were kept",
}


def summary(graph: Evidence) -> str:
    """The edges and the notes, for a terminal."""
    lines = [*map(terminal, overview(graph))]
    if graph.skeleton:
        rows, meanings = edge_rows(graph)
        texts = [0, len(rows[0]) - 1] if graph.hidden else [0]
        lines += ["", aligned(rows, texts), *[""] * bool(meanings), *map(terminal, meanings)]
    if doubts := doubtful_pairs(graph):
        pairs = (f"{a} and {b} ({p:.0%})" for (a, b), p in doubts.items())
        lines += ["", terminal(f"Doubtful, with a probability under 50%: {listed(pairs, 20)}.")]
    for sentence in filter(None, [*afterword(graph), tier_advice(graph)]):
        lines += ["", terminal(sentence)]
    return "\n".join([*lines, "", "Notes", *(terminal(f"- {note}") for note in notes(graph))])


def method(graph: Evidence) -> str:
    """The learner and its rows, or nothing for a graph that was not learned."""
    settings = graph.settings
    if "test" in settings and "alpha" in settings:
        tests = ", ".join(dict.fromkeys(settings["test"]))
        name = "FCI" if graph.hidden else "PC"
        return f"{name} with {tests} at alpha = {settings['alpha']:g} on {graph.rows:,} rows"
    return f"The {settings['learner']} learner on {graph.rows:,} rows" if settings else ""


def overview(graph: Evidence) -> list[str]:
    """What was done, and how many edges it found."""
    files = [PurePath(file["path"]).name for file in graph.files]
    source = f" of {listed(files, 3)}" if files else ""
    work = f", {graph.tests:,} tests" if graph.tests else ""
    edges = (
        f"Edges: {len(graph.directed):,} directed (->), "
        f"{len(graph.undirected):,} of unknown direction (--)."
    )
    if graph.hidden:
        counts = Counter(graph.edge_kinds.values())
        kinds = [f"{counts[own]:,} {own.name} ({own.symbol})" for own in KINDS if own in counts]
        edges = (
            f"Edges, allowing for hidden causes: {', '.join(kinds) or 'none'}. An arrowhead marks "
            "a node that does not cause the other, and a circle (o) one that may or may not."
        )
    return [f"{method(graph) or 'A graph'}{source}: {len(graph.nodes):,} variables{work}.", edges]


def edge_rows(graph: Evidence) -> tuple[list[list[str]], list[str]]:
    """The table of edges as text, with its headings first, and what the headings mean."""
    edges = edge_columns(graph)
    shown = {
        key: figure
        for key, figure in _FIGURES.items()
        if not all(map(math.isnan, edges.get(key, ())))
    }
    if graph.signs:
        edges["strength"] = list(map(_strength, edges["sign"], edges["strength"]))
    rows = [["edge", *(figure.heading for figure in shown.values()), *["in words"] * graph.hidden]]
    for at, ((a, b), kind) in enumerate(graph.edge_kinds.items()):
        figures = (figure.spell(edges[key][at]) for key, figure in shown.items())
        words = [IN_WORDS[kind.symbol].format(a=a, b=b)] * graph.hidden
        rows.append([f"{a} {kind.symbol} {b}", *figures, *words])
    meanings = [f"{own.heading}: {own.meaning}" for own in shown.values() if own.meaning]
    meanings += [meaning for sign, meaning in _SIGNS.items() if sign in graph.signs.values()]
    if high := [f"{name} = {level}" for name, level in high_levels(graph).items()]:
        meanings.append(f"These levels count as high: {', '.join(high)}.")
    return rows, meanings


def _strength(sign: str, strength: float) -> str:
    if math.isnan(strength):
        return "unknown"
    return {CURVED: "curved {:.2f}", UNORDERED: "{:.2f}"}.get(sign, "{:+.2f}").format(strength)


def afterword(graph: Evidence) -> list[str]:
    """What follows the table: nodes of note, what an experiment shows, and the score."""
    sentences = []
    if alone := sorted(set(graph.nodes).difference(*graph.skeleton)):
        sentences.append(f"No edge: {listed(alone)}.")
    if graph.latent:
        sentences.append(f"Not observed: {listed(graph.latent)}.")
    if arrows := [f"{a} -> {b}" for a, b in sorted(graph.settled_arrows & graph.directed)]:
        sentences.append(
            f"The interventions settle {len(arrows):,} direction(s): {listed(arrows)}."
        )
    base = f", compared with {graph.settings['baseline']}" if graph.settings.get("baseline") else ""
    for name, chances in graph.moved.items():
        likely = sorted((own for own in chances if chances[own] >= 0.5), key=lambda c: -chances[c])
        if columns := [f"{column} ({percent(chances[column])})" for column in likely]:
            also = "also " if graph.targets.get(name) else ""
            sentences.append(f"The condition {name} {also}moves {listed(columns, 12)}{base}.")
    if score := graph.comparison:
        shares = (score["precision"], score["recall"])
        precision, recall = ("undefined" if own is None else f"{own:.2f}" for own in shares)
        sentences.append(
            f"Against {graph.settings['truth']}: {score['extra']} extra and {score['missing']} "
            f"missing edges, structural Hamming distance {score['shd']}, "
            f"precision {precision}, recall {recall}."
        )
    return sentences
