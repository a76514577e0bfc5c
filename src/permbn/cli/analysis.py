"""What the commands that analyse a table share: choosing a method, and reading data for it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import pandas as pd

from permbn.cli.options import note
from permbn.data.dataset import Dataset, encode_all
from permbn.data.series import warn_of_series
from permbn.errors import InputError, unknown
from permbn.independence.base import CITest
from permbn.independence.catalogue import AUTO, TESTS, default_label
from permbn.reading.columns import bare, twins
from permbn.reading.options import ReadOptions
from permbn.reading.reader import read_tables
from permbn.runner.plugins import from_config, from_source
from permbn.writing.stored import plain

Chosen = TypeVar("Chosen")


def choose(group: str, label: str, catalogue: Mapping[str, Chosen], base: type) -> Chosen:
    """The test or learner that a flag names: a label, FILE.py:CLASS or FILE.yaml."""
    if label.lower().endswith((".yaml", ".yml")):
        chosen = from_config(Path(label), group)
    elif ".py:" in label:
        path, _, name = label.rpartition(":")
        chosen = from_source(Path(path), name)
    elif label.endswith(".py"):
        raise InputError(f"Name the class too: --{group} {label}:CLASS.")
    else:
        chosen = {name.lower(): entry for name, entry in catalogue.items()}.get(label.lower())
        if chosen is None:
            raise unknown(group, label, [*catalogue, "FILE.py:CLASS", "FILE.yaml"])
    if not isinstance(chosen, base):
        raise InputError(f"{label} is not a permbn.{base.__name__}.")
    return cast(Chosen, chosen)


def choose_tests(labels: Sequence[str], files: int) -> list[CITest]:
    """Each file's test."""
    if len(labels) not in (1, files):
        raise InputError(
            f"There are {len(labels)} tests for {files} file(s). Give --test once, or once "
            "for each file."
        )
    # One object for a label, because only equal tests can be stratified.
    known = {AUTO: TESTS["Mixed"], **TESTS}
    chosen = {label: choose("test", label, known, CITest) for label in dict.fromkeys(labels)}
    return [chosen[label] for label in labels] * (files // len(labels))


def load(files: Sequence[Path], reading: ReadOptions) -> list[pd.DataFrame]:
    """Each file's frame."""
    return read_tables(files, reading, note)


def load_with_tests(
    files: Sequence[Path], labels: Sequence[str], reading: ReadOptions
) -> tuple[list[Dataset], list[str], list[CITest]]:
    return with_tests(load(files, reading), labels)


def with_tests(
    frames: Sequence[pd.DataFrame], labels: Sequence[str]
) -> tuple[list[Dataset], list[str], list[CITest]]:
    """The encoded data, the tests' labels with "auto" spelt out, and each file's test."""
    tests = choose_tests(labels, len(frames))
    datasets = encode_all(frames, [test.kinds for test in tests])
    warn_of_series(frames, datasets)
    return datasets, [default_label(datasets) if own == AUTO else own for own in labels], tests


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
