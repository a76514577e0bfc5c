"""What the commands that analyse a table share: choosing a method, and reading data for it."""

import json
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import pandas as pd

from permbn.cli.options import note
from permbn.errors import InputError, unknown
from permbn.reading.columns import bare, twins
from permbn.reading.options import ReadOptions
from permbn.reading.reader import read_tables
from permbn.runner.plugins import from_config, from_source
from permbn.writing.stored import plain

Chosen = TypeVar("Chosen")


def choose(
    group: str, label: str, labels: Collection[str], find: Callable[[str], Chosen], base: type
) -> Chosen:
    """The test or learner that a flag names: a label, FILE.py:CLASS or FILE.yaml."""
    if label.lower().endswith((".yaml", ".yml")):
        chosen = from_config(Path(label), group)
    elif ".py:" in label:
        path, _, name = label.rpartition(":")
        chosen = from_source(Path(path), name)
    elif label.endswith(".py"):
        raise InputError(f"Name the class too: --{group} {label}:CLASS.")
    else:
        if (known := {name.lower(): name for name in labels}.get(label.lower())) is None:
            raise unknown(group, label, [*labels, "FILE.py:CLASS", "FILE.yaml"])
        chosen = find(known)
    if not isinstance(chosen, base):
        raise InputError(f"{label} is not a permbn.{base.__name__}.")
    return cast(Chosen, chosen)


def load(files: Sequence[Path], reading: ReadOptions) -> list[pd.DataFrame]:
    """Each file's frame."""
    return read_tables(files, reading, note)


def note_similar_nodes(nodes: Sequence[str], source: str) -> None:
    """A name that is mistyped on one line of a graph file would quietly become another node."""
    if pair := twins(nodes, lambda node: bare(node).casefold()):
        note(
            f"{source}: {pair[0]!r} and {pair[1]!r} are two nodes. If they are one, spell them "
            "alike."
        )


def to_json(value: Any) -> str:
    """Strict JSON, in which NaN and infinity are null."""
    return json.dumps(plain(value), indent=2)
