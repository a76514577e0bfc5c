"""What ``permbn learn`` found, as a summary to read and as a record for programs."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from rich.cells import cell_len

from permbn.errors import listed
from permbn.graphs.export import doubtful_pairs, edge_table
from permbn.graphs.graph import Graph
from permbn.graphs.pairs import Pair
from permbn.learners.base import Learner
from permbn.learners.pc.learner import PC
from permbn.writing.text import p_value, percent, terminal

if TYPE_CHECKING:
    from permbn.evaluation.compare import Comparison

FORMAT = 1
FEW_ROWS = 5_000
LISTED = 8


@dataclass(frozen=True, kw_only=True)
class Findings:
    """A graph, with what it was learned from and what was measured about it."""

    files: Sequence[Path]
    frames: Sequence[pd.DataFrame]
    kinds: dict[str, list[str]]
    learner: Learner
    settings: dict[str, Any]
    graph: Graph
    stranded: dict[str, str]
    frequencies: pd.DataFrame | None
    comparison: "Comparison | None"

    @cached_property
    def edges(self) -> pd.DataFrame:
        return edge_table(self.graph, self.frequencies)

    @property
    def rows(self) -> int:
        return sum(map(len, self.frames))

    @property
    def by_pc(self) -> bool:
        return isinstance(self.learner, PC)

    @property
    def method(self) -> str:
        if not self.by_pc:
            return f"The {Path(self.settings['learner']).name} learner on {self.rows:,} rows"
        tests = ", ".join(dict.fromkeys(Path(label).name for label in self.settings["test"]))
        return f"PC with {tests} at alpha = {self.settings['alpha']:g} on {self.rows:,} rows"

    def record(self) -> dict[str, Any]:
        """Everything, as JSON values."""
        graph, frequencies = self.graph, self.frequencies
        return {
            "format": FORMAT,
            "files": [
                {"path": str(path), "rows": len(frame)}
                for path, frame in zip(self.files, self.frames, strict=True)
            ],
            "settings": self.settings,
            "nodes": graph.nodes,
            "kinds": self.kinds,
            "skeleton": sorted(graph.skeleton),
            "directed": sorted(graph.directed),
            "undirected": sorted(graph.undirected),
            "edges": self.edges.to_dict("records"),
            "separating_sets": [
                {"x": x, "y": y, "given": given}
                for (x, y), given in graph.separating_sets.items()
                if given
            ],
            "doubtful": [
                {"from": a, "to": b, "probability": p}
                for (a, b), p in doubtful_pairs(graph).items()
            ],
            "unsettled": sorted(graph.unsettled),
            "undecidable": sorted(graph.undecidable),
            "untested": sorted(graph.untested),
            "stranded": self.stranded,
            "copies": graph.copies,
            "conflicts": graph.conflicts,
            "depth_limited": graph.depth_limited,
            "tests": graph.tests,
            "permutations": graph.permutations,
            "bootstrap": None if frequencies is None else frequencies.to_dict("records"),
            "comparison": None if self.comparison is None else asdict(self.comparison),
            "notes": list(self.notes()),
        }

    def summary(self) -> str:
        """The edges and the notes, for a terminal."""
        graph = self.graph
        source = self.files[0].name if len(self.files) == 1 else f"{len(self.files)} files"
        work = f", {graph.tests:,} tests" if self.by_pc else ""
        lines = [
            f"{self.method} of {source}: {len(graph.nodes):,} variables{work}.",
            f"Edges: {len(graph.directed):,} directed (->), "
            f"{len(graph.undirected):,} of unknown direction (--).",
        ]
        if len(self.edges):
            lines += ["", *self._edge_lines()]
        if doubts := doubtful_pairs(graph):
            pairs = (f"{a} and {b} ({p:.0%})" for (a, b), p in doubts.items())
            lines += ["", f"Doubtful, with a probability under 50%: {listed(pairs, 20)}."]
        if alone := sorted(set(graph.nodes).difference(*graph.skeleton)):
            lines += ["", f"No edge: {listed(alone)}."]
        if score := self.comparison:
            lines += [
                "",
                f"Against {self.settings['truth']}: {score.extra} extra and {score.missing} "
                f"missing edges, structural Hamming distance {score.shd}, "
                f"precision {_share(score.precision)}, recall {_share(score.recall)}.",
            ]
        lines += ["", "Notes", *(f"- {sentence}" for sentence in self.notes())]
        return "\n".join(map(terminal, lines))

    def notes(self) -> Iterator[str]:
        """What a reader must know before trusting the graph."""
        graph = self.graph
        for first, *others in graph.copies:
            yield (
                f"Copies merged: {first} stood for {listed(others, LISTED)}, which the data cannot "
                f"tell from it. The other edges of {first} may belong to any of them."
            )
        if constant := self._constant_columns():
            yield f"Constant or empty, so they can have no edge: {listed(constant, LISTED)}."
        if self.stranded:
            named = (f"{name} (on {other})" for name, other in self.stranded.items())
            yield (
                f"{len(self.stranded):,} variable(s) depend strongly on others, yet have no edge "
                f"to them: {listed(named)}. They are not independent. Columns that nearly repeat "
                "each other, or share a hidden cause, can each explain the others' edges away; "
                "keep one of such a group, or combine them."
            )
        if pairs := _without(graph.undecidable - graph.untested, constant):
            yield (
                f"{len(pairs):,} pair(s) undecidable, not independent: the test that removed the "
                f"edge could not have shown dependence ({listed(pairs, LISTED)})."
            )
        if pairs := _without(graph.untested, constant):
            skipped = ", or skipped by --power-threshold" if self.by_pc else ""
            yield (
                f"{len(pairs):,} pair(s) untested: never observed together{skipped} "
                f"({listed(pairs, LISTED)})."
            )
        if pairs := _without(graph.unsettled, []):
            yield (
                f"The sampler's chains disagree on {len(pairs):,} pair(s), so their probabilities "
                f"are rough ({listed(pairs, LISTED)}). --effort "
                f"{4 * self.settings.get('effort', 1):g} samples four times as much."
            )
        if pairs := _without(graph.adjusted_p_values.keys() - graph.skeleton, []):
            yield (
                f"--fdr {self.settings['fdr']:g} removed {len(pairs):,} edge(s) as too uncertain "
                f"({listed(pairs, LISTED)}). That does not show these pairs to be independent."
            )
        if graph.depth_limited:
            yield (
                f"The search stopped at the depth limit of {self.settings.get('max_depth')}. "
                "A larger --max-depth may remove more edges; a dense graph may also mean a "
                "hidden cause."
            )
        if graph.conflicts:
            yield (
                f"{len(graph.conflicts):,} conflict(s) between directions, so trust the arrows "
                f"near them less. The first: {graph.conflicts[0]}"
            )
        if self.by_pc and self.rows < FEW_ROWS:
            yield (
                f"With {self.rows:,} rows, a missing edge is weak evidence of independence: "
                "the tests find only strong dependence. --learner posterior makes fewer errors, "
                "and gives each edge a probability."
            )
        if graph.edge_probabilities is not None:
            yield (
                "P(->) and P(<-) are the parts of an edge's probability in which the data shows "
                "that direction. In the rest, it could point either way."
            )
        yield "An arrow is causal only if no common cause of two variables is left out."

    def _constant_columns(self) -> list[str]:
        varied = {name for frame in self.frames for name in frame if frame[name].nunique() > 1}
        return sorted(set(self.graph.nodes) - varied)

    def _edge_lines(self) -> Iterator[str]:
        edges = self.edges
        marks = edges["type"].map({"directed": " -> ", "undirected": " -- "})
        columns = {"edge": (edges["from"] + marks + edges["to"]).map(terminal)}
        if self.by_pc:
            columns["largest p"] = edges["p_value"].map(p_value)
            columns["adjusted p"] = edges["adjusted_p"].map(p_value)
        if "probability" in edges:
            parts = {"probability": "", "P(->)": "_forward", "P(<-)": "_backward"}
            columns |= {key: edges[f"probability{parts[key]}"].map(percent) for key in parts}
        shares = {"frequency": "found in", "forward": "as ->", "backward": "as <-"}
        columns |= {shares[key]: edges[key].map("{:.0%}".format) for key in shares if key in edges}
        table = [list(columns), *map(list, zip(*columns.values(), strict=True))]
        width = max(cell_len(row[0]) for row in table)
        for name, *cells in table:
            padding = " " * (width - cell_len(name))
            yield f"  {name}{padding}" + "".join(f"{cell:>13}" for cell in cells)


def _without(pairs: Iterable[Pair], names: Sequence[str]) -> list[str]:
    excluded = set(names)
    return [f"{a} and {b}" for a, b in sorted(pairs) if excluded.isdisjoint((a, b))]


def _share(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.2f}"
