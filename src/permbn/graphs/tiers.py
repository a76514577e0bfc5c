"""How tiers would settle the edges that have no direction."""

from collections import Counter

from permbn.data.advice import COMMAND_LINE, option
from permbn.errors import listed
from permbn.graphs.evidence import Evidence
from permbn.graphs.pairs import PairSet

MOST_COLUMNS = 3


def tier_advice(graph: Evidence) -> list[str]:
    """Sentences on the columns that touch most such edges, and then what to type, if anything."""
    copies = PairSet((first, other) for first, *others in graph.copies for other in others)
    if not (unknown := graph.undirected - copies):
        return []
    touched = Counter(sorted(name for pair in unknown for name in pair))
    parents = Counter(head for _, head in graph.directed)
    first: set[str] = set()

    def settled(names: set[str]) -> int:
        return sum((a in names) != (b in names) for a, b in unknown)

    for _ in range(MOST_COLUMNS):
        best = max(sorted(touched), key=lambda name: (settled(first | {name}), -parents[name]))
        if settled(first | {best}) > settled(first):
            first.add(best)
    named = [f"{name} (in {count:,})" for name, count in touched.most_common() if name in first]
    sentences = [
        f"{len(unknown):,} edge(s) have no direction. Tiers, which say what comes first, give one "
        f"to each edge between two tiers. These columns would settle {settled(first):,}: "
        f"{listed(named)}."
    ]
    if graph.settings.get("knowledge", {}).get("tiers"):
        return [
            *sentences,
            "If you know their order, split them from their neighbours' tiers.",
        ]
    # A column in no tier is free, so the neighbours must be named.
    later = {name for pair in unknown if first.intersection(pair) for name in pair} - first
    tiers = [sorted(first), sorted(later)]
    typed = f"knowledge=permbn.Knowledge(tiers={tiers})"
    if COMMAND_LINE.get():
        typed = option("tier", [",".join(tier) for tier in tiers])
    return [
        *sentences,
        "The data does not say that they come first. If you know that they do, add the line "
        "below; swap its tiers if they come last.",
        typed,
    ]
