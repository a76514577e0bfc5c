"""What ``test`` and ``learn`` share: choosing the tests, and reading data that suits them."""

import json
import math
import runpy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from permbn.cli.options import note
from permbn.data.columns import as_numbers, has_levels, is_measurement, mostly_numbers
from permbn.errors import InputError, unknown
from permbn.independence.base import CITest, CountTest
from permbn.independence.catalogue import TESTS
from permbn.independence.fisher_z import FisherZ
from permbn.reading.reader import ReadOptions, read_tables
from permbn.runner.plugins import build, make_importable


def load(
    files: Sequence[Path], labels: Sequence[str], reading: ReadOptions
) -> tuple[list[pd.DataFrame], list[CITest]]:
    """Each file's data and its test."""
    if len(labels) not in (1, len(files)):
        raise InputError(
            f"There are {len(labels)} tests for {len(files)} file(s). Give --test once, or once "
            "for each file."
        )
    for position, file in enumerate(files):
        if file.exists() and any(old.exists() and file.samefile(old) for old in files[:position]):
            raise InputError(f"{file} is given twice, which would count its rows twice.")
    # One object for a label, because only equal tests can be stratified.
    chosen = {label: _choose(label) for label in dict.fromkeys(labels)}
    tests = [chosen[label] for label in labels] * (len(files) // len(labels))
    frames = []
    for file, frame, test in zip(files, read_tables(files, reading, note), tests, strict=True):
        try:
            frames.append(_suit(frame, test))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
    return frames, tests


def to_json(value: Any) -> str:
    """Strict JSON, in which NaN and infinity are null."""

    def strict(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: strict(entry) for key, entry in item.items()}
        if isinstance(item, list | tuple):
            return [strict(entry) for entry in item]
        return None if isinstance(item, float) and not math.isfinite(item) else item

    return json.dumps(strict(value), indent=2)


def _choose(label: str) -> CITest:
    if label.lower().endswith((".yaml", ".yml")):
        test = _from_config(Path(label))
    elif ".py:" in label:
        path, _, name = label.rpartition(":")
        test = _from_source(Path(path), name)
    elif label.endswith(".py"):
        raise InputError(f"Name the class too: --test {label}:CLASS.")
    else:
        test = {name.lower(): test for name, test in TESTS.items()}.get(label.lower())
        if test is None:
            raise unknown("test", label, [*TESTS, "FILE.py:CLASS", "FILE.yaml"])
    if not isinstance(test, CITest):
        raise InputError(f"{label} is not a permbn.CountTest or permbn.CITest.")
    return test


def _from_source(path: Path, name: str) -> Any:
    # As under `python FILE`, the file may import its neighbours.
    make_importable(path.resolve().parent)
    try:
        # Classes from run_path belong to no importable module, so they reach workers by value.
        namespace = runpy.run_path(str(path))
        if name in namespace:
            return namespace[name]()
    except Exception as error:  # Running a user's file can raise anything.
        raise InputError(f"Cannot load {path}:{name}: {type(error).__name__}: {error}") from error
    raise unknown("class", name, [key for key in namespace if isinstance(namespace[key], type)])


def _from_config(path: Path) -> Any:
    import yaml

    try:
        definition = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    folder = path.resolve().parent
    make_importable(folder.parent if folder.name == "test" else folder)
    return build(str(path), definition)


def _suit(frame: pd.DataFrame, test: CITest) -> pd.DataFrame:
    """The frame as the test needs it. A column that cannot be is named, with the ways out."""
    if isinstance(test, FisherZ):
        return pd.DataFrame({name: as_numbers(column) for name, column in frame.items()})
    if not isinstance(test, CountTest):
        return frame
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
        listed = ", ".join(map(repr, unfit[1:11])) + (", ..." if len(unfit) > 11 else "")
        ways += f" The same goes for {listed}."
    if len(unfit) == frame.shape[1] and is_measurement(column):
        ways += " For continuous data there is --test FisherZ."
    raise InputError(
        f"Column {name!r} has {column.nunique():,} distinct values in {len(column):,} rows, "
        f"like {kind}. {ways}"
    )
