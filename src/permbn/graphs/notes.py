"""What a reader must know before trusting a graph."""

from collections.abc import Iterable, Iterator, Sequence

from permbn.data.advice import option
from permbn.errors import listed
from permbn.graphs.evidence import Evidence
from permbn.graphs.pairs import Pair

FEW_ROWS = 5_000
LISTED = 8


def doubts(graph: Evidence) -> Iterator[str]:
    """The notes that a learner also gives as warnings."""
    for first, *others in graph.copies:
        yield (
            f"Copies merged: {first} stood for {listed(others, LISTED)}, which the data cannot "
            f"tell from it. The other edges of {first} may belong to any of them."
        )
    for name, sources in graph.computed.items():
        yield (
            f"{name} is computed from {listed(sources, LISTED)}. It was joined to them by rule, "
            "and the data can hardly tell its other edges from theirs."
        )
    if pairs := _named(graph.gap_biased):
        yield (
            f"{len(pairs):,} edge(s) may come from dropping rows whose gaps depend on other "
            f"columns ({listed(pairs, LISTED)}). The posterior learner keeps those rows."
        )
    if graph.stranded:
        named = (f"{name} (on {other})" for name, other in graph.stranded.items())
        yield (
            f"{len(graph.stranded):,} variable(s) depend strongly on others, yet have no edge "
            f"to them: {listed(named)}. They are not independent. Columns that nearly repeat "
            "each other, or share a hidden cause, can each explain the others' edges away; "
            "keep one of such a group, or combine them."
        )


def notes(graph: Evidence) -> Iterator[str]:
    """A sentence or two on each thing that applies."""
    settings, by_tests = graph.settings, "alpha" in graph.settings
    yield from doubts(graph)
    columns = graph.schema.columns
    if constant := sorted(own.name for own in columns if len(set(own.range or own.levels)) < 2):
        yield f"Constant or empty, so they can have no edge: {listed(constant, LISTED)}."
    yield from graph.remarks
    if pairs := _named(graph.undecidable - graph.untested, constant):
        yield (
            f"{len(pairs):,} pair(s) undecidable, not independent: the test that removed the "
            f"edge could not have shown dependence ({listed(pairs, LISTED)})."
        )
    if pairs := _named(graph.untested, constant):
        skipped = ", or with too few rows" if settings.get("power_threshold") else ""
        yield (
            f"{len(pairs):,} pair(s) untested: never observed together{skipped} "
            f"({listed(pairs, LISTED)})."
        )
    if pairs := _named(graph.unsettled):
        more = option("effort", 4 * settings.get("effort", 1))
        yield (
            f"The sampler's chains disagree on {len(pairs):,} pair(s), so their probabilities "
            f"are rough ({listed(pairs, LISTED)}). {more} samples four times as much."
        )
    if pairs := _named(graph.adjusted_p_values.keys() - graph.skeleton):
        yield (
            f"{option('fdr', settings.get('fdr', ...))} removed {len(pairs):,} edge(s) as too "
            f"uncertain ({listed(pairs, LISTED)}). That does not show them to be independent."
        )
    if graph.depth_limited:
        yield (
            f"The search stopped at the depth limit of {settings.get('max_depth')}. A larger "
            f"{option('max_depth')} may remove more edges; a dense graph may also mean a "
            "hidden cause."
        )
    if graph.conflicts:
        yield (
            f"{len(graph.conflicts):,} conflict(s) between directions, so trust the arrows "
            f"near them less. The first: {graph.conflicts[0]}"
        )
    if by_tests and graph.rows < FEW_ROWS:
        yield (
            f"With {graph.rows:,} rows, a missing edge is weak evidence of independence: the "
            f"tests find only strong dependence. {option('learner', 'posterior')} makes fewer "
            "errors, and gives each edge a probability."
        )
    if pairs := _named(graph.confounded):
        yield (
            f"{len(pairs):,} pair(s) may share a hidden cause, so that neither causes the other "
            f"({listed(pairs, LISTED)}). {option('hidden', True)} allows for such causes."
        )
    if graph.hidden:
        yield "Hidden causes are allowed for. Feedback loops are not."
    else:
        yield "An arrow is causal only if no common cause of two variables is left out."


def _named(pairs: Iterable[Pair], without: Sequence[str] = ()) -> list[str]:
    excluded = set(without)
    return [f"{a} and {b}" for a, b in sorted(pairs) if excluded.isdisjoint((a, b))]
