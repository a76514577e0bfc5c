"""A graph as one web page that needs no other file. See page.html and page.js."""

from base64 import b64encode
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from permbn.graphs.evidence import Evidence
from permbn.graphs.export import DOUBTFUL, doubtful_pairs, edge_chances
from permbn.graphs.notes import notes
from permbn.graphs.pairs import Pair, as_pair
from permbn.graphs.picture import inline_svg
from permbn.graphs.summary import afterword, edge_rows, overview
from permbn.graphs.tiers import tier_advice
from permbn.graphs.view import MAX_DOUBTFUL
from permbn.writing.files import suffix_of, write_text
from permbn.writing.text import percent, terminal


def write_page(graph: Evidence, path: Path, command: str = "") -> None:
    """Write the page. ``command`` is the command line that made the graph."""
    suffix_of(path, (".html", ".htm"))
    templates = Environment(
        loader=PackageLoader("permbn.graphs", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: terminal(value) if type(value) is str else value,
    )
    rows, meanings = edge_rows(graph)
    # The page allows no script but this one. Jinja drops its last line break.
    script = files("permbn.graphs").joinpath("page.js").read_text("utf-8").removesuffix("\n")
    page = templates.get_template("page.html").render(
        graph=graph,
        files=[Path(file["path"]).name for file in graph.files],
        overview=overview(graph),
        picture=inline_svg(graph),
        notes=notes(graph),
        rows=rows,
        meanings=meanings,
        advice=tier_advice(graph),
        afterword=afterword(graph),
        doubts=[(f"{a} and {b}", reason) for (a, b), reason in _doubts(graph).items()],
        pairs=_pairs(graph),
        chance="probability" if graph.edge_probabilities is not None else "share of subsamples",
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        command=command,
        version=version("permbn"),
    )
    write_text(page + "\n", path)


def _pairs(graph: Evidence) -> list[dict[str, Any]]:
    """For the script, in numbers alone: each edge in the table's order, then the doubtful."""
    number, chances = {name: at for at, name in enumerate(graph.nodes)}, edge_chances(graph)
    return [
        {
            "ends": sorted(map(number.__getitem__, pair)),
            "chance": None if chances is None else float(chances.get(pair, 0)),
            "strength": float(abs(graph.strengths.get(pair, 0))),
        }
        for pair in (*graph.edge_kinds, *list(doubtful_pairs(graph))[:MAX_DOUBTFUL])
    ]


def _doubts(graph: Evidence) -> dict[Pair, str]:
    """The pairs without an edge for which the data does not rule one out, and why."""
    reasons = {pair: f"probability {percent(p)}" for pair, p in doubtful_pairs(graph).items()}
    for row in graph.bootstrap or ():
        if float(row["frequency"]) >= DOUBTFUL:
            reason = f"found in {row['frequency']:.0%} of subsamples"
            reasons.setdefault(as_pair((row["from"], row["to"])), reason)
    for pair in sorted(graph.undecidable):
        reason = "never tested" if pair in graph.untested else "the test could not have shown one"
        reasons.setdefault(pair, reason)
    return {pair: reason for pair, reason in reasons.items() if pair not in graph.skeleton}
