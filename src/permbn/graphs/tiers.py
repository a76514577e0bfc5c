"""How tiers would settle the edges that have no direction."""

from collections import Counter

from permbn.data.advice import COMMAND_LINE
from permbn.errors import listed
from permbn.graphs.evidence import Evidence
from permbn.graphs.pairs import PairSet

MOST_COLUMNS = 3


def tier_advice(graph: Evidence) -> str:
    """Which columns touch most such edges. It proposes no order, as the data shows none."""
    copies = PairSet((first, other) for first, *others in graph.copies for other in others)
    if not (unknown := graph.undirected - copies):
        return ""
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
    pattern = "knowledge=permbn.Knowledge(tiers=[EARLY_COLUMNS, LATER_COLUMNS])"
    how = "--tier EARLY,COLUMNS --tier LATER,COLUMNS" if COMMAND_LINE.get() else pattern
    if graph.settings.get("knowledge", {}).get("tiers"):
        how = "split them from their neighbours' tiers"
    return (
        f"{len(unknown):,} edge(s) have no direction. Tiers, which say what comes first, give one "
        f"to each edge between two tiers. These columns would settle {settled(first):,}: "
        f"{listed(named)}. If you know whether they come before or after their neighbours: {how}."
    )
