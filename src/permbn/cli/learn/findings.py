"""From the flags of ``permbn learn`` to its findings: a summary, a record, and the files."""

import json
import math
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from rich.cells import cell_len

from permbn.cli.analysis import choose, choose_tests, load, to_json
from permbn.cli.options import note
from permbn.errors import InputError, listed
from permbn.evaluation.compare import Comparison, compare
from permbn.graphs.export import edge_table, separation_table, write_dot, write_graphml
from permbn.graphs.graph import Graph, Pair
from permbn.graphs.knowledge import PAIR_FIELDS, Knowledge
from permbn.learners.base import Learner
from permbn.learners.bootstrap import bootstrap
from permbn.learners.catalogue import LEARNERS, learn
from permbn.learners.learning import COPIES_WARNING
from permbn.learners.pc.learner import PC
from permbn.networks.network import Network
from permbn.reading.options import ReadOptions
from permbn.reading.reader import resolve_names
from permbn.writing.files import check_outputs, write_text
from permbn.writing.text import terminal, write_csv

FORMAT = 1
FEW_ROWS = 5_000
LISTED = 8
RECORD = "graph.json"
PICTURES = ("graph.png", "graph.svg")
FILES = (
    *PICTURES,
    "edges.csv",
    "separating_sets.csv",
    "bootstrap.csv",
    "graph.dot",
    "graph.graphml",
    RECORD,
)
#: The flags that change a setting of the learner, by their arguments' names.
SETTINGS = ("labels", "alpha", "combine", "max_depth", "power_threshold", "merge_copies")


@dataclass(frozen=True, kw_only=True)
class Findings:
    """A graph, with what it was learned from and what was measured about it."""

    files: Sequence[Path]
    frames: Sequence[pd.DataFrame]
    learner: Learner
    settings: dict[str, Any]
    graph: Graph
    frequencies: pd.DataFrame | None
    comparison: Comparison | None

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
            return f"The learner {Path(self.settings['learner']).name} on {self.rows:,} rows"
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
            "skeleton": sorted(graph.skeleton),
            "directed": sorted(graph.directed),
            "undirected": sorted(graph.undirected),
            "edges": self.edges.to_dict("records"),
            "separating_sets": [
                {"x": x, "y": y, "given": given}
                for (x, y), given in graph.separating_sets.items()
                if given
            ],
            "undecidable": sorted(graph.undecidable),
            "untested": sorted(graph.untested),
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
        if pairs := _without(graph.undecidable - graph.untested, constant):
            yield (
                f"{len(pairs):,} pair(s) undecidable, not independent: the test that removed the "
                f"edge could not have shown dependence ({listed(pairs, LISTED)})."
            )
        if pairs := _without(graph.untested, constant):
            yield (
                f"{len(pairs):,} pair(s) untested: never observed together, or skipped by "
                f"--power-threshold ({listed(pairs, LISTED)})."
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
                "the tests find only strong dependence."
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
            columns["largest p"] = edges["p_value"].map(_p_value)
        shares = {"frequency": "found in", "forward": "as ->", "backward": "as <-"}
        columns |= {shares[key]: edges[key].map("{:.0%}".format) for key in shares if key in edges}
        table = [list(columns), *map(list, zip(*columns.values(), strict=True))]
        width = max(cell_len(row[0]) for row in table)
        for name, *cells in table:
            padding = " " * (width - cell_len(name))
            yield f"  {name}{padding}" + "".join(f"{cell:>11}" for cell in cells)


def _without(pairs: Iterable[Pair], names: Sequence[str]) -> list[str]:
    excluded = set(names)
    return [f"{a} and {b}" for a, b in sorted(pairs) if excluded.isdisjoint((a, b))]


def _p_value(value: float) -> str:
    if math.isnan(value):
        return "none"
    return "< 1e-300" if value < 1e-300 else f"{value:.2g}"


def _share(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.2f}"


def check_folder(folder: Path, inputs: Sequence[Path]) -> None:
    """An earlier result in the folder may be replaced, but no file of the user's."""
    try:
        ours = {"format", "settings", "edges"} <= set(json.loads((folder / RECORD).read_bytes()))
    except (OSError, TypeError, ValueError):
        ours = False
    check_outputs([folder / name for name in FILES], "a result of permbn learn", ours, inputs)


def write_outputs(findings: Findings, folder: Path) -> None:
    """Write every file, leaving none from an earlier result."""
    graph, edges = findings.graph, findings.edges
    folder.mkdir(parents=True, exist_ok=True)
    # First, since it marks the folder as ours even if the rest is interrupted.
    write_text(to_json(findings.record()) + "\n", folder / RECORD)
    write_csv(edges, folder / "edges.csv")
    write_csv(separation_table(graph), folder / "separating_sets.csv")
    if findings.frequencies is None:
        (folder / "bootstrap.csv").unlink(missing_ok=True)
    else:
        write_csv(findings.frequencies, folder / "bootstrap.csv")
    with _optional(folder, "graph.dot"):
        write_dot(graph, folder / "graph.dot")
    with _optional(folder, "graph.graphml"):
        write_graphml(graph, edges, folder / "graph.graphml")
    with _optional(folder, *PICTURES):
        _write_pictures(findings, folder)
    note(f"Wrote {', '.join(name for name in FILES if (folder / name).exists())} to {folder}.")


@contextmanager
def _optional(folder: Path, *names: str) -> Iterator[None]:
    """A format that cannot hold this graph does not cost the user the others."""
    try:
        yield
    except InputError as error:
        note(f"Did not write {' or '.join(names)}. {error}")
        for name in names:
            (folder / name).unlink(missing_ok=True)


def _write_pictures(findings: Findings, folder: Path) -> None:
    # matplotlib takes half a second to import.
    from permbn.graphs.picture import draw, save

    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        figure = draw(findings.graph, findings.edges, findings.method)
        for name in PICTURES:
            save(figure, folder / name)
    if any(str(warning.message).startswith("Glyph") for warning in caught):
        note("The font of graph.png lacks some of the names' characters. graph.svg has them all.")


def search(
    files: Sequence[Path],
    typed: Collection[str],
    *,
    learner: str,
    resamples: int,
    truth: str | None,
    reading: ReadOptions,
    seed: int,
    jobs: int,
    **options: Any,
) -> Findings:
    """Read the files, learn, and resample and score if asked to.

    Only the flags that were ``typed`` change the learner's settings.
    """
    changes = {name: options[name] for name in SETTINGS if name in typed}
    chosen = _choose_learner(learner, changes, len(files))
    frames = load(files, chosen.kinds_for(len(files)), reading)
    names = sorted({name for frame in frames for name in frame})
    knowledge, score = _knowledge(options, names), _scorer(truth, names)
    arguments: Any = {"learner": chosen, "knowledge": knowledge, "seed": seed, "jobs": jobs}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", COPIES_WARNING)  # The summary says so.
        graph = learn(frames, **arguments)
    settings = {"learner": learner} | {key: _plain(value) for key, value in vars(chosen).items()}
    if "test" in settings:
        settings["test"] = changes.get("labels") or [settings["test"]]
    settings |= {"seed": seed, "bootstrap": resamples, "truth": truth}
    return Findings(
        files=files,
        frames=frames,
        learner=chosen,
        settings=settings | {"knowledge": asdict(knowledge), "reading": asdict(reading)},
        graph=graph,
        frequencies=bootstrap(frames, resamples=resamples, **arguments) if resamples else None,
        comparison=score(graph),
    )


def _choose_learner(label: str, changes: dict[str, Any], files: int) -> Learner:
    learner = choose("learner", label, LEARNERS, Learner)
    settings = {key: value for key, value in changes.items() if key != "labels"}
    if "labels" in changes:
        settings["test"] = choose_tests(changes["labels"], files)
    if idle := [key for key in settings if key not in vars(learner)]:
        raise InputError(f"--{idle[0].replace('_', '-')} is not a setting of the learner {label}.")
    return replace(learner, **settings) if settings else learner


def _plain(value: object) -> object:
    return value if isinstance(value, str | int | float | None) else repr(value)


def _knowledge(options: dict[str, Any], names: Sequence[str]) -> Knowledge:
    pairs: Any = {key: [resolve_names(pair, names) for pair in options[key]] for key in PAIR_FIELDS}
    return Knowledge(**pairs, tiers=[resolve_names([tier], names) for tier in options["tiers"]])


def _scorer(truth: str | None, names: Sequence[str]) -> Callable[[Graph], Comparison | None]:
    if truth is None:
        return lambda graph: None
    network = Network.load(truth)
    # A column that the network lacks is refused now, not after the search.
    compare(Graph(nodes=tuple(names)), network)
    if absent := len(network.names) - len(names):
        note(f"The data lacks {absent} variable(s) of {truth}. Their edges count as missing.")
    return lambda graph: compare(graph, network)
