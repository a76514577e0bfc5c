"""``permbn learn --target``: one column's Markov blanket, in place of the whole graph."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from permbn.cli.analysis import to_json
from permbn.cli.options import was_typed
from permbn.cli.with_tests import load_with_tests
from permbn.data.dataset import all_names, schema_of
from permbn.errors import InputError
from permbn.learners.blanket import markov_blanket
from permbn.reading.cells import tidy
from permbn.writing.text import terminal

SETTINGS = ("alpha", "max_depth", "combine", "seed")
_USED = (*SETTINGS, "labels", "jobs")


def describe_blanket(files: Sequence[Path], target: str, as_json: bool, **options: Any) -> str:
    """Find the blanket, and return what to print."""
    for flag in click.get_current_context().command.params:
        if flag.name in (*options, "output") and flag.name not in _USED and was_typed(flag.name):
            raise InputError(f"{flag.opts[0]} is for a whole graph, not for --target.")
    frames, labels, tests = load_with_tests(files, options["labels"], options["reading"])
    names = all_names(frames)
    target = tidy(target)
    settings = {name: options[name] for name in SETTINGS}
    blanket = markov_blanket(frames, target, test=tests, jobs=options["jobs"], **settings)
    rows = sum(map(len, frames))
    if as_json:
        more = {"members": blanket.members, "rows": rows, "settings": {"test": labels, **settings}}
        return to_json(asdict(blanket) | more)
    lines = [
        *schema_of(frames).summary(),
        "",
        f"The Markov blanket of {target} has {len(blanket.members):,} of the other "
        f"{len(names) - 1:,} columns ({', '.join(labels)} at alpha = {settings['alpha']:g} on "
        f"{rows:,} rows, {blanket.tests:,} tests).",
        "",
        f"Neighbours (parents or children): {', '.join(blanket.neighbours) or 'none'}.",
        f"Spouses (other parents of its children): {', '.join(blanket.spouses) or 'none'}.",
        "",
        "No other column was shown to add anything, which with few rows proves little.",
    ]
    return "\n".join(map(terminal, lines))
