"""What ``test`` and ``learn`` share: choosing a test or a learner, and reading data for it."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, TypeVar, cast

import pandas as pd

from permbn.cli.options import note
from permbn.data.dataset import Kind, Kinds
from permbn.errors import InputError, about, listed, unknown
from permbn.independence.base import CITest
from permbn.independence.catalogue import TESTS
from permbn.reading.columns import as_numbers, has_levels, is_measurement, mostly_numbers
from permbn.reading.options import ReadOptions
from permbn.reading.reader import read_tables
from permbn.runner.plugins import from_config, from_source
from permbn.writing.files import same_file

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
    chosen = {label: choose("test", label, TESTS, CITest) for label in dict.fromkeys(labels)}
    return [chosen[label] for label in labels] * (files // len(labels))


def load(files: Sequence[Path], kinds: Sequence[Kinds], reading: ReadOptions) -> list[pd.DataFrame]:
    """Each file's data, with the kinds of column that are accepted in it."""
    if twice := [later for earlier, later in combinations(files, 2) if same_file(earlier, later)]:
        raise InputError(f"{twice[0]} is given twice, which would count its rows twice.")
    frames = []
    for file, frame, own in zip(files, read_tables(files, reading, note), kinds, strict=True):
        with about(file):
            frames.append(_suit(frame, own))
    return frames


def to_json(value: Any) -> str:
    """Strict JSON, in which NaN and infinity are null."""

    def strict(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: strict(entry) for key, entry in item.items()}
        if isinstance(item, list | tuple):
            return [strict(entry) for entry in item]
        return None if isinstance(item, float) and not math.isfinite(item) else item

    return json.dumps(strict(value), indent=2)


def _suit(frame: pd.DataFrame, kinds: Kinds) -> pd.DataFrame:
    """The frame with these kinds of column. One that cannot be is named, with the ways out."""
    if kinds is None:
        return frame
    if Kind.LABELS not in kinds:
        return pd.DataFrame({name: as_numbers(column) for name, column in frame.items()})
    unfit = [name for name, column in frame.items() if not has_levels(column)]
    if not unfit:
        return frame
    name, column = unfit[0], frame[unfit[0]]
    if mostly_numbers(column):
        as_numbers(column)  # A stray word among measurements is the thing to report.
    ways = f"leave it out with --drop {name!r}, or keep its levels with --categorical {name!r}."
    if is_measurement(column):
        kind = "a measurement or an identifier"
        ways = f"Cut it with --bin {name!r} (--bin-all cuts every measurement), {ways}"
    else:
        kind, ways = "an identifier or free text", ways[0].upper() + ways[1:]
    if len(unfit) > 1:
        ways += f" The same goes for {listed(map(repr, unfit[1:]), 10)}."
    if len(unfit) == frame.shape[1] and is_measurement(column):
        ways += " For continuous data there is --test FisherZ."
    raise InputError(
        f"Column {name!r} has {column.nunique():,} distinct values in {len(column):,} rows, "
        f"like {kind}. {ways}"
    )
