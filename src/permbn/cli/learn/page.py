"""What ``permbn learn`` found, as one HTML page that needs no other file."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click

from permbn.cli.learn.findings import Findings
from permbn.cli.options import TYPED
from permbn.graphs.export import DOUBTFUL
from permbn.writing.files import write_text
from permbn.writing.text import html, p_value, percent

_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white;
  max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem; margin-bottom: 0 }
h2 { font-size: 1.2rem; margin: 2rem 0 0.5rem }
figure { margin: 0; overflow-x: auto }
svg { display: block; margin: auto; max-width: max(100%, 56rem); height: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 0.2rem 0.8rem; border-bottom: 1px solid #d8dee4; text-align: right }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
dt { font-weight: bold }
pre { background: #eef3f8; padding: 0.8rem; white-space: pre-wrap }
</style>"""
_MAX_DOUBTS = 100
_MARKS = {"directed": "\N{RIGHTWARDS ARROW}", "undirected": "\N{EM DASH}"}


# The columns of the edge table that say how strong an edge is: heading, format and meaning.
_STRENGTHS: dict[str, tuple[str, Callable[[float], str], str]] = {
    "p_value": (
        "largest p",
        p_value,
        "Largest p is the largest p-value among an edge's tests: smaller means stronger evidence.",
    ),
    "adjusted_p": ("adjusted p", p_value, "Adjusted p allows for the number of pairs tested."),
    "probability": ("probability", percent, "Probability counts the edge in either direction."),
    "probability_forward": ("P(->)", percent, ""),
    "probability_backward": ("P(<-)", percent, ""),
    "frequency": (
        "found in",
        "{:.0%}".format,
        "Found in is the share of subsamples of the rows that gave the edge.",
    ),
}


def write_page(findings: Findings, picture: Path, path: Path) -> None:
    """Write the page, with the SVG file ``picture`` inside it if that was drawn."""
    record, graph = findings.record(), findings.graph
    title = html(f"Graph of {', '.join(file.name for file in findings.files)}")
    parts = [
        f"{_HEAD}\n<title>{title}</title>\n</head>\n<body>\n<h1>{title}</h1>",
        _text(f"{findings.method}: {len(graph.nodes):,} variables, {len(graph.skeleton):,} edges."),
        _figure(picture),
        "<h2>Notes</h2>\n<ul>",
        *(_text(sentence, "li") for sentence in record["notes"]),
        "</ul>\n<h2>Edges</h2>",
        *_edges(findings),
        "<h2>Doubtful pairs</h2>",
        *_doubts(findings, record),
        "<h2>Columns</h2>\n<dl>",
        *(
            _text(kind.capitalize(), "dt") + _text(", ".join(names), "dd")
            for kind, names in findings.kinds.items()
            if names
        ),
        "</dl>\n<h2>Command</h2>",
        _text(click.get_current_context().meta[TYPED], "pre"),
        _text(f"Made by permbn {version('permbn')}."),
        "</body>\n</html>\n",
    ]
    write_text("\n".join(parts), path)


def _figure(picture: Path) -> str:
    if not picture.exists():
        return _text("The graph is too large to draw.")
    # matplotlib has escaped the names. Its prologue and metadata have no place inside a page.
    svg = picture.read_text("utf-8")
    svg = re.sub(r"<metadata>.*?</metadata>", "", svg[svg.index("<svg") :], count=1, flags=re.S)
    return f"<figure>{svg}</figure>"


def _edges(findings: Findings) -> Iterator[str]:
    edges, graph = findings.edges.to_dict("records"), findings.graph
    if edges:
        shown = {
            key: column
            for key, column in _STRENGTHS.items()
            if key in findings.edges and findings.edges[key].notna().any()
        }
        meanings = (meaning for _, _, meaning in shown.values() if meaning)
        yield _text(" ".join([f"A {_MARKS['undirected']} B has no known direction.", *meanings]))
        rows = (
            [
                f"{edge['from']} {_MARKS[edge['type']]} {edge['to']}",
                *(spell(edge[key]) for key, (_, spell, _) in shown.items()),
            ]
            for edge in edges
        )
        yield _table(["edge", *(heading for heading, _, _ in shown.values())], rows)
    if alone := sorted(set(graph.nodes).difference(*graph.skeleton)):
        yield _text(f"No edge: {', '.join(alone)}.")


def _doubts(findings: Findings, record: dict[str, Any]) -> Iterator[str]:
    graph = findings.graph
    reasons = {
        (pair["from"], pair["to"]): f"found in {pair['frequency']:.0%} of subsamples"
        for pair in record["bootstrap"] or ()
        if pair["frequency"] >= DOUBTFUL and (pair["from"], pair["to"]) not in graph.skeleton
    }
    for pair in record["doubtful"]:
        reasons[pair["from"], pair["to"]] = f"probability {percent(pair['probability'])}"
    for a, b in sorted(graph.undecidable - graph.skeleton):
        reason = "never tested" if (a, b) in graph.untested else "the test could not have shown one"
        reasons.setdefault((a, b), reason)
    if not reasons:
        yield _text("None was found. A missing edge may still be one too weak for these rows.")
        return
    yield _text(f"{len(reasons):,} pair(s) have no edge, though the data does not rule one out.")
    rows = [[f"{a} and {b}", reason] for (a, b), reason in reasons.items()]
    yield _table(["pair", "why"], rows[:_MAX_DOUBTS])
    if len(rows) > _MAX_DOUBTS:
        yield _text(f"These are the first {_MAX_DOUBTS}. graph.json has them all.")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["".join(_text(heading, "th") for heading in headings)]
    lines += ["".join(_text(cell, "td") for cell in row) for row in rows]
    return (
        "<figure><table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table></figure>"
    )


def _text(text: str, tag: str = "p") -> str:
    return f"<{tag}>{html(text)}</{tag}>"
